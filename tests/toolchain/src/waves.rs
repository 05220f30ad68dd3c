//! The machine code of wave operations, atomics, shared memory and matrix tiles.

use test_harness::{Outcome, Test, assert_fails, tests, tools};

use crate::images::{self, FAMILIES, count};
use crate::project::{KERNELS_HEAD, Project};

pub fn tests() -> Vec<Test> {
    tests![
        safe_shared_memory_moves_128_bits_at_a_time,
        atomics_are_native_where_the_arch_has_them,
        a_sum_in_uniform_code_is_a_tree_and_nothing_else,
        scans_and_constant_exchanges_use_dpp,
        ptx_masks_come_from_the_control_flow,
        ptx_masks_need_no_hardware_where_paths_merge,
        loops_from_a_procedural_macro_keep_their_lanes,
        tiles_use_matrix_cores_and_no_scratch,
        a_wrong_intrinsic_is_named_with_its_kernel,
    ]
}

const WAVES: &str = "waves-kernels";

/// How many instructions have one of the forms, which `|` separates.
fn forms(code: &[String], forms: &str) -> usize {
    forms.split('|').map(|form| count(code, form)).sum()
}

fn safe_shared_memory_moves_128_bits_at_a_time() -> Outcome {
    let wide = "ds_load_b128|ds_read_b128|ld.shared.v4|ld.shared.v2.b64";
    for target in FAMILIES {
        // Four calls of `get`, and one of `get_chunk` for 48 bytes.
        let neighbours = images::instructions("basics-kernels", target, "barriers::sum_of_four")?;
        if target.starts_with("gfx") {
            assert_eq!(forms(&neighbours, wide), 1, "{target}");
        }
        let chunks = images::instructions(WAVES, target, "chunks_48_")?;
        assert!(forms(&chunks, wide) >= 3, "{target}");
    }
    Ok(())
}

fn atomics_are_native_where_the_arch_has_them() -> Outcome {
    // The compare-and-swap loops among an add, a minimum and a maximum: for `f32` and `f64` in device
    // memory, and then for both in LDS. The table in `docs/waves.md` says which.
    let loops = |target| match target {
        "gfx803" => [3, 3, 0, 1],
        "gfx908" => [2, 3, 0, 1],
        "gfx90a" | "gfx942" | "gfx950" => [2, 0, 0, 0],
        "gfx1030" => [1, 1, 0, 1],
        "sm_70" | "sm_80" => [2, 2, 2, 2],
        _ => [0, 3, 0, 1],
    };
    for target in FAMILIES {
        let [f32, f64, local_f32, local_f64] = loops(target);
        for (ty, expected) in [
            ("u32", [0, 0]),
            ("i64", [0, 0]),
            ("f32", [f32, local_f32]),
            ("f64", [f64, local_f64]),
        ] {
            let code = images::instructions(WAVES, target, &format!("atomic_updates_{ty}_"))?;
            let seen = ["_atomic_cmpswap|global.cas", "ds_cmpst|shared.cas"];
            // Where the addition would flush subnormals, a tiny operand takes a loop beside it.
            let beside = match (ty, target) {
                ("f32", "gfx908" | "gfx90a") => [1, 0],
                ("f32", "sm_70" | "sm_80") => [1, 1],
                _ => [0, 0],
            };
            assert_eq!(
                seen.map(|seen| forms(&code, seen)),
                [0, 1].map(|space| expected[space] + beside[space]),
                "{ty} on {target}"
            );
            if ty.starts_with('f') && expected[0] < 3 && target != "gfx1030" {
                let add = format!("global_atomic_add_{ty}|atom.global.add.{ty}");
                assert_eq!(forms(&code, &add), 1, "{ty} on {target}");
            }
        }
    }
    Ok(())
}

