//! Writes the text that goes before the source of a functor kernel.
//!
//! The text holds the prelude, the functor's types, and the macros that a kernel uses. Of these,
//! `DEVCOPY_KERNEL(name)` expands to the head of the kernel, and `DEVCOPY_FUNCTOR(f)` binds `f` to
//! the functor.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Formatter};

use super::quiet::without_warnings;
use super::signature::group_attribute;
use super::{Declarations, Dialect, aliases, code};
use crate::layout::Layout;

/// The end of every symbol that `DEVCOPY_KERNEL` makes. A load looks for a symbol with this end, so
/// it can only find a kernel that has the generated parameters.
pub(crate) const SUFFIX: &str = "_devcopy";

/// The suffix with which a profiler can tell one source's kernels for different functors apart.
pub(crate) fn suffix_for(functor: &Layout) -> String {
    format!("_{}{SUFFIX}", super::label::label(functor))
}

/// The alignment of the group memory that is sized at launch.
pub(crate) const GROUP_ALIGN: usize = 128;

/// C only warns of a pointer to the wrong struct, which then reads another layout. These lines make
/// that an error in the user's source, as it is in CUDA C++.
const STRICT_POINTERS: &str = "\
#pragma clang diagnostic error \"-Wincompatible-pointer-types\"
#pragma clang diagnostic warning \"-Wincompatible-pointer-types-discards-qualifiers\"
";

/// The C function that turns an offset inside the functor back into a pointer.
///
/// The buffer is null if the view is empty, or belongs to a variant that the value does not have.
const REBUILD_FUNCTION: &str = "\
typedef struct __attribute__((packed, may_alias)) \
{ union { ulong offset; __global uchar *ptr; } as; } devcopy_slot;
static inline void devcopy_rebuild(__private uchar *at, __global uchar *buffer) {
    __private devcopy_slot *slot = (__private devcopy_slot *)at;
    if (buffer) slot->as.ptr = buffer + slot->as.offset;
}
";

/// Makes a CUDA kernel wait until the kernel ahead of it has ended, and its writes are visible.
///
/// A kernel that starts with this wait may be launched before the kernel ahead has ended. In any
/// other launch the wait does nothing.
const WAIT_MACRO: &str = "\
#if __CUDA_ARCH__ >= 900
#define DEVCOPY_WAIT asm volatile(\"griddepcontrol.wait;\" ::: \"memory\")
#else
#define DEVCOPY_WAIT (void)0
#endif
";

/// The choices that shape the entry of a functor kernel. `Display` writes the C text.
///
/// The kernel's parameters are, in order:
///
/// 1. The functor, or a pointer to it.
/// 2. One 64-bit extent for each dimension of the range.
/// 3. One buffer for each of `rebuilt`.
/// 4. The buffer for reports, if the kernel makes any.
/// 5. On OpenCL, the group memory, if the functor holds any.
pub(crate) struct Entry<'a> {
    pub dialect: Dialect,
    pub functor: &'static Layout,
    /// What `DEVCOPY_KERNEL` appends to a kernel's name. It ends in [`SUFFIX`].
    pub suffix: &'a str,
    /// Whether the kernel receives a pointer to the functor, and not the functor itself.
    pub staged: bool,
    pub dimensions: usize,
    /// The size of a group, if it is fixed.
    pub group: Option<[usize; 3]>,
    /// The offsets of the functor's pointers, on a device without addresses. Each of these fields
    /// arrives as an offset into a buffer, and the kernel rebuilds the pointer.
    pub rebuilt: &'a [usize],
    /// Whether to declare the [`aliases`] for generic types and parameters.
    pub aliases: bool,
    /// Whether the host may launch a range as rows of groups, because the range has too many groups
    /// along its second or third axis. `fold.cu` undoes that.
    pub folds_range: bool,
    /// Whether the kernel gets the buffer `devcopy_reports`, which the host reads after a launch.
    pub reports: bool,
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let definitions = Definitions(self).to_string();
        f.write_str(&without_warnings(self.dialect, &definitions))?;
        f.write_str(self.dialect.pick(STRICT_POINTERS, ""))
    }
}

/// Writes everything that an [`Entry`] defines.
struct Definitions<'a>(&'a Entry<'a>);

impl fmt::Display for Definitions<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.write_definitions(f)
    }
}

