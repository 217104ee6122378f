//! Claims that a C++ type matches a Rust type, from the outside in.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::File;
use super::chain::{Found, Skip};
use crate::check::assumed::is_assumed;
use crate::check::compare::is_untyped;
use crate::check::export::spelling::Siblings;
use crate::declare::{Dialect, names, rust_name};
use crate::layout::{Kind, Layout, Scalar};

/// The field or parameter whose type is being checked.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// The field's name, by which a pointer is assumed to be `const`.
    pub field: &'a str,
    /// The message for a wrong type, such as `in Rust, Body.mass is f32`.
    pub fact: &'a str,
}

impl<'a> Place<'a> {
    pub fn new(field: &'a str, fact: &'a str) -> Self {
        Self { field, fact }
    }
}

impl File<'_> {
    /// Claims that the type `alias` matches `layout`.
    pub(super) fn claim_type(&mut self, layout: &'static Layout, alias: &str, place: Place<'_>) {
        let mut layout = layout.peeled();
        let mut alias = String::from(alias);
        let mut entered = Vec::new();
        let mut skips = Vec::new();
        loop {
            // C++ cannot spell a cycle of pointers and arrays, so it has `void` there.
            if entered.contains(&layout.identity.id()) {
                self.claim_fact("false", &alias, place);
                break;
            }
            entered.push(layout.identity.id());
            (layout, alias) = match layout.kind {
                Kind::Array { element, len } if layout.size > 0 => {
                    (element.peeled(), self.enter_array(&alias, len, place))
                }
                Kind::Pointer { target, writable } => {
                    let (inner, skip) = self.enter_pointer(&alias, target(), writable, place);
                    skips.push(skip);
                    (target().peeled(), inner)
                }
                _ => break self.claim_innermost(layout, &alias, place),
            };
        }
        for skip in skips.into_iter().rev() {
            self.chain.resume(skip);
        }
    }

    /// Claims that `alias` is a pointer, and returns the alias of its target. The claims up to the
    /// end of the [`Skip`] do not apply if that target needs no comparison with `in_rust`, as in
    /// `void *`.
    pub(super) fn enter_pointer(
        &mut self,
        alias: &str,
        in_rust: &'static Layout,
        writable: bool,
        place: Place<'_>,
    ) -> (String, Skip) {
        self.claim_fact(&format!("DEVCOPY_CU_IS_POINTER({alias})"), alias, place);
        let target = self.chain.alias(&format!("DEVCOPY_CU_INNER({alias})"));
        if !writable && !is_assumed(self.assumed_const, place.field) {
            let message = format!(
                "{}, which is read-only: add `const` in C++, or call `Assertions::assume_const` \
                 for `{}`",
                place.fact, place.field
            );
            let test = format!("DEVCOPY_CU_IS_CONST({target})");
            self.chain.claim(&test, Found::Type(alias), &message);
        }
        let mut is_unchecked = format!("DEVCOPY_CU_IS({target}, void)");
        if is_untyped(in_rust) {
            is_unchecked += &format!(" || devcopy_is_handle<DEVCOPY_CU_BARE({target})>()");
        }
        let skip = self.chain.skip_if(&is_unchecked);
        (target, skip)
    }

    /// Claims that `alias` is an array of `len` elements, and returns the alias of an element.
    fn enter_array(&mut self, alias: &str, len: usize, place: Place<'_>) -> String {
        let element = self.chain.alias(&format!("DEVCOPY_CU_INNER({alias})"));
        let has_length = format!("DEVCOPY_CU_SIZE({alias}) == {len} * DEVCOPY_CU_SIZE({element})");
        let test = format!("DEVCOPY_CU_IS_ARRAY({alias}) && {has_length}");
        self.claim_fact(&test, alias, place);
        element
    }

    /// Claims that `alias` matches `layout`, which is no pointer and no array with elements.
    fn claim_innermost(&mut self, layout: &'static Layout, alias: &str, place: Place<'_>) {
        let has_size = format!("DEVCOPY_CU_SIZE({alias}) == {}", layout.size);
        if layout.size == 0 {
            self.claim_fact(&is_empty(alias, layout), alias, place);
        } else if layout.is_opaque() {
            let Layout { size, align, .. } = layout;
            let test = format!("{has_size} && DEVCOPY_CU_ALIGN({alias}) == {align}");
            let message = format!("{}, with size {size} and alignment {align}", place.fact);
            self.chain.claim(&test, Found::Type(alias), &message);
        } else if let Some(scalar) = layout.scalar_or_tag() {
            let test = self.is_scalar(scalar, alias);
            self.claim_fact(&format!("({test}) && {has_size}"), alias, place);
            self.claim_constants(layout, alias);
        } else if matches!(layout.kind, Kind::Ignored | Kind::GroupOffset { .. }) {
            self.claim_fact(&has_size, alias, place);
        } else if let Some(class) = narrow_vector(layout) {
            // The toolkit's class hides its lanes, but a source may also have a struct of lanes.
            let is_toolkit_s = self.is_class(&class, alias);
            let skip = self.chain.skip_if(&format!("{is_toolkit_s} && {has_size}"));
            self.claim_aggregate(layout, alias, place);
            self.chain.resume(skip);
        } else if layout.fields().map(|field| field.name).eq(["_address"]) {
            // bindgen writes an empty class in this way.
            let skip = self
                .chain
                .skip_if(&format!("{has_size} && {}", is_empty(alias, layout)));
            self.claim_aggregate(layout, alias, place);
            self.chain.resume(skip);
        } else {
            self.claim_aggregate(layout, alias, place);
        }
    }

    pub(super) fn claim_fact(&mut self, test: &str, alias: &str, place: Place<'_>) {
        self.chain.claim(test, Found::Type(alias), place.fact);
    }

    /// An expression that is true if `alias` has the meaning of `scalar`, given that it has its
    /// size.
    fn is_scalar(&mut self, scalar: Scalar, alias: &str) -> String {
        let usual = Dialect::Cuda.scalar(scalar);
        if let Some(generated) = scalar.declared_name().filter(|_| scalar.is_narrow_float()) {
            let is_toolkit_s = self.is_class(usual, alias);
            return format!("{is_toolkit_s} || {}", self.is_class(generated, alias));
        }
        let is = |name: &str| format!("DEVCOPY_CU_IS({alias}, {name})");
        let mut tests = Vec::from([is(usual)]);
        // Some signs and sizes depend on the host.
        let synonyms: &[&str] = match scalar {
            Scalar::I8 | Scalar::U8 => &["char"],
            Scalar::U16 => &["char16_t", "wchar_t"],
            Scalar::I32 => &["long", "wchar_t"],
            Scalar::U32 => &["unsigned long", "char32_t", "wchar_t"],
            Scalar::I64 => &["long"],
            Scalar::U64 => &["unsigned long"],
            Scalar::Bool => &["bool"],
            _ => &[],
        };
        let is_signed = matches!(scalar, Scalar::I8 | Scalar::I32 | Scalar::I64);
        for name in synonyms {
            tests.push(match *name {
                "char" | "wchar_t" => {
                    format!("({} && (({name})-1 < ({name})0) == {is_signed})", is(name))
                }
                _ => is(name),
            });
        }
        // The compiler chooses the sign of an enum, so an enum matches integers of either sign.
        if scalar.range().is_some() {
            tests.push(format!("__is_enum({alias})"));
        }
        tests.join(" || ")
    }

    /// An expression that is true if `alias` is the class `name`, which need not be declared.
    fn is_class(&mut self, name: &str, alias: &str) -> String {
        self.lookups.insert(("DEVCOPY_CU_CLASS", name.into()));
        format!("devcopy_class_{name}<DEVCOPY_CU_BARE({alias})>::_Value")
    }

    /// If `layout` and `alias` are both enums, claims that each variant has the value of the C++
    /// constant of its name. C++ need not have such a constant, unless its name is stated.
    pub(super) fn claim_constants(&mut self, layout: &'static Layout, alias: &str) {
        let Kind::Enum {
            name,
            tag,
            variants,
            ..
        } = layout.kind
        else {
            return;
        };
        let c_enum = self.chain.trusted_alias(alias);
        let siblings = Siblings::new(variants.iter().map(|variant| variant.name));
        let prefixes = [name.base, names::base(layout, &name)];
        let is_fieldless = layout.scalar_or_tag().is_some();
        let mask = u64::MAX >> (64 - 8 * tag.size().min(8));
        for variant in variants {
            let title = format!("{}::{}", rust_name(layout), variant.name);
            let stated = layout.c_member(variant.name);
            let mut names = siblings.constant_names(variant.name, &prefixes);
            if let Some(stated) = stated {
                names = Siblings::new([stated]).constant_names(stated, &prefixes);
            }
            let mut arguments = c_enum.clone();
            for name in names {
                arguments += &format!(", devcopy_constant_{name}");
                self.lookups.insert(("DEVCOPY_CU_CONSTANT", name));
            }
            let constant = self.chain.alias(&format!("devcopy_constant<{arguments}>"));
            // The stated name of a variant with fields is that of a member.
            if let Some(stated) = stated.filter(|_| is_fieldless) {
                let test = format!("{constant}::_Value || !__is_enum({c_enum})");
                let message = format!("in Rust, {title} has the `c_name` {stated}");
                self.chain.claim(&test, Found::Type(alias), &message);
            }
            let bits = format!("((devcopy_u64){constant}::_Tag & {mask}ull)");
            let test = format!(
                "!{constant}::_Value || {bits} == {}ull",
                variant.tag as u64 & mask
            );
            let message = format!("in Rust, {title} is {}", variant.tag);
            self.chain.claim(&test, Found::Number(&bits), &message);
        }
    }
}

/// The toolkit's class for `layout`, if that is a vector of narrow floats.
fn narrow_vector(layout: &Layout) -> Option<String> {
    match layout.kind {
        Kind::Vector { element, .. } if element.is_narrow_float() => Dialect::Cuda.vector(layout),
        _ => None,
    }
}

/// An expression that is true if `alias` is an empty class with the alignment of `layout`.
fn is_empty(alias: &str, layout: &Layout) -> String {
    format!(
        "devcopy_is_empty<DEVCOPY_CU_BARE({alias}), {}>()",
        layout.align
    )
}
