//! Guards that lend memory to the host.

use std::mem::forget;

use devcopy::access::{ReadWrite, WriteOnly};
use devcopy::{Buffer, Context, MemoryKind, usm};

use crate::harness::{Outcome, refused};
use crate::kernels::Mixer;

tests![
    maps_see_and_are_seen_by_kernels,
    a_write_only_map_keeps_what_it_skips,
    forgotten_guards_and_views_harm_nothing
];

/// The same values in each sort of memory that the device has.
pub fn every_sort(context: &Context, values: &[u32]) -> Outcome<Vec<Buffer<u32>>> {
    let mut buffers = vec![context.buffer_from(values)?];
    if context.device().memory(MemoryKind::Host).is_some() {
        buffers.push(context.usm(usm::Host).copy_of(values)?.into_buffer());
    }
    if context.device().memory(MemoryKind::Shared).is_some() {
        buffers.push(context.usm(usm::Shared).copy_of(values)?.into_buffer());
    }
    Ok(buffers)
}

fn maps_see_and_are_seen_by_kernels(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut sums = context.buffer(4)?;
    for mut buffer in every_sort(context, &[1, 2, 3, 4])? {
        mixer.salt(&queue, buffer.view_mut(), 0)?;
        buffer.map_mut(1..3)?.reverse();
        let mut last = buffer.map_mut(3..)?;
        last[0] += 1;
        last.unmap()?;

        // Readers, on the host and on the device, may overlap.
        let all = buffer.map(..)?;
        let part = buffer.map(2..)?;
        queue.fill(&mut sums, &0)?;
        mixer.mix(&queue, buffer.view(), sums.view_mut())?;
        assert_eq!((&*all, &*part), (&[3, 9, 6, 13][..], &[6, 13][..]));
        assert_eq!(sums.to_vec()?, *all);
        assert!(buffer.map(4..)?.is_empty());
        refused(buffer.map(2..5), &["2..5", "4"]);
    }
    Ok(())
}

fn a_write_only_map_keeps_what_it_skips(context: &Context) -> Outcome {
    for buffer in every_sort(context, &[1, 2, 3, 4])? {
        let mut buffer = buffer.restrict::<WriteOnly, ReadWrite>();
        let mut seen = context.buffer(4)?;
        buffer.map_out(..1)?.fill(7);
        let mut rest = buffer.map_out(1..)?;
        rest.write(1, &[8])?;
        refused(rest.write(2, &[0, 0]), &["2..4", "3"]);
        drop(rest);
        context.queue()?.copy(&buffer, &mut seen)?;
        assert_eq!(seen.to_vec()?, [7, 2, 8, 4]);
    }
    Ok(())
}

#[expect(
    clippy::forget_non_drop,
    forgetting_copy_types,
    reason = "they must stay harmless if they gain destructors"
)]
fn forgotten_guards_and_views_harm_nothing(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    for mut buffer in every_sort(context, &[1])? {
        forget(buffer.map(..)?);
        forget(buffer.map_mut(..)?);
        forget(buffer.map_out(..)?);
        forget(buffer.view());
        forget(buffer.view_mut());
        forget(mixer.salt(&queue, buffer.view_mut(), 1)?);
        assert_eq!(buffer.to_vec()?, [4]);
    }
    Ok(())
}
