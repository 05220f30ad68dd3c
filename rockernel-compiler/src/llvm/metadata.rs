//! The metadata that passes attach to instructions and read from them.

use super::sys::*;
use super::{Branch, Context, Value};

/// What a piece of metadata says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MetadataKind {
    AliasScope,
    NoAlias,
    /// Nothing writes what a load reads.
    InvariantLoad,
    /// The caches need not keep what a load or a store accesses.
    Nontemporal,
    /// The hints for the loop that a branch closes.
    Loop,
    /// How often a branch goes each way.
    Profile,
    /// The workgroup size that an AMD kernel declares.
    RequiredWorkgroupSize,
    /// A hash of the name that a global had when it was simplified. LLVM 23 gives each definition one.
    Guid,
    /// AMD's optimiser has found that no store of the kernel comes before a load.
    AmdgpuNoClobber,
    /// An atomic addition may flush subnormal numbers.
    AmdgpuIgnoreDenormalMode,
    /// Ours: the float atomics of a wave's lanes may become one.
    MayCombine,
    /// Ours: it holds a block's address, only so that the address counts as taken.
    KeptBlock,
    /// Ours: the branch closes a loop that runs only on the way to a panic.
    OnlyPanics,
}

impl MetadataKind {
    fn id(self, context: Context<'_>) -> u32 {
        let name = match self {
            Self::AliasScope => "alias.scope",
            Self::NoAlias => "noalias",
            Self::InvariantLoad => "invariant.load",
            Self::Nontemporal => "nontemporal",
            Self::Loop => "llvm.loop",
            Self::Profile => "prof",
            Self::RequiredWorkgroupSize => "reqd_work_group_size",
            Self::Guid => "guid",
            Self::AmdgpuNoClobber => "amdgpu.noclobber",
            Self::AmdgpuIgnoreDenormalMode => "amdgpu.ignore.denormal.mode",
            Self::MayCombine => "rockernel.may_combine",
            Self::OnlyPanics => "rockernel.only_panics",
            Self::KeptBlock => "rockernel.join",
        };
        // SAFETY: a live context, and a string with its length.
        unsafe { LLVMGetMDKindIDInContext(context.raw, name.as_ptr().cast(), name.len() as u32) }
    }
}

/// A tuple of metadata.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Node<'ctx> {
    raw: LLVMMetadataRef,
    context: Context<'ctx>,
}

