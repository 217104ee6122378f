//! Mistakes get an error that names the cause, and the context goes on working.

use std::process::Command;

use devcopy::{Context, Device, Dialect, Error, GlobalMut, Options};

use super::{SAXPY, Saxpy, saxpy_as_the_manual_shows_it as still_works};
use crate::harness::{Outcome, load, refused, require};

tests![
    a_failed_build_gives_the_users_line_numbers,
    sources_build_however_they_were_saved,
    an_unknown_kernel_lists_those_there_are,
    names_and_macros_stay_names_and_macros,
    headers_are_found_in_include_folders,
    things_of_another_context_are_refused,
    running_out_of_memory_is_an_error,
    an_unknown_device_lists_those_there_are,
    no_driver_and_no_device_are_errors,
];

fn a_failed_build_gives_the_users_line_numbers(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) {\n    DEVCOPY_FUNCTOR(f);\n    *f + undeclared;\n}";
    let line = if context.device().dialect() == Dialect::Cuda {
        "source(3)"
    } else {
        "source:3:"
    };
    for source in [
        source.into(),
        format!("\u{feff}{}", source.replace('\n', "\r\n")),
    ] {
        let options = Options::new().define("SHIFTS_NO_LINE", 1);
        let error = refused(
            load::<u32>(context, &source, &options),
            &[line, "undeclared", context.device().name()],
        );
        let generated = "#define DEVCOPY_KERNEL";
        assert!(matches!(error, Error::Build { program, .. } if program.contains(generated)));
    }
    let bad_flag = Options::new().flag(context.device().dialect(), "--no-such-option");
    refused(
        load::<Saxpy>(context, SAXPY, &bad_flag),
        &["no-such-option"],
    );
    still_works(context)
}

fn sources_build_however_they_were_saved(context: &Context) -> Outcome {
    let clean = "#define SEVEN \\\n 7\n\
                 DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->ptr[0] = SEVEN; } // größe";
    let saved = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("#pragma OPENCL FP_CONTRACT ON\n{clean}\n"),
        format!("{clean} \\"),
    ];
    for source in saved {
        let mut out = context.buffer(1)?;
        load::<GlobalMut<u32>>(context, &source, &Options::new())?.launch(
            &context.queue()?,
            1,
            out.view_mut(),
        )?;
        assert_eq!(out.to_vec()?, [7], "{source:?}");
    }
    refused(
        load::<u32>(context, "\nD\0E\0", &Options::new()),
        &["line 2", "NUL"],
    );
    Ok(())
}

fn an_unknown_kernel_lists_those_there_are(context: &Context) -> Outcome {
    // A kernel with parameters of its own must not be taken for a functor's, whatever its name.
    let source = r#"
    DEVCOPY_KERNEL(step) { DEVCOPY_FUNCTOR(f); }
    DEVCOPY_KERNEL(fill) { DEVCOPY_FUNCTOR(f); }
    #ifdef DEVCOPY_CUDA
    extern "C" __global__ void test(int other) {}
    #else
    kernel void test(int other) {}
    #endif"#;
    let error = refused(
        load::<u32>(context, source, &Options::new()),
        &["no kernel `test`"],
    );
    assert!(
        matches!(&error, Error::UnknownKernel { available, .. } if *available == ["fill", "step"]),
        "{error}"
    );
    still_works(context)
}

fn names_and_macros_stay_names_and_macros(context: &Context) -> Outcome {
    for name in ["", "two words", "a(int b){}", "1st"] {
        refused(
            devcopy::UnsafeKernel::<Saxpy>::functor(context, SAXPY, name),
            &["no C identifier"],
        );
        refused(
            load::<Saxpy>(context, SAXPY, &Options::new().define(name, 1)),
            &["C identifier", "a macro"],
        );
    }
    for value in ["1\n#error", "1\r#error", "1 \\", "1 /*", "1 ??/"] {
        refused(
            load::<Saxpy>(context, SAXPY, &Options::new().define("A", value)),
            &["`A`", "its own line"],
        );
    }
    Ok(())
}

