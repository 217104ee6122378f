//! Lists the CUDA devices, and asks what each can do.

use std::ffi::CStr;
use std::sync::{LazyLock, OnceLock};

use super::api::CU;
use super::types::*;
use super::{Version, nvrtc};
use crate::backend::{Backend, Class, DeviceInfo, Identity, MemorySupport, Quirks, Vendor};
use crate::declare::Dialect;
use crate::error::Result;

/// The driver's devices, or the reason why there are none.
pub fn devices() -> Result<&'static [DeviceInfo], String> {
    static DEVICES: OnceLock<Result<Vec<DeviceInfo>, String>> = OnceLock::new();
    let found = DEVICES.get_or_init(|| {
        if CU.cuInit.is_none() {
            return Err("the CUDA driver library is not installed".into());
        }
        match find() {
            Ok(found) if found.is_empty() => Err("the CUDA driver offers no device".into()),
            found => found.map_err(|error| error.to_string()),
        }
    });
    found.as_deref().map_err(String::clone)
}

fn find() -> Result<Vec<DeviceInfo>> {
    let mut count = 0;
    // SAFETY: the flags must be zero, and are.
    unsafe { CU.cuInit(0) }?;
    let driver = driver_version()?;
    // SAFETY: the pointer is valid for a write of the result.
    unsafe { CU.cuDeviceGetCount(&raw mut count) }?;
    (0..count).map(|index| describe(index, driver)).collect()
}

/// The newest CUDA version that the driver supports. The driver answers without being initialised.
pub(super) fn driver_version() -> Result<Version> {
    static VERSION: LazyLock<Result<Version>> = LazyLock::new(|| {
        let mut number = 0;
        // SAFETY: the pointer is valid for a write of the result.
        unsafe { CU.cuDriverGetVersion(&raw mut number) }?;
        Ok(Version(number / 1000, number % 1000 / 10))
    });
    VERSION.clone()
}

fn describe(index: i32, driver: Version) -> Result<DeviceInfo> {
    let mut device = 0;
    let mut memory_bytes = 0;
    // SAFETY: the pointer is valid for a write of the result.
    unsafe { CU.cuDeviceGet(&raw mut device, index) }?;
    // SAFETY: the pointer is valid for a write of the result.
    unsafe { CU.cuDeviceTotalMem_v2(&raw mut memory_bytes, device) }?;
    let name = device_name(device)?;
    let get = |what| attribute(device, what);

    let architecture = 10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let compiler = nvrtc::version_for(architecture, driver);
    // Parameters beyond 4 KiB need Volta or later, and both a driver and an NVRTC from 12.1 on.
    let has_large_parameters = architecture >= 70
        && compiler.is_some_and(|compiler| compiler.min(driver) >= Version(12, 1));
    let concurrent = get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0;
    let shared =
        (get(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY)? != 0).then_some(MemorySupport::fine(concurrent));
    let quirks = Quirks::of(&Identity {
        backend: Backend::Cuda,
        platform: "",
        version: "",
        vendor: Vendor::NVIDIA,
        name: &name,
        class: Class::Gpu,
    });
    Ok(DeviceInfo {
        backend: Backend::Cuda,
        dialect: Dialect::Cuda,
        index: index as usize,
        id: device as usize,
        // A CUDA context has one device, so each is a platform of its own.
        platform_id: device as usize,
        platform: format!("CUDA {driver}"),
        vendor: "NVIDIA Corporation".into(),
        driver_version: None,
        opencl_c_version: None,
        extensions: String::new(),
        class: if compiler.is_some() {
            Class::Gpu
        } else {
            Class::NoCompiler
        },
        quirks,
        is_integrated: get(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
        unit_width: quirks.floats_per_unit(Class::Gpu),
        sub_group_sizes: vec![get(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?],
        has_doubles: true,
        has_halves: architecture >= 53,
        has_cooperative_launches: get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        has_64_bit_atomics: true,
        compute_units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        memory_bytes: memory_bytes as u64,
        largest_allocation: memory_bytes as u64,
        base_align: 256,
        architecture: Some(architecture),
        parameter_bytes: if has_large_parameters { 32_764 } else { 4096 },
        constant_bytes: get(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)? as u64,
        group_size: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        group_extent: [
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        group_count: [
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        total_groups: usize::MAX,
        range_extent: usize::MAX,
        stack_bytes: None,
        group_memory: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            .max(get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?),
        kinds: [
            Some(MemorySupport::fine(true)),
            Some(MemorySupport::COARSE),
            shared,
        ],
        joint_kinds: [None; 3],
        images: None,
        name,
    })
}

fn device_name(device: i32) -> Result<String> {
    let mut bytes = [0_u8; 256];
    // SAFETY: the array has room for 255 bytes and a NUL.
    unsafe { CU.cuDeviceGetName(bytes.as_mut_ptr().cast(), 255, device) }?;
    let name = CStr::from_bytes_until_nul(&bytes).unwrap_or_default();
    Ok(name.to_string_lossy().into_owned())
}

fn attribute(device: i32, what: u32) -> Result<usize> {
    let mut value = 0;
    // SAFETY: the pointer is valid for a write of the result.
    unsafe { CU.cuDeviceGetAttribute(&raw mut value, what, device) }.map(|()| value as usize)
}
