use devcopy::*;

#[derive(Clone, Copy, DeviceCopy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Account {
    balance: u32,
    #[device_ignore]
    pin: u32,
}

fn main() -> Result<()> {
    Context::new()?.buffer::<Account>(1)?.map_mut(..)?[0].pin = 1234;
    Ok(())
}
