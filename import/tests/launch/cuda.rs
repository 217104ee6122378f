//! The kernels of `zoo.cu` see what Rust has put in the generated types.
//!
//! The package in `../nvcc/` runs these tests too, on the binary that nvcc builds.

use devcopy::vector::cuda::{Float3, Half2, Uint4};
use devcopy::{Context, DevicePtr, DevicePtrMut, Dialect, LaunchConfig, Local, bf16, f16};

use crate::harness::{Outcome, require};
use crate::zoo::*;

tests![
    a_class_with_a_base_arrives_by_reference,
    private_aligned_and_overlapping_members_arrive,
    templates_and_overloads_are_told_apart,
    variables_are_read_and_written,
    empty_classes_and_tables_of_pointers_are_passed,
    shared_memory_and_an_unnamed_namespace_work,
];

fn load(context: &Context) -> Outcome<Kernels> {
    require(context.device().dialect() == Dialect::Cuda, "CUDA")?;
    Ok(Kernels::load(context)?)
}

fn a_class_with_a_base_arrives_by_reference(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let body = context.buffer_from(&[Body {
        id: 1000,
        position: Float3::from([0.0, 0.0, 0.5]),
        mode: Mode::Running,
        axis: Axis::X,
        spin: Half2::from([1.0, 2.0].map(f16::from_f32)),
        corner: Point { x: 0.0, y: 30.0 },
    }])?;
    let mut out = context.buffer(2)?;
    let arguments = ReadBody {
        body: body.view().one(0)?,
        out: out.view_mut(),
    };
    let queue = context.queue()?;
    // SAFETY: one thread writes two numbers.
    unsafe { kernels.read_body.launch(&queue, 1, arguments) }?;
    assert_eq!(out.to_vec()?, [1199.5, 32.0]);
    Ok(())
}

/// Under nvcc, `Guarded` and `Flags` are opaque, so both are made from their bytes.
fn private_aligned_and_overlapping_members_arrive(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let wide = context.buffer_from(&[Wide {
        high: 7,
        ..Wide::default()
    }])?;
    let mut out = context.buffer(4)?;
    let arguments = ReadOdd {
        guarded: devcopy::unpack(&[2_u64.to_le_bytes(), 0.5_f64.to_le_bytes()].concat())?,
        flags: devcopy::unpack(&[9 << 1, 0, 100, 0])?,
        wide: wide.view(),
        either: Either {
            kind: 0,
            real_union: EitherRealUnion { real: 1.5 },
        },
        out: out.view_mut(),
    };
    let queue = context.queue()?;
    // SAFETY: one thread reads one struct, and writes four numbers.
    unsafe { kernels.read_odd.launch(&queue, 1, arguments) }?;
    assert_eq!(out.to_vec()?, [2.5, 109.0, 7.0, 1.5]);
    Ok(())
}

fn templates_and_overloads_are_told_apart(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let queue = context.queue()?;
    let mut float = context.buffer(1)?;
    let mut int = context.buffer(1)?;
    let grid = GridFloat3 {
        cells: [0.0, 0.0, 0.5],
        pitch: 2,
    };
    let out = float.view_mut();
    // SAFETY: one thread uses the one element.
    unsafe {
        kernels
            .advance_float_3
            .launch(&queue, 1, AdvanceFloat3 { grid, out })
    }?;
    let grid = GridInt2 {
        cells: [0, 4],
        pitch: 3,
    };
    let out = int.view_mut();
    // SAFETY: one thread uses the one element.
    unsafe {
        kernels
            .advance_int_2
            .launch(&queue, 1, AdvanceInt2 { grid, out })
    }?;
    let value = float.view_mut();
    // SAFETY: one thread uses the one element.
    unsafe { kernels.scale_float.launch(&queue, 1, ScaleFloat { value }) }?;
    let value = int.view_mut();
    // SAFETY: one thread uses the one element.
    unsafe { kernels.scale_int.launch(&queue, 1, ScaleInt { value }) }?;
    assert_eq!((float.to_vec()?[0], int.to_vec()?[0]), (5.0, 21));

    let mut sum = context.buffer(1)?;
    let out = sum.view_mut();
    // SAFETY: one thread writes the one element.
    unsafe {
        kernels
            .sized_256_200
            .launch(&queue, 1, Sized256_200 { out })
    }?;
    assert_eq!(sum.to_vec()?, [456]);
    Ok(())
}

fn variables_are_read_and_written(context: &Context) -> Outcome {
    let kernels = load(context)?;
    // SAFETY: the kernels are sound with any weights.
    unsafe { kernels.weights_mut() }?.write(0, &[0.0, 0.0, 0.25])?;
    // SAFETY: the kernels are sound with any origin.
    unsafe { kernels.origin_mut() }?.set(&Point { x: 10.0, y: 0.0 })?;
    let mut result = context.buffer(1)?;
    let out = result.view_mut();
    let queue = context.queue()?;
    // SAFETY: one thread writes the one element.
    unsafe { kernels.weigh.launch(&queue, 1, Weigh { out }) }?;
    assert_eq!(result.to_vec()?, [13.25]);
    assert_eq!(kernels.launches()?.get()?, 1);
    assert_eq!(kernels.table()?.to_vec()?, [[1, 2], [3, 4]]);
    Ok(())
}

fn empty_classes_and_tables_of_pointers_are_passed(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let queue = context.queue()?;
    let mut value = context.buffer_from(&[2.0])?;
    let arguments = Apply {
        op: Negate,
        value: value.view_mut(),
        arg2: true,
        arg3: bf16::ONE,
        arg4: 0,
        arg5: Uint4::default(),
    };
    // SAFETY: one thread uses the one element.
    unsafe { kernels.apply.launch(&queue, 1, arguments) }?;

    let mut sum = context.buffer::<f32>(1)?;
    let rows = context.table(vec![DevicePtr::null(), value.view().into()])?;
    let mut targets = context.table(vec![DevicePtrMut::from(sum.view_mut())])?;
    let mut pairs = context.buffer_from(&[[0.0, 10.0]])?;
    let arguments = Gather {
        rows: rows.view(),
        targets: targets.view_mut(),
        pairs: pairs.view_mut(),
    };
    // SAFETY: one thread follows the second row and the first target, which have an element each.
    unsafe { kernels.gather.launch(&queue, 1, arguments) }?;
    drop(targets);
    assert_eq!(sum.to_vec()?, [8.0]);
    Ok(())
}

fn shared_memory_and_an_unnamed_namespace_work(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let queue = context.queue()?;
    let mut values = context.buffer_from(&[1, 2, 3, 4])?;
    let arguments = Reverse {
        values: values.view_mut(),
        shared: Local::new(4),
    };
    let config = LaunchConfig::new(4).group(4);
    // SAFETY: one group of four runs, and each thread has an element and a place in the tile.
    unsafe { kernels.reverse.launch(&queue, config, arguments) }?;
    assert_eq!(values.to_vec()?, [4, 3, 2, 1]);

    let mut points = context.buffer_from(&[Point::default()])?;
    let point = points.view_mut();
    // SAFETY: one thread writes the one element.
    unsafe { kernels.hidden.launch(&queue, 1, Hidden { point }) }?;
    assert_eq!(points.to_vec()?, [Point { x: 9.0, y: 0.0 }]);
    Ok(())
}
