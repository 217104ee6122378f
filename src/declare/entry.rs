//! The text that goes before a functor kernel's source: prelude, types and the entry macros.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Formatter};

use super::{Declarations, Dialect, names};
use crate::layout::{Argument, Kind, Layout};

/// What `DEVCOPY_KERNEL` appends to a name. Only a kernel with our parameters can then be found.
pub(crate) const SUFFIX: &str = "_devcopy";

/// The alignment of the group memory that is sized at launch.
pub(crate) const GROUP_ALIGN: usize = 128;

/// The shape of a functor kernel's entry. `Display` writes its C.
///
/// The parameters are the functor, one 64-bit extent for each dimension, one buffer for each of
/// `rebuilt`, and on OpenCL the group memory if the functor holds any.
pub(crate) struct Entry<'a> {
    pub dialect: Dialect,
    pub functor: &'static Layout,
    /// Whether the functor's parameter is a pointer to it.
    pub staged: bool,
    pub dimensions: usize,
    pub group: Option<[usize; 3]>,
    /// On a device without addresses, the offsets of the functor's pointers. Each holds an offset
    /// into a buffer that travels as a parameter of its own.
    pub rebuilt: &'a [usize],
    /// Whether the names of generic types and parameters are declared.
    pub aliases: bool,
    /// Whether a range with too many groups along a later axis comes as rows of groups. See
    /// `fold.cu`.
    pub folds_range: bool,
}

