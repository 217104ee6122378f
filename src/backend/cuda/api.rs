//! The functions of the CUDA driver that this crate calls.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::LazyLock;

use super::library::{self, functions};
use super::types::*;
use crate::error::{Error, Result};

/// The driver, which is loaded on first use. If no driver is installed, every function is missing.
pub static CU: LazyLock<Driver> = LazyLock::new(|| Driver::load().unwrap_or_default());

functions! {
    /// The CUDA driver API. A method returns [`Error::Unsupported`] if the driver is too old to
    /// have its function.
    pub struct Driver {
        fn cuInit(flags: u32);
        fn cuDriverGetVersion(version: *mut i32);
        fn cuGetErrorName(status: i32, name: *mut *const c_char);

        fn cuDeviceGetCount(count: *mut i32);
        fn cuDeviceGet(device: *mut CUdevice, index: i32);
        fn cuDeviceGetName(name: *mut c_char, capacity: i32, device: CUdevice);
        fn cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: CUdevice);
        fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);

        fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
        fn cuDevicePrimaryCtxRelease_v2(device: CUdevice);
        fn cuCtxGetCurrent(context: *mut CUcontext);
        fn cuCtxSetCurrent(context: CUcontext);
        fn cuCtxSynchronize();

        fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
        fn cuMemAllocManaged(address: *mut CUdeviceptr, bytes: usize, flags: u32);
        fn cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: u32);
        fn cuMemFree_v2(address: CUdeviceptr);
        fn cuMemFreeHost(pointer: *mut c_void);
        fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
        fn cuMemsetD8Async(to: CUdeviceptr, value: u8, count: usize, stream: CUstream);
        fn cuMemsetD16Async(to: CUdeviceptr, value: u16, count: usize, stream: CUstream);
        fn cuMemsetD32Async(to: CUdeviceptr, value: u32, count: usize, stream: CUstream);
        fn cuMemAdvise(address: CUdeviceptr, bytes: usize, advice: u32, device: CUdevice);
        fn cuMemPrefetchAsync(
            address: CUdeviceptr, bytes: usize, device: CUdevice, stream: CUstream,
        );
        fn cuPointerGetAttribute(value: *mut c_void, attribute: u32, address: CUdeviceptr);

        fn cuStreamCreate(stream: *mut CUstream, flags: u32);
        fn cuStreamDestroy_v2(stream: CUstream);
        #[expect(dead_code, reason = "`poll` calls the function through its field")]
        fn cuStreamQuery(stream: CUstream);
        fn cuStreamSynchronize(stream: CUstream);
        fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);
        fn cuStreamAddCallback(
            stream: CUstream, callback: CUstreamCallback, data: *mut c_void, flags: u32,
        );

        fn cuEventCreate(event: *mut CUevent, flags: u32);
        fn cuEventDestroy_v2(event: CUevent);
        fn cuEventRecord(event: CUevent, stream: CUstream);
        #[expect(dead_code, reason = "`poll` calls the function through its field")]
        fn cuEventQuery(event: CUevent);
        fn cuEventSynchronize(event: CUevent);
        fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

        fn cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
        fn cuModuleLoadDataEx(
            module: *mut CUmodule, image: *const c_void,
            count: u32, options: *mut u32, values: *mut *mut c_void,
        );
        fn cuModuleUnload(module: CUmodule);
        fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, symbol: *const c_char);
        fn cuModuleGetGlobal_v2(
            address: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule, symbol: *const c_char,
        );
        fn cuModuleGetFunctionCount(count: *mut u32, module: CUmodule);
        fn cuModuleEnumerateFunctions(functions: *mut CUfunction, count: u32, module: CUmodule);

        fn cuFuncGetName(name: *mut *const c_char, function: CUfunction);
        fn cuFuncGetParamInfo(
            function: CUfunction, index: usize, offset: *mut usize, size: *mut usize,
        );
        fn cuFuncGetAttribute(value: *mut i32, attribute: u32, function: CUfunction);
        fn cuFuncSetAttribute(function: CUfunction, attribute: u32, value: i32);
        fn cuLaunchKernel(
            function: CUfunction,
            grid_x: u32, grid_y: u32, grid_z: u32,
            block_x: u32, block_y: u32, block_z: u32,
            shared_bytes: u32, stream: CUstream,
            parameters: *mut *mut c_void, extra: *mut *mut c_void,
        );
        fn cuLaunchKernelEx(
            config: *const CUlaunchConfig, function: CUfunction,
            parameters: *mut *mut c_void, extra: *mut *mut c_void,
        );
        fn cuLaunchCooperativeKernel(
            function: CUfunction,
            grid_x: u32, grid_y: u32, grid_z: u32,
            block_x: u32, block_y: u32, block_z: u32,
            shared_bytes: u32, stream: CUstream, parameters: *mut *mut c_void,
        );
        fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
            blocks: *mut i32, function: CUfunction, block_size: i32, shared_bytes: usize,
        );
        fn cuOccupancyMaxPotentialBlockSize(
            blocks: *mut i32, block_size: *mut i32, function: CUfunction,
            shared_bytes_of: CUoccupancyB2DSize, shared_bytes: usize, block_size_limit: i32,
        );

        fn cuGraphCreate(graph: *mut CUgraph, flags: u32);
        fn cuGraphDestroy(graph: CUgraph);
        fn cuGraphAddKernelNode(
            node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
            launch: *const CUDA_KERNEL_NODE_PARAMS,
        );
        fn cuGraphKernelNodeSetAttribute(
            node: CUgraphNode, attribute: u32, value: *const CUlaunchAttributeValue,
        );
        fn cuGraphAddMemcpyNode(
            node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
            copy: *const CUDA_MEMCPY3D, context: CUcontext,
        );
        fn cuGraphAddMemsetNode(
            node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
            fill: *const CUDA_MEMSET_NODE_PARAMS, context: CUcontext,
        );
        fn cuGraphAddDependencies_v2(
            graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode,
            edges: *const CUgraphEdgeData, count: usize,
        );
        fn cuGraphInstantiateWithFlags(instance: *mut CUgraphExec, graph: CUgraph, flags: u64);
        fn cuGraphExecDestroy(instance: CUgraphExec);
        fn cuGraphExecKernelNodeSetParams(
            instance: CUgraphExec, node: CUgraphNode, launch: *const CUDA_KERNEL_NODE_PARAMS,
        );
        fn cuGraphExecMemcpyNodeSetParams(
            instance: CUgraphExec, node: CUgraphNode, copy: *const CUDA_MEMCPY3D,
            context: CUcontext,
        );
        fn cuGraphExecMemsetNodeSetParams(
            instance: CUgraphExec, node: CUgraphNode, fill: *const CUDA_MEMSET_NODE_PARAMS,
            context: CUcontext,
        );
        fn cuGraphLaunch(instance: CUgraphExec, stream: CUstream);
    }
}

