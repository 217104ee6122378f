use devcopy::DeviceCopy;

struct Underived(u32);

#[derive(DeviceCopy)]
#[repr(C)]
struct Functor {
    underived: Underived,
    option: Option<f32>,
    cell: std::cell::Cell<u32>,
    uninit: std::mem::MaybeUninit<u32>,
}

fn main() {}
