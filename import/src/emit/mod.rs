//! Prints a module as Rust.
//!
//! The code is built from tokens, so text from C can only become a name, a string or a comment.
//!
//! prettyplease formats the code. It breaks expressions and long lines in other places than rustfmt
//! does, so items that can have those are marked for rustfmt to skip.

mod items;
mod loader;
mod sharing;
mod signatures;
mod staleness;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use devcopy::Dialect;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

pub(crate) use self::loader::{Code, Origin, Text};
pub(crate) use self::sharing::SharedTypes;
pub(crate) use self::staleness::digest;
use crate::built_in::BuiltIn;
use crate::model::{Body, Label, Module, Ty};

/// The start of each generated file. The importer overwrites only files that have it.
pub(crate) const BANNER: &str = "// Written by devcopy-import";

/// The names that a module may import besides those of numbers and vectors, by their modules.
pub(crate) const IMPORTS: [(&str, &str); 3] = [
    (
        "devcopy",
        "DeviceCopy DevicePtr DevicePtrMut Global GlobalMut GlobalOne GlobalOneMut Local Unpack \
         UnsafeKernel Variable View",
    ),
    ("devcopy::access", "ReadWrite WriteThrough"),
    (
        "devcopy::image",
        "Array ImageIn ImageMut ImageOut Normalized OverBuffer Sampler",
    ),
];

/// The state of printing one module.
struct Printer<'a> {
    module: &'a Module,
    /// The user's further derives.
    derives: &'a [syn::Path],
    /// The names that have been used and must be imported, by their modules.
    imports: RefCell<BTreeMap<String, BTreeSet<String>>>,
}

