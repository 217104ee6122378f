//! Keeps the text that a module was compiled from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

/// All that a compiler was given.
///
/// Each functor kernel is a build of its own, so one file of many kernels is compiled many times.
/// Those builds share one copy of the user's part.
pub(crate) struct SourceText {
    before: String,
    body: Arc<String>,
    after: String,
}

impl SourceText {
    /// Keeps `text`, in which `body` is the user's part.
    pub fn new(text: &str, body: Range<usize>) -> Self {
        Self {
            before: text[..body.start].into(),
            after: text[body.end..].into(),
            body: share(&text[body]),
        }
    }

    pub fn whole(&self) -> String {
        [self.before.as_str(), &self.body, &self.after].concat()
    }
}

/// The process's one copy of `body`.
fn share(body: &str) -> Arc<String> {
    static BODIES: LazyLock<Mutex<HashMap<blake3::Hash, Weak<String>>>> =
        LazyLock::new(Mutex::default);
    let digest = blake3::hash(body.as_bytes());
    // This is not `backend::lock`, which would let one test's threads change another test's turns.
    let mut bodies = BODIES.lock().unwrap_or_else(PoisonError::into_inner);
    bodies
        .get(&digest)
        .and_then(Weak::upgrade)
        .unwrap_or_else(|| {
            bodies.retain(|_, body| body.strong_count() > 0);
            let body = Arc::new(body.into());
            bodies.insert(digest, Arc::downgrade(&body));
            body
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_of_one_source_share_it_until_the_last_is_dropped() {
        let first = SourceText::new("a[shared]b", 1..9);
        let second = SourceText::new("cc[shared]", 2..10);
        assert_eq!(
            [first.whole(), second.whole()],
            ["a[shared]b", "cc[shared]"]
        );
        assert!(Arc::ptr_eq(&first.body, &second.body));
        let body = Arc::downgrade(&first.body);
        drop((first, second));
        assert_eq!(body.strong_count(), 0);
    }
}
