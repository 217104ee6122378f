//! `Trace` for the types of other crates, each behind the feature of its name.

#[cfg(feature = "glam")]
mod glam {
    use glam::{DMat2, DMat3, DMat4, DVec2, DVec3, DVec4, Mat2, Mat3, Mat3A, Mat4};
    use glam::{Vec2, Vec3, Vec3A, Vec4};

    use crate::trace::types::vector::{impl_trace_for_vectors, lane_count};
    use crate::trace::types::{Affine, Matrix, Quaternion, Vector};
    use crate::trace::{Place, Sym, Trace, Val};

    impl_trace_for_vectors!(f32: Vec2, Vec3, Vec3A, Vec4);
    impl_trace_for_vectors!(f64: DVec2, DVec3, DVec4);
    impl_trace_for_vectors!(i8: glam::I8Vec2, glam::I8Vec3, glam::I8Vec4);
    impl_trace_for_vectors!(u8: glam::U8Vec2, glam::U8Vec3, glam::U8Vec4);
    impl_trace_for_vectors!(i16: glam::I16Vec2, glam::I16Vec3, glam::I16Vec4);
    impl_trace_for_vectors!(u16: glam::U16Vec2, glam::U16Vec3, glam::U16Vec4);
    impl_trace_for_vectors!(i32: glam::IVec2, glam::IVec3, glam::IVec4);
    impl_trace_for_vectors!(u32: glam::UVec2, glam::UVec3, glam::UVec4);
    impl_trace_for_vectors!(i64: glam::I64Vec2, glam::I64Vec3, glam::I64Vec4);
    impl_trace_for_vectors!(u64: glam::U64Vec2, glam::U64Vec3, glam::U64Vec4);

    macro_rules! quaternions {
        ($($Quaternion:ident: $T:ty),*) => {$(
            // SAFETY: each lane is bound once, in order.
            unsafe impl Trace for glam::$Quaternion {
                type Symbol = Quaternion<Val<$T>>;

                fn bind(place: &Place<'_>) -> Self::Symbol {
                    Vector([0, 1, 2, 3].map(|lane| place.element::<$T>(lane))).into()
                }
            }
        )*};
    }

    quaternions!(Quat: f32, DQuat: f64);

    macro_rules! matrices {
        ($T:ty: $($Matrix:ident [$Column:ident; $N:literal]),*) => {$(
            // SAFETY: each column is bound once, in order.
            unsafe impl Trace for $Matrix {
                type Symbol = Matrix<Val<$T>, $N, $N>;

                fn bind(place: &Place<'_>) -> Self::Symbol {
                    let names = ["x_axis", "y_axis", "z_axis", "w_axis"];
                    Matrix(std::array::from_fn(|column| place.field::<$Column>(names[column])))
                }
            }
        )*};
    }

    matrices!(f32: Mat2 [Vec2; 2], Mat3 [Vec3; 3], Mat3A [Vec3A; 3], Mat4 [Vec4; 4]);
    matrices!(f64: DMat2 [DVec2; 2], DMat3 [DVec3; 3], DMat4 [DVec4; 4]);

    macro_rules! affine_transforms {
        ($($Affine:ident { $matrix:ident: $Matrix:ty, translation: $Vector:ty })*) => {$(
            // SAFETY: each field is bound once, in order.
            unsafe impl Trace for glam::$Affine {
                type Symbol = Affine<Sym<$Matrix>, Sym<$Vector>>;

                fn bind(place: &Place<'_>) -> Self::Symbol {
                    Affine {
                        linear: place.field::<$Matrix>(stringify!($matrix)),
                        translation: place.field::<$Vector>("translation"),
                    }
                }
            }
        )*};
    }

    affine_transforms! {
        Affine2 { matrix2: Mat2, translation: Vec2 }
        Affine3 { matrix3: Mat3, translation: Vec3 }
        Affine3A { matrix3: Mat3A, translation: Vec3A }
        DAffine2 { matrix2: DMat2, translation: DVec2 }
        DAffine3 { matrix3: DMat3, translation: DVec3 }
    }
}

/// A matrix has at most 16 columns.
///
/// ```compile_fail,E0277
/// devcopy::trace::Traced::<nalgebra::SMatrix<f32, 2, 17>>::new(|_| ());
/// ```
#[cfg(feature = "nalgebra")]
mod nalgebra {
    use nalgebra::{
        DualQuaternion, Isometry, Matrix4, Orthographic3, Perspective3, Point, Rotation, SMatrix,
        SVector, Scale, Similarity, Translation, Unit, Vector4,
    };

