//! Lies under the real back end. It fails the calls that it is told to, and counts what is alive.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::CStr;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::{Mutex, MutexGuard};

use opencl3::event::CL_COMPLETE;
use opencl3::kernel::CL_KERNEL_EXEC_INFO_SVM_PTRS;

use crate::calls::{Call, Handle, Role};
use crate::{heap, linker};

/// If this variable is set, the CUDA driver claims to be 11.2, and NVRTC to be 11.8.
pub const OLD_CUDA: &str = "DEVCOPY_TEST_OLD_CUDA";

/// If this variable is set, every OpenCL build fails as AMD's driver fails one with a bad option.
pub const AMD_OPTIONS: &str = "DEVCOPY_TEST_AMD_OPTIONS";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// One call fails, and does nothing.
    Once,
    /// From that call on all fail, as on a device that has gone. Its work has ended by then.
    Forever,
    /// From that allocation on there is no memory.
    NoMemory,
}

pub struct Layer {
    /// The fault, and how many calls succeed before it.
    plan: Option<(Fault, usize)>,
    first_failed: Option<&'static str>,
    /// Each handle's references, its bytes and the call that made it.
    alive: BTreeMap<usize, (usize, usize, &'static str)>,
    /// The memory that is allocated, and the most that has been.
    pub bytes: usize,
    pub most_bytes: usize,
    /// How many calls have made an event, and how many have waited.
    pub events: usize,
    pub waits: usize,
    /// The kernels that have been given a list of SVM pointers.
    listed: BTreeSet<usize>,
    /// The OpenCL events that a poll has found complete, and that have not been waited for since.
    polled: BTreeSet<usize>,
    /// An address that no call may be given.
    pub forbidden: Option<usize>,
    /// Calls that released what was not alive, replaced such a list, took a poll for a wait, or had
    /// that address.
    pub misuses: Vec<&'static str>,
}

pub fn layer() -> MutexGuard<'static, Layer> {
    static LAYER: Mutex<Layer> = Mutex::new(Layer {
        plan: None,
        first_failed: None,
        alive: BTreeMap::new(),
        bytes: 0,
        most_bytes: 0,
        events: 0,
        waits: 0,
        listed: BTreeSet::new(),
        polled: BTreeSet::new(),
        forbidden: None,
        misuses: Vec::new(),
    });
    LAYER.lock().expect("nothing panics with it")
}

#[track_caller]
pub fn assert_no_misuse() {
    // A panic with the lock held would end the process at the next driver call.
    let misuses = layer().misuses.clone();
    assert!(misuses.is_empty(), "{misuses:?}");
}

impl Layer {
    pub fn arm(&mut self, fault: Fault, after: usize) {
        (self.plan, self.first_failed) = (Some((fault, after)), None);
    }

    /// Returns the call that failed first, if the fault was reached.
    pub fn disarm(&mut self) -> Option<&'static str> {
        self.plan = None;
        self.first_failed.take()
    }

    /// The call that made each reference that is alive.
    pub fn references(&self) -> Vec<&'static str> {
        let mut makers: Vec<_> = self
            .alive
            .values()
            .flat_map(|&(count, _, maker)| vec![maker; count])
            .collect();
        makers.sort_unstable();
        makers
    }

    fn fault_for(&mut self, call: &Call) -> Option<Fault> {
        let (fault, left) = self.plan?;
        let allocates =
            matches!(call.role, Role::Makes(_, Some(_))) || call.name == "clCreateImage";
        if fault == Fault::NoMemory && !allocates {
            return None;
        }
        self.plan = (left > 0 || fault != Fault::Once).then(|| (fault, left.saturating_sub(1)));
        (left == 0).then(|| {
            self.first_failed.get_or_insert(call.name);
            fault
        })
    }

    fn add(&mut self, handle: usize, bytes: usize, maker: &'static str) {
        heap::uncounted(|| self.alive.entry(handle).or_insert((0, bytes, maker)).0 += 1);
        self.bytes += bytes;
        self.most_bytes = self.most_bytes.max(self.bytes);
        self.events +=
            usize::from(["cuEventCreate", "clEnqueueMarkerWithWaitList"].contains(&maker));
    }

    fn remove(&mut self, handle: usize, releaser: &'static str) {
        if self.polled.contains(&handle) {
            self.misuses.push(releaser);
        }
        match self.alive.get_mut(&handle) {
            None => self.misuses.push(releaser),
            Some(&mut (1, bytes, _)) => {
                heap::uncounted(|| (self.alive.remove(&handle), self.listed.remove(&handle)));
                self.bytes -= bytes;
            }
            Some((count, ..)) => *count -= 1,
        }
    }
}

