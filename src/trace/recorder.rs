//! Writes down, as C, what a closure does with symbols.
//!
//! Every use of a symbol comes through here, and is checked to lie inside the block that made it.
//! So a symbol that is smuggled past the types gives an error, and never a kernel.

use std::cell::RefCell;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::listing::{self, Definition, Line, Listing};
use super::value::{c_type, literal};
use crate::layout::Scalar;

/// One scalar, or the pointer of a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Leaf {
    pub scalar: Scalar,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The bits of a constant. It belongs to no kernel.
    Constant(u64),
    Node {
        block: BlockId,
        index: usize,
    },
}

/// No two blocks have the same, not even in different kernels.
pub(super) type BlockId = std::num::NonZero<u64>;

/// How often a value may change, the steadiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Varies {
    /// It is one value throughout a launch.
    Never,
    /// The work-items of a group agree on it.
    ByGroup,
    ByItem,
}

pub(super) struct Node {
    /// A C expression that needs no brackets.
    text: String,
    varies: Varies,
    pub most: u64,
}

/// The kernel's body, a branch or a loop. Times are counted in lines.
pub(super) struct Block {
    pub id: BlockId,
    /// Whether all the work-items of a group go through it together.
    pub uniform: bool,
    /// The latest line of this very block that is kept for a barrier.
    pub offered: usize,
    /// The latest such line that holds one.
    pub synced: usize,
    /// When the group memory that belongs to the block was last used.
    pub touched: usize,
    /// What has been computed in it, by type and expression.
    computed: HashMap<(&'static str, String), Leaf>,
}

pub(super) struct Recorder {
    nodes: Vec<Node>,
    pub lines: Vec<Line>,
    /// Those that are open, the outermost first. There is always one.
    pub blocks: Vec<Block>,
    /// How many axes the kernel has asked about.
    pub dimensions: usize,
    pub group_bytes: usize,
    /// Whether it computes with `f64`.
    pub has_doubles: bool,
    /// The first view that it updates with 64-bit atomics, as C spells its pointer.
    pub wide_atomic: Option<String>,
    /// The first mistake.
    error: Option<String>,
}

thread_local!(static CURRENT: RefCell<Option<Recorder>> = const { RefCell::new(None) });

/// Runs `body` with a new recorder, and returns that. Kernels may be traced inside each other.
///
/// A mistake fails the outer trace too, whose symbols may be the ones that were not checked.
pub(super) fn record(body: impl FnOnce()) -> Recorder {
    struct Restore(Option<Recorder>);
    impl Drop for Restore {
        fn drop(&mut self) {
            if let Some(outer) = self
                .0
                .as_mut()
                .filter(|_| with(|inner| inner.error.is_some()))
            {
                outer.fail("a kernel that was traced inside this one was refused");
            }
            CURRENT.set(self.0.take());
        }
    }
    let _outer = Restore(CURRENT.replace(Some(Recorder::new())));
    body();
    with(|recorder| {
        let stand_in = Recorder {
            error: recorder.error.clone(),
            ..Recorder::new()
        };
        std::mem::replace(recorder, stand_in)
    })
}

/// `act` runs none of the user's code. Outside a trace, what it makes is of no kernel, so any
/// kernel refuses it.
pub(super) fn with<R>(act: impl FnOnce(&mut Recorder) -> R) -> R {
    if CURRENT.try_with(|current| current.borrow().is_some()) == Ok(true) {
        CURRENT.with_borrow_mut(|current| act(current.get_or_insert_with(Recorder::new)))
    } else {
        act(&mut Recorder::new())
    }
}

/// Runs `body` inside `header { .. }`. The block is uniform if `uniform` is, and the one around it.
pub(super) fn block<R>(
    header: &str,
    operands: &[Leaf],
    uniform: bool,
    body: impl FnOnce() -> R,
) -> R {
    let id = with(|recorder| {
        recorder.statement(&format!("{header} {{"), operands);
        let block = Block::new(uniform && recorder.block().uniform);
        recorder.blocks.push(block);
        recorder.block().id
    });
    let result = body();
    with(|recorder| {
        if recorder.block().id == id {
            recorder.blocks.pop();
            recorder.statement("}", &[]);
        }
    });
    result
}

impl Block {
    fn new(uniform: bool) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let id = BlockId::MIN.saturating_add(COUNT.fetch_add(1, Ordering::Relaxed));
        Self {
            id,
            uniform,
            offered: 0,
            synced: 0,
            touched: 0,
            computed: HashMap::new(),
        }
    }
}

impl Recorder {
    fn new() -> Self {
        let mut this = Self {
            nodes: vec![],
            lines: vec![],
            blocks: vec![Block::new(true)],
            dimensions: 1,
            group_bytes: 0,
            has_doubles: false,
            wide_atomic: None,
            error: None,
        };
        this.keep_line();
        this
    }

    /// The innermost.
    pub fn block(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("the body is never closed")
    }

    pub fn fail(&mut self, why: impl Into<String>) {
        self.error.get_or_insert_with(|| why.into());
    }

    /// What is known of a symbol that is no constant. One whose block has ended fails the trace.
    pub fn node(&mut self, leaf: Leaf) -> Option<&mut Node> {
        let Origin::Node { block, index } = leaf.origin else {
            return None;
        };
        if self.blocks.iter().any(|open| open.id == block) {
            return self.nodes.get_mut(index);
        }
        self.fail(
            "a symbol is used outside the branch, loop or kernel that made it: return it from that closure instead",
        );
        None
    }

