use devcopy::*;

fn mistake(
    queue: &Queue,
    kernel: &Kernel<(Global<u32>, GlobalMut<u32>)>,
    buffer: &mut Buffer<u32>,
) -> Result<()> {
    kernel.launch(queue, 1, (buffer.view(), buffer.view_mut()))?;
    Ok(())
}

fn main() {}
