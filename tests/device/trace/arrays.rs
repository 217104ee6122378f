//! Private arrays, against the same steps on a Rust array.

#![forbid(unsafe_code)]

use devcopy::trace::{PrivateArray, Traced, pick, repeat, val, when};
use devcopy::{Context, GlobalMut, Kernel};
use proptest::prelude::*;

use super::{for_random, mapped};
use crate::harness::{Outcome, refused, require};

tests![
    random_steps_agree_with_a_rust_array,
    an_array_is_bounded_and_stays_in_its_block,
    arrays_count_towards_the_stack_of_a_cpu,
];

/// A value with scalars of several sizes.
type Entry = (u8, i64, bool);

/// Each step is an index to read, an index to write, and a number.
type Steps = [[i8; 3]; 12];

fn on_the_host(steps: Steps) -> [Entry; 5] {
    let mut array = [1, 2, 3, 4, 5].map(|n| (n, -i64::from(n), n == 2));
    for [from, to, number] in steps {
        let (byte, wide, flag) = array.get(from as usize).copied().unwrap_or((9, 9, true));
        let mut scratch = [number; 3];
        scratch[usize::from(byte % 3)] = 1;
        let entry = (byte ^ number as u8, wide * 3 + i64::from(scratch[0]), !flag);
        if let Some(slot) = array.get_mut(to as usize).filter(|_| number % 4 != 0) {
            *slot = entry;
        }
    }
    array
}

fn random_steps_agree_with_a_rust_array(context: &Context) -> Outcome {
    let steps = prop::array::uniform12([-1_i8..7, -1..7, -128..127]);
    for_random(1, prop::collection::vec(steps, 200), |inputs| {
        let results = mapped::<Steps, [Entry; 5]>(context, &inputs, |steps| {
            let first = [1, 2, 3, 4, 5].map(|n| (val(n), val(-i64::from(n)), val(n == 2)));
            let array = PrivateArray::new(first);
            repeat(steps.len(), |step| {
                let [from, to, number] = pick(&steps, step, [val(0); 3]);
                let (byte, wide, flag) = array.get_or(from, (val(9), val(9), val(true)));
                let scratch = PrivateArray::filled(3, number);
                scratch.set(byte % 3, val(1));
                let wide = wide * 3 + scratch.get(0).cast::<i64>();
                let entry = (byte ^ number.cast::<u8>(), wide, !flag);
                when((number % 4).ne(0), || array.set(to, entry));
            });
            std::array::from_fn(|index| array.get(index))
        })?;
        let expected: Vec<_> = inputs.into_iter().map(on_the_host).collect();
        assert_eq!(results, expected);
        Ok(())
    })
}

fn an_array_is_bounded_and_stays_in_its_block(_: &Context) -> Outcome {
    for (len, words) in [
        (0, "at least one"),
        (65_537, "262144"),
        (usize::MAX, "262144"),
    ] {
        let traced = Traced::<u32>::new(|n| drop(PrivateArray::filled(len, n)));
        refused(traced, &[words]);
    }
    let escaped = Traced::<u32>::new(|n| {
        let cell = std::cell::OnceCell::new();
        when(n.gt(0), || drop(cell.set(PrivateArray::new([n]))));
        cell.get().unwrap().get(0);
    });
    refused(escaped, &["outside the branch"]);
    let divergent = Traced::<usize>::in_groups([4], |n, group| {
        let array = PrivateArray::new([n]);
        when(group.local().eq(0), || array.set(0, val(0)));
        array.get(0).uniform();
    });
    refused(divergent, &["may differ within a group"]);
    Ok(())
}

fn arrays_count_towards_the_stack_of_a_cpu(context: &Context) -> Outcome {
    require(context.device().platform().contains("PoCL"), "PoCL")?;
    let huge = Kernel::<GlobalMut<u64>>::trace_in_groups(context, [1024], |numbers, _| {
        numbers.iter_mut().for_each(|mut number| {
            let array = PrivateArray::filled(1 << 12, [*number; 4]);
            array.set(*number, [val(1); 4]);
            *number = array
                .get(*number / 3)
                .into_iter()
                .fold(val(0), |a, b| a + b);
        });
    });
    refused(huge, &["private memory"]);
    Ok(())
}
