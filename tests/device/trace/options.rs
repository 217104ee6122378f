//! Fast maths, unsafe kernels and the printed source.

use devcopy::trace::{Group, Scatter, Sym, Traced, UnsafeTraced, Val, range};
use devcopy::{Context, Dialect, Global, GlobalMut, GlobalOut, Kernel, Options, Transport};
use devcopy::{Unpack, UnsafeKernel};

use crate::harness::{Outcome, load, require, require_doubles};

tests![
    fast_maths_is_close_and_keeps_casts_and_bounds,
    fast_maths_leaves_doubles_exact,
    fast_maths_fuses_a_product_with_a_sum,
    an_unsafe_kernel_scatters_by_a_permutation,
    the_printed_source_builds_with_the_options_that_it_states,
    each_printed_pass_of_an_algorithm_builds,
];

type Mapping<'a, T, U> = (Global<'a, T>, GlobalOut<'a, U>);

/// Applies `change`, which also gets all the inputs, to each input with fast maths.
fn fast<T, U>(
    context: &Context,
    inputs: &[T],
    change: impl Fn(Sym<T>, Sym<Global<'static, T>>) -> Sym<U>,
) -> Outcome<Vec<U>>
where
    T: devcopy::trace::Element,
    U: devcopy::trace::Element + Unpack + bytemuck::Zeroable,
{
    let traced = Traced::<Mapping<T, U>>::new(|(from, to)| {
        let pairs = to.iter_mut().zip(from);
        pairs.for_each(|(to, x)| to.set(change(x, from)));
    })?;
    let from = context.buffer_from(inputs)?;
    let mut to = context.buffer::<U>(inputs.len())?;
    let kernel = traced.fast_math().build(context)?;
    let kernel: &Kernel<Mapping<T, U>> = &kernel;
    let functor = (from.view(), to.view_out());
    kernel.launch(&context.queue()?, inputs.len(), functor)?;
    Ok(to.to_vec()?)
}

fn fast_maths_is_close_and_keeps_casts_and_bounds(context: &Context) -> Outcome {
    macro_rules! functions {
        ($x:ident) => {{
            let x = $x;
            let trigonometric = [x.sin(), x.cos(), x.tan(), x * x + x, 1.0 / x];
            let others = [x.exp(), x.exp2(), x.ln(), x.log2(), x.log10()];
            [trigonometric, others, [x.sqrt(); 5]]
        }};
    }
    let mut inputs = vec![f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, -1e30];
    let edges = inputs.len();
    inputs.extend((0..50).map(|_| 0.1 + fastrand::f32()));
    let results = fast::<f32, ([[f32; 5]; 3], i32, u32, f32)>(context, &inputs, |x, all| {
        let read = all.get_or((x * 2.0 + 5.0).cast::<i64>() | 8, -1.0);
        let is_nan: Val<u32> = (x * 0.0).is_nan().cast();
        (functions!(x), (x * 3.0).cast(), is_nan, read)
    })?;
    for (position, (&x, got)) in inputs.iter().zip(results).enumerate() {
        assert_eq!(got.1, (x * 3.0) as i32, "the cast of {x}");
        assert_eq!(got.2, u32::from(!x.is_finite()), "the test of {x}");
        let index = ((x * 2.0 + 5.0) as i64 | 8) as usize;
        assert_eq!(got.3, inputs.get(index).copied().unwrap_or(-1.0));
        if position >= edges {
            let expected = functions!(x);
            for (got, expected) in got.0.as_flattened().iter().zip(expected.as_flattened()) {
                assert!((got - expected).abs() < 2e-3, "{got} for {expected}");
            }
        }
    }
    Ok(())
}

fn fast_maths_fuses_a_product_with_a_sum(context: &Context) -> Outcome {
    let platform = context.device().platform();
    let fuses = context.device().dialect() == Dialect::Cuda || platform.contains("PoCL");
    require(fuses, "a compiler that is known to fuse")?;
    // A rounded square loses its last term, which is 2^-24.
    let x = 1.0 + 1.0 / 4096.0;
    let results = fast::<[f32; 2], f32>(context, &[[x, -(x * x)]], |[x, y], _| x * x + y)?;
    assert_eq!(results, [f32::EPSILON / 2.0]);
    Ok(())
}

fn fast_maths_leaves_doubles_exact(context: &Context) -> Outcome {
    require_doubles(context)?;
    let results = fast::<f64, f64>(context, &[0.3], |x, _| x.exp().sqrt())?;
    assert!((results[0] - 0.15_f64.exp()).abs() < 1e-14, "{results:?}");
    Ok(())
}

fn an_unsafe_kernel_scatters_by_a_permutation(context: &Context) -> Outcome {
    let traced = UnsafeTraced::<(Global<u32>, GlobalMut<u64>)>::new(|(targets, inverse)| {
        range().zip(targets).for_each(|(index, target)| {
            // SAFETY: each launch promises that the targets differ, and are indices of `inverse`.
            unsafe { inverse.set_unchecked(target, index.cast::<u64>()) };
        });
    })?;
    let invert: UnsafeKernel<_> = traced.named("invert").staged().build(context)?;
    assert_eq!(invert.name(), "invert");
    assert_eq!(invert.transport(), Transport::Staged);

    let mut permutation: Vec<u32> = (0..100).collect();
    fastrand::shuffle(&mut permutation);
    let targets = context.buffer_from(&permutation)?;
    let mut inverse = context.buffer(100)?;
    let queue = context.queue()?;
    // SAFETY: the targets are a permutation of the indices.
    unsafe { invert.launch(&queue, 100, (targets.view(), inverse.view_mut())) }?;
    let inverse = inverse.to_vec()?;
    assert!(inverse.iter().map(|&i| permutation[i as usize]).eq(0..100));
    Ok(())
}

fn the_printed_source_builds_with_the_options_that_it_states(context: &Context) -> Outcome {
    let reverse = |numbers: Sym<GlobalMut<u8>>, group: &mut Group| {
        let own = group.stripes(numbers, 1);
        let all = group.share([own.get(0)]).barrier(group);
        let square = all.get(3 - group.local()).cast::<f32>();
        own.set(0, (square.sqrt() + 0.5).cast::<u8>());
    };
    let traced = Traced::<GlobalMut<u8>>::in_groups([2, 2], reverse)?;
    let traced = traced.named("test").fast_math();
    let source = traced.to_string();
    let options = Options::new()
        .dimensions(2)
        .flag(Dialect::Cuda, "--use_fast_math")
        .group([2, 2]);
    let stated = r#"new().dimensions(2).flag(Dialect::Cuda, "--use_fast_math").group([2, 2])"#;
    assert!(source.contains(stated), "{source}");
    assert!(source.contains("functor is `GlobalMut<u8>`"), "{source}");
    assert_eq!(format!("{options:?}"), format!("{:?}", traced.options()));

    let kernel = load::<GlobalMut<u8>>(context, &source, &options)?;
    let mut numbers = context.buffer_from(&[1, 4, 9, 16])?;
    kernel.launch(&context.queue()?, [2, 2], numbers.view_mut())?;
    assert_eq!(numbers.to_vec()?, [4, 3, 2, 1]);
    Ok(())
}

fn each_printed_pass_of_an_algorithm_builds(context: &Context) -> Outcome {
    type Claim<'a> = (Global<'a, u8>, GlobalMut<'a, u32>);
    type Fetch<'a> = (Global<'a, f32>, Global<'a, u32>, GlobalOut<'a, f32>);

    let source = Scatter::<f32, u8>::new(context)?.to_string();
    let pass = |number| Options::new().define("DEVCOPY_PASS", number);
    UnsafeKernel::<Claim>::functor_with(context, &source, "scatter_claim_u8", &pass(0))?;
    UnsafeKernel::<Fetch>::functor_with(context, &source, "scatter_fetch_f32", &pass(1))?;
    Ok(())
}
