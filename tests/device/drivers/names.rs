//! Kernels whose names are too long for a file, which PoCL names after each kernel.

use devcopy::{Context, GlobalMut, Kernel, Options, UnsafeKernel};

use crate::harness::{Outcome, refused, require};

tests![
    a_functor_kernel_may_have_a_long_name,
    an_existing_kernel_with_a_long_name_is_refused_on_pocl,
];

fn a_functor_kernel_may_have_a_long_name(context: &Context) -> Outcome {
    let name = "k".repeat(300);
    let source = format!("DEVCOPY_KERNEL({name}) {{ DEVCOPY_FUNCTOR(f); *f->ptr = 7; }}");
    // SAFETY: the one launch has one work-item, and a view of one element.
    let kernel = unsafe { Kernel::<GlobalMut<u32>>::functor(context, &source, &name) }?;
    assert_eq!(kernel.name(), name);
    let mut out = context.buffer(1)?;
    kernel.launch(&context.queue()?, 1, out.view_mut())?;
    assert_eq!(out.to_vec()?, [7]);
    Ok(())
}

fn an_existing_kernel_with_a_long_name_is_refused_on_pocl(context: &Context) -> Outcome {
    let platform = context.device().platform();
    require(platform.contains("Portable Computing"), "PoCL")?;
    let name = "k".repeat(300);
    let source = format!("kernel void {name}(int x) {{}} kernel void test(int x) {{}}");
    let words = ["300", "250", "shorten the name"];
    let kernel = UnsafeKernel::<(i32,)>::existing(context, &source, &name);
    refused(kernel, &words);
    // A binary holds every kernel of the source.
    let compiler = context.compiler();
    let binary = compiler.binary::<(i32,)>(&source, "test", &Options::new());
    refused(binary, &words);
    Ok(())
}
