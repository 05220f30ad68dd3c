//! What a kernel must not do ends as an error that says what and where, and harms nothing.

use std::time::Duration;

use rockernel_emulator::{Arch, Checks, Dispatch, Error, Gpu};
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::arguments;
use crate::rig::{LOCAL_BYTES, Random, Rig, TARGETS, link};

pub fn tests() -> Vec<Test> {
    tests![
        accesses_beyond_an_allocation_are_errors,
        accesses_beyond_lds_and_the_stack_are_errors,
        a_use_after_free_is_named,
        misaligned_atomics_and_scalar_loads_are_errors,
        code_and_arguments_are_read_only,
        wild_jumps_traps_and_unknown_instructions_are_errors,
        a_constant_that_the_manual_leaves_in_doubt_is_refused,
        the_race_check_refuses_dual_issue_sources_of_one_parity,
        random_machine_code_never_harms_the_host,
    ]
}

/// The size of the allocation that each kernel gets: a word for all but the last work-item.
const BYTES: usize = 4 * 63;

/// Puts the first argument in `s[4:5]`, and four times the work-item's index in v1.
const PROLOGUE: &str = "s_load_dwordx2 s[4:5], s[0:1], 0; v_lshlrev_b32 v1, 2, v0";

fn kernel(arch: Arch, body: &str) -> Outcome<Rig> {
    let text = format!("{PROLOGUE}; {body}").replace("; ", "\n");
    Rig::load(&link((arch, arch.wave_size()), &text)?, arch)
}

/// Each body must fail on each arch with an error that mentions the parts, and leave the GPU usable.
fn all_fail(cases: &[(&str, &[&str])]) -> Outcome {
    for &arch in Arch::ALL {
        for (body, parts) in cases {
            let rig = kernel(arch, body)?;
            let address = rig.zeros::<u8>(BYTES)?;
            for _ in 0..2 {
                assert_fails(
                    rig.run("test", [1, 1], [64, 1], &arguments![address, 0u64]),
                    parts,
                );
            }
            rig.gpu.free(address)?;
        }
    }
    Ok(())
}

#[rustfmt::skip]
fn accesses_beyond_an_allocation_are_errors() -> Outcome {
    let (beyond, last) = ("out-of-bounds access", "work-item [63, 0, 0]");
    all_fail(&[
        ("global_load_dword v2, v1, s[4:5]", &[beyond, "4-byte read", "byte 252 of a 252-byte allocation", last, "`test`"]),
        ("global_store_dwordx2 v1, v[2:3], s[4:5]", &[beyond, "8-byte write", "byte 248 of", "work-item [62, 0, 0]"]),
        ("global_store_byte v1, v2, s[4:5] offset:-1", &[beyond, "1-byte write", "byte -1 of", "work-item [0, 0, 0]"]),
        ("global_atomic_add v1, v2, s[4:5]", &[beyond, "atomic update", last]),
        ("s_load_dword s8, s[4:5], 252", &[beyond, "byte 252 of"]),
        ("v_mov_b32 v2, 0; v_mov_b32 v3, 0; flat_load_dword v4, v[2:3]", &[beyond, "address 0x0"]),
        ("v_mov_b32 v2, -4; v_mov_b32 v3, -1; flat_store_dwordx4 v[2:3], v[4:7]", &[beyond, "0xfffffffffffffffc"]),
    ])
}

#[rustfmt::skip]
fn accesses_beyond_lds_and_the_stack_are_errors() -> Outcome {
    let (lds, stack) = (format!("of a {LOCAL_BYTES}-byte LDS"), format!("of a {LOCAL_BYTES}-byte stack"));
    let flat = |aperture| format!("s_mov_b64 s[8:9], {aperture}; v_mov_b32 v2, 2048; v_mov_b32 \
        v3, s9; flat_load_dword v4, v[2:3]");
    all_fail(&[
        ("ds_read_b32 v2, v1 offset:1796", &["out-of-bounds", "read at LDS offset 0x800", &lds, "work-item [63, 0, 0]"]),
        ("ds_write_b64 v1, v[2:3] offset:2044", &["8-byte write", &lds, "work-item [0, 0, 0]"]),
        ("ds_read2st64_b32 v[2:3], v1 offset1:8", &["LDS offset 0x800"]),
        ("v_mov_b32 v2, -4; ds_add_u32 v2, v0", &["atomic update", &lds]),
        (&flat("src_shared_base"), &[&lds]),
        ("scratch_store_dword v1, v2, off offset:1800", &["stack overflow", &stack, "work-item [62, 0, 0]"]),
        ("scratch_load_dword v2, v1, off offset:-4", &["read", &stack, "work-item [0, 0, 0]"]),
        (&flat("src_private_base"), &[&stack]),
    ])
}

