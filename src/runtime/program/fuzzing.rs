//! Lets the fuzz targets call the code that redirects includes and that finds kernels by name.

use super::catalog::Catalog;
use super::headers::redirect;
use crate::check::fuzzing::Hooks;
use crate::declare::Dialect;

impl Hooks {
    /// `text`, with each include of `name` led to the header that is given from memory.
    pub fn redirect(text: &str, name: &str) -> String {
        redirect(text, &[name], |_| false).into()
    }

    /// For each name that the CUDA kernel `symbol` is listed under, the symbol that the name finds.
    pub fn found_by_name(symbol: &str) -> Vec<Option<String>> {
        let catalog = Catalog::new(Dialect::Cuda, [&symbol.into()]);
        let find = |name: &String| catalog.find(name).map(String::from);
        catalog.names().iter().map(find).collect()
    }
}
