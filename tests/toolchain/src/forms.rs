//! Instruction forms that the hardware runs otherwise than LLVM believes. No image may hold one.

use regex_lite::Regex;
use test_harness::{Outcome, Test, tests, tools};

use crate::images::{self, amd, count};

pub fn tests() -> Vec<Test> {
    tests![
        no_reversed_operation_takes_a_shuffle,
        no_dot_product_has_a_constant_pair_or_a_negated_sum,
        gfx8_saturates_a_count_of_zeros,
        gfx950_has_no_packed_floats,
        gfx950_subtracts_a_bfloat_from_zero,
        no_pair_of_rdna_3_reads_two_registers_of_one_parity,
        each_barrier_in_a_loop_waits_for_lds,
        a_release_waits_for_its_write_back,
        an_atomic_addition_that_flushes_has_an_exact_way_beside_it,
        only_memory_that_stays_the_same_has_scalar_loads,
    ]
}

const BASICS: &str = "basics-kernels";

fn assert_none(code: &[String], pattern: &str, target: &str) -> Outcome {
    let pattern = Regex::new(pattern)?;
    let found = code.iter().find(|line| pattern.is_match(line));
    assert_eq!(found, None, "{target}");
    Ok(())
}

/// The hardware exchanges the operands first, and so permutes the other one: llvm-project#216835.
fn no_reversed_operation_takes_a_shuffle() -> Outcome {
    for target in amd() {
        let code = images::instructions(BASICS, target, "forms::with_neighbour")?;
        assert!(count(&code, "_dpp") >= 4, "{target}: {code:#?}");
        assert_none(&code, r"^v_\w+rev_\w*dpp", target)?;
    }
    Ok(())
}

fn no_dot_product_has_a_constant_pair_or_a_negated_sum() -> Outcome {
    for target in amd().filter(|&target| target != "gfx803") {
        for kernel in ["forms::filter", "forms::dot_minus_sum"] {
            let code = images::instructions(BASICS, target, kernel)?;
            assert!(count(&code, "dot2") > 0, "{target}: {code:#?}");
            // An inline constant is printed as a decimal number, and a literal in hexadecimal.
            assert_none(&code, r"dot2\w* v\d+, (\w+, )?-?[\d.]+\b", target)?;
            assert_none(&code, r"dot2.*neg_hi:\[.,.,1\]", target)?;
        }
    }
    Ok(())
}

/// A half without ones counts as -1, which must stay the greater when 32 is added: llvm-project#216707.
fn gfx8_saturates_a_count_of_zeros() -> Outcome {
    let code = images::instructions(BASICS, "gfx803", "forms::count_zeros")?;
    assert!(
        count(&code, "v_ffbh_u32") > 0 && count(&code, "v_ffbl_b32") > 0,
        "{code:#?}"
    );
    // An address can gain 32 too, so only the additions to a count matter.
    let addition = Regex::new(r"^v_add_u32\w* v\d+, \S+, (?:32, (v\d+)|(v\d+), 32)")?;
    let mut additions = 0;
    for (place, line) in code.iter().enumerate() {
        let captures = addition.captures(line);
        let Some(source) = captures.and_then(|found| found.get(1).or(found.get(2))) else {
            continue;
        };
        let written = format!("{},", source.as_str());
        let mut earlier = code[..place].iter().rev();
        let writer = earlier.find(|other| other.split(' ').nth(1) == Some(&written));
        if writer.is_some_and(|writer| writer.starts_with("v_ffb")) {
            assert!(line.ends_with("clamp"), "{line}");
            additions += 1;
        }
    }
    assert!(additions > 0, "{code:#?}");
    Ok(())
}

fn gfx950_has_no_packed_floats() -> Outcome {
    let code = |target| images::instructions(BASICS, target, "forms::outer_product");
    assert!(count(&code("gfx942")?, "v_pk_fma_f32") > 0);
    assert_none(&code("gfx950")?, r"^v_pk_\w+_f32", "gfx950")
}

