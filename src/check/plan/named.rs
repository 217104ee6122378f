//! Tests for the types that a source has only with a header or an extension: narrow floats, their
//! vectors and 128-bit integers. A test must build even if the source lacks the type.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Planner;
use crate::declare::Dialect;
use crate::layout::{Kind, Layout, Scalar};

impl Planner<'_> {
    /// The test that the C type `alias` is the dialect's own type for `layout`, or the struct that
    /// generated declarations have for it. `None` if `layout` is not a type of this module.
    pub(super) fn named_test(&mut self, layout: &Layout, alias: &str) -> Option<String> {
        let dialect = self.checks.dialect;
        let own = match layout.kind {
            Kind::Scalar(fp8 @ (Scalar::Fp8E4M3 | Scalar::Fp8E5M2)) => {
                Some(dialect.scalar(fp8).into())
            }
            Kind::Scalar(wide @ (Scalar::U128 | Scalar::I128)) if !dialect.always_has(wide) => {
                Some(dialect.scalar(wide).into())
            }
            // OpenCL has no `bf16` or fp8, so a kernel takes their bits.
            Kind::Vector { element, lanes, .. } if element.is_narrow_float() => match dialect {
                Dialect::OpenCl => Some(format!("{}{lanes}", dialect.scalar(element))),
                Dialect::Cuda if element.size() == 1 => dialect.vector(layout),
                // CUDA's vectors of 16-bit floats are checked lane by lane.
                Dialect::Cuda => return None,
            },
            _ => return None,
        };
        let generated = layout.name()?.base;
        let generated = dialect.pick(format!("struct {generated}"), generated.into());
        let tests: Vec<_> = (own.into_iter().chain([generated]))
            .map(|name| self.is_named(alias, &name))
            .collect();
        let is_any = tests.join(" || ");
        Some(format!(
            "({is_any}) && {}",
            has_size_and_align(alias, layout)
        ))
    }

    /// The test that `alias` is the type `name`. Adds to the preamble whatever the test needs.
    fn is_named(&mut self, alias: &str, name: &str) -> String {
        let helper = format!("devcopy_is_{}", name.replace(' ', "_"));
        let is_helper = format!("DEVCOPY_IS({alias}, {helper})");
        let (definition, test) = match (self.checks.dialect, name.strip_prefix("half")) {
            // A class knows its own name, so the class need not be declared.
            (Dialect::Cuda, _) => (
                format!(
                    "template <class _T> auto {helper}(_T *_P) -> \
                     decltype((void)_P->_T::{name}::operator=(*_P), devcopy_number<1>());\n\
                     devcopy_number<0> {helper}(...);\n"
                ),
                format!("DEVCOPY_IS_CALLED({alias}, _{name})"),
            ),
            (Dialect::OpenCl, Some(lanes)) => (
                format!("typedef half {helper} __attribute__((ext_vector_type({lanes})));\n"),
                is_helper,
            ),
            (Dialect::OpenCl, None) if name.ends_with("__int128") => (
                format!(
                    "#ifdef __SIZEOF_INT128__\ntypedef {name} {helper};\n\
                     #else\ntypedef struct devcopy_none {helper};\n#endif\n"
                ),
                is_helper,
            ),
            (Dialect::OpenCl, None) => return format!("DEVCOPY_IS({alias}, {name})"),
        };
        if self.helpers.insert(helper) {
            self.checks.preamble += &definition;
        }
        test
    }
}

/// The test that the C type `alias` has the size and the alignment of `layout`.
pub(super) fn has_size_and_align(alias: &str, layout: &Layout) -> String {
    let Layout { size, align, .. } = layout;
    format!("DEVCOPY_SIZE({alias}) == {size} && __alignof__({alias}) == {align}")
}
