//! Rewrites a twin as a person might have written it, and keeps its layout.

use fastrand::Rng;

use crate::judge::{Judge, Verdict};
use crate::signature::{Content, INTEGERS, LEAVES, NUMBERS, Signature, Type, one_in, pick};
use crate::twin::{
    Constant, EnumForm, Group, GroupKind, InHeader, KernelForm, Member, Node, Spelling, Twin,
};

/// How many random places are tried for a disguise, before it is given up.
const MAX_ATTEMPTS: usize = 8;

/// A name, and a function that makes an edit at a random place. The function returns `None` if the
/// place does not allow the edit.
type Disguise = (&'static str, Edit);
type Edit = fn(&mut Twin, &Signature, &mut Rng) -> Option<()>;

const DISGUISES: [Disguise; 15] = [
    ("renamed member", rename_member),
    ("renamed parameter", rename_parameter),
    ("renamed type", rename_type),
    ("member from a macro", spell_by_macro),
    ("kernel from a macro or header", move_kernel),
    ("anonymous struct", anonymous_struct),
    ("anonymous union", anonymous_union),
    ("further variant", further_variant),
    ("ignored field under another name", rename_ignored),
    ("ignored field in padding", omit_ignored),
    ("aligned member", align_member),
    ("form of an enum", reform_enum),
    ("prefix of an enum", prefix_enum),
    ("constants of an enum", vary_constants),
    ("followed pointers", follow_pointers),
];
const CUDA_DISGUISES: [Disguise; 5] = [
    ("bit-fields", bit_fields),
    ("bit-fields", bit_fields),
    ("private member", make_private),
    ("base class", base_class),
    ("constructor", add_constructor),
];

/// Returns `plain` and then each of its successive disguises, with the name of the step.
pub fn steps(signature: &Signature, plain: Twin, rng: &mut Rng) -> Vec<(&'static str, Twin)> {
    let is_same = |twin: &Twin| Judge { signature, twin }.kernel() == Verdict::Same;
    assert!(is_same(&plain), "signature {}", signature.number);
    let mut all = DISGUISES.to_vec();
    if plain.is_cuda() {
        all.extend(CUDA_DISGUISES);
    }
    let mut steps = vec![("plain", plain)];
    for _ in 0..rng.usize(4..32) {
        let &(name, edit) = pick(rng, &all);
        let attempt = |_| {
            let mut twin = steps.last().unwrap().1.clone();
            edit(&mut twin, signature, rng)?;
            is_same(&twin).then_some(twin)
        };
        let disguised = (0..MAX_ATTEMPTS).find_map(attempt);
        steps.extend(disguised.map(|twin| (name, twin)));
    }
    steps
}

/// The words of a name in snake case or camel case, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() {
            spaced.push('_');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split('_').filter(|word| !word.is_empty());
    words.map(String::from).collect()
}

/// `name` with other case and underscores.
fn restyle(name: &str, rng: &mut Rng) -> String {
    let words = words(name);
    let capital = |word: &String| word[..1].to_uppercase() + &word[1..];
    match rng.u8(..8) {
        0..3 => words[0].clone() + &words[1..].iter().map(capital).collect::<String>(),
        3 => words.iter().map(capital).collect(),
        4 => words.join("_").to_uppercase(),
        5 => words.join("_") + "_",
        6 => format!("_{}", words.join("_")),
        _ => words.concat(),
    }
}

fn rename_member(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let member = twin.any_member(rng)?;
    // Another style could give two members one name, if their names differ only in underscores.
    (member.origin.as_ref() == Some(&member.name) && member.bits.is_none()).then_some(())?;
    let name = restyle(&member.name, rng);
    let old = std::mem::replace(&mut member.name, name.clone());
    let has_one = |index| {
        let places = twin
            .place(index)
            .map(|placed| placed.places)
            .unwrap_or_default();
        places
            .iter()
            .filter(|place| place.member.name == name)
            .count()
            <= 1
    };
    (name != old && (0..twin.records.len()).all(has_one)).then_some(())
}

fn rename_parameter(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    let at = rng.usize(..twin.parameters.len());
    twin.parameters[at].name = match one_in(rng, 4) {
        true => twin.invent_name(rng),
        false => restyle(&signature.parameters[at].name, rng),
    };
    Some(())
}

fn rename_type(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    let at = rng.usize(..twin.records.len());
    let record = &mut twin.records[at];
    record.name = words(&signature.records[at].name).join("_") + *pick(rng, &["_t", "_s"]);
    record.is_typedef = rng.bool();
    Some(())
}

