//! Finds out from PTX whether kernels read or write the program's variables.
//!
//! PTX declares a `const` table just as it declares a variable, and NVRTC also declares thousands
//! of constants that no kernel uses. So the answer comes from the instructions. The address of each
//! variable is followed through registers and calls, whatever the order of the instructions. A
//! variable is writable if its address can reach anything but a load or a comparison, such as a
//! store, or memory from which other code could load the address.

use std::collections::{HashMap, HashSet};

use super::Variables;
use super::symbols::{is_function_name, is_immutable, is_open_to_host};
use crate::backend::ptx_tokens::{LINE_DIRECTIVES, is_name, tokens};

/// The instructions that neither write through an address nor pass it on.
const READERS: [&str; 6] = ["ld", "ldu", "prefetch", "prefetchu", "setp", "isspacep"];

/// The instructions that do nothing but compute their first operand from the others.
const ARITHMETIC: [&str; 15] = [
    "mov", "cvta", "cvt", "add", "sub", "mad", "mul", "selp", "and", "or", "xor", "shl", "shr",
    "min", "max",
];

/// What the source says about a variable that is `const`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    not(feature = "cuda"),
    expect(dead_code, reason = "only NVRTC describes variables")
)]
pub(in crate::backend) enum Constness {
    /// The variable consists of numbers, so nothing writes it.
    Whole,
    /// The variable may have `mutable` members, which kernels can write.
    Outer,
}

/// The variables of `ptx`, which may end in NULs. Anything that is not PTX counts as writable.
pub(in crate::backend) fn of_ptx(ptx: &[u8]) -> Variables {
    of_described_ptx(ptx, HashMap::new())
}

/// The symbols of the user's variables that have the translation unit's name in them. NVRTC has
/// written `ptx`, so each declaration has a line of its own.
#[cfg(feature = "cuda")]
pub(in crate::backend) fn internal_variables(ptx: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(ptx);
    let is_declaration = |line: &&str| line.contains(".global ") || line.contains(".const ");
    let declarations = text
        .lines()
        .filter(|line| line.starts_with('.'))
        .filter(is_declaration);
    let symbols = declarations.filter_map(|line| tokens(line).find(|token| is_name(token)));
    let symbols =
        symbols.filter(|symbol| super::symbols::is_internal(symbol) && !is_immutable(symbol));
    symbols.map(String::from).collect()
}

/// Like [`of_ptx`], given the symbols of the variables that are `const`.
pub(in crate::backend) fn of_described_ptx(
    ptx: &[u8],
    constants: HashMap<String, Constness>,
) -> Variables {
    let text = String::from_utf8_lossy(ptx);
    let mut tokens = tokens(&text).peekable();
    if tokens.peek() != Some(&".version") {
        return Variables::Writable;
    }
    let mut flow = Flow {
        constants,
        ..Flow::default()
    };
    let mut statement = Vec::new();
    for token in tokens {
        let is_header = || {
            statement
                .iter()
                .take(3)
                .any(|first| [".entry", ".func"].contains(first))
        };
        let is_line = || {
            statement
                .first()
                .is_some_and(|first| LINE_DIRECTIVES.contains(first))
        };
        match token {
            "\n" if is_line() => statement.clear(),
            "\n" => {}
            "{" if statement.is_empty() => flow.parameters.open_block(),
            "}" if statement.is_empty() => flow.parameters.close_block(),
            // The end of a label.
            ":" if statement.len() == 1 => statement.clear(),
            "{" if is_header() => {
                flow.start_function(&statement);
                statement.clear();
            }
            // These would be misread: a line for the preprocessor, and a statement that shares its
            // line with a directive.
            "#" => return Variables::Writable,
            ";" if is_line() => return Variables::Writable,
            ";" => {
                flow.add(&statement);
                statement.clear();
            }
            _ => statement.push(token),
        }
    }
    flow.into_variables()
}

fn names<'a, 't>(tokens: &'t [&'a str]) -> impl Iterator<Item = &'a str> + 't {
    tokens.iter().copied().filter(|token| is_name(token))
}

/// Splits a function's header, or a call, into the names of the results, the function and the
/// parameters.
fn signature<'a>(tokens: &[&'a str]) -> Option<(Vec<&'a str>, &'a str, Vec<&'a str>)> {
    let mut is_in_list = false;
    let at = tokens.iter().position(|&token| {
        is_in_list = token == "(" || is_in_list && token != ")";
        !is_in_list && is_name(token)
    })?;
    let parameters = tokens[at + 1..].split(|&token| token == ")").next()?;
    Some((
        names(&tokens[..at]).collect(),
        tokens[at],
        names(parameters).collect(),
    ))
}

