//! Indexes an array of symbols by a value that only the device knows.

use super::{IntoIndex, Value, leaves, map_leaves, val};
use crate::layout::Scalar;
use crate::trace::recorder::{self, Leaf, Recorder, Varies};
use crate::trace::select;
use crate::trace::spelling::c_type;

/// PoCL pads each work-item's copy of a private array to a multiple of this size.
const CACHE_LINE_BYTES: usize = 64;

/// Returns `array[index]` for an index that only the device knows, or `fallback` past the end.
///
/// An array that is a field of the functor is read in place. Any other array is first copied to
/// private memory.
pub fn pick<V: Value>(array: &[V], index: impl IntoIndex, fallback: V) -> V {
    let index = index.into_index();
    let Some(&first) = array.first() else {
        return fallback;
    };
    let is_in_bounds = index.lt(array.len());
    let index = select(is_in_bounds, index, val(0));

    // Each scalar of a `V` is picked from an array of its own.
    let elements: Vec<Vec<Leaf>> = array.iter().copied().map(leaves).collect();
    let mut position = 0;
    let picked = map_leaves(first, |_| {
        let choices: Vec<_> = elements.iter().map(|element| element[position]).collect();
        position += 1;
        recorder::with(|recorder| pick_scalar(recorder, &choices, index.leaf()))
    });
    select(is_in_bounds, picked, fallback)
}

/// Records `choices[index]`, for an index that is in bounds.
fn pick_scalar(recorder: &mut Recorder, choices: &[Leaf], index: Leaf) -> Leaf {
    let scalar = choices[0].scalar;
    let (texts, varies): (Vec<_>, Vec<_>) =
        choices.iter().map(|&leaf| recorder.spell(leaf)).unzip();
    if let Some((before, after)) = split_at_subscript(&texts) {
        return recorder.read(scalar, &format!("{before}[$0]{after}"), &[index]);
    }

    let name = recorder.fresh_name("array");
    let c_type = c_type(scalar);
    let declaration = format!("const {c_type} {name}[] = {{{}}};", texts.join(", "));
    let private_bytes = (choices.len() * scalar.size()).next_multiple_of(CACHE_LINE_BYTES);
    let line = recorder.reserve_line();
    recorder.declare(line.index, &declaration, private_bytes);

    let varies = varies.into_iter().fold(Varies::Never, Ord::max);
    let array = recorder.leaf(Scalar::U64, name, varies);
    recorder.read(scalar, "$0[$1]", &[array, index])
}

/// If `texts` differ only in a subscript that counts from 0, as `f->table[0].key`,
/// `f->table[1].key` and so on do, returns the text before and the text after that subscript.
fn split_at_subscript(texts: &[String]) -> Option<(&str, &str)> {
    let first = &texts[0];
    first
        .match_indices("[0]")
        .map(|(start, subscript)| (&first[..start], &first[start + subscript.len()..]))
        .find(|(before, after)| {
            let mut texts = texts.iter().enumerate();
            texts.all(|(index, text)| *text == format!("{before}[{index}]{after}"))
        })
}
