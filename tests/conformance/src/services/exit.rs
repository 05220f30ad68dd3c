//! What a process says at its end about work that it never waited for.

use std::process::{Output, exit};
use std::thread;

use host_kernels::jobs::{LINE, job_on, job_without_output};
use rockernel::{DefaultStreamMode, Device, launch};
use services_kernels::order::{say, say_next, say_on_stderr, say_without_a_newline, tell_host};
use test_harness::{Outcome, Test, assert_mentions, tests};

use super::{alone, counted_to};
use crate::host::support::{await_idle, delay, elsewhere};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_return_from_main_loses_no_line_and_no_failure,
        a_call_to_exit_loses_none_and_keeps_its_code,
        an_exit_on_another_thread_loses_none,
        an_exit_under_the_lock_on_stdout_loses_none,
        a_panic_of_the_main_thread_loses_none,
        an_unfinished_line_and_a_callbacks_panic_are_not_lost,
        work_that_was_only_seen_to_end_is_reported,
        the_failures_of_ended_threads_are_reported,
        the_failures_of_dropped_and_overwritten_things_are_reported,
        a_failure_that_was_returned_is_not_printed,
        a_flood_of_failures_ends_in_a_count,
        an_exit_gives_up_on_work_that_never_ends,
    ]
}

/// What comes before each failure that is printed.
pub const UNRETURNED: &str = "rockernel: no call returned this error: ";

/// More lines than the ring has slots.
const LINES: u32 = 600;

/// Asserts that standard error has one full report of each of these jobs, and no other.
#[track_caller]
fn assert_reports(stderr: &str, jobs: &[u32]) {
    let reports = stderr.split(UNRETURNED);
    let mut reported = Vec::new();
    for report in reports.skip(1) {
        assert_mentions(
            report,
            &[
                "kernel `host_kernels::jobs::",
                "panicked at",
                &format!("jobs.rs:{LINE}:"),
            ],
        );
        reported.extend(report.lines().nth(1).map(String::from));
    }
    reported.sort();
    let expected = Vec::from_iter(jobs.iter().map(|job| format!("job {job} fails")));
    assert_eq!(reported, expected, "in:\n{stderr}");
}

/// Submits lines, a callback and three failures, none of which has started when this returns.
fn leave_work_behind() -> Outcome {
    let stream = gpu().stream()?;
    let mut counter = gpu().zeros::<u32>(1)?;
    let mut values = gpu().zeros::<u32>(4)?;
    for _ in 0..10 {
        delay(&stream)?;
    }
    launch!(job_without_output<<<1, 1, stream = &stream>>>(1))?;
    launch!(say_next<<<1, 1, stream = &stream>>>(LINES, &mut counter))?;
    launch!(job_on<<<1, 64, stream = &stream>>>(2, 1, &mut values))?;
    launch!(say_next<<<1, 1>>>(1, &mut counter))?;
    launch!(job_on<<<1, 64>>>(3, 1, &mut values))?;
    launch!(say_on_stderr<<<1, 1>>>(424_242))?;
    Ok(stream.callback(|| eprintln!("the callback has run"))?)
}

#[track_caller]
fn assert_nothing_is_lost(output: &Output, code: i32) {
    let [stdout, stderr] = alone::ended_with(output, code);
    assert_reports(&stderr, &[1, 2, 3]);
    assert_mentions(stderr, &["424242\n", "the callback has run"]);
    assert_eq!(stdout, counted_to(LINES + 1));
}

fn a_return_from_main_loses_no_line_and_no_failure() -> Outcome {
    let output = alone::run("a_return_from_main_loses", leave_work_behind)?;
    assert_nothing_is_lost(&output, 0);
    Ok(())
}

fn a_call_to_exit_loses_none_and_keeps_its_code() -> Outcome {
    let output = alone::run("a_call_to_exit_loses", || {
        leave_work_behind()?;
        exit(7)
    })?;
    assert_nothing_is_lost(&output, 7);
    Ok(())
}

fn an_exit_on_another_thread_loses_none() -> Outcome {
    let output = alone::run("an_exit_on_another_thread", || {
        leave_work_behind()?;
        elsewhere(|| exit(0))
    })?;
    assert_nothing_is_lost(&output, 0);
    Ok(())
}

fn an_exit_under_the_lock_on_stdout_loses_none() -> Outcome {
    let output = alone::run("an_exit_under_the_lock", || {
        let _held = std::io::stdout().lock();
        leave_work_behind()?;
        exit(0)
    })?;
    assert_nothing_is_lost(&output, 0);
    Ok(())
}

fn a_panic_of_the_main_thread_loses_none() -> Outcome {
    let output = alone::run("a_panic_of_the_main_thread", || {
        leave_work_behind()?;
        panic!("the host gives up")
    })?;
    assert_nothing_is_lost(&output, 101);
    Ok(())
}

fn an_unfinished_line_and_a_callbacks_panic_are_not_lost() -> Outcome {
    let output = alone::run("an_unfinished_line_and", || {
        let stream = gpu().stream()?;
        delay(&stream)?;
        // Unlike `panic!`, this prints nothing by itself.
        stream.callback(|| std::panic::resume_unwind(Box::new("on purpose")))?;
        Ok(launch!(say_without_a_newline<<<1, 1, stream = &stream>>>(42))?)
    })?;
    let [stdout, stderr] = alone::passed(&output);
    assert_mentions(
        stderr,
        &[&format!(
            "{UNRETURNED}a stream's callback panicked: on purpose"
        )],
    );
    assert_eq!(stdout, "42");
    Ok(())
}

