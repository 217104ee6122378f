//! Turns work into numbered commands on streams: packing, staging, graphs and launches.
//!
//! Every command passes through one guard, [`Submission`], which follows the protocol of the
//! `ordering` layer. A caller describes its command as data: the memory that the command
//! [uses](super::allocation::Use), and the [`Work`] for the driver.
//!
//! | File | Job |
//! |---|---|
//! | `queue`, `schedule` | A queue's streams, and the state that its lock guards. |
//! | `guard`, `command`, `receipt` | The guard, its input and its result. |
//! | `launch`, `transfer`, `fill` | The commands for a launch, a copy or an upload, and a fill. |
//! | `packing`, `in_place`, `non_temporal` | From a functor to bytes and uses. |
//! | `function`, `module`, `arguments` | A loaded kernel and its arguments. |
//! | `variables` | Orders the uses of a module's variables. |
//! | `reports` | Brings what a kernel prints or asserts back to its launch. |
//! | `range`, `config`, `shape`, `grid` | From a range of work-items to a grid of groups. |
//! | `range_rule` | The range that a kernel works out from its functor. |
//! | `staging`, `chain`, `graph` | Sends the bytes that do not travel as kernel parameters. |
//! | `sequence/` | Commands that are kept, to be sent together and more than once. |
//! | `addresses` | The list of allocations that OpenCL wants with each launch. |

mod addresses;
mod arguments;
mod chain;
mod command;
mod config;
mod fill;
mod function;
mod graph;
mod grid;
mod guard;
mod in_place;
mod launch;
mod module;
mod non_temporal;
mod packing;
mod queue;
mod range;
mod range_rule;
mod receipt;
mod reports;
mod schedule;
mod sequence;
mod shape;
mod source_text;
mod staging;
mod transfer;
mod variables;

use addresses::AddressList;
pub(crate) use arguments::Arguments;
pub(crate) use chain::Chain;
pub(crate) use command::{Call, Command, Work};
pub use config::LaunchConfig;
pub(crate) use fill::{copies_from_seed, driver_pattern};
pub use function::Transport;
pub(crate) use function::{Function, MAX_PARAMETER_ALIGN, Parameter};
use graph::Graph;
pub(crate) use grid::Grid;
use guard::Submission;
pub(crate) use module::Module;
pub(crate) use packing::{Needs, SpareUses, pack};
pub(crate) use queue::QueueInner;
pub use range::Range;
pub(crate) use range_rule::RangeRule;
#[cfg(feature = "trace")]
pub(crate) use range_rule::unknown_range;
pub(crate) use receipt::{Receipt, Span};
pub(crate) use reports::{ReadReports, Reports, Watch};
pub(crate) use sequence::{Batch, Sequence, Stash, obstacle};
pub(crate) use shape::Shape;
pub(crate) use source_text::SourceText;
pub use variables::VariableMemory;
