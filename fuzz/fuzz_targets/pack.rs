//! Any series of pushes and clears leaves a block equal to a plain model of it.

#![no_main]

#[path = "../../tests/host/zoo.rs"]
#[expect(dead_code, reason = "the round trip has its own target")]
mod zoo;

use devcopy::vector::Double16;
use devcopy::{ArgBlock, DeviceCopy, Unpack, unpack};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use zoo::*;

#[derive(Default)]
struct Pair {
    block: ArgBlock,
    model: Vec<u8>,
}

impl Pair {
    fn push<T: DeviceCopy>(&mut self, value: &T, bytes: &[u8]) {
        let offset = self.model.len().next_multiple_of(align_of::<T>());
        self.model.resize(offset, 0);
        self.model
            .extend(cleaned::<T>(bytes).expect("the value is valid"));
        assert_eq!(self.block.push(value), offset);
        assert_eq!(self.block.as_bytes(), self.model);
        assert!(
            self.block.as_bytes()[offset..]
                .as_ptr()
                .cast::<T>()
                .is_aligned()
        );
    }

    fn push_unpacked<T: Unpack>(&mut self, input: &mut Unstructured<'_>) -> Result<()> {
        let bytes = input.bytes(size_of::<T>())?;
        if let Ok(value) = unpack::<T>(bytes) {
            self.push(&value, bytes);
        }
        Ok(())
    }

    /// Pushes the input where it lies, so that the value's padding is not zero.
    ///
    /// # Safety
    ///
    /// Any bytes are a valid `T`.
    unsafe fn push_dirty<T: DeviceCopy>(&mut self, input: &mut Unstructured<'_>) -> Result<()> {
        let bytes = input.bytes(size_of::<T>())?;
        let mut place = Box::<T>::new_uninit();
        // SAFETY: the box has room for the bytes.
        unsafe {
            place
                .as_mut_ptr()
                .cast::<u8>()
                .copy_from(bytes.as_ptr(), bytes.len())
        };
        // SAFETY: the caller vouches for them.
        self.push(unsafe { place.assume_init_ref() }, bytes);
        Ok(())
    }

    fn step(&mut self, input: &mut Unstructured<'_>) -> Result<()> {
        match input.bytes(1)?[0] % 12 {
            0 => {
                self.block.clear();
                self.model.clear();
                Ok(())
            }
            1 => self.push_unpacked::<u8>(input),
            2 => self.push_unpacked::<[u64; 0]>(input),
            3 => self.push_unpacked::<Double16>(input),
            4 => self.push_unpacked::<[Tight; 9]>(input),
            5 => self.push_unpacked::<(Shape, Command)>(input),
            6 => self.push_unpacked::<Mixed<Sign>>(input),
            // SAFETY: it is all integers.
            7 => unsafe { self.push_dirty::<Padded>(input) },
            // SAFETY: as above.
            8 => unsafe { self.push_dirty::<[Padded; 21]>(input) },
            // SAFETY: as above.
            9 => unsafe { self.push_dirty::<[(u16, u8, u16); 35]>(input) },
            // SAFETY: as above.
            10 => unsafe { self.push_dirty::<[([Padded; 2], u8); 9]>(input) },
            // SAFETY: as above.
            _ => unsafe { self.push_dirty::<[(u64, [u8; 9]); 7]>(input) },
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut pair, mut input) = (Pair::default(), Unstructured::new(bytes));
    while pair.step(&mut input).is_ok() {}
});
