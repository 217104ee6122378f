//! CUDA graphs as a careful programmer builds them by hand, or captures them from a stream.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cudarc::driver::sys;

use super::{EarlyKernel, GROUP_SIZE};
use crate::Result;

/// When a node of a chain may start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    /// When the node before it has ended.
    Plain,
    /// When all groups of the node before it have exited.
    Programmatic,
    /// When all groups of the node before it have begun.
    LaunchOrder,
}

/// A graph of launches of one group, each with one argument.
#[derive(Debug)]
pub struct RawGraph<'a> {
    kernel: EarlyKernel<'a>,
    template: sys::CUgraph,
    nodes: Vec<sys::CUgraphNode>,
    instance: sys::CUgraphExec,
}

#[expect(clippy::missing_errors_doc, reason = "each fails if the driver does")]
impl<'a> RawGraph<'a> {
    /// Builds a graph with one launch for each of `args`, dealt in turn into a number of `chains`.
    ///
    /// # Safety
    ///
    /// The kernel takes one `A`, and running it is sound in that order, for as long as the graph
    /// lives.
    pub unsafe fn build<A>(
        kernel: EarlyKernel<'a>,
        args: &[A],
        chains: usize,
        edges: Edges,
    ) -> Result<Self> {
        let mut graph = Self::empty(kernel);
        // SAFETY: the result has a place to go.
        unsafe { sys::cuGraphCreate(&raw mut graph.template, 0) }.result()?;
        let edge = sys::CUgraphEdgeData {
            from_port: edges as u8,
            to_port: 0,
            type_: u8::from(edges != Edges::Plain),
            reserved: [0; 5],
        };
        for (position, arg) in args.iter().enumerate() {
            let mut node = null_mut();
            // SAFETY: the caller vouches for the launch.
            graph.with_launch(arg, |launch| unsafe {
                sys::cuGraphAddKernelNode_v2(&raw mut node, graph.template, null(), 0, launch)
            })?;
            if let Some(before) = position.checked_sub(chains) {
                let before = &graph.nodes[before];
                // SAFETY: both nodes are of this graph, and the kernel waits by itself.
                unsafe { sys::cuGraphAddDependencies_v2(graph.template, before, &node, &edge, 1) }
                    .result()?;
            }
            graph.nodes.push(node);
        }
        graph.instantiate()
    }

    /// Captures the launches that `work` makes on the kernel's stream.
    ///
    /// # Safety
    ///
    /// Running those launches again is sound for as long as the graph lives.
    pub unsafe fn capture(kernel: EarlyKernel<'a>, work: impl FnOnce() -> Result) -> Result<Self> {
        let mut graph = Self::empty(kernel);
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        // SAFETY: the stream is alive.
        unsafe { sys::cuStreamBeginCapture_v2(*kernel.stream, mode) }.result()?;
        work()?;
        // SAFETY: the stream is being captured, and the result has a place to go.
        unsafe { sys::cuStreamEndCapture(*kernel.stream, &raw mut graph.template) }.result()?;
        graph.instantiate()
    }

    /// Gives the nodes of a graph that was [built](Self::build) new arguments.
    ///
    /// # Safety
    ///
    /// As for [`build`](Self::build).
    pub unsafe fn update<A>(&mut self, args: impl Iterator<Item = A>) -> Result {
        for (&node, arg) in self.nodes.iter().zip(args) {
            // SAFETY: the caller vouches for the launch.
            self.with_launch(&arg, |launch| unsafe {
                sys::cuGraphExecKernelNodeSetParams_v2(self.instance, node, launch)
            })?;
        }
        Ok(())
    }

    /// Starts the graph.
    pub fn launch(&self) -> Result {
        // SAFETY: whoever made or updated the graph vouched for its launches.
        Ok(unsafe { sys::cuGraphLaunch(self.instance, *self.kernel.stream) }.result()?)
    }

    fn empty(kernel: EarlyKernel<'a>) -> Self {
        Self {
            kernel,
            template: null_mut(),
            nodes: Vec::new(),
            instance: null_mut(),
        }
    }

    fn instantiate(mut self) -> Result<Self> {
        // SAFETY: the template is complete, and the result has a place to go.
        unsafe { sys::cuGraphInstantiateWithFlags(&raw mut self.instance, self.template, 0) }
            .result()?;
        Ok(self)
    }

    /// Describes a launch with `arg`, and passes it to the driver's function `call`.
    fn with_launch<A>(
        &self,
        arg: &A,
        call: impl FnOnce(&sys::CUDA_KERNEL_NODE_PARAMS) -> sys::CUresult,
    ) -> Result {
        let mut pointer = (&raw const *arg).cast_mut().cast::<c_void>();
        let status = call(&sys::CUDA_KERNEL_NODE_PARAMS {
            func: self.kernel.kernel.handle.cast(),
            gridDimX: 1,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: GROUP_SIZE as u32,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            kernelParams: &raw mut pointer,
            extra: null_mut(),
            kern: null_mut(),
            ctx: null_mut(),
        });
        Ok(status.result()?)
    }
}

impl Drop for RawGraph<'_> {
    fn drop(&mut self) {
        // SAFETY: the instance is ours, and the driver refuses a null one.
        unsafe { sys::cuGraphExecDestroy(self.instance) };
        // SAFETY: the same holds for the template.
        unsafe { sys::cuGraphDestroy(self.template) };
    }
}
