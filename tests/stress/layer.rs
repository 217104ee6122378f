//! A layer between the real back end and its driver. It makes chosen calls fail, and counts the
//! handles that are alive.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::CStr;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::{Mutex, MutexGuard};

use cudarc::driver::sys::CUresult;
use opencl3::event::{CL_COMPLETE, CL_RUNNING};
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

/// Something that the driver has made, and that has not been released.
struct Resource {
    references: usize,
    bytes: usize,
    /// The call that made it.
    maker: &'static str,
}

pub struct Layer {
    /// The fault, and how many calls succeed before it.
    plan: Option<(Fault, usize)>,
    first_failed: Option<&'static str>,
    /// The functions that have been called while a fault was planned.
    pub reached: BTreeSet<&'static str>,
    /// Whether a poll finds every event unfinished. Asking for a callback ends that.
    hides_progress: bool,
    /// By handle.
    alive: BTreeMap<usize, Resource>,
    /// The memory that is allocated, and the most that has been.
    pub bytes: usize,
    pub most_bytes: usize,
    /// How many calls have made an event, and how many have waited.
    pub events: usize,
    pub waits: usize,
    /// How many sources have been given to a compiler.
    pub builds: usize,
    /// How many of those have ended in a probe, which looks for the cause of a mismatch.
    pub probes: usize,
    /// Whether the next call that loads a binary fails.
    pub refuses_a_binary: bool,
    /// The kernels that have been given a list of SVM pointers.
    listed: BTreeSet<usize>,
    /// The OpenCL events that a poll has found complete, and that have not been waited for since.
    polled: BTreeSet<usize>,
    /// An address that no call may be given.
    pub forbidden: Option<usize>,
    /// The calls that broke a rule. Such a call released a dead handle, replaced a kernel's list of
    /// SVM pointers, released an event that was only polled, or was given the forbidden address.
    pub misuses: Vec<&'static str>,
}

