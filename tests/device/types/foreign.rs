//! The types of glam, nalgebra and num-complex, in kernels and in the checks of existing code.

use devcopy::{Context, DeviceCopy, Dialect, Error, GlobalMut, Kernel, Options, Unpack};
use glam::{Affine2, Affine3A, IVec2, Mat3, Mat4, Quat, U8Vec3, Vec3, Vec3A, Vec4};
use nalgebra::{Matrix2x3, Point3, SVector, Similarity3};
use num_complex::Complex;

use crate::harness::{Outcome, load};

tests![
    a_kernel_reads_and_writes_every_member_by_name,
    they_match_the_natural_types_of_existing_code,
];

#[derive(Clone, Copy, DeviceCopy, Unpack, bytemuck::Zeroable)]
#[repr(C)]
struct Scene {
    colour: U8Vec3,
    cell: IVec2,
    position: Vec3,
    turn: Quat,
    normals: Mat3,
    camera: Mat4,
    flat: Affine2,
    pose: Affine3A,
    point: Point3<f32>,
    state: SVector<f32, 5>,
    matrix: Matrix2x3<f32>,
    similarity: Similarity3<f32>,
    wave: Complex<f32>,
}

/// The C expression and the Rust place of each number in a [`Scene`] that is a float.
fn floats(scene: &mut Scene) -> Vec<(String, &mut f32)> {
    let mut floats = Vec::new();
    macro_rules! add {
        ($path:expr, $names:expr, $places:expr) => {
            let paths = $names.into_iter().map(|name| format!("{}{name}", $path));
            floats.extend(paths.zip($places));
        };
    }
    let lanes = [".x", ".y", ".z", ".w"];
    macro_rules! vectors {
        ($($($member:ident).+: $lanes:literal),*) => {$(
            let path = [$(stringify!($member)),+].join(".");
            add!(path, lanes, AsMut::<[f32; $lanes]>::as_mut(&mut scene$(.$member)+));
        )*};
    }
    vectors!(
        position: 3, normals.x_axis: 3, normals.y_axis: 3, normals.z_axis: 3,
        camera.x_axis: 4, camera.y_axis: 4, camera.z_axis: 4, camera.w_axis: 4,
        flat.translation: 2, pose.translation: 3,
        pose.matrix3.x_axis: 3, pose.matrix3.y_axis: 3, pose.matrix3.z_axis: 3
    );
    let columns = ["x_axis.x", "x_axis.y", "y_axis.x", "y_axis.y"];
    add!("flat.matrix2.", columns, scene.flat.matrix2.as_mut());
    add!(
        "turn",
        lanes,
        bytemuck::cast_mut::<_, [f32; 4]>(&mut scene.turn)
    );
    add!("point", lanes, scene.point.iter_mut());
    add!(
        "state.data",
        (0..5).map(|row| format!("[{row}]")),
        scene.state.iter_mut()
    );
    let cells = (0..6).map(|cell| format!("[{}][{}]", cell / 2, cell % 2));
    add!("matrix.data", cells, scene.matrix.iter_mut());
    let isometry = &mut scene.similarity.isometry;
    let rotation = isometry.rotation.as_mut_unchecked();
    add!(
        "similarity.isometry.rotation",
        lanes,
        rotation.coords.iter_mut()
    );
    add!(
        "similarity.isometry.translation",
        lanes,
        isometry.translation.vector.iter_mut()
    );
    add!(
        "wave.",
        ["re", "im"],
        [&mut scene.wave.re, &mut scene.wave.im]
    );
    floats
}