fn a_use_after_free_is_named() -> Outcome {
    for &arch in Arch::ALL {
        let rig = kernel(arch, "global_store_dword v1, v0, s[4:5]")?;
        for bytes in [256, 16 << 20] {
            let address = rig.zeros::<u8>(bytes)?;
            let run = || rig.run("test", [1, 1], [64, 1], &arguments![address, 0u64]);
            run()?;
            rig.gpu.free(address)?;
            assert_fails(
                run(),
                &["use after free", &format!("{bytes}-byte allocation")],
            );
            assert_fails(rig.gpu.free(address), &["no live allocation"]);
        }
        // The host's allocator may put these where the freed ones were.
        for bytes in [1 << 20, 1 << 17] {
            rig.gpu.free(rig.zeros::<u8>(2 * bytes)?)?;
            let end = rig.zeros::<u8>(bytes)? + bytes as u64;
            let overrun = rig.run("test", [1, 1], [64, 1], &arguments![end, 0u64]);
            assert_fails(
                overrun,
                &["out-of-bounds", &format!("{bytes}-byte allocation")],
            );
        }
    }
    Ok(())
}

/// The hardware allows other accesses at any address, and LLVM relies on that.
#[rustfmt::skip]
fn misaligned_atomics_and_scalar_loads_are_errors() -> Outcome {
    let private = "s_mov_b64 s[8:9], src_private_base; v_mov_b32 v2, 1; v_mov_b32 v3, s9; flat_atomic_add v[2:3], v0";
    all_fail(&[
        ("global_atomic_add v0, v2, s[4:5]", &["misaligned", "byte 1 of", "work-item [1, 0, 0]"]),
        ("global_atomic_add_x2 v1, v[2:3], s[4:5]", &["misaligned", "8-byte atomic", "byte 4 of"]),
        ("ds_add_u32 v1, v2 offset:2", &["misaligned", "LDS offset 0x2"]),
        (private, &["misaligned", "scratch offset 0x1"]),
        ("s_load_dword s8, s[4:5], 2", &["misaligned", "byte 2 of"]),
    ])
}

#[rustfmt::skip]
fn code_and_arguments_are_read_only() -> Outcome {
    all_fail(&[
        ("s_getpc_b64 s[8:9]; v_mov_b32 v1, 0; global_store_dword v1, v0, s[8:9]", &["read-only"]),
        ("global_store_byte v0, v0, s[0:1]", &["read-only"]),
    ])
}

#[rustfmt::skip]
fn wild_jumps_traps_and_unknown_instructions_are_errors() -> Outcome {
    all_fail(&[
        ("s_setpc_b64 s[4:5]", &["instruction fetch", "s_setpc_b64"]),
        ("s_branch 30000", &["instruction fetch"]),
        ("s_trap 2", &["trapped with code 2"]),
        ("s_sethalt 1", &["cannot execute `s_sethalt`"]),
        (".long 0xffffffff", &["unknown instruction", "ffffffff"]),
    ])
}

fn a_constant_that_the_manual_leaves_in_doubt_is_refused() -> Outcome {
    let rig = kernel(Arch::Gfx1100, "v_dot2_f32_f16 v2, 0.5, v1, v2")?;
    assert_fails(
        rig.run("test", [1, 1], [64, 1], &arguments![0u64, 0u64]),
        &["cannot execute `v_dot2_f32_f16`", "a float constant"],
    );
    Ok(())
}

