//! The graphs that a sequence keeps, and when another is worth building.
//!
//! To build a graph costs more than to send its commands plainly. So a topology gets a graph only
//! when it comes a second time, and a kept graph is replaced only now and then.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem;
use std::sync::Arc;

use super::plan::{Plan, Topology};
use super::step::Step;
use crate::error::Result;
use crate::runtime::ordering::Link;
use crate::runtime::submission::{Function, Graph};

const MAX_GRAPHS: usize = 8;
/// How many topologies without a graph are remembered.
const MAX_SEEN: usize = 32;
/// Once `MAX_GRAPHS` are kept, or after the driver has refused a graph, this many lookups must fail
/// before the next graph is built.
const MISSES_PER_BUILD: usize = 64;

#[derive(Default)]
pub(super) struct Graphs {
    /// The most recently used graph is first.
    kept: Vec<Kept>,
    /// The hashes of recent topologies that had no graph, the oldest first.
    seen: VecDeque<u64>,
    misses_until_build: usize,
    chain: Topology,
    /// The graphs that are no longer kept. They hold kernels, so the owner drops them when it holds
    /// no lock.
    pub discarded: Vec<Kept>,
}

pub(super) struct Kept {
    /// Declared first, so that the graph is dropped before its kernels.
    graph: Graph,
    _kernels: Vec<Arc<Function>>,
    topology: Topology,
    /// For each node, the version of the step that it holds.
    versions: Vec<u64>,
}

impl Graphs {
    /// A graph that holds `steps` as they are now, or `None` if they are better sent plainly or the
    /// driver refuses. With `is_eager`, a topology need not have come before.
    ///
    /// # Safety
    ///
    /// `plan` is that of `steps`, and has a node. Each step is as the driver of `link` requires.
    pub unsafe fn prepare(
        &mut self,
        link: &Arc<Link>,
        plan: &Plan,
        steps: &[Step],
        is_eager: bool,
    ) -> Option<&Graph> {
        let mut chain = mem::take(&mut self.chain);
        // SAFETY: the caller vouches for the plan and the steps.
        let mut is_found = unsafe { self.find(link, &plan.topology, plan, steps, is_eager) };
        if !is_found {
            // One chain suits the same commands on whatever buffers.
            chain.set_to_chain(&plan.topology);
            // SAFETY: as above, and a chain keeps every dependency.
            is_found =
                chain != plan.topology && unsafe { self.find(link, &chain, plan, steps, false) };
        }
        self.chain = chain;
        if !is_found {
            return None;
        }
        // SAFETY: the graph was built for nodes of these kinds, and the caller vouches for them.
        if unsafe { self.kept[0].update(plan, steps) }.is_err() {
            self.discarded.push(self.kept.remove(0));
            self.misses_until_build = MISSES_PER_BUILD;
            return None;
        }
        Some(&self.kept[0].graph)
    }

    /// Puts a graph of `topology` first, if there is one or it is time to build one.
    ///
    /// # Safety
    ///
    /// As for [`prepare`](Self::prepare), and `topology` has the plan's nodes and dependencies.
    unsafe fn find(
        &mut self,
        link: &Arc<Link>,
        topology: &Topology,
        plan: &Plan,
        steps: &[Step],
        is_eager: bool,
    ) -> bool {
        if let Some(position) = self.kept.iter().position(|kept| kept.topology == *topology) {
            self.kept[..=position].rotate_right(1);
            return true;
        }
        self.misses_until_build = self.misses_until_build.saturating_sub(1);
        let has_come_before = self.note_seen(topology);
        if self.misses_until_build > 0 || !(has_come_before || is_eager) {
            return false;
        }
        // SAFETY: the caller vouches for the steps.
        let Ok(built) = (unsafe { Kept::build(link, topology, plan, steps) }) else {
            self.misses_until_build = MISSES_PER_BUILD;
            return false;
        };
        self.kept.insert(0, built);
        if self.kept.len() >= MAX_GRAPHS {
            self.discarded.extend(self.kept.drain(MAX_GRAPHS..));
            self.misses_until_build = MISSES_PER_BUILD;
        }
        true
    }

    /// Remembers `topology`, and returns whether it was remembered already.
    fn note_seen(&mut self, topology: &Topology) -> bool {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(topology);
        if self.seen.contains(&hash) {
            return true;
        }
        if self.seen.len() == MAX_SEEN {
            self.seen.pop_front();
        }
        self.seen.push_back(hash);
        false
    }
}

impl Kept {
    /// # Safety
    ///
    /// As for [`Graphs::find`].
    unsafe fn build(
        link: &Arc<Link>,
        topology: &Topology,
        plan: &Plan,
        steps: &[Step],
    ) -> Result<Self> {
        let steps = || plan.positions.iter().map(|&position| &steps[position]);
        let nodes: Vec<_> = steps().filter_map(Step::node).collect();
        Ok(Self {
            // SAFETY: the caller vouches for the nodes, and a plan's dependencies are in order.
            graph: unsafe { Graph::new(link, &nodes, &topology.dependencies) }?,
            _kernels: steps().filter_map(Step::function).cloned().collect(),
            topology: topology.clone(),
            versions: steps().map(|step| step.version).collect(),
        })
    }

    /// Gives the driver the steps that have changed.
    ///
    /// # Safety
    ///
    /// The plan's nodes are of the kinds that the graph was built for, and as the driver requires.
    unsafe fn update(&mut self, plan: &Plan, steps: &[Step]) -> Result<()> {
        for (index, (version, &position)) in
            self.versions.iter_mut().zip(&plan.positions).enumerate()
        {
            let step = &steps[position];
            if *version != step.version
                && let Some(node) = step.node()
            {
                // SAFETY: the caller vouches for the node, and `self` keeps the old kernel alive.
                unsafe { self.graph.update(index, &node) }?;
                *version = step.version;
            }
        }
        Ok(())
    }
}
