//! What the cache keeps of one compilation, and its form as bytes.
//!
//! The form needs no version, because each key covers this crate's own source.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::backend::BuildReport;

pub(super) struct Entry<'a> {
    pub verdict: Verdict<'a>,
    /// The code for each device. Empty for a check, a rejection, and code that is left to the
    /// driver's own cache.
    pub binaries: Vec<&'a [u8]>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Verdict<'a> {
    Accepted(Cow<'a, BuildReport>),
    /// The fields of an [`Error::Build`](crate::Error::Build).
    Rejected {
        device: &'a str,
        log: &'a str,
        program: &'a str,
    },
}

impl<'a> Entry<'a> {
    /// The verdict and the length of each binary, followed by the binaries. Those are kept away
    /// from serde, which would visit each byte.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let lengths: Vec<_> = self.binaries.iter().map(|binary| binary.len()).collect();
        let mut bytes = postcard::to_allocvec(&(&self.verdict, lengths)).ok()?;
        for binary in &self.binaries {
            bytes.extend_from_slice(binary);
        }
        Some(bytes)
    }

    /// `None` if `bytes` are not what [`encode`](Self::encode) makes of a compiler's result.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let ((verdict, lengths), mut rest) =
            postcard::take_from_bytes::<(_, Vec<usize>)>(bytes).ok()?;
        if matches!(&verdict, Verdict::Accepted(report) if !report.is_sound()) {
            return None;
        }
        let binaries = lengths.into_iter().map(|length| rest.split_off(..length));
        Some(Self {
            verdict,
            binaries: binaries.collect::<Option<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::KernelReport;
    use crate::check::Parameters;
    use crate::check::model::{Parameter, Type};

    #[test]
    fn a_report_that_refers_to_a_missing_type_is_refused() {
        let is_read = |of_type| {
            let mut report = BuildReport::default();
            report.description.types.add(Type::default());
            let name = String::new();
            report.kernels.push(KernelReport {
                symbol: "k".into(),
                parameters: Parameters::Described(vec![Parameter { name, of_type }]),
                tiles: Vec::new(),
            });
            let entry = Entry {
                verdict: Verdict::Accepted(Cow::Owned(report)),
                binaries: Vec::new(),
            };
            Entry::decode(&entry.encode().unwrap()).is_some()
        };
        assert!(is_read(0));
        assert!(!is_read(1));
    }
}
