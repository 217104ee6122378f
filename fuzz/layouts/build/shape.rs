//! Chooses the shapes of types at random.

use std::ops::Range;

use fastrand::Rng;

/// Keeps a functor within the 1,024 bytes that every device takes by value.
const MAX_BYTES: usize = 640;
/// Keeps the kernels quick to build.
const MAX_READS: usize = 24;

/// The Rust name of each number, the stem of the names of its vectors, and its size.
const NUMBERS: [(&str, &str, usize); 10] = [
    ("u8", "Uchar", 1),
    ("i8", "Char", 1),
    ("u16", "Ushort", 2),
    ("i16", "Short", 2),
    ("u32", "Uint", 4),
    ("i32", "Int", 4),
    ("f32", "Float", 4),
    ("u64", "Ulong", 8),
    ("i64", "Long", 8),
    ("f64", "Double", 8),
];
/// The name and size of the scalars that have no vectors.
const OTHER_SCALARS: [(&str, usize); 6] = [
    ("bool", 1),
    ("f16", 2),
    ("bf16", 2),
    ("char", 4),
    ("usize", 8),
    ("NonZero<u16>", 2),
];
/// The name, size and alignment of the types that ignored fields have.
const IGNORED: [(&str, usize, usize); 5] = [
    ("String", 24, 8),
    ("u8", 1, 1),
    ("[u16; 3]", 6, 2),
    ("u128", 16, 16),
    ("Option<Box<u8>>", 8, 8),
];

/// The name and size of the integers that may be the tag of an enum. `u8` is drawn twice as often.
const TAGS: [(&str, usize); 7] = [
    ("u8", 1),
    ("u8", 1),
    ("i8", 1),
    ("u16", 2),
    ("i32", 4),
    ("u32", 4),
    ("i64", 8),
];

/// A Rust type, with the facts that keep the generator within its limits.
#[derive(Clone)]
pub struct Type {
    /// The type as Rust source.
    pub rust: String,
    /// An upper bound on the size.
    bytes: usize,
    align: usize,
    /// How many statements a kernel needs to read a value.
    reads: usize,
    /// Whether the type holds a `repr(align)` type, which Rust forbids in a packed struct.
    aligned: bool,
}

pub struct Field {
    pub ty: Type,
    pub ignored: bool,
}

pub struct Variant {
    /// The discriminant.
    pub value: i128,
    pub fields: Vec<Field>,
}

pub enum Body {
    Struct {
        fields: Vec<Field>,
        named: bool,
    },
    Union(Vec<Field>),
    Enum {
        tag: &'static str,
        /// Whether C sees only an integer.
        bare: bool,
        variants: Vec<Variant>,
    },
}

/// The definition of one generated type.
pub struct Shape {
    pub ty: Type,
    pub repr: String,
    pub body: Body,
}

/// Chooses a type called `L<number>` for each of `numbers`. Each may hold the types before it.
pub fn batch(rng: &mut Rng, numbers: Range<usize>) -> Vec<Shape> {
    let mut chooser = Chooser {
        rng,
        shapes: Vec::new(),
    };
    for number in numbers {
        let fits = |shape: &Shape| shape.ty.bytes <= MAX_BYTES && shape.ty.reads <= MAX_READS;
        let shape = std::iter::repeat_with(|| chooser.shape(format!("L{number}"))).find(fits);
        chooser.shapes.extend(shape);
    }
    chooser.shapes
}

/// A type that a kernel reads in one statement.
fn leaf(rust: impl Into<String>, bytes: usize, align: usize) -> Type {
    Type {
        rust: rust.into(),
        bytes,
        align,
        reads: 1,
        aligned: false,
    }
}

/// A type that holds all of `parts`. Its bound on the size is valid for any order of them.
fn holding<'a>(rust: String, parts: impl IntoIterator<Item = &'a Type>) -> Type {
    let mut all = Type {
        reads: 0,
        ..leaf(rust, 0, 1)
    };
    for part in parts {
        all.bytes += part.bytes + part.align - 1;
        all.align = all.align.max(part.align);
        all.reads += part.reads;
        all.aligned |= part.aligned;
    }
    Type {
        bytes: all.bytes.next_multiple_of(all.align),
        ..all
    }
}

impl Body {
    /// The type called `name` that has this body, before any `align` or `packed`.
    fn bounds(&self, name: String) -> Type {
        match self {
            Self::Struct { fields, .. } | Self::Union(fields) => {
                holding(name, fields.iter().map(|field| &field.ty))
            }
            Self::Enum { variants, .. } => {
                let widest_tag = leaf("", 8, 8);
                let fields = variants.iter().flat_map(|variant| &variant.fields);
                holding(name, fields.map(|field| &field.ty).chain([&widest_tag]))
            }
        }
    }
}

struct Chooser<'a> {
    rng: &'a mut Rng,
    /// The types that have been chosen so far.
    shapes: Vec<Shape>,
}

