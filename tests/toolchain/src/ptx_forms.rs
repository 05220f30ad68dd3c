//! Forms of PTX that are wrong, or that NVIDIA's driver compiles wrongly. The conformance suite runs the same kernels,
//! but only a real GPU shows their faults.

use test_harness::{Outcome, Test, tests};

use crate::images::{self, count};

pub fn tests() -> Vec<Test> {
    tests![
        no_integer_is_negated_by_one_instruction,
        no_operands_are_compared_as_two_types,
        a_wide_shift_amount_is_tested,
        a_saturation_with_another_result_has_a_hidden_zero,
        bits_that_are_read_do_not_come_from_a_float_negation,
        a_loop_whose_exit_can_be_skipped_gets_another,
        a_tiny_float_is_added_by_compare_and_swap,
    ]
}

fn code(kernel: &str) -> Outcome<Vec<String>> {
    images::instructions("math-kernels", "sm_80", &format!("nvidia::{kernel}"))
}

/// Asserts whether the kernel of each expression has an instruction with this text.
fn assert_holds(expressions: &[&str], text: &str, is_expected: bool) -> Outcome {
    for expression in expressions {
        let code = code(&format!("{expression}::each"))?;
        assert_eq!(
            count(&code, text) > 0,
            is_expected,
            "`{text}` in {expression}: {code:#?}"
        );
    }
    Ok(())
}

fn no_integer_is_negated_by_one_instruction() -> Outcome {
    let negations = [
        "widen_negated",
        "saturate_negated",
        "greatest_with_negated",
        "negate_repeatedly",
    ];
    assert_holds(&negations, "neg.s", false)?;
    assert_holds(&["widen_absolute"], "abs.s16", false)
}

fn no_operands_are_compared_as_two_types() -> Outcome {
    assert_holds(
        &["signed_then_unsigned", "equal_then_same_bits"],
        "%left, %right",
        true,
    )
}

fn a_wide_shift_amount_is_tested() -> Outcome {
    let shifts = [
        "shift_left_or_zero",
        "shift_right_or_zero",
        "shift_word_or_zero",
    ];
    assert_holds(&shifts, "selp", true)
}

fn a_saturation_with_another_result_has_a_hidden_zero() -> Outcome {
    assert_holds(
        &["at_most_one_then_positive", "saturate_from_minus_zero"],
        "ld.const",
        true,
    )?;
    assert_holds(&["positive_part"], "ld.const", false)
}

fn bits_that_are_read_do_not_come_from_a_float_negation() -> Outcome {
    assert_holds(&["negated_bits", "chosen_negated_bits"], "neg.f", false)?;
    assert_holds(&["exponent_of_absolute"], "abs.f", false)
}

fn a_loop_whose_exit_can_be_skipped_gets_another() -> Outcome {
    assert_holds(&["until_the_sixth_zero"], "trap", true)?;
    assert_holds(&["negate_repeatedly"], "trap", false)
}

fn a_tiny_float_is_added_by_compare_and_swap() -> Outcome {
    let code = code("add_steps")?;
    assert!(
        count(&code, ".cas.") > 0 && count(&code, "add.f32") > 0,
        "{code:#?}"
    );
    Ok(())
}
