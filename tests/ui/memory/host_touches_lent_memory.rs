use devcopy::*;

fn mistake(queue: &Queue, host: &mut [u32; 4]) -> Result<()> {
    queue.scope(|scope| {
        drop(scope.lend(host)?);
        host[0] = 1;
        Ok(())
    })?;
    Ok(())
}

fn main() {}
