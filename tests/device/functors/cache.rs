//! The cache of kernels by functor type.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use devcopy::{Context, DeviceCopy, Error, GlobalMut, Kernel, KernelCache, Options};

use crate::harness::{Outcome, load, refused};

tests!(
    threads_that_race_load_each_type_once,
    a_load_that_fails_is_tried_again
);

#[derive(DeviceCopy)]
#[repr(C)]
struct Store<'a, const N: u32> {
    out: GlobalMut<'a, u32>,
}

fn load_store<'a, const N: u32>(context: &Context) -> Result<Kernel<Store<'a, N>>, Error> {
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->out.ptr[0] = N; }";
    load(context, source, &Options::new())
}

/// Launches the kernel that `cache` has for `Store<N>`, and returns what it stores.
fn stored<const N: u32>(
    context: &Context,
    cache: &KernelCache,
    loads: &AtomicUsize,
) -> Result<u32, Error> {
    let mut buffer = context.buffer(1)?;
    let kernel = cache.get_or_load(|| {
        loads.fetch_add(1, Ordering::Relaxed);
        load_store::<N>(context)
    })?;
    let out = buffer.view_mut();
    kernel.launch(&context.queue()?, 1, Store { out })?;
    Ok(buffer.to_vec()?[0])
}

fn threads_that_race_load_each_type_once(context: &Context) -> Outcome {
    let cache = KernelCache::new();
    let loads = AtomicUsize::new(0);
    let start = Barrier::new(4);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                start.wait();
                assert_eq!(stored::<1>(context, &cache, &loads).unwrap(), 1);
                assert_eq!(stored::<2>(context, &cache, &loads).unwrap(), 2);
            });
        }
    });
    assert_eq!(loads.into_inner(), 2);
    assert_eq!(cache.len(), 2);
    Ok(())
}

fn a_load_that_fails_is_tried_again(context: &Context) -> Outcome {
    let cache = KernelCache::new();
    let failed = cache.get_or_load::<Store<1>>(|| Err(Error::Invalid("no luck".into())));
    refused(failed, &["no luck"]);
    let panics = || cache.get_or_load::<Store<1>>(|| std::panic::resume_unwind(Box::new(())));
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    assert!(cache.is_empty());

    // A load may use the cache for another type.
    let loads = AtomicUsize::new(0);
    cache.get_or_load(|| {
        assert_eq!(stored::<2>(context, &cache, &loads)?, 2);
        load_store::<1>(context)
    })?;
    assert_eq!(stored::<1>(context, &cache, &loads)?, 1);
    assert_eq!(loads.into_inner(), 1);
    Ok(())
}
