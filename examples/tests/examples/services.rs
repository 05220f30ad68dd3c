//! The examples whose kernels print, panic and call the host.

use std::process::Command;

use test_harness::{Outcome, assert_fails, assert_mentions, tools};

#[test]
fn printed_lines_reach_both_streams() -> Outcome {
    let output = Command::new(env!("CARGO_BIN_EXE_print")).output()?;
    assert!(output.status.success());
    assert_mentions(
        String::from_utf8(output.stdout)?,
        &[
            "ball 0 lands after 0.82 s,   2.4 m away\n",
            "ball 3 lands after 6.12 s,   3.1 m away\n",
        ],
    );
    assert_mentions(
        String::from_utf8(output.stderr)?,
        &["ball 2 never flies: Ball { velocity: [5.0, -1.5] }\n"],
    );
    Ok(())
}

#[test]
fn the_caught_panic_names_its_place_and_the_next_launch_works() -> Outcome {
    assert_mentions(
        tools::output(&mut Command::new(env!("CARGO_BIN_EXE_panic")))?,
        &[
            "kernels/src/panic.rs:9:",
            "workgroup 2, work-item 70",
            "the len is 3 but the index is 7",
            "clearing pixel 582",
            "[ff0000, 00ff00, 0000ff, ff0000]",
        ],
    );
    Ok(())
}

#[test]
fn a_kernel_counts_files_of_any_size() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("text");
    let count = || tools::output(Command::new(env!("CARGO_BIN_EXE_hostcall")).arg(&path));
    assert_fails(count(), &["cannot read", "text", "give an ordinary file"]);
    for len in [0, 1, 224, 224 * 128, 100_001] {
        let bytes =
            Vec::from_iter((0..len).map(|i: u32| (i.wrapping_mul(2_654_435_761) >> 27) as u8));
        std::fs::write(&path, &bytes)?;
        let lines = bytes.iter().filter(|&&byte| byte == b'\n').count();
        assert!(count()?.starts_with(&format!("{lines} lines and {len} bytes")));
    }
    let sizeless = tools::output(Command::new(env!("CARGO_BIN_EXE_hostcall")).arg("/proc/version"));
    assert_fails(sizeless, &["size is unknown", "give an ordinary file"]);
    Ok(())
}
