//! Checks that the C types from a reader are fit for the code that uses them.

use devcopy::__import::{Description, Parameter, Shape};

/// Follows every reference to a type, as the checks and the importer do. An index that is out of
/// range panics, and a type that holds itself hangs or overflows the stack.
pub fn follow_all(description: &Description, parameters: &[Parameter]) {
    let types = &description.types;
    let named = parameters.iter().chain(&description.variables);
    let answers = description.answers.iter().map(|&(index, _)| index);
    let roots = named.map(|parameter| parameter.of_type).chain(answers);
    for index in roots.chain(types.indices()) {
        assert!(!matches!(types.resolved(index).shape, Shape::Alias(_)));
        assert!(!types.spell(index).is_empty());
        types.meaning(types.base(index));
        types.is_const(types.unqualified(index));
        types.is_empty_class(index);
    }
}
