//! Gives the kernels and variables of a build their names in C, and picks those to import.

use std::collections::HashMap;

use devcopy::__import::{DescribedKernel, Function, Parameter, Shape, TypeIndex, Types, type_name};
use devcopy::Dialect;

use crate::hints::{Hint, Hints};
use crate::names::{bare_name, spellings, without_casts};
use crate::sources::Sources;

/// Whether the kernel or the variable `path` is not the user's. Host code instantiates many of the
/// toolkit's kernels.
fn is_foreign(path: &str) -> bool {
    let starts = ["cub::", "thrust::", "cuda::", "std::", "devcopy"];
    starts.iter().any(|start| path.starts_with(start))
}

pub(crate) struct CKernel {
    /// The name as people write it, such as `sim::advance<float, 3>`.
    pub path: String,
    /// The name as the symbol spells it, where a number may have a cast, as in `k<(Mode)1>`.
    pub spelling: String,
    /// The name by which the user has had the kernel instantiated, if the compiler tells that.
    pub instance: Option<String>,
    pub symbol: String,
    /// Whether code after the source can name the kernel, as far as is known.
    pub can_be_named: bool,
    /// Whether a device with few features lacks the kernel.
    pub is_optional: bool,
    /// The types of the parameters as C++ spells them, if the kernel has overloads.
    pub overload: Option<String>,
    /// `None` if the compiler does not describe them all.
    pub parameters: Option<Vec<Parameter>>,
    /// The `extern __shared__` arrays that the kernel uses, each with the type of its elements.
    pub tiles: Vec<Parameter>,
}

pub(crate) struct CVariable {
    /// The name, such as `sim::table`.
    pub path: String,
    pub symbol: String,
    pub of_type: TypeIndex,
}

impl CKernel {
    /// Those of the `described` kernels that the user wants, sorted. `instances` are the symbols of
    /// the templates that the user has named.
    pub fn select(
        sources: &Sources<'_>,
        hints: &Hints<'_>,
        described: Vec<DescribedKernel>,
        instances: &[String],
    ) -> Vec<Self> {
        let named = |kernel| Self::new(sources.dialect, kernel);
        let mut kernels: Vec<_> = described.into_iter().map(named).collect();
        let mut namesakes = HashMap::<_, usize>::new();
        for kernel in &kernels {
            *namesakes.entry(kernel.spelling.clone()).or_default() += 1;
        }
        let spellings_of_instances = instances.iter().map(|it| Some(Function::read(it)?.path));
        let named_as =
            HashMap::<_, _>::from_iter(spellings_of_instances.zip(&sources.import.instances));
        for kernel in &mut kernels {
            kernel
                .overload
                .take_if(|_| namesakes[&kernel.spelling] == 1);
            kernel.instance = named_as
                .get(&Some(kernel.spelling.clone()))
                .copied()
                .cloned();
        }
        let templates = Vec::from_iter(sources.import.instances.iter().map(|it| bare_name(it)));
        kernels.retain(|Self { path, .. }| {
            if !hints.has(Hint::Kernel) {
                return !is_foreign(path);
            }
            let is_named = hints.for_names(Hint::Kernel, &spellings(path)).is_some();
            let is_instance = path.contains('<') && templates.contains(&bare_name(path));
            (is_named || is_instance) && !path.starts_with("devcopy")
        });
        kernels.sort_by_cached_key(|kernel| (kernel.path.clone(), kernel.overload.clone()));
        kernels
    }

    fn new(dialect: Dialect, kernel: DescribedKernel) -> Self {
        let function = Function::read(&kernel.symbol).filter(|_| dialect == Dialect::Cuda);
        let (spelling, overload) = match function {
            Some(Function { path, list }) => (path, Some(list)),
            None => (kernel.symbol.clone(), None),
        };
        Self {
            path: without_casts(&spelling),
            spelling,
            instance: None,
            symbol: kernel.symbol,
            can_be_named: true,
            is_optional: false,
            overload,
            parameters: kernel.parameters,
            tiles: kernel.tiles,
        }
    }

    /// The C++ expression for this kernel, and for none of its overloads.
    pub fn expression(&self) -> String {
        match &self.overload {
            Some(list) => format!("(void (*)({list})){}", self.spelling),
            None => self.spelling.clone(),
        }
    }
}

impl CVariable {
    /// The user's among the `described` variables, sorted.
    pub fn select(types: &Types, described: &[Parameter]) -> Vec<Self> {
        let named = |Parameter { name, of_type }: &Parameter| {
            let demangled = name.starts_with("_Z").then(|| type_name(name)).flatten();
            Self {
                path: demangled.unwrap_or_else(|| name.clone()),
                symbol: name.clone(),
                of_type: *of_type,
            }
        };
        let mut variables: Vec<_> = described.iter().map(named).collect();
        variables.retain(|Self { path, of_type, .. }| {
            // A build with `-G` gives memory even to the constants and the tags of templates.
            let is_number = matches!(
                types.resolved(*of_type).shape,
                Shape::BuiltIn(_) | Shape::Enum(_)
            );
            let is_constant =
                types.is_const(*of_type) && (is_number || types.is_empty_class(*of_type));
            !is_constant && !is_foreign(path)
        });
        variables.sort_by(|first, second| first.path.cmp(&second.path));
        variables.dedup_by(|next, last| next.symbol == last.symbol);
        variables
    }
}
