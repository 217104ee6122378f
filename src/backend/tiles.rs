//! Finds out from PTX which kernels use which *tiles*: the `extern __shared__` arrays, whose room a
//! launch must provide.
//!
//! A kernel uses the tiles that it names, and those of the functions that it can call. A call
//! through a pointer can reach any function whose address is taken.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ptx_tokens::{LINE_DIRECTIVES, is_name, tokens};

/// The symbols of each kernel's tiles, sorted. A kernel that has none is left out, and so are all
/// kernels if `ptx` is machine code.
pub(crate) fn of_kernels(ptx: &[u8]) -> HashMap<String, Vec<String>> {
    let mut found: HashMap<String, Vec<String>> = HashMap::new();
    let text = str::from_utf8(ptx).unwrap_or_default();
    // Most PTX has no tile, and a search is far quicker than reading it.
    let mut declarations = text.split(".extern").skip(1);
    if !declarations.any(|rest| rest.trim_start().starts_with(".shared")) {
        return found;
    }
    let mut reader = Reader::default();
    reader.read(text);
    for &tile in &reader.tiles {
        for kernel in reader.kernels_that_reach(tile) {
            found.entry(kernel.into()).or_default().push(tile.into());
        }
    }
    found
}

/// The user of every function whose address is taken. No symbol has this name.
const ANY_POINTER: &str = "*";

#[derive(Default)]
struct Reader<'a> {
    tiles: BTreeSet<&'a str>,
    kernels: HashSet<&'a str>,
    /// The functions that use each tile, and that call each function. PTX declares a symbol before
    /// its use, so a name without an entry is neither.
    users: HashMap<&'a str, Vec<&'a str>>,
    /// The function whose body is being read, or was read last.
    function: &'a str,
    /// The symbols that are hidden by a register or a variable, each with the depth of its block.
    hidden: Vec<(&'a str, usize)>,
    /// How many blocks are open.
    depth: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, text: &'a str) {
        self.users.insert(ANY_POINTER, Vec::new());
        let mut statement: Vec<&str> = Vec::new();
        for token in tokens(text) {
            match (token, statement.as_slice()) {
                ("\n", [first, ..]) if LINE_DIRECTIVES.contains(first) => statement.clear(),
                ("\n", _) => {}
                // The end of a label.
                (":", [_]) => statement.clear(),
                ("{", []) => self.depth += 1,
                ("}", []) => self.close_block(),
                ("{", header) if self.depth == 0 && is_function(header) => {
                    self.declare_function(header);
                    self.depth = 1;
                    statement.clear();
                }
                (";", whole) => {
                    self.add(whole);
                    statement.clear();
                }
                _ => statement.push(token),
            }
        }
    }

    fn close_block(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        while self
            .hidden
            .pop_if(|&mut (_, depth)| depth > self.depth)
            .is_some()
        {}
    }

    fn declare_function(&mut self, header: &[&'a str]) {
        self.function = function_name(header).unwrap_or_default();
        if header.contains(&".entry") {
            // Code that names a kernel launches it as a grid of its own, with other memory.
            self.kernels.insert(self.function);
        } else {
            self.users.entry(self.function).or_default();
        }
    }

    fn add(&mut self, statement: &[&'a str]) {
        let statement = match statement {
            ["@", "!", _, rest @ ..] | ["@", _, rest @ ..] => rest,
            _ => statement,
        };
        match statement {
            [".extern", ".shared", .., tile, "[", "]"] => {
                self.tiles.insert(tile);
                self.users.entry(tile).or_default();
            }
            [".reg" | ".param" | ".local" | ".shared", declared @ ..] if self.depth > 0 => {
                let symbols = declared
                    .iter()
                    .filter(|name| self.users.contains_key(*name));
                self.hidden.extend(symbols.map(|&name| (name, self.depth)));
            }
            [".callprototype" | ".calltargets", ..] => self.add_use(ANY_POINTER, self.function),
            [".alias", alias, ",", function] => self.add_use(function, alias),
            ["call", operands @ ..] => {
                self.add_use(function_name(operands).unwrap_or_default(), self.function);
            }
            _ if self.depth == 0 && is_function(statement) => self.declare_function(statement),
            // An instruction or a variable, which holds the address of each symbol that it names.
            [_, operands @ ..] => operands.iter().for_each(|name| self.add_address(name)),
            [] => {}
        }
    }

    fn add_address(&mut self, name: &'a str) {
        if !self.users.contains_key(name) {
            return;
        }
        let is_tile = self.tiles.contains(name);
        self.add_use(name, if is_tile { self.function } else { ANY_POINTER });
    }

    fn add_use(&mut self, symbol: &str, user: &'a str) {
        if let Some(users) = self.users.get_mut(symbol)
            && self.hidden.iter().all(|&(name, _)| name != symbol)
        {
            users.push(user);
        }
    }

    fn kernels_that_reach(&self, tile: &'a str) -> impl Iterator<Item = &'a str> {
        let mut reached = HashSet::new();
        let mut open = vec![tile];
        while let Some(symbol) = open.pop() {
            let users = self.users.get(symbol).into_iter().flatten();
            open.extend(users.filter(|&&user| reached.insert(user)));
        }
        reached
            .into_iter()
            .filter(|user| self.kernels.contains(user))
    }
}

/// Whether a statement outside all blocks declares a function or a kernel.
fn is_function(statement: &[&str]) -> bool {
    let mut start = statement.iter().take(3);
    start.any(|&word| word == ".entry" || word == ".func")
}

/// The first name of a header or a call that is not in a list of results.
fn function_name<'a>(tokens: &[&'a str]) -> Option<&'a str> {
    let mut is_in_list = false;
    tokens.iter().copied().find(|&token| {
        is_in_list = token == "(" || is_in_list && token != ")";
        !is_in_list && is_name(token)
    })
}

