//! Enums and options: `switch`, stores of one variant, invalid bits, and views in variants.

use std::cell::Cell;
use std::num::NonZero;

use devcopy::trace::types::{self, Char, Optional};
use devcopy::trace::{Sym, Trace, Traced, Val, Variant, constant, fold, pick, select, val};
use devcopy::vector::cuda::Float3;
use devcopy::{
    Context, DeviceCopy, DeviceOption, Global, GlobalMut, GlobalOut, Kernel, Options, Unpack, f16,
};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, load};

tests!(
    random_steps_agree_with_the_host,
    invalid_bits_are_read_and_stored_as_valid_values,
    a_view_is_empty_unless_its_variant_is_held,
    a_constant_variant_records_no_branch,
    enums_pass_through_group_memory,
);

/// Its tags are out of order and have gaps, and none is 0.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(i8)]
enum Turn {
    Left = 7,
    Back = -128,
    Right = 8,
    Stay = 100,
}

/// Compiles only if the derive's own names stay clear of these.
#[derive(Clone, Copy, DeviceCopy, Trace)]
#[repr(u8)]
#[expect(dead_code, reason = "the derive is the test")]
enum Token {
    Symbol(TokenVariant),
    Variant,
}

#[derive(Clone, Copy, DeviceCopy, Trace)]
#[repr(C)]
struct TokenVariant(u8);

/// Its variants overlap at different widths, and one is named as the enum is.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(u16)]
#[expect(clippy::enum_variant_names, reason = "C must rename that variant")]
enum State {
    Idle,
    Count(u64),
    Walk { turn: Turn, steps: [u8; 3] },
    State(bool, Slot<i32>),
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(C)]
enum Slot<T> {
    Maybe(DeviceOption<T>),
    Key(Option<NonZero<u16>>),
}

/// One step of a machine that passes through every variant.
fn step(state: State, input: u8) -> State {
    match state {
        State::Idle if input < 60 => state,
        State::Idle => State::Count(u64::from(input) << 37 | 5),
        State::Count(count) => State::Walk {
            turn: [Turn::Left, Turn::Back, Turn::Right, Turn::Stay][usize::from(input % 4)],
            steps: [count as u8, input, (count >> 40) as u8],
        },
        State::Walk { turn, steps } => {
            let slot = match turn {
                Turn::Left | Turn::Stay => Slot::Key(NonZero::new(u16::from(input % 3) << 8)),
                Turn::Back => Slot::Maybe((input > 99).then_some(-i32::from(steps[2])).into()),
                Turn::Right => Slot::Maybe(DeviceOption::Some(steps[0].into())),
            };
            State::State(steps[1] > input, slot)
        }
        State::State(_, Slot::Key(None)) => State::Idle,
        State::State(_, Slot::Key(Some(key))) => State::Count(key.get().into()),
        State::State(flag, Slot::Maybe(number)) => {
            State::Count(number.into_option().unwrap_or(-9) as u64 ^ u64::from(flag))
        }
    }
}

fn traced_step(state: Sym<State>, input: Val<u8>) -> Sym<State> {
    type S = Variant<State>;
    type T = Variant<Turn>;
    type L = Variant<Slot<i32>>;
    state.switch(|variant| match variant {
        S::Idle => {
            let count = S::Count(input.cast::<u64>() << 37 | 5);
            select(input.lt(60), state, count.into())
        }
        S::Count(count) => {
            let turns = constant([Turn::Left, Turn::Back, Turn::Right]);
            let turn = pick(&turns, input % 4, Turn::Stay.into());
            let steps = [count.cast(), input, (count >> 40).cast()];
            S::Walk { turn, steps }.into()
        }
        S::Walk { turn, steps } => {
            let slot = turn.switch(|turn| {
                Sym::<Slot<i32>>::from(match turn {
                    T::Left | T::Stay => {
                        L::Key(types::NonZero::new((input % 3).cast::<u16>() << 8))
                    }
                    T::Back => L::Maybe(input.gt(99).then_some(-steps[2].cast::<i32>())),
                    T::Right => L::Maybe(Optional::some(steps[0].cast())),
                })
            });
            S::State(steps[1].gt(input), slot).into()
        }
        S::State(flag, slot) => slot.switch(|slot| match slot {
            L::Key(key) => key.switch(|key| match key {
                None => State::Idle.into(),
                Some(key) => S::Count(key.get().cast()).into(),
            }),
            L::Maybe(number) => {
                S::Count(number.unwrap_or(-9).cast::<u64>() ^ flag.cast::<u64>()).into()
            }
        }),
    })
}

