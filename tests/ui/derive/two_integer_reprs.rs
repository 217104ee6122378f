#![allow(conflicting_repr_hints)]

#[derive(devcopy::DeviceCopy)]
#[repr(u32)]
#[repr(u8)]
enum Either {
    Left(u32),
    Right(u32),
}

fn main() {}
