use devcopy::vector::Float3;
use devcopy::{DeviceCopy, DevicePtr, Unpack};

#[derive(DeviceCopy)]
#[repr(C)]
struct Size(#[device_copy(as = Float3)] [f32; 3]);

#[derive(DeviceCopy)]
#[repr(C)]
struct Alignment<'a>(#[device_copy(as = Float3)] DevicePtr<'a, [f32; 4]>);

#[derive(DeviceCopy, Unpack)]
#[repr(C)]
struct Padded(u8, u32);

#[derive(DeviceCopy)]
#[repr(C)]
struct Padding(#[device_copy(as = Padded)] [u32; 2]);

#[derive(DeviceCopy)]
#[repr(u8)]
enum Invalid {
    Flag(#[device_copy(as = bool)] u8),
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Forged(#[device_copy(as = DevicePtr<'static, f32>)] u64);

#[derive(DeviceCopy)]
#[repr(C)]
struct NotPod(#[device_copy(as = [u32; 2])] Padded);

#[derive(DeviceCopy)]
#[repr(C)]
struct Contradictions {
    #[device_ignore]
    #[device_copy(as = u32)]
    ignored: f32,
    #[device_copy(as = u32, opaque)]
    opaque: f32,
}

fn main() {}
