//! [`Val`], the symbol of a scalar whose value is known only on the device.

mod array;
mod cast;
mod compound;
mod float;
mod index;
mod integer;
mod literal;
mod number;
mod operators;
mod primitive;

use std::fmt;
use std::marker::PhantomData;

pub use array::{PrivateArray, pick};
pub use compound::{Value, Visitor};
pub(super) use compound::{leaves, map_leaves, zip_leaves};
pub use index::IntoIndex;
pub use literal::{Literal, lit};
pub use primitive::{Bits, Float, Integer, Number, Primitive};

use super::coverage::{self, Operation};
use super::recorder::{self, Leaf, Origin, Varies};
use super::spelling::literal;

/// A number or a `bool` in a kernel. Its operators and methods are recorded, and run on the device.
///
/// ```
/// use devcopy::trace::{Traced, Val, select};
///
/// fn leaky_relu(x: Val<f32>) -> Val<f32> {
///     // `x < 0.0` does not compile, because only the device knows the answer.
///     select(x.lt(0.0), x * 0.25, x)
/// }
///
/// let traced = Traced::<devcopy::GlobalMut<f32>>::new(|y| {
///     y.iter_mut().for_each(|mut y| *y = leaky_relu(*y));
/// })?;
/// assert!(traced.to_string().contains("* 0.25f"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A constant converts into a `Val`, so `x * 2.0` and `x.lt(10)` work. No operation panics or is
/// undefined: [the manual](crate::manual::traced_control#arithmetic) gives the results in the edge
/// cases.
pub struct Val<T> {
    origin: Origin,
    /// The raw pointer keeps a `Val` on the thread whose recorder made it.
    kind: PhantomData<*const T>,
}

/// Makes a constant. A constant may be made outside a kernel, and used in any kernel.
pub fn val<T: Primitive>(constant: T) -> Val<T> {
    Val {
        origin: Origin::Constant(constant.bits()),
        kind: PhantomData,
    }
}

impl<T: Primitive> From<T> for Val<T> {
    fn from(constant: T) -> Self {
        val(constant)
    }
}

impl<T: Primitive> Val<T> {
    pub(super) fn from_leaf(leaf: Leaf) -> Self {
        assert_eq!(leaf.scalar, T::SCALAR);
        Self {
            origin: leaf.origin,
            kind: PhantomData,
        }
    }

    pub(super) fn leaf(self) -> Leaf {
        Leaf {
            scalar: T::SCALAR,
            origin: self.origin,
        }
    }

    /// The bits of the value, if it is a constant.
    pub(super) fn constant_bits(self) -> Option<u64> {
        match self.origin {
            Origin::Constant(bits) => Some(bits),
            Origin::Node { .. } => None,
        }
    }

    /// Records a pure expression, which C must define for all values of the operands.
    ///
    /// See [`Recorder::compute`](recorder::Recorder::compute).
    #[track_caller]
    pub(super) fn compute(template: &str, operands: &[Leaf]) -> Self {
        let leaf = recorder::with(|recorder| recorder.compute(T::SCALAR, template, operands));
        Self::from_leaf(leaf)
    }

    /// Records a pure expression in which `$0` is `self` and `$1` is `other`.
    #[track_caller]
    fn binary<U: Primitive>(self, template: &str, other: Val<impl Primitive>) -> Val<U> {
        Val::compute(template, &[self.leaf(), other.leaf()])
    }

    /// Like [`binary`](Self::binary), for an expression that the host computes by `operation` if
    /// the operands are no floats.
    #[track_caller]
    fn exact<U: Primitive>(self, template: &str, other: Self, operation: Operation) -> Val<U> {
        self.binary(template, other)
            .on_host(&[self.leaf(), other.leaf()], operation)
    }

    /// Notes how the host computes this value. See [`coverage::note_formula`].
    pub(super) fn on_host(self, operands: &[Leaf], operation: Operation) -> Self {
        coverage::note_formula(self.leaf(), operands, operation);
        self
    }

    /// The value of a C name or macro that is already defined at this point of the kernel.
    pub(super) fn named(text: &str, varies: Varies) -> Self {
        let leaf = recorder::with(|recorder| recorder.leaf(T::SCALAR, text.into(), varies));
        Self::from_leaf(leaf)
    }

    /// Fails the trace with `reason` if the value may vary more than `allowed`.
    #[track_caller]
    pub(super) fn require_varies_at_most(self, allowed: Varies, reason: &str) {
        recorder::with(|recorder| {
            let (_, varies) = recorder.spell(self.leaf());
            if varies > allowed {
                recorder.fail(reason);
            }
        });
    }
}

impl Val<bool> {
    /// Whether this is the constant `true`.
    pub(super) fn is_always_true(self) -> bool {
        self.constant_bits() == Some(1)
    }
}

impl<T> Clone for Val<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Val<T> {}

impl<T: Primitive> fmt::Debug for Val<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(written) = self.debug_in_message(f) {
            return written;
        }
        let constant = self.constant_bits().map(|bits| literal(T::SCALAR, bits));
        write!(f, "Val({})", constant.as_deref().unwrap_or(".."))
    }
}
