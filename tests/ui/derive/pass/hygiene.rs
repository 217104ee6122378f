//! The expansions need no prelude, no primitive's name and no crate called `devcopy`, and trip no
//! lint.

#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    rust_2018_idioms,
    trivial_casts,
    trivial_numeric_casts
)]
#![deny(unused_lifetimes, unused_qualifications, unused_results)]

extern crate devcopy as renamed;
// From here on, `::devcopy` is not the library.
#[allow(unused_extern_crates)]
extern crate std as devcopy;

/// Derived types among hostile names.
#[no_implicit_prelude]
pub mod hostile {
    #[allow(dead_code, non_camel_case_types, unused_macros)]
    mod shadows {
        pub struct u8;
        pub struct i128;
        pub struct isize;
        pub struct usize;
        pub struct bool;
        pub struct Option;
        pub struct Result;
        pub struct Some;
        pub struct None;
        pub struct Ok;
        pub struct Err;
        pub mod core {}
    }
    #[allow(unused_imports)]
    use shadows::*;

    #[allow(unused_macros)]
    macro_rules! assert {
        () => {};
    }

    /// Its generics have the names that an expansion might pick.
    #[derive(::renamed::DeviceCopy, ::renamed::Unpack)]
    #[device_copy(crate = ::renamed, c_name = "record")]
    #[repr(C)]
    pub struct Record<S, const N: ::core::primitive::usize> {
        #[device_copy(c_name = "all")]
        out: [S; N],
        #[device_ignore]
        this: ::std::string::String,
    }

    /// Its variants have the names of the traits' items.
    #[derive(::renamed::DeviceCopy, ::renamed::Unpack)]
    #[device_copy(crate = ::renamed)]
    #[repr(u8)]
    #[allow(non_camel_case_types, missing_docs)]
    pub enum Choice {
        LAYOUT = 3,
        ANY_BITS(i8),
        unpack { bytes: Bits },
    }

    /// It has no fields.
    #[derive(::renamed::DeviceCopy, ::renamed::Unpack)]
    #[device_copy(crate = ::renamed)]
    #[repr(C)]
    pub enum Bare {
        /// The one variant.
        Only = -1,
    }

    /// It has no size.
    #[derive(::renamed::DeviceCopy, ::renamed::Unpack)]
    #[device_copy(crate = ::renamed)]
    #[repr(C)]
    pub struct Unit;

    /// A union.
    #[derive(::renamed::DeviceCopy, ::renamed::Unpack)]
    #[device_copy(crate = ::renamed)]
    #[repr(C)]
    pub union Bits {
        signed: i8,
        array: [i8; 1],
    }
}

fn main() {
    let mut bytes = [0; size_of::<hostile::Record<hostile::Choice, 2>>()];
    bytes[..4].copy_from_slice(&[4, 7, 5, 9]);
    let record: hostile::Record<hostile::Choice, 2> = renamed::unpack(&bytes).unwrap();
    assert_eq!(renamed::ArgBlock::new().pack(&record).as_bytes(), bytes);
}