fn headers_are_found_in_include_folders(context: &Context) -> Outcome {
    let folder = std::env::temp_dir().join(format!("devcopy-headers-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("answer.h"), "#define ANSWER 42\r\n")?;
    let source =
        "#include \"answer.h\"\nDEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->ptr[0] = ANSWER; }";
    let mut out = context.buffer(1)?;
    let kernel = load::<GlobalMut<u32>>(context, source, &Options::new().include(&folder));
    std::fs::remove_dir_all(folder)?;
    kernel?.launch(&context.queue()?, 1, out.view_mut())?;
    assert_eq!(out.to_vec()?, [42]);
    Ok(())
}

fn things_of_another_context_are_refused(context: &Context) -> Outcome {
    let other = Context::on(&[context.device()])?;
    let kernel = load::<Saxpy>(context, SAXPY, &Options::new())?;
    let queue = context.queue()?;
    let x = context.buffer_from(&[1.0])?;
    let mut y = context.buffer(1)?;
    let mut foreign = other.buffer(1)?;
    let x = x.view();
    let other_queue = other.queue()?;
    refused(
        kernel.launch(&queue, 1, Saxpy::new(x, foreign.view_mut(), 1.0)),
        &["`y`", "another context"],
    );
    refused(
        kernel.launch(&other_queue, 1, Saxpy::new(x, y.view_mut(), 1.0)),
        &["`test`", "another context"],
    );
    refused(queue.copy(x, &mut foreign), &["another context"]);
    assert_eq!((y.to_vec()?, foreign.to_vec()?), (vec![0.0], vec![0.0]));
    still_works(context)
}

fn running_out_of_memory_is_an_error(context: &Context) -> Outcome {
    let most = context.device().max_allocation_bytes();
    let error = refused(
        context.buffer::<u8>(most as usize + 1),
        &["out of memory", &most.to_string()],
    );
    assert!(matches!(error, Error::OutOfMemory { .. }));
    refused(context.buffer::<u64>(usize::MAX), &["out of memory"]);
    if context.device().dialect() == Dialect::Cuda {
        // This size passes the crate's own check, so the refusal comes from the driver.
        refused(context.buffer::<u8>(most as usize), &["out of memory"]);
    }
    still_works(context)
}

fn an_unknown_device_lists_those_there_are(context: &Context) -> Outcome {
    let device = context.device();
    for name in ["no such device", "opencl:99", "cuda:99"] {
        refused(Device::named(name), &[name, &device.to_string()]);
    }
    let shown = device.to_string();
    assert_eq!(
        Device::named(&shown.split(' ').next().unwrap_or_default().to_uppercase())?,
        device
    );
    assert_eq!(Device::named(device.name())?.name(), device.name());
    Ok(())
}

/// Drivers are loaded once in a process, so this runs the suite again, with nothing to find.
fn no_driver_and_no_device_are_errors(_: &Context) -> Outcome {
    require(
        std::env::var_os("OCL_ICD_VENDORS").is_some(),
        "a loader that OCL_ICD_VENDORS steers",
    )?;
    // This library loads, and has none of OpenCL's functions.
    for (variable, value) in [
        ("OCL_ICD_VENDORS", "/var/empty"),
        ("OPENCL_DYLIB_PATH", "libm.so.6"),
    ] {
        let mut suite = Command::new(std::env::current_exe()?);
        let output = suite
            .env(variable, value)
            .env("CUDA_VISIBLE_DEVICES", "")
            .env("DEVCOPY_DEVICE", "")
            .arg("none")
            .output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{said}");
        assert!(
            ["no device was found", "OpenCL: ", "CUDA: "]
                .iter()
                .all(|words| said.contains(words)),
            "{said}"
        );
    }
    Ok(())
}
