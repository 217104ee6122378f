//! The operations in which the host waits, or touches a buffer itself.

use super::{LEN, World};
use crate::runtime::tests::kernels::{Mix, mixed};
use crate::{Queue, Result};

pub fn read(world: &mut World<'_>, _: &[&Queue]) -> Result<()> {
    let from = world.buffers.one(&mut world.random);
    let values = if world.random.bool() {
        from.buffer.to_vec()?
    } else {
        from.buffer.map(..)?.to_vec()
    };
    assert_eq!(values, world.model.0[from.id]);
    Ok(())
}

pub fn write(world: &mut World<'_>, _: &[&Queue]) -> Result<()> {
    let value = world.random.u32(..);
    let index = world.random.usize(..LEN);
    let to = world.buffers.one(&mut world.random);
    if world.random.bool() {
        to.buffer.write(index, &[value])?;
    } else {
        let mut map = to.buffer.map_mut(..)?;
        assert_eq!(*map, world.model.0[to.id]);
        map[index] = value;
        map.unmap()?;
    }
    world.model.0[to.id][index] = value;
    Ok(())
}

/// A scope on one queue writes and reads borrowed slices, and lends one to another queue.
pub fn scope(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    let other_queue = world.any_queue(queues);
    let input = world.any_values();
    let lent_before = world.any_values();
    let mut lent = lent_before;
    let mut output = [0; LEN];
    let [from, to] = world.buffers.several(&mut world.random);
    // Only without addresses can a functor hold a view of a buffer object, as a loan may be.
    let can_launch = !world.context.device().has_shared_pointers();
    queue.scope(|scope| {
        scope.write(&mut to.buffer, 0, &input)?;
        scope.read(&from.buffer, 0, &mut output)?;
        let mut loan = scope.lend(&mut lent)?;
        if can_launch {
            let functor = Mix::new(None, loan.view_mut(), 1);
            world.kernels.small.launch(other_queue, LEN, functor)?;
        } else {
            other_queue.copy(&from.buffer, loan.view_mut())?;
        }
        Ok(())
    })?;
    world.model.0[to.id] = input;
    assert_eq!(output, world.model.0[from.id]);
    let launched = lent_before.map(|old| mixed(old, 0, 1));
    assert_eq!(lent, if can_launch { launched } else { output });
    Ok(())
}

pub fn wait(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    match (world.random.u8(..3), world.downloads.last()) {
        (0, _) => queue.finish(),
        (1, Some((download, _))) => download.event().is_done().map(drop),
        _ => {
            world.context.trim();
            Ok(())
        }
    }
}

/// Waits for a download, or drops it while its copy may still be running.
pub fn end_download(world: &mut World<'_>, _: &[&Queue]) -> Result<()> {
    world.random.shuffle(&mut world.downloads);
    match world.downloads.pop() {
        Some((download, expected)) if world.random.bool() => assert_eq!(download.wait()?, expected),
        _ => {}
    }
    Ok(())
}

/// Drops a buffer that may be in use, and makes another that could take over its memory.
pub fn replace_buffer(world: &mut World<'_>, _: &[&Queue]) -> Result<()> {
    let position = world.random.usize(..world.buffers.0.len());
    world.buffers.0.swap_remove(position);
    let buffer = world.new_buffer()?;
    world.buffers.0.push(buffer);
    Ok(())
}
