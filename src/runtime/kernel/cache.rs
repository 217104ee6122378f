//! A cache that holds one kernel for each functor type.

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, OnceLock};

use super::{AnyKernel, Kernel};
use crate::backend::lock;
use crate::error::Result;
use crate::layout::DeviceCopy;

/// The bits of a type's hash that choose a child at each level of the tree.
const BITS: u32 = 4;

/// Holds one kernel for each functor type, and loads each kernel on first use. Use it to write a
/// generic `parallel_for`.
///
/// Any number of threads may share a cache. Finding a kernel takes no lock and writes no memory.
/// Dropping the cache releases its kernels, and their hold on the context. The functor's type is
/// the only key, so keep one cache for each context, and for each kind of kernel that a functor
/// type can have.
///
/// ```
/// use devcopy::{Context, GlobalMut, Kernel, KernelCache};
///
/// let context = Context::new()?;
/// let cache = KernelCache::new();
/// for _ in 0..2 {
///     let source = "DEVCOPY_KERNEL(idle) { DEVCOPY_FUNCTOR(f); }";
///     // SAFETY: the kernel does nothing.
///     let load = || unsafe { Kernel::<GlobalMut<f32>>::functor(&context, source, "idle") };
///     let mut values = context.buffer(1)?;
///     cache.get_or_load(load)?.launch(&context.queue()?, 1, values.view_mut())?;
/// }
/// assert_eq!(cache.len(), 1);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [frameworks](crate::manual::frameworks).
#[derive(Default)]
pub struct KernelCache {
    root: Children,
}

/// The cache is a tree that only grows, so a reference to a kernel stays valid without a lock.
type Children = [OnceLock<Box<Node>>; 1 << BITS];

struct Node {
    functor: TypeId,
    kernel: OnceLock<AnyKernel>,
    /// Held while the kernel is loaded, so that threads which race for it build it once.
    loading: Mutex<()>,
    children: Children,
}

impl KernelCache {
    /// An empty cache. It may be a `static`, beside [`Context::global`](crate::Context::global).
    pub const fn new() -> Self {
        Self {
            root: [const { OnceLock::new() }; 1 << BITS],
        }
    }

    /// The kernel for `F`, whatever lifetimes `F` has. If there is none yet, `load` is called.
    ///
    /// While `load` runs, other threads that ask for `F` wait, and those that ask for other types
    /// do not. `load` may use the cache for other types, but deadlocks if it asks for `F`.
    ///
    /// # Errors
    ///
    /// Those of `load`. After an error or a panic, the next call for `F` loads again.
    #[inline]
    pub fn get_or_load<F: DeviceCopy>(
        &self,
        load: impl FnOnce() -> Result<Kernel<F>>,
    ) -> Result<&Kernel<F>> {
        let node = self.node(typeid::of::<F>());
        let kernel = match node.kernel.get() {
            Some(kernel) => kernel,
            None => node.load(load)?,
        };
        Ok(kernel.downcast().expect("a node has its functor's kernel"))
    }

    /// The number of kernels that have been loaded.
    pub fn len(&self) -> usize {
        self.kernels().len()
    }

    /// Whether no kernel has been loaded.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The node of `functor`. A new node takes the first free place on the path of its hash.
    #[inline]
    fn node(&self, functor: TypeId) -> &Node {
        let mut path = RawBits::default();
        functor.hash(&mut path);
        let mut path = path.finish();
        let mut children = &self.root;
        loop {
            let node = children[path as usize % children.len()].get_or_init(|| {
                Box::new(Node {
                    functor,
                    kernel: OnceLock::new(),
                    loading: Mutex::new(()),
                    children: Children::default(),
                })
            });
            if node.functor == functor {
                return node;
            }
            children = &node.children;
            path >>= BITS;
        }
    }

    fn kernels(&self) -> Vec<&AnyKernel> {
        let mut kernels = Vec::new();
        let mut pending = vec![&self.root];
        while let Some(children) = pending.pop() {
            for node in children.iter().filter_map(OnceLock::get) {
                kernels.extend(node.kernel.get());
                pending.push(&node.children);
            }
        }
        kernels
    }
}

impl Node {
    #[cold]
    fn load<F>(&self, load: impl FnOnce() -> Result<Kernel<F>>) -> Result<&AnyKernel> {
        let _loading = lock(&self.loading);
        match self.kernel.get() {
            Some(kernel) => Ok(kernel),
            None => load().map(|kernel| self.kernel.get_or_init(|| kernel.into())),
        }
    }
}

impl fmt::Debug for KernelCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KernelCache").field(&self.kernels()).finish()
    }
}

/// Takes the bits of a `TypeId` as they are, since they are a hash already.
#[derive(Default)]
struct RawBits(u64);

impl Hasher for RawBits {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let fold = |bits: u64, &byte| bits.rotate_left(8) ^ u64::from(byte);
        self.0 = bytes.iter().fold(self.0, fold);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
