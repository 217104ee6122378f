//! Sources that compilers accept with a warning, cannot find, or crash on.

use devcopy::{Context, DeviceCopy, Dialect, Error, GlobalMut, Limit, Options, Transport};

use crate::harness::{Outcome, is_simulator, load, refused, require};

tests![
    a_pointer_to_the_wrong_struct_does_not_build,
    an_include_folder_may_have_a_space_in_its_name,
    an_expression_at_the_limit_builds_from_a_small_stack,
    a_longer_expression_is_refused,
    macros_may_make_a_longer_expression,
    a_table_or_a_comment_is_no_expression,
    a_functor_of_any_size_and_alignment_travels_as_words,
];

/// Runs one work-item of a kernel whose body is `body`, in which `x` is 3, and returns what it
/// leaves in `x`.
fn evaluate(context: &Context, before: &str, body: &str, options: &Options) -> Result<u32, Error> {
    let source = format!(
        "{before}\nDEVCOPY_KERNEL(test) {{ \
         DEVCOPY_FUNCTOR(f); uint x = *f->ptr; {body} *f->ptr = x; }}"
    );
    let kernel = load::<GlobalMut<u32>>(context, &source, options)?;
    let mut x = context.buffer_from(&[3])?;
    kernel.launch(&context.queue()?, 1, x.view_mut())?;
    Ok(x.to_vec()?[0])
}

mod gravity {
    #[derive(devcopy::DeviceCopy)]
    #[repr(C)]
    pub struct Params {
        pub scale: u32,
        pub offset: u32,
    }
}

mod drag {
    #[derive(devcopy::DeviceCopy)]
    #[repr(C)]
    pub struct Params {
        pub offset: u32,
        pub scale: u32,
    }
}

fn a_pointer_to_the_wrong_struct_does_not_build(context: &Context) -> Outcome {
    type Step<'a> = (GlobalMut<'a, u32>, gravity::Params, drag::Params);
    let source = |second: &str| {
        format!(
            "DEVCOPY_FN uint gravity(DEVCOPY_ARG const Params *p) {{ return p->scale; }}
            DEVCOPY_FN uint drag(DEVCOPY_ARG const {second} *p) {{ return p->scale; }}
            DEVCOPY_KERNEL(test) {{
                DEVCOPY_FUNCTOR(f);
                *f->_0.ptr = gravity(&f->_1) + drag(&f->_2);
            }}"
        )
    };
    for flag in ["", "-w"] {
        let options = Options::new().flag(Dialect::OpenCl, flag);
        refused(
            load::<Step>(context, &source("Params"), &options),
            &["does not build", "Params_2"],
        );
    }
    let kernel = load::<Step>(context, &source("Params_2"), &Options::new())?;
    let mut out = context.buffer(1)?;
    let step = (
        out.view_mut(),
        gravity::Params {
            scale: 10,
            offset: 1,
        },
        drag::Params {
            scale: 100,
            offset: 2,
        },
    );
    kernel.launch(&context.queue()?, 1, step)?;
    assert_eq!(out.to_vec()?, [110]);
    Ok(())
}

