//! What a framework would provide: strided views of any rank, and a `parallel_for`.

use devcopy::{AnyKernel, Buffer, Context, DeviceCopy, Global, GlobalMut, Kernel, Queue, Result};

/// Work for one index.
///
/// # Safety
///
/// For every value of the type, `BODY` stays in bounds and is free of races at any indices.
pub unsafe trait Functor: DeviceCopy {
    /// C statements, in which `f` is the functor and `index` the index.
    const BODY: &'static str;
}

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

    /// Runs `functor` for each index below `len`. Its type is compiled the first time that it is
    /// seen.
    pub fn parallel_for<F: Functor>(&mut self, len: usize, functor: F) -> Result<()> {
        if let Some(kernel) = self.kernels.iter().find_map(AnyKernel::downcast::<F>) {
            return kernel.launch(&self.queue, len, functor).map(drop);
        }
        let source = format!(
            "DEVCOPY_KERNEL(each) {{ DEVCOPY_FUNCTOR(f); ulong index = global_id(0); {} }}",
            F::BODY
        );
        // SAFETY: `Functor` makes that promise.
        let kernel = unsafe { Kernel::<F>::functor(self.queue.context(), &source, "each") }?;
        self.kernels.push(kernel.into());
        self.parallel_for(len, functor)
    }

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

/// A view with `RANK` axes. Only a [`Field`] makes one, so different indices are different elements
/// of `data`.
#[derive(DeviceCopy)]
#[repr(C)]
pub struct Strided<V, const RANK: usize> {
    data: V,
    axes: [Axis; RANK],
}

/// A dense array with `RANK` axes, the first of them the fastest.
pub struct Field<T, const RANK: usize> {
    buffer: Buffer<T>,
    axes: [Axis; RANK],
}

impl<T: DeviceCopy, const RANK: usize> Field<T, RANK> {
    pub fn new(context: &Context, shape: [usize; RANK], values: &[T]) -> Result<Self> {
        assert_eq!(
            shape.into_iter().try_fold(1, usize::checked_mul),
            Some(values.len())
        );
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
