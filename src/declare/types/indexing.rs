//! Writes the macros with which C indexes an N-dimensional view.
//!
//! There is one macro for each rank, because OpenCL C 1.2 has no variadic macros.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Declarations, guarded};
use crate::layout::{Argument, Layout, Scalar};

/// Indexes a view of any rank with an array. The function is overloaded for each type of view.
const BY_ARRAY: &str = "#define DEVCOPY_AT(view, at) ((view).data.ptr[devcopy_offset(view, at)])\n";

impl Declarations {
    /// The text that follows the definition of `layout`. It is empty unless that is an `NdView`.
    pub(super) fn indexing(&self, layout: &'static Layout) -> String {
        let Some(rank) = rank(layout) else {
            return String::new();
        };
        let name = self.name(layout);
        let mut text = guarded("DEVCOPY_AT", BY_ARRAY);
        text += &guarded(name, &self.offset_function(name, rank));
        if rank > 0 {
            text += &guarded("DEVCOPY_AT", &by_indices(rank));
        }
        text
    }

    /// The overload of `devcopy_offset` for the view `name`. The view is passed by value, so that
    /// it may lie in any address space.
    fn offset_function(&self, name: &str, rank: usize) -> String {
        let index = self.dialect.scalar(Scalar::U64);
        let terms = (0..rank).map(|axis| format!(" + at[{axis}] * view.strides[{axis}]"));
        let (condition, attribute) = self.dialect.pick(
            ("__OPENCL_VERSION__", "__attribute__((overloadable))"),
            ("__CUDACC__", "__device__"),
        );
        format!(
            "#ifdef {condition}\n\
             static inline {attribute} {index}\n\
             devcopy_offset({name} view, const {index} *at) {{ return 0{}; }}\n\
             #endif\n",
            String::from_iter(terms)
        )
    }
}

/// The macro `DEVCOPY_AT2(view, i0, i1)`, or its like for another rank. With a view of the wrong
/// rank, it declares an array of negative size, which does not compile.
fn by_indices(rank: usize) -> String {
    let indices: Vec<_> = (0..rank).map(|axis| format!("i{axis}")).collect();
    let terms = (0..rank).map(|axis| format!(" + (i{axis}) * (view).strides[{axis}]"));
    format!(
        "#define DEVCOPY_AT{rank}(view, {}) ((view).data.ptr[\\\n    \
         0 * sizeof(char[sizeof (view).strides == 8 * {rank} ? 1 : -1]) \\\n   {}])\n",
        indices.join(", "),
        String::from_iter(terms)
    )
}

/// The rank of the runtime's `NdView`, which this layer cannot name. `None` for any other type.
fn rank(layout: &Layout) -> Option<usize> {
    let name = layout.name().filter(|name| name.base == "NdView")?;
    let is_ours = layout.identity.path().starts_with("devcopy::");
    match name.params.last()?.argument {
        Argument::Const(rank) if is_ours => rank.try_into().ok(),
        _ => None,
    }
}
