//! The name of a type, and the identity that distinguishes types with the same name.

use core::any::{TypeId, type_name};

/// The name of a type, with the generic arguments of this instantiation.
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
}

impl Identity {
    pub const fn of<T: ?Sized>() -> Self {
        Self {
            id: typeid::of::<T>,
            path: type_name::<T>,
        }
    }

    pub fn id(&self) -> TypeId {
        (self.id)()
    }

    /// The type as rustc spells it, with module paths.
    pub fn path(&self) -> &'static str {
        (self.path)()
    }
}
