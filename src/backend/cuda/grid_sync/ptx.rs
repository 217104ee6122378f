//! Reads the signs of a grid's barrier, and which symbol uses which, from PTX.

use std::collections::HashMap;

use super::{READS_ENVREG1, READS_ENVREG2, Symbol, TRAPS};
use crate::backend::ptx_tokens::{is_name, tokens};

/// The functions and variables of `ptx`. Empty if no function can synchronise the grid.
pub(super) fn symbols(ptx: &str) -> Vec<Symbol<'_>> {
    let mut reader = Reader::default();
    if ptx.contains("%envreg1") {
        tokens(ptx).for_each(|token| reader.read(token));
    }
    reader.symbols
}

#[derive(Default)]
struct Reader<'a> {
    symbols: Vec<Symbol<'a>>,
    /// The position of each symbol that has been declared. PTX declares a symbol before its use.
    positions: HashMap<&'a str, usize>,
    place: Place,
    /// How many braces and parentheses are open.
    depth: usize,
}

/// Where the reader is among a module's declarations.
#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Outside,
    /// After the keyword of a declaration, and before the name.
    BeforeName { is_kernel: bool },
    /// In the declaration of the symbol at this position.
    Within(usize),
}

impl<'a> Reader<'a> {
    fn read(&mut self, token: &'a str) {
        let is_outermost = self.depth == 0;
        match (token, self.place) {
            ("{" | "(", _) => self.depth += 1,
            ("}" | ")", _) => self.depth = self.depth.saturating_sub(1),
            // Debug data names functions, and uses none.
            (".section", _) => self.place = Place::Outside,
            (".entry" | ".func" | ".global" | ".const" | ".alias", _) if is_outermost => {
                let is_kernel = token == ".entry";
                self.place = Place::BeforeName { is_kernel };
            }
            (_, Place::BeforeName { is_kernel }) if is_outermost && is_name(token) => {
                self.place = Place::Within(self.declare(token, is_kernel));
            }
            ("%envreg1", Place::Within(own)) => self.symbols[own].signs |= READS_ENVREG1,
            ("%envreg2", Place::Within(own)) => self.symbols[own].signs |= READS_ENVREG2,
            ("trap", Place::Within(own)) => self.symbols[own].signs |= TRAPS,
            (_, Place::Within(own)) => {
                if let Some(&used) = self.positions.get(token) {
                    self.symbols[used].users.push(own);
                }
            }
            _ => {}
        }
    }

    /// The position of the symbol `name`, which is added unless it has been declared before.
    fn declare(&mut self, name: &'a str, is_kernel: bool) -> usize {
        if let Some(&position) = self.positions.get(name) {
            return position;
        }
        let position = self.symbols.len();
        self.symbols.push(Symbol {
            name,
            ..Symbol::default()
        });
        // Code that names a kernel launches it as a grid of its own, and so does not use it.
        if !is_kernel {
            self.positions.insert(name, position);
        }
        position
    }
}
