//! The names that C has for a type and its members, where they differ from the Rust names.

use super::Layout;

/// The `c_name` attributes of one type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CNames {
    of_type: Option<&'static str>,
    /// Pairs of a member's path in Rust and its identifier in C.
    members: &'static [(&'static str, &'static str)],
}

impl CNames {
    pub const NONE: Self = Self {
        of_type: None,
        members: &[],
    };
}

impl Layout {
    /// Sets the type's name in C, as `#[device_copy(c_name = "..")]` does.
    ///
    /// # Panics
    ///
    /// Unless `name` is like `Foo`, `struct foo` or `ns::Foo<float, 3>`.
    pub const fn with_c_name(mut self, name: &'static str) -> Self {
        assert!(
            is_type_name(name),
            "a C name is like `Foo`, `struct foo` or `ns::Foo<float, 3>`"
        );
        self.c_names.of_type = Some(name);
        self
    }

    /// Sets the names of some members in C. Each pair is a Rust path (`field`, `Variant` or
    /// `Variant.field`) and its C name.
    ///
    /// # Panics
    ///
    /// If a C name is not an identifier.
    pub const fn with_c_members(
        mut self,
        mut members: &'static [(&'static str, &'static str)],
    ) -> Self {
        self.c_names.members = members;
        while let [(_, name), rest @ ..] = members {
            assert!(
                is_identifier(name),
                "the C name of a member is one identifier"
            );
            members = rest;
        }
        self
    }

    /// The C name stated for the type. It passes [`is_type_name`], so it may contain commas
    /// between template arguments, but no other code.
    pub(crate) fn c_name(&self) -> Option<&'static str> {
        self.c_names.of_type
    }

    /// The C identifier stated for a `field`, `Variant` or `Variant.field`.
    pub(crate) fn c_member(&self, path: &str) -> Option<&'static str> {
        self.c_names
            .members
            .iter()
            .find(|(rust, _)| *rust == path)
            .map(|(_, c)| *c)
    }
}

/// Whether `text` is one C identifier.
pub const fn is_identifier(text: &str) -> bool {
    matches!(after_identifier(text.as_bytes()), Some([]))
}

/// Whether `text` is an optional keyword, and then identifiers joined by `::`, each with optional
/// template arguments.
pub const fn is_type_name(text: &str) -> bool {
    let mut rest = match text.as_bytes() {
        [b's', b't', b'r', b'u', b'c', b't', b' ', rest @ ..]
        | [b'u', b'n', b'i', b'o', b'n', b' ', rest @ ..]
        | [b'e', b'n', b'u', b'm', b' ', rest @ ..]
        | [b':', b':', rest @ ..]
        | rest => rest,
    };
    loop {
        let Some(after) = after_identifier(rest) else {
            return false;
        };
        match after_template_arguments(after) {
            Some([]) => return true,
            Some([b':', b':', next @ ..]) => rest = next,
            _ => return false,
        }
    }
}

/// The text after the identifier that `text` starts with. `None` if it starts with none.
const fn after_identifier(mut text: &[u8]) -> Option<&[u8]> {
    if !matches!(text, [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]) {
        return None;
    }
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_', rest @ ..] = text {
        text = rest;
    }
    Some(text)
}

/// The text after the template arguments that `text` starts with, or all of `text` if it does not
/// start with `<`. `None` if the brackets do not balance, or hold a character that is not allowed.
const fn after_template_arguments(text: &[u8]) -> Option<&[u8]> {
    let [b'<', rest @ ..] = text else {
        return Some(text);
    };
    let mut text = rest;
    let mut depth = 1_usize;
    while depth > 0 {
        (text, depth) = match text {
            // C++ reads `->` as one token, so its `>` would not close a bracket.
            [b'-', b'>', ..] => return None,
            [b'<', rest @ ..] => (rest, depth + 1),
            [b'>', rest @ ..] => (rest, depth - 1),
            [b':', b':', rest @ ..]
            | [
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b' ' | b',' | b'*' | b'-',
                rest @ ..,
            ] => (rest, depth),
            _ => return None,
        };
    }
    Some(text)
}
