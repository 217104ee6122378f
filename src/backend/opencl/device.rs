//! Finds the devices, and what they can do.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use opencl3::device::{
    CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_TYPE_ALL,
    CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device,
};
use opencl3::platform::{Platform, get_platforms};

use super::api::TAKE_TURNS;
use super::{pocl, usm};
use crate::backend::{Backend, Class, DeviceInfo, MemorySupport, Quirks, Vendor};
use crate::declare::Dialect;

pub fn devices() -> Result<&'static [DeviceInfo], String> {
    static DEVICES: OnceLock<Result<Vec<DeviceInfo>, String>> = OnceLock::new();
    DEVICES.get_or_init(find).as_deref().map_err(String::clone)
}

fn find() -> Result<Vec<DeviceInfo>, String> {
    if !cl3::is_opencl_runtime_available() {
        return Err("the OpenCL loader library is not installed".into());
    }
    let mut found = Vec::new();
    let mut reason = String::from("no OpenCL driver offers a device");
    for platform in
        get_platforms().map_err(|error| format!("no OpenCL driver is registered: {error}"))?
    {
        // One broken driver must not hide the devices of the others.
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            match describe(&platform, Device::new(id), found.len()) {
                Ok(Some(info)) => found.push(info),
                Ok(None) => {
                    reason =
                        "a device must be available, and have OpenCL 1.2, 64-bit addresses and the host's \
                              byte order"
                            .into()
                }
                Err(error) => reason = format!("a driver cannot describe its device: {error}"),
            }
        }
    }
    if found.is_empty() {
        Err(reason)
    } else {
        Ok(found)
    }
}

/// `None` for a device that this crate cannot use.
fn describe(
    platform: &Platform,
    device: Device,
    index: usize,
) -> opencl3::Result<Option<DeviceInfo>> {
    let version = device.version()?;
    if ["OpenCL 1.0", "OpenCL 1.1"]
        .iter()
        .any(|old| version.starts_with(old))
        || !device.available()?
        || device.address_bits()? != 64
        || device.endian_little()? != cfg!(target_endian = "little")
    {
        return Ok(None);
    }
    let class = match device.dev_type()? {
        _ if platform.name()? == "Oclgrind" => Class::Simulator,
        _ if !device.compiler_available()? => Class::NoCompiler,
        kind if kind & CL_DEVICE_TYPE_GPU != 0 => Class::Gpu,
        kind if kind & CL_DEVICE_TYPE_CPU != 0 => Class::Cpu,
        _ => Class::Accelerator,
    };
    TAKE_TURNS.fetch_or(class == Class::Simulator, Ordering::Relaxed);
    let quirks = Quirks::of_opencl(&platform.name()?, &platform.version()?, class);
    let name = device.name()?.trim().to_owned();
    let vendor = Vendor(device.vendor_id()?);
    let extensions = device.extensions()?;
    let has_extension = |wanted| extensions.split(' ').any(|extension| extension == wanted);
    let svm = svm_kinds(device, &version);
    let extents = device.max_work_item_sizes()?;
    let image_extent = if device.image_support()? {
        Some([
            [device.image2d_max_width()?, device.image2d_max_height()?, 1],
            [
                device.image3d_max_width()?,
                device.image3d_max_height()?,
                device.image3d_max_depth()?,
            ],
        ])
    } else {
        None
    };
    Ok(Some(DeviceInfo {
        backend: Backend::OpenCl,
        dialect: Dialect::OpenCl,
        index,
        id: device.id().expose_provenance(),
        platform_id: platform.id().expose_provenance(),
        platform: format!("{}, {}", platform.name()?, platform.version()?),
        class,
        quirks,
        // OpenCL 2.0 deprecates the query, so a driver may refuse it.
        is_integrated: device.host_unified_memory().unwrap_or(false),
        compute_units: device.max_compute_units()? as usize,
        unit_width: if class == Class::Gpu {
            vendor.gpu_unit_width(&name)
        } else {
            1
        },
        has_doubles: has_extension("cl_khr_fp64"),
        has_64_bit_atomics: has_extension("cl_khr_int64_base_atomics"),
        memory_bytes: device.global_mem_size()?,
        largest_allocation: device.max_mem_alloc_size()?,
        base_align: device.mem_base_addr_align()? as usize / 8,
        architecture: None,
        parameter_bytes: device.max_parameter_size()?,
        constant_bytes: device.max_constant_buffer_size()?,
        group_size: device.max_work_group_size()?,
        group_extent: [0, 1, 2].map(|axis| extents.get(axis).copied().unwrap_or(1)),
        // OpenCL states no limit. Drivers keep group numbers in 32 bits.
        group_count: [i32::MAX as usize; 3],
        // PoCL numbers all the groups of a launch in 32 bits, and other CPU runtimes state no more.
        total_groups: if class == Class::Gpu {
            usize::MAX
        } else {
            i32::MAX as usize
        },
        range_extent: if class == Class::Gpu && vendor == Vendor::AMD {
            u32::MAX as usize
        } else {
            usize::MAX
        },
        stack_bytes: match class {
            // The rest is for the driver's own frames, and for what the compiler adds to a kernel.
            Class::Cpu if quirks.stacks_private_memory => Some(pocl::stack_bytes(&name) / 4 * 3),
            // Intel's runtime has 8 MiB. Past that, a launch does nothing or ends the process.
            Class::Cpu if platform.name()?.starts_with("Intel") => Some(15 << 19),
            _ => None,
        },
        group_memory: device.local_mem_size()? as usize,
        kinds: usm::kinds(device).unwrap_or(svm),
        joint_kinds: svm,
        image_extent,
        name,
    }))
}

/// Host, device and shared memory, as SVM can play them.
fn svm_kinds(device: Device, version: &str) -> [Option<MemorySupport>; 3] {
    let svm = if version.starts_with("OpenCL 1.") {
        0
    } else {
        device.svm_mem_capability()
    };
    let coarse = (svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0).then_some(MemorySupport::COARSE);
    let fine = (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0).then_some(MemorySupport::fine(true));
    [fine, coarse, fine.or(coarse)]
}
