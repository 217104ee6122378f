//! nalgebra's matrices of a fixed size, and the geometric types that are made of them.

use core::marker::PhantomData;

use nalgebra::{
    ArrayStorage, DualQuaternion, Isometry, Matrix4, Orthographic3, Perspective3, Point,
    Quaternion, Rotation, SMatrix, SVector, Scale, Similarity, Translation, Unit, Vector4,
};

use super::record::record;
use crate::layout::write::write_values;
use crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Param, Role, Scalar, Sink};
use crate::pack::{AnyBits, Unpack, UnpackError, check_length};

/// The parts of the description of an `SMatrix<T, R, C>`.
struct Parts<T, const R: usize, const C: usize>(PhantomData<T>);

impl<T: DeviceCopy, const R: usize, const C: usize> Parts<T, R, C> {
    const ELEMENT: Param = Param::of::<T>("T");
    const SHAPE: &'static [Param] = &[
        Self::ELEMENT,
        Param::constant("R", R as i128),
        Param::constant("C", C as i128),
    ];
    const LANES: &'static [Field] = &[
        Self::lane("x", 0),
        Self::lane("y", 1),
        Self::lane("z", 2),
        Self::lane("w", 3),
    ];
    const DATA: &'static [Field] = &[Field {
        name: "data",
        offset: 0,
        layout: match C {
            1 => <[T; R]>::LAYOUT,
            _ => <[[T; R]; C]>::LAYOUT,
        },
    }];

    const fn lane(name: &'static str, index: usize) -> Field {
        Field {
            name,
            offset: index * size_of::<T>(),
            layout: T::LAYOUT,
        }
    }

    /// A column of two to four elements has the lanes `x` to `w`. Any other matrix has `data`.
    const fn kind() -> Kind {
        let (base, params, fields) = match (R, C) {
            (2..=4, 1) => (
                ["Vector2", "Vector3", "Vector4"][R - 2],
                Self::SHAPE.split_at(1).0,
                Self::LANES.split_at(R).0,
            ),
            (_, 1) => ("SVector", Self::SHAPE.split_at(2).0, Self::DATA),
            _ => ("SMatrix", Self::SHAPE, Self::DATA),
        };
        let name = Name { base, params };
        match T::LAYOUT.kind {
            Kind::Scalar(element) if fields.len() > 1 && has_vectors(element) => Kind::Vector {
                name,
                element,
                lanes: R,
            },
            _ => Kind::Struct {
                name,
                fields,
                role: Role::Record,
            },
        }
    }
}

/// Whether both dialects have vectors of `scalar` that need no header or extension.
const fn has_vectors(scalar: Scalar) -> bool {
    !matches!(scalar, Scalar::Bool | Scalar::U128 | Scalar::I128) && !scalar.is_narrow_float()
}

// SAFETY: a matrix holds its columns as `[[T; R]; C]` in a public field. By the assertion it holds
// nothing else, so it is written as that array.
unsafe impl<T: DeviceCopy, const R: usize, const C: usize> DeviceCopy for SMatrix<T, R, C> {
    const LAYOUT: &'static Layout = &{
        assert!(size_of::<Self>() == size_of::<[[T; R]; C]>());
        Layout::of::<Self>(Parts::<T, R, C>::kind())
    };

    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        let _ = Self::LAYOUT;
        // SAFETY: the caller's ranges hold the matrix, which is `R * C` consecutive values.
        unsafe { write_values(this.cast::<T>(), R * C, out, sink) }
    }
}

impl<T: Unpack, const R: usize, const C: usize> Unpack for SMatrix<T, R, C> {
    // SAFETY: any valid elements make a valid matrix.
    const ANY_BITS: Option<AnyBits<Self>> = unsafe { AnyBits::of_parts(&[T::ANY_BITS.is_some()]) };

    #[inline]
    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
        check_length::<Self>(bytes)?;
        Unpack::unpack(bytes).map(|columns| Self::from_array_storage(ArrayStorage(columns)))
    }
}

const fn dimensions(count: usize) -> Param {
    Param::constant("D", count as i128)
}

// SAFETY: for each of these types, the listed fields are all that it has. A private field is the
// only field of its type, or follows the public ones under `repr(C)`. nalgebra makes each type from
// any fields in safe code, through a constructor named `unchecked` or through bytemuck.
record!(unsafe impl[T: nalgebra::Scalar, const D: usize] Point<T, D>
    as Transparent Point[Param::of::<T>("T"), dimensions(D)] { coords: SVector<T, D> });
record!(unsafe impl[T, const D: usize] Translation<T, D>
    as Transparent Translation[Param::of::<T>("T"), dimensions(D)] { vector: SVector<T, D> });
record!(unsafe impl[T, const D: usize] Scale<T, D>
    as Transparent Scale[Param::of::<T>("T"), dimensions(D)] { vector: SVector<T, D> });
record!(unsafe impl[T, const D: usize] Rotation<T, D>
    as Transparent Rotation[Param::of::<T>("T"), dimensions(D)] { matrix: SMatrix<T, D, D> = 0 });
record!(unsafe impl[T] Quaternion<T>
    as Transparent Quaternion[Param::of::<T>("T")] { coords: Vector4<T> });
record!(unsafe impl[T] Unit<T> as Transparent Unit[Param::of::<T>("T")] { value: T = 0 });
record!(unsafe impl[T] Perspective3<T>
    as Transparent Perspective3[Param::of::<T>("T")] { matrix: Matrix4<T> = 0 });
record!(unsafe impl[T] Orthographic3<T>
    as Transparent Orthographic3[Param::of::<T>("T")] { matrix: Matrix4<T> = 0 });
record!(unsafe impl[T] DualQuaternion<T> as Record DualQuaternion[Param::of::<T>("T")] {
    real: Quaternion<T>,
    dual: Quaternion<T>,
});
record!(unsafe impl[T, R, const D: usize] Isometry<T, R, D>
    as Record Isometry[Param::of::<T>("T"), dimensions(D)] {
    rotation: R,
    translation: Translation<T, D>,
});
record!(unsafe impl[T, R, const D: usize] Similarity<T, R, D>
    as Record Similarity[Param::of::<T>("T"), dimensions(D)] {
    isometry: Isometry<T, R, D>,
    scaling: T = size_of::<Isometry<T, R, D>>().next_multiple_of(align_of::<T>()),
});
