use std::sync::OnceLock;

use crate::backend::Driver;
use crate::error::{Error, Result};

/// A context's driver, and whether its device still works. Whatever holds a handle holds this.
pub(crate) struct Link {
    pub driver: Box<dyn Driver>,
    lost: OnceLock<Error>,
}

impl Link {
    pub fn new(driver: Box<dyn Driver>) -> Self {
        Self { driver, lost: OnceLock::new() }
    }

    /// Fails once the context is lost.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |lost| Err(lost.clone()))
    }

    /// Loses the context, and returns the error that everyone gets from now on.
    ///
    /// Drivers do not say which command failed or what it left behind, so no result can be trusted.
    #[cold]
    pub fn lose(&self, cause: Error) -> Error {
        let lost = || if matches!(cause, Error::Lost(_)) { cause } else { Error::Lost(Box::new(cause)) };
        self.lost.get_or_init(lost).clone()
    }
}
