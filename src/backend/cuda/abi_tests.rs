//! Compares this crate's CUDA declarations with cudarc's, which are generated from NVIDIA's
//! headers.
//!
//! A wrong declaration would otherwise show only on a GPU.

use std::alloc::Layout;
use std::any::type_name;
use std::mem::{offset_of, transmute};

use super::api::Driver;
use super::nvrtc::api::{Api, STATUSES};

mod ours {
    pub use super::super::nvrtc::api::*;
    pub use super::super::types::*;
}

pub mod theirs {
    pub use cudarc::driver::sys::*;
    // CUDA 13's header has only the second version of these functions. Their parameters did not
    // change, except that the second version of the kernel node's struct has more fields at its
    // end.
    pub use cudarc::driver::sys::{
        cuEventElapsedTime_v2 as cuEventElapsedTime,
        cuGraphAddKernelNode_v2 as cuGraphAddKernelNode,
        cuGraphExecKernelNodeSetParams_v2 as cuGraphExecKernelNodeSetParams,
    };
    pub use cudarc::nvrtc::sys::*;
}

/// The type of one function, as this crate and as cudarc declare it.
pub struct Signature {
    pub name: &'static str,
    pub ours: &'static str,
    pub theirs: Option<&'static str>,
}

/// Makes the [`Signature`] of one row of a table of functions.
macro_rules! signature {
    // The driver still exports these two functions, but CUDA 13's header has nothing of the same
    // shape.
    (@theirs cuMemAdvise $($parameter:ident)*) => { None };
    (@theirs cuMemPrefetchAsync $($parameter:ident)*) => { None };
    (@theirs $name:ident $($parameter:ident)*) => {{
        let function: unsafe fn($($parameter: _),*) -> _ =
            $crate::backend::cuda::abi_tests::theirs::$name;
        Some(std::any::type_name_of_val(&function))
    }};
    ($name:ident($($parameter:ident: $type:ty),*)) => {
        $crate::backend::cuda::abi_tests::Signature {
            name: stringify!($name),
            ours: std::any::type_name::<unsafe fn($($type),*) -> i32>(),
            theirs: $crate::backend::cuda::abi_tests::signature!(@theirs $name $($parameter)*),
        }
    };
}

pub(super) use signature;

/// Splits a type's name into words without module paths. Each of cudarc's enums becomes the integer
/// type that it is based on.
fn normalise(name: &str) -> Vec<&str> {
    let words = name
        .split([' ', ',', '(', ')', '<', '>'])
        .filter_map(|path| path.rsplit("::").next());
    words
        .map(|word| match word {
            "cudaError_enum" | "nvrtcResult" => "i32",
            "CUDA_KERNEL_NODE_PARAMS_v2_st" => "CUDA_KERNEL_NODE_PARAMS",
            "CUDA_MEMCPY3D_st" => "CUDA_MEMCPY3D",
            "CUDA_MEMSET_NODE_PARAMS_st" => "CUDA_MEMSET_NODE_PARAMS",
            "CUgraphEdgeData_st" => "CUgraphEdgeData",
            "CUlaunchAttribute_st" => "CUlaunchAttribute",
            "CUlaunchConfig_st" => "CUlaunchConfig",
            "CUlaunchAttributeValue_union" => "CUlaunchAttributeValue",
            _ if word.ends_with("_enum") => "u32",
            _ => word,
        })
        .collect()
}

#[test]
fn every_function_has_the_parameters_of_its_binding() {
    let mut unbound = Vec::new();
    for Signature { name, ours, theirs } in
        Driver::signatures().into_iter().chain(Api::signatures())
    {
        match theirs {
            Some(theirs) => assert_eq!(normalise(ours), normalise(theirs), "{name}"),
            None => unbound.push(name),
        }
    }
    assert_eq!(unbound, ["cuMemAdvise", "cuMemPrefetchAsync"]);
}

