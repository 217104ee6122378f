use devcopy::{DeviceCopy, Local, Range};

#[derive(DeviceCopy)]
#[repr(C, align(256))]
struct Far(u8);

fn main() {
    let _ = Local::<Far>::new(1);
    let _ = Range::from([1, 1, 1, 1]);
}
