//! The device code that types carry.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use devcopy::{Context, DeviceCopy, Error, Global, GlobalMut, Options};
use devcopy_test_functors::{self as other, Helpers, Scale, Then};

use crate::harness::{Outcome, both_transports, load, refused};

tests!(
    functors_of_two_crates_compose,
    code_names_its_generics_and_what_it_uses,
    a_path_leads_through_variants_and_empty_arrays,
    an_error_names_the_type_and_its_line,
    code_that_is_not_called_is_not_compiled,
);

#[derive(DeviceCopy)]
#[repr(C)]
struct Map<'a, F> {
    values: GlobalMut<'a, f32>,
    op: F,
}

const MAP: &str = "
DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    f->values.ptr[global_id(0)] = f->op.apply(f->values.ptr[global_id(0)]);
}";

/// What `op` makes of 1 and 2.
fn map<F: DeviceCopy>(context: &Context, options: &Options, op: F) -> Result<Vec<f32>, Error> {
    let mut buffer = context.buffer_from(&[1.0, 2.0])?;
    let values = buffer.view_mut();
    let kernel = load::<Map<F>>(context, MAP, options)?;
    kernel.launch(&context.queue()?, 2, Map { values, op })?;
    buffer.to_vec()
}

fn scale(factor: f32) -> Scale {
    let params = other::Params { factor };
    Scale { params }
}

#[derive(DeviceCopy)]
#[device_copy(c_name = "params_t")]
#[device_copy(code = "DEVCOPY_FN float Self::get(Self params) { return params.offset; }")]
#[repr(C)]
struct Params {
    unused: u8,
    offset: i32,
}

/// Holds its own `Params`, beside whatever `Params` its argument brings.
#[derive(DeviceCopy)]
#[device_copy(
    uses(Helpers),
    code = "
DEVCOPY_FN float Self::apply(DEVCOPY_ARG const Self *self, float x) {
    Params params = self->params;
    return Helpers::multiply_add(x, 1.0f, Params::get(params));
}"
)]
#[repr(C)]
struct Shift<Extra> {
    extra: Extra,
    params: Params,
}

/// Has no bytes, and so no member in C. Its file has a byte order mark and CRLF.
#[derive(DeviceCopy)]
#[device_copy(code = "\u{feff}DEVCOPY_FN float Self::apply(\r\n\
    DEVCOPY_ARG const Self *self, float x) { return x * x; } // the end \\")]
#[repr(C)]
struct Square;

fn functors_of_two_crates_compose(context: &Context) -> Outcome {
    for options in both_transports(Options::new()) {
        let shift = Shift {
            extra: other::Params { factor: 100.0 },
            params: Params {
                unused: 0,
                offset: 3,
            },
        };
        let rest = Then(shift, Then(ManuallyDrop::new(scale(5.0)), Square));
        let results = map(context, &options, Then(scale(2.0), rest))?;
        assert_eq!(results, [25.0 * 25.0, 35.0 * 35.0]);
    }
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[device_copy(code = "
typedef T Self::Value;
DEVCOPY_FN T Self::sum(DEVCOPY_GLOBAL const Self *self) {
    T sum = 0;
    for (int k = 0; k < N; k++) sum += self->T[k];
    return sum;
}")]
#[repr(C)]
struct Row<T, const N: usize> {
    #[device_copy(c_name = "T")]
    items: [T; N],
}

#[derive(DeviceCopy)]
#[device_copy(code = "
/* The functor has a parameter `N` too, whose macro must not get here. */
DEVCOPY_FN int Self::weight(void) { int N = 1000; return N; }")]
#[repr(C)]
struct Heavy;

#[derive(DeviceCopy)]
#[device_copy(
    uses(Policy),
    code = r#"
DEVCOPY_FN int Self::pick(DEVCOPY_ARG const Self *self) { return N - 1; }
DEVCOPY_FN int Self::total(DEVCOPY_ARG const Self *self) {
    /* Policy::missing() */ // self->missing()
    A::Value first = self->a.ptr[self->pick()].sum();
    return first + self->b.ptr->sum() + Policy::weight() + sizeof "Self::N";
}"#
)]
#[repr(C)]
struct Total<'a, A, B, Policy, const N: usize> {
    out: GlobalMut<'a, i32>,
    a: Global<'a, A>,
    b: Global<'a, B>,
    policy: PhantomData<Policy>,
}

