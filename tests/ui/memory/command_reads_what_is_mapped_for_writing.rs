use devcopy::*;

fn mistake(queue: &Queue, buffer: &mut Buffer<u32>, other: &mut Buffer<u32>) -> Result<()> {
    let map = buffer.map_mut(..1)?;
    queue.copy(buffer.view().range(1..)?, other)?;
    map.unmap()?;
    Ok(())
}

fn main() {}
