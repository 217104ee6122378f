//! Printing and assertions.

#![forbid(unsafe_code)]

use std::fmt;

use devcopy::trace::{Traced, Val, kernel_assert, kernel_debug_assert, kernel_println};
use devcopy::trace::{global_id, once, range, repeat};
use devcopy::{Context, Error, Global, GlobalMut, Kernel};

use crate::harness::{Outcome, is_simulator, load, output_of_own_process, refused, require};

tests![
    values_are_formatted_as_rust_formats_them,
    a_failure_names_its_place_and_skips_no_barrier,
    a_failure_reaches_the_thread_that_caused_it,
    recordings_and_residents_report_failures,
    lines_are_printed_in_order_and_as_they_are,
    lines_past_the_limit_are_counted_as_lost,
    a_message_of_too_many_values_is_refused,
];

/// Text that would break a C string, a `printf` or a template of the recorder.
const HOSTILE: &str = "%s %n $0 @v1@ \"'\\ ??/ */ é√ \u{fffc} \0\n#error";

/// A user's type, which formats its number by way of `String`s, and shows them out of order.
struct Metres<T>(T);

impl<T: fmt::Display> fmt::Display for Metres<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rough, _unused, exact] = [0, 1, 4].map(|digits| format!("{:.digits$}", self.0));
        write!(f, "{exact} m, or about {rough} m")
    }
}

fn message_of<T>(result: devcopy::Result<T>) -> String {
    match result {
        Err(Error::Assertion { message, .. }) => message,
        other => panic!("expected a failed assertion, not {:?}", other.map(drop)),
    }
}

fn values_are_formatted_as_rust_formats_them(context: &Context) -> Outcome {
    type Values = (i8, u16, i32, u64, i64, f32, bool);
    macro_rules! with_message {
        ($callee:ident!($($first:expr,)?), $values:expr) => {{
            let (a, b, c, d, e, x, flag) = $values;
            $callee!(
                $($first,)?
                "{HOSTILE} {{{a}}} {a:#x} {a:+05} {b:#018b} {b:o} {c:é^15} {c:<13X}| {d} {e:>21} \
                 {x} {x:?} {x:+012.3} {x:e} {x:10.2E} {x:1$.0$} {flag:6}| {2:?} {2:#?} {3}",
                2, 9, (a, [x, -x], flag), Metres(x),
            )
        }};
    }
    let kernel = Kernel::<Values>::trace(context, |values| {
        with_message!(kernel_assert!(false,), values);
    })?;
    let queue = context.queue()?;
    let edges = [f32::NAN, f32::NEG_INFINITY, -0.0, 1e30, 0.1];
    let random = (0..20).map(|_| (fastrand::f32() - 0.5) * 1e4);
    for x in edges.into_iter().chain(random) {
        let bits = fastrand::u64(..);
        let [a, b, c] = [8, 16, 32].map(|shift| bits >> shift);
        let values = (a as i8, b as u16, c as i32, bits, !bits as i64, x, x > 0.0);
        let message = message_of(kernel.launch(&queue, 1, values));
        assert_eq!(message, with_message!(format!(), values));
    }
    if context.device().has_doubles() {
        let kernel = Kernel::<f64>::trace(context, |x| kernel_assert!(x.lt(0.0), "{x}"))?;
        let message = message_of(kernel.launch(&queue, 1, 0.1 + 0.2));
        assert_eq!(message, "0.30000000000000004");
    }
    Ok(())
}

fn a_failure_names_its_place_and_skips_no_barrier(context: &Context) -> Outcome {
    let line = line!() + 3;
    let traced = Traced::<GlobalMut<u32>>::in_groups([2, 2], |numbers, group| {
        let own = group.stripes(numbers, 1);
        kernel_assert!(own.get(0).ne(13));
        kernel_assert!(own.get(0).ne(13), "a later failure");
        kernel_debug_assert!(false);
        let all = group.share([own.get(0)]).barrier(group);
        own.set(0, all.get(3 - group.local()));
    })?;
    let kernel = traced.named("reverse").staged().build(context)?;
    let queue = context.queue()?;
    let mut numbers = context.buffer_from(&[1, 2, 13, 4])?;
    let launched = kernel.launch(&queue, [2, 2], numbers.view_mut());
    let expected = format!(
        "kernel `reverse` failed at {}:{line}:9, in work-item [0, 1]: assertion failed: \
         own.get(0).ne(13)",
        file!()
    );
    assert_eq!(refused(launched, &[]).to_string(), expected);
    assert_eq!(numbers.to_vec()?, [4, 13, 2, 1]);

    // The failure is reported once, and the context goes on.
    let mut numbers = context.buffer_from(&[1, 2, 3, 4])?;
    let kernel: &Kernel<GlobalMut<u32>> = &kernel;
    kernel.launch(&queue, [2, 2], numbers.view_mut())?;
    assert_eq!(numbers.to_vec()?, [4, 3, 2, 1]);
    Ok(())
}

