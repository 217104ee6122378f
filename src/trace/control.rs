//! Branches and loops.
//!
//! Their closures are `Fn`. A closure that could assign to a captured variable would do so once, on
//! the host, whatever the condition turns out to be on the device. An `Fn` also cannot reach a
//! barrier, which takes `&mut Group`.

use std::cell::OnceCell;
use std::fmt;

use super::coverage::note_formula;
use super::recorder::{self, Leaf, Recorder, ReservedLine, Varies};
use super::value::{leaves, map_leaves, zip_leaves};
use super::{Val, Value};
use crate::layout::Scalar;

/// The largest batch of [`repeat_in_batches`]. A batch is unrolled, and is held in registers.
const MAX_BATCH_SIZE: usize = 64;

/// A loop that is known to take no more steps than this is short. On CUDA, a kernel lets the next
/// kernel start only after its last loop that is not short.
const MAX_SHORT_LOOP: u64 = 64;

/// Returns `then` where `condition` holds, and `otherwise` elsewhere. Both are computed.
#[track_caller]
pub fn select<V: Value>(condition: Val<bool>, then: V, otherwise: V) -> V {
    recorder::locate();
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
#[track_caller]
pub fn when(condition: Val<bool>, body: impl Fn()) {
    record_if(condition, body);
}

/// Runs `then` where `condition` holds and `otherwise` elsewhere, and returns the result.
#[track_caller]
pub fn branch<V: Value>(
    condition: Val<bool>,
    then: impl Fn() -> V,
    otherwise: impl Fn() -> V,
) -> V {
    record_if_else(condition, then, otherwise)
}

/// Runs `body` for each index below `count`, in order.
#[track_caller]
pub fn repeat(count: impl Into<Val<usize>>, body: impl Fn(Val<usize>)) {
    fold(count, (), |(), index| body(index));
}

/// Runs `store(i, load(i))` for each index below `count`, in batches of `size` indices. All the
/// loads of a batch come before its first store. The indices after the last whole batch go singly.
///
/// A device's compiler does not know that two views never overlap, so in [`repeat`] each load waits
/// for the store before it. The loads of a batch wait for memory together.
///
/// The trace is an error unless `size` is from 1 to 64.
///
/// ```
/// use devcopy::trace::{Traced, repeat_in_batches};
/// use devcopy::{Global, GlobalOut};
///
/// Traced::<(Global<f32>, GlobalOut<f32>, usize)>::in_groups([256], |(x, y, width), group| {
///     let x = group.rows(x.grid(width));
///     let y = group.rows(y.grid(width));
///     repeat_in_batches(x.len().min(y.len()), 4, |k| x.get(k).exp(), |k, value| y.set(k, value));
/// })?;
/// # Ok::<(), devcopy::Error>(())
/// ```
#[track_caller]
pub fn repeat_in_batches<V: Value>(
    count: impl Into<Val<usize>>,
    size: usize,
    load: impl Fn(Val<usize>) -> V,
    store: impl Fn(Val<usize>, V),
) {
    recorder::locate();
    if !(1..=MAX_BATCH_SIZE).contains(&size) {
        return recorder::fail(format!(
            "a batch has 1 to {MAX_BATCH_SIZE} indices, not {size}"
        ));
    }
    let count = count.into();
    let run_batch = |start: Val<usize>, size: usize| {
        let indices = (0..size).map(|offset| (start + offset).known_below(count));
        let loaded: Vec<_> = indices.map(|index| (index, load(index))).collect();
        for (index, value) in loaded {
            store(index, value);
        }
    };
    let batches = count / size;
    repeat(batches, |batch| run_batch(batch * size, size));
    if size > 1 {
        repeat(count % size, |rest| run_batch(batches * size + rest, 1));
    }
}

/// Runs `step` for each index below `count`, in order, and returns the last result.
///
/// The first call is given `first`, and each later call the result of the call before it.
#[track_caller]
pub fn fold<V: Value>(
    count: impl Into<Val<usize>>,
    first: V,
    step: impl Fn(V, Val<usize>) -> V,
) -> V {
    record_loop(count.into(), Varies::ByItem, first, step)
}

/// Replaces a value with `step(value)` while `condition(value)` holds, and returns the last value.
///
/// As in Rust, a loop whose condition always holds never ends.
#[track_caller]
pub fn while_loop<V: Value>(
    first: V,
    condition: impl Fn(V) -> Val<bool>,
    step: impl Fn(V) -> V,
) -> V {
    record_endless_loop(false, first, |value| {
        end_loop_unless(condition(value));
        step(value)
    })
}

/// Runs `body`, which may end early from inside any of its branches and loops, as a labelled block
/// does in Rust. Returns the value of the [`Break`] that was taken, or else the result of `body`.
///
/// Around a loop this is `break`, around a loop's body `continue`, and around a function `return`.
///
/// ```
/// use devcopy::trace::{Traced, breakable, repeat};
/// use devcopy::{Global, GlobalMut};
///
/// // Replaces each key with its position in a list, or with the length of the list.
/// Traced::<(Global<usize>, GlobalMut<usize>)>::new(|(list, keys)| {
///     keys.iter_mut().for_each(|mut key| {
///         *key = breakable(|found| {
///             repeat(list.len(), |i| found.when(list.get(i).eq(*key), i));
///             list.len()
///         });
///     });
/// })?;
/// # Ok::<(), devcopy::Error>(())
/// ```
#[track_caller]
pub fn breakable<V: Value>(body: impl Fn(&Break<V>) -> V) -> V {
    let before_block = recorder::with(|recorder| recorder.reserve_line());
    // The block is not uniform, because a work-item that leaves would miss a later barrier.
    let (name, result) = recorder::block("", &[], false, || {
        let (name, label) = recorder::with(|recorder| {
            let name = recorder.fresh_name("end");
            let label = recorder.leaf(Scalar::U64, name.clone(), Varies::Never);
            (name, label)
        });
        let exit = Break {
            label,
            before_block,
            result: OnceCell::new(),
        };
        (name, exit.set_result(body(&exit)))
    });
    recorder::with(|recorder| recorder.statement(&format!("{name}:;"), &[]));
    result
}

/// Leaves a [`breakable`] block early, as `break` does. That function has an example.
pub struct Break<V> {
    /// The label after the block. It is a leaf so that the recorder refuses it in another kernel.
    label: Leaf,
    before_block: ReservedLine,
    /// The variables of the result, once a value has shown their types.
    result: OnceCell<V>,
}

impl<V: Value> Break<V> {
    /// Where `condition` holds, skips the rest of the block, whose result is then `value`.
    #[track_caller]
    pub fn when(&self, condition: Val<bool>, value: impl Into<V>) {
        let value = value.into();
        record_if(condition, || {
            self.set_result(value);
            recorder::with(|recorder| recorder.jump_to_end(self.label));
        });
    }

    fn set_result(&self, value: V) -> V {
        let result = *self
            .result
            .get_or_init(|| declare(self.before_block, value));
        assign(result, value);
        result
    }
}

impl<V> fmt::Debug for Break<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Break").finish_non_exhaustive()
    }
}

