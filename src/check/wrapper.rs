//! Wraps an existing OpenCL kernel, for drivers that misread packed struct parameters.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::declared::Declared;
use crate::declare::Dialect;
use crate::declare::signature::{KernelParameter, group_attribute};
use crate::layout::Layout;

/// The name of the kernel that [`wrapper`] defines for the kernel `name`.
pub(crate) fn wrapper_name(name: &str) -> String {
    format!("{name}_devcopy_wrapper")
}

/// Defines a kernel that receives each packed struct as an array of bytes, converts it back, and
/// calls the kernel `name`. `group` is the group size that the wrapped kernel requires.
pub(crate) fn wrapper(
    name: &str,
    parameters: &[KernelParameter],
    declared: &[Declared],
    group: Option<[usize; 3]>,
) -> String {
    let mut typedefs = String::new();
    let mut copies = String::new();
    let mut own_parameters = Vec::new();
    let mut arguments = Vec::new();
    for (index, (parameter, declared)) in parameters.iter().zip(declared).enumerate() {
        let c_type = declared.c_type();
        let given = format!("devcopy_given{index}");
        if !parameter.is_packed_value() {
            own_parameters.push(format!("{c_type} {given}"));
            arguments.push(given);
            continue;
        }
        let Layout { size, align, .. } = parameter.field.layout;
        let bytes = format!("devcopy_bytes{index}");
        let copy = format!("devcopy_copy{index}");
        typedefs += &format!(
            "typedef struct __attribute__((aligned({align}))) {{ uchar all[{size}]; }} {bytes};\n"
        );
        copies +=
            &format!("    union {{ {bytes} bytes; {c_type} value; }} {copy} = {{ {given} }};\n");
        own_parameters.push(format!("{bytes} {given}"));
        arguments.push(format!("{copy}.value"));
    }
    let attribute = group_attribute(Dialect::OpenCl, group);
    let head = format!("void {}({})", wrapper_name(name), own_parameters.join(", "));
    let call = format!("{name}({})", arguments.join(", "));
    format!("{typedefs}__kernel {attribute}{head} {{\n{copies}    {call};\n}}\n")
}