fn a_sum_in_uniform_code_is_a_tree_and_nothing_else() -> Outcome {
    for target in FAMILIES {
        let code = images::instructions(WAVES, target, "lanes::sum_of_floats")?;
        if target.starts_with("sm_") {
            let whole = code
                .iter()
                .filter(|line| line.starts_with("shfl") && line.ends_with("-1;"));
            assert_eq!([whole.count(), count(&code, "shfl")], [5, 5], "{target}");
        } else {
            assert_eq!(count(&code, "v_add_f32_dpp"), 4, "{target}");
        }
        // The loop for a wave that is not whole would look for its next lane. So does a failed bounds check, of which
        // the fast entry has none.
        let code = images::instructions(WAVES, target, "lanes::sum_of_floats$fast")?;
        assert_eq!(forms(&code, "s_ff1|s_ctz|activemask|ds_"), 0, "{target}");
    }
    let code = images::instructions(WAVES, "sm_80", "numbers_i32_")?;
    assert_eq!(count(&code, "redux.sync"), 3);
    Ok(())
}

fn scans_and_constant_exchanges_use_dpp() -> Outcome {
    for target in FAMILIES.into_iter().filter(|name| name.starts_with("gfx")) {
        let is_rdna = target.starts_with("gfx1");
        let scans = images::instructions(WAVES, target, "numbers_u32_")?;
        let across_rows = if is_rdna {
            "v_permlanex16"
        } else {
            "row_bcast:15"
        };
        assert!(count(&scans, "row_shr:8") > 0, "{target}");
        assert!(count(&scans, across_rows) > 0, "{target}");
        assert_eq!(count(&scans, "ds_"), 0, "{target}");
        let exchanges = images::instructions(WAVES, target, "lanes::constant_exchanges")?;
        let direct = forms(&exchanges, "_dpp|v_permlanex16|ds_swizzle");
        assert_eq!(direct, 5, "{target}");
    }
    Ok(())
}

/// `activemask` after a loop would leave it to the GPU whether the lanes have met again.
fn ptx_masks_come_from_the_control_flow() -> Outcome {
    let after_loops = images::instructions(WAVES, "sm_70", "lanes::sum_after_uneven_loops")?;
    assert_eq!(count(&after_loops, "activemask"), 0);
    assert_eq!(count(&after_loops, "vote.sync.ballot"), 1);
    // This kernel's workgroups may end in a short wave, so it asks once, before any branch.
    let in_loops = images::instructions(WAVES, "sm_70", "lanes::rounds")?;
    let first_branch = in_loops.iter().position(|line| line.contains("bra"));
    let (before, after) = in_loops.split_at(first_branch.ok_or("no branch")?);
    assert_eq!(
        [before, after].map(|code| count(code, "activemask")),
        [1, 0]
    );
    Ok(())
}

fn ptx_masks_need_no_hardware_where_paths_merge() -> Outcome {
    for spelling in [
        "return_before_the_operation",
        "match_arms",
        "either_condition",
        "labels",
    ] {
        let code = images::instructions(WAVES, "sm_70", &format!("exits::kernels::{spelling}"))?;
        // Each asks once, as it starts, since its last wave may be short.
        assert_eq!(count(&code, "activemask"), 1, "{spelling}");
    }
    Ok(())
}

