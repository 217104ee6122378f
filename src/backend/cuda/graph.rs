//! Implements [`Graphs`] with CUDA graphs. A graph here is a chain of commands that one driver call
//! launches.

use std::ptr::{null, null_mut};

use super::Cuda;
use super::api::CU;
use super::kernel::{Parameters, gather};
use super::memory::address;
use super::types::*;
use crate::backend::{Graphs, Launch, Node, Place, RawGraph, RawQueue};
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
    /// Converts `node` to the driver's form, and passes that to `with`. `node` is not a copy.
    /// The pointer is valid only during the call.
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

    /// Adds `node` to the template, to run after the last node so far.
    ///
    /// # Safety
    ///
    /// The context is current, and `node` is a valid launch or copy.
    unsafe fn append_node(&self, graph: &mut Graph, node: &Node<'_>) -> Result<()> {
        let template = graph.template;
        let (after, count) = match graph.nodes.last() {
            Some(last) => (&raw const *last, 1),
            None => (null(), 0),
        };
        let mut added = null_mut();
        let out = &raw mut added;
        if let &Node::Copy { to, from, bytes } = node {
            let copy = describe_copy(to, from, bytes)?;
            // SAFETY: `after` lists `count` nodes, and the caller vouches for the copy.
            unsafe { CU.cuGraphAddMemcpyNode(out, template, after, count, &copy, self.context) }?;
        } else {
            // SAFETY: `after` lists `count` nodes, and the caller vouches for the launch.
            self.with_kernel_node(node, |launch| unsafe {
                CU.cuGraphAddKernelNode(out, template, after, count, launch)
            })?;
        }
        if matches!(node, Node::Launch(launch) if launch.is_cooperative) {
            let value = CUlaunchAttributeValue {
                cooperative: 1,
                rest: [0; 60],
            };
            // SAFETY: the node is a kernel's, and the value has the member of that attribute.
            unsafe {
                CU.cuGraphKernelNodeSetAttribute(added, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value)
            }?;
        }
        graph.nodes.push(added);
        Ok(())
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

// SAFETY: each node depends on the one before it, and CUDA applies an update only to later
// launches.
unsafe impl Graphs for Cuda {
    fn can_stage(&self) -> bool {
        self.stager.is_some()
    }

    unsafe fn create_graph(&self, nodes: &[Node<'_>]) -> Result<RawGraph> {
        let _entered = self.enter()?;
        let mut template = null_mut();
        // SAFETY: `template` is valid for a write.
        unsafe { CU.cuGraphCreate(&raw mut template, 0) }?;
        let mut graph = Graph {
            template,
            nodes: Vec::new(),
            instance: null_mut(),
        };
        for node in nodes {
            // SAFETY: the context is current, and the caller vouches for the node.
            unsafe { self.append_node(&mut graph, node) }?;
        }
        // SAFETY: the template is complete, and `instance` is valid for a write.
        unsafe { CU.cuGraphInstantiateWithFlags(&raw mut graph.instance, template, 0) }?;
        Ok(RawGraph(Box::into_raw(Box::new(graph)).cast()))
    }

    unsafe fn update_graph(&self, graph: RawGraph, index: usize, node: &Node<'_>) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: `create_graph` leaked this box, and it is alive.
        let graph = unsafe { &*graph.0.cast::<Graph>() };
        // SAFETY: the caller vouches for the launch.
        self.with_kernel_node(node, |node| unsafe {
            CU.cuGraphExecKernelNodeSetParams(graph.instance, graph.nodes[index], node)
        })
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
