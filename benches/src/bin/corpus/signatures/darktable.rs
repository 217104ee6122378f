//! The signatures of darktable's `basic.cl`.

use devcopy::image::{ImageIn, ImageOut};
use devcopy::vector::{Float2, Float4, Int2, Int4};
use devcopy::{DeviceCopy, Global, GlobalMut, Local};

use super::Signature;

// An image parameter does not state its pixels, so one type of pixel serves for all.
type In = ImageIn<'static, [f32; 4], 2>;
type Out = ImageOut<'static, [f32; 4], 2>;
/// A pointer to `const` or `constant` memory.
type Ref<T> = Global<'static, T>;
type Mut<T> = GlobalMut<'static, T>;
/// The colours of an X-Trans sensor, in rows of six.
type XTrans = Ref<[u8; 6]>;

/// A colour profile, which kernels read through a pointer.
#[derive(DeviceCopy)]
#[repr(C)]
struct Profile {
    matrix_in: [f32; 9],
    matrix_out: [f32; 9],
    lutsize: i32,
    unbounded_coeffs_in: [[f32; 3]; 3],
    unbounded_coeffs_out: [[f32; 3]; 3],
    nonlinearlut: i32,
    grey: f32,
}

/// What the preview of clipped pixels looks at.
#[derive(DeviceCopy)]
#[repr(u32)]
#[expect(dead_code, reason = "the kernel is loaded, but not launched")]
enum ClippingMode {
    Gamut,
    AnyRgb,
    Luminance,
    Saturation,
}

/// Lists kernels, each group after its parameters. The parameters become a tuple struct, because a
/// plain tuple holds at most 12.
macro_rules! signatures {
    ($(($($parameter:ty),*) => $($name:ident)*;)*) => {{
        let mut all = Vec::new();
        $({
            #[derive(DeviceCopy)]
            #[repr(C)]
            struct Parameters($($parameter),*);
            all.extend([$(stringify!($name)),*].map(Signature::new::<Parameters>));
        })*
        all
    }};
}

/// Every kernel of the file, with those of `diffuse.cl`, which it includes.
pub fn basic() -> Vec<Signature> {
    signatures! {
        (In, In, In, i32, Out, i32, i32, Float4, Int4, f32, f32, f32, i32, Float4, f32)
            => diffuse_pde;
        (In, Out, f32, i32, i32) => build_mask;
        (Out, In, In, i32, i32) => inpaint_mask;
        (In, Out, i32, i32, i32, i32, Ref<f32>, Ref<f32>, i32, i32)
            => rawprepare_1f rawprepare_1f_unnormalized;
        (In, Out, i32, i32, i32, i32, Ref<f32>, Ref<f32>, i32, i32, In, In, In, In, Int2, Float2,
            Float2, Float2) => rawprepare_1f_gainmap rawprepare_1f_unnormalized_gainmap;
        (In, Out, i32, i32, i32, i32, Ref<f32>, Ref<f32>) => rawprepare_4f;
        (In, Out, i32, i32, Mut<f32>, u32, i32, i32) => invert_1f invert_4f;
        (In, Out, i32, i32, Mut<f32>, u32, i32, i32, XTrans)
            => whitebalance_1f whitebalance_1f_xtrans whitebalance_4f;
        (In, Out, i32, i32, f32, f32) => exposure;
        (In, Out, i32, i32, i32, f32) => highlights_4f_clip;
        (In, Out, i32, i32, f32, i32, i32, i32) => highlights_1f_clip highlights_1f_lch_bayer;
        (In, Out, i32, i32, i32, i32, i32, XTrans, Ref<f32>) => highlights_false_color;
        (In, Out, i32, i32, f32, i32, i32, XTrans, Local<f32>) => highlights_1f_lch_xtrans;
        (In, Out, Out, Ref<f32>, Ref<f32>, i32, i32, i32) => interpolate_and_mask;
        (In, Out, Ref<f32>, i32, i32, i32) => remosaic_and_replace;
        (In, Out, i32, i32) => box_blur_5x5;
        (In, In, In, In, Out, i32, i32, i32, f32, i32, u8, f32) => guide_laplacians;
        (In, In, In, In, Out, i32, i32, i32, u8, f32) => diffuse_color;
        (In, Out, i32, i32, Mut<f32>, Mut<f32>, In, In, In, i32, Ref<[f32; 3]>)
            => colorin_unbound colorin_clipping;
        (In, Out, i32, i32, In, In, In, i32, i32, Ref<f32>, Ref<f32>, f32, i32, Ref<Profile>, In)
            => tonecurve;
        (In, Out, i32, i32, f32, f32, f32, f32, f32) => colorcorrection;
        (In, Out, i32, i32, i32, i32, Int2, Float2, f32, f32, i32, Float2, Float2, Float4, Float4,
            Float2, Float4, Float2)
            => clip_rotate_bilinear clip_rotate_bicubic clip_rotate_lanczos2 clip_rotate_lanczos3;
        (In, Out, i32, i32, i32, i32, i32, i32, Mut<f32>, i32, i32)
            => lens_distort_bilinear lens_distort_bicubic lens_distort_lanczos2
                lens_distort_lanczos3;
        (In, Out, i32, i32, i32, i32, Int2, Int2, f32, f32, Float2, Mut<f32>)
            => ashift_bilinear ashift_bicubic ashift_lanczos2 ashift_lanczos3;
        (In, Out, i32, i32, Mut<Float4>) => lens_vignette;
        (In, Out, i32, i32, i32) => flip;
        (In, Out, i32, i32, f32, f32, f32) => monochrome_filter profilegamma_log;
        (In, In, Out, i32, i32, f32, f32, f32, f32) => monochrome;
        (In, Out, i32, i32, Mut<f32>, In, In, In, Ref<[f32; 3]>) => colorout;
        (In, Out, i32, i32, In, f32, f32, f32) => levels;
        (In, Out, i32, i32, i32, In, In, In) => colorzones_v3 colorzones;
        (In, Out, i32, i32, i32, Mut<f32>, Mut<f32>) => zonesystem;
        (Out, i32, i32, i32, i32, Float4) => borders_fill;
        (In, Out, In, i32, i32, f32, f32, Float4, Float4, Ref<Profile>, In, i32, ClippingMode)
            => overexposed;
        (In, Out, Mut<f32>, i32, i32, In, i32, i32, u32, XTrans, Mut<u32>, Mut<f32>)
            => rawoverexposed_mark_cfa;
        (In, Out, Mut<f32>, i32, i32, In, i32, i32, u32, XTrans, Mut<u32>, Float4)
            => rawoverexposed_mark_solid;
        (In, Out, Mut<f32>, i32, i32, In, i32, i32, u32, XTrans, Mut<u32>)
            => rawoverexposed_falsecolor;
        (In, Out, i32, i32, Float4, In) => lowlight;
        (In, Out, u32, u32, f32, In, Ref<f32>, In, Ref<f32>) => colisa;
        (In, Out, i32, i32, In, Ref<f32>) => profilegamma;
        (In, Out, i32, i32, Ref<i32>, Ref<i32>, Ref<i32>, Ref<i32>, Ref<i32>, Ref<i32>, Ref<f32>,
            Ref<f32>, i32, i32, Local<f32>, Local<i32>, Local<Float4>) => interpolation_resample;
    }
}