/// Stands for `call` with these `words`. `real` passes them on to the driver.
pub fn intercept(call: &Call, words: &[usize], real: impl FnOnce() -> usize) -> usize {
    let handle = |at: Handle, result: usize| match at {
        Handle::Returned | Handle::ReturnedOrNull => result,
        Handle::Argument(position) => words[position],
        // SAFETY: the table says that this argument points to a handle.
        Handle::Behind(position) => unsafe { *with_exposed_provenance::<usize>(words[position]) },
    };
    let fault = layer().fault_for(call);
    if layer()
        .forbidden
        .is_some_and(|address| words.contains(&address))
    {
        layer().misuses.push(call.name);
    }
    // Before the driver can give the same address to another thread.
    match call.role {
        Role::Releases(at) => layer().remove(handle(at, 0), call.name),
        _ if call.name == "clWaitForEvents"
            && heap::uncounted(|| layer().polled.remove(&handle(Handle::Behind(1), 0))) => {}
        Role::Waits => layer().waits += 1,
        _ if call.name == "clSetKernelExecInfo"
            && words[1] as u32 == CL_KERNEL_EXEC_INFO_SVM_PTRS =>
        {
            let mut layer = layer();
            if !heap::uncounted(|| layer.listed.insert(words[0])) {
                layer.misuses.push(call.name);
            }
        }
        _ => {}
    }
    if let Some(fault) = fault {
        // Nothing could make up for a release that does not happen, so only its answer is wrong.
        if matches!(
            (call.role, fault),
            (Role::Releases(_) | Role::Unmaps, _) | (Role::Waits, Fault::Forever)
        ) {
            real();
        }
        return failure(call, words, fault);
    }
    let result = real();
    match call.role {
        Role::Makes(at, size) if succeeded(at, result) => {
            layer().add(
                handle(at, result),
                size.map_or(0, |position| words[position]),
                call.name,
            );
        }
        Role::Resolves => {
            // SAFETY: its second argument is a name.
            return linker::wrap(
                unsafe { CStr::from_ptr(with_exposed_provenance(words[1])) },
                result,
            );
        }
        _ if call.name == "clGetEventInfo"
            && result as i32 == 0
            && get(words[3]) == CL_COMPLETE =>
        {
            heap::uncounted(|| layer().polled.insert(words[0]));
        }
        _ if call.name == "clBuildProgram" && env::var_os(AMD_OPTIONS).is_some() => {
            return opencl3::error_codes::CL_INVALID_COMPILER_OPTIONS as usize;
        }
        _ if call.name == "cuDriverGetVersion" && env::var_os(OLD_CUDA).is_some() => {
            put(words[0], 11_020)
        }
        _ if call.name == "nvrtcVersion" && env::var_os(OLD_CUDA).is_some() => {
            put(words[0], 11);
            put(words[1], 8);
        }
        _ => {}
    }
    result
}

fn succeeded(at: Handle, result: usize) -> bool {
    if matches!(at, Handle::Returned | Handle::ReturnedOrNull) {
        result != 0
    } else {
        result as i32 == 0
    }
}

fn failure(call: &Call, words: &[usize], fault: Fault) -> usize {
    let code: i32 = match (&call.name[..2], fault) {
        ("cl", Fault::NoMemory) => opencl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE,
        ("cl", _) => opencl3::error_codes::CL_INVALID_OPERATION,
        ("cu", Fault::NoMemory) => cudarc::driver::sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY as i32,
        // As from a driver that is newer than the bindings.
        ("cu", Fault::Once) => 12_345,
        ("cu", _) => cudarc::driver::sys::CUresult::CUDA_ERROR_UNKNOWN as i32,
        _ => cudarc::nvrtc::sys::nvrtcResult::NVRTC_ERROR_INTERNAL_ERROR as i32,
    };
    match call.role {
        Role::Makes(Handle::Returned, _) | Role::Maps => put(words[words.len() - 1], code),
        Role::Makes(Handle::ReturnedOrNull, _) | Role::Resolves => {}
        _ => return code as usize,
    }
    0
}

fn get(place: usize) -> i32 {
    // SAFETY: the driver has put an `int` there.
    unsafe { *with_exposed_provenance(place) }
}

fn put(place: usize, value: i32) {
    // SAFETY: the driver would have put an `int` there.
    unsafe { *with_exposed_provenance_mut(place) = value };
}
