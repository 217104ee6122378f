//! Unified shared memory, and contexts with several devices.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use devcopy::{
    Advice, Context, Device, DeviceCopy, GlobalOneMut, MemoryKind, Options, Queue, Usm, locate, usm,
};

use crate::harness::{Outcome, load, refused, require};
use crate::kernels::Mixer;

tests![
    each_kind_works_or_is_refused,
    copies_go_between_all_kinds,
    hints_change_no_result,
    a_struct_in_shared_memory_is_used_where_it_lies,
    buffers_and_usm_convert_without_a_copy,
    devices_of_one_context_share_memory,
    libraries_can_use_the_default_context,
];
tests![alone: addresses_are_located];

fn each_kind_works_or_is_refused(context: &Context) -> Outcome {
    fn check<M: usm::Kind + Copy>(context: &Context, tag: M, kind: MemoryKind) -> Outcome {
        let allocator = context.usm(tag);
        if context.device().memory(kind).is_none() {
            refused(
                allocator.zeroed::<u32>(1),
                &[&format!("no {kind} memory"), context.device().name()],
            );
            return Ok(());
        }
        let from = allocator.copy_of(&[1, 2])?;
        let mut to = allocator.aligned(8192).zeroed(2)?;
        Mixer::new(context)?.mix(&context.queue()?, from.view(), to.view_mut())?;
        assert_eq!(
            (to.to_vec()?, to.address() % 8192, to.device()),
            (vec![1, 2], 0, context.device())
        );
        assert_eq!(allocator.zeroed::<u8>(0)?.to_vec()?, []);
        refused(
            allocator.aligned(24).zeroed::<u8>(1),
            &["24", "power of two"],
        );
        refused(
            allocator.aligned(1 << 17).zeroed::<u8>(1),
            &["131072", "65536"],
        );
        Ok(())
    }
    check(context, usm::Host, MemoryKind::Host)?;
    check(context, usm::Device, MemoryKind::Device)?;
    check(context, usm::Shared, MemoryKind::Shared)
}

fn copies_go_between_all_kinds(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let mut all = vec![
        context.buffer::<u32>(3)?,
        context.usm(usm::Device).zeroed(3)?.into_buffer(),
    ];
    all.push(context.usm(usm::Shared).zeroed(3)?.into_buffer());
    all.extend(context.usm(usm::Host).zeroed(3).ok().map(Usm::into_buffer));
    let queue = context.queue()?;
    let count = all.len();
    for (value, pair) in (0..count * count)
        .map(|pair| [pair / count, pair % count])
        .enumerate()
    {
        let Ok([from, to]) = all.get_disjoint_mut(pair) else {
            continue;
        };
        queue.fill(&mut *from, &(value as u32))?;
        queue.copy(&*from, &mut *to)?.event()?.wait()?;
        assert_eq!(to.to_vec()?, [value as u32; 3]);
    }
    Ok(())
}

fn hints_change_no_result(context: &Context) -> Outcome {
    require(
        context.device().memory(MemoryKind::Shared).is_some(),
        "shared memory",
    )?;
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut memory = context.usm(usm::Shared).zeroed(2)?;
    for advice in [
        Advice::ReadMostly,
        Advice::PreferHost,
        Advice::PreferDevice,
        Advice::Reset,
    ] {
        queue.advise(&memory, advice)?;
        queue.prefetch(&memory)?.event()?.wait()?;
        mixer.salt(&queue, memory.view_mut(), 1)?;
        memory.map_mut()?[1] = 0;
    }
    assert_eq!(*memory.map()?, [40, 0]);
    Ok(())
}

fn a_struct_in_shared_memory_is_used_where_it_lies(context: &Context) -> Outcome {
    #[derive(Clone, Copy, DeviceCopy, Pod, Zeroable)]
    #[repr(C)]
    struct Counter {
        count: u32,
        other: u32,
    }

    require(
        context
            .device()
            .memory(MemoryKind::Shared)
            .is_some_and(|shared| shared.concurrent),
        "concurrent access",
    )?;
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->ptr->count += 1; }";
    let mut counter = context.usm(usm::Shared).zeroed::<Counter>(1)?;
    counter.map_mut()?[0] = Counter {
        count: 41,
        other: 7,
    };
    load::<GlobalOneMut<Counter>>(context, source, &Options::new())?.launch(
        &context.queue()?,
        1,
        counter.view_mut().one(0)?,
    )?;
    let seen = counter.map()?;
    assert_eq!(
        (seen[0].count, seen[0].other, seen.as_ptr().addr() as u64),
        (42, 7, counter.address())
    );
    Ok(())
}

