//! Types with so many fields that the derives split their work.

use devcopy::{DeviceCopy, Dialect, Unpack, declare, unpack};

use crate::packed;

/// Defines a struct whose fields are the list, doubled once for each `x`.
macro_rules! doubled {
    ($name:ident [] $($fields:tt)*) => {
        #[derive(DeviceCopy, Unpack)]
        #[repr(C)]
        struct $name<T>($($fields)*);
    };
    ($name:ident [x $($more:tt)*] $($fields:tt)*) => { doubled!($name [$($more)*] $($fields)* $($fields)*); };
}

doubled!(Narrow [x x x x] bool, T, #[device_ignore] u32,);
doubled!(Wide [x x x x x x x x] bool, T, #[device_ignore] u32,);

#[test]
fn every_field_keeps_its_place() {
    let image = |fill| {
        (0..=255)
            .flat_map(|at| [at % 2, fill, at, 1, fill, fill, fill, fill])
            .collect::<Vec<u8>>()
    };
    let wide = unpack::<Wide<u16>>(&image(0xff)).unwrap();
    assert_eq!(
        (wide.64, wide.765, wide.766, wide.767),
        (
            u16::from_ne_bytes([21, 1]),
            true,
            u16::from_ne_bytes([255, 1]),
            0
        )
    );
    assert_eq!(packed(&wide), image(0));

    let mut invalid = image(0);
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
