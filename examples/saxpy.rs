//! `y += alpha * x`, on the best available device.

use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel};

#[derive(DeviceCopy)]
#[repr(C)]
struct Saxpy<'a> {
    x: Global<'a, f32>,
    y: GlobalMut<'a, f32>,
    alpha: f32,
    #[device_ignore]
    label: String,
}

const SOURCE: &str = "
DEVCOPY_KERNEL(saxpy) {
    DEVCOPY_FUNCTOR(f);
    ulong i = global_id(0);
    if (i < f->x.len && i < f->y.len) f->y.ptr[i] += f->alpha * f->x.ptr[i];
}";

fn main() -> devcopy::Result<()> {
    let context = Context::new()?;
    let queue = context.queue()?;
    let x = context.buffer_from(&[1.0, 2.0, 3.0])?;
    let mut y = context.buffer_from(&[0.5; 3])?;

    // SAFETY: for any lengths and any 1-D range, each work-item stays in bounds and writes only
    // its own element.
    let saxpy = unsafe { Kernel::<Saxpy>::functor(&context, SOURCE, "saxpy") }?;
    let functor = Saxpy {
        x: x.view(),
        y: y.view_mut(),
        alpha: 2.0,
        label: "step 1".into(),
    };
    saxpy.launch(&queue, 3, functor)?;
    assert_eq!(y.to_vec()?, [2.5, 4.5, 6.5]);
    Ok(())
}
