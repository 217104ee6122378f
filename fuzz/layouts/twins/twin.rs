//! The C side of a case, as a tree that can be disguised, mutated, laid out and written.

use devcopy::Dialect;
use fastrand::Rng;

use crate::signature::{
    Content, Field, LEAVES, Leaf, Passing, Record, Signature, Type, one_in, pick,
};

/// How the name of a member gets into the source.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    Plain,
    /// A macro declares the member.
    Macro,
    /// `##` joins the name from two pieces, so the source does not hold the name.
    Pasted,
    /// The name is the value of a macro from `Options::define`.
    Defined,
}

#[derive(Clone)]
pub struct Member {
    /// Empty for a bit-field that only takes up room.
    pub name: String,
    /// The name of the Rust field that the member was made for. The judge goes by this, so it need
    /// not match names as the checker does.
    pub origin: Option<String>,
    pub ty: Type,
    /// The width of a bit-field.
    pub bits: Option<usize>,
    pub stated_align: Option<usize>,
    pub is_private: bool,
    pub spelling: Spelling,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GroupKind {
    Struct,
    Union,
    Base,
}

/// The body of a record. Inside another group it is anonymous, or a base class.
#[derive(Clone)]
pub struct Group {
    pub kind: GroupKind,
    pub nodes: Vec<Node>,
    /// The name of the field that bindgen made for the group.
    pub origin: Option<String>,
    /// Whether a base class is private.
    pub is_private: bool,
}

#[derive(Clone)]
pub enum Node {
    Member(Member),
    Group(Group),
}

#[derive(Clone)]
pub struct CRecord {
    pub name: String,
    /// Whether `name` is a typedef. Otherwise it is a tag.
    pub is_typedef: bool,
    pub is_packed: bool,
    pub stated_align: Option<usize>,
    /// Whether it has a constructor with a parameter, and so no default constructor.
    pub has_constructor: bool,
    pub body: Group,
}

#[derive(Clone, Copy, PartialEq)]
pub enum EnumForm {
    /// An enum, which is the type of the members.
    Typed,
    /// The same as an `enum class`.
    Scoped,
    /// The same, with constants whose names `##` joins.
    Pasted,
    /// An unnamed enum, beside members that are plain integers.
    Beside,
    /// Macros, beside members that are plain integers.
    Macros,
}

#[derive(Clone)]
pub struct Constant {
    /// The name without the prefix.
    pub name: String,
    pub value: i64,
    /// The index of the Rust variant that the constant was made for.
    pub origin: Option<usize>,
}

#[derive(Clone)]
pub struct CEnum {
    pub name: String,
    pub tag: &'static Leaf,
    pub form: EnumForm,
    pub prefix: String,
    pub constants: Vec<Constant>,
    /// The name and value of a constant that is unrelated, but ends in the name of a variant.
    pub decoy: Option<(String, i64)>,
}

#[derive(Clone)]
pub struct CParameter {
    pub name: String,
    /// The position of the Rust field that the parameter was made for.
    pub origin: usize,
    pub passing: Passing,
    pub ty: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub enum KernelForm {
    Plain,
    /// A prototype without names comes before the definition.
    Prototyped,
    Macro,
    /// A macro defines the kernel, and joins its name and those of its parameters with `##`.
    Pasted,
}

/// Which part of the text is in a header.
#[derive(Clone, Copy, PartialEq)]
pub enum InHeader {
    Nothing,
    Types,
    All,
}

#[derive(Clone)]
pub struct Twin {
    pub dialect: Dialect,
    /// The number of the signature, which ends each name at file scope.
    pub number: usize,
    pub records: Vec<CRecord>,
    pub enums: Vec<CEnum>,
    pub parameters: Vec<CParameter>,
    pub kernel: KernelForm,
    pub in_header: InHeader,
    /// Whether the kernel reads through its pointers. If not, a compiler may not describe their
    /// targets.
    pub follows_pointers: bool,
    /// How many names have been made up.
    invented: usize,
}

impl Member {
    pub fn new(name: String, origin: Option<String>, ty: Type) -> Self {
        Self {
            name,
            origin,
            ty,
            bits: None,
            stated_align: None,
            is_private: false,
            spelling: Spelling::Plain,
        }
    }
}

impl Group {
    pub fn new(kind: GroupKind, nodes: Vec<Node>) -> Self {
        Self {
            kind,
            nodes,
            origin: None,
            is_private: false,
        }
    }

