//! Images over the memory of a buffer.
//!
//! A driver that mistook device memory for the host's would end the process, so the tests that
//! launch have a process of their own.

use devcopy::image::{ImageIn, ImageMut, ImageOut, OverBuffer};
use devcopy::{Context, Error, GlobalMut, Limit, UnsafeKernel};
use half::f16;

use super::images::read_write_options;
use crate::gate::Gate;
use crate::harness::{Outcome, in_own_process, is_simulator, refused, require};

tests![
    an_image_is_the_memory_of_its_buffer,
    a_buffer_is_read_and_written_as_one_image,
    lent_memory_can_be_an_image,
    views_that_suit_no_image_are_refused,
];
tests![alone: an_image_outlives_its_buffer_until_its_launch_has_run];

type In<'a> = ImageIn<'a, [u32; 4], 1, OverBuffer>;
type Out<'a> = ImageOut<'a, [u32; 4], 1, OverBuffer>;

const SOURCE: &str = "
kernel void twice(read_only image1d_buffer_t from, write_only image1d_buffer_t to) {
    int i = get_global_id(0);
    if (i >= get_image_width(from) || i >= get_image_width(to)) return;
    write_imageui(to, i, 2 * read_imageui(from, i));
}
kernel void count(global uint *out) { out[get_global_id(0)] = get_global_id(0); }";

/// So many `u32`s are a multiple of every device's base alignment.
const PAGE: usize = 1024;

fn twice<'a>(context: &Context) -> Result<UnsafeKernel<(In<'a>, Out<'a>)>, Error> {
    UnsafeKernel::existing(context, SOURCE, "twice")
}

fn an_image_is_the_memory_of_its_buffer(context: &Context) -> Outcome {
    require(context.device().has_images(), "images")?;
    in_own_process("an_image_is_the_memory_of_its_buffer", || {
        let twice = twice(context)?;
        let count = UnsafeKernel::<GlobalMut<u32>>::existing(context, SOURCE, "count")?;
        let queues = [context.queue()?, context.queue()?];
        // The second round gets the memory that the first has given back to the heap.
        for round in 0..2 {
            let mut x = context.buffer::<u32>(PAGE + 12)?;
            let mut y = context.buffer_from(&[round; 12])?;
            // SAFETY: the range is the buffer's.
            unsafe { count.launch(&queues[0], PAGE + 12, x.view_mut()) }?;

            // One launch reads a part of `x` and writes another.
            let (front, back) = x.view_mut().split_at(PAGE)?;
            let images = (
                front.view().range(..8)?.into_image()?,
                back.into_out().into_image()?,
            );
            // SAFETY: both images have two pixels or more.
            unsafe { twice.launch(&queues[1], 2, images) }?;
            let from = x.view().range(PAGE..)?.into_image()?;
            // SAFETY: both images have three pixels.
            unsafe { twice.launch(&queues[0], 3, (from, y.view_out().into_image()?)) }?;
            queues[1].fill(&mut x, &0)?;
            let expected = [0, 4, 8, 12, 16, 20, 24, 28, 2064, 2066, 2068, 2070];
            assert_eq!(y.to_vec()?, expected);
        }

        // A replay sees what the buffer holds by then.
        let mut x = context.buffer_from(&[1_u32; 4])?;
        let mut y = context.buffer::<u32>(4)?;
        let resident = twice.resident()?;
        resident.store((x.view().into_image()?, y.view_out().into_image()?))?;
        for value in [5, 7] {
            x.write(0, &[value; 4])?;
            // SAFETY: both images have one pixel.
            unsafe { resident.launch(&queues[0], 1) }?;
            assert_eq!(y.to_vec()?, [2 * value; 4]);
        }
        Ok(())
    })
}

fn a_buffer_is_read_and_written_as_one_image(context: &Context) -> Outcome {
    let options = read_write_options(context)?;
    in_own_process("a_buffer_is_read_and_written_as_one_image", || {
        type Halves<'a> = ImageMut<'a, [f16; 4], 1, OverBuffer>;
        let source = "
        kernel void alone(read_write image1d_buffer_t image) {
            write_imagef(image, 0, read_imagef(image, 0) + 1);
        }
        kernel void with_view(read_write image1d_buffer_t image, global float *seen) {
            seen[1] = read_imagef(image, get_image_width(image) - 1).w;
            write_imagef(image, 1, (float4)(seen[0]));
        }";
        let alone = UnsafeKernel::<Halves>::existing_with(context, source, "alone", &options)?;
        let with_view = UnsafeKernel::<(Halves, GlobalMut<f32>)>::existing_with(
            context,
            source,
            "with_view",
            &options,
        )?;
        let queue = context.queue()?;
        let mut values = context.buffer_from(&[f16::from_f32(0.5); 8])?;
        let mut seen = context.buffer(3)?;

        // SAFETY: one work-item uses the first pixel.
        let launched = unsafe { alone.launch(&queue, 1, values.view_mut().into_image()?) };
        let is_refused = context.device().platform().contains("PoCL") && launched.is_err();
        if is_refused {
            refused(launched, &["all the memory of a launch", "a view too"]);
        } else {
            launched?;
        }
        // A buffer object cannot be cut at just any element.
        let start = usize::from(context.device().has_shared_pointers());
        seen.write(start, &[4.0])?;
        let arguments = (
            values.view_mut().into_image()?,
            seen.view_mut().range(start..)?,
        );
        // SAFETY: one work-item uses the second pixel, and two elements.
        unsafe { with_view.launch(&queue, 1, arguments) }?;
        let pixels = [if is_refused { 0.5 } else { 1.5 }, 4.0].map(|it| [f16::from_f32(it); 4]);
        assert_eq!(values.to_vec()?, pixels.as_flattened());
        assert_eq!(seen.to_vec()?[start + 1], 0.5);
        Ok(())
    })
}

