//! Owns a graph that a driver has built.

use std::sync::Arc;

use crate::backend::{Dependency, Graphs, Node, RawGraph};
use crate::error::Result;
use crate::runtime::ordering::{Link, Stream};

/// Launches, copies and fills that the driver queues in one call.
///
/// The graph refers to its kernels without keeping them alive, so its owner must drop the graph
/// before the kernels.
pub(crate) struct Graph {
    link: Arc<Link>,
    raw: RawGraph,
}

impl Graph {
    /// Builds a graph of `nodes`. Panics if the driver has no graphs.
    ///
    /// # Safety
    ///
    /// As for [`Graphs::create_graph`].
    pub unsafe fn new(
        link: &Arc<Link>,
        nodes: &[Node<'_>],
        dependencies: &[Dependency],
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the nodes.
        let raw = unsafe { graphs(link).create_graph(nodes, dependencies) }?;
        Ok(Self {
            link: Arc::clone(link),
            raw,
        })
    }

    /// Replaces the node at `index` for later launches.
    ///
    /// # Safety
    ///
    /// As for [`Graphs::update_graph`].
    pub unsafe fn update(&mut self, index: usize, node: &Node<'_>) -> Result<()> {
        // SAFETY: the graph is alive, and the caller vouches for the node.
        unsafe { graphs(&self.link).update_graph(self.raw, index, node) }
    }

    /// Queues the graph on `stream`.
    ///
    /// # Safety
    ///
    /// As for [`Graphs::launch_graph`], and `stream` is of the graph's context.
    pub(super) unsafe fn launch(&self, stream: &Stream) -> Result<()> {
        // SAFETY: the graph and the stream are alive, and the caller vouches for the nodes.
        unsafe { graphs(&self.link).launch_graph(stream.raw, self.raw) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: this value owns the graph, which is not used again.
        unsafe { graphs(&self.link).destroy_graph(self.raw) };
    }
}

fn graphs(link: &Link) -> &dyn Graphs {
    link.driver
        .graphs()
        .expect("only a driver with graphs is asked for one")
}
