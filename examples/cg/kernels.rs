//! The three steps of an iteration of conjugate gradients.
//!
//! The first two steps each end in a dot product. Each group stores its own part of that product,
//! which saves reading the vectors again.

use devcopy::trace::{Group, Sym, Trace, Val, fold, select, val};
use devcopy::{DeviceCopy, Global, GlobalMut, GlobalOut};

pub const GROUP_SIZE: usize = 256;

/// A matrix in CSR form.
#[derive(DeviceCopy, Trace)]
#[repr(C)]
pub struct Matrix<'a> {
    pub starts: Global<'a, u32>,
    pub columns: Global<'a, u32>,
    pub values: Global<'a, f32>,
}

/// A quotient of two scalars that are on the device.
#[derive(DeviceCopy, Trace)]
#[repr(C)]
pub struct Ratio<'a> {
    pub above: Global<'a, f32>,
    pub below: Global<'a, f32>,
}

/// `q = A p`, and the parts of `p · q`.
#[derive(DeviceCopy, Trace)]
#[repr(C)]
pub struct Multiply<'a> {
    pub a: Matrix<'a>,
    pub p: Global<'a, f32>,
    pub q: GlobalOut<'a, f32>,
    pub parts: GlobalOut<'a, f32>,
}

pub fn multiply(Sym::<Multiply> { a, p, q, parts }: Sym<Multiply>, group: &mut Group) {
    let terms = q.iter_mut().enumerate().map(|(row, q)| {
        let own = p.get(row);
        let product = row_times(&a, row, |column| p.get(column));
        q.set(product);
        own * product
    });
    let part = group.reduce(terms.unwrap_or(0.0), |a, b| a + b);
    group.leader(parts).for_each(|out| out.set(part));
}

/// `x += alpha p` and `r -= alpha q`, and the parts of the new `r · r`.
#[derive(DeviceCopy, Trace)]
#[repr(C)]
pub struct Advance<'a> {
    pub alpha: Ratio<'a>,
    pub p: Global<'a, f32>,
    pub q: Global<'a, f32>,
    pub x: GlobalMut<'a, f32>,
    pub r: GlobalMut<'a, f32>,
    pub parts: GlobalOut<'a, f32>,
}

pub fn advance(f: Sym<Advance>, group: &mut Group) {
    let elements = f.x.iter_mut().zip(f.p).zip(f.r.iter_mut().zip(f.q));
    let terms = elements.map(|((mut x, p), (mut r, q))| {
        let alpha = quotient(&f.alpha);
        *x += alpha * p;
        *r -= alpha * q;
        *r * *r
    });
    let part = group.reduce(terms.unwrap_or(0.0), |a, b| a + b);
    group.leader(f.parts).for_each(|out| out.set(part));
}

/// `p = r + beta p`.
#[derive(DeviceCopy, Trace)]
#[repr(C)]
pub struct Turn<'a> {
    pub beta: Ratio<'a>,
    pub r: Global<'a, f32>,
    pub p: GlobalMut<'a, f32>,
}

pub fn turn(Sym::<Turn> { beta, r, p }: Sym<Turn>) {
    let elements = p.iter_mut().zip(r);
    elements.for_each(|(mut p, r)| *p = r + quotient(&beta) * *p);
}

/// Multiplies one row of `a` by the vector whose elements `x` returns.
fn row_times(a: &Sym<Matrix>, row: Val<usize>, x: impl Fn(Val<u32>) -> Val<f32>) -> Val<f32> {
    let start = a.starts.get(row);
    let end = a.starts.get(row + 1);
    let columns = a.columns.slice(start, end);
    let values = a.values.slice(start, end);
    // A loop up to the least of some lengths needs no bounds checks on those slices.
    fold(columns.len().min(values.len()), val(0.0), |sum, k| {
        sum + values.get(k) * x(columns.get(k))
    })
}

/// Once the residual is exactly 0, so is the divisor. The quotient is then 0, and nothing moves.
fn quotient(ratio: &Sym<Ratio>) -> Val<f32> {
    let below = ratio.below.get(0);
    select(below.eq(0.0), val(0.0), ratio.above.get(0) / below)
}
