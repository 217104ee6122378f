//! Opaque fields and bindgen's padding in a functor.

use devcopy::{Buffer, Context, DeviceCopy, Global, GlobalMut, Local, Options, field};

use super::assert_reads;
use crate::harness::{Outcome, load};

tests![
    opaque_fields_arrive_as_bytes,
    bindgens_padding_arrives_as_zeros
];

fn opaque_fields_arrive_as_bytes(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Peek<'a> {
        out: GlobalMut<'a, u8>,
        #[device_copy(opaque)]
        value: [u16; 2],
        #[device_copy(opaque)]
        view: Global<'a, u32>,
        #[device_copy(opaque)]
        absent: Option<Global<'a, u32>>,
        #[device_copy(opaque)]
        owned: Buffer<u32>,
        #[device_copy(opaque)]
        tile: Local<u32>,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        group_ptr(f->tile)[1] = f->owned.ptr[0];
        f->out.ptr[0] = f->value.bytes[3];
        f->out.ptr[1] = f->view.ptr[f->view.len - 1].bytes[2];
        f->out.ptr[2] = group_ptr(f->tile)[1].bytes[0];
        f->out.ptr[3] = 9 + f->absent.len;
    }";
    let resident = load::<Peek>(context, source, &Options::new().group(1))?.resident()?;
    let queue = context.queue()?;
    let mut out = context.buffer(4)?;
    let words = context.buffer_from(&[0x0303_0303, 0x0404_0404])?;
    let other = context.buffer_from(&[0x0707_0707_u32])?;
    let mut peek = Peek {
        out: out.view_mut(),
        value: [0x0101, 0x0202],
        view: words.view(),
        absent: None,
        owned: context.buffer_from(&[0x0505_0505])?,
        tile: Local::new(2),
    };
    resident.store(&mut peek)?;
    let _owned = peek.owned;
    resident.launch(&queue, 1)?;
    assert_eq!(out.to_vec()?, [2, 4, 5, 9]);

    resident.set(field!(Peek, value), [0, 0x0606])?;
    resident.set(field!(Peek, view), other.view())?;
    resident.launch(&queue, 1)?;
    assert_eq!(out.to_vec()?, [6, 7, 5, 9]);
    Ok(())
}

fn bindgens_padding_arrives_as_zeros(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(8))]
    struct Tagged {
        tag: u32,
        __bindgen_padding_0: u32,
        count: u32,
    }

    let value = || Tagged {
        tag: 1,
        __bindgen_padding_0: u32::MAX,
        count: 2,
    };
    let reads = [
        ("X.tag", 1),
        ("X.r__bindgen_padding_0[3]", 0),
        ("X.count", 2),
    ];
    assert_reads(context, value, &reads)
}
