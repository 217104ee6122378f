//! The symbol that stands for each host type inside a kernel.
//!
//! To *bind* a type is to build its symbol, with a leaf for each scalar among its fields.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;

use super::recorder::{self, Leaf, Varies};
use super::{Primitive, Val, Value};
use crate::declare::names;
use crate::layout::tuple::for_each_tuple;
use crate::layout::{DeviceCopy, Identity, Kind, Layout, Role, Scalar};

/// A type that a kernel written in Rust can be given. Derive it for a struct.
///
/// | Type | Its [`Sym`] |
/// |---|---|
/// | a number or a `bool` | [`Val`] |
/// | an array, a tuple or a derived struct | the same shape, made of symbols |
/// | a view, an `Option` of one, or a `Buffer` | [`Slice`](super::Slice) |
///
/// # Safety
///
/// Implement this trait only by deriving it. Kernels rely on each field being bound exactly once.
#[diagnostic::on_unimplemented(
    message = "a kernel written in Rust cannot use `{Self}`",
    label = "not `Trace`",
    note = "it can use numbers, `bool`, views, and arrays, tuples and `#[derive(Trace)]` structs \
            of those"
)]
pub unsafe trait Trace: DeviceCopy {
    /// The type that stands for `Self` in a kernel. [`Sym`] is a shorter way to name it.
    type Symbol;

    /// Builds the symbol. Each part is bound once, in the order of [`Value::visit`].
    #[doc(hidden)]
    fn bind(place: &Place<'_>) -> Self::Symbol;
}

/// The symbol that stands for a `T` in a kernel.
///
/// The symbol of a derived struct is built as `Sym::<Point> { x, y }`.
pub type Sym<T> = <T as Trace>::Symbol;

/// A [`Trace`] type that holds no views, and so can be the element of a [`Slice`](super::Slice).
pub trait Element: Trace<Symbol: Value> + 'static {}

impl<T: Trace<Symbol: Value> + 'static> Element for T {}

/// The location of a value within the functor or within an element.
///
/// Only [`Trace::bind`] is ever given a `Place`.
pub struct Place<'a> {
    /// The C that leads from the whole to this place, as in `.pairs[2].key`.
    path: String,
    layout: &'static Layout,
    /// Makes the leaf for the scalar at a path.
    make_leaf: &'a dyn Fn(&str, Scalar) -> Leaf,
    /// The layout and the C name of each field, by its Rust name. The first call of `field` works
    /// them out for all fields.
    members: OnceCell<HashMap<&'static str, (&'static Layout, String)>>,
}

impl Place<'_> {
    /// Binds the field that Rust calls `name`.
    pub fn field<T: Trace>(&self, name: &str) -> Sym<T> {
        let Kind::Struct { fields, role, .. } = self.layout.kind else {
            unreachable!("only structs and tuples bind fields")
        };
        let members = self.members.get_or_init(|| {
            let c_names = names::members(self.layout, fields);
            std::iter::zip(fields, c_names)
                .map(|(field, c_name)| (field.name, (field.layout, c_name)))
                .collect()
        });
        let member = members
            .get(name)
            .filter(|(layout, _)| layout.identity.id() == Identity::of::<T>().id());
        match member {
            Some(_) if role == Role::Transparent => self.part::<T>(""),
            Some((_, c_name)) => self.part::<T>(&format!(".{c_name}")),
            None => {
                recorder::fail(format!("the field `{name}` is not sent as declared"));
                self.part::<T>("")
            }
        }
    }

    /// Binds the part that `suffix`, such as `.key` or `[2]`, leads to from this place.
    fn part<T: Trace>(&self, suffix: &str) -> Sym<T> {
        T::bind(&Place {
            path: format!("{}{suffix}", self.path),
            layout: T::LAYOUT,
            make_leaf: self.make_leaf,
            members: OnceCell::new(),
        })
    }

    /// Makes the leaf for the scalar that `suffix` leads to from this place.
    pub(super) fn leaf(&self, suffix: &str, scalar: Scalar) -> Leaf {
        (self.make_leaf)(&format!("{}{suffix}", self.path), scalar)
    }
}

impl fmt::Debug for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Place")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

/// Builds the symbol of a `T` from the leaves that `make_leaf` returns for the path of each scalar.
pub(super) fn bind<T: Trace>(make_leaf: impl Fn(&str, Scalar) -> Leaf) -> Sym<T> {
    T::bind(&Place {
        path: String::new(),
        layout: T::LAYOUT,
        make_leaf: &make_leaf,
        members: OnceCell::new(),
    })
}

/// The symbol of the kernel's functor, which C calls `f`.
///
/// The functor never changes, so no field is copied: each is read where it is used.
pub(super) fn functor<F: Trace>() -> Sym<F> {
    bind::<F>(|path, scalar| {
        let mut text = match path.strip_prefix('.') {
            Some(field) => format!("f->{field}"),
            None => format!("(*f){path}"),
        };
        if scalar == Scalar::Bool {
            text = format!("({text} != 0)");
        }
        recorder::with(|recorder| {
            let leaf = recorder.leaf(scalar, text, Varies::Never);
            recorder.coverage.formulas.define_field(leaf, path);
            leaf
        })
    })
}

/// The symbol of a `T` whose scalars are all zero.
pub(super) fn zeros<T: Element>() -> Sym<T> {
    bind::<T>(|_, scalar| Leaf::zero(scalar))
}

/// The path to each scalar of a `T`, in the order of the symbol's leaves.
pub(super) fn paths<T: Element>() -> Vec<String> {
    let paths = RefCell::new(Vec::new());
    bind::<T>(|path, scalar| {
        paths.borrow_mut().push(path.to_owned());
        Leaf::zero(scalar)
    });
    paths.into_inner()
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
        std::array::from_fn(|index| place.part::<T>(&format!("[{index}]")))
    }
}

// SAFETY: there is nothing to bind.
unsafe impl<T: ?Sized> Trace for PhantomData<T> {
    type Symbol = ();

    fn bind(_: &Place<'_>) {}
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
