//! Images and samplers.

use devcopy::image::{
    Array, Edge, ImageIn, ImageMut, ImageOut, Normalized, OverBuffer, Pixel, Sampler,
};
use devcopy::{Context, DeviceCopy, Dialect, Error, GlobalMut, Options, Program, UnsafeKernel};

use crate::harness::{Outcome, is_simulator, load, refused, require};

tests![
    an_image_and_a_sampler_may_have_typedefs,
    samplers_read_as_they_say,
    images_of_three_dimensions_are_ordered_between_queues,
    lines_and_layers_keep_their_pixels_apart,
    an_image_is_read_and_written_in_place,
    a_device_without_read_write_images_says_so,
    pixels_come_back_as_they_went,
    images_must_match_their_parameters,
    the_cure_for_a_wrong_image_names_the_right_type,
    impossible_images_are_refused,
    a_device_without_images_says_so,
];

fn existing<A: DeviceCopy>(context: &Context, source: &str) -> Result<UnsafeKernel<A>, Error> {
    UnsafeKernel::existing_with(context, source, "test", &Options::new().dimensions(3))
}

/// The options for a source with `read_write` images. Skips the test if the device has none.
pub fn read_write_options(context: &Context) -> Outcome<Options> {
    let device = context.device();
    require(device.has_read_write_images(), "`read_write` images")?;
    let standard = match device.opencl_c_version() {
        Some((3.., _)) => "-cl-std=CL3.0",
        _ => "-cl-std=CL2.0",
    };
    Ok(Options::new().dimensions(3).flag(Dialect::OpenCl, standard))
}

fn samplers_read_as_they_say(context: &Context) -> Outcome {
    require(context.device().has_images(), "images")?;
    let source = "kernel void test(image2d_t image, sampler_t how, float x, global float *out) {
        *out = read_imagef(image, how, (float2)(x, 0.5f)).x;
    }";
    let kernel = existing::<(ImageIn<[f32; 4], 2>, Sampler, f32, GlobalMut<f32>)>(context, source)?;
    let image = context.image_from([4, 1], &[1.0, 2.0, 4.0, 8.0].map(|red| [red; 4]))?;
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    for (sampler, x, expected) in [
        (Sampler::pixels(Edge::Clamp)?, 1.5, 2.0),
        (Sampler::pixels(Edge::Clamp)?, 9.5, 8.0),
        (Sampler::pixels(Edge::Border)?, 9.5, 0.0),
        (Sampler::pixels(Edge::Clamp)?.linear(), 2.0, 3.0),
        (Sampler::normalized(Edge::Clamp), 0.625, 4.0),
        (Sampler::normalized(Edge::Repeat), 1.125, 1.0),
        (Sampler::normalized(Edge::Mirror), 1.125, 8.0),
    ] {
        // SAFETY: one work-item writes the one element.
        unsafe { kernel.launch(&queue, 1, (image.view(), sampler, x, out.view_mut())) }?;
        assert_eq!(out.to_vec()?, [expected], "{sampler:?}");
    }
    refused(Sampler::pixels(Edge::Repeat), &["normalized"]);
    Ok(())
}

fn images_of_three_dimensions_are_ordered_between_queues(context: &Context) -> Outcome {
    type Flatten<'a> = (ImageIn<'a, [u32; 4], 3>, ImageOut<'a, [u32; 4], 2>);
    type Sum<'a> = (ImageIn<'a, [u32; 4], 2>, GlobalMut<'a, u32>);

    require(context.device().has_images(), "images")?;
    let flatten = "kernel void test(read_only image3d_t from, write_only image2d_t to) {
        int x = get_global_id(0), y = get_global_id(1);
        uint4 front = read_imageui(from, (int4)(x, y, 0, 0));
        uint4 back = read_imageui(from, (int4)(x, y, 1, 0));
        write_imageui(to, (int2)(x, y), front + back);
    }";
    let sum = "kernel void test(read_only image2d_t from, global uint *sum) {
        atomic_add(sum, read_imageui(from, (int2)(get_global_id(0), get_global_id(1))).w);
    }";
    let flatten = existing::<Flatten>(context, flatten)?;
    let sum = existing::<Sum>(context, sum)?;
    let pixels: Vec<_> = (0..12).map(|at| [at, 0, 1, 10 * at]).collect();
    let volume = context.image_from([3, 2, 2], &pixels)?;
    let mut flat = context.image([3, 2])?;
    let mut total = context.buffer(1)?;
    let queues = [context.queue()?, context.queue()?];
    assert_eq!(flat.to_vec()?, [[0; 4]; 6]);
    // SAFETY: the range is that of both images.
    unsafe { flatten.launch(&queues[0], [3, 2], (volume.view(), flat.view_out())) }?;
    drop(volume);
    // SAFETY: the range is the image's, and there is a sum.
    unsafe { sum.launch(&queues[1], [3, 2], (flat.view(), total.view_mut())) }?;
    assert_eq!(flat.to_vec()?[5], [16, 0, 2, 160]);
    flat.write(&[[0; 4]; 6])?;
    assert_eq!(total.to_vec()?, [660]);
    Ok(())
}

