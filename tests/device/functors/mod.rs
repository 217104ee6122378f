//! Functor kernels: what arrives, how it travels, and what runs.

mod bad_input;
mod bytes;
mod cache;
mod code;
mod generics;
mod prelude;
mod ranges;
mod transport;

use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel};

use crate::harness::Outcome;

tests![saxpy_as_the_manual_shows_it];

#[derive(DeviceCopy)]
#[repr(C)]
pub struct Saxpy<'a> {
    x: Global<'a, f32>,
    y: GlobalMut<'a, f32>,
    alpha: f32,
    #[device_ignore]
    label: String,
}

impl<'a> Saxpy<'a> {
    pub fn new(x: Global<'a, f32>, y: GlobalMut<'a, f32>, alpha: f32) -> Self {
        Self {
            x,
            y,
            alpha,
            label: String::new(),
        }
    }
}

pub const SAXPY: &str = "
DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    ulong i = global_id(0);
    if (i < f->x.len && i < f->y.len) f->y.ptr[i] += f->alpha * f->x.ptr[i];
}";

fn saxpy_as_the_manual_shows_it(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let x = context.buffer_from(&[1.0, 2.0, 3.0])?;
    let mut y = context.buffer_from(&[0.5; 3])?;

    // SAFETY: for any lengths and any 1-D range, each work-item writes only its own element, in
    // bounds.
    let saxpy = unsafe { Kernel::<Saxpy>::functor(context, SAXPY, "test") }?;
    saxpy.launch(
        &queue,
        3,
        Saxpy {
            x: x.view(),
            y: y.view_mut(),
            alpha: 2.0,
            label: "step 1".into(),
        },
    )?;
    assert_eq!(y.to_vec()?, [2.5, 4.5, 6.5]);
    Ok(())
}
