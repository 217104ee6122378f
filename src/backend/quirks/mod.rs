//! The ways in which drivers differ, as data.
//!
//! The rest of the crate asks a device's [`Quirks`] what to do, and never asks which driver it has.
//! The table in `table.rs` is the only place that knows drivers by name. `docs/drivers.md` explains
//! how each fault is worked round.

mod table;

use super::{Backend, Class};

/// The name of the marker in a binary whose kernels were inlined to work round
/// [`Quirks::misplaces_aligned_structs`].
pub(crate) const INLINED_MARKER: &str = "devcopy_inlined";

/// What the crate must do differently for one device. The default needs no special treatment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    // Queues and memory.
    /// Queued commands may not start until the queue is flushed. Both specifications allow that.
    pub needs_flush: bool,
    /// The host writes to a buffer object faster than to memory that has an address.
    pub writes_objects_fastest: bool,
    /// Two queues must not write one allocation at the same time, even in disjoint parts.
    pub forbids_concurrent_writes: bool,
    /// A launch takes longer for each SVM allocation that its kernel can reach.
    pub charges_for_each_allocation: bool,
    /// On Linux, freeing SVM gives up its addresses while the driver still has host pages there.
    pub unmaps_svm_too_early: bool,
    /// Two threads must not call the driver at the same time.
    pub is_single_threaded: bool,

    // Ranking and limits.
    /// The device is a simulator, whatever type it reports.
    pub is_simulator: bool,
    /// How many floats one compute unit of a GPU works on at once, where that is known.
    pub unit_width: Option<usize>,
    /// Groups start in the order of their numbers, and one that has started makes progress. So a
    /// group may wait for an earlier group.
    pub starts_groups_in_order: bool,
    /// A range has fewer than 2³² work-items along each axis.
    pub has_32_bit_ranges: bool,
    /// A global offset may reach the kernel as a signed number of 32 bits.
    pub has_32_bit_offsets: bool,
    /// The driver gives the same size of private memory for every kernel.
    pub misreports_private_memory: bool,
    /// The private memory of a whole group lies on one thread's stack, and nothing checks that it
    /// fits.
    pub stacks_private_memory: bool,
    /// Groups run on the caller's thread or another library's, whose stack size cannot be known.
    pub borrows_threads: bool,
    /// The bytes of private memory that a kernel can have, where the driver fixes its stack size.
    pub fixed_stack_bytes: Option<usize>,

    // Building.
    /// Reading a source is a large part of building it, so a check is worth adding to the build
    /// itself, although a build with a wrong guess in its check must be repeated.
    pub has_slow_front_end: bool,
    /// The compiler ignores `#line`, and its log counts lines from the top of a file of this name.
    pub log_file_name: Option<&'static str>,
    /// With `-cl-kernel-arg-info`, a kernel without parameters makes the compiler write invalid
    /// PTX. The build then fails with these words.
    pub argument_info_failure: Option<&'static str>,
    /// The lines of a log that start with one of these say nothing about the source.
    pub log_chatter: &'static [&'static str],
    /// The compiler is a Clang that prints to stderr and optimises even without linking. A flag
    /// that follows this text reaches Clang's front end.
    pub clang_flag_prefix: Option<&'static str>,
    /// The compiler prints the number of its warnings on stderr, and no flag stops that.
    pub always_counts_warnings: bool,
    /// An invalid option is reported as a failed build with these words, and is not named.
    pub bad_option_log: Option<&'static str>,
    /// The name of an include folder ends at its first space, even in quotes.
    pub splits_include_folders: bool,
    /// OpenCL C 1.2 has no image functions unless a macro of OpenCL C 3.0 is defined.
    pub hides_image_functions: bool,
    /// A kernel that has the name of a built-in function gets a prefix.
    pub renames_builtins: bool,
    /// The longest symbol of a kernel. The driver names files after kernels, and ends the process
    /// if it cannot make one.
    pub max_symbol_bytes: Option<usize>,
    /// When the driver runs a program's constructors in this process, although nothing is launched.
    pub constructors: Constructors,

    // The cache on disk.
    /// The programs whose code is kept, besides their reports.
    pub cached_code: CachedCode,
    /// The starts of the names of the environment variables that can change what an OpenCL driver
    /// compiles.
    pub compiler_variables: &'static [&'static str],

    // Correct kernels that would give wrong results or crash.
    /// Programs go through NVIDIA's assembler, which gets some PTX wrong.
    pub assembles_ptx: bool,
    /// A struct parameter that is aligned to more than 16 bytes is misplaced, unless the kernel is
    /// inlined.
    pub misplaces_aligned_structs: bool,
    /// Asking for a program's binary can crash while another thread or process builds or launches
    /// an equal program. The driver then packs a folder of its own cache whose files are changing.
    pub packs_shared_folder: bool,
    /// A launch crashes if its only memory object is an image over a buffer.
    pub crashes_on_lone_buffer_image: bool,
    /// The library lacks `get_image_width` for an image over a buffer, and the launch of a kernel
    /// that calls it ends the process.
    pub lacks_buffer_image_width: bool,
    /// An image or a sampler is recognised by the name of its type. Under a typedef, the kernel
    /// gets a wrong one or crashes.
    pub misses_handle_typedefs: bool,
    /// An image over SVM is made without complaint, but its launch fails, and may lose the context.
    pub fails_on_images_of_svm: bool,
    /// An image over a sub-buffer is not known to work. PoCL refuses one, and Mesa ignores the
    /// offset.
    pub lacks_images_of_sub_buffers: bool,
    /// A member of a packed struct parameter is read from the aligned address below it.
    pub misreads_packed_parameters: bool,
    /// A load may be repeated after a barrier or a loop, although the memory has changed in
    /// between.
    pub repeats_loads: bool,
    /// OpenCL C 2.0 builds with variables in global memory, but each kernel, and each size of
    /// group, gets a copy of its own.
    pub copies_variables: bool,
    /// In OpenCL C 2.0, any program-scope data in global memory ends the process during the build.
    pub crashes_on_variables: bool,
    /// The optimiser drops the rounding of an integer that is cast to a float and back. It also
    /// simplifies arithmetic with a zero as if there were no NaN and no -0.
    pub folds_inexactly: bool,
    /// The code generator crashes on a choice between an 8-bit value and a constant.
    pub crashes_on_byte_choices: bool,
    /// The device stops at intrinsics that its own optimiser makes, such as saturating subtraction.
    pub stops_at_own_intrinsics: bool,
}

