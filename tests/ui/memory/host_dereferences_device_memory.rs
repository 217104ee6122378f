use devcopy::*;

fn mistake(context: &Context) -> Result<()> {
    context.usm(usm::Device).zeroed::<u32>(1)?.map()?;
    Ok(())
}

fn main() {}
