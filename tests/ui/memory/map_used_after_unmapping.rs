use devcopy::*;

fn mistake(buffer: &mut Buffer<u32>) -> Result<()> {
    let mut map = buffer.map_mut(..)?;
    let first = &mut map[0];
    map.unmap()?;
    *first = 1;
    Ok(())
}

fn main() {}
