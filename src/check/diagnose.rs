//! Finds out which claim is false. This runs only after the assertions have failed to build.
//!
//! One [`probe`](super::probe) usually tells. Another follows only if the first has met a missing
//! member that no earlier log named, or if the compiler gave up after too many errors.

use alloc::string::String;

use super::findings;
use super::output::{Reply, missing_members, replies};
use super::probe::{Count, Knowledge, Presence, Probe, STAND_INS};
use super::{Checks, Fault, Foreign, Report};

/// The result of [`Checks::diagnose`].
pub(crate) enum Verdict {
    /// No claim is false. The diagnosis may have corrected a guess in the assertions, so they are
    /// worth building again.
    Match,
    Mismatch(Report),
    /// The compiler refused the probe, with this log.
    Unanswered(String),
}

/// What a probe shows about the members that Rust does not have.
enum Counted {
    NoOthers,
    /// The group of this index has other members, under every guess at its vectors.
    Others(usize),
    /// The compiler gave up before the end.
    Unfinished,
}

impl Checks {
    /// Evaluates every claim, and reports the first that is false.
    ///
    /// `failed_log` is the log of the build in which the assertions failed. It is empty if a claim
    /// was refuted without a build. The log is only a hint, and may be about other checks too.
    pub fn diagnose<E>(&mut self, source: &Foreign<'_, E>, failed_log: &str) -> Result<Verdict, E> {
        let mut knowledge = Knowledge::default();
        self.doubt_members(&mut knowledge, failed_log);
        loop {
            let earlier = knowledge.clone();
            let probe = Probe::new(self, &earlier);
            let log = source.build(&probe.text())?.err().unwrap_or_default();
            let replies = replies(&log, probe.parts.len());
            note_presence(&mut knowledge, &probe, &replies);
            let errors = match findings::read(&probe, &replies) {
                Ok(findings) => {
                    if let Some(report) = self.first_fault(&findings, 0) {
                        return Ok(Verdict::Mismatch(report));
                    }
                    // Every named member matches, so C can only differ by having further members.
                    let counts = probe.counts;
                    match self.read_counts(&mut knowledge, &counts, &replies) {
                        Counted::NoOthers => return Ok(Verdict::Match),
                        Counted::Others(index) => {
                            let found = &findings[&index];
                            let report = self.report_group(index, found, Fault::Members);
                            return Ok(Verdict::Mismatch(report));
                        }
                        Counted::Unfinished => String::from(failed_log),
                    }
                }
                Err(errors) => {
                    self.doubt_members(&mut knowledge, &log);
                    errors
                }
            };
            if knowledge == earlier {
                return Ok(Verdict::Unanswered(errors));
            }
        }
    }

    /// Casts doubt on each row whose member has a name that `log` says some struct lacks.
    fn doubt_members(&self, knowledge: &mut Knowledge, log: &str) {
        let names = missing_members(log);
        for row in self.groups.iter().flat_map(|group| &group.rows) {
            if row.c_name().is_some_and(|name| names.contains(name)) {
                let presence = knowledge.presence.entry(row.alias.clone());
                presence.or_insert(Presence::Doubted);
            }
        }
    }

    /// Reads the replies to `counts`. Each group keeps the first guess under which it passes.
    fn read_counts(
        &mut self,
        knowledge: &mut Knowledge,
        counts: &[Count],
        replies: &[Reply],
    ) -> Counted {
        for guesses in counts.chunk_by(|first, second| first.group == second.group) {
            let group = guesses[0].group;
            let may_hold = |count: &&Count| {
                let reply = replies.get(count.part);
                reply.is_none_or(|reply| reply.errors.is_empty())
            };
            let Some(count) = guesses.iter().find(may_hold) else {
                return Counted::Others(group);
            };
            if count.part >= replies.len() {
                knowledge.next_count = (group, count.guess);
                return Counted::Unfinished;
            }
            if let Some(members) = &mut self.groups[group].members {
                members.vector_guess = count.guess;
            }
        }
        Counted::NoOthers
    }
}

/// Settles the doubts that the `replies` to `probe` can settle, so that a further probe causes
/// fewer errors.
fn note_presence(knowledge: &mut Knowledge, probe: &Probe<'_>, replies: &[Reply]) {
    let stand_ins = replies.get(STAND_INS);
    knowledge.lacks_stand_ins |= stand_ins.is_some_and(|reply| !reply.errors.is_empty());
    for &(row, part) in probe.doubted.values() {
        let presence = match replies.get(part) {
            Some(reply) if reply.lacks(row) => Presence::Missing,
            Some(reply) if reply.errors.is_empty() => Presence::Present,
            _ => continue,
        };
        knowledge.presence.insert(row.alias.clone(), presence);
    }
}
