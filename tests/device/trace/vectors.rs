//! Vectors, and the types of glam, nalgebra and num-complex.

use devcopy::Context;
use devcopy::trace::{Sym, constant, types::Vector};
use devcopy::vector::{Char3, Float3, Float4, Uint16, cuda};
use proptest::prelude::*;

use super::{for_random, mapped};
use crate::harness::Outcome;

tests!(vectors_work_lane_by_lane);

/// Small whole numbers, with which float arithmetic is exact in any order.
fn numbers<const N: usize>() -> impl Strategy<Value = Vec<[f32; N]>> {
    let number = (-9_i8..10).prop_map(f32::from);
    prop::collection::vec(prop::array::uniform(number), 20)
}

fn vectors_work_lane_by_lane(context: &Context) -> Outcome {
    type Input = (Float3, cuda::Float3, Uint16);
    type Output = (Float3, Float4, Char3, Uint16);
    let scale = Uint16::from(std::array::from_fn(|lane| lane as u32));
    for_random(
        1,
        (numbers::<6>(), any::<[u32; 16]>()),
        |(numbers, words)| {
            let input = |&[a, b, c, d, e, f]: &[f32; 6]| -> Input {
                ([a, b, c].into(), [d, e, f].into(), words.into())
            };
            let inputs: Vec<_> = numbers.iter().map(input).collect();
            let results = mapped::<_, Output>(context, &inputs, |(mut a, b, words)| {
                a.y += b.z;
                a -= 1.0;
                let summary = [a.dot(b), (2.0 * b).sum(), a.length_squared(), (b.x * a)[2]];
                let clamped = (-b).max(a).min(3.0).abs().cast::<i8>();
                (
                    a.cross(b),
                    Vector(summary),
                    clamped,
                    !words * constant(scale) % 1000,
                )
            })?;
            for ([x, y, z, d, e, f], result) in numbers.into_iter().zip(results) {
                let [a, b, c] = [x - 1.0, y + f - 1.0, z - 1.0];
                let cross = [b * f - c * e, c * d - a * f, a * e - b * d];
                let summary = [
                    a * d + b * e + c * f,
                    2.0 * (d + e + f),
                    a * a + b * b + c * c,
                    d * c,
                ];
                let clamped =
                    [(a, d), (b, e), (c, f)].map(|(a, b)| (-b).max(a).min(3.0).abs() as i8);
                let words =
                    std::array::from_fn(|lane| (!words[lane]).wrapping_mul(lane as u32) % 1000);
                let expected: Output = (cross.into(), summary.into(), clamped.into(), words.into());
                assert_eq!(result, expected);
            }
            Ok(())
        },
    )
}

#[cfg(feature = "glam")]
tests!(glam_agrees_with_the_host);

#[cfg(feature = "glam")]
fn glam_agrees_with_the_host(context: &Context) -> Outcome {
    use glam::{Affine3A, IVec2, Mat2, Mat3A, Mat4, Quat, Vec3, Vec3A, Vec4};

    type Input = (Mat4, Mat2, Affine3A, Quat, Vec3);
    type Output = (Mat4, Vec4, Mat2, IVec2, Vec3A, Quat, [Vec3; 2], f32);
    let turn = Quat::from_rotation_x(0.5) * Quat::from_rotation_y(2.0);
    for_random(1, numbers::<16>(), |numbers| {
        let input = |all: &[f32; 16]| -> Input {
            let affine = Affine3A {
                matrix3: Mat3A::from_cols_slice(&all[1..]),
                translation: Vec3A::from_slice(&all[10..]),
            };
            let small = Mat2::from_cols_slice(&all[3..]);
            let point = Vec3::new(all[15], all[14], 0.5);
            (
                Mat4::from_cols_array(all),
                small,
                affine,
                Quat::from_slice(all),
                point,
            )
        };
        let inputs: Vec<_> = numbers.iter().map(input).collect();
        let results = mapped::<_, Output>(context, &inputs, |(m, mut small, affine, q, p)| {
            small[(0, 1)] = m[(3, 2)];
            let unit = constant(turn * 3.0).normalize();
            (
                m * m.transpose() - m * 2.0,
                m * Vector([p.x, p.y, p.z, q.w]),
                -small + 0.5 * small,
                small.row(1).cast(),
                affine.transform_point(p),
                q * (q + constant(Quat::from_xyzw(1.0, 2.0, 3.0, 4.0))).conjugate(),
                [unit * p, p.normalize()],
                p.length(),
            )
        })?;
        for ((m, mut small, affine, q, p), got) in inputs.into_iter().zip(results) {
            small.y_axis.x = m.z_axis.w;
            assert_eq!(got.0, m * m.transpose() - m * 2.0);
            assert_eq!(got.1, m * p.extend(q.w));
            assert_eq!((got.2, got.3), (small * -0.5, small.row(1).as_ivec2()));
            assert_eq!(got.4, affine.transform_point3a(p.into()));
            assert_eq!(
                got.5,
                q * (q + Quat::from_xyzw(1.0, 2.0, 3.0, 4.0)).conjugate()
            );
            assert!(got.6[0].abs_diff_eq(turn * p, 1e-4), "{got:?}");
            assert!(got.6[1].abs_diff_eq(p.normalize(), 1e-5), "{got:?}");
            assert!((got.7 - p.length()).abs() < 1e-5, "{got:?}");
        }
        Ok(())
    })
}

