//! The integers of a kernel that the host can compute from the packed functor.

use std::collections::HashMap;
use std::ops::Range;

use super::Operation;
use crate::layout::Scalar;
use crate::trace::recorder::{Leaf, Origin};

/// The position of a formula in its list. A formula comes after its operands.
pub(super) type Id = usize;

/// One integer or `bool`.
#[derive(Debug)]
enum Formula {
    Constant(i128),
    /// A field of the functor, and its offset.
    Field(Scalar, usize),
    Apply(Scalar, Operation, [Id; 3]),
}

/// The formulas of a kernel that is being traced.
pub(in crate::trace) struct Formulas {
    list: Vec<Formula>,
    /// The formula for each node of the recorder that has one.
    exact: HashMap<usize, Id>,
    /// For some other nodes, a formula that the node never exceeds.
    ceilings: HashMap<usize, Id>,
}

/// The formula for 0, which also stands for the operands that an operation does not use.
const ZERO: Id = 0;

impl Default for Formulas {
    fn default() -> Self {
        Self {
            list: vec![Formula::Constant(0)],
            exact: HashMap::new(),
            ceilings: HashMap::new(),
        }
    }
}

impl Formulas {
    fn push(&mut self, formula: Formula) -> Id {
        self.list.push(formula);
        self.list.len() - 1
    }

    fn find(&mut self, leaf: Leaf) -> Option<Id> {
        match leaf.origin {
            _ if !is_exact(leaf.scalar) => None,
            Origin::Constant(0) => Some(ZERO),
            Origin::Constant(bits) => {
                Some(self.push(Formula::Constant(wrap(leaf.scalar, bits.into()))))
            }
            Origin::Node { index, .. } => self.exact.get(&index).copied(),
        }
    }

    fn assign(&mut self, leaf: Leaf, formula: Formula) {
        if let (true, Origin::Node { index, .. }) = (is_exact(leaf.scalar), leaf.origin) {
            let id = self.push(formula);
            self.exact.insert(index, id);
        }
    }

    /// Notes that `leaf` is the scalar in these `bytes` of the functor.
    pub fn define_field(&mut self, leaf: Leaf, bytes: Range<usize>) {
        // The tag of an `Option<NonZero<_>>` is a `bool` of several bytes, which has no formula.
        if bytes.len() == leaf.scalar.size() {
            self.assign(leaf, Formula::Field(leaf.scalar, bytes.start));
        }
    }

    /// See [`note_formula`](super::note_formula).
    pub(super) fn define(&mut self, leaf: Leaf, operands: &[Leaf], apply: Operation) {
        let mut ids = [ZERO; 3];
        for (id, &operand) in ids.iter_mut().zip(operands) {
            let Some(found) = self.find(operand) else {
                return;
            };
            *id = found;
        }
        self.assign(leaf, Formula::Apply(leaf.scalar, apply, ids));
    }

    /// Notes that `leaf` never exceeds `ceiling`.
    pub fn define_ceiling(&mut self, leaf: Leaf, ceiling: Leaf) {
        if let (Origin::Node { index, .. }, Some(id)) = (leaf.origin, self.at_least(ceiling)) {
            self.ceilings.insert(index, id);
        }
    }

    /// The formula for `leaf`, or else for a number that is no less.
    pub(super) fn at_least(&mut self, leaf: Leaf) -> Option<Id> {
        self.find(leaf).or_else(|| match leaf.origin {
            Origin::Node { index, .. } => self.ceilings.get(&index).copied(),
            Origin::Constant(_) => None,
        })
    }

    /// The least of some `usize`s, if there are any.
    pub(super) fn least(&mut self, ids: Vec<Id>) -> Option<Id> {
        ids.into_iter().reduce(|left, right| {
            let operands = [left, right, ZERO];
            self.push(Formula::Apply(Scalar::U64, |[a, b, _]| a.min(b), operands))
        })
    }

    pub(super) fn div_ceil(&mut self, id: Id, divisor: usize) -> Id {
        if divisor <= 1 {
            return id;
        }
        let operands = [id, self.push(Formula::Constant(divisor as i128)), ZERO];
        let div_ceil = |[a, b, _]: [i128; 3]| (a as u64).div_ceil(b as u64).into();
        self.push(Formula::Apply(Scalar::U64, div_ceil, operands))
    }

    /// Keeps only the formulas that `results` depend on, and renumbers `results` to match.
    pub(super) fn compile(self, results: Vec<&mut Id>) -> Program {
        let mut is_used = vec![false; self.list.len()];
        for result in &results {
            is_used[**result] = true;
        }
        for (id, formula) in self.list.iter().enumerate().rev() {
            if let (true, Formula::Apply(.., operands)) = (is_used[id], formula) {
                for &operand in operands {
                    is_used[operand] = true;
                }
            }
        }

        let mut program = Program::default();
        let mut new_ids = Vec::new();
        for (formula, is_used) in self.list.into_iter().zip(is_used) {
            new_ids.push(program.list.len());
            program.list.push(match formula {
                _ if !is_used => continue,
                Formula::Constant(value) => Formula::Constant(value),
                Formula::Field(scalar, offset) => {
                    program.offsets.push(offset);
                    Formula::Field(scalar, offset)
                }
                Formula::Apply(scalar, apply, operands) => {
                    Formula::Apply(scalar, apply, operands.map(|id| new_ids[id]))
                }
            });
        }
        for result in results {
            *result = new_ids[*result];
        }
        program
    }
}

/// The formulas of a finished kernel.
#[derive(Debug, Default)]
pub(super) struct Program {
    list: Vec<Formula>,
    /// The offset of each field.
    pub offsets: Vec<usize>,
}

impl Program {
    /// Calls `use_values` with the value of each formula for the `packed` functor.
    pub fn evaluate<R>(&self, packed: &[u8], use_values: impl FnOnce(&[i128]) -> R) -> R {
        // The values of all but a very long program fit the stack, and a short program clears
        // little of it.
        let values: &mut [i128] = match self.list.len() {
            ..=16 => &mut [0; 16],
            17..=256 => &mut [0; 256],
            len => &mut vec![0; len],
        };
        for (id, formula) in self.list.iter().enumerate() {
            values[id] = match *formula {
                Formula::Constant(value) => value,
                Formula::Field(scalar, offset) => wrap(scalar, scalar.read(&packed[offset..])),
                Formula::Apply(scalar, apply, operands) => {
                    wrap(scalar, apply(operands.map(|id| values[id])))
                }
            };
        }
        use_values(values)
    }
}

/// Whether the host and every device agree on all operations on `scalar`.
fn is_exact(scalar: Scalar) -> bool {
    scalar == Scalar::Bool || scalar.range().is_some()
}

/// Converts `value` to an integer as `as` does, or to a `bool` as `!= 0` does.
fn wrap(scalar: Scalar, value: i128) -> i128 {
    match scalar {
        Scalar::Bool => (value != 0).into(),
        Scalar::U8 => (value as u8).into(),
        Scalar::U16 => (value as u16).into(),
        Scalar::U32 => (value as u32).into(),
        Scalar::I8 => (value as i8).into(),
        Scalar::I16 => (value as i16).into(),
        Scalar::I32 => (value as i32).into(),
        Scalar::I64 => (value as i64).into(),
        _ => (value as u64).into(),
    }
}
