//! A trace inside another trace cannot be used to get a forbidden value into the outer trace.

use devcopy::Context;
use devcopy::trace::Traced;

use crate::harness::{Outcome, refused};

tests![
    an_inner_trace_cannot_call_a_value_uniform,
    an_inner_trace_cannot_take_a_barrier
];

fn an_inner_trace_cannot_call_a_value_uniform(_: &Context) -> Outcome {
    let divergent = Traced::<u32>::in_groups([4], |n, group| {
        let mut count = None;
        let _ = Traced::<u32>::new(|_| count = Some(group.local().uniform()));
        group.fold(count.unwrap(), (), |group, (), _| {
            _ = group.share([n]).barrier(group).get(0)
        });
    });
    refused(divergent, &["traced inside"]);
    Ok(())
}

fn an_inner_trace_cannot_take_a_barrier(_: &Context) -> Outcome {
    let racing = Traced::<u32>::in_groups([4], |n, group| {
        let reader = group.share([n]).barrier(group);
        let mut passed = None;
        let _ = Traced::<u32>::in_groups([4], |_, inner| {
            passed = Some(reader.passes(inner, 0, |_, reader, _| reader));
        });
        passed.unwrap().get(0);
    });
    refused(racing, &["traced inside"]);
    Ok(())
}
