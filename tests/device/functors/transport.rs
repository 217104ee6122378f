//! Functors of every size, by value and staged.

use devcopy::{Context, DeviceCopy, Dialect, Error, Global, GlobalMut, Limit, Options, Transport};

use crate::harness::{Outcome, load, refused, require};

tests![
    the_transport_changes_at_the_limit,
    a_functor_that_the_compiler_would_copy_is_staged,
    a_boxed_functor_of_16_mib_works_on_a_default_stack,
    a_large_functor_without_views_is_staged_on_any_device,
    a_functor_past_the_limit_is_refused,
    launches_that_outnumber_the_pool_each_get_their_own_bytes,
    a_thousand_views_and_a_megabyte,
    views_past_what_the_device_can_rebuild_are_refused,
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Words<'a, const N: usize> {
    out: Option<GlobalMut<'a, u32>>,
    words: [u32; N],
}

/// Each work-item adds one word, counted from the end, to the first element of `out`.
const ADD_WORDS: &str = "DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    atomic_add(f->out.ptr, f->words[N - 1 - global_id(0)]);
}";

impl<'a, const N: usize> Words<'a, N> {
    /// A functor whose words count up from `first`. It is built in its box, as it may not fit the
    /// stack.
    fn boxed(out: GlobalMut<'a, u32>, first: u32) -> Box<Self> {
        let mut this = Box::<Self>::new_uninit();
        let out_at = this.as_mut_ptr().cast::<Option<GlobalMut<u32>>>();
        // SAFETY: this zeroes the one value that the box has room for.
        unsafe { this.as_mut_ptr().write_bytes(0, 1) };
        // SAFETY: `out` is the first field.
        unsafe { out_at.write(Some(out)) };
        // SAFETY: both fields are initialised.
        let mut this = unsafe { this.assume_init() };
        this.words
            .iter_mut()
            .zip(first..)
            .for_each(|(word, value)| *word = value);
        this
    }
}

fn add_all<const N: usize>(context: &Context) -> Outcome<Transport> {
    let kernel = load::<Words<N>>(context, ADD_WORDS, &Options::new())?;
    let mut out = context.buffer(1)?;
    kernel.launch(&context.queue()?, N, Words::boxed(out.view_mut(), 1))?;
    assert_eq!(out.to_vec()?, [(N * (N + 1) / 2) as u32], "{N} words");
    Ok(kernel.transport())
}

fn the_transport_changes_at_the_limit(context: &Context) -> Outcome {
    // The parameters also hold the view and the range. Without shared pointers they hold the view's
    // buffer too.
    let either_side = match (
        context.device().max_parameter_bytes(),
        context.device().has_shared_pointers(),
    ) {
        (1024, false) => [add_all::<246>, add_all::<247>],
        (1024, true) => [add_all::<248>, add_all::<249>],
        (3840, true) => [add_all::<952>, add_all::<953>],
        (4096, true) => [add_all::<1016>, add_all::<1017>],
        (32_764, true) => [add_all::<8182>, add_all::<8183>],
        _ => return require(false, "a parameter limit that this test has sizes for"),
    };
    assert_eq!(
        [either_side[0](context)?, either_side[1](context)?],
        [Transport::ByValue, Transport::Staged]
    );
    assert_eq!(
        load::<Words<1>>(context, ADD_WORDS, &Options::new().staged())?.transport(),
        Transport::Staged
    );
    Ok(())
}

fn a_functor_that_the_compiler_would_copy_is_staged(context: &Context) -> Outcome {
    let device = context.device();
    let known_to_copy = device.dialect() == Dialect::OpenCl && device.platform().contains("NVIDIA");
    require(known_to_copy, "NVIDIA's OpenCL compiler")?;
    let transport = |how: &str, body: &str| -> Outcome<Transport> {
        let source = format!(
            "{how} uint word(DEVCOPY_ARG const uint *words, uint at) {{ return words[at]; }}
            DEVCOPY_KERNEL(test) {{ DEVCOPY_FUNCTOR(f); uint i = global_id(0); {body} }}"
        );
        let kernel = load::<Words<100>>(context, &source, &Options::new())?;
        let mut out = context.buffer(100)?;
        kernel.launch(&context.queue()?, 100, Words::boxed(out.view_mut(), 1))?;
        assert_eq!(out.to_vec()?, (1..=100).collect::<Vec<_>>());
        Ok(kernel.transport())
    };
    let look_up = "f->out.ptr[i] = word(f->words, i);";
    assert_eq!(
        transport("DEVCOPY_FN DEVCOPY_NOINLINE", look_up)?,
        Transport::Staged
    );
    assert_eq!(transport("DEVCOPY_FN", look_up)?, Transport::ByValue);
    // Private memory of the kernel's own is no reason to stage.
    let own = "volatile uint own[200]; own[f->words[i]] = i + 1; f->out.ptr[i] = own[i + 1];";
    assert_eq!(transport("DEVCOPY_FN", own)?, Transport::ByValue);
    Ok(())
}

