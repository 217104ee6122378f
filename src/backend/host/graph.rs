//! Graphs. A launch of a graph queues a copy of each node, which later updates do not reach.
//!
//! The nodes run on hidden queues that follow only the graph's dependencies, so the judge finds a
//! race wherever a dependency is missing.

use super::judge::{Rule, Verdict, require};
use super::kernel::QueuedLaunch;
use super::machine::{Machine, Work};
use super::memory::{Transfer, address};
use super::{Call, Host, Profile};
use crate::backend::{Dependency, Graphs, MAX_WRITTEN, Node, RawGraph, RawQueue};
use crate::error::Result;

/// A stage node moves pieces of this many bytes.
const PIECE_BYTES: usize = 16;

pub(super) struct Graph {
    /// The nodes as they were built. CUDA's graph goes on naming their kernels after an update.
    built: Vec<Work>,
    /// The variant of each node, which an update must keep.
    variants: Vec<u8>,
    dependencies: Vec<Dependency>,
    current: Vec<Work>,
}

impl Machine {
    fn work_of(&self, node: &Node<'_>) -> Verdict<Work> {
        if matches!(node, Node::Stage { .. } | Node::Write { .. }) {
            require(self.profile == Profile::Cuda, "the driver can stage")?;
        }
        let transfer = match *node {
            Node::Launch(launch) => return QueuedLaunch::new(self, &launch).map(Work::Launch),
            Node::Copy { to, from, bytes } => Transfer::copy(&self.blocks, to, from, bytes),
            Node::Fill { to, pattern, bytes } => self.fill(to, pattern, bytes),
            Node::Stage { to, from, bytes } => {
                let is_aligned = (address(to) | address(from)).is_multiple_of(PIECE_BYTES as u64);
                require(is_aligned, "both ends of a stage node are aligned")?;
                Transfer::copy(&self.blocks, to, from, bytes.next_multiple_of(PIECE_BYTES))
            }
            Node::Write { to, bytes } => {
                require(bytes.len() <= MAX_WRITTEN, "a write fits its node")?;
                Transfer::write(&self.blocks, to, bytes.to_vec())
            }
        };
        transfer.map(Work::Transfer)
    }

    /// The graph, provided that all the kernels that it names are alive.
    fn usable_graph(&mut self, graph: RawGraph) -> Verdict<&mut Graph> {
        let graph = self.graphs.get_mut(graph.0)?;
        for work in graph.built.iter().chain(&graph.current) {
            if let Work::Launch(launch) = work {
                self.kernels.get(launch.kernel.0)?;
            }
        }
        Ok(graph)
    }
}

// SAFETY: each node is queued as a copy, behind the nodes that it depends on.
unsafe impl Graphs for Host {
    fn can_stage(&self) -> bool {
        self.profile == Profile::Cuda
    }

    unsafe fn create_graph(
        &self,
        nodes: &[Node<'_>],
        dependencies: &[Dependency],
    ) -> Result<RawGraph> {
        self.call(Call::CreateGraph, |machine| {
            require(!nodes.is_empty(), "a graph has a node")?;
            let leads_on = |own: &Dependency| own.before < own.after && own.after < nodes.len();
            require(
                dependencies.iter().all(leads_on),
                "a dependency leads to a later node",
            )?;
            let is_sorted = dependencies.is_sorted_by_key(|own| own.after);
            require(is_sorted, "the dependencies are sorted")?;
            let works = nodes.iter().map(|node| machine.work_of(node));
            let built: Vec<_> = works.collect::<Verdict<_>>()?;
            let graph = Graph {
                current: built.clone(),
                built,
                variants: nodes.iter().map(variant).collect(),
                dependencies: dependencies.to_vec(),
            };
            Ok(RawGraph(machine.graphs.insert(graph)))
        })
    }

    unsafe fn update_graph(&self, graph: RawGraph, index: usize, node: &Node<'_>) -> Result<()> {
        self.call(Call::UpdateGraph, |machine| {
            let work = machine.work_of(node)?;
            let graph = machine.usable_graph(graph)?;
            let Some(&old) = graph.variants.get(index) else {
                return Err(Rule::BadArgument.broken(format!("the graph has no node {index}")));
            };
            require(old == variant(node), "an update keeps a node's variant")?;
            let keeps_kind = is_cooperative(&graph.built[index]) == is_cooperative(&work);
            require(keeps_kind, "an update keeps a node cooperative, or plain")?;
            graph.current[index] = work;
            Ok(())
        })
    }

    unsafe fn launch_graph(&self, queue: RawQueue, graph: RawGraph) -> Result<()> {
        self.call(Call::LaunchGraph, |machine| {
            let graph = machine.usable_graph(graph)?;
            let nodes = graph.current.clone();
            let dependencies = graph.dependencies.clone();
            machine.enqueue_graph(queue, nodes, &dependencies)
        })
    }

    unsafe fn destroy_graph(&self, graph: RawGraph) {
        self.release(Call::DestroyGraph, |machine| {
            machine.graphs.remove(graph.0).map(drop)
        });
    }
}

fn is_cooperative(work: &Work) -> bool {
    matches!(work, Work::Launch(launch) if launch.is_cooperative)
}

fn variant(node: &Node<'_>) -> u8 {
    match node {
        Node::Launch(_) => 0,
        Node::Copy { .. } => 1,
        Node::Fill { .. } => 2,
        Node::Stage { .. } => 3,
        Node::Write { .. } => 4,
    }
}
