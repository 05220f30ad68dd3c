//! The tree of a function's expressions, as the debug information gives it.
//!
//! The build asks rustc for a lexical block for each expression and statement, after macros are expanded. What
//! rustc has inlined hangs below its call.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef, LLVMValueRef};

use crate::ir::{Unit, Value, demangle};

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

struct Node {
    metadata: LLVMMetadataRef,
    parent: Option<Scope>,
    depth: usize,
    /// The body of the function that it is written in.
    body: Scope,
    author: Author,
}

pub(super) struct Scopes {
    context: LLVMContextRef,
    nodes: Vec<Node>,
    /// By metadata, and the call that it was inlined at.
    known: HashMap<[LLVMMetadataRef; 2], Scope>,
}

impl Scopes {
    pub(super) fn new(unit: &Unit<'_>) -> Self {
        Self {
            context: unit.context.raw(),
            nodes: Vec::new(),
            known: HashMap::new(),
        }
    }

    /// The scope of an instruction that has a place in the source.
    pub(super) fn of(&mut self, instruction: Value<'_>) -> Option<Scope> {
        assert!(instruction.is_instruction());
        // SAFETY: asserted above to be an instruction.
        unsafe { self.at(LLVMInstructionGetDebugLoc(instruction.raw())) }
    }

    /// # Safety
    ///
    /// `location` must be null or a debug location.
    unsafe fn at(&mut self, location: LLVMMetadataRef) -> Option<Scope> {
        // SAFETY: the caller's word.
        (!location.is_null()).then(|| unsafe {
            let call = LLVMDILocationGetInlinedAt(location);
            self.node(LLVMDILocationGetScope(location), call)
        })
    }

    /// # Safety
    ///
    /// `metadata` must be a function's debug information or a block inside one, and `call` null or a location.
    unsafe fn node(&mut self, metadata: LLVMMetadataRef, call: LLVMMetadataRef) -> Scope {
        use LLVMMetadataKind::*;
        if let Some(&scope) = self.known.get(&[metadata, call]) {
            return scope;
        }
        // SAFETY: the caller's word. The C interface has no getters for these operands: each kind has its file
        // and its parent first, and a function then has its name and its symbol.
        let scope = unsafe {
            let operands = self.operands(metadata);
            match LLVMGetMetadataKind(metadata) {
                LLVMDISubprogramMetadataKind => {
                    let parent = self.at(call);
                    self.add(metadata, parent, Some(Author::of(&string(operands[3]))))
                }
                // It only says that the file is another.
                LLVMDILexicalBlockFileMetadataKind => {
                    self.node(LLVMValueAsMetadata(operands[1]), call)
                }
                _ => {
                    let parent = self.node(LLVMValueAsMetadata(operands[1]), call);
                    self.add(metadata, Some(parent), None)
                }
            }
        };
        self.known.insert([metadata, call], scope);
        scope
    }

    /// Only a function's body is given an author.
    fn add(
        &mut self,
        metadata: LLVMMetadataRef,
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

    /// # Safety
    ///
    /// `metadata` must be a node.
    unsafe fn operands(&self, metadata: LLVMMetadataRef) -> Vec<LLVMValueRef> {
        // SAFETY: the caller's word, and the vector has room for every operand.
        unsafe {
            let node = LLVMMetadataAsValue(self.context, metadata);
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            operands
        }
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
        // SAFETY: a scope, whose file has its name and its folder as its first operands. The C interface gives
        // a block's line and column only as text, which is ours to free.
        let (file, text) = unsafe {
            let file = self.operands(LLVMDIScopeGetFile(metadata));
            let printed = LLVMPrintValueToString(LLVMMetadataAsValue(self.context, metadata));
            let text = std::ffi::CStr::from_ptr(printed).to_string_lossy();
            let text = text.into_owned();
            LLVMDisposeMessage(printed);
            (Path::new(&string(file[1])).join(string(file[0])), text)
        };
        Position {
            file,
            line: field(&text, ", line: "),
            column: field(&text, ", column: "),
        }
    }
}

/// The number after `label` in printed metadata, which leaves out a field that is 0.
fn field(text: &str, label: &str) -> usize {
    let rest = text.split_once(label).map_or("", |(_, rest)| rest);
    let number = rest.split([',', ')']).next();
    number.and_then(|number| number.parse().ok()).unwrap_or(0)
}

/// # Safety
///
/// `operand` must be null or a metadata string.
unsafe fn string(operand: LLVMValueRef) -> String {
    if operand.is_null() {
        return String::new();
    }
    let mut len = 0;
    // SAFETY: the caller's word, and LLVM gives the string's length.
    let bytes = unsafe {
        let start = LLVMGetMDString(operand, &raw mut len);
        std::slice::from_raw_parts(start.cast(), len as usize)
    };
    String::from_utf8_lossy(bytes).into_owned()
}
