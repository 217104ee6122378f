//! Reads from DWARF the parameters of kernels, the types of tiles, the answers to an inquiry, and
//! the variables.

#![expect(non_upper_case_globals, reason = "the names are DWARF's")]

use std::collections::{BTreeMap, HashMap, HashSet};

use gimli::{
    Abbreviations, AttributeValue, DW_AT_MIPS_linkage_name, DW_AT_address_class,
    DW_AT_linkage_name, DW_AT_name, DW_TAG_formal_parameter, DW_TAG_subprogram, DW_TAG_union_type,
    DW_TAG_variable, DebugAbbrev, DebugInfo, DwAddr, DwAt, DwTag, EndianSlice, LittleEndian,
    UnitHeader, UnitOffset,
};

use super::types::TypeReader;
use crate::backend::variables::{Constness, is_open_to_host};
use crate::check::model::{Description, Parameter, Shape, TypeIndex, Types};

/// The union that holds an answer. `check/inquiry.cu` defines it.
const BOX: &str = "devcopy_box";

// NVIDIA's numbers for the memories that a variable can lie in.
const CONSTANT: u64 = 4;
const GLOBAL: u64 = 5;
const SHARED: u64 = 8;

pub(super) type Bytes<'a> = EndianSlice<'a, LittleEndian>;
pub(super) type Entry<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;

/// What DWARF says about a source. The keys are symbols.
#[derive(Default)]
pub(super) struct Dwarf {
    pub description: Description,
    pub kernels: HashMap<String, Vec<Parameter>>,
    /// The element type of each `extern __shared__` array.
    pub tiles: HashMap<String, TypeIndex>,
    /// The variables that are `const`. NVRTC leaves out those that are inside functions.
    pub constants: HashMap<String, Constness>,
}

/// `kernels` are the symbols of the functions whose parameters are wanted.
pub(super) fn read(
    info: &[u8],
    abbreviations: &[u8],
    kernels: &HashSet<&str>,
) -> gimli::Result<Dwarf> {
    let mut dwarf = Dwarf::default();
    let Some(header) = DebugInfo::new(info, LittleEndian).units().next()? else {
        return Ok(dwarf);
    };
    let unit = Unit {
        abbreviations: header.abbreviations(&DebugAbbrev::new(abbreviations, LittleEndian))?,
        header,
    };
    let mut reader = TypeReader::new(&unit);
    // The types of the variables that only kernels can reach are not kept.
    let mut of_variables = TypeReader::new(&unit);
    let mut answers = BTreeMap::new();
    let mut variables = Vec::new();
    let mut entries = unit.header.entries(&unit.abbreviations);
    while let Some(entry) = entries.next_dfs()? {
        let symbol = || text(entry, DW_AT_MIPS_linkage_name).or(text(entry, DW_AT_linkage_name));
        match entry.tag() {
            DW_TAG_subprogram => {
                let kernel = symbol().filter(|symbol| kernels.contains(symbol.as_str()));
                let described =
                    kernel.and_then(|symbol| Some((symbol, unit.parameters(entry, &mut reader)?)));
                dwarf.kernels.extend(described);
            }
            DW_TAG_variable if is_tile(entry, &mut of_variables) => {
                let array = reader.type_of(entry);
                let element = array.and_then(|array| unsized_element(&reader.types, array));
                dwarf.tiles.extend(symbol().zip(element));
            }
            DW_TAG_variable => {
                let constant = symbol().and_then(|symbol| {
                    let index = of_variables.type_of(entry)?;
                    Some((symbol, constness(&of_variables.types, index)?))
                });
                dwarf.constants.extend(constant);
                let is_in_reach = [CONSTANT, GLOBAL].contains(&address_class(entry));
                if let Some(name) = symbol().filter(|it| is_in_reach && is_open_to_host(it)) {
                    let of_type = reader.type_of(entry);
                    variables.extend(of_type.map(|of_type| Parameter { name, of_type }));
                }
            }
            DW_TAG_union_type if text(entry, DW_AT_name).is_some_and(|it| it.contains(BOX)) => {
                let index = reader.type_at(entry.offset());
                answers.extend(answer(&reader.types, index));
            }
            _ => {}
        }
    }
    dwarf.description = Description {
        types: reader.types.with_array_sizes(),
        answers: answers.into_values().collect(),
        variables,
    };
    Ok(dwarf)
}

