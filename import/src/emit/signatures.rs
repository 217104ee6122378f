//! Prints the signature of a kernel.

use std::mem;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::{IMPORTS, Printer, doc, ident, unparse_item};
use crate::built_in::BuiltIn;
use crate::model::{Kernel, Passed, View};

impl Printer<'_> {
    pub(super) fn signature(&self, kernel: &Kernel) -> String {
        let title = format!("The arguments of `{}`.", kernel.path);
        let declaration = kernel.declaration.lines();
        let doc = doc([&title, "", "```c"]
            .into_iter()
            .chain(declaration)
            .chain(["```"]));
        let device_copy = self.import("DeviceCopy");
        let head = quote!(#doc #[derive(Debug, #device_copy)] #[repr(C)]);
        let name = ident(&kernel.struct_name);
        if kernel.parameters.is_empty() {
            return unparse_item(quote!(#head pub struct #name;));
        }
        let lifetime = self.borrows(kernel).then(|| quote!(<'a>));
        let parameters = kernel.parameters.iter();
        let fields =
            parameters.map(|(label, passed)| self.field(label, false, &self.passed(passed)));
        unparse_item(quote!(#head pub struct #name #lifetime { #(#fields,)* }))
    }

    /// Whether the signature of `kernel` has a lifetime.
    pub(super) fn borrows(&self, kernel: &Kernel) -> bool {
        kernel.parameters.iter().any(|(_, passed)| match passed {
            Passed::Value(ty) | Passed::Local(ty) => self.module.items.facts(ty).borrows,
            Passed::View { .. } => true,
            Passed::Handle(handle) => handle.contains('<'),
        })
    }

    fn passed(&self, passed: &Passed) -> TokenStream {
        match passed {
            Passed::Value(ty) => self.ty(ty),
            Passed::Local(element) => {
                let (local, element) = (self.import("Local"), self.ty(element));
                quote!(#local<#element>)
            }
            Passed::View {
                view,
                element,
                is_nullable,
            } => {
                let name = self.import(match view {
                    View::Global => "Global",
                    View::GlobalMut => "GlobalMut",
                    View::GlobalOne => "GlobalOne",
                    View::GlobalOneMut => "GlobalOneMut",
                    View::WriteThrough => "View",
                });
                let mode = (*view == View::WriteThrough).then(|| self.import("WriteThrough"));
                let (element, mode) = (self.ty(element), mode.iter());
                let view = quote!(#name<'a, #element #(, #mode)*>);
                if *is_nullable {
                    quote!(Option<#view>)
                } else {
                    view
                }
            }
            Passed::Handle(handle) => {
                let tokens = handle.replacen('<', "<'a, ", 1).parse();
                self.with_imports(tokens.expect("the hints have parsed the pixel"))
            }
        }
    }

    /// `tokens`, in which each of devcopy's names that stands without a path can be resolved.
    fn with_imports(&self, tokens: TokenStream) -> TokenStream {
        let mut follows_path = false;
        let resolve = |token: TokenTree| {
            let name = token.to_string();
            let is_bare = !mem::replace(&mut follows_path, name == ":");
            let is_import = IMPORTS
                .iter()
                .any(|it| it.1.split(' ').any(|own| own == name));
            match (token, BuiltIn::in_rust(&name)) {
                (TokenTree::Group(group), _) => {
                    let inner = self.with_imports(group.stream());
                    Group::new(group.delimiter(), inner).into_token_stream()
                }
                (_, Some(number)) if is_bare => self.built_in(number),
                _ if is_bare && is_import => self.import(&name).into_token_stream(),
                (other, _) => other.into(),
            }
        };
        tokens.into_iter().map(resolve).collect()
    }
}
