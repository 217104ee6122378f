//! Compares the derive's descriptions with memoffset, and with the addresses of real fields.

use std::ptr;

use devcopy::layout::{Kind, Reach, Scalar, Sink};
use devcopy::vector::{self, cuda};
use devcopy::{DeviceCopy, DeviceOption, DevicePtr};
use memoffset::offset_of;

use crate::zoo::{Command, Shape, Sign, Tight};

/// The described offsets of the fields of the struct `T`.
fn offsets<T: DeviceCopy>() -> Vec<usize> {
    let Kind::Struct { fields, .. } = T::LAYOUT.kind() else {
        panic!("not a struct")
    };
    fields.iter().map(|field| field.offset).collect()
}

/// The described discriminant and field offsets of one variant of the enum `T`.
fn variant<T: DeviceCopy>(index: usize) -> (i128, Vec<usize>) {
    let Kind::Enum {
        payload, variants, ..
    } = T::LAYOUT.kind()
    else {
        panic!("not an enum")
    };
    let variant = variants[index];
    let offsets = variant.fields.iter().map(|field| payload + field.offset);
    (variant.tag, offsets.collect())
}

/// The real offset of `field` in `owner`.
fn distance<T, F>(owner: &T, field: &F) -> usize {
    ptr::from_ref(field).addr() - ptr::from_ref(owner).addr()
}

#[test]
fn arrays_and_vectors_have_their_c_offsets() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Three<A, B, C>(A, B, C);

    type Arrays = Three<[u32; 2], f32, [u32; 3]>;
    assert_eq!(offsets::<Arrays>(), [0, 8, 12]);
    assert_eq!(Arrays::LAYOUT.size(), 24);

    type OpenCl = Three<vector::Float3, vector::Float3, f32>;
    assert_eq!(offsets::<OpenCl>(), [0, 16, 32]);
    assert_eq!(OpenCl::LAYOUT.size(), 48);

    type Cuda = Three<cuda::Float3, cuda::Float3, f32>;
    assert_eq!(offsets::<Cuda>(), [0, 12, 24]);
    assert_eq!(Cuda::LAYOUT.size(), 28);
}

#[test]
fn a_packed_struct_agrees_with_memoffset() {
    let expected = [
        offset_of!(Tight, small),
        offset_of!(Tight, wide),
        offset_of!(Tight, flag),
        offset_of!(Tight, inner),
    ];
    assert_eq!(offsets::<Tight>(), expected);
}

#[test]
fn the_fields_of_variants_are_where_rust_puts_them() {
    let value = Shape::Segment {
        sign: Sign::Plus,
        label: String::new(),
        length: 0,
    };
    let Shape::Segment {
        sign,
        label,
        length,
    } = &value
    else {
        unreachable!()
    };
    let real_offsets = vec![
        distance(&value, sign),
        distance(&value, label),
        distance(&value, length),
    ];
    assert_eq!(variant::<Shape>(2), (2, real_offsets));

    let value = Command::Jump(true, 0);
    let Command::Jump(far, to) = &value else {
        unreachable!()
    };
    let real_offsets = vec![distance(&value, far), distance(&value, to)];
    assert_eq!(variant::<Command>(2), (0x101, real_offsets));
}

#[test]
fn discriminants_are_any_constant_expression() {
    #[derive(DeviceCopy)]
    #[repr(u64)]
    enum Far {
        Shifted = 1 << 40,
        Next,
        Last = !0,
        Chosen = if Self::SMALL { 5 } else { 6 },
    }

    impl Far {
        const SMALL: bool = true;
    }

    let expected =
        [Far::Shifted, Far::Next, Far::Last, Far::Chosen].map(|far| i128::from(far as u64));
    assert_eq!([0, 1, 2, 3].map(|index| variant::<Far>(index).0), expected);
}

#[test]
fn usize_has_the_width_of_the_host() {
    let expected = if cfg!(target_pointer_width = "64") {
        Scalar::U64
    } else {
        Scalar::U32
    };
    assert!(matches!(usize::LAYOUT.kind(), Kind::Scalar(scalar) if scalar == expected));
}

#[test]
fn pointers_are_reported_in_the_order_of_their_offsets_unless_null() {
    /// Records the host address at which each pointer is written.
    struct Places(Vec<usize>);

    impl Sink for Places {
        fn pointer(&mut self, at: *mut u8, _: Reach) {
            self.0.push(at.addr());
        }

        fn group_memory(&mut self, _: u64, _: u64) -> u64 {
            unreachable!("the value has no group memory")
        }
    }

    // SAFETY: no device ever sees the addresses.
    let pointer = |address| unsafe { DevicePtr::<f32>::from_address(address) };
    // Rust moves the more aligned field to the front.
    let value = (
        pointer(0x10),
        1_u8,
        (pointer(0x20), vector::Double4::default()),
        DevicePtr::<u8>::null(),
        DeviceOption::Some(pointer(0x30)),
    );
    let mut bytes = vec![0_u8; size_of_val(&value)];
    let mut places = Places(Vec::new());
    // SAFETY: `bytes` has the size of the value.
    unsafe { DeviceCopy::write_parts(&raw const value, bytes.as_mut_ptr(), &mut places) };
    assert!(places.0.is_sorted());
    let mut found: Vec<_> = places
        .0
        .iter()
        .map(|at| bytes[at - bytes.as_ptr().addr()])
        .collect();
    found.sort_unstable();
    assert_eq!(found, [0x10, 0x20, 0x30]);
}

#[test]
fn a_parameter_of_an_ignored_field_needs_no_bound() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Tagged<'a, T, U: ?Sized, const N: usize = 2>([T; N], #[device_ignore] &'a U)
    where
        T: Copy;

    assert_eq!(
        crate::packed(&Tagged([1_u8, 2], "name"))[..],
        [[1, 2].as_slice(), &[0; 22]].concat()
    );
}
