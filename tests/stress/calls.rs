//! Every driver function that the crate calls. The table gives each function one letter for each of
//! its parameters.

use std::mem::transmute;
use std::sync::atomic::{AtomicUsize, Ordering};

use self::Handle::*;
use self::Role::*;
use crate::layer;

pub struct Call {
    pub name: &'static str,
    pub role: Role,
    /// The driver's function, once it has been looked up.
    pub real: AtomicUsize,
    /// Returns the address of the wrapper that the crate gets in place of the function.
    pub wrapper: fn() -> usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Waits,
    /// Returns another function.
    Resolves,
    /// Returns a pointer, and writes its status through its last argument.
    Maps,
    Unmaps,
    /// Gives one reference to a handle. For memory, the number is the position of the size among
    /// the arguments.
    Makes(Handle, Option<usize>),
    Releases(Handle),
}

/// Where a call has its handle.
#[derive(Clone, Copy, PartialEq)]
pub enum Handle {
    /// The call returns the handle, and writes its status through its last argument.
    Returned,
    ReturnedOrNull,
    Argument(usize),
    /// The argument at that position points to the handle.
    Behind(usize),
}

/// Every parameter and result of these functions is an integer or a pointer, and so travels as a
/// word.
macro_rules! calls {
    ($($role:expr => { $($name:ident($($word:ident)*))* })*) => {
        pub static CALLS: &[&Call] = &[$($({
            static CALL: Call = Call {
                name: stringify!($name),
                role: $role,
                real: AtomicUsize::new(0),
                wrapper: || (wrapper as *const ()).expose_provenance(),
            };
            extern "C" fn wrapper($($word: usize),*) -> usize {
                type Real = extern "C" fn($($word: usize),*) -> usize;
                // SAFETY: the wrapper is handed out only once this is the driver's function.
                let real = unsafe { transmute::<usize, Real>(CALL.real.load(Ordering::Acquire)) };
                layer::intercept(&CALL, &[$($word),*], || real($($word),*))
            }
            &CALL
        },)*)*];
    };
}

