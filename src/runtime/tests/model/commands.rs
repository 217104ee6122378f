//! The operations that queue commands, and do not wait for them.

use super::{LEN, World};
use crate::runtime::tests::kernels::{AliasedMix, Mix, MixFromRows, MixRows};
use crate::{Kernel, Queue, Result};

pub fn small_launch(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    launch(world, &world.kernels.small, queue)
}

pub fn large_launch(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    launch(world, &world.kernels.large, queue)
}

/// The queue is dropped, with its staging slots, while its work is still to run.
pub fn launch_on_a_passing_queue(world: &mut World<'_>, _: &[&Queue]) -> Result<()> {
    launch(world, &world.kernels.large, &world.context.queue()?)
}

fn launch<const N: usize>(
    world: &mut World<'_>,
    kernel: &Kernel<Mix<'static, N>>,
    queue: &Queue,
) -> Result<()> {
    let amount = world.random.u32(..);
    let [from, to] = world.buffers.several(&mut world.random);
    let from = world.random.bool().then_some(&*from);
    let source = from.map(|from| from.buffer.view());
    kernel.launch(queue, LEN, Mix::new(source, to.buffer.view_mut(), amount))?;
    world.model.mix(from.map(|from| from.id), to.id, amount);
    Ok(())
}

/// Two launches, perhaps on two queues, each write a part of one buffer.
pub fn split_launches(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let amount = world.random.u32(..);
    let chosen = [world.any_queue(queues), world.any_queue(queues)];
    let to = world.buffers.one(&mut world.random);
    let (front, back) = to.buffer.view_mut().split_at(world.random.usize(..=LEN))?;
    for (queue, part) in chosen.into_iter().zip([front, back]) {
        let functor = Mix::new(None, part, amount);
        world.kernels.small.launch(queue, LEN, functor)?;
    }
    world.model.mix(None, to.id, amount);
    Ok(())
}

pub fn aliased_launch(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let amount = world.random.u32(..);
    let queue = world.any_queue(queues);
    let both = world.buffers.one(&mut world.random);
    let view = both.buffer.view_mut().into_shared();
    let functor = AliasedMix {
        from: view,
        to: view,
        amount,
    };
    world.kernels.aliased.launch(queue, LEN, functor)?;
    world.model.mix(Some(both.id), both.id, amount);
    Ok(())
}

pub fn launch_that_writes_a_table(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    if !world.context.device().has_shared_pointers() {
        return split_launches(world, queues);
    }
    let amount = world.random.u32(..);
    let queue = world.any_queue(queues);
    let [first, second] = world.buffers.several(&mut world.random);
    let views = vec![first.buffer.view_mut(), second.buffer.view_mut()];
    let mut table = world.context.table(views)?;
    let rows = table.view_mut();
    let functor = MixRows { rows, amount };
    world.kernels.mix_rows.launch(queue, LEN, functor)?;
    world.model.mix(None, first.id, amount);
    world.model.mix(None, second.id, amount);
    Ok(())
}

pub fn launch_that_reads_a_table(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    if !world.context.device().has_shared_pointers() {
        return small_launch(world, queues);
    }
    let queue = world.any_queue(queues);
    let [first, second, to] = world.buffers.several(&mut world.random);
    let views = vec![first.buffer.view(), second.buffer.view()];
    let table = world.context.table(views)?;
    let functor = MixFromRows {
        rows: table.view(),
        to: to.buffer.view_mut(),
    };
    world.kernels.mix_from_rows.launch(queue, LEN, functor)?;
    world.model.mix(Some(first.id), to.id, 0);
    world.model.mix(Some(second.id), to.id, 0);
    Ok(())
}

pub fn copy(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    let [from, to] = world.buffers.several(&mut world.random);
    queue.copy(&from.buffer, &mut to.buffer)?;
    world.model.0[to.id] = world.model.0[from.id];
    Ok(())
}

pub fn fill(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    let value = [0, 0x0101_0101, world.random.u32(..)][world.random.usize(..3)];
    let start = world.random.usize(..=LEN);
    let to = world.buffers.one(&mut world.random);
    queue.fill(to.buffer.view_mut().range(start..)?, &value)?;
    world.model.0[to.id][start..].fill(value);
    Ok(())
}

pub fn upload(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    let values = world.any_values();
    let start = world.random.usize(..=LEN);
    let to = world.buffers.one(&mut world.random);
    queue.write(&mut to.buffer, start, &values[start..])?;
    world.model.0[to.id][start..].copy_from_slice(&values[start..]);
    Ok(())
}

pub fn start_download(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    let from = world.buffers.one(&mut world.random);
    let download = queue.read(&from.buffer, ..)?;
    world.downloads.push((download, world.model.0[from.id]));
    Ok(())
}
