use devcopy::*;

fn mistake(context: &Context) -> Result<()> {
    context.buffer::<std::num::NonZeroU32>(4)?;
    Ok(())
}

fn main() {}
