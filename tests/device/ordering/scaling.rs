//! Work that must grow no faster than its input.
//!
//! Where memory shows the growth, a test compares one size with ten times that size. Where only
//! time does, the size is one at which quadratic work takes minutes in a debug build.

use std::thread;

use devcopy::{
    Buffer, Context, DeviceCopy, Event, Global, GlobalMut, Options, Result, Table, field,
};

use super::allocated_bytes;
use crate::harness::{Outcome, load, refused, require};

tests![
    joining_events_is_linear_from_either_side,
    a_chain_of_tables_is_linear,
    a_long_chain_of_tables_is_launched_and_dropped_on_a_small_stack,
    a_table_is_walked_once_however_many_paths_lead_to_it,
    setting_a_long_table_is_not_quadratic,
    setting_many_views_is_not_quadratic,
];

const IDLE: &str = "DEVCOPY_KERNEL(test) {}";

#[track_caller]
fn assert_linear([small, large]: [usize; 2]) {
    assert!(
        small > 0 && large < 30 * small,
        "ten times the size took {large} bytes in place of {small}"
    );
}

fn joining_events_is_linear_from_either_side(context: &Context) -> Outcome {
    let queue = context.queue_builder().timed().build()?;
    let event = queue.fill(&mut context.buffer::<u8>(1)?, &0)?.event()?;
    let one = event.duration()?;
    for join in [Event::join, |all, next: Event| next.join(all)] {
        assert_linear([100, 1000].map(|count| {
            let events = vec![event.clone(); count as usize];
            let (joined, bytes) = allocated_bytes(|| events.into_iter().reduce(join));
            assert_eq!(
                joined.and_then(|all| all.duration().ok()),
                Some(one * count)
            );
            bytes
        }));
    }
    Ok(())
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Node<'a> {
    next: Option<Global<'a, Node<'a>>>,
    value: u32,
}

/// Tables that are made in turn, each of which may borrow the one before.
#[derive(Default)]
struct Chain(Vec<Table<Node<'static>>>);

impl Chain {
    /// Adds a table with a node for each of the last `width` tables.
    fn push(&mut self, context: &Context, width: usize) -> Result<()> {
        let node = |table: &Table<Node<'static>>| {
            // SAFETY: a view borrows the table's allocation and not its place, and the table that
            // gets the view keeps that allocation alive.
            let next = unsafe {
                std::mem::transmute::<Global<'_, Node<'static>>, Global<'static, _>>(table.view())
            };
            Node {
                next: Some(next),
                value: 1,
            }
        };
        let mut nodes: Vec<_> = self.0.iter().rev().take(width).map(node).collect();
        nodes.push(Node {
            next: None,
            value: 1,
        });
        context.table(nodes).map(|table| self.0.push(table))
    }

    fn of(context: &Context, len: usize, width: usize) -> Result<Self> {
        let mut chain = Self::default();
        (0..len)
            .try_for_each(|_| chain.push(context, width))
            .map(|()| chain)
    }

    /// Follows the first nodes on the device, and returns how many there were.
    fn count(&self, context: &Context) -> Outcome<u32> {
        let source = "DEVCOPY_KERNEL(test) {
            DEVCOPY_FUNCTOR(f);
            uint count = 0;
            for (Global_Node at = f->_0; at.len; at = at.ptr->next) count += at.ptr->value;
            f->_1.ptr[0] = count;
        }";
        let kernel =
            load::<(Global<Node>, GlobalMut<u32>)>(context, source, &Options::new().group(1))?;
        let queue = context.queue()?;
        let mut count = context.buffer(1)?;
        let last = self.0.last().expect("a table");
        let mut launch = || {
            kernel
                .launch(&queue, 1, (last.view(), count.view_mut()))
                .map(drop)
        };
        (0..3).try_for_each(|_| launch().and_then(|()| queue.finish()))?;
        let (launched, bytes) = allocated_bytes(launch);
        launched?;
        assert_eq!(bytes, 0, "a warm launch allocates");
        Ok(count.to_vec()?[0])
    }
}

