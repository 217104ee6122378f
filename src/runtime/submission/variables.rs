//! Orders the uses of a module's variables, as uses of one allocation.
//!
//! Every launch of the module's kernels writes that allocation, or reads it if only the host can
//! write the variables. An allocation holds its context, and a context may hold the module. So the
//! allocation lasts only while a kernel or a variable needs it. In between, the module keeps the
//! allocation's stamps, and the next allocation starts with them.

use std::sync::Arc;

use super::Module;
use crate::backend::{Variables, lock};
use crate::runtime::allocation::{Allocation, ContextInner, Region, Use};
use crate::runtime::ordering::Stamp;

/// What a module remembers about the uses of its variables.
#[derive(Default)]
pub(super) struct Order {
    /// The number of [`VariableMemory`] values of the module.
    holders: usize,
    /// `None` while there is no holder.
    allocation: Option<Arc<Allocation>>,
    /// The stamps of the last allocation.
    last_uses: Vec<Stamp>,
}

/// A hold on the allocation that stands for a module's variables.
///
/// The type is `pub` only because sealed traits return it. Users cannot name it.
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct VariableMemory {
    allocation: Arc<Allocation>,
    module: Arc<Module>,
}

impl VariableMemory {
    /// The memory of the variables of `module`, which is loaded in `context`.
    pub(crate) fn new(module: &Arc<Module>, context: &Arc<ContextInner>) -> Self {
        let order = &mut *lock(&module.order);
        let create = || Allocation::of_variables(context, &order.last_uses);
        let allocation = Arc::clone(order.allocation.get_or_insert_with(create));
        order.holders += 1;
        Self {
            allocation,
            module: Arc::clone(module),
        }
    }

    /// Like [`new`](Self::new), but `None` if the kernels of `module` use no variables.
    pub(crate) fn for_kernel(module: &Arc<Module>, context: &Arc<ContextInner>) -> Option<Self> {
        (module.variables != Variables::None).then(|| Self::new(module, context))
    }

    /// The `bytes` at `address`, where the driver has put a variable of the module.
    pub(crate) fn region(&self, address: u64, bytes: usize) -> Region<'_> {
        Region {
            allocation: &self.allocation,
            address,
            bytes,
        }
    }

    /// Whether both are holds on the variables of one module.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.module, &other.module)
    }

    /// What a launch of one of the module's kernels does with the variables.
    pub(crate) fn use_by_launch(&self) -> Use<'_> {
        Use {
            writes: self.module.variables == Variables::Writable,
            ..self.allocation.whole().reading()
        }
    }
}

impl Clone for VariableMemory {
    fn clone(&self) -> Self {
        Self::new(&self.module, &self.allocation.context)
    }
}

impl Drop for VariableMemory {
    fn drop(&mut self) {
        let order = &mut *lock(&self.module.order);
        order.holders -= 1;
        if order.holders == 0 {
            order.last_uses = self.allocation.clock.conflicts(true).collect();
            order.allocation = None;
        }
    }
}
