//! Reads the parameters of functions, and which variables are `const`, from DWARF.

#![expect(non_upper_case_globals, reason = "the names are DWARF's")]

use std::collections::HashMap;

use gimli::{
    Abbreviations, AttributeValue, DW_AT_MIPS_linkage_name, DW_AT_byte_size, DW_AT_count,
    DW_AT_encoding, DW_AT_linkage_name, DW_AT_name, DW_AT_type, DW_ATE_signed, DW_ATE_signed_char,
    DW_TAG_array_type, DW_TAG_base_type, DW_TAG_const_type, DW_TAG_formal_parameter,
    DW_TAG_pointer_type, DW_TAG_reference_type, DW_TAG_restrict_type, DW_TAG_subprogram,
    DW_TAG_typedef, DW_TAG_unspecified_type, DW_TAG_variable, DW_TAG_volatile_type, DebugAbbrev,
    DebugInfo, DwAt, EndianSlice, LittleEndian, UnitHeader,
};

use crate::backend::variables::Constness;
use crate::check::declared::{Declared, Space};
use crate::declare::Dialect;
use crate::layout::Scalar;

pub(super) type ParameterList = Vec<Declared>;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;

/// What DWARF says about a source, by symbol.
#[derive(Default)]
pub(super) struct Description {
    /// A function is left out if the type of one of its parameters cannot be read.
    pub functions: HashMap<String, ParameterList>,
    /// The variables that are `const`. NVRTC leaves out those that are inside functions.
    pub constants: HashMap<String, Constness>,
}

pub(super) fn read(info: &[u8], abbreviations: &[u8]) -> gimli::Result<Description> {
    let mut description = Description::default();
    let Some(header) = DebugInfo::new(info, LittleEndian).units().next()? else {
        return Ok(description);
    };
    let unit = Unit {
        abbreviations: header.abbreviations(&DebugAbbrev::new(abbreviations, LittleEndian))?,
        header,
    };
    let mut entries = unit.header.entries(&unit.abbreviations);
    while let Some(entry) = entries.next_dfs()? {
        let symbol = || text(entry, DW_AT_MIPS_linkage_name).or(text(entry, DW_AT_linkage_name));
        match entry.tag() {
            DW_TAG_subprogram => description
                .functions
                .extend(symbol().zip(unit.parameters(entry))),
            DW_TAG_variable => {
                let constant = symbol().and_then(|symbol| Some((symbol, unit.constness(entry)?)));
                description.constants.extend(constant);
            }
            _ => {}
        }
    }
    Ok(description)
}

/// A type, with its typedefs resolved.
#[derive(Default)]
struct Type {
    /// The type in C. For an array this is the element type.
    name: String,
    /// The lengths of an array, such as `[2][3]`.
    lengths: String,
    is_const: bool,
    /// See [`Declared::type_id`].
    id: usize,
    /// What the type points to, if it is a pointer.
    target: Option<Box<Type>>,
}

impl Type {
    fn named(name: impl Into<String>, id: usize) -> Self {
        Self {
            name: name.into(),
            id,
            ..Self::default()
        }
    }

    fn unqualified(&self) -> String {
        [self.name.as_str(), &self.lengths].concat()
    }

    fn qualified(&self) -> String {
        let constness = if self.is_const { "const " } else { "" };
        [constness, &self.unqualified()].concat()
    }
}

struct Unit<'a> {
    header: UnitHeader<Bytes<'a>>,
    abbreviations: Abbreviations,
}

impl<'a> Unit<'a> {
    fn parameters(&self, function: &Entry<'a>) -> Option<ParameterList> {
        let children = self.children(function)?;
        let is_parameter = |child: &&Entry<'a>| child.tag() == DW_TAG_formal_parameter;
        let parameters = children.iter().filter(is_parameter);
        parameters.map(|entry| self.parameter(entry)).collect()
    }

    /// `None` unless `variable` is `const`.
    fn constness(&self, variable: &Entry<'a>) -> Option<Constness> {
        let found = self.type_of(variable).filter(|found| found.is_const)?;
        let is_built_in = found.id == 0;
        Some(if is_built_in {
            Constness::Whole
        } else {
            Constness::Outer
        })
    }

