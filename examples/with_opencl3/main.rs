//! Only the marshalling: a functor goes to a kernel of opencl3's own, with no devcopy `Context`.

#[cfg(feature = "opencl")]
mod host;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "opencl")]
    return host::run();
    #[cfg(not(feature = "opencl"))]
    Err("this example needs the feature `opencl`".into())
}
