//! Finds the kernels of a module that synchronise their whole grid.
//!
//! Such a kernel needs a cooperative launch, and no attribute of the kernel says so. Its code does.
//! The driver passes a cooperative launch the address of a workspace, in the special registers
//! `%envreg1` and `%envreg2`. `grid_group::sync` reads both registers, and traps if the address is
//! null. The trap ends the context.
//!
//! So a kernel counts as cooperative if the kernel and the functions that it can call read both
//! registers and hold a trap. The registers alone do not tell: `is_valid` reads them, and so does
//! every `this_grid()` in code that is not optimised.

mod cubin;
mod ptx;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use crate::backend::fatbin;

/// The signs of a grid's barrier that a function can show, as bits.
type Signs = u8;

const READS_ENVREG1: Signs = 1;
const READS_ENVREG2: Signs = 2;
const TRAPS: Signs = 4;
const ALL_SIGNS: Signs = READS_ENVREG1 | READS_ENVREG2 | TRAPS;

/// A kernel, a device function, or a variable that can hold the address of a function.
#[derive(Default)]
struct Symbol<'a> {
    name: &'a str,
    signs: Signs,
    /// The positions of the symbols that call this symbol, or take its address.
    users: Vec<usize>,
}

/// The symbols in `binary` that synchronise the grid. The binary is PTX, a cubin or a fatbin.
///
/// Nothing is found in the compressed images of a fatbin.
pub(super) fn cooperative_kernels(binary: &[u8]) -> HashSet<String> {
    let mut found = HashSet::new();
    for image in fatbin::images(binary).into_iter().flatten() {
        let text;
        let mut symbols = match cubin::symbols(image) {
            Some(symbols) => symbols,
            None => {
                text = String::from_utf8_lossy(image);
                ptx::symbols(&text)
            }
        };
        pass_signs_to_users(&mut symbols);
        symbols.retain(|symbol| symbol.signs == ALL_SIGNS);
        found.extend(symbols.iter().map(|symbol| symbol.name.to_owned()));
    }
    found
}

/// Gives each symbol the signs of all that it uses, directly or not. A symbol is visited again only
/// after it has gained a sign, so the time is linear.
fn pass_signs_to_users(symbols: &mut [Symbol<'_>]) {
    let mut changed: Vec<_> = (0..symbols.len()).collect();
    while let Some(used) = changed.pop() {
        let signs = symbols[used].signs;
        for position in 0..symbols[used].users.len() {
            let user = symbols[used].users[position];
            if signs & !symbols[user].signs != 0 {
                symbols[user].signs |= signs;
                changed.push(user);
            }
        }
    }
}
