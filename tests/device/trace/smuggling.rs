//! Mistakes that get past the type system through cells, nested traces or panics. Each must make
//! the trace an error.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use devcopy::trace::{
    Group, Sym, Traced, branch, breakable, fold, global_id, range, repeat, val, when,
};
use devcopy::{Context, Global, GlobalMut};

use crate::harness::{Outcome, refused};

tests!(
    a_value_cannot_leave_its_block,
    an_element_cannot_leave_its_check,
    a_break_cannot_skip_a_store,
    nothing_passes_between_kernels,
    shares_cannot_differ_between_work_items,
    a_barrier_cannot_hide_in_a_cell,
    only_what_is_uniform_may_be_called_so,
    a_caught_panic_spoils_only_its_own_trace,
);

type Functor<'a> = (Global<'a, usize>, GlobalMut<'a, usize>, usize);

/// The words of the error for a symbol that has left its block.
const OUTSIDE: &[&str] = &["outside the branch, loop or kernel"];

fn trace(
    body: impl FnOnce(Sym<Functor<'static>>, &mut Group),
) -> devcopy::Result<Traced<Functor<'static>>> {
    Traced::in_groups([4], body)
}

fn a_value_cannot_leave_its_block(_: &Context) -> Outcome {
    let from_branch = trace(|(x, y, n), _| {
        let cell = Cell::new(n);
        when(n.gt(0), || cell.set(x.get(0)));
        y.iter_mut().for_each(|mut y| *y = cell.get());
    });
    refused(from_branch, OUTSIDE);
    let to_other_arm = trace(|(x, _, n), _| {
        let cell = Cell::new(n);
        branch(n.gt(0), || cell.replace(x.get(0)), || cell.get());
    });
    refused(to_other_arm, OUTSIDE);
    let from_loop = trace(|(x, _, n), _| {
        let cell = Cell::new(n);
        repeat(n, |index| cell.set(index));
        x.get(cell.get());
    });
    refused(from_loop, OUTSIDE);
    Ok(())
}

fn an_element_cannot_leave_its_check(_: &Context) -> Outcome {
    let element = trace(|(_, y, n), _| {
        let cell = Cell::new(None);
        y.iter_mut().for_each(|y| cell.set(Some(y)));
        *cell.take().unwrap() = n;
    });
    refused(element, OUTSIDE);
    let whole = trace(|(_, y, n), _| {
        let cell = Cell::new(None);
        y.whole().for_each(|all| cell.set(Some(all)));
        cell.take().unwrap().set(0, n);
    });
    refused(whole, OUTSIDE);
    let group_memory = trace(|(_, _, n), group| {
        let cell = Cell::new(None);
        group.fold(2, (), |group, (), _| {
            cell.set(Some(group.share([n]).barrier(group)))
        });
        cell.take().unwrap().get(0);
    });
    refused(group_memory, OUTSIDE);
    Ok(())
}

fn a_break_cannot_skip_a_store(_: &Context) -> Outcome {
    let write_and_break = |drops_first: bool| {
        trace(|(_, y, n), _| {
            let elements = Cell::new(Some(y.iter_mut()));
            breakable(|exit| {
                elements.take().unwrap().for_each(|mut y| {
                    *y = n;
                    let _kept = (!drops_first).then_some(y);
                    exit.when(n.gt(0), ());
                });
            });
        })
    };
    write_and_break(true)?;
    refused(write_and_break(false), &["skip the store"]);
    Ok(())
}

fn nothing_passes_between_kernels(_: &Context) -> Outcome {
    let mut kept = None;
    let constant = val(3);
    trace(|(x, _, n), _| kept = Some((x, n)))?;
    let (x, n) = kept.unwrap();
    let between = n + 1;
    let old_slice = trace(|(_, y, _), _| y.iter_mut().for_each(|mut y| *y = x.get(0)));
    refused(old_slice, OUTSIDE);
    let made_outside = trace(|(_, y, _), _| y.iter_mut().for_each(|mut y| *y = between));
    refused(made_outside, OUTSIDE);
    trace(|(_, y, _), _| y.iter_mut().for_each(|mut y| *y = constant))?;

    // A `Group` of 4 work-items would divide memory wrongly in a kernel whose groups have 8.
    let outer = trace(|_, outer| {
        let stripes = Traced::<Functor>::in_groups([8], |(_, y, n), _| {
            outer.stripes(y, 1).set(0, n);
        });
        refused(stripes, OUTSIDE);
        let memory = Traced::<Functor>::in_groups([8], |(_, _, n), _| drop(outer.share([n])));
        refused(memory, OUTSIDE);
    });
    refused(outer, &["traced inside"]);
    Ok(())
}

