//! The list of workarounds, and the switch with which a test leaves some out.

use std::sync::OnceLock;

use rockernel_settings::internal::SKIP_WORKAROUNDS;

use crate::error::{Error, Result};

/// Defines the enum, and the name by which each variant is skipped.
macro_rules! workarounds {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// One fault, and what keeps it out of our code. The numbers are those of llvm-project's tracker.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Workaround {
            $($(#[$doc])* $variant,)*
        }

        const NAMES: &[(&str, Workaround)] = &[$(($name, Workaround::$variant)),*];
    };
}

workarounds! {
    // Both vendors.

    /// A choice between converted floats gives the other zero.
    ConvertedSelect = "converted-select",
    /// A load sinks below a barrier.
    MachineSink = "machine-sink",
    /// An address is computed from another as if a narrow index could not wrap: #183402, #204278, #223500.
    NarrowIndex = "narrow-index",
    /// A choice between a constant NaN and a square root gives the root's own NaN.
    SelectNan = "select-nan",
    /// A choice between a float and zero gives the other zero: #93414.
    SelectZero = "select-zero",
    /// Two accesses with neighbouring indices are merged, though their element sizes differ: #186671.
    MixedStrides = "mixed-strides",
    /// The atomic addition of NVIDIA, gfx908 and gfx90a flushes subnormal `f32` to zero: #200732.
    SubnormalAtomics = "subnormal-atomics",

    // AMD.

    /// The carry out of an addition to a sum is lost or invented.
    AddCarry = "add-carry",
    /// gfx950's `v_bitop3` gets the wrong table where two operands share a part.
    Bitop3 = "bitop3",
    /// Clamps and fractions are made of minima and maxima that they are not: #219515, #224517.
    Clamps = "clamps",
    /// On gfx8, zero has 31 leading or trailing zeros in 64 bits: #216707.
    CountZeros = "count-zeros",
    /// A division that is done in fewer bits is off by one, or overflows: #203436, #204469.
    Division = "division",
    /// Dot products get constants and negations that the hardware reads otherwise.
    DotOperands = "dot-operands",
    /// Operations on products become dot products that they are not: #205101.
    DotProducts = "dot-products",
    /// A shuffle is merged into an instruction that permutes its other operand: #216835, #218393.
    DppCombine = "dpp-combine",
    /// After a loop with several exits, a wave's atomics get the operands of its first lane: #216296.
    ExitAtomics = "exit-atomics",
    /// A fence loses its wait for earlier accesses: #178316, #220356.
    FenceWaits = "fence-waits",
    /// A wave's float atomics become one, which rounds otherwise: #223608.
    FloatAtomics = "float-atomics",
    /// Computing a stack address overwrites SCC before it is read: #193498, #223789.
    FrameIndex = "frame-index",
    /// A called function of over 128 KB uses its return address for a long branch: #224205.
    LongBranches = "long-branches",
    /// After a loop, lanes that left early get a mask or a scalar of its last iteration: #195270, #203256.
    LoopExitPhis = "loop-exit-phis",
    /// On gfx8, M0 is not set again after a call: #221212.
    MergeM0 = "merge-m0",
    /// Matrix instructions overwrite lanes that have yet to report a panic.
    MfmaExec = "mfma-exec",
    /// A product that is rounded to `f16` loses the sign of its zero: #214544.
    MixedPrecision = "mixed-precision",
    /// A 64-bit multiply-add loses the mask of a 24-bit factor.
    Mul24 = "mul24",
    /// The leading zeros of a byte or a half are counted in a word.
    NarrowLeadingZeros = "narrow-leading-zeros",
    /// `-0.0` loses its sign in the upper half of a pair of `f16`.
    NegativeHalfZero = "negative-half-zero",
    /// `x | !0` becomes `x`, in one half of a wider value: #189655.
    OrOnes = "or-ones",
    /// A select on "less or greater" gives the compared NaN in place of a constant: #213029.
    OrderedSelect = "ordered-select",
    /// gfx950 can leave out half of a `v_pk_fma_f32`: ROCm/rocMLIR#2459.
    PackedFloats = "packed-floats",
    /// Negating a pair of floats changes a NaN's other bits: #195585.
    PackedNegation = "packed-negation",
    /// A scalar load misses what an acquire brings in, or sees a later store: #203610, #219991.
    ScalarLoads = "scalar-loads",
    /// A uniform select reads a stale SCC.
    SccSelect = "scc-select",
    /// A signed byte or half that is merged into its user gets the wrong bits above it: #198491, #218512.
    Sdwa = "sdwa",
    /// `v_perm_b32` forgets bytes that are copies of a sign: #198708.
    SignBytes = "sign-bytes",
    /// In a loop, spilled scalar registers overwrite each other: #186348.
    SpillLanes = "spill-lanes",
    /// A phi gets the value of an edge that was not taken.
    StructurizerPhi = "structurizer-phi",
    /// `0.0 - x` becomes `-x`.
    SubtractFromZero = "subtract-from-zero",
    /// Two 16-bit values are packed in one register, and one is lost.
    True16 = "true16",
    /// A vote after a loop is dropped, if its operand was uniform inside: #220009.
    UniformIntrinsics = "uniform-intrinsics",
    /// The work-item's index under a mask that differs between lanes is taken for uniform.
    UniformMask = "uniform-mask",
    /// RDNA 3 can read a stale register in a dual-issue pair: #220348.
    VopdParity = "vopd-parity",

    // NVIDIA.

    /// ptxas takes one comparison for another of the same operands, though their types differ.
    Comparison = "comparison",
    /// NVPTX ends the build at a `compiler_fence`: #185883.
    CompilerFence = "compiler-fence",
    /// PTX's `neg` and `abs` need not set the sign of a NaN: #219089.
    FloatSign = "float-sign",
    /// NVPTX drops the test of a 64-bit shift amount, and then its upper half: #201165.
    GuardedShift = "guarded-shift",
    /// ptxas stores the value of a float, as an integer, in place of its low bits.
    NarrowStore = "narrow-store",
    /// ptxas loses an integer negation, or does it in too many bits: #160482.
    Negation = "negation",
    /// ptxas makes `x.min(1.0).max(0.0)` zero for a NaN.
    Saturation = "saturation",
    /// From sm_90, NVPTX converts a signed `i1` to a positive `bf16`: #188118.
    SignedBool = "signed-bool",
    /// ptxas keeps one loop counter for lanes that are in different iterations.
    UniformCounter = "uniform-counter",
    /// NVPTX gives a widened shift into the sign bit the wrong sign.
    WideShift = "wide-shift",
}

