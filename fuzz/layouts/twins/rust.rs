//! Writes a signature as Rust source.

use crate::signature::{Content, Passing, Record, Signature, Type};

/// The definitions of the signature's types, and of the signature itself as `Args<number>`.
pub fn definitions(signature: &Signature) -> String {
    let mut text = String::new();
    for one in &signature.enums {
        let variants = one.variants.iter();
        let lines = variants.map(|(name, value)| format!("    {name} = {value},\n"));
        text += &item(one.tag.rust, "enum", &one.name, lines);
    }
    for record in records(signature) {
        text += &definition(signature, record);
    }
    let lines = signature.parameters.iter().map(|parameter| {
        let ty = type_name(signature, &parameter.ty);
        let ty = match parameter.passing {
            Passing::Value => ty,
            Passing::ConstPointer => format!("Global<'static, {ty}>"),
            Passing::Pointer => format!("GlobalMut<'static, {ty}>"),
        };
        line(&c_name(&parameter.c_name), &parameter.name, &ty)
    });
    text + &item("C", "struct", &format!("Args{}", signature.number), lines)
}

/// Every record of the signature, the anonymous ones included.
pub fn records(signature: &Signature) -> Vec<&Record> {
    let mut all = Vec::new();
    for record in &signature.records {
        for field in &record.fields {
            if let Content::Anonymous(inner) = &field.content {
                all.push(inner);
            }
        }
        all.push(record);
    }
    all
}

fn definition(signature: &Signature, record: &Record) -> String {
    let repr = match record.stated_align {
        Some(align) => format!("C, align({align})"),
        None if record.is_packed => "C, packed".into(),
        None => "C".into(),
    };
    let lines = record.fields.iter().map(|field| {
        let ignore = "#[device_ignore] ".to_string();
        let (attribute, ty) = match &field.content {
            Content::Sent(ty) => (c_name(&field.c_name), type_name(signature, ty)),
            Content::Ignored(ty) => (ignore, ty.to_string()),
            Content::Padding { is_ignored } => {
                let attribute = if *is_ignored { ignore } else { String::new() };
                (attribute, format!("[u8; {}]", field.size))
            }
            Content::Anonymous(inner) => (String::new(), inner.name.clone()),
        };
        line(&attribute, &field.name, &ty)
    });
    let keyword = if record.is_union { "union" } else { "struct" };
    item(&repr, keyword, &record.name, lines)
}

fn item(repr: &str, keyword: &str, name: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.collect();
    format!("#[derive(DeviceCopy)] #[repr({repr})]\n{keyword} {name} {{\n{body}}}\n")
}

fn line(attribute: &str, name: &str, ty: &str) -> String {
    format!("    {attribute}{name}: {ty},\n")
}

fn c_name(name: &Option<String>) -> String {
    let attribute = |name| format!("#[device_copy(c_name = \"{name}\")] ");
    name.as_ref().map(attribute).unwrap_or_default()
}

fn type_name(signature: &Signature, ty: &Type) -> String {
    match ty {
        Type::Leaf(leaf) => leaf.rust.into(),
        Type::Array(element, len) => format!("[{}; {len}]", type_name(signature, element)),
        Type::Record(index) => signature.records[*index].name.clone(),
        Type::Enum(index) => signature.enums[*index].name.clone(),
    }
}
