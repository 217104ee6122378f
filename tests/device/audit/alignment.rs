//! Memory whose start is less aligned than it seems.

use devcopy::{Context, DeviceCopy, Dialect, GlobalMut, Options};

use crate::harness::{Outcome, load, refused, require};

tests![
    an_aligned_functor_that_fills_its_slot_stays_inside_it,
    a_lent_slice_is_judged_by_its_offsets_too
];

fn an_aligned_functor_that_fills_its_slot_stays_inside_it(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(64))]
    struct Full<'a> {
        out: GlobalMut<'a, u8>,
        bytes: [u8; 4096 - 24],
    }

    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->out.ptr[0] += f->bytes[4071]; }";
    let kernel = load::<Full>(context, source, &Options::new().group(1).staged())?;
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    // The launches use several slots, as any one slot may be aligned by chance.
    for _ in 0..16 {
        kernel.launch(
            &queue,
            1,
            Full {
                out: out.view_mut(),
                bytes: [3; 4096 - 24],
            },
        )?;
    }
    assert_eq!(out.to_vec()?, [48]);
    Ok(())
}

/// A driver may work on a copy, which starts at an aligned address whatever the slice does.
fn a_lent_slice_is_judged_by_its_offsets_too(context: &Context) -> Outcome {
    require(
        context.device().dialect() == Dialect::OpenCl,
        "buffer objects",
    )?;
    let queue = context.queue()?;
    let mut words = [0_u32; 3];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    queue.scope(|scope| {
        let mut lent = scope.lend(&mut bytes[1..])?;
        queue.fill(
            lent.view_mut().range(3..)?.cast::<[u8; 4]>()?,
            &[1, 2, 3, 4],
        )?;
        refused(lent.view().range(3..)?.cast::<u32>(), &["multiple of 4"]);
        Ok(())
    })?;
    assert_eq!(bytes, [0, 0, 0, 0, 1, 2, 3, 4, 1, 2, 3, 4]);
    Ok(())
}