/// One list serves the process, as LLVM's own options do.
static SKIPPED: OnceLock<Vec<Workaround>> = OnceLock::new();

impl Workaround {
    pub(crate) fn is_on(self) -> bool {
        !skipped().contains(&self)
    }
}

/// The workarounds that this build leaves out.
pub(crate) fn skipped() -> &'static [Workaround] {
    SKIPPED.get().map_or(&[], Vec::as_slice)
}

/// Leaves out the workarounds in a list with commas. It must come before LLVM's first use.
pub(crate) fn skip(names: &str) -> Result<()> {
    let list = names.split(',').map(str::trim).map(by_name);
    let list = list.collect::<Result<Vec<_>>>()?;
    println!(
        "cargo::warning={SKIP_WORKAROUNDS} leaves out {list:?}, so these kernels may be wrong"
    );
    SKIPPED.get_or_init(|| list);
    Ok(())
}

fn by_name(name: &str) -> Result<Workaround> {
    match NAMES.iter().find(|(known, _)| *known == name) {
        Some(&(_, workaround)) => Ok(workaround),
        None => Err(Error::UnknownWorkaround {
            variable: SKIP_WORKAROUNDS,
            name: name.to_owned(),
            known: Vec::from_iter(NAMES.iter().map(|(known, _)| *known)).join(", "),
        }),
    }
}
