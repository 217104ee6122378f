//! Chooses the Rust for a struct, a class or a union.
//!
//! The members of base classes and of anonymous structs become fields of the struct itself. A type
//! that no Rust struct or union can mirror becomes opaque, with methods for its members.

use std::collections::HashSet;

use devcopy::__import::{Member, Shape, TypeIndex};

use super::types::Site;
use super::{Lower, Target, placement};
use crate::built_in::BuiltIn;
use crate::hints::{Hint, Place};
use crate::model::{Body, Facts, Field, Label, Ty};
use crate::names::{name_fields, snake_case};
use crate::read::Placed;

/// The type whose members are being read.
#[derive(Clone, Copy)]
struct Owner<'a> {
    spellings: &'a [String],
    /// The words that the type is named after.
    wish: &'a str,
}

/// Why a type must be opaque.
type Obstacle = &'static str;

impl Lower<'_> {
    /// The body of the struct or union at `index`, which is named after the words in `wish`.
    pub(super) fn record(&mut self, index: TypeIndex, wish: &str) -> (Body, Facts) {
        let c_type = &self.c.types[index];
        let Some(align) = c_type.align else {
            let reason = "which no code after the source can name, so that it cannot be checked";
            return (
                Body::Unsupported(reason.into()),
                Facts::plain(c_type.size, 1),
            );
        };
        let spellings = &self.c.hint_names(index);
        if self.hints.for_names(Hint::Opaque, spellings).is_some() {
            return self.opaque_body(index, "it was imported as such", Vec::new());
        }
        let owner = Owner { spellings, wish };
        let whole = Facts::plain(c_type.size, align);
        let is_refused = matches!(self.target, Target::Binary(refused)
            if refused.types.contains(&self.c.spelling_of(index)));
        let mirrored = if is_refused {
            Err("the checks under nvcc cannot look into it")
        } else if self.c.has_virtual_table(index) {
            Err("it has virtual functions")
        } else if self.c.is_method_pointer(index) {
            return self.opaque_body(index, "it points to a member function", Vec::new());
        } else if self.c.is_union(index) {
            self.union(index, owner, Some(align))
        } else {
            self.structure(index, owner, whole)
        };
        mirrored.unwrap_or_else(|obstacle| {
            let members = self.c.flatten(index, 0, true);
            let mut accessors = self.accessors(&members, owner);
            self.name(&mut accessors, &mut []);
            self.opaque_body(index, obstacle, accessors)
        })
    }

    fn structure(
        &mut self,
        index: TypeIndex,
        owner: Owner<'_>,
        mut whole: Facts,
    ) -> Result<(Body, Facts), Obstacle> {
        let mut fields = Vec::new();
        if self.c.types.is_empty_class(index) {
            if whole.size > whole.align {
                return Err("it holds only empty classes");
            }
            whole.size = 0;
        } else {
            self.check_members(index)?;
            let members = self.c.flatten(index, 0, false);
            let are_bit_fields = |first: &Placed<'_>, second: &Placed<'_>| {
                first.member.bits.is_some() && second.member.bits.is_some()
            };
            for run in members.chunk_by(are_bit_fields) {
                match run[0].member {
                    Member { bits: Some(_), .. } => fields.extend(self.bit_fields(run)?),
                    Member { name, .. } if name.is_empty() => {
                        fields.push(self.anonymous_union(run[0], owner)?);
                    }
                    // A flexible array has no bytes, and no place in Rust.
                    member if self.c.types.resolved(member.of_type).size == 0 => {}
                    _ => fields.push(self.field(run[0], owner, whole.align)),
                }
            }
        }
        let odd_layout = "no `repr` of Rust gives its layout";
        let repr = placement::repr(&self.items, &fields, whole.align).ok_or(odd_layout)?;
        let padded = placement::pad(&self.items, &fields, whole.size, whole.align);
        let mut fields = padded.ok_or(odd_layout)?;
        self.name(&mut fields, &mut []);
        let facts = placement::facts(&self.items, &fields, repr, whole);
        Ok((Body::Struct { fields, repr }, facts))
    }

    /// A union without a name has no known `align`, and takes that of its fields.
    fn union(
        &mut self,
        index: TypeIndex,
        owner: Owner<'_>,
        align: Option<usize>,
    ) -> Result<(Body, Facts), Obstacle> {
        let size = self.c.types[index].size;
        self.check_members(index)?;
        let members = self.c.flatten(index, 0, true);
        let all = self.accessors(&members, owner);
        let fills = |field: &Field| {
            let facts = self.items.facts(&field.ty);
            facts.is_any_bytes && facts.size == size
        };
        let (mut fields, mut accessors): (Vec<_>, Vec<_>) = all.into_iter().partition(fills);
        let aligns = fields.iter().map(|field| self.items.facts(&field.ty).align);
        let natural = aligns
            .max()
            .ok_or("no variant fills its union with plain numbers")?;
        let whole = Facts::plain(size, align.unwrap_or(natural));
        let repr = placement::repr(&self.items, &fields, whole.align);
        let repr = repr.ok_or("no `repr` of Rust gives its layout")?;
        self.name(&mut fields, &mut accessors);
        let facts = Facts {
            has_eq: false,
            ..placement::facts(&self.items, &fields, repr, whole)
        };
        let body = Body::Union {
            fields,
            repr,
            accessors,
        };
        Ok((body, facts))
    }

    fn anonymous_union(&mut self, placed: Placed<'_>, owner: Owner<'_>) -> Result<Field, Obstacle> {
        let index = self.c.types.resolve(placed.member.of_type);
        let (body, facts) = self.union(index, owner, None)?;
        let members = self.c.flatten(index, 0, true);
        let mut names = members.iter().map(|it| it.member.name.as_str());
        let first = names.find(|name| !name.is_empty()).unwrap_or_default();
        // Without the suffix, the checks would compare the whole union with that member.
        let name = format!("{first} union");
        let mut item = self.new_item(index, owner.site(&name), body);
        item.c_type = "union { ... }".into();
        item.facts = facts;
        self.items.0.push(item);
        Ok(Field {
            label: Label {
                name,
                doc: vec!["A union without a name.".into()],
                ..Label::default()
            },
            ty: Ty::Item(self.items.0.len() - 1),
            offset: placed.offset,
            is_ignored: false,
        })
    }

    /// The field for a named member of a type that is aligned to `align`.
    fn field(&mut self, placed: Placed<'_>, owner: Owner<'_>, align: usize) -> Field {
        let Member { name, of_type, .. } = placed.member;
        let site = owner.site(name);
        let mut label = Label {
            c_name: Some(name.clone()),
            doc: vec![format!("`{}`", self.c.declare(*of_type, name))],
            ..Label::default()
        };
        let is_ignored = self.hints.for_place(Hint::HostOnly, site.place).is_some();
        let resolved = self.c.types.resolve(*of_type);
        let c_type = &self.c.types[resolved];
        let built_in = BuiltIn::in_c(self.c.dialect, c_type);
        let ty = match (built_in, &c_type.shape) {
            (None, Shape::Pointer { .. }) if is_ignored => Ty::BuiltIn(BuiltIn::number("usize")),
            (None, _) if is_ignored => Ty::bytes(c_type.size),
            _ => self.ty(*of_type, site, &mut label),
        };
        let facts = self.items.facts(&ty);
        let is_array = matches!(c_type.shape, Shape::Array { .. });
        let ty = if facts.align > align && facts.states_alignment && !is_array {
            self.opaque(
                resolved,
                site,
                "Rust does not allow its own type in a packed struct",
            )
        } else {
            ty
        };
        if is_ignored {
            label.doc[0] += ", which stays on the host.";
        }
        Field {
            label,
            ty,
            offset: placed.offset,
            is_ignored,
        }
    }

    /// The bytes that hold a `run` of bit-fields. `None` if they take no bits.
    fn bit_fields(&self, run: &[Placed<'_>]) -> Result<Option<Field>, Obstacle> {
        if matches!(self.target, Target::Binary(_)) {
            return Err("the checks under nvcc cannot place its bit-fields");
        }
        let all = || {
            run.iter()
                .map(|it| (it.member, it.bits()))
                .filter(|it| !it.1.is_empty())
        };
        let Some(end) = all().map(|(_, bits)| bits.end.div_ceil(8)).max() else {
            return Ok(None);
        };
        let offset = all().map(|(_, bits)| bits.start / 8).min().unwrap_or(0);
        let mut doc = vec!["Bit-fields, counted from the lowest bit of the first byte:".into()];
        doc.push(String::new());
        for (member, bits) in all().filter(|(member, _)| !member.name.is_empty()) {
            let declaration = self.c.declare(member.of_type, &member.name);
            let start = bits.start - 8 * offset;
            doc.push(format!(
                "- `{declaration} : {}` starts at bit {start}.",
                bits.len()
            ));
        }
        // The name must not be that of one of the bit-fields, which would have to start here.
        let label = Label {
            name: "bit_fields".into(),
            doc,
            ..Label::default()
        };
        Ok(Some(Field {
            label,
            ty: Ty::Array(Ty::BuiltIn(BuiltIn::number("u8")).into(), end - offset),
            offset,
            is_ignored: false,
        }))
    }

    /// A field for each of `members` that can be copied out of bytes and back.
    fn accessors(&mut self, members: &[Placed<'_>], owner: Owner<'_>) -> Vec<Field> {
        let whole = members.iter().filter(|it| it.member.bits.is_none());
        let fields = Vec::from_iter(whole.map(|&placed| self.field(placed, owner, usize::MAX)));
        let is_copied = |field: &Field| {
            let facts = self.items.facts(&field.ty);
            let body = field.ty.item().map(|id| &self.items[id].body);
            let is_supported = !matches!(body, Some(Body::Unsupported(_)));
            facts.has_unpack && facts.size > 0 && is_supported && !field.is_ignored
        };
        fields.into_iter().filter(is_copied).collect()
    }

    fn name(&self, fields: &mut [Field], accessors: &mut [Field]) {
        let all = fields.iter_mut().chain(accessors);
        let mut labels = Vec::from_iter(all.map(|field| &mut field.label));
        name_fields(&mut labels, matches!(self.target, Target::Binary(_)));
    }

    /// Fails if no field can stand for one of the members.
    fn check_members(&self, index: TypeIndex) -> Result<(), Obstacle> {
        let mut seen = HashSet::new();
        for Placed { member, .. } in self.c.flatten(index, 0, true) {
            let name = &member.name;
            if !name.is_empty() && !seen.insert(name) {
                return Err("it has two members of one name");
            }
            let resolved = &self.c.types.resolved(member.of_type).shape;
            let is_reference = matches!(
                resolved,
                Shape::Pointer {
                    is_reference: true,
                    ..
                }
            );
            if is_reference && matches!(self.target, Target::Binary(_)) {
                return Err("the checks under nvcc cannot look at a member that is a reference");
            }
            if name.contains('$') || !name.is_ascii() && snake_case(name) != *name {
                return Err("Rust cannot spell the name of one of its members");
            }
        }
        Ok(())
    }
}

impl<'a> Owner<'a> {
    fn site(self, name: &'a str) -> Site<'a> {
        Site {
            place: Place {
                owners: self.spellings,
                name,
            },
            owner: self.wish,
            is_behind_pointer: false,
        }
    }
}
