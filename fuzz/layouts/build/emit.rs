//! Writes shapes as Rust: the type, and a `Probe` impl that knows nothing of devcopy's description.

use crate::shape::{Body, Field, Shape};

/// Field names in Rust and, by the documented renaming, in C.
const NAMES: [(&str, &str); 7] = [
    ("a", "a"),
    ("local", "local_"),
    ("x", "x"),
    ("r#type", "type"),
    ("class", "class_"),
    ("tag", "tag"),
    ("z", "z"),
];

/// The types, and one enum of them all that a single kernel can take.
pub fn batch(shapes: &[Shape]) -> String {
    let names: Vec<_> = shapes.iter().map(|shape| shape.ty.rust.as_str()).collect();
    shapes.iter().map(item).collect::<String>() + &format!("batch!({});\n", names.join(" "))
}

/// Joins `each(field, Rust name, C name, position)` over the fields.
fn join(
    fields: &[Field],
    named: bool,
    each: impl Fn(&Field, &str, &str, usize) -> String,
) -> String {
    let one = |(at, field): (usize, _)| match named {
        true => each(field, NAMES[at].0, NAMES[at].1, at),
        false => each(field, &format!("{at}"), &format!("_{at}"), at),
    };
    fields.iter().enumerate().map(one).collect()
}

fn sent(field: &Field, code: String) -> String {
    if field.ignored { String::new() } else { code }
}

fn declare(fields: &[Field], named: bool) -> String {
    let list = join(fields, named, |field, rust, _, _| {
        let attribute = if field.ignored {
            "#[device_ignore] "
        } else {
            ""
        };
        let label = if named {
            format!("{rust}: ")
        } else {
            String::new()
        };
        format!("{attribute}{label}{}, ", field.ty.rust)
    });
    if named {
        format!(" {{ {list}}}")
    } else {
        format!("({list})")
    }
}

fn random(fields: &[Field], named: bool) -> String {
    join(fields, named, |field, rust, _, _| {
        format!(
            "{rust}: {}::random(rng), ",
            if field.ignored { "Secret" } else { "Probe" }
        )
    })
}

/// `path` is the C that goes between the owner and a field's name.
fn read(fields: &[Field], named: bool, path: &str) -> String {
    join(fields, named, |field, _, c, _| {
        sent(
            field,
            format!("c.read::<{}>(x, \"{path}{c}\"); ", field.ty.rust),
        )
    })
}

fn leaves(fields: &[Field], named: bool, offset_of: &str, name: &str) -> String {
    join(fields, named, |field, rust, _, _| {
        sent(
            field,
            format!(
                "unsafe {{ out.place(&raw const self.{rust}, at + {offset_of}!({name}, {rust})) }}; "
            ),
        )
    })
}

fn item(Shape { ty, repr, body }: &Shape) -> String {
    let name = &ty.rust;
    let (item, random, leaves, read) = match body {
        Body::Struct { fields, named } => (
            format!(
                "struct {name}{}{}",
                declare(fields, *named),
                if *named { "" } else { ";" }
            ),
            format!("Self {{ {}}}", random(fields, *named)),
            leaves(fields, *named, "offset_of", name),
            match repr.as_str() {
                "transparent" => sent(
                    &fields[0],
                    format!("c.read::<{}>(x, \"\");", fields[0].ty.rust),
                ),
                _ => read(fields, *named, "."),
            },
        ),
        Body::Union(fields) => (
            format!("union {name}{}", declare(fields, true)),
            format!("Self {{ {}}}", random(&fields[..1], true)),
            leaves(fields, true, "offset_of_union", name),
            read(fields, true, "."),
        ),
        Body::Enum {
            tag,
            bare,
            variants,
        } => enumeration(name, tag, *bare, variants),
    };
    format!(
        "#[derive(DeviceCopy, Unpack)] #[repr({repr})] {item}
impl Probe for {name} {{
    fn random(rng: &mut Rng) -> Self {{ {random} }}
    fn leaves(&self, at: usize, out: &mut Leaves) {{ {leaves} }}
    fn read(x: &str, c: &mut Reader) {{ {read} }}
}}\n"
    )
}

fn enumeration(
    name: &str,
    tag: &str,
    bare: bool,
    variants: &[(i128, Vec<Field>)],
) -> (String, String, String, String) {
    let mut items = String::new();
    let mut randoms = String::new();
    let mut leaves = String::new();
    let member = if bare { "" } else { ".tag" };
    let mut reads = format!("c.read::<{tag}>(x, \"{member}\"); ");
    let mut implied = 0;
    for (at, (value, fields)) in variants.iter().enumerate() {
        let named = at % 2 == 1;
        let list = if fields.is_empty() {
            String::new()
        } else {
            declare(fields, named)
        };
        items += &if *value == implied {
            format!("V{at}{list}, ")
        } else {
            format!("V{at}{list} = {value}, ")
        };
        implied = value + 1;
        randoms += &format!("{at} => Self::V{at} {{ {}}}, ", random(fields, named));
        let bound = join(fields, named, |_, rust, _, position| {
            format!("{rust}: f{position}, ")
        });
        let parts = join(fields, named, |field, _, _, position| {
            sent(field, format!("out.part(self, f{position}, at); "))
        });
        leaves +=
            &format!("Self::V{at} {{ {bound}}} => {{ ({value}_{tag}).leaves(at, out); {parts}}} ");
        let inside = read(fields, named, &format!(".V{at}."));
        reads += &format!("c.when(x, \"{member} == {name}_V{at}\", &|c| {{ {inside}}}); ");
    }
    (
        format!("enum {name} {{ {items}}}"),
        format!(
            "match rng.usize(..{}) {{ {randoms}_ => unreachable!() }}",
            variants.len()
        ),
        format!("match self {{ {leaves}}}"),
        reads,
    )
}
