//! Finds a kernel's symbol from the name that a user gives it.

use std::collections::HashMap;

use crate::check::model::mangled::{Function, demangled, has_build_id};
use crate::declare::Dialect;
use crate::error::Error;

/// The kernels of one build.
pub(super) struct Catalog {
    dialect: Dialect,
    /// The kernels' names as a source spells them, sorted.
    names: Vec<String>,
    /// The symbols for each name, which is stored without spaces. Overloads have the same name.
    /// Each symbol is a name too.
    symbols: HashMap<String, Vec<String>>,
}

impl Catalog {
    /// Leaves out the kernels that this crate generates.
    pub fn new<'a>(dialect: Dialect, symbols: impl IntoIterator<Item = &'a String>) -> Self {
        let mut catalog = Self {
            dialect,
            names: Vec::new(),
            symbols: HashMap::new(),
        };
        for symbol in symbols {
            let name = source_name(dialect, symbol);
            let namesakes = catalog.symbols.entry(without_spaces(&name)).or_default();
            namesakes.push(symbol.clone());
            catalog
                .symbols
                .entry(symbol.clone())
                .or_insert_with(|| vec![symbol.clone()]);
            if !is_generated(&name) {
                catalog.names.push(name);
            }
        }
        catalog.names.sort();
        catalog.names.dedup();
        catalog
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The symbols of the kernels that are called `name`.
    pub fn overloads(&self, name: &str) -> &[String] {
        self.symbols
            .get(&without_spaces(name))
            .map_or(&[], Vec::as_slice)
    }

    /// The symbol of the kernel `name`, unless there is no such kernel or there are several.
    pub fn find(&self, name: &str) -> Option<&str> {
        match self.overloads(name) {
            [symbol] => Some(symbol),
            _ => None,
        }
    }

    /// Whether a build of the source lists a kernel under `name` even if the compiler is not asked
    /// about the name. That is not so for an alias, nor for a template that nothing instantiates.
    pub fn always_lists(&self, name: &str) -> bool {
        let is_listed = self
            .names
            .binary_search_by(|own| own.as_str().cmp(name))
            .is_ok();
        self.overloads(name).len() > 1
            || self.find(name) == Some(name)
            || is_listed && !name.contains('<')
    }

    /// The cast that picks the kernel `symbol` from all that have its name. `None` unless the
    /// symbol is mangled.
    pub fn cast(&self, symbol: &str) -> Option<String> {
        let Function { path, list } = demangle(self.dialect, symbol)?;
        Some(format!("(void (*)({list})){path}"))
    }

    /// The error for a `name` that cannot be found.
    pub fn unknown(&self, name: &str) -> Error {
        Error::UnknownKernel {
            name: name.into(),
            available: self.names.clone(),
        }
    }

    /// Records that the compiler takes `name` for the kernel `symbol`, if this build has that
    /// kernel. C++ has many spellings for one name, through typedefs, macros and default arguments.
    pub fn add_spelling(&mut self, name: &str, symbol: &str) {
        let namesakes = self
            .symbols
            .get(&without_spaces(&source_name(self.dialect, symbol)));
        let mut namesakes = namesakes.into_iter().flatten();
        if let Some(own) = namesakes.find(|own| is_same_kernel(own, symbol)) {
            self.symbols.insert(without_spaces(name), vec![own.clone()]);
        }
    }
}

/// Whether two builds of one source mean the same kernel by these symbols.
pub(super) fn is_same_kernel(first: &str, second: &str) -> bool {
    first == second || has_build_id(first) && demangled(first) == demangled(second)
}

/// The name by which a source knows the kernel `symbol`, such as `sim::advance<float, 3>`.
fn source_name(dialect: Dialect, symbol: &str) -> String {
    demangle(dialect, symbol).map_or_else(|| symbol.into(), |function| function.path)
}

/// `None` unless `symbol` is a mangled C++ name.
fn demangle(dialect: Dialect, symbol: &str) -> Option<Function> {
    Function::read(dialect.pick(None, Some(symbol))?)
}

/// Whether `name` is that of a marker, a wrapper or a probe.
fn is_generated(name: &str) -> bool {
    name.starts_with("devcopy")
}

fn without_spaces(name: &str) -> String {
    name.replace(' ', "")
}

#[cfg(test)]
mod tests {
    use super::Catalog;
    use crate::Dialect;

    fn catalog(symbols: &[&str]) -> Catalog {
        let symbols: Vec<_> = symbols.iter().map(|&symbol| symbol.into()).collect();
        Catalog::new(Dialect::Cuda, &symbols)
    }

    #[test]
    fn kernels_have_the_names_of_the_source() {
        let hidden = "_ZN29_GLOBAL__N__00000000_1_x_gain2anEPi";
        let catalog = catalog(&["f", "_ZN1n2tpIfLi3EEEvPT_", hidden, "devcopy1_00_f"]);
        assert_eq!(catalog.names(), ["an", "f", "n::tp<float, 3>"]);
        assert_eq!(catalog.find("n::tp<float,3>"), Some("_ZN1n2tpIfLi3EEEvPT_"));
        assert_eq!(catalog.find("an"), Some(hidden));
        assert_eq!(catalog.find("tp"), None);
    }

    #[test]
    fn a_name_with_overloads_picks_none_of_them() {
        let mut catalog = catalog(&["_Z1kPf", "_Z1kPd"]);
        assert_eq!(catalog.names(), ["k"]);
        assert_eq!(catalog.find("k"), None);
        assert_eq!(catalog.cast("_Z1kPd").unwrap(), "(void (*)(double*))k");
        catalog.add_spelling("ALIAS", "_Z1kPd");
        catalog.add_spelling("OTHER", "_Z1kPi");
        assert_eq!(catalog.find("ALIAS"), Some("_Z1kPd"));
        assert_eq!(catalog.find("OTHER"), None);
    }
}