fn spell_by_macro(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    use Spelling::{Defined, Macro, Pasted};
    twin.any_member(rng)?.spelling = *pick(rng, &[Macro, Pasted, Pasted, Defined]);
    Some(())
}

fn move_kernel(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    use KernelForm::{Macro, Pasted, Plain, Prototyped};
    twin.kernel = *pick(rng, &[Plain, Prototyped, Macro, Pasted]);
    twin.in_header = *pick(rng, &[InHeader::Nothing, InHeader::Types, InHeader::All]);
    Some(())
}

fn follow_pointers(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    twin.follows_pointers = rng.bool();
    Some(())
}

fn anonymous_struct(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let group = twin.any_group(rng);
    let start = group.any_index(rng)?;
    let end = rng.usize(start + 1..=group.nodes.len());
    group.wrap(start..end, GroupKind::Struct);
    Some(())
}

/// A member of up to 16 bytes, or an anonymous struct of two numbers.
fn variant(twin: &mut Twin, rng: &mut Rng) -> Node {
    if one_in(rng, 5) {
        let number = |_| Node::Member(twin.invent_member(Type::Leaf(pick(rng, NUMBERS)), rng));
        return Node::Group(Group::new(GroupKind::Struct, (0..2).map(number).collect()));
    }
    let size = *pick(rng, &[1, 2, 2, 3, 4, 4, 4, 6, 8, 8, 12, 16]);
    let ty = Type::filling(rng, &LEAVES, size);
    Node::Member(twin.invent_member(ty, rng))
}

/// Puts a node in an anonymous union, beside a variant that Rust does not have.
pub fn anonymous_union(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let variant = variant(twin, rng);
    let group = twin.any_group(rng);
    let at = group.any_index(rng)?;
    let union = group.wrap(at..at + 1, GroupKind::Union);
    union.insert_anywhere(variant, rng);
    Some(())
}

fn further_variant(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let variant = variant(twin, rng);
    let group = twin.any_group(rng);
    (group.kind == GroupKind::Union).then(|| group.insert_anywhere(variant, rng))
}

/// The index of a record, and the name of one of its ignored fields.
fn any_ignored<'a>(signature: &'a Signature, rng: &mut Rng) -> Option<(usize, &'a String)> {
    let index = rng.usize(..signature.records.len());
    let fields = signature.records[index].fields.iter();
    let ignored = fields.filter(|field| matches!(field.content, Content::Ignored(_)));
    Some((index, &rng.choice(ignored.collect::<Vec<_>>())?.name))
}

/// The group under `group` that holds the member for the field `name`, and the member's index.
fn find<'a>(group: &'a mut Group, name: &String) -> Option<(&'a mut Group, usize)> {
    let is_it = |node: &Node| matches!(node, Node::Member(it) if it.origin.as_ref() == Some(name));
    if let Some(at) = group.nodes.iter().position(is_it) {
        return Some((group, at));
    }
    group.nodes.iter_mut().find_map(|node| match node {
        Node::Group(inner) => find(inner, name),
        Node::Member(_) => None,
    })
}

fn rename_ignored(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    let (index, field) = any_ignored(signature, rng)?;
    let name = twin.invent_name(rng);
    let (group, at) = find(&mut twin.records[index].body, field)?;
    if let Node::Member(member) = &mut group.nodes[at] {
        member.name = name;
    }
    Some(())
}

/// Removes the member of an ignored field. The next member may get an alignment to keep its place.
fn omit_ignored(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    let (index, field) = any_ignored(signature, rng)?;
    let (group, at) = find(&mut twin.records[index].body, field)?;
    group.nodes.remove(at);
    if let Some(Node::Member(next)) = group.nodes.get_mut(at) {
        next.stated_align = rng.bool().then(|| 2 << rng.u8(..4));
    }
    Some(())
}

pub fn align_member(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    twin.any_member(rng)?.stated_align = Some(2 << rng.u8(..4));
    Some(())
}

fn reform_enum(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    use EnumForm::{Macros, Pasted, Scoped, Typed};
    let is_cuda = twin.is_cuda();
    let one = rng.choice(&mut twin.enums)?;
    // OpenCL C has only enums of four bytes, and cannot list constants that `##` makes.
    one.form = match is_cuda {
        true => *pick(rng, &[Typed, Typed, Scoped, Pasted, Macros]),
        false if one.tag.size == 4 => *pick(rng, &[Typed, Typed, Macros]),
        false => Macros,
    };
    if rng.bool() {
        one.name = format!("mode_{}_t", one.name.to_lowercase());
    }
    Some(())
}

