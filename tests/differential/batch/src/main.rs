//! `fuzz-batch [DEVICE,DEVICE [FIRST]]`: checks the batch's programs against the host.

fn main() -> std::process::ExitCode {
    fuzz_support::run(fuzz_kernels::CASES)
}
