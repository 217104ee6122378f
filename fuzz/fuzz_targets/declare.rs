//! Checks that the declarations of random types are valid C.
//!
//! The types have arbitrary names, and hold and point to each other in arbitrary ways. Every text
//! is searched for stray characters. Compiling is slow, so only one text in 64 goes through `c++`.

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

/// Names that are reserved in C, or that collide with each other once they have been renamed.
const AWKWARD_NAMES: &str = "A B A_B A_2 A_1 tag tag_2 local local_ class 0 _0 __x r__x _X ö \
    _u00f6 int float4 devcopy_tag";

thread_local! {
    /// The types of the current input. A pointer's target is a plain function, which finds it here.
    static MADE: [Cell<&'static Layout>; TYPES] =
        const { [const { Cell::new(u64::LAYOUT) }; TYPES] };
}

/// A Rust type that lends its identity, size and alignment to the description of type number `N`.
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

/// Describes type number `N`, which has `words` words of 8 bytes.
fn describe<const N: usize>(words: usize, kind: Kind) -> Layout {
    match words {
        1 => Layout::of::<Carrier<N, [u64; 1]>>(kind),
        2 => Layout::of::<Carrier<N, [u64; 2]>>(kind),
        3 => Layout::of::<Carrier<N, [u64; 3]>>(kind),
        _ => Layout::of::<Carrier<N, [u64; 4]>>(kind),
    }
}

/// Builds descriptions of types from the fuzzer's input.
struct Maker<'a> {
    input: Unstructured<'a>,
    made: Vec<&'static Layout>,
    /// Owns everything that the descriptions borrow.
    arena: Vec<Box<dyn Any>>,
}

impl Maker<'_> {
    /// Moves `values` into the arena. The result must not be used after the maker is dropped.
    fn keep<T: 'static>(&mut self, values: Vec<T>) -> &'static [T] {
        let kept = std::ptr::from_ref(&values[..]);
        self.arena.push(Box::new(values));
        // SAFETY: the elements do not move, and nothing uses them once the maker is dropped.
        unsafe { &*kept }
    }

    fn name(&mut self) -> Result<&'static str> {
        if self.input.ratio(3, 4)? {
            let names: Vec<_> = AWKWARD_NAMES.split(' ').collect();
            return self.input.choose_iter(names);
        }
        let text = self.input.arbitrary()?;
        Ok(&self.keep::<String>(vec![text])[0])
    }

    /// Picks a number, a pointer or an earlier type that has at most `words` words.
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

    /// Makes fields that fill exactly `words` words.
    fn fields(&mut self, words: usize) -> Result<&'static [Field]> {
        let mut fields = Vec::new();
        let mut offset = 0;
        while offset < 8 * words {
            let layout = self.part(words - offset / 8)?;
            fields.push(Field {
                name: self.name()?,
                offset,
                layout,
            });
            offset += layout.size();
        }
        Ok(self.keep(fields))
    }

    fn variants(&mut self, words: usize) -> Result<&'static [Variant]> {
        let mut variants = Vec::new();
        for _ in 0..self.input.int_in_range(1..=3)? {
            let tag = *self.input.choose(&[0, 1, -1, i64::MIN, i64::MAX])?;
            variants.push(Variant {
                name: self.name()?,
                tag: tag.into(),
                fields: self.fields(words)?,
            });
        }
        Ok(self.keep(variants))
    }

    /// Makes the name of a type. One name in three has a generic parameter.
    fn type_name(&mut self) -> Result<Name> {
        let param = Param::constant("N", self.input.int_in_range(-1..=2)?);
        let params = Vec::from_iter(self.input.ratio(1, 3)?.then_some(param));
        Ok(Name {
            base: self.name()?,
            params: self.keep(params),
        })
    }

    /// Makes a struct, an array, a transparent wrapper or an enum. Also returns its size in words.
    fn kind(&mut self) -> Result<(usize, Kind)> {
        let name = self.type_name()?;
        let words = self.input.int_in_range(1..=4)?;
        let part = self.part(2)?;
        let part_words = part.size() / 8;
        Ok(match self.input.int_in_range(0..=3)? {
            0 => {
                let fields = self.fields(words)?;
                let role = Role::Record;
                (words, Kind::Struct { name, fields, role })
            }
            1 => {
                let len = 2;
                (len * part_words, Kind::Array { element: part, len })
            }
            2 => {
                let fields = self.keep(vec![Field {
                    name: "0",
                    offset: 0,
                    layout: part,
                }]);
                let role = Role::Transparent;
                (part_words, Kind::Struct { name, fields, role })
            }
            _ => {
                let kind = Kind::Enum {
                    name,
                    tag: Scalar::I64,
                    payload: 8,
                    variants: self.variants(words - 1)?,
                };
                (words, kind)
            }
        })
    }

    fn make_all(&mut self) -> Result<()> {
        for describe in [
            describe::<0>,
            describe::<1>,
            describe::<2>,
            describe::<3>,
            describe::<4>,
            describe::<5>,
        ] {
            let (words, kind) = self.kind()?;
            let layout = &self.keep(vec![describe(words, kind)])[0];
            MADE.with(|made| made[self.made.len()].set(layout));
            self.made.push(layout);
        }
        Ok(())
    }
}

/// Asserts that no name has brought a character such as a quote or a slash into `text`.
fn assert_no_stray_characters(text: &str) {
    let start = text.find("#ifndef DEVCOPY_DEFINED");
    let definitions = &text[start.expect("the root is defined")..];
    let is_expected =
        |letter: char| letter.is_ascii_alphanumeric() || "_ \n#(){}[];,.*=-".contains(letter);
    assert!(definitions.chars().all(is_expected), "{definitions}");
}

fn assert_compiles(text: &str) {
    let mut compiler = Command::new("c++")
        .args(["-std=c++17", "-fsyntax-only", "-xc++", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .expect("`c++` runs");
    let stdin = compiler.stdin.as_mut().unwrap();
    stdin.write_all(text.as_bytes()).unwrap();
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
    let [opencl, cuda] = [Dialect::OpenCl, Dialect::Cuda].map(declare::<Root>);
    assert_no_stray_characters(&opencl);
    assert_no_stray_characters(&cuda);

    // The choice depends only on the input, so that a failure can be reproduced.
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    if hasher.finish().is_multiple_of(64) {
        assert_compiles(&cuda);
    }
});
