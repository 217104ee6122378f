//! Devices without doubles or 64-bit atomics, such as Mesa's and Intel's Arc.

use devcopy::{Context, DeviceCopy, Global, GlobalMut, Options, UnsafeKernel};

use crate::harness::{Outcome, load, refused, require};

tests![
    a_double_is_refused_by_its_field,
    a_wide_atomic_is_refused_by_its_field
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Body {
    id: u32,
    mass: f64,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Step<'a> {
    bodies: Global<'a, Body>,
}

fn a_double_is_refused_by_its_field(context: &Context) -> Outcome {
    require(!context.device().has_doubles(), "a device without doubles")?;
    let words = [
        "`bodies[_].mass`",
        "has no doubles",
        context.device().name(),
    ];
    refused(
        load::<Step>(context, "DEVCOPY_KERNEL(test) {}", &Options::new()),
        &words,
    );
    let source = "typedef struct { uint id; double mass; } Body;
        kernel void test(global const Body *bodies) {}";
    refused(
        UnsafeKernel::<Step>::existing(context, source, "test"),
        &words,
    );
    #[cfg(feature = "trace")]
    refused(
        devcopy::Kernel::<GlobalMut<f32>>::trace(context, |y| {
            y.iter_mut()
                .for_each(|mut y| *y = y.cast::<f64>().sqrt().cast());
        }),
        &["computes with `f64`", "has no doubles"],
    );
    Ok(())
}

fn a_wide_atomic_is_refused_by_its_field(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[cfg_attr(feature = "trace", derive(devcopy::trace::Trace))]
    #[repr(C)]
    struct Count<'a> {
        totals: GlobalMut<'a, u64>,
    }

    require(
        !context.device().has_64_bit_atomics(),
        "a device without 64-bit atomics",
    )?;
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); atom_add(f->totals.ptr, 1); }";
    refused(
        load::<Count>(context, source, &Options::new()),
        &["no 64-bit atomics", "`f->totals.ptr`"],
    );
    load::<(GlobalMut<u32>,)>(context, &source.replace("totals", "_0"), &Options::new())?;
    #[cfg(feature = "trace")]
    refused(
        devcopy::Kernel::<Count>::trace(context, |f| {
            f.totals.into_atomic().fetch_add(0, 1);
        }),
        &["`totals`", "has no 64-bit atomics"],
    );
    Ok(())
}
