//! The host reads and writes variables by name.

use devcopy::access::ReadWrite;
use devcopy::{
    Assertions, Context, DeviceCopy, Dialect, Error, GlobalMut, Options, Program, Queue, Variable,
};

use super::{Params, SOURCE};
use crate::gate::Gate;
use crate::harness::{Outcome, refused, require};

tests![
    opencl_says_what_to_do_instead,
    variables_of_every_kind_are_read_and_written,
    padding_is_written_as_zeros_and_values_are_checked,
    mistakes_are_refused,
    a_loop_sets_a_constant_before_each_launch,
    a_large_array_goes_both_ways,
    a_recording_keeps_the_program_of_a_variable,
    a_template_sees_what_the_host_wrote_or_is_refused,
    a_binary_needs_a_fingerprint_or_a_promise,
];
tests![alone: a_queued_write_waits_for_the_kernels_that_read];

fn require_cuda(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::Cuda, "CUDA")
}

fn program(context: &Context) -> Outcome<Program> {
    require_cuda(context)?;
    Ok(Program::new(context, SOURCE)?)
}

fn open<T: DeviceCopy>(program: &Program, name: &str) -> Result<Variable<T, ReadWrite>, Error> {
    // SAFETY: no kernel of these tests takes an index or a length from a variable.
    unsafe { program.variable_mut(name) }
}

/// Runs the kernel `name`, which writes one number.
fn fetch(program: &Program, name: &str, queue: &Queue) -> Result<i32, Error> {
    let kernel = program.kernel::<(GlobalMut<i32>,)>(name)?;
    let mut out = program.context().buffer(1)?;
    // SAFETY: one work-item writes the one element.
    unsafe { kernel.launch(queue, 1, (out.view_mut(),)) }?;
    Ok(out.to_vec()?[0])
}

fn opencl_says_what_to_do_instead(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    let source = "constant int gain = 2; kernel void fetch(global int *out) { *out = gain; }";
    let program = Program::new(context, source)?;
    let words = ["no access", "`Buffer`"];
    let error = refused(program.variable::<i32>("gain"), &words);
    assert!(matches!(error, Error::Unsupported(_)));
    refused(
        context
            .compiler()
            .check_variable::<i32>(source, "gain", &Options::new()),
        &words,
    );
    Ok(())
}

fn variables_of_every_kind_are_read_and_written(context: &Context) -> Outcome {
    let program = program(context)?;
    let queue = context.queue()?;
    assert_eq!(program.variable::<i32>("primes")?.to_vec()?, [2, 3, 5]);
    assert_eq!(program.variable::<[f32; 4]>("matrix")?.len(), 3);
    for (name, value) in [
        ("hidden", 1),
        ("shared", 2),
        ("sim::inner", 4),
        ("unnamed", 8),
    ] {
        open(&program, name)?.set(&value)?;
        assert_eq!(program.variable::<i32>(name)?.get()?, value);
    }
    open(&program, "sim::table")?.write(1, &[16, 32])?;
    open(&program, "params")?.set(&Params {
        offset: 64,
        scale: 128,
    })?;
    assert_eq!(fetch(&program, "sum", &queue)?, 255);

    let gain = program.variable::<i32>("gain")?;
    // SAFETY: one work-item writes one variable.
    unsafe { program.kernel::<(i32,)>("put")?.launch(&queue, 1, (7,)) }?;
    assert_eq!(gain.get()?, 7);
    assert_eq!(queue.read_variable(&gain, ..)?.wait()?, [7]);
    Ok(())
}

