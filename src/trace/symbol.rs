//! The symbol that stands for each host type inside a kernel.

use std::cell::RefCell;

use super::coverage::note_formula;
pub(super) use super::place::Place;
use super::place::{Guard, Site, bind};
use super::recorder::{self, Leaf, Varies};
use super::{Primitive, Val, Value};
use crate::layout::tuple::for_each_tuple;
use crate::layout::{DeviceCopy, Scalar};
use crate::pack::ArgBlock;

/// A type that a kernel written in Rust can be given. [Derive it](macro@super::Trace) for a struct
/// or an enum.
///
/// The manual lists the [`Sym`] of each type under
/// [types in Rust kernels](crate::manual::traced_types).
///
/// # Safety
///
/// Implement this trait only by deriving it. Kernels rely on each field being bound exactly once.
#[diagnostic::on_unimplemented(
    message = "a kernel written in Rust cannot use `{Self}`",
    label = "not `Trace`",
    note = "if the type, or the element of the view, is yours, add `devcopy::trace::Trace` to its \
            `#[derive(..)]`",
    note = "in place of a bare pointer use a view, and for a `Pod` type of another crate use \
            `#[device_copy(as = ..)]` on the field"
)]
pub unsafe trait Trace: DeviceCopy {
    /// The type that stands for `Self` in a kernel. [`Sym`] is a shorter way to name it.
    type Symbol;

    /// Builds the symbol. Each part is bound once, in the order of [`Value::visit`].
    #[doc(hidden)]
    fn bind(place: &Place<'_>) -> Self::Symbol;
}

/// The symbol that stands for a `T` in a kernel: a placeholder that records what is done to it.
///
/// The symbol of a derived struct is built as `Sym::<Point> { x, y }`, as the example of
/// [`Trace`](macro@super::Trace) shows.
pub type Sym<T> = <T as Trace>::Symbol;

/// A [`Trace`] type that holds no views, and so can be the element of a [`Slice`](super::Slice).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an element in a kernel written in Rust",
    label = "an element is `Trace`, and holds no view or pointer",
    note = "if the type is yours, add `devcopy::trace::Trace` to its `#[derive(..)]`",
    note = "read a table of views with `entry` or `entries`, or let the element hold an index"
)]
pub trait Element: Trace<Symbol: Value> + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Trace<Symbol: Value> + 'static> Element for T {}

/// Makes a constant of any type that holds no views, such as a struct, an array or an enum.
///
/// A constant may be made outside a kernel, and used in any kernel. For a number,
/// [`val`](super::val) does the same, and lets the compiler infer the type of a literal.
///
/// ```
/// use devcopy::trace::{Traced, constant};
/// use devcopy::{GlobalMut, vector::Float2};
///
/// let shift = constant(Float2 { x: 0.5, y: -1.0 });
/// let traced = Traced::<GlobalMut<Float2>>::new(|y| y.iter_mut().for_each(|mut y| *y += shift))?;
/// assert!(traced.to_string().contains("+ 0.5f"));
/// # Ok::<(), devcopy::Error>(())
/// ```
pub fn constant<T: Trace<Symbol: Value>>(value: T) -> Sym<T> {
    // Packing puts zeros in place of padding, ignored fields and the bytes of other variants.
    let mut block = ArgBlock::new();
    let whole = block.pack(&value).as_bytes();
    bind::<T>(|site| {
        let bytes = &whole[site.bytes];
        let bits = match site.scalar {
            Scalar::Bool => bytes.iter().any(|&byte| byte != 0).into(),
            number => number.read(bytes) as u64,
        };
        Leaf::constant(site.scalar, bits)
    })
}

/// The symbol of the kernel's functor, which C calls `f`.
///
/// The functor never changes, so no field is copied: each is read where it is used.
pub(super) fn functor<F: Trace>() -> Sym<F> {
    bind::<F>(|site| {
        let mut text = site.read("(*f)").replacen("(*f).", "f->", 1);
        if site.scalar == Scalar::Bool {
            text = format!("({text} != 0)");
        }
        let field = recorder::with(|recorder| {
            let leaf = recorder.leaf(site.scalar, text, Varies::Never);
            recorder.coverage.formulas.define_field(leaf, site.bytes);
            leaf
        });
        // A view of a variant that the enum does not hold is empty. So it reaches no memory, even
        // if it is smuggled out of its arm of `switch`.
        let guards = site.guards.iter().filter(|guard| guard.has_views);
        guards.fold(field, zero_unless)
    })
}

/// A leaf that is the functor's `field` if `guard` holds, and 0 otherwise.
fn zero_unless(field: Leaf, guard: &Guard) -> Leaf {
    let operands = [guard.tag, guard.expected, field];
    let leaf = recorder::with(|recorder| {
        let (text, _) = recorder.expand("($0 == $1 ? $2 : 0)", &operands);
        recorder.leaf(field.scalar, text, Varies::Never)
    });
    note_formula(leaf, &operands, |[a, b, c]| if a == b { c } else { 0 });
    leaf
}

/// The symbol of a `T` whose scalars are all zero.
#[doc(hidden)]
pub fn zeros<T: Trace<Symbol: Value>>() -> Sym<T> {
    bind::<T>(|site| Leaf::zero(site.scalar))
}

/// The site of each scalar of a `T`, in the order of the symbol's leaves.
pub(super) fn sites<T: Element>() -> Vec<Site> {
    let sites = RefCell::new(Vec::new());
    bind::<T>(|site| {
        let leaf = Leaf::zero(site.scalar);
        sites.borrow_mut().push(site);
        leaf
    });
    sites.into_inner()
}

// SAFETY: a primitive is one scalar, which is bound once.
#[diagnostic::do_not_recommend]
unsafe impl<T: Primitive> Trace for T {
    type Symbol = Val<T>;

    fn bind(place: &Place<'_>) -> Val<T> {
        Val::from_leaf(place.leaf("", T::SCALAR))
    }
}

// SAFETY: each element is bound once, in order.
unsafe impl<T: Trace, const N: usize> Trace for [T; N] {
    type Symbol = [Sym<T>; N];

    fn bind(place: &Place<'_>) -> Self::Symbol {
        // Symbols are passed on the stack, which a large array would overflow.
        const {
            assert!(
                size_of::<Self::Symbol>() <= 4096 * size_of::<Val<u8>>(),
                "a traced array holds at most 4,096 scalars: put them in a buffer, and send a view"
            )
        };
        std::array::from_fn(|index| place.element::<T>(index))
    }
}

macro_rules! impl_trace_for_tuple {
    ($($index:tt $T:ident)*) => {
        // SAFETY: each field is bound once, in order.
        unsafe impl<$($T: Trace),*> Trace for ($($T,)*) {
            type Symbol = ($(Sym<$T>,)*);

            fn bind(place: &Place<'_>) -> Self::Symbol {
                ($(place.field::<$T>(stringify!($index)),)*)
            }
        }
    };
}

for_each_tuple!(impl_trace_for_tuple);
