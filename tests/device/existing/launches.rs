//! What reaches an existing kernel, and which of its work-items run.

use devcopy::{
    Context, DeviceCopy, DevicePtr, Dialect, Error, Global, GlobalMut, Limit, Local, Options,
    Range, UnsafeKernel,
};

use super::sources::TEMPLATE;
use super::{is_cuda, load};
use crate::harness::{Outcome, refused, require};

tests![
    every_sort_of_parameter_arrives,
    forty_eight_parameters_arrive,
    aligned_structs_arrive_after_a_byte,
    group_memory_is_sized_at_launch,
    constant_pointers_have_a_limit,
    exactly_the_range_runs_unless_the_group_is_fixed,
    a_required_group_is_kept,
    pointers_behind_pointers_are_followed_where_they_can_be,
    cuda_takes_pointers_by_value_and_templates,
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Affine {
    flag: u8,
    scale: f32,
    shift: f32,
}

fn every_sort_of_parameter_arrives(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Args<'a> {
        sign: i8,
        x: Global<'a, f32>,
        #[device_ignore]
        label: String,
        bias: Option<Global<'a, f32>>,
        map: Affine,
        y: GlobalMut<'a, f32>,
    }
    let source = "typedef struct { uchar flag; float scale, shift; } Affine;
        kernel void test(signed char sign, global const float *x, global const float *bias,
                         Affine map, global float *y) {
            int i = get_global_id(0);
            y[i] = sign * (x[i] * map.scale + map.shift) + map.flag + (bias ? bias[i] : 1000);
        }";
    let kernel = load::<Args>(context, source, &Options::new())?;
    let queue = context.queue()?;
    let x = context.buffer_from(&[1.0, 2.0])?;
    let bias = context.buffer_from(&[10.0, 20.0])?;
    let mut y = context.buffer(2)?;
    let absent = [1002.0, 1000.0];
    for (bias, expected) in [
        (Some(bias.view()), [12.0, 20.0]),
        (None, absent),
        (Some(bias.view().range(2..)?), absent),
    ] {
        let map = Affine {
            flag: 7,
            scale: 2.0,
            shift: 3.0,
        };
        kernel.launch(
            &queue,
            2,
            Args {
                sign: -1,
                x: x.view(),
                label: "x".into(),
                bias,
                map,
                y: y.view_mut(),
            },
        )?;
        assert_eq!(y.to_vec()?, expected);
    }
    Ok(())
}

fn forty_eight_parameters_arrive(context: &Context) -> Outcome {
    macro_rules! launch {
        ($($byte:ident $word:ident $real:ident)*) => {{
            #[derive(DeviceCopy)]
            #[repr(C)]
            struct Args<'a> { $($byte: u8, $word: u64, $real: f32,)* out: GlobalMut<'a, u32> }
            let parameters = concat!($(
                "uchar ", stringify!($byte), ", ",
                "ulong ", stringify!($word), ", ",
                "float ", stringify!($real), ", ",
            )*);
            let body = concat!($(
                "*out++ = ", stringify!($byte), ";",
                "*out++ = ", stringify!($word), ";",
                "*out++ = ", stringify!($real), ";",
            )*);
            let source = format!("kernel void test({parameters}global uint *out) {{ {body} }}");
            let mut out = context.buffer(48)?;
            let mut numbers = 1_u8..;
            let mut next = || numbers.next().unwrap();
            let args = Args {
                $($byte: next(), $word: next().into(), $real: next().into(),)*
                out: out.view_mut(),
            };
            load::<Args>(context, &source, &Options::new())?.launch(&context.queue()?, 1, args)?;
            out.to_vec()?
        }};
    }
    let arrived = launch!(
        a0 a1 a2 b0 b1 b2 c0 c1 c2 d0 d1 d2 e0 e1 e2 f0 f1 f2 g0 g1 g2 h0 h1 h2
        i0 i1 i2 j0 j1 j2 k0 k1 k2 l0 l1 l2 m0 m1 m2 n0 n1 n2 o0 o1 o2 p0 p1 p2
    );
    assert_eq!(arrived, Vec::from_iter(1..=48));
    Ok(())
}

