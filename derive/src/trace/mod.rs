//! Emits the `Trace` impl, and the struct of symbols that stands for the type in a kernel.

mod enums;
mod structs;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Data, Error, GenericArgument, Generics, Ident, Member, PathArguments, Result, Type,
    parse_quote, parse_quote_spanned,
};

use crate::field_types;
use crate::model::{Field, Model, Variant, member_name};

pub fn expand(model: &Model<'_>) -> Result<TokenStream> {
    let opaque_fields = model.fields().map(|field| &field.opaque);
    if let Some(option) = opaque_fields.chain([&model.opaque]).flatten().next() {
        let message = "a kernel in Rust cannot look into opaque bytes: remove `opaque`, or give \
                       the field a form with `as`";
        return Err(Error::new_spanned(option, message));
    }
    let symbol = Symbol::new(model);
    let Parts {
        body,
        binding,
        members,
        other_items,
    } = match &model.input.data {
        Data::Struct(_) => structs::parts(&symbol),
        Data::Enum(_) => enums::parts(&symbol),
        Data::Union(_) => {
            let message = "a kernel in Rust cannot tell which field a union holds: use an enum, \
                           or mark the field that holds the union `#[device_copy(as = ..)]`";
            return Err(Error::new_spanned(&model.input.ident, message));
        }
    };
    let definition = symbol.definition(body);
    let trace_impl = symbol.trace_impl(binding);
    let value_impls = symbol.value_impls(&members);
    let impls = quote!(#trace_impl #value_impls #other_items);
    Ok(match model.symbol {
        Some(_) => quote!(#definition const _: () = { #impls };),
        None => quote!(const _: () = { #definition #impls };),
    })
}

/// What differs between the symbol of a struct and the symbol of an enum.
struct Parts {
    /// The part of the symbol's definition that follows its name and generics.
    body: TokenStream,
    /// An expression that builds the symbol at `__place`.
    binding: TokenStream,
    /// The symbol's fields that have scalars, in the order in which they are bound.
    members: Vec<Member>,
    other_items: TokenStream,
}

/// The struct that is `Sym<T>` for the derived type `T`.
struct Symbol<'a> {
    model: &'a Model<'a>,
    ident: Ident,
    /// The path of the module `trace`.
    trace: TokenStream,
    /// The derived type, with its generic arguments.
    derived: TokenStream,
    /// The type's generics, with `Trace` required of each sent field that depends on a parameter.
    generics: Generics,
}

impl<'a> Symbol<'a> {
    fn new(model: &'a Model<'a>) -> Self {
        let krate = &model.krate;
        let ident = &model.input.ident;
        let (_, type_generics, _) = model.input.generics.split_for_impl();
        let hidden_name = || format_ident!("{}Sym", ident, span = Span::call_site());
        let mut symbol = Self {
            model,
            ident: model.symbol.clone().unwrap_or_else(hidden_name),
            trace: quote!(#krate::trace),
            derived: quote!(#ident #type_generics),
            generics: model.input.generics.clone(),
        };
        for field in model.sent_fields() {
            let sent = symbol.sent_type(field);
            let predicates = &mut symbol.generics.make_where_clause().predicates;
            if let Some(form) = &field.form
                && model.is_generic(field)
            {
                let ty = option_argument(field.ty).unwrap_or(field.ty);
                predicates.push(parse_quote!(#ty: #krate::trace::types::WithForm<#form>));
            }
            if model.has_params(&sent) {
                predicates.push(parse_quote!(#sent: #krate::trace::Trace));
            }
        }
        symbol
    }

    /// The type as which `field` is sent. That is the field's own type, unless it has a C form.
    fn sent_type(&self, field: &Field<'_>) -> Type {
        let Some(form) = &field.form else {
            return field.ty.clone();
        };
        let trace = &self.trace;
        let with_form = |ty: &Type| -> Type {
            parse_quote_spanned!(ty.span()=> <#ty as #trace::types::WithForm<#form>>::Sent)
        };
        // `WithForm` cannot be implemented for an optional view beside every `Pod` type.
        match option_argument(field.ty).map(with_form) {
            Some(view) => parse_quote!(::core::option::Option<#view>),
            None => with_form(field.ty),
        }
    }

    /// The type of the symbol of `field`. It has the span of the field's type, so that an error
    /// points at the untraceable field.
    fn field_type(&self, field: &Field<'_>) -> TokenStream {
        let trace = &self.trace;
        let sent = self.sent_type(field);
        if field.ignored {
            quote!(::core::marker::PhantomData<fn() -> #sent>)
        } else {
            quote_spanned!(field.ty.span()=> <#sent as #trace::Trace>::Symbol)
        }
    }

    /// An expression that binds `field`, which lies at `place`.
    fn bind_field(&self, field: &Field<'_>, place: &Ident) -> TokenStream {
        let sent = self.sent_type(field);
        let name = member_name(&field.member);
        let function = quote_spanned!(field.ty.span()=> #place.field::<#sent>);
        field.call(function, quote!(#name))
    }

    /// The fields of a struct or variant that its symbol declares.
    ///
    /// An ignored field is kept as a `PhantomData` in two cases. In a tuple, it keeps the indices
    /// of later fields. In a generic type, it may be the only use of a parameter.
    fn kept_fields(&self, variant: &'a Variant<'a>) -> impl Iterator<Item = &'a Field<'a>> {
        let keeps_ignored = variant.is_tuple || !self.generics.params.is_empty();
        let fields = variant.fields.iter();
        fields.filter(move |field| keeps_ignored || !field.ignored)
    }

    fn definition(&self, body: TokenStream) -> TokenStream {
        let vis = &self.model.input.vis;
        let ident = &self.ident;
        let (impl_generics, ..) = self.generics.split_for_impl();
        let doc = format!("The symbol of a `{}` in a kernel.", self.model.input.ident);
        quote!(#[doc = #doc] #vis struct #ident #impl_generics #body)
    }

    /// The symbol's generics, with the bound that `Trace` requires of the derived type.
    fn sendable_generics(&self) -> Generics {
        let krate = &self.model.krate;
        let derived = &self.derived;
        let mut generics = self.generics.clone();
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(#derived: #krate::DeviceCopy));
        generics
    }

    /// The generics of an impl that makes a symbol out of constants, which holds no view.
    fn element_generics(&self) -> Generics {
        let Self { ident, trace, .. } = self;
        let (_, type_generics, _) = self.generics.split_for_impl();
        let mut generics = self.sendable_generics();
        let bound = parse_quote!(for<'__any> #ident #type_generics: #trace::Value);
        generics.make_where_clause().predicates.push(bound);
        generics
    }

    /// The generics under which the symbol is a `Value`: no field holds a view.
    fn value_generics(&self) -> Generics {
        let trace = &self.trace;
        let mut generics = self.generics.clone();
        // rustc rejects a bound that has no generics and does not hold. With the unused `for`, such
        // a bound only disables the impl.
        for field in self.model.sent_fields() {
            let ty = self.field_type(field);
            let bound = parse_quote_spanned!(field.ty.span()=> for<'__any> #ty: #trace::Value);
            generics.make_where_clause().predicates.push(bound);
        }
        generics
    }

    /// The `Trace` impl of the derived type.
    fn trace_impl(&self, binding: TokenStream) -> TokenStream {
        let Self {
            ident,
            trace,
            derived,
            ..
        } = self;
        let generics = self.sendable_generics();
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        let confirm_types = field_types::confirm(self.model);
        quote! {
            #[automatically_derived]
            unsafe impl #impl_generics #trace::Trace for #derived #where_clause {
                type Symbol = #ident #type_generics;

                fn bind(__place: &#trace::Place<'_>) -> #ident #type_generics {
                    #confirm_types
                    #binding
                }
            }
        }
    }

    /// `Value`, `Copy` and `Clone` for the symbol, and `From` a value of the derived type. They
    /// apply only if no field holds a view.
    fn value_impls(&self, members: &[Member]) -> TokenStream {
        let Self {
            ident,
            trace,
            derived,
            ..
        } = self;
        let generics = self.value_generics();
        let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
        let symbol = quote!(#ident #type_generics);
        let is_element = self.element_generics().where_clause;
        quote! {
            #[automatically_derived]
            unsafe impl #impl_generics #trace::Value for #symbol #where_clause {
                fn visit(&mut self, __visitor: &mut #trace::Visitor<'_>) {
                    #(#trace::Value::visit(&mut self.#members, __visitor);)*
                }
            }

            #[automatically_derived]
            impl #impl_generics ::core::marker::Copy for #symbol #where_clause {}

            #[automatically_derived]
            impl #impl_generics ::core::clone::Clone for #symbol #where_clause {
                fn clone(&self) -> Self {
                    *self
                }
            }

            #[automatically_derived]
            impl #impl_generics ::core::convert::From<#derived> for #symbol #is_element {
                fn from(__value: #derived) -> Self {
                    #trace::constant(__value)
                }
            }
        }
    }
}

/// The `T` of a type that is spelled `Option<T>`.
fn option_argument(ty: &Type) -> Option<&Type> {
    let Type::Path(ty) = ty else { return None };
    let last = ty
        .path
        .segments
        .last()
        .filter(|last| last.ident.unraw() == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::Type(argument) => Some(argument),
        _ => None,
    }
}