fn buffers_and_usm_convert_without_a_copy(context: &Context) -> Outcome {
    let buffer = context.buffer_from(&[1_u8, 2])?;
    let address = buffer.address();
    let Err(refusal) = Usm::<u8, usm::Host>::try_from(buffer) else {
        panic!("a buffer is not in host memory")
    };
    let Some(address) = address else {
        assert!(refusal.error.to_string().contains("no SVM or USM"));
        return Ok(());
    };
    let memory = Usm::<u8, usm::Device>::try_from(refusal.value)?;
    assert_eq!((memory.address(), memory.to_vec()?), (address, vec![1, 2]));
    assert_eq!(memory.into_buffer().address(), Some(address));
    Ok(())
}

fn addresses_are_located(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let other = Context::on(&[context.device()])?;
    let shared = context.usm(usm::Shared).aligned(4096).zeroed::<u32>(10)?;
    let buffer = other.buffer::<u8>(3)?;
    let base = shared.address();
    for inside in [base, base + 39] {
        let found = locate(inside).expect("it is ours");
        assert_eq!(
            (found.kind, found.base, found.bytes),
            (MemoryKind::Shared, base, 40)
        );
        assert_eq!((&found.context, found.device), (context, context.device()));
    }
    let found = buffer.address().and_then(locate).expect("it is ours");
    assert_eq!((found.kind, found.context), (MemoryKind::Device, other));
    assert_eq!(
        [0, base - 1, base + 40, (&raw const base).addr() as u64].map(locate),
        [const { None }; 4]
    );
    drop(shared);
    assert_eq!(locate(base), None);
    Ok(())
}

fn devices_of_one_context_share_memory(context: &Context) -> Outcome {
    let first = context.device();
    refused(Context::on(&[]), &["needs a device"]);
    refused(Context::on(&[first, first]), &["twice"]);
    let second = Device::all()?
        .into_iter()
        .find(|other| *other != first && other.shares_platform(&first));
    let Some(second) = second else {
        return require(false, "two devices on one platform");
    };
    refused(
        context.queue_builder().on(second).build(),
        &["not one of this context's"],
    );

    let both = Context::on(&[first, second])?;
    let queues = [both.queue()?, both.queue_builder().on(second).build()?];
    assert_eq!(queues.each_ref().map(Queue::device), [first, second]);
    let mixers = [
        Mixer::new(&both)?,
        Mixer::with(&both, Options::new().staged())?,
    ];
    let mut buffer = both.buffer(1)?;
    let mut shared = both.usm(usm::Shared).zeroed(1)?;
    for turn in 0..4 {
        mixers[turn / 2].salt(&queues[turn % 2], buffer.view_mut(), 1)?;
        mixers[turn / 2].mix(&queues[1 - turn % 2], buffer.view(), shared.view_mut())?;
    }
    assert_eq!((buffer.to_vec()?, shared.to_vec()?), (vec![40], vec![142]));

    let mut own = both.usm(usm::Device).on(second).zeroed(1)?;
    refused(
        mixers[0].salt(&queues[0], own.view_mut(), 1),
        &["`to`", "another device"],
    );
    mixers[0].salt(&queues[1], own.view_mut(), 5)?;
    assert_eq!((own.to_vec()?, own.device()), (vec![5], second));
    Ok(())
}

fn libraries_can_use_the_default_context(context: &Context) -> Outcome {
    let global = Context::global()?;
    let queue = Queue::per_thread()?;
    assert_eq!(
        (global, global.device(), queue.context()),
        (Context::global()?, context.device(), global)
    );
    assert!(Arc::ptr_eq(&queue, &Queue::per_thread()?));
    let elsewhere = std::thread::spawn(Queue::per_thread)
        .join()
        .expect("it returns")?;
    assert!(!Arc::ptr_eq(&queue, &elsewhere));
    let mut buffer = global.buffer(1)?;
    elsewhere.fill(&mut buffer, &3_u8)?;
    assert_eq!(buffer.to_vec()?, [3]);
    Ok(())
}
