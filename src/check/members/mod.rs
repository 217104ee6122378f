//! Shows that an OpenCL C struct has only the expected members.
//!
//! The offsets and sizes of named members cannot reveal an extra member that C keeps where Rust has
//! padding, and C cannot list a struct's members. But an initialiser list visits them in order,
//! whatever their names. The assertions therefore give one value to each expected member, and test
//! that no member is left over.
//!
//! The values have no braces wherever that is possible. A value without braces descends into an
//! anonymous struct or union. A value in braces would stand for the whole of it, and hide the
//! members inside.

mod count;
mod values;

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use self::count::Counter;
use super::record::{Content, Member, MemberName};
use crate::layout::{Kind, Layout};

/// The longest array that gets one value for each element. A longer array gets a single value in
/// braces, so it cannot be the first member of an anonymous struct.
const MAX_ELEMENTS: usize = 64;

/// One member that an initialiser list must visit.
#[derive(Clone)]
pub(super) struct ExpectedMember {
    /// `None` if C may give the member any name.
    name: Option<String>,
    offset: usize,
    /// `None` for the anonymous union of an enum's variants.
    size: Option<usize>,
    /// `None` if C may give the member any type.
    elements: Option<Elements>,
}

impl ExpectedMember {
    pub fn of(member: &Member) -> Self {
        let elements = match member.content {
            Content::Sent(layout) => Elements::of(layout),
            Content::Ignored | Content::Variant(_) => None,
        };
        Self {
            name: member.name.as_ref().map(MemberName::spelling),
            offset: member.offset,
            size: Some(member.size),
            elements,
        }
    }

    /// The anonymous union that holds an enum's variants.
    pub fn variants(offset: usize) -> Self {
        Self {
            name: None,
            offset,
            size: None,
            elements: None,
        }
    }
}

/// The innermost elements of an array. A member that is no array is its own single element.
#[derive(Clone)]
struct Elements {
    layout: &'static Layout,
    count: usize,
    /// The subscripts that lead from the member to its first element, such as `[0][0]`.
    subscripts: String,
}

impl Elements {
    /// Returns `None` if the elements are ignored or opaque.
    fn of(layout: &'static Layout) -> Option<Self> {
        let layout = layout.peeled();
        match layout.kind {
            Kind::Ignored => None,
            _ if layout.is_opaque() => None,
            Kind::Array { element, len } => Self::of(element).map(|inner| Self {
                layout: inner.layout,
                count: inner.count * len,
                subscripts: format!("[0]{}", inner.subscripts),
            }),
            _ => Some(Self {
                layout,
                count: 1,
                subscripts: String::new(),
            }),
        }
    }

    /// Lists `value` once for each element. Returns `None` beyond [`MAX_ELEMENTS`].
    fn repeat(&self, value: &str) -> Option<String> {
        (self.count <= MAX_ELEMENTS).then(|| vec![value; self.count].join(", "))
    }
}

/// Tells whether the value of the member at an offset cannot be `{0}`, as for a vector.
type RefusesBraces<'a> = dyn Fn(usize) -> bool + 'a;

/// All the members of one struct, in order.
#[derive(Clone)]
pub(super) struct Members {
    expected: Vec<ExpectedMember>,
    /// For each member, the index of the first member from there on that padding follows. C could
    /// have another member in that padding.
    next_padded: Vec<Option<usize>>,
}

impl Members {
    /// `size` is that of the struct. A variant has no size of its own.
    pub fn new(expected: Vec<ExpectedMember>, size: Option<usize>) -> Self {
        let mut next_padded = vec![None; expected.len()];
        let mut nearest = None;
        // The end of a variant is unknown, so its last member always counts as padded.
        let mut next_offset = size;
        for (index, member) in expected.iter().enumerate().rev() {
            if let Some(end) = member.size.map(|size| member.offset + size)
                && next_offset != Some(end)
            {
                nearest = Some(index);
            }
            next_padded[index] = nearest;
            next_offset = Some(member.offset);
        }
        Self {
            expected,
            next_padded,
        }
    }

    /// Text that builds only if the struct `alias` has exactly these members, and `refuses_braces`
    /// is right about those of unknown type.
    ///
    /// `message` must be safe inside a C string and a C comment.
    pub fn assertions(
        &self,
        alias: &str,
        message: &str,
        refuses_braces: &RefusesBraces<'_>,
    ) -> String {
        Counter::new(self, alias, message, refuses_braces).assertions()
    }

    /// Whether padding directly follows the member at `index`.
    fn is_padded(&self, index: usize) -> bool {
        self.next_padded[index] == Some(index)
    }
}