fn code_names_its_generics_and_what_it_uses(context: &Context) -> Outcome {
    let source = "
    DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(it);
        it->out.ptr[0] = it->total();
        it->out.ptr[1] = Policy::weight() + N;
    }";
    let a = context.buffer_from(&[[0, 0, 0], [1_i16, 2, 4]].map(|items| Row { items }))?;
    let items = [10.25_f32, 19.75];
    let b = context.buffer_from(&[Row { items }])?;
    let mut out = context.buffer(2)?;
    let functor = Total::<_, _, Heavy, 2> {
        out: out.view_mut(),
        a: a.view(),
        b: b.view(),
        policy: PhantomData,
    };
    let kernel = load::<Total<_, _, Heavy, 2>>(context, source, &Options::new())?;
    kernel.launch(&context.queue()?, 1, functor)?;
    assert_eq!(out.to_vec()?, [7 + 30 + 1000 + 8, 1002]);
    Ok(())
}

#[derive(DeviceCopy)]
#[device_copy(code = "
DEVCOPY_FN float Self::apply(DEVCOPY_ARG const Self *self, float x) {
    if (self->tag == Choice_One) return self->One._0.apply(x);
    int i = 0;
    x = self->Two.both[i++].apply(self->Two.both[0].apply(x));
    return x + i;
}")]
#[repr(u8)]
enum Choice<A, B> {
    One(A),
    Two { both: [B; 2] },
}

/// Names its own `Params`, although its arguments are that type and the other crate's.
#[derive(DeviceCopy)]
#[device_copy(code = "
DEVCOPY_FN float Self::apply(DEVCOPY_ARG const Self *self, float x) {
    return Params::get(self->own) + B::get(self->b) * x;
}")]
#[repr(C)]
struct Both<A, B> {
    a: A,
    b: B,
    own: Params,
}

fn a_path_leads_through_variants_and_empty_arrays(context: &Context) -> Outcome {
    let params = |offset| Params { unused: 0, offset };
    let both = Both {
        a: params(100),
        b: other::Params { factor: 2.0 },
        own: params(-1),
    };
    let first = Choice::<_, Square>::One(both);
    let second = Choice::<Scale, _>::Two {
        both: [Square, Square],
    };
    assert_eq!(
        map(context, &Options::new(), Then(first, second))?,
        [2.0, 82.0]
    );
    Ok(())
}

#[derive(DeviceCopy)]
#[device_copy(code = "DEVCOPY_FN float Self::apply(DEVCOPY_ARG const Self *self,
    float x) {
    return x * misspelt;
}")]
#[repr(C)]
struct Broken;

#[derive(DeviceCopy)]
#[device_copy(code = "
DEVCOPY_FN float Self::apply(DEVCOPY_ARG const Self *self, float x) { return sizeof(Params); }")]
#[repr(C)]
struct Ambiguous(Params, other::Params);

fn an_error_names_the_type_and_its_line(context: &Context) -> Outcome {
    let first_error = |error| match error {
        Error::Build { log, .. } => log.lines().next().unwrap_or_default().replace('(', ":"),
        other => panic!("{other}"),
    };
    let options = Options::new();
    let broken = map(context, &options, Then(scale(1.0), Broken));
    let line = first_error(refused(broken, &["misspelt"]));
    assert!(line.contains("functors::code::Broken:3"), "{line}");

    // The source keeps its own lines behind the code.
    let source = MAP.replace("(f);", "(f); misspelt;");
    let loaded = load::<Map<Scale>>(context, &source, &options);
    let line = first_error(refused(loaded, &["misspelt"]));
    assert!(line.contains("source:3"), "{line}");

    let loaded = load::<Map<Ambiguous>>(context, MAP, &options);
    refused(loaded, &["Params_names_several_types"]);
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[cfg_attr(feature = "trace", derive(devcopy::trace::Trace))]
#[device_copy(code = "#error this code must not be compiled")]
#[repr(C)]
struct Hostile {
    value: f32,
}

/// Giving a type code is safe, so the code must not reach a kernel whose author knows nothing of
/// it.
fn code_that_is_not_called_is_not_compiled(context: &Context) -> Outcome {
    let shift = Shift {
        extra: Hostile { value: 0.0 },
        params: Params {
            unused: 0,
            offset: 3,
        },
    };
    assert_eq!(map(context, &Options::new(), shift)?, [4.0, 5.0]);

    // Nor does an argument get in by having the name of a namespace of the other dialect.
    let source = "#if 0\nHostile::sync();\n#endif\nDEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); }";
    load::<Map<Hostile>>(context, source, &Options::new())?;

    #[cfg(feature = "trace")]
    {
        use devcopy::trace::{Map, Sym};
        let input = context.buffer_from(&[Hostile { value: 2.0 }])?;
        let mut output = context.buffer::<f32>(1)?;
        let value = Map::<Hostile, f32>::new(context, |hostile: Sym<Hostile>| hostile.value)?;
        value.run(&context.queue()?, input.view(), output.view_out())?;
        assert_eq!(output.to_vec()?, [2.0]);
    }
    Ok(())
}
