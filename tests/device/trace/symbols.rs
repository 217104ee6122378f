//! Wrappers, forms, constants, named symbols and generic code.

use std::cmp::Reverse;
use std::marker::PhantomPinned;
use std::mem::ManuallyDrop;
use std::num::{Saturating, Wrapping};
use std::ops::Add;

use devcopy::trace::{Float, Number, Sym, Trace, Traced, Val, Variant, constant, lit, select};
use devcopy::vector::Float2;
use devcopy::{
    Context, DeviceCopy, Global, GlobalMut, GlobalOut, HostOnly, Kernel, Unpack, ViaBytemuck, f16,
};

use super::mapped;
use crate::harness::{Outcome, refused};

tests!(
    wrappers_and_wide_integers_move_whole,
    a_field_is_traced_as_its_form,
    named_symbols_have_methods_and_operators,
    a_constant_holds_no_host_bytes,
    a_literal_must_fit_its_type,
);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(C)]
struct Wrapped {
    wrapping: Wrapping<u8>,
    saturating: Saturating<i16>,
    reverse: Reverse<ManuallyDrop<u32>>,
    nothing: ((), HostOnly<u16>),
    unsigned: u128,
    signed: [i128; 2],
    half: f16,
}

fn wrappers_and_wide_integers_move_whole(context: &Context) -> Outcome {
    let wrapped = |seed: u8| Wrapped {
        wrapping: Wrapping(seed),
        saturating: Saturating(i16::from(seed) * 100),
        reverse: Reverse(ManuallyDrop::new(seed.into())),
        nothing: Default::default(),
        unsigned: u128::MAX / 1001 * u128::from(seed),
        signed: [i128::MIN / 777 * i128::from(seed), seed.into()],
        half: seed.into(),
    };
    type Functor<'a> = (GlobalMut<'a, Wrapped>, Wrapped, PhantomPinned);
    let kernel = Kernel::<Functor>::trace(context, |(elements, given, ())| {
        elements
            .iter_mut()
            .enumerate()
            .for_each(|(index, mut element)| {
                let mut changed = *element;
                changed.wrapping.0 += 100;
                changed.saturating.0 = changed.saturating.0.saturating_add(20_000);
                *changed.reverse.0 += 1;
                changed.unsigned.low = given.unsigned.high;
                changed.signed[1].high = changed.signed[0].high >> 4;
                let copied = select(index.eq(0), given, wrapped(255).into());
                *element = select(index.lt(2), copied, changed);
            });
    })?;
    let mut elements = context.buffer_from(&[1, 2, 200].map(wrapped))?;
    let functor = (elements.view_mut(), wrapped(250), PhantomPinned);
    kernel.run(&context.queue()?, functor)?;
    let old = wrapped(200);
    let changed = Wrapped {
        wrapping: Wrapping(44),
        saturating: Saturating(i16::MAX),
        reverse: Reverse(ManuallyDrop::new(201)),
        unsigned: old.unsigned >> 64 << 64 | wrapped(250).unsigned >> 64,
        signed: [old.signed[0], old.signed[0] >> 68 << 64 | 200],
        ..old
    };
    assert_eq!(elements.to_vec()?, [wrapped(250), wrapped(255), changed]);
    Ok(())
}

/// Stands for a type of another crate.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
struct Foreign([f32; 2]);

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Formed<'a, P: bytemuck::Pod> {
    #[device_copy(as = Float2)]
    points: GlobalMut<'a, Foreign>,
    #[device_copy(as = Float2)]
    extra: Option<Global<'a, Foreign>>,
    #[device_copy(as = Float2)]
    shift: P,
    scale: ViaBytemuck<Foreign, Float2>,
}

fn a_field_is_traced_as_its_form(context: &Context) -> Outcome {
    let kernel = Kernel::<Formed<Foreign>>::trace(context, |f| {
        let shift = f.shift + f.extra.get(0);
        let points = f.points.iter_mut();
        points.for_each(|mut point| *point = *point * f.scale + shift);
    })?;
    let mut points = context.buffer_from(&[Float2::from([1.0, 2.0])])?;
    let extra = context.buffer_from(&[Float2::from([100.0, 200.0])])?;
    let functor = Formed {
        points: points.view_mut().cast()?,
        extra: Some(extra.view().cast()?),
        shift: Foreign([10.0, 20.0]),
        scale: Foreign([3.0, 4.0]).into(),
    };
    kernel.run(&context.queue()?, functor)?;
    assert_eq!(points.to_vec()?, [Float2::from([113.0, 228.0])]);
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy, Trace)]
#[device_copy(symbol = SpanSym)]
#[repr(C)]
struct Span<T> {
    start: T,
    end: T,
}

impl<T: Number> SpanSym<T> {
    fn middle(self) -> Val<T> {
        (self.start + self.end + lit(1)) / lit(2)
    }
}

impl<T: Number> Add<Val<T>> for SpanSym<T> {
    type Output = Self;

    fn add(self, shift: Val<T>) -> Self {
        Self {
            start: self.start + shift,
            end: self.end + shift,
        }
    }
}

#[derive(Clone, Copy, DeviceCopy, Trace)]
#[device_copy(symbol = ActivationSym)]
#[repr(u8)]
enum Activation<T> {
    Identity,
    Leaky { slope: T },
}

impl<T: Float> ActivationSym<T> {
    fn apply(self, x: Val<T>) -> Val<T> {
        self.switch(|activation| match activation {
            Variant::<Activation<T>>::Identity => x,
            Variant::<Activation<T>>::Leaky { slope } => x.max(lit(0.1) * x * slope),
        })
    }
}

fn named_symbols_have_methods_and_operators(context: &Context) -> Outcome {
    let bytes = Span {
        start: -9_i8,
        end: 2,
    };
    let floats = Span {
        start: -9.0_f32,
        end: 2.0,
    };
    let activations = [Activation::Identity, Activation::Leaky { slope: 3.0 }];
    let inputs = activations.map(|activation| (bytes, floats, activation));
    let results = mapped::<_, (i8, f32)>(context, &inputs, |(bytes, floats, activation)| {
        (
            (bytes + lit(-1)).middle(),
            activation.apply(floats.middle()),
        )
    })?;
    assert_eq!(results, [(-4, -3.0), (-4, 0.1 * -3.0 * 3.0)]);
    Ok(())
}

fn a_constant_holds_no_host_bytes(_: &Context) -> Outcome {
    #[derive(DeviceCopy, Trace)]
    #[repr(C, u8)]
    enum Secret {
        Kept(#[device_ignore] u32),
        Shown(u32),
    }

    // A loop carries the fields of every variant, so the source shows them all.
    let source = |secret| {
        let traced = Traced::<(GlobalOut<Secret>, usize)>::new(|(all, count)| {
            let carried = devcopy::trace::fold(count, constant(secret), |value, _| value);
            all.iter_mut().for_each(|element| element.set(carried));
        });
        traced.map(|traced| traced.to_string())
    };
    assert!(source(Secret::Shown(987_654))?.contains("987654"));
    assert!(!source(Secret::Kept(987_654))?.contains("987654"));
    Ok(())
}

fn a_literal_must_fit_its_type(_: &Context) -> Outcome {
    let add = |literal: i128| Traced::<u8>::new(|x: Sym<u8>| _ = x + lit(literal));
    add(255)?;
    refused(add(256), &["256 is out of range for `u8`"]);
    refused(add(-1), &["-1 is out of range for `u8`"]);
    let made_outside = lit::<u8>(256);
    refused(Traced::<u8>::new(|x| _ = x + made_outside), &["outside"]);
    Ok(())
}
