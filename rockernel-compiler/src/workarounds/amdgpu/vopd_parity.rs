//! Mends the dual-issue pairs in which RDNA 3 can read a stale register.
//!
//! The two first sources of a pair must not be vector registers that are both even or both odd, and neither must the
//! two second sources. LLVM asks only that they differ modulo 4. Dual issue is worth too much to switch off, and
//! pairs are formed after registers are chosen, so this edits the assembly. It exchanges the sources of one half where
//! that helps, and otherwise splits the pair:
//!
//! ```text
//! v_dual_add_f32 v0, v2, v3 :: v_dual_mul_f32 v1, v4, v5    →    v_dual_add_f32 v0, v3, v2 :: v_dual_mul_f32 v1, v4, v5
//! v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v4            →    v_mov_b32 v0, v2
//!                                                                v_mov_b32 v1, v4
//! ```
//!
//! One more instruction only lengthens the distances that LLVM has kept for other hazards.

use std::fmt;

use crate::error::{Error, Result};

const PREFIX: &str = "v_dual_";

/// The operations whose two sources can be exchanged.
const COMMUTATIVE: [&str; 7] = [
    "add_f32",
    "add_nc_u32",
    "and_b32",
    "fmaak_f32",
    "fmac_f32",
    "mul_f32",
    "mul_dx9_zero_f32",
];

/// One half of a pair.
#[derive(Clone)]
struct Half<'a> {
    /// Its name, without the prefix.
    operation: &'a str,
    destination: &'a str,
    sources: Vec<&'a str>,
}

impl<'a> Half<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (operation, operands) = text.trim().strip_prefix(PREFIX)?.split_once(' ')?;
        let mut operands = operands.split(',').map(str::trim);
        Some(Self {
            operation,
            destination: operands.next()?,
            sources: operands.collect(),
        })
    }

    /// Whether each of its two sources is an odd vector register, or `None` for one that is no vector register.
    fn parities(&self) -> [Option<bool>; 2] {
        // This one has its constant between the two.
        let second = if self.operation == "fmamk_f32" { 2 } else { 1 };
        [0, second].map(|index| {
            let number: u32 = self.sources.get(index)?.strip_prefix('v')?.parse().ok()?;
            Some(number % 2 == 1)
        })
    }

    /// The same operation with its sources exchanged, if that can be encoded.
    fn commuted(&self) -> Option<Self> {
        if !COMMUTATIVE.contains(&self.operation) || self.parities().contains(&None) {
            return None;
        }
        let mut other = self.clone();
        other.sources.swap(0, 1);
        Some(other)
    }

    fn reads(&self, register: &str) -> bool {
        self.sources.contains(&register)
    }

    /// The instruction that does the same alone.
    fn alone(&self) -> String {
        // A pair leaves the condition unsaid.
        let condition = if self.operation == "cndmask_b32" {
            ", vcc_lo"
        } else {
            ""
        };
        format!("v_{self}{condition}")
    }
}

impl fmt::Display for Half<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}, {}",
            self.operation,
            self.destination,
            self.sources.join(", ")
        )
    }
}

/// Whether the first sources of both halves have the same parity, or the second ones do.
fn conflict(x: &Half<'_>, y: &Half<'_>) -> bool {
    let mut ports = x.parities().into_iter().zip(y.parities());
    ports.any(|(left, right)| left.is_some() && left == right)
}

/// Mends every pair in a module's assembly.
pub(super) fn mend(text: &str) -> Result<String> {
    let mut mended = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with(PREFIX) {
            let pair = mend_pair(line);
            mended +=
                &pair.ok_or_else(|| Error::internal("mending a dual-issue pair")(line.trim()))?;
        } else {
            mended += line;
        }
    }
    Ok(mended)
}

/// The line or lines that replace a pair, or `None` for one that LLVM should not have written.
fn mend_pair(line: &str) -> Option<String> {
    let (code, comment) = line.split_at(line.find([';', '\n']).unwrap_or(line.len()));
    let (x, y) = code.split_once("::")?;
    let x = Half::parse(x)?;
    let y = Half::parse(y)?;
    if !conflict(&x, &y) {
        return Some(line.to_owned());
    }
    if let Some(x) = x.commuted()
        && !conflict(&x, &y)
    {
        return Some(paired(&x, &y, comment));
    }
    if let Some(y) = y.commuted()
        && !conflict(&x, &y)
    {
        return Some(paired(&x, &y, comment));
    }
    split(&x, &y, comment)
}

fn paired(x: &Half<'_>, y: &Half<'_>, comment: &str) -> String {
    format!("\t{PREFIX}{x} :: {PREFIX}{y}{comment}")
}

/// Two lines that do what the pair does, or `None` if each half reads what the other writes.
fn split(x: &Half<'_>, y: &Half<'_>, comment: &str) -> Option<String> {
    // Both halves read before either writes. LLVM made the pair of two instructions in a row, so one order does too.
    let (first, second) = match (y.reads(x.destination), x.reads(y.destination)) {
        (false, _) => (x, y),
        (true, false) => (y, x),
        (true, true) => return None,
    };
    let comment = comment.trim_end();
    Some(format!(
        "\t{}{comment}\n\t{}{comment}\n",
        first.alone(),
        second.alone()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(line: &str) -> String {
        mend(line).unwrap().trim().replace("\n\t", " | ")
    }

    #[test]
    fn a_pair_of_unlike_parities_stays() {
        for line in [
            "v_dual_sub_f32 v0, v2, v3 :: v_dual_sub_f32 v1, v5, v4",
            "v_dual_mov_b32 v0, s2 :: v_dual_mov_b32 v1, s4",
            "v_dual_mov_b32 v0, vcc_lo :: v_dual_sub_f32 v1, v2, v2",
            ".ascii \"v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v4\"",
        ] {
            assert_eq!(mended(line), line);
        }
    }

    #[test]
    fn sources_are_exchanged_where_that_helps() {
        assert_eq!(
            mended("v_dual_sub_f32 v0, v2, v3 :: v_dual_fmac_f32 v1, v4, v5"),
            "v_dual_sub_f32 v0, v2, v3 :: v_dual_fmac_f32 v1, v5, v4"
        );
    }

    #[test]
    fn a_split_pair_reads_before_it_writes() {
        assert_eq!(
            mended("v_dual_mov_b32 v0, v2 :: v_dual_cndmask_b32 v1, v0, v7"),
            "v_cndmask_b32 v1, v0, v7, vcc_lo | v_mov_b32 v0, v2"
        );
        assert_eq!(
            mended("v_dual_mul_f32 v0, 0x3e99999a, v1 :: v_dual_fmamk_f32 v1, v2, 0x3e99999a, v3"),
            "v_mul_f32 v0, 0x3e99999a, v1 | v_fmamk_f32 v1, v2, 0x3e99999a, v3"
        );
    }
}
