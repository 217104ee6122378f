//! Types with any names, holding and pointing to each other in any way, give C that compiles.
//!
//! Every text is checked for stray characters. One in 64 also goes through `c++`, which is slow.

#![no_main]

use std::any::Any;
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::process::{Command, Stdio};

use devcopy::layout::{Field, Kind, Layout, Name, Param, Role, Scalar, Sink, Variant};
use devcopy::{DeviceCopy, Dialect, declare};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

const TYPES: usize = 6;
const WORDS: &str =
    "A B A_B A_2 A_1 tag tag_2 local local_ class 0 _0 __x r__x _X ö _u00f6 int float4 devcopy_tag";

thread_local! {
    static MADE: [Cell<&'static Layout>; TYPES] = const { [const { Cell::new(u64::LAYOUT) }; TYPES] };
}

/// Gives a description its identity, size and alignment.
struct Carrier<const N: usize, T>(T);

/// Points to every type, so that `declare` reaches them.
#[derive(DeviceCopy)]
#[repr(C)]
struct Root(To<0>, To<1>, To<2>, To<3>, To<4>, To<5>);

/// A pointer to type number `N`.
struct To<const N: usize>(#[expect(dead_code, reason = "it gives the size")] u64);

// SAFETY: no value is ever made.
unsafe impl<const N: usize> DeviceCopy for To<N> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Pointer {
        target: || MADE.with(|made| made[N].get()),
        writable: N < 3,
    });

    unsafe fn write_parts<S: Sink>(_: *const Self, _: *mut u8, _: &mut S) {
        unreachable!("no value is ever made");
    }
}

const POINTERS: [&Layout; TYPES] = [
    To::<0>::LAYOUT,
    To::<1>::LAYOUT,
    To::<2>::LAYOUT,
    To::<3>::LAYOUT,
    To::<4>::LAYOUT,
    To::<5>::LAYOUT,
];

/// Describes type number `N`, which is `words` times 8 bytes.
fn carry<const N: usize>(words: usize, kind: Kind) -> Layout {
    match words {
        1 => Layout::of::<Carrier<N, [u64; 1]>>(kind),
        2 => Layout::of::<Carrier<N, [u64; 2]>>(kind),
        3 => Layout::of::<Carrier<N, [u64; 3]>>(kind),
        _ => Layout::of::<Carrier<N, [u64; 4]>>(kind),
    }
}

struct Maker<'a> {
    input: Unstructured<'a>,
    made: Vec<&'static Layout>,
    /// Owns all that the descriptions borrow.
    arena: Vec<Box<dyn Any>>,
}

impl Maker<'_> {
    fn keep<T: 'static>(&mut self, values: Vec<T>) -> &'static [T] {
        let kept = std::ptr::from_ref(&values[..]);
        self.arena.push(Box::new(values));
        // SAFETY: the elements do not move, and nothing uses them once the maker is dropped.
        unsafe { &*kept }
    }

    fn word(&mut self) -> Result<&'static str> {
        if self.input.ratio(3, 4)? {
            return self.input.choose_iter(WORDS.split(' ').collect::<Vec<_>>());
        }
        let text = self.input.arbitrary()?;
        Ok(&self.keep::<String>(vec![text])[0])
    }

    /// A type of at most `words` words.
    fn part(&mut self, words: usize) -> Result<&'static Layout> {
        let earlier = self.made.iter().filter(|layout| layout.size() <= 8 * words);
        let all: Vec<_> = [u64::LAYOUT, f64::LAYOUT]
            .iter()
            .chain(&POINTERS)
            .chain(earlier)
            .copied()
            .collect();
        self.input.choose(&all).copied()
    }

    /// Fields that fill `words` words.
    fn fields(&mut self, words: usize) -> Result<&'static [Field]> {
        let mut fields = Vec::new();
        let mut offset = 0;
        while offset < 8 * words {
            let layout = self.part(words - offset / 8)?;
            fields.push(Field {
                name: self.word()?,
                offset,
                layout,
            });
            offset += layout.size();
        }
        Ok(self.keep(fields))
    }

    fn kind(&mut self) -> Result<(usize, Kind)> {
        let param = Param::constant("N", self.input.int_in_range(-1..=2)?);
        let params = Vec::from_iter(self.input.ratio(1, 3)?.then_some(param));
        let name = Name {
            base: self.word()?,
            params: self.keep(params),
        };
        let words = self.input.int_in_range(1..=4)?;
        let part = self.part(2)?;
        Ok(match self.input.int_in_range(0..=3)? {
            0 => (
                words,
                Kind::Struct {
                    name,
                    fields: self.fields(words)?,
                    role: Role::Record,
                },
            ),
            1 => (
                part.size() / 4,
                Kind::Array {
                    element: part,
                    len: 2,
                },
            ),
            2 => {
                let fields = self.keep(vec![Field {
                    name: "0",
                    offset: 0,
                    layout: part,
                }]);
                (
                    part.size() / 8,
                    Kind::Struct {
                        name,
                        fields,
                        role: Role::Transparent,
                    },
                )
            }
            _ => {
                let mut variants = Vec::new();
                for _ in 0..self.input.int_in_range(1..=3)? {
                    let tag = *self.input.choose(&[0, 1, -1, i64::MIN, i64::MAX])?;
                    variants.push(Variant {
                        name: self.word()?,
                        tag: tag.into(),
                        fields: self.fields(words - 1)?,
                    });
                }
                (
                    words,
                    Kind::Enum {
                        name,
                        tag: Scalar::I64,
                        payload: 8,
                        variants: self.keep(variants),
                    },
                )
            }
        })
    }

    fn make_all(&mut self) -> Result<()> {
        for carry in [
            carry::<0>, carry::<1>, carry::<2>, carry::<3>, carry::<4>, carry::<5>,
        ] {
            let (words, kind) = self.kind()?;
            let layout = &self.keep(vec![carry(words, kind)])[0];
            MADE.with(|made| made[self.made.len()].set(layout));
            self.made.push(layout);
        }
        Ok(())
    }
}

fn compile(text: &str) {
    let mut compiler = Command::new("c++");
    compiler
        .args(["-std=c++17", "-fsyntax-only", "-xc++", "-"])
        .stdin(Stdio::piped());
    let mut compiler = compiler.spawn().expect("`c++` runs");
    compiler
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    assert!(compiler.wait().unwrap().success(), "{text}");
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut maker = Maker {
        input: Unstructured::new(bytes),
        made: Vec::new(),
        arena: Vec::new(),
    };
    if maker.make_all().is_err() {
        return;
    }
    let texts = [Dialect::OpenCl, Dialect::Cuda].map(declare::<Root>);
    for text in &texts {
        let own = &text[text
            .find("#ifndef DEVCOPY_DEFINED")
            .expect("the root is defined")..];
        assert!(
            own.chars().all(
                |letter| letter.is_ascii_alphanumeric() || "_ \n#(){}[];,.*=-".contains(letter)
            ),
            "{own}"
        );
    }
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    if hasher.finish().is_multiple_of(64) {
        compile(&texts[1]);
    }
});
