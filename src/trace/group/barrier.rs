//! Places barriers, and leaves out those that no access needs.
//!
//! When group memory changes owners, no barrier is emitted yet: a line is only reserved for one.
//! The line gets its barrier when a later access conflicts with an earlier access, and no barrier
//! lies between the two. So one barrier can serve several arrays:
//!
//! ```text
//! a[local] = ..;
//!                     // Reserved by `a.barrier(group)`, and left empty.
//! b[local] = ..;
//! group_barrier();    // Reserved by `b.barrier(group)`, and filled by the read of `a`.
//! .. = a[0];
//! .. = b[0];          // This read already follows a barrier.
//! ```

use crate::trace::recorder::{self, BlockId};

/// Reserves a line for a barrier at this point. The whole group must be known to reach the point.
pub(super) fn reserve() {
    recorder::with(|recorder| {
        let line = recorder.reserve_line();
        recorder.innermost().barriers.last_reserved = line.index;
    });
}

/// Notes that group memory which belongs to the block `home` has just been accessed, and returns
/// the position of the access.
pub(super) fn note_access(home: BlockId) -> usize {
    recorder::with(|recorder| {
        let position = recorder.next_line();
        if let Some(home) = recorder.open_block(home) {
            home.barriers.last_access = position;
        }
        position
    })
}

/// Ensures that a barrier lies between the access at `position` and whatever is recorded next.
///
/// Only a barrier directly in the block `home` counts, because a loop inside `home` may never run.
pub(super) fn require_after(home: BlockId, position: usize) {
    recorder::with(|recorder| {
        // If `home` has ended, the access itself fails the trace.
        let Some(home) = recorder.open_block(home) else {
            return;
        };
        let line = home.barriers.last_reserved;
        if position > line {
            recorder.fail("group memory changes hands without a barrier");
        } else if position > home.barriers.last_emitted {
            home.barriers.last_emitted = line;
            recorder.append(line, "group_barrier();");
        }
    });
}

/// Ends the body of a uniform loop. The next iteration overwrites the group memory that belongs to
/// the body, so a barrier must follow this iteration's last access to that memory.
pub(super) fn end_iteration() {
    let (body, last_access) = recorder::with(|recorder| {
        let body = recorder.innermost();
        (body.id, body.barriers.last_access)
    });
    reserve();
    require_after(body, last_access);
}
