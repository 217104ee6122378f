//! A packed copy is only storage: no destructor or clone runs for it, and the original drops once.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use devcopy::{ArgBlock, DeviceCopy, DeviceOption, Packed, Unpack, UnpackError, unpack};
use static_assertions::const_assert;

thread_local!(static DROPS: Cell<usize> = const { Cell::new(0) });

/// Counts its drops. Unpacking 0xff panics.
#[derive(DeviceCopy)]
#[repr(C)]
struct Counted(u8);

impl Drop for Counted {
    fn drop(&mut self) {
        DROPS.set(DROPS.get() + 1);
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        unreachable!("packing never clones");
    }
}

impl Unpack for Counted {
    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
        assert_ne!(bytes, [0xff]);
        bool::unpack(bytes).map(|flag| Self(flag.into()))
    }
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Holder(DeviceOption<[Counted; 2]>, #[device_ignore] Box<Counted>);

fn holder() -> Holder {
    Holder(
        DeviceOption::Some([Counted(1), Counted(2)]),
        Box::new(Counted(3)),
    )
}

/// How many `Counted` values `work` drops.
fn drops_in(work: impl FnOnce()) -> usize {
    let before = DROPS.get();
    work();
    DROPS.get() - before
}

const_assert!(!std::mem::needs_drop::<Packed<Holder>>());

#[test]
fn only_the_original_is_dropped() {
    let value = holder();
    let pack = || {
        let mut block = ArgBlock::new();
        // The block grows several times.
        for _ in 0..100 {
            block.push(&value);
        }
        assert_eq!(block.pack(&value).as_bytes()[..3], [1, 1, 2]);
    };
    assert_eq!(drops_in(pack), 0);
    assert_eq!(drops_in(|| drop(value)), 3);
}

#[test]
fn a_panic_drops_the_original_once_and_spares_the_block() {
    let mut block = ArgBlock::new();
    let work = AssertUnwindSafe(|| {
        let value = holder();
        block.push(&value);
        panic!("after packing");
    });
    assert_eq!(drops_in(|| assert!(catch_unwind(work).is_err())), 3);
    assert_eq!(block.as_bytes()[..3], [1, 1, 2]);
    assert_eq!(drops_in(|| drop(block)), 0);
}

#[test]
fn a_partly_unpacked_array_drops_the_elements_it_has() {
    let unpack_array = |bytes: [u8; 4]| unpack::<[Counted; 4]>(&bytes);

    let succeed = || assert!(unpack_array([0, 1, 0, 1]).is_ok());
    assert_eq!(drops_in(succeed), 4);
    let fail_at_the_third = || assert!(unpack_array([0, 1, 2, 1]).is_err());
    assert_eq!(drops_in(fail_at_the_third), 2);
    let panic_at_the_fourth = || assert!(catch_unwind(|| unpack_array([0, 1, 0, 0xff])).is_err());
    assert_eq!(drops_in(panic_at_the_fourth), 3);
}
