//! `while_loop` and `breakable`, in random programs that also run on the host.

use std::ops::ControlFlow;

use devcopy::trace::{Break, Integer, PrivateArray, Sym, Trace, Traced, Val, Variant};
use devcopy::trace::{branch, breakable, fold, lit, repeat, select, val, while_loop};
use devcopy::{Context, DeviceCopy, Global, GlobalMut, GlobalOut, Kernel};
use proptest::prelude::*;

use super::{for_random, mapped};
use crate::harness::{Outcome, is_simulator, refused};

tests!(
    collatz_counts_its_steps,
    random_loops_and_breaks_match_rust,
    a_loop_that_could_be_endless_lies_between_barriers,
    a_break_cannot_leave_its_kernel_or_skip_a_barrier,
    the_next_kernel_starts_after_the_last_long_loop,
    a_long_loop_may_lie_in_the_first_arm_of_a_branch,
);

fn collatz_counts_its_steps(context: &Context) -> Outcome {
    let starts: Vec<u64> = (0..100).collect();
    let steps = mapped::<u64, u32>(context, &starts, |start| {
        let step = |(n, steps): (Val<u64>, Val<u32>)| {
            (branch((n % 2).eq(0), || n / 2, || 3 * n + 1), steps + 1)
        };
        while_loop((start, val(0)), |(n, _)| n.gt(1), step).1
    })?;
    let next = |&n: &u64| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let count = |start| std::iter::successors(Some(start), next).count() as u32 - 1;
    assert_eq!(steps, starts.into_iter().map(count).collect::<Vec<_>>());
    Ok(())
}

/// Past the end of the view the loop would never end. PoCL's optimiser makes a loop without an exit
/// for that case.
fn a_loop_that_could_be_endless_lies_between_barriers(context: &Context) -> Outcome {
    type Functor<'a> = (Global<'a, u64>, GlobalOut<'a, u64>);
    let kernel = Kernel::<Functor>::trace_in_groups(context, [8], |(from, to), group| {
        let local = group.local();
        let first = group.broadcast(local.cast::<u64>() + 50, 0);
        let is_waiting = local.le(group.index()) & (group.index() + local).gt(1);
        let poll = |_| (from.get_or(local, 0).lt(5), from.get_or(local, 0));
        let (_, value) = while_loop((is_waiting, first), |(is_waiting, _)| is_waiting, poll);
        let all = group.share([value]).barrier(group);
        to.iter_mut()
            .for_each(|to| to.set(all.get((local + 1) % 8)));
    })?;
    let from = context.buffer_from(&[100, 101])?;
    let mut to = context.buffer(16)?;
    kernel.run(&context.queue()?, (from.view(), to.view_out()))?;
    let expected: Vec<_> = (0..16).map(|i| if i == 8 { 101 } else { 50 }).collect();
    assert_eq!(to.to_vec()?, expected);
    Ok(())
}

/// A piece of a program that changes one number.
#[derive(Clone, Debug)]
enum Statement {
    Mix(u32),
    /// Leaves an enclosing block, counted from the innermost, if the number is a multiple of 3.
    Break(usize),
    Block(Vec<Self>),
    If(Vec<Self>),
    For(Vec<Self>),
    /// Runs while the number is no multiple of 4, but at most five times.
    While(Vec<Self>),
    /// Stores its result in a private array, and reads the array. Either index may be past the end.
    Array(Vec<Self>),
    /// Runs in one arm of a `match`.
    Match(Vec<Self>),
}

#[derive(Clone, Copy, DeviceCopy, Trace)]
#[repr(u8)]
enum Parity {
    #[expect(dead_code, reason = "only the kernel makes this variant")]
    Even(u32),
    Odd,
}

fn halve<T: Integer>(x: Val<T>) -> Val<T> {
    x / lit(2)
}

impl Statement {
    fn strategy() -> impl Strategy<Value = Self> {
        let simple = prop_oneof![
            any::<u32>().prop_map(Self::Mix),
            (0..3_usize).prop_map(Self::Break)
        ];
        simple.prop_recursive(4, 24, 4, |inner| {
            let kinds = [
                Self::Block,
                Self::If,
                Self::For,
                Self::While,
                Self::Array,
                Self::Match,
            ];
            let body = prop::collection::vec(inner, 1..4);
            (0..kinds.len(), body).prop_map(move |(kind, body)| kinds[kind](body))
        })
    }

    fn trace(&self, x: Val<u32>, exits: &[&Break<Val<u32>>]) -> Val<u32> {
        let all = |body: &[Self], x, exits: &[&Break<_>]| {
            body.iter().fold(x, |x, part| part.trace(x, exits))
        };
        match self {
            Self::Mix(salt) => (x ^ (x >> 7)) * 0x9e37_79b1 + *salt,
            Self::Break(level) => {
                if let Some(exit) = exits.iter().rev().nth(*level) {
                    exit.when((x % 3).eq(0), x / 3);
                }
                x + 1
            }
            Self::Block(body) => breakable(|exit| all(body, x, &[exits, &[exit]].concat())),
            Self::If(body) => branch((x & 2).eq(0), || all(body, x, exits), || !x),
            Self::For(body) => fold((x % 4).cast::<usize>(), x, |x, _| all(body, x, exits)),
            Self::While(body) => {
                let goes_on = |(x, turns): (Val<u32>, Val<u8>)| (x % 4).ne(0) & turns.lt(5);
                let step = |(x, turns): (_, Val<u8>)| (all(body, x, exits), turns + 1);
                while_loop((x, val(0)), goes_on, step).0
            }
            Self::Array(body) => {
                let array = PrivateArray::new([x, !x, val(7)]);
                array.set(x % 4, all(body, x, exits));
                array.get(x / 4 % 4) ^ array.get(x % 4).rotate_left(3)
            }
            Self::Match(body) => {
                type V = Variant<Parity>;
                let even: Sym<Parity> = V::Even(halve(x)).into();
                select((x & 1).eq(0), even, Parity::Odd.into()).switch(|parity| match parity {
                    V::Even(half) => all(body, half, exits),
                    V::Odd => x + 1,
                })
            }
        }
    }

