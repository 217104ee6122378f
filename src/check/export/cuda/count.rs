//! Claims that a C++ struct has no members besides those that have been found by name.
//!
//! A further member could lie where Rust has padding. There are two ways to count members:
//!
//! - An initialiser list can enter a base class and an anonymous union, and may fail without an
//!   error. It cannot measure a member, and does not work on a struct with a constructor.
//! - A structured binding must name every member, and can measure each. It cannot name an anonymous
//!   union or a private member, and is an error if it fails. So it is the last resort.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::File;
use super::chain::Found;
use super::members::OPAQUE;
use crate::check::text::sanitize;
use crate::layout::{Kind, Layout};

/// The longest array that gets one value for each element. A longer array gets a single value in
/// braces, so it cannot be the first member of an anonymous struct.
const MAX_ELEMENTS: usize = 64;

/// One member that the struct must have.
#[derive(Clone)]
pub(super) struct Slot {
    offset: usize,
    /// `None` for the anonymous union of an enum's variants.
    size: Option<usize>,
    /// The alias of the member's type. `None` if the member may have any name.
    pub c_type: Option<String>,
    /// The alias of the search that found the member.
    search: Option<String>,
    /// The number of the array's innermost elements, or 1 if the member is no array. `None` if C++
    /// may give the member any shape.
    elements: Option<usize>,
}

impl Slot {
    pub fn unnamed(offset: usize, size: Option<usize>) -> Self {
        Self {
            offset,
            size,
            c_type: None,
            search: None,
            elements: None,
        }
    }

    /// `layout` is `None` unless the field is sent.
    pub fn named(
        offset: usize,
        size: usize,
        layout: Option<&'static Layout>,
        c_type: &str,
        search: &str,
    ) -> Self {
        Self {
            offset,
            size: Some(size),
            c_type: Some(c_type.into()),
            search: Some(search.into()),
            elements: layout.and_then(elements),
        }
    }

    /// Whether this is an ignored field that only its size can confirm.
    fn needs_measuring(&self) -> bool {
        self.c_type.is_none() && self.size.is_some()
    }

    /// The values that initialise the member. They do not fit if it is in an anonymous union of
    /// more than `room` bytes.
    fn values(&self, room: usize) -> String {
        let (Some(c_type), Some(count)) = (&self.c_type, self.elements) else {
            return "{}".into();
        };
        let value = format!("DEVCOPY_CU_FOR({c_type}, {room})");
        if count > MAX_ELEMENTS {
            return format!("{{{value}}}");
        }
        vec![value; count].join(", ")
    }
}

fn elements(layout: &'static Layout) -> Option<usize> {
    match layout.peeled().kind {
        Kind::Array { element, len } => Some(elements(element)? * len),
        Kind::Ignored => None,
        _ => (!layout.is_opaque()).then_some(1),
    }
}

/// An expression for the number of `slots` whose member is of this kind, such as `private`.
fn count_of(slots: &[Slot], kind: &str) -> String {
    let searches = slots.iter().filter_map(|slot| slot.search.as_deref());
    let searches: Vec<_> = searches.collect();
    format!("devcopy_count_of<devcopy_{kind}, {}>", searches.join(", "))
}

