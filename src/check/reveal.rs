//! Has a compiler evaluate constant expressions, of which some may be invalid.
//!
//! A *probe* is text that follows the source, and provokes errors in which the compiler spells the
//! values out. No code is made or run. Each question is followed by one more such error, its *end
//! mark*. The marks tell to which question any other error belongs, and how far a compiler has come
//! that gives up after some number of errors.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::declared::POCL_PREFIX;
use super::log::{Severity, messages};
use super::{Foreign, Refusal};
use crate::declare::Dialect;

/// Expressions that are evaluated together. If one is invalid, none has a value.
#[derive(Default)]
pub(super) struct Question {
    /// C text that the expressions, or later questions, need.
    pub declarations: String,
    /// At most 16,000, as Clang counts a function's parameters in 15 or 16 bits.
    pub expressions: Vec<String>,
}

impl Question {
    pub fn of(expressions: Vec<String>) -> Self {
        Self {
            declarations: String::new(),
            expressions,
        }
    }
}

/// The values of a question's expressions. `None` if the question is invalid.
pub(super) type Answer = Option<Vec<u64>>;

/// What one probe has shown.
pub(super) struct Revealed {
    /// The answers to the first questions. There is at least one, if there is a question.
    pub answers: Vec<Answer>,
    pub log: String,
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Builds one probe, which starts with `preamble`. The inner error is the log of a probe that
    /// fails before its first question.
    pub(super) fn reveal(
        &self,
        preamble: &str,
        asked: &[Question],
    ) -> Result<Result<Revealed, String>, E> {
        let dialect = self.dialect;
        let mut body = String::from(preamble) + &faulty_typedef(dialect, 0, &[]);
        for (question, number) in asked.iter().zip((1..).step_by(2)) {
            body += &question.declarations;
            body += &faulty_typedef(dialect, number, &question.expressions);
            body += &faulty_typedef(dialect, number + 1, &[]);
        }
        let text = self.prelude() + &self.scope("devcopy_probe", &body);
        let log = self.build(&text)?.err().unwrap_or_default();
        let Some(mut answers) = read_answers(&log) else {
            return Ok(Err(log));
        };
        for (answer, question) in answers.iter_mut().zip(asked) {
            answer.take_if(|values| values.len() != question.expressions.len());
        }
        // The first question alone has caused too many errors.
        answers.resize(answers.len().max(1).min(asked.len()), None);
        Ok(Ok(Revealed { answers, log }))
    }

    /// Answers all the questions, which must not depend on each other.
    pub(super) fn reveal_all(&self, asked: &[Question]) -> Result<Vec<Answer>, E> {
        let mut answers = Vec::new();
        while answers.len() < asked.len() {
            match self.reveal("", &asked[answers.len()..])? {
                Ok(revealed) => answers.extend(revealed.answers),
                Err(log) => return Err(self.unanswered(&log)),
            }
        }
        Ok(answers)
    }
}

/// A faulty typedef whose error shows `number`, and then the values of `expressions`.
///
/// In C, a name is defined as two types, of which one is a function with a parameter
/// `char (*)[1 + value]` for each value. In C++, the values are the template arguments of a class,
/// in which a member is looked up in vain.
fn faulty_typedef(dialect: Dialect, number: usize, expressions: &[String]) -> String {
    let name = format!("devcopy_answers{number}");
    let list = |before: &str, after: &str| {
        let mut list = format!("{before}{number}{after}");
        for value in expressions {
            list.extend([",\n", before, value, after]);
        }
        list
    };
    match dialect {
        Dialect::OpenCl => {
            let arrays = list("char (*)[1 + (ulong)(", ")]");
            format!("typedef void {name}({arrays});\ntypedef struct devcopy_answer {name};\n")
        }
        Dialect::Cuda => {
            let values = list("(unsigned long long)(", ")");
            format!("typedef devcopy_numbers<{values}>\n::devcopy_answer {name};\n")
        }
    }
}

/// The answers to the questions whose end marks are in `log`. `None` if the first mark is missing,
/// or follows an error.
///
/// After an error a compiler goes on with guesses, so the question's values cannot be trusted.
pub(super) fn read_answers(log: &str) -> Option<Vec<Answer>> {
    let errors = messages(log)
        .into_iter()
        .filter(|it| it.severity == Severity::Error);
    let mut revealed = errors.map(|error| revealed_numbers(error.heading));
    if revealed.next()? != [0] {
        return None;
    }
    let mut answers = Vec::new();
    let mut values = None;
    let mut is_spoilt = false;
    for numbers in revealed {
        let question = 2 * answers.len() as u64 + 1;
        match numbers[..] {
            [number, ref rest @ ..] if number == question => values = Some(rest.to_vec()),
            [number] if number == question + 1 => {
                answers.push(values.take().filter(|_| !is_spoilt));
                is_spoilt = false;
            }
            _ => is_spoilt = true,
        }
    }
    Some(answers)
}

/// The numbers in an error that a probe has provoked to reveal them. Empty for any other error.
fn revealed_numbers(heading: &str) -> Vec<u64> {
    if heading.contains("'struct devcopy_answer'") {
        // Clang prints the number `n` as the type `char (*)[n + 1]`.
        let lengths = heading.split(")[").skip(1).filter_map(leading_number);
        lengths.filter_map(|length| length.checked_sub(1)).collect()
    } else if let Some((_, arguments)) = heading.split_once("devcopy_numbers<") {
        arguments.split(", ").filter_map(leading_number).collect()
    } else {
        Vec::new()
    }
}

fn leading_number(text: &str) -> Option<u64> {
    let digits = text.split(|letter: char| !letter.is_ascii_digit()).next()?;
    digits.parse().ok()
}

/// The names of the members that, by Clang's `log`, some struct lacks.
pub(super) fn missing_members(log: &str) -> BTreeSet<&str> {
    let quoted = log.split("no member named '").skip(1);
    let names = quoted.filter_map(|rest| rest.split('\'').next());
    names
        .flat_map(|name| [name, name.trim_start_matches(POCL_PREFIX)])
        .collect()
}

#[cfg(test)]
mod tests {
    use alloc::{format, vec};

    use super::*;

    fn error(numbers: &[u64]) -> String {
        let arrays: Vec<_> = numbers
            .iter()
            .map(|it| format!("char (*)[{}]", it + 1))
            .collect();
        format!(
            "devcopy:1:1: error: 'struct devcopy_answer' vs 'void ({})'\n",
            arrays.join(", ")
        )
    }

    #[test]
    fn an_error_spoils_only_its_own_question() {
        let other = String::from("devcopy:1:1: error: did you mean 'b'?\n");
        let log = [
            error(&[0]),
            other.clone(),
            error(&[1, 7]),
            error(&[2]),
            error(&[3, 8]),
            error(&[4]),
        ];
        assert_eq!(read_answers(&log.concat()), Some(vec![None, Some(vec![8])]));
        assert_eq!(read_answers(&log[..5].concat()), Some(vec![None]));
        assert_eq!(read_answers(&(other + &log.concat())), None);
    }
}
