//! Lets the fuzz targets call the reader of the messages that a kernel sends back.

use super::debug::Messages;
use super::recorder;
use crate::check::fuzzing::Hooks;
use crate::error::Result;
use crate::runtime::ReadReports;

impl Hooks {
    /// Traces `body`, which must send a message, and returns the reader of the kernel's buffer.
    pub fn report_reader(body: fn(), dimensions: usize) -> impl Fn(&[u64]) -> Result<()> {
        let messages = Messages::new(recorder::record(body).needs.messages, dimensions);
        let messages = messages.expect("the body sends a message");
        move |words| messages.read("k", words)
    }
}
