//! The exported assertions about an OpenCL kernel.
//!
//! C cannot take a function's type apart. It can only say whether that type is compatible with
//! another. So each parameter becomes a transparent union of all the types that it may have, and
//! the kernel is compared with a function that takes those unions. An older compiler cannot name a
//! kernel's type at all, and gets a prototype with one type for each parameter.
//!
//! Either way, a struct's name must come from Rust. Its members are then checked as at a load.

mod choices;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::check::assumed::is_assumed;
use crate::check::text::{assertion, sanitize};
use crate::check::{Checks, scope};
use crate::declare::names::{is_identifier_char, plain_c_name};
use crate::declare::quiet::without_warnings;
use crate::declare::signature::{KernelParameter, Passed, declare_kernel, parameters};
use crate::declare::{Declarations, Dialect, rust_name};
use crate::layout::{Kind, Layout, TypeKey};
use choices::Choices;

/// The macros that the text of a [`Kernel`] uses, besides those that a load uses.
pub(in crate::check) fn questions() -> String {
    without_warnings(Dialect::OpenCl, include_str!("questions.cl"))
}

/// Whether `text` has only words, `*` and balanced brackets, as the name of a type does.
pub(in crate::check) fn is_parameter_type(text: &str) -> bool {
    let mut open = Vec::new();
    let is_allowed = |letter| match letter {
        '(' | '[' => {
            open.push(letter);
            true
        }
        ')' => open.pop() == Some('('),
        ']' => open.pop() == Some('['),
        _ => is_identifier_char(letter) || " *".contains(letter),
    };
    text.chars().all(is_allowed) && open.is_empty() && text.contains(is_identifier_char)
}

/// One kernel, and what the file knows about its parameters.
pub(in crate::check) struct Kernel<'a> {
    pub name: &'a str,
    pub signature: &'static Layout,
    /// The C types that the user has stated, by the name of the field.
    pub stated: BTreeMap<&'a str, &'a str>,
    /// The C names that the file's other assertions give to Rust types.
    pub structures: &'a BTreeMap<TypeKey, &'a str>,
    pub assumed_const: &'a [String],
}

/// The parts of a kernel's text, in their order.
#[derive(Default)]
struct Text {
    /// Names the stated types.
    stated: String,
    /// Finds out which tags are declared, before `fallbacks` declares them.
    tags: String,
    /// Gives each struct's alias the type that it has unless there is a typedef.
    fallbacks: String,
    /// In an inner block, gives each alias the type of the typedef if there is one.
    typedefs: String,
    /// Declares the unions.
    unions: String,
    /// For an older compiler, gives each struct's alias the type of the typedef.
    plain_typedefs: String,
    /// The claims about the stated types and the structs.
    checks: String,
    /// The alias of each Rust type that is a struct in C.
    aliases: BTreeMap<TypeKey, String>,
}

