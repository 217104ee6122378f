#![allow(dead_code)]

use devcopy::*;

fn a_table_of_unique_views_goes_to_another_thread(
    context: &Context,
    buffer: &mut Buffer<u32>,
) -> Result<()> {
    let mut table = context.table(vec![buffer.view_mut()])?;
    std::thread::scope(|scope| drop(scope.spawn(|| table.view_mut().len())));
    Ok(())
}

#[allow(non_upper_case_globals)]
const tag: i128 = 9;

#[derive(DeviceCopy)]
#[repr(u8)]
enum Either {
    Small(u8),
    Large(u64),
}

fn main() {
    assert_eq!(
        ArgBlock::new().pack(&Either::Small(7)).as_bytes()[..2],
        [0, 7]
    );
}
