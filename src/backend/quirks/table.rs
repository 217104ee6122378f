//! Which driver has which quirks.

use super::Condition::{
    self, Before, NameStartsWith, Platform, PlatformStartsWith, Since, Vendor as MadeBy,
};
use super::{CachedCode, Constructors, Row, Vendor};
use crate::backend::{Backend, Class};

const CUDA: Condition = Condition::Backend(Backend::Cuda);
const OPENCL: Condition = Condition::Backend(Backend::OpenCl);

const CPU: Condition = Condition::Class(Class::Cpu);
const GPU: Condition = Condition::Class(Class::Gpu);

const INTEL_OPENCL: Condition = Platform("Intel(R) OpenCL");
const MESA: Condition = Platform("rusticl");
const NVIDIA_OPENCL: Condition = Platform("NVIDIA CUDA");
const OCLGRIND: Condition = Platform("Oclgrind");
const POCL: Condition = Platform("Portable Computing Language");

/// Windows' display driver model collects commands into batches.
const NVIDIA_NEEDS_FLUSH: bool = cfg!(windows);

/// Intel's CPU runtime logs each stage of a build, and what became of each kernel.
const INTEL_CHATTER: &[&str] = &[
    "Compilation started",
    "Compilation done",
    "Compilation failed",
    "Linking started",
    "Linking done",
    "Device build started",
    "Device build done",
    "Options used by backend compiler:",
    "remark: ",
    "Kernel \"",
    "Done.",
];

/// Every row that matches a device is applied, in order, so a later row overrides an earlier one.
pub(super) static ROWS: &[Row] = &[
    // An OpenCL driver is flushed unless a later row says that it starts work by itself.
    Row {
        when: &[OPENCL],
        set: |quirks| {
            quirks.needs_flush = true;
            quirks.writes_objects_fastest = true;
            quirks.forbids_concurrent_writes = true;
            quirks.lacks_images_of_sub_buffers = true;
        },
    },
    // OpenCL has no query for the width of an offset, and a GPU's driver is not trusted with more.
    Row {
        when: &[OPENCL, GPU],
        set: |quirks| quirks.has_32_bit_offsets = true,
    },
    // NVIDIA.
    Row {
        when: &[CUDA],
        set: |quirks| {
            quirks.needs_flush = NVIDIA_NEEDS_FLUSH;
            quirks.assembles_ptx = true;
            quirks.has_slow_front_end = true;
        },
    },
    Row {
        when: &[NVIDIA_OPENCL],
        set: |quirks| {
            quirks.needs_flush = NVIDIA_NEEDS_FLUSH;
            quirks.assembles_ptx = true;
            quirks.argument_info_failure = Some("Parsing error");
            quirks.log_file_name = Some("<kernel>");
            quirks.cached_code = CachedCode::None;
            quirks.compiler_variables = &["NVVM_", "LIBNVVM_"];
            // The driver says of every kernel that it overrides an attribute of its own making.
            quirks.log_chatter = &["(): Warning: Function "];
            quirks.always_counts_warnings = true;
            quirks.fails_on_images_of_svm = true;
            quirks.charges_for_each_allocation = true;
            quirks.unmaps_svm_too_early = true;
        },
    },
    Row {
        when: &[MadeBy(Vendor::NVIDIA), GPU],
        set: |quirks| {
            quirks.unit_width = Some(128);
            // No document promises this, but the scans of NVIDIA's own library CUB rely on it.
            quirks.starts_groups_in_order = true;
        },
    },
    // AMD.
    Row {
        when: &[MadeBy(Vendor::AMD), GPU],
        set: |quirks| {
            quirks.unit_width = Some(64);
            quirks.has_32_bit_ranges = true;
            quirks.compiler_variables = &["AMD_OCL_", "AMD_COMGR_", "HSA_"];
        },
    },
    // For RDNA, which starts at gfx1010, AMD's own driver counts pairs of compute units.
    Row {
        when: &[MadeBy(Vendor::AMD), GPU, NameStartsWith(&["gfx1"])],
        set: |quirks| quirks.unit_width = Some(128),
    },
    // Intel. Its GPU driver counts each execution unit as a compute unit.
    Row {
        when: &[MadeBy(Vendor::INTEL), GPU],
        set: |quirks| {
            quirks.unit_width = Some(8);
            quirks.compiler_variables = &["IGC_", "NEO"];
        },
    },
    Row {
        when: &[INTEL_OPENCL, CPU],
        set: |quirks| {
            quirks.needs_flush = false;
            quirks.lacks_images_of_sub_buffers = false;
            quirks.compiler_variables = &["CL_CONFIG_", "VOLCANO_"];
            quirks.log_chatter = INTEL_CHATTER;
        },
    },
    // The stack has 8 MiB, of which this leaves half a MiB to the driver. Past the end of the
    // stack, a launch does nothing or ends the process.
    Row {
        when: &[PlatformStartsWith("Intel"), CPU],
        set: |quirks| quirks.fixed_stack_bytes = Some(7680 << 10),
    },
    Row {
        when: &[PlatformStartsWith("Intel"), CPU],
        set: |quirks| quirks.constructors = Constructors::RunForKernel,
    },
    // PoCL.
    Row {
        when: &[POCL],
        set: |quirks| {
            quirks.needs_flush = false;
            quirks.hides_image_functions = true;
            quirks.renames_builtins = true;
            // A file's name has at most 255 bytes, and the longest ending is `.so.o`.
            quirks.max_symbol_bytes = Some(250);
            quirks.cached_code = CachedCode::SmallFunctors;
            quirks.packs_shared_folder = true;
            quirks.misses_handle_typedefs = true;
            quirks.compiler_variables = &["POCL_"];
            // PoCL splits the flags at spaces to see whether it knows them, and later at any white
            // space to give them to Clang.
            quirks.clang_flag_prefix = Some("-DDEVCOPY_POCL\t");
            quirks.misreports_private_memory = true;
            quirks.has_slow_front_end = true;
        },
    },
    Row {
        when: &[POCL, Before("PoCL", 7)],
        set: |quirks| quirks.crashes_on_lone_buffer_image = true,
    },
    Row {
        when: &[POCL, Before("PoCL", 5)],
        set: |quirks| quirks.splits_include_folders = true,
    },
    Row {
        when: &[POCL, Before("PoCL", 4)],
        set: |quirks| quirks.copies_variables = true,
    },
    Row {
        when: &[POCL, CPU],
        set: |quirks| {
            quirks.stacks_private_memory = true;
            quirks.constructors = Constructors::RunForBinary;
        },
    },
    Row {
        when: &[
            POCL,
            CPU,
            NameStartsWith(&["basic", "cpu-minimal", "cpu-tbb"]),
        ],
        set: |quirks| quirks.borrows_threads = true,
    },
    Row {
        when: &[POCL, CPU, Before("PoCL", 7)],
        set: |quirks| {
            quirks.misplaces_aligned_structs = true;
            quirks.lacks_buffer_image_width = true;
        },
    },
    Row {
        when: &[POCL, CPU, Since("PoCL", 7)],
        set: |quirks| quirks.repeats_loads = true,
    },
    // Mesa. Its CPU device is llvmpipe.
    Row {
        when: &[MESA],
        set: |quirks| {
            quirks.folds_inexactly = true;
            quirks.bad_option_log = Some("create Clang invocation");
            quirks.compiler_variables = &["RUSTICL_", "CLC_", "GALLIVM_", "LP_", "NIR_"];
        },
    },
    Row {
        when: &[MESA, CPU],
        set: |quirks| {
            quirks.crashes_on_byte_choices = true;
            quirks.crashes_on_variables = true;
            quirks.misreads_packed_parameters = true;
        },
    },
    // Oclgrind. Its flush runs the work on the calling thread, so every launch would block.
    Row {
        when: &[OCLGRIND],
        set: |quirks| {
            quirks.needs_flush = false;
            quirks.is_simulator = true;
            quirks.misses_handle_typedefs = true;
            quirks.lacks_images_of_sub_buffers = false;
            quirks.misreports_private_memory = true;
            quirks.is_single_threaded = true;
            quirks.stops_at_own_intrinsics = true;
            quirks.log_file_name = Some("input.cl");
            quirks.compiler_variables = &[
                "OCLGRIND_BUILD_OPTIONS",
                "OCLGRIND_DISABLE_PCH",
                "OCLGRIND_PCH_DIR",
            ];
            quirks.clang_flag_prefix = Some("");
        },
    },
];

