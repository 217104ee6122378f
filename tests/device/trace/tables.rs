//! Tables of views: reading any entry, and writing an entry that a work-item or a group holds.

use std::cell::Cell;

use devcopy::access::WriteThrough;
use devcopy::trace::{Group, Sym, Trace, Traced, Variant, fold, global_id, repeat, val};
use devcopy::{
    Context, DeviceCopy, Global, GlobalMut, GlobalNdMut, GlobalOut, Kernel, Order, Range, View,
};
use proptest::prelude::*;

use super::for_random;
use super::iterators::Guarded;
use crate::harness::{Outcome, refused, require};

tests!(
    nested_tables_are_read_at_any_index,
    work_items_and_groups_write_their_entries,
    entries_hold_enums_and_nd_views,
    only_a_holder_writes_an_entry,
);

fn nested_tables_are_read_at_any_index(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    type Pages<'a> = Global<'a, (Global<'a, Global<'a, u32>>, u8)>;
    type Functor<'a> = (Pages<'a>, GlobalOut<'a, [u32; 2]>, i32);
    let kernel = Kernel::<Functor>::trace(context, |(pages, out, shift)| {
        let items = pages.entries().zip(out).enumerate();
        items.for_each(|(i, ((lines, weight), out))| {
            let sum = fold(lines.len() + 1, val(0), |sum, k| {
                let line = lines.entry(k);
                fold(line.len(), sum, |sum, k| sum + line.get(k))
            });
            let (other_lines, other_weight) = pages.entry(i.cast::<i32>() + shift);
            let first = other_lines.entry(0).get(0) + other_weight.cast::<u32>();
            out.set([sum * weight.cast::<u32>(), first]);
        });
    })?;
    let queue = context.queue()?;
    let lines = prop::collection::vec(prop::collection::vec(0..1000_u32, 0..4), 0..3);
    let pages = prop::collection::vec((lines, any::<u8>()), 0..5);
    for_random(15, (pages, -2..3), |(pages, shift)| {
        let mut buffers = Vec::new();
        for (lines, _) in &pages {
            let lines = lines.iter().map(|line| context.buffer_from(line));
            buffers.push(lines.collect::<Result<Vec<_>, _>>()?);
        }
        let mut tables = Vec::new();
        for lines in &buffers {
            tables.push(context.table(lines.iter().map(|line| line.view()).collect())?);
        }
        let entries = tables.iter().zip(&pages);
        let table = context.table(
            entries
                .map(|(lines, page)| (lines.view(), page.1))
                .collect(),
        )?;
        let mut out = context.buffer(pages.len())?;
        kernel.run(&queue, (table.view(), out.view_out(), shift))?;

        let expected = pages.iter().enumerate().map(|(i, (lines, weight))| {
            let other = pages.get(i.wrapping_add_signed(shift as isize));
            let first = other.map_or(0, |(lines, weight)| {
                let word = lines.first().and_then(|line| line.first());
                word.unwrap_or(&0) + u32::from(*weight)
            });
            [
                lines.iter().flatten().sum::<u32>() * u32::from(*weight),
                first,
            ]
        });
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
        Ok(())
    })
}

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Tensor<'a> {
    /// A number whose name is that of a view's pointer.
    ptr: u64,
    to: GlobalMut<'a, u32>,
    from: Option<Global<'a, u32>>,
}

type Tensors<'a> = View<'a, Tensor<'a>, WriteThrough>;

