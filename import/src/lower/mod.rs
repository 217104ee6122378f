//! Chooses the Rust for what a compiler has described.
//!
//! | File | Job |
//! |---|---|
//! | `types.rs` | Numbers, arrays and pointers. |
//! | `items.rs` | One item for each other type, and those that are opaque or the user's. |
//! | `record.rs` | Structs and unions. |
//! | `placement.rs` | The `repr` and the padding that put fields where C has them. |
//! | `enums.rs` | Enums. |
//! | `entries.rs` | Kernels and variables. |
//! | `naming.rs` | The names of types, kernels and variables. |

mod entries;
mod enums;
mod items;
mod naming;
mod placement;
mod record;
mod types;

use std::collections::{HashMap, HashSet};

use devcopy::__import::TypeIndex;

use crate::hints::Hints;
use crate::model::{Body, ItemId, Items, Module, Ty};
use crate::read::Declarations;

/// How the kernels will be built.
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    /// From their source, at run time.
    Source,
    /// By nvcc, whose checks can confirm less than those of a load.
    Binary(&'a Refused),
}

/// What the checks under nvcc have failed on.
#[derive(Default)]
pub(crate) struct Refused {
    /// The types that must be opaque, as C spells them.
    pub types: HashSet<String>,
    /// The message for each kernel, by its symbol, and for each variable, by its name.
    pub entries: HashMap<String, String>,
}

/// The state of one translation.
struct Lower<'a> {
    c: &'a Declarations,
    hints: &'a Hints<'a>,
    target: Target<'a>,
    items: Items,
    ids: HashMap<(TypeIndex, Form), ItemId>,
    /// The items that have no body yet, because only pointers have led to them so far.
    unfinished: HashMap<ItemId, TypeIndex>,
    /// The same items, in the order in which they were met.
    queue: Vec<ItemId>,
}

/// One C type can have several items.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Imported,
    Opaque,
    Existing,
}

pub(crate) fn lower(c: &Declarations, hints: &Hints<'_>, target: Target<'_>) -> Module {
    let mut lower = Lower {
        c,
        hints,
        target,
        items: Items::default(),
        ids: HashMap::new(),
        unfinished: HashMap::new(),
        queue: Vec::new(),
    };
    let kernels = Vec::from_iter(c.kernels.iter().map(|it| (it, lower.kernel(it))));
    let variables = Vec::from_iter(c.variables.iter().map(|it| (it, lower.variable(it))));
    while let Some(id) = lower.queue.pop() {
        lower.finish(id);
    }

    let flaws = flaws(&lower.items);
    let flaw_of = |ty: &Ty| flaws.get(&ty.item()?).cloned();
    let mut module = Module {
        dialect: c.dialect,
        items: lower.items,
        used: Vec::new(),
        kernels: Vec::new(),
        variables: Vec::new(),
        skipped: Vec::new(),
    };
    let mut overloads = Vec::new();
    for (in_c, kernel) in kernels {
        let kernel = kernel.and_then(|kernel| {
            let flaw = kernel.parameters.iter().find_map(|(label, passed)| {
                let reason = flaw_of(passed.base()?)?;
                Some(format!("`{}` leads to {reason}", label.name))
            });
            flaw.map_or(Ok(kernel), Err)
        });
        match kernel {
            Ok(kernel) => {
                module.kernels.push(kernel);
                overloads.push(in_c.overload.as_deref());
            }
            Err(reason) => module.skipped.push((in_c.path.clone(), reason)),
        }
    }
    for (in_c, variable) in variables {
        let variable = variable.and_then(|variable| match flaw_of(&variable.element) {
            Some(reason) => Err(format!("it holds {reason}")),
            None => Ok(variable),
        });
        match variable {
            Ok(variable) => module.variables.push(variable),
            Err(reason) => module.skipped.push((in_c.path.clone(), reason)),
        }
    }
    for name in &c.fallbacks {
        let reason = "only a device with fewer features has it: describe one with reader flags";
        module.skipped.push((name.clone(), reason.into()));
    }
    module.used = used_items(&module);
    naming::name_all(&mut module, &overloads);
    module
}

/// For each item that is unsupported or leads to such an item, that type and what is wrong with it.
fn flaws(items: &Items) -> HashMap<ItemId, String> {
    let mut mentioned_by = vec![Vec::new(); items.0.len()];
    let mut pending = Vec::new();
    for (id, item) in items.0.iter().enumerate() {
        for other in item.body.mentions() {
            mentioned_by[other].push(id);
        }
        if let Body::Unsupported(reason) = &item.body {
            pending.push((id, format!("`{}`, {reason}", item.c_type)));
        }
    }
    let mut flaws = HashMap::new();
    while let Some((id, flaw)) = pending.pop() {
        flaws.entry(id).or_insert_with(|| {
            pending.extend(mentioned_by[id].iter().map(|&other| (other, flaw.clone())));
            flaw
        });
    }
    flaws
}

/// The items that `module` needs, each after the items that it holds.
fn used_items(module: &Module) -> Vec<ItemId> {
    let parameters = module.kernels.iter().flat_map(|kernel| &kernel.parameters);
    let of_kernels = parameters.filter_map(|(_, passed)| passed.base());
    let roots = of_kernels.chain(module.variables.iter().map(|it| &it.element));
    // Each entry says whether the items that this one mentions have been put on the stack.
    let mut stack = Vec::from_iter(roots.filter_map(Ty::item).map(|id| (id, false)));
    stack.reverse();
    let mut seen = HashSet::new();
    let mut used = Vec::new();
    while let Some((id, is_expanded)) = stack.pop() {
        if is_expanded {
            used.push(id);
        } else if seen.insert(id) {
            stack.push((id, true));
            let mentions = module.items[id].body.mentions();
            stack.extend(mentions.rev().map(|other| (other, false)));
        }
    }
    used
}
