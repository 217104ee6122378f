//! Packing on the host, beside `memcpy` and encase.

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

/// Four of its sixteen are.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Wide(f32, f64);

/// The nearest to [`Wide`] that encase's types allow.
#[derive(Clone, ShaderType)]
struct WideForEncase {
    first: f32,
    #[shader(align(8))]
    second: [f32; 2],
}

pub fn run(_: &Context, report: &mut Report) -> Result {
    macro_rules! at {
        ($($bytes:literal),*) => {$(
            let labelled = Labelled { values: [1.0; ($bytes - 24) / 4], label: "label".into() };
            race(report, "pack, with a String", &labelled, Some(labelled.values.to_vec()))?;
            race(report, "pack, {u8, u32}", &[Small(1, 2); $bytes / 8], None::<f32>)?;
            let for_encase = vec![WideForEncase { first: 1.0, second: [2.0; 2] }; $bytes / 16];
            race(report, "pack, {f32, f64}", &[Wide(1.0, 2.0); $bytes / 16], Some(for_encase))?;
        )*};
    }
    at!(1024, 24_040, 240_040, 1_048_576);
    Ok(())
}

fn race<T: DeviceCopy>(
    report: &mut Report,
    case: &str,
    value: &T,
    for_encase: Option<impl ShaderType + WriteInto>,
) -> Result {
    // The baseline copies to the same place in a page, which matters as much as the size.
    let block = std::cell::RefCell::new(ArgBlock::new());
    block.borrow_mut().push(value);
    let mut other = vec![0_u8; size_of::<T>() + 4096];
    let skew = block
        .borrow()
        .as_bytes()
        .as_ptr()
        .addr()
        .wrapping_sub(other.as_ptr().addr())
        % 4096;
    let memcpy = || {
        // SAFETY: both ranges are that long. The copy is untyped, and its padding is never read.
        unsafe {
            ptr::copy_nonoverlapping(
                ptr::from_ref(black_box(value)).cast(),
                black_box(other[skew..].as_mut_ptr()),
                size_of::<T>(),
            )
        };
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
        let mut buffer = StorageBuffer::new(vec![0_u8; size_of::<T>()]);
        rivals.push(Rival::blocking("encase", move || {
            Ok(black_box(&mut buffer).write(black_box(&theirs))?)
        }));
    }
    report.race(
        case,
        size_of::<T>(),
        Timing::Batch,
        (8 << 20) / size_of::<T>(),
        &mut rivals,
    )
}