pub fn layer() -> MutexGuard<'static, Layer> {
    static LAYER: Mutex<Layer> = Mutex::new(Layer {
        plan: None,
        first_failed: None,
        reached: BTreeSet::new(),
        hides_progress: false,
        alive: BTreeMap::new(),
        bytes: 0,
        most_bytes: 0,
        events: 0,
        waits: 0,
        builds: 0,
        probes: 0,
        refuses_a_binary: false,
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

/// Runs `work` with no fault. Its calls do not count towards a planned fault, or as reached.
pub fn spared<R>(work: impl FnOnce() -> R) -> R {
    let plan = layer().plan.take();
    let result = work();
    layer().plan = plan;
    result
}

/// Spares all later calls of this run. A program whose runs are slow leaves the closing of its
/// context to the other programs in this way.
pub fn spare_the_rest() {
    layer().plan = None;
}

/// Runs `work` as on a device that is slower than the host, so that a future needs a callback.
pub fn with_slow_device<R>(work: impl FnOnce() -> R) -> R {
    layer().hides_progress = true;
    let result = work();
    layer().hides_progress = false;
    result
}

impl Layer {
    pub fn arm(&mut self, fault: Fault, after: usize) {
        self.plan = Some((fault, after));
        self.first_failed = None;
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
            .flat_map(|resource| vec![resource.maker; resource.references])
            .collect();
        makers.sort_unstable();
        makers
    }

    fn fault_for(&mut self, call: &Call) -> Option<Fault> {
        let loads = call.name == "clCreateProgramWithBinary" || call.name.contains("LoadData");
        if loads && std::mem::take(&mut self.refuses_a_binary) {
            return Some(Fault::Once);
        }
        let (fault, left) = self.plan?;
        heap::uncounted(|| self.reached.insert(call.name));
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
        let new = Resource {
            references: 0,
            bytes,
            maker,
        };
        heap::uncounted(|| self.alive.entry(handle).or_insert(new).references += 1);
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
            Some(&mut Resource {
                references: 1,
                bytes,
                ..
            }) => {
                heap::uncounted(|| (self.alive.remove(&handle), self.listed.remove(&handle)));
                self.bytes -= bytes;
            }
            Some(resource) => resource.references -= 1,
        }
    }
}

/// Serves `call`, whose arguments are `words`. `real` passes them on to the driver.
pub fn intercept(call: &Call, words: &[usize], real: impl FnOnce() -> usize) -> usize {
    let fault = layer().fault_for(call);
    note_arguments(call, words);
    let Some(fault) = fault else {
        return note_result(call, words, real());
    };
    // The crate could not make up for a release that never happens, so a failing release is carried
    // out all the same. So is a wait on a device that has gone, whose work must have ended.
    if matches!(
        (call.role, fault),
        (Role::Releases(_) | Role::Unmaps, _) | (Role::Waits, Fault::Forever)
    ) {
        real();
    }
    failure(call, words, fault)
}

/// The handle that a call with these arguments and this result has in the place `at`.
fn handle(at: Handle, words: &[usize], result: usize) -> usize {
    match at {
        Handle::Returned | Handle::ReturnedOrNull => result,
        Handle::Argument(position) => words[position],
        // SAFETY: the table says that this argument points to a handle.
        Handle::Behind(position) => unsafe { *with_exposed_provenance::<usize>(words[position]) },
    }
}

/// The bookkeeping before the driver sees a call. A release is noted here, because afterwards the
/// driver may already have given the same address to another thread.
fn note_arguments(call: &Call, words: &[usize]) {
    let mut layer = layer();
    if layer
        .forbidden
        .is_some_and(|address| words.contains(&address))
    {
        layer.misuses.push(call.name);
    }
    layer.builds +=
        usize::from(["clCreateProgramWithSource", "nvrtcCompileProgram"].contains(&call.name));
    match call.role {
        Role::Releases(at) => layer.remove(handle(at, words, 0), call.name),
        Role::Waits => {
            // A wait for an event that a poll has found complete does not block.
            let follows_a_poll = call.name == "clWaitForEvents"
                && heap::uncounted(|| layer.polled.remove(&handle(Handle::Behind(1), words, 0)));
            layer.waits += usize::from(!follows_a_poll);
        }
        _ => {}
    }
    layer.hides_progress &= !["clSetEventCallback", "cuStreamAddCallback"].contains(&call.name);
    layer.probes += usize::from(is_probe(call, words));
    let lists_pointers =
        call.name == "clSetKernelExecInfo" && words[1] as u32 == CL_KERNEL_EXEC_INFO_SVM_PTRS;
    if lists_pointers && !heap::uncounted(|| layer.listed.insert(words[0])) {
        layer.misuses.push(call.name);
    }
}

/// Whether `call` is given a source that holds a probe.
fn is_probe(call: &Call, words: &[usize]) -> bool {
    const NAME: &[u8] = b"devcopy_probe";
    let source = match call.name {
        "clCreateProgramWithSource" => {
            let [start, len] = [2, 3].map(|position| handle(Handle::Behind(position), words, 0));
            // SAFETY: those arguments point to the address and the length of a source.
            unsafe { std::slice::from_raw_parts(with_exposed_provenance::<u8>(start), len) }
        }
        "nvrtcCreateProgram" => {
            // SAFETY: the second argument is a source that ends in a NUL.
            unsafe { CStr::from_ptr(with_exposed_provenance(words[1])) }.to_bytes()
        }
        _ => return false,
    };
    source.windows(NAME.len()).any(|window| window == NAME)
}

/// The bookkeeping after the driver has returned `result`. Returns the result for the crate.
fn note_result(call: &Call, words: &[usize], result: usize) -> usize {
    let is_set = |variable| env::var_os(variable).is_some();
    match (call.role, call.name) {
        (Role::Makes(at, size), _) if succeeded(at, result) => {
            let bytes = size.map_or(0, |position| words[position]);
            layer().add(handle(at, words, result), bytes, call.name);
        }
        (Role::Resolves, _) => {
            // SAFETY: the call's second argument is the name of a function.
            let name = unsafe { CStr::from_ptr(with_exposed_provenance(words[1])) };
            return linker::wrap(name, result);
        }
        (_, "clGetEventInfo") if layer().hides_progress => put(words[3], CL_RUNNING),
        (_, "cuEventQuery") if layer().hides_progress => {
            return CUresult::CUDA_ERROR_NOT_READY as usize;
        }
        (_, "clGetEventInfo") if result as i32 == 0 && get(words[3]) == CL_COMPLETE => {
            heap::uncounted(|| layer().polled.insert(words[0]));
        }
        (_, "clBuildProgram" | "clCompileProgram") if is_set(AMD_OPTIONS) => {
            return opencl3::error_codes::CL_INVALID_COMPILER_OPTIONS as usize;
        }
        (_, "cuDriverGetVersion") if is_set(OLD_CUDA) => put(words[0], 11_020),
        (_, "nvrtcVersion") if is_set(OLD_CUDA) => {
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
        ("cu", Fault::NoMemory) => CUresult::CUDA_ERROR_OUT_OF_MEMORY as i32,
        // This code is unknown to the bindings, as one from a newer driver would be.
        ("cu", Fault::Once) => 12_345,
        ("cu", _) => CUresult::CUDA_ERROR_UNKNOWN as i32,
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
