//! Reads types from DWARF.

#![expect(non_upper_case_globals, reason = "the names are DWARF's")]

use std::collections::HashMap;

use gimli::{
    AttributeValue, DW_AT_bit_offset, DW_AT_bit_size, DW_AT_byte_size, DW_AT_const_value,
    DW_AT_count, DW_AT_data_member_location, DW_AT_encoding, DW_AT_name, DW_AT_type, DW_ATE_signed,
    DW_ATE_signed_char, DW_OP_plus_uconst, DW_TAG_array_type, DW_TAG_base_type, DW_TAG_class_type,
    DW_TAG_const_type, DW_TAG_enumeration_type, DW_TAG_enumerator, DW_TAG_inheritance,
    DW_TAG_member, DW_TAG_pointer_type, DW_TAG_reference_type, DW_TAG_restrict_type,
    DW_TAG_rvalue_reference_type, DW_TAG_structure_type, DW_TAG_subroutine_type, DW_TAG_typedef,
    DW_TAG_union_type, DW_TAG_unspecified_type, DW_TAG_volatile_type, Reader, UnitOffset,
};

use super::dwarf::{Entry, Unit, number, text};
use crate::check::declared::Space;
use crate::check::model::mangled::{demangled, type_name};
use crate::check::model::{Constant, Member, Shape, Type, TypeIndex, Types};
use crate::declare::Dialect;
use crate::layout::Scalar;

/// The name that the type of a function gets, which no other type can have.
const FUNCTION: &str = "a function";

/// Collects the types that entries refer to.
pub(super) struct TypeReader<'a> {
    unit: &'a Unit<'a>,
    pub types: Types,
    indices: HashMap<UnitOffset, TypeIndex>,
}

impl<'a> TypeReader<'a> {
    pub fn new(unit: &'a Unit<'a>) -> Self {
        Self {
            unit,
            types: Types::new(Dialect::Cuda),
            indices: HashMap::new(),
        }
    }

    /// The type that `entry` has, or is derived from.
    pub fn type_of(&mut self, entry: &Entry<'a>) -> Option<TypeIndex> {
        let AttributeValue::UnitRef(offset) = entry.attr_value(DW_AT_type)? else {
            return None;
        };
        Some(self.type_at(offset))
    }

    /// A type that cannot be read matches nothing.
    pub fn type_at(&mut self, offset: UnitOffset) -> TypeIndex {
        if let Some(&index) = self.indices.get(&offset) {
            return index;
        }
        // A member may point back to the type.
        let index = self.types.add(Type::new("", 0, Shape::Other));
        self.indices.insert(offset, index);
        if let Some(read) = self.unit.entry(offset).and_then(|entry| self.read(&entry)) {
            self.types.define(index, read);
        }
        index
    }

    fn read(&mut self, entry: &Entry<'a>) -> Option<Type> {
        let name = source_name(text(entry, DW_AT_name).unwrap_or_default());
        let size = number(entry, DW_AT_byte_size).unwrap_or(0);
        let shape = match entry.tag() {
            DW_TAG_typedef | DW_TAG_const_type | DW_TAG_volatile_type | DW_TAG_restrict_type => {
                return Some(Type {
                    is_const: entry.tag() == DW_TAG_const_type,
                    ..Type::new(name, 0, Shape::Alias(self.type_of(entry)?))
                });
            }
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => {
                let target = self.type_of(entry)?;
                // No view can stand for the address of code.
                if self.types.resolved(target).name == FUNCTION {
                    return Some(Type::new("function pointer", 8, Shape::Other));
                }
                let pointer = Shape::Pointer {
                    target,
                    space: Space::Global,
                    is_reference: entry.tag() != DW_TAG_pointer_type,
                };
                return Some(Type::new("", 8, pointer));
            }
            DW_TAG_subroutine_type => return Some(Type::new(FUNCTION, 0, Shape::Other)),
            DW_TAG_array_type => return self.array(entry),
            DW_TAG_base_type => return Some(number_type(entry, name, size)),
            DW_TAG_unspecified_type if name == "void" => Shape::Void,
            DW_TAG_enumeration_type => {
                let children = self.unit.children(entry, &[DW_TAG_enumerator])?;
                Shape::Enum(children.iter().map(constant).collect())
            }
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type if size == 0 => {
                Shape::Incomplete
            }
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type => {
                let children = self
                    .unit
                    .children(entry, &[DW_TAG_member, DW_TAG_inheritance])?;
                Shape::Record(
                    children
                        .iter()
                        .map(|child| self.member(child))
                        .collect::<Option<_>>()?,
                )
            }
            _ => Shape::Other,
        };
        Some(Type::new(name, size, shape))
    }

