#![allow(dead_code)]

use devcopy::*;

fn a_table_of_unique_views_goes_to_another_thread(context: &Context, buffer: &mut Buffer<u32>) -> Result<()> {
    let mut table = context.table(vec![buffer.view_mut()])?;
    std::thread::scope(|scope| drop(scope.spawn(|| table.view_mut().len())));
    Ok(())
}

fn main() {}