    fn parameter(&self, entry: &Entry<'a>) -> Option<Declared> {
        let whole = self.type_of(entry)?;
        let is_pointer = whole.target.is_some();
        let base = whole.target.as_deref().unwrap_or(&whole);
        Some(Declared {
            name: text(entry, DW_AT_name).unwrap_or_default(),
            base: base.unqualified(),
            type_id: base.id,
            is_pointer,
            space: if is_pointer {
                Space::Global
            } else {
                Space::Private
            },
            is_const: is_pointer && base.is_const,
            is_volatile: false,
        })
    }

    /// The type that `entry` has, or is derived from.
    fn type_of(&self, entry: &Entry<'a>) -> Option<Type> {
        let AttributeValue::UnitRef(offset) = entry.attr_value(DW_AT_type)? else {
            return None;
        };
        let entry = &self.header.entry(&self.abbreviations, offset).ok()?;
        let name = text(entry, DW_AT_name).unwrap_or_default();
        let size = number(entry, DW_AT_byte_size);
        Some(match entry.tag() {
            DW_TAG_volatile_type | DW_TAG_restrict_type => self.type_of(entry)?,
            DW_TAG_const_type => Type {
                is_const: true,
                ..self.type_of(entry)?
            },
            DW_TAG_typedef => match self.type_of(entry)? {
                unnamed if unnamed.name.is_empty() => Type { name, ..unnamed },
                named => named,
            },
            DW_TAG_array_type => {
                let element = self.type_of(entry)?;
                let mut lengths = String::new();
                for range in self.children(entry)? {
                    lengths += &format!("[{}]", number(&range, DW_AT_count)?);
                }
                Type {
                    lengths: lengths + &element.lengths,
                    target: None,
                    ..element
                }
            }
            DW_TAG_pointer_type => {
                let target = self.type_of(entry)?;
                let pointer = Type::named(target.qualified() + " *", offset.0);
                Type {
                    target: Some(Box::new(target)),
                    ..pointer
                }
            }
            DW_TAG_reference_type => Type::named(self.type_of(entry)?.qualified() + " &", offset.0),
            DW_TAG_unspecified_type if name == "void" => Type::named(name, 0),
            // Only its size tells `long double` from `double`.
            DW_TAG_base_type if name == "double" && size != Some(8) => {
                Type::named("long double", offset.0)
            }
            DW_TAG_base_type => match integer(entry, &name, size) {
                Some(scalar) => Type::named(Dialect::Cuda.scalar(scalar), 0),
                None => Type::named(name, 0),
            },
            // CUDA's 16-bit floats are structs, which the checks know by name and size.
            _ if matches!(name.as_str(), "__half" | "__nv_bfloat16") && size == Some(2) => {
                Type::named(name, 0)
            }
            _ => Type::named(name, offset.0),
        })
    }

    fn children(&self, parent: &Entry<'a>) -> Option<Vec<Entry<'a>>> {
        let start = Some(parent.offset());
        let mut tree = self.header.entries_tree(&self.abbreviations, start).ok()?;
        let mut nodes = tree.root().ok()?.children();
        let mut children = Vec::new();
        while let Some(node) = nodes.next().ok()? {
            children.push(node.entry().clone());
        }
        Some(children)
    }
}

/// The fixed-size integer that `char` or `long` stands for. Their sign and size depend on the host.
fn integer(entry: &Entry<'_>, name: &str, size: Option<u64>) -> Option<Scalar> {
    let is_signed = matches!(
        entry.attr_value(DW_AT_encoding)?,
        AttributeValue::Encoding(DW_ATE_signed | DW_ATE_signed_char)
    );
    Some(match (name, size?, is_signed) {
        ("char", 1, true) => Scalar::I8,
        ("char", 1, false) => Scalar::U8,
        ("long", 4, true) => Scalar::I32,
        ("long", 8, true) => Scalar::I64,
        ("unsigned long", 4, false) => Scalar::U32,
        ("unsigned long", 8, false) => Scalar::U64,
        _ => return None,
    })
}

/// NVRTC writes each string in place, and has no table of strings.
fn text(entry: &Entry<'_>, attribute: DwAt) -> Option<String> {
    match entry.attr_value(attribute)? {
        AttributeValue::String(bytes) => Some(bytes.to_string_lossy().into_owned()),
        _ => None,
    }
}

fn number(entry: &Entry<'_>, attribute: DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}