/// Like [`when`], for this crate's own closures, which may be `FnOnce`.
#[track_caller]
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
#[track_caller]
pub(super) fn record_if_else<V: Value>(
    condition: Val<bool>,
    then: impl FnOnce() -> V,
    otherwise: impl FnOnce() -> V,
) -> V {
    record_if_else_many(condition, || vec![then()], || vec![otherwise()])[0]
}

/// Like [`record_if_else`], for two arms that return equally many values.
#[track_caller]
pub(super) fn record_if_else_many<V: Value>(
    condition: Val<bool>,
    then: impl FnOnce() -> Vec<V>,
    otherwise: impl FnOnce() -> Vec<V>,
) -> Vec<V> {
    let before_branch = recorder::with(|recorder| recorder.reserve_line());
    let results: Vec<_> = record_if(condition, || {
        let values = then().into_iter();
        values
            .map(|value| variables(before_branch, value))
            .collect()
    });
    recorder::block("else", &[], false, || {
        let values = otherwise();
        assert_eq!(values.len(), results.len());
        std::iter::zip(&results, values).for_each(|(&result, value)| assign(result, value));
    });
    results
}

/// Records the loop of a [`fold`], whose index varies as `index_varies` says.
///
/// With [`Varies::ByGroup`] the loop is uniform, and may hold barriers. The caller must then know
/// that the work-items of a group agree on `count`.
#[track_caller]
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
    if count.upper_bound() > MAX_SHORT_LOOP {
        recorder::with(Recorder::note_long_loop);
    }
    recorder::block(&header, &[count.leaf()], is_uniform, || {
        let index = Val::named(&name, index_varies).known_below(count);
        assign(carried, body(copy_of(carried), index));
    });
    carried
}

/// Records a loop that only [`end_loop_unless`] ends. Its result is the value that the last
/// iteration was given.
///
/// If the loop `is_uniform`, the caller must know that the work-items of a group end it together.
#[track_caller]
pub(super) fn record_endless_loop<V: Value>(
    is_uniform: bool,
    first: V,
    body: impl FnOnce(V) -> V,
) -> V {
    let before_loop = recorder::with(|recorder| recorder.reserve_line());
    let carried = variables(before_loop, first);
    recorder::with(Recorder::note_long_loop);
    recorder::block("DEVCOPY_LOOP", &[], is_uniform, || {
        assign(carried, body(copy_of(carried)));
    });
    carried
}

/// Ends the loop of [`record_endless_loop`], whose body must be the innermost block.
pub(super) fn end_loop_unless(condition: Val<bool>) {
    recorder::with(|recorder| recorder.statement("if (!$0) break;", &[condition.leaf()]));
}

/// The present values of `variables`. A loop's body is given such copies, so that it may swap them.
fn copy_of<V: Value>(variables: V) -> V {
    map_leaves(variables, |leaf| {
        recorder::with(|recorder| recorder.read(leaf.scalar, "$0", &[leaf]))
    })
}

/// Declares a variable on `line` for each scalar of `shape`.
fn declare<V: Value>(line: ReservedLine, shape: V) -> V {
    map_leaves(shape, |leaf| {
        recorder::with(|recorder| recorder.variable(leaf.scalar, line))
    })
}

/// Declares variables on `line` that can hold `value`, and assigns `value` at this point.
fn variables<V: Value>(line: ReservedLine, value: V) -> V {
    let variables = declare(line, value);
    assign(variables, value);
    variables
}

fn assign<V: Value>(variables: V, value: V) {
    for (variable, leaf) in leaves(variables).into_iter().zip(leaves(value)) {
        recorder::with(|recorder| recorder.statement("$0 = $1;", &[variable, leaf]));
    }
}
