//! The cases beside this folder, each with its mistake corrected as its message says.

#![allow(dead_code)]

use devcopy::{
    ArgBlock, Buffer, DeviceCopy, DeviceOption, DevicePtr, DevicePtrMut, Global, HostOnly, Unpack,
};

#[derive(DeviceCopy)]
#[device_copy(c_name = "geo::Point<float>", crate = devcopy)]
#[repr(C)]
struct Point<T> {
    #[device_copy(c_name = "position_x")]
    x: T,
}

#[derive(DeviceCopy, Unpack)]
#[repr(C)]
struct Answer {
    flag: bool,
    #[device_ignore]
    started: Option<std::time::Instant>,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Functor<'a> {
    #[device_ignore]
    reference: &'a f32,
    vector: Global<'a, f32>,
    #[device_ignore]
    boxed: Box<f32>,
    raw: DevicePtr<'a, f32>,
    in_an_array: [(u8, HostOnly<String>); 2],
    derived: Tight,
    option: DeviceOption<f32>,
    #[device_ignore]
    cell: std::cell::Cell<u32>,
}

#[derive(DeviceCopy)]
#[repr(C, packed)]
struct Tight(u8, u32);

#[derive(DeviceCopy)]
#[repr(u64)]
enum Source {
    Nowhere,
    Named(#[device_ignore] String),
}

#[derive(DeviceCopy, Unpack)]
#[repr(C)]
union Bits {
    wide: u64,
    narrow: [u8; 8],
    pair: (u32, f32),
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, DeviceCopy, Unpack)]
#[device_copy(opaque)]
#[repr(C)]
struct Whole(u32, u32);

#[derive(DeviceCopy)]
#[repr(C)]
struct Arguments<'a> {
    #[device_copy(opaque)]
    value: Whole,
    #[device_copy(opaque)]
    flags: DevicePtr<'a, u8>,
}

fn lives_within(buffer: &Buffer<f32>) -> DevicePtr<'_, f32> {
    buffer.view().into()
}

fn apart<'a>(
    to: &'a mut Buffer<f32>,
    from: &'a Buffer<f32>,
) -> (DevicePtrMut<'a, f32>, DevicePtr<'a, f32>) {
    (to.view_mut().into(), from.view().into())
}

fn main() {
    ArgBlock::new().push(&Point {
        x: HostOnly(String::new()),
    });
}