impl<'ctx> Context<'ctx> {
    /// A tuple of a name, if there is one, and some constants.
    pub(crate) fn node(self, name: Option<&str>, constants: &[Value<'ctx>]) -> Node<'ctx> {
        assert!(constants.iter().all(|constant| constant.is_constant()));
        // SAFETY: a live context, a string with its length, constants, and the parts with their number.
        let raw = unsafe {
            let name =
                name.map(|name| LLVMMDStringInContext2(self.raw, name.as_ptr().cast(), name.len()));
            let constants = constants
                .iter()
                .map(|constant| LLVMValueAsMetadata(constant.raw));
            let parts = Vec::from_iter(name.into_iter().chain(constants));
            LLVMMDNodeInContext2(self.raw, parts.as_ptr(), parts.len())
        };
        Node { raw, context: self }
    }

    /// A tuple of a name, if there is one, and some other tuples.
    pub(crate) fn node_of_nodes(self, name: Option<&str>, nodes: &[Node<'ctx>]) -> Node<'ctx> {
        // SAFETY: a live context, a string with its length, and nodes of that context with their number.
        let raw = unsafe {
            let name =
                name.map(|name| LLVMMDStringInContext2(self.raw, name.as_ptr().cast(), name.len()));
            let parts = Vec::from_iter(name.into_iter().chain(nodes.iter().map(|node| node.raw)));
            LLVMMDNodeInContext2(self.raw, parts.as_ptr(), parts.len())
        };
        Node { raw, context: self }
    }

    /// The [`MetadataKind::Loop`] of a new loop with these hints.
    pub(crate) fn loop_hints(self, hints: &[Node<'ctx>]) -> Node<'ctx> {
        // SAFETY: a live context. A loop's node must start with itself, which the placeholder becomes.
        let raw = unsafe {
            let itself = LLVMTemporaryMDNode(self.raw, std::ptr::null(), 0);
            let mut parts = vec![itself];
            parts.extend(hints.iter().map(|hint| hint.raw));
            let node = LLVMMDNodeInContext2(self.raw, parts.as_ptr(), parts.len());
            LLVMMetadataReplaceAllUsesWith(itself, node);
            node
        };
        Node { raw, context: self }
    }
}

impl<'ctx> Value<'ctx> {
    pub(crate) fn set_metadata(self, kind: MetadataKind, node: Node<'ctx>) {
        assert!(self.is_instruction());
        // SAFETY: an instruction, and a node of its context.
        unsafe {
            LLVMSetMetadata(
                self.raw,
                kind.id(node.context),
                LLVMMetadataAsValue(node.context.raw, node.raw),
            )
        };
    }

    /// Gives an instruction metadata that has no content.
    pub(crate) fn set_mark(self, kind: MetadataKind) {
        self.set_metadata(kind, self.context().node(None, &[]));
    }

    /// Gives an instruction the metadata of this kind that another has, if it has any.
    pub(crate) fn copy_metadata(self, kind: MetadataKind, other: Self) {
        if let Some(node) = other.metadata(kind) {
            self.set_metadata(kind, node);
        }
    }

    pub(crate) fn remove_metadata(self, kind: MetadataKind) {
        assert!(self.is_instruction());
        // SAFETY: an instruction, and null stands for no node.
        unsafe { LLVMSetMetadata(self.raw, kind.id(self.context()), std::ptr::null_mut()) };
    }

    pub(crate) fn remove_variable_metadata(self, kind: MetadataKind) {
        assert!(self.is_variable());
        // SAFETY: a variable, and a kind of its context.
        unsafe { LLVMGlobalEraseMetadata(self.raw, kind.id(self.context())) };
    }

    /// Whether it is an instruction with metadata of this kind.
    pub(crate) fn has_metadata(self, kind: MetadataKind) -> bool {
        self.metadata(kind).is_some()
    }

    /// Its metadata of this kind, if it is an instruction that has some.
    pub(crate) fn metadata(self, kind: MetadataKind) -> Option<Node<'ctx>> {
        let context = self.context();
        // SAFETY: only an instruction is asked, and only a node is unwrapped.
        let raw = unsafe {
            let wrapped = self
                .is_instruction()
                .then(|| LLVMGetMetadata(self.raw, kind.id(context)))?;
            (!wrapped.is_null()).then(|| LLVMValueAsMetadata(wrapped))?
        };
        Some(Node { raw, context })
    }

    /// The hints of the loop that a branch closes.
    fn loop_hints(self) -> Vec<Node<'ctx>> {
        let context = self.context();
        let mut hints = Vec::new();
        if let Some(old) = self.metadata(MetadataKind::Loop) {
            // SAFETY: a node, and indices below the number of its operands. The first is the node itself.
            unsafe {
                let old = LLVMMetadataAsValue(context.raw, old.raw);
                for index in 1..LLVMGetMDNodeNumOperands(old) {
                    let hint = LLVMGetOperand(old, index);
                    if !hint.is_null() {
                        let raw = LLVMValueAsMetadata(hint);
                        hints.push(Node { raw, context });
                    }
                }
            }
        }
        hints
    }

    /// Gives the branch that closes a loop one more hint, such as `llvm.loop.unroll.count`.
    pub(crate) fn add_loop_hint(self, name: &str, number: Option<u64>) {
        let context = self.context();
        let mut hints = self.loop_hints();
        let number = number.map(|number| context.integer_type(32).constant(number));
        hints.push(context.node(Some(name), number.as_slice()));
        self.set_metadata(MetadataKind::Loop, context.loop_hints(&hints));
    }

    /// Whether it is a branch that closes a loop with this hint, which must be one without a number.
    pub(crate) fn has_loop_hint(self, name: &str) -> bool {
        // LLVM keeps one node for each content.
        let hint = self.context().node(Some(name), &[]);
        self.loop_hints().contains(&hint)
    }

    /// The first number in a function's metadata of this kind, which must be a tuple of constants.
    pub(crate) fn first_number_of(self, kind: MetadataKind) -> Option<u64> {
        assert!(self.is_function());
        let context = self.context();
        let wanted = kind.id(context);
        // SAFETY: a function, and indices below the number of its entries, which are ours to free. The node is read
        // only if it has an operand.
        unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.raw, &raw mut count);
            let index = (0..count as u32)
                .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == wanted);
            let node = index.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            let node = LLVMMetadataAsValue(context.raw, node?);
            let first = (LLVMGetMDNodeNumOperands(node) > 0).then(|| LLVMGetOperand(node, 0))?;
            Self::from_raw(first)?.integer()
        }
    }
}

impl Branch<'_> {
    /// Tells LLVM how often the condition is true, and how often false.
    pub(crate) fn set_weights(self, if_true: u32, if_false: u32) {
        let context = self.instruction().context();
        let weights =
            [if_true, if_false].map(|weight| context.integer_type(32).constant(weight.into()));
        let node = context.node(Some("branch_weights"), &weights);
        self.instruction().set_metadata(MetadataKind::Profile, node);
    }
}
