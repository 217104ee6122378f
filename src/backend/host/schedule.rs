//! Decides when the simulated device runs a command, and which of those that are ready.

use fastrand::Rng;

use super::calls::Call;

#[derive(Clone, Debug)]
pub(crate) struct Schedule(Kind);

#[derive(Clone, Debug)]
enum Kind {
    /// Before each call of the driver, another command runs with a chance of `pace` in 8.
    Seeded { random: Rng, pace: u8 },
    /// One path through the tree of all choices. `taken` choices of `path` have been made so far.
    Enumerated { path: Vec<Choice>, taken: usize },
}

#[derive(Clone, Copy, Debug)]
struct Choice {
    chosen: usize,
    options: usize,
}

impl Schedule {
    /// A device whose speed and order both follow from `seed`. Every fourth seed is lazy.
    pub fn seeded(seed: u64) -> Self {
        Self(Kind::Seeded {
            random: Rng::with_seed(seed),
            pace: [0, 1, 3, 8][seed as usize % 4],
        })
    }

    /// A device that runs only the commands that the host waits for.
    pub fn lazy() -> Self {
        Self::seeded(0)
    }

    /// The first of the schedules that, between them, run a program's commands in every order and
    /// give its polls every answer. [`next_order`](Self::next_order) gives the others.
    pub fn first_order() -> Self {
        Self(Kind::Enumerated {
            path: Vec::new(),
            taken: 0,
        })
    }

    /// The schedule that follows this one, which has been through a whole run of the program.
    pub fn next_order(self) -> Option<Self> {
        let Kind::Enumerated { mut path, .. } = self.0 else {
            return None;
        };
        let last_open = path.iter().rposition(|at| at.chosen + 1 < at.options)?;
        path.truncate(last_open + 1);
        path[last_open].chosen += 1;
        Some(Self(Kind::Enumerated { path, taken: 0 }))
    }

    /// Whether a wait runs only the commands that it needs.
    pub(super) fn is_lazy(&self) -> bool {
        matches!(self.0, Kind::Seeded { pace: 0, .. })
    }

    /// Whether one more of the commands that are ready runs before `call` is served.
    pub(super) fn runs_before(&mut self, call: Call) -> bool {
        match &mut self.0 {
            Kind::Seeded { random, pace } => random.u8(..8) < *pace,
            // No other call's result depends on how far the device has got.
            Kind::Enumerated { .. } => call == Call::IsDone && self.choose(2) == 1,
        }
    }

    /// Picks a number below `options`.
    pub(super) fn choose(&mut self, options: usize) -> usize {
        match &mut self.0 {
            Kind::Seeded { random, .. } => random.usize(..options),
            Kind::Enumerated { path, taken } => {
                if *taken == path.len() {
                    path.push(Choice { chosen: 0, options });
                }
                let choice = path[*taken];
                assert_eq!(choice.options, options, "the program is not deterministic");
                *taken += 1;
                choice.chosen
            }
        }
    }
}
