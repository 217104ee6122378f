//! Bare pointers, and types that point to themselves.

use devcopy::{Context, DeviceCopy, DevicePtr, DevicePtrMut, Options};

use super::assert_reads;
use crate::harness::{Outcome, both_transports, load, refused, require};

tests![
    pointers_come_from_views_or_are_null,
    a_pointer_of_another_context_is_refused,
    a_list_is_followed_through_tables,
    any_recursive_type_can_be_declared,
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Add<'a> {
    from: DevicePtr<'a, i32>,
    absent: DevicePtr<'a, i32>,
    to: DevicePtrMut<'a, i32>,
}

const ADD: &str =
    "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); *f->to += *f->from + (f->absent ? 100 : 0); }";

fn pointers_come_from_views_or_are_null(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let input = context.buffer_from(&[1, 2, 3])?;
    for options in both_transports(Options::new()) {
        let mut out = context.buffer_from(&[10, 20])?;
        let from = input.view().range(2..)?.into();
        let absent = input.view().range(1..1)?.into();
        let functor = Add {
            from,
            absent,
            to: out.view_mut().range(1..)?.into(),
        };
        assert!(functor.absent.is_null());
        load::<Add>(context, ADD, &options)?.launch(&queue, 1, functor)?;
        assert_eq!(out.to_vec()?, [10, 23]);
    }
    Ok(())
}

fn a_pointer_of_another_context_is_refused(context: &Context) -> Outcome {
    let foreign = Context::on(&[context.device()])?.buffer_from(&[1])?;
    let mut out = context.buffer(1)?;
    let functor = Add {
        from: foreign.view().into(),
        absent: DevicePtr::null(),
        to: out.view_mut().into(),
    };
    let queue = context.queue()?;
    let kernel = load::<Add>(context, ADD, &Options::new())?;
    refused(
        kernel.launch(&queue, 1, functor),
        &["`from`", "another context"],
    );
    Ok(())
}

fn a_list_is_followed_through_tables(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Node<'a, T> {
        value: T,
        next: DevicePtr<'a, Self>,
    }

    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let last = context.table(vec![Node {
        value: 3_u8,
        next: DevicePtr::null(),
    }])?;
    let middle = context.table(vec![Node {
        value: 2,
        next: last.view().into(),
    }])?;
    let first = || Node {
        value: 1,
        next: middle.view().into(),
    };
    assert_reads(
        context,
        first,
        &[
            ("X.next->value", 2),
            ("X.next->next->value", 3),
            ("!X.next->next->next", 1),
        ],
    )
}

fn any_recursive_type_can_be_declared(context: &Context) -> Outcome {
    #[derive(DeviceCopy, Default)]
    #[repr(C)]
    struct Tree<'a> {
        children: DevicePtr<'a, [Tree<'a>; 2]>,
        chain: Chain<'a>,
        ping: Ping<'a, u8>,
    }

    #[derive(DeviceCopy, Default)]
    #[repr(transparent)]
    struct Chain<'a>(DevicePtr<'a, Chain<'a>>);

    #[derive(DeviceCopy, Default)]
    #[device_copy(bound(T: DeviceCopy))]
    #[repr(C)]
    struct Ping<'a, T>(T, DevicePtr<'a, Pong<'a, T>>);

    #[derive(DeviceCopy)]
    #[device_copy(bound(T: DeviceCopy))]
    #[repr(C)]
    struct Pong<'a, T>(T, Ping<'a, T>);

    let expected = [
        ("sizeof(X.children[1])", 32),
        ("!X.chain", 1),
        ("sizeof(*X.ping._1)", 24),
    ];
    assert_reads(context, Tree::default, &expected)
}
