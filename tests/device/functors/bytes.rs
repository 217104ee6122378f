//! The bytes that a kernel sees, and what happens to the value that they came from.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use devcopy::layout::{Field, Kind, Layout, Name, Role, Sink};
use devcopy::{Buffer, Context, DeviceCopy, GlobalMut, Options};

use crate::harness::{Outcome, both_transports, load, refused};

tests![
    padding_and_ignored_fields_arrive_as_zeros,
    a_functor_that_is_mostly_a_table_arrives_packed_and_comes_back_whole,
    over_aligned_fields_keep_their_values,
    fields_without_a_size_take_no_room,
    a_functor_without_a_size_launches,
    a_planted_wrong_offset_fails_the_build,
    the_functor_is_dropped_once_whatever_happens,
    a_functor_may_own_its_buffers,
    an_absent_view_is_null_and_empty,
];

fn padding_and_ignored_fields_arrive_as_zeros(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Inner {
        small: u8,
        #[device_ignore]
        lock: Arc<Mutex<String>>,
        wide: u32,
    }

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Dump<'a> {
        out: GlobalMut<'a, u8>,
        inner: [Inner; 2],
        #[device_ignore]
        callback: Box<dyn Fn() -> u8>,
        last: u16,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->out.ptr[global_id(0)] = ((DEVCOPY_ARG const uchar *)f)[global_id(0)];
    }";
    let mut expected = [0_u8; size_of::<Dump>()];
    expected[8] = expected.len() as u8;
    for (at, value) in [(24, 1), (40, 2), (48, 3), (64, 4), (88, 5)] {
        expected[at] = value;
    }
    let queue = context.queue()?;
    for options in both_transports(Options::new()) {
        let mut out = context.buffer_from(&[0xff_u8; size_of::<Dump>()])?;
        let inner = [(1, 2), (3, 4)].map(|(small, wide)| Inner {
            small,
            lock: Arc::default(),
            wide,
        });
        let functor = Dump {
            out: out.view_mut(),
            inner,
            callback: Box::new(|| 9),
            last: 5,
        };
        load::<Dump>(context, source, &options)?.launch(&queue, expected.len(), functor)?;
        // The first eight bytes are the view's address.
        assert_eq!(out.to_vec()?[8..], expected[8..]);
    }
    Ok(())
}

/// If such a functor fits the launch's parameters, the driver reads it where it lies, without a
/// packed copy.
fn a_functor_that_is_mostly_a_table_arrives_packed_and_comes_back_whole(
    context: &Context,
) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Lookup<'a> {
        out: GlobalMut<'a, u8>,
        #[device_ignore]
        before: String,
        table: [u8; 3001],
        #[device_ignore]
        after: Vec<u8>,
        last: u8,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->out.ptr[global_id(0)] = ((DEVCOPY_ARG const uchar *)f)[global_id(0)];
    }";
    let queue = context.queue()?;
    let table = std::array::from_fn(|at| (at % 251) as u8 + 1);
    let mut expected = [0; size_of::<Lookup>()];
    expected[8..16].copy_from_slice(&size_of::<Lookup>().to_ne_bytes());
    expected[48..3049].copy_from_slice(&table);
    expected[3080] = 7;
    let mut foreign = Context::on(&[context.device()])?.buffer(1)?;
    for options in both_transports(Options::new()) {
        let kernel = load::<Lookup>(context, source, &options)?;
        let mut out = context.buffer(expected.len())?;
        let mut functor = Lookup {
            out: foreign.view_mut(),
            before: "before".into(),
            table,
            after: vec![1, 2],
            last: 7,
        };
        refused(
            kernel.launch(&queue, 1, &mut functor),
            &["`out`", "context"],
        );
        assert_eq!(
            (functor.out.len(), &*functor.before, &*functor.after),
            (1, "before", &[1, 2][..])
        );

        functor.out = out.view_mut();
        // The second launch works only if the first has left the functor as it found it.
        kernel.launch(&queue, 1, &mut functor)?;
        kernel.launch(&queue, expected.len(), &mut functor)?;
        assert_eq!(
            (functor.table, &*functor.before, &*functor.after),
            (table, "before", &[1, 2][..])
        );
        assert_eq!(out.to_vec()?[8..], expected[8..]);
    }
    Ok(())
}

fn over_aligned_fields_keep_their_values(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Read<'a, P> {
        first: u8,
        pair: P,
        out: GlobalMut<'a, u64>,
    }

    fn check<P: DeviceCopy>(context: &Context, pair: impl Fn() -> P) -> Outcome {
        let source = "DEVCOPY_KERNEL(test) {
            DEVCOPY_FUNCTOR(f);
            f->out.ptr[0] = f->first; f->out.ptr[1] = f->pair._0; f->out.ptr[2] = f->pair._1;
        }";
        for options in both_transports(Options::new()) {
            let mut out = context.buffer::<u64>(3)?;
            let kernel = load::<Read<P>>(context, source, &options)?;
            kernel.launch(
                &context.queue()?,
                1,
                Read {
                    first: 7,
                    pair: pair(),
                    out: out.view_mut(),
                },
            )?;
            assert_eq!(
                out.to_vec()?,
                [7, u64::MAX, 9],
                "aligned to {}",
                align_of::<P>()
            );
        }
        Ok(())
    }

    macro_rules! aligned {
        ($($align:literal),*) => {$({
            #[derive(DeviceCopy)]
            #[repr(C, align($align))]
            struct Pair(u64, u64);
            if $align <= 128 || context.device().has_shared_pointers() {
                check(context, || Pair(u64::MAX, 9))?;
            } else {
                refused(load::<Pair>(context, "", &Options::new()), &["alignment", "4096", "128"]);
            }
        })*};
    }
    aligned!(16, 64, 128, 4096);
    Ok(())
}

