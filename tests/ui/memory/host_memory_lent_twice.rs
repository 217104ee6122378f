use devcopy::*;

fn mistake(queue: &Queue, host: &mut [u32; 4]) -> Result<()> {
    queue.scope(|scope| {
        scope.lend(&mut host[..3])?;
        scope.lend(&mut host[2..]).map(drop)
    })?;
    Ok(())
}

fn main() {}
