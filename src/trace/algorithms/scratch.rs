//! Device memory that an algorithm keeps between runs.

use crate::error::Result;
use crate::runtime::{Allocation, Buffer, Global, Queue, Queued, Request};
use crate::trace::Element;

/// A buffer for intermediate results. It grows to fit the longest input, and is then reused.
pub(super) struct Scratch<T>(Option<Buffer<T>>);

impl<T: Element> Scratch<T> {
    pub fn new() -> Self {
        Self(None)
    }

    /// Returns a buffer of at least `len` elements in the context of `queue`.
    ///
    /// The elements are not initialised, so the algorithm must write each before it reads it.
    pub fn reserve(&mut self, queue: &Queue, len: usize) -> Result<&mut Buffer<T>> {
        let context = queue.context();
        let buffer = match self.0.take() {
            Some(buffer) if buffer.len() >= len && buffer.context() == context => buffer,
            _ => {
                let request = Request::array::<T>(context.inner(), len)?;
                Buffer::over(Allocation::new(context.inner(), request)?)
            }
        };
        Ok(self.0.insert(buffer))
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
