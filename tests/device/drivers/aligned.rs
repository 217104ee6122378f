//! Structs by value that are aligned to 32 bytes or more. PoCL before 7.0 would pass them in the
//! wrong place.

use devcopy::{Context, DeviceCopy, Dialect, GlobalMut, Kernel, Options};

use super::{load_existing, run_existing, spelled};
use crate::harness::{Outcome, is_simulator, load, refused, require};

tests![
    an_existing_kernel_gets_its_aligned_struct,
    an_aligned_functor_arrives,
    a_binary_gets_its_aligned_struct_or_is_refused,
];

#[derive(DeviceCopy)]
#[repr(C, align(32))]
struct Wide {
    words: [u32; 8],
}

/// `before` keeps `wide` away from the start of the stack, where it would be aligned by chance.
#[derive(DeviceCopy)]
#[repr(C)]
struct Arguments<'a> {
    out: GlobalMut<'a, u32>,
    before: Before,
    wide: Wide,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Before {
    words: [u32; 6],
}

const WORDS: [u32; 8] = [1, 2, 3, 4, 5, 6, 7, 8];

const TYPES: &str = "typedef struct __attribute__((aligned(32))) { uint words[8]; } Wide;
    typedef struct { uint words[6]; } Before;";

/// A kernel body of a size that the driver does not inline by itself.
const COPY: &str = "if (get_global_id(0) == 0) for (int i = 0; i < 8; i++) out[i] = wide.words[i];";

/// Without optimisation, PoCL misplaces the struct whatever the size of the kernel.
fn with_and_without_optimisation() -> [Options; 2] {
    [
        Options::new(),
        Options::new().flag(Dialect::OpenCl, "-cl-opt-disable"),
    ]
}

fn source() -> String {
    format!("{TYPES} kernel void test(global uint *out, Wide wide) {{ {COPY} }}")
}

fn an_existing_kernel_gets_its_aligned_struct(context: &Context) -> Outcome {
    for options in with_and_without_optimisation() {
        let kernel = load_existing(context, &source(), options.clone())?;
        assert_eq!(
            run_existing(&kernel, context, Wide { words: WORDS }, &[0; 8])?,
            WORDS
        );

        let source = format!(
            "{TYPES} kernel void test(global uint *out, Before before, Wide wide) {{ {COPY} }}"
        );
        let kernel = load_existing::<Arguments>(context, &source, options)?;
        let mut out = context.buffer(8)?;
        let arguments = Arguments {
            out: out.view_mut(),
            before: Before { words: [9; 6] },
            wide: Wide { words: WORDS },
        };
        kernel.launch(&context.queue()?, 16, arguments)?;
        assert_eq!(out.to_vec()?, WORDS);
    }
    Ok(())
}

fn an_aligned_functor_arrives(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        for (int i = 0; i < 8; i++) f->_0.ptr[i] = f->_1.words[i];
        f->_0.ptr[8] = (ulong)f % 32;
    }";
    for options in with_and_without_optimisation() {
        let kernel = load::<(GlobalMut<u32>, Wide)>(context, source, &options)?;
        let mut out = context.buffer(9)?;
        kernel.launch(
            &context.queue()?,
            1,
            (out.view_mut(), Wide { words: WORDS }),
        )?;
        assert_eq!(out.to_vec()?, [&WORDS[..], &[0]].concat());
    }
    Ok(())
}

fn a_binary_gets_its_aligned_struct_or_is_refused(context: &Context) -> Outcome {
    type Signature<'a> = (GlobalMut<'a, u32>, Wide);
    require(
        !is_simulator(context),
        "a driver that loads its own binaries",
    )?;
    let source = spelled(context, &source());
    // SAFETY: the driver wrote the binary, and one work-item writes the eight elements.
    let load = |bytes: &[u8], options: Options| unsafe {
        Kernel::<Signature>::binary(context, bytes, "test", &options.group(16))
    };
    let ours = context
        .compiler()
        .binary::<Signature>(&source, "test", &Options::new())?;
    let kernel = load(&ours.bytes, Options::new())?;
    assert_eq!(
        run_existing(&kernel, context, Wide { words: WORDS }, &[0; 8])?,
        WORDS
    );

    // A binary that was built for another kernel of the file does not have this kernel inlined. Nor
    // would a binary from another tool.
    let source = source + &spelled(context, " kernel void other(uint unused) {}");
    let foreign = context
        .compiler()
        .binary::<(u32,)>(&source, "other", &Options::new())?;
    let loaded = load(&foreign.bytes, Options::new().without_fingerprint());
    if (1..7).any(|major| {
        context
            .device()
            .platform()
            .contains(&format!("PoCL {major}."))
    }) {
        refused(loaded, &["`1`", "aligned to 32", "Compiler::binary"]);
    } else {
        assert_eq!(
            run_existing(&loaded?, context, Wide { words: WORDS }, &[0; 8])?,
            WORDS
        );
    }
    Ok(())
}
