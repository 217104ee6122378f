//! Device memory that an algorithm keeps between runs.

use crate::error::Result;
use crate::runtime::{Allocation, Buffer, Global, Queue, Queued, Request};
use crate::trace::Element;

/// A buffer for intermediate results. It grows to fit the longest input, and is then reused.
///
/// A recording may replay an algorithm's passes at any time, also between two passes of another
/// call. So a buffer that a recording keeps serves only that recording's runs.
pub(super) struct Scratch<T>(Vec<Reserved<T>>);

struct Reserved<T> {
    buffer: Buffer<T>,
    /// The recording that used the buffer last, or `None` after a plain call.
    recording: Option<usize>,
}

impl<T: Element> Scratch<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Returns a buffer of at least `len` elements in the context of `queue`.
    ///
    /// The elements are not initialised, so the algorithm must write each before it reads it.
    pub fn reserve(&mut self, queue: &Queue, len: usize) -> Result<&mut Buffer<T>> {
        let context = queue.context();
        let recording = queue.recording_id();
        let own = self.0.iter().position(|old| old.recording == recording);
        let free = || {
            self.0
                .iter()
                .position(|old| !old.buffer.is_kept_elsewhere())
        };
        let old = own
            .or_else(free)
            .map(|position| self.0.swap_remove(position).buffer);
        let buffer = match old {
            Some(buffer) if buffer.len() >= len && buffer.context() == context => buffer,
            _ => {
                let request = Request::array::<T>(context.inner(), len)?;
                Buffer::over(Allocation::new(context.inner(), request)?)
            }
        };
        self.0.push(Reserved { buffer, recording });
        Ok(&mut self.0.last_mut().expect("it was just pushed").buffer)
    }

    /// If there is a `value`, queues its upload, and returns a view of it and the upload's receipt.
    pub fn upload<'q>(
        &mut self,
        queue: &'q Queue,
        value: Option<&T>,
    ) -> Result<Option<(Global<'_, T>, Queued<'q>)>> {
        let Some(value) = value else {
            return Ok(None);
        };
        let buffer = self.reserve(queue, 1)?;
        let uploaded = queue.write(buffer, 0, std::slice::from_ref(value))?;
        Ok(Some((buffer.view(), uploaded)))
    }
}
