use devcopy::*;

fn mistake(buffer: &mut Buffer<u32>) -> Result<()> {
    buffer.map(..)?[0] = 1;
    Ok(())
}

fn main() {}
