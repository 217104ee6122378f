//! Checks that `unpack` either refuses its input, or returns a value that packs to the same data.

#![no_main]

#[path = "../../tests/host/zoo.rs"]
mod zoo;

use std::num::NonZero;

use devcopy::{DeviceOption, unpack};
use zoo::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_round_trip::<Tight>(bytes);
    check_round_trip::<[Padded; 19]>(bytes);
    check_round_trip::<[Shape; 3]>(bytes);
    check_round_trip::<[[Command; 2]; 2]>(bytes);
    check_round_trip::<DeviceOption<DeviceOption<(Sign, Shape)>>>(bytes);
    check_round_trip::<Mixed<Shape>>(bytes);
    if let Some(word) = bytes.first_chunk() {
        let number = u32::from_ne_bytes(*word);
        assert_eq!(unpack(word).ok(), char::from_u32(number));
        assert_eq!(unpack(word).ok(), NonZero::new(number));
    }
});
