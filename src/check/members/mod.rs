//! Shows that a C struct has no members but the expected ones, without knowing what others are
//! called.
//!
//! Both dialects count with an initialiser list. A value without braces finds its way into a base
//! class or an anonymous struct or union, where one with braces would stand for all of it.

mod cuda;
mod opencl;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::record::{Content, Member};
use crate::declare::Dialect;
use crate::layout::{Kind, Layout};

/// A longer array is passed over in braces, so it cannot be the first member of an anonymous
/// struct.
const MAX_ELEMENTS: usize = 64;

/// One member, as an initialiser list passes over it.
pub(super) struct ExpectedMember {
    name: Option<String>,
    offset: usize,
    /// `None` for the anonymous union of an enum's variants.
    size: Option<usize>,
    /// `None` if C may give it any type.
    elements: Option<Elements>,
}

/// What a member is made of, beneath any arrays.
struct Elements {
    layout: &'static Layout,
    count: usize,
    /// Leads from the member to the first.
    path: String,
}

impl ExpectedMember {
    pub fn variants(offset: usize) -> Self {
        Self {
            name: None,
            offset,
            size: None,
            elements: None,
        }
    }

    pub fn over(member: &Member) -> Self {
        let elements = if let Content::Sent(layout) = member.content {
            Elements::of(layout)
        } else {
            None
        };
        Self {
            name: member.spelling(),
            offset: member.offset,
            size: Some(member.size),
            elements,
        }
    }
}

impl Elements {
    fn of(layout: &'static Layout) -> Option<Self> {
        match layout.peeled().kind {
            Kind::Array { element, len } => Self::of(element).map(|inner| Self {
                count: inner.count * len,
                path: format!("[0]{}", inner.path),
                ..inner
            }),
            Kind::Ignored => None,
            _ => Some(Self {
                layout: layout.peeled(),
                count: 1,
                path: String::new(),
            }),
        }
    }

    /// `value` for each of them, unless they are too many.
    fn each(&self, value: &str) -> Option<String> {
        (self.count <= MAX_ELEMENTS).then(|| alloc::vec![value; self.count].join(", "))
    }
}

/// All the members of one struct, in order.
pub(super) struct Members {
    expected: Vec<ExpectedMember>,
    /// The size of the struct. A variant has none of its own.
    size: Option<usize>,
    /// Which members of unknown type are taken for vectors, a bit each.
    vectors: usize,
}

impl Members {
    /// Trying one guess at the vectors takes a build.
    const MAX_GUESSES: usize = 16;

    pub fn new(expected: Vec<ExpectedMember>, size: Option<usize>) -> Self {
        Self {
            expected,
            size,
            vectors: 0,
        }
    }

    /// Moves on to another guess at which of the ignored fields are vectors in C, if one is left.
    pub fn guess_again(&mut self, dialect: Dialect) -> bool {
        let unknown = self
            .expected
            .iter()
            .filter(|member| member.may_be_vector())
            .count();
        self.vectors += 1;
        dialect == Dialect::OpenCl && self.vectors < Self::MAX_GUESSES.min(1 << unknown.min(16))
    }

    /// Writes what builds only if the struct `alias` has just these members.
    pub fn assert(
        &self,
        out: &mut impl Write,
        dialect: Dialect,
        alias: &str,
        message: &str,
    ) -> fmt::Result {
        match dialect {
            Dialect::OpenCl => self.initialise(out, alias, message),
            Dialect::Cuda => self.decompose(out, alias, message),
        }
    }

    /// Where the padding after member `index` starts, if any follows it.
    fn padding_after(&self, index: usize) -> Option<usize> {
        let end = self.expected[index].offset + self.expected[index].size?;
        (self
            .expected
            .get(index + 1)
            .map_or(self.size, |next| Some(next.offset))
            != Some(end))
        .then_some(end)
    }

    /// The first member from `index` on that padding follows, and where that starts.
    fn next_padding(&self, index: usize) -> Option<(usize, usize)> {
        (index..self.expected.len()).find_map(|last| Some((last, self.padding_after(last)?)))
    }
}