impl Entry<'_> {
    /// Lets the body name the functor's generic parameters, and generic types by their bare names.
    fn write_generics(&self, f: &mut Formatter<'_>, declarations: &Declarations) -> fmt::Result {
        let mut instantiations = BTreeMap::<_, Vec<_>>::new();
        for &layout in &declarations.types {
            if let Kind::Struct { name, .. } = layout.kind {
                instantiations
                    .entry(names::identifier(name.base))
                    .or_default()
                    .push(layout);
            }
        }
        let params = if let Kind::Struct { name, .. } = self.functor.kind {
            name.params
        } else {
            &[]
        };
        for param in params {
            instantiations.remove(&names::identifier(param.name));
        }
        for (base, layouts) in instantiations {
            if let ([only], false) = (&layouts[..], declarations.scope.contains(&base)) {
                writeln!(f, "typedef {} {base};", declarations.name(only))?;
            }
        }

        let Kind::Struct { name, .. } = self.functor.kind else {
            return Ok(());
        };
        writeln!(f, "#define DEVCOPY_FOR_{} 1", names::identifier(name.base))?;
        if !name.params.is_empty() {
            writeln!(
                f,
                "#define DEVCOPY_FOR_{} 1",
                declarations.name(self.functor)
            )?;
        }
        for param in name.params {
            let name = names::identifier(param.name);
            match param.argument {
                Argument::Const(value) => {
                    let suffix = if value > i64::MAX.into() { "u" } else { "" };
                    writeln!(f, "#define {name} ({value}{suffix})")?;
                }
                Argument::Type(wanted) => {
                    let mut known = declarations.types.iter().chain(Layout::SCALARS);
                    if let Some(layout) = known.find(|layout| layout.identity.id() == wanted.id()) {
                        // Only a macro can hide a type of the same name, and it renames members
                        // too.
                        if declarations.scope.contains(&name) {
                            writeln!(
                                f,
                                "typedef {};",
                                declarations.declarator(layout, &format!("devcopy_param_{name}"))
                            )?;
                            writeln!(f, "#define {name} devcopy_param_{name}")?;
                        } else {
                            writeln!(f, "typedef {};", declarations.declarator(layout, &name))?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn write_range(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let axes = || 0..self.dimensions;
        let extents: String = axes()
            .map(|axis| format!("(d) == {axis} ? devcopy_range{axis} : "))
            .collect();
        writeln!(f, "#define range_size(d) ({extents}1)")?;
        let inside: Vec<_> = axes()
            .map(|axis| format!("global_id({axis}) < devcopy_range{axis}"))
            .collect();
        writeln!(f, "#define in_range() ({})", inside.join(" && "))?;
        // Without a fixed group size the surplus work-items return at once, and would miss a
        // barrier.
        let barrier = match self.group {
            Some(_) => "devcopy_barrier()",
            None => {
                "DEVCOPY_ASSERT(0, \"group_barrier() needs a fixed group size: load with Options::group\")"
            }
        };
        writeln!(f, "#define group_barrier() do {{ {barrier}; }} while (0)")
    }

    /// A by-value OpenCL struct may hold no pointers, so the functor travels as a twin of its size
    /// and alignment.
    ///
    /// The twin is made of words: Intel's GPU compiler spends a register on each element, and
    /// Mesa's takes time that is quadratic in their number.
    fn write_twin(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let size = self.functor.size.max(1);
        let align = self.functor.align;
        let packed = if align < 8 { "packed, " } else { "" };
        write!(
            f,
            "typedef struct __attribute__(({packed}aligned({align}))) {{"
        )?;
        for (member, len) in [("ulong words", size / 8), ("uchar rest", size % 8)] {
            if len > 0 {
                write!(f, " {member}[{len}];")?;
            }
        }
        writeln!(f, " }} devcopy_twin;")
    }

    fn write_header(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut parameters = String::from(match (self.dialect, self.staged) {
            (Dialect::OpenCl, false) => "const devcopy_twin devcopy_arg",
            (Dialect::OpenCl, true) => "__global const devcopy_twin *restrict devcopy_arg",
            (Dialect::Cuda, false) => "const DEVCOPY_IN_PLACE devcopy_twin devcopy_arg",
            (Dialect::Cuda, true) => "const devcopy_twin *__restrict__ devcopy_arg",
        });
        parameters
            .extend((0..self.dimensions).map(|axis| format!(", const ulong devcopy_range{axis}")));
        parameters.extend(
            self.rebuilt
                .iter()
                .map(|at| format!(", __global uchar *devcopy_buffer{at}")),
        );

        match self.dialect {
            Dialect::OpenCl => self.write_twin(f)?,
            Dialect::Cuda => writeln!(f, "struct devcopy_twin {{ devcopy_functor value; }};")?,
        }
        if self.functor.holds.group_memory {
            match self.dialect {
                Dialect::OpenCl => parameters += ", __local ulong16 *devcopy_group",
                Dialect::Cuda => writeln!(
                    f,
                    "extern __shared__ __align__({GROUP_ALIGN}) uchar devcopy_group[];"
                )?,
            }
            let address = "(DEVCOPY_LOCAL uchar *)devcopy_group + (field).at.offset";
            writeln!(
                f,
                "#define group_ptr(field) ((DEVCOPY_TYPEOF((field).at.type + 0))({address}))"
            )?;
        }
        let bounds = match (self.dialect, self.group) {
            (_, None) => String::new(),
            (Dialect::OpenCl, Some([x, y, z])) => {
                format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) ")
            }
            (Dialect::Cuda, Some([x, y, z])) => format!("__launch_bounds__({}) ", x * y * z),
        };
        let kernel = self.dialect.pick("__kernel", "extern \"C\" __global__");
        writeln!(
            f,
            "#define DEVCOPY_KERNEL(name) {kernel} {bounds}void name##{SUFFIX}({parameters})"
        )
    }

    fn write_binding(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let in_global = self.staged && self.rebuilt.is_empty();
        let space = self
            .dialect
            .pick(if in_global { "__global" } else { "__private" }, "");
        writeln!(f, "#define DEVCOPY_ARG {space}")?;
        writeln!(f, "#define DEVCOPY_FUNCTOR(f) \\")?;
        if self.folds_range {
            writeln!(f, "    DEVCOPY_UNFOLD; \\")?;
        }
        let mut address = if self.staged {
            "devcopy_arg"
        } else {
            "&devcopy_arg"
        };
        if !self.rebuilt.is_empty() {
            writeln!(f, "    devcopy_twin devcopy_copy = *{address}; \\")?;
            for at in self.rebuilt {
                writeln!(
                    f,
                    "    devcopy_rebuild((__private uchar *)&devcopy_copy + {at}, devcopy_buffer{at}); \\"
                )?;
            }
            address = "&devcopy_copy";
        }
        let pointer = "DEVCOPY_ARG const devcopy_functor *";
        let surplus = if self.group.is_some() {
            ""
        } else {
            "; if (!in_range()) return"
        };
        writeln!(
            f,
            "    {pointer}const f = ({pointer}){address}; (void)f{surplus}"
        )
    }
}

/// A buffer is null where the view is empty or belongs to a variant that the value does not have.
const REBUILD: &str = "\
typedef struct __attribute__((packed, may_alias)) { union { ulong offset; __global uchar *ptr; } as; } devcopy_slot;
static inline void devcopy_rebuild(__private uchar *at, __global uchar *buffer) {
    __private devcopy_slot *slot = (__private devcopy_slot *)at;
    if (buffer) slot->as.ptr = buffer + slot->as.offset;
}
";

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let declarations = Declarations::new(self.dialect, &[self.functor]);
        f.write_str(
            self.dialect
                .pick(include_str!("prelude.cl"), include_str!("prelude.cu")),
        )?;
        writeln!(f, "{declarations}")?;
        writeln!(
            f,
            "typedef {};",
            declarations.declarator(self.functor, "devcopy_functor")
        )?;
        if !self.rebuilt.is_empty() {
            f.write_str(REBUILD)?;
        }
        self.write_range(f)?;
        if self.folds_range {
            f.write_str(include_str!("fold.cu"))?;
        }
        self.write_header(f)?;
        self.write_binding(f)?;
        if self.aliases {
            self.write_generics(f, &declarations)
        } else {
            Ok(())
        }
    }
}