#[cfg(test)]
mod tests {
    use crate::backend::{Backend, Class, Identity, Quirks, Vendor};

    const POCL: &str = "Portable Computing Language";

    fn opencl(platform: &str, version: &str, class: Class) -> Quirks {
        Quirks::of(&Identity {
            backend: Backend::OpenCl,
            platform,
            version,
            vendor: Vendor(0),
            name: "",
            class,
        })
    }

    #[test]
    fn each_release_of_pocl_gets_only_its_own_workarounds() {
        for (version, expected) in [
            ("OpenCL 1.2 pocl 1.8  Linux", [true, true, false]),
            ("OpenCL 3.0 PoCL 3.1+debian  Linux", [true, true, false]),
            ("OpenCL 3.0 PoCL 6.0  Linux, Release", [false, true, false]),
            ("OpenCL 3.0 PoCL 7.1  Linux, Release", [false, false, true]),
            ("OpenCL 3.0", [true; 3]),
        ] {
            let quirks = opencl(POCL, version, Class::Cpu);
            let found = [
                quirks.splits_include_folders,
                quirks.misplaces_aligned_structs,
                quirks.repeats_loads,
            ];
            assert_eq!(found, expected, "{version}");
        }
    }

    #[test]
    fn a_driver_is_flushed_unless_it_is_known_to_start_work() {
        for (platform, class, expected) in [
            ("Apple", Class::Gpu, true),
            ("AMD Accelerated Parallel Processing", Class::Gpu, true),
            ("Intel(R) OpenCL Graphics", Class::Gpu, true),
            ("Intel(R) OpenCL", Class::Gpu, true),
            ("rusticl", Class::Cpu, true),
            ("Intel(R) OpenCL", Class::Cpu, false),
            (POCL, Class::Cpu, false),
            ("Oclgrind", Class::Gpu, false),
            ("NVIDIA CUDA", Class::Gpu, cfg!(windows)),
        ] {
            let quirks = opencl(platform, "OpenCL 3.0", class);
            assert_eq!(quirks.needs_flush, expected, "{platform}, {class:?}");
        }
    }

    #[test]
    fn cuda_has_the_assemblers_faults_and_none_of_opencls_rules() {
        let cuda = Quirks::of(&Identity {
            backend: Backend::Cuda,
            platform: "",
            version: "",
            vendor: Vendor::NVIDIA,
            name: "NVIDIA H200",
            class: Class::Gpu,
        });
        let expected = Quirks {
            needs_flush: cfg!(windows),
            assembles_ptx: true,
            has_slow_front_end: true,
            unit_width: Some(128),
            starts_groups_in_order: true,
            ..Quirks::default()
        };
        assert_eq!(cuda, expected);
        assert!(opencl("NVIDIA CUDA", "OpenCL 3.0", Class::Gpu).assembles_ptx);
    }
}
