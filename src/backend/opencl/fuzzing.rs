//! Lets the fuzz targets call the readers of OpenCL's metadata, flags and bitcode.

use std::collections::BTreeMap;

use super::{bitcode, metadata, variables};
use crate::check::declared::prototype;
use crate::check::fuzzing::Hooks;

impl Hooks {
    /// The number of records in the bitcode in `binary`, unless the bitcode is malformed.
    pub fn count_records(binary: &[u8]) -> Option<usize> {
        let mut count = 0;
        bitcode::read(binary, &mut |_| count += 1).map(|()| count)
    }

    /// The prototype of each kernel that the metadata in `ptx` declares.
    pub fn declared_prototypes(ptx: &str) -> BTreeMap<String, String> {
        let kernels = metadata::declarations(ptx).into_iter();
        kernels
            .map(|(name, all)| (name, prototype("k", &all)))
            .collect()
    }

    /// The version of OpenCL C that `flags` ask for, such as 120.
    pub fn language_version(flags: &[String]) -> u32 {
        variables::version(flags)
    }

    /// `flag`, with `language` in place of each language that it asks for.
    pub fn with_language(flag: &str, language: &str) -> String {
        variables::with_language(flag, language)
    }
}
