//! Whether the Rust kernel and its twin gave the same answer.

use anyhow::{Result, ensure};
use rockernel::f16;

/// What an output's words hold, and so how far the two sides may differ.
#[derive(Clone, Copy)]
pub enum Holds {
    Exact,
    F16,
    F32,
    F64,
    /// Floats or integers, of which one in a thousand may differ because a comparison rounded the other way.
    NearlyAll,
}

/// `before` is what the output held before either side ran.
pub fn check(before: &[u32], cpp: &[u32], rust: &[u32], holds: Holds) -> Result<()> {
    let changed = before.iter().zip(cpp).filter(|(old, new)| old != new);
    ensure!(
        changed.count() * 10 >= cpp.len(),
        "C++ wrote next to nothing"
    );

    let wrong = Vec::from_iter((0..cpp.len()).filter(|&i| !holds.agrees(cpp, rust, i)));
    let allowed = match holds {
        Holds::NearlyAll => cpp.len() / 1000,
        _ => 0,
    };
    ensure!(
        wrong.len() <= allowed,
        "{} of {} words differ: word {} is {:#x} in C++ and {:#x} in Rust",
        wrong.len(),
        cpp.len(),
        wrong[0],
        cpp[wrong[0]],
        rust[wrong[0]]
    );
    Ok(())
}

impl Holds {
    fn agrees(self, cpp: &[u32], rust: &[u32], index: usize) -> bool {
        let (a, b) = (cpp[index], rust[index]);
        if a == b {
            return true;
        }
        match self {
            Self::Exact => false,
            Self::F16 => {
                is_near(half(a), half(b), 2e-3) && is_near(half(a >> 16), half(b >> 16), 2e-3)
            }
            Self::F32 => is_near(single(a), single(b), 2e-4),
            Self::F64 => is_near(double(cpp, index), double(rust, index), 1e-12),
            Self::NearlyAll => f32::from_bits(a).is_normal() && is_near(single(a), single(b), 1e-3),
        }
    }
}

fn is_near(a: f64, b: f64, part: f64) -> bool {
    (a - b).abs() <= part * (1.0 + a.abs())
}

fn half(word: u32) -> f64 {
    f16::from_bits(word as u16).to_f32().into()
}

fn single(word: u32) -> f64 {
    f32::from_bits(word).into()
}

/// The `f64` that the word at `index` is one half of.
fn double(words: &[u32], index: usize) -> f64 {
    f64::from_bits(u64::from(words[index | 1]) << 32 | u64::from(words[index & !1]))
}

#[cfg(test)]
mod tests {
    use super::{Holds, check};

    #[test]
    fn a_wrong_or_unwritten_word_fails_the_check() {
        let before = [u32::MAX; 2];
        let right = [1.0f32, 2.0].map(f32::to_bits);
        let rounded = [1.0f32, 2.0001].map(f32::to_bits);
        let wrong = [1.0f32, 2.01].map(f32::to_bits);
        assert!(check(&before, &right, &rounded, Holds::F32).is_ok());
        assert!(check(&before, &right, &rounded, Holds::Exact).is_err());
        assert!(check(&before, &right, &wrong, Holds::F32).is_err());
        assert!(check(&before, &right, &before, Holds::F32).is_err());
        assert!(check(&before, &before, &before, Holds::F32).is_err());
    }
}
