//! Images and samplers.

use devcopy::image::{Edge, ImageIn, ImageOut, Normalized, Pixel, Sampler};
use devcopy::{Context, DeviceCopy, Error, GlobalMut, Options, UnsafeKernel};

use crate::harness::{Outcome, load, refused, require};

tests![
    samplers_read_as_they_say,
    images_of_three_dimensions_are_ordered_between_queues,
    pixels_come_back_as_they_went,
    images_must_match_their_parameters,
    impossible_images_are_refused,
    a_device_without_images_says_so,
];

fn existing<A: DeviceCopy>(context: &Context, source: &str) -> Result<UnsafeKernel<A>, Error> {
    UnsafeKernel::existing_with(context, source, "test", &Options::new().dimensions(3))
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
        &["ImageIn2", "write_only image2d_t"],
    );
    check::<ImageOut<f32, 2>>(context, "image2d_t", &["ImageOut2", "read_only image2d_t"]);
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
