//! Branches and loops.
//!
//! Their closures are `Fn`. A closure that could assign to a captured variable would do so once, on
//! the host, whatever the condition turns out to be on the device. An `Fn` also cannot reach a
//! barrier, which takes `&mut Group`.

use super::coverage::note_formula;
use super::recorder::{self, ReservedLine, Varies};
use super::value::{leaves, map_leaves, zip_leaves};
use super::{Val, Value};

/// Returns `then` where `condition` holds, and `otherwise` elsewhere. Both are computed.
pub fn select<V: Value>(condition: Val<bool>, then: V, otherwise: V) -> V {
    zip_leaves(then, otherwise, |then, otherwise| {
        match condition.constant_bits() {
            _ if then == otherwise => then,
            Some(0) => otherwise,
            Some(_) => then,
            None => {
                let operands = [condition.leaf(), then, otherwise];
                let chosen = recorder::with(|recorder| {
                    recorder.compute(then.scalar, "$0 ? $1 : $2", &operands)
                });
                note_formula(chosen, &operands, |[c, a, b]| if c != 0 { a } else { b });
                chosen
            }
        }
    })
}

/// Runs `body` where `condition` holds.
pub fn when(condition: Val<bool>, body: impl Fn()) {
    record_if(condition, body);
}

/// Runs `then` where `condition` holds and `otherwise` elsewhere, and returns the result.
pub fn branch<V: Value>(
    condition: Val<bool>,
    then: impl Fn() -> V,
    otherwise: impl Fn() -> V,
) -> V {
    record_if_else(condition, then, otherwise)
}

/// Runs `body` for each index below `count`, in order.
pub fn repeat(count: impl Into<Val<usize>>, body: impl Fn(Val<usize>)) {
    fold(count, (), |(), index| body(index));
}

/// Runs `step` for each index below `count`, in order, and returns the last result.
///
/// The first call is given `first`, and each later call the result of the call before it.
pub fn fold<V: Value>(
    count: impl Into<Val<usize>>,
    first: V,
    step: impl Fn(V, Val<usize>) -> V,
) -> V {
    record_loop(count.into(), Varies::ByItem, first, step)
}

/// Like [`when`], for this crate's own closures, which may be `FnOnce`.
pub(super) fn record_if<R>(condition: Val<bool>, body: impl FnOnce() -> R) -> R {
    recorder::block("if ($0)", &[condition.leaf()], false, body)
}

/// Like [`record_if`], but records no branch if `condition` is the constant `true`.
pub(super) fn guarded(condition: Val<bool>, body: impl FnOnce()) {
    if condition.is_always_true() {
        body();
    } else {
        record_if(condition, body);
    }
}

/// Like [`branch`], for this crate's own closures, which may be `FnOnce`.
pub(super) fn record_if_else<V: Value>(
    condition: Val<bool>,
    then: impl FnOnce() -> V,
    otherwise: impl FnOnce() -> V,
) -> V {
    let before_branch = recorder::with(|recorder| recorder.reserve_line());
    let result = record_if(condition, || variables(before_branch, then()));
    recorder::block("else", &[], false, || assign(result, otherwise()));
    result
}

/// Records the loop of a [`fold`], whose index varies as `index_varies` says.
///
/// With [`Varies::ByGroup`] the loop is uniform, and may hold barriers. The caller must then know
/// that the work-items of a group agree on `count`.
pub(super) fn record_loop<V: Value>(
    count: Val<usize>,
    index_varies: Varies,
    first: V,
    body: impl FnOnce(V, Val<usize>) -> V,
) -> V {
    let before_loop = recorder::with(|recorder| recorder.reserve_line());
    let carried = variables(before_loop, first);
    let name = recorder::with(|recorder| recorder.fresh_name("i"));
    let header = format!("for (ulong {name} = 0; {name} < $0; {name}++)");
    let is_uniform = index_varies == Varies::ByGroup;
    recorder::block(&header, &[count.leaf()], is_uniform, || {
        let last_index = count.upper_bound().checked_sub(1);
        let index = Val::named(&name, index_varies).with_upper_bound(last_index);
        // The body is given copies of the variables, so that it may swap them.
        let copies = map_leaves(carried, |leaf| {
            recorder::with(|recorder| recorder.read(leaf.scalar, "$0", &[leaf]))
        });
        assign(carried, body(copies, index));
    });
    carried
}

/// Declares a variable on `line` for each scalar of `value`, and assigns `value` at this point.
fn variables<V: Value>(line: ReservedLine, value: V) -> V {
    let variables = map_leaves(value, |leaf| {
        recorder::with(|recorder| recorder.variable(leaf.scalar, line))
    });
    assign(variables, value);
    variables
}

fn assign<V: Value>(variables: V, value: V) {
    for (variable, leaf) in leaves(variables).into_iter().zip(leaves(value)) {
        recorder::with(|recorder| recorder.statement("$0 = $1;", &[variable, leaf]));
    }
}
