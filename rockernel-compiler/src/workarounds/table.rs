//! The list of workarounds, and the switch with which a test leaves some out.

use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::llvm::{self, Version};

/// Where a fault has been reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Report {
    /// The number of an issue or a pull request of llvm/llvm-project on GitHub.
    Llvm(u32),
    /// `OWNER/REPOSITORY#NUMBER` on GitHub.
    Elsewhere(&'static str),
}

/// Defines [`Workaround`]. A row is `Variant = "name", [the versions that need it], [its reports];`.
macro_rules! workarounds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, [$($version:ident),*], [$($report:expr),*];)*) => {
        /// One fault, and what keeps it out of our code. Each has a reproducer in `tests/reproducers/NAME*.ll`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Workaround {
            $($(#[$doc])* $variant,)*
        }

        impl Workaround {
            /// Every workaround.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name by which it is skipped.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The versions of LLVM that need it. On any other it is off.
            pub fn versions(self) -> &'static [Version] {
                match self {
                    $(Self::$variant => &[$(Version::$version),*],)*
                }
            }

            /// The upstream reports of its fault. Where there is none, its reproducer is ready to file.
            pub fn reports(self) -> &'static [Report] {
                use Report::{Elsewhere, Llvm};
                match self {
                    $(Self::$variant => &[$($report),*],)*
                }
            }
        }
    };
}

