use devcopy::{Buffer, DevicePtr, DevicePtrMut};

fn outlives(buffer: Buffer<f32>) -> DevicePtr<'static, f32> {
    buffer.view().into()
}

fn aliases(buffer: &mut Buffer<f32>) -> (DevicePtrMut<'_, f32>, DevicePtr<'_, f32>) {
    (buffer.view_mut().into(), buffer.view().into())
}

fn main() {}
