use devcopy::vector::cuda::Float2;
use devcopy_import::{Error, Import};

fn main() -> Result<(), Error> {
    let zoo = Import::new()
        .file("../sources/zoo.cu")
        .include("../sources/include")
        .nvcc([80, 90]);
    let hinted = zoo
        .clone()
        .nvcc([90])
        .kernel("read_body")
        .kernel("hidden")
        .kernel("unread")
        .read_only("outer")
        .host_only("Body.axis")
        .host_only("Outer.next")
        .rust_type("Mode", "u8")
        .rust_type("Inner", "crate::Inner")
        .rust_type_of::<Float2>("Aligned", "devcopy::vector::Float2");
    hinted.build("hinted.rs")?;
    zoo.instantiate("sim::advance<float, 3>")
        .instantiate("sim::advance<int, 2>")
        .instantiate("sized<256, sim::Mode::Running>")
        .build("zoo.rs")
}
