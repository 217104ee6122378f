fn main() -> Result<(), devcopy_import::Error> {
    devcopy_import::Import::new()
        .file("median.cu")
        .instantiate("dsp::median<float, 5>")
        .nvcc([80, 90])
        .build("median.rs")
}
