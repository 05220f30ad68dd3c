//! The operations of each type, as templates. None can panic, and each has one right answer.
//!
//! | In a template | Stands for |
//! |---|---|
//! | `$` | an operand of the same type |
//! | `#`, `?` | a `u32`, and a `bool` |
//! | `@` | the type's name |
//! | `SHIFT`, `BYTES` | a constant below the type's width, and a constant mask of whole bytes |
//! | `DIVISOR`, `ZERO` | a positive constant, and zero without a sign |

use super::types::Type;

/// Templates that belong together.
pub type Family = &'static [&'static str];

/// The operations that have the most forms in machine code, and so come up most often.
#[rustfmt::skip]
pub const BASIC: Family = &[
    "$.wrapping_add($)", "$.wrapping_add($)", "$.wrapping_sub($)", "$.wrapping_mul($)",
    "($ & $)", "($ | $)", "($ ^ $)", "$.min($)", "$.max($)",
];
#[rustfmt::skip]
const ARITHMETIC: Family = &[
    "$.wrapping_mul($).wrapping_add($)", "$.wrapping_add($).wrapping_add($)", "$.wrapping_neg()",
    "$.wrapping_mul($).wrapping_add($.wrapping_mul($))", "$.midpoint($)", "($.abs_diff($) as @)",
    "($.abs_diff($) as @).wrapping_add($)", "$.min($).max($)", "$.max($).max($)", "$.max($).min($)",
    "$.clamp(3, 100)", "$.wrapping_pow(# % 5)", "($.cmp(&$) as @)",
    "(($ as i128).wrapping_mul($ as i128).unbounded_shr(@::BITS) as @)",
];
#[rustfmt::skip]
pub const DIVISION: Family = &[
    "$.checked_div($).unwrap_or(1)", "$.checked_div($).unwrap_or(1)", "$.checked_rem($).unwrap_or(2)",
    "$.wrapping_div($ | 1)", "$.wrapping_rem($ | 1)", "$.checked_div_euclid($).unwrap_or(3)",
    "$.checked_rem_euclid($).unwrap_or(4)", "($ / DIVISOR)", "($ % DIVISOR)",
];
#[rustfmt::skip]
const CARRIES: Family = &[
    "$.saturating_add($)", "$.saturating_sub($)", "$.saturating_mul($)", "$.wrapping_add($).saturating_add(# as @)",
    "$.checked_add($).unwrap_or($)", "$.checked_sub($).unwrap_or($)", "$.checked_mul($).unwrap_or($)",
    "$.wrapping_mul($).checked_add(# as @).unwrap_or($)", "$.wrapping_sub($).checked_sub(? as @).unwrap_or($)",
    "$.wrapping_add(? as @)", "$.wrapping_add($).wrapping_sub(? as @)",
    "$.wrapping_add($.overflowing_add($).1 as @)", "$.wrapping_sub($.overflowing_sub($).1 as @)",
];
#[rustfmt::skip]
const BITS: Family = &[
    "(!$)", "($ & $ | $)", "($ & !$)", "(!($ ^ $))", "(($ | $) ^ $ & $)", "select_bits($, $, $)",
    "select_bits(BYTES, $, $)", "$.swap_bytes()", "$.reverse_bits()", "($.count_ones() as @)",
    "($.leading_zeros() as @)", "($.trailing_zeros() as @)", "($.leading_ones() as @)", "($.trailing_ones() as @)",
];
#[rustfmt::skip]
const SHIFTS: Family = &[
    "($ << SHIFT)", "($ >> SHIFT)", "($ >> SHIFT)", "($ << SHIFT >> SHIFT)", "($ >> SHIFT & $)", "($ << SHIFT | $)",
    "($ << SHIFT | $ >> SHIFT)", "($ << SHIFT).wrapping_add($)", "$.rotate_left(SHIFT)", "$.wrapping_shl(#)",
    "$.wrapping_shr(#)", "$.unbounded_shl(# % 150)", "$.unbounded_shr(# % 150)", "$.rotate_left(#)", "$.rotate_right(#)",
];
const SIGNED: Family = &[
    "$.wrapping_abs()",
    "$.signum()",
    "$.saturating_neg()",
    "$.saturating_abs()",
];
#[rustfmt::skip]
const UNSIGNED: Family = &[
    "($.checked_ilog2().unwrap_or(0) as @)", "$.checked_next_power_of_two().unwrap_or(0)", "$.carrying_add($, ?).0",
    "($.wrapping_add($).carrying_add(0, ?).1 as @)", "$.borrowing_sub($, ?).0", "$.carrying_mul($, $).1",
];
/// rockernel's own, for 32 and 64 bits.
#[rustfmt::skip]
const WORDS: Family = &[
    "integer::extract_field($, # % 70, # % 70)", "integer::insert_field($, $, SHIFT, SHIFT)", "integer::mul_high($, $)",
    "integer::funnel_shift_left($, $, #)", "integer::funnel_shift_right($, $, SHIFT)", "integer::mul_24($, $)",
];

