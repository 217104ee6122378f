//! Chooses the signature of a kernel, and the type of a variable.

use devcopy::__import::{Parameter, Shape, Space, TypeIndex, image_view, is_type_name};
use devcopy::Dialect;

use super::types::Site;
use super::{Lower, Target};
use crate::built_in::BuiltIn;
use crate::hints::{Hint, Place};
use crate::model::{Kernel, Label, Passed, Ty, Variable, View};
use crate::names::{name_fields, spellings, without_namespaces};
use crate::read::{CKernel, CVariable};

/// The pixels that every device has, and that `read_imagef` reads.
const DEFAULT_PIXEL: &str = "[f32; 4]";

/// The width to which a declaration is wrapped, so that its comment fits in 100 columns.
const WIDTH: usize = 96;

impl Lower<'_> {
    /// The kernel, which has no Rust names yet, or else the reason why it cannot be imported.
    pub(super) fn kernel(&mut self, kernel: &CKernel) -> Result<Kernel, String> {
        let CKernel { path, symbol, .. } = kernel;
        let declared = kernel.parameters.as_deref();
        let declared = declared.ok_or("the compiler does not describe its parameters")?;
        self.check_not_refused(symbol)?;
        if !kernel.can_be_named {
            return Err(
                "it cannot be checked, as no code after the source can name it or the \
                        type of one of its parameters"
                    .into(),
            );
        }
        let lookup = self.lookup(kernel).ok_or("a load cannot name it")?;
        let owners = &spellings(path);
        let owner = &without_namespaces(path);
        let mut parameters = Vec::new();
        for (position, Parameter { name, of_type }) in declared.iter().enumerate() {
            let mut label = Label {
                name: format!("arg{position}"),
                c_name: Some(name.clone()).filter(|name| !name.is_empty()),
                doc: vec![format!("`{}`", self.c.declare(*of_type, name))],
                ..Label::default()
            };
            let site = Site {
                place: Place { owners, name },
                owner,
                is_behind_pointer: false,
            };
            let passed = self.passed(*of_type, site, &mut label);
            parameters.push((label, passed));
        }
        parameters.extend(self.shared_memory(&kernel.tiles));
        let mut labels = Vec::from_iter(parameters.iter_mut().map(|(label, _)| label));
        name_fields(&mut labels, false);

        Ok(Kernel {
            path: path.clone(),
            symbol: symbol.clone(),
            lookup: lookup.clone(),
            spelling: kernel.spelling.clone(),
            expression: kernel.expression(),
            is_optional: kernel.is_optional,
            declaration: self.prototype(path, declared),
            struct_name: String::new(),
            field_name: String::new(),
            parameters,
        })
    }

    /// The name by which a load asks for `kernel`, if there is one that a load takes.
    fn lookup<'k>(&self, kernel: &'k CKernel) -> Option<&'k String> {
        // A driver before CUDA 12.4 finds the kernel of a binary only by its symbol.
        if matches!(self.target, Target::Binary(_)) {
            return Some(&kernel.symbol).filter(|it| is_type_name(it));
        }
        // The symbol of a kernel in an unnamed namespace differs from build to build.
        let symbol = Some(&kernel.symbol).filter(|it| !it.contains("_GLOBAL__N_"));
        let name = Some(&kernel.spelling).filter(|it| is_type_name(it));
        let lookup = match (&kernel.overload, &kernel.instance) {
            (Some(_), _) => symbol.or(name),
            (None, instance) => name.or(instance.as_ref()).or(symbol),
        };
        lookup.filter(|it| is_type_name(it))
    }

    /// Fails if the checks under nvcc have failed on the kernel or the variable `key`.
    fn check_not_refused(&self, key: &str) -> Result<(), String> {
        match self.target {
            Target::Binary(refused) if refused.entries.contains_key(key) => Err(format!(
                "its check under nvcc fails {}",
                refused.entries[key]
            )),
            _ => Ok(()),
        }
    }

    fn passed(&mut self, index: TypeIndex, site: Site<'_>, label: &mut Label) -> Passed {
        let (target, space, is_reference) = match &self.c.types.resolved(index).shape {
            Shape::BuiltIn(name) if name == "sampler_t" => return Passed::Handle("Sampler".into()),
            Shape::BuiltIn(name) if name.contains(" image") => {
                let pixel = self.hints.for_place(Hint::Pixel, site.place);
                return match image_view(name, pixel.unwrap_or(DEFAULT_PIXEL)) {
                    Some(view) => Passed::Handle(view),
                    None => Passed::Value(self.ty(index, site, label)),
                };
            }
            &Shape::Pointer {
                target,
                space,
                is_reference,
            } => (target, space, is_reference),
            _ => return Passed::Value(self.ty(index, site, label)),
        };
        let element = self.target(target, site, label);
        if space == Space::Group {
            return Passed::Local(element);
        }
        let is_writable = space != Space::Constant && !self.is_read_only(target, site.place, label);
        let is_nullable = self.hints.for_place(Hint::Nullable, site.place).is_some();
        // Only a `Table` holds pointers in the device's memory, and kernels cannot change a table.
        let facts = self.items.facts(&element);
        let view = match (is_writable, is_reference) {
            (true, _) if facts.borrows => {
                let doc = "If the kernel does not write these elements, import the pointer as \
                           read-only, so that it takes a `Table`.";
                label.doc.extend([String::new(), doc.into()]);
                let target = element.into();
                return Passed::Value(Ty::Pointer {
                    target,
                    is_writable,
                });
            }
            (false, _) if facts.writes => View::WriteThrough,
            (false, true) if !facts.borrows => View::GlobalOne,
            (false, _) => View::Global,
            (true, true) => View::GlobalOneMut,
            (true, false) => View::GlobalMut,
        };
        Passed::View {
            view,
            element,
            is_nullable,
        }
    }

    /// The `Local` that sizes the `extern __shared__` arrays in `tiles`, if there are any. It
    /// counts in bytes, unless all the arrays hold one kind of number or vector.
    fn shared_memory(&self, tiles: &[Parameter]) -> Option<(Label, Passed)> {
        let element_of =
            |tile: &Parameter| BuiltIn::in_c(Dialect::Cuda, self.c.types.resolved(tile.of_type));
        let first = tiles.first()?;
        let common =
            element_of(first).filter(|&it| tiles.iter().all(|t| element_of(t) == Some(it)));
        let declaration = self
            .c
            .declare(first.of_type, without_namespaces(&first.name).as_str());
        let label = Label {
            name: "shared".into(),
            doc: vec![format!("The room for `extern __shared__ {declaration}[]`.")],
            ..Label::default()
        };
        let element = common.unwrap_or(BuiltIn::number("u8"));
        Some((label, Passed::Local(Ty::BuiltIn(element))))
    }

    /// The declaration of the kernel `path`, wrapped between its parameters.
    fn prototype(&self, path: &str, parameters: &[Parameter]) -> String {
        let keyword = match self.c.dialect {
            Dialect::OpenCl => "kernel",
            Dialect::Cuda => "__global__",
        };
        let mut lines = Vec::new();
        let mut line = format!("{keyword} void {path}(");
        for (position, Parameter { name, of_type }) in parameters.iter().enumerate() {
            let comma = if position + 1 < parameters.len() {
                ","
            } else {
                ""
            };
            let piece = self.c.declare(*of_type, name) + comma;
            if line.len() + piece.len() + 2 > WIDTH {
                lines.push(std::mem::replace(&mut line, "    ".into()));
            } else if position > 0 {
                line.push(' ');
            }
            line += &piece;
        }
        lines.push(line + ")");
        lines.join("\n")
    }

    /// The variable, which has no Rust names yet, or else the reason why it cannot be imported.
    pub(super) fn variable(&mut self, variable: &CVariable) -> Result<Variable, String> {
        let CVariable { path, symbol, .. } = variable;
        let types = &self.c.types;
        self.check_not_refused(path)?;
        let is_internal = symbol.contains("_INTERNAL_") || symbol.contains("_GLOBAL__N_");
        if matches!(self.target, Target::Binary(_)) && (is_internal || path.contains('<')) {
            return Err(
                "a binary gives no access to a template, or to a variable that is `static` \
                        in a namespace or lies in an unnamed one"
                    .into(),
            );
        }
        if !is_type_name(path) {
            return Err("devcopy cannot name it".into());
        }
        let index = match types.resolved(variable.of_type).shape {
            Shape::Array { element, .. } => element,
            _ => variable.of_type,
        };
        let owner = &without_namespaces(path);
        let site = Site::without_place(owner);
        let element = self.ty(index, site, &mut Label::default());
        let facts = self.items.facts(&element);
        if facts.borrows {
            return Err("it holds a pointer, whose memory nothing would keep alive".into());
        }
        if facts.size == 0 {
            return Err("it holds no data".into());
        }
        Ok(Variable {
            path: path.clone(),
            declaration: self.c.declare(variable.of_type, path),
            reader: String::new(),
            writer: (!types.is_const(variable.of_type)).then(String::new),
            element,
        })
    }
}
