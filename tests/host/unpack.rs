//! Unpacking checks the bytes that a device wrote.

use std::num::NonZero;

use devcopy::vector::Float3;
use devcopy::{
    DeviceCopy, DeviceOption, HostOnly, Unpack, UnpackError, ViaBytemuck, ViaZerocopy, unpack,
};

use crate::packed;
use crate::zoo::{Bits, Command, Padded, Shape, Sign, Tight};

/// The message with which unpacking `bytes` fails.
fn error<T: Unpack>(bytes: &[u8]) -> String {
    unpack::<T>(bytes)
        .err()
        .expect("the bytes are invalid")
        .to_string()
}

#[test]
fn invalid_values_are_refused() {
    assert_eq!(
        error::<bool>(&[2]),
        "the value holds 2, which is no valid `bool`"
    );
    assert_eq!(
        error::<Sign>(&[0xfe]),
        "the value holds -2, which is no valid `host::zoo::Sign`"
    );
    assert_eq!(
        error::<char>(&0xd800_u32.to_ne_bytes()),
        "the value holds 55296, which is no valid `char`"
    );
    assert!(error::<NonZero<u16>>(&[0, 0]).contains("holds 0"));
    assert_eq!(unpack::<Option<NonZero<u16>>>(&[0, 0]), Ok(None));
}

#[test]
fn an_error_names_the_part() {
    #[derive(DeviceCopy, Unpack)]
    #[repr(C)]
    struct Plan {
        steps: [Command; 2],
    }

    let mut bytes = packed(&Plan {
        steps: [Command::Stop, Command::Jump(true, 0)],
    });
    bytes[32] = 7;
    assert_eq!(
        error::<Plan>(&bytes),
        "`steps[1].Jump.0` holds 7, which is no valid `bool`"
    );
    bytes[0] = 2;
    assert_eq!(
        error::<Plan>(&bytes),
        "`steps[0]` holds 2, which is no valid `host::zoo::Command`"
    );
}

#[test]
fn the_length_must_be_exact_even_when_the_trait_is_called_directly() {
    fn check<T: Unpack>() {
        for found in [size_of::<T>() - 1, size_of::<T>() + 1] {
            let expected = UnpackError::Length {
                name: std::any::type_name::<T>(),
                expected: size_of::<T>(),
                found,
            };
            assert_eq!(T::unpack(&vec![0; found]).err(), Some(expected));
        }
    }
    check::<bool>();
    check::<Shape>();
    check::<Tight>();
    check::<Bits>();
    check::<[Sign; 2]>();
    check::<(u8, u16)>();
    check::<Float3>();
    check::<HostOnly<u8>>();
    check::<ViaBytemuck<u32>>();
}

#[test]
fn ignored_fields_and_unused_bytes_are_not_looked_at() {
    let mut bytes = [0xff; size_of::<Shape>()];
    bytes[0] = 2;
    assert_eq!(
        unpack(&bytes),
        Ok(Shape::Segment {
            sign: Sign::Minus,
            label: String::new(),
            length: 0xffff
        })
    );
    assert_eq!(unpack(&[0, 9]), Ok(DeviceOption::<bool>::None));
}

#[test]
fn only_types_with_nothing_to_check_skip_the_checks() {
    #[derive(DeviceCopy, Unpack)]
    #[repr(C)]
    struct Of<T>(u8, T);

    #[derive(DeviceCopy, Unpack)]
    #[repr(C)]
    struct Ignoring(u8, #[device_ignore] u8);

    #[derive(DeviceCopy, Unpack)]
    #[repr(C)]
    struct Dropping(u8);

    impl Drop for Dropping {
        fn drop(&mut self) {}
    }

    assert!(Of::<([Padded; 2], Float3, Bits)>::ANY_BITS.is_some());
    assert!(Of::<(half::f16, half::bf16)>::ANY_BITS.is_some());
    assert!(Of::<[bool; 2]>::ANY_BITS.is_none());
    assert!(Of::<(u8, Sign)>::ANY_BITS.is_none());
    assert!(Of::<NonZero<u8>>::ANY_BITS.is_none());
    assert!(Of::<HostOnly<u8>>::ANY_BITS.is_none());
    assert!(Of::<Ignoring>::ANY_BITS.is_none());
    assert!(Of::<Dropping>::ANY_BITS.is_none());
}

#[test]
fn foreign_types_cross_a_bridge_both_ways() {
    #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Pod([u8; 2]);

    #[derive(Debug, PartialEq, zerocopy::IntoBytes, zerocopy::FromBytes, zerocopy::Immutable)]
    #[repr(C)]
    struct Bytes([u8; 2]);

    let pod = ViaBytemuck::<_>::new(Pod([1, 2]));
    let bytes = ViaZerocopy::<_, [i8; 2]>::new(Bytes([1, 2]));
    assert_eq!([packed(&pod), packed(&bytes)], [[1, 2]; 2]);
    assert_eq!(unpack(&[1, 2]), Ok(pod));
    assert_eq!(unpack(&[1, 2]), Ok(bytes));
}
