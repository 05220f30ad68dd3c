//! The product of two tiles on AMD's matrix cores: WMMA on RDNA, and MFMA on CDNA.

use std::ops::Range;

use rockernel_code_object::Family;

use super::{Format, shuffle_mask};

/// A matrix instruction, and how an arch uses it for one product.
pub(super) struct Instruction {
    kind: Kind,
    format: Format,
    /// How many sums each lane has.
    sums: u32,
}

#[derive(Clone, Copy)]
enum Kind {
    /// It takes this many of each lane's words.
    Wmma { words: u32 },
    /// It takes two of each lane's words.
    Mfma,
    /// It takes one word, which is half the tiles' depth, so it runs twice.
    HalfDepthMfma,
}

impl Instruction {
    /// `None` for a family without matrix cores.
    pub(super) fn of(family: Family, format: Format, sums: u32) -> Option<Self> {
        let kind = match (family, format) {
            (Family::Gcn3 | Family::Gcn5 | Family::Rdna1 | Family::Rdna2, _) => return None,
            // RDNA 3 wants the whole factors in each group of 16 lanes, while RDNA 4 spreads them over the wave.
            (Family::Rdna3, _) => Kind::Wmma { words: 8 },
            (Family::Rdna4, _) => Kind::Wmma { words: sums / 2 },
            (Family::Cdna1, Format::Bf16) => Kind::HalfDepthMfma,
            (Family::Cdna1 | Family::Cdna2 | Family::Cdna3 | Family::Cdna4, _) => Kind::Mfma,
        };
        Some(Self { kind, format, sums })
    }

    /// Computes `%after` from `%left`, `%right` and `%before`.
    pub(super) fn multiply(&self) -> String {
        match self.kind {
            Kind::Wmma { words } => self.call(0..words, "before", "after"),
            Kind::Mfma => self.call(0..2, "before", "after"),
            Kind::HalfDepthMfma => {
                self.call(0..1, "before", "midway") + &self.call(1..2, "midway", "after")
            }
        }
    }

    fn intrinsic(&self) -> &'static str {
        match (self.kind, self.format) {
            (Kind::Wmma { .. }, Format::F16) => "llvm.amdgcn.wmma.f32.16x16x16.f16",
            (Kind::Wmma { .. }, Format::Bf16) => "llvm.amdgcn.wmma.f32.16x16x16.bf16",
            (Kind::Mfma, Format::F16) => "llvm.amdgcn.mfma.f32.16x16x16f16",
            (Kind::Mfma, Format::Bf16) => "llvm.amdgcn.mfma.f32.16x16x16bf16.1k",
            (Kind::HalfDepthMfma, _) => "llvm.amdgcn.mfma.f32.16x16x8bf16",
        }
    }

    /// Multiplies some of each lane's words, and adds the value named `from` to make the one named `to`.
    fn call(&self, words: Range<u32>, from: &str, to: &str) -> String {
        // These intrinsics take a `bf16` as its bits.
        let element = match self.format {
            Format::F16 => "half",
            Format::Bf16 => "i16",
        };
        // MFMA can broadcast parts of its factors between lanes, which these zeros turn off.
        let modifiers = match self.kind {
            Kind::Wmma { .. } => "",
            Kind::Mfma | Kind::HalfDepthMfma => ", i32 0, i32 0, i32 0",
        };
        let count = words.len();
        let mask = shuffle_mask(words);
        let factor = format!("<{} x {element}>", 2 * count);
        let sums = format!("<{} x float>", self.sums);
        let intrinsic = self.intrinsic();
        format!(
            "%{to}.left.words = shufflevector <8 x i32> %left, <8 x i32> poison, {mask}
             %{to}.left = bitcast <{count} x i32> %{to}.left.words to {factor}
             %{to}.right.words = shufflevector <8 x i32> %right, <8 x i32> poison, {mask}
             %{to}.right = bitcast <{count} x i32> %{to}.right.words to {factor}
             %{to} = call {sums} @{intrinsic}({factor} %{to}.left, {factor} %{to}.right, {sums} %{from}{modifiers})\n"
        )
    }
}
