//! The derive with no prelude, a renamed crate and strict lints, on each shape of type.

#![no_implicit_prelude]
#![forbid(
    unsafe_code,
    missing_docs,
    dead_code,
    nonstandard_style,
    private_interfaces,
    unused
)]

extern crate devcopy as renamed;

use renamed::trace::{Element, Trace, Traced};
use renamed::{DeviceCopy, GlobalMut};

#[derive(DeviceCopy, Trace)]
#[device_copy(crate = renamed)]
#[repr(C)]
struct Unit;

#[derive(DeviceCopy, Trace)]
#[device_copy(crate = renamed)]
#[repr(C)]
struct Pair<T = u8>(T, T);

/// Its symbol has a public name.
#[derive(DeviceCopy, Trace)]
#[device_copy(crate = renamed, symbol = PointSym)]
#[repr(C)]
pub struct Point {
    /// The symbol's field needs no comment of its own.
    pub x: f32,
    #[device_copy(as = u16)]
    y: i16,
}

/// Nothing uses its variants in a kernel.
#[derive(DeviceCopy, Trace)]
#[device_copy(crate = renamed)]
#[repr(u8)]
pub enum Choice<'a, T, L, const N: usize> {
    /// A unit.
    None,
    /// A tuple.
    Some(#[device_ignore] L, [T; N], [Point; 0]),
    /// A struct.
    Named {
        /// A keyword.
        r#type: GlobalMut<'a, u8>,
        /// The only use of a parameter.
        #[device_ignore]
        label: L,
    },
    /// An empty tuple.
    Empty(),
}

/// It is public, and holds types that are not.
#[derive(DeviceCopy, Trace)]
#[device_copy(crate = renamed)]
#[repr(C)]
pub struct Functor<'a, 'b, T, const N: usize>
where
    T: Element,
{
    /// It is public too.
    pub view: GlobalMut<'a, T>,
    r#unit: Unit,
    choice: Choice<'a, T, &'b str, N>,
    pairs: [Pair; N],
    #[device_ignore]
    _label: &'b str,
}

fn main() {
    let traced =
        Traced::<Functor<u8, 2>>::new(|f| f.view.iter_mut().for_each(|mut y| *y = f.pairs[1].0));
    ::std::assert!(::std::format!("{}", traced.unwrap()).contains("f->pairs[1]._0"));
}
