//! An iteration of the example `cg`, against the same kernels in CUDA, launched one by one.

use std::cell::RefCell;

use bytemuck::cast_slice;
use devcopy::Context;
use devcopy_bench::{Raw, RawKernel, RawMemory, Report, Result, Rival, Timing};

use crate::examples::cg::kernels::GROUP_SIZE;
use crate::examples::cg::matrix::Csr;
use crate::examples::cg::solver::Solver;
use crate::hand::{self, EXACT};

/// The number of iterations in one run of the recording, as in the example.
const BATCH: usize = 10;
/// The number of elements that one block of the kernel `SUM` adds up.
const TILE: usize = 16 * GROUP_SIZE;

pub fn small(context: &Context, report: &mut Report) -> Result {
    race(context, report, 100, 10 * BATCH)
}

pub fn large(context: &Context, report: &mut Report) -> Result {
    race(context, report, 3163, 2 * BATCH)
}

/// Each sample is the first `iterations` of a solve, so the residual never underflows.
fn race(context: &Context, report: &mut Report, side: u32, iterations: usize) -> Result {
    let a = Csr::poisson(side);
    let b = a.right_hand_side();
    let raw = &Raw::new(context)?;
    let by_hand = ByHand::new(raw, &a, &b)?;
    let iterate = |count| (0..count).try_for_each(|number| by_hand.iterate(number));
    let baseline = Rival::repeating("CUDA by hand", |count| {
        iterate(count)?;
        raw.finish()
    });

    let queue = &context.queue()?;
    let solvers = [Solver::new(context, &a, &b)?, Solver::new(context, &a, &b)?].map(RefCell::new);
    let [recorded, plain] = &solvers;
    let start = |solver: &RefCell<Solver>| {
        solver.borrow_mut().start(queue)?;
        Ok(queue.finish()?)
    };
    let mut recording = context.recording();
    let in_batches = |count| {
        let mut solver = recorded.borrow_mut();
        for _ in 0..count / BATCH {
            recording.run(queue, |queue| {
                (0..BATCH).try_for_each(|_| solver.iterate(queue))
            })?;
        }
        Ok(queue.finish()?)
    };
    let one_by_one = || Ok(plain.borrow_mut().iterate(queue)?);

    let names = ["devcopy", "devcopy, no recording"];
    let mut rivals = [
        baseline.prepared_by(|| by_hand.start()),
        Rival::repeating(names[0], in_batches).prepared_by(|| start(recorded)),
        Rival::on(names[1], queue, one_by_one).prepared_by(|| start(plain)),
    ];
    let case = format!("cg, {} unknowns", b.len());
    report.race(&case, 4 * b.len(), Timing::Batch, iterations, &mut rivals)?;
    drop(rivals);

    // SAFETY: `x` is as long as `b`.
    let expected = unsafe { hand::read::<f32>(raw, by_hand.x, b.len()) }?;
    for (name, solver) in names.into_iter().zip(solvers) {
        let solver = solver.into_inner();
        println!("{name}: the residual is {:e}", solver.residual()?);
        hand::compare(name, &solver.solution()?, &expected, 1e-3)?;
    }
    Ok(())
}

/// The example's `Solver`, in the driver's own memory.
struct ByHand<'a> {
    raw: &'a Raw<'a>,
    multiply: RawKernel,
    advance: RawKernel,
    turn: RawKernel,
    sum: RawKernel,
    len: usize,
    matrix: [RawMemory; 3],
    b: RawMemory,
    b_dot_b: RawMemory,
    x: RawMemory,
    r: RawMemory,
    p: RawMemory,
    q: RawMemory,
    parts: RawMemory,
    /// The total of each tile of `parts`.
    tiles: RawMemory,
    p_dot_q: RawMemory,
    /// Iteration `i` reads the scalar at `i % 2`, and writes the other.
    r_dot_r: [RawMemory; 2],
}

impl<'a> ByHand<'a> {
    fn new(raw: &'a Raw<'a>, a: &Csr, b: &[f32]) -> Result<Self> {
        let len = b.len();
        assert!(len <= GROUP_SIZE * TILE * TILE, "a sum takes two passes");
        let kernel = |name| hand::kernel(raw, include_str!("cg.cu"), name, GROUP_SIZE, EXACT);
        let floats = |count: usize| raw.memory(&vec![0; 4 * count]);
        let b_dot_b: f64 = b.iter().map(|&b| f64::from(b).powi(2)).sum();
        Ok(Self {
            raw,
            multiply: kernel("MULTIPLY")?,
            advance: kernel("ADVANCE")?,
            turn: kernel("TURN")?,
            sum: kernel("SUM")?,
            len,
            matrix: [
                raw.memory(cast_slice(&a.starts))?,
                raw.memory(cast_slice(&a.columns))?,
                raw.memory(cast_slice(&a.values))?,
            ],
            b: raw.memory(cast_slice(b))?,
            b_dot_b: raw.memory(&(b_dot_b as f32).to_ne_bytes())?,
            x: floats(len)?,
            r: floats(len)?,
            p: floats(len)?,
            q: floats(len)?,
            parts: floats(len.div_ceil(GROUP_SIZE))?,
            tiles: floats(TILE)?,
            p_dot_q: floats(1)?,
            r_dot_r: [floats(1)?, floats(1)?],
        })
    }

    fn start(&self) -> Result {
        // SAFETY: every vector has `len` floats.
        unsafe { self.raw.fill(self.x, 0, self.len) }?;
        for vector in [self.r, self.p] {
            // SAFETY: as above, and each vector is an allocation of its own.
            unsafe { self.raw.copy(vector, self.b, 4 * self.len) }?;
        }
        // SAFETY: each of these two allocations holds one float.
        unsafe { self.raw.copy(self.r_dot_r[0], self.b_dot_b, 4) }?;
        self.raw.finish()
    }

    fn iterate(&self, number: usize) -> Result {
        let Self {
            raw, x, r, p, q, ..
        } = self;
        let [starts, columns, values] = &self.matrix;
        let [old, new] = [number, number + 1].map(|number| &self.r_dot_r[number % 2]);
        let groups = self.len.div_ceil(GROUP_SIZE);
        let len = &(self.len as u32).to_ne_bytes();

        let args: [&[u8]; 7] = [starts, columns, values, p, q, &self.parts, len];
        // SAFETY: these are the kernel's parameters. The matrix has `len` rows and columns, each
        // vector has `len` floats, and there is a part for each group.
        unsafe { raw.launch(self.multiply, groups, args) }?;
        self.sum_parts(&self.p_dot_q)?;
        let args: [&[u8]; 8] = [old, &self.p_dot_q, p, q, x, r, &self.parts, len];
        // SAFETY: as above.
        unsafe { raw.launch(self.advance, groups, args) }?;
        self.sum_parts(new)?;
        // SAFETY: as above.
        unsafe { raw.launch(self.turn, groups, [new, old, r, p, len]) }
    }

    fn sum_parts(&self, total: &RawMemory) -> Result {
        let pass = |from: &RawMemory, to: &RawMemory, len: usize| {
            let args: [&[u8]; 3] = [from, to, &(len as u32).to_ne_bytes()];
            // SAFETY: in each call below, `from` has `len` floats and `to` one for each tile.
            unsafe { self.raw.launch(self.sum, len.div_ceil(TILE), args) }
        };
        let parts = self.len.div_ceil(GROUP_SIZE);
        if parts <= TILE {
            return pass(&self.parts, total, parts);
        }
        pass(&self.parts, &self.tiles, parts)?;
        pass(&self.tiles, total, parts.div_ceil(TILE))
    }
}