    /// Runs inside `depth` blocks. A break has the number of further blocks to leave.
    fn run(&self, mut x: u32, depth: usize) -> ControlFlow<(usize, u32), u32> {
        let all = |body: &[Self], x, depth| body.iter().try_fold(x, |x, part| part.run(x, depth));
        ControlFlow::Continue(match self {
            Self::Mix(salt) => (x ^ (x >> 7)).wrapping_mul(0x9e37_79b1).wrapping_add(*salt),
            Self::Break(level) if *level < depth && x.is_multiple_of(3) => {
                return ControlFlow::Break((*level, x / 3));
            }
            Self::Break(_) => x.wrapping_add(1),
            Self::Block(body) => match all(body, x, depth + 1) {
                ControlFlow::Continue(x) | ControlFlow::Break((0, x)) => x,
                ControlFlow::Break((level, x)) => return ControlFlow::Break((level - 1, x)),
            },
            Self::If(body) if x & 2 == 0 => all(body, x, depth)?,
            Self::If(_) => !x,
            Self::For(body) => (0..x % 4).try_fold(x, |x, _| all(body, x, depth))?,
            Self::While(body) => {
                let mut turns = 0;
                while !x.is_multiple_of(4) && turns < 5 {
                    x = all(body, x, depth)?;
                    turns += 1;
                }
                x
            }
            Self::Array(body) => {
                let mut array = [x, !x, 7, 0];
                array[x as usize % 4] = all(body, x, depth)?;
                array[3] = 0;
                array[x as usize / 4 % 4] ^ array[x as usize % 4].rotate_left(3)
            }
            Self::Match(body) if x & 1 == 0 => all(body, x / 2, depth)?,
            Self::Match(_) => x.wrapping_add(1),
        })
    }
}

fn random_loops_and_breaks_match_rust(context: &Context) -> Outcome {
    let inputs: Vec<u32> = (0..64).map(|i| i * i * 7_919).collect();
    let program = prop::collection::vec(Statement::strategy(), 1..5).prop_map(Statement::Block);
    let cases = if is_simulator(context) { 6 } else { 2 };
    for_random(cases, prop::array::uniform8(program), |programs| {
        let got = mapped::<u32, [u32; 8]>(context, &inputs, |x| {
            programs.each_ref().map(|program| program.trace(x, &[]))
        })?;
        for (&x, got) in inputs.iter().zip(got) {
            let expected = programs.each_ref().map(|program| program.run(x, 0));
            assert_eq!(got.map(ControlFlow::Continue), expected, "{x}");
        }
        Ok(())
    })
}

fn a_break_cannot_leave_its_kernel_or_skip_a_barrier(_: &Context) -> Outcome {
    let nested = Traced::<GlobalMut<u32>>::new(|_| {
        breakable(|exit| {
            let inner = Traced::<u32>::new(|x| exit.when(x.eq(0), ()));
            refused(inner, &["outside the branch, loop or kernel"]);
        });
    });
    refused(nested, &["traced inside this one"]);

    let skipping = Traced::<u32>::in_groups([4], |x, group| {
        let group = std::cell::RefCell::new(group);
        breakable(|exit| {
            exit.when(x.eq(0), ());
            group.borrow_mut().any(x.eq(1));
        });
    });
    refused(skipping, &["barrier lies in a branch"]);
    Ok(())
}

fn the_next_kernel_starts_after_the_last_long_loop(_: &Context) -> Outcome {
    let loops_before_signal = |counts: fn(Val<usize>) -> [Val<usize>; 3]| -> Outcome<usize> {
        let traced = Traced::<usize>::new(|n| counts(n).into_iter().for_each(|n| repeat(n, drop)))?;
        let source = traced.to_string();
        let (_, body) = source
            .rsplit_once("DEVCOPY_KERNEL")
            .expect("it is a kernel");
        let (before, after) = body
            .split_once("DEVCOPY_LET_NEXT_START")
            .expect("it signals");
        assert!(!after.contains("DEVCOPY_LET_NEXT_START"));
        Ok(before.matches("for (").count())
    };
    assert_eq!(loops_before_signal(|_| [val(4), val(64), val(2)])?, 0);
    assert_eq!(loops_before_signal(|n| [val(4), n, val(2)])?, 2);
    assert_eq!(loops_before_signal(|n| [n, val(4), val(65)])?, 3);
    Ok(())
}

/// The signal to the next kernel follows the loop, and must not come between the two arms.
fn a_long_loop_may_lie_in_the_first_arm_of_a_branch(context: &Context) -> Outcome {
    let kernel = Kernel::<(usize, GlobalOut<usize>)>::trace(context, |(n, to)| {
        let sum = || fold(n, val(0_usize), |sum, i| sum + i);
        let result = branch(n.lt(10), sum, || n);
        to.iter_mut().for_each(|to| to.set(result));
    })?;
    let mut to = context.buffer(1)?;
    for (n, expected) in [(5, 10), (11, 11)] {
        kernel.run(&context.queue()?, (n, to.view_out()))?;
        assert_eq!(to.to_vec()?, [expected]);
    }
    Ok(())
}
