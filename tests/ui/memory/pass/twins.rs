//! For each mistake beside this folder, the nearest program that is right.
#![allow(dead_code)]

use devcopy::access::*;
use devcopy::*;

fn kernel_reads_write_only(buffer: &mut Buffer<u32, ReadWrite, WriteOnly>) -> Result<()> {
    buffer.view_out();
    Ok(())
}

fn kernel_writes_read_only(buffer: &mut Buffer<u32, ReadWrite, ReadOnly>) -> Result<()> {
    buffer.view();
    Ok(())
}

fn command_writes_read_only_adopted_buffer(
    queue: &Queue,
    adopted: &mut ExternalBuffer<u32, ReadOnly, WriteOnly>,
) -> Result<()> {
    queue.fill(adopted, &1)?;
    Ok(())
}

fn host_reads_without_access(queue: &Queue, other: &Buffer<u32, ReadOnly>) -> Result<()> {
    other.to_vec()?;
    other.map(..)?;
    queue.read(other, ..)?.wait()?;
    Ok(())
}

fn host_writes_without_access(queue: &Queue, other: &mut Buffer<u32, WriteOnly>) -> Result<()> {
    other.write(0, &[1])?;
    other.map_out(..)?;
    queue.write(other, 0, &[1])?;
    Ok(())
}

fn nd_view_overlaps_itself(queue: &Queue, matrix: GlobalNdMut<u32, 2>) -> Result<()> {
    let (top, bottom) = matrix.split_at(0, 1)?;
    queue.copy_nd(top.view().broadcast(bottom.extents())?, bottom)?;
    Ok(())
}

fn host_memory_lent_twice(queue: &Queue, host: &mut [u32; 4]) -> Result<()> {
    let (front, back) = host.split_at_mut(2);
    queue.scope(|scope| {
        scope.lend(front)?;
        scope.lend(back).map(drop)
    })?;
    Ok(())
}

fn host_touches_lent_memory(queue: &Queue, host: &mut [u32; 4]) -> Result<()> {
    queue.scope(|scope| scope.lend(host).map(drop))?;
    host[0] = 1;
    Ok(())
}

fn lent_buffer_leaves_its_scope(queue: &Queue, host: &mut [u32; 4]) -> Result<()> {
    queue.scope(|scope| scope.lend(host)?.to_vec())?;
    Ok(())
}

fn buffer_beside_a_part_that_is_written(queue: &Queue, buffer: &mut Buffer<u32>) -> Result<()> {
    let (part, rest) = buffer.view_mut().split_at(2)?;
    queue.copy(rest.view().range(..2)?, part)?;
    Ok(())
}

fn overlapping_writers(
    queue: &Queue,
    kernel: &Kernel<[GlobalMut<u32>; 2]>,
    buffer: &mut Buffer<u32>,
) -> Result<()> {
    kernel.launch(queue, 1, <[_; 2]>::from(buffer.view_mut().split_at(2)?))?;
    Ok(())
}

fn command_reads_what_is_mapped_for_writing(
    queue: &Queue,
    buffer: &mut Buffer<u32>,
    other: &mut Buffer<u32>,
) -> Result<()> {
    let map = buffer.map_mut(..1)?;
    map.unmap()?;
    queue.copy(buffer.view().range(1..)?, other)?;
    Ok(())
}

fn command_writes_what_is_mapped_for_reading(
    queue: &Queue,
    buffer: &mut Buffer<u32>,
    other: &mut Buffer<u32>,
) -> Result<()> {
    let map = buffer.map(..)?;
    queue.copy(buffer.view(), other.view_mut())?;
    queue.fill(other, &map[0])?;
    Ok(())
}

fn host_reads_write_only_map(buffer: &mut Buffer<u32>) -> Result<()> {
    let _first: u32 = buffer.map_mut(..)?[0];
    Ok(())
}

fn host_writes_read_only_map(buffer: &mut Buffer<u32>) -> Result<()> {
    buffer.map_mut(..)?[0] = 1;
    Ok(())
}

fn map_used_after_unmapping(buffer: &mut Buffer<u32>) -> Result<()> {
    let mut map = buffer.map_mut(..)?;
    let first = &mut map[0];
    *first = 1;
    map.unmap()?;
    Ok(())
}

fn input_is_also_output(
    queue: &Queue,
    kernel: &Kernel<(Global<u32>, GlobalMut<u32>)>,
    buffer: &mut Buffer<u32>,
    other: &mut Buffer<u32>,
) -> Result<()> {
    kernel.launch(queue, 1, (buffer.view(), other.view_mut()))?;
    Ok(())
}

fn memory_read_before_it_is_written(context: &Context) -> Result<()> {
    context.buffer_filled(4, &std::num::NonZeroU32::MIN)?;
    Ok(())
}

fn buffer_freed_before_its_view_is_used(
    queue: &Queue,
    buffer: Buffer<u32>,
    other: &mut Buffer<u32>,
) -> Result<()> {
    let view = buffer.view();
    queue.copy(view, other)?;
    drop(buffer);
    Ok(())
}

fn host_dereferences_device_memory(context: &Context) -> Result<()> {
    context.usm(usm::Shared).zeroed::<u32>(1)?.map()?;
    Ok(())
}

fn shared_view_on_another_thread(buffer: &mut Buffer<u32>) -> Result<()> {
    let view = buffer.view_mut();
    std::thread::scope(|scope| drop(scope.spawn(move || view.len())));
    Ok(())
}

fn buffer_of_views(context: &Context, buffer: &Buffer<u32>) -> Result<()> {
    context.table(vec![buffer.view()])?;
    Ok(())
}

fn image_read_and_written_at_once(
    queue: &Queue,
    kernel: &Kernel<(image::ImageIn<f32, 2>, image::ImageOut<f32, 2>)>,
    image: &mut image::Image<f32, 2>,
    other: &mut image::Image<f32, 2>,
) -> Result<()> {
    kernel.launch(queue, 1, (image.view(), other.view_out()))?;
    Ok(())
}

fn image_without_access(image: &mut image::Image<f32, 2, ReadOnly, WriteOnly>) -> Result<()> {
    image.view_out();
    image.to_vec().map(drop)
}

#[derive(Clone, Copy, DeviceCopy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Account {
    balance: u32,
    #[device_ignore]
    pin: u32,
}

fn ignored_field_written_in_place(buffer: &mut Buffer<Account>) -> Result<()> {
    buffer.write(
        0,
        &[Account {
            balance: 0,
            pin: 1234,
        }],
    )
}

fn variable_of_views(program: &Program) -> Result<()> {
    program.variable::<u32>("input").map(drop)
}

fn main() {
    // Constants are evaluated only in code that is built.
    std::hint::black_box([
        ignored_field_written_in_place as *const (),
        buffer_of_views as *const (),
        variable_of_views as *const (),
    ]);
}
