//! Maps whose guards are forgotten, and the replays that they do and do not stop.

use std::mem::forget;

use devcopy::access::WriteThrough;
use devcopy::{
    Buffer, Context, DeviceCopy, DevicePtrMut, MemoryKind, Options, Recording, Result, View, usm,
};

use super::maps::every_sort;
use crate::harness::{Outcome, load, refused, require};

tests![
    a_later_borrow_ends_a_forgotten_map,
    dropping_the_buffer_ends_a_forgotten_map,
    only_a_map_in_place_stops_a_replay_while_it_is_read,
    a_borrow_of_what_owns_the_buffer_ends_a_forgotten_map,
    a_bare_pointer_ends_no_map,
];

fn copying(from: &Buffer<u32>, to: &mut Buffer<u32>) -> Result<Recording> {
    let mut recording = from.context().recording();
    recording.copy(from, to).map(|()| recording)
}

fn a_later_borrow_ends_a_forgotten_map(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let seven = context.buffer_from(&[7])?;
    type Borrow<'a> = &'a dyn Fn(&mut Buffer<u32>) -> Result<()>;
    let exclusive: [Borrow; 6] = [
        &|buffer| buffer.view_mut().range(..).map(drop),
        &|buffer| buffer.view_out().range(..).map(drop),
        &|buffer| buffer.write(0, &[1]),
        &|buffer| buffer.map_mut(..).map(drop),
        &|buffer| queue.fill(buffer, &1).map(drop),
        &|buffer| copying(&seven, buffer).map(drop),
    ];
    for mut buffer in every_sort(context, &[1])? {
        let mut recording = copying(&seven, &mut buffer)?;
        for borrow in exclusive {
            forget(buffer.map(..)?);
            borrow(&mut buffer)?;
            recording.replay(&queue)?;
            assert_eq!(buffer.to_vec()?, [7]);
        }
        forget(buffer.map_mut(..)?);
        refused(
            recording.replay(&queue),
            &["mapped", "forgotten", "`view_mut()`"],
        );
        // A map that writes borrows the buffer exclusively, so any later borrow proves that it has
        // ended.
        buffer.view();
        recording.replay(&queue)?;
    }
    Ok(())
}

fn dropping_the_buffer_ends_a_forgotten_map(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let seven = context.buffer_from(&[7])?;
    for writes in [false, true] {
        for mut between in every_sort(context, &[1])? {
            let mut out = context.buffer(1)?;
            let mut recording = copying(&seven, &mut between)?;
            recording.copy(&between, &mut out)?;
            if writes {
                forget(between.map_mut(..)?)
            } else {
                forget(between.map(..)?)
            }
            drop(between);
            recording.replay(&queue)?;
            assert_eq!(out.to_vec()?, [7]);
        }
    }
    Ok(())
}

fn only_a_map_in_place_stops_a_replay_while_it_is_read(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let seven = context.buffer_from(&[7])?;
    for mut buffer in every_sort(context, &[1])? {
        let mut recording = copying(&seven, &mut buffer)?;
        let slice: &[u32] = Box::leak(Box::new(buffer.map(..)?));
        // A slice that is only read can outlive later shared borrows, so those do not end its map.
        assert_eq!(buffer.to_vec()?, [1]);
        drop(buffer.map(..)?);
        if buffer.address() == Some(slice.as_ptr().addr() as u64) {
            refused(recording.replay(&queue), &["step 0", "mapped"]);
        } else {
            recording.replay(&queue)?;
            assert_eq!(buffer.to_vec()?, [7]);
        }
        assert_eq!(slice, [1]);
    }
    Ok(())
}

fn a_borrow_of_what_owns_the_buffer_ends_a_forgotten_map(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Owner(Buffer<u32>);

    require(
        context.device().memory(MemoryKind::Host).is_some(),
        "host memory, which is mapped in place",
    )?;
    let queue = context.queue()?;
    let on_host = || {
        context
            .usm(usm::Host)
            .zeroed::<u32>(1)
            .map(usm::Usm::into_buffer)
    };
    let source = "DEVCOPY_KERNEL(test) {}";

    let mut owner = Owner(on_host()?);
    let resident = load::<Owner>(context, source, &Options::new())?.resident()?;
    resident.store(&mut owner)?;
    forget(owner.0.map(..)?);
    refused(resident.launch(&queue, 1), &["mapped"]);
    resident.store(&mut owner)?;
    resident.launch(&queue, 1)?;

    let mut table = context.table(vec![on_host()?])?;
    let resident =
        load::<View<Buffer<u32>, WriteThrough>>(context, source, &Options::new())?.resident()?;
    resident.store(table.view_mut())?;
    forget(table.elements()[0].map(..)?);
    refused(resident.launch(&queue, 1), &["mapped"]);
    table.view_mut();
    resident.launch(&queue, 1)?;
    Ok(())
}

fn a_bare_pointer_ends_no_map(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let queue = context.queue()?;
    let sevens = context.buffer_from(&[7, 7])?;
    let mut buffer = context.buffer::<u32>(2)?;
    let address = buffer.address().expect("an address");
    let mut recording = copying(&sevens, &mut buffer)?;
    let kernel = load::<DevicePtrMut<u32>>(context, "DEVCOPY_KERNEL(test) {}", &Options::new())?;

    let map = buffer.map_mut(..1)?;
    // SAFETY: the second element is alive, and lies outside the map.
    let second = unsafe { DevicePtrMut::from_address(address + 4) };
    kernel.launch(&queue, 1, second)?.wait()?;
    refused(recording.replay(&queue), &["is mapped by the host"]);
    drop(map);
    recording.replay(&queue)?;
    assert_eq!(buffer.to_vec()?, [7, 7]);
    Ok(())
}
