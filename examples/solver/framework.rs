//! What a framework would provide: strided views of any rank, and a `parallel_for`.

use devcopy::{AnyKernel, Buffer, Context, DeviceCopy, Global, GlobalMut, Kernel, Queue, Result};

/// The work that [`Executor::parallel_for`] does for each index.
///
/// # Safety
///
/// For every value of the type, and for any set of indices, `BODY` must stay in bounds and be
/// free of races.
pub unsafe trait Functor: DeviceCopy {
    /// C statements, in which `f` is the functor and `index` the index.
    const BODY: &'static str;
}

/// Runs functors, and keeps the kernel of each functor type that it has seen.
pub struct Executor {
    queue: Queue,
    kernels: Vec<AnyKernel>,
}

impl Executor {
    pub fn new(context: &Context) -> Result<Self> {
        Ok(Self {
            queue: context.queue()?,
            kernels: Vec::new(),
        })
    }

    /// Runs `functor` for each index below `len`. The first call for each type compiles its
    /// kernel.
    pub fn parallel_for<F: Functor>(&mut self, len: usize, functor: F) -> Result<()> {
        if let Some(kernel) = self.kernels.iter().find_map(AnyKernel::downcast::<F>) {
            return kernel.launch(&self.queue, len, functor).map(drop);
        }
        let source = format!(
            "DEVCOPY_KERNEL(each) {{ DEVCOPY_FUNCTOR(f); ulong index = global_id(0); {} }}",
            F::BODY
        );
        // SAFETY: the implementation of `Functor` promises that the body is sound.
        let kernel = unsafe { Kernel::<F>::functor(self.queue.context(), &source, "each") }?;
        self.kernels.push(kernel.into());
        self.parallel_for(len, functor)
    }

    /// The number of kernels that have been compiled.
    pub fn compiled(&self) -> usize {
        self.kernels.len()
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Axis {
    extent: u64,
    stride: u64,
}

/// A view with `RANK` axes. Only a [`Field`] makes such a view, so different coordinates are
/// different elements of `data`.
#[derive(DeviceCopy)]
#[repr(C)]
pub struct Strided<V, const RANK: usize> {
    data: V,
    axes: [Axis; RANK],
}

/// A dense array with `RANK` axes. The first axis is the fastest.
pub struct Field<T, const RANK: usize> {
    buffer: Buffer<T>,
    axes: [Axis; RANK],
}

impl<T: DeviceCopy, const RANK: usize> Field<T, RANK> {
    pub fn new(context: &Context, shape: [usize; RANK], values: &[T]) -> Result<Self> {
        let cells = shape.into_iter().try_fold(1, usize::checked_mul);
        assert_eq!(cells, Some(values.len()));
        let axis = |axis| Axis {
            extent: shape[axis] as u64,
            stride: shape[..axis].iter().product::<usize>() as u64,
        };
        Ok(Self {
            buffer: context.buffer_from(values)?,
            axes: std::array::from_fn(axis),
        })
    }

    pub fn buffer(&self) -> &Buffer<T> {
        &self.buffer
    }

    pub fn view(&self) -> Strided<Global<'_, T>, RANK> {
        Strided {
            data: self.buffer.view(),
            axes: self.axes,
        }
    }

    pub fn view_mut(&mut self) -> Strided<GlobalMut<'_, T>, RANK> {
        Strided {
            data: self.buffer.view_mut(),
            axes: self.axes,
        }
    }
}
