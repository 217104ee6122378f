use devcopy::*;

fn mistake(queue: &Queue, host: &mut [u32; 4]) -> Result<()> {
    queue.scope(|scope| scope.lend(host))?.to_vec()?;
    Ok(())
}

fn main() {}
