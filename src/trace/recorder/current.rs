//! The recorder of the kernel that this thread is tracing.
//!
//! Operators such as `a + b` have no argument that could carry a recorder, so the recorder is a
//! thread-local.

use std::cell::RefCell;

use super::{Block, Leaf, Recorder, place};

thread_local! {
    static CURRENT: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

/// Runs `body` with a new recorder, and returns the recorder. Traces may nest.
#[track_caller]
pub(in crate::trace) fn record(body: impl FnOnce()) -> Recorder {
    let _restore = RestoreOuter(CURRENT.replace(Some(Recorder::new())));
    with(read_checked_mode);
    body();
    with(|recorder| {
        // The error stays behind for `RestoreOuter` to see.
        let stand_in = Recorder {
            error: recorder.error.clone(),
            ..Recorder::new()
        };
        std::mem::replace(recorder, stand_in)
    })
}

/// Turns checked mode on if `DEVCOPY_CHECKED` asks for it.
fn read_checked_mode(recorder: &mut Recorder) {
    match std::env::var_os("DEVCOPY_CHECKED").unwrap_or_default() {
        value if value == "1" => recorder.is_checked = true,
        value if value == "0" || value.is_empty() => {}
        value => recorder.error = Some(format!("DEVCOPY_CHECKED must be 0 or 1, not {value:?}")),
    }
}

/// Puts the recorder of the enclosing trace back when it is dropped, even after a panic.
struct RestoreOuter(Option<Recorder>);

impl Drop for RestoreOuter {
    fn drop(&mut self) {
        // The inner trace may have failed because it was given the outer trace's symbols. What the
        // user then did with those symbols went unchecked, so the outer trace must fail too.
        if let Some(outer) = &mut self.0
            && with(|inner| inner.error.is_some())
        {
            outer.fail("a kernel that was traced inside this one was refused");
        }
        CURRENT.set(self.0.take());
    }
}

/// Calls `action` with the current recorder.
///
/// The recorder is borrowed meanwhile, so `action` must run none of the user's code. Outside a
/// trace, `action` gets a temporary recorder, whose symbols every kernel refuses.
#[track_caller]
pub(in crate::trace) fn with<R>(action: impl FnOnce(&mut Recorder) -> R) -> R {
    // `try_with` fails while the thread's locals are being destroyed.
    let is_tracing = CURRENT.try_with(|current| current.borrow().is_some()) == Ok(true);
    if is_tracing {
        let place = place::of_user();
        CURRENT.with_borrow_mut(|current| {
            let recorder = current.get_or_insert_with(Recorder::new);
            recorder.place = place.or(recorder.place);
            action(recorder)
        })
    } else {
        action(&mut Recorder::new())
    }
}

/// Makes the current trace an error. See [`Recorder::fail`].
#[track_caller]
pub(in crate::trace) fn fail(reason: impl Into<String>) {
    with(|recorder| recorder.fail(reason));
}

/// Records what `body` does inside `header { .. }`, where `header` is a template over `operands`.
///
/// The new block is uniform if `is_uniform` is true and the enclosing block is uniform too.
#[track_caller]
pub(in crate::trace) fn block<R>(
    header: &str,
    operands: &[Leaf],
    is_uniform: bool,
    body: impl FnOnce() -> R,
) -> R {
    let id = with(|recorder| {
        recorder.statement(format!("{header} {{").trim_start(), operands);
        let block = Block::new(is_uniform && recorder.innermost().is_uniform);
        recorder.blocks.push(block);
        recorder.innermost().id
    });
    let result = body();
    with(|recorder| {
        // A panic that `body` caught may leave an inner block open. `Recorder::finish` reports it.
        if recorder.innermost().id == id {
            recorder.blocks.pop();
            recorder.statement("}", &[]);
        }
    });
    result
}