#[cfg(test)]
mod tests {
    use super::of_kernels;

    /// Each kernel that has tiles, as a line like `kernel: first second`.
    fn tiles(code: &str) -> Vec<String> {
        let ptx = format!(
            ".version 8.0\n.target sm_80\n.address_size 64\n\
             .extern .shared .align 16 .b8 a[];\n.extern .shared .align 16 .b8 ret[];\n{code}\0"
        );
        let line = |(kernel, tiles): (_, Vec<_>)| format!("{kernel}: {}", tiles.join(" "));
        let mut lines: Vec<_> = of_kernels(ptx.as_bytes()).into_iter().map(line).collect();
        lines.sort();
        lines
    }

    #[test]
    fn calls_are_followed_through_cycles() {
        let code = ".func (.param .b32 r) outer(.param .b32 p);
            .func inner() { ld.shared.f32 %f1, [a+4]; call.uni (r), outer, (p); }
            .func (.param .b32 r) outer(.param .b32 p) { @%p1 call.uni\n inner, (); }
            .visible .entry both() .maxntid 1, 1, 1 {
                .loc 1 2 3
                L: mov.u32 %r1, ret; { call (r), outer, (p); } }
            .visible .entry none() { ret; }";
        assert_eq!(tiles(code), ["both: a ret"]);
    }

    #[test]
    fn a_register_hides_a_tile_until_its_block_ends() {
        let code = ".entry hidden() { { .reg .f16 b, a; mov.b32 {a, b}, %r1; } ret; }
            .entry after() { { .reg .f16 a; } mov.u32 %r1, a; }";
        assert_eq!(tiles(code), ["after: a"]);
    }

    #[test]
    fn a_pointer_reaches_the_functions_whose_address_is_taken() {
        let code = ".func listed() { mov.u32 %r1, a; }
            .func unlisted() { mov.u32 %r1, ret; }
            .global .u64 table[1] = {listed};
            .entry stores() { mov.u64 %rd1, listed; }
            .entry calls() { p: .callprototype () _ (); call %rd1, (), p; }";
        assert_eq!(tiles(code), ["calls: a"]);
    }

    #[test]
    fn arrays_with_a_size_and_debug_data_do_not_count() {
        let code = ".extern .shared .b8 sized[4];
            .entry test() { mov.u32 %r1, sized; }
            .section .debug_info {\n.b64 a\n}";
        assert_eq!(tiles(code), [""; 0]);
    }
}
