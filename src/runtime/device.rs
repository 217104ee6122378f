//! Lists the devices, ranks them, and finds one by name.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::{env, fmt, ptr};

use crate::backend::{Backend, Class, DeviceInfo, MemoryKind, MemorySupport};
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// A GPU, CPU or simulator that a driver offers. Its methods stand in for
/// `cudaGetDeviceProperties`.
///
/// ```
/// use devcopy::{Context, Device};
///
/// for device in Device::all()? {
///     println!("{device} has {} bytes", device.memory_bytes());
/// }
/// let device = Device::preferred()?;
/// let context = Context::on(&[device])?;
/// assert_eq!(context.device(), device);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A card that both CUDA and OpenCL offer appears as two devices, which are not equal.
///
/// The manual has more under [devices](crate::manual::devices).
#[derive(Clone, Copy)]
pub struct Device(pub(crate) &'static DeviceInfo);

impl Device {
    /// Every device, the best first. The order is the same in every run.
    ///
    /// GPUs come first, then accelerators, CPUs, devices that have no suitable compiler, and
    /// simulators. A device with memory of its own comes before an integrated device. After that,
    /// the device that works on more floats at once comes first. A card that both back ends offer
    /// comes first as a CUDA device.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] if there is none, with each back end's reason.
    pub fn all() -> Result<Vec<Self>> {
        Self::of(Backend::ENABLED)
    }

    /// The device that the environment variable `DEVCOPY_DEVICE` [names](Self::named), or the best
    /// device if the variable is not set.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownDevice`] if no device fits the variable, and [`Error::NoDevice`] if there is
    /// no device at all.
    pub fn preferred() -> Result<Self> {
        let name = env::var_os("DEVCOPY_DEVICE").unwrap_or_default();
        Self::named(&name.to_string_lossy())
    }

    /// The best device that fits `name`. Case does not matter.
    ///
    /// | Name | Device |
    /// |---|---|
    /// | `cuda`, `opencl` | The best of that back end. |
    /// | `cuda:1`, `opencl:0` | The device at that position in the driver's list. |
    /// | `0`, `1` | The device at that position in [`all`](Self::all). |
    /// | `4090` | If there is no such position, a device with that whole number in its name. |
    /// | `pocl`, `opencl:nvidia` | A device with that text in its name or platform. |
    ///
    /// # Errors
    ///
    /// [`Error::UnknownDevice`] if no device fits, with a list of the available devices.
    /// [`Error::NoDevice`] if there is no device at all.
    pub fn named(name: &str) -> Result<Self> {
        let lowercase = name.trim().to_lowercase();
        let (prefix, rest) = lowercase.split_once(':').unwrap_or((&lowercase, ""));
        // A back end whose feature is off can still be named, so that the error gives that reason.
        let found = match Backend::with_keyword(prefix) {
            Some(backend) => Self::of(&[backend]).map(|devices| find_in_backend(&devices, rest)),
            None => Self::all().map(|devices| find_anywhere(&devices, &lowercase)),
        };
        let reason = match found {
            Ok(Some(device)) => return Ok(device),
            Err(Error::NoDevice { reasons }) => format!(" ({reasons})"),
            _ => String::new(),
        };
        let describe = |device: &Self| format!("{device} [{}]", device.platform());
        Err(Error::UnknownDevice {
            wanted: name.into(),
            reason,
            available: Self::all()?.iter().map(describe).collect(),
        })
    }

    /// The devices of `backends`, the best first.
    pub(crate) fn of(backends: &[Backend]) -> Result<Vec<Self>> {
        let mut devices = Vec::new();
        let mut reasons = Vec::new();
        for &backend in backends {
            match backend.devices() {
                Ok(found) => devices.extend(found.iter().map(Self)),
                Err(reason) => reasons.push(format!("{backend}: {reason}")),
            }
        }
        // The OpenCL loader lists drivers in directory order, which is arbitrary. So a tie in rank
        // is broken by name first, and only then by the driver's index.
        devices.sort_by_key(|Self(info)| {
            let rank = Rank::new(
                info.class,
                info.is_integrated,
                info.compute_units * info.unit_width,
                info.backend,
            );
            (rank, &info.platform, &info.name, info.index)
        });
        if devices.is_empty() {
            Err(Error::NoDevice {
                reasons: reasons.join("; "),
            })
        } else {
            Ok(devices)
        }
    }

    /// The device's name, as its driver gives it.
    pub fn name(&self) -> &'static str {
        &self.0.name
    }

    /// The name and version of the device's driver.
    pub fn platform(&self) -> &'static str {
        &self.0.platform
    }

    /// The device's vendor, as its driver gives it, such as `NVIDIA Corporation`.
    pub fn vendor(&self) -> &'static str {
        &self.0.vendor
    }

    /// The release of an OpenCL driver, in its vendor's own form. `None` on CUDA, whose version is
    /// in [`platform`](Self::platform).
    pub fn driver_version(&self) -> Option<&'static str> {
        self.0.driver_version.as_deref()
    }

    /// The major and minor compute capability of an NVIDIA card, such as `(9, 0)`, under either
    /// back end.
    pub fn compute_capability(&self) -> Option<(usize, usize)> {
        self.0.architecture.map(|number| (number / 10, number % 10))
    }

    /// The newest OpenCL C that the device's compiler takes, such as `(3, 0)`. `None` on CUDA.
    ///
    /// A source is built as OpenCL C 1.2 unless a [flag](crate::Options::flag) such as
    /// `-cl-std=CL3.0` names another version.
    pub fn opencl_c_version(&self) -> Option<(usize, usize)> {
        self.0.opencl_c_version
    }

    /// The names of the device's OpenCL extensions. A CUDA device has none.
    pub fn extensions(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.0.extensions.split_whitespace()
    }

    /// Whether one of the [`extensions`](Self::extensions) has exactly this name.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions().any(|extension| extension == name)
    }

    /// The language in which the device's kernels are written.
    pub fn dialect(&self) -> Dialect {
        self.0.dialect
    }

    /// Whether the two devices can be in one [`Context`](crate::Context).
    pub fn shares_platform(&self, other: &Self) -> bool {
        (self.0.backend, self.0.platform_id) == (other.0.backend, other.0.platform_id)
    }

    /// The number of multiprocessors or cores.
    pub fn compute_units(&self) -> usize {
        self.0.compute_units
    }

    /// The size of the device's global memory.
    pub fn memory_bytes(&self) -> u64 {
        self.0.memory_bytes
    }

    /// The most bytes that one allocation can have.
    pub fn max_allocation_bytes(&self) -> u64 {
        self.0.largest_allocation
    }

    /// The most bytes that a kernel's parameters can have together.
    pub fn max_parameter_bytes(&self) -> usize {
        self.0.parameter_bytes
    }

    /// The most work-items in a group.
    pub fn max_group_size(&self) -> usize {
        self.0.group_size
    }

    /// The most work-items along each axis of a group.
    pub fn max_group_extent(&self) -> [usize; 3] {
        self.0.group_extent
    }

    /// The sizes that a sub-group (a warp, or a wavefront) can have, the smallest first.
    ///
    /// NVIDIA's and AMD's GPUs have one size, and Intel's compiler chooses among several for each
    /// kernel. The list is empty if the driver does not say.
    pub fn sub_group_sizes(&self) -> &'static [usize] {
        &self.0.sub_group_sizes
    }

    /// The most bytes of constant memory: in a CUDA program, or behind one `constant` pointer.
    pub fn max_constant_bytes(&self) -> u64 {
        self.0.constant_bytes
    }

    /// The most bytes of group memory in a group.
    pub fn max_group_memory_bytes(&self) -> usize {
        self.0.group_memory
    }

    /// How the device supports memory of that kind, or `None` if it has no such memory.
    pub fn memory(&self, kind: MemoryKind) -> Option<MemorySupport> {
        self.0.support(kind)
    }

    /// Whether kernels can follow a pointer that is stored in a functor or in memory. They can on
    /// CUDA, and on an OpenCL device with SVM or USM. If they cannot, each view travels as a
    /// parameter of its own.
    pub fn has_shared_pointers(&self) -> bool {
        self.memory(MemoryKind::Device).is_some()
    }

    /// Whether kernels can use `f64`.
    pub fn has_doubles(&self) -> bool {
        self.0.has_doubles
    }

    /// Whether kernels can compute in `f16`. Every device can store an `f16`, and convert it.
    pub fn has_halves(&self) -> bool {
        self.0.has_halves
    }

    /// Whether a launch can be [cooperative](crate::LaunchConfig::cooperative).
    pub fn has_cooperative_launches(&self) -> bool {
        self.0.has_cooperative_launches
    }

    /// Whether kernels can add atomically to a `u64`, and to an `f64` if the device has doubles.
    pub fn has_64_bit_atomics(&self) -> bool {
        self.0.has_64_bit_atomics
    }

    /// Whether the device has images and samplers.
    pub fn has_images(&self) -> bool {
        self.0.images.is_some()
    }

    /// Whether a kernel can take a `read_write` image, which is an
    /// [`ImageMut`](crate::image::ImageMut).
    pub fn has_read_write_images(&self) -> bool {
        self.0.images.is_some_and(|images| images.has_read_write)
    }
}

