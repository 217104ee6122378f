//! Reading, writing, filling, copying and casting.

use devcopy::access::{NoAccess, ReadOnly, WriteOnly};
use devcopy::{Context, DeviceCopy, GlobalMut, Options, Unpack};

use crate::harness::{Outcome, is_simulator, load, refused};
use crate::kernels::Mixer;

tests![
    new_buffers_are_zero_even_in_reused_memory,
    reads_and_writes_start_anywhere,
    a_queued_write_larger_than_a_piece_arrives_whole,
    fills_take_any_element,
    copies_go_between_buffers_and_ranges,
    casts_keep_the_bytes,
    uploads_send_zeros_for_padding,
    restricted_buffers_keep_what_is_left_to_them,
];

fn new_buffers_are_zero_even_in_reused_memory(context: &Context) -> Outcome {
    for _ in 0..3 {
        drop(context.buffer_from(&[u32::MAX; 1000])?);
        assert_eq!(context.buffer::<u32>(1000)?.to_vec()?, [0; 1000]);
    }
    Ok(())
}

fn reads_and_writes_start_anywhere(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut buffer = context.buffer_from(&[0_u16, 1, 2, 3, 4])?;
    buffer.write(1, &[10, 20])?;
    queue.write(&mut buffer, 4, &[40])?;
    queue.write(&mut buffer, 5, &[])?;
    let mut out = [0; 3];
    buffer.read(2, &mut out)?;
    assert_eq!(out, [20, 3, 40]);
    assert_eq!(queue.read(&buffer, 1..=2)?.wait()?, [10, 20]);
    assert_eq!(queue.read(&buffer, 5..)?.wait()?, []);

    refused(buffer.read(3, &mut out), &["3..6", "5"]);
    refused(buffer.write(usize::MAX, &[1, 2]), &["not among the 5"]);
    refused(queue.write(&mut buffer, 5, &[1]), &["5..6"]);
    refused(queue.read(&buffer, ..=usize::MAX), &["not among the 5"]);
    assert_eq!(buffer.to_vec()?, [0, 10, 20, 3, 40]);
    Ok(())
}

fn a_queued_write_larger_than_a_piece_arrives_whole(context: &Context) -> Outcome {
    let len = if is_simulator(context) {
        1 << 20
    } else {
        3 << 20
    } + 5;
    let data: Vec<u32> = (0..len).collect();
    let mut buffer = context.buffer(len as usize)?;
    context.queue()?.write(&mut buffer, 0, &data)?;
    assert!(buffer.to_vec()? == data);
    Ok(())
}

fn fills_take_any_element(context: &Context) -> Outcome {
    fn check<T: Unpack + Copy + PartialEq + std::fmt::Debug>(
        context: &Context,
        old: T,
        new: T,
    ) -> Outcome {
        // A long fill may take several copies, of which the last is shorter than the others.
        for len in [23, 100_000 / size_of::<T>()] {
            let queue = context.queue()?;
            let mut buffer = context.buffer_filled(len, &old)?;
            queue.fill(buffer.view_mut().range(1..len - 1)?, &new)?;
            queue.fill(buffer.view_mut().range(len..)?, &new)?;
            let mut expected = vec![old; len];
            expected[1..len - 1].fill(new);
            assert!(buffer.to_vec()? == expected, "{len} of {new:?}");
        }
        Ok(())
    }
    check(context, 1_u8, 2)?;
    check(context, [1_u8; 3], [0; 3])?;
    check(context, [0_u8; 20_000], [3; 20_000])?;
    check(context, [1_u8, 2], [3, 4])?;
    check(context, [1_u8, 2, 1], [3, 3, 3])?;
    check(context, 1.5_f32, -2.5)?;
    check(context, u64::MAX - 1, 0x0000_0007_0000_0007)?;
    check(
        context,
        [1_u16; 101],
        std::array::from_fn(|index| index as u16),
    )
}