impl File<'_> {
    /// Claims that the struct `class` of `size` bytes has only the members `slots`.
    pub(super) fn claim_count(
        &mut self,
        class: &str,
        title: &str,
        slots: &[Slot],
        size: Option<usize>,
    ) {
        let message = format!("{title} has other members in C than in Rust");
        let found = Found::Type(class);
        let listed = self.list(class, slots, size);
        let is_settled = if slots.iter().any(Slot::needs_measuring) {
            // The ignored fields may all lie where C++ has padding.
            let named = slots.iter().filter(|slot| slot.c_type.is_some());
            let named: Vec<_> = named.cloned().collect();
            format!("{} == devcopy_exact", self.list(class, &named, size))
        } else {
            format!("{listed} == devcopy_exact")
        };
        let skip = self.chain.skip_if(&is_settled);
        let is_private = format!(
            "{title} has padding or ignored fields, and C++ cannot tell whether a private member \
             lies there: {OPAQUE}"
        );
        let test = format!("{} == 0", count_of(slots, "private"));
        self.chain.claim(&test, found, &is_private);
        // Where a list shows that members are left over, the binding's own error is avoided. Empty
        // braces stand for any one member, or for a base class.
        let as_unknown = |slot: &Slot| Slot::unnamed(slot.offset, slot.size);
        let unknown: Vec<_> = slots.iter().map(as_unknown).collect();
        let braces = self.list(class, &unknown, size);
        let mut has_more = format!("{braces} == devcopy_too_few && !devcopy_has_base<{class}>(0)");
        if slots[0].elements.is_some() {
            has_more = format!("({has_more}) || {listed} == devcopy_too_few");
        }
        self.chain.claim(&format!("!({has_more})"), found, &message);
        let has_sizes = self.bind(class, slots, &message);
        self.chain.claim(&has_sizes, found, &message);
        self.chain.resume(skip);
    }

    /// For a struct that `slots` fill, claims that at most one of them is a bit-field, and that no
    /// other member shares its bytes. That bit-field then lies where Rust has its field.
    pub(super) fn claim_lone_bit_field(&mut self, class: &str, title: &str, slots: &[Slot]) {
        let bit_fields = count_of(slots, "bit_field");
        let skip = self.chain.skip_if(&format!("{bit_fields} == 0"));
        let trusted = self.chain.trusted_alias(class);
        let listed = self.list(&trusted, slots, None);
        let message = format!("{title} has bit-fields, whose places C++ cannot tell: {OPAQUE}");
        let test = format!("{bit_fields} == 1 && {listed} == devcopy_exact");
        self.chain.claim(&test, Found::Type(class), &message);
        self.chain.resume(skip);
    }

    /// An expression for how one value for each of `slots` fits the members of `class`.
    fn list(&mut self, class: &str, slots: &[Slot], size: Option<usize>) -> String {
        // An anonymous union may reach up to the next padding. The end of a variant is unknown, so
        // its last member always counts as padded.
        let mut values = Vec::new();
        let mut limit = size.unwrap_or(0);
        let mut next_offset = size;
        for slot in slots.iter().rev() {
            let end = slot.size.map(|size| slot.offset + size);
            if let Some(end) = end.filter(|&end| Some(end) != next_offset) {
                limit = end;
            }
            next_offset = Some(slot.offset);
            values.push(slot.values(limit.saturating_sub(slot.offset)));
        }
        values.reverse();
        let name = self.chain.name("list");
        self.chain.text += &format!("DEVCOPY_CU_COUNT({name}, {})\n", values.join(", "));
        format!("{name}<{class}>()")
    }

    /// Binds each member of `class`, and returns an expression for whether the unnamed ones have
    /// their sizes.
    ///
    /// If the binding is an error, the compiler names the function, and a recent one prints the
    /// line. So both hold the message.
    fn bind(&mut self, class: &str, slots: &[Slot], message: &str) -> String {
        let trusted = self.chain.trusted_alias(class);
        let mut bindings = Vec::new();
        let mut has_sizes = String::from("true");
        for (index, slot) in slots.iter().enumerate() {
            bindings.push(format!("_M{index}"));
            if let Some(size) = slot.size.filter(|_| slot.needs_measuring()) {
                has_sizes += &format!(" && sizeof(decltype(_M{index})) == {size}");
            }
        }
        let bindings = bindings.join(", ");
        let message = sanitize(&format!(
            "{message}, or C++ cannot count them; if so, {OPAQUE}"
        ));
        let body = format!(
            "    if constexpr (devcopy_equal<_T, devcopy_none>::_Value) \
                 return devcopy_number<1>();\n    \
                 else {{\n        \
                     (void)\"{message}\"; auto &[{bindings}] = _Value;\n        \
                     return devcopy_number<{has_sizes}>();\n    \
                 }}\n"
        );
        // The uses of a struct share one function, so that its error is reported once.
        let name = self.bindings.entry(body).or_insert_with_key(|body| {
            let name = self.chain.name("has_other_members_in_C_than_in_Rust_");
            self.chain.text += &format!("template <class _T> auto {name}(_T &_Value) {{\n");
            self.chain.text += &format!("{body}}}\n");
            name
        });
        // Deducing the function's return type instantiates it, and emits no code.
        format!("decltype({name}(*({trusted} *)8))::_Value")
    }
}
