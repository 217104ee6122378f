//! Formats symbols by Rust's own format strings.
//!
//! While a message is traced, each [`Val`] that is formatted leaves a hole in the text, and notes
//! the trait and the flags that it was formatted with. After a launch, the host formats the value
//! in the same way. So anything that formats its `Val`s, such as a tuple or a type with a `Display`
//! of its own, can be part of a message.

use std::cell::RefCell;
use std::fmt::{self, Alignment, Formatter, Write};

use crate::layout::Scalar;
use crate::trace::recorder::{self, Leaf};
use crate::trace::{Float, Integer, Primitive, Val};

/// A symbol writes this in place of its value, followed by a character that gives its number. So a
/// `Display` may format symbols into strings of its own, and then drop or reorder those.
const HOLE: char = '\u{fffc}';
/// The character for the number 0. This one and the later ones are for private use.
const FIRST_NUMBER: u32 = 0xf_0000;
const MAX_VALUES: u32 = char::MAX as u32 + 1 - FIRST_NUMBER;

thread_local! {
    /// The symbols that have been formatted. `None` unless a message is being traced.
    static SYMBOLS: RefCell<Option<Vec<(Hole, Leaf)>>> = const { RefCell::new(None) };
}

/// A text with holes for values.
#[derive(Clone, Debug, Default)]
pub(super) struct Text {
    known: String,
    /// Each hole, with its offset in `known`.
    holes: Vec<(usize, Hole)>,
}

impl Text {
    /// Formats `arguments`, and returns the text and the symbol for each of its holes.
    pub fn capture(arguments: fmt::Arguments<'_>) -> (Self, Vec<Leaf>) {
        let _restore = RestoreOuter(SYMBOLS.replace(Some(Vec::new())));
        let mut formatted = String::new();
        if formatted.write_fmt(arguments).is_err() {
            recorder::fail("a formatting trait returned an error");
        }
        let symbols = SYMBOLS.take().unwrap_or_default();
        let symbol_of = |&c: &char| symbols.get(u32::from(c).checked_sub(FIRST_NUMBER)? as usize);

        let mut text = Self::default();
        let mut values = Vec::new();
        let mut characters = formatted.chars().peekable();
        while let Some(character) = characters.next() {
            match characters.peek().and_then(symbol_of) {
                Some(&(hole, value)) if character == HOLE => {
                    characters.next();
                    text.holes.push((text.known.len(), hole));
                    values.push(value);
                }
                _ => text.known.push(character),
            }
        }
        (text, values)
    }

    /// The number of holes.
    pub fn values(&self) -> usize {
        self.holes.len()
    }

    /// The text with the `bits` of a value in each hole.
    pub fn fill(&self, bits: &[u64]) -> String {
        let mut filled = String::new();
        let mut start = 0;
        for (&(end, hole), &bits) in self.holes.iter().zip(bits) {
            filled += &self.known[start..end];
            filled += &hole.fill(bits);
            start = end;
        }
        filled + &self.known[start..]
    }
}

/// Puts back what [`SYMBOLS`] held before a message, even after a panic.
struct RestoreOuter(Option<Vec<(Hole, Leaf)>>);

impl Drop for RestoreOuter {
    fn drop(&mut self) {
        SYMBOLS.set(self.0.take());
    }
}

/// Formats the scalar with these bits by one of the formatting traits.
type Style = fn(Scalar, u64, &mut Formatter<'_>) -> fmt::Result;

/// How one value is formatted.
#[derive(Clone, Copy, Debug)]
struct Hole {
    scalar: Scalar,
    style: Style,
    fill: char,
    align: Option<Alignment>,
    has_plus: bool,
    is_alternate: bool,
    pads_with_zeros: bool,
    width: usize,
    precision: Option<usize>,
}

impl Hole {
    fn new(scalar: Scalar, style: Style, f: &Formatter<'_>) -> Self {
        Self {
            scalar,
            style,
            fill: f.fill(),
            align: f.align(),
            has_plus: f.sign_plus(),
            is_alternate: f.alternate(),
            pads_with_zeros: f.sign_aware_zero_pad(),
            width: f.width().unwrap_or(0),
            precision: f.precision(),
        }
    }

    fn fill(self, bits: u64) -> String {
        // Stable Rust can give a `Formatter` flags only by way of a literal.
        let value = Styled(self, bits);
        let zeros = if self.pads_with_zeros { self.width } else { 0 };
        let text = match (self.has_plus, self.is_alternate, self.precision) {
            (false, false, None) => format!("{value:0zeros$}"),
            (false, true, None) => format!("{value:#0zeros$}"),
            (true, false, None) => format!("{value:+0zeros$}"),
            (true, true, None) => format!("{value:+#0zeros$}"),
            (false, false, Some(digits)) => format!("{value:0zeros$.digits$}"),
            (false, true, Some(digits)) => format!("{value:#0zeros$.digits$}"),
            (true, false, Some(digits)) => format!("{value:+0zeros$.digits$}"),
            (true, true, Some(digits)) => format!("{value:+#0zeros$.digits$}"),
        };
        let padding = self.width.saturating_sub(text.len());
        let before = match self.align {
            Some(Alignment::Left) => 0,
            None if self.scalar == Scalar::Bool => 0,
            Some(Alignment::Center) => padding / 2,
            Some(Alignment::Right) | None => padding,
        };
        let pad = |count| self.fill.to_string().repeat(count);
        pad(before) + &text + &pad(padding - before)
    }
}

/// Displays bits in the style of a hole, with the flags of the `Formatter`.
struct Styled(Hole, u64);

impl fmt::Display for Styled {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        (self.0.style)(self.0.scalar, self.1, f)
    }
}