workarounds! {
    // Both vendors.

    /// A conversion of floats is moved, dropped or narrowed, and gives another value.
    FloatConversions = "float-conversions", [Llvm22, Llvm23], [Llvm(157254)];
    /// An operand of a minimum or a maximum loses an addition of zero, though the other operand is no zero.
    InferredNsz = "inferred-nsz", [Llvm23], [];
    /// A load sinks below a barrier.
    MachineSink = "machine-sink", [Llvm22], [Llvm(181708), Llvm(182000)];
    /// Around a minimum or a maximum, an addition of zero is dropped and leaves `-0.0`.
    MinMaxZero = "min-max-zero", [Llvm22, Llvm23], [];
    /// An address is computed from another as if a narrow index could not wrap.
    NarrowIndex = "narrow-index", [Llvm22, Llvm23], [Llvm(183402), Llvm(204278), Llvm(223500)];
    /// A choice between a constant NaN and a square root gives the root's own NaN.
    SelectNan = "select-nan", [Llvm22, Llvm23], [];
    /// A choice between a float and a constant gives the other zero.
    SelectZero = "select-zero", [Llvm22, Llvm23], [Llvm(93414), Llvm(210077)];
    /// Two accesses with neighbouring indices are merged, though their element sizes differ.
    MixedStrides = "mixed-strides", [Llvm22], [Llvm(186671)];
    /// The atomic addition of NVIDIA, gfx908 and gfx90a flushes subnormal `f32` to zero.
    SubnormalAtomics = "subnormal-atomics", [Llvm22, Llvm23], [Llvm(200732)];
    /// Under a product, zero divided by zero is zero.
    ZeroQuotient = "zero-quotient", [Llvm23], [];

    // AMD.

    /// The carry out of an addition to a sum is lost or invented.
    AddCarry = "add-carry", [Llvm22, Llvm23], [Llvm(204362)];
    /// gfx950's `v_bitop3` gets the wrong table where two operands share a part.
    Bitop3 = "bitop3", [Llvm22], [Llvm(198556)];
    /// A uniform `a < b || (a == b && flag)` takes its flag from lanes that do not run.
    BorrowChain = "borrow-chain", [Llvm23], [];
    /// Clamps and fractions are made of minima and maxima that they are not.
    Clamps = "clamps", [Llvm22, Llvm23], [Llvm(219515), Llvm(224517)];
    /// On gfx8, zero has 31 leading or trailing zeros in 64 bits.
    CountZeros = "count-zeros", [Llvm22, Llvm23], [Llvm(216707)];
    /// A division that is done in fewer bits is off by one, or overflows.
    Division = "division", [Llvm22, Llvm23], [Llvm(202753), Llvm(203436), Llvm(204469), Llvm(209711)];
    /// Dot products get constants and negations that the hardware reads otherwise.
    DotOperands = "dot-operands", [Llvm22, Llvm23], [Llvm(179224)];
    /// Operations on products become dot products that they are not.
    DotProducts = "dot-products", [Llvm22, Llvm23], [Llvm(198412), Llvm(205101), Llvm(216015)];
    /// A shuffle is merged into an instruction that permutes its other operand.
    DppCombine = "dpp-combine", [Llvm22, Llvm23], [Llvm(216835), Llvm(218393)];
    /// On RDNA 3, a shuffle is merged into an instruction with a scalar operand, which does not exist.
    DppScalar = "dpp-scalar", [Llvm22], [];
    /// After a loop with several exits, a wave's atomics get the operands of its first lane.
    ExitAtomics = "exit-atomics", [Llvm22, Llvm23], [Llvm(216296)];
    /// A fence loses its wait for earlier accesses.
    FenceWaits = "fence-waits", [Llvm22, Llvm23], [Llvm(178316), Llvm(220356)];
    /// A wave's float atomics become one, which rounds otherwise.
    FloatAtomics = "float-atomics", [Llvm22, Llvm23], [Llvm(223608)];
    /// Computing a stack address overwrites SCC before it is read.
    FrameIndex = "frame-index", [Llvm22, Llvm23], [Llvm(193498), Llvm(223789)];
    /// A write to a vector's element that is out of range, and whose result is not used, overwrites another register.
    RegisterIndex = "register-index", [Llvm22, Llvm23], [];
    /// The back end gives up if no scalar register is free for the address of a stack slot.
    FrameScavenging = "frame-scavenging", [Llvm22, Llvm23], [];
    /// A called function of over 128 KB uses its return address for a long branch.
    LongBranches = "long-branches", [Llvm22, Llvm23], [Llvm(224205)];
    /// After a loop, lanes that left early get a mask or a scalar of its last iteration.
    LoopExitPhis = "loop-exit-phis", [Llvm22, Llvm23], [Llvm(195270), Llvm(203256)];
    /// On gfx8, M0 is not set again after a call.
    MergeM0 = "merge-m0", [Llvm22, Llvm23], [Llvm(221212)];
    /// Matrix instructions overwrite lanes that have yet to report a panic.
    MfmaExec = "mfma-exec", [Llvm22, Llvm23], [];
    /// A product that is rounded to `f16` loses the sign of its zero.
    MixedPrecision = "mixed-precision", [Llvm22, Llvm23], [Llvm(214544)];
    /// A 64-bit multiply-add loses the mask of a 24-bit factor.
    Mul24 = "mul24", [Llvm22], [Llvm(198729)];
    /// The leading zeros of a byte or a half are counted in a word.
    NarrowLeadingZeros = "narrow-leading-zeros", [Llvm22, Llvm23], [];
    /// `-0.0` loses its sign in a pair of `f16`.
    NegativeHalfZero = "negative-half-zero", [Llvm22, Llvm23], [Llvm(178018)];
    /// `x | !0` becomes `x`, in one half of a wider value, or where the ones come from another block.
    OrOnes = "or-ones", [Llvm22], [Llvm(189655)];
    /// A select on "less or greater" gives the compared NaN in place of a constant.
    OrderedSelect = "ordered-select", [Llvm22, Llvm23], [Llvm(213029)];
    /// gfx950 can leave out half of a `v_pk_fma_f32`.
    PackedFloats = "packed-floats", [Llvm22, Llvm23], [Elsewhere("ROCm/rocMLIR#2459")];
    /// Negating a pair of floats changes a NaN's other bits.
    PackedNegation = "packed-negation", [Llvm22], [Llvm(195585)];
    /// Spilling some words of a tuple of registers loses the others.
    PartialSpills = "partial-spills", [Llvm23], [Llvm(223465), Llvm(225054)];
    /// Before RDNA 3, `f32` as `i16` is clamped to the wrong lower limit.
    SaturatingCast = "saturating-cast", [Llvm23], [Llvm(211703)];
    /// A scalar load misses what an acquire brings in, or sees a later store.
    ScalarLoads = "scalar-loads", [Llvm22, Llvm23], [Llvm(203610), Llvm(219991)];
    /// A uniform select reads a stale SCC.
    SccSelect = "scc-select", [Llvm22, Llvm23], [Llvm(215745), Llvm(215829)];
    /// A signed byte or half that is merged into its user gets the wrong bits above it.
    Sdwa = "sdwa", [Llvm22, Llvm23], [Llvm(198491), Llvm(218512)];
    /// `v_perm_b32` forgets bytes that are copies of a sign.
    SignBytes = "sign-bytes", [Llvm22], [Llvm(198708)];
    /// In a loop, spilled scalar registers overwrite each other.
    SpillLanes = "spill-lanes", [Llvm22], [Llvm(186348)];
    /// A phi gets the value of an edge that was not taken.
    StructurizerPhi = "structurizer-phi", [Llvm22, Llvm23], [Llvm(183792)];
    /// `0.0 - x` becomes `-x`.
    SubtractFromZero = "subtract-from-zero", [Llvm22, Llvm23], [];
    /// With 16-bit registers, one half of a register is lost or taken for the other.
    True16 = "true16", [Llvm22, Llvm23], [Llvm(211848), Llvm(220843)];
    /// A vote after a loop is dropped, if its operand was uniform inside.
    UniformIntrinsics = "uniform-intrinsics", [Llvm22, Llvm23], [Llvm(220009)];
    /// The work-item's index under a mask that differs between lanes is taken for uniform.
    UniformMask = "uniform-mask", [Llvm22, Llvm23], [];
    /// RDNA 3 can read a stale register in a dual-issue pair.
    VopdParity = "vopd-parity", [Llvm22, Llvm23], [Llvm(220348)];
    /// `v_perm_b32` takes a byte of the source for a zero that a right shift brought in.
    ZeroBytes = "zero-bytes", [Llvm22], [Llvm(198708)];

    // NVIDIA.

    /// ptxas takes one comparison for another of the same operands, though their types differ.
    Comparison = "comparison", [Llvm22, Llvm23], [];
    /// NVPTX ends the build at a `compiler_fence`.
    CompilerFence = "compiler-fence", [Llvm22], [Llvm(185883)];
    /// PTX's `neg` and `abs` need not set the sign of a NaN.
    FloatSign = "float-sign", [Llvm22, Llvm23], [Llvm(219089)];
    /// NVPTX drops the test of a 64-bit shift amount, and then its upper half.
    GuardedShift = "guarded-shift", [Llvm22], [Llvm(201165)];
    /// ptxas stores the value of a float, as an integer, in place of its low bits.
    NarrowStore = "narrow-store", [Llvm22, Llvm23], [];
    /// ptxas loses an integer negation, or does it in too many bits.
    Negation = "negation", [Llvm22, Llvm23], [Llvm(160482), Elsewhere("pytorch/pytorch#190973")];
    /// ptxas makes `x.min(1.0).max(0.0)` zero for a NaN.
    Saturation = "saturation", [Llvm22, Llvm23], [];
    /// From sm_90, NVPTX converts a signed `i1` to a positive `bf16`.
    SignedBool = "signed-bool", [Llvm22], [Llvm(188118)];
    /// ptxas keeps one loop counter for lanes that are in different iterations.
    UniformCounter = "uniform-counter", [Llvm22, Llvm23], [];
    /// NVPTX gives a widened shift into the sign bit the wrong sign.
    WideShift = "wide-shift", [Llvm22], [Llvm(200924)];
}

/// One list serves the process, since some workarounds are among LLVM's own options.
static SKIPPED: OnceLock<Vec<Workaround>> = OnceLock::new();

impl Workaround {
    /// Whether the loaded LLVM needs it, and it is not skipped.
    pub(crate) fn is_on(self) -> bool {
        self.is_on_for(llvm::version())
    }

    pub(crate) fn is_on_for(self, version: Version) -> bool {
        let is_skipped = SKIPPED.get().is_some_and(|skipped| skipped.contains(&self));
        self.versions().contains(&version) && !is_skipped
    }
}

/// Leaves out the workarounds with these names. It must come before LLVM is loaded.
pub(crate) fn skip(names: &[String]) -> Result<()> {
    let mut wanted = Workaround::ALL.to_vec();
    wanted.retain(|workaround| names.iter().any(|name| name == workaround.name()));
    match *SKIPPED.get_or_init(|| wanted.clone()) == wanted {
        true => Ok(()),
        false => Err(Error::internal("choosing workarounds")(
            "this process has already chosen others",
        )),
    }
}
