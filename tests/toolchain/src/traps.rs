//! Ways in which rustc and LLVM give wrong code with no error, each looked for in the machine code.
//! The conformance suite runs the same kernels.

use rockernel_code_object::CodeObject;
use test_harness::{Outcome, Test, tests};

use crate::images::{self, FAMILIES, amd, count};

pub fn tests() -> Vec<Test> {
    tests![
        a_barrier_is_not_copied_into_branches,
        lds_writes_are_waited_for_before_a_barrier,
        the_ptx_barrier_allows_divergence,
        arguments_are_one_block_that_needs_no_scratch,
        identical_kernels_each_have_a_descriptor,
        ordering_and_scope_survive_on_nvidia,
        floats_are_not_fused_unasked,
        shared_memory_is_lds_and_nothing_else_takes_any,
        no_kernel_traps_or_asks_for_hostcall,
        halves_of_registers_are_not_allocated,
    ]
}

const BASICS: &str = "basics-kernels";

fn is_barrier(instruction: &str) -> bool {
    instruction == "s_barrier"
        || ["s_barrier_signal", "barrier.sync", "bar.sync"]
            .iter()
            .any(|name| instruction.starts_with(name))
}

fn a_barrier_is_not_copied_into_branches() -> Outcome {
    for target in FAMILIES {
        let direct = images::instructions(BASICS, target, "barriers::guarded_reverse")?;
        assert_eq!(
            direct
                .iter()
                .filter(|instruction| is_barrier(instruction))
                .count(),
            1,
            "{target}"
        );
        let through_a_helper =
            images::instructions(BASICS, target, "barriers::guarded_reverse_with_a_helper")?;
        let calls = if target.starts_with("sm_") {
            "wait_for_the_others"
        } else {
            "s_swappc"
        };
        // For AMD, rustc lets LLVM inline the helper in spite of its attribute.
        let inlined = through_a_helper.iter().filter(|line| is_barrier(line));
        assert_eq!(
            count(&through_a_helper, calls) + inlined.count(),
            1,
            "{target}"
        );
    }
    Ok(())
}

fn lds_writes_are_waited_for_before_a_barrier() -> Outcome {
    for target in amd() {
        let code = images::instructions(BASICS, target, "barriers::mirror")?;
        let write = code
            .iter()
            .position(|line| line.starts_with("ds_store") || line.starts_with("ds_write"))
            .ok_or(target)?;
        let barrier = code
            .iter()
            .position(|line| is_barrier(line))
            .ok_or(target)?;
        let between = &code[write..barrier];
        assert!(
            count(between, "lgkmcnt(0)") + count(between, "dscnt 0x0") > 0,
            "{target}: {between:?}"
        );
    }
    Ok(())
}

fn the_ptx_barrier_allows_divergence() -> Outcome {
    let code = images::instructions(BASICS, "sm_70", "barriers::guarded_reverse")?;
    assert_eq!(
        (
            count(&code, "barrier.sync "),
            count(&code, "aligned"),
            count(&code, "bar.sync")
        ),
        (1, 0, 0)
    );
    Ok(())
}

fn arguments_are_one_block_that_needs_no_scratch() -> Outcome {
    for target in amd() {
        let kernel = images::metadata(BASICS, target, "parameters::axpy")?;
        let arguments = Vec::from_iter(
            kernel
                .explicit_arguments()
                .map(|argument| (argument.value_kind.as_str(), argument.offset)),
        );
        assert_eq!(arguments, [("by_value", 0)], "{target}");
        assert_eq!(
            (kernel.scratch_bytes, kernel.uses_dynamic_stack),
            (0, false),
            "{target}"
        );
    }
    assert!(
        count(
            &images::instructions(BASICS, "gfx942", "parameters::axpy")?,
            "global_load_dword "
        ) >= 2
    );
    let ptx = images::instructions(BASICS, "sm_70", "parameters::axpy")?;
    assert!(
        count(&ptx, "ld.global") >= 2 && count(&ptx, ".local") == 0,
        "{ptx:#?}"
    );
    Ok(())
}

fn identical_kernels_each_have_a_descriptor() -> Outcome {
    for (target, twin) in amd().flat_map(|target| [(target, "twin_a"), (target, "twin_b")]) {
        let kernel = images::metadata(BASICS, target, twin)?;
        assert_eq!(kernel.symbol, format!("basics_kernels__traps__{twin}.kd"));
        let is_wave64 = target.len() == 6 || target.ends_with("wave64");
        assert_eq!(
            kernel.wave_size,
            if is_wave64 { 64 } else { 32 },
            "{target}"
        );
    }
    Ok(())
}

fn ordering_and_scope_survive_on_nvidia() -> Outcome {
    let code = images::instructions(BASICS, "sm_70", "atomics::last_one_sums")?;
    let atomic = code
        .iter()
        .position(|line| line.starts_with("atom."))
        .ok_or("no atomic")?;
    let fences = |part: &[String]| {
        part.iter()
            .filter(|line| line.starts_with("fence") && line.contains(".gpu"))
            .count()
    };
    assert!(
        fences(&code[..atomic]) > 0 && fences(&code[atomic..]) > 0,
        "{code:#?}"
    );

    let code = images::instructions(BASICS, "sm_70", "atomics::bitwise_u64_")?;
    for wanted in [
        "fence.sc.sys",
        "atom.relaxed.sys.and.b64",
        "atom.relaxed.sys.or.b64",
        "atom.relaxed.sys.xor.b64",
    ] {
        assert!(count(&code, wanted) > 0, "no {wanted} in {code:#?}");
    }
    Ok(())
}

fn floats_are_not_fused_unasked() -> Outcome {
    for target in amd() {
        let code = images::instructions(BASICS, target, "traps::multiply_add")?;
        assert_eq!(
            ["v_fma", "v_mad_f32", "v_mac_f32"].map(|fused| count(&code, fused)),
            [0; 3],
            "{target}"
        );
    }
    // Without `.rn` the driver's compiler may fuse them.
    let ptx = images::instructions(BASICS, "sm_70", "traps::multiply_add")?;
    assert!(
        count(&ptx, "mul.rn.f32") > 0 && count(&ptx, "add.rn.f32") > 0 && count(&ptx, "fma") == 0
    );
    Ok(())
}

fn shared_memory_is_lds_and_nothing_else_takes_any() -> Outcome {
    for target in amd() {
        assert_eq!(
            images::metadata(BASICS, target, "barriers::mirror")?.lds_bytes,
            1024,
            "{target}"
        );
        assert_eq!(
            images::metadata(BASICS, target, "traps::stack_array")?.lds_bytes,
            0,
            "{target}"
        );
    }
    Ok(())
}

fn no_kernel_traps_or_asks_for_hostcall() -> Outcome {
    for target in amd() {
        let image = images::image(BASICS, target)?;
        for kernel in CodeObject::parse(&image)?.kernels() {
            let kinds = kernel
                .metadata
                .arguments
                .iter()
                .map(|argument| argument.value_kind.as_str());
            assert!(
                !Vec::from_iter(kinds).contains(&"hidden_hostcall_buffer"),
                "{}",
                kernel.metadata.name
            );
        }
        assert!(
            !test_harness::tools::disassemble(&image)?.contains("s_trap"),
            "{target}"
        );
    }
    Ok(())
}

/// With them, LLVM can store a pair of `i16` whose low half it has never loaded.
fn halves_of_registers_are_not_allocated() -> Outcome {
    for target in amd() {
        let code = test_harness::tools::disassemble(&images::image(BASICS, target)?)?;
        assert!(!code.contains("v_mov_b16"), "{target}");
    }
    Ok(())
}
