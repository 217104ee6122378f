//! What NVRTC confirms about a variable. These tests need no GPU.

use devcopy::{Assertions, Compiler, Context, DeviceCopy, Dialect, Error, Options};

use super::{Params, SOURCE};
use crate::harness::{Outcome, Stop, refused};

tests![
    variables_of_every_kind_are_confirmed,
    a_wrong_type_gets_the_table,
    a_name_that_is_no_variable_is_reported,
    exported_assertions_check_a_variable,
];

fn nvrtc() -> Outcome<Compiler> {
    Compiler::cuda(80).map_err(|error| Stop::Skipped(error.to_string()))
}

fn check<T: DeviceCopy>(compiler: &Compiler, name: &str) -> Result<(), Error> {
    compiler.check_variable::<T>(SOURCE, name, &Options::new())
}

fn variables_of_every_kind_are_confirmed(_: &Context) -> Outcome {
    let nvrtc = nvrtc()?;
    for name in [
        "gain",
        "::gain",
        "hidden",
        "shared",
        "sim::table",
        "sim::inner",
        "unnamed",
        "primes",
    ] {
        check::<i32>(&nvrtc, name)?;
    }
    check::<Params>(&nvrtc, "params")?;
    check::<bool>(&nvrtc, "flag")?;
    check::<f32>(&nvrtc, "limit<float>")?;
    check::<f32>(&nvrtc, "matrix")?;
    check::<[f32; 4]>(&nvrtc, "matrix")?;
    check::<[[f32; 4]; 3]>(&nvrtc, "matrix")?;
    Ok(())
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Swapped {
    scale: i32,
    offset: u8,
}

fn a_wrong_type_gets_the_table(_: &Context) -> Outcome {
    let nvrtc = nvrtc()?;
    for (result, words) in [
        (
            check::<f32>(&nvrtc, "gain"),
            ["the variable `gain`", "f32", "int"],
        ),
        (
            check::<u32>(&nvrtc, "shared"),
            ["the variable `shared`", "u32", "int"],
        ),
        (
            check::<[f32; 3]>(&nvrtc, "matrix"),
            ["`matrix`", "[f32; 3]", "[4]"],
        ),
        (
            check::<Swapped>(&nvrtc, "params"),
            ["`params`", "at `scale`", "offset"],
        ),
    ] {
        assert!(matches!(refused(result, &words), Error::Mismatch(_)));
    }
    Ok(())
}

fn a_name_that_is_no_variable_is_reported(_: &Context) -> Outcome {
    let nvrtc = nvrtc()?;
    for name in ["nothing", "table", "Params", "fetch"] {
        let error = refused(check::<i32>(&nvrtc, name), &["no variable", name]);
        assert!(matches!(error, Error::UnknownVariable { .. }));
    }
    for name in ["", "gain)", "struct gain", "sim::table[1]"] {
        refused(check::<i32>(&nvrtc, name), &["names no variable"]);
    }
    let broken = nvrtc.check_variable::<i32>("__device__ int x = ;", "x", &Options::new());
    assert!(matches!(broken, Err(Error::Build { .. })));
    Ok(())
}

fn exported_assertions_check_a_variable(_: &Context) -> Outcome {
    let nvrtc = nvrtc()?;
    let build = |assertions: Assertions| {
        let source = format!("{SOURCE}\n{assertions}");
        nvrtc.binary::<(i32,)>(&source, "put", &Options::new())
    };
    let none = || Assertions::new(Dialect::Cuda);
    let all = none()
        .variable::<i32>("primes")
        .variable_mut::<i32>("shared")
        .variable_mut::<Params>("params")
        .variable_mut::<i32>("sim::table");
    let bytes = build(all.clone())?.bytes;
    let symbols = bytes.split(|&byte| byte == 0).map(String::from_utf8_lossy);
    let markers: Vec<_> = symbols
        .filter(|name| name.starts_with("devcopy1_"))
        .collect();
    assert!(markers.iter().any(|name| name.ends_with("__ZN3sim5tableE")));
    all.verify(&all.to_string())?;
    let read_only = none().variable::<i32>("gain").to_string();
    assert!(
        none()
            .variable_mut::<i32>("gain")
            .verify(&read_only)
            .is_err()
    );

    refused(
        build(none().variable::<f32>("gain")),
        &["in Rust", "is f32"],
    );
    refused(
        build(none().variable_mut::<i32>("primes")),
        &["primes is written"],
    );
    refused(
        build(none().variable::<f32>("limit<float>")),
        &["no template"],
    );
    Ok(())
}
