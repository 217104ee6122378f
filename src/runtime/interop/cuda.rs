//! Adopts cudarc's contexts, streams and slices.

use std::sync::Arc;

use bytemuck::AnyBitPattern;
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtrMut};

use crate::backend::RawQueue;
use crate::error::{Error, Refused, Result};
use crate::layout::DeviceCopy;
use crate::runtime::allocation::Allocation;
use crate::runtime::context::Context;
use crate::runtime::device::Device;
use crate::runtime::memory::Buffer;
use crate::runtime::queue::Queue;

impl Context {
    /// A context on the same device and `CUcontext` as `theirs`. Either may be dropped first.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `theirs` is not the device's primary context.
    pub fn from_cudarc(theirs: &CudaContext) -> Result<Self> {
        let this = Self::on(&[Device::named(&format!("cuda:{}", theirs.ordinal()))?])?;
        this.check_cuda_context("the context", theirs)
            .map(|()| this)
    }

    /// A queue over `theirs`, which other code may go on using. That code's commands and devcopy's
    /// run in the order in which they were queued.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the stream is of another `CUcontext`, and [`Error::Unsupported`] for
    /// CUDA's per-thread stream, whose handle means another stream on each thread.
    pub fn adopt_cudarc_stream(&self, theirs: Arc<CudaStream>) -> Result<Queue> {
        const PER_THREAD: usize = 2;
        self.check_cuda_context("the stream", theirs.context())?;
        if theirs.cu_stream().addr() == PER_THREAD {
            return Err(Error::Unsupported(
                "the per-thread stream cannot be adopted: see `Queue::per_thread`".into(),
            ));
        }
        Ok(Queue::adopted(
            self,
            RawQueue(theirs.cu_stream().cast()),
            0,
            Box::new(theirs),
        ))
    }

    /// Waits for cudarc's work on `theirs`, and takes the slice over without a copy. The slice is
    /// dropped after the buffer's last use.
    ///
    /// # Errors
    ///
    /// Gives the slice back, with [`Error::Invalid`] if it is of another `CUcontext` or not aligned
    /// for `T`, or with [`Error::Driver`] if the wait fails.
    #[expect(clippy::result_large_err, reason = "it gives the slice back")]
    pub fn adopt_cudarc_slice<T: DeviceCopy + AnyBitPattern>(
        &self,
        mut theirs: CudaSlice<T>,
    ) -> Result<Buffer<T>, Refused<CudaSlice<T>>> {
        let stream = Arc::clone(theirs.stream());
        // This makes the stream wait for the slice's uses on all other streams.
        let address = theirs.device_ptr_mut(&stream).0;
        let ready = self
            .check_cuda_context("the slice", stream.context())
            .and_then(|()| {
                if !address.is_multiple_of(align_of::<T>() as u64) {
                    return Err(Error::Invalid(format!(
                        "the slice is not aligned to {} bytes",
                        align_of::<T>()
                    )));
                }
                let failed = |error: cudarc::driver::DriverError| Error::Driver {
                    kernel: None,
                    call: "cuStreamSynchronize",
                    code: error.0 as i32,
                    name: format!("{:?}", error.0),
                };
                stream.synchronize().map_err(failed)
            });
        if let Err(error) = ready {
            return Err(Refused {
                value: theirs,
                error,
            });
        }
        Ok(Buffer::over(Allocation::kept_by(
            self.inner(),
            address,
            theirs.num_bytes(),
            Box::new(theirs),
        )))
    }

    fn check_cuda_context(&self, what: &str, theirs: &CudaContext) -> Result<()> {
        if theirs.cu_ctx().cast() == self.native() {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "{what} is not of the primary `CUcontext` of {}",
            self.device()
        )))
    }
}