impl Entry<'_> {
    /// Puts the device code that `source` calls in front of it.
    ///
    /// If there is such code, the aliases move from the entry to the place between the code and the
    /// source, because their macros must not reach the code of other types.
    pub fn link<'s>(&mut self, source: &'s str) -> Cow<'s, str> {
        let declarations = self.declarations();
        let Some(linked) = code::link(&declarations, self.functor, source) else {
            return source.into();
        };
        self.aliases = false;
        let mut names = String::new();
        aliases::write(&mut names, &declarations, self.functor).expect("a string takes any text");
        let names = without_warnings(self.dialect, &names);
        let code::Linked { code, source } = linked;
        format!("{code}{names}#line 1 \"source\"\n{source}").into()
    }

    fn declarations(&self) -> Declarations {
        Declarations::new(self.dialect, &code::roots(self.functor))
    }

    fn write_definitions(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self.dialect {
            Dialect::OpenCl => include_str!("prelude.cl"),
            Dialect::Cuda => include_str!("prelude.cu"),
        })?;
        let declarations = self.declarations();
        let functor = declarations.declarator(self.functor, "devcopy_functor");
        writeln!(f, "{declarations}\ntypedef {functor};")?;
        if !self.rebuilt.is_empty() {
            f.write_str(REBUILD_FUNCTION)?;
        }
        self.write_range_macros(f)?;
        self.write_barrier_macro(f)?;
        if self.folds_range {
            f.write_str(include_str!("fold.cu"))?;
        }
        if self.reports {
            f.write_str("#define DEVCOPY_REPORTS\n")?;
        }
        self.write_twin(f)?;
        if self.functor.holds.group_memory {
            self.write_group_memory(f)?;
        }
        self.write_kernel_macro(f)?;
        self.write_functor_macro(f)?;
        if self.aliases {
            aliases::write(f, &declarations, self.functor)?;
        }
        Ok(())
    }

    /// Defines `range_size(d)` and `in_range()`.
    fn write_range_macros(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let extents: String = (0..self.dimensions)
            .map(|axis| format!("(d) == {axis} ? devcopy_range{axis} : "))
            .collect();
        writeln!(f, "#define range_size(d) ({extents}1)")?;
        let bounds: Vec<_> = (0..self.dimensions)
            .map(|axis| format!("global_id({axis}) < devcopy_range{axis}"))
            .collect();
        let bounds = bounds.join(" && ");
        if self.dialect == Dialect::OpenCl {
            return writeln!(f, "#define in_range() ({bounds})");
        }
        // `cuda/std` declares a function `in_range(value)`, which the macro must leave alone. Only
        // an empty list of arguments lets the comma appear, which makes the bounds come third.
        writeln!(
            f,
            "#define DEVCOPY_COMMA() ,\n\
             #define DEVCOPY_THIRD(a, b, c, ...) c\n\
             #define DEVCOPY_PICK(...) DEVCOPY_THIRD(__VA_ARGS__)\n\
             #define in_range(...) \
             DEVCOPY_PICK(DEVCOPY_COMMA __VA_ARGS__ (), ({bounds}), in_range(__VA_ARGS__), 0)"
        )
    }

    /// Defines `group_barrier()`, and the macro that the sub-group functions of `math.h` test.
    ///
    /// Without a fixed group size, the work-items beyond the range return at once and would never
    /// reach a barrier. Using the macro is then a compile error.
    fn write_barrier_macro(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let barrier = match self.group {
            Some(_) => "devcopy_barrier()",
            None => {
                "DEVCOPY_ASSERT(0, \
                 \"group_barrier() needs a fixed group size: load with Options::group\")"
            }
        };
        let is_fixed = u8::from(self.group.is_some());
        writeln!(f, "#define DEVCOPY_WHOLE_GROUPS {is_fixed}")?;
        writeln!(f, "#define group_barrier() do {{ {barrier}; }} while (0)")
    }

    /// Defines `devcopy_twin`, the type that carries the functor as a parameter.
    ///
    /// OpenCL forbids pointers in a struct that is passed by value, so there the twin is a struct
    /// of plain integers with the functor's size and alignment. It uses 64-bit words where it can,
    /// because Intel's GPU compiler spends a register on each element, and Mesa's compile time is
    /// quadratic in the number of elements.
    fn write_twin(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.dialect == Dialect::Cuda {
            return writeln!(f, "struct devcopy_twin {{ devcopy_functor value; }};");
        }
        let size = self.functor.size.max(1);
        let align = self.functor.align;
        let packed = if align < 8 { "packed, " } else { "" };
        let attributes = format!("__attribute__(({packed}aligned({align})))");
        write!(f, "typedef struct {attributes} {{")?;
        for (member, len) in [("ulong words", size / 8), ("uchar rest", size % 8)] {
            if len > 0 {
                write!(f, " {member}[{len}];")?;
            }
        }
        writeln!(f, " }} devcopy_twin;")
    }

    /// Defines `group_ptr(field)`. On CUDA this also declares the memory that it points into.
    fn write_group_memory(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.dialect == Dialect::Cuda {
            let alignment = format!("__align__({GROUP_ALIGN})");
            writeln!(f, "extern __shared__ {alignment} uchar devcopy_group[];")?;
        }
        let pointer_type = "DEVCOPY_TYPEOF((field).at.type + 0)";
        let address = "(DEVCOPY_LOCAL uchar *)devcopy_group + (field).at.offset";
        writeln!(f, "#define group_ptr(field) (({pointer_type})({address}))")
    }

    /// Defines `DEVCOPY_KERNEL(name)`.
    fn write_kernel_macro(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let keyword = self.dialect.kernel_keyword();
        let attribute = group_attribute(self.dialect, self.group);
        let parameters = self.parameter_list();
        let suffix = self.suffix;
        writeln!(
            f,
            "#define DEVCOPY_KERNEL(name) {keyword} {attribute}void name##{suffix}({parameters})"
        )
    }

    fn parameter_list(&self) -> String {
        let mut list = String::from(match (self.dialect, self.staged) {
            (Dialect::OpenCl, false) => "const devcopy_twin devcopy_arg",
            (Dialect::OpenCl, true) => "__global const devcopy_twin *restrict devcopy_arg",
            (Dialect::Cuda, false) => "const DEVCOPY_IN_PLACE devcopy_twin devcopy_arg",
            (Dialect::Cuda, true) => "const devcopy_twin *__restrict__ devcopy_arg",
        });
        for axis in 0..self.dimensions {
            list += &format!(", const ulong devcopy_range{axis}");
        }
        for offset in self.rebuilt {
            list += &format!(", __global uchar *devcopy_buffer{offset}");
        }
        if self.reports {
            list += ", DEVCOPY_GLOBAL ulong *devcopy_reports";
        }
        if self.dialect == Dialect::OpenCl && self.functor.holds.group_memory {
            list += ", __local ulong16 *devcopy_group";
        }
        list
    }

    /// Defines `DEVCOPY_FUNCTOR(f)`, and `DEVCOPY_ARG` as the address space that `f` points into.
    fn write_functor_macro(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Rebuilding pointers takes a private copy of the functor.
        let is_copied = !self.rebuilt.is_empty();
        let space = match self.dialect {
            Dialect::OpenCl if self.staged && !is_copied => "__global",
            Dialect::OpenCl => "__private",
            Dialect::Cuda => "",
        };
        writeln!(f, "#define DEVCOPY_ARG {space}")?;
        // A staged functor is read through a `__restrict__` pointer, whose loads could pass a wait.
        let waits = self.dialect == Dialect::Cuda && !self.staged;
        if waits {
            f.write_str(WAIT_MACRO)?;
        }
        writeln!(f, "#define DEVCOPY_FUNCTOR(f) \\")?;
        if waits {
            writeln!(f, "    DEVCOPY_WAIT; \\")?;
        }
        if self.folds_range {
            writeln!(f, "    DEVCOPY_UNFOLD; \\")?;
        }
        let mut address = if self.staged {
            "devcopy_arg"
        } else {
            "&devcopy_arg"
        };
        if is_copied {
            writeln!(f, "    devcopy_twin devcopy_copy = *{address}; \\")?;
            for offset in self.rebuilt {
                let field = format!("(__private uchar *)&devcopy_copy + {offset}");
                let buffer = format!("devcopy_buffer{offset}");
                writeln!(f, "    devcopy_rebuild({field}, {buffer}); \\")?;
            }
            address = "&devcopy_copy";
        }
        let pointer = "DEVCOPY_ARG const devcopy_functor *";
        write!(f, "    {pointer}const f = ({pointer}){address}; (void)f")?;
        // A parameter that is never used could cause a warning in the user's own lines.
        if self.functor.holds.group_memory {
            write!(f, "; (void)devcopy_group")?;
        }
        match self.group {
            Some(_) => writeln!(f, "; (void)range_size(0)"),
            None => writeln!(f, "; if (!in_range()) return"),
        }
    }
}
