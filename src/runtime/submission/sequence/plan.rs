//! Works out which steps must wait for which, from the bytes that each reads and writes.
//!
//! A graph without any edges runs slower than one of a few chains. So the nodes are dealt into a
//! few *lanes*, each of which is a chain, and an edge joins two lanes only where a conflict needs
//! one. That is the scheme of an out-of-order queue, with a vector clock that has an entry for each
//! lane.

use std::ops::Range;
use std::ptr;

use super::step::Step;
use crate::backend::{Dependency, Node, RawKernel};
use crate::runtime::allocation::Use;

/// The most lanes. Each lane adds about a microsecond to the launch of a graph.
const MAX_LANES: usize = 8;

/// If the uses cover more than this many pieces of memory on average, each use counts as one of its
/// whole allocation. That keeps the time of planning linear.
const MAX_PIECES_PER_USE: usize = 64;

/// All that a graph is built for. The rest of its nodes can be updated.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Topology {
    kinds: Vec<Kind>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Launch {
        kernel: RawKernel,
        is_cooperative: bool,
    },
    Copy,
    Fill,
}

impl Topology {
    /// Makes this the topology that runs the nodes of `other` one after another.
    pub fn set_to_chain(&mut self, other: &Self) {
        self.kinds.clone_from(&other.kinds);
        self.dependencies.clear();
        self.dependencies
            .extend((1..self.kinds.len()).map(|after| Dependency {
                before: after - 1,
                after,
            }));
    }
}

/// The graph for some steps, and the memory with which it is worked out.
#[derive(Default)]
pub(super) struct Plan {
    pub topology: Topology,
    /// For each node, the position of its step. A step that does nothing has no node.
    pub positions: Vec<usize>,
    accesses: Vec<Access>,
    /// The sorted starts and ends of the accesses, which cut memory into pieces.
    cuts: Vec<Point>,
    /// The history of the piece that starts at each cut.
    pieces: Vec<Piece>,
    /// For each node, the nodes that have ended when it has.
    clocks: Vec<Clock>,
}

/// An allocation's address on the host, and an address within its memory.
type Point = (usize, u64);

struct Access {
    node: usize,
    start: Point,
    end: Point,
    writes: bool,
}

#[derive(Clone, Copy, Default)]
struct Piece {
    writer: Clock,
    /// The writer, and the readers since.
    users: Clock,
}

/// For each lane, the position of a node plus one, or zero. The entry stands for that node and the
/// lane's earlier nodes.
#[derive(Clone, Copy, Default)]
struct Clock([usize; MAX_LANES]);

impl Clock {
    fn join(&mut self, other: &Self) {
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = other.max(*own);
        }
    }
}

impl Plan {
    /// Plans the graph of `steps`.
    pub fn make(&mut self, steps: &[Step]) {
        self.list_nodes(steps);
        self.cut_memory();
        let covered = |access| pieces_of(&self.cuts, access).len();
        let coverage: usize = self.accesses.iter().map(covered).sum();
        if coverage > MAX_PIECES_PER_USE * self.accesses.len() {
            self.accesses.iter_mut().for_each(Access::widen);
            self.cut_memory();
        }
        self.connect(steps);
    }

    fn list_nodes(&mut self, steps: &[Step]) {
        self.topology.kinds.clear();
        self.positions.clear();
        self.accesses.clear();
        for (position, step) in steps.iter().enumerate() {
            self.topology.kinds.push(match step.node() {
                None => continue,
                Some(Node::Launch(launch)) => Kind::Launch {
                    kernel: launch.kernel,
                    is_cooperative: launch.is_cooperative,
                },
                Some(Node::Fill { .. }) => Kind::Fill,
                Some(_) => Kind::Copy,
            });
            let node = self.positions.len();
            self.positions.push(position);
            let uses = step.uses().flat_map(Use::with_reached);
            self.accesses
                .extend(uses.map(|used| Access::new(node, used)));
        }
    }

    fn cut_memory(&mut self) {
        self.cuts.clear();
        let ends = self
            .accesses
            .iter()
            .flat_map(|access| [access.start, access.end]);
        self.cuts.extend(ends);
        self.cuts.sort_unstable();
        self.cuts.dedup();
        self.pieces.clear();
        self.pieces.resize(self.cuts.len(), Piece::default());
    }