fn padding_is_written_as_zeros_and_values_are_checked(context: &Context) -> Outcome {
    let program = program(context)?;
    let queue = context.queue()?;
    let mut dirty = [u32::MAX; 2];
    let params = dirty.as_mut_ptr().cast::<Params>();
    // SAFETY: the words are a valid `Params`, which has their size and alignment.
    let params = unsafe { &*params };
    let mut variable = open(&program, "params")?;
    variable.set(params)?;
    assert_eq!(fetch(&program, "first_word", &queue)?, 0xff);
    queue.write(&mut variable, 0, std::slice::from_ref(params))?;
    assert_eq!(fetch(&program, "first_word", &queue)?, 0xff);

    fetch(&program, "spoil", &queue)?;
    let flag = program.variable::<bool>("flag")?;
    assert!(matches!(flag.get(), Err(Error::Unpack { .. })));
    Ok(())
}

fn mistakes_are_refused(context: &Context) -> Outcome {
    let program = program(context)?;
    refused(
        program.variable::<i32>("nothing"),
        &["no variable `nothing`"],
    );
    refused(
        program.variable::<f32>("gain"),
        &["the variable `gain` does not match"],
    );
    program.variable::<i32>("primes")?;
    refused(open::<i32>(&program, "primes"), &["`primes` is `const`"]);
    let mut table = open::<i32>(&program, "sim::table")?;
    assert!(matches!(table.get(), Err(Error::LengthMismatch { .. })));
    assert!(matches!(
        table.write(2, &[0, 0]),
        Err(Error::OutOfBounds { .. })
    ));
    let other = Context::on(&[context.device()])?.queue()?;
    assert!(matches!(
        other.write(&mut table, 0, &[1]),
        Err(Error::Foreign { .. })
    ));
    Ok(())
}

const SCALED: &str = "__constant__ int factor;
    __global__ void fetch(int *out) { *out = factor; }";

fn a_loop_sets_a_constant_before_each_launch(context: &Context) -> Outcome {
    require_cuda(context)?;
    let program = Program::new(context, SCALED)?;
    let kernel = program.kernel::<(GlobalMut<i32>,)>("fetch")?;
    let mut factor = open(&program, "factor")?;
    let queues = [context.queue()?, context.queue()?, context.queue()?];
    let mut results = Vec::new();
    for value in 0..100 {
        let mut out = context.buffer(1)?;
        let writer = &queues[value as usize % 2];
        match value % 3 {
            0 => writer.write(&mut factor, 0, &[value])?,
            1 => writer.fill(&mut factor, &value)?,
            _ => writer.copy(&context.buffer_from(&[value])?, &mut factor)?,
        };
        // SAFETY: one work-item writes the one element.
        unsafe { kernel.launch(&queues[value as usize % 3], 1, (out.view_mut(),)) }?;
        results.push((out, value));
    }
    for (out, value) in results {
        assert_eq!(out.to_vec()?, [value]);
    }
    Ok(())
}

fn a_queued_write_waits_for_the_kernels_that_read(context: &Context) -> Outcome {
    require_cuda(context)?;
    let program = Program::new(context, SCALED)?;
    let kernel = program.kernel::<(GlobalMut<i32>,)>("fetch")?;
    let mut factor = open(&program, "factor")?;
    let [held, free] = [context.queue()?, context.queue()?];
    let mut early = context.buffer_from(&[0])?;
    let mut beside = context.buffer_from(&[0])?;
    free.write(&mut factor, 0, &[1])?;
    assert_eq!(fetch(&program, "fetch", &free)?, 1);
    free.finish()?;

    let gate = Gate::close(&held, ())?;
    for (queue, out) in [(&held, &mut early), (&free, &mut beside)] {
        // SAFETY: one work-item writes the one element.
        unsafe { kernel.launch(queue, 1, (out.view_mut(),)) }?;
    }
    // Kernels that only read do not wait for each other.
    free.finish()?;
    free.write(&mut factor, 0, &[2])?;
    gate.open();
    assert_eq!(factor.get()?, 2);
    assert_eq!([early.to_vec()?, beside.to_vec()?], [[1], [1]]);
    Ok(())
}

