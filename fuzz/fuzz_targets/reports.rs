//! Checks the reader of the buffer in which a traced kernel sends messages. Whatever the buffer
//! holds, a failure must read as Rust would have formatted its values.

#![no_main]

use std::sync::LazyLock;

use devcopy::trace::{__fail, kernel_println, val};
use devcopy::{Error, Hooks};

/// A slot has the message's number, three coordinates, and the values of the longest message.
const SLOT_WORDS: usize = 4 + 7;

macro_rules! failure {
    ($($values:expr),*) => {
        format_args!("{:+05} {:#x} {:é^9?} {:<12.3} {:+012e} {:7} {:#066b}", $($values),*)
    };
}

fn kernel() {
    kernel_println!("{} and {:#?}", val(0_u16), (val(0_f32), val(0_i32)));
    let (small, wide, real) = (val(0_i8), val(0_i64), val(0_f64));
    __fail(failure!(
        small,
        wide,
        val(0_u32),
        val(0_f32),
        real,
        val(false),
        val(0_u64)
    ));
}

fn expected(values: &[u64]) -> String {
    let &[a, b, c, d, e, f, g] = values else {
        unreachable!("the failure has seven values");
    };
    let (d, e) = (f32::from_bits(d as u32), f64::from_bits(e));
    failure!(a as i8, b as i64, c as u32, d, e, f != 0, g).to_string()
}

type Reader = Box<dyn Fn(&[u64]) -> devcopy::Result<()> + Send + Sync>;

static READ: LazyLock<Reader> = LazyLock::new(|| Box::new(Hooks::report_reader(kernel, 3)));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes));
    // The buffer has only the slots that the input reaches, as a whole one takes a megabyte.
    words.resize(1 + (1 + words.len() / SLOT_WORDS) * SLOT_WORDS, 0);
    let (has_failed, slot) = (words[0] as u32 != 0, &words[1..=SLOT_WORDS]);
    match READ(&words) {
        Ok(()) => assert!(!has_failed || slot[0] != 1),
        Err(Error::Assertion {
            message, work_item, ..
        }) => {
            assert!(has_failed && slot[0] == 1);
            assert_eq!(work_item[..], slot[1..4]);
            assert_eq!(message, expected(&slot[4..]));
        }
        Err(other) => panic!("{other}"),
    }
});