#[rustfmt::skip]
fn the_race_check_refuses_dual_issue_sources_of_one_parity() -> Outcome {
    for (pair, is_hazardous) in [
        ("v_dual_add_f32 v8, v0, v4 :: v_dual_mul_f32 v9, v2, v5", true),
        ("v_dual_add_f32 v8, s0, v5 :: v_dual_and_b32 v9, s2, v7", true),
        ("v_dual_mov_b32 v8, v1 :: v_dual_mov_b32 v9, v3", true),
        ("v_dual_add_f32 v8, v0, v4 :: v_dual_mul_f32 v9, v1, v5", false),
        ("v_dual_mov_b32 v8, s0 :: v_dual_add_f32 v9, v2, v2", false),
        ("v_dual_fmamk_f32 v8, v0, 0x40a00000, v4 :: v_dual_add_f32 v9, v1, v6", false),
    ] {
        // The name of its source file tells a kernel of rockernel's from another compiler's.
        for (file, checks) in [("<rockernel>", Checks::RACE), ("<rockernel>", Checks::NONE), ("a.hip", Checks::RACE)] {
            let body = format!("{}\n{pair}", line_tables(file));
            let mut rig = Rig::load(&link((Arch::Gfx1100, 32), &body)?, Arch::Gfx1100)?;
            rig.checks = checks;
            let outcome = rig.run("test", [1, 1], [32, 1], &arguments![0u64, 0u64]);
            if is_hazardous && file == "<rockernel>" && checks == Checks::RACE {
                assert_fails(outcome, &["dual-issue pair", "one parity"]);
            } else {
                outcome?;
            }
        }
    }
    Ok(())
}

/// Assembly that puts the following instructions on a line of `file`. The DWARF is one compilation unit,
/// with no attribute but the offset of its line table.
fn line_tables(file: &str) -> String {
    format!(
        r#".pushsection .debug_abbrev
        .byte 1, 0x11, 0, 0x10, 0x17, 0, 0, 0
        .section .debug_info
        .long 12
        .short 4
        .long 0
        .byte 8, 1
        .long 0
        .popsection
        .file 1 "{file}"
        .loc 1 1"#
    )
}

/// The kernels get mapped memory with a guard on each side, which must not change.
fn random_machine_code_never_harms_the_host() -> Outcome {
    const GUARD: u32 = 0x5eed_5eed;
    const NOP: u32 = 0xbf80_0000;
    let random = &mut Random(11);
    for target @ (arch, _) in TARGETS {
        let body = format!("s_load_dwordx2 s[0:1], s[0:1], 0\n.fill 16, 4, {NOP}");
        let (mut object, room) = (link(target, &body)?, [NOP; 16]);
        let room: &[u8] = bytemuck::cast_slice(&room);
        let start = object.windows(room.len()).position(|window| window == room);
        let start = start.ok_or("the body is missing")?;

        let (gpu, mut memory, mut finished) = (Gpu::new(arch), vec![GUARD; 3 * 256], 0);
        let data = memory[256..].as_mut_ptr();
        // SAFETY: the vector outlives the mapping, and is not touched meanwhile.
        unsafe { gpu.map_host(data.cast(), 1024)? };
        let arguments = arguments![data as u64, 0u64];
        let mut dispatch = Dispatch::new([1; 3], [100, 1, 1], &arguments);
        dispatch.control.time_limit = Some(Duration::from_millis(20));
        for _ in 0..4000 {
            let mut code = Vec::<u32>::new();
            while code.len() < 6 {
                let mut words =
                    [(); 3].map(|()| (random.bits() & random.bits() & random.bits()) as u32);
                words[0] |=
                    random.bits() as u32 & 0xffff_0000 | u32::from(random.below(8) != 0) << 31;
                if let (instruction, None) = arch.decode(words) {
                    code.extend(&words[..instruction.bytes as usize / 4]);
                }
            }
            code.resize(16, NOP);
            object[start..][..room.len()].copy_from_slice(bytemuck::cast_slice(&code));
            match gpu.dispatch(&gpu.load_module(&object)?.kernel("test")?, &dispatch) {
                Ok(()) => finished += 1,
                Err(error) => assert!(matches!(error, Error::Fault(_)), "{error}"),
            }
        }
        gpu.unmap_host(data as u64)?;
        assert!(
            memory[..256]
                .iter()
                .chain(&memory[512..])
                .all(|&word| word == GUARD)
        );
        assert!(
            (500..4000).contains(&finished),
            "{finished} ran to their ends"
        );
    }
    Ok(())
}