/// Finds the device for the part of a name after `cuda:` or `opencl:`.
fn find_in_backend(devices: &[Device], wanted: &str) -> Option<Device> {
    match wanted.parse::<usize>() {
        Ok(index) => devices
            .iter()
            .copied()
            .find(|device| device.0.index == index),
        Err(_) => find_by_text(devices, wanted),
    }
}

/// Finds the device for a name that does not start with a back end.
fn find_anywhere(devices: &[Device], wanted: &str) -> Option<Device> {
    let Ok(position) = wanted.parse::<usize>() else {
        return find_by_text(devices, wanted);
    };
    let is_model = |device: &&Device| numbers(device.name()).any(|number| number == wanted);
    let found = devices.get(position);
    found.or_else(|| devices.iter().find(is_model)).copied()
}

/// The first device whose name or platform contains `wanted`, which is in lower case.
fn find_by_text(devices: &[Device], wanted: &str) -> Option<Device> {
    let matches = |text: &str| text.to_lowercase().contains(wanted);
    let mut devices = devices.iter().copied();
    devices.find(|device| matches(device.name()) || matches(device.platform()))
}

/// The numbers in a device's name that could be its model number. A single digit is more likely
/// part of a version.
fn numbers(name: &str) -> impl Iterator<Item = &str> {
    let runs = name.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    runs.filter(|run| run.len() > 1)
}

