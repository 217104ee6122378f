//! Builds every file of a code base, and accounts for each that does not build.

use std::path::Path;
use std::time::Instant;

use devcopy::Dialect;
use devcopy_bench::{Result, Target};

use crate::code_base::{CodeBase, File};
use crate::refusal::{Cause, Refusal};
use crate::{Outcome, plain};

/// Prints each file that does not build. Fails if devcopy is to blame for any.
pub fn all_files(corpus: &Path, code_base: CodeBase, target: &Target) -> Result<Outcome> {
    let names = code_base.file_names(corpus)?;
    let mut kernels = 0;
    let mut times = Vec::new();
    let mut refusals = Vec::new();
    let mut faults = Vec::new();
    for name in &names {
        let file = code_base.file(corpus, name, target)?;
        let start = Instant::now();
        match target.kernel_names(&file.text, &file.options()) {
            Ok(listed) => {
                times.push((start.elapsed(), name));
                kernels += listed.len();
            }
            Err(error) => {
                let refusal = Refusal::of(&error, target);
                if let Some(fault) = fault(code_base, target, &file, &refusal)? {
                    println!("FAULT: {name}: {fault}\n{error}");
                    faults.push(name.as_str());
                }
                refusals.push((refusal, name));
            }
        }
    }

    let mut text = format!("{} of {} files built", times.len(), names.len());
    if let Some((longest, name)) = times.iter().max() {
        let total: f64 = times.iter().map(|(time, _)| time.as_secs_f64()).sum();
        let longest = longest.as_secs_f64();
        text += &format!(", with {kernels} kernels, in {total:.1} s ({name}: {longest:.1} s)");
    }
    refusals.sort_by_key(|(refusal, _)| refusal.cause);
    for group in refusals.chunk_by(|(one, _), (next, _)| one.cause == next.cause) {
        let cause = group[0].0.cause;
        text += &format!("; {cause}: {}", group.len());
        println!("{cause}:");
        for (refusal, name) in group {
            println!("    {name}: {}", refusal.reason);
        }
    }
    println!("{text}");
    if !faults.is_empty() {
        let faults = faults.join(", ");
        return Ok(Outcome::Failed(format!("{text}; at fault for {faults}")));
    }
    if code_base.dialect() == Dialect::OpenCl && !refusals.is_empty() {
        println!("A plain clBuildProgram refuses each of these files too.");
    }
    Ok(Outcome::Passed(text))
}

/// Says what devcopy did wrong in refusing `file`, if anything.
fn fault(
    code_base: CodeBase,
    target: &Target,
    file: &File,
    refusal: &Refusal,
) -> Result<Option<&'static str>> {
    if let (Dialect::OpenCl, Some(context)) = (code_base.dialect(), target.context()) {
        let builds = plain::opencl(context, file)?.is_ok();
        return Ok(builds.then_some("a plain clBuildProgram builds the file"));
    }
    Ok(if !code_base.has_host_code(file) {
        Some("the file holds only device code")
    } else if refusal.cause != Cause::NeedsNvcc {
        Some("the error does not say that the file needs nvcc")
    } else {
        None
    })
}
