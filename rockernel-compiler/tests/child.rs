//! Whatever ends the compiler's child process is an error, and the next request is served.

use std::process::Command;

use rockernel_compiler::isolated::Case;
use rockernel_compiler::{Child, Crates, Error, Options, Version};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn options() -> Outcome<Options> {
    Ok(Options::new(
        rockernel_toolchain::Compiler::active()?.llvm_library()?,
    ))
}

fn kernel(arch: &str, body: &str) -> Outcome<Case> {
    Ok(Case {
        ir: format!(
            "define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {{\n{body}\nret void\n}}"
        ),
        target: arch.parse()?,
        passes: Vec::new(),
        kernels: Vec::new(),
        crates: Crates::default(),
    })
}

fn assert_serves(child: &mut Child) -> Outcome {
    let assembly = child.assembly_of(&kernel("gfx942", "store i32 7, ptr addrspace(1) %out")?)?;
    assert!(assembly.contains("global_store_dword"), "{assembly}");
    Ok(())
}

fn signal(child: &Child, name: &str) -> Outcome {
    let id = child.id().ok_or("there is no process")?;
    let status = Command::new("sh")
        .arg("-c")
        .arg(format!("kill -{name} {id}"))
        .status()?;
    assert!(status.success());
    Ok(())
}

#[test]
fn a_fatal_error_of_llvm_is_an_error_with_its_reason() -> Outcome {
    let mut child = Child::start(options()?)?;
    let lacking = "%bits = call i32 @llvm.amdgcn.sudot4(i1 true, i32 1, i1 true, i32 2, i32 3, i1 false)\nstore i32 %bits, ptr addrspace(1) %out";
    let error = child.assembly_of(&kernel("gfx942", lacking)?).unwrap_err();
    assert!(
        matches!(&error, Error::GaveUp { reason } if reason.contains("intrinsic")),
        "{error}"
    );
    assert_serves(&mut child)
}

#[test]
fn a_crash_is_an_error_that_names_the_signal() -> Outcome {
    let mut child = Child::start(options()?)?;
    assert_serves(&mut child)?;
    signal(&child, "ILL")?;
    let error = child.assembly_of(&kernel("gfx942", "")?).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the compiler's process crashed with signal 4"
    );
    assert_serves(&mut child)
}

#[test]
fn a_kill_is_put_down_to_memory() -> Outcome {
    let mut child = Child::start(options()?)?;
    signal(&child, "KILL")?;
    let error = child
        .assembly_of(&kernel("gfx942", "")?)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("memory runs out") && error.contains("-j 1"),
        "{error}"
    );
    assert_serves(&mut child)
}

#[test]
fn invalid_input_is_an_error_that_keeps_the_process() -> Outcome {
    let mut child = Child::start(options()?)?;
    let id = child.id();
    let error = child
        .assembly_of(&kernel("gfx942", "nonsense")?)
        .unwrap_err()
        .to_string();
    assert!(error.contains("expected instruction opcode"), "{error}");
    assert_eq!(child.id(), id);
    assert_serves(&mut child)
}

#[test]
fn a_library_that_is_missing_or_no_llvm_is_named() -> Outcome {
    for (library, reason) in [
        ("/missing/libLLVM.so", "No such file"),
        ("libm.so.6", "LLVMGetVersion"),
    ] {
        let error = Child::start(Options::new(library))?
            .assembly_of(&kernel("gfx942", "")?)
            .unwrap_err()
            .to_string();
        assert!(error.contains(library) && error.contains(reason), "{error}");
    }
    Ok(())
}

#[test]
fn an_unknown_pass_is_refused_before_any_process_starts() -> Outcome {
    let mut options = options()?;
    options.skipped_passes.push("unroll".to_owned());
    let error = Child::start(options).unwrap_err().to_string();
    assert!(
        error.contains("`unroll` is no pass") && error.contains("unroll-loops"),
        "{error}"
    );
    Ok(())
}

#[test]
fn the_toolchain_accepts_just_the_versions_that_the_compiler_knows() {
    assert!(rockernel_toolchain::LLVM_MAJORS.eq(Version::ALL.map(Version::major)));
}