fn a_boxed_functor_of_16_mib_works_on_a_default_stack(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let transport =
        std::thread::scope(|scope| scope.spawn(|| add_all::<{ 4 << 20 }>(context)).join());
    assert_eq!(transport.expect("the launch returns")?, Transport::Staged);
    Ok(())
}

fn a_large_functor_without_views_is_staged_on_any_device(context: &Context) -> Outcome {
    let kernel = load::<[u8; 16 << 20]>(
        context,
        "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); }",
        &Options::new(),
    )?;
    kernel
        .launch(
            &context.queue()?,
            1,
            bytemuck::zeroed_box::<[u8; 16 << 20]>(),
        )?
        .wait()?;
    assert_eq!(kernel.transport(), Transport::Staged);
    Ok(())
}

fn a_functor_past_the_limit_is_refused(context: &Context) -> Outcome {
    let error = refused(
        load::<[u8; (64 << 20) + 1]>(context, "", &Options::new()),
        &["67108865", "67108864"],
    );
    assert!(matches!(
        error,
        Error::OverLimit {
            limit: Limit::FunctorBytes,
            ..
        }
    ));
    Ok(())
}

fn launches_that_outnumber_the_pool_each_get_their_own_bytes(context: &Context) -> Outcome {
    let small = load::<Words<1>>(context, ADD_WORDS, &Options::new().staged().group(1))?;
    let large = load::<Words<2000>>(context, ADD_WORDS, &Options::new().staged().group(1))?;
    for queue in [
        context.queue()?,
        context.queue_builder().out_of_order().build()?,
    ] {
        let mut out = context.buffer(300)?;
        for index in 0..300 {
            let own = out.view_mut().range(index..)?;
            let first = index as u32;
            match index / 100 {
                1 => large.launch(&queue, 1, Words::boxed(own, first))?,
                _ => small.launch(&queue, 1, Words::boxed(own, first))?,
            };
        }
        let expected: Vec<_> = (0..300)
            .map(|index| {
                if index / 100 == 1 {
                    index + 1999
                } else {
                    index
                }
            })
            .collect();
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Gather<'a, const VIEWS: usize, const BYTES: usize> {
    inputs: [Global<'a, u32>; VIEWS],
    bytes: [u8; BYTES],
    out: GlobalMut<'a, u32>,
}

const GATHER: &str = "DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    ulong i = global_id(0);
    f->out.ptr[i] = f->inputs[i].ptr[0] + f->bytes[BYTES - 1 - i];
}";

fn a_thousand_views_and_a_megabyte(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let inputs = (0..1000)
        .map(|value| context.buffer_from(&[value]))
        .collect::<Result<Vec<_>, _>>()?;
    let kernel = load::<Gather<1000, { 1 << 20 }>>(context, GATHER, &Options::new())?;
    let mut out = context.buffer(1000)?;
    let queue = context.queue()?;
    let view = out.view_mut();
    let launch = || {
        let functor = Gather {
            inputs: std::array::from_fn(|index| inputs[index].view()),
            bytes: [7; 1 << 20],
            out: view,
        };
        kernel.launch(&queue, 1000, functor).map(drop)
    };
    let roomy = std::thread::Builder::new().stack_size(32 << 20);
    std::thread::scope(|scope| {
        roomy
            .spawn_scoped(scope, launch)
            .map(|thread| thread.join())
    })?
    .expect("it returns")?;
    assert_eq!(out.to_vec()?, (7..1007).collect::<Vec<_>>());
    Ok(())
}

fn views_past_what_the_device_can_rebuild_are_refused(context: &Context) -> Outcome {
    require(
        !context.device().has_shared_pointers(),
        "a device without shared pointers",
    )?;
    refused(
        load::<Gather<200, 1>>(context, GATHER, &Options::new()),
        &["kernel parameters: 1624", "1024"],
    );
    refused(
        load::<Gather<1, 20_000>>(context, GATHER, &Options::new()),
        &["20048", "16384"],
    );
    Ok(())
}