fn prefix_enum(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    let index = rng.choice(0..twin.enums.len())?;
    let rust = &signature.enums[index];
    let one = &mut twin.enums[index];
    let is_upper = rng.bool();
    let own = match is_upper {
        true => words(&rust.name).join("_").to_uppercase() + "_",
        false => format!("{}_", rust.name),
    };
    let other = if is_upper { "GFX_KIND_" } else { "k" };
    one.prefix = pick(rng, &[&own, other, ""]).to_string();
    for constant in &mut one.constants {
        if let Some(origin) = constant.origin {
            let name = &rust.variants[origin].0;
            constant.name = match is_upper {
                true => words(name).join("_").to_uppercase(),
                false => name.clone(),
            };
        }
    }
    Some(())
}

fn vary_constants(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    let name = format!("{}_{}", twin.invent_name(rng), twin.number).to_uppercase();
    let index = rng.choice(0..twin.enums.len())?;
    let one = &mut twin.enums[index];
    let shared = one
        .constants
        .iter()
        .filter(|it| it.origin.is_some())
        .count();
    match rng.u8(..4) {
        0 => rng.shuffle(&mut one.constants),
        1 => one.constants.push(Constant {
            name: name.trim_start_matches('_').into(),
            value: rng.i64(100..120),
            origin: None,
        }),
        // It takes two constants to tell a family from a coincidence.
        2 if shared > 2 => drop(one.constants.remove(rng.usize(..one.constants.len()))),
        _ => {
            let variant = &pick(rng, &signature.enums[index].variants).0;
            let name = format!("MAX_{}", words(variant).join("_").to_uppercase());
            one.decoy = Some((name, rng.i64(128..256)));
        }
    }
    Some(())
}

/// Replaces a member by bit-fields. The first may keep the name, and the last may have none.
fn bit_fields(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    let index = rng.usize(..twin.records.len());
    let &(_, field) = pick(rng, &signature.records[index].flatten());
    let Content::Sent(ty) = &field.content else {
        return None;
    };
    let unit = match ty {
        Type::Leaf(leaf) if !one_in(rng, 4) => *leaf,
        _ => pick(rng, INTEGERS),
    };
    // Each element of an array must lie over a bit-field.
    let least = 8 * (field.size - signature.measure(ty.element()).0) + 1;
    let mut left = rng.usize(least..=8 * field.size);
    let spare = 8 * field.size - left;
    let mut run = Vec::new();
    while left > 0 && run.len() < 6 {
        // NVRTC describes a bit-field that is as wide as its type as an ordinary member.
        let width = left.min(rng.usize(1..8 * unit.size));
        left -= width;
        run.push(Member {
            origin: Some(field.name.clone()),
            bits: Some(width),
            ..twin.invent_member(Type::Leaf(unit), rng)
        });
    }
    if rng.bool() {
        run[0].name = field.name.clone();
    }
    if rng.bool() {
        run.push(Member {
            bits: Some(*pick(rng, &[0, spare])),
            ..Member::new(String::new(), None, Type::Leaf(unit))
        });
    }
    let (group, at) = find(&mut twin.records[index].body, &field.name)?;
    let is_whole = matches!(&group.nodes[at], Node::Member(member) if member.bits.is_none());
    group
        .nodes
        .splice(at..=at, run.into_iter().map(Node::Member));
    (is_whole && left == 0).then_some(())
}

fn make_private(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let group = twin.any_group(rng);
    let start = group.any_index(rng)?;
    for node in group.nodes[start..].iter_mut().take(rng.usize(1..6)) {
        if let Node::Member(member) = node {
            member.is_private = true;
        }
    }
    Some(())
}

/// Moves some nodes into a new base class, which may be empty, and returns that class.
pub fn new_base<'a>(twin: &'a mut Twin, rng: &mut Rng) -> &'a mut Group {
    let group = twin.any_group(rng);
    let is_base = |node: &&Node| matches!(node, Node::Group(it) if it.kind == GroupKind::Base);
    let start = rng.usize(..=group.nodes.iter().take_while(is_base).count());
    let end = rng.usize(start..=group.nodes.len());
    let base = group.wrap(start..end, GroupKind::Base);
    base.is_private = one_in(rng, 4);
    base
}

fn base_class(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    new_base(twin, rng);
    Some(())
}

/// Only the root gets a constructor, as an anonymous struct may hold no type that has one.
fn add_constructor(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    twin.records.last_mut()?.has_constructor = rng.bool();
    Some(())
}
