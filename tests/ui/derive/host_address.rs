use devcopy::DeviceCopy;

#[derive(DeviceCopy)]
#[repr(C)]
struct Functor<'a> {
    reference: &'a f32,
    vector: Vec<f32>,
    boxed: Box<f32>,
    raw: *const f32,
    in_an_array: [(u8, String); 2],
}

#[derive(DeviceCopy)]
#[repr(u8)]
enum Source {
    Named { name: String },
}

fn main() {}
