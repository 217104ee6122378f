//! What a caller gets back for a command that has been submitted.

use std::sync::Arc;

use crate::runtime::allocation::ContextInner;
use crate::runtime::ordering::{Fence, Stream};

/// Identifies the last command of an operation. Unless the queue is timed, a receipt costs no
/// driver call.
#[derive(Clone)]
pub(crate) struct Receipt<'q> {
    pub context: &'q Arc<ContextInner>,
    pub stream: &'q Arc<Stream>,
    pub number: u64,
    /// On a timed queue, the span of each of the operation's commands, in order.
    pub spans: Option<Arc<Vec<Span>>>,
}

/// The fences on either side of a command on a timed queue.
#[derive(Clone)]
pub(crate) struct Span {
    pub start: Arc<Fence>,
    pub end: Arc<Fence>,
}

impl<'q> Receipt<'q> {
    #[inline]
    pub(super) fn new(
        context: &'q Arc<ContextInner>,
        stream: &'q Arc<Stream>,
        number: u64,
        span: Option<Span>,
    ) -> Self {
        Self {
            context,
            stream,
            number,
            spans: span.map(|span| Arc::new(vec![span])),
        }
    }

    /// One receipt for an operation of several commands: those of `earlier`, and then this
    /// receipt's.
    ///
    /// Only the last command is waited for. So each earlier command must conflict with a later
    /// command, which puts the two in order even on different streams.
    #[inline]
    pub fn after(mut self, earlier: Option<Self>) -> Self {
        let earlier_spans = earlier.and_then(|earlier| earlier.spans);
        if let (Some(mut all), Some(own)) = (earlier_spans, &self.spans) {
            Arc::make_mut(&mut all).extend_from_slice(own);
            self.spans = Some(all);
        }
        self
    }
}
