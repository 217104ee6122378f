//! Small buffers share slabs where a driver charges for each allocation. The model tests check that
//! the buffers of a slab are ordered.

use std::thread;

use super::kernels::{Mix, SmallMix};
use super::rig::{Rig, lazily};
use crate::backend::host::Profile;
use crate::{Buffer, Result, usm};

/// The profile's heap keeps 2 MiB, so it has four slabs of this size.
const SLAB_BYTES: usize = 512 << 10;
const LARGEST_PART: usize = SLAB_BYTES / 16;

fn buffers(rig: &Rig, count: usize, bytes: usize) -> Result<Vec<Buffer<u8>>> {
    (0..count)
        .map(|value| rig.context.buffer_from(&vec![value as u8; bytes]))
        .collect()
}

#[test]
fn small_buffers_take_one_allocation_which_is_freed_with_the_last() {
    lazily(&[Profile::SvmSlabs], |rig| {
        let small = buffers(rig, 200, 100)?;
        assert_eq!(rig.control.allocations(), 1);
        for (value, buffer) in small.iter().enumerate() {
            assert_eq!(buffer.to_vec()?, [value as u8; 100]);
        }
        let large = buffers(rig, 1, LARGEST_PART + 1)?;
        let usm = rig.context.usm(usm::Device).copy_of(&[0_u8])?;
        assert_eq!(rig.control.allocations(), 3);
        drop((small, large, usm));
        rig.context.trim();
        assert_eq!(rig.control.allocations(), 0);
        Ok(())
    });
}

#[test]
fn a_few_survivors_keep_no_more_than_the_bound() {
    lazily(&[Profile::SvmSlabs], |rig| {
        let mut survivors = buffers(rig, 160, LARGEST_PART)?;
        survivors = survivors.into_iter().step_by(15).collect();
        rig.context.trim();
        let own_bytes = survivors.len() * LARGEST_PART;
        assert!(rig.control.device_bytes() <= 4 * SLAB_BYTES + own_bytes);

        // The freed parts are given out again.
        let before = rig.control.allocations();
        let _more = buffers(rig, 40, LARGEST_PART)?;
        assert_eq!(rig.control.allocations(), before);
        Ok(())
    });
}

#[test]
fn a_new_buffer_does_not_wait_for_a_busy_slab() {
    lazily(&[Profile::SvmSlabs], |rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let queues = rig.queues(2)?;
        let mut busy = rig.context.buffer_from(&[0])?;
        rig.close_gate(&queues[0], busy.view_mut())?;
        let mut new = rig.context.buffer_from(&[0])?;
        kernel.launch(&queues[1], 1, Mix::new(None, new.view_mut(), 1))?;
        assert_eq!(new.to_vec()?, [1]);
        assert_eq!(rig.control.waiting(), 1);
        Ok(())
    });
}

#[test]
fn each_thread_cuts_from_its_own_slab_until_the_bound() {
    lazily(&[Profile::SvmSlabs], |rig| {
        let made_by_a_new_thread = || {
            let made = thread::scope(|scope| scope.spawn(|| buffers(rig, 2, 100)).join());
            made.expect("the thread does not panic")
        };
        let mut kept = Vec::new();
        for threads in 1..=6 {
            kept.push(made_by_a_new_thread()?);
            assert_eq!(rig.control.allocations(), threads.min(4));
        }
        Ok(())
    });
}
