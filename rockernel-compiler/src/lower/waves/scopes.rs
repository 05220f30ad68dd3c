//! The tree of a function's expressions, as the debug information gives it.
//!
//! The build asks rustc for a lexical block for each expression and statement, after macros are expanded. What
//! rustc has inlined hangs below its call.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::analysis::reach::demangle;
use crate::llvm::{DebugScope, Location, ScopeKind, Value};

/// A node of the tree: an expression, a statement, or a function's whole body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scope(usize);

/// Whose code a function is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    DeviceLibrary,
    Core,
    User,
}

impl Author {
    pub(super) fn of(symbol: &str) -> Self {
        match demangle(symbol).trim_start_matches('<').split("::").next() {
            Some("rockernel_device") => Self::DeviceLibrary,
            Some("core") => Self::Core,
            _ => Self::User,
        }
    }
}

/// Where a scope starts. Both numbers count from 1, and the column counts bytes.
#[derive(PartialEq, Eq)]
pub(super) struct Position {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

struct Node<'ctx> {
    metadata: DebugScope<'ctx>,
    parent: Option<Scope>,
    depth: usize,
    /// The body of the function that it is written in.
    body: Scope,
    author: Author,
}

#[derive(Default)]
pub(super) struct Scopes<'ctx> {
    nodes: Vec<Node<'ctx>>,
    /// By metadata, and the call that it was inlined at.
    known: HashMap<(DebugScope<'ctx>, Option<Location<'ctx>>), Scope>,
}

impl<'ctx> Scopes<'ctx> {
    /// The scope of an instruction that has a place in the source.
    pub(super) fn of(&mut self, instruction: Value<'ctx>) -> Option<Scope> {
        Some(self.at(instruction.location()?))
    }

    fn at(&mut self, location: Location<'ctx>) -> Scope {
        self.node(location.scope(), location.inlined_at())
    }

    fn node(&mut self, metadata: DebugScope<'ctx>, call: Option<Location<'ctx>>) -> Scope {
        if let Some(&scope) = self.known.get(&(metadata, call)) {
            return scope;
        }
        let scope = match metadata.kind() {
            ScopeKind::Function => {
                let parent = call.map(|call| self.at(call));
                let author = Author::of(&metadata.function_symbol().unwrap_or_default());
                self.add(metadata, parent, Some(author))
            }
            ScopeKind::OtherFile(same) => self.node(same, call),
            ScopeKind::Block(parent) => {
                let parent = self.node(parent, call);
                self.add(metadata, Some(parent), None)
            }
        };
        self.known.insert((metadata, call), scope);
        scope
    }

    /// Only a function's body is given an author.
    fn add(
        &mut self,
        metadata: DebugScope<'ctx>,
        parent: Option<Scope>,
        author: Option<Author>,
    ) -> Scope {
        let scope = Scope(self.nodes.len());
        let outer = parent.map(|parent| &self.nodes[parent.0]);
        let (body, author) = match (author, outer) {
            (None, Some(outer)) => (outer.body, outer.author),
            _ => (scope, author.unwrap_or(Author::User)),
        };
        self.nodes.push(Node {
            metadata,
            parent,
            depth: outer.map_or(0, |outer| outer.depth + 1),
            body,
            author,
        });
        scope
    }

    pub(super) fn parent(&self, scope: Scope) -> Option<Scope> {
        self.nodes[scope.0].parent
    }

    /// The body of the function that a scope is written in.
    pub(super) fn body(&self, scope: Scope) -> Scope {
        self.nodes[scope.0].body
    }

    pub(super) fn author(&self, scope: Scope) -> Author {
        self.nodes[scope.0].author
    }

    /// A scope and those around it, innermost first.
    pub(super) fn outwards(&self, scope: Scope) -> impl Iterator<Item = Scope> + '_ {
        std::iter::successors(Some(scope), |&scope| self.parent(scope))
    }

    pub(super) fn contains(&self, outer: Scope, inner: Scope) -> bool {
        let steps = (self.nodes[inner.0].depth).checked_sub(self.nodes[outer.0].depth);
        steps.and_then(|steps| self.outwards(inner).nth(steps)) == Some(outer)
    }

    /// The innermost scope that contains both.
    pub(super) fn around(&self, a: Scope, b: Scope) -> Scope {
        let found = self.outwards(a).find(|&outer| self.contains(outer, b));
        found.unwrap_or(a)
    }

    /// A function's body has no column, and gets 0.
    pub(super) fn position(&self, scope: Scope) -> Position {
        let metadata = self.nodes[scope.0].metadata;
        let (line, column) = metadata.start();
        Position {
            file: metadata.file(),
            line,
            column,
        }
    }
}
