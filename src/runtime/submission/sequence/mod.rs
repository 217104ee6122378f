//! Commands that are kept, to be sent together and more than once. Every recording is built on
//! these.
//!
//! | File | Job |
//! |---|---|
//! | `step` | One kept command, which owns its arguments and captures its memory. |
//! | `stash` | Device memory for the bytes that a step reads: a staged functor, or a fill's seed. |
//! | `steps` | The [`Sequence`] of steps, which sends them as a graph or one by one. |
//! | `plan` | The dependencies among steps, from the memory that they use. |
//! | `graphs` | The graphs that are kept, and when another is worth building. |
//! | `batch` | Collects the commands of a run into a sequence, and holds them back. |
//! | `launch` | The command for a launch that is kept. |
//! | `obstacle` | The reasons why a run cannot be replayed. |

mod batch;
mod graphs;
mod launch;
pub(crate) mod obstacle;
mod plan;
mod stash;
mod step;
mod steps;

pub(crate) use batch::Batch;
pub(crate) use stash::Stash;
pub(crate) use steps::Sequence;
