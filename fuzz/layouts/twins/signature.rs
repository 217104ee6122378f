//! Chooses the Rust side of a case: the signature of a kernel, and the types in it.
//!
//! The build script writes each signature as Rust source. The program chooses the same signatures
//! again from the same seed, and derives C twins from them.

use fastrand::Rng;

/// How many cases share one source. Any so many signatures in a row have no name of a variant in
/// common, so the constants of one case cannot be taken for those of another.
pub const BATCH_SIZE: usize = NOUNS.len();

/// A variant's name is a verb and a noun. The name `MulAddRows` also ends in `AddRows`.
const VERBS: [&str; 10] = [
    "Add", "Mul", "MulAdd", "Copy", "Sum", "Scale", "Clamp", "SoftMax", "Pad", "Sort",
];
const NOUNS: [&str; 20] = [
    "Rows", "Cols", "Tiles", "Cells", "Edges", "Faces", "Rays", "Bins", "Keys", "Lanes", "Nodes",
    "Pages", "Quads", "Spans", "Taps", "Units", "Voxels", "Waves", "Zones", "Heads",
];
const FIELD_NAMES: &str = "image_w image_h num_rows num_cols row_stride time_step max_depth \
    is_valid first_index inv_mass cell_size base_color mass id x flags gain seed count origin \
    near_z far_z lod_bias src_pitch dst_pitch";

/// A type that has no members to compare.
#[derive(Debug, PartialEq)]
pub struct Leaf {
    pub rust: &'static str,
    pub opencl: &'static str,
    pub cuda: &'static str,
    pub size: usize,
}

const fn leaf(rust: &'static str, opencl: &'static str, cuda: &'static str, size: usize) -> Leaf {
    Leaf {
        rust,
        opencl,
        cuda,
        size,
    }
}

/// The integers, the floats, and then vectors. Each is aligned to its size, in all three languages.
pub static LEAVES: [Leaf; 16] = [
    leaf("u8", "uchar", "unsigned char", 1),
    leaf("i8", "char", "signed char", 1),
    leaf("u16", "ushort", "unsigned short", 2),
    leaf("i16", "short", "short", 2),
    leaf("u32", "uint", "unsigned", 4),
    leaf("i32", "int", "int", 4),
    leaf("u64", "ulong", "unsigned long long", 8),
    leaf("i64", "long", "long long", 8),
    leaf("f32", "float", "float", 4),
    leaf("f64", "double", "double", 8),
    leaf("Uchar4", "uchar4", "uchar4", 4),
    leaf("Short2", "short2", "short2", 4),
    leaf("Int2", "int2", "int2", 8),
    leaf("Float2", "float2", "float2", 8),
    leaf("Uint4", "uint4", "uint4", 16),
    leaf("Float4", "float4", "float4", 16),
];
pub static INTEGERS: &[Leaf] = LEAVES.split_at(8).0;
pub static NUMBERS: &[Leaf] = LEAVES.split_at(10).0;

/// The Rust name, size and alignment of the types that ignored fields have.
const IGNORED: [(&str, usize, usize); 6] = [
    ("u8", 1, 1),
    ("[u8; 3]", 3, 1),
    ("[u16; 3]", 6, 2),
    ("u32", 4, 4),
    ("Box<u8>", 8, 8),
    ("String", 24, 8),
];

/// The type of a field or member. An index means the same record or enum in Rust and in a twin.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Leaf(&'static Leaf),
    Array(Box<Type>, usize),
    Record(usize),
    Enum(usize),
}

