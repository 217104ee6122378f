use devcopy::access::*;
use devcopy::*;

fn mistake(image: &mut image::Image<f32, 2, ReadOnly, WriteOnly>) -> Result<()> {
    image.view();
    image.write(&[0.0])
}

fn main() {}
