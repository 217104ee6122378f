use devcopy::access::*;
use devcopy::*;

fn mistake(
    queue: &Queue,
    none: &mut Buffer<u32, NoAccess>,
    input: &mut Buffer<u32, ReadOnly>,
) -> Result<()> {
    none.write(0, &[1])?;
    input.map_out(..)?;
    queue.write(input, 0, &[1])?;
    Ok(())
}

fn main() {}