fn a_failure_reaches_the_thread_that_caused_it(context: &Context) -> Outcome {
    require(!is_simulator(context), "a device that takes many threads")?;
    let kernel = Kernel::<u32>::trace(context, |n| kernel_assert!((n % 3).ne(0), "{n}"))?;
    let launch_from = |first: u32| {
        let queue = context.queue().unwrap();
        let mut recording = context.recording();
        for n in first..first + 50 {
            let launch = |queue: &_| kernel.launch(queue, 64, n).map(drop);
            let result = match n % 2 {
                0 => launch(&queue),
                _ => recording.run(&queue, |queue| kernel.launch(queue, 64, n).map(drop)),
            };
            match n % 3 {
                0 => assert_eq!(message_of(result), n.to_string()),
                _ => result.unwrap(),
            }
        }
    };
    std::thread::scope(|scope| {
        for first in [0, 100, 200, 300] {
            scope.spawn(move || launch_from(first));
        }
    });
    Ok(())
}

fn recordings_and_residents_report_failures(context: &Context) -> Outcome {
    let count = Kernel::<GlobalMut<u32>>::trace(context, |counts| {
        counts.iter_mut().for_each(|mut count| {
            *count += 1;
            kernel_assert!((*count % 5).ne(0), "{}", *count);
        });
    })?;
    let count: &Kernel<GlobalMut<u32>> = &count;
    let queue = context.queue()?;

    let mut counts = context.buffer(1)?;
    let mut recording = context.recording();
    recording.run(&queue, |queue| {
        (0..2).try_for_each(|_| count.launch(queue, 1, counts.view_mut()).map(drop))
    })?;
    recording.replay(&queue)?;
    assert_eq!(message_of(recording.replay(&queue)), "5");
    recording.replay(&queue)?;
    assert_eq!(counts.to_vec()?, [8]);

    // The launch has waited for the kernel, but a closure that reads the result still shows.
    recording.run(&queue, |queue| {
        count.launch(queue, 1, counts.view_mut())?;
        counts.to_vec().map(|counts| assert_eq!(counts, [9]))
    })?;
    refused(
        recording.replay(&queue),
        &["cannot be replayed", "sent early"],
    );

    let mut counts = context.buffer_from(&[8])?;
    let mut by_hand = context.recording();
    let step = by_hand.launch(count, 1)?;
    by_hand.set(step, counts.view_mut())?;
    by_hand.replay(&queue)?;
    assert_eq!(message_of(by_hand.replay(&queue)), "10");

    let resident = count.resident()?;
    let mut counts = context.buffer_from(&[13])?;
    resident.store(counts.view_mut())?;
    resident.launch(&queue, 1)?;
    assert_eq!(message_of(resident.launch(&queue, 1)), "15");
    resident.launch(&queue, 1)?;
    Ok(())
}

fn lines_are_printed_in_order_and_as_they_are(context: &Context) -> Outcome {
    let print = || {
        let queue = context.queue()?;
        let traced = Traced::<Global<u8>>::new(|bytes| {
            once().for_each(|()| kernel_println!("{HOSTILE}"));
            bytes.iter().for_each(|byte| {
                let position: [Val<usize>; 2] = [0, 1].map(global_id);
                repeat(2, |round| {
                    kernel_println!("{position:?} {round} {byte:02x}")
                });
            });
        })?;
        let bytes = context.buffer_from(&[10, 11, 12])?;
        let traced = traced.named("test");
        traced
            .build(context)?
            .launch(&queue, [2, 2], bytes.view())?;
        // Without the host's table of messages, the printed source shows the words.
        let by_hand = load::<Global<u8>>(context, &traced.to_string(), &traced.options())?;
        Ok(by_hand.launch(&queue, 1, bytes.view())?.wait()?)
    };
    let name = "lines_are_printed_in_order_and_as_they_are";
    if let Some(output) = output_of_own_process(name, print)? {
        let lines =
            "[0, 0] 0 0a\n[0, 0] 1 0a\n[1, 0] 0 0b\n[1, 0] 1 0b\n[0, 1] 0 0c\n[0, 1] 1 0c\n";
        assert!(output.contains(&format!("{HOSTILE}\n{lines}")), "{output}");
        assert!(output.contains("word 7: 0x000000000000000a"), "{output}");
    }
    Ok(())
}

fn a_message_of_too_many_values_is_refused(_: &Context) -> Outcome {
    let traced = Traced::<u32>::new(|value| kernel_println!("{:?}", vec![value; (1 << 17) + 1]));
    refused(traced, &["at most 131072 values"]);
    Ok(())
}

fn lines_past_the_limit_are_counted_as_lost(context: &Context) -> Outcome {
    require(!is_simulator(context), "a device that is quick enough")?;
    let flood = || {
        let kernel = Kernel::<u32>::trace(context, |_| range().for_each(|_| kernel_println!("~")))?;
        let queue = context.queue()?;
        kernel.launch(&queue, 100_000, 0)?;
        kernel.launch(&queue, 2, 0)?;
        Ok(())
    };
    if let Some(output) = output_of_own_process("lines_past_the_limit_are_counted_as_lost", flood)?
    {
        assert_eq!(output.matches("~\n").count(), 32_768 + 2);
        assert_eq!(output.matches("more than 32768 lines").count(), 1);
    }
    Ok(())
}
