//! Sends a staged functor, or a change to one, and launches its kernel, as one graph.
//!
//! On CUDA that is one call in place of two, and both steps run on the same engine: about half the
//! time of a copy followed by a launch.

use std::sync::Arc;

use super::Lane;
use crate::backend::{Graphs, Launch, Node, RawGraph};
use crate::error::Result;
use crate::runtime::kernel::{Function, Grid};

/// The graph for one place that functors are sent to. Kernels that share the place take turns in
/// it.
pub(crate) struct Chain {
    graph: RawGraph,
    /// The kernel that the graph was built for, which it goes on naming.
    first: Arc<Function>,
    /// What it launches now. A staged kernel's arguments follow from these and the place.
    now: (Arc<Function>, Grid, u64),
}

/// One staged launch.
pub(crate) struct Staged<'a> {
    pub function: &'a Arc<Function>,
    pub grid: &'a Grid,
    pub group_bytes: u64,
    pub launch: Launch<'a>,
}

impl Chain {
    /// Queues `send` and then the launch. After an error `chain` is empty.
    ///
    /// # Safety
    ///
    /// Both are as the driver requires. `send` is a write, or a stage of the whole functor, and
    /// `chain` has only ever been used with that sort, this functor's place and the same source.
    pub unsafe fn launch(
        chain: &mut Option<Self>,
        graphs: &dyn Graphs,
        lane: &Lane,
        send: Node<'_>,
        staged: Staged<'_>,
    ) -> Result<()> {
        let Staged {
            function,
            grid,
            group_bytes,
            launch,
        } = staged;
        let nodes = [send, Node::Launch(launch)];
        let wanted = || (Arc::clone(function), *grid, group_bytes);
        let this = if let Some(mut this) = chain.take() {
            let other_kernel = !Arc::ptr_eq(&this.now.0, function);
            let other_launch = other_kernel || (this.now.1, this.now.2) != (*grid, group_bytes);
            let changed = [
                other_kernel || matches!(nodes[0], Node::Write { .. }),
                other_launch,
            ];
            for index in (0..2).filter(|&index| changed[index]) {
                // SAFETY: neither node is a copy, and the caller vouches for the new one.
                unsafe { graphs.update_graph(this.graph, index, &nodes[index]) }?;
            }
            if other_launch {
                this.now = wanted();
            }
            this
        } else {
            // SAFETY: the caller vouches for both nodes.
            let graph = unsafe { graphs.create_graph(&nodes) }?;
            Self {
                graph,
                first: Arc::clone(function),
                now: wanted(),
            }
        };
        // SAFETY: the graph is now these two nodes.
        unsafe { graphs.launch_graph(lane.raw, this.graph) }.map(|()| *chain = Some(this))
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        if let Some(graphs) = self.first.context().driver().graphs() {
            // SAFETY: the graph is ours, and is not used again.
            unsafe { graphs.destroy_graph(self.graph) };
        }
    }
}
