//! A type of each kind, and a slow, simple model of packing to compare the real code with.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::Wrapping;

use devcopy::layout::{Field, Kind, Layout, Scalar};
use devcopy::vector::{Float3, Short2, cuda};
use devcopy::{DeviceCopy, DeviceOption, HostOnly, Unpack};

#[derive(DeviceCopy, Unpack, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Padded {
    pub small: u8,
    pub wide: u32,
}

#[derive(DeviceCopy, Unpack, Clone, Copy, Debug, PartialEq)]
#[repr(C, packed(2))]
pub struct Tight {
    pub small: u8,
    pub wide: u64,
    pub flag: bool,
    pub inner: Padded,
}

#[derive(DeviceCopy, Unpack, Clone, Copy, Debug, PartialEq)]
#[repr(i8)]
pub enum Sign {
    Minus = -1,
    Zero,
    Plus,
}

/// Each variant starts with the tag.
#[derive(DeviceCopy, Unpack, Clone, Debug, PartialEq)]
#[repr(u8)]
pub enum Shape {
    Point,
    Dot(u8),
    Segment {
        sign: Sign,
        #[device_ignore]
        label: String,
        length: u16,
    },
}

/// A union follows the tag.
#[derive(DeviceCopy, Unpack, Clone, Copy, Debug, PartialEq)]
#[repr(C, u16)]
pub enum Command {
    Stop,
    Nudge(u8),
    Jump(bool, i64) = 0x101,
}

#[derive(DeviceCopy, Unpack, Clone, Copy)]
#[repr(C)]
pub union Bits {
    pub real: f32,
    pub halves: [u16; 2],
}

#[derive(DeviceCopy, Unpack)]
#[repr(C, align(32))]
pub struct Mixed<T> {
    pub first: T,
    pub nothing: [u64; 0],
    pub tuple: (u8, u64, bool, u16),
    pub options: [DeviceOption<Padded>; 2],
    pub vectors: (Float3, cuda::Float3, Short2),
    pub wrapped: ManuallyDrop<Wrapping<usize>>,
    pub hidden: [HostOnly<Vec<u8>>; 2],
    pub bits: Bits,
    pub phantom: PhantomData<String>,
    pub last: Tight,
}

/// The expected result of unpacking `bytes` and packing the value: `None` if a `bool` or a tag is
/// invalid, and otherwise the same bytes with zeros wherever there is no data.
pub fn cleaned<T: DeviceCopy>(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut out = vec![0; bytes.len()];
    copy_data(T::LAYOUT, 0, bytes, &mut out).map(|()| out)
}

/// Copies the data of the value at offset `at` from `bytes` to `out`.
/// Returns `None` if the value is invalid.
fn copy_data(layout: &Layout, at: usize, bytes: &[u8], out: &mut [u8]) -> Option<()> {
    let copy_fields = |fields: &[Field], at: usize, out: &mut [u8]| {
        fields
            .iter()
            .try_for_each(|field| copy_data(field.layout, at + field.offset, bytes, out))
    };
    match layout.kind() {
        Kind::Ignored => {}
        Kind::Scalar(Scalar::Bool) if bytes[at] > 1 => return None,
        Kind::Struct { fields, .. } => copy_fields(fields, at, out)?,
        Kind::Array { element, len } => {
            (0..len).try_for_each(|index| {
                copy_data(element, at + index * element.size(), bytes, out)
            })?;
        }
        Kind::Enum {
            tag,
            payload,
            variants,
            ..
        } => {
            // The enums in this file have tags of one or two bytes.
            let tag_size = if tag == Scalar::U16 { 2 } else { 1 };
            let tag = &bytes[at..][..tag_size];
            let variant = variants
                .iter()
                .find(|variant| variant.tag.to_le_bytes().starts_with(tag))?;
            out[at..][..tag.len()].copy_from_slice(tag);
            copy_fields(variant.fields, at + payload, out)?;
        }
        _ => out[at..][..layout.size()].copy_from_slice(&bytes[at..][..layout.size()]),
    }
    Some(())
}

/// Unpacks a `T` from the start of `bytes`, packs it, and asserts that the result is the one that
/// [`cleaned`] gives. Too few bytes must be refused. Returns whether the bytes were a valid `T`.
pub fn check_round_trip<T: Unpack>(bytes: &[u8]) -> bool {
    let Some(bytes) = bytes.get(..size_of::<T>()) else {
        assert!(devcopy::unpack::<T>(bytes).is_err());
        return false;
    };
    let value = devcopy::unpack::<T>(bytes);
    let packed = value
        .as_ref()
        .ok()
        .map(|value| devcopy::ArgBlock::new().pack(value).as_bytes().to_vec());
    assert_eq!(
        packed,
        cleaned::<T>(bytes),
        "{}",
        std::any::type_name::<T>()
    );
    packed.is_some()
}
