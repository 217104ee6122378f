//! The types of glam, nalgebra and num-complex: their C, their bytes and their way back.

use std::fmt::Debug;

use devcopy::{DeviceCopy, Dialect, Unpack, declare, unpack};

use crate::packed;

/// Asserts that `value` is sent as exactly these floats, and comes back from them.
#[track_caller]
fn assert_floats<T: Unpack + PartialEq + Debug>(value: T, floats: &[f32]) {
    let bytes = bytemuck::cast_slice(floats);
    assert_eq!(packed(&value), bytes);
    assert_eq!(unpack(bytes), Ok(value));
}

#[track_caller]
fn assert_declares<T: DeviceCopy>(dialect: Dialect, line: &str) {
    let text = declare::<T>(dialect);
    assert!(text.contains(line), "expected `{line}` in {text}");
}

mod glam_types {
    use std::mem::MaybeUninit;

    use glam::{Affine2, DVec3, I64Vec3, Mat2, Mat3A, Mat4, Quat, U8Vec3, Vec2, Vec3, Vec3A, Vec4};

    use super::*;

    #[test]
    fn c_sees_its_own_vector_where_that_has_the_layout() {
        assert_declares::<Vec3>(Dialect::Cuda, "typedef float3 Vec3;");
        assert_declares::<Vec3>(Dialect::OpenCl, "float x, y, z;");
        assert_declares::<Vec3A>(Dialect::OpenCl, "typedef float3 Vec3A;");
        assert_declares::<Vec3A>(Dialect::Cuda, "float x, y, z;");
        assert_declares::<DVec3>(Dialect::Cuda, "typedef double3 DVec3;");
        assert_declares::<I64Vec3>(Dialect::Cuda, "typedef longlong3 I64Vec3;");
        assert_declares::<U8Vec3>(Dialect::Cuda, "typedef uchar3 U8Vec3;");
        assert_declares::<Mat3A>(Dialect::OpenCl, "float3 z_axis;");
        // These alignments depend on glam's features.
        for dialect in [Dialect::OpenCl, Dialect::Cuda] {
            let has = |text: String, vector: &str| text.contains(vector);
            assert_eq!(
                has(declare::<Mat4>(dialect), "float4"),
                align_of::<Vec4>() == 16
            );
            assert_eq!(
                has(declare::<Quat>(dialect), "float4"),
                align_of::<Quat>() == 16
            );
            assert_eq!(
                has(declare::<Vec2>(dialect), "float2"),
                align_of::<Vec2>() == 8
            );
        }
    }

    #[test]
    fn lanes_and_columns_go_in_order() {
        let floats = [1.0, 2.0, 3.0, 4.0];
        assert_floats(Vec4::from_array(floats), &floats);
        assert_floats(Quat::from_array(floats), &floats);
        assert_floats(Mat2::from_cols_array(&floats), &floats);
        let hidden_lane_differs = bytemuck::cast_slice(&floats);
        assert_eq!(unpack(hidden_lane_differs), Ok(Vec3A::new(1.0, 2.0, 3.0)));
    }

    #[test]
    fn the_padding_of_an_affine_transform_arrives_as_zeros() {
        let mut storage = MaybeUninit::<Affine2>::uninit();
        // SAFETY: the storage has room for one value.
        unsafe { storage.as_mut_ptr().write_bytes(0xee, 1) };
        // SAFETY: any bytes are a valid `Affine2`.
        let affine = unsafe { storage.assume_init_mut() };
        affine.matrix2 = Mat2::from_cols_array(&[1.0, 2.0, 3.0, 4.0]);
        affine.translation = Vec2::new(5.0, 6.0);
        let floats = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0, 0.0, 0.0];
        let bytes = &bytemuck::cast_slice(&floats)[..size_of::<Affine2>()];
        assert_eq!(packed(affine), bytes);
        assert_eq!(unpack(bytes), Ok(*affine));
    }
}

mod nalgebra_types {
    use nalgebra::{Isometry3, Matrix2x3, Point3, SVector, Similarity3, Vector2, Vector3};

    use super::*;

    #[test]
    fn short_columns_have_lanes_and_other_matrices_have_data() {
        assert_declares::<Vector3<f32>>(Dialect::Cuda, "typedef float3 Vector3_f32;");
        assert_declares::<Point3<f32>>(Dialect::Cuda, "typedef float3 Point_f32_3;");
        assert_declares::<Vector2<i32>>(Dialect::OpenCl, "int x, y;");
        assert_declares::<Vector2<bool>>(Dialect::OpenCl, "uchar y;");
        assert_declares::<SVector<f32, 6>>(Dialect::OpenCl, "float data[6];");
        assert_declares::<Matrix2x3<f32>>(Dialect::OpenCl, "float data[3][2];");
        assert_declares::<Isometry3<f32>>(Dialect::Cuda, "float3 translation;");
    }

    #[test]
    fn a_matrix_goes_column_by_column() {
        let matrix = Matrix2x3::new(1.0_f32, 3.0, 5.0, 2.0, 4.0, 6.0);
        assert_floats(matrix, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    }

    #[test]
    fn private_fields_lie_where_they_are_described() {
        let floats = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
        let similarity: Similarity3<f32> = unpack(bytemuck::cast_slice(&floats)).unwrap();
        assert_eq!(similarity.isometry.rotation.coords.w, 4.0);
        assert_eq!(similarity.isometry.translation.vector.x, 5.0);
        assert_eq!(similarity.scaling(), 8.0);
        assert_eq!(packed(&similarity), bytemuck::cast_slice(&floats));
    }

    #[test]
    fn elements_keep_their_own_rules() {
        let error = unpack::<Vector2<bool>>(&[1, 2]).unwrap_err();
        assert!(error.to_string().contains("holds 2"), "{error}");
        let padded = Vector2::new((1_u8, 0x0202_u16), (3, 0x0404));
        assert_eq!(packed(&padded), packed(&[padded[0], padded[1]]));
    }
}

#[test]
fn a_complex_number_has_re_and_im() {
    use num_complex::Complex;

    assert_floats(Complex::new(1.0_f32, 2.0), &[1.0, 2.0]);
    assert_declares::<Complex<f64>>(Dialect::Cuda, "double im;");
}
