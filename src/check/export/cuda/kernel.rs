//! Claims that a name and a symbol are one kernel, and that it has the parameters of a signature.
//!
//! C++ cannot ask for a function's symbol. But a mangled symbol spells the kernel's name and its
//! parameters, so the compiler can be asked whether those name the same function.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::File;
use super::chain::Found;
use super::types::Place;
use crate::check::export::Symbol;
use crate::declare::names::is_identifier_char;
use crate::declare::signature::{KernelParameter, Passed, parameters, with_empty_fields};
use crate::declare::{Dialect, rust_name};
use crate::layout::c_name::is_identifier;
use crate::layout::{Kind, Layout};

impl File<'_> {
    /// Claims that the kernel `name` has the symbol `symbol` and the parameters of `signature`.
    pub fn kernel(&mut self, signature: &'static Layout, name: &str, symbol: &Symbol<'_>) {
        let parameters = parameters(Dialect::Cuda, signature);
        let function = match symbol {
            Symbol::Plain(symbol) => self.claim_extern_c(name, symbol, &parameters),
            Symbol::Mangled { path, list } => {
                self.claim_mangled(name, path, list.as_deref(), &parameters)
            }
        };
        let mut list = self.chain.alias(&format!("devcopy_parameters<{function}>"));
        let title = rust_name(signature);
        let count = parameters.len();
        // Unit structs are parameters only if the count calls for that, since they may be markers.
        let mut fields = with_empty_fields(signature);
        fields.retain(|parameter| !matches!(parameter.passed, Passed::Group { .. }));
        let takes_all = self
            .chain
            .constant(&format!("{list}::_Value == {}", fields.len()));
        let test = format!("{takes_all} || {list}::_Value == {count}");
        let message = format!("in Rust, `{name}` takes {title}, which has parameter count {count}");
        self.chain.claim(&test, Found::Type(&function), &message);

        for parameter in fields {
            let c_type = self.chain.alias(&format!("{list}::_Type"));
            let mut rest = format!("{list}::_Rest");
            if parameter.field.is_sent() {
                self.claim_parameter(name, &parameter, &c_type);
            } else {
                let skip = self.chain.skip_if(&format!("!{takes_all}"));
                self.claim_parameter(name, &parameter, &c_type);
                self.chain.resume(skip);
                rest = format!("devcopy_pick<{takes_all}, {rest}, {list}>::_Type");
            }
            list = self.chain.alias(&rest);
        }
    }

    fn claim_parameter(&mut self, kernel: &str, parameter: &KernelParameter, c_type: &str) {
        let field = parameter.field;
        let rust = rust_name(field.layout);
        let fact = format!(
            "in Rust, parameter `{}` of `{kernel}` is {rust}",
            field.name
        );
        let place = Place::new(field.name, &fact);
        match parameter.passed {
            Passed::Pointer { target, writable } => {
                let (inner, skip) = self.enter_pointer(c_type, target, writable, place);
                self.claim_type(target, &inner, place);
                self.chain.resume(skip);
            }
            Passed::Value => {
                // A launch must know of each pointer that is a parameter.
                if field.layout.is_opaque() {
                    self.claim_fact(&format!("!DEVCOPY_CU_IS_POINTER({c_type})"), c_type, place);
                }
                self.claim_type(field.layout, c_type, place);
            }
            Passed::Group { .. } | Passed::Handle(_) => self.claim_fact("false", c_type, place),
        }
    }

    /// Claims that `name` is the kernel that a symbol spells as `path` and `list`. Returns the
    /// alias of the kernel's type.
    fn claim_mangled(
        &mut self,
        name: &str,
        path: &str,
        list: Option<&str>,
        parameters: &[KernelParameter],
    ) -> String {
        let spelled = self.chain.name("kernel");
        let mut text = format!("DEVCOPY_CU_KERNEL_OF({spelled}, {path})\n");
        let function = match list {
            Some(list) => {
                let (function, declaration) = self.chain.new_alias(&format!("void({list})"));
                text += &declaration;
                function
            }
            None => self.claim_one_type(name, None, parameters),
        };
        // The symbol's words are what is left after the preprocessor.
        let whole = format!("{path}({})", list.unwrap_or("..."));
        let words = whole.split(|letter| !is_identifier_char(letter));
        let words: BTreeSet<_> = words.filter(|word| is_identifier(word)).collect();
        self.chain.text += &hiding_macros(words, &text);

        let message = format!(
            "the symbol for `{name}` is that of another kernel, `{whole}`: take the symbol from \
             `cuobjdump -symbols`"
        );
        self.claim_same_kernel(name, &spelled, &function, &message);
        function
    }

    /// Claims that `name` has no overloads, or that the numbers among `parameters` choose one.
    /// Returns the alias of that kernel's type. The word `literal` in `name` is no macro.
    fn claim_one_type(
        &mut self,
        name: &str,
        literal: Option<&str>,
        parameters: &[KernelParameter],
    ) -> String {
        let chooser = self.chain.name("chooser");
        let type_of = self.chain.name("type_of");
        self.chain.text += &define_chooser(&chooser, parameters);
        let mention = format!("DEVCOPY_CU_TYPE_OF({type_of}, {name})\n");
        match literal {
            Some(word) => self.chain.text += &hiding_macros([word], &mention),
            None => self.roots += &mention,
        }
        let only = self.chain.alias(&format!(
            "decltype({type_of}<devcopy_any_kernel>(0))::_Type"
        ));
        let chosen = self
            .chain
            .alias(&format!("decltype({type_of}<{chooser}>(0))::_Type"));
        let function = self.chain.alias(&format!(
            "devcopy_pick<DEVCOPY_CU_IS({only}, devcopy_none), {chosen}, {only}>::_Type"
        ));
        let has_type = format!("!DEVCOPY_CU_IS({function}, devcopy_none)");
        let message = format!(
            "`{name}` is no kernel, or the signature does not choose one of its overloads: give \
             `mangled_kernel` the name of a `constexpr` pointer to the one that is meant"
        );
        self.chain
            .claim(&has_type, Found::Type(&function), &message);
        self.chain.alias(&format!(
            "devcopy_pick<{has_type}, {function}, void()>::_Type"
        ))
    }

    /// Claims that `name` is the `extern "C"` kernel `symbol`. Returns the alias of its type.
    fn claim_extern_c(
        &mut self,
        name: &str,
        symbol: &str,
        parameters: &[KernelParameter],
    ) -> String {
        let is_own_name = name.rsplit("::").next() == Some(symbol);
        let path = if is_own_name { name } else { symbol };
        let path = path.strip_prefix("::").unwrap_or(path);
        let function = self.claim_one_type(name, is_own_name.then_some(symbol), parameters);

        // All `extern "C"` declarations of a name are one function, even in other namespaces. So a
        // namespace that uses a new declaration and the user's is ambiguous unless that is one too.
        let scope = self.chain.name("linkage");
        let merged = self.chain.name("kernel");
        let own = self.chain.name("kernel");
        let mut text = format!(
            "namespace {scope}_c {{ extern \"C\" __global__ {function} {symbol}; }}\n\
             namespace {scope} {{ using {scope}_c::{symbol}; using ::{path}; }}\n\
             DEVCOPY_CU_KERNEL_OF({merged}, {scope}::{symbol})\n"
        );
        if !is_own_name {
            text += &format!("DEVCOPY_CU_KERNEL_OF({own}, ::{path})\n");
        }
        self.chain.text += &hiding_macros([symbol], &text);
        if !is_own_name {
            let message = format!("the symbol for `{name}` is that of another kernel, `{symbol}`");
            self.claim_same_kernel(name, &own, &function, &message);
        }
        let message = format!(
            "`{name}` is not `extern C`, so its symbol is not `{symbol}`: use `mangled_kernel` \
             with the symbol from `cuobjdump -symbols`"
        );
        let is_unambiguous = format!("decltype({merged}<{function}>(0))::_Value");
        self.chain
            .claim(&is_unambiguous, Found::Type(&function), &message);
        function
    }

    /// Claims that `name` has an overload of the type `function`, which is the kernel that the
    /// `DEVCOPY_CU_KERNEL_OF` called `other` finds.
    fn claim_same_kernel(&mut self, name: &str, other: &str, function: &str, message: &str) {
        let named = self.chain.name("kernel");
        self.roots += &format!("DEVCOPY_CU_KERNEL_OF({named}, {name})\n");
        let named = self
            .chain
            .alias(&format!("decltype({named}<{function}>(0))"));
        let other = self
            .chain
            .alias(&format!("decltype({other}<{function}>(0))"));
        let test = format!("{named}::_Value && DEVCOPY_CU_IS({named}, {other})");
        self.chain.claim(&test, Found::Type(function), message);
    }
}