/// The [`Style`] of `$Trait`, for the listed families of scalars.
macro_rules! style {
    ($Trait:ident: $($family:ident)*) => {
        |scalar, bits, f| {
            $(style!(@$family $Trait, scalar, bits, f);)*
            unreachable!("a `Val` of {scalar:?} lacks this trait")
        }
    };
    (@integers $Trait:ident, $scalar:ident, $bits:ident, $f:ident) => {
        style!(@each $Trait, $scalar, $f, U8 => $bits as u8, I8 => $bits as i8,
            U16 => $bits as u16, I16 => $bits as i16, U32 => $bits as u32, I32 => $bits as i32,
            U64 => $bits, I64 => $bits as i64)
    };
    (@floats $Trait:ident, $scalar:ident, $bits:ident, $f:ident) => {
        style!(@each $Trait, $scalar, $f,
            F32 => f32::from_bits($bits as u32), F64 => f64::from_bits($bits))
    };
    (@bools $Trait:ident, $scalar:ident, $bits:ident, $f:ident) => {
        style!(@each $Trait, $scalar, $f, Bool => $bits != 0)
    };
    (@each $Trait:ident, $scalar:ident, $f:ident, $($variant:ident => $value:expr),*) => {
        $(if $scalar == Scalar::$variant {
            return fmt::$Trait::fmt(&$value, $f);
        })*
    };
}

impl<T: Primitive> Val<T> {
    /// Leaves a hole for the value. Returns `None` unless a message is being traced.
    fn leave_hole(self, style: Style, f: &mut Formatter<'_>) -> Option<fmt::Result> {
        let symbol = (Hole::new(T::SCALAR, style, f), self.leaf());
        let push = |symbols: &RefCell<Option<Vec<_>>>| {
            let mut symbols = symbols.borrow_mut();
            let symbols = symbols.as_mut()?;
            symbols.push(symbol);
            Some(symbols.len() as u32 - 1)
        };
        let number = SYMBOLS.try_with(push).ok()??;
        let Some(number) = char::from_u32(FIRST_NUMBER + number) else {
            recorder::fail(format!(
                "a message holds at most {MAX_VALUES} values: print them in a loop"
            ));
            return Some(Err(fmt::Error));
        };
        Some(write!(f, "{HOLE}{number}"))
    }

    /// Like [`leave_hole`](Self::leave_hole), for `Debug`.
    pub(in crate::trace) fn debug_in_message(self, f: &mut Formatter<'_>) -> Option<fmt::Result> {
        self.leave_hole(style!(Debug: integers floats bools), f)
    }
}

macro_rules! impl_formats {
    ($($Trait:ident for $Bound:ident: $($family:ident)*,)*) => {$(
        /// Formats the value in a message of a kernel, as in
        /// [`kernel_println!`](crate::trace::kernel_println). Anywhere else the value is unknown,
        /// and this is the same as `Debug`.
        impl<T: $Bound> fmt::$Trait for Val<T> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                let hole = self.leave_hole(style!($Trait: $($family)*), f);
                hole.unwrap_or_else(|| fmt::Debug::fmt(self, f))
            }
        }
    )*};
}

impl_formats! {
    Display for Primitive: integers floats bools,
    Binary for Integer: integers,
    Octal for Integer: integers,
    LowerHex for Integer: integers,
    UpperHex for Integer: integers,
    LowerExp for Float: floats,
    UpperExp for Float: floats,
}