    /// The size is left at zero, as the element may be a struct that is still being read.
    fn array(&mut self, entry: &Entry<'a>) -> Option<Type> {
        let mut array = Type::new("", 0, Shape::Alias(self.type_of(entry)?));
        for range in self
            .unit
            .children(entry, &[gimli::DW_TAG_subrange_type])?
            .iter()
            .rev()
        {
            let shape = Shape::Array {
                element: self.types.add(array),
                len: number(range, DW_AT_count).unwrap_or(0),
            };
            array = Type::new("", 0, shape);
        }
        Some(array)
    }

    fn member(&mut self, entry: &Entry<'a>) -> Option<Member> {
        let mut name = text(entry, DW_AT_name).unwrap_or_default();
        let mut of_type = self.type_of(entry)?;
        if let Some(path) = base_class(&name) {
            of_type = self.types.add(Type::new(path, 0, Shape::Alias(of_type)));
            name.clear();
        }
        let offset = match entry.attr_value(DW_AT_data_member_location) {
            Some(
                AttributeValue::Exprloc(gimli::Expression(mut code))
                | AttributeValue::Block(mut code),
            ) => {
                code.read_u8()
                    .ok()
                    .filter(|&operation| operation == DW_OP_plus_uconst.0)?;
                code.read_uleb128().ok()?.try_into().ok()?
            }
            Some(other) => other.udata_value()?.try_into().ok()?,
            None => 0,
        };
        // DWARF 2 counts from the highest bit of the storage, and a packed field can reach beyond.
        let bits = match number(entry, DW_AT_bit_size) {
            Some(width) => {
                let above = bits_of(entry.attr_value(DW_AT_bit_offset)?)? as usize;
                let storage = number(entry, DW_AT_byte_size)?.checked_mul(8)?;
                let end = storage.wrapping_sub(above);
                Some(end.checked_sub(width)?..end)
            }
            None => None,
        };
        Some(Member {
            name,
            offset,
            of_type,
            bits,
        })
    }
}

/// The path of the base class that a member called `name` stands for. NVRTC lists a base class as a
/// member, whose name ends in the mangled name of the class.
fn base_class(name: &str) -> Option<String> {
    let class = name.strip_prefix("__b_").or(name.strip_prefix("__v_"))?;
    let is_class = class.starts_with(|first: char| first.is_ascii_digit() || "NSZ".contains(first));
    is_class.then(|| type_name(class).unwrap_or_else(|| class.into()))
}

/// The 64 bits of a number that may be negative.
fn bits_of(value: AttributeValue<super::dwarf::Bytes<'_>>) -> Option<u64> {
    value
        .udata_value()
        .or(value.sdata_value().map(|signed| signed as u64))
}

fn constant(entry: &Entry<'_>) -> Option<Constant> {
    let path = demangled(&text(entry, DW_AT_name)?);
    let value = entry.attr_value(DW_AT_const_value)?;
    Some(Constant {
        name: path.rsplit("::").next()?.into(),
        bits: bits_of(value)?,
        is_negative: value.udata_value().is_none(),
    })
}

fn number_type(entry: &Entry<'_>, name: String, size: usize) -> Type {
    let is_signed = matches!(
        entry.attr_value(DW_AT_encoding),
        Some(AttributeValue::Encoding(DW_ATE_signed | DW_ATE_signed_char))
    );
    // The sign of `char` and the size of `long` depend on the host.
    let scalar = match (name.as_str(), size, is_signed) {
        ("char", 1, true) => Scalar::I8,
        ("char", 1, false) => Scalar::U8,
        ("long", 4, _) => Scalar::I32,
        ("long", 8, _) => Scalar::I64,
        ("unsigned long", 4, _) => Scalar::U32,
        ("unsigned long", 8, _) => Scalar::U64,
        ("double", 16, _) => return Type::new("long double", size, Shape::Other),
        (_, 16, _) if name.contains("128-BIT") => {
            let name = Dialect::Cuda.scalar(if is_signed {
                Scalar::I128
            } else {
                Scalar::U128
            });
            return Type::new(name, size, Shape::BuiltIn(name.into()));
        }
        _ => return Type::new(&name, size, Shape::BuiltIn(name.clone())),
    };
    Type::new(
        name,
        size,
        Shape::BuiltIn(Dialect::Cuda.scalar(scalar).into()),
    )
}

/// What the source calls a type that DWARF calls `name`. Empty for a type without a name, and for a
/// typedef of this crate's.
fn source_name(name: String) -> String {
    let name = demangled(&name);
    let is_numbered = name
        .strip_prefix("__C")
        .is_some_and(|rest| rest.parse::<usize>().is_ok());
    let is_unnamed = name.starts_with("_Z") || name.ends_with('}') || is_numbered;
    if is_unnamed || name.contains("devcopy_") {
        String::new()
    } else {
        name
    }
}