#[cfg(all(feature = "nalgebra", feature = "num-complex"))]
tests!(nalgebra_and_num_complex_agree_with_the_host);

#[cfg(all(feature = "nalgebra", feature = "num-complex"))]
fn nalgebra_and_num_complex_agree_with_the_host(context: &Context) -> Outcome {
    use nalgebra::{
        DualQuaternion, Isometry2, Point2, Quaternion, SMatrix, SVector, Similarity2, Unit, Vector2,
    };
    use num_complex::Complex;

    type Z = Complex<f32>;
    type Input = (
        SMatrix<f32, 2, 5>,
        SVector<f32, 5>,
        Vector2<Z>,
        Isometry2<f32>,
    );
    type Output = (Vector2<f32>, Point2<f32>, [Z; 5], Quaternion<f32>, [f32; 3]);
    let dual = DualQuaternion {
        real: Quaternion::new(1.0, 2.0, 3.0, 4.0),
        dual: Quaternion::new(5.0, 6.0, 7.0, 8.0),
    };
    for_random(1, numbers::<16>(), |numbers| {
        let input = |all: &[f32; 16]| -> Input {
            let isometry = Isometry2 {
                rotation: Unit::new_unchecked(Z::i()),
                translation: [all[0], all[1]].into(),
            };
            (
                SMatrix::from_column_slice(&all[..10]),
                SVector::from_column_slice(&all[10..15]),
                Vector2::new(Z::new(all[0], all[1]), Z::new(all[15], 0.5)),
                isometry,
            )
        };
        let inputs: Vec<_> = numbers.iter().map(input).collect();
        let parts = [1.0_f32, 0.0, 0.0, 0.0, 3.0];
        let similarity: Similarity2<f32> = devcopy::unpack(bytemuck::bytes_of(&parts))?;
        let results = mapped::<_, Output>(context, &inputs, |(m, v, z, isometry)| {
            let (real, dual) = constant(dual);
            let (_, scaling) = constant(similarity);
            let polar = Sym::<Z>::from_polar(z.y.norm(), z.y.arg());
            (
                m * v * scaling,
                isometry.transform_point(m.column(4)),
                [
                    z.dot(z),
                    2.0 * z.x.conj() - z.y,
                    z.x / z.y,
                    polar,
                    (z.y / 9.0).exp(),
                ],
                real - dual * v[0],
                [z.x.norm_sqr(), real.x, real.w],
            )
        })?;
        for ((m, v, z, isometry), got) in inputs.into_iter().zip(results) {
            let shift = isometry.translation.vector;
            assert_eq!(got.0, m * v * 3.0);
            assert_eq!(got.1, Point2::new(shift.x - m[(1, 4)], shift.y + m[(0, 4)]));
            let (sin, cos) = (z.y.im / 9.0).sin_cos();
            let exp = Z::new(cos, sin) * (z.y.re / 9.0).exp();
            let expected = [z.dot(&z), 2.0 * z.x.conj() - z.y, z.x / z.y, z.y, exp];
            for (got, expected) in got.2.into_iter().zip(expected) {
                assert!(
                    (got - expected).norm_sqr() < 1e-8,
                    "{got:?} is not {expected:?}"
                );
            }
            assert_eq!(got.3.coords, dual.real.coords - dual.dual.coords * v[0]);
            assert_eq!(got.4, [z.x.norm_sqr(), 2.0, 1.0]);
        }
        Ok(())
    })
}
