//! Plans the claims about the parameters of a kernel.

use alloc::format;
use alloc::string::{String, ToString};

use super::Planner;
use crate::check::declared::{Declared, Space};
use crate::check::direct::passing_fault;
use crate::check::{Checks, Fault, Row, Total, c_type};
use crate::declare::Dialect;
use crate::declare::signature::{KernelParameter, Passed, SAMPLER, parameters};
use crate::layout::Layout;

impl Checks {
    /// Claims that the parameters of the CUDA kernel `name` match `signature`.
    ///
    /// `c_names` are the names of the kernel's parameters. They may be empty if they are not known.
    pub fn of_cuda_kernel(
        signature: &'static Layout,
        name: &str,
        c_names: &[String],
        assumed_const: &[String],
    ) -> Self {
        let mut planner = Planner::new(Dialect::Cuda, signature, assumed_const);
        let parameters = parameters(Dialect::Cuda, signature);
        // `devcopy_fromN` is the list of the kernel's parameters from index N on. Its `_Type` is
        // the first of them, and its `_Value` is their count. See `questions.cu`.
        let mut lists = format!("typedef decltype(devcopy_parameters({name})) devcopy_from0;\n");
        for (index, parameter) in parameters.iter().enumerate() {
            let list = format!("devcopy_from{index}");
            lists += &format!("typedef {list}::_Rest devcopy_from{};\n", index + 1);

            let mut row = planner.parameter_row(parameter, Some(format!("{list}::_Type")));
            row.claim(Fault::Count, format!("{list}::_Value != 0"));
            if c_names.len() == parameters.len() && is_misplaced(parameter, index, c_names) {
                row.refute(Fault::Order);
            }
            if let Passed::Pointer { writable, .. } = parameter.passed {
                planner.enter_pointer(&mut row, writable);
            } else if parameter.base().is_opaque() {
                // A launch must know of each pointer that is a parameter.
                let test = format!("!DEVCOPY_IS_POINTER({})", row.innermost());
                row.claim(Fault::Type, test);
            }
            planner.claim_base(&mut row, parameter);
            planner.checks.groups[0].rows.push(row);
        }
        planner.checks.preamble += &lists;
        planner.finish_kernel("devcopy_from0::_Value".into())
    }

    /// Claims that the `declared` parameters of an OpenCL kernel match `signature`.
    pub fn of_opencl_kernel(
        signature: &'static Layout,
        declared: &[Declared],
        assumed_const: &[String],
    ) -> Self {
        let mut planner = Planner::new(Dialect::OpenCl, signature, assumed_const);
        for (index, parameter) in parameters(Dialect::OpenCl, signature).iter().enumerate() {
            let declaration = declared.get(index);
            let base = declaration.and_then(|declaration| nameable_base(parameter, declaration));
            let mut row = planner.parameter_row(parameter, base);
            if is_misplaced(parameter, index, declared.iter().map(|other| &other.name)) {
                row.refute(Fault::Order);
            }
            match declaration {
                Some(declaration) => planner.claim_declared(&mut row, parameter, declaration),
                None => row.refute(Fault::Count),
            }
            row.declared = declaration.cloned();
            planner.checks.groups[0].rows.push(row);
        }
        planner.finish_kernel(declared.len().to_string())
    }
}

impl Planner {
    fn parameter_row(&mut self, parameter: &KernelParameter, c_type: Option<String>) -> Row {
        self.new_row(parameter.field.name, Some(parameter.field.layout), c_type)
    }

    /// Claims that the row's innermost type matches the parameter's value or target.
    fn claim_base(&mut self, row: &mut Row, parameter: &KernelParameter) {
        let path = format!("{}.", parameter.field.name);
        self.claim_type(row, parameter.base(), &path);
    }

    /// Claims that the declaration of an OpenCL parameter matches `parameter`.
    fn claim_declared(&mut self, row: &mut Row, parameter: &KernelParameter, declared: &Declared) {
        let may_lack_const = match parameter.passed {
            Passed::Pointer { writable, .. } => {
                !writable && self.use_const_assumption(parameter.field.name)
            }
            _ => false,
        };
        if let Some(fault) = passing_fault(parameter, declared, may_lack_const) {
            return row.refute(fault);
        }
        match parameter.passed {
            // The driver reported a value, which may be a sampler behind a typedef.
            Passed::Handle(_) if declared.space == Space::Private => {
                row.claim(Fault::Type, c_type::is(&declared.base, SAMPLER));
            }
            Passed::Handle(_) => {}
            _ => self.claim_base(row, parameter),
        }
    }

    /// Claims that the expression `c_count` equals the number of parameters that Rust has.
    fn finish_kernel(mut self, c_count: String) -> Checks {
        let list = &mut self.checks.groups[0];
        list.totals.push(Total {
            fault: Fault::Count,
            rust: list.rows.len(),
            device: c_count,
        });
        self.checks
    }
}

/// Whether the kernel has a parameter with this parameter's name at another position than `index`.
fn is_misplaced<'a>(
    parameter: &KernelParameter,
    index: usize,
    c_names: impl IntoIterator<Item = &'a String>,
) -> bool {
    c_names
        .into_iter()
        .position(|name| name == parameter.c_name)
        .is_some_and(|position| position != index)
}

/// The base of an OpenCL parameter, unless it may be an image or a sampler. The macros of
/// `questions.cl` do not build for those types.
fn nameable_base(parameter: &KernelParameter, declared: &Declared) -> Option<String> {
    let is_handle = matches!(parameter.passed, Passed::Handle(_));
    let is_plain_value = declared.space == Space::Private && !is_handle;
    (declared.is_pointer || is_plain_value).then(|| declared.base.clone())
}