/// Something that can hold the address of a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder<'a> {
    /// The symbol of any variable in global memory.
    Symbol,
    /// A register or a parameter, with the number of the function or the declaration that it
    /// belongs to.
    Local(usize, &'a str),
    /// The parameter of a function at a position.
    Parameter(&'a str, usize),
    /// The results of a function.
    Result(&'a str),
    /// The results of every function, which a call through a pointer may get.
    AnyResult,
    /// A store, or anything else that is not followed further.
    Unknown,
}

/// A declared variable that is not known to be immutable.
#[derive(Clone, Copy)]
struct Variable {
    is_global: bool,
    /// Whether the host can write the variable.
    is_open_to_host: bool,
}

/// The parameters that are in scope: those of the current function, and those that the open blocks
/// declare for their calls. A parameter hides a variable of the same name until its block ends.
#[derive(Default)]
struct Parameters<'a> {
    holders: HashMap<&'a str, Holder<'a>>,
    /// For each open block, the names that it declares, each with the parameter that it hides.
    blocks: Vec<Vec<(&'a str, Option<Holder<'a>>)>>,
}

impl<'a> Parameters<'a> {
    fn open_block(&mut self) {
        self.blocks.push(Vec::new());
    }

    fn declare(&mut self, name: &'a str, holder: Holder<'a>) {
        let hidden = self.holders.insert(name, holder);
        if let Some(block) = self.blocks.last_mut() {
            block.push((name, hidden));
        }
    }

    fn close_block(&mut self) {
        for (name, hidden) in self.blocks.pop().into_iter().flatten().rev() {
            match hidden {
                Some(holder) => self.holders.insert(name, holder),
                None => self.holders.remove(name),
            };
        }
    }
}

/// Where addresses can go in the statements that have been read.
#[derive(Default)]
struct Flow<'a> {
    constants: HashMap<String, Constness>,
    variables: HashMap<&'a str, Variable>,
    /// The holders to which each holder passes its value.
    edges: HashMap<Holder<'a>, Vec<Holder<'a>>>,
    /// The functions that have a body.
    defined: HashSet<&'a str>,
    /// The number of the current function.
    function: usize,
    parameters: Parameters<'a>,
    /// How many functions and parameters have been declared.
    declarations: usize,
    /// Whether the code uses a variable that the host can write.
    reads_open_variable: bool,
    has_managed: bool,
}

