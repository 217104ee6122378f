//! `printf` and the assertion, whose output a parent process reads.

use devcopy::{Context, Dialect, Error, GlobalMut, Options};

use crate::harness::{Outcome, load, output_of_own_process};

tests![printf_and_a_failed_assertion_are_seen];

const SOURCE: &str = r#"#define NDEBUG
#include <devcopy/math.h>
DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    uint n = f->_1;
    if (!devcopy_assert(n++ % 2 == 0)) {
        *f->_0.ptr = 99;
        return;
    }
    *f->_0.ptr = n;
    printf("narrow: %d %u %04x %c %s 100%%\n", INT_MIN, UINT_MAX, 0xbeu + n, 'c', "text");
    printf("reals: %f %6.2f %e %g\n", 1.5f, -0.25f * n, 1024.0f, 0.125f);
    printf("wide: %" PRId64 " %" PRIu64 " %" PRIx64 "\n",
           (slong)LLONG_MIN + n, (ulong)ULLONG_MAX, (ulong)n << 40);
}"#;

fn printf_and_a_failed_assertion_are_seen(context: &Context) -> Outcome {
    let name = "printf_and_a_failed_assertion_are_seen";
    let Some(output) = output_of_own_process(name, || pass_then_fail(context))? else {
        return Ok(());
    };
    for line in [
        format!("narrow: {} {} 00bf c text 100%", i32::MIN, u32::MAX),
        "reals: 1.500000  -0.25 1.024000e+03 0.125".into(),
        format!("wide: {} {} {:x}", i64::MIN + 1, u64::MAX, 1_u64 << 40),
    ] {
        assert_eq!(output.matches(&line).count(), 1, "{line:?} in: {output}");
    }
    let failures: Vec<_> = output
        .lines()
        .filter(|it| it.contains("Assertion"))
        .collect();
    assert_eq!(failures.len(), 1, "{output}");
    for words in ["source:6: ", "[0,0,0]", "Assertion `n++ % 2 == 0` failed."] {
        assert!(failures[0].contains(words), "{words:?} in: {output}");
    }
    Ok(())
}

/// Launches the kernel so that its assertion holds, and then so that it fails.
fn pass_then_fail(context: &Context) -> Outcome {
    let kernel = load::<(GlobalMut<u32>, u32)>(context, SOURCE, &Options::new())?;
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    let mut launch = |n| {
        let launched = kernel.launch(&queue, 1, (out.view_mut(), n));
        launched.and_then(|_| out.to_vec())
    };
    assert_eq!(launch(0)?, [1]);
    match context.device().dialect() {
        Dialect::OpenCl => assert_eq!(launch(1)?, [99]),
        Dialect::Cuda => {
            let result = launch(1);
            assert!(matches!(result, Err(Error::Lost(_))), "{result:?}");
        }
    }
    Ok(())
}
