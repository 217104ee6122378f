//! Sends a staged functor, or a change to one, and launches its kernel, as one graph.
//!
//! Such a graph is called a *chain*. On CUDA a chain is one driver call in place of two, and both
//! nodes run on the same engine. A chain takes about half the time of a copy followed by a launch.

use std::sync::Arc;

use super::{Call, Function, Graph, Grid};
use crate::backend::{Dependency, Node};
use crate::error::Result;
use crate::runtime::allocation::ContextInner;

/// The positions of the two nodes in the graph.
const SEND: usize = 0;
const LAUNCH: usize = 1;

const IN_ORDER: &[Dependency] = &[Dependency {
    before: SEND,
    after: LAUNCH,
}];

/// The graph for one place in device memory that functors are sent to. All kernels that are staged
/// through that place share the graph, which is updated when the kernel changes.
pub(crate) struct Chain {
    graph: Graph,
    /// The kernel that the graph was built for. The driver's graph still refers to this kernel
    /// after an update, so the kernel must stay alive.
    _first: Arc<Function>,
    /// The kernel that the graph launches now. A staged kernel's arguments depend only on this
    /// field, `grid`, `group_bytes` and the functor's place.
    function: Arc<Function>,
    grid: Grid,
    group_bytes: u64,
}

impl Chain {
    /// Whether the context's driver can run a chain over `grid`. A chain serves many kernels, and
    /// an update cannot change whether a node is cooperative, so a chain never is.
    pub fn is_available(context: &ContextInner, grid: &Grid) -> bool {
        let graphs = context.driver().graphs();
        !grid.is_cooperative && graphs.is_some_and(|graphs| graphs.can_stage())
    }

    /// Makes a chain of `send` and `call`, by updating the `earlier` chain if there is one.
    ///
    /// # Safety
    ///
    /// A chain is [available](Self::is_available), and both nodes are as the driver requires.
    /// `send` is a [`Node::Write`] to the functor, or a [`Node::Stage`] of the whole functor. Every
    /// earlier `send` of this chain was the same variant and for the same functor, and every
    /// earlier `Stage` had the same source.
    pub(super) unsafe fn prepare(
        earlier: Option<Self>,
        send: Node<'_>,
        call: Call<'_>,
        addresses: &[u64],
    ) -> Result<Self> {
        let launch = Node::Launch(call.to_launch(addresses));
        let Some(mut chain) = earlier else {
            let link = &call.function.context.link;
            return Ok(Self {
                // SAFETY: the caller vouches for both nodes.
                graph: unsafe { Graph::new(link, &[send, launch], IN_ORDER) }?,
                _first: Arc::clone(call.function),
                function: Arc::clone(call.function),
                grid: *call.grid,
                group_bytes: call.group_bytes,
            });
        };
        let is_other_kernel = !Arc::ptr_eq(&chain.function, call.function);
        // A `Write` node holds its bytes, so it is updated every time. A `Stage` node changes only
        // with the size of the functor, and so only with the kernel.
        if is_other_kernel || matches!(send, Node::Write { .. }) {
            // SAFETY: the caller vouches for the node, and that the old node is of its variant.
            unsafe { chain.graph.update(SEND, &send) }?;
        }
        if is_other_kernel || chain.grid != *call.grid || chain.group_bytes != call.group_bytes {
            // SAFETY: both nodes are launches of staged kernels, which never start early, and the
            // chain keeps the old node's kernel alive.
            unsafe { chain.graph.update(LAUNCH, &launch) }?;
            chain.function = Arc::clone(call.function);
            chain.grid = *call.grid;
            chain.group_bytes = call.group_bytes;
        }
        Ok(chain)
    }

    pub(super) fn graph(&self) -> &Graph {
        &self.graph
    }
}
