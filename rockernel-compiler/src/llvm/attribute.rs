//! The attributes of functions and calls.
//!
//! LLVM takes any unknown name for a string attribute, and ignores it. So the passes name attributes only through
//! [`Attribute`], and one that LLVM should know and does not is a panic.

use super::sys::*;
use super::{Context, Value, Version, version};

/// The index at which a function's own attributes are, and that for its result.
const FUNCTION: u32 = u32::MAX;
const RESULT: u32 = 0;
const FIRST_PARAMETER: u32 = 1;

/// An attribute of a function or a call. Testing for one or removing it ignores its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attribute<'a> {
    AlwaysInline,
    Cold,
    Convergent,
    MinSize,
    NoCallback,
    NoFree,
    NoInline,
    NoReturn,
    NoSync,
    NoUnwind,
    OptSize,
    Speculatable,
    WillReturn,
    /// `memory(none)`.
    NoMemory,
    /// `memory(inaccessiblemem: readwrite)`, which keeps a call in place and hinders no access of the program.
    OnlyHiddenMemory,

    TargetCpu,
    TargetFeatures(&'a str),

    // What AMD's back end reads.
    /// The most vector registers that a function may use.
    AmdgpuNumVgpr(u32),
    /// The fewest waves for which a SIMD must have registers.
    AmdgpuWavesPerEu(u32),
    /// No stack slot becomes a vector any more.
    AmdgpuKeepsSlots,
    /// No registers are set aside for accumulators.
    AmdgpuNoAgprs,
    // The function never reads this hidden argument.
    AmdgpuNoCompletionAction,
    AmdgpuNoDefaultQueue,
    AmdgpuNoHeap,
    AmdgpuNoHostcall,
    AmdgpuNoMultigridSync,
    /// The grid is a whole number of workgroups.
    UniformWorkgroupSize,

    // What one of our passes leaves for another.
    /// The function is a kernel's body.
    KernelBody,
    /// The function starts with a check of the stack's depth.
    ChecksStack,
}

/// How LLVM stores an attribute.
enum Spelling {
    /// One of LLVM's own, with its number.
    Known(&'static str, u64),
    /// A key and a value, which LLVM passes on unread.
    Text(&'static str, String),
}

impl Attribute<'_> {
    fn spelling(self) -> Spelling {
        use Spelling::{Known, Text};
        match self {
            Self::AlwaysInline => Known("alwaysinline", 0),
            Self::Cold => Known("cold", 0),
            Self::Convergent => Known("convergent", 0),
            Self::MinSize => Known("minsize", 0),
            Self::NoCallback => Known("nocallback", 0),
            Self::NoFree => Known("nofree", 0),
            Self::NoInline => Known("noinline", 0),
            Self::NoReturn => Known("noreturn", 0),
            Self::NoSync => Known("nosync", 0),
            Self::NoUnwind => Known("nounwind", 0),
            Self::OptSize => Known("optsize", 0),
            Self::Speculatable => Known("speculatable", 0),
            Self::WillReturn => Known("willreturn", 0),
            // Each kind of memory has a bit for reading and one for writing. Inaccessible memory is the second.
            Self::NoMemory => Known("memory", 0),
            Self::OnlyHiddenMemory => Known("memory", 0b11 << 2),
            Self::TargetCpu => Text("target-cpu", String::new()),
            Self::TargetFeatures(features) => Text("target-features", features.to_owned()),
            Self::AmdgpuNumVgpr(count) => Text("amdgpu-num-vgpr", count.to_string()),
            Self::AmdgpuWavesPerEu(least) => Text("amdgpu-waves-per-eu", least.to_string()),
            Self::AmdgpuKeepsSlots => {
                Text("amdgpu-promote-alloca-to-vector-max-regs", "0".to_owned())
            }
            Self::AmdgpuNoAgprs => Text("amdgpu-agpr-alloc", "0".to_owned()),
            Self::AmdgpuNoCompletionAction => Text("amdgpu-no-completion-action", String::new()),
            Self::AmdgpuNoDefaultQueue => Text("amdgpu-no-default-queue", String::new()),
            Self::AmdgpuNoHeap => Text("amdgpu-no-heap-ptr", String::new()),
            Self::AmdgpuNoHostcall => Text("amdgpu-no-hostcall-ptr", String::new()),
            Self::AmdgpuNoMultigridSync => Text("amdgpu-no-multigrid-sync-arg", String::new()),
            Self::UniformWorkgroupSize => match version() {
                Version::Llvm22 => Text("uniform-work-group-size", "true".to_owned()),
                Version::Llvm23 => Text("uniform-work-group-size", String::new()),
            },
            Self::KernelBody => Text("rockernel-body", String::new()),
            Self::ChecksStack => Text("rockernel-checks-stack", String::new()),
        }
    }

    fn create(self, context: Context<'_>) -> LLVMAttributeRef {
        // SAFETY: a live context, a kind that LLVM knows, and strings with their lengths.
        unsafe {
            match self.spelling() {
                Spelling::Known(name, value) => {
                    LLVMCreateEnumAttribute(context.raw, kind(name), value)
                }
                Spelling::Text(key, value) => LLVMCreateStringAttribute(
                    context.raw,
                    key.as_ptr().cast(),
                    key.len() as u32,
                    value.as_ptr().cast(),
                    value.len() as u32,
                ),
            }
        }
    }
}

/// LLVM's number for one of its own attributes.
fn kind(name: &str) -> u32 {
    // SAFETY: LLVM is loaded, since the caller has a handle. The string comes with its length.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert!(kind != 0, "this LLVM has no attribute `{name}`");
    kind
}

/// The `byval` attribute that was taken from a function's first parameter.
pub(crate) struct ByValue<'ctx> {
    raw: LLVMAttributeRef,
    _context: Context<'ctx>,
}

