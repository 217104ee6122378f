//! Implements [`Graphs`] with CUDA graphs.

use std::ptr::null_mut;

use smallvec::SmallVec;

use super::Cuda;
use super::api::CU;
use super::kernel::{Parameters, gather};
use super::memory::address;
use super::types::*;
use crate::backend::{Dependency, Graphs, Launch, Node, Place, RawGraph, RawQueue};
use crate::error::Result;

/// The target of a [`RawGraph`].
struct Graph {
    /// The graph that `instance` was made from. It is kept because an update names one of its
    /// nodes.
    template: CUgraph,
    nodes: Vec<CUgraphNode>,
    /// Null until the template is complete.
    instance: CUgraphExec,
}

impl Drop for Graph {
    fn drop(&mut self) {
        if !self.instance.is_null() {
            // SAFETY: the instance is ours. The driver keeps it until its launches have finished.
            let _ = unsafe { CU.cuGraphExecDestroy(self.instance) };
        }
        // SAFETY: the template is ours.
        let _ = unsafe { CU.cuGraphDestroy(self.template) };
    }
}

impl Cuda {
    /// Converts `node` to the driver's form, and passes that to `with`. `node` is not a copy or
    /// a fill. The pointer is valid only during the call.
    #[inline]
    fn with_kernel_node<R>(
        &self,
        node: &Node<'_>,
        with: impl FnOnce(*const CUDA_KERNEL_NODE_PARAMS) -> R,
    ) -> R {
        let with_launch = |launch: &Launch<'_>| {
            let mut parameters = Parameters::new();
            let group_memory = gather(launch.args, &mut parameters);
            with(&CUDA_KERNEL_NODE_PARAMS {
                func: launch.kernel.0.cast(),
                gridDim: launch.groups.map(|count| count as u32),
                blockDim: launch.group.map(|count| count as u32),
                sharedMemBytes: group_memory,
                kernelParams: parameters.as_mut_ptr(),
                extra: null_mut(),
            })
        };
        match (node, &self.stager) {
            (Node::Launch(launch), _) => with_launch(launch),
            (&Node::Stage { to, from, bytes }, Some(stager)) => {
                stager.with_copy(to, from, bytes, with_launch)
            }
            (&Node::Write { to, bytes }, Some(stager)) => stager.with_write(to, bytes, with_launch),
            _ => unreachable!("the node is no kernel"),
        }
    }

    /// Adds `node` to `template`, to run after the nodes `before`.
    ///
    /// # Safety
    ///
    /// The context is current, `node` is valid, and `before` are nodes of the template.
    unsafe fn add_node(
        &self,
        template: CUgraph,
        node: &Node<'_>,
        before: &[CUgraphNode],
    ) -> Result<CUgraphNode> {
        let count = before.len();
        let before = before.as_ptr();
        let context = self.context;
        let mut added = null_mut();
        let out = &raw mut added;
        match *node {
            Node::Copy { to, from, bytes } => {
                let copy = describe_copy(to, from, bytes)?;
                // SAFETY: `before` lists `count` nodes, and the caller vouches for the copy.
                unsafe { CU.cuGraphAddMemcpyNode(out, template, before, count, &copy, context) }
            }
            Node::Fill { to, pattern, bytes } => {
                let fill = describe_fill(to, pattern, bytes);
                // SAFETY: `before` lists `count` nodes, and the caller vouches for the fill.
                unsafe { CU.cuGraphAddMemsetNode(out, template, before, count, &fill, context) }
            }
            // SAFETY: `before` lists `count` nodes, and the caller vouches for the launch.
            _ => self.with_kernel_node(node, |launch| unsafe {
                CU.cuGraphAddKernelNode(out, template, before, count, launch)
            }),
        }?;
        if matches!(node, Node::Launch(launch) if launch.is_cooperative) {
            let on = &CUlaunchAttributeValue::ON;
            // SAFETY: the node is a kernel's, and the value has the member of that attribute.
            unsafe {
                CU.cuGraphKernelNodeSetAttribute(added, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, on)
            }?;
        }
        Ok(added)
    }

    /// Adds the node at `position` of `nodes` to the graph. `dependencies` lead to that node.
    ///
    /// # Safety
    ///
    /// The context is current, the node is valid, and the graph has all nodes before `position`.
    unsafe fn append_node(
        &self,
        graph: &mut Graph,
        nodes: &[Node<'_>],
        position: usize,
        dependencies: &[Dependency],
    ) -> Result<()> {
        let before = dependencies.iter().map(|edge| graph.nodes[edge.before]);
        let before: SmallVec<[_; 8]> = before.collect();
        let node = &nodes[position];
        let is_early = matches!(dependencies, [only] if may_overlap(&nodes[only.before], node));
        let plain_edges = if is_early { &[] } else { &before[..] };
        // SAFETY: the caller vouches for the node, and the others are of this template.
        let added = unsafe { self.add_node(graph.template, node, plain_edges) }?;
        if is_early {
            let edge = CUgraphEdgeData {
                from_port: CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8,
                to_port: 0,
                type_: CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC as u8,
                reserved: [0; 5],
            };
            // SAFETY: both nodes are kernels of this template, and the later kernel waits for the
            // earlier kernel itself.
            unsafe { CU.cuGraphAddDependencies_v2(graph.template, &before[0], &added, &edge, 1) }?;
        }
        graph.nodes.push(added);
        Ok(())
    }
}

