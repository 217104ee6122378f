//! Algorithms on buffers, written in the traced language.

#![forbid(unsafe_code)]

mod map;
mod reduce;
mod scan;
mod sort;

pub use map::Map;
pub use reduce::Reduce;
pub use scan::Scan;
pub use sort::Sort;

use super::{Element, Trace, Traced};
use crate::backend::Class;
use crate::error::{Error, Result};
use crate::runtime::{Allocation, Buffer, Context, Global, Kernel, Queue, Queued, Range, Request};

/// A kernel, and its source for printing.
struct Pass<F> {
    kernel: Kernel<F>,
    source: String,
}

impl<F: Trace> Pass<F> {
    fn build(context: &Context, traced: Result<Traced<F>>) -> Result<Self> {
        traced.and_then(|traced| {
            Ok(Self {
                kernel: traced.build(context)?,
                source: traced.to_string(),
            })
        })
    }
}

/// The elements that one group takes.
#[derive(Clone, Copy)]
struct Tile {
    /// A power of two.
    items: usize,
    each: usize,
}

impl Tile {
    /// The largest for `T`s, with at most `most` for each work-item and at least two.
    fn new<T>(context: &Context, most: usize) -> Self {
        // Several groups then fit a multiprocessor, so that one loads while another waits at a
        // barrier.
        let room =
            context.limit(|info| info.group_memory / 2).min(16 << 10) / size_of::<T>().max(1);
        let items = context.limit(|info| {
            info.group_size
                .min(if info.class == Class::Gpu { 256 } else { 32 })
        });
        let items = 1 << items.min(room / 4).max(1).ilog2();
        Self {
            items,
            each: (room / items).clamp(2, most),
        }
    }

    /// A work-item that reads an odd number of neighbours shares no bank of group memory with the
    /// next.
    fn odd<T>(context: &Context) -> Self {
        let tile = Self::new::<T>(context, 16);
        Self {
            each: ((tile.each - 1) | 1).max(3),
            ..tile
        }
    }

    fn len(self) -> usize {
        self.items * self.each
    }

    fn count(self, len: usize) -> usize {
        len.div_ceil(self.len())
    }

    fn cover(self, len: usize) -> Range {
        Range::groups(self.count(len))
    }
}

/// Memory for what passes leave each other. It grows to the longest input, and is then reused.
struct Scratch<T>(Option<Buffer<T>>);

impl<T: Element> Scratch<T> {
    /// At least `len` elements. An algorithm writes each before it reads it.
    fn room(&mut self, queue: &Queue, len: usize) -> Result<&mut Buffer<T>> {
        let context = queue.context();
        let buffer = match self.0.take() {
            Some(buffer) if buffer.len() >= len && buffer.context() == context => buffer,
            _ => Buffer::over(Allocation::new(
                context,
                Request::array::<T>(context, len)?,
            )?),
        };
        Ok(self.0.insert(buffer))
    }

    /// A view of `value`, if there is one, and the receipt for sending the value.
    fn holding<'q>(
        &mut self,
        queue: &'q Queue,
        value: Option<&T>,
    ) -> Result<Option<(Global<'_, T>, Queued<'q>)>> {
        let Some(value) = value else { return Ok(None) };
        let buffer = self.room(queue, 1)?;
        let sent = queue.write(buffer, 0, std::slice::from_ref(value))?;
        Ok(Some((buffer.view(), sent)))
    }
}

fn check_lengths(from: usize, to: usize) -> Result<()> {
    if from == to {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "the input has {from} elements and the output {to}: take a `range` of the longer"
    )))
}

/// `Display` prints an algorithm's kernels, and `Debug` its name.
macro_rules! printable {
    ($algorithm:ident<$($T:ident),*>: $($pass:ident),*) => {
        impl<$($T: Element),*> std::fmt::Display for $algorithm<$($T),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut sources = vec![$(&*self.$pass.source),*];
                sources.dedup();
                f.write_str(&sources.join("\n"))
            }
        }

        impl<$($T: Element),*> std::fmt::Debug for $algorithm<$($T),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($algorithm)).finish_non_exhaustive()
            }
        }
    };
}

use printable;
