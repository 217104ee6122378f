//! Rules of the drivers' documents that no runtime at hand enforces. The layer does.

use devcopy::{Context, MemoryKind, usm};

use crate::harness::{Outcome, require};
use crate::layer::{assert_no_misuse, layer};

tests![alone: a_poll_is_not_taken_for_a_wait, a_map_of_another_context_never_reaches_the_driver];

fn a_poll_is_not_taken_for_a_wait(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut buffer = context.buffer(1)?;
    let event = queue.fill(&mut buffer, &1)?.event()?;
    while !event.is_done()? {}
    drop(event);
    assert_eq!(buffer.to_vec()?, [1]);
    assert_no_misuse();
    Ok(())
}

fn a_map_of_another_context_never_reaches_the_driver(context: &Context) -> Outcome {
    require(
        context.device().memory(MemoryKind::Host).is_some(),
        "host memory",
    )?;
    let mut foreign = Context::on(&[context.device()])?
        .usm(usm::Host)
        .copy_of(&[1_u32, 2])?;
    let queue = context.queue()?;
    let mut map = foreign.map_mut()?;
    layer().forbidden = Some(map.as_ptr().addr());

    let mut buffer = context.buffer_from(&map)?;
    map.reverse();
    queue.scope(|scope| scope.write(&mut buffer, 0, &map[..1]).map(drop))?;
    buffer.read(0, &mut map)?;
    assert_eq!(*map, [2, 2]);
    queue.fill(&mut buffer, &3)?;
    queue.scope(|scope| scope.read(&buffer, 0, &mut map[..1]).map(drop))?;
    assert_eq!(*map, [3, 2]);
    queue.scope(|scope| {
        queue
            .copy(&buffer, scope.lend(&mut map)?.view_mut())
            .map(drop)
    })?;
    assert_eq!(*map, [3, 3]);

    layer().forbidden = None;
    assert_no_misuse();
    Ok(())
}