fn address_class(variable: &Entry<'_>) -> u64 {
    match variable.attr_value(DW_AT_address_class) {
        Some(AttributeValue::AddressClass(DwAddr(class))) => class,
        _ => 0,
    }
}

/// Whether `variable` is an array in shared memory that has no length.
fn is_tile<'a>(variable: &Entry<'a>, reader: &mut TypeReader<'a>) -> bool {
    address_class(variable) == SHARED
        && (reader.type_of(variable))
            .is_some_and(|array| unsized_element(&reader.types, array).is_some())
}

fn unsized_element(types: &Types, array: TypeIndex) -> Option<TypeIndex> {
    match types.resolved(array).shape {
        Shape::Array { element, len: 0 } => Some(element),
        _ => None,
    }
}

/// `None` unless a variable of the type at `index` is `const`.
fn constness(types: &Types, mut index: TypeIndex) -> Option<Constness> {
    types.is_const(index).then_some(())?;
    while let Shape::Array { element, .. } = types.resolved(index).shape {
        index = element;
    }
    Some(match types.resolved(index).shape {
        Shape::BuiltIn(_) | Shape::Enum(_) => Constness::Whole,
        _ => Constness::Outer,
    })
}

/// The number, the type and the alignment in a [`BOX`].
fn answer(types: &Types, index: TypeIndex) -> Option<(usize, (TypeIndex, usize))> {
    let Shape::Record(members) = &types.resolved(index).shape else {
        return None;
    };
    let [value, align, number] = &members[..] else {
        return None;
    };
    let length = |index| match types.resolved(index).shape {
        Shape::Array { len, .. } => Some(len),
        _ => None,
    };
    Some((
        length(number.of_type)?,
        (types.base(value.of_type), length(align.of_type)?),
    ))
}

pub(super) struct Unit<'a> {
    header: UnitHeader<Bytes<'a>>,
    abbreviations: Abbreviations,
}

impl<'a> Unit<'a> {
    fn parameters(
        &self,
        function: &Entry<'a>,
        reader: &mut TypeReader<'a>,
    ) -> Option<Vec<Parameter>> {
        let parameter = |entry: &Entry<'a>| {
            Some(Parameter {
                name: text(entry, DW_AT_name).unwrap_or_default(),
                of_type: reader.type_of(entry)?,
            })
        };
        self.children(function, &[DW_TAG_formal_parameter])?
            .iter()
            .map(parameter)
            .collect()
    }

    pub fn entry(&self, offset: UnitOffset) -> Option<Entry<'a>> {
        self.header.entry(&self.abbreviations, offset).ok()
    }

    /// The children of `parent` that have one of `tags`.
    pub fn children(&self, parent: &Entry<'a>, tags: &[DwTag]) -> Option<Vec<Entry<'a>>> {
        let start = Some(parent.offset());
        let mut tree = self.header.entries_tree(&self.abbreviations, start).ok()?;
        let mut nodes = tree.root().ok()?.children();
        let mut children = Vec::new();
        while let Some(node) = nodes.next().ok()? {
            children.extend(
                Some(node.entry())
                    .filter(|entry| tags.contains(&entry.tag()))
                    .cloned(),
            );
        }
        Some(children)
    }
}

/// NVRTC writes each string in place, and has no table of strings.
pub(super) fn text(entry: &Entry<'_>, attribute: DwAt) -> Option<String> {
    match entry.attr_value(attribute)? {
        AttributeValue::String(bytes) => Some(bytes.to_string_lossy().into_owned()),
        _ => None,
    }
}

pub(super) fn number(entry: &Entry<'_>, attribute: DwAt) -> Option<usize> {
    entry.attr_value(attribute)?.udata_value()?.try_into().ok()
}
