//! The types that a kernel can be given.

use std::marker::PhantomData;

use devcopy::trace::{Number, Sym, Trace, Traced, pick, select, val};
use devcopy::{
    Buffer, Context, DeviceCopy, Global, GlobalArray, GlobalMut, GlobalOneMut, GlobalOut, Kernel,
    Options, Unpack,
};

use crate::harness::{Outcome, load};

tests!(
    structs_have_typed_fields,
    stores_leave_padding_and_other_fields_alone,
    a_table_is_read_in_place,
    any_byte_is_a_bool,
    names_stay_names,
);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(transparent)]
struct Metres(f32);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(C)]
struct Body {
    alive: bool,
    place: [Metres; 2],
    /// Rust reorders the fields of this tuple.
    tag: (u8, u64, i16),
}

#[derive(Clone, Copy, DeviceCopy, Trace)]
#[repr(C, packed)]
struct Wind(u8, #[device_ignore] u8, f32);

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Advance<'a, T: Number, L> {
    bodies: Buffer<Body>,
    last: GlobalOneMut<'a, Body>,
    drift: GlobalArray<'a, T, 2>,
    extras: [Option<Global<'a, u64>>; 2],
    wind: Wind,
    kind: PhantomData<T>,
    #[device_ignore]
    label: L,
}

fn structs_have_typed_fields(context: &Context) -> Outcome {
    let kernel = Kernel::<Advance<i8, String>>::trace(context, |f| {
        f.bodies.iter_mut().for_each(|mut body| {
            for (axis, place) in body.place.iter_mut().enumerate() {
                place.0 += f.wind.2 * f.drift.get(axis).cast::<f32>();
            }
            body.tag.1 += f.extras[0].get_or(0, 100) + f.extras[1].get(0);
            body.alive = body.alive ^ body.tag.2.lt(0);
        });
        f.last.iter_mut().for_each(|mut last| {
            *last = Sym::<Body> {
                tag: (f.wind.0, val(2), val(-3)),
                alive: val(true),
                ..*last
            };
        });
    })?;
    let body = |alive, x, tag| Body {
        alive,
        place: [Metres(x), Metres(-x)],
        tag,
    };
    let drift = context.buffer_from(&[2, -2])?;
    let extra = context.buffer_from(&[7])?;
    let mut last = context.buffer_from(&[body(false, 9.0, (0, 0, 0))])?;
    let mut functor = Advance {
        bodies: context.buffer_from(&[body(true, 1.0, (1, 2, -3)), body(true, 2.0, (4, 5, 6))])?,
        last: last.view_mut().one(0)?,
        drift: drift.view().array()?,
        extras: [None, Some(extra.view())],
        wind: Wind(1, 0, 0.25),
        kind: PhantomData,
        label: String::from("advance"),
    };
    kernel.launch(&context.queue()?, 2, &mut functor)?;
    assert_eq!(
        functor.bodies.to_vec()?,
        [body(false, 1.5, (1, 109, -3)), body(true, 2.5, (4, 112, 6))]
    );
    assert_eq!(last.to_vec()?, [body(true, 9.0, (1, 2, -3))]);
    Ok(())
}

fn stores_leave_padding_and_other_fields_alone(context: &Context) -> Outcome {
    #[derive(Clone, Copy, DeviceCopy, Trace, bytemuck::AnyBitPattern)]
    #[repr(C)]
    struct Padded {
        small: u8,
        large: u16,
    }

    let traced = Traced::<GlobalMut<Padded>>::new(|elements| {
        elements
            .iter_mut()
            .for_each(|mut element| element.small += 1);
    })?;
    assert!(!format!("{traced:?}").contains("large"), "{traced}");
    let mut bytes = context.buffer_from(&[0x0403_0201_u32])?;
    traced
        .build(context)?
        .launch(&context.queue()?, 1, bytes.view_mut().cast()?)?;
    assert_eq!(bytes.to_vec()?, [0x0403_0202]);
    Ok(())
}

/// The functor is too large for a CPU's parameters, so there it is staged.
fn a_table_is_read_in_place(context: &Context) -> Outcome {
    let traced = Traced::<(GlobalMut<u32>, [(u32, bool); 600])>::new(|(keys, table)| {
        keys.iter_mut().for_each(|mut key| {
            let (value, negated) = pick(&table, *key, (val(7), val(false)));
            *key = select(negated, !value, value);
        });
    })?;
    assert!(format!("{traced:?}").len() < 1_000, "{traced}");
    let mut keys = context.buffer_from(&[0, 3, 599, 600, u32::MAX])?;
    let table = std::array::from_fn(|i| (10 * i as u32, i == 3));
    traced
        .build(context)?
        .launch(&context.queue()?, 5, (keys.view_mut(), table))?;
    assert_eq!(keys.to_vec()?, [0, !30, 5_990, 7, 7]);
    Ok(())
}

fn any_byte_is_a_bool(context: &Context) -> Outcome {
    let source =
        "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->ptr[global_id(0)] = 2 * global_id(0); }";
    let queue = context.queue()?;
    let mut flags = context.buffer(2)?;
    let mut counts = context.buffer(2)?;
    // This writes the bytes 0 and 2.
    let write_flags = load::<GlobalOut<bool>>(context, source, &Options::new())?;
    write_flags.launch(&queue, 2, flags.view_out())?;
    let kernel =
        Kernel::<(Global<bool>, GlobalOut<[u8; 3]>)>::trace(context, |(flags, counts)| {
            counts.iter_mut().zip(flags).for_each(|(count, flag)| {
                count.set([
                    flag.cast::<u8>(),
                    (flag ^ true).cast(),
                    flags.get(1).eq(true).cast(),
                ]);
            });
        })?;
    kernel.launch(&queue, 2, (flags.view(), counts.view_out()))?;
    assert_eq!(counts.to_vec()?, [[0, 1, 1], [1, 0, 1]]);
    Ok(())
}

/// Each name here is also a keyword of C, a name in generated source, or a macro for hand-written
/// kernels.
#[expect(
    non_camel_case_types,
    non_upper_case_globals,
    reason = "the names are the test"
)]
fn names_stay_names(context: &Context) -> Outcome {
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
    #[repr(C)]
    struct v0<T> {
        r#type: T,
        local: T,
        local_: T,
        #[device_copy(c_name = "item")]
        größe: T,
    }

    #[derive(DeviceCopy, Trace)]
    #[repr(C)]
    struct item<'a, v1, const len: usize> {
        f: GlobalMut<'a, v0<v1>>,
        v1: [v1; len],
    }

    let kernel = Kernel::<item<u32, 2>>::trace(context, |f| {
        f.f.iter_mut().for_each(|mut v| {
            *v = Sym::<v0<u32>> {
                r#type: v.local,
                local: v.local_,
                local_: v.größe,
                größe: v.r#type + f.v1[1],
            };
        });
    })?;
    let element = |[r#type, local, local_, größe]: [u32; 4]| v0 {
        r#type,
        local,
        local_,
        größe,
    };
    let mut buffer = context.buffer_from(&[element([1, 2, 3, 4])])?;
    let functor = item {
        f: buffer.view_mut(),
        v1: [0, 10],
    };
    kernel.launch(&context.queue()?, 1, functor)?;
    assert_eq!(buffer.to_vec()?, [element([2, 3, 4, 11])]);
    Ok(())
}
