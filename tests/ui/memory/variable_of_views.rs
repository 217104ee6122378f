use devcopy::*;

fn main() -> Result<()> {
    let program = Program::new(&Context::new()?, "")?;
    program.variable::<Global<u32>>("input")?;
    Ok(())
}
