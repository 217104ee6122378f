//! Tables of handles. No handle is given out twice, so a use after its release is always found.

use std::ffi::c_void;
use std::ptr;

use super::judge::{Rule, Verdict, Violation};

pub(super) struct Handles<T> {
    /// What the handles name, for messages.
    kind: &'static str,
    /// A handle is one more than its position here, so that no handle is null.
    values: Vec<Option<T>>,
}

impl<T> Handles<T> {
    pub fn new(kind: &'static str) -> Self {
        Self {
            kind,
            values: Vec::new(),
        }
    }

    pub fn insert(&mut self, value: T) -> *mut c_void {
        self.values.push(Some(value));
        ptr::without_provenance_mut(self.values.len())
    }

    pub fn get(&self, handle: *mut c_void) -> Verdict<&T> {
        let slot = self.values.get(handle.addr().wrapping_sub(1));
        slot.and_then(Option::as_ref)
            .ok_or_else(|| dead(self.kind, handle))
    }

    pub fn get_mut(&mut self, handle: *mut c_void) -> Verdict<&mut T> {
        let slot = self.values.get_mut(handle.addr().wrapping_sub(1));
        slot.and_then(Option::as_mut)
            .ok_or_else(|| dead(self.kind, handle))
    }

    pub fn remove(&mut self, handle: *mut c_void) -> Verdict<T> {
        let slot = self.values.get_mut(handle.addr().wrapping_sub(1));
        slot.and_then(Option::take)
            .ok_or_else(|| dead(self.kind, handle))
    }

    pub fn live(&self) -> impl Iterator<Item = &T> {
        self.values.iter().flatten()
    }

    pub fn require_empty(&self) -> Verdict {
        match self.live().count() {
            0 => Ok(()),
            left => Err(Rule::Leak.broken(format!("{left} of the kind `{}`", self.kind))),
        }
    }
}

fn dead(kind: &str, handle: *mut c_void) -> Violation {
    Rule::DeadHandle.broken(format!("{kind} {} is not alive", handle.addr()))
}