fn random_steps_agree_with_the_host(context: &Context) -> Outcome {
    type Functor<'a> = (
        GlobalMut<'a, State>,
        Global<'a, [u8; 2]>,
        GlobalOut<'a, State>,
        State,
    );
    let kernel = Kernel::<Functor>::trace(context, |(states, inputs, others, common)| {
        let items = states.iter_mut().zip(inputs).zip(others);
        items.for_each(|((mut state, [count, input]), other)| {
            *state = fold(count.cast::<usize>() % 3, *state, |state, _| {
                traced_step(state, input)
            });
            other.set(traced_step(common, input));
        });
    })?;
    let queue = context.queue()?;
    let mut expected = vec![State::Idle; 64];
    let mut states = context.buffer_from(&expected)?;
    let mut others = context.buffer_from(&expected)?;
    for_random(12, prop::collection::vec(any::<[u8; 2]>(), 64), |inputs| {
        let common = expected[usize::from(inputs[0][0] % 64)];
        let on_device = context.buffer_from(&inputs)?;
        let functor = (
            states.view_mut(),
            on_device.view(),
            others.view_out(),
            common,
        );
        kernel.run(&queue, functor)?;
        for (state, &[count, input]) in expected.iter_mut().zip(&inputs) {
            *state = (0..count % 3).fold(*state, |state, _| step(state, input));
        }
        assert_eq!(states.to_vec()?, expected);
        let stepped = inputs.iter().map(|&[_, input]| step(common, input));
        assert_eq!(others.to_vec()?, Vec::from_iter(stepped));
        Ok(())
    })
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(C)]
struct Checked {
    letter: char,
    turn: Turn,
    count: NonZero<u8>,
    maybe: DeviceOption<u8>,
}

fn invalid_bits_are_read_and_stored_as_valid_values(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->ptr[0].letter = 0xd800;
        f->ptr[0].turn = 9;
        f->ptr[0].count = 0;
        f->ptr[0].maybe.tag = 2;
    }";
    let valid = Checked {
        letter: '\u{10ffff}',
        turn: Turn::Stay,
        count: NonZero::<u8>::MAX,
        maybe: DeviceOption::Some(3),
    };
    let queue = context.queue()?;
    let mut from = context.buffer_from(&[valid; 2])?;
    let spoil = load::<GlobalMut<Checked>>(context, source, &Options::new())?;
    spoil.launch(&queue, 1, from.view_mut())?;

    type Functor<'a> = (Global<'a, Checked>, GlobalOut<'a, (Checked, [u32; 4])>);
    let kernel = Kernel::<Functor>::trace(context, |(from, to)| {
        to.iter_mut().enumerate().for_each(|(index, to)| {
            let element = from.get(index);
            let is_left = |turn| val(u32::from(matches!(turn, Variant::<Turn>::Left)));
            let letter = element.letter.to_u32();
            let seen = [
                letter,
                element.turn.switch(is_left),
                element.count.get().cast(),
                Char::from_u32(letter + 1).is_none().cast(),
            ];
            to.set((element, seen));
        });
    })?;
    let mut to = context.buffer_from(&[(valid, [0; 4]); 3])?;
    kernel.run(&queue, (from.view(), to.view_out()))?;
    let mended = Checked {
        letter: char::REPLACEMENT_CHARACTER,
        turn: Turn::Left,
        count: NonZero::<u8>::MIN,
        maybe: DeviceOption::Some(3),
    };
    let past_the_end = Checked {
        letter: '\0',
        maybe: DeviceOption::None,
        ..mended
    };
    let expected = [
        (mended, [0xfffd, 1, 1, 0]),
        (valid, [0x10_ffff, 0, 255, 1]),
        (past_the_end, [0, 1, 1, 0]),
    ];
    assert_eq!(to.to_vec()?, expected);
    Ok(())
}

