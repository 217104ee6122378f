use devcopy::access::*;
use devcopy::*;

fn mistake(buffer: &mut Buffer<u32, ReadWrite, ReadOnly>) -> Result<()> {
    buffer.view_mut();
    buffer.view_out();
    Ok(())
}

fn main() {}
