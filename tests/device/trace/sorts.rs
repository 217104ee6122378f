//! The merge sort and the radix sort, against the standard library's stable sort.

use std::cmp::Ordering;

use bytemuck::Pod;
use devcopy::trace::{Number, RadixSort, Sort};
use devcopy::{Context, Unpack};

use super::algorithms::{for_lengths, noise};
use crate::harness::{Outcome, is_simulator, refused, require, require_doubles};

tests!(
    sort_equals_the_standard_one,
    an_inconsistent_order_gives_a_permutation,
    radix_sort_keeps_the_order_of_equal_floats,
    radix_sort_takes_narrow_and_wide_keys,
    radix_sort_takes_the_other_keys,
);

/// Like [`for_lengths`], but a simulator gets only the `few`.
fn for_some_lengths(
    context: &Context,
    few: &[usize],
    mut check: impl FnMut(usize, u64) -> Outcome,
) -> Outcome {
    if is_simulator(context) {
        return few.iter().try_for_each(|&len| check(len, 1));
    }
    for_lengths(context, 100_003, check)
}

fn sort_equals_the_standard_one(context: &Context) -> Outcome {
    // In this order the zeros that stand for missing elements would come first.
    let sort = Sort::<(i16, u32)>::new(context, |a, b| a.0.gt(b.0))?;
    let queue = context.queue()?;
    for_some_lengths(context, &[0, 1, 225, 700], |len, seed| {
        let mut values: Vec<_> = noise(len, seed)
            .map(|bits| (-((bits % 50) as i16), bits))
            .collect();
        // This element lies after the sorted range. It would move to the front if it were included.
        let guard = (i16::MAX, 0);
        let mut buffer = context.buffer_from(&[&values[..], &[guard]].concat())?;
        sort.run(&queue, buffer.view_mut().range(..len)?)?;
        values.sort_by_key(|&(key, _)| -key);
        values.push(guard);
        assert!(buffer.to_vec()? == values, "{len}");
        Ok(())
    })
}

fn an_inconsistent_order_gives_a_permutation(context: &Context) -> Outcome {
    let sort = Sort::<f32>::new(context, |a, b| !a.ge(b))?;
    let len = if is_simulator(context) { 700 } else { 60_000 };
    // A consistent input comes last, to show that the earlier ones have left no trace.
    for nan_every in [5, 300, u32::MAX] {
        let value = |bits| {
            if bits % nan_every == 0 {
                f32::NAN
            } else {
                bits as f32
            }
        };
        let values: Vec<f32> = noise(len, 2).map(value).collect();
        let mut buffer = context.buffer_from(&values)?;
        sort.run(&context.queue()?, buffer.view_mut())?;
        assert_eq!(buffer.to_vec()?.is_sorted(), nan_every == u32::MAX);
        let [before, after] = [values, buffer.to_vec()?].map(|mut values| {
            values.sort_by(f32::total_cmp);
            bytemuck::cast_vec::<f32, u32>(values)
        });
        assert!(before == after, "{nan_every}");
    }
    Ok(())
}

/// `len` keys with random bits, of which about every other repeats one of `common`.
fn keys<K: Pod>(len: usize, seed: u64, common: &[K]) -> Vec<K> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut keys = vec![K::zeroed(); len];
    random.fill(bytemuck::cast_slice_mut(&mut keys));
    for key in &mut keys {
        *key = *common.get(random.usize(..2 * common.len())).unwrap_or(key);
    }
    keys
}

fn bytes<K: Pod>(keys: &[K]) -> &[u8] {
    bytemuck::cast_slice(keys)
}

fn radix_sort_keeps_the_order_of_equal_floats(context: &Context) -> Outcome {
    let common = [
        0.0,
        -0.0,
        1.5,
        f32::INFINITY,
        f32::NAN,
        -f32::NAN,
        f32::from_bits(u32::MAX >> 1),
    ];
    let sort = RadixSort::<f32, (u32, u8)>::with_values(context)?;
    let queue = context.queue()?;
    for_some_lengths(context, &[0, 1_800], |len, seed| {
        let keys = keys(len, seed, &common);
        let mut values: Vec<_> = (0..len as u32).map(|i| (i, i as u8)).collect();
        // These elements lie after the sorted ranges.
        let mut key_buffer = context.buffer_from(&[&keys[..], &[-1.0]].concat())?;
        let mut value_buffer = context.buffer_from(&[&values[..], &[(7, 7)]].concat())?;
        let sorted_keys = key_buffer.view_mut().range(..len)?;
        sort.run_with_values(&queue, sorted_keys, value_buffer.view_mut().range(..len)?)?;

        let key_of = |&(i, _): &(u32, u8)| keys[i as usize];
        values.sort_by(|a, b| key_of(a).total_cmp(&key_of(b)));
        let expected: Vec<_> = values.iter().map(key_of).chain([-1.0]).collect();
        assert!(bytes(&key_buffer.to_vec()?) == bytes(&expected), "{len}");
        values.push((7, 7));
        assert!(value_buffer.to_vec()? == values, "{len}");
        Ok(())
    })?;

    let mut two_keys = context.buffer(2)?;
    let mut one_value = context.buffer_from(&[(0, 0)])?;
    let unequal = sort.run_with_values(&queue, two_keys.view_mut(), one_value.view_mut());
    refused(unequal, &["the list of values"]);
    Ok(())
}

fn check_keys<K: Number + Pod + Unpack>(
    context: &Context,
    common: &[K],
    order: fn(&K, &K) -> Ordering,
) -> Outcome {
    let sort = RadixSort::<K>::new(context)?;
    let lengths: &[usize] = if is_simulator(context) {
        &[300]
    } else {
        &[1, 300, 50_001]
    };
    for &len in lengths {
        let mut keys = keys(len, len as u64, common);
        let mut buffer = context.buffer_from(&keys)?;
        sort.run(&context.queue()?, buffer.view_mut())?;
        keys.sort_by(order);
        assert!(bytes(&buffer.to_vec()?) == bytes(&keys), "{len}");
    }
    Ok(())
}

fn radix_sort_takes_narrow_and_wide_keys(context: &Context) -> Outcome {
    check_keys(context, &[i8::MIN, i8::MAX], Ord::cmp)?;
    require(!is_simulator(context), "a device that is quick enough")?;
    require_doubles(context)?;
    check_keys(context, &[0.0, -0.0, f64::NEG_INFINITY], f64::total_cmp)
}

/// A CPU takes seconds to build each sort.
fn radix_sort_takes_the_other_keys(context: &Context) -> Outcome {
    require(
        context.device().compute_units() >= 32,
        "a device with 32 compute units",
    )?;
    check_keys(context, &[0, u16::MAX], Ord::cmp)?;
    check_keys(context, &[-1, i16::MAX], Ord::cmp)?;
    check_keys(context, &[0, u32::MAX], Ord::cmp)?;
    check_keys(context, &[-1, i32::MAX], Ord::cmp)?;
    check_keys(context, &[0, u64::MAX], Ord::cmp)?;
    check_keys(context, &[-1, i64::MAX], Ord::cmp)
}
