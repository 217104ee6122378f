//! Loads a kernel that has ordinary parameters from its source.

use super::Options;
use super::signature::Signature;
use super::unit::{Request, Unit};
use crate::backend::{Hazards, Purpose};
use crate::check::Confirmed;
use crate::check::wrapper::{WRAPPER, wrapper};
use crate::declare::signature::KernelParameter;
use crate::error::Result;
use crate::layout::Layout;
use crate::runtime::context::Context;
use crate::runtime::submission::Function;

/// Builds `source`, has the compiler confirm that its kernel `name` takes the fields of `layout`,
/// and loads the code of that same build.
pub(crate) fn load_existing(
    context: &Context,
    layout: &'static Layout,
    source: &str,
    name: &str,
    options: &Options,
) -> Result<Function> {
    let signature = Signature::new(context, layout, options)?;
    let unit = Unit::new(context, source, options)?;
    let hazards = Hazards::of(layout);
    let request = Request {
        hazards,
        purpose: Purpose::Load,
        ..Request::default()
    };
    let Confirmed {
        code,
        symbol,
        declared,
    } = unit.confirm_kernel(context, request, layout, name)?;
    let mut function = signature.bind(unit.load(context, code, hazards)?, &symbol, &declared)?;

    // Where the driver would misread a packed struct, launches go to a generated kernel instead.
    // That kernel takes the struct as bytes and calls the user's kernel.
    if context
        .inner()
        .has_quirk(|quirks| quirks.misreads_packed_parameters)
        && signature
            .parameters
            .iter()
            .any(KernelParameter::is_packed_value)
    {
        let required_group = function.info.required_group;
        let wrapper = wrapper(name, &signature.parameters, &declared, required_group);
        let code = unit
            .compile(
                context,
                Request {
                    after: &wrapper,
                    ..request
                },
            )?
            .code;
        function = signature.bind(unit.load(context, code, hazards)?, WRAPPER, &declared)?;
    }
    // Messages use the user's name for the kernel, and not a mangled symbol or the wrapper's name.
    function.name = name.into();
    Ok(function)
}
