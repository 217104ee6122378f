use devcopy::*;

fn broadcast(row: GlobalNdMut<u32, 1>) -> Result<()> {
    row.broadcast([2, 4])?;
    Ok(())
}

fn copy(queue: &Queue, matrix: GlobalNdMut<u32, 2>) -> Result<()> {
    queue.copy_nd(matrix.view().transpose(), matrix)?;
    Ok(())
}

fn main() {}
