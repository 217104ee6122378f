//! Checks that an `ArgBlock` equals a simple model of it after any series of pushes and clears.

#![no_main]

#[path = "../../tests/host/zoo.rs"]
#[expect(dead_code, reason = "the round trip has its own target")]
mod zoo;

use devcopy::vector::Double16;
use devcopy::{ArgBlock, DeviceCopy, Unpack, unpack};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use zoo::*;

/// A block, and the bytes that it should hold.
#[derive(Default)]
struct ModelledBlock {
    block: ArgBlock,
    model: Vec<u8>,
}

impl ModelledBlock {
    /// Pushes `value`, which was made from `bytes`, and compares the block with the model.
    fn push<T: DeviceCopy>(&mut self, value: &T, bytes: &[u8]) {
        let offset = self.model.len().next_multiple_of(align_of::<T>());
        self.model.resize(offset, 0);
        self.model
            .extend(cleaned::<T>(bytes).expect("the value is valid"));
        assert_eq!(self.block.push(value), offset);
        assert_eq!(self.block.as_bytes(), self.model);
        let pushed = self.block.as_bytes()[offset..].as_ptr();
        assert!(pushed.cast::<T>().is_aligned());
    }

    /// Pushes the value that the next bytes of the input unpack to, if they are valid.
    fn push_unpacked<T: Unpack>(&mut self, input: &mut Unstructured<'_>) -> Result<()> {
        let bytes = input.bytes(size_of::<T>())?;
        if let Ok(value) = unpack::<T>(bytes) {
            self.push(&value, bytes);
        }
        Ok(())
    }

    /// Pushes the next bytes of the input as a `T`, so that the value's padding is not zero.
    ///
    /// # Safety
    ///
    /// Any bytes are a valid `T`.
    unsafe fn push_dirty<T: DeviceCopy>(&mut self, input: &mut Unstructured<'_>) -> Result<()> {
        let bytes = input.bytes(size_of::<T>())?;
        let mut place = Box::<T>::new_uninit();
        let start = place.as_mut_ptr().cast::<u8>();
        // SAFETY: the box has room for the bytes.
        unsafe { start.copy_from(bytes.as_ptr(), bytes.len()) };
        // SAFETY: the caller vouches that the bytes are a valid `T`.
        self.push(unsafe { place.assume_init_ref() }, bytes);
        Ok(())
    }

    /// Does one operation. Fails when the input has run out.
    fn apply_next(&mut self, input: &mut Unstructured<'_>) -> Result<()> {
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
            // SAFETY: the type holds only integers.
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
    let mut block = ModelledBlock::default();
    let mut input = Unstructured::new(bytes);
    while block.apply_next(&mut input).is_ok() {}
});
