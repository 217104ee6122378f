//! Opaque parameters, members and types, of which only the size and the alignment are compared.

use bytemuck::{Pod, Zeroable};
use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel, Options};

use super::{check_kernel, check_struct, compilers, differs, load, spelled};
use crate::harness::{Outcome, refused};

tests![
    opaque_bytes_reach_the_kernel,
    size_alignment_and_place_are_still_checked,
    an_opaque_check_vouches_for_no_other_signature,
];

const BLOCK: &str = "typedef struct { ushort scale; uchar quants[2]; } block;";

/// As large and as aligned as a `block`, and not `DeviceCopy`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Words([u16; 2]);

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[device_copy(opaque)]
#[repr(transparent)]
struct Sealed<T>(T);

fn opaque_bytes_reach_the_kernel(context: &Context) -> Outcome {
    structs! { Outer { tag: u8, #[device_copy(opaque)] inner: Words } }
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Sum<'a> {
        out: GlobalMut<'a, i32>,
        #[device_copy(opaque)]
        viewed: Global<'a, [u16; 2]>,
        #[device_copy(opaque)]
        value: Words,
        member: Outer,
        whole: Global<'a, Sealed<Words>>,
    }
    let source = format!(
        "{BLOCK} typedef struct {{ uchar tag; block inner; }} outer;
        kernel void test(global int *out, global const block *viewed, block value, outer member,
                         global const block *whole) {{
            out[0] = viewed[1].scale;
            out[1] = value.quants[1];
            out[2] = member.inner.scale + member.tag;
            out[3] = whole->quants[0];
        }}"
    );
    let mut out = context.buffer(4)?;
    let viewed = context.buffer_from(&[[1, 2], [300, 4]])?;
    let whole = context.buffer_from(&[Sealed(Words([0, 0x0909]))])?;
    let sum = Sum {
        out: out.view_mut(),
        viewed: viewed.view(),
        value: Words([0, 0x0505]),
        member: Outer {
            tag: 7,
            inner: Words([600, 0]),
        },
        whole: whole.view(),
    };
    load::<Sum>(context, &source, &Options::new())?.launch(&context.queue()?, 1, sum)?;
    assert_eq!(out.to_vec()?, [300, 5, 607, 9]);
    Ok(())
}

fn size_alignment_and_place_are_still_checked(context: &Context) -> Outcome {
    structs! { Outer { tag: u16, #[device_copy(opaque)] inner: Words } }
    type To<'a, T> = (GlobalMut<'a, Sealed<T>>,);
    for compiler in compilers(context)? {
        let pointer = "global block *p";
        check_kernel::<To<Words>>(&compiler, BLOCK, pointer)?;
        differs(
            check_kernel::<To<[u16; 3]>>(&compiler, BLOCK, pointer),
            "0",
            &["size"],
        );
        differs(
            check_kernel::<To<u32>>(&compiler, BLOCK, pointer),
            "0",
            &["alignment"],
        );
        check_kernel::<(Sealed<[u32; 1]>,)>(&compiler, "", "float x")?;
        differs(
            check_kernel::<(Sealed<u64>,)>(&compiler, BLOCK, pointer),
            "0",
            &[],
        );
        let read_only = check_kernel::<(Global<Sealed<Words>>,)>(&compiler, BLOCK, pointer);
        differs(read_only, "0", &["const"]);

        let check = |members: &str| {
            check_struct::<Outer>(
                &compiler,
                &format!("{BLOCK} typedef struct {{ {members} }} S;"),
            )
        };
        check("ushort tag; short inner[2];")?;
        differs(check("ushort tag; block other;"), "inner", &[]);
        differs(
            check("ushort tag; uchar inner[4];"),
            "inner",
            &["alignment"],
        );
        refused(check("block inner; ushort tag;"), &["offset"]);
    }
    Ok(())
}

fn an_opaque_check_vouches_for_no_other_signature(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Opaque<'a> {
        #[device_copy(opaque)]
        p: GlobalMut<'a, u32>,
    }
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Open<'a> {
        p: GlobalMut<'a, u32>,
    }
    let source = "typedef struct { float x; } real;
                  kernel void test(global real *p) { p->x = 1; }";
    let options = Options::new();
    let _kept = load::<Opaque>(context, source, &options)?;
    differs(load::<Open>(context, source, &options), "p", &[]);

    let source = spelled(context.device().dialect(), source);
    let binary = context
        .compiler()
        .binary::<Opaque>(&source, "test", &options)?;
    // SAFETY: the kernel is never launched.
    let open = unsafe { Kernel::<Open>::binary(context, &binary.bytes, &binary.symbol, &options) };
    refused(open, &["signature"]);
    // SAFETY: the kernel writes one element, and its one launch has one work-item and one element.
    let kernel =
        unsafe { Kernel::<Opaque>::binary(context, &binary.bytes, &binary.symbol, &options) }?;
    let mut out = context.buffer(1)?;
    kernel.launch(&context.queue()?, 1, Opaque { p: out.view_mut() })?;
    assert_eq!(out.to_vec()?, [1_f32.to_bits()]);
    Ok(())
}