impl Driver {
    fn load() -> Option<Self> {
        let names: &[&str] = if cfg!(windows) {
            &["nvcuda.dll"]
        } else {
            &["libcuda.so.1", "libcuda.so"]
        };
        // SAFETY: these are the names of NVIDIA's driver, which any program may load.
        let open = |name: &&str| unsafe { library::open(name.as_ref()) }.ok();
        let library = names.iter().find_map(open)?;
        // SAFETY: the signatures are those of `cuda.h`, and NVIDIA gives a function a new name
        // whenever its signature changes.
        Some(unsafe { Self::new(library) })
    }

    /// Calls `cuEventQuery` or `cuStreamQuery`, and returns whether the work has finished.
    ///
    /// These functions report unfinished work as a failure. That answer is common, so this method
    /// builds no [`Error`] for it.
    ///
    /// # Safety
    ///
    /// `query` is the field called `call`, and `handle` is alive.
    #[inline]
    pub unsafe fn poll<H>(
        &self,
        call: &'static str,
        query: Option<unsafe extern "C" fn(H) -> i32>,
        handle: H,
    ) -> Result<bool> {
        let query = query.ok_or_else(|| Self::missing(call))?;
        // SAFETY: both functions need only a live handle.
        match unsafe { query(handle) } {
            0 => Ok(true),
            CUDA_ERROR_NOT_READY => Ok(false),
            code => Err(self.failed(call, code)),
        }
    }

    #[cold]
    fn failed(&self, call: &'static str, code: i32) -> Error {
        // Looking up the name for a failed lookup could recurse without end.
        let name = match call {
            "cuGetErrorName" => None,
            _ => self.error_name(code),
        };
        let error = Error::Driver {
            kernel: None,
            call,
            code,
            name: name.unwrap_or("an unknown error").into(),
        };
        if is_sticky(code) {
            Error::Lost(Box::new(error))
        } else {
            error
        }
    }

    fn error_name(&self, code: i32) -> Option<&'static str> {
        let mut name = null();
        // SAFETY: `name` is valid for a write.
        unsafe { self.cuGetErrorName(code, &raw mut name) }.ok()?;
        // SAFETY: the driver returned a static string, and the driver is never unloaded.
        unsafe { CStr::from_ptr(name) }.to_str().ok()
    }

    #[cold]
    fn missing(call: &str) -> Error {
        Error::Unsupported(format!("the CUDA driver is too old: it has no `{call}`"))
    }
}

/// Whether every later call in the process fails after this error, as after a fault in a kernel.
fn is_sticky(code: i32) -> bool {
    matches!(
        code,
        214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911
    )
}

/// Turns a failure with the status `expected` into `None`.
pub fn unless<T>(expected: i32, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Driver { code, .. }) if code == expected => Ok(None),
        other => other.map(Some),
    }
}
