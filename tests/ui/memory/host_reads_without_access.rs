use devcopy::access::*;
use devcopy::*;

fn mistake(
    queue: &Queue,
    none: &Buffer<u32, NoAccess>,
    out: &Buffer<u32, WriteOnly>,
) -> Result<()> {
    none.to_vec()?;
    out.map(..)?;
    queue.read(out, ..)?.wait()?;
    Ok(())
}

fn main() {}
