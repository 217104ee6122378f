use devcopy::access::*;
use devcopy::*;

fn mistake(buffer: &mut Buffer<u32, ReadWrite, WriteOnly>) -> Result<()> {
    buffer.view();
    Ok(())
}

fn main() {}
