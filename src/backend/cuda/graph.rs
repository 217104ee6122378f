//! Graphs: a chain of commands that the driver runs from one call.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cudarc::driver::sys::CUmemorytype::{self, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_UNIFIED};
use cudarc::driver::sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_IS_MANAGED;
use cudarc::driver::sys::{CUDA_MEMCPY3D, CUgraph, CUgraphExec, CUgraphNode};

use super::Cuda;
use super::api::{cu, cu_by_name};
use super::kernel::{Parameters, gather};
use super::memory::address;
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
            let _ = unsafe { cu!(cuGraphExecDestroy(self.instance)) };
        }
        // SAFETY: the template is ours.
        let _ = unsafe { cu!(cuGraphDestroy(self.template)) };
    }
}

/// The first version of `CUDA_KERNEL_NODE_PARAMS`, which every driver takes.
#[repr(C)]
struct KernelNode {
    function: *mut c_void,
    groups: [u32; 3],
    group: [u32; 3],
    shared: u32,
    parameters: *mut *mut c_void,
    extra: *mut *mut c_void,
}

impl Cuda {
    /// Calls `with` on the driver's form of `node`, which is no copy. That is valid for the call.
    #[inline]
    fn with_kernel_node<R>(&self, node: &Node<'_>, with: impl FnOnce(*const KernelNode) -> R) -> R {
        let of_launch = |launch: &Launch<'_>| {
            let mut parameters = Parameters::new();
            with(&KernelNode {
                function: launch.kernel.0,
                groups: launch.groups.map(|count| count as u32),
                group: launch.group.map(|count| count as u32),
                shared: gather(launch.args, &mut parameters),
                parameters: parameters.as_mut_ptr(),
                extra: null_mut(),
            })
        };
        match (node, &self.stager) {
            (Node::Launch(launch), _) => of_launch(launch),
            (&Node::Stage { to, from, bytes }, Some(stager)) => stager.launch(to, from, bytes, of_launch),
            (&Node::Write { to, bytes }, Some(stager)) => stager.write(to, bytes, of_launch),
            _ => unreachable!("the node is no kernel"),
        }
    }
}

/// A graph may not name managed memory as unified if any device in the system lacks concurrent access.
fn memory_type(place: Place) -> Result<CUmemorytype> {
    let mut is_managed = 0_u32;
    let (out, what) = ((&raw mut is_managed).cast(), CU_POINTER_ATTRIBUTE_IS_MANAGED);
    // SAFETY: the result has a place to go, and the address is only looked up.
    unsafe { cu!(cuPointerGetAttribute(out, what, address(place))) }?;
    Ok(if is_managed == 0 { CU_MEMORYTYPE_UNIFIED } else { CU_MEMORYTYPE_DEVICE })
}

fn copy_node(to: Place, from: Place, bytes: usize) -> Result<CUDA_MEMCPY3D> {
    Ok(CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: memory_type(from)?,
        srcHost: null(),
        srcDevice: address(from),
        srcArray: null_mut(),
        reserved0: null_mut(),
        srcPitch: 0,
        srcHeight: 0,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: memory_type(to)?,
        dstHost: null_mut(),
        dstDevice: address(to),
        dstArray: null_mut(),
        reserved1: null_mut(),
        dstPitch: 0,
        dstHeight: 0,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
    })
}

// SAFETY: each node depends on the one before it, and CUDA applies an update only to later launches.
unsafe impl Graphs for Cuda {
    fn can_stage(&self) -> bool {
        self.stager.is_some()
    }

    unsafe fn create_graph(&self, nodes: &[Node<'_>]) -> Result<RawGraph> {
        let (_entered, mut template) = (self.enter()?, null_mut());
        // SAFETY: the result has a place to go.
        unsafe { cu!(cuGraphCreate(&raw mut template, 0)) }?;
        let mut graph = Graph { template, nodes: Vec::new(), instance: null_mut() };
        for node in nodes {
            let mut added = null_mut();
            let (after, count) = graph.nodes.last().map_or((null(), 0), |last| (&raw const *last, 1));
            match node {
                Node::Launch(_) | Node::Stage { .. } | Node::Write { .. } => {
                    // SAFETY: that is the function's signature, and the caller vouches for the launch.
                    self.with_kernel_node(node, |node| unsafe {
                        cu_by_name!(cuGraphAddKernelNode(
                            &raw mut added => *mut CUgraphNode, template => CUgraph,
                            after => *const CUgraphNode, count => usize, node => *const KernelNode,
                        ))
                    })
                }
                // SAFETY: the caller vouches for the copy.
                &Node::Copy { to, from, bytes } => unsafe {
                    cu!(cuGraphAddMemcpyNode(
                        &raw mut added,
                        template,
                        after,
                        count,
                        &copy_node(to, from, bytes)?,
                        self.context
                    ))
                },
            }?;
            graph.nodes.push(added);
        }
        // SAFETY: the template is complete, and the result has a place to go.
        unsafe { cu!(cuGraphInstantiateWithFlags(&raw mut graph.instance, template, 0)) }?;
        Ok(RawGraph(Box::into_raw(Box::new(graph)).cast()))
    }

    unsafe fn update_graph(&self, graph: RawGraph, index: usize, node: &Node<'_>) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: `create_graph` leaked this box, and it is alive.
        let graph = unsafe { &*graph.0.cast::<Graph>() };
        // SAFETY: that is the function's signature, and the caller vouches for the launch.
        self.with_kernel_node(node, |node| unsafe {
            cu_by_name!(cuGraphExecKernelNodeSetParams(
                graph.instance => CUgraphExec, graph.nodes[index] => CUgraphNode, node => *const KernelNode,
            ))
        })
    }

    unsafe fn launch_graph(&self, queue: RawQueue, graph: RawGraph) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: `create_graph` leaked this box, and it is alive.
        let graph = unsafe { &*graph.0.cast::<Graph>() };
        // SAFETY: the caller vouches for running each node.
        unsafe { cu!(cuGraphLaunch(graph.instance, queue.0.cast())) }
    }

    unsafe fn destroy_graph(&self, graph: RawGraph) {
        let _entered = self.enter();
        // SAFETY: `create_graph` leaked this box, and the caller gives it up.
        drop(unsafe { Box::from_raw(graph.0.cast::<Graph>()) });
    }
}
