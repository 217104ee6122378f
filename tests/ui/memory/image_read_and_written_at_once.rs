use devcopy::*;

fn mistake(
    queue: &Queue,
    kernel: &Kernel<(image::ImageIn<f32, 2>, image::ImageOut<f32, 2>)>,
    image: &mut image::Image<f32, 2>,
) -> Result<()> {
    kernel.launch(queue, 1, (image.view(), image.view_out()))?;
    Ok(())
}

fn main() {}