pub enum Content {
    Sent(Type),
    /// A `#[device_ignore]` field of the named type.
    Ignored(&'static str),
    /// The bytes that bindgen puts where C has padding.
    Padding {
        is_ignored: bool,
    },
    /// The field that bindgen makes of an anonymous struct or union.
    Anonymous(Record),
}

pub struct Field {
    pub name: String,
    pub c_name: Option<String>,
    pub content: Content,
    pub offset: usize,
    pub size: usize,
    pub align: usize,
}

/// A struct or a union.
#[derive(Default)]
pub struct Record {
    pub name: String,
    pub is_union: bool,
    pub is_packed: bool,
    /// The argument of `repr(align)`.
    pub stated_align: Option<usize>,
    pub fields: Vec<Field>,
    pub size: usize,
    pub align: usize,
}

pub struct Enum {
    pub name: String,
    pub tag: &'static Leaf,
    pub variants: Vec<(String, i64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value,
    ConstPointer,
    Pointer,
}

pub struct Parameter {
    pub name: String,
    pub c_name: Option<String>,
    pub passing: Passing,
    pub ty: Type,
}

#[derive(Default)]
pub struct Signature {
    pub number: usize,
    /// Each may hold the records before it. The last, the root, is in one of the parameters.
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    pub parameters: Vec<Parameter>,
}

impl Type {
    /// The innermost element of an array, or else the type itself.
    pub fn element(&self) -> &Self {
        match self {
            Self::Array(element, _) => element.element(),
            _ => self,
        }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Leaf(leaf) if INTEGERS.contains(leaf))
    }

    /// `size` bytes of one of `leaves`, as an array unless one element fills them.
    pub fn filling(rng: &mut Rng, leaves: &'static [Leaf], size: usize) -> Self {
        let fitting = leaves.iter().filter(|leaf| size.is_multiple_of(leaf.size));
        let leaf = *pick(rng, &fitting.collect::<Vec<_>>());
        match size / leaf.size {
            1 => Self::Leaf(leaf),
            len => Self::Array(Box::new(Self::Leaf(leaf)), len),
        }
    }
}

impl Record {
    /// The fields with their offsets, each anonymous one followed by its own fields.
    pub fn flatten(&self) -> Vec<(usize, &Field)> {
        let mut all = Vec::new();
        for field in &self.fields {
            all.push((field.offset, field));
            if let Content::Anonymous(record) = &field.content {
                let inner = record.flatten().into_iter();
                all.extend(inner.map(|(offset, inner)| (field.offset + offset, inner)));
            }
        }
        all
    }

    /// Gives the fields the offsets of `repr(C)`, and the record its size and alignment.
    fn place(&mut self) {
        self.size = 0;
        self.align = self.stated_align.unwrap_or(1);
        for field in &mut self.fields {
            let align = if self.is_packed { 1 } else { field.align };
            if !self.is_union {
                field.offset = self.size.next_multiple_of(align);
            }
            self.size = self.size.max(field.offset + field.size);
            self.align = self.align.max(align);
        }
        self.size = self.size.next_multiple_of(self.align);
    }

    /// Fills each gap after a field with a field of bytes, as bindgen may.
    fn fill_gaps(&mut self, is_ignored: bool) {
        let mut next = self.size;
        for index in (0..self.fields.len()).rev() {
            let end = self.fields[index].offset + self.fields[index].size;
            if end < next {
                let padding = Field {
                    name: format!("__bindgen_padding_{index}"),
                    c_name: None,
                    content: Content::Padding { is_ignored },
                    offset: end,
                    size: next - end,
                    align: 1,
                };
                self.fields.insert(index + 1, padding);
            }
            next = self.fields[index].offset;
        }
    }
}

pub fn pick<'a, T>(rng: &mut Rng, all: &'a [T]) -> &'a T {
    &all[rng.usize(..all.len())]
}

pub fn one_in(rng: &mut Rng, count: usize) -> bool {
    rng.usize(..count) == 0
}

/// Chooses the signatures for `cases` cases. Case `n` has signature `n`, modulo their number.
///
/// rustc is slow, so a long run has ten cases for each signature.
pub fn choose(seed: u64, cases: usize) -> Vec<Signature> {
    let mut rng = Rng::with_seed(seed);
    let count = cases.min((cases / 10).max(100));
    let signature = |number| Chooser::signature(&mut rng, number);
    (0..count.next_multiple_of(BATCH_SIZE))
        .map(signature)
        .collect()
}

struct Chooser<'a> {
    rng: &'a mut Rng,
    signature: Signature,
    /// The names that are left for the present record, or for the parameters.
    names: Vec<String>,
    /// How many anonymous records there are so far.
    anonymous: usize,
}

