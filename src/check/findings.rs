//! Turns the compiler's answers to a probe into facts about each row.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::iter::Copied;
use core::slice;

use super::c_type::{TypeCodes, TypeFacts};
use super::output::Reply;
use super::probe::{MAIN, Probe, probed_levels};
use super::{Fault, Row};

/// The compiler's answers, by the index of the group. A group inside a missing member has none.
pub(super) type Findings = BTreeMap<usize, GroupFindings>;

/// The compiler's answers about one group, in the order of its rows and totals.
pub(super) struct GroupFindings {
    pub rows: Vec<RowFindings>,
    pub totals: Vec<u64>,
}

/// The compiler's answers about one row.
#[derive(Default)]
pub(super) struct RowFindings {
    /// The C type with its typedefs resolved. Empty if the type could not be asked about.
    pub c_type: String,
    pub offset: Option<u64>,
    pub size: u64,
    /// The fault of each claim that is false.
    pub faults: Vec<Fault>,
}

impl RowFindings {
    pub fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }
}

/// Reads the `replies` to `probe`. Fails with the compiler's errors if a part has no valid answers,
/// unless the part is about a missing member.
pub(super) fn read(probe: &Probe<'_>, replies: &[Reply]) -> Result<Findings, String> {
    let mut reader = Reader {
        probe,
        replies,
        codes: TypeCodes::new(probe.checks.dialect),
        findings: Findings::new(),
    };
    for part in 0..MAIN {
        reader.answers(part).map(drop)?;
    }
    // An error in any text after the probe counts for the last part.
    let last = probe.parts.len() - 1;
    if replies.len() > last {
        reader.answers(last).map(drop)?;
    }
    reader.read_group(0, &mut reader.answers(MAIN)?)?;
    Ok(reader.findings)
}

/// The answers of one part that have not been read.
type Answers<'a> = Copied<slice::Iter<'a, u64>>;

struct Reader<'a> {
    probe: &'a Probe<'a>,
    replies: &'a [Reply],
    codes: TypeCodes,
    findings: Findings,
}

impl<'a> Reader<'a> {
    /// After an error, a compiler goes on with guesses, so the part's answers cannot be trusted.
    fn answers(&self, part: usize) -> Result<Answers<'a>, String> {
        let asked = self.probe.parts[part].expressions.len();
        match self.replies.get(part) {
            Some(reply) if !reply.errors.is_empty() => Err(reply.errors.clone()),
            Some(reply) if reply.answers.len() == asked => Ok(reply.answers.iter().copied()),
            reply => {
                let given = reply.map_or(0, |reply| reply.answers.len());
                Err(format!("it gave {given} answers to {asked} questions"))
            }
        }
    }

    fn read_group(&mut self, index: usize, answers: &mut Answers<'a>) -> Result<(), String> {
        let group = &self.probe.checks.groups[index];
        let missing = || RowFindings {
            faults: Vec::from([Fault::Missing]),
            ..RowFindings::default()
        };
        let mut rows = Vec::new();
        for row in &group.rows {
            let lacks_row = |part| {
                self.replies
                    .get(part)
                    .is_some_and(|it: &Reply| it.lacks(row))
            };
            rows.push(match self.probe.doubted.get(row.alias.as_str()) {
                Some(&(_, part)) if lacks_row(part) => missing(),
                Some(&(_, part)) => self.read_row(row, &mut self.answers(part)?)?,
                None if self.probe.is_missing(row) => missing(),
                None => self.read_row(row, answers)?,
            });
        }
        let totals = answers.take(group.totals.len()).collect();
        self.findings.insert(index, GroupFindings { rows, totals });
        Ok(())
    }

    fn read_row(&mut self, row: &Row, answers: &mut Answers<'a>) -> Result<RowFindings, String> {
        let mut found = RowFindings::default();
        for claim in &row.claims {
            if answers.next() == Some(0) {
                found.faults.push(claim.fault);
            }
        }
        if row.member.is_some() {
            found.offset = answers.next();
        }
        let levels: Vec<_> = (0..probed_levels(row))
            .map_while(|_| TypeFacts::read(answers))
            .collect();
        found.c_type = self.codes.spell(&levels);
        found.size = levels.first().map_or(0, |outermost| outermost.size);
        if let Some(inner) = row.inner {
            self.read_group(inner, answers)?;
        }
        Ok(found)
    }
}
