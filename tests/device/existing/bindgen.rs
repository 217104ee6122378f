//! Structs in the form that bindgen gives them, with only the derives added.

#![allow(non_camel_case_types, reason = "bindgen keeps the names of C")]

use devcopy::{Context, DeviceCopy, Dialect, GlobalMut, Options, Unpack};

use super::{compiler, is_cuda, load};
use crate::harness::{Outcome, require};

tests![
    padding_and_anonymous_members_run,
    bit_fields_bases_and_empty_classes_run
];

macro_rules! derived {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, DeviceCopy, Unpack)]
        #[repr(C)]
        $item
    )*};
}

derived! {
    #[repr(align(16))]
    struct vec4 { x: f32, y: f32, z: f32, w: f32 }
    #[repr(align(16))]
    struct hit {
        tag: u32,
        __bindgen_padding_0: u64,
        at: vec4,
        __bindgen_anon_1: hit__bindgen_ty_1,
        __bindgen_anon_2: hit__bindgen_ty_2,
    }
    // bindgen also writes the field `shorter`, which would not fill the union.
    union hit__bindgen_ty_1 { distance: f32, steps: u32 }
    struct hit__bindgen_ty_2 { row: i16, column: i16 }

    struct __BindgenBitfieldUnit<Storage> { storage: Storage }
    struct empty { _address: u8 }
    struct base { id: i32 }
    struct ray {
        _base: base,
        none: empty,
        count: u32,
        _bitfield_align_1: [u8; 0],
        _bitfield_1: __BindgenBitfieldUnit<[u8; 1]>,
        __bindgen_padding_0: [u8; 3],
    }
}

fn padding_and_anonymous_members_run(context: &Context) -> Outcome {
    let source = "
        typedef struct __attribute__((aligned(16))) { float x, y, z, w; } vec4;
        typedef struct {
            uint tag;
            vec4 at;
            union { float distance; uint steps; uchar shorter; };
            struct { short row, column; };
        } hit;
        kernel void test(global hit *hits, hit one) {
            hits[0].tag += one.tag;
            hits[0].at.w = one.at.y;
            hits[0].steps += one.steps + one.column;
        }";
    let one = hit {
        tag: 3,
        __bindgen_padding_0: u64::MAX,
        at: vec4 {
            x: 0.0,
            y: 2.5,
            z: 0.0,
            w: 0.0,
        },
        __bindgen_anon_1: hit__bindgen_ty_1 { steps: 10 },
        __bindgen_anon_2: hit__bindgen_ty_2 {
            row: 1,
            column: 200,
        },
    };
    let kernel = load::<(GlobalMut<hit>, hit)>(context, source, &Options::new())?;
    let mut hits = context.buffer_from(&[one])?;
    kernel.launch(&context.queue()?, 1, (hits.view_mut(), one))?;
    let found = hits.to_vec()?[0];
    // SAFETY: any bytes are a valid `u32`, and both fields fill the union.
    let steps = unsafe { found.__bindgen_anon_1.steps };
    assert_eq!((found.tag, found.at.w, steps), (6, 2.5, 220));
    assert_eq!(found.__bindgen_padding_0, 0);
    Ok(())
}

fn bit_fields_bases_and_empty_classes_run(context: &Context) -> Outcome {
    type Arguments<'a> = (GlobalMut<'a, ray>, ray);
    let source = "
        struct empty {};
        struct base { int id; };
        struct ray : base { empty none; unsigned count; unsigned kind : 3, done : 1; };
        extern \"C\" __global__ void test(ray *rays, ray one) {
            rays->id += one.id;
            rays->count = one.kind;
            rays->done = 1;
        }";
    let options = Options::new();
    compiler(context, Dialect::Cuda)?.check_kernel::<Arguments>(source, "test", &options)?;
    require(
        is_cuda(context),
        "CUDA to run the kernel, which has passed its checks",
    )?;

    let one = ray {
        _base: base { id: 4 },
        none: empty { _address: 0 },
        count: 0,
        _bitfield_align_1: [],
        _bitfield_1: __BindgenBitfieldUnit { storage: [5] },
        __bindgen_padding_0: [0xff; 3],
    };
    let mut rays = context.buffer_from(&[one])?;
    let kernel = load::<Arguments>(context, source, &options)?;
    kernel.launch(&context.queue()?, 1, (rays.view_mut(), one))?;
    let found = rays.to_vec()?[0];
    assert_eq!(
        (found._base.id, found.count, found._bitfield_1.storage),
        (8, 5, [13])
    );
    Ok(())
}