fn work_that_was_only_seen_to_end_is_reported() -> Outcome {
    let output = alone::run("work_that_was_only_seen_to_end", || {
        let stream = gpu().stream()?;
        launch!(job_without_output<<<1, 1, stream = &stream>>>(1))?;
        await_idle(&stream)?;
        launch!(say<<<1, 1, stream = &stream>>>(1))?;
        launch!(job_without_output<<<1, 1, stream = &stream>>>(2))?;
        let event = stream.record()?;
        while !event.is_done()? {
            thread::yield_now();
        }
        exit(0)
    })?;
    let [stdout, stderr] = alone::passed(&output);
    assert_reports(&stderr, &[1, 2]);
    assert_eq!(stdout, "1\n");
    Ok(())
}

fn the_failures_of_ended_threads_are_reported() -> Outcome {
    let output = alone::run("the_failures_of_ended_threads", || {
        elsewhere(|| launch!(job_without_output<<<1, 1>>>(1)))?;
        gpu().set_default_stream_mode(DefaultStreamMode::PerThread);
        elsewhere(|| launch!(job_without_output<<<1, 1>>>(2)))?;
        elsewhere(|| {
            let own = Device::open(gpu().name())?;
            delay(&own.default_stream()?)?;
            launch!(job_on<<<1, 64>>>(3, 1, &mut own.zeros(4)?))?;
            launch!(say<<<1, 1>>>(1))
        })?;
        Ok(())
    })?;
    let [stdout, stderr] = alone::passed(&output);
    assert_reports(&stderr, &[1, 2, 3]);
    assert_eq!(stdout, "1\n");
    Ok(())
}

fn the_failures_of_dropped_and_overwritten_things_are_reported() -> Outcome {
    let output = alone::run("the_failures_of_dropped_and_overwritten", || {
        let mut values = gpu().zeros::<u32>(4)?;
        let stream = gpu().stream()?;
        launch!(job_on<<<1, 64, stream = &stream>>>(1, 1, &mut values))?;
        drop(stream.download(&values)?);
        drop(stream);
        values.fill(5)?;
        assert_eq!(values.to_vec()?, [5; 4]);

        let graph =
            gpu().capture(|stream| launch!(job_without_output<<<1, 1, stream = stream>>>(2)))?;
        graph.launch()?;
        graph.launch_on(&gpu().stream()?)?;
        drop(graph);

        // The read returns the first of these, and clears the second without returning it.
        launch!(job_on<<<1, 64>>>(3, 1, &mut values))?;
        launch!(job_on<<<1, 64>>>(4, 1, &mut values))?;
        assert!(values.to_vec().is_err());

        // No destructor runs for this one's buffer.
        launch!(job_on<<<1, 64>>>(5, 1, &mut values))?;
        std::mem::forget(values);
        Ok(())
    })?;
    let [_, stderr] = alone::passed(&output);
    assert_reports(&stderr, &[1, 2, 2, 4, 5]);
    Ok(())
}

fn a_failure_that_was_returned_is_not_printed() -> Outcome {
    let output = alone::run("a_failure_that_was_returned", || {
        let stream = gpu().stream()?;
        let mut values = gpu().zeros::<u32>(4)?;
        let mut copy = gpu().zeros::<u32>(4)?;
        launch!(job_on<<<1, 64, stream = &stream>>>(1, 1, &mut values))?;
        copy.copy_from(&values)?;
        assert!(values.to_vec().is_err());

        launch!(job_on<<<1, 64, stream = &stream>>>(2, 1, &mut values))?;
        assert!(elsewhere(|| stream.synchronize()).is_err());

        // Its stream and its buffer are gone, but the download can still return it.
        let mut temporary = gpu().zeros::<u32>(4)?;
        launch!(job_on<<<1, 64, stream = &stream>>>(3, 1, &mut temporary))?;
        let download = stream.download(&temporary)?;
        await_idle(&stream)?;
        drop((stream, temporary));
        gpu().trim()?;
        assert!(download.wait().is_err());

        Ok(launch!(job_without_output<<<1, 1>>>(4))?)
    })?;
    let [_, stderr] = alone::passed(&output);
    assert_reports(&stderr, &[4]);
    Ok(())
}

fn a_flood_of_failures_ends_in_a_count() -> Outcome {
    let output = alone::run("a_flood_of_failures", || {
        for job in 1..=1234 {
            launch!(job_without_output<<<1, 1>>>(job))?;
        }
        Ok(())
    })?;
    let [_, stderr] = alone::passed(&output);
    assert_eq!(stderr.matches(UNRETURNED).count(), 1000);
    let last = stderr.lines().rfind(|line| line.starts_with("rockernel: "));
    assert_mentions(last.unwrap_or_default(), &[" 234 "]);
    Ok(())
}

/// A process that waited for ever would be ended as one that hangs.
fn an_exit_gives_up_on_work_that_never_ends() -> Outcome {
    let output = alone::run("an_exit_gives_up", || {
        let never_answers = gpu().hostcall_handler(|_: u32| -> u32 {
            loop {
                thread::park();
            }
        });
        launch!(say<<<1, 1>>>(1))?;
        launch!(job_without_output<<<1, 1>>>(1))?;
        launch!(tell_host<<<1, 1>>>(0, &never_answers))?;
        exit(3)
    })?;
    let [stdout, stderr] = alone::ended_with(&output, 3);
    let (earlier, last) = stderr.rsplit_once(UNRETURNED).unwrap_or_default();
    assert_reports(earlier, &[1]);
    assert_mentions(last, &["work was still running"]);
    assert_eq!(stdout, "1\n");
    Ok(())
}
