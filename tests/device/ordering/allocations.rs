//! A warm launch does not touch the heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use devcopy::{Context, Options, field};

use crate::harness::{Outcome, both_transports};
use crate::kernels::{Mix, Mixer};

tests![warm_launches_and_replays_allocate_nothing];
#[cfg(feature = "trace")]
tests![working_out_a_range_allocates_nothing];

thread_local!(static BYTES: Cell<usize> = const { Cell::new(0) });

/// Runs `work`, and also returns how many bytes this thread allocated meanwhile, freed or not.
pub fn allocated_bytes<R>(work: impl FnOnce() -> R) -> (R, usize) {
    let before = BYTES.get();
    (work(), BYTES.get() - before)
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it is the system's allocator, with a count that does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn warm_launches_and_replays_allocate_nothing(context: &Context) -> Outcome {
    for options in both_transports(Options::new()) {
        let mixer = Mixer::with(context, options)?;
        let queue = context.queue()?;
        let x = context.buffer(1)?;
        let mut y = context.buffer(1)?;
        let resident = mixer.0.resident()?;
        let mut recording = context.recording();
        resident.store(Mix {
            from: None,
            to: y.view_mut(),
            salt: 0,
        })?;
        let step = recording.launch(&mixer.0, 1)?;
        let mut round = |salt: u32| -> Outcome<usize> {
            let before = BYTES.get();
            mixer.mix(&queue, x.view(), y.view_mut())?;
            resident.set(field!(Mix, salt), salt)?;
            resident.set(field!(Mix, from), salt.is_multiple_of(2).then(|| x.view()))?;
            resident.launch(&queue, 1)?;
            recording.set(
                step,
                Mix {
                    from: Some(x.view()),
                    to: y.view_mut(),
                    salt,
                },
            )?;
            recording.replay(&queue)?;
            queue.finish()?;
            Ok(BYTES.get() - before)
        };
        assert!(round(0)? > 0, "the first round grows what later ones reuse");
        (1..10).try_for_each(|salt| round(salt).map(drop))?;
        assert_eq!((10..40).map(round).sum::<Outcome<usize>>()?, 0);
    }
    Ok(())
}

#[cfg(feature = "trace")]
fn working_out_a_range_allocates_nothing(context: &Context) -> Outcome {
    let kernel = devcopy::Kernel::<devcopy::GlobalNdMut<u8, 4>>::trace(context, |y| {
        y.tiles([2; 4]).for_each(drop);
    })?;
    let mut y = context.nd_buffer([3, 5, 7, 9], devcopy::Order::RowMajor)?;
    let functor = y.view_mut();
    kernel.range_for(&functor)?;
    let (range, bytes) = allocated_bytes(|| kernel.range_for(&functor));
    assert_eq!((range?, bytes), ([5, 4, 6].into(), 0));
    Ok(())
}
