//! Checks the twins and the mutants of one batch of cases.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use devcopy::{Compiler, Dialect, Error, Options};
use fastrand::Rng;

use crate::generated::{CASES, CHECKS, SEED};
use crate::judge::{Judge, Verdict};
use crate::signature::{BATCH_SIZE, Signature, Type};
use crate::text::Text;
use crate::twin::Twin;
use crate::{BUILDING, COUNT, FAILED, disguise, mutate, oracle, rust};

/// What a twin is checked as.
#[derive(Clone, Copy)]
enum Subject {
    Kernel,
    Root,
}

struct Refusal {
    /// False for any other error, and for a panic or a crash.
    is_mismatch: bool,
    message: String,
}

struct Case<'a> {
    number: usize,
    signature: &'a Signature,
    /// The twin after each disguise, with the name of that disguise.
    steps: Vec<(&'static str, Twin)>,
    rng: Rng,
}

impl<'a> Case<'a> {
    fn new(number: usize, signatures: &'a [Signature], dialect: Dialect) -> Self {
        let signature = &signatures[number % signatures.len()];
        let mut rng = Rng::with_seed(SEED << 32 | number as u64).fork();
        let plain = Twin::plain(signature, dialect, &mut rng);
        Self {
            number,
            signature,
            steps: disguise::steps(signature, plain, &mut rng),
            rng,
        }
    }

    fn twin(&self) -> &Twin {
        &self.steps.last().unwrap().1
    }
}

pub struct Batch<'a> {
    compiler: &'a Compiler,
    /// How often the compiler has been used.
    uses: usize,
    /// The uses that are known to end the process, counted from 1.
    crashed: Vec<usize>,
    /// The lines for the parent process. They are held back, since a crash repeats the batch.
    pub output: String,
}

impl<'a> Batch<'a> {
    pub fn new(compiler: &'a Compiler, crashed: Vec<usize>) -> Self {
        Self {
            compiler,
            uses: 0,
            crashed,
            output: String::new(),
        }
    }

    pub fn run(&mut self, numbers: Range<usize>, signatures: &[Signature], mutants: usize) {
        let dialect = self.compiler.dialect();
        let case = |number| Case::new(number, signatures, dialect);
        let mut cases: Vec<_> = numbers.map(case).collect();
        self.true_twins(&cases);
        for _ in 0..mutants {
            let mutate = |case: &mut Case| {
                let mut rng = case.rng.fork();
                mutate::mutant(case.signature, case.twin(), &mut rng)
            };
            let mutants: Vec<_> = cases.iter_mut().map(mutate).collect();
            let twins: Vec<_> = mutants.iter().map(|(_, twin)| twin).collect();
            for index in self.confirmed(&cases, &twins) {
                self.mutant(&cases[index], mutants[index].0, twins[index]);
            }
        }
    }

    /// The indices of those `twins` whose layout the compiler confirms.
    fn confirmed(&mut self, cases: &[Case], twins: &[&Twin]) -> Vec<usize> {
        let build = |compiler: &Compiler, source: &str, options: Options| {
            compiler.kernel_names(source, &options).map(drop)
        };
        let mut indices: Vec<_> = (0..twins.len()).collect();
        if self.attempt(&oracle::text(twins), build).is_err() {
            indices.retain(|&index| {
                let text = oracle::text(&[twins[index]]);
                let Err(refusal) = self.attempt(&text, build) else {
                    return true;
                };
                let kind = "the generator is wrong about a layout";
                self.fail(&cases[index], kind, &text, &refusal.message);
                false
            });
        }
        indices
    }

    /// Checks each twin as a kernel, and the first also as a struct.
    fn true_twins(&mut self, cases: &[Case]) {
        let twins: Vec<_> = cases.iter().map(Case::twin).collect();
        let confirmed = self.confirmed(cases, &twins);
        let cases: Vec<_> = confirmed.into_iter().map(|index| &cases[index]).collect();
        for case in &cases {
            self.count("twins");
            for (name, _) in &case.steps[1..] {
                self.count(&format!("disguise: {name}"));
            }
        }
        // NVRTC spends most of a small build on starting up. Clang's time grows with the source.
        let sharing = match self.compiler.dialect() {
            Dialect::Cuda => BATCH_SIZE,
            _ => 2,
        };
        for together in cases.chunks(sharing) {
            self.in_one_source(together);
        }
        if let Some(first) = cases.first() {
            self.passes(first, Subject::Root);
        }
    }

