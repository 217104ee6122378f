//! The derive with no prelude, a renamed crate and strict lints, on each shape of struct.

#![no_implicit_prelude]
#![forbid(
    unsafe_code,
    missing_docs,
    dead_code,
    nonstandard_style,
    private_interfaces,
    unused
)]

extern crate devcopy as renamed;

use renamed::trace::{Element, Trace, Traced};
use renamed::{DeviceCopy, GlobalMut};

#[derive(DeviceCopy, Trace)]
#[device_copy(crate = renamed)]
#[repr(C)]
struct Unit;

#[derive(DeviceCopy, Trace)]
#[device_copy(crate = renamed)]
#[repr(C)]
struct Pair<T = u8>(T, T);

/// It is public, and holds types that are not.
#[derive(DeviceCopy, Trace)]
#[device_copy(crate = renamed)]
#[repr(C)]
pub struct Functor<'a, 'b, T, const N: usize>
where
    T: Element,
{
    /// It is public too.
    pub view: GlobalMut<'a, T>,
    r#unit: Unit,
    pairs: [Pair; N],
    #[device_ignore]
    _label: &'b str,
}

fn main() {
    let traced =
        Traced::<Functor<u8, 2>>::new(|f| f.view.iter_mut().for_each(|mut y| *y = f.pairs[1].0));
    ::std::assert!(::std::format!("{}", traced.unwrap()).contains("f->pairs[1]._0"));
}
