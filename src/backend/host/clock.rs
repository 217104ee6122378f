//! Vector clocks: which commands are certain to come before a given point.

/// One command. Those of a queue are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CommandId {
    pub queue: usize,
    pub number: u64,
}

/// A set of commands, given as the number of the last one on each queue.
#[derive(Clone, Debug, Default)]
pub(super) struct Clock(Vec<u64>);

impl Clock {
    /// The number of the last command of `queue` in the set, or zero.
    pub fn last(&self, queue: usize) -> u64 {
        self.0.get(queue).copied().unwrap_or(0)
    }

    pub fn contains(&self, command: CommandId) -> bool {
        self.last(command.queue) >= command.number
    }

    pub fn contains_all(&self, other: &Self) -> bool {
        other.lasts().all(|command| self.contains(command))
    }

    /// Adds `command`, and the earlier commands of its queue.
    pub fn insert(&mut self, command: CommandId) {
        if self.0.len() <= command.queue {
            self.0.resize(command.queue + 1, 0);
        }
        self.0[command.queue] = self.0[command.queue].max(command.number);
    }

    pub fn insert_all(&mut self, other: &Self) {
        other.lasts().for_each(|command| self.insert(command));
    }

    fn lasts(&self) -> impl Iterator<Item = CommandId> {
        let numbers = self.0.iter().enumerate();
        numbers.map(|(queue, &number)| CommandId { queue, number })
    }
}
