//! Puts the device code of types in front of a functor kernel that calls it.
//!
//! OpenCL C has neither classes nor templates. So the code of each instantiation of a type is
//! emitted by itself, with these replacements. [`rewriter`] makes them, and [`meanings`] finds out
//! what a name stands for.
//!
//! | Written | Emitted |
//! |---|---|
//! | `Self`, a generic parameter, or the Rust name of a type | The C name, or the constant. |
//! | `Type::item` | `Type__item`, with the C name of the type. |
//! | `self->a.b[i].method(x)` | `B__method(&self->a.b[i], x)`, where `B` is the type of `b[i]`. |
//!
//! A type's code is emitted only if the kernel refers to it, directly or through other code. That
//! matters for safety: giving a type code is safe, so a kernel that is sound for every element
//! type must not get text from the element type that its author never asked for.

mod meanings;
mod rewriter;

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::Declarations;
use super::quiet::without_warnings;
use crate::layout::{Layout, TypeKey};
use rewriter::Rewriter;

/// A kernel's source, with the code that it calls.
pub(super) struct Linked {
    /// The code of each type, after the code that it calls.
    pub code: String,
    /// The source, in which the calls have been replaced.
    pub source: String,
}

/// The functor, and then every type that is named by the `uses` of a type that is reached.
pub(super) fn roots(functor: &'static Layout) -> Vec<&'static Layout> {
    let mut roots = Vec::from([functor]);
    let mut seen = BTreeSet::new();
    let mut pending = roots.clone();
    while let Some(layout) = pending.pop() {
        if seen.insert(layout.identity.id()) {
            roots.extend(meanings::used(layout));
            pending.extend(meanings::neighbours(layout));
        }
    }
    roots
}

/// Returns `None` if `source` calls no type's code. `declarations` are those of [`roots`].
pub(super) fn link(
    declarations: &Declarations,
    functor: &'static Layout,
    source: &str,
) -> Option<Linked> {
    declarations.types.iter().find_map(|layout| layout.code)?;
    let mut rewriter = Rewriter::new(declarations, functor, source);
    rewriter.rewrite_kernel();
    let mut code = String::new();
    let mut emitted = BTreeSet::new();
    for &callee in &rewriter.callees {
        emit(declarations, callee, &mut emitted, &mut code);
    }
    let source = rewriter.tokens.to_string();
    (!emitted.is_empty()).then_some(Linked { code, source })
}

/// Appends the code of `owner` to `out` after the code that it calls, unless it is there already.
fn emit(
    declarations: &Declarations,
    owner: &'static Layout,
    emitted: &mut BTreeSet<TypeKey>,
    out: &mut String,
) {
    if !emitted.insert(owner.identity.id()) {
        return;
    }
    let text = owner.code.map_or("", |code| code.text);
    let mut rewriter = Rewriter::new(declarations, owner, text);
    rewriter.rewrite_code();
    for &callee in &rewriter.callees {
        emit(declarations, callee, emitted, out);
    }
    let typedefs = String::from_iter(rewriter.typedefs);
    let typedefs = without_warnings(declarations.dialect, &typedefs);
    // The compiler's messages give the type's path in place of a file name.
    let path = owner.identity.path().replace(['"', '\\'], "_");
    let code = rewriter.tokens;
    // The blank line ends a last line that a backslash continues.
    *out += &format!("{typedefs}#line 1 \"{path}\"\n{code}\n\n#line 1 \"devcopy\"\n");
}
