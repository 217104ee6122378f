//! Times packing on the host against `memcpy` and encase.

use std::cell::RefCell;
use std::hint::black_box;
use std::ptr;

use devcopy::{ArgBlock, Context, DeviceCopy};
use devcopy_bench::{Report, Result, Rival, Timing};
use encase::{ShaderType, StorageBuffer, internal::WriteInto};

#[derive(DeviceCopy)]
#[repr(C)]
struct Labelled<const N: usize> {
    values: [f32; N],
    #[device_ignore]
    label: String,
}

/// Three of its eight bytes are padding.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Small(u8, u32);

/// Four of its sixteen bytes are padding.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Wide(f32, f64);

/// The closest match for [`Wide`] that encase's types allow.
#[derive(Clone, ShaderType)]
struct WideForEncase {
    first: f32,
    #[shader(align(8))]
    second: [f32; 2],
}

pub fn run(_: &Context, report: &mut Report) -> Result {
    macro_rules! race_sizes {
        ($($bytes:literal),*) => {$(
            let labelled = Labelled { values: [1.0; ($bytes - 24) / 4], label: "label".into() };
            race(report, "pack, with a String", &labelled, Some(labelled.values.to_vec()))?;
            race(report, "pack, {u8, u32}", &[Small(1, 2); $bytes / 8], None::<f32>)?;
            let for_encase = vec![WideForEncase { first: 1.0, second: [2.0; 2] }; $bytes / 16];
            race(report, "pack, {f32, f64}", &[Wide(1.0, 2.0); $bytes / 16], Some(for_encase))?;
        )*};
    }
    race_sizes!(1024, 24_040, 240_040, 1_048_576);
    Ok(())
}

const PAGE_BYTES: usize = 4096;

/// Races the packing of `value` against a plain copy, and against encase if there is an equivalent.
fn race<T: DeviceCopy>(
    report: &mut Report,
    case: &str,
    value: &T,
    for_encase: Option<impl ShaderType + WriteInto>,
) -> Result {
    let bytes = size_of::<T>();
    let block = RefCell::new(ArgBlock::new());
    block.borrow_mut().push(value);

    // The baseline copies to the same offset within a page, which matters as much as the size does.
    let mut destination = vec![0_u8; bytes + PAGE_BYTES];
    let block_address = block.borrow().as_bytes().as_ptr().addr();
    let offset = block_address.wrapping_sub(destination.as_ptr().addr()) % PAGE_BYTES;
    let memcpy = || {
        let from = ptr::from_ref(black_box(value)).cast();
        let to = black_box(destination[offset..].as_mut_ptr());
        // SAFETY: both ranges are that long. The copy is untyped, and its padding is never read.
        unsafe { ptr::copy_nonoverlapping(from, to, size_of::<T>()) };
        Ok(())
    };
    let ours = || {
        black_box(block.borrow_mut().pack(black_box(value)));
        Ok(())
    };
    let mut rivals = vec![
        Rival::blocking("memcpy", memcpy),
        Rival::blocking("devcopy", ours),
    ];
    if let Some(theirs) = for_encase {
        let mut buffer = StorageBuffer::new(vec![0_u8; bytes]);
        rivals.push(Rival::blocking("encase", move || {
            Ok(black_box(&mut buffer).write(black_box(&theirs))?)
        }));
    }
    // Each sample packs 8 MiB.
    let times = (8 << 20) / bytes;
    report.race(case, bytes, Timing::Batch, times, &mut rivals)
}