#[test]
fn every_constant_has_the_value_of_its_binding() {
    let mut compared = vec!["STATUSES"];
    macro_rules! compare {
        ($($scope:ident: $($name:ident)*;)*) => {$($(
            assert_eq!(ours::$name as i64, $scope::$name as i64, stringify!($name));
            assert_eq!(size_of_val(&ours::$name), size_of_val(&$scope::$name), stringify!($name));
            compared.push(stringify!($name));
        )*)*};
    }
    use theirs::{
        CUdevice_attribute, CUevent_flags, CUfunction_attribute, CUgraphDependencyType,
        CUjit_option, CUlaunchAttributeID, CUmem_advise, CUmemAttach_flags, CUmemorytype,
        CUpointer_attribute, CUresult, CUstream_flags, nvrtcResult,
    };
    compare! {
        CUresult:
            CUDA_ERROR_INVALID_VALUE CUDA_ERROR_OUT_OF_MEMORY CUDA_ERROR_INVALID_CONTEXT
            CUDA_ERROR_INVALID_HANDLE CUDA_ERROR_NOT_FOUND CUDA_ERROR_NOT_READY
            CUDA_ERROR_CONTEXT_IS_DESTROYED;
        CUdevice_attribute:
            CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK
            CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
            CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
            CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS
            CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN CU_DEVICE_ATTRIBUTE_INTEGRATED
            CU_DEVICE_ATTRIBUTE_WARP_SIZE CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH;
        CUfunction_attribute:
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES CU_FUNC_ATTRIBUTE_NUM_REGS;
        CUlaunchAttributeID:
            CU_LAUNCH_ATTRIBUTE_COOPERATIVE CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
        CUgraphDependencyType: CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
        CUmem_advise:
            CU_MEM_ADVISE_SET_READ_MOSTLY CU_MEM_ADVISE_UNSET_READ_MOSTLY
            CU_MEM_ADVISE_SET_PREFERRED_LOCATION CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION;
        CUmemAttach_flags: CU_MEM_ATTACH_GLOBAL;
        CUmemorytype: CU_MEMORYTYPE_DEVICE CU_MEMORYTYPE_UNIFIED;
        CUpointer_attribute: CU_POINTER_ATTRIBUTE_IS_MANAGED;
        CUjit_option: CU_JIT_OPTIMIZATION_LEVEL;
        CUevent_flags: CU_EVENT_DEFAULT CU_EVENT_DISABLE_TIMING;
        CUstream_flags: CU_STREAM_NON_BLOCKING;
        nvrtcResult: NVRTC_ERROR_OUT_OF_MEMORY;
        theirs: CU_MEMHOSTALLOC_DEVICEMAP CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    }
    let source = concat!(include_str!("types.rs"), include_str!("nvrtc/api.rs"));
    let declared = source
        .lines()
        .filter_map(|line| line.strip_prefix("pub const ")?.split(':').next());
    let forgotten: Vec<_> = declared.filter(|name| !compared.contains(name)).collect();
    assert!(
        forgotten.is_empty(),
        "add these to the list above: {forgotten:?}"
    );
}

#[test]
fn every_status_of_nvrtc_has_the_name_of_its_binding() {
    assert_eq!(
        STATUSES.len() - 1,
        theirs::nvrtcResult::NVRTC_ERROR_INTERNAL_ERROR as usize
    );
    for (code, name) in (0_u32..).zip(STATUSES) {
        // SAFETY: the enum has a variant for every number up to the one that was just checked.
        let status = unsafe { transmute::<u32, theirs::nvrtcResult>(code) };
        assert_eq!(format!("{status:?}"), name);
    }
}

#[test]
fn every_struct_has_the_layout_of_its_binding() {
    fn field_type<S, F>(_: fn(&S) -> &F) -> Vec<&'static str> {
        normalise(type_name::<F>())
    }
    macro_rules! compare {
        ($ours:ty, $theirs:ty: $($field:ident)*) => {
            assert_eq!(size_of::<$ours>(), size_of::<$theirs>());
            assert_eq!(align_of::<$ours>(), align_of::<$theirs>());
            $(assert_eq!(
                (offset_of!($ours, $field), field_type(|value: &$ours| &value.$field)),
                (offset_of!($theirs, $field), field_type(|value: &$theirs| &value.$field)),
                stringify!($field),
            );)*
        };
    }
    compare! {
        ours::CUDA_KERNEL_NODE_PARAMS, theirs::CUDA_KERNEL_NODE_PARAMS_v1:
        func sharedMemBytes kernelParams extra
    }
    // Each of these arrays stands for three fields in C.
    assert_eq!(
        offset_of!(ours::CUDA_KERNEL_NODE_PARAMS, gridDim),
        offset_of!(theirs::CUDA_KERNEL_NODE_PARAMS_v1, gridDimX)
    );
    assert_eq!(
        offset_of!(ours::CUDA_KERNEL_NODE_PARAMS, blockDim),
        offset_of!(theirs::CUDA_KERNEL_NODE_PARAMS_v1, blockDimX)
    );
    // Every member of a union starts at its first byte.
    assert_eq!(offset_of!(ours::CUlaunchAttributeValue, flag), 0);
    assert_eq!(
        Layout::new::<ours::CUlaunchAttributeValue>(),
        Layout::new::<theirs::CUlaunchAttributeValue>()
    );
    compare! { ours::CUlaunchAttribute, theirs::CUlaunchAttribute: id value }
    compare! { ours::CUlaunchConfig, theirs::CUlaunchConfig: sharedMemBytes hStream attrs numAttrs }
    assert_eq!(
        offset_of!(ours::CUlaunchConfig, blockDim),
        offset_of!(theirs::CUlaunchConfig, blockDimX)
    );
    compare! { ours::CUgraphEdgeData, theirs::CUgraphEdgeData: from_port to_port type_ reserved }
    compare! {
        ours::CUDA_MEMSET_NODE_PARAMS, theirs::CUDA_MEMSET_NODE_PARAMS:
        dst pitch value elementSize width height
    }
    compare! {
        ours::CUDA_MEMCPY3D, theirs::CUDA_MEMCPY3D:
        srcXInBytes srcY srcZ srcLOD srcMemoryType srcHost srcDevice srcArray
        reserved0 srcPitch srcHeight
        dstXInBytes dstY dstZ dstLOD dstMemoryType dstHost dstDevice dstArray
        reserved1 dstPitch dstHeight
        WidthInBytes Height Depth
    }
}
