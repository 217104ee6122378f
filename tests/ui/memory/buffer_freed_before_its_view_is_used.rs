use devcopy::*;

fn mistake(queue: &Queue, buffer: Buffer<u32>, other: &mut Buffer<u32>) -> Result<()> {
    let view = buffer.view();
    drop(buffer);
    queue.copy(view, other)?;
    Ok(())
}

fn main() {}
