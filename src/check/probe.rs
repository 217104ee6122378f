//! Asks the compiler which claim is false. This runs only after the assertions have failed.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::c_type::{Builtins, NUMBERS};
use super::text::{questions, quiet};
use super::{Checks, Fault, Foreign, Report, Row};
use crate::declare::Dialect;
use crate::declare::signature::POCL_PREFIX;

pub(crate) enum Verdict {
    /// No claim is false. The assertions are worth another try, as a guess in them may have
    /// changed.
    Match,
    Mismatch(Report),
    /// The compiler would not answer, and this is its log.
    Unanswered(String),
}

/// What the compiler said of one group.
#[derive(Default)]
pub(super) struct Findings {
    pub rows: Vec<Found>,
    pub totals: Vec<u64>,
}

/// What it said of one row.
#[derive(Default)]
pub(super) struct Found {
    pub c_type: String,
    pub offset: Option<u64>,
    pub size: u64,
    pub faults: Vec<Fault>,
}

impl Found {
    pub fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }
}

/// Types are shown this many levels deeper than Rust expects.
const FURTHER: usize = 2;

/// Clang counts the parameters of a function in 15 or 16 bits.
const MAX_PARAMETERS: usize = 1 << 14;

struct Probe<'a> {
    checks: &'a Checks,
    builtins: Builtins,
    /// The typedefs of the groups that have been asked about.
    known: String,
    findings: BTreeMap<usize, Findings>,
}

impl Checks {
    /// Asks all at once. If a member is missing that does not build, and then it goes down one
    /// level of structs at a time.
    pub fn diagnose<C, E>(&mut self, compiler: &Foreign<'_, C, E>) -> Result<Verdict, E> {
        let builtins = Builtins::new(self.dialect);
        let known = self.preamble.clone();
        let mut probe = Probe {
            checks: self,
            builtins,
            known,
            findings: BTreeMap::new(),
        };
        let all: Vec<_> = (0..self.groups.len()).collect();
        let is_answered = all.len() > 1 && probe.ask_once(compiler, &all, &[])?.is_ok();
        let mut level = Vec::from_iter((!is_answered).then_some(0));
        while !level.is_empty() {
            level = match probe.ask(compiler, &level)? {
                Ok(next) => next,
                Err(log) => return Ok(Verdict::Unanswered(log)),
            };
        }
        let Probe {
            known, findings, ..
        } = probe;
        if let Some(report) = self.report(&findings, 0) {
            return Ok(Verdict::Mismatch(report));
        }
        let mut counted: Vec<_> = (0..self.groups.len())
            .filter(|&at| self.groups[at].members.is_some())
            .collect();
        while let Some(index) = self.first_miscounted(compiler, &known, &counted)? {
            if !self.groups[index]
                .members
                .as_mut()
                .is_some_and(|members| members.guess_again(self.dialect))
            {
                return Ok(Verdict::Mismatch(self.blame(
                    index,
                    &findings[&index],
                    None,
                    Fault::Members,
                )));
            }
            counted.retain(|&other| other >= index);
        }
        Ok(Verdict::Match)
    }

    /// The first of `groups` that does not have just the expected members.
    fn first_miscounted<C, E>(
        &self,
        compiler: &Foreign<'_, C, E>,
        known: &str,
        groups: &[usize],
    ) -> Result<Option<usize>, E> {
        let hold = |groups: &[usize]| {
            let mut body = String::from(known);
            for &index in groups {
                let _ = self.groups[index].write_members(&mut body, self.dialect);
            }
            compiler.build(&self.wrap(&body)).map(|built| built.is_ok())
        };
        let mut suspects = groups;
        if suspects.is_empty() || hold(suspects)? {
            return Ok(None);
        }
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            suspects = if hold(first)? { second } else { first };
        }
        Ok(Some(suspects[0]))
    }
}