fn lines_and_layers_keep_their_pixels_apart(context: &Context) -> Outcome {
    type P = [u32; 4];
    type Spread<'a> = (
        ImageIn<'a, P, 1>,
        ImageIn<'a, P, 1, Array>,
        ImageIn<'a, P, 2, Array>,
        ImageOut<'a, P, 1>,
        ImageOut<'a, P, 1, Array>,
        ImageOut<'a, P, 2, Array>,
    );

    require(context.device().has_images(), "images")?;
    let source = "kernel void test(
        image1d_t line, image1d_array_t lines, image2d_array_t planes,
        write_only image1d_t line_out, write_only image1d_array_t lines_out,
        write_only image2d_array_t planes_out
    ) {
        int x = get_global_id(0), y = get_global_id(1), layer = get_global_id(2);
        int4 at = (int4)(x, y, layer, 0);
        write_imageui(planes_out, at, read_imageui(planes, at) + layer);
        if (y == 0) write_imageui(lines_out, at.xz, read_imageui(lines, at.xz) + layer);
        if (y + layer == 0) write_imageui(line_out, x, read_imageui(line, x) + x);
    }";
    let kernel = existing::<Spread>(context, source)?;
    // Pixel `at` holds `10 * at`, plus one for each `step` pixels before it.
    let pixels = |len, step| Vec::from_iter((0..len).map(|at: u32| [10 * at + at / step; 4]));
    let line = context.image_from([3], &pixels(3, 99))?;
    let lines = context.image_array_from([3], 4, &pixels(12, 99))?;
    let planes = context.image_array_from([3, 2], 4, &pixels(24, 99))?;
    let mut line_out = context.image([3])?;
    let mut lines_out = context.image_array([3], 4)?;
    let mut planes_out = context.image_array([3, 2], 4)?;
    assert_eq!((planes.extent(), planes.layers()), ([3, 2], 4));
    assert_eq!(lines_out.to_vec()?, [[0; 4]; 12]);
    let queue = context.queue()?;
    let images = (
        line.view(),
        lines.view(),
        planes.view(),
        line_out.view_out(),
        lines_out.view_out(),
        planes_out.view_out(),
    );
    // SAFETY: the range is that of the planes, and each pixel has one writer.
    unsafe { kernel.launch(&queue, [3, 2, 4], images) }?;
    assert_eq!(line_out.to_vec()?, pixels(3, 1));
    assert_eq!(lines_out.to_vec()?, pixels(12, 3));
    assert_eq!(planes_out.to_vec()?, pixels(24, 6));
    Ok(())
}

fn an_image_is_read_and_written_in_place(context: &Context) -> Outcome {
    type Both<'a> = (ImageMut<'a, [f32; 4], 2>, ImageMut<'a, [f32; 4], 1, Array>);

    let options = read_write_options(context)?;
    let source = "kernel void test(read_write image2d_t plane, read_write image1d_array_t lines) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        float4 first = read_imagef(plane, at);
        write_imagef(plane, at, first + read_imagef(lines, at));
        write_imagef(lines, at, first);
    }";
    let kernel = UnsafeKernel::<Both>::existing_with(context, source, "test", &options)?;
    let mut plane = context.image_from([1, 2], &[[1.0; 4], [2.0; 4]])?;
    let mut lines = context.image_array_from([1], 2, &[[10.0; 4], [20.0; 4]])?;
    for queue in [context.queue()?, context.queue()?] {
        // SAFETY: the range is that of both images.
        unsafe { kernel.launch(&queue, [1, 2], (plane.view_mut(), lines.view_mut())) }?;
    }
    assert_eq!(plane.to_vec()?, [[12.0; 4], [24.0; 4]]);
    assert_eq!(lines.to_vec()?, [[11.0; 4], [22.0; 4]]);
    Ok(())
}

