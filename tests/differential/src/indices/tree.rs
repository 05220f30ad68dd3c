//! The tree of a kernel's body, and the smaller trees that it shrinks to.

use std::fmt;

/// An integer type, by its name in Rust.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    name: &'static str,
    pub bits: u32,
}

impl Type {
    pub const USIZE: Self = Self::new("usize", 64);
    pub const ISIZE: Self = Self::new("isize", 64);
    pub const U32: Self = Self::new("u32", 32);
    pub const I32: Self = Self::new("i32", 32);
    pub const U16: Self = Self::new("u16", 16);
    pub const I16: Self = Self::new("i16", 16);
    pub const U8: Self = Self::new("u8", 8);
    pub const I8: Self = Self::new("i8", 8);

    const fn new(name: &'static str, bits: u32) -> Self {
        Self { name, bits }
    }

    pub fn is_signed(self) -> bool {
        self.name.starts_with('i')
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// What a piece of source is. Any other piece of the same kind can take its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Integer(Type),
    Condition,
    /// One statement, or a few that belong together.
    Statement,
    /// A list of statements, which are its children.
    Block,
}

/// A piece of source.
///
/// Each variable is named `v` and a number of its own, and so is the label of each loop.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// The source, in which `$0` to `$9` stand for the children.
    text: String,
    children: Vec<Node>,
    /// The variables that `text` declares.
    declares: Vec<String>,
}

impl Node {
    pub fn new(kind: Kind, text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self {
            kind,
            text: text.into(),
            children: children.into(),
            declares: Vec::new(),
        }
    }

    pub fn leaf(ty: Type, text: impl Into<String>) -> Self {
        Self::new(Kind::Integer(ty), text, [])
    }

    /// The number that has the low bits of `value`.
    pub fn constant(ty: Type, value: i64) -> Self {
        let unused = 64 - ty.bits;
        let text = match (ty.is_signed(), value << unused >> unused) {
            (true, negative @ ..0) => format!("({negative}{ty})"),
            _ => format!("{}{ty}", (value as u64) << unused >> unused),
        };
        Self::leaf(ty, text)
    }

    pub fn statement(text: impl Into<String>, children: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::Statement, text, children)
    }

    pub fn block(statements: Vec<Self>) -> Self {
        Self::new(Kind::Block, "", statements)
    }

    pub fn declaring(mut self, variable: &str) -> Self {
        self.declares.push(variable.into());
        self
    }

    /// The type of an integer.
    pub fn ty(&self) -> Type {
        match self.kind {
            Kind::Integer(ty) => ty,
            kind => panic!("a {kind:?} has no integer type"),
        }
    }

    pub fn cast(self, ty: Type) -> Self {
        match self.kind == Kind::Integer(ty) {
            true => self,
            false => Self::new(Kind::Integer(ty), format!("($0 as {ty})"), [self]),
        }
    }

    /// Each tree that one edit makes of this one, and that still declares the variables that it uses.
    pub fn smaller(&self) -> Vec<Self> {
        let mut trees = self.edits();
        // An edit only removes code or moves it out of a block, so what is still declared is still in scope.
        trees.retain(|tree| {
            let source = tree.to_string();
            let words = source.split(|c: char| !c.is_ascii_alphanumeric());
            words
                .filter(is_variable)
                .all(|name| tree.has_declared(name))
        });
        trees
    }

    fn has_declared(&self, name: &str) -> bool {
        self.declares.iter().any(|declared| declared == name)
            || self.children.iter().any(|child| child.has_declared(name))
    }

    fn edits(&self) -> Vec<Self> {
        let mut trees = self.replacements();
        for (index, child) in self.children.iter().enumerate() {
            for edited in child.edits() {
                let mut tree = self.clone();
                tree.children[index] = edited;
                trees.push(tree);
            }
        }
        trees
    }

    /// The edits of this node itself.
    fn replacements(&self) -> Vec<Self> {
        let children = self.children.iter();
        match self.kind {
            Kind::Integer(ty) => {
                let operands = children.filter(|child| matches!(child.kind, Kind::Integer(_)));
                let operands = operands.map(|operand| operand.clone().cast(ty));
                operands.chain([Self::constant(ty, 1)]).collect()
            }
            Kind::Condition => {
                let operands = children.filter(|child| child.kind == Kind::Condition);
                operands.cloned().collect()
            }
            Kind::Statement => {
                let blocks = children.filter(|child| child.kind == Kind::Block);
                let blocks = blocks.map(|block| Self::statement("$0", [block.clone()]));
                blocks.chain([Self::statement("", [])]).collect()
            }
            Kind::Block => Vec::new(),
        }
    }
}

fn is_variable(word: &&str) -> bool {
    word.strip_prefix('v')
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind == Kind::Block {
            return self
                .children
                .iter()
                .try_for_each(|each| writeln!(f, "{each}"));
        }
        let mut pieces = self.text.split('$');
        f.write_str(pieces.next().unwrap_or_default())?;
        for piece in pieces {
            let child = &self.children[usize::from(piece.as_bytes()[0] - b'0')];
            write!(f, "{child}{}", &piece[1..])?;
        }
        Ok(())
    }
}
