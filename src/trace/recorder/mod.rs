//! Writes down, as lines of C, what a closure does with symbols.
//!
//! An operation is given as a *template*: C text in which `$0`, `$1` and so on stand for the
//! operands. Every use of a symbol passes through [`Recorder::expand`], which checks that the block
//! that made the symbol is still open. So a symbol that is smuggled past the type system gives an
//! error, and never a kernel.

mod current;
mod place;

use std::collections::HashMap;
use std::num::NonZero;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};

pub(super) use current::{block, fail, record, with};
pub(super) use place::{is_own_code, locate};

use super::coverage::Coverage;
use super::debug::Message;
use super::listing::{self, Definition, Line, Listing};
use super::spelling::{c_type, literal};
use crate::layout::Scalar;

/// The untyped symbol of one scalar, or of the pointer to an array. Every other symbol is a tree of
/// leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Leaf {
    pub scalar: Scalar,
    pub origin: Origin,
}

impl Leaf {
    /// The `bits` of a signed integer are sign-extended.
    pub fn constant(scalar: Scalar, bits: u64) -> Self {
        Self {
            scalar,
            origin: Origin::Constant(bits),
        }
    }

    pub fn zero(scalar: Scalar) -> Self {
        Self::constant(scalar, 0)
    }
}

/// Where the value of a [`Leaf`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The bits of a constant, which belongs to no kernel.
    Constant(u64),
    /// An index into [`Recorder::nodes`], which is valid while `block` is open.
    Node { block: BlockId, index: usize },
}

/// Identifies a [`Block`] among those of all kernels in the process.
pub(super) type BlockId = NonZero<u64>;

/// How much a value may vary across a launch. Later variants vary more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Varies {
    /// The value is the same throughout a launch.
    Never,
    /// The work-items of a group agree on the value.
    ByGroup,
    /// Each work-item may have a value of its own.
    ByItem,
}

/// What is known about a leaf that is not a constant.
pub(super) struct Node {
    /// A C expression for the value, which needs no brackets as an operand.
    text: String,
    varies: Varies,
    /// The value never exceeds this bound. Only unsigned 64-bit integers get a useful bound.
    pub upper_bound: u64,
    /// If the value is the minimum of unsigned 64-bit integers: some of those.
    pub least_of: Vec<Leaf>,
    /// If the value is the index of a loop: the loop's count.
    pub below: Option<Leaf>,
    /// If the leaf is the pointer of a writable view: who alone has that view. `Never` stands for
    /// the whole launch, `ByGroup` for one group and `ByItem` for one work-item.
    pub holder: Varies,
}

/// The kernel's body, one arm of a branch, or the body of a loop.
pub(super) struct Block {
    pub id: BlockId,
    /// Whether all the work-items of a group go through the block together.
    pub is_uniform: bool,
    pub barriers: Barriers,
    /// The latest line that may jump to the end of the block, or 0.
    pub last_break: usize,
    /// The expressions that the block has computed, by C type and text, for reuse.
    computed: HashMap<(&'static str, String), Leaf>,
}

impl Block {
    fn new(is_uniform: bool) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: BlockId::MIN.saturating_add(COUNT.fetch_add(1, Ordering::Relaxed)),
            is_uniform,
            barriers: Barriers::default(),
            last_break: 0,
            computed: HashMap::new(),
        }
    }
}

/// The state from which `group::barrier` places a block's barriers. Each field is an index into
/// [`Recorder::lines`], or 0 if there is no such line yet.
#[derive(Clone, Copy, Default)]
pub(super) struct Barriers {
    /// The latest line that is reserved for a barrier, directly in this block.
    pub last_reserved: usize,
    /// The latest of the reserved lines that has been given a barrier.
    pub last_emitted: usize,
    /// The line after the latest access to group memory that belongs to this block.
    pub last_access: usize,
}

/// An empty line of a block, for statements that are known only later.
#[derive(Clone, Copy)]
pub(super) struct ReservedLine {
    pub block: BlockId,
    pub index: usize,
}

/// The index of the line that is reserved at the top of every kernel.
pub(super) const TOP_LINE: usize = 0;

/// What a kernel needs of its launches and its device.
#[derive(Clone)]
pub(super) struct Needs {
    /// The number of axes that the kernel has asked about.
    pub dimensions: usize,
    /// The size of the kernel's group memory.
    pub group_bytes: usize,
    /// The size of the arrays that a work-item may write.
    pub array_bytes: usize,
    /// What the kernel can print, and how it can fail.
    pub messages: Vec<Message>,
    /// Whether the kernel computes with `f64`.
    pub doubles: bool,
    /// The first view that the kernel updates with 64-bit atomics, as C spells its pointer.
    pub wide_atomic: Option<String>,
}

/// A kernel that is being traced.
pub(super) struct Recorder {
    nodes: Vec<Node>,
    lines: Vec<Line>,
    /// The open blocks, outermost first. The kernel's body is always among them.
    blocks: Vec<Block>,
    pub needs: Needs,
    pub coverage: Coverage,
    /// Whether the trace is in checked mode.
    pub is_checked: bool,
    /// The line that starts the latest loop that may run long.
    last_long_loop: Option<usize>,
    /// The latest operation in the user's code.
    place: Option<&'static Location<'static>>,
    /// The first mistake in the trace.
    error: Option<String>,
}

