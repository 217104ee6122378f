//! What drivers do on other threads, and when a thread ends.

use std::cell::RefCell;
use std::thread;

use devcopy::{Buffer, Context, Queue};

use crate::harness::Outcome;

tests![a_thread_local_may_hold_a_queue_and_a_buffer];
#[cfg(target_os = "linux")]
tests![alone: freeing_spares_what_another_thread_maps];

/// `HELD` is made before the driver's own thread-locals, so it is destroyed after them.
fn a_thread_local_may_hold_a_queue_and_a_buffer(context: &Context) -> Outcome {
    thread_local! {
        static HELD: RefCell<Option<(Queue, Buffer<u32>)>> = const { RefCell::new(None) };
    }
    for _ in 0..3 {
        let context = context.clone();
        let worker = thread::spawn(move || {
            HELD.with_borrow_mut(|held| -> devcopy::Result<_> {
                let (queue, own) = held.insert((context.queue()?, context.buffer(1000)?));
                let mut copy = context.buffer::<u32>(1000)?;
                queue.write(own, 0, &[5; 1000])?;
                queue.copy(&*own, &mut copy)?;
                Ok(copy)
            })
        });
        assert_eq!(
            worker.join().expect("the thread ends")?.to_vec()?,
            [5; 1000]
        );
    }
    Ok(())
}

/// NVIDIA's OpenCL unmaps a large allocation, and maps over its addresses 50 µs later. The main
/// thread keeps every mapping that it makes, so each new one goes into the newest gap.
#[cfg(target_os = "linux")]
fn freeing_spares_what_another_thread_maps(context: &Context) -> Outcome {
    use std::ptr::null_mut;

    use crate::harness::require;

    const BYTES: usize = 64 << 20;
    require(context.device().name().contains("NVIDIA"), "a GPU")?;
    let map = || {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: without `MAP_FIXED`, the call replaces no other mapping.
        let start = unsafe { libc::mmap(null_mut(), BYTES, libc::PROT_READ, flags, -1, 0) };
        assert_ne!(start, libc::MAP_FAILED);
        start
    };
    for _ in 0..8 {
        let memory = context.usm(devcopy::usm::Device).zeroed::<u8>(2 * BYTES)?;
        let mut mappings = Vec::new();
        let context = context.clone();
        let freeing = thread::spawn(move || {
            drop(memory);
            context.trim();
        });
        while !freeing.is_finished() && mappings.len() < 50_000 {
            mappings.push(map());
        }
        freeing.join().expect("the thread ends");
        for start in mappings {
            // SAFETY: Linux reads the zeros as an empty path, or reports that it cannot read them.
            unsafe { libc::access(start.cast(), libc::F_OK) };
            let error = std::io::Error::last_os_error().raw_os_error();
            assert_eq!(error, Some(libc::ENOENT), "a mapping was destroyed");
            // SAFETY: the mapping is this test's own, and is not used again.
            unsafe { libc::munmap(start, BYTES) };
        }
    }
    Ok(())
}
