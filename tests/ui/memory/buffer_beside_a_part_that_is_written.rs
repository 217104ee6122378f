use devcopy::*;

fn mistake(queue: &Queue, buffer: &mut Buffer<u32>) -> Result<()> {
    let part = buffer.view_mut().range(..2)?;
    queue.copy(buffer.view().range(1..3)?, part)?;
    Ok(())
}

fn main() {}
