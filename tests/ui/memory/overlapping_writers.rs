use devcopy::*;

fn mistake(
    queue: &Queue,
    kernel: &Kernel<[GlobalMut<u32>; 2]>,
    buffer: &mut Buffer<u32>,
) -> Result<()> {
    kernel.launch(
        queue,
        1,
        [buffer.view_mut().range(..3)?, buffer.view_mut().range(2..)?],
    )?;
    Ok(())
}

fn main() {}
