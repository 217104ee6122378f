//! Has nvcc build a source with the checks and the fingerprints of its Rust.
//!
//! Assertions cannot confirm all that a load can. If they fail, a second run gives each kernel and
//! variable assertions of its own, to learn which are at fault. A struct that they cannot look into
//! then becomes opaque, any other kernel or variable is left out, and the source is built again.

mod layouts;

use devcopy::__import::{is_type_name, packs_tightly};
use devcopy::layout::Layout;
use devcopy::{Assertions, Dialect};

use self::layouts::Layouts;
use crate::error::Result;
use crate::hints::Hints;
use crate::import::Import;
use crate::lower::{Refused, Target, lower};
use crate::model::{Body, Kernel, Module, Variable};
use crate::read::{Built, Declarations, Nvcc};
use crate::tool::blamed_files;

/// The start of the name that the assertions about one subject have as their file.
const SUBJECT: &str = "devcopy_subject";

/// Something that is checked, with its layout.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Kernel(&'a Kernel, &'static Layout),
    Variable(&'a Variable, &'static Layout),
}

/// The Rust for `declarations`, and the binary that nvcc has checked against that Rust. The binary
/// gets an empty kernel called `stamp`.
pub(crate) fn build(
    import: &Import,
    nvcc: &Nvcc<'_>,
    stamp: &str,
    declarations: &Declarations,
    hints: &Hints<'_>,
) -> Result<(Module, Built)> {
    let mut refused = Refused::default();
    loop {
        let module = lower(declarations, hints, Target::Binary(&refused));
        let subjects = subjects(import, &module)?;
        let stamp = format!("extern \"C\" __global__ void {stamp}() {{}}\n");
        let text = stamp + &checks(&module, &subjects);
        let is_packed =
            |it: &Subject<'_>| matches!(it, Subject::Kernel(_, own) if packs_tightly(own));
        let can_optimise = !subjects.iter().any(is_packed);
        let built = match nvcc.build(&text, can_optimise) {
            Ok(built) if built.is_misassembled && can_optimise => nvcc.build(&text, false)?,
            Err(_) if refuse(nvcc, &module, &subjects, &mut refused) => continue,
            built => built?,
        };
        return Ok((module, built));
    }
}

fn subjects<'a>(import: &Import, module: &'a Module) -> Result<Vec<Subject<'a>>> {
    let mut layouts = Layouts::new(import, module);
    let mut subjects = Vec::new();
    for kernel in &module.kernels {
        subjects.push(Subject::Kernel(kernel, layouts.signature(kernel)?));
    }
    for variable in &module.variables {
        subjects.push(Subject::Variable(variable, layouts.of(&variable.element)?));
    }
    layouts.finish()?;
    Ok(subjects)
}

/// The C++ that checks `subjects`, and gives the binary their fingerprints.
fn checks(module: &Module, subjects: &[Subject<'_>]) -> String {
    let assumed = module.assumed_const().into_iter();
    let mut assertions = assumed.fold(Assertions::new(Dialect::Cuda), Assertions::assume_const);
    let mut pointers = String::new();
    for &subject in subjects {
        assertions = match subject {
            Subject::Kernel(kernel, signature) => {
                let Kernel {
                    spelling,
                    symbol,
                    expression,
                    ..
                } = kernel;
                let mut name = spelling.clone();
                // Assertions take only plain names, so any other kernel goes by a pointer to it.
                if !is_type_name(&name) {
                    name = format!("devcopy_pointer{symbol}");
                    pointers += &format!("constexpr auto {name} = {expression};\n");
                }
                assertions.with_kernel(signature, name, symbol.clone())
            }
            Subject::Variable(variable, element) => {
                assertions.with_variable(element, variable.path.clone(), variable.writer.is_some())
            }
        };
    }
    pointers + &assertions.to_string()
}

/// Finds the `subjects` whose checks fail, and adds them or their types to `refused`. Returns
/// whether there were any.
fn refuse(
    nvcc: &Nvcc<'_>,
    module: &Module,
    subjects: &[Subject<'_>],
    refused: &mut Refused,
) -> bool {
    let apart = subjects.iter().enumerate().map(|(number, &subject)| {
        format!(
            "#line 1 \"{SUBJECT}{number}\"\n{}",
            checks(module, &[subject])
        )
    });
    let text = String::from_iter(apart);
    let mut architectures = nvcc.architectures.iter().rev();
    let failure = architectures.find_map(|&it| Some((it, nvcc.errors(&text, it)?)));
    let Some((architecture, log)) = failure else {
        return false;
    };
    // On any architecture but the one that was read, a struct may really have another layout.
    let can_hide = nvcc.architectures.last() == Some(&architecture);
    let hidden_before = refused.types.clone();
    let errors = blamed_files(&log, SUBJECT);
    for (&number, error) in &errors {
        let is_new = |c_type: &&str| can_hide && !hidden_before.contains(*c_type);
        if let Some(c_type) = struct_at_fault(error, module).filter(is_new) {
            refused.types.insert(c_type.into());
            continue;
        }
        let key = match subjects[number] {
            Subject::Kernel(kernel, _) => &kernel.symbol,
            Subject::Variable(variable, _) => &variable.path,
        };
        let message = error.lines().next().unwrap_or_default();
        let message = message.trim_start_matches("static assertion failed with ");
        refused
            .entries
            .insert(key.clone(), format!("for sm_{architecture}: {message}"));
    }
    !errors.is_empty()
}

/// The C spelling of the struct that `error` is about, if it is about one. The text of such an
/// assertion starts with the struct's name in Rust, as in `in Rust, Body.mass is f32`.
fn struct_at_fault<'a>(error: &str, module: &'a Module) -> Option<&'a str> {
    let named_in = |line: &str| {
        let (_, text) = line.split_once('"')?;
        let name = text
            .trim_start_matches("in Rust, ")
            .split([' ', '.'])
            .next()?;
        let mut items = module.used.iter().map(|&id| &module.items[id]);
        let item = items.find(|item| item.name == name)?;
        matches!(item.body, Body::Struct { .. } | Body::Union { .. }).then_some(&*item.c_type)
    };
    error.lines().find_map(named_in)
}
