//! Fields and elements with `#[device_copy(as = Type)]` in a functor.

use bytemuck::{Pod, Zeroable};
use devcopy::vector::Float4;
use devcopy::{Buffer, Context, DeviceCopy, GlobalMut, Local, Options, field};

use crate::harness::{Outcome, load};

tests![a_kernel_computes_with_the_form_of_a_foreign_type];

/// Not `DeviceCopy`, as a type of another crate would not be.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
struct Colour([f32; 4]);

fn a_kernel_computes_with_the_form_of_a_foreign_type(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Tint<'a> {
        #[device_copy(as = Float4)]
        out: GlobalMut<'a, Colour>,
        #[device_copy(as = Float4)]
        owned: Buffer<Colour>,
        #[device_copy(as = Float4)]
        tile: Local<Colour>,
        #[device_copy(as = Float4)]
        tint: Colour,
        #[device_copy(as = devcopy::vector::cuda::Float3)]
        shift: [f32; 3],
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        group_ptr(f->tile)[0] = f->owned.ptr[0];
        float4 colour = group_ptr(f->tile)[0];
        colour.x *= f->tint.y;
        colour.w += f->shift.z;
        f->out.ptr[0] = colour;
    }";
    let resident = load::<Tint>(context, source, &Options::new().group(1))?.resident()?;
    let queue = context.queue()?;
    let mut out = context.buffer::<Float4>(1)?;
    let owned = context.buffer_from(&[1.0_f32, 2.0, 3.0, 4.0])?;
    let mut tint = Tint {
        out: out.view_mut().cast()?,
        owned: owned.cast().map_err(|refused| refused.error)?,
        tile: Local::<Float4>::new(1).cast(),
        tint: Colour([0.0, 5.0, 0.0, 0.0]),
        shift: [0.0, 0.0, 10.0],
    };
    resident.store(&mut tint)?;
    let _owned = tint.owned;
    resident.launch(&queue, 1)?;
    assert_eq!(out.to_vec()?, [[5.0, 2.0, 3.0, 14.0].into()]);

    resident.set(field!(Tint, shift), [0.0, 0.0, 20.0])?;
    resident.launch(&queue, 1)?;
    assert_eq!(out.to_vec()?, [[5.0, 2.0, 3.0, 24.0].into()]);
    Ok(())
}
