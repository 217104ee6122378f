//! What a `tracing` subscriber is told, and what it may do in turn.

use std::fmt::{Debug, Write};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use devcopy::{Context, GlobalMut, Kernel, Options, Program, Range};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::{Interest, with_default};
use tracing::{Event, Metadata, Subscriber};

use super::{FILL, Fill, two_kernels};
use crate::harness::{CACHE, Outcome, load};

// tracing remembers for the whole process whether anyone wants a report. While it has just one
// subscriber it asks only the thread that gets to the report first, which may be another test's.
tests![
    alone: loads_report_their_builds_and_the_caches,
    launches_and_waits_are_reported,
    a_subscriber_may_use_the_context_and_may_panic,
];

/// Hands each report to a closure, as a line like `launch kernel="test"`. A span ends with `exit`.
struct Listener<F>(F);

impl<F: Fn(String) + 'static> Subscriber for Listener<F> {
    /// With `always`, tracing would go on making spans for the tests that count allocations.
    fn register_callsite(&self, _: &'static Metadata<'static>) -> Interest {
        Interest::sometimes()
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "devcopy"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut line = String::from(span.metadata().name());
        span.record(&mut append_to(&mut line));
        self.0(line);
        Id::from_u64(1)
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = String::from(event.metadata().name());
        event.record(&mut append_to(&mut line));
        self.0(line);
    }

    fn exit(&self, _: &Id) {
        self.0("exit".into());
    }

    fn enter(&self, _: &Id) {}
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
}

fn append_to(line: &mut String) -> impl FnMut(&Field, &dyn Debug) {
    move |field, value| write!(line, " {field}={value:?}").expect("a string takes any text")
}

/// Runs `work`, and asserts that it reports lines with these words, in this order.
#[track_caller]
fn assert_reports<T>(expected: &[&[&str]], work: impl FnOnce() -> T) -> T {
    let lines = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&lines);
    let result = with_default(Listener(move |line| heard.lock().unwrap().push(line)), work);
    let lines = lines.lock().unwrap();
    let mut rest = lines.iter();
    for words in expected {
        let is_wanted = |line: &String| {
            line.starts_with(words[0]) && words.iter().all(|word| line.contains(word))
        };
        assert!(rest.any(is_wanted), "expected {words:?} in {lines:#?}");
    }
    result
}

fn loads_report_their_builds_and_the_caches(context: &Context) -> Outcome {
    // No earlier run has built this source.
    let source = format!("{FILL} // {}", fastrand::u128(..));
    let device = format!("device={}", context.device());
    let has_cache = std::env::var_os(CACHE).is_some_and(|folder| !folder.is_empty());
    let lookups = match has_cache {
        true => ["cache=\"miss\"", "cache=\"hit\""],
        false => ["cache=\"off\""; 2],
    };
    for cache in lookups {
        let expected: &[&[&str]] = &[
            &["load", "kernel=\"test\"", "Fill<", &device],
            &[
                "build",
                "purpose=\"code\"",
                "accepted=true",
                "seconds=",
                cache,
            ],
            &["exit"],
        ];
        assert_reports(expected, || {
            load::<Fill<u32>>(context, &source, &Options::new())
        })?;
    }

    let source = two_kernels(context);
    let program = || Program::new(context, &source);
    assert_reports(&[&["load"], &["program", "miss"], &["build"]], program)?;
    assert_reports(&[&["load"], &["program", "hit"]], program)?;
    Ok(())
}

fn launches_and_waits_are_reported(context: &Context) -> Outcome {
    let kernel = load::<Fill<u32>>(context, FILL, &Options::new().group(2))?;
    let queue = context.queue()?;
    let mut out = context.buffer::<u32>(4)?;
    fn fill(out: GlobalMut<'_, u32>) -> Fill<'_, u32> {
        Fill { out, value: 9 }
    }

    let launch = [
        "launch",
        "kernel=\"test\"",
        "range=[4]",
        "transport=by value",
    ];
    let read = ["wait", "on=\"read\""];
    let values = assert_reports(
        &[&launch, &["exit"], &read, &["blocked"], &["exit"]],
        || {
            kernel.launch(&queue, 4, fill(out.view_mut()))?;
            out.to_vec()
        },
    )?;
    assert_eq!(values, [9; 4]);

    let mut recording = context.recording();
    assert_reports(&[&["run"], &launch, &["exit"], &["exit"]], || {
        recording.run(&queue, |queue| {
            kernel.launch(queue, 4, fill(out.view_mut())).map(drop)
        })
    })?;
    let step = ["step", "kernel=\"test\"", "range=\"[4]\""];
    assert_reports(&[&["replay"], &step, &["wait", "command"]], || {
        recording.replay(&queue)?.wait()
    })?;

    let resident = kernel.resident()?;
    resident.store(fill(out.view_mut()))?;
    let launch = ["launch", "range=[2] groups", "transport=resident"];
    assert_reports(
        &[&launch, &["wait", "queue"], &["blocked", "seconds="]],
        || {
            resident.launch(&queue, Range::groups(2))?;
            queue.finish()
        },
    )?;
    Ok(())
}

fn a_subscriber_may_use_the_context_and_may_panic(context: &Context) -> Outcome {
    let source = two_kernels(context);
    // SAFETY: each launch has one work-item, and a view of one element.
    let one = unsafe { Kernel::<(GlobalMut<i32>,)>::existing(context, &source, "one") }?;
    let queue = Arc::new(context.queue()?);
    let mut out = context.buffer::<i32>(1)?;
    let mut work = || -> Result<Vec<i32>, devcopy::Error> {
        // Checking this kernel takes its program's lock, and a launch takes the queue's.
        Program::new(context, &source)?.kernel::<(GlobalMut<i32>,)>("two")?;
        queue.scope(|_| one.launch(&queue, 1, (out.view_mut(),)).map(drop))?;
        out.to_vec()
    };

    // This subscriber takes the same two locks, so it would never return if either were held.
    let program = Program::new(context, &source)?;
    let own = Arc::new(Mutex::new(context.buffer::<i32>(1)?));
    let (kernel, same_queue, written) = (one.clone(), Arc::clone(&queue), Arc::clone(&own));
    let meddle = move |line: String| {
        // tracing hides a subscriber's own calls from it, except while a span ends.
        if line != "exit" {
            assert_eq!(program.kernel_names(), ["one", "two"]);
            let mut out = written.lock().unwrap();
            kernel.launch(&same_queue, 1, (out.view_mut(),)).unwrap();
        }
    };
    assert_eq!(with_default(Listener(meddle), &mut work)?, [1]);
    assert_eq!(own.lock().unwrap().to_vec()?, [1]);

    // Each report in turn panics, and the context works afterwards.
    for fatal in 0.. {
        let count = Mutex::new(0..);
        let fail = move |_| {
            let number = count.lock().unwrap().next();
            if number == Some(fatal) {
                resume_unwind(Box::new("the subscriber fails"));
            }
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| with_default(Listener(fail), &mut work)));
        assert_eq!(assert_reports(&[&["launch"]], &mut work)?, [1]);
        if outcome.is_ok() {
            assert!(fatal > 5, "only {fatal} reports were made");
            break;
        }
    }
    Ok(())
}
