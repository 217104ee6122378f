// Inside `write_parts` the name means the method's generic, so the writes would miss the fields.
use devcopy::{DeviceCopy, Unpack};

struct __Sink;

#[derive(DeviceCopy)]
#[repr(C)]
struct Wide<T> {
    #[device_ignore]
    ignored: [T; 1000],
    sent: u8,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct InStruct(Wide<__Sink>);

#[derive(DeviceCopy)]
#[repr(u8)]
enum InEnum {
    Only(Wide<__Sink>),
}

#[derive(DeviceCopy, Unpack)]
#[repr(C)]
struct Form<T>(u8, std::marker::PhantomData<T>);

#[derive(DeviceCopy)]
#[repr(C)]
struct InForm(#[device_copy(as = Form<__Sink>)] u8);

fn main() {}
