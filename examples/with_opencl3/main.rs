//! Uses devcopy for marshalling alone. The opencl3 crate builds and launches the kernel, and there
//! is no devcopy `Context`.

#[cfg(feature = "opencl")]
mod host;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "opencl")]
    return host::run();
    #[cfg(not(feature = "opencl"))]
    Err("this example needs the feature `opencl`".into())
}
