//! A context's programs, so that two loads of the same code share one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use blake3::Hash;

use super::functor::FunctorCode;
use super::inner::ProgramInner;
use crate::backend::lock;
use crate::error::Result;
use crate::layout::TypeKey;
use crate::runtime::context::Context;
use crate::runtime::observe;

/// How many programs stay loaded although nothing uses them. A host that loads and drops one kernel
/// after another then builds each file once, and a host that generates sources does not fill the
/// device.
const MAX_IDLE: usize = 16;

/// It must not hold its context, which holds the table.
#[derive(Default)]
struct Table {
    /// Each program by the digest of its code, with the time at which it was last asked for.
    programs: HashMap<Hash, (Arc<ProgramInner>, u64)>,
    /// The code of the crate's own kernels, by the functor's type and whether it is staged.
    kept: HashMap<(TypeKey, bool), FunctorCode>,
    /// Counts the requests.
    time: u64,
}

/// The program of `context` whose code has this `digest`. If there is none, `create` makes it.
pub(super) fn share(
    context: &Context,
    digest: Hash,
    create: impl FnOnce() -> Result<ProgramInner>,
) -> Result<Arc<ProgramInner>> {
    // Unloading may wait for the device, so these are dropped after the lock is released.
    let _evicted;
    let table = &mut *lock(Table::of(context));
    table.time += 1;
    let known = table.programs.get_mut(&digest);
    observe::note!(
        DEBUG,
        "program",
        table = if known.is_some() { "hit" } else { "miss" }
    );
    if let Some((program, asked_at)) = known {
        *asked_at = table.time;
        return Ok(Arc::clone(program));
    }
    let program = Arc::new(create()?);
    let entry = (Arc::clone(&program), table.time);
    table.programs.insert(digest, entry);
    _evicted = table.evict();
    Ok(program)
}

/// The code that `context` keeps under `key`. If there is none, `build` makes it.
pub(super) fn keep(
    context: &Context,
    key: (TypeKey, bool),
    build: impl FnOnce() -> Result<FunctorCode>,
) -> Result<FunctorCode> {
    let table = Table::of(context);
    if let Some(code) = lock(table).kept.get(&key) {
        return Ok(code.clone());
    }
    // Other loads go on during the build. Of two threads that race, the first keeps its code.
    let built = build()?;
    let kept = lock(table).kept.entry(key).or_insert(built.clone()).clone();
    Ok(kept)
}

impl Table {
    fn of(context: &Context) -> &Mutex<Self> {
        let programs = &context.inner().programs;
        let table = programs.get_or_init(|| Box::new(Mutex::new(Self::default())));
        table.downcast_ref().expect("only this file sets the table")
    }

    /// Removes the idle programs, except the latest.
    fn evict(&mut self) -> Vec<(Arc<ProgramInner>, u64)> {
        let mut idle = Vec::new();
        for (digest, (program, asked_at)) in &mut self.programs {
            // With no other handle to the program, no thread can be using it.
            if Arc::get_mut(program).is_some_and(ProgramInner::is_idle) {
                idle.push((*asked_at, *digest));
            }
        }
        idle.sort_unstable_by_key(|&(asked_at, _)| asked_at);
        idle.truncate(idle.len().saturating_sub(MAX_IDLE));
        let remove = |(_, digest)| self.programs.remove(&digest);
        idle.into_iter().filter_map(remove).collect()
    }
}
