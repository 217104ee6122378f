//! Lets the source of a generic functor's kernel use the names that the Rust type uses.
//!
//! For the functor `Blur<T, const N: usize>`, the source can write `T`, `N` and `Blur`. It can also
//! test `DEVCOPY_FOR_Blur` or `DEVCOPY_FOR_Blur_f32_3` to see which functor it is built for.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::{Declarations, names};
use crate::layout::{Argument, Kind, Layout, Param};

/// Writes the typedefs and macros for `functor`, whose types are in `declarations`.
pub(super) fn write(
    f: &mut impl Write,
    declarations: &Declarations,
    functor: &'static Layout,
) -> fmt::Result {
    let Kind::Struct { name, .. } = functor.kind else {
        return write_bare_names(f, declarations, &[]);
    };
    write_bare_names(f, declarations, name.params)?;
    writeln!(f, "#define DEVCOPY_FOR_{} 1", names::identifier(name.base))?;
    if !name.params.is_empty() {
        writeln!(f, "#define DEVCOPY_FOR_{} 1", declarations.name(functor))?;
    }
    for param in name.params {
        write_generic_parameter(f, declarations, param)?;
    }
    Ok(())
}

/// Declares `Grid` as an alias of `Grid_f32_3`, for each struct that has a single instantiation.
///
/// A name is skipped if a type, a constant or one of the functor's `params` already has it.
fn write_bare_names(
    f: &mut impl Write,
    declarations: &Declarations,
    params: &[Param],
) -> fmt::Result {
    let mut instantiations = BTreeMap::<_, Vec<_>>::new();
    for &layout in &declarations.types {
        if let Kind::Struct { name, .. } = layout.kind {
            let bare_name = names::identifier(name.base);
            instantiations.entry(bare_name).or_default().push(layout);
        }
    }
    for param in params {
        instantiations.remove(&names::identifier(param.name));
    }
    for (bare_name, layouts) in instantiations {
        if let [only] = layouts[..]
            && !declarations.scope.contains(&bare_name)
        {
            writeln!(f, "typedef {} {bare_name};", declarations.name(only))?;
        }
    }
    Ok(())
}

/// Declares a const parameter as a macro, or a type parameter as a typedef.
fn write_generic_parameter(
    f: &mut impl Write,
    declarations: &Declarations,
    param: &Param,
) -> fmt::Result {
    let name = names::identifier(param.name);
    let type_id = match param.argument {
        Argument::Type(identity) => identity.id(),
        Argument::Const(value) => return writeln!(f, "#define {name} {}", names::constant(value)),
    };
    let Some(layout) = declarations.find(type_id) else {
        // The functor does not send this type, so C has no declaration of it.
        return Ok(());
    };
    if !declarations.scope.contains(&name) {
        return writeln!(f, "typedef {};", declarations.declarator(layout, &name));
    }
    // A declared type has the parameter's name, and only a macro can hide it. A macro is the last
    // resort, because it also replaces the names of members.
    let alias = format!("devcopy_param_{name}");
    writeln!(f, "typedef {};", declarations.declarator(layout, &alias))?;
    writeln!(f, "#define {name} {alias}")
}
