//! The machine code of float math, half floats and integer instructions.

use test_harness::{Outcome, Test, tests};

use crate::images::{self, FAMILIES, count};

pub fn tests() -> Vec<Test> {
    tests![
        no_function_needs_scratch_or_a_call,
        f16_arithmetic_is_native_everywhere,
        bf16_is_native_where_the_arch_has_it,
        dot_products_and_permutes_are_single_instructions,
        approximations_are_the_hardware_instructions,
    ]
}

const MATH: &str = "math-kernels";

/// Asserts that a kernel has each of the instructions. `|` separates other forms of one.
fn has(target: &str, kernel: &str, wanted: &[&str]) -> Outcome {
    let code = images::instructions(MATH, target, kernel)?;
    for name in wanted {
        let found = name.split('|').any(|form| count(&code, form) > 0);
        assert!(found, "no {name} in {kernel} on {target}");
    }
    Ok(())
}

/// Each of the two kernels holds every function of its type.
fn no_function_needs_scratch_or_a_call() -> Outcome {
    for target in FAMILIES {
        for kernel in ["evaluate_f32_", "evaluate_f64_"] {
            let mut code = images::instructions(MATH, target, kernel)?;
            // On NVIDIA a failed bounds check is a call.
            code.retain(|line| !line.contains("__rockernel_panic_site"));
            for unwanted in [".local", "call.uni", "s_swappc"] {
                assert_eq!(count(&code, unwanted), 0, "{unwanted}: {kernel}, {target}");
            }
            if target.starts_with("gfx") {
                let metadata = images::metadata(MATH, target, kernel)?;
                assert_eq!(metadata.scratch_bytes, 0, "{kernel}, {target}");
            }
        }
    }
    Ok(())
}

fn f16_arithmetic_is_native_everywhere() -> Outcome {
    for target in FAMILIES {
        let wanted = match target.starts_with("sm_") {
            true => ["add.rn.f16", "sub.rn.f16", "mul.rn.f16", "fma.rn.f16"],
            false => ["_add_f16", "_sub_f16", "_mul_f16", "v_fma_f16|v_fmac_f16"],
        };
        has(target, "halves::f16_kernel", &wanted)?;
    }
    Ok(())
}

fn bf16_is_native_where_the_arch_has_it() -> Outcome {
    let kernel = "halves::bf16_kernel";
    has("sm_80", kernel, &["fma.rn.bf16", "cvt.rn.bf16.f32"])?;
    has("gfx950", kernel, &["v_cvt_pk_bf16_f32"])
}

fn dot_products_and_permutes_are_single_instructions() -> Outcome {
    for target in FAMILIES {
        if target.starts_with("sm_") {
            let wanted = ["dp4a.u32.u32", "dp4a.s32.s32", "prmt", "vabsdiff4"];
            has(target, "integers::bytes", &wanted)?;
            continue;
        }
        has(target, "integers::bytes", &["v_perm_b32", "v_sad_u8"])?;
        if target != "gfx803" {
            has(
                target,
                "integers::bytes",
                &["v_dot4_u32_u8", "v_dot4_i32|v_dot4c_i32"],
            )?;
            has(target, "halves::dot_f16x2", &["v_dot2"])?;
        }
    }
    Ok(())
}

fn approximations_are_the_hardware_instructions() -> Outcome {
    for target in FAMILIES {
        let (wanted, division) = match target.starts_with("sm_") {
            true => (["ex2.approx", "lg2.approx", "sqrt.approx"], "div.rn"),
            false => (["v_exp_f32", "v_log_f32", "v_sqrt_f32"], "v_div_fixup"),
        };
        has(target, "approximate", &wanted)?;
        has(target, "options::relaxed", &wanted)?;
        let divisions = |kernel| {
            Ok(count(
                &images::instructions(MATH, target, kernel)?,
                division,
            ))
        };
        let [strict, relaxed]: [Outcome<_>; 2] =
            ["options::strict", "options::relaxed"].map(divisions);
        assert!(relaxed? < strict?, "{target}");
    }
    Ok(())
}