/// The text of `module`. `shared` has the types of the earlier modules of its folder, and gets this
/// module's under its `name`. `how_to_repeat` is lines of comment.
pub(crate) fn print(
    module: &Module,
    origin: &Origin,
    how_to_repeat: &str,
    derives: &[syn::Path],
    name: &str,
    shared: &mut SharedTypes,
) -> String {
    let new_printer = || Printer {
        module,
        derives,
        imports: RefCell::default(),
    };
    // The imports count too, as the two dialects have different vectors of one name.
    let definitions = module.used.iter().map(|&id| {
        let draft = new_printer();
        (id, draft.item(id).concat() + &draft.use_declarations())
    });
    let homes = shared.share(module, name, definitions.collect());

    let printer = new_printer();
    let mut parts = Vec::new();
    let mut reexports = Vec::new();
    for &id in &module.used {
        match homes.get(&id) {
            Some(home) => reexports.push((home.as_str(), module.items[id].name.as_str())),
            None => parts.extend(printer.item(id)),
        }
    }
    parts.extend(module.kernels.iter().map(|it| printer.signature(it)));
    parts.extend(printer.loader(origin));

    let banner = format!("{BANNER} from {:?}. Do not edit.\n", origin.source);
    let mut head = vec![banner + how_to_repeat];
    for (name, reason) in &module.skipped {
        let text = format!("`{name}` is not imported, because {reason}.");
        let lines = wrap(&visible(&text), 97).into_iter();
        head[0].extend(
            ["//\n".into()]
                .into_iter()
                .chain(lines.map(|it| format!("// {it}\n"))),
        );
    }
    head.push(printer.use_declarations());
    if !reexports.is_empty() {
        reexports.sort_unstable();
        let declarations = reexports.iter().map(|(home, name)| {
            let (home, name) = (ident(home), ident(name));
            quote!(#[allow(unused_imports)] pub use super::#home::#name;)
        });
        head.push(unparse(quote!(#(#declarations)*)));
    }
    [head, parts].concat().join("\n")
}

/// The text of the `mod.rs` of `folder`. `modules` has the name of each, and that of its source.
pub(crate) fn print_index(
    folder: &str,
    how_to_repeat: &str,
    modules: BTreeSet<(&str, &str)>,
) -> String {
    let declarations = modules.into_iter().map(|(name, source)| {
        let doc = doc([format!("The kernels of `{source}`.")]);
        let allow = (name == folder).then(|| quote!(#[allow(clippy::module_inception)]));
        let name = ident(name);
        quote!(#doc #allow pub mod #name;)
    });
    format!(
        "{BANNER}. Do not edit.\n{how_to_repeat}\n{}",
        unparse(quote!(#(#declarations)*))
    )
}

impl Printer<'_> {
    fn ty(&self, ty: &Ty) -> TokenStream {
        match ty {
            Ty::BuiltIn(built_in) => self.built_in(*built_in),
            Ty::Array(element, len) => {
                let (element, len) = (self.ty(element), number(*len));
                quote!([#element; #len])
            }
            Ty::Pointer {
                target,
                is_writable,
            } => {
                let pointer = self.import(if *is_writable {
                    "DevicePtrMut"
                } else {
                    "DevicePtr"
                });
                let target = self.ty(target);
                quote!(#pointer<'a, #target>)
            }
            Ty::Item(id) => {
                let item = &self.module.items[*id];
                if let Body::Existing { path, .. } = &item.body {
                    return path.parse().expect("the hints have parsed the type");
                }
                let name = ident(&item.name);
                let lifetime = item.facts.borrows.then(|| quote!(<'a>));
                quote!(#name #lifetime)
            }
        }
    }

    fn built_in(&self, built_in: BuiltIn) -> TokenStream {
        // Rust is to get a primitive `f16`, and CUDA has other vectors of the same names.
        let is_foreign =
            self.module.dialect == Dialect::Cuda && built_in.module.ends_with("vector");
        if is_foreign || matches!(built_in.name, "f16" | "bf16") {
            let path = format!("{}::{}", built_in.module, built_in.name);
            return path.parse().expect("a path is Rust");
        }
        let name = self.import_from(built_in.module, built_in.name);
        quote!(#name)
    }

    /// A public field with its documentation and its attributes.
    fn field(&self, label: &Label, is_ignored: bool, ty: &TokenStream) -> TokenStream {
        let assumption = "The kernels must not write through this pointer, although C lets them.";
        let assumption = ["", assumption].map(String::from);
        let assumption = assumption.iter().filter(|_| label.is_assumed_const);
        let doc = doc(label.doc.iter().chain(assumption));
        let ignore = is_ignored.then(|| quote!(#[device_ignore]));
        let c_name = label.c_name.iter();
        let name = ident(&label.name);
        quote! {
            #doc
            #ignore
            #(#[device_copy(c_name = #c_name)])*
            pub #name: #ty
        }
    }

    /// One of the [`IMPORTS`].
    fn import(&self, name: &str) -> Ident {
        let has_name = |(_, names): &&(_, &str)| names.split(' ').any(|it| it == name);
        let (module, _) = IMPORTS.iter().find(has_name).expect("the name is listed");
        self.import_from(module, name)
    }

    fn import_from(&self, module: &str, name: &str) -> Ident {
        if !module.is_empty() {
            let mut imports = self.imports.borrow_mut();
            imports
                .entry(module.into())
                .or_default()
                .insert(name.into());
        }
        ident(name)
    }

    /// The imports, ordered and wrapped as rustfmt does it.
    fn use_declarations(&self) -> String {
        let mut imports = Vec::from_iter(self.imports.take());
        // A list in braces comes after the modules that stand beside it.
        imports.sort_by_key(|(module, _)| format!("{module}::{{"));
        let declare = |(module, names): (String, BTreeSet<String>)| {
            let mut names = Vec::from_iter(names);
            names.sort_by_cached_key(|name| {
                let letters = name.trim_end_matches(|last: char| last.is_ascii_digit());
                (letters.to_owned(), name.len())
            });
            let list = names.join(", ");
            let line = format!("use {module}::{{{list}}};\n");
            match names.len() {
                1 => format!("use {module}::{list};\n"),
                _ if line.len() < 100 => line,
                _ => {
                    let lines = wrap(&(list + ","), 96).join("\n    ");
                    format!("use {module}::{{\n    {lines}\n}};\n")
                }
            }
        };
        imports.into_iter().map(declare).collect()
    }
}

/// Formats the `tokens` of some items.
fn unparse(tokens: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(tokens).expect("the importer writes valid Rust"))
}

/// Formats one item. If it is too wide for prettyplease, rustfmt is told to leave it as it is.
fn unparse_item(tokens: TokenStream) -> String {
    let text = unparse(tokens);
    let code = || {
        text.lines()
            .filter(|line| !line.trim_start().starts_with("///"))
    };
    let is_wide = |line: &str| line.len() > 100 || line.ends_with(['<', '(', '[']);
    match code().next().filter(|_| code().any(is_wide)) {
        Some(first) if !text.contains("#[rustfmt::skip]\n") => text.replacen(
            &format!("{first}\n"),
            &format!("#[rustfmt::skip]\n{first}\n"),
            1,
        ),
        _ => text,
    }
}

/// `name`, with `r#` if it is a keyword in any edition.
fn ident(name: &str) -> Ident {
    if syn::parse_str::<Ident>(name).is_ok() && name != "gen" {
        Ident::new(name, Span::call_site())
    } else {
        Ident::new_raw(name, Span::call_site())
    }
}

fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// Documentation of these paragraphs' lines. A long line of prose is wrapped.
fn doc(lines: impl IntoIterator<Item = impl AsRef<str>>) -> TokenStream {
    let mut wrapped = Vec::new();
    let mut is_code = false;
    for line in lines {
        let line = visible(line.as_ref());
        let is_fence = line.starts_with("```");
        is_code ^= is_fence;
        if is_code || line.is_empty() || line.starts_with("- ") {
            wrapped.push(line);
        } else {
            wrapped.extend(wrap(&line, 92));
        }
    }
    let lines = wrapped
        .iter()
        .map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// `text` in lines of up to `width` bytes. It is not broken inside a span of code.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut is_in_code = false;
    let words = text.split(|letter| {
        is_in_code ^= letter == '`';
        letter == ' ' && !is_in_code
    });
    let mut lines = Vec::<String>::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= width => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// `text`, with an escape for each character that would end a comment or that does not show.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::new();
    for letter in text.chars() {
        if letter == ' ' || letter.is_ascii_graphic() || letter.is_alphanumeric() {
            shown.push(letter);
        } else {
            shown.extend(letter.escape_default());
        }
    }
    shown
}

/// `text` of an `impl`, with an empty line after each method but the last.
fn space_methods(text: &str) -> String {
    text.replace("\n    }\n    ///", "\n    }\n\n    ///")
}