    /// Gives each node a lane and its dependencies.
    fn connect(&mut self, steps: &[Step]) {
        self.topology.dependencies.clear();
        self.clocks.clear();
        let lanes = self.positions.len().isqrt().clamp(2, MAX_LANES);
        let mut tails = Clock::default();
        let mut last_barrier = Clock::default();
        let mut accesses = &self.accesses[..];
        for (node, &position) in self.positions.iter().enumerate() {
            let own;
            let count = accesses
                .iter()
                .take_while(|access| access.node == node)
                .count();
            (own, accesses) = accesses.split_at(count);
            let is_barrier = is_barrier(&steps[position], self.topology.kinds[node]);
            let mut needs = if is_barrier { tails } else { last_barrier };
            for access in own {
                for piece in &self.pieces[pieces_of(&self.cuts, access)] {
                    needs.join(if access.writes {
                        &piece.users
                    } else {
                        &piece.writer
                    });
                }
            }

            let lane = choose_lane(&tails.0[..lanes], &needs);
            needs.0[lane] = tails.0[lane];
            let dependencies = &mut self.topology.dependencies;
            let mut clock = follow(node, needs, &self.clocks, dependencies);
            let mut this_node = Clock::default();
            this_node.0[lane] = node + 1;
            clock.join(&this_node);
            self.clocks.push(clock);
            tails.join(&this_node);
            if is_barrier {
                last_barrier = this_node;
            }
            for access in own {
                for piece in &mut self.pieces[pieces_of(&self.cuts, access)] {
                    if access.writes {
                        piece.writer = this_node;
                    }
                    piece.users.join(&this_node);
                }
            }
        }
    }
}

impl Access {
    fn new(node: usize, Use { region, writes, .. }: Use<'_>) -> Self {
        let allocation = ptr::from_ref(region.allocation).addr();
        let mut access = Self {
            node,
            start: (allocation, region.address),
            end: (allocation, region.address + region.bytes as u64),
            writes,
        };
        // A launch's use of the variables has no range, and stands for them all.
        if region.allocation.is_variables() {
            access.widen();
        }
        access
    }

    /// Makes the access cover its whole allocation.
    fn widen(&mut self) {
        self.start.1 = 0;
        self.end.1 = u64::MAX;
    }
}

/// The positions of the pieces that `access` covers.
fn pieces_of(cuts: &[Point], access: &Access) -> Range<usize> {
    let position = |point| cuts.partition_point(|&cut| cut < point);
    position(access.start)..position(access.end)
}

/// Whether a step must keep its place among all others. A cooperative launch does, as it needs the
/// whole device.
fn is_barrier(step: &Step, kind: Kind) -> bool {
    matches!(kind, Kind::Launch { is_cooperative, .. } if is_cooperative)
        || step
            .function()
            .is_some_and(|function| function.has_hidden_effects())
}

/// Prefers a lane whose last node the new node `needs` anyway, and else takes the lane that has
/// gone longest without a node.
fn choose_lane(tails: &[usize], needs: &Clock) -> usize {
    let lanes = 0..tails.len();
    let needed = lanes
        .clone()
        .filter(|&lane| tails[lane] > 0 && tails[lane] == needs.0[lane]);
    let latest_needed = needed.max_by_key(|&lane| tails[lane]);
    latest_needed
        .or_else(|| lanes.min_by_key(|&lane| tails[lane]))
        .unwrap_or(0)
}

/// Adds the fewest dependencies that put `node` after `needs`. Returns all nodes that it then
/// follows.
fn follow(
    node: usize,
    needs: Clock,
    clocks: &[Clock],
    dependencies: &mut Vec<Dependency>,
) -> Clock {
    let mut followed = Clock::default();
    // The latest node comes first, because it may follow the others already.
    while let Some(latest) = (needs.0.into_iter().zip(followed.0))
        .filter_map(|(needed, reached)| (needed > reached).then_some(needed))
        .max()
    {
        followed.join(&clocks[latest - 1]);
        dependencies.push(Dependency {
            before: latest - 1,
            after: node,
        });
    }
    followed
}
