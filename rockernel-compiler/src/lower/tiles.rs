//! Passes tiles to their markers as values, which Rust's foreign calls cannot.
//!
//! A tile in memory would keep its stack slot for as long as its marker has no body, which for a product is until
//! the arch is known. So the marker that the device library calls gets a body at once, which LLVM then inlines:
//!
//! ```text
//! call void @__rockernel_multiply_f16(ptr %factors, ptr %sums, i32 %lane)
//! ```
//!
//! loads the two factors and the sums, and stores what this gives:
//!
//! ```text
//! %new = call [8 x float] @__rockernel_matrix_f16([8 x i32] %left, [8 x i32] %right, [8 x float] %old, i32 %lane)
//! ```

use crate::error::Result;
use crate::llvm::Module;
use crate::marker::Marker;

/// Each marker that takes tiles in memory, with the one that takes them as values.
const PRODUCTS: [(Marker, Marker); 2] = [
    (Marker::MultiplyF16, Marker::MatrixF16),
    (Marker::MultiplyBf16, Marker::MatrixBf16),
];
const LOADS: [(Marker, Marker); 2] = [
    (Marker::CopyBlocks, Marker::LoadBlocks),
    (Marker::CopyBlocksTransposed, Marker::LoadBlocksTransposed),
];

pub(crate) fn link(module: &Module<'_>) -> Result<()> {
    let is_used = |(outer, _): &(Marker, Marker)| module.marker(*outer).is_some();
    let products = PRODUCTS.into_iter().filter(is_used).map(product);
    let loads = LOADS.into_iter().filter(is_used).map(load);
    match String::from_iter(products.chain(loads)) {
        text if text.is_empty() => Ok(()),
        text => module.link(text.as_bytes()),
    }
}

fn product((outer, inner): (Marker, Marker)) -> String {
    format!(
        "declare [8 x float] @{inner}([8 x i32], [8 x i32], [8 x float], i32)
         define linkonce_odr void @{outer}(ptr %factors, ptr %sums, i32 %lane) alwaysinline nounwind {{
           %left = load [8 x i32], ptr %factors, align 4
           %second = getelementptr inbounds [8 x i32], ptr %factors, i64 1
           %right = load [8 x i32], ptr %second, align 4
           %old = load [8 x float], ptr %sums, align 4
           %new = call [8 x float] @{inner}([8 x i32] %left, [8 x i32] %right, [8 x float] %old, i32 %lane)
           store [8 x float] %new, ptr %sums, align 4
           ret void
         }}\n",
        outer = outer.symbol(),
        inner = inner.symbol(),
    )
}

fn load((outer, inner): (Marker, Marker)) -> String {
    format!(
        "declare [8 x i32] @{inner}(ptr)
         define linkonce_odr void @{outer}(ptr %row, ptr %words) alwaysinline nounwind {{
           %loaded = call [8 x i32] @{inner}(ptr %row)
           store [8 x i32] %loaded, ptr %words, align 4
           ret void
         }}\n",
        outer = outer.symbol(),
        inner = inner.symbol(),
    )
}