    /// Puts each operand in place of its `$0`, `$1` and so on, and says how the least steady
    /// varies.
    pub fn fill(&mut self, template: &str, operands: &[Leaf]) -> (String, Varies) {
        let mut text = template.to_owned();
        let mut varies = Varies::Never;
        for (position, leaf) in operands.iter().enumerate().rev() {
            self.has_doubles |= leaf.scalar == Scalar::F64;
            let operand = match (leaf.origin, self.node(*leaf)) {
                (Origin::Constant(bits), _) => literal(leaf.scalar, bits),
                (_, Some(node)) => {
                    varies = varies.max(node.varies);
                    node.text.clone()
                }
                (_, None) => String::new(),
            };
            text = text.replace(&format!("${position}"), &operand);
        }
        (text, varies)
    }

    /// A symbol for `text`, which may be used until the innermost block ends.
    pub fn name(&mut self, scalar: Scalar, text: String, varies: Varies) -> Leaf {
        let block = self.block().id;
        self.name_in(block, scalar, text, varies)
    }

    fn name_in(&mut self, block: BlockId, scalar: Scalar, text: String, varies: Varies) -> Leaf {
        // A compiler may give two work-items different code for one float function, and so
        // different results.
        let varies = if matches!(scalar, Scalar::F32 | Scalar::F64) {
            Varies::ByItem
        } else {
            varies
        };
        self.nodes.push(Node {
            text,
            varies,
            most: u64::MAX,
        });
        Leaf {
            scalar,
            origin: Origin::Node {
                block,
                index: self.nodes.len() - 1,
            },
        }
    }

    /// A C name that the next symbol can take.
    pub fn fresh(&self, stem: &str) -> String {
        format!("@{stem}{}@", self.nodes.len())
    }

    /// The value of an expression that depends on its operands alone.
    ///
    /// Unless `scalar` is an integer that C promotes, the expression has that very type.
    pub fn compute(&mut self, scalar: Scalar, template: &str, operands: &[Leaf]) -> Leaf {
        let key = (c_type(scalar), self.fill(template, operands).0);
        if let Some(&earlier) = self
            .blocks
            .iter()
            .find_map(|block| block.computed.get(&key))
        {
            return earlier;
        }
        let leaf = self.define(
            scalar,
            template,
            operands,
            scalar == Scalar::Bool || scalar.size() >= 4,
        );
        self.block().computed.insert(key, leaf);
        leaf
    }

    /// The value that an expression has just here. It is left out if nothing uses it.
    pub fn read(&mut self, scalar: Scalar, template: &str, operands: &[Leaf]) -> Leaf {
        self.define(scalar, template, operands, false)
    }

    fn define(&mut self, scalar: Scalar, template: &str, operands: &[Leaf], movable: bool) -> Leaf {
        let (text, varies) = self.fill(template, operands);
        let name = self.fresh("v");
        let defines = Some(Definition {
            name: name.replace('@', ""),
            c_type: c_type(scalar),
            movable,
        });
        self.lines.push(Line {
            depth: self.blocks.len(),
            text,
            defines,
            private_bytes: scalar.size(),
        });
        self.name(scalar, name, varies)
    }

    /// A variable of `block`, declared on a line that was kept there. The caller assigns it on
    /// every path.
    pub fn variable(&mut self, scalar: Scalar, (block, line): (BlockId, usize)) -> Leaf {
        let name = self.fresh("v");
        // A loop holds the old and the new value of a variable at once.
        self.declare(
            line,
            &format!("{} {name};", c_type(scalar)),
            2 * scalar.size(),
        );
        self.name_in(block, scalar, name, Varies::ByItem)
    }

    pub fn statement(&mut self, template: &str, operands: &[Leaf]) {
        let (text, _) = self.fill(template, operands);
        self.lines.push(Line {
            depth: self.blocks.len(),
            text,
            defines: None,
            private_bytes: 0,
        });
    }

    /// A place for statements that are known only later. Line 0 is one, at the top of the kernel.
    pub fn keep_line(&mut self) -> (BlockId, usize) {
        self.statement("", &[]);
        (self.block().id, self.lines.len() - 1)
    }

    pub fn append(&mut self, line: usize, statement: &str) {
        self.declare(line, statement, 0);
    }

    /// Appends `declaration` to a kept line, and counts the `private_bytes` that it takes in each
    /// work-item.
    pub fn declare(&mut self, line: usize, declaration: &str, private_bytes: usize) {
        if let Some(line) = self.lines.get_mut(line) {
            line.text.extend([declaration, "\n"]);
            line.private_bytes += private_bytes;
        }
    }

    /// The statements, after those of `prologue` that they use. Each of those is a name and its
    /// value.
    pub fn finish(mut self, prologue: [(&str, String); 2]) -> Result<Listing, String> {
        if self.blocks.len() > 1 {
            self.fail("a panic left a branch or loop unfinished, and was caught");
        }
        let define = |(name, text): (&str, String)| {
            let defines = Some(Definition {
                name: name.into(),
                c_type: "ulong",
                movable: false,
            });
            Line {
                depth: 1,
                text,
                defines,
                private_bytes: 8,
            }
        };
        self.lines.splice(1..1, prologue.map(define));
        self.error
            .map_or_else(|| Ok(listing::print(self.lines)), Err)
    }
}