/// How suitable a device is as the default. The lowest rank is the best, and an earlier field
/// outweighs all later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    class: Class,
    is_integrated: bool,
    floats_at_once: Reverse<usize>,
    backend: Backend,
}

impl Rank {
    fn new(class: Class, is_integrated: bool, floats_at_once: usize, backend: Backend) -> Self {
        Self {
            class,
            is_integrated,
            floats_at_once: Reverse(floats_at_once),
            backend,
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self.0, state);
    }
}

/// Writes a text like `cuda:0 NVIDIA H200`. Its first word can be given to `DEVCOPY_DEVICE`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let backend = self.0.backend.keyword();
        write!(f, "{backend}:{} {}", self.0.index, self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::{Backend, Class, Device, Rank, numbers};
    use crate::backend::host::Profile;
    use crate::backend::{Identity, Quirks, Vendor};

    #[test]
    fn the_strongest_device_that_works_comes_first() {
        let gpu = |vendor: Vendor, name, units: usize, is_integrated, backend| {
            let quirks = Quirks::of(&Identity {
                backend,
                platform: "",
                version: "",
                vendor,
                name,
                class: Class::Gpu,
            });
            Rank::new(
                Class::Gpu,
                is_integrated,
                units * quirks.floats_per_unit(Class::Gpu),
                backend,
            )
        };
        let best_first = [
            gpu(Vendor::AMD, "gfx1100", 48, false, Backend::OpenCl),
            gpu(Vendor::NVIDIA, "RTX 3070", 46, false, Backend::Cuda),
            gpu(Vendor::NVIDIA, "RTX 3070", 46, false, Backend::OpenCl),
            gpu(Vendor::INTEL, "Arc A770", 512, false, Backend::OpenCl),
            gpu(Vendor::AMD, "gfx906", 60, false, Backend::OpenCl),
            gpu(Vendor::NVIDIA, "GT 1030", 3, false, Backend::Cuda),
            gpu(Vendor::INTEL, "Iris Xe", 96, true, Backend::OpenCl),
            Rank::new(Class::Cpu, true, 128, Backend::OpenCl),
            Rank::new(Class::NoCompiler, false, 132 * 128, Backend::Cuda),
        ];
        assert!(
            best_first.is_sorted_by(|better, worse| better < worse),
            "{best_first:#?}"
        );
    }

    #[test]
    fn a_model_is_a_whole_number() {
        assert!(numbers("NVIDIA GeForce RTX 4090").eq(["4090"]));
        assert!(
            !numbers("llvmpipe (LLVM 19.1.7, 256 bits)")
                .any(|number| number == "19" || number == "7")
        );
    }

    #[test]
    fn a_set_tells_devices_apart_as_equality_does() {
        let [first, second] = [Profile::Cuda, Profile::SvmGpu].map(|one| Device(one.device()));
        let set = HashSet::from([first, second, first]);
        assert_eq!(set.len(), 2);
        assert!(set.contains(&Device(Profile::SvmGpu.device())));
    }
}
