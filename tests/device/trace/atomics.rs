//! Atomic updates, through `into_atomic` and through shared views.

use devcopy::trace::{Atomic, Val, range};
use devcopy::{Context, Global, GlobalMut, GlobalOut, GlobalShared, Kernel, Unpack};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, require, require_doubles};

tests!(
    atomics_take_any_index,
    atomics_add_64_bits,
    shared_views_may_alias,
    colliding_stores_leave_one_whole_value,
);

fn atomics_take_any_index(context: &Context) -> Outcome {
    type Functor<'a> = (GlobalMut<'a, i32>, GlobalMut<'a, f32>, GlobalOut<'a, i32>);
    let kernel = Kernel::<Functor>::trace(context, |(ints, floats, tickets)| {
        let ints = ints.into_atomic();
        let floats = floats.into_atomic();
        tickets.iter_mut().enumerate().for_each(|(i, ticket)| {
            let number = i.cast::<i32>();
            // The second addition is past the end, so it returns 0.
            ticket.set(ints.fetch_add(0, 1) + ints.fetch_add(i + 9, 1));
            ints.fetch_sub(1, 2);
            ints.fetch_min(2, -number);
            ints.fetch_max(3, number);
            ints.fetch_and(4, !number);
            ints.fetch_or(5, number);
            ints.fetch_xor(6, number);
            ints.swap(7, 5);
            ints.compare_and_swap(8, -1, 6);
            floats.fetch_add(0, 0.5);
        });
    })?;
    let mut ints = context.buffer_from(&[0, 0, 0, 0, -1, 0, 0, 0, -1])?;
    let mut tickets = context.buffer(99)?;
    let mut floats = context.buffer(1)?;
    let functor = (ints.view_mut(), floats.view_mut(), tickets.view_out());
    kernel.launch(&context.queue()?, 200, functor)?;
    let xor = (0..99).fold(0, |a, b| a ^ b);
    assert_eq!(ints.to_vec()?, [99, -198, -98, 98, !127, 127, xor, 5, 6]);
    assert_eq!(floats.to_vec()?, [49.5]);
    let mut tickets = tickets.to_vec()?;
    tickets.sort_unstable();
    assert!(tickets.into_iter().eq(0..99));
    Ok(())
}

fn atomics_add_64_bits(context: &Context) -> Outcome {
    require_doubles(context)?;
    require(context.device().has_64_bit_atomics(), "64-bit atomics")?;
    let kernel = Kernel::<(GlobalMut<u64>, GlobalMut<f64>)>::trace(context, |(wide, double)| {
        let wide = wide.into_atomic();
        let double = double.into_atomic();
        range().for_each(|i| {
            wide.fetch_add(i % 3, 1 << 40);
            double.fetch_add(0, 0.25);
        });
    })?;
    let mut wide = context.buffer(2)?;
    let mut double = context.buffer(1)?;
    kernel.launch(&context.queue()?, 99, (wide.view_mut(), double.view_mut()))?;
    assert_eq!(wide.to_vec()?, [33 << 40; 2]);
    assert_eq!(double.to_vec()?, [24.75]);
    Ok(())
}

fn shared_views_may_alias(context: &Context) -> Outcome {
    let kernel = Kernel::<(GlobalShared<u32>, GlobalShared<i32>)>::trace(context, |(a, b)| {
        range().for_each(|i| _ = (a.fetch_add(i % 5, 3), b.fetch_sub(i % 2, 1)));
    })?;
    let mut buffer = context.buffer::<u32>(4)?;
    let shared = buffer.view_mut().into_shared();
    kernel.launch(&context.queue()?, 100, (shared, shared.range(1..)?.cast()?))?;
    assert_eq!(buffer.to_vec()?, [60, 10, 10, 60]);
    Ok(())
}

fn colliding_stores_leave_one_whole_value(context: &Context) -> Outcome {
    check_stores(context, |i| i.cast(), |value: f32| value as usize)?;
    require(context.device().has_64_bit_atomics(), "64-bit atomics")?;
    // Both halves hold the writer's index, so a torn element would show.
    let writer = |value: i64| {
        assert_eq!(value >> 32, value & 0xffff_ffff);
        (value >> 32) as usize
    };
    check_stores(context, |i| i.cast::<i64>() * 0x1_0000_0001, writer)
}

/// Has each work-item `i` store `value(i)` in a random element. `writer` finds `i` in such a value.
fn check_stores<T: Atomic + Unpack + bytemuck::Zeroable>(
    context: &Context,
    value: fn(Val<usize>) -> Val<T>,
    writer: fn(T) -> usize,
) -> Outcome {
    type Functor<'a, T> = (Global<'a, usize>, GlobalMut<'a, T>, GlobalOut<'a, T>);
    let kernel = Kernel::<Functor<T>>::trace(context, |(targets, slots, seen)| {
        let slots = slots.into_atomic();
        let items = seen.iter_mut().zip(targets).enumerate();
        items.for_each(|(i, (seen, target))| {
            slots.store(target, value(i));
            seen.set(slots.load(target));
        });
    })?;
    let queue = context.queue()?;
    for_random(4, prop::collection::vec(0..7_usize, 1..700), |targets| {
        let on_device = context.buffer_from(&targets)?;
        let mut slots = context.buffer::<T>(7)?;
        let mut seen = context.buffer::<T>(targets.len())?;
        kernel.run(
            &queue,
            (on_device.view(), slots.view_mut(), seen.view_out()),
        )?;
        let target_of = |value: T| targets[writer(value)];
        assert!(
            seen.to_vec()?
                .into_iter()
                .map(target_of)
                .eq(targets.clone())
        );
        for (slot, value) in slots.to_vec()?.into_iter().enumerate() {
            assert!(!targets.contains(&slot) || target_of(value) == slot);
        }
        Ok(())
    })
}