fn a_chain_of_tables_is_linear(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let [small, large] = [100, 1000].map(|len| allocated_bytes(|| Chain::of(context, len, 1)));
    assert_eq!(
        [small.0?.count(context)?, large.0?.count(context)?],
        [100, 1000]
    );
    assert_linear([small.1, large.1]);
    Ok(())
}

fn a_long_chain_of_tables_is_launched_and_dropped_on_a_small_stack(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let chain = Chain::of(context, 5000, 1)?;
    assert_eq!(chain.count(context)?, 5000);
    // The innermost table goes first, so the outermost is left holding all the memory.
    let dropping = thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(|| drop(chain))?;
    dropping.join().expect("it returns");
    Ok(())
}

/// The number of paths to the first table is the hundredth Fibonacci number.
fn a_table_is_walked_once_however_many_paths_lead_to_it(context: &Context) -> Outcome {
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    assert_eq!(Chain::of(context, 100, 2)?.count(context)?, 100);
    Ok(())
}

fn setting_a_long_table_is_not_quadratic(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Rows<'a> {
        rows: Global<'a, Global<'a, u32>>,
        out: GlobalMut<'a, u32>,
    }

    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let queue = context.queue()?;
    // NVIDIA's OpenCL itself takes minutes over so many allocations.
    let len = if context.device().platform().contains("NVIDIA") {
        300
    } else {
        30_000
    };
    let mut rows = (0..len)
        .map(|_| context.buffer_from(&[0]))
        .collect::<Result<Vec<_>>>()?;
    let mut out = context.buffer(1)?;
    let resident = load::<Rows>(context, IDLE, &Options::new())?.resident()?;
    let table = context.table(rows.iter().map(Buffer::view).collect())?;
    resident.store(Rows {
        rows: table.view(),
        out: out.view_mut(),
    })?;
    resident.set(field!(Rows, rows), table.view())?;
    // The range is empty, so that the driver need not list the rows.
    resident.launch(&queue, 0)?;
    drop(table);
    resident.set(field!(Rows, out), rows[len / 3].view_mut())?;
    refused(resident.launch(&queue, 0), &["`out` overlaps", "`rows`"]);
    Ok(())
}

fn setting_many_views_is_not_quadratic(context: &Context) -> Outcome {
    const LEN: usize = 30_000;

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Parts<'a>([Option<GlobalMut<'a, u32>>; LEN]);

    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        ulong i = global_id(0);
        if (i < 30000 && f->_0[i].len) f->_0[i].ptr[0] += i;
    }";
    let queue = context.queue()?;
    let mut buffer = context.buffer::<u32>(LEN)?;
    let resident = load::<Parts>(context, source, &Options::new())?.resident()?;
    thread::scope(|scope| {
        let store = || resident.store(Parts([const { None }; LEN]));
        let storing = thread::Builder::new()
            .stack_size(16 << 20)
            .spawn_scoped(scope, store);
        storing.expect("a thread").join().expect("it returns")
    })?;
    let mut set = |index, element| {
        resident.set(
            field!(Parts, 0).at(index)?,
            Some(buffer.view_mut().range(element..=element)?),
        )
    };
    // This order is neither ascending nor descending.
    (0..LEN)
        .map(|turn| turn * 7919 % LEN)
        .try_for_each(|index| set(index, index))?;
    resident.launch(&queue, LEN)?;
    set(5, 20_000)?;
    refused(resident.launch(&queue, LEN), &["[5]` overlaps", "[20000]`"]);
    resident.set(field!(Parts, 0).at(5)?, None)?;
    resident.launch(&queue, LEN)?;
    let expected = (0..LEN as u32).map(|index| if index == 5 { 5 } else { 2 * index });
    assert!(buffer.to_vec()?.into_iter().eq(expected));
    Ok(())
}
