//! Spells a declaration as C would, for the documentation of the generated Rust.

use devcopy::__import::{Shape, Space, TypeIndex};
use devcopy::Dialect;

use super::Declarations;

impl Declarations {
    /// The declaration of `name` with the type at `index`, as in `const float *x` or `int n[3]`.
    pub fn declare(&self, index: TypeIndex, name: &str) -> String {
        let types = &self.types;
        let own = &types[types.unqualified(index)];
        match own.shape {
            Shape::Other if own.name == "function pointer" => format!("... (*{name})(...)"),
            Shape::Array { element, len } if own.name.is_empty() => {
                let is_pointer = name.starts_with(['*', '&']);
                let inner = if is_pointer {
                    format!("({name})[{len}]")
                } else {
                    format!("{name}[{len}]")
                };
                let declaration = self.declare(element, &inner);
                let adds_const = types.is_const(index) && !types.is_const(element);
                [if adds_const { "const " } else { "" }, &declaration].concat()
            }
            Shape::Pointer {
                target,
                space,
                is_reference,
            } if own.name.is_empty() => {
                let mark = if is_reference { '&' } else { '*' };
                // Whether a parameter itself is `const` makes no difference to its caller.
                let is_shown = types.is_const(index) && name.starts_with(['*', '&']);
                let qualifier = if is_shown { "const " } else { "" };
                let space = match (self.dialect, space) {
                    (Dialect::Cuda, _) | (_, Space::Private | Space::Opaque) => "",
                    (_, Space::Global) => "global ",
                    (_, Space::Constant) => "constant ",
                    (_, Space::Group) => "local ",
                };
                let inner = self.declare(target, &format!("{mark}{qualifier}{name}"));
                format!("{space}{inner}")
            }
            _ => {
                let spelled = match own.shape {
                    Shape::Record(_) if own.name.is_empty() => "struct { ... }".into(),
                    Shape::Enum(_) if own.name.is_empty() => "enum { ... }".into(),
                    _ => types.spell(index),
                };
                format!("{spelled} {name}").trim_end().into()
            }
        }
    }
}
