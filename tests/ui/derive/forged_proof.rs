use devcopy::{__private::AnyBits, DeviceCopy, Unpack, UnpackError};

#[derive(DeviceCopy)]
#[repr(C)]
struct Flag(bool);

impl Unpack for Flag {
    const ANY_BITS: Option<AnyBits<Self>> = AnyBits::of_parts(&[]);

    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
        bool::unpack(bytes).map(Self)
    }
}

fn main() {}
