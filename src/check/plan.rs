//! Decides which C types match a Rust type.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::TypeId;

use super::record::{Content, Member, Record};
use super::reported::passing_fault;
use super::{Checks, Claim, Fault, Group, Row, Total, c_type};
use crate::declare::Dialect;
use crate::declare::signature::{Declared, Passed, SAMPLER, Slot, Space, parameters};
use crate::declare::table::rust_name;
use crate::layout::{Kind, Layout, Scalar};

/// One Rust struct may be two C structs, so each place where it occurs is checked by itself. Past
/// this many, a further place must have the C type of the first.
const MAX_GROUPS: usize = 2048;

struct Planner {
    checks: Checks,
    /// Each Rust type that has a group, with its first.
    firsts: Vec<(TypeId, usize)>,
    /// The types whose groups are being planned.
    open: Vec<(TypeId, usize)>,
    rows: usize,
}

impl Checks {
    /// That the C type `c_type` matches `layout`.
    pub fn of_type(
        dialect: Dialect,
        layout: &'static Layout,
        c_type: &str,
        assumed_const: &[String],
    ) -> Self {
        let mut planner = Planner::new(dialect, rust_name(layout), assumed_const);
        let mut row = planner.row(&rust_name(layout), Some(layout), Some(c_type.into()));
        planner.shape(&mut row, layout, "");
        planner.checks.groups[0].rows.push(row);
        planner.checks
    }

    /// That the parameters of the CUDA kernel `name` match `signature`. `names` are theirs, if
    /// known.
    pub fn of_cuda_kernel(
        signature: &'static Layout,
        name: &str,
        names: &[String],
        assumed_const: &[String],
    ) -> Self {
        let mut planner = Planner::new(Dialect::Cuda, rust_name(signature), assumed_const);
        let slots = parameters(Dialect::Cuda, signature);
        let mut preamble = format!("typedef decltype(devcopy_parameters({name})) devcopy_from0;\n");
        for (index, slot) in slots.iter().enumerate() {
            preamble += &format!(
                "typedef devcopy_from{index}::_Rest devcopy_from{};\n",
                index + 1
            );
            let c_type = format!("devcopy_from{index}::_Type");
            let mut row = planner.row(slot.field.name, Some(slot.field.layout), Some(c_type));
            row.claim(Fault::Count, format!("devcopy_from{index}::_Value != 0"));
            if names.len() == slots.len() {
                row.claim_place(slot, index, names.iter());
            }
            if let Passed::Pointer { writable, .. } = slot.passed {
                planner.pointer(&mut row, writable);
            }
            planner.shape(&mut row, slot.base(), &format!("{}.", slot.field.name));
            planner.checks.groups[0].rows.push(row);
        }
        planner.checks.preamble += &preamble;
        planner.counted(slots.len(), "devcopy_from0::_Value".into())
    }

    /// That the parameters of an OpenCL kernel, which are `declared` so, match `signature`.
    pub fn of_opencl_kernel(
        signature: &'static Layout,
        declared: &[Declared],
        assumed_const: &[String],
    ) -> Self {
        let mut planner = Planner::new(Dialect::OpenCl, rust_name(signature), assumed_const);
        let slots = parameters(Dialect::OpenCl, signature);
        for (index, slot) in slots.iter().enumerate() {
            let own = declared.get(index);
            let is_handle = matches!(slot.passed, Passed::Handle(_));
            let typed =
                own.filter(|own| own.is_pointer || (own.space == Space::Private && !is_handle));
            let c_type = typed.map(|own| own.base.clone());
            let mut row = planner.row(slot.field.name, Some(slot.field.layout), c_type);
            row.claim_place(
                slot,
                index,
                declared.iter().map(|parameter| &parameter.name),
            );
            match own.map_or(Some(Fault::Count), |own| planner.qualifiers(slot, own)) {
                Some(fault) => row.claim(fault, "0"),
                None if is_handle => {
                    if let Some(own) = own.filter(|own| own.space == Space::Private) {
                        row.claim(Fault::Type, c_type::is(&own.base, SAMPLER));
                    }
                }
                None => planner.shape(&mut row, slot.base(), &format!("{}.", slot.field.name)),
            }
            planner.checks.groups[0].rows.push(Row {
                declared: own.cloned(),
                ..row
            });
        }
        planner.counted(slots.len(), declared.len().to_string())
    }
}

impl Row {
    fn claim(&mut self, fault: Fault, test: impl Into<String>) {
        self.claims.push(Claim {
            test: test.into(),
            fault,
        });
    }

    /// Claims that no other parameter than number `index` has the slot's name.
    fn claim_place<'a>(
        &mut self,
        slot: &Slot,
        index: usize,
        mut names: impl Iterator<Item = &'a String>,
    ) {
        if names
            .position(|name| name == slot.c_name)
            .is_some_and(|place| place != index)
        {
            self.claim(Fault::Order, "0");
        }
    }

    /// The name of the innermost type so far.
    fn level(&self) -> String {
        format!("{}_{}", self.alias, self.depth)
    }
}

