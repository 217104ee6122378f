//! Defines a type once, although several files of one import have it from a common header.
//!
//! The first module that has the type defines it, and the others re-export it. So one buffer serves
//! the kernels of them all.

use std::collections::{HashMap, HashSet};

use crate::model::{ItemId, Module};

/// For each name of a type, the module that defines it and the text of that definition.
#[derive(Default)]
pub(crate) struct SharedTypes(HashMap<String, (String, String)>);

impl SharedTypes {
    /// Adds the `definitions` of the module `name`. Returns the items that an earlier module has
    /// defined in the same way, each with the name of that module.
    pub(super) fn share(
        &mut self,
        module: &Module,
        name: &str,
        definitions: Vec<(ItemId, String)>,
    ) -> HashMap<ItemId, String> {
        let name_of = |id: ItemId| &module.items[id].name;
        // Equal texts mean equal types only if each name in them means the same type too.
        let mut mentioned_by = HashMap::<_, Vec<_>>::new();
        let mut pending = Vec::new();
        for &(id, ref text) in &definitions {
            for other in module.items[id].body.mentions() {
                mentioned_by.entry(other).or_default().push(id);
            }
            if self
                .0
                .get(name_of(id))
                .is_some_and(|known| known.1 != *text)
            {
                pending.push(id);
            }
        }
        let mut private = HashSet::new();
        while let Some(id) = pending.pop() {
            if private.insert(id) {
                pending.extend(mentioned_by.get(&id).into_iter().flatten());
            }
        }

        let mut homes = HashMap::new();
        // An existing type has no name, and is not defined here.
        let is_shared = |&(id, _): &(_, String)| !private.contains(&id) && !name_of(id).is_empty();
        for (id, text) in definitions.into_iter().filter(is_shared) {
            match self.0.get(name_of(id)) {
                Some((home, _)) => homes.extend([(id, home.clone())]),
                None => self.0.extend([(name_of(id).clone(), (name.into(), text))]),
            }
        }
        homes
    }
}
