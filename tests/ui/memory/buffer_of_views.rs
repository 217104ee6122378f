use devcopy::*;

fn main() -> Result<()> {
    let context = Context::new()?;
    let buffer = context.buffer::<u32>(1)?;
    context.buffer_from(&[buffer.view()])?;
    Ok(())
}
