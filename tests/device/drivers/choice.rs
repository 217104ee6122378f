//! Choosing a device by a number.

use devcopy::{Context, Device};

use crate::harness::{Outcome, refused};

tests![a_number_is_a_position_and_never_a_version];

fn a_number_is_a_position_and_never_a_version(_: &Context) -> Outcome {
    let all = Device::all()?;
    for (position, device) in all.iter().enumerate() {
        assert_eq!(Device::named(&position.to_string())?, *device);
    }
    // Every platform's version contains one of these digits, and no digit may match a version.
    for digit in all.len()..10 {
        refused(Device::named(&digit.to_string()), &["no device matches"]);
    }
    Ok(())
}
