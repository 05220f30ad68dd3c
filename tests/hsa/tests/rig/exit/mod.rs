//! How a process, or a stream, ends. From 6.3 on, HIP deletes its devices during `exit` and a stream
//! when it is destroyed, while ROCR's thread may still be running HIP's handlers for their work.

mod programs;

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, Output};

use test_harness::{Outcome, Test, assert_mentions, tests};

use self::programs::{CALLBACK_ENDED, LAST_WORDS, STATUS};
use crate::raw;

/// Names the program that this process is to be.
const PROGRAM: &str = "ROCKERNEL_RIG_PROGRAM";

/// A handlers' delay, in milliseconds, that outlasts a program's last steps.
const LAGGING: u32 = 200;
/// One with which no handler runs until ROCR itself waits for the thread.
const STALLED: u32 = 600_000;
/// Makes malloc map each larger block by itself, so that a use after free is a crash.
const FENCED: [(&str, &str); 1] = [(
    "GLIBC_TUNABLES",
    "glibc.malloc.mmap_threshold=256:glibc.malloc.top_pad=0:glibc.malloc.tcache_count=0",
)];

pub fn tests() -> Vec<Test> {
    tests![
        hips_teardown_waits_for_a_handler_that_is_running,
        hips_teardown_runs_the_handlers_left_behind_on_one_gpu,
        hips_teardown_crashes_on_handlers_left_behind_on_two_gpus,
        a_program_exits_cleanly_after_downloads,
        a_program_exits_cleanly_after_using_two_gpus,
        a_thread_that_never_used_the_gpu_may_exit_with_work_in_flight,
        a_program_exits_cleanly_while_other_threads_submit,
        an_exit_handler_that_outlives_hip_gets_an_error,
        a_program_exits_while_a_kernel_runs,
        a_program_exits_while_a_callback_blocks,
        a_callback_may_exit,
        hip_frees_a_stream_that_its_handlers_still_use,
        a_dropped_stream_outlives_its_handlers,
    ]
}

/// Runs the program that the environment names, if any, as the whole of `main`.
pub fn run_program() -> Option<ExitCode> {
    let name = std::env::var(PROGRAM).ok()?;
    let found = programs::all()
        .into_iter()
        .find(|(path, _)| path.ends_with(&name));
    let (_, program) = found.expect("there is such a program");
    programs::prepare();
    program().expect("the program succeeds");
    Some(STATUS.into())
}

fn command(program: &str, handler_delay: u32) -> Outcome<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .env(PROGRAM, format!("::{program}"))
        .env("ROCKERNEL_HSA_HANDLER_DELAY", handler_delay.to_string());
    Ok(command)
}

/// Asserts that a program ends with the status that it chose, and returns what it printed.
fn exits(program: &str, handler_delay: u32) -> Outcome<String> {
    let output = command(program, handler_delay)?.output()?;
    assert_eq!(output.status.code(), Some(STATUS.into()), "{output:?}");
    Ok(String::from_utf8(output.stdout)?)
}

/// Asserts also that the process's other exit handlers ran, whether or not HIP's handlers lag.
fn exits_cleanly(program: &str) -> Outcome {
    for handler_delay in [0, LAGGING] {
        assert_mentions(exits(program, handler_delay)?, &[LAST_WORDS]);
    }
    Ok(())
}

fn is_6_3_or_later() -> bool {
    raw::version() >= (6, 3)
}

fn hips_teardown_waits_for_a_handler_that_is_running() -> Outcome {
    let printed = exits("raw_callback_outlasts_main", 0)?;
    assert_mentions(&printed, &[LAST_WORDS]);
    if is_6_3_or_later() {
        assert_mentions(&printed, &[CALLBACK_ENDED]);
    }
    Ok(())
}

fn hips_teardown_runs_the_handlers_left_behind_on_one_gpu() -> Outcome {
    assert_mentions(exits("raw_waits", STALLED)?, &[LAST_WORDS]);
    Ok(())
}

/// Asserts that a program of HIP's own calls has crashed, on the releases that have the fault.
fn assert_crashed(output: &Output) {
    if is_6_3_or_later() {
        assert_eq!(output.status.signal(), Some(libc::SIGSEGV), "{output:?}");
    } else {
        assert_eq!(output.status.code(), Some(STATUS.into()), "{output:?}");
    }
}

/// This is why rockernel waits for the handlers' thread at exit.
fn hips_teardown_crashes_on_handlers_left_behind_on_two_gpus() -> Outcome {
    let output = command("raw_waits_and_then_another_gpu", STALLED)?.output()?;
    assert_crashed(&output);
    Ok(())
}

fn a_program_exits_cleanly_after_downloads() -> Outcome {
    exits_cleanly("downloads")
}

fn a_program_exits_cleanly_after_using_two_gpus() -> Outcome {
    exits_cleanly("waits_and_then_another_gpu")
}

fn a_thread_that_never_used_the_gpu_may_exit_with_work_in_flight() -> Outcome {
    exits_cleanly("exit_from_another_thread")
}

fn a_program_exits_cleanly_while_other_threads_submit() -> Outcome {
    exits_cleanly("busy_threads")
}

fn an_exit_handler_that_outlives_hip_gets_an_error() -> Outcome {
    let printed = exits("download_in_an_exit_handler", 0)?;
    assert_mentions(printed, &["the process is ending", LAST_WORDS]);
    Ok(())
}

fn a_program_exits_while_a_kernel_runs() -> Outcome {
    exits("endless_kernel", LAGGING).map(drop)
}

fn a_program_exits_while_a_callback_blocks() -> Outcome {
    assert_mentions(exits("endless_callback", 0)?, &["written by C"]);
    Ok(())
}

fn a_callback_may_exit() -> Outcome {
    exits("exit_from_a_callback", 0).map(drop)
}

/// This is why rockernel puts off destroying a stream.
fn hip_frees_a_stream_that_its_handlers_still_use() -> Outcome {
    // The wait in `hipStreamDestroy` lasts as long as the delay, so this one cannot be stalled.
    let output = command("raw_destroyed_stream", 10 * LAGGING)?
        .envs(FENCED)
        .output()?;
    assert_crashed(&output);
    Ok(())
}

fn a_dropped_stream_outlives_its_handlers() -> Outcome {
    let output = command("dropped_streams", LAGGING)?.envs(FENCED).output()?;
    assert_eq!(output.status.code(), Some(STATUS.into()), "{output:?}");
    Ok(())
}
