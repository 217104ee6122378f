//! Keeps the objects that were made for a launch with images over buffers, until it has run.
//!
//! A launch should keep its own arguments alive, but PoCL crashes if such an image is released
//! while its launch is queued. So on every driver, the release waits for an event.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::OpenCl;
use super::memory::Temporaries;
use crate::backend::{Memories, Place, Queues, RawEvent, RawObject, RawQueue, Storage, lock};
use crate::error::{Error, Result};

/// The launches whose images have not been released, for each queue that has any.
#[derive(Default)]
pub(super) struct HeldImages(Mutex<Vec<OnQueue>>);

struct OnQueue {
    queue: RawQueue,
    /// The objects of each launch, with an event behind that launch.
    launches: VecDeque<(RawEvent, Temporaries)>,
    /// The buffers that held the copies of those launches. A queue runs in order, so its next
    /// launch can take them over, and a long backlog needs no more memory than one launch.
    spare: Vec<Scratch>,
}

/// A buffer object for a copy of an image's pixels.
pub(super) struct Scratch {
    pub buffer: RawObject,
    bytes: usize,
    _reference: Temporaries,
}

impl Scratch {
    pub fn start(&self) -> Place {
        Place::Object(self.buffer, 0)
    }
}

impl OpenCl {
    /// A buffer of at least `bytes`, which commands may use once those now on `queue` have run.
    pub(super) fn scratch(&self, queue: RawQueue, bytes: usize) -> Result<Scratch> {
        let spare = lock(&self.held_images.0)
            .iter_mut()
            .find(|held| held.queue == queue)
            .and_then(|held| held.spare.pop());
        if let Some(spare) = spare.filter(|spare| spare.bytes >= bytes) {
            return Ok(spare);
        }
        let memory = self.allocate(0, Storage::Object, bytes)?;
        let memory = memory.ok_or_else(|| self.out_of_memory(bytes))?;
        let mut reference = Temporaries::default();
        Ok(Scratch {
            buffer: reference.add(memory.object),
            bytes,
            _reference: reference,
        })
    }

    pub(super) fn out_of_memory(&self, bytes: usize) -> Error {
        Error::OutOfMemory {
            kernel: None,
            bytes: bytes as u128,
            largest: self.devices[0].largest_allocation,
        }
    }

    /// Keeps `objects` and `scratch` until `event` of `queue` is done, and then releases the event.
    ///
    /// # Safety
    ///
    /// The caller gives up its reference to the event.
    pub(super) unsafe fn hold(
        &self,
        queue: RawQueue,
        event: RawEvent,
        objects: Temporaries,
        scratch: impl Iterator<Item = Scratch>,
    ) {
        self.release_idle_images();
        let mut queues = lock(&self.held_images.0);
        if let Some(held) = queues.iter_mut().find(|held| held.queue == queue) {
            held.launches.push_back((event, objects));
            held.spare.extend(scratch);
        } else {
            queues.push(OnQueue {
                queue,
                launches: [(event, objects)].into(),
                spare: scratch.collect(),
            });
        }
    }

    /// Releases the images of the launches that have run.
    pub(super) fn release_idle_images(&self) {
        // SAFETY: the event is alive until its launch is removed.
        self.release_images(|event| matches!(unsafe { self.is_done(event) }, Ok(true)));
    }

    /// Releases the images of each queue's launches in their order, as long as they `have_run`.
    pub(super) fn release_images(&self, have_run: impl Fn(RawEvent) -> bool) {
        lock(&self.held_images.0).retain_mut(|OnQueue { launches, .. }| {
            while let Some(&(event, _)) = launches.front().filter(|(event, _)| have_run(*event)) {
                launches.pop_front();
                // SAFETY: the removed launch had the only reference to the event.
                unsafe { self.release_event(event) };
            }
            !launches.is_empty()
        });
    }
}
