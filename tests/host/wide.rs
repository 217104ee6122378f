//! Types with so many fields that the derives split their work.

use devcopy::{DeviceCopy, Dialect, Unpack, declare, unpack};

use crate::packed;

/// Defines a struct with the given fields, repeated twice over for each `x`.
macro_rules! doubled {
    ($name:ident [] $($fields:tt)*) => {
        #[derive(DeviceCopy, Unpack)]
        #[repr(C)]
        struct $name<T>($($fields)*);
    };
    ($name:ident [x $($more:tt)*] $($fields:tt)*) => {
        doubled!($name [$($more)*] $($fields)* $($fields)*);
    };
}

doubled!(Narrow [x x x x] bool, T, #[device_ignore] u32,);
doubled!(Wide [x x x x x x x x] bool, T, #[device_ignore] u32,);

#[test]
fn every_field_keeps_its_place() {
    // The bytes of 256 groups of fields. `fill` goes in the padding and the ignored field.
    let bytes = |fill| {
        (0..=255)
            .flat_map(|group| [group % 2, fill, group, 1, fill, fill, fill, fill])
            .collect::<Vec<u8>>()
    };
    let wide = unpack::<Wide<u16>>(&bytes(0xff)).unwrap();
    assert_eq!(wide.64, u16::from_ne_bytes([21, 1]));
    assert!(wide.765);
    assert_eq!(wide.766, u16::from_ne_bytes([255, 1]));
    assert_eq!(wide.767, 0);
    assert_eq!(packed(&wide), bytes(0));

    let mut invalid = bytes(0);
    invalid[8 * 200] = 2;
    let error = unpack::<Wide<u16>>(&invalid).err().unwrap().to_string();
    assert!(error.starts_with("`600` holds 2"), "{error}");
}

#[test]
fn the_text_grows_with_the_fields_and_no_faster() {
    let lines = |text: String| text.lines().count();
    let narrow = lines(declare::<Narrow<u16>>(Dialect::Cuda));
    let wide = lines(declare::<Wide<u16>>(Dialect::Cuda));
    assert_eq!(wide - narrow, 3 * (768 - 48));
}
