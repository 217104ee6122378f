//! Only the marshalling: a functor goes to a kernel of cudarc's own, with no devcopy `Context`.

#[cfg(feature = "cuda")]
mod host;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "cuda")]
    return host::run();
    #[cfg(not(feature = "cuda"))]
    Err("this example needs the feature `cuda`".into())
}
