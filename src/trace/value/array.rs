//! Arrays in private memory, which are indexed by a value that only the device knows.
//!
//! Each scalar of an element has a C array of its own.

use std::fmt;

use super::{IntoIndex, Val, Value, leaves, map_leaves, val};
use crate::layout::Scalar;
use crate::trace::control::{guarded, repeat, select};
use crate::trace::debug::check;
use crate::trace::recorder::{self, Leaf, Recorder, Varies};
use crate::trace::spelling::c_type;

/// PoCL pads each work-item's copy of a private array to a multiple of this size.
const CACHE_LINE_BYTES: usize = 64;

/// The most bytes in all the [`PrivateArray`]s of a kernel. CUDA gives a thread twice as much, and
/// no GPU's driver reports its bound.
const MAX_BYTES: usize = 256 << 10;

/// An array that each work-item has to itself, like a local array in CUDA. The work-item may read
/// and write it at any index.
///
/// [`set`](Self::set) takes `&self`, so branches and loops can write the array. The array counts
/// towards the limit on private memory (a thread's registers and local arrays).
///
/// ```
/// use devcopy::GlobalMut;
/// use devcopy::trace::{PrivateArray, Traced, repeat, val};
///
/// // Replaces each number with the count of its most frequent hexadecimal digit.
/// let traced = Traced::<GlobalMut<u32>>::new(|numbers| {
///     numbers.iter_mut().for_each(|mut number| {
///         let counts = PrivateArray::filled(16, val(0_u32));
///         repeat(8, |place| {
///             let digit = (*number >> (place.cast::<u32>() * 4)) & 15;
///             counts.set(digit, counts.get(digit) + 1);
///         });
///         *number = (0..16_usize).fold(val(0), |most, digit| most.max(counts.get(digit)));
///     });
/// })?;
/// assert!(traced.to_string().contains("[16]"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [control flow](crate::manual::traced_control).
pub struct PrivateArray<V> {
    arrays: Vec<Leaf>,
    len: usize,
    /// A `V` whose scalars are all zero.
    zeros: V,
}

impl<V: Value> PrivateArray<V> {
    /// Makes an array that starts with `values`.
    #[track_caller]
    pub fn new<const N: usize>(values: [V; N]) -> Self {
        const { assert!(N > 0, "a private array has at least one element") };
        let array = Self::declare(N, values[0]);
        for (index, value) in values.into_iter().enumerate() {
            array.store(val(index), value);
        }
        array
    }

    /// Makes an array that starts with `len` copies of `value`.
    ///
    /// The trace is an error if `len` is 0, or if the kernel's arrays take more than 256 KiB.
    #[track_caller]
    pub fn filled(len: usize, value: V) -> Self {
        let array = Self::declare(len, value);
        repeat(len, |index| array.store(index, value));
        array
    }

    /// Declares `len` elements of the shape of `sample`. The caller must write them all.
    #[track_caller]
    fn declare(len: usize, sample: V) -> Self {
        recorder::locate();
        if len == 0 {
            recorder::fail("a private array has at least one element");
        }
        let declare = |Leaf { scalar, .. }| {
            let template = format!("{} $0[{len}];", c_type(scalar));
            let bytes = len.saturating_mul(scalar.size()).min(MAX_BYTES + 1);
            recorder::with(|recorder| {
                recorder.needs.array_bytes += bytes;
                if recorder.needs.array_bytes > MAX_BYTES {
                    recorder.fail(format!(
                        "a kernel's private arrays take more than {MAX_BYTES} bytes: use a buffer"
                    ));
                }
                // Work-items may write different values, or write in different branches.
                declare_array(recorder, &template, bytes, Varies::ByItem)
            })
        };
        Self {
            arrays: leaves(sample).into_iter().map(declare).collect(),
            len,
            zeros: map_leaves(sample, |leaf| Leaf::zero(leaf.scalar)),
        }
    }

    /// The number of elements.
    #[expect(clippy::len_without_is_empty, reason = "the array is never empty")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the element at `index`, or zeros if there is no such element.
    #[track_caller]
    pub fn get(&self, index: impl IntoIndex) -> V {
        let index = index.into_index();
        check::index(index, self.len);
        self.get_or(index, self.zeros)
    }

    /// Returns the element at `index`, or `fallback` if there is no such element.
    #[track_caller]
    pub fn get_or(&self, index: impl IntoIndex, fallback: V) -> V {
        recorder::locate();
        let index = index.into_index();
        let exists = index.is_below(self.len);
        let index = select(exists, index, val(0));
        let mut arrays = self.arrays.iter();
        let element = map_leaves(fallback, |Leaf { scalar, .. }| {
            let array = *arrays.next().expect("each scalar has an array");
            recorder::with(|recorder| recorder.read(scalar, "$0[$1]", &[array, index.leaf()]))
        });
        select(exists, element, fallback)
    }

    /// Stores `value` at `index`. Does nothing if there is no such element.
    #[track_caller]
    pub fn set(&self, index: impl IntoIndex, value: V) {
        let index = index.into_index();
        check::index(index, self.len);
        guarded(index.is_below(self.len), || self.store(index, value));
    }

    /// Writes element `index`, which must exist.
    fn store(&self, index: Val<usize>, value: V) {
        for (&array, leaf) in self.arrays.iter().zip(leaves(value)) {
            let operands = [array, index.leaf(), leaf];
            recorder::with(|recorder| recorder.statement("$0[$1] = $2;", &operands));
        }
    }
}

impl<V> fmt::Debug for PrivateArray<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateArray")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

/// Declares a C array of `bytes` by `template`, in which `$0` is the array's name. The elements
/// vary as `varies` says.
fn declare_array(recorder: &mut Recorder, template: &str, bytes: usize, varies: Varies) -> Leaf {
    let name = recorder.fresh_name("array");
    let line = recorder.reserve_line();
    let private_bytes = bytes.next_multiple_of(CACHE_LINE_BYTES);
    recorder.declare(line.index, &template.replace("$0", &name), private_bytes);
    recorder.leaf(Scalar::U64, name, varies)
}

/// Returns `array[index]` for an index that only the device knows, or `fallback` past the end.
///
/// An array that is a field of the functor is read in place. Any other array is first copied to
/// private memory.
#[track_caller]
pub fn pick<V: Value>(array: &[V], index: impl IntoIndex, fallback: V) -> V {
    let index = index.into_index();
    recorder::locate();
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

    let template = format!("const {} $0[] = {{{}}};", c_type(scalar), texts.join(", "));
    let varies = varies.into_iter().fold(Varies::Never, Ord::max);
    let array = declare_array(recorder, &template, choices.len() * scalar.size(), varies);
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
