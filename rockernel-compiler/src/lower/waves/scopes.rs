//! The tree of a function's expressions, as the debug information gives it.
//!
//! The build asks rustc for a lexical block for each expression and statement, after macros are expanded. What
//! rustc has inlined hangs below its call.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;

use crate::analysis::reach::demangle;
use crate::llvm::{DebugScope, Location, ScopeKind, Value};

/// A node of the tree: an expression, a statement, or a function's whole body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Scope(usize);

/// The name of the device library's crate, with which the paths of its functions start.
const DEVICE_LIBRARY: &str = "rockernel_device";

/// Whose code a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Author {
    DeviceLibrary,
    Core,
    User,
}

impl Author {
    pub(super) fn of(symbol: &str) -> Self {
        Self::of_path(&demangle(symbol))
    }

    /// A method, such as `<core::option::Option<T>>::map`, belongs to the crate of its type.
    fn of_path(path: &str) -> Self {
        match path.trim_start_matches('<').split("::").next() {
            Some(DEVICE_LIBRARY) => Self::DeviceLibrary,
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
    /// Of a body, once it is asked for. Few are, and demangling a symbol takes long.
    author: OnceCell<Author>,
}

#[derive(Default)]
pub(super) struct Scopes<'ctx> {
    nodes: Vec<Node<'ctx>>,
    /// The node for each piece of metadata. A function that is inlined twice has nodes for each call.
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
                let caller = call.map(|call| self.at(call));
                self.add_body(metadata, caller)
            }
            ScopeKind::OtherFile(same) => self.node(same, call),
            ScopeKind::Block(parent) => {
                let parent = self.node(parent, call);
                self.add_block(metadata, parent)
            }
        };
        self.known.insert((metadata, call), scope);
        scope
    }

    /// Adds a function's body, below the call that it is inlined at.
    fn add_body(&mut self, metadata: DebugScope<'ctx>, caller: Option<Scope>) -> Scope {
        let scope = Scope(self.nodes.len());
        self.nodes.push(Node {
            metadata,
            parent: caller,
            depth: caller.map_or(0, |caller| self.depth(caller) + 1),
            body: scope,
            author: OnceCell::new(),
        });
        scope
    }

    fn add_block(&mut self, metadata: DebugScope<'ctx>, parent: Scope) -> Scope {
        let scope = Scope(self.nodes.len());
        self.nodes.push(Node {
            metadata,
            parent: Some(parent),
            depth: self.depth(parent) + 1,
            body: self.body(parent),
            author: OnceCell::new(),
        });
        scope
    }

    fn depth(&self, scope: Scope) -> usize {
        self.nodes[scope.0].depth
    }

    /// The body of the function that a scope is written in.
    pub(super) fn body(&self, scope: Scope) -> Scope {
        self.nodes[scope.0].body
    }

    pub(super) fn author(&self, scope: Scope) -> Author {
        let body = &self.nodes[self.body(scope).0];
        let read = || Author::of(&body.metadata.function_symbol().unwrap_or_default());
        *body.author.get_or_init(read)
    }

    /// A scope and those around it, innermost first.
    pub(super) fn outwards(&self, scope: Scope) -> impl Iterator<Item = Scope> + '_ {
        std::iter::successors(Some(scope), |scope| self.nodes[scope.0].parent)
    }

    /// Whether `inner` is `outer`, or lies within it.
    pub(super) fn contains(&self, outer: Scope, inner: Scope) -> bool {
        let levels = self.depth(inner).checked_sub(self.depth(outer));
        levels.and_then(|levels| self.outwards(inner).nth(levels)) == Some(outer)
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

#[cfg(test)]
mod tests {
    use std::any::{type_name, type_name_of_val};

    use super::Author;
    use crate::marker::Marker;

    #[test]
    fn the_crates_are_known_by_the_names_that_rustc_gives_them() {
        let in_library = type_name_of_val(&Marker::symbol);
        assert_eq!(Author::of_path(in_library), Author::DeviceLibrary);
        let in_core = type_name_of_val(&Option::<u32>::clone);
        assert_eq!(Author::of_path(in_core), Author::Core);
        assert_eq!(Author::of_path(type_name::<Author>()), Author::User);
    }
}