fn an_include_folder_may_have_a_space_in_its_name(context: &Context) -> Outcome {
    let folder = std::env::temp_dir().join(format!("devcopy my headers {}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("gain.h"), "#define GAIN 7\n")?;
    let x = evaluate(
        context,
        "#include \"gain.h\"",
        "x *= GAIN;",
        &Options::new().include(&folder),
    );
    std::fs::remove_dir_all(folder)?;
    assert_eq!(x?, 21);
    Ok(())
}

fn sum_of(terms: usize) -> String {
    format!("x = {};", vec!["x"; terms].join(" + "))
}

fn an_expression_at_the_limit_builds_from_a_small_stack(context: &Context) -> Outcome {
    let x = std::thread::scope(|scope| {
        let small = std::thread::Builder::new().stack_size(1 << 20);
        small
            .spawn_scoped(scope, || {
                evaluate(context, "", &sum_of(32_768), &Options::new())
            })
            .map(|it| it.join())
    });
    assert_eq!(x?.expect("the load returns")?, 3 * 32_768);
    Ok(())
}

fn a_longer_expression_is_refused(context: &Context) -> Outcome {
    let commas = format!("{};", vec!["x"; 100_000].join(", "));
    for body in [
        sum_of(32_769),
        sum_of(100_000),
        format!("x = {}x;", "~".repeat(100_000)),
        commas,
    ] {
        let error = refused(
            evaluate(context, "", &body, &Options::new()),
            &["32768", "several statements"],
        );
        assert!(matches!(
            error,
            Error::OverLimit {
                limit: Limit::ExpressionLength,
                ..
            }
        ));
    }
    Ok(())
}

fn macros_may_make_a_longer_expression(context: &Context) -> Outcome {
    let before = "#define TEN(a) a + a + a + a + a + a + a + a + a + a";
    assert_eq!(
        evaluate(
            context,
            before,
            "x = TEN(TEN(TEN(TEN(TEN(x)))));",
            &Options::new()
        )?,
        300_000
    );
    Ok(())
}

fn a_table_or_a_comment_is_no_expression(context: &Context) -> Outcome {
    let space = "\n#ifdef DEVCOPY_CUDA\n__device__ const\n#else\nconstant\n#endif\n";
    let entries: Vec<_> = (0..40_000)
        .map(|entry| format!("-{}", entry % 100))
        .collect();
    let before = format!(
        "/* {} */ {space} signed char table[] = {{{}}};",
        "=".repeat(40_000),
        entries.join(", ")
    );
    let in_macro = format!(
        "#define ENTRIES {}\ntypedef signed char entry; {space} entry table[] = {{ENTRIES}};",
        entries.join(", \\\n")
    );
    for before in [before, in_macro] {
        assert_eq!(
            evaluate(context, &before, "x = -table[39990 + x];", &Options::new())?,
            93
        );
    }
    Ok(())
}

/// Intel's GPU compiler accepts functors of these sizes only as arrays of words. `scripts/compile`
/// passes these sources to that compiler.
fn a_functor_of_any_size_and_alignment_travels_as_words(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, packed)]
    struct Bytes<'a, const N: usize> {
        out: GlobalMut<'a, u32>,
        bytes: [u8; N],
    }

    fn check<const N: usize>(context: &Context) -> Outcome {
        let source = "DEVCOPY_KERNEL(test) {
            DEVCOPY_FUNCTOR(f);
            f->_0.ptr[global_id(0)] = f->_1[global_id(0)];
        }";
        let bytes = std::array::from_fn(|at| (at % 251) as u8);
        let expected = bytes.map(u32::from);
        let queue = context.queue()?;

        let aligned = load::<(GlobalMut<u32>, [u8; N])>(context, source, &Options::new())?;
        let mut out = context.buffer(N)?;
        aligned.launch(&queue, N, (out.view_mut(), bytes))?;
        assert_eq!(out.to_vec()?, expected);

        let source = source.replace("_0", "out").replace("_1", "bytes");
        let packed = load::<Bytes<N>>(context, &source, &Options::new())?;
        let mut out = context.buffer(N)?;
        packed.launch(
            &queue,
            N,
            Bytes {
                out: out.view_mut(),
                bytes,
            },
        )?;
        assert_eq!(out.to_vec()?, expected);

        let fits = N + 48 <= context.device().max_parameter_bytes();
        assert!(
            !fits
                || packed.transport() == Transport::ByValue
                || context.device().platform().contains("NVIDIA")
        );
        Ok(())
    }
    require(!is_simulator(context), "a device that is quick enough")?;
    [check::<3>, check::<971>, check::<1501>, check::<2015>]
        .iter()
        .try_for_each(|check| check(context))
}
