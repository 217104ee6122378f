//! glam's vectors, quaternions, matrices and affine transforms.
//!
//! Their sizes and alignments depend on glam's features and on the target, so each description
//! takes them from the type. The dialect then decides whether a vector of its own has that layout.

use glam::{
    Affine2, Affine3, Affine3A, DAffine2, DAffine3, DMat2, DMat3, DMat4, DVec2, DVec3, DVec4, Mat2,
    Mat3, Mat3A, Mat4, Vec2, Vec3, Vec3A, Vec4,
};

use super::record::record;
use crate::layout::{DeviceCopy, Kind, Layout, Name, Scalar};
use crate::pack::derived::read_any_bits;
use crate::pack::{AnyBits, Unpack, UnpackError};

/// Describes a vector `V` of `N` lanes of `T`. The bounds are the proof that the description is
/// true: all bytes are initialised, the hidden lane of a `Vec3A` included, and the lanes lie in
/// order as in an array.
const fn vector<V, T, const N: usize>(base: &'static str, element: Scalar) -> Layout
where
    V: bytemuck::Pod + AsRef<[T; N]>,
{
    Layout::of::<V>(Kind::Vector {
        name: Name { base, params: &[] },
        element,
        lanes: N,
    })
}

macro_rules! vectors {
    ($T:ty as $scalar:ident: $($Vector:ident $lanes:literal),*) => {$(
        // SAFETY: the type is `Pod`, and its lanes are in order.
        unsafe impl DeviceCopy for glam::$Vector {
            const LAYOUT: &'static Layout =
                &vector::<Self, $T, $lanes>(stringify!($Vector), Scalar::$scalar);
        }

        impl Unpack for glam::$Vector {
            const ANY_BITS: Option<AnyBits<Self>> = AnyBits::BY_BYTEMUCK;

            #[inline]
            fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
                read_any_bits(bytes)
            }
        }
    )*};
}

vectors!(f32 as F32: Vec2 2, Vec3 3, Vec3A 3, Vec4 4, Quat 4);
vectors!(f64 as F64: DVec2 2, DVec3 3, DVec4 4, DQuat 4);
vectors!(i8 as I8: I8Vec2 2, I8Vec3 3, I8Vec4 4);
vectors!(u8 as U8: U8Vec2 2, U8Vec3 3, U8Vec4 4);
vectors!(i16 as I16: I16Vec2 2, I16Vec3 3, I16Vec4 4);
vectors!(u16 as U16: U16Vec2 2, U16Vec3 3, U16Vec4 4);
vectors!(i32 as I32: IVec2 2, IVec3 3, IVec4 4);
vectors!(u32 as U32: UVec2 2, UVec3 3, UVec4 4);
vectors!(i64 as I64: I64Vec2 2, I64Vec3 3, I64Vec4 4);
vectors!(u64 as U64: U64Vec2 2, U64Vec3 3, U64Vec4 4);

/// Like [`record`], for structs without generics.
macro_rules! records {
    ($(unsafe $Type:ident $fields:tt)*) => {$(
        record!(unsafe impl[] $Type as Record $Type[] $fields);
    )*};
}

// SAFETY: these are all the fields, and they are public. A `Mat2` may be one SIMD register, which
// dereferences to its two columns in this order.
records! {
    unsafe Mat2 { x_axis: Vec2 = 0, y_axis: Vec2 = size_of::<Vec2>() }
    unsafe Mat3 { x_axis: Vec3, y_axis: Vec3, z_axis: Vec3 }
    unsafe Mat3A { x_axis: Vec3A, y_axis: Vec3A, z_axis: Vec3A }
    unsafe Mat4 { x_axis: Vec4, y_axis: Vec4, z_axis: Vec4, w_axis: Vec4 }
    unsafe DMat2 { x_axis: DVec2, y_axis: DVec2 }
    unsafe DMat3 { x_axis: DVec3, y_axis: DVec3, z_axis: DVec3 }
    unsafe DMat4 { x_axis: DVec4, y_axis: DVec4, z_axis: DVec4, w_axis: DVec4 }
    unsafe Affine2 { matrix2: Mat2, translation: Vec2 }
    unsafe Affine3 { matrix3: Mat3, translation: Vec3 }
    unsafe Affine3A { matrix3: Mat3A, translation: Vec3A }
    unsafe DAffine2 { matrix2: DMat2, translation: DVec2 }
    unsafe DAffine3 { matrix3: DMat3, translation: DVec3 }
}
