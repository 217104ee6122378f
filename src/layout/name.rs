//! What a type is called, and what tells it from others of that name.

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

#[derive(Clone, Copy, Debug)]
pub(crate) enum Argument {
    /// The type need not be `DeviceCopy`, so it has no layout here. One that is sent is found in
    /// the tree by its identity.
    Type(Identity),
    Const(i128),
}

impl Param {
    /// The type parameter `name`, standing for `T`.
    pub const fn of<T: ?Sized>(name: &'static str) -> Self {
        Self {
            name,
            argument: Argument::Type(Identity::of::<T>()),
        }
    }

    /// The const parameter `name`, standing for `value`.
    pub const fn constant(name: &'static str, value: i128) -> Self {
        Self {
            name,
            argument: Argument::Const(value),
        }
    }
}

/// A Rust type, lifetimes aside. Both parts are functions because neither is known in a constant.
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
