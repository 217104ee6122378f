//! Writes twins as C source.

use std::fmt;

use devcopy::Options;

use crate::signature::{Passing, Type};
use crate::twin::{
    CEnum, CParameter, CRecord, EnumForm, Group, GroupKind, InHeader, KernelForm, Member, Node,
    Spelling, Twin,
};

const DECLARE: &str = "#define DECLARE(type, declarator) type declarator\n";
const JOIN: &str = "#define JOIN(head, tail) head##tail\n";

/// All that a compiler is given.
#[derive(Default)]
pub struct Text {
    pub source: String,
    headers: Vec<(String, String)>,
    defines: Vec<(String, String)>,
}

impl Text {
    /// One source with all of `twins`, which must have different numbers.
    pub fn of<'a>(twins: impl IntoIterator<Item = &'a Twin>) -> Self {
        let mut text = Self::default();
        for twin in twins {
            text.add(twin, "", twin.kernel_text());
        }
        text
    }

    /// Adds the types of `twin`, and then `rest`. `friend` goes into the body of each class.
    pub fn add(&mut self, twin: &Twin, friend: &str, rest: String) {
        let mut writer = Writer {
            twin,
            friend,
            defines: &mut self.defines,
            types: String::new(),
            bases: 0,
        };
        twin.enums.iter().for_each(|one| writer.enumeration(one));
        twin.records.iter().for_each(|one| writer.record(one));
        let mut types = writer.types;
        for (call, definition) in [("DECLARE(", DECLARE), ("JOIN(", JOIN)] {
            if types.contains(call) || rest.contains(call) {
                types.insert_str(0, definition);
            }
        }
        let (header, rest) = match twin.in_header {
            InHeader::Nothing => (None, types + &rest),
            InHeader::Types => (Some(types), rest),
            InHeader::All => (Some(types + &rest), String::new()),
        };
        if let Some(header) = header {
            let name = format!("step{}.h", twin.number);
            self.source += &format!("#include \"{name}\"\n");
            self.headers.push((name, header));
        }
        self.source += &rest;
    }

    /// The headers and macros that the source needs.
    pub fn options(&self) -> Options {
        let mut options = Options::new();
        for (name, text) in &self.headers {
            options = options.header(name, text);
        }
        for (name, value) in &self.defines {
            options = options.define(name, value);
        }
        options
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.defines {
            writeln!(f, "// -D{name}={value}")?;
        }
        for (name, text) in &self.headers {
            write!(f, "// The header {name}:\n{text}")?;
        }
        write!(f, "// The source:\n{}", self.source)
    }
}

/// An expression that `##` makes into `name`.
fn pasted(name: &str) -> String {
    let (head, tail) = name.split_at(name.len().div_ceil(2));
    format!("JOIN({head}, {tail})")
}

fn keyword(group: &Group) -> &'static str {
    match group.kind {
        GroupKind::Union => "union",
        GroupKind::Struct | GroupKind::Base => "struct",
    }
}

impl Twin {
    pub fn kernel_name(&self) -> String {
        format!("step{}", self.number)
    }

    /// The name of `ty`, or of its elements.
    pub fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Leaf(leaf) if self.is_cuda() => leaf.cuda.into(),
            Type::Leaf(leaf) => leaf.opencl.into(),
            Type::Array(element, _) => self.type_name(element),
            Type::Record(index) => match &self.records[*index] {
                record if record.is_typedef => record.name.clone(),
                record => format!("{} {}", keyword(&record.body), record.name),
            },
            Type::Enum(index) => match &self.enums[*index] {
                one if matches!(one.form, EnumForm::Beside | EnumForm::Macros) => {
                    self.type_name(&Type::Leaf(one.tag))
                }
                one => one.name.clone(),
            },
        }
    }

    fn parameter_type(&self, parameter: &CParameter) -> String {
        let ty = self.type_name(&parameter.ty);
        let space = if self.is_cuda() { "" } else { "global " };
        match parameter.passing {
            Passing::Value => format!("{ty} "),
            Passing::ConstPointer => format!("{space}const {ty} *"),
            Passing::Pointer => format!("{space}{ty} *"),
        }
    }

    fn kernel_text(&self) -> String {
        let start = match self.is_cuda() {
            true if self.number.is_multiple_of(2) => "extern \"C\" __global__ void",
            true => "__global__ void",
            false => "kernel void",
        };
        let mut types = Vec::new();
        let mut declarations = Vec::new();
        let mut body = String::new();
        for parameter in &self.parameters {
            let ty = self.parameter_type(parameter);
            let name = match self.kernel {
                KernelForm::Pasted => pasted(&parameter.name),
                _ => parameter.name.clone(),
            };
            if self.follows_pointers && parameter.passing != Passing::Value {
                let target = self.type_name(&parameter.ty);
                body += &format!(" {target} copy{} = *{name};", types.len());
            }
            declarations.push(format!("{ty}{name}"));
            types.push(ty);
        }
        let rest = format!("({}) {{{body} }}", declarations.join(", "));
        let name = self.kernel_name();
        let number = self.number;
        let define = format!("#define KERNEL{number}(name) {start}");
        match self.kernel {
            KernelForm::Plain => format!("{start} {name}{rest}\n"),
            KernelForm::Prototyped => {
                format!(
                    "{start} {name}({});\n{start} {name}{rest}\n",
                    types.join(", ")
                )
            }
            KernelForm::Macro => format!("{define} name{rest}\nKERNEL{number}({name})\n"),
            KernelForm::Pasted => format!("{define} name##{number}{rest}\nKERNEL{number}(step)\n"),
        }
    }
}

