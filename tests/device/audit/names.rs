//! The names of a user's types mean nothing in a traced kernel.

use devcopy::trace::Trace;
use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel};

use crate::harness::Outcome;

tests![a_renamed_type_does_not_rename_a_field];

fn a_renamed_type_does_not_rename_a_field(context: &Context) -> Outcome {
    #[derive(DeviceCopy, Trace)]
    #[device_copy(c_name = "long_one")]
    #[repr(C)]
    #[allow(non_camel_case_types, reason = "it is named as one of its fields is")]
    struct short_one<'a> {
        short_one: Global<'a, u32>,
        long_one: Global<'a, u32>,
        out: GlobalMut<'a, u32>,
    }

    let kernel = Kernel::<short_one>::trace(context, |f| {
        f.out
            .iter_mut()
            .zip(f.short_one)
            .for_each(|(mut out, short)| *out = short);
    })?;
    let short = context.buffer_from(&[1])?;
    let long = context.buffer_from(&[2, 2])?;
    let mut out = context.buffer(2)?;
    let functor = short_one {
        short_one: short.view(),
        long_one: long.view(),
        out: out.view_mut(),
    };
    kernel.launch(&context.queue()?, 2, functor)?;
    assert_eq!(out.to_vec()?, [1, 0]);
    Ok(())
}