/// A negation would give `-0.0` for `0.0`.
fn gfx950_subtracts_a_bfloat_from_zero() -> Outcome {
    let code = images::instructions(BASICS, "gfx950", "subtract_a_bfloat::each")?;
    assert!(count(&code, "v_sub_f32") > 0, "{code:#?}");
    assert_none(&code, r"^v_cvt_pk_bf16_f32 .*-", "gfx950")
}

/// The fields are read from the encoding, as the RDNA 3 guide lays it out: llvm-project#220348.
fn no_pair_of_rdna_3_reads_two_registers_of_one_parity() -> Outcome {
    const FIRST_VGPR: u32 = 256;
    let pair = Regex::new(r"v_dual_.*// \w+: (\w{8}) (\w{8})")?;
    for package in [BASICS, "rockernel-algorithms"] {
        let text = tools::disassemble(&images::image(package, "gfx1100")?)?;
        let mut pairs = 0;
        for found in pair.captures_iter(&text) {
            let x = u32::from_str_radix(&found[1], 16)?;
            let y = u32::from_str_radix(&found[2], 16)?;
            let first_are_vgprs = x & y & FIRST_VGPR != 0;
            let both_have_a_second = !found[0].contains("v_dual_mov_b32");
            assert!(!first_are_vgprs || (x ^ y) & 1 == 1, "{}", &found[0]);
            assert!(
                !both_have_a_second || (x ^ y) >> 9 & 1 == 1,
                "{}",
                &found[0]
            );
            pairs += 1;
        }
        assert!(pairs > 0, "{package} has lost dual issue");
    }
    Ok(())
}

/// LLVM deletes the wait before it has seen the loop's last store: llvm-project#220356.
fn each_barrier_in_a_loop_waits_for_lds() -> Outcome {
    for target in amd() {
        for kernel in ["forms::relax", "forms::relax$fast"] {
            let code = images::instructions(BASICS, target, kernel)?;
            let mut has_waited = false;
            for line in &code {
                if line.contains("lgkmcnt(0)") || line.contains("dscnt 0x0") {
                    has_waited = true;
                } else if line.starts_with("ds_") || line.starts_with("s_cbranch") {
                    has_waited = false;
                } else if line == "s_barrier" || line.starts_with("s_barrier_signal") {
                    assert!(has_waited, "{target}: {code:#?}");
                }
            }
            assert!(count(&code, "s_barrier") >= 3, "{target}: {code:#?}");
        }
    }
    Ok(())
}

/// LLVM does not count the write-back as an access in flight: llvm-project#178316.
fn a_release_waits_for_its_write_back() -> Outcome {
    for target in ["gfx942", "gfx950"] {
        let code = images::instructions(BASICS, target, "forms::publish")?;
        let from_there = code
            .iter()
            .skip_while(|line| !line.starts_with("buffer_wbl2"));
        let mut between = from_there.take_while(|line| !line.starts_with("global_store"));
        assert!(
            between.any(|line| line.contains("vmcnt(0)")),
            "{target}: {code:#?}"
        );
    }
    Ok(())
}

/// No fence clears the scalar cache, and a store can overtake a scalar load: llvm-project#219991 and #203610.
fn only_memory_that_stays_the_same_has_scalar_loads() -> Outcome {
    let kernels = [
        ("forms::read_if_sent$fast", 1),
        ("forms::read_then_overwrite$fast", 1),
        ("forms::read_what_the_host_set$fast", 0),
    ];
    for target in amd() {
        for (kernel, expected) in kernels {
            let code = images::instructions(BASICS, target, kernel)?;
            let vector_loads = count(&code, "global_load") + count(&code, "flat_load");
            assert_eq!(vector_loads, expected, "{target}: {code:#?}");
        }
    }
    Ok(())
}

fn an_atomic_addition_that_flushes_has_an_exact_way_beside_it() -> Outcome {
    for (target, flushes) in [
        ("gfx908", true),
        ("gfx90a", true),
        ("gfx942", false),
        ("gfx1100", false),
    ] {
        let code = images::instructions(BASICS, target, "uniformity::add_each_to_total$fast")?;
        assert_eq!(count(&code, "atomic_add_f32"), 1, "{target}: {code:#?}");
        assert_eq!(count(&code, "cmpswap") > 0, flushes, "{target}: {code:#?}");
    }
    Ok(())
}