impl<'a> Flow<'a> {
    fn start_function(&mut self, header: &[&'a str]) {
        self.declarations += 1;
        self.function = self.declarations;
        self.parameters.open_block();
        let Some((results, name, parameters)) = signature(header) else {
            return;
        };
        self.defined.insert(name);
        let are_registers = header.contains(&".reg");
        for (position, parameter) in parameters.into_iter().enumerate() {
            let holder = self.declare(parameter, are_registers);
            self.connect(Holder::Parameter(name, position), holder);
        }
        for result in results {
            let holder = self.declare(result, are_registers);
            self.connect(holder, Holder::Result(name));
            self.connect(holder, Holder::AnyResult);
        }
    }

    /// Declares a parameter. An address that is passed in registers is not followed.
    fn declare(&mut self, name: &'a str, is_register: bool) -> Holder<'a> {
        if is_register {
            self.connect(Holder::Local(self.function, name), Holder::Unknown);
            return Holder::Unknown;
        }
        self.declarations += 1;
        let holder = Holder::Local(self.declarations, name);
        self.parameters.declare(name, holder);
        holder
    }

    fn add(&mut self, statement: &[&'a str]) {
        let statement = match statement {
            ["@", "!", _, rest @ ..] | ["@", _, rest @ ..] => rest,
            _ => statement,
        };
        let has = |directive| statement.contains(&directive);
        match statement {
            [opcode, operands @ ..] if is_name(opcode) => self.add_instruction(opcode, operands),
            [".param", ..] => names(statement).for_each(|name| _ = self.declare(name, false)),
            _ if has(".entry") || has(".func") || has(".callprototype") => {}
            _ if has(".global") || has(".const") => self.add_variables(statement),
            _ => {}
        }
    }

    fn add_variables(&mut self, declaration: &[&'a str]) {
        self.has_managed |= declaration.contains(&".managed");
        let is_global = declaration.contains(&".global");
        let mut depth = 0_usize;
        let mut is_value = false;
        for &token in declaration {
            match token {
                "{" | "(" => depth += 1,
                "}" | ")" => depth = depth.saturating_sub(1),
                "=" => is_value = true,
                "," if depth == 0 => is_value = false,
                name if !is_value && is_name(name) && !is_immutable(name) => {
                    let constness = self.constants.get(name);
                    if constness == Some(&Constness::Whole)
                        || is_function_name(name, || initial_bytes(declaration))
                    {
                        continue;
                    }
                    let is_open_to_host = constness.is_none() && is_open_to_host(name);
                    let variable = Variable {
                        is_global,
                        is_open_to_host,
                    };
                    self.variables.insert(name, variable);
                }
                // An initial value may hold the address of another variable.
                name if self.variables.contains_key(name) => {
                    let pointee = self.holder(name);
                    self.connect(pointee, Holder::Unknown);
                }
                _ => {}
            }
        }
    }

    fn add_instruction(&mut self, opcode: &str, operands: &[&'a str]) {
        if opcode == "call" {
            return self.add_call(operands);
        }
        let is_parameter_access = operands.contains(&".param");
        let (first, others) = split_first_operand(operands);
        let (to, from) = match opcode {
            "ld" if is_parameter_access => (first, others),
            "st" if is_parameter_access && names(first).all(|name| self.is_parameter(name)) => {
                (first, others)
            }
            _ if ARITHMETIC.contains(&opcode) => (first, others),
            _ => (&[][..], operands),
        };
        for source in names(from) {
            // A parameter whose address is taken can be loaded from in ways that are not followed.
            let is_lost = self.is_parameter(source) && !(opcode == "ld" && is_parameter_access);
            let source = self.holder(source);
            if is_lost || to.is_empty() && !READERS.contains(&opcode) {
                self.connect(source, Holder::Unknown);
            }
            for target in names(to) {
                let target = self.holder(target);
                self.connect(source, target);
            }
        }
    }

    fn add_call(&mut self, operands: &[&'a str]) {
        let Some((results, name, arguments)) = signature(operands) else {
            return;
        };
        for (position, argument) in arguments.into_iter().enumerate() {
            let argument = self.holder(argument);
            self.connect(argument, Holder::Parameter(name, position));
        }
        let returned = if self.defined.contains(name) {
            Holder::Result(name)
        } else {
            Holder::AnyResult
        };
        for result in results {
            let result = self.holder(result);
            self.connect(returned, result);
        }
    }

    fn is_parameter(&self, name: &str) -> bool {
        self.parameters.holders.contains_key(name)
    }

    /// The holder that an instruction's operand `name` stands for.
    fn holder(&mut self, name: &'a str) -> Holder<'a> {
        if let Some(&parameter) = self.parameters.holders.get(name) {
            return parameter;
        }
        let variable = self.variables.get(name);
        self.reads_open_variable |= variable.is_some_and(|variable| variable.is_open_to_host);
        match variable {
            Some(variable) if variable.is_global => Holder::Symbol,
            _ => Holder::Local(self.function, name),
        }
    }

    fn connect(&mut self, from: Holder<'a>, to: Holder<'a>) {
        self.edges.entry(from).or_default().push(to);
    }

    fn into_variables(mut self) -> Variables {
        let mut reached = vec![Holder::Symbol];
        while let Some(holder) = reached.pop() {
            match holder {
                Holder::Unknown => return Variables::Writable,
                Holder::Parameter(function, _) if !self.defined.contains(function) => {
                    return Variables::Writable;
                }
                _ => reached.extend(self.edges.remove(&holder).unwrap_or_default()),
            }
        }
        match (self.has_managed, self.reads_open_variable) {
            (true, _) => Variables::Writable,
            (false, true) => Variables::ReadOnly,
            (false, false) => Variables::None,
        }
    }
}

/// The initial value of a `declaration` like `.global .b8 name[3] = {104, 105}`, if the list
/// leaves out at most one byte. PTX sets such a byte to zero.
fn initial_bytes(declaration: &[&str]) -> Option<Vec<u8>> {
    let start = declaration.iter().position(|&token| token == ".b8")?;
    let [_, _, "[", length, "]", "=", "{", values @ .., "}"] = &declaration[start..] else {
        return None;
    };
    let values = values.iter().step_by(2).map(|value| value.parse().ok());
    let mut bytes: Vec<u8> = values.collect::<Option<_>>()?;
    let length = length.parse::<usize>().ok()?;
    if bytes.len() < length {
        bytes.push(0);
    }
    (bytes.len() == length).then_some(bytes)
}

/// Splits the tokens after an opcode at the comma that ends the first operand.
fn split_first_operand<'a, 't>(operands: &'t [&'a str]) -> (&'t [&'a str], &'t [&'a str]) {
    let mut is_in_vector = false;
    let end = operands.iter().position(|&token| {
        is_in_vector = token == "{" || is_in_vector && token != "}";
        !is_in_vector && token == ","
    });
    operands.split_at(end.unwrap_or(operands.len()))
}