impl Probe<'_> {
    /// Asks about the groups of one level, and returns those of the next.
    fn ask<C, E>(
        &mut self,
        compiler: &Foreign<'_, C, E>,
        level: &[usize],
    ) -> Result<Result<Vec<usize>, String>, E> {
        let groups = &self.checks.groups;
        let rows = || level.iter().flat_map(|&index| &groups[index].rows);
        let mut missing: Vec<&str> = Vec::new();
        loop {
            let log = match self.ask_once(compiler, level, &missing)? {
                Ok(next) => return Ok(Ok(next)),
                Err(log) => log,
            };
            // C cannot ask whether a member exists. The log is only a hint, which a build confirms.
            let is_named = |row: &&Row| {
                let said = |member: &str| {
                    [
                        format!("no member named '{member}'"),
                        format!("no member named '{POCL_PREFIX}{member}'"),
                        format!("has no member \"{member}\""),
                    ]
                };
                row.member
                    .iter()
                    .flat_map(|member| said(&member.c_name))
                    .any(|words| log.contains(&words))
            };
            let suspects: Vec<_> = rows()
                .filter(is_named)
                .filter(|row| !missing.contains(&&*row.alias))
                .collect();
            let before = missing.len();
            for row in &suspects {
                let is_alone = suspects
                    .iter()
                    .filter(|other| other.c_name() == row.c_name())
                    .count()
                    == 1;
                if is_alone || !self.exists(compiler, level, row)? {
                    missing.push(&row.alias);
                }
            }
            if missing.len() == before {
                return Ok(Err(log));
            }
        }
    }

    /// The same, leaving out the rows whose aliases are `missing`.
    fn ask_once<C, E>(
        &mut self,
        compiler: &Foreign<'_, C, E>,
        level: &[usize],
        missing: &[&str],
    ) -> Result<Result<Vec<usize>, String>, E> {
        let (typedefs, asked) = self.questions(level, missing);
        Ok(compiler
            .evaluate(&self.text(&typedefs, &asked), asked.len())?
            .map(|answers| {
                self.known += &typedefs;
                self.read(level, missing, &answers)
            }))
    }

    fn exists<C, E>(
        &self,
        compiler: &Foreign<'_, C, E>,
        level: &[usize],
        row: &Row,
    ) -> Result<bool, E> {
        let mut body = self.known.clone();
        body.extend(
            level
                .iter()
                .map(|&index| self.checks.groups[index].typedef.as_str()),
        );
        let _ = row.write_typedefs(&mut body, self.checks.dialect, 0);
        compiler
            .build(&self.checks.wrap(&body))
            .map(|built| built.is_ok())
    }

    /// The typedefs for `level`, and the expressions whose values [`read`](Self::read) takes.
    fn questions(&self, level: &[usize], missing: &[&str]) -> (String, Vec<String>) {
        let mut typedefs = String::new();
        let mut asked = Vec::new();
        for group in level.iter().map(|&index| &self.checks.groups[index]) {
            typedefs += &group.typedef;
            for row in group
                .rows
                .iter()
                .filter(|row| !missing.contains(&&*row.alias))
            {
                let _ = row.write_typedefs(&mut typedefs, self.checks.dialect, row.depth + FURTHER);
                asked.extend(row.claims.iter().map(|claim| claim.test.clone()));
                asked.extend(row.member.iter().map(|name| name.offset_in(&group.alias)));
                asked.extend(
                    (0..row.levels())
                        .flat_map(|at| Builtins::questions(&format!("{}_{at}", row.alias))),
                );
            }
            asked.extend(group.totals.iter().map(|total| total.device.clone()));
        }
        (typedefs, asked)
    }

    fn text(&self, typedefs: &str, asked: &[String]) -> String {
        let dialect = self.checks.dialect;
        let known = &self.known;
        let probe = match dialect {
            Dialect::OpenCl => {
                // A clash of typedefs makes the compiler print a function type, with each array's
                // length.
                let clash = |(index, values): (usize, &[String])| {
                    let arrays: Vec<_> = values
                        .iter()
                        .map(|value| format!("char (*)[1 + (ulong)({value})]"))
                        .collect();
                    let name = format!("devcopy_answers{index}");
                    format!(
                        "typedef void {name}(\n{});\ntypedef struct devcopy_answer {name};\n",
                        arrays.join(",\n")
                    )
                };
                let clashes: String = asked
                    .chunks(MAX_PARAMETERS)
                    .enumerate()
                    .map(clash)
                    .collect();
                quiet(&format!(
                    "void devcopy_probe(void) {{\n{known}{typedefs}{clashes}}}\n"
                ))
            }
            Dialect::Cuda => {
                let values: Vec<_> = asked
                    .iter()
                    .map(|value| format!("(unsigned long long)({value})"))
                    .collect();
                format!(
                    "template <unsigned long long...> struct devcopy_numbers;\n\
                     template <class> __global__ void devcopy_probe() {{}}\n\
                     namespace devcopy_checks {{\n{known}{typedefs}typedef devcopy_numbers<{}> devcopy_answers;\n}}\n",
                    values.join(",\n")
                )
            }
        };
        format!(
            "{}{}{probe}",
            questions(dialect),
            self.builtins.define_code()
        )
    }

    /// Files the answers, and returns the groups that can now be asked about.
    fn read(&mut self, level: &[usize], missing: &[&str], answers: &[u64]) -> Vec<usize> {
        let mut answers = answers.iter().copied();
        let mut next = Vec::new();
        for &index in level {
            let group = &self.checks.groups[index];
            let mut findings = Findings::default();
            for row in &group.rows {
                if missing.contains(&&*row.alias) {
                    findings.rows.push(Found {
                        faults: Vec::from([Fault::Missing]),
                        ..Found::default()
                    });
                    continue;
                }
                let refuted = row
                    .claims
                    .iter()
                    .zip(&mut answers)
                    .filter(|(_, answer)| *answer == 0);
                let faults = refuted.map(|(claim, _)| claim.fault).collect();
                let offset = row.member.as_ref().and_then(|_| answers.next());
                let numbers: Vec<_> = answers.by_ref().take(NUMBERS * row.levels()).collect();
                let c_type = if numbers.is_empty() {
                    String::new()
                } else {
                    self.builtins.spell(&numbers)
                };
                let found = Found {
                    c_type,
                    offset,
                    size: numbers.get(1).copied().unwrap_or(0),
                    faults,
                };
                next.extend(row.inner.filter(|_| !found.has(Fault::Type)));
                findings.rows.push(found);
            }
            findings
                .totals
                .extend(answers.by_ref().take(group.totals.len()));
            self.findings.insert(index, findings);
        }
        next
    }
}

impl Row {
    fn c_name(&self) -> Option<&str> {
        self.member.as_ref().map(|name| name.c_name.as_str())
    }

    /// How many types a probe asks about.
    fn levels(&self) -> usize {
        if self.c_type.is_some() {
            self.depth + FURTHER + 1
        } else {
            0
        }
    }
}