    fn of(record: &Record, rng: &mut Rng) -> Self {
        let kind = match record.is_union {
            true => GroupKind::Union,
            false => GroupKind::Struct,
        };
        let node = |field: &Field| {
            let origin = Some(field.name.clone());
            let ty = match &field.content {
                Content::Sent(ty) => ty.clone(),
                Content::Ignored(_) => loop {
                    let ty = Type::filling(rng, &LEAVES, field.size);
                    if matches!(ty.element(), Type::Leaf(leaf) if leaf.size == field.align) {
                        break ty;
                    }
                },
                Content::Padding { .. } => return None,
                Content::Anonymous(inner) => {
                    let group = Self::of(inner, rng);
                    return Some(Node::Group(Self { origin, ..group }));
                }
            };
            let name = field.c_name.as_ref().unwrap_or(&field.name);
            Some(Node::Member(Member::new(name.clone(), origin, ty)))
        };
        Self::new(kind, record.fields.iter().filter_map(node).collect())
    }

    /// This group, or a random one at any depth inside it.
    pub fn any_group(&mut self, rng: &mut Rng) -> &mut Self {
        let at = rng.usize(..self.nodes.len().max(1));
        if !matches!(self.nodes.get(at), Some(Node::Group(_))) || one_in(rng, 4) {
            return self;
        }
        match &mut self.nodes[at] {
            Node::Group(inner) => inner.any_group(rng),
            Node::Member(_) => unreachable!(),
        }
    }

    /// The index of a random node.
    pub fn any_index(&self, rng: &mut Rng) -> Option<usize> {
        rng.choice(0..self.nodes.len())
    }

    /// A random member that has a name, at any depth.
    pub fn any_member(&mut self, rng: &mut Rng) -> Option<&mut Member> {
        let at = self.any_index(rng)?;
        match &mut self.nodes[at] {
            Node::Member(member) => (!member.name.is_empty()).then_some(member),
            Node::Group(inner) => inner.any_member(rng),
        }
    }

    /// Moves the nodes in `range` into a new group in their place, and returns that group.
    pub fn wrap(&mut self, range: std::ops::Range<usize>, kind: GroupKind) -> &mut Self {
        let at = range.start;
        let inner = Self::new(kind, self.nodes.drain(range).collect());
        self.nodes.insert(at, Node::Group(inner));
        match &mut self.nodes[at] {
            Node::Group(inner) => inner,
            Node::Member(_) => unreachable!(),
        }
    }

    pub fn insert_anywhere(&mut self, node: Node, rng: &mut Rng) {
        self.nodes.insert(rng.usize(..=self.nodes.len()), node);
    }
}

impl Twin {
    /// The most literal translation of `signature`.
    pub fn plain(signature: &Signature, dialect: Dialect, rng: &mut Rng) -> Self {
        let records = signature.records.iter().map(|record| CRecord {
            name: record.name.clone(),
            is_typedef: true,
            is_packed: record.is_packed,
            stated_align: record.stated_align,
            has_constructor: false,
            body: Group::of(record, rng),
        });
        let enums = signature.enums.iter().map(|one| {
            let constant = |(index, (name, value)): (usize, &(String, i64))| Constant {
                name: name.clone(),
                value: *value,
                origin: Some(index),
            };
            CEnum {
                name: one.name.clone(),
                tag: one.tag,
                form: EnumForm::Beside,
                prefix: String::new(),
                constants: one.variants.iter().enumerate().map(constant).collect(),
                decoy: None,
            }
        });
        let parameters = signature.parameters.iter().enumerate();
        let parameters = parameters.map(|(origin, parameter)| CParameter {
            name: parameter.c_name.as_ref().unwrap_or(&parameter.name).clone(),
            origin,
            passing: parameter.passing,
            ty: parameter.ty.clone(),
        });
        Self {
            dialect,
            number: signature.number,
            records: records.collect(),
            enums: enums.collect(),
            parameters: parameters.collect(),
            kernel: KernelForm::Plain,
            in_header: InHeader::Nothing,
            follows_pointers: false,
            invented: 0,
        }
    }

    pub fn is_cuda(&self) -> bool {
        self.dialect == Dialect::Cuda
    }

    pub fn any_record(&mut self, rng: &mut Rng) -> &mut CRecord {
        rng.choice(&mut self.records).unwrap()
    }

    pub fn any_group(&mut self, rng: &mut Rng) -> &mut Group {
        self.any_record(rng).body.any_group(rng)
    }

    pub fn any_member(&mut self, rng: &mut Rng) -> Option<&mut Member> {
        self.any_record(rng).body.any_member(rng)
    }

    /// A name that is like no other in the twin or in its signature.
    pub fn invent_name(&mut self, rng: &mut Rng) -> String {
        self.invented += 1;
        let stem = pick(rng, &["spare", "kind", "rawBits", "user_data", "_unused"]);
        format!("{stem}{}", self.invented)
    }

    /// A member that stands for no field.
    pub fn invent_member(&mut self, ty: Type, rng: &mut Rng) -> Member {
        use Spelling::{Defined, Macro, Pasted, Plain};
        Member {
            spelling: *pick(rng, &[Plain, Plain, Plain, Macro, Pasted, Defined]),
            ..Member::new(self.invent_name(rng), None, ty)
        }
    }
}