/// Writes the types of one twin.
struct Writer<'a> {
    twin: &'a Twin,
    friend: &'a str,
    defines: &'a mut Vec<(String, String)>,
    types: String,
    /// How many base classes have been named.
    bases: usize,
}

impl Writer<'_> {
    fn enumeration(&mut self, one: &CEnum) {
        if let Some((name, value)) = &one.decoy {
            self.types += &format!("enum {{ {name} = {value} }};\n");
        }
        let mut list = Vec::new();
        let mut implied = 0;
        for constant in &one.constants {
            let name = format!("{}{}", one.prefix, constant.name);
            let value = constant.value;
            let name = match one.form {
                EnumForm::Pasted => pasted(&name),
                _ => name,
            };
            list.push(match one.form {
                EnumForm::Macros => format!("#define {name} ({value})\n"),
                _ if value == implied => name,
                _ => format!("{name} = {value}"),
            });
            implied = value + 1;
        }
        let name = &one.name;
        let tag = one.tag.cuda;
        let body = list.join(", ");
        self.types += &match one.form {
            EnumForm::Macros => list.concat(),
            EnumForm::Beside => format!("enum {{ {body} }};\n"),
            EnumForm::Scoped => format!("enum class {name} : {tag} {{ {body} }};\n"),
            _ if one.tag.size == 4 => format!("typedef enum {{ {body} }} {name};\n"),
            _ => format!("enum {name} : {tag} {{ {body} }};\n"),
        };
    }

    fn aligned(&self, align: Option<usize>) -> String {
        match align {
            Some(align) if self.twin.is_cuda() => format!("__align__({align}) "),
            Some(align) => format!("__attribute__((aligned({align}))) "),
            None => String::new(),
        }
    }

    fn record(&mut self, record: &CRecord) {
        let name = &record.name;
        let (bases, mut body) = self.class(&record.body);
        if record.has_constructor {
            body += &format!("public:\n    __device__ explicit {name}(int) {{}}\n");
        }
        let head = format!(
            "{} {}",
            keyword(&record.body),
            self.aligned(record.stated_align)
        );
        let needs_tag = record.has_constructor || !bases.is_empty() || !self.friend.is_empty();
        let mut text = match record.is_typedef {
            false => format!("{head}{name} {bases}{{\n{body}}};\n"),
            true if needs_tag => format!("typedef {head}{name} {bases}{{\n{body}}} {name};\n"),
            true => format!("typedef {head}{{\n{body}}} {name};\n"),
        };
        if record.is_packed {
            text = format!("#pragma pack(push, 1)\n{text}#pragma pack(pop)\n");
        }
        self.types += &text;
    }

    /// Defines the bases of a class. Returns the class's list of bases, and its body.
    fn class(&mut self, group: &Group) -> (String, String) {
        let mut list = String::new();
        for node in &group.nodes {
            let Node::Group(base) = node else { break };
            if base.kind != GroupKind::Base {
                break;
            }
            let (bases, body) = self.class(base);
            self.bases += 1;
            let name = format!("Base{}_{}", self.twin.number, self.bases);
            self.types += &format!("struct {name} {bases}{{\n{body}}};\n");
            let separator = if list.is_empty() { ':' } else { ',' };
            let access = if base.is_private { "private " } else { "" };
            list += &format!("{separator} {access}{name} ");
        }
        (list, self.friend.to_string() + &self.body(group, 1))
    }

    fn body(&mut self, group: &Group, depth: usize) -> String {
        let indent = "    ".repeat(depth);
        let mut text = String::new();
        let mut was_private = false;
        for node in &group.nodes {
            let is_private = matches!(node, Node::Member(member) if member.is_private);
            if is_private != was_private {
                text += if is_private {
                    "private:\n"
                } else {
                    "public:\n"
                };
                was_private = is_private;
            }
            match node {
                Node::Member(member) => text += &format!("{indent}{};\n", self.member(member)),
                Node::Group(inner) if inner.kind == GroupKind::Base => {}
                Node::Group(inner) => {
                    let body = self.body(inner, depth + 1);
                    text += &format!("{indent}{} {{\n{body}{indent}}};\n", keyword(inner));
                }
            }
        }
        text
    }

    fn member(&mut self, member: &Member) -> String {
        let mut declarator = match member.spelling {
            Spelling::Plain | Spelling::Macro => member.name.clone(),
            Spelling::Pasted => pasted(&member.name),
            Spelling::Defined => {
                let name = format!("MEMBER{}", self.defines.len());
                self.defines.push((name.clone(), member.name.clone()));
                name
            }
        };
        let mut ty = &member.ty;
        while let Type::Array(element, len) = ty {
            declarator += &format!("[{len}]");
            ty = element;
        }
        if let Some(width) = member.bits {
            declarator += &format!(" : {width}");
        }
        let ty = self.aligned(member.stated_align) + &self.twin.type_name(ty);
        match member.spelling {
            Spelling::Macro => format!("DECLARE({ty}, {declarator})"),
            _ => format!("{ty} {declarator}"),
        }
    }
}
