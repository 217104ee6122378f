//! Chooses types at random.

use std::ops::Range;

use fastrand::Rng;

/// Keeps a functor within the 1,024 bytes that every device takes by value.
const MAX_BYTES: usize = 640;
/// Keeps the kernels quick to build.
const MAX_READS: usize = 24;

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
const OTHERS: [(&str, usize); 6] = [
    ("bool", 1),
    ("f16", 2),
    ("bf16", 2),
    ("char", 4),
    ("usize", 8),
    ("NonZero<u16>", 2),
];
const IGNORED: [(&str, usize, usize); 5] = [
    ("String", 24, 8),
    ("u8", 1, 1),
    ("[u16; 3]", 6, 2),
    ("u128", 16, 16),
    ("Option<Box<u8>>", 8, 8),
];

/// A type as a field can name it, and what the generator must know to stay within its limits.
#[derive(Clone)]
pub struct Type {
    pub rust: String,
    /// No less than its size.
    bytes: usize,
    align: usize,
    /// The statements that a kernel takes to read it.
    reads: usize,
    /// Whether it holds a `repr(align)` type, which Rust keeps out of packed structs.
    aligned: bool,
}

pub struct Field {
    pub ty: Type,
    pub ignored: bool,
}

pub enum Body {
    Struct {
        fields: Vec<Field>,
        named: bool,
    },
    Union(Vec<Field>),
    /// `bare` says that C sees only an integer.
    Enum {
        tag: &'static str,
        bare: bool,
        variants: Vec<(i128, Vec<Field>)>,
    },
}

pub struct Shape {
    pub ty: Type,
    pub repr: String,
    pub body: Body,
}

/// Types called `L<number>`. Each may hold those before it.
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

fn leaf(rust: impl Into<String>, bytes: usize, align: usize) -> Type {
    Type {
        rust: rust.into(),
        bytes,
        align,
        reads: 1,
        aligned: false,
    }
}

/// A type that holds all of `parts`, in any order.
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

struct Chooser<'a> {
    rng: &'a mut Rng,
    shapes: Vec<Shape>,
}

impl Chooser<'_> {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn ty(&mut self) -> Type {
        let (number, vector, size) = self.pick(&NUMBERS);
        match self.rng.u8(..24) {
            0..2 => {
                let (rust, size) = self.pick(&OTHERS);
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
                holding(
                    format!("({}, {}, {})", parts[0].rust, parts[1].rust, parts[2].rust),
                    &parts,
                )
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
        let (mut repr, body) = match self.rng.u8(..12) {
            0..3 => self.enumeration(align),
            3 => ("C".into(), self.union(align)),
            4 if align.is_none() => (
                "transparent".into(),
                Body::Struct {
                    fields: self.fields(1..2),
                    named: false,
                },
            ),
            _ => (
                "C".into(),
                Body::Struct {
                    fields: self.fields(1..8),
                    named: self.rng.bool(),
                },
            ),
        };
        let tag = leaf("", 8, 8);
        let mut ty = match &body {
            Body::Struct { fields, .. } | Body::Union(fields) => {
                holding(name, fields.iter().map(|field| &field.ty))
            }
            Body::Enum { variants, .. } => {
                let fields = variants.iter().flat_map(|(_, fields)| fields);
                holding(name, fields.map(|field| &field.ty).chain([&tag]))
            }
        };
        if let Some(align) = align {
            repr += &format!(", align({align})");
            ty = Type {
                bytes: ty.bytes + align,
                align: ty.align.max(align),
                aligned: true,
                ..ty
            };
        } else if !ty.aligned
            && repr == "C"
            && !matches!(body, Body::Enum { .. })
            && self.rng.u8(..3) == 0
        {
            repr += &format!(", packed({})", 1 << self.rng.u8(..4));
        }
        Shape { ty, repr, body }
    }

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
        let (tag, size) = self.pick(&[
            ("u8", 1),
            ("u8", 1),
            ("i8", 1),
            ("u16", 2),
            ("i32", 4),
            ("u32", 4),
            ("i64", 8),
        ]);
        let has_fields = self.rng.u8(..4) > 0;
        let mut value = self.rng.i128(if tag.starts_with('i') {
            -100..0
        } else {
            0..100
        });
        let mut variants = Vec::new();
        for _ in 0..self.rng.usize(1..5) {
            variants.push((
                value,
                if has_fields {
                    self.fields(0..4)
                } else {
                    Vec::new()
                },
            ));
            value += self.pick(&[1, 1, 7]);
        }
        let is_fieldless = variants.iter().all(|(_, fields)| fields.is_empty());
        let repr = match (is_fieldless, tag, self.rng.bool()) {
            (true, "i32", true) => "C".into(),
            (false, _, true) => format!("C, {tag}"),
            _ => tag.into(),
        };
        (
            repr,
            Body::Enum {
                tag,
                bare: is_fieldless && align.is_none_or(|align| align <= size),
                variants,
            },
        )
    }
}
