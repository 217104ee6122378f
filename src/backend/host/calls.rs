//! Counts the calls of the driver, and plants a fault in one of them.

use std::collections::BTreeMap;
use std::ops::Index;

/// A method of the driver's traits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Call {
    CreateQueue,
    DestroyQueue,
    Flush,
    Finish,
    Record,
    ReleaseEvent,
    IsDone,
    Wait,
    QueueAfter,
    Notify,
    Elapsed,
    Allocate,
    WrapHost,
    Free,
    Copy,
    BlockingCopy,
    Fill,
    Hint,
    Build,
    DestroyProgram,
    FindVariable,
    CreateKernel,
    DestroyKernel,
    Launch,
    CreateGraph,
    UpdateGraph,
    LaunchGraph,
    DestroyGraph,
}

impl Call {
    fn can_fail(self) -> bool {
        !matches!(
            self,
            Self::DestroyQueue
                | Self::ReleaseEvent
                | Self::Free
                | Self::DestroyProgram
                | Self::DestroyKernel
                | Self::DestroyGraph
        )
    }
}

/// How often each method has been called.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts(BTreeMap<Call, usize>);

impl Counts {
    /// The calls that have been made since the `earlier` counts were taken.
    pub fn since(&self, earlier: &Self) -> Self {
        let differences = self.0.iter().map(|(&call, n)| (call, n - earlier[call]));
        Self(differences.filter(|&(_, count)| count > 0).collect())
    }

    pub fn add(&mut self, other: &Self) {
        for (&call, count) in &other.0 {
            *self.0.entry(call).or_default() += count;
        }
    }
}

impl Index<Call> for Counts {
    type Output = usize;

    fn index(&self, call: Call) -> &usize {
        self.0.get(&call).unwrap_or(&0)
    }
}

/// Something that goes wrong once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// A call of this method returns an error, and has no effect.
    Refuse(Call),
    /// The same for a call of any method that can return an error.
    RefuseAny,
    /// A call of this method reports success, but has no effect. To the judge, that is a runtime
    /// which has left the call out.
    Omit(Call),
    /// A blocking copy is queued, but returns an error in place of waiting.
    AbandonCopy,
    /// A command fails on the device. No command runs after it, and every wait reports the failure.
    Trap,
}

#[derive(Default)]
pub(super) struct Calls {
    pub counts: Counts,
    /// The fault that is to come, and how many chances it lets pass first.
    pub planted: Option<(Fault, usize)>,
}

impl Calls {
    /// Counts `call`, and returns whether that call is to be refused.
    pub fn count_and_refuse(&mut self, call: Call) -> bool {
        *self.counts.0.entry(call).or_default() += 1;
        call.can_fail() && (self.strikes(Fault::RefuseAny) || self.strikes(Fault::Refuse(call)))
    }

    /// Gives `fault` a chance, and returns whether it happens now.
    pub fn strikes(&mut self, fault: Fault) -> bool {
        match &mut self.planted {
            Some((planted, 0)) if *planted == fault => self.planted.take().is_some(),
            Some((planted, chances)) if *planted == fault => {
                *chances -= 1;
                false
            }
            _ => false,
        }
    }
}
