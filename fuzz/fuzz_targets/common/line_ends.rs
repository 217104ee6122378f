//! Checks that a reader does not depend on the style of line ends.

use std::fmt::Debug;

/// Reads `text` as it is. Then asserts that it gives the same result with LF as with CRLF.
#[track_caller]
pub fn assert_ignores_line_ends<T: Debug + PartialEq>(text: &str, read: impl Fn(&str) -> T) {
    if text.contains('\r') {
        read(text);
    }
    let unix = text.replace('\r', "");
    assert_eq!(read(&unix), read(&unix.replace('\n', "\r\n")), "{unix:?}");
}
