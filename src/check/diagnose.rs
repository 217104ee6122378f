//! Finds out which claim is false. This runs only after the assertions have failed to build.

use alloc::string::String;
use alloc::vec::Vec;

use super::probe::Probe;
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

impl Checks {
    /// Evaluates every claim, and reports the first that is false.
    ///
    /// `failed_log` is the log of the build in which the assertions failed. It is empty if a claim
    /// was refuted without a build.
    pub fn diagnose<C, E>(
        &mut self,
        source: &Foreign<'_, C, E>,
        failed_log: &str,
    ) -> Result<Verdict, E> {
        let mut probe = Probe::new(self, source);
        probe.note_missing_members(&[0], failed_log)?;
        if let Err(log) = probe.ask_all()? {
            return Ok(Verdict::Unanswered(log));
        }
        let (typedefs, findings) = probe.finish();
        if let Some(report) = self.first_fault(&findings, 0) {
            return Ok(Verdict::Mismatch(report));
        }
        // Every named member matches, so C can only differ by having further members.
        Ok(match self.find_extra_members(source, &typedefs)? {
            Some(index) => {
                Verdict::Mismatch(self.report_group(index, &findings[&index], Fault::Members))
            }
            None => Verdict::Match,
        })
    }

    /// The first group whose assertions about members fail under every guess at its vectors.
    ///
    /// Each earlier group keeps the guess that worked. `typedefs` declares the groups' aliases.
    fn find_extra_members<C, E>(
        &mut self,
        source: &Foreign<'_, C, E>,
        typedefs: &str,
    ) -> Result<Option<usize>, E> {
        let mut suspects: Vec<_> = (0..self.groups.len())
            .filter(|&index| self.groups[index].members.is_some())
            .collect();
        while let Some(failing) = self.bisect_members(source, typedefs, &suspects)? {
            let members = self.groups[failing].members.as_mut();
            if !members.is_some_and(|members| members.guess_again(self.dialect)) {
                return Ok(Some(failing));
            }
            suspects.retain(|&index| index >= failing);
        }
        Ok(None)
    }

    /// The first of the groups `suspects` whose assertions about members fail to build.
    ///
    /// These assertions are not all expressions that a probe could evaluate, so this bisects.
    fn bisect_members<C, E>(
        &self,
        source: &Foreign<'_, C, E>,
        typedefs: &str,
        mut suspects: &[usize],
    ) -> Result<Option<usize>, E> {
        let all_hold = |groups: &[usize]| {
            let mut body = String::from(typedefs);
            for &index in groups {
                body += &self.groups[index].member_assertions(self.dialect);
            }
            source.build(&self.wrap(&body)).map(|built| built.is_ok())
        };
        if suspects.is_empty() || all_hold(suspects)? {
            return Ok(None);
        }
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            suspects = if all_hold(first)? { second } else { first };
        }
        Ok(Some(suspects[0]))
    }
}