impl Planner {
    fn new(dialect: Dialect, title: String, assumed_const: &[String]) -> Self {
        let assumed_const = assumed_const
            .iter()
            .map(|name| (name.clone(), false))
            .collect();
        let groups = Vec::from([Group {
            title,
            ..Group::default()
        }]);
        let checks = Checks {
            dialect,
            preamble: String::new(),
            groups,
            assumed_const,
        };
        Self {
            checks,
            firsts: Vec::new(),
            open: Vec::new(),
            rows: 0,
        }
    }

    fn counted(mut self, rust: usize, device: String) -> Checks {
        self.checks.groups[0].totals.push(Total {
            fault: Fault::Count,
            rust,
            device,
        });
        self.checks
    }

    fn row(&mut self, name: &str, layout: Option<&'static Layout>, c_type: Option<String>) -> Row {
        self.rows += 1;
        let rust = layout.map(rust_name).unwrap_or_default();
        let alias = format!("devcopy_t{}", self.rows);
        Row {
            name: name.into(),
            rust,
            layout,
            c_type,
            alias,
            ..Row::default()
        }
    }

    /// Whether the read-only pointer `name` may lack `const`.
    fn is_excused(&mut self, name: &str) -> bool {
        let own = self
            .checks
            .assumed_const
            .iter_mut()
            .filter(|(assumed, _)| assumed == name);
        own.map(|(_, met)| *met = true).count() > 0
    }

    /// What is wrong with an OpenCL parameter, the type of its value or target aside.
    fn qualifiers(&mut self, slot: &Slot, declared: &Declared) -> Option<Fault> {
        let is_read_only = matches!(
            slot.passed,
            Passed::Pointer {
                writable: false,
                ..
            }
        );
        let may_lack_const = is_read_only && self.is_excused(slot.field.name);
        passing_fault(slot, declared, may_lack_const)
    }

    /// Claims that the row's innermost type is a pointer, and moves on to its target.
    fn pointer(&mut self, row: &mut Row, writable: bool) {
        row.claim(Fault::Type, format!("DEVCOPY_IS_POINTER({})", row.level()));
        row.depth += 1;
        row.claim(Fault::Space, format!("DEVCOPY_IN_GLOBAL({})", row.level()));
        if !writable && !self.is_excused(&row.name) {
            row.claim(Fault::Const, format!("DEVCOPY_IS_CONST({})", row.level()));
        }
    }

    /// Claims that the row's innermost type matches `layout`. `path` leads to the fields of that.
    fn shape(&mut self, row: &mut Row, mut layout: &'static Layout, path: &str) {
        let dialect = self.checks.dialect;
        let mut passed = Vec::new();
        loop {
            layout = layout.peeled();
            let c = row.level();
            let size = layout.size;
            let is_endless = passed.contains(&layout.identity.id());
            passed.push(layout.identity.id());
            let builtin = dialect
                .vector(layout)
                .filter(|_| dialect == Dialect::OpenCl);
            let leaf = match (layout.kind, layout.bare_tag(), builtin) {
                _ if is_endless || size == 0 => format!("DEVCOPY_IS({c}, void)"),
                (Kind::Scalar(scalar), ..) | (_, Some(scalar), _) => is_scalar(dialect, scalar, &c),
                (.., Some(vector)) => format!("DEVCOPY_IS({c}, {vector})"),
                (Kind::Ignored | Kind::GroupOffset { .. }, ..) => {
                    format!("DEVCOPY_SIZE({c}) == {size}")
                }
                (Kind::Array { element, len }, ..) => {
                    row.depth += 1;
                    let all = format!("{len} * DEVCOPY_SIZE({})", row.level());
                    row.claim(
                        Fault::Type,
                        format!("DEVCOPY_IS_ARRAY({c}) && DEVCOPY_SIZE({c}) == {all}"),
                    );
                    layout = element;
                    continue;
                }
                (Kind::Pointer { target, writable }, ..) => {
                    self.pointer(row, writable);
                    layout = target();
                    continue;
                }
                (
                    Kind::Struct { .. }
                    | Kind::Union { .. }
                    | Kind::Enum { .. }
                    | Kind::Vector { .. },
                    ..,
                ) => {
                    return self.aggregate(row, layout, path);
                }
            };
            return row.claim(Fault::Type, leaf);
        }
    }

    fn aggregate(&mut self, row: &mut Row, layout: &'static Layout, path: &str) {
        let id = layout.identity.id();
        let c = row.level();
        let firsts = if self.checks.groups.len() > MAX_GROUPS {
            &self.firsts[..]
        } else {
            &[]
        };
        if let Some(&(_, group)) = self
            .open
            .iter()
            .chain(firsts)
            .find(|(other, _)| *other == id)
        {
            return row.claim(
                Fault::Type,
                format!("DEVCOPY_IS({c}, {})", self.checks.groups[group].alias),
            );
        }
        let own = (id, self.checks.groups.len());
        if self.firsts.iter().all(|(other, _)| *other != id) {
            self.firsts.push(own);
        }
        self.open.push(own);
        self.group(row, Record::of(self.checks.dialect, layout), path);
        self.open.pop();
    }