impl Chooser<'_> {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    /// Chooses the type of a field.
    fn ty(&mut self) -> Type {
        let (number, vector, size) = self.pick(&NUMBERS);
        match self.rng.u8(..24) {
            0..2 => {
                let (rust, size) = self.pick(&OTHER_SCALARS);
                leaf(rust, size, size)
            }
            2..4 => {
                let lanes = self.pick(&[2_usize, 2, 3, 3, 4, 4, 8, 16]);
                let bytes = size * lanes.next_power_of_two();
                Type {
                    reads: lanes,
                    aligned: true,
                    ..leaf(format!("{vector}{lanes}"), bytes, bytes)
                }
            }
            4 => Type {
                reads: 3,
                ..leaf(format!("cuda::{vector}3"), 3 * size, size)
            },
            5..9 => {
                let element = self.ty();
                let len = self.pick(&[0, 1, 2, 2, 3, 3, 5, 17]);
                Type {
                    rust: format!("[{}; {len}]", element.rust),
                    bytes: element.bytes * len,
                    ..element
                }
            }
            9..13 if !self.shapes.is_empty() => {
                self.shapes[self.rng.usize(..self.shapes.len())].ty.clone()
            }
            13 => {
                let parts = [self.ty(), self.ty(), self.ty()];
                let [a, b, c] = parts.each_ref().map(|part| &part.rust);
                holding(format!("({a}, {b}, {c})"), &parts)
            }
            14 => {
                let value = self.ty();
                holding(
                    format!("DeviceOption<{}>", value.rust),
                    [&leaf("u8", 1, 1), &value],
                )
            }
            15 => {
                let value = self.ty();
                Type {
                    rust: format!("Wrapping<{}>", value.rust),
                    ..value
                }
            }
            16 => {
                let (rust, bytes, align) = self.pick(&IGNORED);
                leaf(format!("HostOnly<{rust}>"), bytes, align)
            }
            _ => leaf(number, size, size),
        }
    }

    fn fields(&mut self, counts: Range<usize>) -> Vec<Field> {
        let count = self.rng.usize(counts);
        let field = |_| {
            let (rust, bytes, align) = self.pick(&IGNORED);
            let ignored = self.rng.u8(..7) == 0;
            Field {
                ty: if ignored {
                    leaf(rust, bytes, align)
                } else {
                    self.ty()
                },
                ignored,
            }
        };
        (0..count).map(field).collect()
    }

    fn shape(&mut self, name: String) -> Shape {
        let align = (self.rng.u8(..6) == 0).then(|| 1 << self.rng.u8(..7));
        let (mut repr, body) = self.body(align);
        let mut ty = body.bounds(name);
        let can_be_packed = !ty.aligned && repr == "C" && !matches!(body, Body::Enum { .. });
        if let Some(align) = align {
            repr += &format!(", align({align})");
            ty.bytes += align;
            ty.align = ty.align.max(align);
            ty.aligned = true;
        } else if can_be_packed && self.rng.u8(..3) == 0 {
            repr += &format!(", packed({})", 1 << self.rng.u8(..4));
        }
        Shape { ty, repr, body }
    }

    /// Chooses a `repr` and a body for a type that will also have `repr(align)`, if that is given.
    fn body(&mut self, align: Option<usize>) -> (String, Body) {
        match self.rng.u8(..12) {
            0..3 => self.enumeration(align),
            3 => ("C".into(), self.union(align)),
            4 if align.is_none() => {
                let fields = self.fields(1..2);
                let named = false;
                ("transparent".into(), Body::Struct { fields, named })
            }
            _ => {
                let fields = self.fields(1..8);
                let named = self.rng.bool();
                ("C".into(), Body::Struct { fields, named })
            }
        }
    }

    /// Every field of a union must fill it, so each is an array of the same size.
    fn union(&mut self, align: Option<usize>) -> Body {
        let bytes = (8 * self.rng.usize(1..4)).next_multiple_of(align.unwrap_or(1));
        let count = self.rng.usize(1..4);
        let field = |_| {
            let (number, _, size) = self.pick(&NUMBERS);
            Field {
                ty: leaf(format!("[{number}; {}]", bytes / size), bytes, size),
                ignored: false,
            }
        };
        Body::Union((0..count).map(field).collect())
    }

    fn enumeration(&mut self, align: Option<usize>) -> (String, Body) {
        let (tag, tag_size) = self.pick(&TAGS);
        let has_fields = self.rng.u8(..4) > 0;
        let is_signed = tag.starts_with('i');
        let mut value = self.rng.i128(if is_signed { -100..0 } else { 0..100 });
        let mut variants = Vec::new();
        for _ in 0..self.rng.usize(1..5) {
            let fields = if has_fields {
                self.fields(0..4)
            } else {
                Vec::new()
            };
            variants.push(Variant { value, fields });
            value += self.pick(&[1, 1, 7]);
        }
        let is_fieldless = variants.iter().all(|variant| variant.fields.is_empty());
        let prefers_c = self.rng.bool();
        let repr = match (is_fieldless, tag) {
            (true, "i32") if prefers_c => "C".into(),
            (false, _) if prefers_c => format!("C, {tag}"),
            _ => tag.into(),
        };
        let bare = is_fieldless && align.is_none_or(|align| align <= tag_size);
        (
            repr,
            Body::Enum {
                tag,
                bare,
                variants,
            },
        )
    }
}
