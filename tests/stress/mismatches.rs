//! Finding and explaining a mismatch takes two passes of the compiler at most.

use devcopy::{Compiler, Context, DeviceCopy, Dialect, Error, Global, Options};

use crate::harness::{Outcome, is_cuda_checked, refused, require};
use crate::layer::layer;

tests![alone:
    one_probe_explains_a_struct,
    one_probe_explains_a_kernel,
    one_probe_finds_which_ignored_fields_are_vectors,
    another_enum_with_like_constants_costs_no_probe,
    more_missing_members_than_a_log_holds_are_found,
];

/// Pieces of a source, each with the text that replaces it.
type Edits<'a> = &'a [(&'a str, &'a str)];

macro_rules! structs {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* })*) => {$(
        #[derive(DeviceCopy)]
        #[repr(C)]
        struct $name { $($(#[$meta])* $field: $type),* }
    )*};
}

structs! {
    Leaf { flag: i8, length: i32 }
    Middle { id: i32, left: Leaf, right: [Leaf; 2] }
    Root { id: i32, middle: Middle, scale: f32 }
}

/// Matches `Root`. Several structs have members of the same name, and PoCL renames `length`.
const TYPES: &str = "\
    struct left { signed char flag; int length; };
    struct right { signed char flag; int length; };
    struct middle { int id; struct left left; struct right right[2]; };
    typedef struct { int id; struct middle middle; float scale; } S;\n";

/// The device's compiler, and NVRTC too if `DEVCOPY_CHECK_CUDA` is on.
fn compilers(context: &Context) -> Outcome<Vec<Compiler>> {
    let mut compilers = vec![context.compiler()];
    if is_cuda_checked() {
        compilers.push(Compiler::cuda(80)?);
    }
    Ok(compilers)
}

/// Runs `check`, which must find a mismatch at `field` and say `words`. Returns the number of all
/// its builds, and the number of probes among them.
#[track_caller]
fn count(check: impl FnOnce() -> Result<(), Error>, field: &str, words: &str) -> [usize; 2] {
    let counts = || {
        let layer = layer();
        [layer.builds, layer.probes]
    };
    let before = counts();
    let error = refused(check(), &[words]);
    let after = counts();
    let is_there = matches!(&error, Error::Mismatch(found) if found.field == field);
    assert!(is_there, "expected a mismatch at `{field}`, but: {error}");
    [after[0] - before[0], after[1] - before[1]]
}

fn one_probe_explains_a_struct(context: &Context) -> Outcome {
    let left = "left { signed char flag; int length;";
    let right = "right { signed char flag; int length;";
    #[rustfmt::skip]
    let mistakes: &[(Edits, &str, &str)] = &[
        (&[("float scale", "int scale")], "scale", "C has `int`"),
        (&[(right, "right { signed char flag; float length;")], "middle.right.length", "`float`"),
        (&[(left, "left { int length; signed char flag;")], "middle.left.flag", "comes later"),
        (&[("struct left left", "long left")], "middle.left", "C has `long`"),
        (&[("struct right right[2]", "struct right right")], "middle.right", "right`"),
        (&[("struct middle middle", "int middle")], "middle", "C has `int`"),
        (&[("float scale", "float scales")], "scale", "no member `scale`"),
        (&[("middle { int id;", "middle { int key;")], "middle.id", "no member `id`"),
        (&[("middle middle", "middle muddle")], "middle", "no member `middle`"),
        (&[(right, "right { signed char flag; int size;")], "middle.right.length", "no member"),
        (&[("length", "extent"), ("scale", "x")], "middle.left.length", "no member `length`"),
        (&[("struct left left", "struct { int a, b; } left")], "middle.left.flag", "no member"),
        // The fault lies in a member whose name another struct lacks.
        (&[("struct { int id", "struct { float id"), ("e { int id", "e { int key")], "id", "float"),
        (&[(right, "right { signed char flag, more; int length;")], "middle.right", "padding"),
        (&[("} S;", "} S __attribute__((aligned(16)));")], "", "`repr(align(16))`"),
    ];
    for compiler in compilers(context)? {
        let check = |source: &str| compiler.check_struct::<Root>(source, "S", &Options::new());
        check(TYPES)?;
        for &(edits, field, words) in mistakes {
            let edit = |text: String, &(from, to): &(&str, &str)| text.replace(from, to);
            let source = edits.iter().fold(TYPES.into(), edit);
            let counted = count(|| check(&source), field, words);
            assert!(counted[0] <= 2, "{compiler:?}: {edits:?}: {counted:?}");
        }
    }
    Ok(())
}

fn one_probe_explains_a_kernel(context: &Context) -> Outcome {
    for compiler in compilers(context)? {
        let (kernel, global) = match compiler.dialect() {
            Dialect::OpenCl => ("kernel", "global"),
            Dialect::Cuda => ("__global__", ""),
        };
        for (parameters, field, words) in [
            ("S all, struct left one", "0", "takes a value"),
            ("@ const S *all, @ struct left *one", "1", "takes a pointer"),
            ("@ const S *all, long one", "1", "long"),
            ("@ const S *all, struct middle one", "1.flag", "no member"),
            ("@ const S *all", "", "parameter count"),
            (
                "@ const S *all, struct left one, int n",
                "",
                "parameter count",
            ),
        ] {
            let parameters = parameters.replace('@', global);
            let source = format!("{TYPES}{kernel} void test({parameters}) {{}}");
            let options = Options::new();
            let check = || compiler.check_kernel::<(Global<Root>, Leaf)>(&source, "test", &options);
            // The compiler's description of the parameters may make a probe needless.
            let [_, probes] = count(check, field, words);
            assert!(probes <= 1, "{compiler:?}: {parameters}: {probes}");
        }
    }
    Ok(())
}

fn one_probe_finds_which_ignored_fields_are_vectors(context: &Context) -> Outcome {
    structs! {
        Gaps { #[device_ignore] cache: u32, id: i32, #[device_ignore] more: u32, flag: i8 }
    }
    let source = |last: &str| {
        format!("typedef struct {{ short2 x; int id; short2 y; signed char {last}; }} S;")
    };
    for compiler in compilers(context)? {
        let check = |last| compiler.check_struct::<Gaps>(&source(last), "S", &Options::new());
        assert!(count(|| check("flag, more"), "", "padding")[0] <= 2);
        let before = layer().builds;
        check("flag")?;
        let builds = layer().builds - before;
        assert!(builds <= 2, "{compiler:?}: {builds}");
    }
    Ok(())
}

fn another_enum_with_like_constants_costs_no_probe(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(u32)]
    #[expect(dead_code, reason = "only the type is checked")]
    enum Clip {
        Gamut,
        Luminance,
    }
    structs! { Preview { mode: Clip } }
    require(context.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    let source = "enum norm { NORM_LUMINANCE = 7, NORM_GAMUT = 8 };
        enum preview { PREVIEW_GAMUT, PREVIEW_LUMINANCE };
        #if IS_ENUM
        typedef enum preview mode_t;
        #else
        typedef unsigned mode_t;
        #endif
        typedef struct { mode_t mode; } S;";
    let compiler = context.compiler();
    let options = |is_enum| Options::new().define("IS_ENUM", is_enum);
    let before = layer().probes;
    compiler.check_struct::<Clip>(source, "mode_t", &options(1))?;
    compiler.check_struct::<Preview>(source, "S", &options(1))?;
    let after = layer().probes;
    assert_eq!(after, before);

    // A branch that is not taken does not make the type an enum.
    let check = || compiler.check_struct::<Preview>(source, "S", &options(0));
    count(check, "mode", "NORM_GAMUT");
    Ok(())
}

/// Some compilers give up after twenty errors.
fn more_missing_members_than_a_log_holds_are_found(context: &Context) -> Outcome {
    type Four<T> = (T, T, T, T);
    let source = "struct a { int _0, _1, _2, x; };
        struct b { struct a _0, _1, _2, _3; };
        struct c { struct b _0, _1, _2, _3; };
        typedef struct { struct c _0, _1, _2, _3; } S;";
    for compiler in compilers(context)? {
        let check =
            || compiler.check_struct::<Four<Four<Four<Four<i32>>>>>(source, "S", &Options::new());
        count(check, "0.0.0.3", "no member `_3`");
    }
    Ok(())
}
