//! The rig can fail: each of these is a mistake that a back end could make.

use std::os::unix::process::ExitStatusExt;

use test_harness::{Outcome, Test, tests, tools};

use crate::raw::{self, DEFAULT, TO_HOST, address, check, download, get, upload};
use crate::{on_machine, rerun};

const STORE: &str = r#"extern "C" __global__ void store(int *out) { *out = 1; }"#;
const ADD: &str =
    r#"extern "C" __global__ void store(int *out) { __atomic_fetch_add(out, 1, 0); }"#;
const NO_ATOMICS: &[(&str, &str)] = &[("ROCKERNEL_HSA_PCIE_ATOMICS", "0")];
const ILLEGAL_STATE: i32 = 401;

pub fn tests() -> Vec<Test> {
    tests![
        hip_6_0_misplaces_a_pinned_2d_copy_whose_direction_is_not_named,
        a_kernel_stripped_from_symtab_or_made_local_is_refused,
        a_code_object_without_symtab_crashes_hip,
        code_for_another_gpu_is_refused,
        a_kernel_that_reaches_unpinned_host_memory_ends_the_process,
        a_kernel_that_reaches_a_peer_without_access_ends_the_process,
        hips_hostcall_buffer_is_refused_without_pcie_atomics,
        an_atomic_in_host_memory_ends_the_process_without_pcie_atomics,
    ]
}

fn hip_6_0_misplaces_a_pinned_2d_copy_whose_direction_is_not_named() -> Outcome {
    let source = upload(&[7_u8; 256]);
    let landing = |direction| {
        let pinned = get("hipHostMalloc", &[16_384, 0]).expect("hipHostMalloc");
        check("hipMemset", &[pinned, 0, 16_384]);
        check(
            "hipMemcpy2D",
            &[pinned + 4096, 64, source, 64, 64, 4, direction],
        );
        download::<u8>(pinned, 16_384)
            .iter()
            .position(|&byte| byte == 7)
    };
    assert_eq!(landing(TO_HOST), Some(4096));
    assert_eq!(
        landing(DEFAULT),
        Some(if raw::version() == (6, 0) { 8192 } else { 4096 })
    );
    Ok(())
}

fn a_kernel_stripped_from_symtab_or_made_local_is_refused() -> Outcome {
    let image = raw::build(STORE, &[])?;
    assert!(raw::kernel(image, c"store").is_ok());
    // Either way `.dynsym` still lists it, which would be enough for an ordinary loader.
    for edit in ["--strip-symbol=store.kd", "--localize-symbol=store.kd"] {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, image)?;
        tools::output(tools::llvm("llvm-objcopy")?.arg(edit).arg(file.path()))?;
        assert!(
            raw::kernel(std::fs::read(&file)?.leak(), c"store").is_err(),
            "{edit}"
        );
    }
    Ok(())
}

/// This is why rockernel validates a code object before HIP sees it.
fn a_code_object_without_symtab_crashes_hip() -> Outcome {
    let Some(output) = rerun("without_symtab_crashes_hip", &[])? else {
        let stripped = raw::build(STORE, &["-Xoffload-linker", "--strip-all"])?;
        _ = raw::kernel(stripped, c"store");
        return Ok(());
    };
    assert_eq!(output.status.signal(), Some(libc::SIGSEGV), "{output:?}");
    Ok(())
}

fn code_for_another_gpu_is_refused() -> Outcome {
    const NO_BINARY_FOR_GPU: i32 = 209;
    const INIT_FAILED: i32 = 303;
    let refusal = if raw::version() == (6, 0) {
        INIT_FAILED
    } else {
        NO_BINARY_FOR_GPU
    };
    let source = format!("#include \"prelude.h\"\n{STORE}");
    for arch in ["gfx1030", "gfx942:xnack+"] {
        let image = tools::build_hip(&source, arch, &[])?.leak();
        assert_eq!(raw::kernel(image, c"store"), Err(refusal), "{arch}");
    }
    Ok(())
}

fn faults(test: &str, source: &str, machine: &[(&str, &str)], target: fn() -> usize) -> Outcome {
    let Some(output) = rerun(test, machine)? else {
        let target = target();
        raw::launch(
            raw::kernel(raw::build(source, &[])?, c"store").expect("store"),
            1,
            &[target],
        );
        return Ok(());
    };
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(stderr.contains("Memory access fault"), "{stderr}");
    assert_eq!(output.status.signal(), Some(libc::SIGABRT));
    Ok(())
}

fn a_kernel_that_reaches_unpinned_host_memory_ends_the_process() -> Outcome {
    faults("reaches_unpinned_host_memory", STORE, &[], || {
        address(Box::leak(Box::new(0_i32)))
    })
}

fn a_kernel_that_reaches_a_peer_without_access_ends_the_process() -> Outcome {
    faults("reaches_a_peer_without_access", STORE, &[], || {
        check("hipSetDevice", &[1]);
        let buffer = upload(&[0_i32]);
        check("hipSetDevice", &[0]);
        buffer
    })
}

fn hips_hostcall_buffer_is_refused_without_pcie_atomics() -> Outcome {
    on_machine("hostcall_buffer_is_refused", NO_ATOMICS, || {
        // LLVM asks for the buffer in any kernel that makes an indirect call.
        let source = r#"extern "C" __global__ void call(void (*f)()) { if (f) f(); }"#;
        let kernel = raw::kernel(raw::build(source, &[])?, c"call").expect("call");
        assert_eq!(raw::launch(kernel, 1, &[0]), ILLEGAL_STATE);
        Ok(())
    })
}

fn an_atomic_in_host_memory_ends_the_process_without_pcie_atomics() -> Outcome {
    faults("an_atomic_in_host_memory", ADD, NO_ATOMICS, || {
        get("hipHostMalloc", &[4096, 0]).expect("hipHostMalloc")
    })
}