fn a_device_without_read_write_images_says_so(context: &Context) -> Outcome {
    let device = context.device();
    let lacks_them = device.has_images() && !device.has_read_write_images();
    require(lacks_them, "a device whose images are not `read_write`")?;
    refused(
        existing::<ImageMut<[f32; 4], 2>>(context, ""),
        &["`read_write` image", device.name()],
    );
    Ok(())
}

fn pixels_come_back_as_they_went(context: &Context) -> Outcome {
    fn check<P: Pixel + PartialEq + std::fmt::Debug>(
        context: &Context,
        pixel: P,
        seen: f32,
        read: &str,
    ) -> Outcome {
        let source = format!(
            "kernel void test(image2d_t image, global float *out) {{
                *out = {read}(image, (int2)(0, 1)).x;
            }}"
        );
        let pixels = [P::zeroed(), pixel];
        let queue = context.queue()?;
        let image = context.image_from([1, 2], &pixels)?;
        let mut out = context.buffer(1)?;
        let kernel = existing::<(ImageIn<P, 2>, GlobalMut<f32>)>(context, &source)?;
        // SAFETY: one work-item reads a pixel that there is, and writes the one element.
        unsafe { kernel.launch(&queue, 1, (image.view(), out.view_mut())) }?;
        assert_eq!(
            (image.to_vec()?, out.to_vec()?),
            (pixels.into(), vec![seen])
        );
        Ok(())
    }
    require(context.device().has_images(), "images")?;
    check(context, [Normalized(255_u8); 4], 1.0, "read_imagef")?;
    check(context, [half::f16::from_f32(0.5); 4], 0.5, "read_imagef")?;
    check(context, [-300_i16; 4], -300.0, "read_imagei")?;
    check(context, 200_u8, 200.0, "read_imageui")
}

fn images_must_match_their_parameters(context: &Context) -> Outcome {
    fn check<A: DeviceCopy>(context: &Context, parameter: &str, words: &[&str]) {
        let error = refused(
            existing::<A>(context, &format!("kernel void test({parameter} p) {{}}")),
            words,
        );
        assert!(matches!(error, Error::Mismatch(_)), "{error}");
    }
    require(context.device().has_images(), "images")?;
    check::<ImageIn<f32, 2>>(
        context,
        "write_only image2d_t",
        &["ImageIn<f32, 2>", "write_only image2d_t"],
    );
    check::<ImageOut<f32, 2>>(
        context,
        "image2d_t",
        &["ImageOut<f32, 2>", "read_only image2d_t"],
    );
    check::<ImageIn<f32, 2>>(context, "image3d_t", &["image3d_t"]);
    check::<ImageIn<f32, 2>>(context, "global const uchar *", &["uchar"]);
    check::<GlobalMut<u8>>(context, "image2d_t", &["GlobalMut", "image2d_t"]);
    check::<Sampler>(context, "ulong", &["Sampler", "ulong"]);
    check::<u64>(context, "sampler_t", &["u64", "sampler_t"]);

    let nested = existing::<([ImageIn<f32, 2>; 1],)>(context, "kernel void test(image2d_t p) {}");
    refused(nested, &["holds an image", "parameter of its own"]);
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); }";
    refused(
        load::<(u32, ImageIn<f32, 2>)>(context, source, &Options::new()),
        &["cannot hold an image"],
    );
    Ok(())
}

