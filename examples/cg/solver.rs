//! The state of conjugate gradients on the device, and the launches of one iteration.

use devcopy::trace::{Indexed, Reduce};
use devcopy::{Buffer, Context, Global, Kernel, Queue, Result};

use super::kernels::{self, Advance, GROUP_SIZE, Matrix, Multiply, Ratio, Turn};
use super::matrix::Csr;

/// The two vectors of a dot product.
type Factors<'a> = (Global<'a, f32>, Global<'a, f32>);

/// Solves `A x = b`, where `A` is symmetric and positive definite.
pub struct Solver {
    multiply: Kernel<Multiply<'static>>,
    advance: Kernel<Advance<'static>>,
    turn: Kernel<Turn<'static>>,
    /// Adds up the parts of a dot product that a kernel has left.
    sum: Reduce<f32>,
    /// A whole dot product, where there is no kernel to fuse it into.
    dot: Reduce<Indexed<Factors<'static>>, f32>,

    starts: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f32>,
    b: Buffer<f32>,
    x: Buffer<f32>,
    /// The residual, `b - A x`.
    r: Buffer<f32>,
    /// The direction of the next step.
    p: Buffer<f32>,
    /// `A p`.
    q: Buffer<f32>,
    /// Each group's part of a dot product.
    parts: Buffer<f32>,
    // The dot products have one element each. They stay on the device, so no iteration waits.
    p_dot_q: Buffer<f32>,
    r_dot_r: Buffer<f32>,
    next_r_dot_r: Buffer<f32>,
}

impl Solver {
    /// Builds the kernels and uploads the problem. Call [`start`](Self::start) next.
    pub fn new(context: &Context, a: &Csr, b: &[f32]) -> Result<Self> {
        Ok(Self {
            multiply: Kernel::trace_in_groups(context, [GROUP_SIZE], kernels::multiply)?,
            advance: Kernel::trace_in_groups(context, [GROUP_SIZE], kernels::advance)?,
            turn: Kernel::trace(context, kernels::turn)?,
            sum: Reduce::sum(context)?,
            dot: Reduce::<Indexed<Factors>, f32>::indexed(
                context,
                |(x, y), i| x.get(i) * y.get(i),
                |a, b| a + b,
            )?,
            starts: context.buffer_from(&a.starts)?,
            columns: context.buffer_from(&a.columns)?,
            values: context.buffer_from(&a.values)?,
            b: context.buffer_from(b)?,
            x: context.buffer(b.len())?,
            r: context.buffer(b.len())?,
            p: context.buffer(b.len())?,
            q: context.buffer(b.len())?,
            parts: context.buffer(b.len().div_ceil(GROUP_SIZE))?,
            p_dot_q: context.buffer(1)?,
            r_dot_r: context.buffer(1)?,
            next_r_dot_r: context.buffer(1)?,
        })
    }

    /// Starts from `x = 0`.
    pub fn start(&mut self, queue: &Queue) -> Result<()> {
        queue.fill(&mut self.x, &0.0)?;
        queue.copy(&self.b, &mut self.r)?;
        queue.copy(&self.b, &mut self.p)?;
        let factors = Indexed(self.r.len(), (self.r.view(), self.r.view()));
        let total = self.r_dot_r.view_mut().one(0)?;
        self.dot.reduce_into(queue, factors, total)?;
        Ok(())
    }

    /// Queues one iteration, and does not wait for it.
    pub fn iterate(&mut self, queue: &Queue) -> Result<()> {
        let multiply = Multiply {
            a: Matrix {
                starts: self.starts.view(),
                columns: self.columns.view(),
                values: self.values.view(),
            },
            p: self.p.view(),
            q: self.q.view_out(),
            parts: self.parts.view_out(),
        };
        self.multiply.run(queue, multiply)?;
        let total = self.p_dot_q.view_mut().one(0)?;
        self.sum.reduce_into(queue, self.parts.view(), total)?;

        let advance = Advance {
            alpha: Ratio {
                above: self.r_dot_r.view(),
                below: self.p_dot_q.view(),
            },
            p: self.p.view(),
            q: self.q.view(),
            x: self.x.view_mut(),
            r: self.r.view_mut(),
            parts: self.parts.view_out(),
        };
        self.advance.run(queue, advance)?;
        let total = self.next_r_dot_r.view_mut().one(0)?;
        self.sum.reduce_into(queue, self.parts.view(), total)?;

        let turn = Turn {
            beta: Ratio {
                above: self.next_r_dot_r.view(),
                below: self.r_dot_r.view(),
            },
            r: self.r.view(),
            p: self.p.view_mut(),
        };
        self.turn.run(queue, turn)?;
        std::mem::swap(&mut self.r_dot_r, &mut self.next_r_dot_r);
        Ok(())
    }

    /// Waits for the iterations, and returns the norm of the residual that they have kept.
    pub fn residual(&self) -> Result<f32> {
        Ok(self.r_dot_r.to_vec()?[0].sqrt())
    }

    /// Waits for the iterations, and returns `x`.
    pub fn solution(&self) -> Result<Vec<f32>> {
        self.x.to_vec()
    }
}
