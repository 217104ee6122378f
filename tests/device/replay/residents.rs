use devcopy::{Context, DeviceCopy, GlobalMut, Options, UnsafeKernel, field};

use crate::gate::Gate;
use crate::harness::{Outcome, both_transports, load, refused};
use crate::kernels::{Mix, Mixer};

tests![
    fields_change_one_at_a_time,
    views_can_be_swapped_but_not_aliased,
    an_unsafe_kernel_can_be_resident,
];
tests![alone: a_queued_launch_never_sees_a_later_change];

#[derive(DeviceCopy)]
#[repr(C)]
struct Term {
    scale: u8,
    value: u32,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Sum<'a> {
    terms: [Term; 1500],
    last: Term,
    #[device_ignore]
    note: u32,
    out: GlobalMut<'a, u32>,
}

fn fields_change_one_at_a_time(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        uint sum = f->last.scale * f->last.value;
        for (int i = 0; i < 1500; i++) sum += f->terms[i].scale * f->terms[i].value;
        f->out.ptr[0] = sum;
    }";
    for options in both_transports(Options::new().group(1)) {
        let resident = load::<Sum>(context, source, &options)?.resident()?;
        let queue = context.queue()?;
        refused(resident.launch(&queue, 1), &["not been given"]);
        refused(
            resident.set(field!(Sum, last.value), 1),
            &["not been given"],
        );

        let mut out = context.buffer(2)?;
        let one = || Term { scale: 1, value: 1 };
        resident.store(Sum {
            terms: std::array::from_fn(|_| one()),
            last: one(),
            note: 0,
            out: out.view_mut(),
        })?;
        resident.launch(&queue, 1)?;
        resident.set(
            field!(Sum, terms).at(0)?,
            Term {
                scale: 2,
                value: 10,
            },
        )?;
        resident.set(field!(Sum, terms).at(800)?.then(field!(Term, scale)), 101)?;
        resident.set(field!(Sum, last.value), 1001)?;
        resident.set(field!(Sum, out), out.view_mut().range(1..)?)?;
        refused(resident.set(field!(Sum, note), 1), &["`note` is not sent"]);
        refused(field!(Sum, terms).at(1500), &["1500"]);
        resident.launch(&queue, 1)?;
        assert_eq!(out.to_vec()?, [1501, 1501 + 19 + 100 + 1000]);
    }
    Ok(())
}

fn views_can_be_swapped_but_not_aliased(context: &Context) -> Outcome {
    for options in both_transports(Options::new()) {
        let resident = Mixer::with(context, options)?.0.resident()?;
        let queue = context.queue()?;
        let mut x = context.buffer_from(&[1])?;
        let mut y = context.buffer_from(&[2])?;
        resident.store(Mix {
            from: Some(x.view()),
            to: y.view_mut(),
            salt: 0,
        })?;
        resident.launch(&queue, 1)?;
        resident.set(field!(Mix, from), Some(y.view()))?;
        refused(resident.launch(&queue, 1), &["`from` overlaps", "`to`"]);
        resident.set(field!(Mix, to), x.view_mut())?;
        let mapped = x.map_mut(..)?;
        refused(resident.launch(&queue, 1), &["`to` is mapped"]);
        drop(mapped);
        resident.launch(&queue, 1)?;
        assert_eq!([x.to_vec()?, y.to_vec()?], [[10], [7]]);
    }
    Ok(())
}

fn a_queued_launch_never_sees_a_later_change(context: &Context) -> Outcome {
    let resident = Mixer::with(context, Options::new().staged())?
        .0
        .resident()?;
    let held = context.queue()?;
    let other = context.queue()?;
    let mut x = context.buffer_from(&[0])?;
    let mut y = context.buffer_from(&[0])?;
    resident.store(Mix {
        from: None,
        to: x.view_mut(),
        salt: 1,
    })?;
    resident.launch(&held, 1)?.wait()?;
    let gate = Gate::close(&held, ())?;
    resident.launch(&held, 1)?;
    resident.set(field!(Mix, salt), 50)?;
    resident.set(field!(Mix, to), y.view_mut())?;
    resident.launch(&other, 1)?;
    gate.open();
    assert_eq!([x.to_vec()?, y.to_vec()?], [[4], [50]]);
    Ok(())
}

fn an_unsafe_kernel_can_be_resident(context: &Context) -> Outcome {
    let unchecked = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->to.ptr[global_id(0)] += f->salt;
    }";
    let queue = context.queue()?;
    for options in both_transports(Options::new()) {
        let kernel = UnsafeKernel::<Mix>::functor_with(context, unchecked, "test", &options)?;
        let resident = kernel.resident()?;
        let mut sums = context.buffer(3)?;
        resident.store(Mix {
            from: None,
            to: sums.view_mut(),
            salt: 1,
        })?;
        // SAFETY: the range lies within the view.
        unsafe { resident.launch(&queue, 3) }?;
        resident.set(field!(Mix, salt), 10)?;
        // SAFETY: the range lies within the view.
        unsafe { resident.launch(&queue, 2) }?;
        assert_eq!(sums.to_vec()?, [11, 11, 1]);
    }
    Ok(())
}
