//! Refuses arguments that need `f64` on a device that has no doubles.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::layout::{Kind, Layout, Role, Scalar, TypeKey};
use crate::runtime::context::Context;

/// Fails if `arguments` hold or point to an `f64`, and a device of the context has no doubles.
pub(crate) fn check_doubles(context: &Context, arguments: &'static Layout) -> Result<()> {
    let devices = context.devices();
    let Some(device) = devices.iter().find(|device| !device.has_doubles()) else {
        return Ok(());
    };
    let Some(path) = path_to_double(arguments, &mut BTreeSet::new()) else {
        return Ok(());
    };
    let field = match path.trim_start_matches('.') {
        "" => "the argument".into(),
        path => format!("`{path}`"),
    };
    Err(Error::Unsupported(format!(
        "{field} needs `f64`, and {device} has no doubles: use `f32`"
    )))
}

/// The fields that lead to the first `f64`, as in `.bodies[_].mass`. The types in `seen` are not
/// searched again.
fn path_to_double(layout: &'static Layout, seen: &mut BTreeSet<TypeKey>) -> Option<String> {
    if matches!(layout.kind, Kind::Ignored)
        || layout.size == 0
        || !seen.insert(layout.identity.id())
    {
        return None;
    }
    let in_element =
        |element, seen: &mut _| path_to_double(element, seen).map(|rest| format!("[_]{rest}"));
    match layout.kind {
        Kind::Scalar(Scalar::F64)
        | Kind::Vector {
            element: Scalar::F64,
            ..
        } => Some(String::new()),
        Kind::Array { element, .. } => in_element(element, seen),
        Kind::Pointer { target, .. } | Kind::GroupOffset { target } => in_element(target(), seen),
        // The fields of a view or a wrapper are not ones that the user wrote.
        Kind::Struct { role, .. } if role != Role::Record => layout
            .fields()
            .find_map(|field| path_to_double(field.layout, seen)),
        _ => layout.fields().find_map(|field| {
            path_to_double(field.layout, seen).map(|rest| format!(".{}{rest}", field.name))
        }),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::path_to_double;
    use crate::{DeviceCopy, Global, HostOnly, Local};

    #[derive(DeviceCopy)]
    #[device_copy(crate = crate)]
    #[repr(C)]
    struct Pair<A, B> {
        first: A,
        second: B,
    }

    fn path<T: DeviceCopy>() -> Option<String> {
        path_to_double(T::LAYOUT, &mut BTreeSet::new())
    }

    #[test]
    fn the_path_names_the_fields_that_the_user_wrote() {
        assert_eq!(
            path::<Pair<u64, Global<Pair<f32, f64>>>>().as_deref(),
            Some(".second[_].second")
        );
        assert_eq!(path::<Pair<Local<f64>, u8>>().as_deref(), Some(".first[_]"));
        assert_eq!(
            path::<Pair<HostOnly<f64>, [f64; 2]>>().as_deref(),
            Some(".second[_]")
        );
        assert_eq!(path::<Pair<HostOnly<f64>, Global<f32>>>(), None);
    }
}