fn copies_go_between_buffers_and_ranges(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let from = context.buffer_from(&[1_u8, 2, 3, 4, 5])?;
    let mut to = context.buffer(5)?;
    queue.copy(&from, &mut to)?;
    let (head, tail) = to.view_mut().split_at(3)?;
    queue.copy(tail, head.range(..2)?)?;
    queue.copy(from.view().range(..0)?, to.view_mut().range(5..)?)?;
    assert_eq!(to.to_vec()?, [4, 5, 3, 4, 5]);

    refused(
        queue.copy(from.view().range(1..)?, &mut to),
        &["has 5 elements where 4"],
    );
    let shared = to.view_mut().into_shared();
    refused(
        queue.copy(shared.range(..3)?, shared.range(2..)?),
        &["overlap"],
    );
    Ok(())
}

fn casts_keep_the_bytes(context: &Context) -> Outcome {
    let floats = context.buffer_from(&[1.0_f32, -2.0, 0.5])?;
    let Err(refusal) = floats.cast::<u64>() else {
        panic!("12 bytes are no whole `u64`s")
    };
    assert!(refusal.error.to_string().contains("12 bytes"));
    let mut bytes = refusal.value.cast::<u8>()?;
    refused(bytes.view().range(1..5)?.cast::<u32>(), &["multiple of 4"]);
    Mixer::new(context)?.salt(&context.queue()?, bytes.view_mut().range(8..)?.cast()?, 1)?;
    let last = 0.5_f32.to_bits().wrapping_mul(3) + 1;
    assert_eq!(
        bytes.cast::<u32>()?.to_vec()?,
        [1.0_f32.to_bits(), (-2.0_f32).to_bits(), last]
    );
    Ok(())
}

fn uploads_send_zeros_for_padding(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Padded(u8, u16, #[device_ignore] u32);

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Raw<'a>(devcopy::Global<'a, Padded>, GlobalMut<'a, u64>);

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        ulong item = global_id(0);
        DEVCOPY_GLOBAL const uchar *bytes = (DEVCOPY_GLOBAL const uchar *)(f->_0.ptr + item);
        for (int i = 0; i < 8; i++) f->_1.ptr[item] |= (ulong)bytes[i] << 8 * i;
    }";
    let dirty = |first| [Padded(first, 0x0102, u32::MAX)];
    let queue = context.queue()?;
    let mut out = context.buffer(5)?;
    let mut padded =
        context.buffer_from(&[1, 0, 0, 0, 0].map(|first| Padded(first, 0x0102, u32::MAX)))?;
    padded.write(1, &dirty(2))?;
    queue.write(&mut padded, 2, &dirty(3))?;
    queue.fill(padded.view_mut().one(3)?, &dirty(4)[0])?;
    let borrowed = dirty(5);
    queue.scope(|scope| scope.write(&mut padded, 4, &borrowed).map(drop))?;
    load::<Raw>(context, source, &Options::new())?.launch(
        &queue,
        5,
        Raw(padded.view(), out.view_mut()),
    )?;
    assert_eq!(
        out.to_vec()?,
        [1, 2, 3, 4, 5].map(|first| 0x0102_0000 + first)
    );
    Ok(())
}

fn restricted_buffers_keep_what_is_left_to_them(context: &Context) -> Outcome {
    let mut input = context.buffer::<u32>(2)?.restrict::<WriteOnly, ReadOnly>();
    let mut hidden = context
        .buffer::<u32>(2)?
        .restrict::<NoAccess, devcopy::access::ReadWrite>();
    let mut output = context.buffer::<u32>(2)?.restrict::<ReadOnly, WriteOnly>();
    let queue = context.queue()?;
    input.write(0, &[1, 2])?;
    Mixer::new(context)?.mix(&queue, input.view(), hidden.view_mut())?;
    queue.copy(&hidden, output.view_out())?;
    assert_eq!(output.to_vec()?, [1, 2]);
    Ok(())
}