impl<'ctx> Value<'ctx> {
    /// Gives a function or a call an attribute.
    pub(crate) fn add_attribute(self, attribute: Attribute<'_>) {
        self.add_at(FUNCTION, attribute.create(self.context()));
    }

    fn add_at(self, index: u32, attribute: LLVMAttributeRef) {
        assert!(self.is_function() || self.is_call());
        // SAFETY: an attribute of this context, and each call gets the kind of value that it takes.
        unsafe {
            match self.is_function() {
                true => LLVMAddAttributeAtIndex(self.raw, index, attribute),
                false => LLVMAddCallSiteAttribute(self.raw, index, attribute),
            }
        }
    }

    /// Takes an attribute from a function or a call. Other values have none.
    pub(crate) fn remove_attribute(self, attribute: Attribute<'_>) {
        // SAFETY: each string comes with its length, and each call gets the kind of value that it takes.
        unsafe {
            match attribute.spelling() {
                Spelling::Known(name, _) if self.is_function() => {
                    LLVMRemoveEnumAttributeAtIndex(self.raw, FUNCTION, kind(name))
                }
                Spelling::Known(name, _) if self.is_call() => {
                    LLVMRemoveCallSiteEnumAttribute(self.raw, FUNCTION, kind(name))
                }
                Spelling::Text(key, _) if self.is_function() => LLVMRemoveStringAttributeAtIndex(
                    self.raw,
                    FUNCTION,
                    key.as_ptr().cast(),
                    key.len() as u32,
                ),
                Spelling::Text(key, _) if self.is_call() => LLVMRemoveCallSiteStringAttribute(
                    self.raw,
                    FUNCTION,
                    key.as_ptr().cast(),
                    key.len() as u32,
                ),
                _ => {}
            }
        }
    }

    /// Whether it is a function with this attribute.
    pub(crate) fn has_attribute(self, attribute: Attribute<'_>) -> bool {
        if !self.is_function() {
            return false;
        }
        // SAFETY: a function, and the string comes with its length.
        let found = unsafe {
            match attribute.spelling() {
                Spelling::Known(name, _) => {
                    LLVMGetEnumAttributeAtIndex(self.raw, FUNCTION, kind(name))
                }
                Spelling::Text(key, _) => LLVMGetStringAttributeAtIndex(
                    self.raw,
                    FUNCTION,
                    key.as_ptr().cast(),
                    key.len() as u32,
                ),
            }
        };
        !found.is_null()
    }

    /// Makes LLVM inline a function wherever it can, whatever the source asked for.
    pub(crate) fn force_inline(self) {
        for place in self.calls().into_iter().chain([self]) {
            place.remove_attribute(Attribute::NoInline);
        }
        self.add_attribute(Attribute::AlwaysInline);
    }

    /// Says that a function extends its narrow result with zeros, as Rust's do that return a `bool`.
    pub(crate) fn set_result_zero_extended(self) {
        // SAFETY: a live context, and a kind that LLVM knows.
        self.add_at(RESULT, unsafe {
            LLVMCreateEnumAttribute(self.context().raw, kind("zeroext"), 0)
        });
    }

    /// Tells LLVM that this call returns a `u32` below `limit`.
    pub(crate) fn set_limit(self, limit: u32) {
        assert!(self.integer_bits() == Some(32) && limit > 0);
        let upper = u64::from(limit);
        // SAFETY: a live context, and one word for each bound of a 32-bit range that is not empty.
        let range = unsafe {
            LLVMCreateConstantRangeAttribute(self.context().raw, kind("range"), 32, &0, &upper)
        };
        self.add_at(RESULT, range);
    }

    /// Takes `byval` from a function's first parameter, if it has that.
    pub(crate) fn take_by_value(self) -> Option<ByValue<'ctx>> {
        self.first_parameter()?;
        // SAFETY: a function that has a first parameter. Its context never frees an attribute.
        let raw = unsafe {
            let raw = LLVMGetEnumAttributeAtIndex(self.raw, FIRST_PARAMETER, kind("byval"));
            LLVMRemoveEnumAttributeAtIndex(self.raw, FIRST_PARAMETER, kind("byval"));
            raw
        };
        (!raw.is_null()).then(|| ByValue {
            raw,
            _context: self.context(),
        })
    }

    /// Gives back what [`Self::take_by_value`] took.
    pub(crate) fn restore_by_value(self, attribute: ByValue<'ctx>) {
        assert!(self.first_parameter().is_some());
        self.add_at(FIRST_PARAMETER, attribute.raw);
    }
}
