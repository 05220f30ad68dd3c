//! The product of two tiles on NVIDIA's tensor cores, and the loads that feed it.
//!
//! The calls say `convergent` themselves, since not all of NVIDIA's intrinsics do.

use super::super::define;
use super::Format;
use crate::marker::Marker;

/// What `mma` gives each lane: its four sums of one half of the result.
const FOUR_SUMS: &str = "{float, float, float, float}";

/// What `ldmatrix` gives each lane: a word of each of four 8×8 blocks.
const FOUR_WORDS: &str = "{i32, i32, i32, i32}";

/// Computes `%all` from `%left`, `%right` and `%sums`, from sm_80.
///
/// `mma` multiplies 16×16 by 16×8, so it runs once for each half of the right tile.
pub(super) fn multiply(format: Format) -> String {
    let word = word_type(format);
    let mut lines = Vec::new();
    for side in ["left", "right"] {
        for index in 0..4 {
            lines.push(format!(
                "%{side}.bits{index} = extractelement <8 x i32> %{side}, i32 {index}
                 %{side}{index} = bitcast i32 %{side}.bits{index} to {word}"
            ));
        }
    }
    let mut all = "poison".to_owned();
    for half in 0..2 {
        lines.push(multiply_half(format, half));
        for field in 0..4 {
            let index = 4 * half + field;
            lines.push(format!(
                "%new{index} = extractvalue {FOUR_SUMS} %half{half}, {field}
                 %all{index} = insertelement <8 x float> {all}, float %new{index}, i32 {index}"
            ));
            all = format!("%all{index}");
        }
    }
    lines.push(format!("%all = bitcast <8 x float> {all} to <8 x float>"));
    lines.join("\n")
}

/// Computes `%half0` or `%half1` from all four words of the left tile, two of the right, and four sums.
fn multiply_half(format: Format, half: u32) -> String {
    let word = word_type(format);
    let intrinsic = match format {
        Format::F16 => "llvm.nvvm.mma.m16n8k16.row.col.f32.f32",
        Format::Bf16 => "llvm.nvvm.mma.m16n8k16.row.col.bf16",
    };
    let mut lines = Vec::new();
    let mut operands = Vec::from_iter((0..4).map(|index| format!("{word} %left{index}")));
    operands.extend((2 * half..2 * half + 2).map(|index| format!("{word} %right{index}")));
    for index in 4 * half..4 * half + 4 {
        lines.push(format!(
            "%sum{index} = extractelement <8 x float> %sums, i32 {index}"
        ));
        operands.push(format!("float %sum{index}"));
    }
    let operands = operands.join(", ");
    lines.push(format!(
        "%half{half} = call {FOUR_SUMS} @{intrinsic}({operands}) convergent"
    ));
    lines.join("\n")
}

/// The type in which the intrinsic takes two elements.
fn word_type(format: Format) -> &'static str {
    match format {
        Format::F16 => "<2 x half>",
        Format::Bf16 => "i32",
    }
}

/// The markers for `ldmatrix`, from sm_75.
pub(in crate::lower::library) fn block_loads() -> String {
    let plain = "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16";
    let transposed = "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16";
    block_load(Marker::LoadBlocks, plain) + &block_load(Marker::LoadBlocksTransposed, transposed)
}

/// Another work-item may be writing what it reads, so each word is frozen.
fn block_load(marker: Marker, intrinsic: &str) -> String {
    let mut lines = vec![format!(
        "%shared = addrspacecast ptr %row to ptr addrspace(3)
         %blocks = call {FOUR_WORDS} @{intrinsic}(ptr addrspace(3) %shared) convergent"
    )];
    let mut all = "zeroinitializer".to_owned();
    for block in 0..4 {
        lines.push(format!(
            "%word{block} = extractvalue {FOUR_WORDS} %blocks, {block}
             %frozen{block} = freeze i32 %word{block}
             %all{block} = insertvalue [8 x i32] {all}, i32 %frozen{block}, {block}"
        ));
        all = format!("%all{block}");
    }
    lines.push(format!("ret [8 x i32] {all}"));
    define("[8 x i32]", marker.symbol(), "ptr %row", &lines.join("\n"))
}
