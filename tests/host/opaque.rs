//! Opaque types and bindgen's padding: their bytes, their way back and their fingerprints.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};
use devcopy::vector::{Half2, cuda};
use devcopy::{
    Assertions, DeviceCopy, DevicePtr, Dialect, Fp8E4M3, Fp8E5M2, Unpack, declare, unpack,
};

use crate::packed;

/// Not `DeviceCopy`, as a type of another crate would not be.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Foreign([u16; 2]);

#[derive(Debug, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
struct Holder<T> {
    tag: u8,
    #[device_copy(opaque)]
    inner: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceCopy, Unpack)]
#[device_copy(opaque)]
#[repr(transparent)]
struct Sealed<T>(T);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
struct Bits {
    id: u16,
    kind: u8,
    __bindgen_padding_0: u8,
}

const BITS: Bits = Bits {
    id: 0x0101,
    kind: 2,
    __bindgen_padding_0: 0xee,
};

fn fingerprint<T: DeviceCopy>() -> String {
    let text = Assertions::new(Dialect::Cuda)
        .structure::<T>("S")
        .to_string();
    let (_, rest) = text.split_once("// type S = ").unwrap();
    rest[..16].into()
}

#[test]
fn opaque_bytes_go_and_come_back() {
    let inner = Foreign([0x0202, 0x0303]);
    let holder = Holder { tag: 1, inner };
    assert_eq!(packed(&holder), [1, 0, 2, 2, 3, 3]);
    assert_eq!(unpack(&packed(&holder)), Ok(holder));
    assert_eq!(packed(&Sealed(inner)), [2, 2, 3, 3]);
    assert_eq!(unpack(&[2, 2, 3, 3]), Ok(Sealed(inner)));
    assert!(unpack::<Sealed<Foreign>>(&[2, 2, 3]).is_err());
}

#[test]
fn an_opaque_type_is_declared_as_aligned_bytes() {
    let text = declare::<Holder<Foreign>>(Dialect::Cuda);
    assert!(text.contains("alignas(2) unsigned char bytes[4];"));
    assert!(text.contains("struct Opaque_Foreign inner;"));
}

#[test]
fn types_that_are_checked_differently_have_different_fingerprints() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Open {
        tag: u8,
        inner: [u8; 4],
    }
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Bytes {
        bytes: [u8; 4],
    }
    #[derive(DeviceCopy)]
    #[repr(transparent)]
    struct ToOpaque(#[device_copy(opaque)] DevicePtr<'static, u32>);

    let all = [
        fingerprint::<Open>(),
        fingerprint::<Holder<[u8; 4]>>(),
        fingerprint::<Bytes>(),
        fingerprint::<Sealed<[u8; 4]>>(),
        fingerprint::<Sealed<u32>>(),
        fingerprint::<u32>(),
        fingerprint::<ToOpaque>(),
        fingerprint::<DevicePtr<u32>>(),
        fingerprint::<[ToOpaque; 2]>(),
        fingerprint::<Half2>(),
        fingerprint::<cuda::Bfloat162>(),
        fingerprint::<cuda::Fp8x4E4M3>(),
        fingerprint::<cuda::Fp8x4E5M2>(),
        fingerprint::<Fp8E4M3>(),
        fingerprint::<Fp8E5M2>(),
        fingerprint::<u8>(),
        fingerprint::<u128>(),
        fingerprint::<i128>(),
    ];
    assert_eq!(BTreeSet::from_iter(&all).len(), all.len());
    assert_eq!(fingerprint::<Sealed<u32>>(), fingerprint::<Sealed<f32>>());
}

#[test]
fn bindgens_padding_arrives_as_zeros() {
    assert_eq!(packed(&BITS), [1, 1, 2, 0]);
    assert_eq!(packed(&[BITS; 99]), [1, 1, 2, 0].repeat(99));
    assert_eq!(unpack(&[1, 1, 2, 0xee]), Ok(BITS));
}

#[test]
fn in_a_union_bindgens_padding_may_be_the_data_of_another_field() {
    #[derive(DeviceCopy, Unpack)]
    #[repr(C)]
    union Either {
        bits: Bits,
        bytes: [u8; 4],
    }
    let bytes = [1, 2, 3, 4];
    assert_eq!(packed(&Either { bytes }), bytes);
}

#[test]
fn with_a_c_name_a_field_is_no_padding() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Named {
        #[device_copy(c_name = "spare")]
        __bindgen_padding_0: u8,
    }
    assert_eq!(
        packed(&Named {
            __bindgen_padding_0: 7
        }),
        [7]
    );
}

/// Stored files and binaries have the fingerprint that the format gives to a field that is sent.
#[test]
fn bindgens_padding_keeps_its_fingerprint() {
    let h = |text: &str| {
        let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
    };
    let short = h("2 2 u16");
    let byte = h("1 1 u8");
    let described = format!("4 2 struct id 0 {short} kind 2 {byte} __bindgen_padding_0 3 {byte}");
    assert_eq!(fingerprint::<Bits>(), h(&h(&described)));
}
