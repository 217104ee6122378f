//! The kernels of `zoo.cl` see what Rust has put in the generated types.

use devcopy::image::{Edge, Sampler};
use devcopy::vector::{Float3, Long2};
use devcopy::{Context, DevicePtr, Dialect, Local};

use crate::generated::opencl::*;
use crate::harness::{Outcome, require};

tests![
    nested_structs_unions_and_enums_arrive,
    packed_and_opaque_structs_arrive,
    a_struct_with_pointers_goes_in_a_table,
    kernels_from_macros_and_with_odd_names_run,
    local_memory_and_images_are_passed,
    a_kernel_that_needs_an_extension_is_optional,
    one_buffer_serves_the_files_of_a_folder,
];

/// `walk` needs shared pointers and `sample` needs images, and one load takes all the kernels.
fn load(context: &Context) -> Outcome<Kernels> {
    let device = context.device();
    require(device.dialect() == Dialect::OpenCl, "OpenCL")?;
    require(device.has_images(), "images")?;
    require(device.has_shared_pointers(), "SVM or USM")?;
    Ok(Kernels::load(context)?)
}

fn nested_structs_unions_and_enums_arrive(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let mut word = Word { bits: 0x1200 };
    word.set_low(0x34);
    assert_eq!(word.get_low()?, 0x34);
    // SAFETY: any bits are a `u32`.
    assert_eq!(unsafe { word.bits }, 0x1234);
    assert_eq!(Op::LAST, Op::MulAdd);
    let scene = SceneT {
        op: Op::Undo,
        index_union: SceneIndexUnion { scale: 1.5 },
        light: SceneLight {
            at: Float3::from([1.0, 2.0, 3.0]),
            is_lit: 1,
        },
        corners: [Point::default(), Point { x: 5.0, y: 6.0 }],
        word,
        n_2: 7,
        n: 8,
        r#type: 9,
    };
    let spaced = context.buffer_from(&[Spaced {
        late: 100,
        weights: std::array::from_fn(|index| index as f32),
        grid: [[0; 3], [0, 0, 1000]],
        ..Spaced::default()
    }])?;
    let mut out = context.buffer(8)?;
    let arguments = ReadScene {
        scene,
        spaced: spaced.view(),
        out: out.view_mut(),
    };
    let queue = context.queue()?;
    // SAFETY: one work-item reads one struct and writes eight numbers.
    unsafe { kernels.read_scene.launch(&queue, 1, arguments) }?;
    let expected = [-3.0, 1.5, 4.0, 6.0, 52.0, 78.0, 27.0, 1139.0];
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn packed_and_opaque_structs_arrive(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let packed = [11, 12].map(|count| Packed {
        count,
        ..Packed::default()
    });
    let packed = context.buffer_from(&packed)?;
    let mut ragged = Ragged::default();
    ragged.set_mixed(RaggedMixed { small: 1, large: 3 });
    assert_eq!(ragged.get_narrow()?, 1);
    let ragged = context.buffer_from(&[ragged])?;
    let mut out = context.buffer(3)?;
    let arguments = ReadOdd {
        packed: packed.view(),
        tight: Tight {
            first: 1,
            second: 2,
        },
        ragged: ragged.view(),
        out: out.view_mut(),
    };
    let queue = context.queue()?;
    // SAFETY: each buffer is as long as the one work-item needs.
    unsafe { kernels.read_odd.launch(&queue, 1, arguments) }?;
    assert_eq!(out.to_vec()?, [12, 2, 3]);
    Ok(())
}

fn a_struct_with_pointers_goes_in_a_table(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let values = context.buffer_from(&[1.0, 2.0, 3.0])?;
    let mut nodes = context.table(vec![Node {
        values: DevicePtr::from(values.view()),
        length: 3,
        ..Node::default()
    }])?;
    let mut sum = context.buffer(1)?;
    let arguments = Walk {
        first: nodes.view_mut(),
        sum: sum.view_mut(),
    };
    let queue = context.queue()?;
    // SAFETY: the node has `length` values.
    unsafe { kernels.walk.launch(&queue, 1, arguments) }?;
    assert_eq!(sum.to_vec()?, [3.0]);
    Ok(())
}

fn kernels_from_macros_and_with_odd_names_run(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    let value = Long2::from([-1, 2]);
    let self_ = out.view_mut();
    // SAFETY: one work-item writes the one element.
    unsafe {
        kernels
            .fill_long2
            .launch(&queue, [1, 1, 1], FillLong2 { self_, value })
    }?;
    // SAFETY: the kernel does nothing.
    unsafe { kernels.kernels.launch(&queue, 1, KernelsKernel) }?;
    assert_eq!(out.to_vec()?, [value]);
    Ok(())
}

fn local_memory_and_images_are_passed(context: &Context) -> Outcome {
    let kernels = load(context)?;
    let queue = context.queue()?;
    let mut values = context.buffer_from(&[0, 1, 2, 3, 4, 5, 6, 7])?;
    let arguments = Reverse {
        r#in: values.view_mut(),
        tile: Local::new(8),
    };
    // SAFETY: one group of eight runs, and each has an element and a place in the tile.
    unsafe { kernels.reverse.launch(&queue, [4, 2], arguments) }?;
    assert_eq!(values.to_vec()?, [7, 6, 5, 4, 3, 2, 1, 0]);

    let image = context.image_from([1, 1], &[[1.0, 2.0, 3.0, 4.0]])?;
    let mut doubled = context.image([1, 1])?;
    let arguments = Sample {
        image: image.view(),
        doubled: doubled.view_out(),
        sampler: Sampler::pixels(Edge::Clamp)?,
    };
    // SAFETY: one work-item uses the one pixel of each image.
    unsafe { kernels.sample.launch(&queue, 1, arguments) }?;
    assert_eq!(doubled.to_vec()?, [[2.0, 4.0, 6.0, 8.0]]);
    Ok(())
}

fn a_kernel_that_needs_an_extension_is_optional(context: &Context) -> Outcome {
    let has_halves = context.device().has_extension("cl_khr_fp16");
    assert_eq!(load(context)?.halve.is_some(), has_halves);
    Ok(())
}

fn one_buffer_serves_the_files_of_a_folder(context: &Context) -> Outcome {
    use crate::generated::folder::{make, r#use};

    require(context.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    let (maker, user) = (
        make::Kernels::load(context)?,
        r#use::Kernels::load(context)?,
    );
    let queue = context.queue()?;
    let mut points = context.buffer_from(&[r#use::Point::default()])?;
    let mut total = context.buffer(1)?;
    let point = points.view_mut();
    // SAFETY: one work-item writes the one element.
    unsafe { maker.make.launch(&queue, 1, make::Make { point }) }?;
    let arguments = r#use::Sum {
        point: points.view(),
        out: total.view_mut(),
    };
    // SAFETY: one work-item uses the one element of each buffer.
    unsafe { user.sum.launch(&queue, 1, arguments) }?;
    assert_eq!(total.to_vec()?, [3.0]);
    Ok(())
}