/// The programs whose code the cache on disk keeps. The others are left to the driver's own cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CachedCode {
    #[default]
    All,
    /// Only a short source with one functor kernel and no variables. The driver compiles every
    /// kernel to give a binary, which pays only where a hit in its own cache takes a good part of a
    /// build.
    SmallFunctors,
    None,
}

/// When a driver runs the code that a library would run as it is loaded, before any launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Constructors {
    #[default]
    NeverRun,
    /// They run when the program's first kernel is made. Asking for the binary runs nothing.
    RunForKernel,
    /// They run when a linked program is asked for its binary.
    RunForBinary,
}

impl Quirks {
    /// Looks `device` up in the table.
    pub fn of(device: &Identity<'_>) -> Self {
        let mut quirks = Self::default();
        for row in table::ROWS.iter().filter(|row| row.matches(device)) {
            (row.set)(&mut quirks);
        }
        quirks
    }

    /// How many floats a compute unit of a device of `class` works on at once.
    ///
    /// Both back ends ask here, so that a card ranks alike in both.
    pub fn floats_per_unit(&self, class: Class) -> usize {
        const USUAL_FOR_A_GPU: usize = 32;
        match class {
            Class::Gpu => self.unit_width.unwrap_or(USUAL_FOR_A_GPU),
            _ => 1,
        }
    }
}

/// What a driver says about itself and a device. The table is matched against this.
pub(crate) struct Identity<'a> {
    pub backend: Backend,
    /// The name of the OpenCL platform. Empty on CUDA.
    pub platform: &'a str,
    /// The version text of the OpenCL platform. Empty on CUDA.
    pub version: &'a str,
    pub vendor: Vendor,
    /// The name of the device.
    pub name: &'a str,
    pub class: Class,
}

/// A vendor's number on the PCI bus.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Vendor(pub u32);

impl Vendor {
    pub const AMD: Self = Self(0x1002);
    pub const INTEL: Self = Self(0x8086);
    pub const NVIDIA: Self = Self(0x10de);
}

/// One row of the table: the devices that it applies to, and the quirks that they have.
struct Row {
    /// A device must meet all of these conditions.
    when: &'static [Condition],
    set: fn(&mut Quirks),
}

impl Row {
    fn matches(&self, device: &Identity<'_>) -> bool {
        self.when.iter().all(|condition| condition.holds(device))
    }
}

#[derive(Clone, Copy)]
enum Condition {
    Backend(Backend),
    /// The platform has exactly this name.
    Platform(&'static str),
    PlatformStartsWith(&'static str),
    Vendor(Vendor),
    Class(Class),
    /// The device's name starts with one of these.
    NameStartsWith(&'static [&'static str]),
    /// The major version that follows the word in the version text is less than the number.
    Before(&'static str, u32),
    /// The major version that follows the word in the version text is at least the number.
    Since(&'static str, u32),
}

impl Condition {
    /// A version that cannot be read meets every condition on versions, so that such a driver gets
    /// the workarounds of all its releases.
    fn holds(self, device: &Identity<'_>) -> bool {
        let major = |word| major_version(device.version, word);
        match self {
            Self::Backend(backend) => device.backend == backend,
            Self::Platform(name) => device.platform == name,
            Self::PlatformStartsWith(start) => device.platform.starts_with(start),
            Self::Vendor(vendor) => device.vendor == vendor,
            Self::Class(class) => device.class == class,
            Self::NameStartsWith(starts) => {
                starts.iter().any(|start| device.name.starts_with(start))
            }
            Self::Before(word, release) => major(word).is_none_or(|major| major < release),
            Self::Since(word, release) => major(word).is_none_or(|major| major >= release),
        }
    }
}

/// The major version after `word`, in any case: 7 for `PoCL` in `OpenCL 3.0 PoCL 7.1  Linux`.
fn major_version(version: &str, word: &str) -> Option<u32> {
    let mut from_word = version
        .split(' ')
        .skip_while(|other| !other.eq_ignore_ascii_case(word));
    from_word.nth(1)?.split('.').next()?.parse().ok()
}
