//! Compares a Rust type with a compiler's description of a C type. This is where the rules are.
//!
//! A description may be partial. The comparison therefore ends in a mismatch or in the [`Rest`],
//! which lists what the compiler must still be asked.
//!
//! | File | Job |
//! |---|---|
//! | `leaf.rs` | Numbers and OpenCL's vectors. |
//! | `members.rs` | Decides which member of a struct each field stands for. |
//! | `record.rs` | Structs, unions and enums with fields. |
//! | `parameters.rs` | The parameters of a kernel. |

mod leaf;
mod members;
mod parameters;
mod record;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub(super) use leaf::matches as matches_leaf;
pub(crate) use parameters::taken_parameters;

use self::members::CMembers;
use super::assumed::is_assumed;
use super::constants::{EnumUse, compare_own_constants};
use super::declared::Space;
use super::model::{Shape, TypeIndex, Types};
use super::record::Record;
use super::report::{Line, Table};
use super::{Fault, Report};
use crate::declare::{Dialect, rust_name};
use crate::layout::{Kind, Layout, Scalar, TypeKey};

/// The alignments that NVRTC has reported, by [place](Site::place).
pub(super) type Alignments = BTreeMap<String, usize>;

/// What a comparison could not settle.
#[derive(Clone, Default)]
pub(super) struct Rest {
    /// The types that the compiler has not been asked about, each with the type in Rust.
    pub unknown: Vec<(TypeIndex, &'static Layout)>,
    pub unmeasured: Vec<Unmeasured>,
    /// The enums whose constants the description does not list.
    pub enums: Vec<EnumUse>,
}

/// A C++ class whose alignment is not known.
#[derive(Clone)]
pub(super) struct Unmeasured {
    pub place: String,
    /// The alignment in Rust.
    pub align: usize,
    /// Whether its members are not known either.
    pub is_incomplete: bool,
}

/// One comparison, of a type or of a kernel's parameters.
pub(super) struct Comparison<'a> {
    dialect: Dialect,
    types: &'a Types,
    alignments: Option<&'a Alignments>,
    assumed_const: &'a [String],
    /// The pairs of types that have been compared or are being compared. This ends the walk at a
    /// type that points to itself, and keeps it linear for a type that occurs many times.
    seen: BTreeSet<(TypeKey, TypeIndex)>,
    rest: Rest,
}

/// Where a value is.
#[derive(Clone)]
struct Site {
    /// The name of the innermost Rust field.
    name: String,
    /// The Rust fields that lead to the value, as in `params.grid`.
    path: String,
    /// A C++ expression for the value, as in `(*(devcopy_root0 *)0).grid`.
    place: String,
}

/// How two types differ.
enum Difference {
    /// As a whole, which the table of whatever holds them shows.
    Here(Fault),
    /// In a part, which has a table of its own.
    Inside(Report),
}

type Verdict = Result<(), Difference>;

/// The place of a type that is compared by itself.
pub(super) const TYPE_PLACE: &str = "(*(devcopy_root *)0)";

impl Site {
    fn with_place(&self, place: String) -> Self {
        Self {
            place,
            ..self.clone()
        }
    }

    fn path_to(&self, field: &str) -> String {
        let dot = if self.path.is_empty() { "" } else { "." };
        [&self.path, dot, field].concat()
    }
}

impl<'a> Comparison<'a> {
    pub fn new(dialect: Dialect, types: &'a Types, assumed_const: &'a [String]) -> Self {
        Self {
            dialect,
            types,
            alignments: None,
            assumed_const,
            seen: BTreeSet::new(),
            rest: Rest::default(),
        }
    }

    pub fn with_alignments(self, alignments: &'a Alignments) -> Self {
        Self {
            alignments: Some(alignments),
            ..self
        }
    }

    /// Compares `layout` with the C type at `index`.
    pub fn of_type(mut self, layout: &'static Layout, index: TypeIndex) -> Result<Rest, Report> {
        let name = rust_name(layout);
        let site = Site {
            name: name.clone(),
            path: String::new(),
            place: TYPE_PLACE.into(),
        };
        let fault = match self.value(layout, index, &site) {
            Ok(()) => return Ok(self.rest),
            Err(Difference::Inside(report)) => return Err(report),
            Err(Difference::Here(fault)) => fault,
        };
        let mut table = Table::new(self.dialect, self.types, &name);
        table.lines.push(Line {
            c_type: Some(index),
            fault: Some(fault),
            ..Line::of_field(&name, layout)
        });
        Err(table.report_line(0, String::new()))
    }

