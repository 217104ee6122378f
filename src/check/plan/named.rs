//! Tests for the types that OpenCL C has only with an extension, or not at all: fp8, vectors of
//! narrow floats, and 128-bit integers. A test must build even if the compiler lacks the type.

use alloc::format;
use alloc::string::String;

use super::Planner;
use crate::check::c_type;
use crate::declare::Dialect;
use crate::layout::{Kind, Layout, Scalar};

impl Planner<'_> {
    /// The test that the C type `alias` is OpenCL's own type for `layout`, or the struct that
    /// generated declarations have for it. `None` if `layout` is not a type of this module.
    pub(super) fn named_test(&mut self, layout: &Layout, alias: &str) -> Option<String> {
        let own = match layout.kind {
            Kind::Scalar(wide @ (Scalar::U128 | Scalar::I128)) => {
                let c_type = Dialect::OpenCl.scalar(wide);
                let name = format!("devcopy_{}", wide.declared_name()?);
                self.define_once(format!(
                    "#ifdef __SIZEOF_INT128__\ntypedef {c_type} {name};\n\
                     #else\ntypedef struct devcopy_none {name};\n#endif\n"
                ));
                name
            }
            Kind::Vector {
                element: Scalar::F16,
                lanes,
                ..
            } => {
                let name = format!("devcopy_half{lanes}");
                self.define_once(format!(
                    "typedef half {name} __attribute__((ext_vector_type({lanes})));\n"
                ));
                name
            }
            // OpenCL has no `bf16` or fp8, so a kernel takes their bits.
            Kind::Scalar(fp8 @ (Scalar::Fp8E4M3 | Scalar::Fp8E5M2)) => {
                Dialect::OpenCl.scalar(fp8).into()
            }
            Kind::Vector { element, lanes, .. } if element.is_narrow_float() => {
                format!("{}{lanes}", Dialect::OpenCl.scalar(element))
            }
            _ => return None,
        };
        let is_own = c_type::is(alias, &own);
        let is_generated = c_type::is(alias, &format!("struct {}", layout.name()?.base));
        let fits = has_size_and_align(alias, layout);
        Some(format!("({is_own} || {is_generated}) && {fits}"))
    }

    /// Adds `typedef` to the preamble, unless it is there already.
    fn define_once(&mut self, typedef: String) {
        if !self.typedefs.contains(&typedef) {
            self.checks.preamble += &typedef;
            self.typedefs.insert(typedef);
        }
    }
}

/// The test that the C type `alias` has the size and the alignment of `layout`.
pub(super) fn has_size_and_align(alias: &str, layout: &Layout) -> String {
    let Layout { size, align, .. } = layout;
    format!("DEVCOPY_SIZE({alias}) == {size} && __alignof__({alias}) == {align}")
}