    fn in_one_source(&mut self, cases: &[&Case]) {
        let twins: Vec<_> = cases.iter().map(|case| case.twin()).collect();
        let Err(refusal) = self.check(&twins, Subject::Kernel) else {
            return;
        };
        let passed = cases.iter().filter(|it| self.passes(it, Subject::Kernel));
        if passed.count() == cases.len() {
            let kind = "twins that pass alone are refused together";
            self.fail(cases[0], kind, &Text::of(twins), &refusal.message);
        }
    }

    /// Checks the twin of `case` alone. A refusal is reported for the disguise that brought it on.
    fn passes(&mut self, case: &Case, subject: Subject) -> bool {
        let Err(mut refusal) = self.check(&[case.twin()], subject) else {
            return true;
        };
        let earlier = &case.steps[..case.steps.len() - 1];
        // The search ends on the last step for which it saw a refusal.
        let first_refused = earlier.partition_point(|(_, twin)| {
            let result = self.check(&[twin], subject);
            result.map_err(|earlier| refusal = earlier).is_ok()
        });
        let (name, twin) = &case.steps[first_refused];
        let kind = format!("a true twin is refused: {name}");
        self.fail(case, &kind, &Text::of([twin]), &refusal.message);
        false
    }

    fn mutant(&mut self, case: &Case, name: &str, twin: &Twin) {
        self.count(&format!("mutant: {name}"));
        let signature = case.signature;
        let is_in_root = Judge { signature, twin }.root() > Verdict::Unsure;
        let subject = match is_in_root && case.rng.clone().bool() {
            true => Subject::Root,
            false => Subject::Kernel,
        };
        let (outcome, message) = match (self.check(&[twin], subject), subject) {
            (Err(refusal), _) if refusal.is_mismatch => return,
            (Err(refusal), _) => ("is not called a mismatch", refusal.message),
            (Ok(()), Subject::Root) => ("passes", "`check_struct` passed".into()),
            (Ok(()), Subject::Kernel) => ("passes", "`check_kernel` passed".into()),
        };
        let kind = format!("a mutant {outcome}: {name}");
        self.fail(case, &kind, &Text::of([twin]), &message);
    }

    /// Checks the kernels of all `twins` at once, or the root of the first.
    fn check(&mut self, twins: &[&Twin], subject: Subject) -> Result<(), Refusal> {
        let first = twins[0];
        let root = Type::Record(first.records.len() - 1);
        let (check, name) = match subject {
            Subject::Kernel => (CHECKS[first.number].kernel, first.kernel_name()),
            Subject::Root => (CHECKS[first.number].root, first.type_name(&root)),
        };
        let text = Text::of(twins.iter().copied());
        self.attempt(&text, |compiler, source, mut options| {
            for twin in &twins[1..] {
                options = (CHECKS[twin.number].join)(options, twin.kernel_name());
            }
            check(compiler, source, &name, &options)
        })
    }

    /// Gives `text` to `build`, unless that is known to end the process.
    fn attempt(
        &mut self,
        text: &Text,
        build: impl FnOnce(&Compiler, &str, Options) -> Result<(), Error>,
    ) -> Result<(), Refusal> {
        println!("{BUILDING}");
        self.uses += 1;
        // With this flag NVRTC declares less before each source, and is a fifth faster.
        let options = text.options().flag(Dialect::Cuda, "--minimal");
        let build = AssertUnwindSafe(|| build(self.compiler, &text.source, options));
        let result = (!self.crashed.contains(&self.uses)).then(|| catch_unwind(build));
        let (is_mismatch, message) = match result {
            Some(Ok(Ok(()))) => return Ok(()),
            Some(Ok(Err(error))) => (matches!(error, Error::Mismatch(_)), error.to_string()),
            Some(Err(_)) => (false, "the check panicked".into()),
            None => (false, "the check ended the process".into()),
        };
        Err(Refusal {
            is_mismatch,
            message,
        })
    }

    fn count(&mut self, kind: &str) {
        self.output += &format!("{COUNT}{kind}\n");
    }

    fn fail(&mut self, case: &Case, kind: &str, text: &Text, message: &str) {
        let rust = rust::definitions(case.signature);
        self.output += &format!(
            "{FAILED} on {:?}, in case {} of {CASES} from seed {SEED}: {kind}\n\n\
             {rust}\n{text}\n{message}\n\n",
            self.compiler, case.number
        );
        self.count(&format!("{FAILED}: {kind}"));
    }
}
