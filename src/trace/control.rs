//! Branches and loops.
//!
//! Their closures are `Fn`. One that could assign to what it captures would do so once, on the
//! host, whatever the condition. Nor can an `Fn` reach a barrier, which takes `&mut Group`.

use super::recorder::{self, BlockId, Varies, block};
use super::value::{leaves, map, zip};
use super::{Val, Value};
use crate::layout::Scalar;

/// `then` where `condition` holds, and else `otherwise`. Both are computed.
pub fn select<V: Value>(condition: Val<bool>, then: V, otherwise: V) -> V {
    zip(then, otherwise, |then, otherwise| match condition.known() {
        _ if then == otherwise => then,
        Some(0) => otherwise,
        Some(_) => then,
        None => recorder::with(|to| {
            to.compute(
                then.scalar,
                "$0 ? $1 : $2",
                &[condition.leaf(), then, otherwise],
            )
        }),
    })
}

/// Runs `body` where `condition` holds.
pub fn when(condition: Val<bool>, body: impl Fn()) {
    when_once(condition, body);
}

pub(super) fn when_once<R>(condition: Val<bool>, body: impl FnOnce() -> R) -> R {
    block("if ($0)", &[condition.leaf()], false, body)
}

/// Runs one of the two, and gives its value.
pub fn branch<V: Value>(
    condition: Val<bool>,
    then: impl Fn() -> V,
    otherwise: impl Fn() -> V,
) -> V {
    branch_once(condition, then, otherwise)
}

pub(super) fn branch_once<V: Value>(
    condition: Val<bool>,
    then: impl FnOnce() -> V,
    otherwise: impl FnOnce() -> V,
) -> V {
    let before = recorder::with(|recorder| recorder.keep_line());
    let result = when_once(condition, || variables(before, then()));
    block("else", &[], false, || assign(result, otherwise()));
    result
}

/// Runs `body` for each index below `count`, in order.
pub fn repeat(count: impl Into<Val<usize>>, body: impl Fn(Val<usize>)) {
    fold(count, (), |(), index| body(index));
}

/// Runs `step` for each index below `count`, in order, and passes each result to the next.
pub fn fold<V: Value>(
    count: impl Into<Val<usize>>,
    first: V,
    step: impl Fn(V, Val<usize>) -> V,
) -> V {
    counted(count.into(), false, first, step)
}

/// The caller says that the loop is `uniform` only if the work-items of a group agree on `count`.
pub(super) fn counted<V: Value>(
    count: Val<usize>,
    uniform: bool,
    first: V,
    step: impl FnOnce(V, Val<usize>) -> V,
) -> V {
    let carried = variables(recorder::with(|recorder| recorder.keep_line()), first);
    let name = recorder::with(|recorder| recorder.fresh("i"));
    block(
        &format!("for (ulong {name} = 0; {name} < $0; {name}++)"),
        &[count.leaf()],
        uniform,
        || {
            let varies = if uniform {
                Varies::ByGroup
            } else {
                Varies::ByItem
            };
            let index = Val::of(recorder::with(|recorder| {
                recorder.name(Scalar::U64, name, varies)
            }));
            let index = index.at_most(count.most().checked_sub(1));
            // The step sees copies, so that it may swap them.
            let now = map(carried, |leaf| {
                recorder::with(|recorder| recorder.read(leaf.scalar, "$0", &[leaf]))
            });
            assign(carried, step(now, index));
        },
    );
    carried
}

/// Declares variables on a line that was kept, and here assigns `value` to them.
fn variables<V: Value>(line: (BlockId, usize), value: V) -> V {
    let variables = map(value, |leaf| {
        recorder::with(|recorder| recorder.variable(leaf.scalar, line))
    });
    assign(variables, value);
    variables
}

fn assign<V: Value>(variables: V, value: V) {
    for operands in leaves(variables).into_iter().zip(leaves(value)) {
        recorder::with(|recorder| recorder.statement("$0 = $1;", &<[_; 2]>::from(operands)));
    }
}

/// Like [`when`], without the branch if the condition is a constant that holds.
pub(super) fn guarded(condition: Val<bool>, body: impl FnOnce()) {
    if condition.known() == Some(1) {
        body()
    } else {
        when_once(condition, body)
    }
}
