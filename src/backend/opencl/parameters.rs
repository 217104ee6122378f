//! Asks the driver how a kernel declares its parameters.

use opencl3::kernel::{
    CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY,
    CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL,
    CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME,
    CL_KERNEL_ARG_TYPE_CONST, CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_TYPE_QUALIFIER,
    CL_KERNEL_NUM_ARGS,
};

use super::api::{cl, number, text};
use super::objects::Object;
use crate::check::Parameters;
use crate::check::declared::{Declared, Space};
use crate::declare::signature::SAMPLER;
use crate::error::Result;

/// The declarations of the kernel's parameters, or only their number if the driver has not kept
/// the declarations. Many drivers do not keep them in a binary.
pub(super) fn parameters(kernel: &Object) -> Result<Parameters> {
    // SAFETY: the kernel is alive, and `number` passes room for `size` bytes at `out`.
    let count = number::<u32>(|size, out, needed| unsafe {
        cl!(clGetKernelInfo(
            kernel.0,
            CL_KERNEL_NUM_ARGS,
            size,
            out,
            needed
        ))
    })?;
    let declarations = (0..count).map(|index| declaration(kernel, index)).collect();
    Ok(match declarations {
        Some(declarations) => Parameters::Declared(declarations),
        None => Parameters::Counted(count as usize),
    })
}

/// The declaration of parameter `index`, if the driver has kept it.
fn declaration(kernel: &Object, index: u32) -> Option<Declared> {
    let query = |what| {
        // SAFETY: the kernel is alive, and `number` and `text` pass `size` bytes at `out`.
        move |size, out, needed| unsafe {
            cl!(clGetKernelArgInfo(kernel.0, index, what, size, out, needed))
        }
    };
    let space = match number::<u32>(query(CL_KERNEL_ARG_ADDRESS_QUALIFIER)).ok()? {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Group,
        _ => Space::Private,
    };
    let qualifiers = number::<u64>(query(CL_KERNEL_ARG_TYPE_QUALIFIER)).ok()?;
    let info = ArgumentInfo {
        name: text(query(CL_KERNEL_ARG_NAME)),
        spelling: text(query(CL_KERNEL_ARG_TYPE_NAME)),
        space,
        is_const: qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0,
    };
    info.declare(|| {
        let access = number::<u32>(query(CL_KERNEL_ARG_ACCESS_QUALIFIER)).ok()?;
        Some(match access {
            CL_KERNEL_ARG_ACCESS_READ_ONLY => "read_only",
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY => "write_only",
            _ => "read_write",
        })
    })
}

/// What a driver says about one parameter.
pub(super) struct ArgumentInfo {
    pub name: String,
    /// The name of the type, such as `real*`.
    pub spelling: String,
    pub space: Space,
    pub is_const: bool,
}

impl ArgumentInfo {
    /// The parameter's declaration. `access` gives the qualifier of an image, such as `read_only`.
    pub fn declare<'a>(self, access: impl FnOnce() -> Option<&'a str>) -> Option<Declared> {
        let Self { name, spelling, .. } = self;
        if spelling.is_empty() {
            return None;
        }
        // Only an image is in global memory without being a pointer.
        if self.space == Space::Global && !spelling.ends_with('*') {
            let image = format!("{} {}", access()?, spelling.rsplit(' ').next()?);
            return Some(Declared::reported(name, &image, Space::Opaque, false));
        }
        let space = if spelling == SAMPLER {
            Space::Opaque
        } else {
            self.space
        };
        Some(Declared::reported(name, &spelling, space, self.is_const))
    }
}
