//! The device code that a type carries.

use super::Layout;

/// The `code` and `uses` attributes of one type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Code {
    /// C text, in which `Self` is the type.
    pub text: &'static str,
    /// The types of the fields and of `uses` that depend on no type parameter. The author of the
    /// text knows these. Each is behind a function so that two types can use each other.
    pub known: &'static [fn() -> &'static Layout],
    /// The other types of `uses`.
    pub generic: &'static [fn() -> &'static Layout],
}

impl Layout {
    /// Gives the type device code, which is no part of its layout or fingerprint.
    #[doc(hidden)]
    pub const fn with_code(
        mut self,
        text: &'static str,
        known: &'static [fn() -> &'static Layout],
        generic: &'static [fn() -> &'static Layout],
    ) -> Self {
        self.code = Some(Code {
            text,
            known,
            generic,
        });
        self
    }
}
