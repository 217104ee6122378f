//! Every single change to a struct's C twin is caught.
//!
//! The layouts and the changes follow from fixed seeds. `DEVCOPY_MUTANTS=N` tries N changes of each
//! sort on each layout, instead of one sort on each.

use devcopy::layout::{Kind, Layout, Scalar};
use devcopy::vector::{Float2, Float4, Short2};
use devcopy::{Compiler, Context, DeviceCopy, Dialect, Error};

use super::{check_struct, compilers};
use crate::harness::Outcome;

tests![single_mutations_are_caught];

#[derive(DeviceCopy)]
#[repr(C)]
struct Five<A, B, C, D, E> {
    a: A,
    b: B,
    c: C,
    d: D,
    e: E,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Two<A, B> {
    p: A,
    q: B,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Cached<A, B> {
    #[device_ignore]
    before: A,
    sent: B,
    #[device_ignore]
    after: u8,
}

/// Gives each number a type.
trait Pool<const INDEX: u64> {
    type Type;
}

macro_rules! pool {
    ($($index:literal $type:ty,)*) => {$(
        impl Pool<$index> for () {
            type Type = $type;
        }
    )*};
}

pool! {
    0 u8, 1 i8, 2 u16, 3 i16, 4 u32, 5 i32, 6 u64, 7 f32, 8 f64, 9 Float2, 10 Float4, 11 Short2, 12 [u8; 3],
    13 [[f32; 2]; 3], 14 Two<u8, u32>, 15 [Two<f64, i16>; 2], 16 Two<f32, f32>, 17 Cached<u16, u64>,
    18 Two<Two<u16, u8>, [Cached<[u8; 3], f32>; 2]>,
}

/// SplitMix64.
const fn mix(seed: u64) -> u64 {
    let z = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

macro_rules! layouts {
    (@ $seed:literal: $($field:literal)*) => { Five<$(<() as Pool<{ mix(5 * $seed + $field) % 19 }>>::Type),*> };
    ($($seed:literal)*) => { [$(mutate::<layouts!(@ $seed: 0 1 2 3 4)>),*] };
}

#[derive(Clone)]
struct Member {
    c_type: String,
    declarator: String,
    is_ignored: bool,
}

#[derive(Clone)]
struct Twin {
    members: Vec<Member>,
    is_packed: bool,
}

const NUMBERS: [(Scalar, &str); 9] = [
    (Scalar::U8, "uchar"),
    (Scalar::I8, "signed char"),
    (Scalar::U16, "ushort"),
    (Scalar::I16, "short"),
    (Scalar::U32, "uint"),
    (Scalar::I32, "int"),
    (Scalar::F32, "float"),
    (Scalar::U64, "ulong"),
    (Scalar::F64, "double"),
];

/// Declares `name` as a `layout`, and adds the structs that this takes to `twins`.
fn declare(layout: &Layout, name: String, twins: &mut Vec<Twin>) -> Member {
    let number = |scalar| NUMBERS.iter().find(|(own, _)| *own == scalar).unwrap().1;
    let c_type = match layout.kind() {
        Kind::Scalar(scalar) => number(scalar).into(),
        Kind::Vector { element, lanes, .. } => format!("{}{lanes}", number(element)),
        Kind::Array { element, len } => return declare(element, format!("{name}[{len}]"), twins),
        Kind::Struct { fields, .. } => {
            let members =
                fields.iter().map(|field| declare(field.layout, field.name.into(), twins)).collect();
            twins.push(Twin { members, is_packed: false });
            format!("struct S{}", twins.len())
        }
        _ => {
            let declarator = format!("host_{name}[{}]", layout.size() / layout.align());
            return Member {
                c_type: ["uchar", "ushort"][layout.align() - 1].into(),
                declarator,
                is_ignored: true,
            };
        }
    };
    Member { c_type, declarator: name, is_ignored: false }
}

fn text(twins: &[Twin]) -> String {
    let define = |(twin, number): (&Twin, usize)| {
        let members: String =
            twin.members.iter().map(|own| format!("{} {}; ", own.c_type, own.declarator)).collect();
        let packing = if twin.is_packed { "1" } else { "" };
        format!("#pragma pack({packing})\nstruct S{number} {{ {members}}};\n")
    };
    format!("{}typedef struct S{} S;", twins.iter().zip(1..).map(define).collect::<String>(), twins.len())
}

/// Makes one change of the given sort, unless chance picks one that would mean the same.
fn change(twins: &mut [Twin], sort: u64, below: &mut impl FnMut(usize) -> usize) -> bool {
    let twin = &mut twins[below(twins.len())];
    let (members, len) = (twin.members.len(), NUMBERS.len());
    let (at, other) = (below(members), below(members));
    match sort {
        0 => {
            twin.members.swap(at, other);
            at != other && !(twin.members[at].is_ignored && twin.members[other].is_ignored)
        }
        1 => {
            // A neighbour in the list mostly has the same size.
            let member = &mut twin.members[at];
            let own = NUMBERS.iter().position(|(_, name)| *name == member.c_type).unwrap_or(below(len));
            member.c_type =
                NUMBERS[if own == 0 || own + 1 < len && below(2) == 0 { own + 1 } else { own - 1 }].1.into();
            !member.is_ignored
        }
        2 => {
            let extra =
                Member { c_type: NUMBERS[below(3)].1.into(), declarator: "extra".into(), is_ignored: false };
            twin.members.insert(below(members + 1), extra);
            true
        }
        _ => {
            twin.is_packed = true;
            twin.members.iter().any(|member| !member.c_type.ends_with("char"))
        }
    }
}

fn mutate<T: DeviceCopy>(compiler: &Compiler, mut seed: u64, sorts: &[u64]) -> Outcome {
    let mut twins = Vec::new();
    declare(T::LAYOUT, String::new(), &mut twins);
    check_struct::<T>(compiler, &text(&twins))?;
    let mut below = |limit: usize| {
        seed = mix(seed);
        (seed % limit as u64) as usize
    };
    for &sort in sorts {
        let attempt =
            |_| Some(twins.clone()).and_then(|mut own| change(&mut own, sort, &mut below).then_some(own));
        let source = text(&(0..1000).find_map(attempt).unwrap());
        let result = check_struct::<T>(compiler, &source);
        let is_caught = matches!(&result, Err(Error::Mismatch(found)) if found.table.contains("device"));
        assert!(is_caught, "{result:?} for\n{source}\n{}", devcopy::layout_table::<T>());
    }
    Ok(())
}

fn single_mutations_are_caught(context: &Context) -> Outcome {
    type Mutate = fn(&Compiler, u64, &[u64]) -> Outcome;
    let layouts: [Mutate; 16] = layouts!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    let rounds = std::env::var("DEVCOPY_MUTANTS").ok().map(|rounds| rounds.parse::<usize>()).transpose()?;
    for compiler in &compilers(context)? {
        // PoCL takes a second over each.
        let is_slow =
            compiler.dialect() == Dialect::OpenCl && context.device().platform().contains("Portable");
        for (seed, mutate) in (0..).zip(layouts).take(if is_slow && rounds.is_none() { 4 } else { 16 }) {
            mutate(compiler, seed, &rounds.map_or(vec![seed % 4], |rounds| [0, 1, 2, 3].repeat(rounds)))?;
        }
    }
    Ok(())
}
