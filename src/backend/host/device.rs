//! The drivers that the simulation can stand in for.

use std::sync::LazyLock;

use super::blocks::ALIGN;
use crate::backend::{Backend, Class, DeviceInfo, ImageLimits, MemorySupport, Quirks};
use crate::declare::Dialect;
use crate::declare::image::ImageKind;

/// The size of the device's memory. It is small, so that tests reach the heap's bound cheaply.
pub(super) const MEMORY_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Profile {
    /// CUDA, whose graphs can stage a functor and write to one.
    Cuda,
    /// CUDA whose graphs hold only launches and copies.
    CudaWithoutStager,
    /// OpenCL on a GPU with coarse-grained SVM. Launches list their addresses, and the driver fills
    /// only buffer objects.
    SvmGpu,
    /// OpenCL on two CPUs with fine-grained SVM. Kernels read a staging slot where it lies.
    SvmCpu,
    /// OpenCL with buffer objects alone. No command starts until its queue is flushed.
    Objects,
    /// `SvmGpu`, with small buffers cut from slabs. Unrelated buffers then wait for each other, so
    /// this profile is not among [`ALL`](Self::ALL).
    SvmSlabs,
}

impl Profile {
    pub const ALL: [Self; 5] = [
        Self::Cuda,
        Self::CudaWithoutStager,
        Self::SvmGpu,
        Self::SvmCpu,
        Self::Objects,
    ];

    pub const WITH_SLABS: [Self; 6] = [
        Self::Cuda,
        Self::CudaWithoutStager,
        Self::SvmGpu,
        Self::SvmCpu,
        Self::Objects,
        Self::SvmSlabs,
    ];

    /// The devices of a context. They are all alike.
    pub fn devices(self) -> &'static [DeviceInfo] {
        static DEVICES: LazyLock<[[DeviceInfo; 2]; 6]> = LazyLock::new(|| {
            Profile::WITH_SLABS.map(|profile| [profile.describe(0), profile.describe(1)])
        });
        let count = if self == Self::SvmCpu { 2 } else { 1 };
        &DEVICES[self as usize][..count]
    }

    /// The default device.
    pub fn device(self) -> &'static DeviceInfo {
        &self.devices()[0]
    }

    pub fn is_cuda(self) -> bool {
        matches!(self, Self::Cuda | Self::CudaWithoutStager)
    }

    pub(super) fn has_svm(self) -> bool {
        matches!(self, Self::SvmGpu | Self::SvmCpu | Self::SvmSlabs)
    }

    pub(super) fn needs_flush(self) -> bool {
        self == Self::Objects
    }

    fn describe(self, index: usize) -> DeviceInfo {
        let fine = Some(MemorySupport::fine(true));
        let coarse = Some(MemorySupport::COARSE);
        let kinds = match self {
            Self::Cuda | Self::SvmCpu => [fine, coarse, fine],
            Self::CudaWithoutStager => [fine, coarse, Some(MemorySupport::fine(false))],
            Self::SvmGpu | Self::SvmSlabs => [None, coarse, coarse],
            Self::Objects => [None; 3],
        };
        let is_cpu = self == Self::SvmCpu;
        let (backend, dialect) = if self.is_cuda() {
            (Backend::Cuda, Dialect::Cuda)
        } else {
            (Backend::OpenCl, Dialect::OpenCl)
        };
        DeviceInfo {
            backend,
            dialect,
            index,
            id: index,
            platform_id: self as usize,
            name: format!("{self:?}"),
            platform: "the host back end".into(),
            vendor: "devcopy".into(),
            driver_version: None,
            opencl_c_version: None,
            extensions: String::new(),
            class: if is_cpu { Class::Cpu } else { Class::Gpu },
            quirks: Quirks {
                needs_flush: self.needs_flush(),
                writes_objects_fastest: !self.is_cuda(),
                forbids_concurrent_writes: !self.is_cuda(),
                charges_for_each_allocation: self == Self::SvmSlabs,
                ..Quirks::default()
            },
            is_integrated: is_cpu,
            compute_units: 1,
            unit_width: 1,
            sub_group_sizes: Vec::new(),
            has_doubles: true,
            has_halves: false,
            has_cooperative_launches: self.is_cuda(),
            has_64_bit_atomics: true,
            memory_bytes: MEMORY_BYTES as u64,
            largest_allocation: MEMORY_BYTES as u64,
            base_align: ALIGN,
            architecture: self.is_cuda().then_some(80),
            parameter_bytes: 4096,
            constant_bytes: 64 << 10,
            group_size: 1024,
            group_extent: [1024; 3],
            group_count: [i32::MAX as usize; 3],
            total_groups: usize::MAX,
            range_extent: usize::MAX,
            stack_bytes: None,
            group_memory: 48 << 10,
            kinds,
            joint_kinds: kinds,
            images: (!self.is_cuda()).then_some(ImageLimits {
                extents: [[1024; 3]; ImageKind::COUNT],
                has_read_write: false,
            }),
        }
    }
}