impl Chooser<'_> {
    fn signature(rng: &mut Rng, number: usize) -> Signature {
        let mut chooser = Chooser {
            rng,
            signature: Signature::default(),
            names: Vec::new(),
            anonymous: 0,
        };
        chooser.signature.number = number;
        chooser.add_enums();
        for index in (0..chooser.rng.usize(1..4)).rev() {
            chooser.add_record(index == 0);
        }
        chooser.add_parameters();
        chooser.signature
    }

    fn add_enums(&mut self) {
        let number = self.signature.number;
        let mut verbs = VERBS;
        self.rng.shuffle(&mut verbs);
        let stems = ["Op", "BlendMode"].iter().take(self.rng.usize(..3));
        for (stem, verbs) in stems.zip(verbs.chunks(5)) {
            let tag = &LEAVES[*pick(self.rng, &[0, 4, 5, 5])];
            let least = if tag.rust == "i32" { -20 } else { 0 };
            let mut values: Vec<i64> = (0..5).collect();
            if self.rng.bool() {
                values = (least..100).collect();
                self.rng.shuffle(&mut values);
            }
            let name = |verb| format!("{verb}{}", NOUNS[number % BATCH_SIZE]);
            let names = verbs[..self.rng.usize(2..6)].iter().map(name);
            self.signature.enums.push(Enum {
                name: format!("{stem}{number}"),
                tag,
                variants: names.zip(values).collect(),
            });
        }
    }

    fn deal_names(&mut self) {
        self.names = FIELD_NAMES.split(' ').map(String::from).collect();
        self.rng.shuffle(&mut self.names);
        // Two names that differ only in underscores can be told apart only by an exact match.
        let first = self.names.last().unwrap();
        if first.contains('_') && one_in(self.rng, 5) {
            self.names.push(first.replace('_', ""));
        }
    }

    /// A name, and sometimes a `c_name` for it.
    fn name(&mut self) -> (String, Option<String>) {
        let name = self.names.pop().unwrap();
        let c_name = one_in(self.rng, 8).then(|| format!("m_{name}"));
        (name, c_name)
    }

    fn add_record(&mut self, is_root: bool) {
        self.deal_names();
        let stem = ["Cell", "RayHit", "Params"][self.signature.records.len()];
        let name = format!("{stem}{}", self.signature.number);
        let record = match self.rng.u8(..12) {
            0 | 1 if !is_root => self.union(name),
            2 => self.packed(name),
            _ => self.structure(name),
        };
        self.signature.records.push(record);
    }

    fn structure(&mut self, name: String) -> Record {
        let mut fields = Vec::new();
        let mut anonymous = 0;
        for index in 0..self.rng.usize(1..7) {
            fields.push(match self.rng.u8(..14) {
                0 | 1 if index > 0 || self.rng.bool() => self.ignored(),
                2 => {
                    anonymous += 1;
                    self.anonymous(&name, anonymous)
                }
                _ => {
                    let ty = self.ty();
                    self.sent(ty)
                }
            });
        }
        let mut record = Record {
            name,
            fields,
            stated_align: one_in(self.rng, 6).then(|| 4 << self.rng.u8(..4)),
            ..Record::default()
        };
        record.place();
        // C++ does not allow an alignment below the natural one.
        record.stated_align = record.stated_align.map(|_| record.align);
        if one_in(self.rng, 5) {
            record.fill_gaps(self.rng.bool());
        }
        record
    }

    /// A record of `count` fields whose types come from `ty`.
    fn plain(&mut self, name: String, count: usize, ty: impl Fn(&mut Rng) -> Type) -> Record {
        let field = |_| {
            let ty = ty(self.rng);
            self.sent(ty)
        };
        Record {
            name,
            fields: (0..count).map(field).collect(),
            ..Record::default()
        }
    }

    fn packed(&mut self, name: String) -> Record {
        let count = self.rng.usize(2..6);
        let mut record = self.plain(name, count, |rng| Type::Leaf(pick(rng, NUMBERS)));
        record.is_packed = true;
        record.place();
        record
    }

    /// Every field of a union must fill it.
    fn union(&mut self, name: String) -> Record {
        let size = *pick(self.rng, &[2, 4, 4, 8, 12, 16]);
        let count = self.rng.usize(1..4);
        let mut record = self.plain(name, count, |rng| Type::filling(rng, &LEAVES, size));
        record.is_union = true;
        record.place();
        record
    }

    fn anonymous(&mut self, owner: &str, ordinal: usize) -> Field {
        self.anonymous += 1;
        let name = format!("{owner}__bindgen_ty_{}", self.anonymous);
        let record = if one_in(self.rng, 3) {
            let count = self.rng.usize(1..4);
            let mut record = self.plain(name, count, |rng| Type::Leaf(pick(rng, NUMBERS)));
            record.place();
            record
        } else {
            self.union(name)
        };
        Field {
            name: format!("__bindgen_anon_{ordinal}"),
            c_name: None,
            offset: 0,
            size: record.size,
            align: record.align,
            content: Content::Anonymous(record),
        }
    }

    fn ignored(&mut self) -> Field {
        let &(rust, size, align) = pick(self.rng, &IGNORED);
        Field {
            name: self.name().0,
            c_name: None,
            content: Content::Ignored(rust),
            offset: 0,
            size,
            align,
        }
    }

    fn sent(&mut self, ty: Type) -> Field {
        let (name, c_name) = self.name();
        let (size, align) = self.signature.measure(&ty);
        Field {
            name,
            c_name,
            content: Content::Sent(ty),
            offset: 0,
            size,
            align,
        }
    }

    fn ty(&mut self) -> Type {
        if one_in(self.rng, 6) {
            let len = *pick(self.rng, &[1, 2, 3, 3, 5]);
            return Type::Array(Box::new(self.ty()), len);
        }
        self.single()
    }

    /// A type that is no array.
    fn single(&mut self) -> Type {
        let records = self.signature.records.len();
        let enums = self.signature.enums.len();
        match self.rng.u8(..12) {
            0..3 if records > 0 => Type::Record(self.rng.usize(..records)),
            3 | 4 if enums > 0 => Type::Enum(self.rng.usize(..enums)),
            5 | 6 => Type::Leaf(pick(self.rng, &LEAVES)),
            _ => Type::Leaf(pick(self.rng, NUMBERS)),
        }
    }

    fn add_parameters(&mut self) {
        self.deal_names();
        // Only their names tell two parameters of one type apart.
        let twice = Type::Leaf(pick(self.rng, NUMBERS));
        let mut types = vec![twice.clone(), twice];
        types.extend((0..self.rng.usize(..2)).map(|_| self.single()));
        // A type that no record holds becomes a parameter, so that every type is checked.
        let records = &self.signature.records;
        let fields = || records.iter().flat_map(|record| &record.fields);
        let holds = |field: &Field, ty: &Type| match &field.content {
            Content::Sent(own) => own.element() == ty,
            _ => false,
        };
        let enums = (0..self.signature.enums.len()).map(Type::Enum);
        let all = (0..records.len()).map(Type::Record).chain(enums);
        types.extend(all.filter(|ty| !fields().any(|field| holds(field, ty))));
        self.rng.shuffle(&mut types);
        for ty in types {
            let (name, c_name) = self.name();
            let is_small = self.signature.measure(&ty).0 <= 256;
            let passing = match (&ty, self.rng.u8(..8)) {
                (Type::Record(_), 0..4) if is_small => Passing::Value,
                (Type::Leaf(_) | Type::Enum(_), 0..6) => Passing::Value,
                _ => *pick(self.rng, &[Passing::ConstPointer, Passing::Pointer]),
            };
            self.signature.parameters.push(Parameter {
                name,
                c_name,
                passing,
                ty,
            });
        }
    }
}

impl Signature {
    /// The size and alignment of `ty` in Rust.
    pub fn measure(&self, ty: &Type) -> (usize, usize) {
        match ty {
            Type::Leaf(leaf) => (leaf.size, leaf.size),
            Type::Array(element, len) => {
                let (size, align) = self.measure(element);
                (size * len, align)
            }
            Type::Record(index) => (self.records[*index].size, self.records[*index].align),
            Type::Enum(index) => self.measure(&Type::Leaf(self.enums[*index].tag)),
        }
    }
}
