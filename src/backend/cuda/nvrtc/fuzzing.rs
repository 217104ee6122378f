//! Lets the fuzz targets call the readers of NVRTC's log.

use std::sync::LazyLock;

use super::toolkit::Toolkit;
use super::{Version, advice, stand_ins};
use crate::check::fuzzing::Hooks;

impl Hooks {
    /// `log`, after the advice that it calls for on a machine without the toolkit.
    pub fn with_advice(log: &str) -> String {
        static NONE: LazyLock<Toolkit> = LazyLock::new(Toolkit::default);
        advice::with_advice(log.into(), Version(13, 0), || &NONE)
    }

    /// The headers that define the names which `log` misses.
    pub fn implicit_headers(log: &str) -> Vec<&'static str> {
        stand_ins::implicit_headers(log)
    }
}