fn work_items_and_groups_write_their_entries(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let kernel = Kernel::<(Tensors, usize)>::trace_in_groups(context, [3], |f, group| {
        let (by_item, by_group) = f.0.split_at(f.1);
        by_item.entries().for_each(|tensor| {
            let to = tensor.to.into_own();
            repeat(12, |k| {
                to.set(k, to.get(k) + tensor.from.get(k) + tensor.ptr.cast::<u32>())
            });
        });
        let tensor = group.entry(by_group);
        let to = group.columns(tensor.to);
        let from = group.columns(tensor.from);
        repeat(5, |k| {
            to.set(k, to.get(k) + from.get(k) + tensor.ptr.cast::<u32>())
        });
    })?;
    let queue = context.queue()?;
    let from = context.buffer_from(&(1..=10).collect::<Vec<u32>>())?;
    let cases = (
        prop::collection::vec(0..10_usize, 0..7),
        0..8_usize,
        any::<bool>(),
    );
    for_random(20, cases, |(lens, middle, has_spare_groups)| {
        let targets = lens.iter().map(|&len| Guarded::new(context, len));
        let mut targets = targets.collect::<Outcome<Vec<_>>>()?;
        let mut tensors = Vec::new();
        for (number, target) in (1..).zip(&mut targets) {
            tensors.push(Tensor {
                ptr: 100 * number,
                to: target.view()?,
                from: (number % 2 == 0).then(|| from.view()),
            });
        }
        let mut table = context.table(tensors)?;
        if has_spare_groups {
            kernel.launch(&queue, Range::groups(9), (table.view_mut(), middle))?;
        } else {
            kernel.run(&queue, (table.view_mut(), middle))?;
        }
        drop(table);
        for (number, target) in (1..).zip(&targets) {
            target.assert_holds(|i| 100 * number + (1 - number % 2) * (i + 1))?;
        }
        Ok(())
    })
}

#[derive(DeviceCopy, Trace)]
#[repr(u8)]
enum Source<'a> {
    /// These numbers lie where the other variant has its pointer and its length.
    Numbers([u64; 2]),
    View(Global<'a, u32>),
}

fn entries_hold_enums_and_nd_views(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    type Functor<'a> = View<'a, (GlobalNdMut<'a, u32, 2>, Source<'a>), WriteThrough>;
    let kernel = Kernel::<Functor>::trace(context, |table| {
        table.entries().for_each(|(to, source)| {
            // A view that leaves its arm must be empty where the enum holds the other variant.
            let smuggled = Cell::new(None);
            source.switch(|source| {
                if let Variant::<Source>::View(view) = source {
                    smuggled.set(Some(view));
                }
            });
            let value = smuggled.get().expect("each arm is traced").get_or(0, 7);
            let to = to.into_own();
            repeat(3, |row| to.set([row, val(0)], value));
            to.set([0, 1], 99);
        });
    })?;
    let from = context.buffer_from(&[5])?;
    let mut matrix = context.nd_buffer([2, 2], Order::RowMajor)?;
    let (left, right) = matrix.view_mut().split_at(1, 1)?;
    let entries = vec![
        (left, Source::Numbers([8, 8])),
        (right, Source::View(from.view())),
    ];
    kernel.run(&context.queue()?, context.table(entries)?.view_mut())?;
    assert_eq!(matrix.buffer().to_vec()?, [7, 5, 7, 5]);
    Ok(())
}

fn only_a_holder_writes_an_entry(_: &Context) -> Outcome {
    type Functor<'a> = (Tensors<'a>, GlobalMut<'a, u32>);
    let trace =
        |body: fn(Sym<Functor<'static>>, &mut Group)| Traced::<Functor>::in_groups([4], body);
    let own = &["other work-items have too"];
    refused(trace(|(_, y), _| _ = y.into_own()), own);
    refused(
        trace(|(table, _), group| _ = group.entry(table).to.into_own()),
        own,
    );
    refused(
        trace(|(_, y), group| _ = group.columns(y)),
        &["other groups have too"],
    );
    let by_item = trace(|(table, _), _| _ = table.slice(global_id(0), 9));
    refused(by_item, &["may differ between work-items"]);
    let by_launch = trace(|(table, _), group| group.entry(table).to.iter_mut().for_each(drop));
    refused(by_launch, &["among the whole launch"]);
    Ok(())
}