/// Whether `after` may start before `before` has ended. Graphs have such edges since CUDA 12.3.
fn may_overlap(before: &Node<'_>, after: &Node<'_>) -> bool {
    matches!(before, Node::Launch(launch) if !launch.is_cooperative)
        && matches!(after, Node::Launch(launch) if launch.starts_early)
        && CU.cuGraphAddDependencies_v2.is_some()
}

/// Describes a fill with a pattern of 1, 2 or 4 bytes as the single row that a graph takes.
fn describe_fill(to: Place, pattern: &[u8], bytes: usize) -> CUDA_MEMSET_NODE_PARAMS {
    let mut value = [0; 4];
    value[..pattern.len()].copy_from_slice(pattern);
    CUDA_MEMSET_NODE_PARAMS {
        dst: address(to),
        pitch: 0,
        value: u32::from_le_bytes(value),
        elementSize: pattern.len() as u32,
        width: bytes / pattern.len(),
        height: 1,
    }
}

/// The memory type that a copy node must state for `place`.
///
/// Managed memory is stated as device memory. The driver refuses to treat it as unified if any
/// device in the system lacks concurrent access.
fn memory_type(place: Place) -> Result<u32> {
    let mut is_managed = 0_u32;
    let out = (&raw mut is_managed).cast();
    // SAFETY: `out` is valid for a write of this attribute, and the address is only looked up.
    unsafe { CU.cuPointerGetAttribute(out, CU_POINTER_ATTRIBUTE_IS_MANAGED, address(place)) }?;
    Ok(if is_managed == 0 {
        CU_MEMORYTYPE_UNIFIED
    } else {
        CU_MEMORYTYPE_DEVICE
    })
}

/// Describes a linear copy as the three-dimensional copy that a graph takes.
fn describe_copy(to: Place, from: Place, bytes: usize) -> Result<CUDA_MEMCPY3D> {
    Ok(CUDA_MEMCPY3D {
        srcMemoryType: memory_type(from)?,
        srcDevice: address(from),
        dstMemoryType: memory_type(to)?,
        dstDevice: address(to),
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
        ..Default::default()
    })
}

// SAFETY: each dependency is an edge, and a kernel behind a programmatic edge waits by itself. CUDA
// applies an update only to later launches.
unsafe impl Graphs for Cuda {
    fn can_stage(&self) -> bool {
        self.stager.is_some()
    }

    unsafe fn create_graph(
        &self,
        nodes: &[Node<'_>],
        mut dependencies: &[Dependency],
    ) -> Result<RawGraph> {
        let _entered = self.enter()?;
        let mut template = null_mut();
        // SAFETY: `template` is valid for a write.
        unsafe { CU.cuGraphCreate(&raw mut template, 0) }?;
        let mut graph = Graph {
            template,
            nodes: Vec::new(),
            instance: null_mut(),
        };
        for position in 0..nodes.len() {
            let count = dependencies.partition_point(|edge| edge.after == position);
            let incoming;
            (incoming, dependencies) = dependencies.split_at(count);
            // SAFETY: the context is current, and the caller vouches for the node.
            unsafe { self.append_node(&mut graph, nodes, position, incoming) }?;
        }
        // SAFETY: the template is complete, and `instance` is valid for a write.
        unsafe { CU.cuGraphInstantiateWithFlags(&raw mut graph.instance, template, 0) }?;
        Ok(RawGraph(Box::into_raw(Box::new(graph)).cast()))
    }

    unsafe fn update_graph(&self, graph: RawGraph, index: usize, node: &Node<'_>) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: `create_graph` leaked this box, and it is alive.
        let graph = unsafe { &*graph.0.cast::<Graph>() };
        let instance = graph.instance;
        let old = graph.nodes[index];
        match *node {
            Node::Copy { to, from, bytes } => {
                let copy = describe_copy(to, from, bytes)?;
                // SAFETY: the old node is a copy, and the caller vouches for the new one.
                unsafe { CU.cuGraphExecMemcpyNodeSetParams(instance, old, &copy, self.context) }
            }
            Node::Fill { to, pattern, bytes } => {
                let fill = describe_fill(to, pattern, bytes);
                // SAFETY: the old node is a fill, and the caller vouches for the new one.
                unsafe { CU.cuGraphExecMemsetNodeSetParams(instance, old, &fill, self.context) }
            }
            // SAFETY: the old node is a kernel's, and the caller vouches for the launch.
            _ => self.with_kernel_node(node, |launch| unsafe {
                CU.cuGraphExecKernelNodeSetParams(instance, old, launch)
            }),
        }
    }

    unsafe fn launch_graph(&self, queue: RawQueue, graph: RawGraph) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: `create_graph` leaked this box, and it is alive.
        let graph = unsafe { &*graph.0.cast::<Graph>() };
        // SAFETY: the caller vouches for running each node.
        unsafe { CU.cuGraphLaunch(graph.instance, queue.0.cast()) }
    }

    unsafe fn destroy_graph(&self, graph: RawGraph) {
        let _entered = self.enter();
        // SAFETY: `create_graph` leaked this box, and the caller gives it up.
        drop(unsafe { Box::from_raw(graph.0.cast::<Graph>()) });
    }
}
