//! What each host type is inside a kernel.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::marker::PhantomData;

use super::recorder::{self, Leaf, Origin, Varies};
use super::{Primitive, Val, Value};
use crate::declare::names;
use crate::layout::tuple::for_each_tuple;
use crate::layout::{DeviceCopy, Kind, Layout, Role, Scalar};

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
/// Only the derive can implement it.
#[diagnostic::on_unimplemented(
    message = "a kernel written in Rust cannot use `{Self}`",
    label = "not `Trace`",
    note = "it can use numbers, `bool`, views, and arrays, tuples and `#[derive(Trace)]` structs of those"
)]
pub unsafe trait Trace: DeviceCopy {
    /// What stands for a value of the type.
    type Symbol;

    /// Binds each part once, in the order in which `Value::visit` meets them.
    #[doc(hidden)]
    fn bind(place: &Place<'_>) -> Self::Symbol;
}

/// What stands for a `T` in a kernel. A derived struct's is built as `Sym::<Point> { x, y }`.
pub type Sym<T> = <T as Trace>::Symbol;

/// A [`Trace`] type without views, which buffers can hold.
pub trait Element: Trace<Symbol: Value> + 'static {}

impl<T: Trace<Symbol: Value> + 'static> Element for T {}

/// A part of the functor or of an element. Only [`Trace::bind`] is ever given one.
pub struct Place<'a> {
    /// The C that leads here from the whole, as in `.pairs[2].key`.
    path: String,
    layout: &'static Layout,
    read: &'a dyn Fn(&str, Scalar) -> Leaf,
    /// The layout and the C name of each field, by its Rust name. They are worked out once for all
    /// fields.
    members: OnceCell<HashMap<&'static str, (&'static Layout, String)>>,
}

impl Place<'_> {
    /// Binds the field that Rust calls `name`.
    pub fn field<T: Trace>(&self, name: &str) -> Sym<T> {
        let Kind::Struct { fields, role, .. } = self.layout.kind else {
            unreachable!("it has fields")
        };
        let members = self.members.get_or_init(|| {
            let members = fields.iter().zip(names::members(self.layout, fields));
            members
                .map(|(field, member)| (field.name, (field.layout, member)))
                .collect()
        });
        match members
            .get(name)
            .filter(|(layout, _)| layout.identity.id() == typeid::of::<T>())
        {
            Some(_) if role == Role::Transparent => self.part::<T>(""),
            Some((_, member)) => self.part::<T>(&format!(".{member}")),
            None => {
                recorder::with(|recorder| {
                    recorder.fail(format!("the field `{name}` is not sent as declared"))
                });
                self.part::<T>("")
            }
        }
    }

    pub(super) fn part<T: Trace>(&self, step: &str) -> Sym<T> {
        T::bind(&Place {
            path: format!("{}{step}", self.path),
            layout: T::LAYOUT,
            read: self.read,
            members: OnceCell::new(),
        })
    }

    pub(super) fn leaf(&self, step: &str, scalar: Scalar) -> Leaf {
        (self.read)(&format!("{}{step}", self.path), scalar)
    }
}

/// Makes a symbol of what `read` gives for the path of each scalar.
pub(super) fn bind<T: Trace>(read: impl Fn(&str, Scalar) -> Leaf) -> Sym<T> {
    T::bind(&Place {
        path: String::new(),
        layout: T::LAYOUT,
        read: &read,
        members: OnceCell::new(),
    })
}

/// The functor never changes, so its fields are read where they are used.
pub(super) fn functor<F: Trace>() -> Sym<F> {
    bind::<F>(|path, scalar| {
        let text = path
            .strip_prefix('.')
            .map_or_else(|| format!("(*f){path}"), |path| format!("f->{path}"));
        let text = if scalar == Scalar::Bool {
            format!("({text} != 0)")
        } else {
            text
        };
        recorder::with(|recorder| recorder.name(scalar, text, Varies::Never))
    })
}

pub(super) fn zeros<T: Element>() -> Sym<T> {
    bind::<T>(|_, scalar| Leaf {
        scalar,
        origin: Origin::Constant(0),
    })
}

/// The path to each scalar of a `T`.
pub(super) fn paths<T: Element>() -> Vec<String> {
    let paths = RefCell::new(Vec::new());
    bind::<T>(|path, scalar| {
        paths.borrow_mut().push(path.to_owned());
        Leaf {
            scalar,
            origin: Origin::Constant(0),
        }
    });
    paths.into_inner()
}

// SAFETY: it is one scalar.
#[diagnostic::do_not_recommend]
unsafe impl<T: Primitive> Trace for T {
    type Symbol = Val<T>;

    fn bind(place: &Place<'_>) -> Val<T> {
        Val::of(place.leaf("", T::SCALAR))
    }
}

// SAFETY: it binds each element once, in order.
unsafe impl<T: Trace, const N: usize> Trace for [T; N] {
    type Symbol = [Sym<T>; N];

    fn bind(place: &Place<'_>) -> Self::Symbol {
        // Symbols are passed on the stack.
        const {
            assert!(
                size_of::<Self::Symbol>() <= 4096 * size_of::<Val<u8>>(),
                "a traced array holds at most 4,096 scalars: put them in a buffer, and send a view"
            )
        };
        std::array::from_fn(|index| place.part::<T>(&format!("[{index}]")))
    }
}

// SAFETY: it has no parts.
unsafe impl<T: ?Sized> Trace for PhantomData<T> {
    type Symbol = ();

    fn bind(_: &Place<'_>) {}
}

macro_rules! tuple {
    ($($index:tt $T:ident)*) => {
        // SAFETY: it binds each field once, in order.
        unsafe impl<$($T: Trace),*> Trace for ($($T,)*) {
            type Symbol = ($(Sym<$T>,)*);

            fn bind(place: &Place<'_>) -> Self::Symbol {
                ($(place.field::<$T>(stringify!($index)),)*)
            }
        }
    };
}

for_each_tuple!(tuple);