/// Defines a struct whose `_Take` accepts only a kernel that has the numbers and the pointers of
/// `parameters`. Any other type is deduced.
fn define_chooser(name: &str, parameters: &[KernelParameter]) -> String {
    let mut deduced = String::from("class = void");
    let mut c_types = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let layout = parameter.base().peeled();
        let base = match layout.kind {
            Kind::Scalar(scalar) if Dialect::Cuda.always_has(scalar) => {
                Dialect::Cuda.scalar(scalar).into()
            }
            _ => {
                deduced += &format!(", class _P{index}");
                format!("_P{index}")
            }
        };
        c_types.push(match parameter.passed {
            Passed::Pointer { writable: true, .. } => format!("{base} *"),
            Passed::Pointer { .. } => format!("const {base} *"),
            _ => base,
        });
    }
    let list = c_types.join(", ");
    format!(
        "struct {name} {{ \
         template <{deduced}> static devcopy_type<void({list})> _Take(void (*)({list})); }};\n"
    )
}

/// Surrounds `text` with directives that undefine the macros `names` and then restore them. NVRTC
/// does not restore them, so the result must come after all text that needs the user's macros.
fn hiding_macros<'a>(names: impl IntoIterator<Item = &'a str>, text: &str) -> String {
    let mut before = String::new();
    let mut after = String::new();
    // No macro can have the name `defined`, and it is an error to undefine it.
    for name in names.into_iter().filter(|name| *name != "defined") {
        before += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
        after += &format!("#pragma pop_macro(\"{name}\")\n");
    }
    before + text + &after
}
