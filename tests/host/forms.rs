//! Fields with `#[device_copy(as = Type)]`: their C, their bytes and their way back.

use bytemuck::{Pod, Zeroable};
use devcopy::vector::cuda::Float3;
use devcopy::{DeviceCopy, DevicePtr, Dialect, Unpack, declare, unpack};

use crate::packed;

/// Not `DeviceCopy`, as a type of another crate would not be.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
struct Triple<T>([T; 3]);

#[derive(DeviceCopy, Unpack)]
#[repr(C)]
struct Rgb {
    red: u8,
    green: u8,
    blue: u8,
}

#[test]
fn c_sees_the_form_of_a_field_and_of_an_element() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Ray<'a> {
        #[device_copy(as = Float3, c_name = "from")]
        origin: Triple<f32>,
        #[device_copy(as = Rgb)]
        palette: DevicePtr<'a, Triple<u8>>,
    }

    let text = declare::<Ray>(Dialect::Cuda);
    for member in ["float3 from;", "const struct Rgb *palette;", " green;"] {
        assert!(text.contains(member), "{member} in {text}");
    }
}

#[test]
fn a_form_may_depend_on_the_parameters() {
    #[derive(Debug, PartialEq, DeviceCopy, Unpack)]
    #[repr(C)]
    struct Tagged<T> {
        tag: u8,
        #[device_copy(as = [T; 3])]
        lanes: Triple<T>,
    }

    let lanes = Triple([0x0202_u16, 0x0303, 0x0404]);
    let tagged = Tagged { tag: 1, lanes };
    assert_eq!(packed(&tagged), [1, 0, 2, 2, 3, 3, 4, 4]);
    assert_eq!(unpack(&packed(&tagged)), Ok(tagged));
    assert!(declare::<Tagged<u16>>(Dialect::OpenCl).contains("ushort lanes[3];"));
}

#[test]
fn variants_and_unions_take_forms() {
    #[derive(Debug, PartialEq, DeviceCopy, Unpack)]
    #[repr(u8)]
    enum Paint {
        Solid(#[device_copy(as = Rgb)] Triple<u8>),
        Texture(u32),
    }

    #[derive(DeviceCopy, Unpack)]
    #[repr(C)]
    union Pixel {
        #[device_copy(as = Rgb)]
        colour: Triple<u8>,
        bytes: [u8; 3],
    }

    let colour = Triple([7, 8, 9]);
    assert_eq!(packed(&Paint::Solid(colour)), [0, 7, 8, 9, 0, 0, 0, 0]);
    assert_eq!(unpack(&[0, 7, 8, 9, 1, 1, 1, 1]), Ok(Paint::Solid(colour)));
    assert_eq!(packed(&Pixel { colour }), [7, 8, 9]);
    assert!(declare::<Paint>(Dialect::Cuda).contains("struct Rgb _0;"));
    assert!(declare::<Pixel>(Dialect::Cuda).contains("struct Rgb colour;"));
}