fn a_kernel_reads_and_writes_every_member_by_name(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Scale<'a> {
        out: GlobalMut<'a, Scene>,
        scene: Scene,
    }

    // Each member has its own value and its own factor, so no two can be taken for each other.
    let mut scene: Scene = bytemuck::Zeroable::zeroed();
    scene.colour = U8Vec3::new(1, 2, 3);
    scene.cell = IVec2::new(-4, 5);
    let mut statements = String::new();
    for (number, (path, value)) in (1_u8..).zip(floats(&mut scene)) {
        *value = number.into();
        statements += &format!("out->{path} = f->scene.{path} * {number} + 1;\n");
    }
    let source = format!(
        "DEVCOPY_KERNEL(test) {{
            DEVCOPY_FUNCTOR(f);
            DEVCOPY_GLOBAL Scene *out = f->out.ptr;
            out->colour.x = f->scene.colour.z;
            out->cell.y = f->scene.cell.x;
            out->similarity.scaling = f->scene.similarity.scaling + 7;
            {statements}
        }}"
    );
    let mut out = context.buffer::<Scene>(1)?;
    let functor = Scale {
        out: out.view_mut(),
        scene,
    };
    load::<Scale>(context, &source, &Options::new())?.launch(&context.queue()?, 1, functor)?;

    let mut found = out.to_vec()?[0];
    assert_eq!(found.colour, U8Vec3::new(3, 0, 0));
    assert_eq!(found.cell, IVec2::new(0, -4));
    assert_eq!(found.similarity.scaling(), 7.0);
    for (number, (path, value)) in (1_u8..).zip(floats(&mut found)) {
        assert_eq!(*value, f32::from(number).powi(2) + 1.0, "{path}");
    }
    Ok(())
}

fn they_match_the_natural_types_of_existing_code(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Body {
        position: Vec3,
        velocity: nalgebra::Vector3<f32>,
        phase: Complex<f32>,
        normal: Vec3A,
        turn: Quat,
    }

    let is_cuda = context.device().dialect() == Dialect::Cuda;
    let (packed, padded) = match is_cuda {
        true => (
            "typedef float3 packed3;",
            "struct __align__(16) padded3 { float x, y, z; };",
        ),
        false => (
            "typedef struct { float x, y, z; } packed3;",
            "typedef float3 padded3;",
        ),
    };
    let (kernel, global) = match is_cuda {
        true => ("extern \"C\" __global__", ""),
        false => ("__kernel", "__global"),
    };
    let source = format!(
        "{packed} {padded}
        typedef struct {{ float re, im; }} phasor;
        typedef struct {{
            packed3 position, velocity; phasor phase; padded3 normal; float4 turn;
        }} body;
        {kernel} void gather({global} float4 *out, body b, float4 scale) {{
            out->x = b.position.z * scale.x;
            out->y = b.velocity.y * scale.y;
            out->z = b.phase.im * scale.z;
            out->w = (b.normal.x + b.turn.w) * scale.w;
        }}"
    );
    // SAFETY: the one launch has one work-item, and a view of one element.
    let gather =
        unsafe { Kernel::<(GlobalMut<Vec4>, Body, Vec4)>::existing(context, &source, "gather") }?;
    let body = Body {
        position: Vec3::new(0.0, 0.0, 1.0),
        velocity: nalgebra::Vector3::new(0.0, 2.0, 0.0),
        phase: Complex::new(0.0, 3.0),
        normal: Vec3A::new(4.0, 0.0, 0.0),
        turn: Quat::IDENTITY,
    };
    let mut out = context.buffer::<Vec4>(1)?;
    let scale = Vec4::new(1.0, 10.0, 100.0, 1000.0);
    gather.launch(&context.queue()?, 1, (out.view_mut(), body, scale))?;
    assert_eq!(out.to_vec()?, [Vec4::new(1.0, 20.0, 300.0, 5000.0)]);

    // `Vec3` has 12 bytes, so it does not match a vector that is padded to 16.
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Tip {
        normal: Vec3,
    }
    let source = format!("{padded} typedef struct {{ padded3 normal; }} tip;");
    let refusal = context.check_struct::<Tip>(&source, "tip");
    assert!(matches!(refusal, Err(Error::Mismatch(_))), "{refusal:?}");
    Ok(())
}