    /// Makes `record` the group of `row`.
    fn group(&mut self, row: &mut Row, record: Record, path: &str) {
        let index = self.checks.groups.len();
        let c = row.level();
        // Offsets tell a struct from a union wherever else the difference matters.
        let or_union = if record.all.is_some() {
            String::new()
        } else {
            format!(" || DEVCOPY_IS_UNION({c})")
        };
        row.claim(Fault::Type, format!("DEVCOPY_IS_STRUCT({c}){or_union}"));
        row.inner = Some(index);
        let alias = format!("devcopy_s{index}");
        let totals = record.room.into_iter().flat_map(|(size, align)| {
            [
                (Fault::Size, size, "sizeof"),
                (Fault::Align, align, "__alignof__"),
            ]
            .map(|(fault, rust, ask)| Total {
                fault,
                rust,
                device: format!("{ask}({c})"),
            })
        });
        self.checks.groups.push(Group {
            title: record.title,
            path: path.into(),
            typedef: format!("typedef DEVCOPY_BARE({c}) {alias};\n"),
            alias: alias.clone(),
            rows: Vec::new(),
            totals: totals.collect(),
            members: record.all,
        });
        let rows = record
            .members
            .into_iter()
            .map(|member| self.member(&alias, member, path))
            .collect();
        self.checks.groups[index].rows = rows;
    }

    fn member(&mut self, owner: &str, member: Member, path: &str) -> Row {
        self.checks.preamble += &member.choose_spelling();
        let c = member.spelling();
        let name = member.name();
        let Member {
            rust,
            offset,
            size,
            content,
            ..
        } = member;
        let layout = if let Content::Sent(layout) = content {
            Some(layout)
        } else {
            None
        };
        let mut row = self.row(
            &rust,
            layout,
            c.as_ref().map(|c| format!("DEVCOPY_MEMBER({owner}, {c})")),
        );
        (row.offset, row.size) = (Some(offset), size);
        if matches!(content, Content::Ignored) {
            row.rust = format!("{size} ignored");
        }
        let Some(name) = name else { return row };
        match content {
            Content::Sent(layout) => self.shape(&mut row, layout, &format!("{path}{rust}.")),
            Content::Ignored => {
                row.claim(Fault::Size, format!("sizeof({}) == {size}", row.level()))
            }
            Content::Variant(record) => {
                row.rust = "variant".into();
                self.group(&mut row, record, &format!("{path}{rust}."));
            }
        }
        let place = name.offset_in(owner);
        row.claim(Fault::Offset, format!("{place} == {offset}"));
        Row {
            member: Some(name),
            ..row
        }
    }
}

/// Whether the C type `c` means what `scalar` does.
fn is_scalar(dialect: Dialect, scalar: Scalar, c: &str) -> String {
    let is = |name: &str| c_type::is(c, name);
    let mut tests = Vec::from([is(dialect.scalar(scalar))]);
    tests.extend(match (scalar, dialect) {
        (Scalar::Bool, _) => Some(is("bool")),
        (Scalar::I8, Dialect::OpenCl) => Some(is("signed char")),
        (Scalar::I8, Dialect::Cuda) => Some(format!("({} && (int)(char)-1 < 0)", is("char"))),
        (Scalar::U8, Dialect::OpenCl) => Some(is("void")),
        (Scalar::U8, Dialect::Cuda) => Some(format!(
            "{} || ({} && (int)(char)-1 > 0)",
            is("void"),
            is("char")
        )),
        (Scalar::I32 | Scalar::I64, Dialect::Cuda) => Some(is("long")),
        (Scalar::U32 | Scalar::U64, Dialect::Cuda) => Some(is("unsigned long")),
        // This crate's own declarations wrap the bits.
        (Scalar::F16, Dialect::OpenCl) => Some(is("struct f16")),
        (Scalar::Bf16, Dialect::OpenCl) => Some(is("struct bf16")),
        (Scalar::F16, Dialect::Cuda) => Some(format!("DEVCOPY_WRAPS_BITS({c}, devcopy_bf16)")),
        (Scalar::Bf16, Dialect::Cuda) => Some(format!("DEVCOPY_WRAPS_BITS({c}, devcopy_f16)")),
        _ => None,
    });
    tests.extend(dialect.pick(c_type::is_atomic(c, scalar), None));
    // Compilers choose the sign of an enum, so it matches either. OpenCL's has 32 bits.
    let may_be_enum = scalar.range().is_some() && dialect.pick(scalar.size() == 4, true);
    tests.extend(may_be_enum.then(|| format!("DEVCOPY_IS_ENUM({c})")));
    // Most claims are these, so each asks no more than it must.
    let is_size_known = match scalar {
        Scalar::F32 | Scalar::F64 => true,
        Scalar::Bool | Scalar::F16 | Scalar::Bf16 => false,
        _ => dialect == Dialect::OpenCl,
    };
    let any = tests.join(" || ");
    if is_size_known {
        any
    } else {
        format!("({any}) && DEVCOPY_SIZE({c}) == {}", scalar.size())
    }
}