impl Recorder {
    fn new() -> Self {
        let mut recorder = Self {
            nodes: Vec::new(),
            lines: Vec::new(),
            blocks: vec![Block::new(true)],
            needs: Needs {
                dimensions: 1,
                group_bytes: 0,
                array_bytes: 0,
                messages: Vec::new(),
                doubles: false,
                wide_atomic: None,
            },
            coverage: Coverage::default(),
            is_checked: false,
            last_long_loop: None,
            place: None,
            error: None,
        };
        // This is `TOP_LINE`.
        recorder.reserve_line();
        recorder
    }

    /// Makes the trace an error. Recording goes on, and only the first reason is reported.
    pub fn fail(&mut self, reason: impl Into<String>) {
        self.error.get_or_insert_with(|| match self.place {
            Some(place) => format!("{place}: {}", reason.into()),
            None => reason.into(),
        });
    }

    /// Notes that the next block is a loop that may run long.
    pub fn note_long_loop(&mut self) {
        self.last_long_loop = Some(self.next_line());
    }

    /// Inserts the signal that lets CUDA start the next kernel. It follows the top-level statement
    /// that holds the last long loop, or comes first if there is no such loop.
    ///
    /// Any sooner, the next kernel's groups could fill the device for a long time, only to wait.
    fn let_next_kernel_start(&mut self) {
        let ends_statement = |&index: &usize| {
            let line = &self.lines[index];
            let next = self.lines.get(index + 1);
            line.depth == 1 && line.text == "}" && next.is_none_or(|next| next.text != "else {")
        };
        let end_of = |start| (start..self.lines.len()).find(ends_statement);
        let before = self.last_long_loop.and_then(end_of).unwrap_or(TOP_LINE);
        let signal = Line {
            depth: 1,
            text: "DEVCOPY_LET_NEXT_START;".into(),
            defines: None,
            private_bytes: 0,
        };
        self.lines.insert(before + 1, signal);
    }

    /// The block that new lines go into.
    pub fn innermost(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("the body is never closed")
    }

    /// The block `id`, unless it has ended or belongs to another kernel.
    pub fn open_block(&mut self, id: BlockId) -> Option<&mut Block> {
        self.blocks.iter_mut().find(|block| block.id == id)
    }

    /// Records a `goto` to `label`, which stands at the end of the block that made the label.
    pub fn jump_to_end(&mut self, label: Leaf) {
        let line = self.next_line();
        self.statement("goto $0;", &[label]);
        if let Origin::Node { block, .. } = label.origin
            && let Some(block) = self.open_block(block)
        {
            block.last_break = line;
        }
    }

    /// Whether a jump out of a block that is still open has been recorded at `line` or later. A
    /// work-item that takes that jump skips whatever is recorded next.
    pub fn may_have_left_since(&self, line: usize) -> bool {
        self.blocks.iter().any(|block| block.last_break >= line)
    }

    /// The index that the next line will have.
    pub fn next_line(&self) -> usize {
        self.lines.len()
    }

    /// Looks up a leaf. Returns `None` for a constant, and for a leaf whose block is not open,
    /// which also fails the trace.
    pub fn node(&mut self, leaf: Leaf) -> Option<&mut Node> {
        let Origin::Node { block, index } = leaf.origin else {
            return None;
        };
        if self.open_block(block).is_some() {
            return self.nodes.get_mut(index);
        }
        self.fail(
            "a symbol is used outside the branch, loop or kernel that made it: return it from \
             that closure instead",
        );
        None
    }

    /// Returns the C text of `leaf`, and how much its value varies.
    pub fn spell(&mut self, leaf: Leaf) -> (String, Varies) {
        self.needs.doubles |= leaf.scalar == Scalar::F64;
        if let Origin::Constant(bits) = leaf.origin {
            return (literal(leaf.scalar, bits), Varies::Never);
        }
        match self.node(leaf) {
            Some(node) => (node.text.clone(), node.varies),
            // The trace has failed, so the text is never printed.
            None => (String::new(), Varies::Never),
        }
    }

    /// Substitutes `operands` into `template`. The result varies as much as any operand does.
    pub fn expand(&mut self, template: &str, operands: &[Leaf]) -> (String, Varies) {
        let mut text = template.to_owned();
        let mut varies = Varies::Never;
        for (position, &leaf) in operands.iter().enumerate().rev() {
            let (operand, operand_varies) = self.spell(leaf);
            text = text.replace(&format!("${position}"), &operand);
            varies = varies.max(operand_varies);
        }
        (text, varies)
    }

    /// Makes a leaf that stands for the C `text`, and is valid until the innermost block ends.
    pub fn leaf(&mut self, scalar: Scalar, text: String, varies: Varies) -> Leaf {
        let block = self.innermost().id;
        self.leaf_in(block, scalar, text, varies)
    }

