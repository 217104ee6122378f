use devcopy::*;

fn mistake(queue: &Queue, buffer: &mut Buffer<u32>) -> Result<()> {
    let map = buffer.map(..)?;
    queue.fill(buffer.view_mut(), &map[0])?;
    Ok(())
}

fn main() {}
