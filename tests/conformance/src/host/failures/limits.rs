//! Hundreds of failures that nothing has waited for yet.

use host_kernels::jobs::job_without_output;
use rockernel::{Buffer, Error, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::{GOOD, Job, ONES, all_failures, failed_job, outcome, output_of};
use crate::host::support::await_idle;
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        as_many_failures_as_are_kept_have_their_messages,
        a_stream_and_a_device_return_all_that_they_keep,
        further_failures_are_still_errors_and_good_launches_are_not,
        each_event_returns_its_failure_beyond_the_limit,
        failures_that_are_returned_make_room_for_more,
    ]
}

/// How many failures a stream and a device keep, and how many have a message and a line.
const KEPT: u32 = 256;

fn outputs_of(jobs: &[Job], streams: &[Stream]) -> rockernel::Result<Vec<Buffer<u32>>> {
    let launches = jobs.iter().zip(streams.iter().cycle());
    let outputs = launches.map(|(&job, stream)| output_of(job, stream));
    outputs.collect()
}

/// Asserts that this is the panic of `job`, or one that says that it has no details.
#[track_caller]
fn assert_is_of<T>(result: rockernel::Result<T>, job: Job) {
    match result {
        Err(Error::Panic(panic)) if panic.line == 0 => {
            assert_eq!(panic.kernel, "host_kernels::jobs::job_on");
        }
        Err(error) => assert_eq!(failed_job(&error), Some(job), "{error}"),
        Ok(_) => panic!("the failure of job {job} is lost"),
    }
}

fn as_many_failures_as_are_kept_have_their_messages() -> Outcome {
    let streams = [gpu().stream()?, gpu().stream()?, gpu().stream()?];
    let jobs = Vec::from_iter(1..=KEPT);
    for count in [1, 3] {
        let outputs = outputs_of(&jobs, &streams[..count])?;
        for (output, &job) in outputs.iter().zip(&jobs).rev() {
            assert_eq!(outcome(output.to_vec()), Err(job));
        }
    }
    Ok(())
}

fn a_stream_and_a_device_return_all_that_they_keep() -> Outcome {
    let stream = gpu().stream()?;
    let jobs = Vec::from_iter(1..=KEPT);
    for &job in &jobs {
        launch!(job_without_output<<<1, 1, stream = &stream>>>(job))?;
    }
    assert_eq!(all_failures(|| stream.synchronize()), jobs);

    for some in jobs.chunks(32) {
        let dropped = gpu().stream()?;
        for &job in some {
            launch!(job_without_output<<<1, 1, stream = &dropped>>>(job))?;
        }
    }
    assert_eq!(all_failures(|| gpu().synchronize()), jobs);
    Ok(())
}

fn further_failures_are_still_errors_and_good_launches_are_not() -> Outcome {
    let stream = gpu().stream()?;
    let jobs = Vec::from_iter((1..=900).map(|job| if job % 3 == 0 { GOOD } else { job }));
    let outputs = outputs_of(&jobs, std::slice::from_ref(&stream))?;
    await_idle(&stream)?;
    let mut failures = 0;
    for (output, job) in outputs.iter().zip(jobs) {
        if job == GOOD {
            assert_eq!(output.to_vec()?, ONES);
            continue;
        }
        failures += 1;
        if failures <= KEPT {
            assert_eq!(outcome(output.to_vec()), Err(job));
        } else {
            assert_is_of(output.to_vec(), job);
        }
    }
    assert_eq!(outcome(output_of(1, &stream)?.to_vec()), Err(1));
    Ok(())
}

fn each_event_returns_its_failure_beyond_the_limit() -> Outcome {
    let stream = gpu().stream()?;
    let mut events = Vec::new();
    for job in 1..=KEPT + 50 {
        output_of(job, &stream)?;
        events.push(stream.record()?);
    }
    await_idle(&stream)?;
    for (job, event) in (1..).zip(events) {
        assert_is_of(event.synchronize(), job);
    }
    Ok(())
}

/// One failure is always outstanding, so the device never has a moment without any.
fn failures_that_are_returned_make_room_for_more() -> Outcome {
    let stream = gpu().stream()?;
    let unread = output_of(1, &gpu().stream()?)?;
    let mut previous = output_of(2, &stream)?;
    for job in 3..=2 * KEPT + 50 {
        let next = output_of(job, &stream)?;
        assert_eq!(outcome(previous.to_vec()), Err(job - 1));
        previous = next;
    }
    assert_eq!(all_failures(|| stream.synchronize()), [2 * KEPT + 50]);
    assert_eq!(outcome(unread.to_vec()), Err(1));
    Ok(())
}
