//! What people can see of a kernel: its name, its source, and the reports to `tracing`.

#[cfg(feature = "tracing")]
mod reports;

use devcopy::{Context, DeviceCopy, Dialect, Error, GlobalMut, Options, Program, UnsafeKernel};

use crate::harness::{Outcome, in_own_process, load, refused};

tests![
    a_functor_kernel_shows_its_whole_source_and_errors_name_it,
    kernels_of_one_program_show_its_source,
    kept_sources_are_named_after_their_kernels,
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Fill<'a, T> {
    out: GlobalMut<'a, T>,
    value: T,
}

const FILL: &str = "DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    if (global_id(0) < f->out.len) f->out.ptr[global_id(0)] = f->value;
}";

/// A source with the two existing kernels `one` and `two`, which take a pointer to `int`.
fn two_kernels(context: &Context) -> String {
    let (kernel, global) = match context.device().dialect() {
        Dialect::Cuda => ("extern \"C\" __global__", ""),
        Dialect::OpenCl => ("__kernel", "__global"),
    };
    format!(
        "{kernel} void one({global} int *out) {{ *out = 1; }}
         {kernel} void two({global} int *out) {{ *out = 2; }}"
    )
}

fn a_functor_kernel_shows_its_whole_source_and_errors_name_it(context: &Context) -> Outcome {
    let kernel = load::<Fill<u32>>(context, FILL, &Options::new().define("EXTRA", 7))?;
    assert_eq!(kernel.name(), "test");
    let source = kernel.source().expect("it was built from a source");
    for part in [
        "struct Fill_u32",
        "#define EXTRA 7",
        "##_Fill_u32_devcopy(",
        FILL,
    ] {
        assert!(source.contains(part), "expected {part} in {source}");
    }

    let queue = context.queue()?;
    let mut own = context.buffer::<u32>(1)?;
    let mut foreign = Context::on(context.devices())?.buffer::<u32>(1)?;
    let fill = |out| Fill { out, value: 1 };
    let error = kernel.launch(&queue, 1, fill(foreign.view_mut()));
    let error = refused(error, &["kernel `test`: the memory of `out"]);
    assert!(matches!(error, Error::Foreign { .. }));
    let resident = kernel.resident()?;
    resident.store(fill(own.view_mut()))?;
    refused(resident.launch(&queue, [2, 2]), &["kernel `test`: "]);
    refused(
        context.recording().launch(&kernel, [2, 2]),
        &["kernel `test`: "],
    );

    let broken = load::<Fill<u32>>(context, "no C at all", &Options::new());
    let error = refused(broken, &["kernel `test`: the source does not build"]);
    assert!(matches!(error, Error::Build { kernel: Some(name), .. } if name == "test"));
    Ok(())
}

fn kernels_of_one_program_show_its_source(context: &Context) -> Outcome {
    let text = two_kernels(context);
    let program = Program::new(context, &text)?;
    for name in ["one", "two"] {
        let kernel: UnsafeKernel<(GlobalMut<i32>,)> = program.kernel(name)?;
        assert_eq!(kernel.name(), name);
        assert!(kernel.source().is_some_and(|source| source.contains(&text)));
    }
    Ok(())
}

fn kept_sources_are_named_after_their_kernels(context: &Context) -> Outcome {
    in_own_process("kept_sources_are_named_after_their_kernels", || {
        let folder = tempfile::tempdir()?;
        // SAFETY: this is the process's only test, and no thread of a driver is at work.
        unsafe { std::env::set_var("DEVCOPY_KEEP_SOURCES", folder.path()) };
        let kept = |symbol: &str| -> Outcome<Vec<String>> {
            let mut texts = Vec::new();
            for entry in std::fs::read_dir(folder.path())? {
                let path = entry?.path();
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if name.starts_with(symbol) && (name.ends_with(".cl") || name.ends_with(".cu")) {
                    texts.push(std::fs::read_to_string(&path)?);
                }
            }
            Ok(texts)
        };
        let kernel = load::<Fill<u32>>(context, FILL, &Options::new())?;
        let source = kernel.source().expect("it was built from a source");
        assert!(kept("test_Fill_u32_devcopy-")?.contains(&source));

        #[cfg(feature = "trace")]
        {
            devcopy::trace::Map::<u32, f32>::new(context, |x| x.cast())?;
            assert!(!kept("map_u32_f32_devcopy-")?.is_empty());
        }
        Ok(())
    })
}

#[cfg(feature = "trace")]
mod traced {
    use devcopy::trace::Traced;

    use super::*;

    tests![a_traced_kernel_is_named_after_its_functor_or_by_its_author];

    fn a_traced_kernel_is_named_after_its_functor_or_by_its_author(context: &Context) -> Outcome {
        let double = || Traced::<GlobalMut<u32>>::new(|y| y.iter_mut().for_each(|mut y| *y *= 2));
        let text = double()?.to_string();
        assert!(text.contains("DEVCOPY_KERNEL(GlobalMut_u32)"), "{text}");

        let kernel = double()?.named("double_all").build(context)?;
        assert_eq!(kernel.name(), "double_all");
        let source = kernel.source().expect("it was built from a source");
        assert!(
            source.contains("DEVCOPY_KERNEL(double_all)") && source.contains("devcopy_functor")
        );
        refused(
            double()?.named("a) {}").build(context),
            &["no C identifier"],
        );
        Ok(())
    }
}
