//! Tests of the emulator's checker and profiler, on both archs.

mod correct;
mod faults;
mod foreign;
mod memory;
mod profile;
mod settings;

use std::process::ExitCode;

use rockernel::{Atomic, Device, Kernel, Launch, Scatter};

/// A kernel that takes `data` and `cells`.
type Checked = Kernel<(Scatter<'static, u32>, &'static [Atomic<u32>])>;

const ARCHS: [&str; 2] = ["gfx1100", "gfx942"];

fn gpus() -> rockernel::Result<Vec<Device>> {
    let open = |arch| Device::open(&format!("emu:{arch}"));
    ARCHS.into_iter().map(open).collect()
}

/// Runs a kernel, and returns its `data`. That and `cells` are zeros, or else unwritten.
fn run(gpu: &Device, kernel: Checked, groups: u32, zeros: bool) -> rockernel::Result<Vec<u32>> {
    let new = if zeros { Device::zeros } else { Device::alloc };
    let (mut data, mut cells) = (new(gpu, 4096)?, new(gpu, 4096)?);
    kernel.launch(Launch::new(groups, 256), &mut data, &mut cells)?;
    data.to_vec()
}

/// The `file:line` of each line of a kernel that ends in this comment.
fn marked(kernel: &str, comment: &str) -> Vec<String> {
    let [_, module, name] = kernel.split("::").collect::<Vec<_>>()[..] else {
        panic!("`{kernel}` is not in a module");
    };
    let file = format!("tests/checker/src/{module}.rs");
    let source = std::fs::read_to_string(test_harness::tools::repository().join(&file)).unwrap();
    let body = (source.lines().zip(1..))
        .skip_while(|(line, _)| !line.starts_with(&format!("pub fn {name}(")))
        .take_while(|(line, _)| *line != "}");
    body.filter(|(line, _)| line.ends_with(&format!("// {comment}")))
        .map(|(_, number)| format!("{file}:{number}"))
        .collect()
}

fn main() -> ExitCode {
    if let Some(exit) = settings::as_child() {
        return exit;
    }
    let tests = [
        faults::tests(),
        correct::tests(),
        memory::tests(),
        foreign::tests(),
        profile::tests(),
        settings::tests(),
    ];
    // A panic makes every buffer of its GPU count as written, whichever test it belongs to.
    test_harness::run_serially(tests.concat())
}
