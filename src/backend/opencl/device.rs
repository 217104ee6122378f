//! Lists the OpenCL devices, and asks what each can do.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use bytemuck::pod_read_unaligned;
use cl3::device::get_device_data;
use opencl3::device::{
    CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_TYPE_ALL,
    CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device,
};
use opencl3::platform::{Platform, get_platforms};

use super::api::TAKE_TURNS;
use super::{pocl, usm};
use crate::backend::{
    Backend, Class, DeviceInfo, Identity, ImageLimits, MemorySupport, Quirks, Vendor,
};
use crate::declare::Dialect;

/// What [`is_usable`] asks of a device.
const REQUIREMENTS: &str =
    "a device must be available, and have OpenCL 1.2, 64-bit addresses and the host's byte order";

/// OpenCL states no limit on the number of groups, but drivers count them in 32 bits.
const MAX_GROUPS: usize = i32::MAX as usize;

/// The extensions through which NVIDIA's and AMD's drivers say more about a device.
const NVIDIA_QUERIES: &str = "cl_nv_device_attribute_query";
const AMD_QUERIES: &str = "cl_amd_device_attribute_query";

/// The query of `cl_intel_required_subgroup_size`. Mesa answers it without that extension.
const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

/// The usable devices of all platforms, or the reason why there are none.
pub fn devices() -> Result<&'static [DeviceInfo], String> {
    static DEVICES: OnceLock<Result<Vec<DeviceInfo>, String>> = OnceLock::new();
    DEVICES.get_or_init(find).as_deref().map_err(String::clone)
}

