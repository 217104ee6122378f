//! Has the compiler evaluate the claims, and collects its answers.
//!
//! A probe is text that follows the source and holds a list of constant expressions: the claims
//! themselves, and the offsets and types that a message shows. The compiler reveals their values in
//! an error message on OpenCL, and in a mangled symbol on CUDA.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::c_type::{TypeCodes, TypeFacts};
use super::declared::POCL_PREFIX;
use super::foreign::Attempt;
use super::text::questions;
use super::{Checks, Fault, Foreign, Row};
use crate::declare::Dialect;
use crate::declare::quiet::without_warnings;

/// A probe follows pointers and arrays this many levels deeper than Rust expects them to go, so
/// that a message can spell a C type that has more of them.
const EXTRA_LEVELS: usize = 2;

/// The most answers in one OpenCL function type. Clang counts parameters in 15 or 16 bits.
const MAX_PARAMETERS: usize = 1 << 14;

/// The compiler's answers, by the index of the group. A group that was not reached has none.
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

/// A series of probes about one set of checks.
pub(super) struct Probe<'a, C, E> {
    checks: &'a Checks,
    source: &'a Foreign<'a, C, E>,
    codes: TypeCodes,
    /// The typedefs of all groups that have been answered. Later groups build on them.
    typedefs: String,
    /// The aliases of the rows that C has no member for. Probes leave these rows out.
    missing: Vec<&'a str>,
    findings: Findings,
}

impl<'a, C, E> Probe<'a, C, E> {
    pub fn new(checks: &'a Checks, source: &'a Foreign<'a, C, E>) -> Self {
        Self {
            checks,
            source,
            codes: TypeCodes::new(checks.dialect),
            typedefs: checks.preamble.clone(),
            missing: Vec::new(),
            findings: Findings::new(),
        }
    }

    /// Returns the typedefs of the groups that were answered, and the answers.
    pub fn finish(self) -> (String, Findings) {
        (self.typedefs, self.findings)
    }

    /// Asks about every group that can be reached.
    ///
    /// One probe usually answers everything. It does not build if C lacks a member, and the groups
    /// are then asked about from the outside in, one layer of nested structs at a time.
    pub fn ask_all(&mut self) -> Attempt<(), E> {
        let all: Vec<_> = (0..self.checks.groups.len()).collect();
        if all.len() > 1 && self.ask(&all)?.is_ok() {
            return Ok(Ok(()));
        }
        let mut layer = Vec::from([0]);
        while !layer.is_empty() {
            match self.ask(&layer)? {
                Ok(inner_groups) => layer = inner_groups,
                Err(log) => {
                    if !self.note_missing_members(&layer, &log)? {
                        return Ok(Err(log));
                    }
                }
            }
        }
        Ok(Ok(()))
    }

    /// Builds one probe about `groups`. Returns the groups inside them that can be asked next.
    fn ask(&mut self, groups: &[usize]) -> Attempt<Vec<usize>, E> {
        let (typedefs, expressions) = self.questions_about(groups);
        let text = self.probe_text(&typedefs, &expressions);
        let answers = self.source.evaluate(&text, expressions.len())?;
        Ok(answers.map(|answers| {
            self.typedefs += &typedefs;
            self.read_answers(groups, answers)
        }))
    }

    /// Uses the log of a failed probe to find rows of `groups` that C has no member for. Returns
    /// whether it found any.
    ///
    /// C cannot ask whether a member exists. The log is only a hint, which the next probe confirms.
    pub fn note_missing_members(&mut self, groups: &[usize], log: &str) -> Result<bool, E> {
        let suspects: Vec<_> = groups
            .iter()
            .flat_map(|&index| &self.checks.groups[index].rows)
            .filter(|row| !self.is_missing(row))
            .filter(|row| row.c_name().is_some_and(|name| reports_missing(log, name)))
            .collect();
        let known_before = self.missing.len();
        for row in &suspects {
            // The log gives only a name, so rows that have the same name are tested one by one.
            let is_namesake = |other: &&&Row| other.c_name() == row.c_name();
            let is_ambiguous = suspects.iter().filter(is_namesake).count() > 1;
            if !is_ambiguous || !self.member_exists(groups, row)? {
                self.missing.push(&row.alias);
            }
        }
        Ok(self.missing.len() > known_before)
    }

    fn is_missing(&self, row: &Row) -> bool {
        self.missing.contains(&row.alias.as_str())
    }

    /// Builds a typedef of the member of `row`, which belongs to one of `groups`.
    fn member_exists(&self, groups: &[usize], row: &Row) -> Result<bool, E> {
        let mut body = self.typedefs.clone();
        for &index in groups {
            body += &self.checks.groups[index].typedef;
        }
        body += &row.typedefs(self.checks.dialect, 0);
        Ok(self.source.build(&self.checks.wrap(&body))?.is_ok())
    }

