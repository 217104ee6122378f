//! Views that lie in device memory.

use devcopy::access::WriteThrough;
use devcopy::{Buffer, Context, DeviceCopy, Global, GlobalMut, Options, View};

use crate::gate::Gate;
use crate::harness::{Outcome, load, refused, require};

tests![
    a_kernel_writes_through_a_table_that_owns_its_buffers,
    tables_that_cannot_work_are_refused
];
tests![alone: nested_tables_order_and_keep_alive_what_they_reach];

fn a_kernel_writes_through_a_table_that_owns_its_buffers(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        ulong row = global_id(0);
        for (ulong i = 0; i < f->ptr[row].len; i++) f->ptr[row].ptr[i] = row + 1;
    }";
    let mut rows = context.table(vec![
        context.buffer::<u32>(2)?,
        context.buffer(0)?,
        context.buffer(1)?,
    ])?;
    let kernel = load::<View<Buffer<u32>, WriteThrough>>(context, source, &Options::new())?;
    kernel.launch(&context.queue()?, 3, rows.view_mut())?;
    assert_eq!(rows.elements()[0].to_vec()?, [1, 1]);
    assert_eq!(rows.into_elements()[2].to_vec()?, [3]);
    Ok(())
}

fn tables_that_cannot_work_are_refused(context: &Context) -> Outcome {
    let own = context.buffer::<u8>(1)?;
    let foreign = Context::on(&[context.device()])?.buffer::<u8>(1)?;
    let cause: &[_] = if context.device().has_shared_pointers() {
        &["`elements[1][0]`", "another context"]
    } else {
        &["needs SVM or USM"]
    };
    refused(context.table(vec![[own.view()], [foreign.view()]]), cause);
    Ok(())
}

fn nested_tables_order_and_keep_alive_what_they_reach(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Deep<'a> {
        outer: Global<'a, Global<'a, Global<'a, u32>>>,
        out: GlobalMut<'a, u32>,
    }

    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->out.ptr[0] = f->outer.ptr[0].ptr[0].ptr[0];
    }";
    let kernel = load::<Deep>(context, source, &Options::new())?;
    let writer = context.queue()?;
    let reader = context.queue()?;
    let mut leaf = context.buffer_from(&[1])?;
    let mut out = context.buffer_from(&[0])?;

    let gate = Gate::close(&writer, leaf.view_mut())?;
    writer.fill(&mut leaf, &2)?;
    let inner = context.table(vec![leaf.view()])?;
    let outer = context.table(vec![inner.view()])?;
    let read = kernel
        .launch(
            &reader,
            1,
            Deep {
                outer: outer.view(),
                out: out.view_mut(),
            },
        )?
        .event()?;
    drop(outer);
    drop(inner);
    drop(leaf);
    let _would_reuse_them = [
        context.buffer_from(&[9])?,
        context.buffer_from(&[9])?,
        context.buffer_from(&[9])?,
    ];
    assert!(!read.is_done()?);
    gate.open();
    assert_eq!(out.to_vec()?, [2]);
    Ok(())
}
