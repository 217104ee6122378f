//! Checked mode, and the places that errors name.

use std::cell::Cell;
use std::process::Command;

use devcopy::trace::{Compact, Group, Indexed, PrivateArray, Reduce, Sym, Traced, Val};
use devcopy::trace::{
    global_id, kernel_debug_assert, kernel_println, once, pick, range, repeat, val, when,
};
use devcopy::{Context, Error, Global, GlobalMut, GlobalNd, Kernel, Order};

use crate::harness::{Outcome, refused};

tests![
    each_access_reports_its_index_and_place,
    unequal_zips_are_reported,
    algorithms_report_only_what_their_closures_do,
    only_0_and_1_are_values_of_the_variable,
    errors_at_trace_time_name_their_place,
];

/// Runs `body` in a process in which `DEVCOPY_CHECKED` is `value`. `name` is the calling test's.
fn with_variable(name: &str, value: &str, body: impl FnOnce() -> Outcome) -> Outcome {
    if std::env::var_os("DEVCOPY_CHECKED").is_some_and(|actual| actual == value) {
        return body();
    }
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.env("DEVCOPY_CHECKED", value).arg(name).output()?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(printed.contains(" 1 passed"), "{printed}");
    Ok(())
}

/// The line and the message of a failure in this file, or `None` for success.
fn failure<T>(result: devcopy::Result<T>) -> Option<(u32, String)> {
    match result.err()? {
        Error::Assertion {
            location, message, ..
        } if location.file() == file!() => Some((location.line(), message)),
        other => panic!("{other}"),
    }
}

fn each_access_reports_its_index_and_place(context: &Context) -> Outcome {
    type Views<'a> = [GlobalMut<'a, u32>; 5];
    type Functor<'a> = (
        Global<'a, u32>,
        GlobalNd<'a, u32, 2>,
        Views<'a>,
        usize,
        usize,
    );

    with_variable("each_access_reports_its_index_and_place", "1", || {
        // Each case has its line, the first index that it refuses, and the message for that index.
        let cases = std::cell::RefCell::new(Vec::new());
        let body = |(x, nd, views, chosen, i): Sym<Functor>, group: &mut Group| {
            macro_rules! case {
                ($len:literal, $access:expr) => {
                    case!($len => concat!($len, " is out of range for length ", $len), $access)
                };
                ($len:literal => $message:expr, $access:expr) => {
                    let number = cases.borrow().len();
                    cases.borrow_mut().push((line!(), $len, $message));
                    when(chosen.eq(number) & global_id(0).eq(0), || _ = $access);
                };
            }
            let [atomic, unchecked, stripes, ragged, tiles] = views;
            let atomic = atomic.into_atomic();
            let array = PrivateArray::filled(3, i);
            let stripes = group.stripes(stripes, 2);
            let ragged = group.stripes(ragged, 5);
            let writer = group.share([i, i]);
            let reader = group.share([i]).barrier(group);
            let counts = group.share([val(0_u32)]).barrier(group).atomics(group);
            let rows = nd.along(1, [0, 0]);
            case!(6, x.get(i));
            case!(2, x.slice(1, 3).get(i));
            case!(3, rows.get(i));
            case!(6, atomic.fetch_add(i, 1));
            case!(6, atomic.fetch_max(i, 1));
            case!(6, atomic.store(i, 1));
            case!(6, atomic.load(i));
            case!(3, array.get(i));
            case!(3, array.set(i, i));
            case!(2, stripes.set(i, 1));
            case!(2, writer.get(i));
            case!(2, writer.set(i, i));
            case!(2, reader.get(i));
            case!(2, counts.fetch_add(i, 1));
            // SAFETY: checked mode leaves out an access past the end, and one work-item gets here.
            case!(6, unsafe { unchecked.get_unchecked(i) });
            // SAFETY: as above.
            case!(6, unsafe { unchecked.set_unchecked(i, 1) });
            case!(5 => "5 is out of range for length 3", ragged.get(i));
            case!(2 => "[2, 1] is out of range for extents [2, 3]", nd.get([i, val(1)]));
            case!(3 => "[3, 1] is out of range for extents [3, 2]", x.grid(3).get(i, 1));
            case!(4 => "4", kernel_debug_assert!(i.lt(4), "index {i}"));
            tiles.grid(2).tiles([2, 9]).for_each(|tile| {
                case!(3 => "[0, 3] is out of range for extents [2, 3]", tile.set(0, i, 1));
            });
            // These accesses say what is to happen past the end.
            x.get_or(i + 9, 0);
            x.grid(3).get_or(i + 9, 0, 0);
            nd.get_or([i + 9, i], 0);
            reader.get_or(i + 9, i);
            array.get_or(i + 9, i);
            pick(&[i], i + 9, i);
        };
        let kernel = Kernel::<Functor>::trace_in_groups(context, [2], body)?;

        let queue = context.queue()?;
        let x = context.buffer(6)?;
        let mut buffers: [_; 5] = std::array::from_fn(|_| context.buffer(6).unwrap());
        for (case, (line, len, message)) in cases.take().into_iter().enumerate() {
            let mut launch = |index| -> Outcome<_> {
                let views = buffers.each_mut().map(|buffer| buffer.view_mut());
                let functor = (
                    x.view(),
                    x.view().shaped([2, 3], Order::RowMajor)?,
                    views,
                    case,
                    index,
                );
                let kernel: &Kernel<Functor> = &kernel;
                Ok(failure(kernel.launch(&queue, 2, functor)))
            };
            assert_eq!(launch(len - 1)?, None);
            assert_eq!(launch(len)?, Some((line, format!("index {message}"))));
        }
        Ok(())
    })
}

