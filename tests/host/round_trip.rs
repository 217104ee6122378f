//! Sends random values and random bytes through `ArgBlock` and `unpack`.

use devcopy::{ArgBlock, DeviceOption, unpack};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::zoo::{Command, Mixed, Padded, Shape, Sign, Tight, check_round_trip};

fn padded() -> impl Strategy<Value = Padded> {
    any::<(u8, u32)>().prop_map(|(small, wide)| Padded { small, wide })
}

fn tight() -> impl Strategy<Value = Tight> {
    (any::<(u8, u64, bool)>(), padded()).prop_map(|((small, wide, flag), inner)| Tight {
        small,
        wide,
        flag,
        inner,
    })
}

fn shape() -> impl Strategy<Value = Shape> {
    let sign = proptest::sample::select(&[Sign::Minus, Sign::Zero, Sign::Plus]);
    let segment = |(sign, length)| Shape::Segment {
        sign,
        label: String::new(),
        length,
    };
    prop_oneof![
        Just(Shape::Point),
        any::<u8>().prop_map(Shape::Dot),
        (sign, any::<u16>()).prop_map(segment)
    ]
}

fn command() -> impl Strategy<Value = Command> {
    let jump = any::<(bool, i64)>().prop_map(|(far, to)| Command::Jump(far, to));
    prop_oneof![
        Just(Command::Stop),
        any::<u8>().prop_map(Command::Nudge),
        jump
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn values_come_back_from_their_offsets(
        first in (tight(), shape(), any::<(char, isize)>()),
        second in proptest::array::uniform19(padded()),
        third in proptest::option::of([command(), command()]).prop_map(DeviceOption::from),
    ) {
        let mut block = ArgBlock::new();
        block.push(&0_u8);
        let offsets = [block.push(&first), block.push(&second), block.push(&third)];
        let bytes = |index: usize, size| &block.as_bytes()[offsets[index]..][..size];
        prop_assert_eq!(unpack(bytes(0, size_of_val(&first))), Ok(first));
        prop_assert_eq!(unpack(bytes(1, size_of_val(&second))), Ok(second));
        prop_assert_eq!(unpack(bytes(2, size_of_val(&third))), Ok(third));
    }

    /// Most bytes are 0 or 1, so that many of the tags and flags are valid.
    #[test]
    fn bytes_are_refused_or_come_back_with_zeroed_padding(
        bytes in proptest::collection::vec(prop_oneof![6 => 0..2_u8, 1 => any::<u8>()], 400),
    ) {
        prop_assert!(check_round_trip::<[(u16, u8, u16); 35]>(&bytes));
        check_round_trip::<[Tight; 5]>(&bytes);
        check_round_trip::<[Command; 2]>(&bytes);
        check_round_trip::<Mixed<Shape>>(&bytes);
    }
}