    fn value(&mut self, layout: &'static Layout, index: TypeIndex, site: &Site) -> Verdict {
        let layout = layout.peeled();
        let resolved = self.types.resolve(index);
        let c_type = &self.types[resolved];
        if let Shape::Unknown = c_type.shape {
            self.rest.unknown.push((resolved, layout));
            return Ok(());
        }
        if layout.is_opaque() {
            return self.opaque(layout, resolved, site);
        }
        if let Some(matches) = leaf::matches(self.dialect, layout, c_type) {
            require(matches, Fault::Type)?;
            if let Shape::Incomplete = c_type.shape {
                // Only the name has matched, which suffices if the class is really incomplete.
                return self.incomplete(layout, site).or(Ok(()));
            }
            return self.constants(layout, Some(index), site);
        }
        match (layout.kind, &c_type.shape) {
            (_, Shape::Incomplete) => self.incomplete(layout, site),
            (
                Kind::Array { element, len },
                &Shape::Array {
                    element: in_c,
                    len: c_len,
                },
            ) => {
                require(len == c_len, Fault::Type)?;
                self.value(
                    element,
                    in_c,
                    &site.with_place(format!("{}[0]", site.place)),
                )
            }
            (
                Kind::Pointer { target, writable },
                &Shape::Pointer {
                    target: in_c,
                    space,
                    is_reference,
                },
            ) => {
                require(space == Space::Global, Fault::Space)?;
                let star = if is_reference { "" } else { "*" };
                let place = format!("({star}{})", site.place);
                self.target(target(), in_c, &site.with_place(place))?;
                self.access(writable, in_c, space, site)
            }
            (Kind::Array { .. } | Kind::Pointer { .. }, _) => Err(Difference::Here(Fault::Type)),
            (_, Shape::Record(_)) if layout.size > 0 => {
                if !self.seen.insert((layout.identity.id(), resolved)) {
                    return Ok(());
                }
                self.record(&Record::of(self.dialect, layout), resolved, site)?;
                let tag = matches!(layout.kind, Kind::Enum { .. })
                    .then(|| CMembers::of(self.types, resolved).tag())
                    .flatten();
                self.constants(layout, tag, site)
            }
            _ => require(
                layout.size == 0 && self.types.is_empty_class(index),
                Fault::Type,
            ),
        }
    }

    /// Compares only the size and the alignment.
    fn opaque(&mut self, layout: &'static Layout, index: TypeIndex, site: &Site) -> Verdict {
        let c_type = &self.types[index];
        if let Shape::Incomplete = c_type.shape {
            return self.incomplete(layout, site);
        }
        let Layout { size, align, .. } = *layout;
        let device = c_type.size;
        require(device == size, Fault::OpaqueSize { rust: size, device })?;
        let device = self.alignment(layout, index, site).unwrap_or(align);
        require(
            device == align,
            Fault::OpaqueAlign {
                rust: align,
                device,
            },
        )
    }

    /// Compares the targets of two pointers.
    fn target(&mut self, layout: &'static Layout, index: TypeIndex, site: &Site) -> Verdict {
        let is_virtual = || CMembers::of(self.types, index).has_virtual_table();
        match self.types.resolved(index).shape {
            // The kernel says nothing about what it expects there.
            Shape::Void => Ok(()),
            // NVRTC must still be asked whether the type is really incomplete.
            Shape::Incomplete if is_untyped(layout) => self.incomplete(layout, site).or(Ok(())),
            Shape::Record(_) if is_untyped(layout) && is_virtual() => Ok(()),
            _ => self.value(layout, index, site),
        }
    }

    /// Fails if a kernel could write through a pointer to `target` that is not `writable` in Rust.
    fn access(&self, writable: bool, target: TypeIndex, space: Space, site: &Site) -> Verdict {
        let is_read_only = space == Space::Constant || self.types.is_const(target);
        let is_assumed = is_assumed(self.assumed_const, &site.name);
        require(writable || is_read_only || is_assumed, Fault::Const)
    }

    /// Notes a struct that DWARF has left out. If it has been asked for, it is really incomplete.
    fn incomplete(&mut self, layout: &'static Layout, site: &Site) -> Verdict {
        let is_aggregate = !matches!(layout.kind, Kind::Array { .. } | Kind::Pointer { .. });
        require(is_aggregate, Fault::Type)?;
        let may_ask = self.dialect == Dialect::Cuda && self.measured(site).is_none();
        require(may_ask, Fault::Incomplete)?;
        self.rest.unmeasured.push(Unmeasured {
            place: site.place.clone(),
            align: layout.align,
            is_incomplete: true,
        });
        Ok(())
    }

    /// The alignment of the type at `index`. If that is not known, the rest asks for it.
    fn alignment(&mut self, layout: &Layout, index: TypeIndex, site: &Site) -> Option<usize> {
        let known = self.types.resolved(index).align.or(self.measured(site));
        if known.is_none() {
            self.rest.unmeasured.push(Unmeasured {
                place: site.place.clone(),
                align: layout.align,
                is_incomplete: false,
            });
        }
        known
    }

    fn measured(&self, site: &Site) -> Option<usize> {
        self.alignments?.get(&site.place).copied()
    }

    /// Compares the variants of `layout`, if it has any, with the constants of C. `tag` is the C
    /// type that holds them.
    fn constants(
        &mut self,
        layout: &'static Layout,
        tag: Option<TypeIndex>,
        site: &Site,
    ) -> Verdict {
        if !matches!(layout.kind, Kind::Enum { .. }) {
            return Ok(());
        }
        let mut used = EnumUse::new(layout, &site.path);
        if let Some(tag) = tag {
            let resolved = self.types.resolved(tag);
            if let Shape::Enum(Some(own)) = &resolved.shape {
                return compare_own_constants(&used, own).map_err(Difference::Inside);
            }
            used.c_name = self.types.spell(tag);
            used.is_enum_in_c = matches!(resolved.shape, Shape::Enum(_));
        }
        self.rest.enums.push(used);
        Ok(())
    }
}

/// Whether `target` is bytes or `()`. A pointer to these may stand for a pointer to an incomplete
/// type, which only a cast can reach into, or to a class with virtual functions, which only device
/// code can construct.
pub(super) fn is_untyped(target: &'static Layout) -> bool {
    target.size == 0 || matches!(target.peeled().kind, Kind::Scalar(Scalar::U8))
}

fn require(holds: bool, fault: Fault) -> Verdict {
    holds.then_some(()).ok_or(Difference::Here(fault))
}
