//! Holds a context's open driver, and remembers whether the context is lost.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::ContextKey;
use crate::backend::Driver;
use crate::error::{Error, Result};

/// An open driver, and whether its device still works.
///
/// Whatever owns one of the driver's handles holds the link, which keeps the driver open. Every
/// launch reads the link, so the alignment keeps it off the cache line of its reference counts.
#[repr(align(128))]
pub(crate) struct Link {
    pub driver: Box<dyn Driver>,
    pub key: ContextKey,
    /// Whether the driver may hold a command back until its stream is flushed.
    pub needs_flush: bool,
    lost: OnceLock<Error>,
}

impl Link {
    pub fn new(driver: Box<dyn Driver>, needs_flush: bool) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        Self {
            driver,
            key: ContextKey::new(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            needs_flush,
            lost: OnceLock::new(),
        }
    }

    /// Fails with [`Error::Lost`] once the context is lost.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |lost| Err(lost.clone()))
    }

    /// Marks the context as lost, and returns the error that every caller gets from now on.
    ///
    /// Drivers do not say which command failed or what it left behind, so no result can be trusted.
    #[cold]
    pub fn lose(&self, cause: Error) -> Error {
        let lost = self.lost.get_or_init(|| match cause {
            Error::Lost(_) => cause,
            _ => Error::Lost(Box::new(cause)),
        });
        lost.clone()
    }
}
