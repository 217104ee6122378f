//! Writes each shape as Rust source: the type, and an impl of `Probe` for it.
//!
//! The impl makes no use of devcopy's description, so it is an independent account of the layout.

use crate::shape::{Body, Field, Shape, Variant};

/// The names of fields in Rust, and the names that the documented rules give them in C.
const NAMES: [(&str, &str); 7] = [
    ("a", "a"),
    ("local", "local_"),
    ("x", "x"),
    ("r#type", "type"),
    ("class", "class_"),
    ("tag", "tag"),
    ("z", "z"),
];

/// Writes the types, and then a call of `batch!`, which wraps them in one enum for the kernel.
pub fn batch(shapes: &[Shape]) -> String {
    let names: Vec<_> = shapes.iter().map(|shape| shape.ty.rust.as_str()).collect();
    let items: String = shapes.iter().map(item).collect();
    format!("{items}batch!({});\n", names.join(" "))
}

/// The pieces of source that differ between structs, unions and enums.
struct Pieces {
    /// The type's definition, without its attributes.
    definition: String,
    /// The bodies of the three methods of `Probe`.
    random: String,
    leaves: String,
    read: String,
}

fn item(shape: &Shape) -> String {
    let name = &shape.ty.rust;
    let repr = &shape.repr;
    let Pieces {
        definition,
        random,
        leaves,
        read,
    } = match &shape.body {
        Body::Struct { fields, named } => struct_pieces(name, repr, Fields::new(fields, *named)),
        Body::Union(fields) => union_pieces(name, fields),
        Body::Enum {
            tag,
            bare,
            variants,
        } => enum_pieces(name, tag, *bare, variants),
    };
    format!(
        "#[derive(DeviceCopy, Unpack)] #[repr({repr})] {definition}
impl Probe for {name} {{
    fn random(rng: &mut Rng) -> Self {{ {random} }}
    fn leaves(&self, at: usize, out: &mut Leaves) {{ {leaves} }}
    fn read(x: &str, c: &mut Reader) {{ {read} }}
}}\n"
    )
}

fn struct_pieces(name: &str, repr: &str, fields: Fields<'_>) -> Pieces {
    let semicolon = if fields.named { "" } else { ";" };
    let read = match repr {
        // In C, a transparent wrapper is its field.
        "transparent" => fields.join_sent(|field| format!("c.read::<{}>(x, \"\");", field.ty)),
        _ => fields.read("."),
    };
    Pieces {
        definition: format!("struct {name}{}{semicolon}", fields.declare()),
        random: format!("Self {{ {}}}", fields.random()),
        leaves: fields.leaves("offset_of", name),
        read,
    }
}

fn union_pieces(name: &str, fields: &[Field]) -> Pieces {
    let first = Fields::new(&fields[..1], true);
    let all = Fields::new(fields, true);
    Pieces {
        definition: format!("union {name}{}", all.declare()),
        random: format!("Self {{ {}}}", first.random()),
        leaves: all.leaves("offset_of_union", name),
        read: all.read("."),
    }
}

/// `bare` says that C sees only the tag, and no struct around it.
fn enum_pieces(name: &str, tag: &str, bare: bool, variants: &[Variant]) -> Pieces {
    let tag_member = if bare { "" } else { ".tag" };
    let mut declarations = String::new();
    let mut random_arms = String::new();
    let mut leaf_arms = String::new();
    let mut read = format!("c.read::<{tag}>(x, \"{tag_member}\"); ");
    let mut implied_value = 0;
    for (index, Variant { value, fields }) in variants.iter().enumerate() {
        let variant = format!("V{index}");
        let is_unit = fields.is_empty();
        let fields = Fields::new(fields, index % 2 == 1);

        declarations += &variant;
        if !is_unit {
            declarations += &fields.declare();
        }
        if *value != implied_value {
            declarations += &format!(" = {value}");
        }
        declarations += ", ";
        implied_value = value + 1;

        random_arms += &format!("{index} => Self::{variant} {{ {}}}, ", fields.random());

        let bindings = fields.join(|field| format!("{}: f{}, ", field.rust_name, field.index));
        let parts = fields.join_sent(|field| format!("out.part(self, f{}, at); ", field.index));
        leaf_arms += &format!(
            "Self::{variant} {{ {bindings}}} => {{ ({value}_{tag}).leaves(at, out); {parts}}} "
        );

        let is_variant = format!("{tag_member} == {name}_{variant}");
        let read_fields = fields.read(&format!(".{variant}."));
        read += &format!("c.when(x, \"{is_variant}\", &|c| {{ {read_fields}}}); ");
    }
    let count = variants.len();
    Pieces {
        definition: format!("enum {name} {{ {declarations}}}"),
        random: format!("match rng.usize(..{count}) {{ {random_arms}_ => unreachable!() }}"),
        leaves: format!("match self {{ {leaf_arms}}}"),
        read,
    }
}

/// One field, with the names that it has in the generated source.
struct NamedField<'a> {
    index: usize,
    rust_name: String,
    c_name: String,
    ty: &'a str,
    ignored: bool,
}

/// The fields of a struct, a union or a variant.
struct Fields<'a> {
    fields: Vec<NamedField<'a>>,
    /// False for the fields of a tuple struct or a tuple variant.
    named: bool,
}

impl<'a> Fields<'a> {
    fn new(fields: &'a [Field], named: bool) -> Self {
        let name = |(index, field): (usize, &'a Field)| {
            let (rust_name, c_name) = if named {
                (NAMES[index].0.into(), NAMES[index].1.into())
            } else {
                (index.to_string(), format!("_{index}"))
            };
            NamedField {
                index,
                rust_name,
                c_name,
                ty: &field.ty.rust,
                ignored: field.ignored,
            }
        };
        Self {
            fields: fields.iter().enumerate().map(name).collect(),
            named,
        }
    }

    fn join(&self, code: impl Fn(&NamedField<'a>) -> String) -> String {
        self.fields.iter().map(code).collect()
    }

    /// Joins the code for the fields that are not ignored.
    fn join_sent(&self, code: impl Fn(&NamedField<'a>) -> String) -> String {
        let sent = self.fields.iter().filter(|field| !field.ignored);
        sent.map(code).collect()
    }

    /// The fields as a type's definition lists them, with their braces or parentheses.
    fn declare(&self) -> String {
        let list = self.join(|field| {
            let attribute = if field.ignored {
                "#[device_ignore] "
            } else {
                ""
            };
            if self.named {
                format!("{attribute}{}: {}, ", field.rust_name, field.ty)
            } else {
                format!("{attribute}{}, ", field.ty)
            }
        });
        if self.named {
            format!(" {{ {list}}}")
        } else {
            format!("({list})")
        }
    }

    /// The inside of a struct expression that gives each field a random value.
    fn random(&self) -> String {
        self.join(|field| {
            let source = if field.ignored { "Secret" } else { "Probe" };
            format!("{}: {source}::random(rng), ", field.rust_name)
        })
    }

    /// Statements that list the scalars of each field. `offset_of` names a macro of memoffset.
    fn leaves(&self, offset_of: &str, owner: &str) -> String {
        self.join_sent(|field| {
            let name = &field.rust_name;
            let offset = format!("{offset_of}!({owner}, {name})");
            format!("unsafe {{ out.place(&raw const self.{name}, at + {offset}) }}; ")
        })
    }

    /// Statements that write the C to read each field. `path` goes between the owner and a name.
    fn read(&self, path: &str) -> String {
        self.join_sent(|field| format!("c.read::<{}>(x, \"{path}{}\"); ", field.ty, field.c_name))
    }
}