fn aligned_structs_arrive_after_a_byte(context: &Context) -> Outcome {
    macro_rules! aligned {
        ($($align:literal)*) => {$({
            #[derive(DeviceCopy)]
            #[repr(C, align($align))]
            struct Wide { a: u64, b: u64 }
            let source = format!(
                "typedef struct __attribute__((aligned({}))) {{ ulong a, b; }} Wide;
                kernel void test(uchar n, Wide w, global ulong *out) {{
                    out[0] = n; out[1] = w.a; out[2] = w.b;
                }}",
                $align
            );
            let mut out = context.buffer::<u64>(3)?;
            let kernel = load::<(u8, Wide, GlobalMut<u64>)>(context, &source, &Options::new())?;
            let wide = Wide { a: u64::MAX - 1, b: 1 << 40 };
            kernel.launch(&context.queue()?, 1, (9, wide, out.view_mut()))?;
            assert_eq!(out.to_vec()?, [9, u64::MAX - 1, 1 << 40], "aligned to {}", $align);
        })*};
    }
    aligned!(16 64 128);
    Ok(())
}

fn group_memory_is_sized_at_launch(context: &Context) -> Outcome {
    let source = match context.device().dialect() {
        Dialect::OpenCl => {
            "kernel void test(local int *tile, global int *p) {
                int i = get_local_id(0);
                tile[i] = p[i];
                barrier(CLK_LOCAL_MEM_FENCE);
                p[i] = tile[3 - i];
            }"
        }
        Dialect::Cuda => {
            "extern __shared__ int tile[];
            kernel void test(int *p) {
                int i = threadIdx.x;
                tile[i] = p[i];
                __syncthreads();
                p[i] = tile[3 - i];
            }"
        }
    };
    let kernel = load::<(Local<i32>, GlobalMut<i32>)>(context, source, &Options::new().group(4))?;
    let queue = context.queue()?;
    let mut p = context.buffer_from(&[1, 2, 3, 4])?;
    kernel.launch(&queue, 4, (Local::new(4), p.view_mut()))?;
    refused(
        kernel.launch(&queue, 4, (Local::new(usize::MAX), p.view_mut())),
        &["group memory"],
    );
    assert_eq!(p.to_vec()?, [4, 3, 2, 1]);
    refused(
        load::<([Local<i32>; 2],)>(context, source, &Options::new()),
        &["parameter of its own"],
    );
    if is_cuda(context) {
        refused(
            load::<(Local<i32>, Local<i32>)>(context, source, &Options::new()),
            &["second `Local`"],
        );
    }
    Ok(())
}

fn constant_pointers_have_a_limit(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let source = "kernel void test(constant uchar *table, global int *out) { *out = table[1]; }";
    let kernel = load::<(Global<u8>, GlobalMut<i32>)>(context, source, &Options::new())?;
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    let small = context.buffer_from(&[5, 6])?;
    let large = context.buffer::<u8>(100 << 20)?;
    kernel.launch(&queue, 1, (small.view(), out.view_mut()))?;
    assert_eq!(out.to_vec()?, [6]);
    let error = refused(
        kernel.launch(&queue, 1, (large.view(), out.view_mut())),
        &["`constant`", "104857600"],
    );
    assert!(matches!(
        error,
        Error::OverLimit {
            limit: Limit::ConstantBytes,
            ..
        }
    ));
    Ok(())
}

const COUNT: &str = "kernel void test(global int *count) { atomic_add(count, 1); }";

fn count(
    context: &Context,
    source: &str,
    options: Options,
    ranges: &[Range],
) -> Result<Vec<i32>, Error> {
    let kernel = load::<GlobalMut<i32>>(context, source, &options)?;
    let queue = context.queue()?;
    let run = |&range: &Range| {
        let mut count = context.buffer(1)?;
        kernel.launch(&queue, range, count.view_mut())?;
        Ok(count.to_vec()?[0])
    };
    ranges.iter().map(run).collect()
}

