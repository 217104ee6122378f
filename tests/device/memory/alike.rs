//! Every kind of array is read, written and viewed as a buffer is.

use std::ops::{Deref, DerefMut};
use std::sync::Mutex;

use devcopy::{Context, Error, Holder, MemoryKind, Owner, usm};

use crate::harness::{Outcome, require};
use crate::kernels::{Mix, Mixer};

tests![
    usm_has_the_methods_of_a_buffer,
    a_lent_slice_has_the_methods_of_a_buffer,
    a_queue_writes_through_a_smart_pointer,
    common_mistakes_have_variants_of_their_own,
];

/// Runs the same calls on `$array`, which starts as four zeros and ends as `[1, 2, 3, 4]`.
macro_rules! use_as_a_buffer {
    ($queue:expr, $array:expr) => {{
        let mut copy = $queue.context().buffer::<u32>(4)?;
        $queue.fill(&mut $array, &9)?;
        $queue.copy(&$array, &mut copy)?;
        assert_eq!(copy.to_vec()?, [9; 4]);

        $array.write(0, &[1])?;
        $queue.write(&mut $array, 1, &[2])?;
        $queue.fill($array.view_out().range(2..3)?, &3)?;
        let mut first = [0];
        $queue.scope(|scope| {
            scope.write(&mut $array, 3, &[4])?;
            scope.read(&$array, 0, &mut first).map(drop)
        })?;
        assert_eq!(first, [1]);

        let mut middle = [0; 2];
        $array.read(1, &mut middle)?;
        assert_eq!(middle, [2, 3]);
        assert_eq!($queue.read(&$array, 2..)?.wait()?, [3, 4]);
        assert_eq!($array.to_vec()?, [1, 2, 3, 4]);
    }};
}

fn usm_has_the_methods_of_a_buffer(context: &Context) -> Outcome {
    let has = |kind| context.device().memory(kind).is_some();
    require(has(MemoryKind::Device), "SVM or USM")?;
    let queue = context.queue()?;
    let mut on_device = context.usm(usm::Device).zeroed::<u32>(4)?;
    use_as_a_buffer!(queue, on_device);
    if has(MemoryKind::Shared) {
        let mut shared = context.usm(usm::Shared).zeroed::<u32>(4)?;
        use_as_a_buffer!(queue, shared);
        shared.map_out()?.write(1, &[7])?;
        assert_eq!(*shared.map()?, [1, 7, 3, 4]);
    }
    Ok(())
}

fn a_lent_slice_has_the_methods_of_a_buffer(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut slice = [0_u32; 4];
    queue.scope(|scope| {
        let mut lent = scope.lend(&mut slice)?;
        use_as_a_buffer!(queue, lent);
        lent.map_mut(..2)?[1] *= 10;
        lent.map_out(2..)?.write(1, &[40])
    })?;
    assert_eq!(slice, [1, 20, 3, 40]);
    Ok(())
}

fn a_queue_writes_through_a_smart_pointer(context: &Context) -> Outcome {
    /// A write must not rely on `deref`, which may lead to another array than `deref_mut` does.
    struct ForWritingOnly<T>(T);

    impl<T> Deref for ForWritingOnly<T> {
        type Target = T;

        fn deref(&self) -> &T {
            panic!("the write has looked at the array twice")
        }
    }

    impl<T> DerefMut for ForWritingOnly<T> {
        fn deref_mut(&mut self) -> &mut T {
            &mut self.0
        }
    }

    let queue = context.queue()?;
    let locked = Mutex::new(Box::new(context.buffer::<u8>(2)?));
    let mut guard = locked.lock().expect("nothing has panicked");
    queue.write(&mut guard, 1, &[5])?;
    assert_eq!(guard.to_vec()?, [0, 5]);
    queue.write(&mut ForWritingOnly(&mut guard), 0, &[4])?;
    assert_eq!(guard.to_vec()?, [4, 5]);
    Ok(())
}

fn common_mistakes_have_variants_of_their_own(context: &Context) -> Outcome {
    macro_rules! assert_fails {
        ($result:expr, $pattern:pat) => {
            match $result.map(drop) {
                Err($pattern) => {}
                other => panic!("expected {}, not {other:?}", stringify!($pattern)),
            }
        };
    }
    let queue = context.queue()?;
    let mut three = context.buffer::<u32>(3)?;
    let mut four = context.buffer::<u32>(4)?;
    assert_fails!(
        three.write(2, &[0, 0]),
        Error::OutOfBounds {
            start: 2,
            end: 4,
            len: 3,
            ..
        }
    );
    assert_fails!(
        queue.copy(&three, &mut four),
        Error::LengthMismatch {
            expected: 3,
            found: 4,
            ..
        }
    );
    assert_fails!(
        three.view().cast::<u64>(),
        Error::Cast {
            bytes: 12,
            size: 8,
            ..
        }
    );
    let aliased = four.view_mut().into_shared();
    assert_fails!(queue.copy(aliased, aliased), Error::Overlap { .. });
    let foreign = Context::on(context.devices())?.queue()?;
    assert_fails!(
        foreign.fill(&mut three, &1),
        Error::Foreign {
            owner: Owner::Context,
            ..
        }
    );

    let resident = Mixer::new(context)?.0.resident()?;
    assert_fails!(resident.launch(&queue, 3), Error::NoFunctor { .. });
    resident.store(Mix {
        from: None,
        to: three.view_mut(),
        salt: 1,
    })?;
    let map = three.map_mut(..)?;
    assert_fails!(
        resident.launch(&queue, 3),
        Error::InUse {
            by: Holder::Map,
            ..
        }
    );
    drop(map);
    let during_a_loan = queue.lend(three.view(), |_, _| resident.launch(&queue, 3))?;
    assert_fails!(
        during_a_loan,
        Error::InUse {
            by: Holder::Loan,
            ..
        }
    );

    let refused = three.cast::<u64>().expect_err("12 bytes are no `u64`s");
    let source = std::error::Error::source(&refused).and_then(|source| source.downcast_ref());
    assert!(matches!(source, Some(Error::Cast { .. })));
    Ok(())
}