#[derive(DeviceCopy, Trace)]
#[repr(C, u8)]
enum Job<'a> {
    /// These numbers lie where the other variants have an address and a length.
    Forge([u64; 2], #[device_ignore] String),
    Double(GlobalMut<'a, u32>),
    Count(DeviceOption<GlobalMut<'a, u8>>),
}

fn a_view_is_empty_unless_its_variant_is_held(context: &Context) -> Outcome {
    let kernel = Kernel::<Job>::trace(context, |job| {
        let smuggled = Cell::new(None);
        job.switch(|job| match job {
            Variant::<Job>::Forge(..) => {}
            Variant::<Job>::Double(numbers) => smuggled.set(Some(numbers)),
            Variant::<Job>::Count(counts) => counts.switch(|counts| {
                if let Some(counts) = counts {
                    counts.iter_mut().for_each(|mut count| *count += 1);
                }
            }),
        });
        let numbers = smuggled.take().expect("each arm is traced");
        numbers.iter_mut().for_each(|mut number| *number *= 2);
    })?;
    let queue = context.queue()?;
    let mut numbers = context.buffer_from(&[1, 2, 3])?;
    let mut counts = context.buffer_from(&[7; 8])?;
    kernel.run(&queue, Job::Double(numbers.view_mut()))?;
    kernel.run(&queue, Job::Count(DeviceOption::Some(counts.view_mut())))?;
    kernel.launch(&queue, 8, Job::Count(DeviceOption::None))?;
    kernel.launch(&queue, 8, Job::Forge([64, 8], "host".into()))?;
    assert_eq!(numbers.to_vec()?, [2, 4, 6]);
    assert_eq!(counts.to_vec()?, [8; 8]);
    Ok(())
}

fn a_constant_variant_records_no_branch(_: &Context) -> Outcome {
    let traced = Traced::<(GlobalOut<State>, u8)>::new(|(states, input)| {
        let next = traced_step(State::Count(3).into(), input);
        states.iter_mut().for_each(|state| state.set(next));
    })?;
    let source = traced.to_string();
    let (_, source) = source
        .rsplit_once("DEVCOPY_KERNEL")
        .expect("it is a kernel");
    assert_eq!(source.matches("if (").count(), 1, "{source}");
    assert!(
        source.contains("Walk") && !source.contains("Count"),
        "{source}"
    );
    Ok(())
}

fn enums_pass_through_group_memory(context: &Context) -> Outcome {
    const GROUP: usize = 8;

    /// No field is aligned.
    #[derive(Clone, Copy, DeviceCopy, Trace, Unpack)]
    #[repr(C, packed)]
    struct Packed(u8, State, Float3, (f16, i128));

    let kernel = Kernel::<GlobalMut<Packed>>::trace_in_groups(context, [GROUP], |all, group| {
        let own = group.stripes(all, 1);
        let loaded = own.get(0);
        let shared = group.share([loaded]).barrier(group);
        let mut reversed = shared.get(GROUP - 1 - group.local());
        // The last state that is not idle wins, so the operands must keep their order.
        reversed.1 = group.inclusive_scan(loaded.1, |earlier, later| {
            let is_idle = later.switch(|state| val(matches!(state, Variant::<State>::Idle)));
            select(is_idle, earlier, later)
        });
        own.set(0, reversed);
    })?;
    for_random(4, any::<[(u8, u8); GROUP]>(), |seeds| {
        let inputs = seeds.map(|(count, input)| {
            let state = (0..count % 4).fold(State::Idle, |state, _| step(state, input));
            let lanes = [count, input, 1].map(f32::from);
            Packed(
                count,
                state,
                lanes.into(),
                (input.into(), -i128::from(input) << 60),
            )
        });
        let mut all = context.buffer_from(&inputs)?;
        kernel.run(&context.queue()?, all.view_mut())?;
        let mut last = State::Idle;
        for (index, Packed(byte, state, lanes, pair)) in all.to_vec()?.into_iter().enumerate() {
            if { inputs[index].1 } != State::Idle {
                last = inputs[index].1;
            }
            let mirrored = inputs[GROUP - 1 - index];
            assert_eq!(
                (byte, state, lanes, pair),
                (mirrored.0, last, mirrored.2, mirrored.3)
            );
        }
        Ok(())
    })
}
