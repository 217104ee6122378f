//! Adopts opencl3's contexts, queues and buffers.

use bytemuck::AnyBitPattern;
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::error_codes::ClError;
use opencl3::memory::{
    CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_READ_ONLY,
    CL_MEM_WRITE_ONLY, ClMem,
};
use opencl3::types::{cl_context, cl_device_id};

use crate::backend::opencl::OpenCl;
use crate::backend::{Backend, RawObject, RawQueue};
use crate::error::{Error, Refused, Result};
use crate::layout::DeviceCopy;
use crate::runtime::allocation::Allocation;
use crate::runtime::context::{Context, check_devices};
use crate::runtime::device::Device;
use crate::runtime::memory::ExternalBuffer;
use crate::runtime::memory::access::Access;
use crate::runtime::queue::Queue;

impl Context {
    /// A context over the same `cl_context` as `theirs`. Either may be dropped first.
    ///
    /// # Errors
    ///
    /// - [`Error::Unsupported`] if `theirs` has a device that devcopy cannot use, such as a
    ///   sub-device.
    /// - [`Error::Invalid`] if `theirs` names a device twice.
    pub fn from_opencl3(theirs: &opencl3::context::Context) -> Result<Self> {
        let devices = theirs
            .devices()
            .iter()
            .map(|&id| device_of(id))
            .collect::<Result<Vec<_>>>()?;
        check_devices(&devices)?;
        let infos: Vec<_> = devices.iter().map(|device| device.0).collect();
        // SAFETY: opencl3 keeps the context alive, and these are its devices.
        let driver = unsafe { OpenCl::sharing(theirs.get(), &infos) }?;
        Ok(Self::around(Box::new(driver), devices))
    }

    /// A queue over `theirs`, which other code may go on using. That code's commands and devcopy's
    /// run in the order in which they were queued.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] if the queue is out of order, and [`Error::Invalid`] if it is of
    /// another `cl_context`.
    pub fn adopt_opencl3_queue(&self, theirs: std::sync::Arc<CommandQueue>) -> Result<Queue> {
        self.check_cl_context("the queue", theirs.context())?;
        if theirs.properties().map_err(query_failed)? & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0
        {
            return Err(Error::Unsupported(
                "only an in-order queue can be adopted: see `QueueBuilder::out_of_order`".into(),
            ));
        }
        let device = self
            .inner()
            .position(device_of(theirs.device().map_err(query_failed)?)?)?;
        Ok(Queue::adopted(
            self,
            RawQueue(theirs.get()),
            device,
            Box::new(theirs),
        ))
    }

    /// Takes over `theirs`, and releases it after its last use. The buffer's flags must allow the
    /// access that `H` and `K` name.
    ///
    /// If `theirs` is a sub-buffer, keep its parent too. Without the parent, Intel's runtime cannot
    /// give a kernel a part of the sub-buffer.
    ///
    /// # Safety
    ///
    /// All bytes of the buffer are initialised, it is not mapped, and its commands have finished.
    /// From now on only devcopy uses the buffer, any buffer that it is part of, and any host memory
    /// beneath it.
    ///
    /// # Errors
    ///
    /// Gives the buffer back, with [`Error::Invalid`], if it is of another `cl_context` or its
    /// flags forbid some of the access.
    pub unsafe fn adopt_opencl3_buffer<T: DeviceCopy + AnyBitPattern, H: Access, K: Access>(
        &self,
        theirs: opencl3::memory::Buffer<T>,
    ) -> Result<ExternalBuffer<'static, T, H, K>, Refused<opencl3::memory::Buffer<T>>> {
        let (bytes, flags) = match self.check_buffer::<H, K>(&theirs) {
            Ok((bytes, flags)) => (bytes / size_of::<T>().max(1) * size_of::<T>(), flags),
            Err(error) => {
                return Err(Refused {
                    value: theirs,
                    error,
                });
            }
        };
        let object = RawObject(theirs.get());
        // The reference that opencl3 held is the allocation's now.
        std::mem::forget(theirs);
        let closed_to_host =
            flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY) != 0;
        Ok(ExternalBuffer::over(Allocation::of_object(
            self.inner(),
            object,
            bytes,
            closed_to_host,
        )))
    }

    /// Checks that `theirs` can be adopted with this access, and returns its size and its flags.
    fn check_buffer<H: Access, K: Access>(&self, theirs: &impl ClMem) -> Result<(usize, u64)> {
        self.check_cl_context("the buffer", theirs.context())?;
        let flags = theirs.flags().map_err(query_failed)?;
        let needs = [
            (K::READS, CL_MEM_WRITE_ONLY, "kernels to read"),
            (K::WRITES, CL_MEM_READ_ONLY, "kernels to write"),
            (
                H::READS,
                CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
                "the host to read",
            ),
            (
                H::WRITES,
                CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
                "the host to write",
            ),
        ];
        match needs
            .iter()
            .find(|(wanted, forbidding, _)| *wanted && flags & forbidding != 0)
        {
            Some((.., what)) => Err(Error::Invalid(format!(
                "the buffer's flags forbid {what} it: adopt it with less access"
            ))),
            None => Ok((theirs.size().map_err(query_failed)?, flags)),
        }
    }

    fn check_cl_context(&self, what: &str, context: opencl3::Result<cl_context>) -> Result<()> {
        if context.map_err(query_failed)? == self.native() {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "{what} is of another `cl_context`: start from `Context::from_opencl3`"
        )))
    }
}

fn device_of(id: cl_device_id) -> Result<Device> {
    let found = Device::of(&[Backend::OpenCl])?
        .into_iter()
        .find(|device| device.0.id == id.addr());
    found.ok_or_else(|| Error::Unsupported("the device is not one that `Device::all` lists".into()))
}

fn query_failed(error: ClError) -> Error {
    Error::Driver {
        kernel: None,
        call: "an OpenCL query",
        code: error.0,
        name: error.to_string(),
    }
}
