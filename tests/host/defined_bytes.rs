//! No undefined or host-only byte is sent to a device.
//!
//! Values are built field by field in memory that nothing has written, so their padding is truly
//! undefined. Under valgrind, in a release build, comparing such a byte is an error even if the
//! byte happens to be zero.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

use devcopy::layout::{Kind, Scalar};
use devcopy::{ArgBlock, DeviceCopy, DeviceOption, HostOnly};

use crate::packed;
use crate::zoo::{Command, Padded, Shape, Sign, Tight};

/// Moves `value` to fresh memory, where the optimiser cannot see it.
fn fresh<T>(value: T) -> Box<T> {
    black_box(Box::write(black_box(Box::new_uninit()), value))
}

/// Asserts that `value` packs to zeros, except for the `(offset, byte)` pairs in `data`.
#[track_caller]
fn assert_packs<T: DeviceCopy>(value: &T, data: &[(usize, u8)]) {
    let mut expected = vec![0; size_of::<T>()];
    for &(offset, byte) in data {
        expected[offset] = byte;
    }
    // Pack once into new memory, and once over bytes that are not zero.
    assert_eq!(packed(value), expected);
    let mut block = ArgBlock::new();
    for _ in 0..size_of::<T>() {
        block.push(&0xff_u8);
    }
    assert_eq!(block.pack(value).as_bytes(), expected);
}

#[test]
fn trailing_padding_is_sent_as_zeros() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Tail(i32, i8);

    assert_packs(&*fresh(Tail(1, 2)), &[(0, 1), (4, 2)]);
    assert_eq!(packed(&Tail(1, 2)).len(), 8);
}

#[test]
fn padding_is_zero_in_arrays_of_any_length() {
    fn check<const N: usize>() {
        for fill in [MaybeUninit::uninit(), MaybeUninit::new(0xa5_u8)] {
            let mut array = black_box(Box::<[Padded; N]>::new_uninit());
            let start = array.as_mut_ptr().cast::<MaybeUninit<u8>>();
            // SAFETY: these are the array's own bytes, which need not be initialised.
            let bytes = unsafe { std::slice::from_raw_parts_mut(start, 8 * N) };
            for (index, element) in bytes.chunks_mut(8).enumerate() {
                let [small, wide, zero] = [index as u8, 7, 0].map(MaybeUninit::new);
                element.copy_from_slice(&[small, fill, fill, fill, wide, zero, zero, zero]);
            }
            let data: Vec<_> = (0..N)
                .flat_map(|index| [(8 * index, index as u8), (8 * index + 4, 7)])
                .collect();
            // SAFETY: every field has been written.
            assert_packs(unsafe { black_box(&array).assume_init_ref() }, &data);
        }
    }
    // Eight elements fill one mask of the vectorised copy.
    check::<0>();
    check::<1>();
    check::<7>();
    check::<8>();
    check::<9>();
    check::<203>();
}

#[test]
fn ignored_fields_are_zero_at_any_depth_and_in_arrays() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Inner {
        #[device_ignore]
        name: String,
        id: u8,
        #[device_ignore]
        shared: Arc<str>,
    }

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Outer {
        inner: [[Inner; 1]; 2],
        #[device_ignore]
        callback: Box<dyn Fn() -> u8>,
        last: u16,
        hidden: [HostOnly<Box<u8>>; 2],
        #[device_ignore]
        lock: Mutex<Vec<u8>>,
    }

    let inner = [1, 2].map(|id| {
        [Inner {
            name: "secret".into(),
            id,
            shared: "secret".into(),
        }]
    });
    let hidden = [8, 9].map(|byte| HostOnly(Box::new(byte)));
    let value = fresh(Outer {
        inner,
        callback: Box::new(|| 7),
        last: 3,
        hidden,
        lock: Mutex::new(vec![9]),
    });
    let _held = value.lock.lock();
    assert_packs(&*value, &[(24, 1), (72, 2), (112, 3)]);
}

#[test]
fn bytes_that_a_variant_leaves_unused_are_zero() {
    assert_packs(&*fresh(Shape::Point), &[]);
    assert_packs(&*fresh(Shape::Dot(9)), &[(0, 1), (1, 9)]);
    let segment = Shape::Segment {
        sign: Sign::Minus,
        label: "secret".into(),
        length: 5,
    };
    assert_packs(&*fresh(segment), &[(0, 2), (1, 0xff), (32, 5)]);
    assert_packs(&*fresh(Command::Nudge(9)), &[(0, 1), (8, 9)]);
    assert_packs(
        &*fresh(Command::Jump(true, 4)),
        &[(0, 1), (1, 1), (8, 1), (16, 4)],
    );

    let mut option = fresh(DeviceOption::Some(u64::MAX));
    *black_box(&mut *option) = DeviceOption::None;
    assert_packs(&*option, &[]);
}

#[test]
fn padding_from_packing_and_alignment_is_zero() {
    #[derive(DeviceCopy)]
    #[repr(u8, align(16))]
    enum Wide {
        Only = 3,
    }

    assert_packs(&*fresh(Wide::Only), &[(0, 3)]);
    let tight = Tight {
        small: 1,
        wide: 2,
        flag: true,
        inner: Padded { small: 3, wide: 4 },
    };
    assert_packs(&*fresh(tight), &[(0, 1), (2, 2), (10, 1), (12, 3), (16, 4)]);
}

#[test]
fn padding_in_a_tuple_is_zero() {
    type Tuple = (u8, u64, u16);
    let offsets = [
        std::mem::offset_of!(Tuple, 0),
        std::mem::offset_of!(Tuple, 1),
        std::mem::offset_of!(Tuple, 2),
    ];
    assert_packs::<Tuple>(
        &fresh((1, 2, 3)),
        &[(offsets[0], 1), (offsets[1], 2), (offsets[2], 3)],
    );
}

#[test]
fn gaps_between_values_are_zero() {
    let mut block = ArgBlock::new();
    assert_eq!(block.push(&1_u8), 0);
    assert_eq!(block.push(&2_u64), 8);
    assert_eq!(block.push(&3_u8), 16);
    assert_eq!(block.push(&4_u16), 18);
    assert_eq!(
        block.as_bytes(),
        [1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 3, 0, 4, 0]
    );
}

#[test]
fn the_gap_before_a_stated_offset_is_zero() {
    let mut block = ArgBlock::new();
    block.push(&1_u8);
    assert_eq!(
        block.push_at(3, &*fresh(Padded { small: 2, wide: 3 })),
        Ok(())
    );
    for offset in [10, usize::MAX] {
        let error = block.push_at(offset, &4_u8).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("offset {offset} is not between 11,")),
            "{error}"
        );
    }
    assert_eq!(block.as_bytes(), [1, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]);
}

#[test]
fn raw_identifiers_in_attributes_mean_what_they_do_to_rustc() {
    #[derive(DeviceCopy)]
    #[repr(C, r#u8)]
    enum Narrow {
        _First(u32),
        Second(u32),
    }

    #[derive(DeviceCopy)]
    #[r#repr(r#C)]
    #[r#device_copy(r#c_name = "hidden")]
    struct Hidden<T> {
        #[r#device_ignore]
        secret: u8,
        sent: r#T,
    }

    let kind = Narrow::LAYOUT.kind();
    assert!(matches!(kind, Kind::Enum { tag, .. } if tag == Scalar::U8));
    assert_packs(&*fresh(Narrow::Second(7)), &[(0, 1), (4, 7)]);
    let hidden = Hidden {
        secret: 1,
        sent: 2_u8,
    };
    assert_packs(&hidden, &[(1, 2)]);
}
