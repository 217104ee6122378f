//! The ways of loading that are timed, each of which runs in a process of its own.

use std::fs;
use std::iter::once;
use std::path::Path;
use std::time::Instant;

use devcopy::{
    Compiler, Context, DeviceCopy, Dialect, Error, Global, GlobalMut, Kernel, Options, Program,
    UnsafeKernel,
};
use devcopy_bench::Result;

use crate::file::{self, Convert, Filter, Kind, Tint};
use crate::plain;

pub const TRACED_KERNELS: usize = 30;

/// Evaluates `$body` with the type `$signature` set to that of a kernel of `$kind`.
macro_rules! with_signature {
    ($kind:expr, $signature:ident => $body:expr) => {
        with_signature!($kind, $signature => $body; Filter Tint Convert)
    };
    ($kind:expr, $signature:ident => $body:expr; $($name:ident)*) => {
        match $kind {
            $(Kind::$name => {
                type $signature<'a> = $name<'a>;
                $body
            })*
        }
    };
}

/// Where kernels go.
enum Target {
    Device(Context),
    /// NVRTC alone, which compiles and checks but loads nothing.
    Nvrtc,
}

impl Target {
    fn context(&self) -> Option<&Context> {
        match self {
            Self::Device(context) => Some(context),
            Self::Nvrtc => None,
        }
    }

    fn load<A: DeviceCopy>(
        &self,
        source: &str,
        name: &str,
        options: &Options,
    ) -> devcopy::Result<()> {
        match self {
            Self::Device(context) => {
                UnsafeKernel::<A>::existing_with(context, source, name, options).map(drop)
            }
            Self::Nvrtc => Compiler::cuda(90)?.check_kernel::<A>(source, name, options),
        }
    }
}

/// The seconds that loading takes in this `way`. `folder` holds the header.
pub fn time(way: &str, folder: &Path, is_nvrtc: bool) -> Result<f64> {
    let target = &if is_nvrtc {
        Target::Nvrtc
    } else {
        Target::Device(Context::new()?)
    };
    let context = target.context();
    let dialect = context.map_or(Dialect::Cuda, |context| context.device().dialect());
    let source = &file::source(dialect, file::kernels());
    let options = &Options::new().include(folder);
    let device = || context.ok_or("this way needs a device");
    let traced_sources = match way {
        "plain traced" => kept_sources(&folder.join("traced"))?,
        _ => Vec::new(),
    };

    let start = Instant::now();
    match way {
        "plain" => plain::load(context, source, folder)?,
        "existing" => {
            for (name, kind) in file::kernels() {
                with_signature!(kind, A => target.load::<A>(source, &name, options))?;
            }
        }
        "Program" => load_all(&Program::with_options(device()?, source, options)?)?,
        "Options::kernel" => {
            let mut options = options.clone();
            for (name, kind) in file::kernels() {
                options = with_signature!(kind, A => options.kernel::<A>(name));
            }
            match context {
                Some(context) => load_all(&Program::with_options(context, source, &options)?)?,
                None => target.load::<Filter>(source, "filter0", &options)?,
            }
        }
        "traced" => load_traced(device()?)?,
        "plain traced" => {
            for source in &traced_sources {
                plain::load(context, source, folder)?;
            }
        }
        _ => load_one(target, dialect, way, options)?,
    }
    Ok(start.elapsed().as_secs_f64())
}

fn load_all(program: &Program) -> Result {
    for (name, kind) in file::kernels() {
        with_signature!(kind, A => program.kernel::<A>(&name).map(drop))?;
    }
    Ok(())
}

fn load_traced(context: &Context) -> Result {
    // Dropping a kernel may wait for the device, which the plain API is not asked to do.
    let mut kernels = Vec::new();
    for index in 0..TRACED_KERNELS {
        let gain = index as f32 + 0.5;
        kernels.push(Kernel::<(Global<f32>, GlobalMut<f32>, f32)>::trace(
            context,
            |(x, y, a)| {
                y.iter_mut()
                    .zip(x)
                    .for_each(|(mut y, x)| *y += (a * x).exp() * gain);
            },
        )?);
    }
    std::mem::forget(kernels);
    Ok(())
}

fn kept_sources(folder: &Path) -> Result<Vec<String>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path
            .extension()
            .is_some_and(|extension| extension != "flags")
        {
            sources.push(fs::read_to_string(path)?);
        }
    }
    if sources.len() != TRACED_KERNELS {
        return Err(format!("{} traced sources were kept", sources.len()).into());
    }
    Ok(sources)
}

/// Loads a file of one small kernel, beside which a mismatch weighs most. The `way` says how the
/// file differs from Rust.
fn load_one(target: &Target, dialect: Dialect, way: &str, options: &Options) -> Result {
    let source = file::source(dialect, once(("convert".into(), Kind::Convert)));
    let source = match way {
        "match" => source,
        "wrong number" => source.replace("int count", "unsigned count"),
        "wrong member" => format!("#define char short\n{source}"),
        "missing member" => format!("#define white black\n{source}\n#undef white"),
        _ => return Err(format!("there is no way called `{way}`").into()),
    };
    match (target.load::<Convert>(&source, "convert", options), way) {
        (Ok(()), "match") => Ok(()),
        (Err(Error::Mismatch(_)), way) if way != "match" => Ok(()),
        (other, _) => Err(format!("`{way}` gave {other:?}").into()),
    }
}