fn a_large_array_goes_both_ways(context: &Context) -> Outcome {
    require_cuda(context)?;
    let source = "__device__ int large[5 << 20];
        __global__ void last(int *out) { *out = large[(5 << 20) - 1]; }";
    let program = Program::new(context, source)?;
    let queue = context.queue()?;
    let mut large = open(&program, "large")?;
    let values = Vec::from_iter(0..5 << 20);
    queue.write(&mut large, 0, &values)?;
    assert_eq!(fetch(&program, "last", &queue)?, (5 << 20) - 1);
    assert!(large.to_vec()? == values);
    Ok(())
}

fn a_recording_keeps_the_program_of_a_variable(context: &Context) -> Outcome {
    require_cuda(context)?;
    let mut recording = context.recording();
    let mut out = context.buffer(1)?;
    {
        let program = Program::with_options(context, SCALED, &Options::new().separate())?;
        let mut factor = open(&program, "factor")?;
        recording.copy(&context.buffer_from(&[5])?, &mut factor)?;
        recording.copy(&factor, &mut out)?;
    }
    recording.replay(&context.queue()?)?;
    assert_eq!(out.to_vec()?, [5]);
    Ok(())
}

fn a_template_sees_what_the_host_wrote_or_is_refused(context: &Context) -> Outcome {
    require_cuda(context)?;
    let source = "namespace { __device__ int base; }
        template <int N> __global__ void plus(int *out) { *out = base + N; }
        template <int N> __global__ void bump(int *out) { *out = base += N; }";
    let queue = context.queue()?;
    let separate = || Options::new().separate();
    let named = separate().kernel::<(GlobalMut<i32>,)>("plus<1>");
    let program = Program::with_options(context, source, &named)?;
    open(&program, "base")?.set(&10)?;
    assert_eq!(fetch(&program, "plus<1>", &queue)?, 11);
    refused(fetch(&program, "plus<2>", &queue), &["`Options::kernel`"]);

    // Templates that only read may have a build each, until something writes.
    let program = Program::with_options(context, source, &separate())?;
    let _first = program.kernel::<(GlobalMut<i32>,)>("plus<1>")?;
    let _second = program.kernel::<(GlobalMut<i32>,)>("plus<2>")?;
    refused(open::<i32>(&program, "base"), &["`Options::kernel`"]);
    refused(fetch(&program, "bump<1>", &queue), &["`Options::kernel`"]);
    Ok(())
}

fn a_binary_needs_a_fingerprint_or_a_promise(context: &Context) -> Outcome {
    require_cuda(context)?;
    let assertions = Assertions::new(Dialect::Cuda)
        .variable::<i32>("primes")
        .variable_mut::<i32>("sim::table");
    let source = format!("{SOURCE}\n{assertions}");
    let binary = context
        .compiler()
        .binary::<(i32,)>(&source, "put", &Options::new())?;
    // SAFETY: the bytes are what the compiler wrote, and no kernel is launched.
    let load = |options| unsafe { Program::from_binary(context, &binary.bytes, &options) };

    let program = load(Options::new())?;
    open(&program, "sim::table")?.write(0, &[1, 2, 3])?;
    assert_eq!(program.variable::<i32>("sim::table")?.to_vec()?, [1, 2, 3]);
    assert_eq!(program.variable::<i32>("primes")?.len(), 3);
    for result in [
        program.variable::<f32>("sim::table").map(drop),
        program.variable::<i32>("gain").map(drop),
        open::<i32>(&program, "primes").map(drop),
    ] {
        assert!(matches!(
            refused(result, &["variable"]),
            Error::Fingerprint { .. }
        ));
    }
    refused(
        program.variable::<i32>("nothing"),
        &["no variable `nothing`"],
    );

    let program = load(Options::new().without_fingerprint())?;
    assert_eq!(program.variable::<i32>("gain")?.get()?, 0);
    assert!(matches!(
        program.variable::<u64>("gain"),
        Err(Error::Cast { .. })
    ));
    Ok(())
}
