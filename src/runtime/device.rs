//! Listing devices, and choosing one.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::{env, fmt, ptr};

use crate::backend::{Backend, Class, DeviceInfo, MemoryKind, MemorySupport};
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// A GPU, CPU or simulator that a driver offers. One that both back ends offer appears twice.
#[derive(Clone, Copy)]
pub struct Device(pub(crate) &'static DeviceInfo);

impl Device {
    /// Every device, the best first. The order is the same in every run.
    ///
    /// GPUs come before CPUs, and those before devices that have no compiler and simulators. Among
    /// GPUs, one with memory of its own comes before an integrated one, and then the one that works
    /// on more floats at once. A card that both back ends offer comes first as a CUDA device.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] if there is none, with each back end's reason.
    pub fn all() -> Result<Vec<Self>> {
        Self::of(Backend::ENABLED)
    }

    /// The device that the variable `DEVCOPY_DEVICE` [names](Self::named), or else the best.
    ///
    /// # Errors
    ///
    /// If there is no such device.
    pub fn preferred() -> Result<Self> {
        Self::named(
            &env::var_os("DEVCOPY_DEVICE")
                .unwrap_or_default()
                .to_string_lossy(),
        )
    }

    /// The best device that fits `name`. Case does not matter.
    ///
    /// | Name | Device |
    /// |---|---|
    /// | `cuda`, `opencl` | The best of that back end. |
    /// | `cuda:1`, `opencl:0` | The one at that position in the driver's list. |
    /// | `0`, `1` | The one at that position in [`all`](Self::all). |
    /// | `4090` | If there is no such position, one with that whole number in its name. |
    /// | `pocl`, `opencl:nvidia` | One with that text in its name or its platform's. |
    ///
    /// # Errors
    ///
    /// [`Error::UnknownDevice`] lists the devices that there are.
    pub fn named(name: &str) -> Result<Self> {
        let wanted = name.trim().to_lowercase();
        let (prefix, rest) = wanted.split_once(':').unwrap_or((&wanted, ""));
        let (backends, wanted) = match prefix {
            "cuda" => (&[Backend::Cuda][..], rest),
            "opencl" => (&[Backend::OpenCl][..], rest),
            _ => (Backend::ENABLED, &*wanted),
        };
        let choose = |devices: Vec<Self>| {
            let Ok(position) = wanted.parse::<usize>() else {
                let has_text = |text: &str| text.to_lowercase().contains(wanted);
                return devices
                    .into_iter()
                    .find(|device| has_text(device.name()) || has_text(device.platform()));
            };
            if !rest.is_empty() {
                return devices
                    .into_iter()
                    .find(|device| device.0.index == position);
            }
            let has_number = |device: &&Self| numbers(device.name()).any(|number| number == wanted);
            devices
                .get(position)
                .or_else(|| devices.iter().find(has_number))
                .copied()
        };
        let reason = match Self::of(backends).map(choose) {
            Ok(Some(device)) => return Ok(device),
            Err(Error::NoDevice { reasons }) => format!(" ({reasons})"),
            _ => String::new(),
        };
        let available = Self::all()?
            .into_iter()
            .map(|device| format!("{device} [{}]", device.platform()));
        Err(Error::UnknownDevice {
            wanted: name.into(),
            reason,
            available: available.collect(),
        })
    }

    pub(crate) fn of(backends: &[Backend]) -> Result<Vec<Self>> {
        let mut devices = Vec::new();
        let mut reasons = Vec::new();
        for &backend in backends {
            match backend.devices() {
                Ok(found) => devices.extend(found.iter().map(Self)),
                Err(reason) => reasons.push(format!("{backend}: {reason}")),
            }
        }
        // Loaders list drivers in the order of a directory, so names settle ties before positions
        // do.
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

    /// The name that its driver gives it.
    pub fn name(&self) -> &'static str {
        &self.0.name
    }

    /// The name and version of its driver.
    pub fn platform(&self) -> &'static str {
        &self.0.platform
    }

    /// The language of its kernels.
    pub fn dialect(&self) -> Dialect {
        self.0.dialect
    }

    /// Whether the two can be in one [`Context`](crate::Context).
    pub fn shares_platform(&self, other: &Self) -> bool {
        (self.0.backend, self.0.platform_id) == (other.0.backend, other.0.platform_id)
    }

    /// Its multiprocessors or cores.
    pub fn compute_units(&self) -> usize {
        self.0.compute_units
    }

    /// The size of its global memory.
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

    /// The most bytes of group memory in a group.
    pub fn max_group_memory_bytes(&self) -> usize {
        self.0.group_memory
    }

    /// How it supports memory of that kind, if it does.
    pub fn memory(&self, kind: MemoryKind) -> Option<MemorySupport> {
        self.0.support(kind)
    }

    /// Whether views are plain addresses on it. If not, each travels as a parameter of its own.
    pub fn has_shared_pointers(&self) -> bool {
        self.memory(MemoryKind::Device).is_some()
    }

    /// Whether its kernels can use `f64`.
    pub fn has_doubles(&self) -> bool {
        self.0.has_doubles
    }

    /// Whether its kernels can add atomically to a `u64`, and to an `f64` if it has those.
    pub fn has_64_bit_atomics(&self) -> bool {
        self.0.has_64_bit_atomics
    }

    /// Whether it has images and samplers.
    pub fn has_images(&self) -> bool {
        self.0.image_extent.is_some()
    }
}

/// The numbers in a device's name that can be a model's. A single digit is more likely part of a
/// version.
fn numbers(name: &str) -> impl Iterator<Item = &str> {
    let runs = name.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    runs.filter(|run| run.len() > 1)
}

/// How good a default a device is. The least is the best, and earlier fields count for more.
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

/// As in `cuda:0 NVIDIA H200`. The first word is a name for `DEVCOPY_DEVICE`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{} {}",
            self.0.backend.keyword(),
            self.0.index,
            self.name()
        )
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::{Backend, Class, Rank, numbers};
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
}