fn shares_cannot_differ_between_work_items(_: &Context) -> Outcome {
    let width = &["the width of a grid may differ"];
    refused(trace(|(_, y, _), _| _ = y.grid(global_id(0))), width);
    let by_group = trace(|(x, y, _), group| _ = y.grid(x.get(group.index())));
    refused(by_group, width);
    let mask = trace(|(_, y, _), group| drop(y.pairs(group.local())));
    refused(mask, &["the mask of `pairs` may differ"]);
    // Work-items of different groups may be in different rounds.
    let by_round = trace(|(_, y, _), group| {
        let cell = Cell::new(Some(y));
        group.fold(9, (), |_, (), round| _ = cell.take().unwrap().grid(round));
    });
    refused(by_round, width);
    trace(|(x, y, n), _| _ = (y.grid(x.get(n) + x.len()), x.grid(global_id(0))))?;
    refused(trace(|_, _| _ = global_id(3)), &["no axis 3"]);
    Ok(())
}

fn a_barrier_cannot_hide_in_a_cell(_: &Context) -> Outcome {
    let divergent = &["a barrier lies in a branch or loop"];
    let in_branch = trace(|(_, _, n), group| {
        let writer = Cell::new(Some(group.share([n])));
        let group = RefCell::new(group);
        range().for_each(|_| drop(writer.take().unwrap().barrier(&mut group.borrow_mut())));
    });
    refused(in_branch, divergent);
    let in_uniform_loop_in_loop = trace(|(_, _, n), group| {
        let local = group.local();
        let group = RefCell::new(group);
        repeat(local, |_| {
            group
                .borrow_mut()
                .fold(2, (), |group, (), _| drop(group.share([n])))
        });
    });
    refused(in_uniform_loop_in_loop, divergent);
    let in_another_loop = trace(|(_, _, n), group| {
        let writer = Cell::new(Some(group.share([n])));
        group.fold(2, (), |group, (), _| {
            drop(writer.take().unwrap().barrier(group))
        });
    });
    refused(in_another_loop, &["another loop than its own"]);
    let swapped = trace(|(_, _, n), group| {
        group
            .share([n])
            .barrier(group)
            .passes(group, 2, |group, _, _| group.share([n]).barrier(group));
    });
    refused(swapped, &["other group memory"]);
    Ok(())
}

fn only_what_is_uniform_may_be_called_so(_: &Context) -> Outcome {
    type Body = fn(Sym<Functor<'static>>, &mut Group);
    let not_uniform: [Body; 7] = [
        |_, group| _ = (group.local() + 1).uniform(),
        |(x, ..), _| _ = x.get(global_id(0)).uniform(),
        |(_, _, n), group| _ = branch(group.local().eq(0), || n, || n + 1).uniform(),
        |(_, _, n), group| _ = fold(group.local(), n, |n, _| n + 1).uniform(),
        |(_, _, n), group| _ = group.share([n]).get(0).uniform(),
        |(_, y, _), _| y.whole().for_each(|all| _ = all.get(0).uniform()),
        |(_, _, n), _| _ = n.cast::<f32>().sin().cast::<usize>().uniform(),
    ];
    for body in not_uniform {
        refused(trace(body), &["may differ within a group"]);
    }
    trace(|(x, _, n), group| _ = (x.get(group.index()) + n + x.len()).uniform())?;
    trace(|_, group| _ = group.share([group.local()]).barrier(group).get(0).uniform())?;
    Ok(())
}

fn a_caught_panic_spoils_only_its_own_trace(_: &Context) -> Outcome {
    let catch = |body: &dyn Fn()| assert!(catch_unwind(AssertUnwindSafe(body)).is_err());
    let stop = || resume_unwind(Box::new(()));
    let unfinished = trace(|(_, _, n), _| when(n.gt(1), || catch(&|| when(n.gt(0), stop))));
    refused(unfinished, &["a panic"]);
    let outer = trace(|(_, y, n), _| {
        catch(&|| drop(trace(|_, _| stop())));
        y.iter_mut().for_each(|mut y| *y = n);
    })?;
    assert!(
        outer.to_string().contains("f->_1.ptr[item] = f->_2;"),
        "{outer}"
    );
    Ok(())
}
