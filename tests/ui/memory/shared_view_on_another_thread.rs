use devcopy::*;

fn mistake(buffer: &mut Buffer<u32>) -> Result<()> {
    let view = buffer.view_mut().into_shared();
    std::thread::scope(|scope| drop(scope.spawn(move || view.len())));
    Ok(())
}

fn main() {}
