//! Where a driver departs from the specification, as data. `docs/drivers.md` explains each answer.

/// The name of an empty kernel that marks a binary whose kernels are inlined, which works round
/// [`Quirks::misplaces_aligned_structs`].
pub(crate) const INLINED_MARKER: &str = "devcopy_inlined";

/// What the rest of the crate must do differently for one driver. The default is a driver without
/// surprises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    not(feature = "opencl"),
    allow(dead_code, reason = "most of these are OpenCL's")
)]
pub(crate) struct Quirks {
    /// Queued commands may not start until the queue is flushed. Both specifications allow that.
    pub needs_flush: bool,
    /// Programs go through NVIDIA's assembler, which gets some PTX wrong.
    pub assembles_ptx: bool,
    /// The private memory of a whole group lies on one thread's stack, and nothing checks that it
    /// fits.
    pub stacks_private_memory: bool,
    /// A struct parameter that is aligned to more than 16 bytes is misplaced, unless the kernel is
    /// inlined.
    pub misplaces_aligned_structs: bool,
    /// A load may be repeated after a barrier or a loop, although the memory has changed in
    /// between.
    pub repeats_loads: bool,
    /// The name of an include folder ends at its first space, even in quotes.
    pub splits_include_folders: bool,
    /// OpenCL C 1.2 has no image functions without a macro of OpenCL C 3.0.
    pub hides_image_functions: bool,
    /// A kernel with the name of a built-in function gets a prefix.
    pub renames_builtins: bool,
    /// The optimiser drops the rounding of an integer that becomes a float and an integer again,
    /// and simplifies arithmetic with a zero as if there were no NaN and no -0.
    pub folds_inexactly: bool,
    /// The code generator crashes on a choice between an 8-bit value and a constant.
    pub crashes_on_byte_choices: bool,
    /// A member of a packed struct parameter is read from the aligned address below it.
    pub misreads_packed_parameters: bool,
    /// The device stops at intrinsics that its own optimiser makes, such as saturating subtraction.
    pub stops_at_own_intrinsics: bool,
    /// The host writes to a buffer object faster than to memory that has an address.
    pub writes_objects_fastest: bool,
    /// Two queues must not write one allocation at the same time, even in disjoint parts.
    pub forbids_concurrent_writes: bool,
}

impl Quirks {
    /// The quirks of NVIDIA's driver, through CUDA and OpenCL alike.
    #[cfg(any(feature = "opencl", feature = "cuda"))]
    pub fn of_nvidia() -> Self {
        // Windows' display driver model collects commands into batches.
        Self {
            needs_flush: cfg!(windows),
            assembles_ptx: true,
            ..Self::default()
        }
    }

    /// The quirks of an OpenCL device, given its platform's name and version.
    #[cfg(feature = "opencl")]
    pub fn of_opencl(platform: &str, version: &str, class: super::Class) -> Self {
        use super::Class;

        let is_cpu = class == Class::Cpu;
        let own = match platform {
            "Portable Computing Language" => {
                let major = pocl_major(version);
                // A version that cannot be read gets the answers of all versions.
                let is_before = |release| major.is_none_or(|major| major < release);
                let is_since = |release| major.is_none_or(|major| major >= release);
                Self {
                    stacks_private_memory: is_cpu,
                    misplaces_aligned_structs: is_cpu && is_before(7),
                    repeats_loads: is_cpu && is_since(7),
                    splits_include_folders: is_before(5),
                    hides_image_functions: true,
                    renames_builtins: true,
                    ..Self::default()
                }
            }
            "NVIDIA CUDA" => Self::of_nvidia(),
            "rusticl" => Self {
                needs_flush: true,
                folds_inexactly: true,
                crashes_on_byte_choices: is_cpu,
                misreads_packed_parameters: is_cpu,
                ..Self::default()
            },
            "Intel(R) OpenCL" if is_cpu => Self::default(),
            // Oclgrind's flush runs the work on the calling thread, so every launch would block.
            _ => Self {
                needs_flush: class != Class::Simulator,
                stops_at_own_intrinsics: class == Class::Simulator,
                ..Self::default()
            },
        };
        Self {
            writes_objects_fastest: true,
            forbids_concurrent_writes: true,
            ..own
        }
    }
}

/// Reads the 3 of `OpenCL 3.0 PoCL 3.1+debian  Linux`.
#[cfg(feature = "opencl")]
fn pocl_major(version: &str) -> Option<u32> {
    let mut words = version
        .split(' ')
        .skip_while(|word| !word.eq_ignore_ascii_case("pocl"));
    words.nth(1)?.split('.').next()?.parse().ok()
}

#[cfg(all(test, feature = "opencl"))]
mod tests {
    use super::Quirks;
    use crate::backend::Class;

    #[test]
    fn each_release_of_pocl_gets_only_its_own_answers() {
        let answers = |version| {
            let quirks = Quirks::of_opencl("Portable Computing Language", version, Class::Cpu);
            [
                quirks.splits_include_folders,
                quirks.misplaces_aligned_structs,
                quirks.repeats_loads,
            ]
        };
        assert_eq!(answers("OpenCL 1.2 pocl 1.8  Linux"), [true, true, false]);
        assert_eq!(
            answers("OpenCL 3.0 PoCL 3.1+debian  Linux, None+Asserts"),
            [true, true, false]
        );
        assert_eq!(
            answers("OpenCL 3.0 PoCL 6.0  Linux, Release"),
            [false, true, false]
        );
        assert_eq!(
            answers("OpenCL 3.0 PoCL 7.1  Linux, Release"),
            [false, false, true]
        );
        assert_eq!(answers("OpenCL 3.0"), [true; 3]);
    }

    #[test]
    fn a_driver_that_is_not_known_to_start_work_is_flushed() {
        for platform in [
            "Apple",
            "AMD Accelerated Parallel Processing",
            "Intel(R) OpenCL Graphics",
        ] {
            assert!(
                Quirks::of_opencl(platform, "OpenCL 3.0", Class::Gpu).needs_flush,
                "{platform}"
            );
        }
    }
}
