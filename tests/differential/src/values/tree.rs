//! A random kernel as a tree of templates, which can be printed and cut down.

use super::types::Type;

/// How many inputs of each type a work-item has. As in `fuzz_support::values`.
pub const INPUT_SLOTS: usize = 8;
/// How many results of each type it can leave. As in `fuzz_support::values`.
pub const OUTPUT_SLOTS: usize = 32;

/// Who is sure to have the same value. Barriers and float atomics rely on it, so shrinking never widens it.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Spread {
    /// The whole launch, at all times.
    Launch,
    /// The work-items of a workgroup, which brings in the scalar unit.
    Workgroup,
    /// Each lane has its own.
    Lane,
}

/// A template with a `$` for each operand.
#[derive(Clone)]
pub struct Expr {
    pub ty: Type,
    pub text: String,
    pub operands: Vec<Expr>,
    pub spread: Spread,
}

impl Expr {
    pub fn leaf(ty: Type, text: impl Into<String>, spread: Spread) -> Self {
        Self {
            ty,
            text: text.into(),
            operands: Vec::new(),
            spread,
        }
    }

    pub fn new(ty: Type, text: impl Into<String>, operands: Vec<Expr>) -> Self {
        let spread = operands.iter().map(|operand| operand.spread).max();
        Self {
            ty,
            text: text.into(),
            spread: spread.unwrap_or(Spread::Launch),
            operands,
        }
    }

    /// Reads the input of this type at `slot` of `row`.
    pub fn load(ty: Type, row: &str, slot: &str, spread: Spread) -> Self {
        let field = format!("{row}.{}", ty.stored());
        let text = match ty.bits() {
            128 => format!("(wide(&{field}, {slot}) as {ty})"),
            _ => ty
                .cast(ty.stored())
                .replace('$', &format!("{field}[{slot}]")),
        };
        Self::leaf(ty, text, spread)
    }

    pub fn cast(self, ty: Type) -> Self {
        if self.ty == ty {
            return self;
        }
        Self::new(ty, ty.cast(self.ty), vec![self])
    }

    /// Puts it into a template with one operand and the same type.
    pub fn inside(self, text: impl Into<String>) -> Self {
        Self::new(self.ty, text, vec![self])
    }
}

impl Spread {
    /// The name of the `Input` that has this spread.
    pub fn row(self) -> &'static str {
        match self {
            Self::Launch => "given",
            Self::Workgroup => "ours",
            Self::Lane => "mine",
        }
    }
}

/// A template with a `$` for each operand, `BLOCK` for each block, and `~` after each call in which
/// work-items meet.
#[derive(Clone)]
pub struct Statement {
    pub text: String,
    pub operands: Vec<Expr>,
    pub blocks: Vec<Block>,
    /// The name of its counter, if it is a loop.
    pub counter: Option<String>,
}

pub type Block = Vec<Statement>;

impl Statement {
    pub fn new(text: impl Into<String>, operands: Vec<Expr>) -> Self {
        Self {
            text: text.into(),
            operands,
            blocks: Vec::new(),
            counter: None,
        }
    }

    pub fn around(self, blocks: Vec<Block>) -> Self {
        Self { blocks, ..self }
    }

    /// Whether it has a `break` or `continue` for a loop that is not part of it.
    pub fn needs_loop(&self) -> bool {
        let is_jump = matches!(self.text.as_str(), "break;" | "continue;");
        is_jump || self.counter.is_none() && self.blocks.iter().flatten().any(Self::needs_loop)
    }
}

/// The inside of a function.
#[derive(Clone, Default)]
pub struct Body {
    /// Each variable's name and its `let`, which is printed only if something uses the name.
    pub declarations: Vec<(String, Statement)>,
    pub statements: Block,
    /// What a callee returns.
    pub result: Option<Expr>,
}

/// A whole program.
#[derive(Clone)]
pub struct Kernel {
    /// Chooses the inputs.
    pub seed: u64,
    pub workgroup_size: Option<[usize; 2]>,
    /// Whether it finds its rows with checks that panic. Those give it a fast entry, and keep waves whole.
    pub panics: bool,
    /// The type of an element of its LDS.
    pub tile: String,
    /// The parameters and the result that all callees have, so that one pointer can call any of them.
    pub signature: [Type; 3],
    /// The functions `callee0`, `callee1` and so on.
    pub callees: Vec<Body>,
    pub body: Body,
}
