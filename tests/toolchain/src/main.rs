//! Tests of the macros, the build and the machine code that it makes.

mod algorithms;
mod archs;
mod build_errors;
mod forms;
mod images;
mod language;
mod lines;
mod math;
mod outside;
mod passes;
mod prebuilt;
mod project;
mod ptx_forms;
mod rebuilds;
mod refusals;
mod remarks;
mod same_code;
mod services;
mod tool;
mod traps;
mod ui;
mod waves;

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut tests = Vec::new();
    tests.extend(archs::tests());
    tests.extend(algorithms::tests());
    tests.extend(traps::tests());
    tests.extend(forms::tests());
    tests.extend(ptx_forms::tests());
    tests.extend(language::tests());
    tests.extend(math::tests());
    tests.extend(services::tests());
    tests.extend(waves::tests());
    tests.extend(ui::tests());
    tests.extend(outside::tests());
    tests.extend(rebuilds::tests());
    tests.extend(same_code::tests());
    tests.extend(build_errors::tests());
    tests.extend(refusals::tests());
    tests.extend(tool::tests());
    tests.extend(prebuilt::tests());
    tests.extend(lines::tests());
    tests.extend(passes::tests());
    // Most of them run cargo, and cargo runs one build at a time.
    test_harness::run_serially(tests)
}
