//! The test's handle on a simulation: it drives the device, plants faults and reads the verdict.

use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard};

use super::kernel::Definition;
use super::machine::{Machine, Work};
use super::memory::Transfer;
use super::{Body, Counts, Fault, Rule, Schedule, Violation, enter};
use crate::backend::{Place, RawQueue};
use crate::layout::Layout;

pub(crate) struct Control(Arc<Mutex<Machine>>);

impl Control {
    pub(super) fn new(machine: Arc<Mutex<Machine>>) -> Self {
        Self(machine)
    }

    fn machine(&self) -> MutexGuard<'_, Machine> {
        enter(&self.0)
    }

    /// Gives every program a functor kernel `name`, which takes a `functor` and runs `body`.
    pub fn define(&self, name: &str, functor: &'static Layout, body: Body) {
        let definition = Definition::new(name, functor, body);
        self.machine().definitions.push(definition);
    }

    /// Gives every program a kernel `name` that was written in Rust, and does nothing.
    #[cfg(feature = "trace")]
    pub fn define_traced(&self, name: &str) {
        let mut definition = Definition::new(name, <() as crate::DeviceCopy>::LAYOUT, |_| Ok(()));
        definition.symbol = [name, crate::declare::entry::SUFFIX].concat();
        self.machine().definitions.push(definition);
    }

    /// Gives every program an existing kernel `name`, whose one parameter is a `functor`.
    pub fn define_existing(&self, name: &str, functor: &'static Layout, body: Body) {
        let mut definition = Definition::new(name, functor, body);
        definition.symbol = name.into();
        definition.is_existing = true;
        self.machine().definitions.push(definition);
    }

    /// Makes `fault` happen once, after it has let `skipped` chances pass.
    pub fn plant(&self, fault: Fault, skipped: usize) {
        self.machine().calls.planted = Some((fault, skipped));
    }

    /// Takes back the planted fault, and returns whether that fault had yet to happen.
    pub fn withdraw_fault(&self) -> bool {
        self.machine().calls.planted.take().is_some()
    }

    /// Makes allocations on the device fail that would take it past `bytes`.
    pub fn limit_memory(&self, bytes: usize) {
        self.machine().capacity = bytes;
    }

    /// Puts a gate on a native queue. Its later commands do not run until the gates are opened.
    pub fn close_gate(&self, queue: *mut c_void) {
        let mut machine = self.machine();
        machine.gates_are_open = false;
        let queued = machine.enqueue(RawQueue(queue), Work::Gate);
        machine.violations.extend(queued.err());
    }

    /// Queues a write to `address` on a native queue, as other code that has been lent it would.
    pub fn queue_write(&self, queue: *mut c_void, address: u64, bytes: &[u8]) {
        let mut machine = self.machine();
        let queued = Transfer::write(&machine.blocks, Place::Address(address), bytes.to_vec())
            .and_then(|write| machine.enqueue(RawQueue(queue), Work::Transfer(write)));
        machine.violations.extend(queued.err());
    }

    pub fn open_gates(&self) {
        self.machine().gates_are_open = true;
    }

    /// Runs every command that can run. The host learns of that only by asking, or by a callback.
    pub fn run_device(&self) {
        self.machine().run_all();
    }

    /// The number of commands that are queued and have not run. Each node of a graph is a command.
    pub fn waiting(&self) -> usize {
        let machine = self.machine();
        machine.queued as usize - machine.order.len()
    }

    /// The commands that have run, in that order. They are numbered in the order of queueing.
    pub fn order(&self) -> Vec<u64> {
        self.machine().order.clone()
    }

    /// The bytes that are allocated on the device.
    pub fn device_bytes(&self) -> usize {
        self.machine().blocks.device_bytes
    }

    /// The number of allocations, pinned host memory included.
    pub fn allocations(&self) -> usize {
        self.machine().blocks.live()
    }

    /// The number of events that have not been released.
    pub fn events(&self) -> usize {
        self.machine().events.live().count()
    }

    pub fn counts(&self) -> Counts {
        self.machine().calls.counts.clone()
    }

    pub fn schedule(&self) -> Schedule {
        self.machine().schedule.clone()
    }

    /// All the rules that were broken. The context must have been dropped by now.
    pub fn violations(&self) -> Vec<Violation> {
        let machine = self.machine();
        let mut violations = machine.violations.clone();
        if !machine.is_closed {
            violations.push(Rule::Leak.broken("the context is still open"));
        }
        violations
    }
}