/// All that this macro writes has the position of its call, so the source does not show where the loops are.
/// The kernel is built without line tables, which must make no difference.
fn loops_from_a_procedural_macro_keep_their_lanes() -> Outcome {
    const MACRO: &str = "use proc_macro::TokenStream;
        #[proc_macro] pub fn anew(code: TokenStream) -> TokenStream { code.to_string().parse().unwrap() }";
    const KERNEL: &str = "anew::anew! {
        #[kernel] pub fn lanes(wanted: bool, out: Scatter<[u64; 2]>) {
            let key = wave::lane() % 4;
            let mut seen = [0; 2];
            if wanted {
                loop { if key == wave::broadcast_first(key) { seen[0] = wave::active(); break; } }
            }
            if wanted {
                loop { if key == wave::broadcast_first(key) { break; } }
                seen[1] = wave::active();
            }
            out.set(wave::lane(), seen);
        }
    }";
    const MAIN: &str = r#"fn main() -> rockernel::Result<()> {
        let mut out = rockernel::Device::auto()?.zeros::<[u64; 2]>(32)?;
        rockernel::launch!(kernels::lanes<<<1, 32>>>(true, &mut out))?;
        Ok(println!("{:x?}", &out.to_vec()?[1..3]))
    }"#;
    let project = Project::new(
        &format!("{KERNELS_HEAD}\n{KERNEL}"),
        "anew = { path = '../anew' }",
    )?;
    project.write(
        "anew/Cargo.toml",
        "[package]\nname = 'anew'\nedition = '2024'\n[lib]\nproc-macro = true",
    )?;
    project.write("anew/src/lib.rs", MACRO)?;
    project.write("src/main.rs", MAIN)?;
    let printed = tools::output(project.cargo("run").env("ROCKERNEL_LINE_TABLES", "0"))?;
    assert_eq!(
        printed.trim(),
        "[[22222222, ffffffff], [44444444, ffffffff]]"
    );
    Ok(())
}

fn tiles_use_matrix_cores_and_no_scratch() -> Outcome {
    for (target, ty) in FAMILIES
        .into_iter()
        .flat_map(|name| [(name, "f16"), (name, "bf16")])
    {
        let kernel = format!("pipelined_{ty}_");
        let code = images::instructions(WAVES, target, &kernel)?;
        // The kernel has four products, and four loads of a tile.
        let expected = match (target, ty) {
            ("gfx803" | "gfx1030" | "sm_70", _) => vec![("mma|mfma".to_owned(), 0)],
            ("gfx908", "bf16") => vec![("v_mfma_f32_16x16x8bf16".to_owned(), 8)],
            ("gfx908" | "gfx90a", _) => vec![(format!("v_mfma_f32_16x16x16{ty}"), 4)],
            ("gfx942" | "gfx950", _) => vec![(format!("v_mfma_f32_16x16x16_{ty}"), 4)],
            ("sm_80", _) => vec![
                (format!("mma.sync.aligned.m16n8k16.row.col.f32.{ty}"), 8),
                ("ldmatrix".to_owned(), 4),
                ("cp.async.cg".to_owned(), 4),
            ],
            _ => vec![
                (format!("v_wmma_f32_16x16x16_{ty}"), 4),
                (
                    "ds_load_b128".to_owned(),
                    if target == "gfx1201" { 4 } else { 8 },
                ),
            ],
        };
        for (instruction, times) in expected {
            assert_eq!(
                forms(&code, &instruction),
                times,
                "{instruction} on {target}"
            );
        }
        if target == "sm_80" {
            assert_eq!(count(&code, ".local"), 0, "{target}");
        } else if target.starts_with("gfx") {
            assert_eq!(
                images::metadata(WAVES, target, &kernel)?.scratch_bytes,
                0,
                "{target}"
            );
        }
    }
    Ok(())
}

fn a_wrong_intrinsic_is_named_with_its_kernel() -> Outcome {
    for (signature, name, problem) in [
        ("(x: u32)", "llvm.amdgcn.s.slumber", "nothing defines"),
        ("(x: u32)", "llvm.amdgcn.s.sleep", "must be a literal"),
        ("(x: u32) -> f64", "llvm.amdgcn.sqrt.f64", "argument type"),
    ] {
        let source = format!(
            "arch::intrinsics! {{ fn wrong{signature} = \"{name}\"; }}
             #[kernel] pub fn tries(x: u32) {{ unsafe {{ wrong(x); }} }}"
        );
        assert_fails(
            Project::build_kernels(&source, "gfx1100"),
            &["kernel `kernels::tries`", name, problem, "src/lib.rs:3"],
        );
    }
    Ok(())
}
