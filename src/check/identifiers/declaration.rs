//! Follows one declaration token by token, and tells what its words and its braces are for.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::expand::Token;
use super::macros::is_word;
use crate::declare::reserved::{is_opencl_keyword, is_opencl_word};

/// The words that may precede a type, without the underscores that some of them may start with.
const QUALIFIERS: &str = "typedef static const volatile global constant local private";

/// The keywords that a tag may follow.
const TAGGED: [&str; 4] = ["struct", "class", "union", "enum"];

/// The words whose parentheses hold no declared name and no parameter.
const ATTRIBUTES: &str = "__attribute__ __attribute __align__ __declspec alignas _Alignas \
    _Pragma _Static_assert";

/// What a word in a declaration is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The name that is declared.
    Name,
    /// A part of the type.
    Type,
    /// A part of a value, of an attribute or of an array's length.
    Other,
}

/// The kind of scope that braces would open.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Keyword {
    /// A function or an initialiser.
    #[default]
    None,
    /// A namespace, or an `extern "C"` block.
    Namespace,
    /// A struct, a class or a union.
    Record,
    Enum,
    ScopedEnum,
}

/// What the tokens since the last `;` or `{` have shown.
#[derive(Clone, Default)]
pub(super) struct Declaration<'a> {
    /// The last token.
    pub last: Token<'a>,
    /// The token before that.
    before_last: Token<'a>,
    /// Whether the last token is a word whose role is not known, as that depends on the next token.
    is_role_open: bool,
    round_depth: usize,
    square_depth: usize,
    /// The number of round brackets around an attribute that has not ended.
    attribute_depth: Option<usize>,
    pub keyword: Keyword,
    /// The name after the keyword. In C++ it may be a path.
    pub tag: String,
    /// Whether a `:` has followed the tag.
    is_past_tag: bool,
    pub is_typedef: bool,
    pub is_const: bool,
    /// Whether the text is between a `=` and the next comma.
    pub is_in_value: bool,
    pub has_type: bool,
    /// What the type is called, such as `real` or `struct point`, in each branch of an `#if`.
    pub type_names: Vec<String>,
}

impl<'a> Declaration<'a> {
    pub fn is_outermost(&self) -> bool {
        self.round_depth + self.square_depth == 0
    }

    /// The role of the last token, which `next` follows. `None` if that token is no word, or if its
    /// role has been told.
    pub fn settle(&mut self, next: &str) -> Option<Role> {
        if !core::mem::take(&mut self.is_role_open) {
            return None;
        }
        let word = &*self.last;
        let is_inside = self.square_depth > 0 || self.attribute_depth.is_some();
        if is_inside || self.is_in_value || is_attribute(word) {
            return Some(Role::Other);
        }
        let is_tag = TAGGED.contains(&&*self.before_last);
        let is_name = match next {
            _ if is_tag => false,
            // A type or a name may come before a directive or an attribute.
            _ if next.starts_with('#') || is_attribute(next) => {
                // A member may be called `uint`, as that is only a typedef.
                let is_type = is_opencl_word(word) && !is_opencl_word(&self.before_last);
                self.has_type && !is_type && !is_opencl_keyword(word)
            }
            _ => !is_word(next) && next != "*" && (next != "(" || self.has_type),
        };
        if is_name {
            return Some(Role::Name);
        }
        let bare = word.trim_start_matches('_');
        let is_qualifier = QUALIFIERS.split(' ').chain(TAGGED).any(|it| it == bare);
        if self.is_outermost() && !is_qualifier {
            self.has_type = true;
            self.type_names = Vec::from([match is_tag {
                true => format!("{} {word}", self.before_last),
                false => word.into(),
            }]);
        }
        Some(Role::Type)
    }

    pub fn read(&mut self, token: Token<'a>) {
        if self.is_outermost() {
            self.read_outermost(&token);
        }
        match &*token {
            "(" => {
                if is_attribute(&self.last) {
                    self.attribute_depth.get_or_insert(self.round_depth);
                }
                self.round_depth += 1;
            }
            ")" => {
                self.round_depth = self.round_depth.saturating_sub(1);
                let depth = self.round_depth;
                self.attribute_depth.take_if(|from| *from >= depth);
            }
            "[" => self.square_depth += 1,
            "]" => self.square_depth = self.square_depth.saturating_sub(1),
            _ => {}
        }
        self.is_role_open = is_word(&token);
        self.before_last = core::mem::replace(&mut self.last, token);
    }

    fn read_outermost(&mut self, token: &str) {
        let has_tag = !self.tag.is_empty();
        match token {
            "class" | "struct" if self.last == "enum" => self.expect(Keyword::ScopedEnum),
            "struct" | "union" | "class" => self.expect(Keyword::Record),
            "enum" => self.expect(Keyword::Enum),
            "namespace" => self.expect(Keyword::Namespace),
            "typedef" | "using" => self.is_typedef = true,
            "const" | "constexpr" | "constant" | "__constant" => self.is_const = true,
            "=" => {
                self.expect(Keyword::None);
                self.is_in_value = true;
            }
            "," => self.is_in_value = false,
            ":" => self.is_past_tag = true,
            _ if self.keyword == Keyword::None || self.is_past_tag => {}
            // This is an attribute that the compiler's own headers define.
            "(" if TAGGED.contains(&&*self.before_last) => self.tag.clear(),
            // This is a function that returns a struct or an enum, or is a template.
            "(" if has_tag && !is_attribute(&self.last) => self.expect(Keyword::None),
            _ if !is_word(token) || is_attribute(token) || token == "final" => {}
            _ if self.last == "::" => self.tag.extend(["::", token]),
            _ => self.tag = token.into(),
        }
    }

    /// Starts over with the head of a scope.
    pub fn expect(&mut self, keyword: Keyword) {
        self.keyword = keyword;
        self.tag.clear();
        self.is_past_tag = false;
        self.is_in_value = false;
    }
}

fn is_attribute(word: &str) -> bool {
    word.starts_with(['_', 'a']) && ATTRIBUTES.split(' ').any(|it| it == word)
}
