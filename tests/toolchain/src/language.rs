//! The machine code of the kernel language's safe types, and of ordinary Rust.

use rockernel_code_object::CodeObject;
use test_harness::{Outcome, Test, tests};

use crate::images::{self, FAMILIES, amd, count};

pub fn tests() -> Vec<Test> {
    tests![
        a_chunk_of_16_bytes_is_one_load_or_store,
        safe_shared_memory_is_read_128_bits_at_a_time,
        an_indirect_call_does_not_ask_for_hostcall,
        only_recursion_and_indirect_calls_need_a_dynamic_stack,
        glam_takes_its_square_root_with_the_instruction,
        the_atomics_of_core_keep_their_ordering_on_nvidia,
        only_a_loop_that_nvidias_driver_would_delete_gets_an_effect,
        loops_are_unrolled_as_their_hints_say,
        nontemporal_accesses_say_so_and_stay_wide,
        waves_per_eu_limits_the_registers_of_both_entries,
    ]
}

const LANGUAGE: &str = "language-kernels";

fn a_chunk_of_16_bytes_is_one_load_or_store() -> Outcome {
    let is_wide = |line: &String| {
        ["dwordx4", "b128", ".v4.b32", ".v2.b64"]
            .iter()
            .any(|width| line.contains(width))
    };
    for target in FAMILIES {
        for kernel in [
            "chunks::accumulate_f32__4_",
            "chunks::accumulate_u8__16_",
            "chunks::accumulate_i64__4_",
        ] {
            let mut code = images::instructions(LANGUAGE, target, kernel)?;
            code.retain(|line| {
                [
                    "global_",
                    "flat_",
                    "scratch_",
                    "buffer_",
                    "ld.global",
                    "st.global",
                ]
                .iter()
                .any(|start| line.starts_with(start))
            });
            assert!(
                code.len() >= 3 && code.iter().all(is_wide),
                "{kernel} on {target}: {code:#?}"
            );
        }
    }
    Ok(())
}

/// On NVIDIA it is the driver's compiler that merges them.
fn safe_shared_memory_is_read_128_bits_at_a_time() -> Outcome {
    for target in amd() {
        for kernel in ["chunks::sum_fours", "chunks::mirror_fours"] {
            let code = images::instructions(LANGUAGE, target, kernel)?;
            let reads = |width| {
                count(&code, &format!("ds_read{width}")) + count(&code, &format!("ds_load{width}"))
            };
            assert!(
                reads("") > 0 && reads("") == reads("_b128"),
                "{kernel} on {target}: {code:#?}"
            );
        }
    }
    Ok(())
}

/// HIP refuses a kernel that does on a machine without PCIe atomics.
fn an_indirect_call_does_not_ask_for_hostcall() -> Outcome {
    for target in amd() {
        let code = images::instructions(LANGUAGE, target, "ordinary::map_apply")?;
        assert!(count(&code, "s_swappc_b64") > 0, "{target}");
        for kernel in CodeObject::parse(&images::image(LANGUAGE, target)?)?.kernels() {
            let mut kinds = kernel
                .metadata
                .arguments
                .iter()
                .map(|argument| &argument.value_kind);
            assert!(
                kinds.all(|kind| kind != "hidden_hostcall_buffer"),
                "{} on {target}",
                kernel.metadata.name
            );
        }
    }
    Ok(())
}

fn only_recursion_and_indirect_calls_need_a_dynamic_stack() -> Outcome {
    for target in amd() {
        for (kernel, dynamic) in [
            ("stack::map_ackermann", true),
            ("stack::call_a_large_frame", true),
            ("ordinary::map_iterate", false),
            ("ordinary::map_wide", false),
            ("planes::sum_neighbours", false),
            ("crates::project_all", false),
        ] {
            let metadata = images::metadata(LANGUAGE, target, kernel)?;
            assert_eq!(metadata.uses_dynamic_stack, dynamic, "{kernel} on {target}");
        }
    }
    Ok(())
}