fn fields_without_a_size_take_no_room(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Nothing;

    #[derive(DeviceCopy)]
    #[repr(transparent)]
    struct Metres(std::marker::PhantomData<String>, u16);

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Sparse<'a> {
        a: u8,
        nothing: Nothing,
        aligns_the_next: [u64; 0],
        b: u8,
        unit: (),
        length: Metres,
        out: GlobalMut<'a, u32>,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        Metres length = f->length;
        f->out.ptr[0] = f->a + 10 * f->b + 100 * length;
    }";
    let mut out = context.buffer::<u32>(1)?;
    let length = Metres(std::marker::PhantomData, 3);
    let functor = Sparse {
        a: 1,
        nothing: Nothing,
        aligns_the_next: [],
        b: 2,
        unit: (),
        length,
        out: out.view_mut(),
    };
    load::<Sparse>(context, source, &Options::new())?.launch(&context.queue()?, 1, functor)?;
    assert_eq!(out.to_vec()?, [321]);
    Ok(())
}

fn a_functor_without_a_size_launches(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(8))]
    struct Empty;

    for options in both_transports(Options::new()) {
        let kernel = load::<Empty>(
            context,
            "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); }",
            &options,
        )?;
        assert!(kernel.launch(&context.queue()?, 5, Empty)?.wait().is_ok());
    }
    Ok(())
}

fn a_planted_wrong_offset_fails_the_build(context: &Context) -> Outcome {
    #[repr(C)]
    struct Planted<const AT: usize>([u32; 3]);

    // SAFETY: every described byte is initialised, and no value is ever sent.
    unsafe impl<const AT: usize> DeviceCopy for Planted<AT> {
        const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
            name: Name {
                base: "Planted",
                params: &[],
            },
            fields: &[
                Field {
                    name: "a",
                    offset: 0,
                    layout: u16::LAYOUT,
                },
                Field {
                    name: "b",
                    offset: AT,
                    layout: u16::LAYOUT,
                },
                Field {
                    name: "c",
                    offset: 8,
                    layout: &Layout::of::<u32>(Kind::Ignored),
                },
            ],
            role: Role::Record,
        });

        unsafe fn write_parts<S: Sink>(_: *const Self, _: *mut u8, _: &mut S) {
            unreachable!("no kernel loads");
        }
    }

    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); }";
    refused(
        load::<Planted<6>>(context, source, &Options::new()),
        &["Planted.b has offset 6"],
    );
    Ok(())
}

fn the_functor_is_dropped_once_whatever_happens(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Counted<'a> {
        panics: u8,
        #[device_ignore]
        drops: &'a AtomicUsize,
    }

    impl Drop for Counted<'_> {
        fn drop(&mut self) {
            self.drops.fetch_add(1, Ordering::Relaxed);
            if self.panics == 1 {
                std::panic::resume_unwind(Box::new(()));
            }
        }
    }

    let queue = context.queue()?;
    for options in both_transports(Options::new()) {
        let kernel = load::<Counted>(
            context,
            "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); }",
            &options,
        )?;
        let drops = &AtomicUsize::new(0);
        let count = || drops.swap(0, Ordering::Relaxed);

        kernel.launch(&queue, 1, Counted { panics: 0, drops })?;
        assert_eq!(count(), 1);
        refused(
            kernel.launch(&queue, [1, 1], Counted { panics: 0, drops }),
            &["dimensions"],
        );
        assert_eq!(count(), 1);
        let launch = || {
            kernel
                .launch(&queue, 1, Box::new(Counted { panics: 1, drops }))
                .is_ok()
        };
        assert!(catch_unwind(AssertUnwindSafe(launch)).is_err());
        assert_eq!(count(), 1);

        let mut kept = Counted { panics: 0, drops };
        kernel.launch(&queue, 1, &mut kept)?.wait()?;
        assert_eq!(count(), 0);
        drop(kept);
        assert_eq!(count(), 1);
    }
    Ok(())
}

fn a_functor_may_own_its_buffers(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Counter {
        counts: Buffer<u32>,
        step: u32,
    }

    let source =
        "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->counts.ptr[global_id(0)] += f->step; }";
    let kernel = load::<Counter>(context, source, &Options::new())?;
    let queue = context.queue()?;
    let mut counter = Counter {
        counts: context.buffer(2)?,
        step: 3,
    };
    kernel.launch(&queue, 2, &mut counter)?;
    kernel.launch(&queue, 1, &mut counter)?;
    assert_eq!(counter.counts.to_vec()?, [6, 3]);
    // The buffer is dropped with the functor, while the kernel may still be writing to it.
    Ok(kernel.launch(&queue, 2, counter)?.wait()?)
}

fn an_absent_view_is_null_and_empty(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Maybe<'a> {
        input: Option<devcopy::Global<'a, u32>>,
        out: GlobalMut<'a, u32>,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->out.ptr[0] = f->input.ptr ? f->input.ptr[0] : 100 + (uint)f->input.len;
    }";
    let kernel = load::<Maybe>(context, source, &Options::new())?;
    let queue = context.queue()?;
    let input = context.buffer_from(&[5])?;
    let mut out = context.buffer(1)?;
    for (input, expected) in [(Some(input.view()), 5), (None, 100)] {
        kernel.launch(
            &queue,
            1,
            Maybe {
                input,
                out: out.view_mut(),
            },
        )?;
        assert_eq!(out.to_vec()?, [expected]);
    }
    Ok(())
}