impl Kernel<'_> {
    /// The assertions, in a scope called `scope_name`.
    pub fn text(&self, scope_name: &str) -> String {
        let name = self.name;
        let parameters = parameters(Dialect::OpenCl, self.signature);
        let bases: Vec<_> = parameters.iter().map(KernelParameter::base).collect();
        let declarations = Declarations::new(Dialect::OpenCl, &bases);
        let mut text = Text::default();
        let mut all = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let alias = format!("devcopy_p{index}");
            let choices = match (parameter.passed, self.stated.get(parameter.field.name)) {
                (Passed::Handle(c_type), _) => Choices::only(c_type),
                (_, Some(stated)) => self.claim_stated(&mut text, parameter, stated, &alias),
                _ => self.choices(&mut text, parameter, &declarations, &alias),
            };
            all.push(choices);
        }

        let usual: Vec<_> = all.iter().map(|choices| choices.usual.clone()).collect();
        let prototype = declare_kernel(Dialect::OpenCl, name, &usual);
        let message = format!(
            "in Rust, `{name}` takes {}, which is like ({}). If C names a type otherwise, \
             state it with `Assertions::parameter_type`",
            rust_name(self.signature),
            usual.join(", ")
        );
        let mut list: Vec<_> = all.iter().map(|choices| &*choices.any).collect();
        let mut signature = assertion(&takes(&list), &message);
        for (index, choices) in all.iter().enumerate() {
            for (refused, reason) in &choices.refused {
                list[index] = refused;
                let message = format!("{}{reason}", self.fact(&parameters[index]));
                signature += &assertion(&format!("!{}", takes(&list)), &message);
            }
            list[index] = &choices.any;
        }

        let Text {
            stated,
            tags,
            fallbacks,
            typedefs,
            unions,
            plain_typedefs,
            checks,
            ..
        } = text;
        let body = format!(
            "{stated}\
             #ifdef DEVCOPY_SEES_KERNELS\n\
             typedef __typeof__({name}) devcopy_kernel;\n\
             {tags}{fallbacks}{{\n{typedefs}{unions}{signature}\
             #else\n\
             {{\n{plain_typedefs}\
             #endif\n\
             {checks}}}\n"
        );
        // A compiler that reports conflicting types prints the prototype's line.
        let cure =
            sanitize("If C has other qualifiers or names, use `Assertions::parameter_type`.");
        let prototype = format!("{} /* {cure} */", prototype.trim_end());
        format!("#ifndef DEVCOPY_SEES_KERNELS\n{prototype}\n#endif\n")
            + &scope(Dialect::OpenCl, scope_name, &body)
    }

    fn fact(&self, parameter: &KernelParameter) -> String {
        let field = parameter.field;
        let rust = rust_name(field.layout);
        format!(
            "in Rust, parameter `{}` of `{}` is {rust}",
            field.name, self.name
        )
    }

    /// Whether the target of `parameter` must be `const` or `constant`.
    fn needs_const(&self, parameter: &KernelParameter) -> bool {
        matches!(
            parameter.passed,
            Passed::Pointer {
                writable: false,
                ..
            }
        ) && !is_assumed(self.assumed_const, parameter.field.name)
    }

    /// The claims that the C type `alias` matches `layout`, in a block of their own.
    fn checks(&self, layout: &'static Layout, alias: &str) -> String {
        let checks = Checks::of_type(layout, alias, self.assumed_const);
        format!("{{\n{checks}}}\n")
    }

    /// Claims that the type which the user has `stated` matches `parameter`.
    fn claim_stated(
        &self,
        text: &mut Text,
        parameter: &KernelParameter,
        stated: &str,
        alias: &str,
    ) -> Choices {
        let fact = self.fact(parameter);
        let target = format!("{alias}_target");
        let is_pointer = format!("DEVCOPY_IS_POINTER({alias})");
        text.stated += &format!("typedef __typeof__({stated}) {alias};\n");
        text.stated += &format!("typedef DEVCOPY_INNER({alias}) {target};\n");
        // `questions.cl` numbers the spaces: 2 is global, 4 is constant and 8 is local.
        let space = format!("DEVCOPY_SPACE({target})");
        let (is_passed_alike, base) = match parameter.passed {
            Passed::Pointer { .. } => (format!("{is_pointer} && ({space} & 6)"), &*target),
            Passed::Group { .. } => (format!("{is_pointer} && {space} == 8"), &*target),
            _ => (format!("!{is_pointer}"), alias),
        };
        text.checks += &assertion(&is_passed_alike, &fact);
        if self.needs_const(parameter) {
            let is_read_only = format!("DEVCOPY_IS_CONST({target}) || {space} == 4");
            text.checks += &assertion(&is_read_only, &format!("{fact}{}", choices::READ_ONLY));
        }
        let mut words = stated.split(|letter| !is_identifier_char(letter));
        if words.any(|word| word == "void") {
            text.checks += &assertion(&format!("DEVCOPY_IS({target}, void)"), &fact);
        } else {
            text.checks += &self.checks(parameter.base(), base);
        }
        Choices {
            any: alias.into(),
            ..Choices::only(stated)
        }
    }

    /// Declares the types that `parameter` may have.
    fn choices(
        &self,
        text: &mut Text,
        parameter: &KernelParameter,
        declarations: &Declarations,
        alias: &str,
    ) -> Choices {
        let mut element = parameter.base().peeled();
        let mut lengths = String::new();
        while let Kind::Array {
            element: inner,
            len,
        } = element.kind
            && element.size > 0
        {
            lengths += &format!("[{len}]");
            element = inner.peeled();
        }
        let built_in = match element.scalar_or_tag() {
            Some(scalar) => Some(Dialect::OpenCl.scalar(scalar).into()),
            None if element.size == 0 => Some("void".into()),
            None => Dialect::OpenCl.vector(element),
        };
        let (usual, any) = match built_in {
            Some(built_in) => (built_in.clone(), built_in),
            None => self.name_type(text, parameter, element, declarations),
        };
        if matches!(parameter.passed, Passed::Value) && element.is_opaque() {
            let is_value = format!("!DEVCOPY_IS_POINTER({any})");
            text.checks += &assertion(&is_value, &self.fact(parameter));
        }
        let element = choices::Element {
            layout: element,
            usual,
            any,
            lengths,
        };
        Choices::declare(
            &mut text.unions,
            parameter.passed,
            self.needs_const(parameter),
            &element,
            alias,
        )
    }

    /// Finds and checks the C type for `layout`, which is not built in. Returns its usual name, and
    /// an alias for the type that the source has.
    fn name_type(
        &self,
        text: &mut Text,
        parameter: &KernelParameter,
        layout: &'static Layout,
        declarations: &Declarations,
    ) -> (String, String) {
        let id = layout.identity.id();
        let generated = declarations.declarator(layout, "");
        let is_named = layout.name().is_some();
        let usual = match plain_c_name(layout) {
            Some(c_name) => c_name.to_string(),
            None if is_named => declarations.name(layout).into(),
            None => format!("__typeof__({generated})"),
        };
        if let Some(alias) = text.aliases.get(&id) {
            return (usual, alias.clone());
        }
        let alias = format!("devcopy_c{}", text.aliases.len());
        text.aliases.insert(id, alias.clone());
        text.checks += &self.checks(layout, &alias);
        if !is_named || usual.contains(' ') {
            text.stated += &format!("typedef {usual} {alias};\n");
            return (usual, alias);
        }

        text.plain_typedefs += &format!("typedef {usual} {alias};\n");
        // If `usual` is a typedef, this declares the alias again. If not, it is read with an
        // implicit `int` as the name of a function that takes the alias, which keeps its meaning.
        text.typedefs += &format!("typedef {usual} ({alias});\n");
        if let Some(structure) = self.structures.get(&id) {
            text.fallbacks += &format!("typedef {structure} {alias};\n");
            return (usual, alias);
        }
        let is_union = matches!(layout.kind, Kind::Union { .. });
        let tag = format!("{} {usual}", if is_union { "union" } else { "struct" });
        text.tags += &format!("enum {{ {alias}_has_tag = DEVCOPY_HAS_TAG({tag}) }};\n");
        text.fallbacks += &format!("typedef {tag} {alias};\n");
        let message = format!(
            "{}, but C has no `{usual}`: state the parameter's type with \
             `Assertions::parameter_type`",
            self.fact(parameter)
        );
        let is_declared = format!("{alias}_has_tag || !DEVCOPY_IS({alias}, {tag})");
        text.typedefs += &assertion(&is_declared, &message);
        (usual, alias)
    }
}

/// An expression that is true if the kernel's parameters are compatible with `c_types`.
fn takes(c_types: &[&str]) -> String {
    match c_types {
        [] => "DEVCOPY_KERNEL_TAKES((void))".into(),
        _ => format!("DEVCOPY_KERNEL_TAKES(({}))", c_types.join(", ")),
    }
}