fn lent_memory_can_be_an_image(context: &Context) -> Outcome {
    #[repr(align(4096))]
    struct Pages([u32; 2 * PAGE]);

    require(context.device().has_images(), "images")?;
    in_own_process("lent_memory_can_be_an_image", || {
        let twice = twice(context)?;
        let queue = context.queue()?;
        let mut x = Pages([3; 2 * PAGE]);
        let mut host = Pages([1; 2 * PAGE]);
        queue.scope(|scope| {
            let mut lent = scope.lend(&mut host.0)?;
            let x = scope.lend(&mut x.0)?;
            let from = x.view().into_image()?;
            // SAFETY: both images have a pixel.
            unsafe { twice.launch(&queue, 1, (from, lent.view_out().into_image()?)) }?;
            let part = lent.view_out().range(PAGE..)?.into_image()?;
            // SAFETY: both images have a pixel.
            unsafe { twice.launch(&queue, 1, (from, part)) }?;
            // Parts of several sizes follow each other with no wait, and only some pixels change.
            for end in [PAGE + 8, 2 * PAGE, PAGE + 4] {
                let (front, back) = lent.view_mut().split_at(PAGE)?;
                let from = back.view().range(..end - PAGE)?.into_image()?;
                let to = front.into_out().into_image()?;
                // SAFETY: both images have a pixel.
                unsafe { twice.launch(&queue, 1, (from, to)) }?;
                let (front, back) = lent.view_mut().split_at(PAGE)?;
                let from = front.view().into_image()?;
                // SAFETY: both images have a pixel.
                unsafe { twice.launch(&queue, 1, (from, back.into_out().into_image()?)) }?;
            }
            Ok::<(), Error>(())
        })?;
        assert_eq!(host.0[..5], [192, 192, 192, 192, 1]);
        assert_eq!(host.0[PAGE..][..5], [384, 384, 384, 384, 1]);

        // The slice is aligned for its elements, but not for a pixel.
        queue.scope(|scope| {
            let lent = scope.lend(&mut host.0[1..5])?;
            let error = refused(lent.view().into_image::<[u32; 4]>(), &[]);
            assert!(matches!(error, Error::Cast { align: 16, .. }), "{error}");
            Ok::<(), Error>(())
        })?;
        Ok(())
    })
}

fn an_image_outlives_its_buffer_until_its_launch_has_run(context: &Context) -> Outcome {
    require(context.device().has_images(), "images")?;
    require(!is_simulator(context), "a device that runs beside the host")?;
    in_own_process("until_its_launch_has_run", || {
        let twice = twice(context)?;
        let queues = [context.queue()?, context.queue()?];
        let mut x = context.buffer::<u32>(4)?;
        let mut y = context.buffer::<u32>(4)?;
        let gate = Gate::close(&queues[0], x.view_mut())?;
        queues[0].write(&mut x, 0, &[1, 2, 3, 4])?;
        for _ in 0..3 {
            let images = (x.view().into_image()?, y.view_out().into_image()?);
            // SAFETY: both images have one pixel.
            unsafe { twice.launch(&queues[1], 1, images) }?;
        }
        drop(x);
        gate.open();
        context.trim();
        assert_eq!(y.to_vec()?, [2, 4, 6, 8]);
        Ok(())
    })
}

fn views_that_suit_no_image_are_refused(context: &Context) -> Outcome {
    let buffer = context.buffer::<u32>(8)?;
    let image = |range| buffer.view().range(range)?.into_image::<[u32; 4]>();
    if !context.device().has_images() {
        refused(image(0..8), &["no images"]);
        return Ok(());
    }
    refused(image(0..0), &["empty view"]);
    assert!(matches!(image(0..6), Err(Error::Cast { size: 16, .. })));
    refused(image(4..8), &["starts 16 bytes into", "a multiple of"]);

    // Only the simulator's limit is small enough to pass cheaply.
    if is_simulator(context) {
        let long = context.buffer::<u8>(1 << 17)?;
        let error = refused(long.view().into_image::<u8>(), &["131072"]);
        assert!(matches!(
            error,
            Error::OverLimit {
                limit: Limit::ImageExtent,
                ..
            }
        ));
    }

    // Some drivers have no pixels of two channels.
    let source = "kernel void test(image1d_buffer_t image) {}";
    let is_missing = context.image::<[u8; 2], 1>([1]).is_err();
    let loaded = UnsafeKernel::<ImageIn<[u8; 2], 1, OverBuffer>>::existing(context, source, "test");
    if is_missing {
        refused(loaded, &["pixels of `[u8; 2]`", "use `[f32; 4]`"]);
        UnsafeKernel::<ImageIn<[f32; 4], 1, OverBuffer>>::existing(context, source, "test")?;
    } else {
        loaded?;
    }
    Ok(())
}
