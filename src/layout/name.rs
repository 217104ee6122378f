//! The name of a type, and the identity that distinguishes types with the same name.

use core::any::{TypeId, type_name};

/// The name of a type, with the generic arguments of this instantiation. [`Layout`](super::Layout)
/// has an example.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    /// The name in Rust, without a path or generics.
    pub base: &'static str,
    /// The type and const parameters, in order.
    pub params: &'static [Param],
}

/// A type or const parameter and its argument.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub(crate) name: &'static str,
    pub(crate) argument: Argument,
}

/// The argument of a generic parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Argument {
    /// A type argument need not be `DeviceCopy`, so only its identity is stored. If a field sends
    /// the type, its layout can be found in the description by that identity.
    Type(Identity),
    Const(i128),
}

impl Param {
    /// The type parameter `name`, with the argument `T`.
    pub const fn of<T: ?Sized>(name: &'static str) -> Self {
        Self {
            name,
            argument: Argument::Type(Identity::of::<T>()),
        }
    }

    /// The const parameter `name`, with the argument `value`.
    pub const fn constant(name: &'static str, value: i128) -> Self {
        Self {
            name,
            argument: Argument::Const(value),
        }
    }
}

/// Identifies a Rust type, ignoring its lifetimes. The fields are functions because neither a
/// `TypeId` nor a type's name can be computed in a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    id: fn() -> TypeId,
    path: fn() -> &'static str,
    /// Tells apart the layouts that are made at run time, which have no Rust type of their own.
    number: u32,
}

/// A key that is equal for two layouts only if they describe the same type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TypeKey(TypeId, u32);

impl Identity {
    pub const fn of<T: ?Sized>() -> Self {
        Self {
            id: typeid::of::<T>,
            path: type_name::<T>,
            number: 0,
        }
    }

    /// The identity of a type that rustc has not compiled yet. `number` is not zero.
    #[cfg(feature = "cuda")]
    pub const fn numbered(number: u32) -> Self {
        enum Imported {}
        Self {
            number,
            ..Self::of::<Imported>()
        }
    }

    /// Whether the identity is that of a type that rustc has not compiled yet.
    pub fn is_numbered(&self) -> bool {
        self.number > 0
    }

    pub fn id(&self) -> TypeKey {
        TypeKey((self.id)(), self.number)
    }

    /// The type as rustc spells it, with module paths.
    pub fn path(&self) -> &'static str {
        (self.path)()
    }
}
