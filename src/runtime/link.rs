use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, Weak};

use super::context::Shared;
use crate::backend::Driver;
use crate::error::{Error, Result};

/// A context's driver, and whether its device still works. Whatever holds a handle holds this.
pub(crate) struct Link {
    pub driver: Box<dyn Driver>,
    lost: OnceLock<Error>,
    /// Whether the heap holds memory that it will free once the device is done with it. The heap's
    /// lock guards writes.
    pub has_excess_memory: AtomicBool,
    /// Whether a dropped, adopted queue is waiting for its work to end. The lock of the lanes
    /// guards writes.
    pub has_leaving_lanes: AtomicBool,
    context: Weak<Shared>,
}

impl Link {
    pub fn new(driver: Box<dyn Driver>, context: Weak<Shared>) -> Self {
        Self {
            driver,
            lost: OnceLock::new(),
            has_excess_memory: AtomicBool::new(false),
            has_leaving_lanes: AtomicBool::new(false),
            context,
        }
    }

    /// Releases what only running work has kept alive, as far as that work has finished.
    ///
    /// Every wait of the user's ends with this. It is two loads unless something is to be released.
    #[inline]
    pub fn collect(&self) {
        let context_if = |flag: &AtomicBool| {
            flag.load(Ordering::Relaxed)
                .then(|| self.context.upgrade())?
        };
        if let Some(context) = context_if(&self.has_excess_memory) {
            context.heap.collect(self);
        }
        if let Some(context) = context_if(&self.has_leaving_lanes) {
            context.lanes.collect(self);
        }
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
        let lost = || {
            if matches!(cause, Error::Lost(_)) {
                cause
            } else {
                Error::Lost(Box::new(cause))
            }
        };
        self.lost.get_or_init(lost).clone()
    }
}
