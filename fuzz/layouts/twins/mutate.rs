//! Makes one change to a twin, after which it certainly differs from its signature.

use fastrand::Rng;

use crate::disguise::{align_member, anonymous_union, new_base};
use crate::judge::Judge;
use crate::judge::Verdict::{self, Differs, InPadding};
use crate::signature::{INTEGERS, LEAVES, Signature, Type, one_in, pick};
use crate::twin::{Member, Node, Twin};

/// How many random places are tried for a mutation, before another is drawn.
const MAX_ATTEMPTS: usize = 40;

/// A name, the verdict that the result must get, and a function that makes an edit at a random
/// place. The function returns `None` if the place does not allow the edit.
type Mutation = (&'static str, Verdict, Edit);
type Edit = fn(&mut Twin, &Signature, &mut Rng) -> Option<()>;

const MUTATIONS: [Mutation; 18] = [
    ("swapped members", Differs, swap_members),
    ("retyped member", Differs, retype_member),
    ("inserted member", Differs, insert_member),
    ("removed member", Differs, remove_member),
    ("packed struct", Differs, pack),
    ("aligned struct", Differs, align_record),
    ("aligned member", Differs, align_member),
    ("member with another name", Differs, rename_member),
    ("member in padding", InPadding, insert_member),
    (
        "union that reaches into padding",
        InPadding,
        anonymous_union,
    ),
    ("array of another length", Differs, resize_array),
    ("swapped constants", Differs, swap_constants),
    ("changed constant", Differs, change_constant),
    ("swapped parameters", Differs, swap_parameters),
    ("swapped parameters", Differs, swap_parameters),
    ("parameter without its c_name", Differs, rename_parameter),
    ("retyped parameter", Differs, retype_parameter),
    ("removed parameter", Differs, remove_parameter),
];
const CUDA_MUTATIONS: [Mutation; 4] = [
    ("private member in padding", InPadding, insert_private),
    ("member of a base in padding", InPadding, insert_in_base),
    ("bit-field in padding", InPadding, insert_bit_field),
    ("moved bit-field", Differs, move_bit_field),
];

/// Returns the name of a random mutation, and `twin` after it.
pub fn mutant(signature: &Signature, twin: &Twin, rng: &mut Rng) -> (&'static str, Twin) {
    let mut all = MUTATIONS.to_vec();
    if twin.is_cuda() {
        all.extend(CUDA_MUTATIONS);
    }
    // A parameter can always be removed, so this loop ends.
    loop {
        let &(name, verdict, edit) = pick(rng, &all);
        for _ in 0..MAX_ATTEMPTS {
            let mut mutant = twin.clone();
            let is_edited = edit(&mut mutant, signature, rng).is_some();
            let judge = Judge {
                signature,
                twin: &mutant,
            };
            if is_edited && judge.kernel() == verdict {
                return (name, mutant);
            }
        }
    }
}

fn swap_members(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let group = twin.any_group(rng);
    let one = group.any_index(rng)?;
    let other = group.any_index(rng)?;
    group.nodes.swap(one, other);
    Some(())
}

/// Gives `ty`, or its elements, another type. Most often the new type has the same size.
fn retype(ty: &mut Type, signature: &Signature, rng: &mut Rng) -> Option<()> {
    if let Type::Array(element, _) = ty {
        return retype(element, signature, rng);
    }
    let size = signature.measure(ty).0;
    let takes_any = one_in(rng, 8);
    let leaves = LEAVES.iter().filter(|leaf| takes_any || leaf.size == size);
    *ty = Type::Leaf(rng.choice(leaves.collect::<Vec<_>>())?);
    Some(())
}

fn retype_member(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    retype(&mut twin.any_member(rng)?.ty, signature, rng)
}

fn resize_array(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let Type::Array(_, len) = &mut twin.any_member(rng)?.ty else {
        return None;
    };
    *len = rng.usize((*len - 1).max(1)..=*len + 1);
    Some(())
}

/// A member that is small enough to fit in padding.
fn small_member(twin: &mut Twin, rng: &mut Rng) -> Member {
    let size = *pick(rng, &[1, 1, 2, 3, 4]);
    let ty = Type::filling(rng, &LEAVES, size);
    twin.invent_member(ty, rng)
}

fn insert_member(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let member = small_member(twin, rng);
    twin.any_group(rng)
        .insert_anywhere(Node::Member(member), rng);
    Some(())
}

fn insert_private(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let mut member = small_member(twin, rng);
    member.is_private = true;
    twin.any_group(rng)
        .insert_anywhere(Node::Member(member), rng);
    Some(())
}

fn insert_in_base(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let mut member = small_member(twin, rng);
    member.is_private = one_in(rng, 3);
    new_base(twin, rng).insert_anywhere(Node::Member(member), rng);
    Some(())
}

fn insert_bit_field(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let mut member = twin.invent_member(Type::Leaf(pick(rng, INTEGERS)), rng);
    member.bits = Some(rng.usize(1..12));
    twin.any_group(rng)
        .insert_anywhere(Node::Member(member), rng);
    Some(())
}

/// Exchanges two neighbouring bit-fields.
fn move_bit_field(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let group = twin.any_group(rng);
    let at = group.any_index(rng)?;
    let pair = group.nodes.get_mut(at..at + 2)?;
    let is_bit_field = |node: &Node| matches!(node, Node::Member(it) if it.bits.is_some());
    pair.iter().all(is_bit_field).then(|| pair.reverse())
}

fn remove_member(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let group = twin.any_group(rng);
    let at = group.any_index(rng)?;
    group.nodes.remove(at);
    Some(())
}

fn pack(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    twin.any_record(rng).is_packed ^= true;
    Some(())
}

fn align_record(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    twin.any_record(rng).stated_align = (!one_in(rng, 4)).then(|| 2 << rng.u8(..5));
    Some(())
}

/// A member whose field has a `c_name` gets the field's Rust name, which must no longer count.
fn rename_member(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let invented = twin.invent_name(rng);
    let member = twin.any_member(rng)?;
    member.name = member
        .name
        .strip_prefix("m_")
        .map_or(invented, String::from);
    Some(())
}

fn swap_constants(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let constants = &mut rng.choice(&mut twin.enums)?.constants;
    let indices = [(); 2].map(|()| rng.usize(..constants.len()));
    let [one, other] = constants.get_disjoint_mut(indices).ok()?;
    std::mem::swap(&mut one.value, &mut other.value);
    Some(())
}

fn change_constant(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let constants = &mut rng.choice(&mut twin.enums)?.constants;
    rng.choice(constants)?.value += pick(rng, &[1, 1, 2, 64]);
    Some(())
}

/// Exchanges two parameters. Most often they have one type, so that only their names differ.
fn swap_parameters(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let indices = [(); 2].map(|()| rng.usize(..twin.parameters.len()));
    let [one, other] = twin.parameters.get_disjoint_mut(indices).ok()?;
    (one.ty == other.ty || one_in(rng, 16)).then(|| std::mem::swap(one, other))
}

fn rename_parameter(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    let invented = twin.invent_name(rng);
    let parameter = rng.choice(&mut twin.parameters)?;
    let rust_name = parameter.name.strip_prefix("m_")?.to_string();
    parameter.name = if rng.bool() { rust_name } else { invented };
    Some(())
}

fn retype_parameter(twin: &mut Twin, signature: &Signature, rng: &mut Rng) -> Option<()> {
    retype(&mut rng.choice(&mut twin.parameters)?.ty, signature, rng)
}

fn remove_parameter(twin: &mut Twin, _: &Signature, rng: &mut Rng) -> Option<()> {
    twin.parameters.remove(rng.usize(..twin.parameters.len()));
    Some(())
}