    /// The typedefs that `groups` need, and the expressions to evaluate.
    ///
    /// [`read_answers`](Self::read_answers) expects the values in this order.
    fn questions_about(&self, groups: &[usize]) -> (String, Vec<String>) {
        let mut typedefs = String::new();
        let mut expressions = Vec::new();
        for group in groups.iter().map(|&index| &self.checks.groups[index]) {
            typedefs += &group.typedef;
            for row in group.rows.iter().filter(|row| !self.is_missing(row)) {
                typedefs += &row.typedefs(self.checks.dialect, row.depth + EXTRA_LEVELS);
                expressions.extend(row.claims.iter().map(|claim| claim.test.clone()));
                expressions.extend(row.member.iter().map(|name| name.offset_in(&group.alias)));
                for level in 0..probed_levels(row) {
                    expressions.extend(TypeFacts::questions(&row.alias_at(level)));
                }
            }
            expressions.extend(group.totals.iter().map(|total| total.device.clone()));
        }
        (typedefs, expressions)
    }

    fn probe_text(&self, new_typedefs: &str, expressions: &[String]) -> String {
        let dialect = self.checks.dialect;
        let typedefs = format!("{}{new_typedefs}", self.typedefs);
        let probe = match dialect {
            Dialect::OpenCl => opencl_probe(&typedefs, expressions),
            Dialect::Cuda => cuda_probe(&typedefs, expressions),
        };
        questions(dialect) + &self.codes.define_code_macro() + &probe
    }

    /// Records the answers about `groups`. Returns the groups inside them that C also has.
    fn read_answers(&mut self, groups: &[usize], answers: Vec<u64>) -> Vec<usize> {
        let mut answers = answers.into_iter();
        let mut inner_groups = Vec::new();
        for &index in groups {
            let group = &self.checks.groups[index];
            let mut rows = Vec::new();
            for row in &group.rows {
                let found = self.read_row(row, &mut answers);
                if !found.has(Fault::Missing) && !found.has(Fault::Type) {
                    inner_groups.extend(row.inner);
                }
                rows.push(found);
            }
            let totals = answers.by_ref().take(group.totals.len()).collect();
            self.findings.insert(index, GroupFindings { rows, totals });
        }
        inner_groups
    }

    fn read_row(&self, row: &Row, answers: &mut impl Iterator<Item = u64>) -> RowFindings {
        let mut found = RowFindings::default();
        if self.is_missing(row) {
            found.faults.push(Fault::Missing);
            return found;
        }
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
        found
    }
}

/// How many levels of the row's C type a probe asks about.
fn probed_levels(row: &Row) -> usize {
    match row.c_type {
        Some(_) => 1 + row.depth + EXTRA_LEVELS,
        None => 0,
    }
}

/// Whether the log of Clang, PoCL or NVRTC says that a struct lacks the member `name`.
fn reports_missing(log: &str, name: &str) -> bool {
    let phrases = [
        format!("no member named '{name}'"),
        format!("no member named '{POCL_PREFIX}{name}'"),
        format!("has no member \"{name}\""),
    ];
    phrases.iter().any(|phrase| log.contains(phrase))
}

/// A probe that defines one name as two types, so that the compiler prints both in an error.
///
/// One of the two is a function type with a parameter `char (*)[1 + value]` for each expression.
fn opencl_probe(typedefs: &str, expressions: &[String]) -> String {
    let mut conflicts = String::new();
    for (index, chunk) in expressions.chunks(MAX_PARAMETERS).enumerate() {
        let name = format!("devcopy_answers{index}");
        let arrays: Vec<_> = chunk
            .iter()
            .map(|value| format!("char (*)[1 + (ulong)({value})]"))
            .collect();
        conflicts += &format!("typedef void {name}(\n{});\n", arrays.join(",\n"));
        conflicts += &format!("typedef struct devcopy_answer {name};\n");
    }
    let function = format!("void devcopy_probe(void) {{\n{typedefs}{conflicts}}}\n");
    without_warnings(Dialect::OpenCl, &function)
}

/// A probe that makes the expressions template arguments, so that a mangled symbol holds them.
fn cuda_probe(typedefs: &str, expressions: &[String]) -> String {
    let values: Vec<_> = expressions
        .iter()
        .map(|value| format!("(unsigned long long)({value})"))
        .collect();
    let values = values.join(",\n");
    format!(
        "template <unsigned long long...> struct devcopy_numbers;\n\
         template <class> __global__ void devcopy_probe() {{}}\n\
         namespace devcopy_checks {{\n\
         {typedefs}typedef devcopy_numbers<{values}> devcopy_answers;\n\
         }}\n"
    )
}