    fn leaf_in(&mut self, block: BlockId, scalar: Scalar, text: String, varies: Varies) -> Leaf {
        // A compiler may give two work-items different code for one float function, and so
        // different results.
        let varies = match scalar {
            Scalar::F32 | Scalar::F64 => Varies::ByItem,
            _ => varies,
        };
        let index = self.nodes.len();
        self.nodes.push(Node {
            text,
            varies,
            upper_bound: u64::MAX,
            least_of: Vec::new(),
            below: None,
            holder: Varies::Never,
        });
        Leaf {
            scalar,
            origin: Origin::Node { block, index },
        }
    }

    /// A C name for the next leaf, between the `@` signs that [`listing`] looks for.
    pub fn fresh_name(&self, stem: &str) -> String {
        format!("@{stem}{}@", self.nodes.len())
    }

    /// Records a pure expression: one that depends on its operands alone.
    ///
    /// An equal expression in an open block is reused. The expression must have exactly the type
    /// `scalar`, unless `scalar` is an integer that C promotes to `int`.
    pub fn compute(&mut self, scalar: Scalar, template: &str, operands: &[Leaf]) -> Leaf {
        let (text, _) = self.expand(template, operands);
        let key = (c_type(scalar), text);
        let mut open_blocks = self.blocks.iter();
        if let Some(&earlier) = open_blocks.find_map(|block| block.computed.get(&key)) {
            return earlier;
        }
        // A promoted integer needs its declaration, which narrows it again.
        let can_inline = scalar == Scalar::Bool || scalar.size() >= 4;
        let leaf = self.define(scalar, template, operands, can_inline);
        self.innermost().computed.insert(key, leaf);
        leaf
    }

    /// Records an expression whose value may change later, such as a load. It is evaluated at this
    /// point of the kernel, or not at all if nothing uses the result.
    pub fn read(&mut self, scalar: Scalar, template: &str, operands: &[Leaf]) -> Leaf {
        self.define(scalar, template, operands, false)
    }

    fn define(
        &mut self,
        scalar: Scalar,
        template: &str,
        operands: &[Leaf],
        can_inline: bool,
    ) -> Leaf {
        let (text, varies) = self.expand(template, operands);
        let name = self.fresh_name("v");
        self.lines.push(Line {
            depth: self.blocks.len(),
            text,
            defines: Some(Definition {
                name: name.replace('@', ""),
                c_type: c_type(scalar),
                can_inline,
            }),
            private_bytes: scalar.size(),
        });
        self.leaf(scalar, name, varies)
    }

    /// Declares a variable on a reserved line. The caller must assign the variable on every path.
    pub fn variable(&mut self, scalar: Scalar, line: ReservedLine) -> Leaf {
        let name = self.fresh_name("v");
        let declaration = format!("{} {name};", c_type(scalar));
        // A loop holds the old and the new value of a variable at once.
        self.declare(line.index, &declaration, 2 * scalar.size());
        self.leaf_in(line.block, scalar, name, Varies::ByItem)
    }

    /// Records a statement, which is always printed.
    pub fn statement(&mut self, template: &str, operands: &[Leaf]) {
        let (text, _) = self.expand(template, operands);
        self.lines.push(Line {
            depth: self.blocks.len(),
            text,
            defines: None,
            private_bytes: 0,
        });
    }

    /// Reserves a line at this point of the innermost block.
    pub fn reserve_line(&mut self) -> ReservedLine {
        let index = self.next_line();
        self.statement("", &[]);
        ReservedLine {
            block: self.innermost().id,
            index,
        }
    }

    /// Appends `statement` to the reserved line with the index `line`.
    pub fn append(&mut self, line: usize, statement: &str) {
        self.declare(line, statement, 0);
    }

    /// Like [`append`](Self::append), for a declaration that takes `private_bytes` in each
    /// work-item.
    pub fn declare(&mut self, line: usize, declaration: &str, private_bytes: usize) {
        if let Some(line) = self.lines.get_mut(line) {
            line.text.extend([declaration, "\n"]);
            line.private_bytes += private_bytes;
        }
    }

    /// Prints the kernel's body, or returns the first mistake in the trace.
    ///
    /// `prologue` has the name and the expression of each `ulong` constant that the body may use
    /// without defining it. The constants that are used are printed at the top.
    pub fn finish(mut self, prologue: [(&str, String); 2]) -> Result<Listing, String> {
        if self.blocks.len() > 1 {
            self.fail("a panic left a branch or loop unfinished, and was caught");
        }
        self.let_next_kernel_start();
        if let Some(error) = self.error {
            return Err(error);
        }
        let prologue = prologue.map(|(name, text)| Line {
            depth: 1,
            text,
            defines: Some(Definition {
                name: name.into(),
                c_type: "ulong",
                can_inline: false,
            }),
            private_bytes: size_of::<u64>(),
        });
        let after_top = TOP_LINE + 1;
        self.lines.splice(after_top..after_top, prologue);
        Ok(listing::print(self.lines))
    }
}
