//! The device code that a type carries.

use super::Layout;

/// The `code` and `uses` attributes of one type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Code {
    /// C text, in which `Self` is the type.
    pub text: &'static str,
    /// The types that the text may name although the type does not hold them. Each is behind a
    /// function so that two types can use each other.
    pub uses: &'static [fn() -> &'static Layout],
}

impl Layout {
    /// Gives the type device code, as `#[device_copy(code = "..", uses(..))]` does.
    ///
    /// The code is no part of the type's layout or fingerprint. It is compiled only into a
    /// hand-written functor kernel that calls it.
    pub const fn with_code(
        mut self,
        text: &'static str,
        uses: &'static [fn() -> &'static Layout],
    ) -> Self {
        self.code = Some(Code { text, uses });
        self
    }
}
