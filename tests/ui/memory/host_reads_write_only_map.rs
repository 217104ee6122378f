use devcopy::*;

fn mistake(buffer: &mut Buffer<u32>) -> Result<()> {
    let _first: u32 = buffer.map_out(..)?[0];
    Ok(())
}

fn main() {}
