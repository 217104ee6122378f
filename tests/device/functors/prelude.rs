//! The prelude's macros and functions work alike in both dialects, by value and staged.

use devcopy::{
    Context, DeviceCopy, Dialect, Error, Global, GlobalMut, Limit, Local, Options, Range,
};

use crate::harness::{Outcome, both_transports, load, refused, require, require_doubles};

tests![
    helpers_take_pointers_into_the_functor,
    groups_share_memory_across_a_barrier,
    group_memory_is_sized_at_launch,
    a_barrier_needs_a_fixed_group,
    atomics_work_on_global_and_group_memory,
    atomics_add_64_bits,
    macros_say_where_the_kernel_runs,
];

fn helpers_take_pointers_into_the_functor(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Pick<'a> {
        inputs: [Global<'a, u32>; 3],
        weights: [u32; 3],
        out: GlobalMut<'a, u32>,
    }

    let source = "
    DEVCOPY_FN uint first(DEVCOPY_GLOBAL const uint *values) { return values[0]; }
    DEVCOPY_FN DEVCOPY_NOINLINE uint weigh(DEVCOPY_ARG const Pick *pick, ulong i) {
        return pick->weights[i] * first(pick->inputs[i].ptr);
    }
    DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->out.ptr[global_id(0)] = weigh(f, global_id(0));
    }";
    let ones = context.buffer_from(&[1])?;
    let more = context.buffer_from(&[2, 3])?;
    for options in both_transports(Options::new()) {
        let inputs = [ones.view(), more.view(), more.view().range(1..)?];
        let mut out = context.buffer(3)?;
        let functor = Pick {
            inputs,
            weights: [10, 100, 1000],
            out: out.view_mut(),
        };
        load::<Pick>(context, source, &options)?.launch(&context.queue()?, 3, functor)?;
        assert_eq!(out.to_vec()?, [10, 200, 3000]);
    }
    Ok(())
}

fn groups_share_memory_across_a_barrier(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Sums<'a> {
        values: Global<'a, u32>,
        sums: GlobalMut<'a, u32>,
    }

    let source = "
    DEVCOPY_FN void fold(DEVCOPY_LOCAL uint *tile) {
        for (uint step = local_size(0) / 2; step > 0; step /= 2) {
            group_barrier();
            if (local_id(0) < step) tile[local_id(0)] += tile[local_id(0) + step];
        }
    }
    DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        DEVCOPY_SHARED uint tile[32];
        tile[local_id(0)] = in_range() ? f->values.ptr[global_id(0)] : 0;
        fold(tile);
        if (local_id(0) == 0) f->sums.ptr[group_id(0)] = tile[0];
    }";
    let host: Vec<u32> = (0..100).collect();
    let expected: Vec<u32> = host.chunks(32).map(|chunk| chunk.iter().sum()).collect();
    let values = context.buffer_from(&host)?;
    for options in both_transports(Options::new().group(32)) {
        let mut sums = context.buffer(4)?;
        let functor = Sums {
            values: values.view(),
            sums: sums.view_mut(),
        };
        load::<Sums>(context, source, &options)?.launch(&context.queue()?, 100, functor)?;
        assert_eq!(sums.to_vec()?, expected);
    }
    Ok(())
}

fn group_memory_is_sized_at_launch(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Mirror<'a> {
        bytes: Local<u8>,
        words: Local<u64>,
        out: GlobalMut<'a, u64>,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        DEVCOPY_SHARED uint fixed[4];
        DEVCOPY_LOCAL ulong *words = group_ptr(f->words);
        uint i = local_id(0);
        fixed[i] = 100;
        group_ptr(f->bytes)[i] = i;
        words[f->words.len - 1 - i] = 10 * i;
        group_barrier();
        f->out.ptr[i] = fixed[3 - i] + group_ptr(f->bytes)[3 - i] + words[f->words.len - 4 + i];
    }";
    let queue = context.queue()?;
    let most = context.device().max_group_memory_bytes();
    for options in both_transports(Options::new().group(4)) {
        let kernel = load::<Mirror>(context, source, &options)?;
        let mut out = context.buffer(4)?;
        let mut launch = |words| {
            let functor = Mirror {
                bytes: Local::new(5),
                words: Local::new(words),
                out: out.view_mut(),
            };
            kernel
                .launch(&queue, Range::groups(1), functor)
                .and_then(|_| out.to_vec())
        };
        assert_eq!(launch(4)?, [133, 122, 111, 100]);
        assert_eq!(launch(most.min(256 << 10) / 8 - 64)?, [133, 122, 111, 100]);
        for words in [most / 8, usize::MAX] {
            let error = refused(launch(words), &["group memory"]);
            assert!(matches!(
                error,
                Error::OverLimit {
                    limit: Limit::GroupMemory,
                    ..
                }
            ));
        }
    }
    Ok(())
}