    use crate::layout::Kind;
    use crate::trace::types::{Affine, Matrix, Quaternion, Vector};
    use crate::trace::{Place, Sym, Trace};

    // SAFETY: in each of the three forms that describe a column, each lane is bound once, in order.
    unsafe impl<T: Trace, const N: usize> Trace for SVector<T, N> {
        type Symbol = Vector<Sym<T>, N>;

        fn bind(place: &Place<'_>) -> Self::Symbol {
            use std::array::from_fn;

            Vector(match <Self as crate::layout::DeviceCopy>::LAYOUT.kind {
                Kind::Struct { fields: [data], .. } => place.field::<[T; N]>(data.name),
                Kind::Struct { fields, .. } => from_fn(|lane| place.field::<T>(fields[lane].name)),
                _ => from_fn(|lane| place.element::<T>(lane)),
            })
        }
    }

    // A matrix of one column is a vector, and Rust cannot say "any other number of columns".
    macro_rules! matrices {
        ($($C:literal)*) => {$(
            // SAFETY: the one field is bound once.
            unsafe impl<T: Trace, const R: usize> Trace for SMatrix<T, R, $C> {
                type Symbol = Matrix<Sym<T>, R, $C>;

                fn bind(place: &Place<'_>) -> Self::Symbol {
                    Matrix(place.field::<[[T; R]; $C]>("data").map(Vector))
                }
            }
        )*};
    }

    matrices!(2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);

    macro_rules! wrappers {
        ($([$($generics:tt)*] $Wrapper:ty { $field:ident: $Field:ty })*) => {$(
            // SAFETY: the one field is bound once.
            unsafe impl<$($generics)*> Trace for $Wrapper
            where
                $Field: Trace,
            {
                type Symbol = Sym<$Field>;

                fn bind(place: &Place<'_>) -> Self::Symbol {
                    place.field::<$Field>(stringify!($field))
                }
            }
        )*};
    }

    wrappers! {
        [T: nalgebra::Scalar, const D: usize] Point<T, D> { coords: SVector<T, D> }
        [T, const D: usize] Translation<T, D> { vector: SVector<T, D> }
        [T, const D: usize] Scale<T, D> { vector: SVector<T, D> }
        [T, const D: usize] Rotation<T, D> { matrix: SMatrix<T, D, D> }
        [T] Unit<T> { value: T }
        [T] Perspective3<T> { matrix: Matrix4<T> }
        [T] Orthographic3<T> { matrix: Matrix4<T> }
    }

    // SAFETY: the one field is bound once, and its lanes keep their order.
    unsafe impl<T: Trace> Trace for nalgebra::Quaternion<T> {
        type Symbol = Quaternion<Sym<T>>;

        fn bind(place: &Place<'_>) -> Self::Symbol {
            place.field::<Vector4<T>>("coords").into()
        }
    }

    // SAFETY: each field is bound once, in order.
    unsafe impl<T: Trace> Trace for DualQuaternion<T> {
        type Symbol = (Quaternion<Sym<T>>, Quaternion<Sym<T>>);

        fn bind(place: &Place<'_>) -> Self::Symbol {
            let bind = |name| place.field::<nalgebra::Quaternion<T>>(name);
            (bind("real"), bind("dual"))
        }
    }

    // SAFETY: each field is bound once, in order.
    unsafe impl<T: Trace, R: Trace, const D: usize> Trace for Isometry<T, R, D> {
        type Symbol = Affine<Sym<R>, Vector<Sym<T>, D>>;

        fn bind(place: &Place<'_>) -> Self::Symbol {
            Affine {
                linear: place.field::<R>("rotation"),
                translation: place.field::<Translation<T, D>>("translation"),
            }
        }
    }

    // SAFETY: each field is bound once, in order.
    unsafe impl<T: Trace, R: Trace, const D: usize> Trace for Similarity<T, R, D> {
        type Symbol = (Sym<Isometry<T, R, D>>, Sym<T>);

        fn bind(place: &Place<'_>) -> Self::Symbol {
            let isometry = place.field::<Isometry<T, R, D>>("isometry");
            (isometry, place.field::<T>("scaling"))
        }
    }
}

#[cfg(feature = "num-complex")]
mod num_complex {
    use crate::trace::types::Complex;
    use crate::trace::{Place, Sym, Trace};

    // SAFETY: each field is bound once, in order.
    unsafe impl<T: Trace> Trace for num_complex::Complex<T> {
        type Symbol = Complex<Sym<T>>;

        fn bind(place: &Place<'_>) -> Self::Symbol {
            Complex {
                re: place.field::<T>("re"),
                im: place.field::<T>("im"),
            }
        }
    }
}
