use devcopy::access::*;
use devcopy::*;

fn mistake(queue: &Queue, adopted: &mut ExternalBuffer<u32, ReadOnly, ReadOnly>) -> Result<()> {
    queue.fill(adopted, &1)?;
    Ok(())
}

fn main() {}
