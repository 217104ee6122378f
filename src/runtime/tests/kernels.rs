//! The functors that the tests launch, and their kernels.

use crate::access::WriteThrough;
use crate::backend::host::{Control, Invocation, Verdict};
use crate::{Context, DeviceCopy, Global, GlobalMut, GlobalShared, Kernel, Result, View};

/// With this many weights, a [`Mix`] is too large for a launch's parameters and must be staged.
pub const LARGE: usize = 1500;

/// Sets `to[i]` to [`mixed`]`(to[i], from[i], salt + the sum of the weights)`.
///
/// No two such launches commute, so the result shows the order in which they ran.
#[derive(DeviceCopy)]
#[repr(C)]
pub struct Mix<'a, const N: usize> {
    pub from: Option<Global<'a, u32>>,
    pub to: GlobalMut<'a, u32>,
    pub salt: u32,
    pub weights: [u32; N],
}

pub type SmallMix<'a> = Mix<'a, 1>;
pub type LargeMix<'a> = Mix<'a, LARGE>;

impl<'a, const N: usize> Mix<'a, N> {
    /// A functor whose salt and weights add up to `amount`. Each of them depends on the amount, so
    /// a functor that is partly stale gives a wrong result.
    pub fn new(from: Option<Global<'a, u32>>, to: GlobalMut<'a, u32>, amount: u32) -> Self {
        Self {
            from,
            to,
            salt: amount.wrapping_sub(amount.wrapping_mul(N as u32)),
            weights: [amount; N],
        }
    }

    pub fn kernel(context: &Context) -> Result<Kernel<Self>> {
        load(context, &format!("mix_{N}"))
    }

    /// A kernel that adds `from[i]` and the amount to `to[i]`. Its launches commute.
    pub fn adding_kernel(context: &Context) -> Result<Kernel<Self>> {
        load(context, &format!("add_{N}"))
    }
}

/// A [`Mix`] whose views may alias.
#[derive(DeviceCopy)]
#[repr(C)]
pub struct AliasedMix<'a> {
    pub from: GlobalShared<'a, u32>,
    pub to: GlobalShared<'a, u32>,
    pub amount: u32,
}

/// Mixes `amount` into every row of a table.
#[derive(DeviceCopy)]
#[repr(C)]
pub struct MixRows<'a> {
    pub rows: View<'a, GlobalMut<'a, u32>, WriteThrough>,
    pub amount: u32,
}

/// Mixes each row of a table into `to`.
#[derive(DeviceCopy)]
#[repr(C)]
pub struct MixFromRows<'a> {
    pub rows: Global<'a, Global<'a, u32>>,
    pub to: GlobalMut<'a, u32>,
}

/// Loads the kernel that the back end knows as `name`.
pub fn load<F: DeviceCopy>(context: &Context, name: &str) -> Result<Kernel<F>> {
    // SAFETY: the host back end checks each access of a kernel against its allocations.
    unsafe { Kernel::functor(context, "", name) }
}

pub fn mixed(old: u32, source: u32, amount: u32) -> u32 {
    added(old.wrapping_mul(31), source, amount)
}

fn added(old: u32, source: u32, amount: u32) -> u32 {
    old.wrapping_add(source).wrapping_add(amount)
}

pub fn define_all(control: &Control) {
    for (weights, functor) in [(1, SmallMix::LAYOUT), (LARGE, LargeMix::LAYOUT)] {
        control.define(&format!("mix_{weights}"), functor, |run| apply(run, mixed));
        let cooperative = format!("cooperative_mix_{weights}");
        control.define(&cooperative, functor, |run| apply(run, mixed));
        control.define(&format!("add_{weights}"), functor, |run| apply(run, added));
    }
    control.define("aliased", AliasedMix::LAYOUT, |run| apply(run, mixed));
    control.define("mix_rows", MixRows::LAYOUT, mix_rows);
    control.define("mix_from_rows", MixFromRows::LAYOUT, mix_from_rows);
}

const VIEW_BYTES: usize = size_of::<Global<u32>>();

/// A view, as a kernel sees it. After a fault it may hold any numbers.
#[derive(Clone, Copy)]
struct Span {
    address: u64,
    len: usize,
}

impl Span {
    /// The view with which `bytes` start.
    fn at(bytes: &[u8]) -> Self {
        let [address, len] = bytemuck::pod_read_unaligned::<[u64; 2]>(&bytes[..16]);
        let len = len as usize;
        Self { address, len }
    }

    fn read(self, run: &mut Invocation<'_>) -> Verdict<Vec<u32>> {
        let bytes = run.read(self.address, self.len.saturating_mul(size_of::<u32>()))?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }

    /// The views in the table that this is a view of.
    fn rows(self, run: &mut Invocation<'_>) -> Verdict<Vec<Self>> {
        let bytes = run.read(self.address, self.len.saturating_mul(VIEW_BYTES))?;
        Ok(bytes.chunks(VIEW_BYTES).map(Self::at).collect())
    }

    /// Replaces the element of each work-item by `new` of its index and its old value.
    fn update(self, run: &mut Invocation<'_>, new: impl Fn(usize, u32) -> u32) -> Verdict {
        let len = self.len.min(run.items);
        let old = Self { len, ..self }.read(run)?;
        let values: Vec<_> = (0..len).map(|index| new(index, old[index])).collect();
        run.write(self.address, bytemuck::cast_slice(&values))
    }
}

/// The sum of the numbers in `bytes`. A functor's padding is zero, and adds nothing.
fn sum(bytes: &[u8]) -> u32 {
    let numbers: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
    numbers.into_iter().fold(0, u32::wrapping_add)
}

/// The body of the kernels whose functor is two views followed by numbers.
fn apply(run: &mut Invocation<'_>, combine: fn(u32, u32, u32) -> u32) -> Verdict {
    let from = Span::at(&run.functor).read(run)?;
    let amount = sum(&run.functor[2 * VIEW_BYTES..]);
    Span::at(&run.functor[VIEW_BYTES..]).update(run, |index, old| {
        combine(old, from.get(index).copied().unwrap_or(0), amount)
    })
}

fn mix_rows(run: &mut Invocation<'_>) -> Verdict {
    let amount = sum(&run.functor[VIEW_BYTES..]);
    for row in Span::at(&run.functor).rows(run)? {
        row.update(run, |_, old| mixed(old, 0, amount))?;
    }
    Ok(())
}

fn mix_from_rows(run: &mut Invocation<'_>) -> Verdict {
    let to = Span::at(&run.functor[VIEW_BYTES..]);
    for row in Span::at(&run.functor).rows(run)? {
        let from = row.read(run)?;
        to.update(run, |index, old| mixed(old, from[index], 0))?;
    }
    Ok(())
}