fn the_cure_for_a_wrong_image_names_the_right_type(context: &Context) -> Outcome {
    type P = [f32; 4];
    require(context.device().has_images(), "images")?;
    // Each case is a kernel, the type of its parameter, and the Rust type that the cure names.
    macro_rules! follow {
        ($options:expr; $($name:ident($c_type:literal): $view:ident<$($rest:tt),*>,)*) => {
            let source = concat!($("kernel void ", stringify!($name), "(", $c_type, " p) {}\n"),*);
            let program = Program::with_options(context, source, &$options)?;
            $(
                let name = stringify!($name);
                let rest = [$(stringify!($rest)),*].join(", ");
                let cure = |pixel| format!("use `{}<{pixel}, {rest}>`", stringify!($view));
                refused(program.kernel::<ImageIn<P, 3>>(name), &[&cure("[f32; 4]")]);
                refused(program.kernel::<GlobalMut<f32>>(name), &[&cure("P")]);
                program.kernel::<$view<P, $($rest),*>>(name)?;
            )*
        };
    }
    follow! { Options::new();
        line("image1d_t"): ImageIn<1>,
        plane("write_only image2d_t"): ImageOut<2>,
        lines("write_only image1d_array_t"): ImageOut<1, Array>,
        planes("read_only image2d_array_t"): ImageIn<2, Array>,
        buffer("read_only image1d_buffer_t"): ImageIn<1, OverBuffer>,
    }
    if context.device().has_read_write_images() {
        follow! { read_write_options(context)?;
            plane("read_write image2d_t"): ImageMut<2>,
        }
    }
    Ok(())
}

fn impossible_images_are_refused(context: &Context) -> Outcome {
    require(context.device().has_images(), "images")?;
    refused(
        context.image::<[f32; 4], 2>([4, 0]),
        &["[4, 0]", "no pixels"],
    );
    refused(
        context.image::<[f32; 4], 3>([2, 2, 1 << 40]),
        &["pixels along one axis", "1099511627776"],
    );
    refused(
        context.image::<[f32; 4], 1>([1 << 40]),
        &["pixels along one axis"],
    );
    refused(
        context.image_array::<[f32; 4], 2>([2, 2], 0),
        &["no layers"],
    );
    refused(
        context.image_array::<[f32; 4], 1>([2], 1 << 30),
        &["layers in an array", "1073741824"],
    );
    refused(
        context.image_array_from([2], 3, &[[0_u8; 4]; 2]),
        &["has 2 elements where 6"],
    );
    refused(
        context.image_from([2, 2], &[[0_u8; 4]; 3]),
        &["has 3 elements where 4"],
    );
    Ok(())
}

fn a_device_without_images_says_so(context: &Context) -> Outcome {
    require(!context.device().has_images(), "a device without images")?;
    refused(
        context.image::<f32, 2>([1, 1]),
        &["no images", context.device().name()],
    );
    refused(existing::<Sampler>(context, ""), &["no images or samplers"]);
    Ok(())
}

fn an_image_and_a_sampler_may_have_typedefs(context: &Context) -> Outcome {
    type Look<'a> = (ImageIn<'a, [f32; 4], 2>, Sampler, GlobalMut<'a, f32>);
    require(context.device().has_images(), "images")?;
    for (image_type, sampler_type) in [
        ("read_only image2d_t", "S"),
        ("I", "sampler_t"),
        ("IMAGE", "SAMPLER"),
    ] {
        let source = format!(
            "typedef read_only image2d_t I; typedef sampler_t S;
             #define IMAGE read_only image2d_t
             #define SAMPLER sampler_t
             kernel void look({image_type} image, {sampler_type} sampler, global float *out) {{
                 *out = read_imagef(image, sampler, (float2)(0.75f, 0.5f)).y;
             }}"
        );
        let look = UnsafeKernel::<Look>::existing(context, &source, "look");
        let has_fault = is_simulator(context) || context.device().platform().contains("PoCL");
        if has_fault && image_type != "IMAGE" {
            refused(look, &["is the typedef", "make that name a macro"]);
            continue;
        }
        let look = look?;
        let image = context.image_from([2, 1], &[[1.0; 4], [2.0; 4]])?;
        let mut out = context.buffer(1)?;
        let queue = context.queue()?;
        let arguments = (
            image.view(),
            Sampler::normalized(Edge::Clamp),
            out.view_mut(),
        );
        // SAFETY: one work-item writes the one element.
        unsafe { look.launch(&queue, 1, arguments) }?;
        assert_eq!(out.to_vec()?, [2.0], "{image_type}, {sampler_type}");
    }
    Ok(())
}
