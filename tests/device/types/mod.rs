//! Each kind of type, as a kernel sees it and as it comes back.

mod enums;
#[cfg(all(feature = "glam", feature = "nalgebra", feature = "num-complex"))]
mod foreign;
mod forms;
mod numbers;
mod opaque;
mod pointers;
mod structs;

use devcopy::{Context, DeviceCopy, GlobalMut, Options};

use crate::harness::{Outcome, both_transports, load};

#[derive(DeviceCopy)]
#[repr(C)]
struct Read<'a, T> {
    out: GlobalMut<'a, i64>,
    x: T,
}

/// Asserts the value of each C expression, in which `X` is `value`, under both transports.
fn assert_reads<T: DeviceCopy>(
    context: &Context,
    value: impl Fn() -> T,
    expected: &[(&str, i64)],
) -> Outcome {
    let store =
        |(index, (expression, _))| format!("f->out.ptr[{index}] = (slong)({expression});\n");
    let stores: String = expected.iter().copied().enumerate().map(store).collect();
    let source =
        format!("#define X (f->x)\nDEVCOPY_KERNEL(test) {{ DEVCOPY_FUNCTOR(f);\n{stores}}}");
    for options in both_transports(Options::new()) {
        let mut out = context.buffer::<i64>(expected.len())?;
        let kernel = load::<Read<T>>(context, &source, &options)?;
        kernel.launch(
            &context.queue()?,
            1,
            Read {
                out: out.view_mut(),
                x: value(),
            },
        )?;
        let found: Vec<_> = expected
            .iter()
            .map(|(expression, _)| *expression)
            .zip(out.to_vec()?)
            .collect();
        assert_eq!(found, expected, "{}", kernel.transport());
    }
    Ok(())
}