fn a_barrier_needs_a_fixed_group(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); group_barrier(); }";
    refused(
        load::<u32>(context, source, &Options::new()),
        &["needs a fixed group size"],
    );
    Ok(())
}

fn atomics_work_on_global_and_group_memory(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Tally<'a> {
        ints: GlobalMut<'a, i32>,
        bits: GlobalMut<'a, u32>,
        float: GlobalMut<'a, f32>,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        DEVCOPY_SHARED float half_sum;
        DEVCOPY_SHARED uint count;
        int i = (int)global_id(0);
        if (local_id(0) == 0) { half_sum = 0; count = 0; }
        group_barrier();
        atomic_add_float(&half_sum, 0.5f);
        atomic_inc(&count);
        atomic_add(f->ints.ptr, i);
        atomic_sub(f->ints.ptr + 1, 1);
        atomic_min(f->ints.ptr + 2, -i);
        atomic_max(f->ints.ptr + 3, i);
        atomic_dec(f->ints.ptr + 4);
        atomic_cmpxchg(f->ints.ptr + 5, 0, 7);
        atomic_xchg(f->ints.ptr + 6, 8);
        atomic_or(f->bits.ptr, 1u << (i % 8));
        atomic_and(f->bits.ptr + 1, ~(1u << (i % 8)));
        atomic_xor(f->bits.ptr + 2, i == 3 ? 1u : 0u);
        group_barrier();
        if (local_id(0) == 0) {
            atomic_add_float(f->float_.ptr, half_sum);
            atomic_add(f->bits.ptr + 3, count);
        }
    }";
    for options in both_transports(Options::new().group(16)) {
        let mut ints = context.buffer(7)?;
        let mut bits = context.buffer_from(&[0, 0xfff, 3, 0])?;
        let mut float = context.buffer(1)?;
        let functor = Tally {
            ints: ints.view_mut(),
            bits: bits.view_mut(),
            float: float.view_mut(),
        };
        load::<Tally>(context, source, &options)?.launch(&context.queue()?, 64, functor)?;
        assert_eq!(ints.to_vec()?, [2016, -64, -63, 63, -64, 7, 8]);
        assert_eq!(bits.to_vec()?, [0xff, 0xf00, 2, 64]);
        assert_eq!(float.to_vec()?, [32.0]);
    }
    Ok(())
}

fn atomics_add_64_bits(context: &Context) -> Outcome {
    require_doubles(context)?;
    require(context.device().has_64_bit_atomics(), "64-bit atomics")?;
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        atom_add(f->_0.ptr, (ulong)1 << 33);
        atomic_add_double(f->_1.ptr, 0.25);
    }";
    for options in both_transports(Options::new()) {
        let kernel = load::<(GlobalMut<u64>, GlobalMut<f64>)>(context, source, &options)?;
        let mut wide = context.buffer(1)?;
        let mut double = context.buffer(1)?;
        kernel.launch(&context.queue()?, 64, (wide.view_mut(), double.view_mut()))?;
        assert_eq!((wide.to_vec()?[0], double.to_vec()?[0]), (64 << 33, 16.0));
    }
    Ok(())
}

fn macros_say_where_the_kernel_runs(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        #if defined(DEVCOPY_OPENCL)
        f->ptr[0] = 1;
        #elif defined(DEVCOPY_CUDA)
        f->ptr[0] = 2;
        #endif
        f->ptr[1] = DEVCOPY_ADDRESSES;
        f->ptr[2] = FROM_FLAG;
    }";
    let options = Options::new()
        .flag(Dialect::OpenCl, "-DFROM_FLAG=10")
        .flag(Dialect::Cuda, "-DFROM_FLAG=20");
    let mut out = context.buffer(3)?;
    load::<GlobalMut<u32>>(context, source, &options)?.launch(
        &context.queue()?,
        1,
        out.view_mut(),
    )?;
    let dialect = if context.device().dialect() == Dialect::OpenCl {
        1
    } else {
        2
    };
    assert_eq!(
        out.to_vec()?,
        [
            dialect,
            context.device().has_shared_pointers().into(),
            10 * dialect
        ]
    );
    Ok(())
}