fn find() -> Result<Vec<DeviceInfo>, String> {
    #[cfg(target_os = "linux")]
    super::environment::follow_oclgrind();
    if !cl3::is_opencl_runtime_available() {
        return Err("the OpenCL loader library is not installed".into());
    }
    let platforms =
        get_platforms().map_err(|error| format!("no OpenCL driver is registered: {error}"))?;
    let mut found = Vec::new();
    let mut reason = String::from("no OpenCL driver offers a device");
    // One broken driver must not hide the devices of the others, so no error ends this loop.
    for platform in platforms {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        let platform = PlatformInfo::query(platform);
        for id in ids {
            let described = match &platform {
                Ok(platform) => describe(platform, Device::new(id), found.len()),
                Err(error) => Err(error.0.into()),
            };
            match described {
                Ok(Some(info)) => found.push(info),
                Ok(None) => reason = REQUIREMENTS.into(),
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

/// The facts about a platform that all of its devices have in common.
struct PlatformInfo {
    id: usize,
    name: String,
    version: String,
}

impl PlatformInfo {
    fn query(platform: Platform) -> opencl3::Result<Self> {
        Ok(Self {
            id: platform.id().expose_provenance(),
            name: platform.name()?,
            version: platform.version()?,
        })
    }
}

/// Returns `None` for a device that this crate cannot use.
fn describe(
    platform: &PlatformInfo,
    device: Device,
    index: usize,
) -> opencl3::Result<Option<DeviceInfo>> {
    let version = device.version()?;
    if !is_usable(device, &version)? {
        return Ok(None);
    }
    let name = device.name()?.trim().to_owned();
    let reported_class = reported_class(device)?;
    let quirks = Quirks::of(&Identity {
        backend: Backend::OpenCl,
        platform: &platform.name,
        version: &platform.version,
        vendor: Vendor(device.vendor_id()?),
        name: &name,
        class: reported_class,
    });
    TAKE_TURNS.fetch_or(quirks.is_single_threaded, Ordering::Relaxed);
    let class = if quirks.is_simulator {
        Class::Simulator
    } else {
        reported_class
    };

    let extensions = device.extensions()?;
    let has_extension = |wanted| extensions.split(' ').any(|extension| extension == wanted);
    let svm = svm_kinds(device, &version);
    let group_extent = device.max_work_item_sizes()?;
    Ok(Some(DeviceInfo {
        backend: Backend::OpenCl,
        dialect: Dialect::OpenCl,
        index,
        id: device.id().expose_provenance(),
        platform_id: platform.id,
        name,
        platform: format!("{}, {}", platform.name, platform.version),
        vendor: device.vendor()?.trim().into(),
        driver_version: Some(device.driver_version()?.trim().into()),
        opencl_c_version: opencl_c_version(device, &version),
        class,
        quirks,
        // OpenCL 2.0 deprecates this query, so a driver may refuse it.
        is_integrated: device.host_unified_memory().unwrap_or(false),
        compute_units: device.max_compute_units()? as usize,
        unit_width: quirks.floats_per_unit(class),
        sub_group_sizes: sub_group_sizes(device, has_extension),
        has_doubles: has_extension("cl_khr_fp64"),
        has_halves: has_extension("cl_khr_fp16"),
        has_cooperative_launches: false,
        has_64_bit_atomics: has_extension("cl_khr_int64_base_atomics"),
        memory_bytes: device.global_mem_size()?,
        largest_allocation: device.max_mem_alloc_size()?,
        // The driver answers in bits.
        base_align: device.mem_base_addr_align()? as usize / 8,
        architecture: has_extension(NVIDIA_QUERIES)
            .then(|| architecture(device))
            .flatten(),
        parameter_bytes: device.max_parameter_size()?,
        constant_bytes: device.max_constant_buffer_size()?,
        group_size: device.max_work_group_size()?,
        group_extent: [0, 1, 2].map(|axis| group_extent.get(axis).copied().unwrap_or(1)),
        group_count: [MAX_GROUPS; 3],
        // PoCL numbers all the groups of a launch in 32 bits. No other CPU runtime promises more.
        total_groups: if class == Class::Gpu {
            usize::MAX
        } else {
            MAX_GROUPS
        },
        range_extent: if quirks.has_32_bit_ranges {
            u32::MAX as usize
        } else {
            usize::MAX
        },
        stack_bytes: stack_bytes(&quirks),
        group_memory: device.local_mem_size()? as usize,
        kinds: usm::kinds(device).unwrap_or(svm),
        joint_kinds: svm,
        images: image_limits(device)?,
        extensions,
    }))
}

fn is_usable(device: Device, version: &str) -> opencl3::Result<bool> {
    let is_too_old = version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1");
    Ok(!is_too_old
        && device.available()?
        && device.address_bits()? == 64
        && device.endian_little()? == cfg!(target_endian = "little"))
}

fn reported_class(device: Device) -> opencl3::Result<Class> {
    let types = device.dev_type()?;
    Ok(if !device.compiler_available()? {
        Class::NoCompiler
    } else if types & CL_DEVICE_TYPE_GPU != 0 {
        Class::Gpu
    } else if types & CL_DEVICE_TYPE_CPU != 0 {
        Class::Cpu
    } else {
        Class::Accelerator
    })
}

/// See [`DeviceInfo::opencl_c_version`].
///
/// OpenCL 3.0 lists every version. The older query gives a text like `OpenCL C 1.2 PoCL`, and names
/// no version whose features are optional.
fn opencl_c_version(device: Device, version: &str) -> Option<(usize, usize)> {
    let listed = if version.starts_with("OpenCL 1.") || version.starts_with("OpenCL 2.") {
        Vec::new()
    } else {
        device.opencl_c_all_versions().unwrap_or_default()
    };
    // A version has 10 bits each for the major and the minor number, and then 12 for the patch.
    let packed = listed.iter().map(|entry| entry.version as usize).max();
    if let Some(packed) = packed {
        return Some((packed >> 22, packed >> 12 & 0x3ff));
    }
    let text = device.opencl_c_version().ok()?;
    let (major, minor) = text.split_whitespace().nth(2)?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// See [`DeviceInfo::sub_group_sizes`]. Only the vendors' extensions have such a query.
fn sub_group_sizes(device: Device, has_extension: impl Fn(&'static str) -> bool) -> Vec<usize> {
    let mut sizes: Vec<_> = if has_extension(NVIDIA_QUERIES) {
        device
            .wrap_size_nv()
            .iter()
            .map(|&size| size as usize)
            .collect()
    } else if has_extension(AMD_QUERIES) {
        device
            .wavefront_width_amd()
            .iter()
            .map(|&size| size as usize)
            .collect()
    } else {
        let bytes = get_device_data(device.id(), CL_DEVICE_SUB_GROUP_SIZES_INTEL);
        let bytes = bytes.unwrap_or_default();
        bytes
            .chunks_exact(size_of::<usize>())
            .map(pod_read_unaligned)
            .collect()
    };
    sizes.retain(|&size| size > 0);
    sizes.sort_unstable();
    sizes
}

/// See [`DeviceInfo::architecture`]. The device has [`NVIDIA_QUERIES`].
fn architecture(device: Device) -> Option<usize> {
    let major = device.compute_capability_major_nv().ok()?;
    let minor = device.compute_capability_minor_nv().ok()?;
    Some((10 * major + minor) as usize)
}

/// See [`DeviceInfo::stack_bytes`].
fn stack_bytes(quirks: &Quirks) -> Option<usize> {
    if quirks.stacks_private_memory {
        // A quarter is left for the driver's own frames, and for what the compiler adds.
        Some(pocl::thread_stack_bytes(quirks.borrows_threads) / 4 * 3)
    } else {
        quirks.fixed_stack_bytes
    }
}

/// See [`DeviceInfo::images`].
fn image_limits(device: Device) -> opencl3::Result<Option<ImageLimits>> {
    if !device.image_support()? {
        return Ok(None);
    }
    let width = device.image2d_max_width()?;
    let height = device.image2d_max_height()?;
    let layers = device.image_max_array_size()?;
    let largest_3d = [
        device.image3d_max_width()?,
        device.image3d_max_height()?,
        device.image3d_max_depth()?,
    ];
    // A kernel's coordinate is an `int`.
    let in_buffer = device.image_max_buffer_size()?.min(i32::MAX as usize);
    Ok(Some(ImageLimits {
        extents: [
            [width, 1, 1],
            [width, height, 1],
            largest_3d,
            [width, layers, 1],
            [width, height, layers],
            [in_buffer, 1, 1],
        ],
        // A driver of OpenCL 1.2 refuses this query.
        has_read_write: device
            .max_read_write_image_args()
            .is_ok_and(|most| most > 0),
    }))
}

/// The support for host, device and shared memory, in that order, when SVM provides them.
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
