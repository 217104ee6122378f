//! Memory that is dropped while the device still uses it is freed or reused only afterwards.

use super::kernels::{Mix, SmallMix};
use super::rig::{in_every_order, lazily, on_seeds};
use crate::backend::host::{Call, Profile};
use crate::{Buffer, Error, Result};

const MIB: usize = 1 << 20;

#[test]
fn idle_memory_is_reused_and_busy_memory_is_not() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let new_buffer = || rig.context.buffer_from(&[1_u32; 100]);
        drop(new_buffer()?);
        assert_eq!(rig.calls(new_buffer)?[Call::Allocate], 0);

        let busy = new_buffer()?;
        rig.close_gate(&queue, busy.view())?;
        drop(busy);
        let before = rig.control.allocations();
        let _second = new_buffer()?;
        assert_eq!(rig.control.allocations(), before + 1);

        // The host has not waited, so the heap has to ask the driver.
        rig.control.open_gates();
        rig.control.run_device();
        assert_eq!(rig.calls(new_buffer)?[Call::Allocate], 0);
        Ok(())
    });
}

#[test]
fn a_buffer_that_two_queues_read_is_reused_only_after_both() {
    for profile in Profile::ALL {
        let orders = in_every_order(profile, |rig| {
            let kernel = SmallMix::kernel(&rig.context)?;
            let queues = rig.queues(2)?;
            let input = rig.context.buffer_from(&[7_u32])?;
            let new_output = || rig.context.buffer_from(&[0]);
            let mut outputs = [new_output()?, new_output()?];
            for (queue, output) in queues.iter().zip(&mut outputs) {
                kernel.launch(queue, 1, Mix::new(Some(input.view()), output.view_mut(), 0))?;
            }
            drop(input);
            let next = rig.context.buffer_from(&[9_u32])?;
            assert_eq!([outputs[0].to_vec()?, outputs[1].to_vec()?], [[7], [7]]);
            assert_eq!(next.to_vec()?, [9]);
            Ok(())
        });
        assert!(orders.len() >= 6, "on {profile:?}: {orders:?}");
    }
}

#[test]
fn trim_waits_for_dropped_memory_and_frees_all_of_it() {
    on_seeds(&Profile::ALL, 8, |rig| {
        let queues = rig.queues(5)?;
        for queue in &queues {
            let mut buffer = rig.context.buffer::<u32>(100)?;
            queue.fill(&mut buffer, &0)?;
            queues[0].copy(&buffer, &mut rig.context.buffer(100)?)?;
        }
        assert!(rig.control.device_bytes() > 0);
        rig.context.trim();
        assert_eq!((rig.control.device_bytes(), rig.control.waiting()), (0, 0));
        Ok(())
    });
}

#[test]
fn the_heap_keeps_a_sixteenth_of_the_device_at_most() {
    on_seeds(&Profile::ALL, 4, |rig| {
        let bound = rig.context.device().memory_bytes() as usize / 16;
        let queue = rig.context.queue()?;
        for size in 0..12 {
            let bytes = MIB / 4 + size * MIB / 32;
            let mut buffer = rig.context.buffer::<u8>(bytes)?;
            queue.fill(&mut buffer, &0)?;
            // The size of a block is rounded up by an eighth at most.
            assert!(rig.control.device_bytes() <= bound + bytes + bytes / 8);
        }
        queue.finish()?;
        assert!((1..=bound).contains(&rig.control.device_bytes()));
        Ok(())
    });
}

#[test]
fn a_large_busy_buffer_is_dropped_without_a_wait_and_freed_by_the_next_wait() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let buffer = rig.context.buffer::<u8>(4 * MIB)?;
        rig.close_gate(&queue, buffer.view())?;
        drop(buffer);
        assert_eq!(rig.control.device_bytes(), 4 * MIB);
        rig.control.open_gates();
        queue.finish()?;
        assert_eq!(rig.control.device_bytes(), 0);
        Ok(())
    });
}

#[test]
fn dropped_memory_is_given_back_before_memory_runs_out() {
    on_seeds(&Profile::ALL, 8, |rig| {
        rig.control.limit_memory(3000);
        let queue = rig.context.queue()?;
        let kept = rig.context.buffer_from(&[5_u8; 1000])?;
        let mut busy = rig.context.buffer::<u8>(1000)?;
        queue.copy(&kept, &mut busy)?;
        let download = queue.read(&busy, ..)?;
        drop(busy);

        let calls = rig.calls(|| rig.context.buffer::<u8>(1500))?;
        assert_eq!((calls[Call::Allocate], calls[Call::Free]), (2, 1));
        let too_large: Result<Buffer<u8>> = rig.context.buffer(2500);
        assert!(matches!(too_large, Err(Error::OutOfMemory { .. })));
        assert_eq!(download.wait()?, [5; 1000]);
        assert_eq!(rig.context.buffer::<u8>(1500)?.to_vec()?, [0; 1500]);
        Ok(())
    });
}

#[test]
fn a_recording_keeps_its_dropped_buffers_until_its_last_replay_has_run() {
    on_seeds(&Profile::ALL, 8, |rig| {
        let queue = rig.context.queue()?;
        let mut output = rig.context.buffer::<u32>(1)?;
        let mut recording = rig.context.recording();
        recording.copy(&rig.context.buffer_from(&[7])?, &mut output)?;
        rig.context.trim();
        recording.replay(&queue)?;
        drop(recording);
        assert_eq!(rig.context.buffer_from(&[9_u32])?.to_vec()?, [9]);
        rig.context.trim();
        assert_eq!(rig.control.allocations(), 1);
        assert_eq!(output.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
fn buffers_that_are_dropped_together_share_one_event() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let new_buffer = |_| rig.context.buffer_from(&[1_u32]);
        let mut buffers = (0..50).map(new_buffer).collect::<Result<Vec<_>>>()?;
        for buffer in &mut buffers {
            queue.fill(buffer, &0)?;
        }
        let before = rig.control.events();
        drop(buffers);
        assert_eq!(rig.control.events(), before + 1);
        assert_eq!(rig.control.waiting(), 50);
        Ok(())
    });
}