fn unequal_zips_are_reported(context: &Context) -> Outcome {
    type Functor<'a> = ([Global<'a, u8>; 3], [GlobalNd<'a, u8, 2>; 2]);

    let line = line!() + 2;
    let body = |([a, b, c], [left, right]): Sym<Functor>| {
        a.iter().enumerate().zip(range()).zip(b).for_each(drop);
        left.cells().zip(right.cells()).for_each(drop);
        // The shorter side of these zips is meant to win.
        c.iter().take(a.len()).zip(a).for_each(drop);
        once().zip(c).for_each(drop);
    };
    let launch = |kernel: &Kernel<Functor<'static>>, len: usize, extents| -> Outcome<_> {
        let x = context.buffer(6)?;
        let views = [x.view().range(..4)?, x.view().range(..len)?, x.view()];
        let functor = (
            views,
            [
                x.view().shaped([2, 3], Order::RowMajor)?,
                x.view().shaped(extents, Order::RowMajor)?,
            ],
        );
        let kernel: &Kernel<Functor> = kernel;
        Ok(failure(kernel.launch(&context.queue()?, 1, functor)))
    };
    if std::env::var_os("DEVCOPY_CHECKED").is_none() {
        let kernel = Kernel::trace(context, body)?;
        assert_eq!(launch(&kernel, 5, [3, 2])?, None);
        assert!(!kernel.source().unwrap().contains("devcopy_reports"));
    }
    with_variable("unequal_zips_are_reported", "1", || {
        let kernel = Kernel::trace(context, body)?;
        assert_eq!(launch(&kernel, 4, [2, 3])?, None);
        let lengths = (line, "zip of unequal lengths 4 and 5".into());
        assert_eq!(launch(&kernel, 5, [3, 2])?, Some(lengths));
        let extents = (line + 1, "zip of unequal extents [2, 3] and [3, 2]".into());
        assert_eq!(launch(&kernel, 4, [3, 2])?, Some(extents));

        let x = context.buffer_from(&[1])?;
        let zip =
            Kernel::<[Global<u8>; 2]>::trace(context, |[a, b]| a.iter().zip(b).for_each(drop))?;
        let with_empty = zip
            .run(&context.queue()?, [x.view(), x.view().range(..0)?])
            .map(drop);
        refused(with_empty, &["unequal lengths 1 and 0"]);
        Ok(())
    })
}

fn algorithms_report_only_what_their_closures_do(context: &Context) -> Outcome {
    with_variable("algorithms_report_only_what_their_closures_do", "1", || {
        let queue = context.queue()?;
        // The length is no whole number of tiles. No closure of one element may see the padding.
        let from = context.buffer_from(&[3_u32, 1, 2])?;
        let mut to = context.buffer(3)?;
        let real = |x: Val<u32>| {
            kernel_debug_assert!(x.ne(0));
            x
        };
        let compact = Compact::<u32>::new(context, |x| real(x).gt(1))?;
        assert_eq!(compact.run(&queue, from.view(), to.view_out())?, 2);

        let line = line!() + 1;
        let value = |x: &Sym<Global<u32>>, index: Val<usize>| x.get(index);
        let sum = Reduce::<Indexed<Global<u32>>, u32>::indexed(context, value, |a, b| a + b)?;
        assert_eq!(sum.fold(&queue, 1, Indexed(3, from.view()))?, 7);
        let message = "index 3 is out of range for length 3".into();
        let too_long = sum.fold(&queue, 1, Indexed(4, from.view()));
        assert_eq!(failure(too_long), Some((line, message)));
        Ok(())
    })
}

fn only_0_and_1_are_values_of_the_variable(_: &Context) -> Outcome {
    with_variable("only_0_and_1_are_values_of_the_variable", "yes", || {
        refused(Traced::<u32>::new(drop), &["DEVCOPY_CHECKED", "yes"]);
        Ok(())
    })
}

fn errors_at_trace_time_name_their_place(_: &Context) -> Outcome {
    type Functor<'a> = (Global<'a, usize>, GlobalMut<'a, usize>, GlobalNd<'a, u8, 2>);

    /// Traces each mistake, in which `stray` is a symbol that has left its branch.
    macro_rules! mistakes {
        (|$f:ident, $group:ident, $stray:ident| $($line:expr => $mistake:expr;)*) => {$(
            let traced = Traced::<Functor>::in_groups([4], |$f, $group| {
                let cell = Cell::new(val(0));
                when($f.0.len().gt($group.local()), || cell.set($f.0.get(0)));
                let $stray = cell.get();
                let _ = ($stray, $mistake);
            });
            refused(traced, &[&format!("{}:{}:", file!(), $line)]);
        )*};
    }
    let first = line!() + 2;
    mistakes! { |f, group, stray|
        first => global_id(3);
        first + 1 => group.local().uniform();
        first + 2 => f.1.grid(group.local());
        first + 3 => f.1.split_at(group.local());
        first + 4 => f.2.rows_along(2);
        first + 5 => group.stripes(f.1, usize::MAX);
        first + 6 => group.share_with(0, |_| val(1));
        first + 7 => f.0.iter().enumerate_nd::<2>().for_each(drop);
        first + 8 => PrivateArray::filled(0, val(1));
        first + 9 => f.0.get(stray);
        first + 10 => repeat(stray, drop);
        first + 11 => group.reduce(stray, |a, _| a);
        first + 12 => stray + 1;
        first + 13 => 7 / stray;
        first + 14 => stray.lt(1);
        first + 15 => stray.cast::<f32>();
        first + 16 => stray.count_ones();
        first + 17 => kernel_println!("{stray}");
    }
    Ok(())
}