fn glam_takes_its_square_root_with_the_instruction() -> Outcome {
    for target in FAMILIES {
        let code = images::instructions(LANGUAGE, target, "crates::lengths")?;
        let root = if target.starts_with("sm_") {
            "sqrt.rn.f32"
        } else {
            "v_sqrt_f32"
        };
        assert!(count(&code, root) > 0, "{target}: {code:#?}");
    }
    Ok(())
}

/// The kernel starts with a sequentially consistent addition, and then has a releasing `or`.
fn the_atomics_of_core_keep_their_ordering_on_nvidia() -> Outcome {
    let mut code = images::instructions(LANGUAGE, "sm_70", "statics::update_core_atomics")?;
    code.retain(|line| {
        line.starts_with("fence") || line.starts_with("atom") || line.starts_with("red")
    });
    let add = code
        .iter()
        .position(|line| line.contains("add.u64"))
        .ok_or("no addition")?;
    let or = code
        .iter()
        .position(|line| line.contains("or.b32"))
        .ok_or("no `or`")?;
    assert!(
        code[..add].iter().any(|line| line.starts_with("fence.sc")),
        "{code:#?}"
    );
    assert!(count(&code[add..or], "fence") > 0, "{code:#?}");
    Ok(())
}

fn only_a_loop_that_nvidias_driver_would_delete_gets_an_effect() -> Outcome {
    for (kernel, kept) in [
        ("ordinary::put_after_a_loop", true),
        ("statics::map_walk", false),
        ("planes::add_position", false),
    ] {
        let code = images::instructions(LANGUAGE, "sm_70", kernel)?;
        assert_eq!(count(&code, "pmevent") > 0, kept, "{kernel}: {code:#?}");
    }
    Ok(())
}

fn loops_are_unrolled_as_their_hints_say() -> Outcome {
    for (target, names) in [
        ("gfx942", ["v_bfrev_b32", "v_bcnt_u32", "v_ffbh_u32"]),
        ("gfx1100", ["v_bfrev_b32", "v_bcnt_u32", "v_clz_i32"]),
        ("sm_80", ["brev.b32", "popc.b32", "clz.b32"]),
    ] {
        for kernel in ["tuning::constant_loops", "tuning::constant_loops$fast"] {
            let code = images::instructions(LANGUAGE, target, kernel)?;
            let counts = names.map(|name| count(&code, name));
            assert_eq!(counts, [300, 3, 1], "{kernel} on {target}");
        }
    }
    Ok(())
}

/// The modifiers are those of clang's `__builtin_nontemporal_load` and nvcc's `__ldcs`.
fn nontemporal_accesses_say_so_and_stay_wide() -> Outcome {
    for target in FAMILIES {
        let (modifier, wide) = match target {
            "gfx942" | "gfx950" => (" nt", "dwordx4"),
            "gfx1100" | "gfx1151:wave64" => (" slc", "b128"),
            "gfx1201" => ("_NT", "b128"),
            "sm_70" | "sm_80" => (".global.cs", ".v4.b32"),
            _ => (" slc", "dwordx4"),
        };
        for kernel in ["tuning::streaming", "tuning::streaming$fast"] {
            let mut code = images::instructions(LANGUAGE, target, kernel)?;
            code.retain(|line| line.contains(modifier));
            let counts = [code.len(), count(&code, wide)];
            assert_eq!(counts, [5, 2], "{kernel} on {target}: {code:#?}");
        }
    }
    Ok(())
}

/// A SIMD of gfx942 has 512 vector registers for each lane, and the kernel would take more than an eighth of them.
fn waves_per_eu_limits_the_registers_of_both_entries() -> Outcome {
    for kernel in ["tuning::crowded", "tuning::crowded$fast"] {
        let metadata = images::metadata(LANGUAGE, "gfx942", kernel)?;
        assert!(
            metadata.vgprs <= 64 && metadata.scratch_bytes > 0,
            "{metadata:#?}"
        );
    }
    Ok(())
}