calls! {
    Plain => {
        clGetPlatformIDs(a b c) clGetPlatformInfo(a b c d e) clGetDeviceIDs(a b c d e)
        clGetDeviceInfo(a b c d e) clGetCommandQueueInfo(a b c d e) clGetMemObjectInfo(a b c d e)
        clGetEventInfo(a b c d e) clGetEventProfilingInfo(a b c d e) clGetProgramInfo(a b c d e)
        clGetProgramBuildInfo(a b c d e f) clGetKernelInfo(a b c d e)
        clGetKernelArgInfo(a b c d e f) clGetKernelWorkGroupInfo(a b c d e f)
        clCompileProgram(a b c d e f g h i) clGetSupportedImageFormats(a b c d e f)
        clBuildProgram(a b c d e f) clFlush(a) clSetEventCallback(a b c d) clSetKernelArg(a b c d)
        clSetKernelArgSVMPointer(a b c) clSetKernelArgMemPointerINTEL(a b c)
        clSetKernelExecInfo(a b c d) clEnqueueNDRangeKernel(a b c d e f g h i)
        clEnqueueBarrierWithWaitList(a b c d) clEnqueueCopyBuffer(a b c d e f g h i)
        clEnqueueFillBuffer(a b c d e f g h i) clEnqueueReadBuffer(a b c d e f g h i)
        clEnqueueWriteBuffer(a b c d e f g h i) clEnqueueReadImage(a b c d e f g h i j k)
        clEnqueueWriteImage(a b c d e f g h i j k) clEnqueueSVMMemcpy(a b c d e f g h)
        clEnqueueMemcpyINTEL(a b c d e f g h) clEnqueueMemFillINTEL(a b c d e f g h)
        clEnqueueMigrateMemINTEL(a b c d e f g) cuInit(a) cuDriverGetVersion(a) cuDeviceGet(a b)
        cuDeviceGetCount(a) cuDeviceGetName(a b c) cuDeviceGetAttribute(a b c)
        cuDeviceTotalMem_v2(a b) cuGetErrorName(a b) cuPointerGetAttribute(a b c) cuCtxGetCurrent(a)
        cuCtxSetCurrent(a) cuEventRecord(a b) cuEventQuery(a) cuStreamQuery(a)
        cuEventElapsedTime(a b c) cuStreamWaitEvent(a b c) cuStreamAddCallback(a b c d)
        cuModuleGetGlobal_v2(a b c d)
        cuModuleGetFunction(a b c) cuModuleGetFunctionCount(a b) cuModuleEnumerateFunctions(a b c)
        cuFuncGetAttribute(a b c) cuFuncSetAttribute(a b c) cuFuncGetName(a b)
        cuFuncGetParamInfo(a b c d) cuLaunchKernel(a b c d e f g h i j k) cuMemcpyAsync(a b c d)
        cuMemsetD8Async(a b c d) cuMemsetD16Async(a b c d) cuMemsetD32Async(a b c d)
        cuMemAdvise(a b c d) cuMemPrefetchAsync(a b c d) cuGraphAddKernelNode(a b c d e)
        cuGraphAddMemcpyNode(a b c d e f) cuGraphExecKernelNodeSetParams(a b c) cuGraphLaunch(a b)
        cuLaunchCooperativeKernel(a b c d e f g h i j) cuGraphKernelNodeSetAttribute(a b c)
        cuLaunchKernelEx(a b c d) cuGraphAddMemsetNode(a b c d e f)
        cuGraphAddDependencies_v2(a b c d e) cuGraphExecMemcpyNodeSetParams(a b c d)
        cuGraphExecMemsetNodeSetParams(a b c d)
        cuOccupancyMaxActiveBlocksPerMultiprocessor(a b c d)
        cuOccupancyMaxPotentialBlockSize(a b c d e f)
        nvrtcVersion(a b) nvrtcGetNumSupportedArchs(a) nvrtcGetSupportedArchs(a)
        nvrtcAddNameExpression(a b) nvrtcCompileProgram(a b c) nvrtcGetLoweredName(a b c)
        nvrtcGetProgramLogSize(a b) nvrtcGetProgramLog(a b) nvrtcGetCUBINSize(a b)
        nvrtcGetCUBIN(a b) nvrtcGetPTXSize(a b) nvrtcGetPTX(a b)
    }
    Waits => {
        clFinish(a) clWaitForEvents(a b) cuCtxSynchronize() cuStreamSynchronize(a)
        cuEventSynchronize(a)
    }
    Resolves => {
        clGetExtensionFunctionAddressForPlatform(a b)
    }
    Maps => {
        clEnqueueMapBuffer(a b c d e f g h i j)
    }
    Makes(Returned, None) => {
        clCreateContext(a b c d e f) clCreateCommandQueue(a b c d)
        clCreateProgramWithSource(a b c d e) clCreateProgramWithBinary(a b c d e f g)
        clCreateKernel(a b c) clCreateSubBuffer(a b c d e) clCreateImage(a b c d e f)
        clCreateSampler(a b c d e)
    }
    Makes(Returned, Some(2)) => {
        clCreateBuffer(a b c d e) clHostMemAllocINTEL(a b c d e)
    }
    Makes(Returned, Some(3)) => {
        clDeviceMemAllocINTEL(a b c d e f) clSharedMemAllocINTEL(a b c d e f)
    }
    Makes(ReturnedOrNull, Some(2)) => {
        clSVMAlloc(a b c d)
    }
    Makes(Behind(3), None) => {
        clEnqueueMarkerWithWaitList(a b c d)
    }
    Makes(Behind(0), None) => {
        cuStreamCreate(a b) cuEventCreate(a b) cuModuleLoadData(a b) cuModuleLoadDataEx(a b c d e)
        cuGraphCreate(a b) cuGraphInstantiateWithFlags(a b c) nvrtcCreateProgram(a b c d e f)
    }
    Makes(Behind(0), Some(1)) => {
        cuMemAlloc_v2(a b) cuMemAllocManaged(a b c) cuMemHostAlloc(a b c)
    }
    Makes(Argument(0), None) => {
        clRetainContext(a)
    }
    Makes(Argument(1), None) => {
        cuDevicePrimaryCtxRetain(a b)
    }
    Releases(Argument(0)) => {
        clReleaseContext(a) clReleaseCommandQueue(a) clReleaseEvent(a) clReleaseProgram(a)
        clReleaseKernel(a) clReleaseMemObject(a) clReleaseSampler(a) cuDevicePrimaryCtxRelease_v2(a)
        cuStreamDestroy_v2(a) cuEventDestroy_v2(a) cuModuleUnload(a) cuGraphDestroy(a)
        cuGraphExecDestroy(a) cuMemFree_v2(a) cuMemFreeHost(a)
    }
    Releases(Argument(1)) => {
        clSVMFree(a b) clMemBlockingFreeINTEL(a b)
    }
    Releases(Behind(0)) => {
        nvrtcDestroyProgram(a)
    }
    Unmaps => {
        clEnqueueUnmapMemObject(a b c d e f)
    }
}
