//! Sends a staged functor and launches its kernel, as one graph.
//!
//! On CUDA that is one call in place of two, and both steps run on the same engine: less than half
//! the time of a copy followed by a launch.

use std::sync::Arc;

use super::Lane;
use crate::backend::{Graphs, Launch, Node, Place, RawGraph};
use crate::error::Result;
use crate::runtime::kernel::{Function, Grid};

/// One staging slot's graph. Kernels that share the slot take turns in it.
pub(super) struct Chain {
    graph: RawGraph,
    /// The kernel that the graph was built for, which it goes on naming.
    first: Arc<Function>,
    /// What it launches now. A staged kernel's arguments follow from these and the slot.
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
    /// # Safety
    ///
    /// The copy and the launch are each as the driver requires, and `chain` has only ever been used
    /// with these two places. After an error it is not used again.
    pub unsafe fn launch(
        chain: &mut Option<Self>,
        graphs: &dyn Graphs,
        lane: &Lane,
        [to, from]: [Place; 2],
        staged: Staged<'_>,
    ) -> Result<()> {
        let Staged { function, grid, group_bytes, launch } = staged;
        let nodes = [Node::Stage { to, from, bytes: function.layout.size.max(1) }, Node::Launch(launch)];
        let wanted = || (Arc::clone(function), *grid, group_bytes);
        let chain = match chain {
            Some(chain) => chain,
            None => {
                // SAFETY: the caller vouches for both nodes.
                let graph = unsafe { graphs.create_graph(&nodes) }?;
                chain.insert(Self { graph, first: Arc::clone(function), now: wanted() })
            }
        };
        let same_kernel = Arc::ptr_eq(&chain.now.0, function);
        if !same_kernel || (chain.now.1, chain.now.2) != (*grid, group_bytes) {
            for (index, node) in nodes.iter().enumerate().skip(usize::from(same_kernel)) {
                // SAFETY: the node at that position is of the same sort, and the caller vouches for this one.
                unsafe { graphs.update_graph(chain.graph, index, node) }?;
            }
            chain.now = wanted();
        }
        // SAFETY: the graph is now these two nodes.
        unsafe { graphs.launch_graph(lane.raw, chain.graph) }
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
