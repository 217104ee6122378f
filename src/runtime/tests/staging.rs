//! The pool of host memory through which large functors and uploads travel.

use super::kernels::{LargeMix, Mix, SmallMix, mixed};
use super::rig::{lazily, on_seeds};
use crate::Transport;
use crate::backend::host::{Call, Profile};

/// The most slots in one queue's pool, and the most bytes.
const MAX_SLOTS: usize = 64;
const MAX_BYTES: usize = 128 << 20;

#[test]
fn only_a_functor_that_does_not_fit_the_parameters_is_staged() {
    lazily(&Profile::ALL, |rig| {
        let small = SmallMix::kernel(&rig.context)?;
        let large = LargeMix::kernel(&rig.context)?;
        assert_eq!(small.transport(), Transport::ByValue);
        assert_eq!(large.transport(), Transport::Staged);

        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0_u32])?;
        let calls = rig.calls(|| small.launch(&queue, 1, Mix::new(None, buffer.view_mut(), 1)))?;
        assert_eq!((calls[Call::Allocate], calls[Call::Copy]), (0, 0));
        let calls = rig.calls(|| large.launch(&queue, 1, Mix::new(None, buffer.view_mut(), 2)))?;
        // A CPU reads the slot where it lies. Any other device needs a copy, and memory for it.
        let copies = usize::from(rig.profile != Profile::SvmCpu);
        assert_eq!(calls[Call::Copy], copies);
        assert_eq!(calls[Call::Allocate], 1 + copies);
        assert_eq!(buffer.to_vec()?, [mixed(1, 0, 2)]);
        Ok(())
    });
}

#[test]
fn a_host_that_waits_for_each_launch_reuses_one_slot() {
    on_seeds(&Profile::ALL, 4, |rig| {
        let kernel = LargeMix::kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0_u32])?;
        let mut launch = |amount| {
            let functor = Mix::new(None, buffer.view_mut(), amount);
            kernel.launch(&queue, 1, functor)?.wait()
        };
        launch(0)?;
        let calls = rig.calls(|| (1..=3).try_for_each(&mut launch))?;
        assert_eq!(calls[Call::Allocate], 0);
        assert_eq!(buffer.to_vec()?, [mixed(mixed(1, 0, 2), 0, 3)]);
        Ok(())
    });
}

#[test]
fn every_launch_keeps_its_own_functor_while_slots_come_round() {
    let counts = on_seeds(&Profile::ALL, 8, |rig| {
        let kernel = LargeMix::kernel(&rig.context)?;
        let queue = match rig.seed / 4 % 2 {
            0 => rig.context.queue()?,
            _ => rig.context.queue_builder().out_of_order().build()?,
        };
        let mut buffers = [rig.context.buffer(1)?, rig.context.buffer(1)?];
        let mut expected = [0; 2];
        let before = rig.control.allocations();
        for amount in 0..3 * MAX_SLOTS as u32 {
            let index = amount as usize % 2;
            let functor = Mix::new(None, buffers[index].view_mut(), amount);
            kernel.launch(&queue, 1, functor)?;
            expected[index] = mixed(expected[index], 0, amount);
        }
        // A slot is host memory, and perhaps device memory too.
        assert!(rig.control.allocations() - before <= 2 * MAX_SLOTS);
        assert_eq!([buffers[0].to_vec()?[0], buffers[1].to_vec()?[0]], expected);
        Ok(())
    });
    assert!(counts[Call::Wait] > 0, "no pool was ever used up");
}

#[test]
fn the_host_waits_only_when_the_pool_is_used_up_and_then_not_for_all_of_it() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0_u32])?;
        for value in 0..MAX_SLOTS as u32 {
            queue.write(&mut buffer, 0, &[value])?;
        }
        assert_eq!(rig.control.waiting(), MAX_SLOTS);

        let calls = rig.calls(|| queue.write(&mut buffer, 0, &[99]))?;
        assert_eq!((calls[Call::Wait], calls[Call::Allocate]), (1, 0));
        assert!((MAX_SLOTS / 2..=MAX_SLOTS).contains(&rig.control.waiting()));
        assert_eq!(buffer.to_vec()?, [99]);
        Ok(())
    });
}

#[test]
fn a_full_pool_gives_up_a_slot_for_one_of_another_size() {
    on_seeds(&Profile::ALL, 4, |rig| {
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer::<u32>(5000)?;
        rig.close_gate(&queue, ())?;
        for value in 0..MAX_SLOTS as u32 {
            queue.write(&mut buffer, value as usize, &[value])?;
        }
        rig.control.open_gates();
        let long = [7; 4000];
        assert_eq!(
            rig.calls(|| queue.write(&mut buffer, 1000, &long))?[Call::Allocate],
            1
        );
        let values = buffer.to_vec()?;
        assert!(values[..MAX_SLOTS].iter().copied().eq(0..MAX_SLOTS as u32));
        assert_eq!(values[1000..], long);
        Ok(())
    });
}

#[test]
fn long_uploads_travel_in_pieces_and_fill_the_pool_by_their_bytes() {
    const PIECE_BYTES: usize = 4 << 20;
    const PIECES: usize = 3;
    lazily(&[Profile::Cuda], |rig| {
        let queue = rig.context.queue()?;
        let mut data = vec![0_u8; PIECES * PIECE_BYTES];
        let mut buffer = rig.context.buffer_from(&data)?;
        let mut most_waiting = 0;
        for round in 1..=12 {
            for (piece, bytes) in data.chunks_mut(PIECE_BYTES).enumerate() {
                bytes[0] = 10 * round + piece as u8;
            }
            let calls = rig.calls(|| queue.write(&mut buffer, 0, &data))?;
            assert_eq!(calls[Call::Copy], PIECES);
            most_waiting = most_waiting.max(rig.control.waiting());
        }
        assert_eq!(most_waiting, MAX_BYTES / PIECE_BYTES);
        assert!(buffer.to_vec()? == data);
        Ok(())
    });
}

/// No driver repeats a pattern of 12 bytes, so the fill is staged, and then doubled on the device.
#[test]
fn a_fill_by_copies_keeps_its_seed_until_it_has_run() {
    on_seeds(&Profile::ALL, 4, |rig| {
        let queue = rig.context.queue()?;
        let mut buffers = [rig.context.buffer(5000)?, rig.context.buffer(5000)?];
        for (value, buffer) in (1_u32..).zip(&mut buffers) {
            let calls = rig.calls(|| queue.fill(buffer, &[value, 2, 3]))?;
            assert_eq!((calls[Call::Fill], calls[Call::Copy]), (0, 3));
        }
        assert_eq!(buffers[0].to_vec()?, [[1, 2, 3]; 5000]);
        assert_eq!(buffers[1].to_vec()?, [[2, 2, 3]; 5000]);
        Ok(())
    });
}
