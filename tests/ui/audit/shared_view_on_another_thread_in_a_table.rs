use devcopy::*;

fn mistake(context: &Context, buffer: &mut Buffer<u32>) -> Result<()> {
    let mut table = context.table(vec![buffer.view_mut().into_shared()])?;
    let view = table.view_mut();
    std::thread::scope(|scope| drop(scope.spawn(move || view.len())));
    Ok(())
}

fn main() {}