fn exactly_the_range_runs_unless_the_group_is_fixed(context: &Context) -> Outcome {
    let ranges = [0.into(), 257.into(), 1000.into(), [7, 90].into()];
    assert_eq!(
        count(context, COUNT, Options::new().dimensions(2), &ranges)?,
        [0, 257, 1000, 630]
    );
    assert_eq!(
        count(
            context,
            COUNT,
            Options::new().group(6),
            &[13.into(), Range::groups(2)]
        )?,
        [18, 12]
    );
    Ok(())
}

fn a_required_group_is_kept(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let source = &format!("__attribute__((reqd_work_group_size(4, 2, 1))) {COUNT}");
    let flat = || Options::new().dimensions(2);
    assert_eq!(
        count(
            context,
            source,
            flat(),
            &[[8, 6].into(), Range::groups([1, 3])]
        )?,
        [48, 24]
    );
    assert_eq!(
        count(context, source, flat().group([4, 2]), &[[5, 1].into()])?,
        [16]
    );
    refused(
        count(context, source, flat(), &[[5, 2].into()]),
        &["[5, 2, 1]", "[4, 2, 1]", "Options::group"],
    );
    refused(
        count(context, source, flat().group(8), &[]),
        &["[4, 2, 1]", "[8, 1, 1]"],
    );
    assert_eq!(
        count(context, source, Options::new(), &[[8, 6].into()])?,
        [48]
    );
    refused(
        count(context, source, Options::new(), &[[8, 6, 2].into()]),
        &["dimensions: 3", "limit of 2"],
    );
    refused(
        count(context, source, Options::new().dimensions(1), &[]),
        &["[4, 2, 1]", "dimensions(1)"],
    );
    Ok(())
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Span<'a> {
    data: DevicePtr<'a, f32>,
    len: i32,
}

const SPAN: &str = "typedef struct { global const float *data; int len; } Span;";

fn pointers_behind_pointers_are_followed_where_they_can_be(context: &Context) -> Outcome {
    let source = format!(
        "{SPAN} kernel void test(global const Span *s, global float *out) {{
            *out = s->data[s->len - 1];
        }}"
    );
    let loaded = load::<(Global<Span>, GlobalMut<f32>)>(context, &source, &Options::new());
    if !context.device().has_shared_pointers() {
        refused(loaded, &["`0` holds pointers", "parameter of its own"]);
        return Ok(());
    }
    let data = context.buffer_from(&[1.0, 2.0])?;
    let mut out = context.buffer(1)?;
    let spans = context.table(vec![Span {
        data: data.view().into(),
        len: 2,
    }])?;
    loaded?.launch(&context.queue()?, 1, (spans.view(), out.view_mut()))?;
    assert_eq!(out.to_vec()?, [2.0]);
    Ok(())
}

fn cuda_takes_pointers_by_value_and_templates(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    let queue = context.queue()?;
    let data = context.buffer_from(&[1.0, 2.0])?;
    let mut out = context.buffer(1)?;
    let source =
        format!("{SPAN} __global__ void test(Span s, float *out) {{ *out = s.data[s.len - 1]; }}");
    let kernel = load::<(Span, GlobalMut<f32>)>(context, &source, &Options::new())?;
    kernel.launch(
        &queue,
        1,
        (
            Span {
                data: data.view().into(),
                len: 2,
            },
            out.view_mut(),
        ),
    )?;
    assert_eq!(out.to_vec()?, [2.0]);

    let fill =
        UnsafeKernel::<(GlobalMut<f32>, i32)>::existing(context, TEMPLATE, "ops::fill<float, 3>")?;
    // SAFETY: there is one element for the one work-item.
    unsafe { fill.launch(&queue, 1, (out.view_mut(), 5)) }?;
    assert_eq!(out.to_vec()?, [15.0]);
    Ok(())
}