#[rustfmt::skip]
pub const BASIC_FLOAT: Family = &["($ + $)", "($ - $)", "($ * $)", "($ * $)", "($ / $)"];
/// Rust leaves open the sign and payload of a NaN, and which zero is the smaller. So a sign is taken only
/// from a `settled` value, and adding zero takes the sign from a minimum or maximum that is zero.
#[rustfmt::skip]
const FLOAT: Family = &[
    "($ * $ + $)", "(-$)", "(-$)", "(ZERO - $)", "($ + ZERO)", "$.abs()", "(-$.abs())", "$.mul_add($, $)",
    "$.mul_add(-$, $)", "$.sqrt()", "$.copysign($.settled())", "($.min($) + ZERO)", "($.max($) + ZERO)",
    "($.max($).min($) + ZERO)", "match ($, $) { (p, q) => if p < q { p } else { q } }",
    "match ($, $) { (p, q) => if p >= q { p } else { q } }",
];
#[rustfmt::skip]
const WIDE_FLOAT: Family = &[
    "$.floor()", "$.ceil()", "$.trunc()", "$.round()", "$.round_ties_even()", "$.fract()", "$.recip()",
    "$.abs().sqrt().recip()", "$.signum()", "($.clamp(0.0, 1.0) + 0.0)", "($ % $)", "($ * 0.5)", "($ * 4.0)",
    "match $ { p => p - p.floor() }",
];

pub const CHOICE: &str = "(if ? { $ } else { $ })";

#[rustfmt::skip]
const COMPARISONS: Family = &["($ < $)", "($ <= $)", "($ == $)", "($ != $)", "($ > $)", "($ >= $)"];
#[rustfmt::skip]
const INTEGER_TESTS: Family = &[
    "($ & 1 == 0)", "($ & 20 != 0)", "($ != 0)", "($ > 0)", "($ % 3 == 0)", "$.overflowing_add($).1", "$.overflowing_mul($).1",
];
#[rustfmt::skip]
const FLOAT_TESTS: Family = &[
    "$.is_nan()", "$.is_finite()", "$.is_infinite()", "$.settled().is_sign_negative()", "(!($ < $))", "($ == ZERO)",
];
const LOGIC: Family = &["(? & ?)", "(? | ?)", "(? ^ ?)", "(!?)"];
pub const SHORT_CIRCUITS: Family = &["(? && ?)", "(? || ?)"];

/// The families that give a value of this type. One that is listed twice comes up twice as often.
pub fn families(ty: Type) -> Vec<Family> {
    if ty.is_half() {
        return vec![BASIC_FLOAT, FLOAT];
    }
    if ty.is_float() {
        return vec![BASIC_FLOAT, BASIC_FLOAT, FLOAT, FLOAT, WIDE_FLOAT];
    }
    let mut families = vec![
        BASIC, BASIC, BASIC, SHIFTS, SHIFTS, ARITHMETIC, CARRIES, BITS,
    ];
    families.push(if ty.is_signed() { SIGNED } else { UNSIGNED });
    // A 128-bit division is some hundreds of instructions, and comes up often enough on narrowed operands.
    if ty.bits() < 128 {
        families.push(DIVISION);
    }
    if ty.is_plain_bits() && ty.bits() >= 32 {
        families.push(WORDS);
    }
    families
}

/// The families that give a `bool` from values of this type.
pub fn tests(ty: Type) -> Vec<Family> {
    let own = if ty.is_float() {
        FLOAT_TESTS
    } else {
        INTEGER_TESTS
    };
    vec![COMPARISONS, COMPARISONS, COMPARISONS, own, own, LOGIC]
}
