//! Graphs: a chain of commands that the driver runs from one call.

use std::ptr::{null, null_mut};

use super::Cuda;
use super::api::CU;
use super::kernel::{Parameters, gather};
use super::memory::address;
use super::types::*;
use crate::backend::{Graphs, Launch, Node, Place, RawGraph, RawQueue};
use crate::error::Result;

/// What a [`RawGraph`] points to. Updates name nodes of the template, so it is kept.
struct Graph {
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
    /// Calls `with` on the driver's form of `node`, which is no copy. That is valid for the call.
    #[inline]
    fn with_kernel_node<R>(
        &self,
        node: &Node<'_>,
        with: impl FnOnce(*const CUDA_KERNEL_NODE_PARAMS) -> R,
    ) -> R {
        let of_launch = |launch: &Launch<'_>| {
            let mut parameters = Parameters::new();
            with(&CUDA_KERNEL_NODE_PARAMS {
                func: launch.kernel.0.cast(),
                gridDim: launch.groups.map(|count| count as u32),
                blockDim: launch.group.map(|count| count as u32),
                sharedMemBytes: gather(launch.args, &mut parameters),
                kernelParams: parameters.as_mut_ptr(),
                extra: null_mut(),
            })
        };
        match (node, &self.stager) {
            (Node::Launch(launch), _) => of_launch(launch),
            (&Node::Stage { to, from, bytes }, Some(stager)) => {
                stager.launch(to, from, bytes, of_launch)
            }
            (&Node::Write { to, bytes }, Some(stager)) => stager.write(to, bytes, of_launch),
            _ => unreachable!("the node is no kernel"),
        }
    }
}

/// A graph may not name managed memory as unified if any device in the system lacks concurrent
/// access.
fn memory_type(place: Place) -> Result<u32> {
    let mut is_managed = 0_u32;
    let out = (&raw mut is_managed).cast();
    let what = CU_POINTER_ATTRIBUTE_IS_MANAGED;
    // SAFETY: the result has a place to go, and the address is only looked up.
    unsafe { CU.cuPointerGetAttribute(out, what, address(place)) }?;
    Ok(if is_managed == 0 {
        CU_MEMORYTYPE_UNIFIED
    } else {
        CU_MEMORYTYPE_DEVICE
    })
}

fn copy_node(to: Place, from: Place, bytes: usize) -> Result<CUDA_MEMCPY3D> {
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
        // SAFETY: the result has a place to go.
        unsafe { CU.cuGraphCreate(&raw mut template, 0) }?;
        let mut graph = Graph {
            template,
            nodes: Vec::new(),
            instance: null_mut(),
        };
        for node in nodes {
            let mut added = null_mut();
            let (after, count) = graph
                .nodes
                .last()
                .map_or((null(), 0), |last| (&raw const *last, 1));
            match node {
                Node::Launch(_) | Node::Stage { .. } | Node::Write { .. } => {
                    // SAFETY: the caller vouches for the launch.
                    self.with_kernel_node(node, |node| unsafe {
                        CU.cuGraphAddKernelNode(&raw mut added, template, after, count, node)
                    })
                }
                // SAFETY: the caller vouches for the copy.
                &Node::Copy { to, from, bytes } => unsafe {
                    CU.cuGraphAddMemcpyNode(
                        &raw mut added,
                        template,
                        after,
                        count,
                        &copy_node(to, from, bytes)?,
                        self.context,
                    )
                },
            }?;
            graph.nodes.push(added);
        }
        // SAFETY: the template is complete, and the result has a place to go.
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
