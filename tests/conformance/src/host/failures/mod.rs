//! A failure belongs to the data: which read or wait gets the panic of which launch.

mod clearing;
mod downloads;
mod limits;
mod marks;
mod reads;
mod replays;
mod spreading;
mod waits;

use host_kernels::jobs::{LINE, job_on};
use rockernel::{Buffer, Error, Stream, launch};
use test_harness::Test;

use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    [
        marks::tests(),
        spreading::tests(),
        reads::tests(),
        downloads::tests(),
        clearing::tests(),
        waits::tests(),
        replays::tests(),
        limits::tests(),
    ]
    .concat()
}

/// The number of a launch of one of [`host_kernels::jobs`]. It fails unless that is [`GOOD`].
pub type Job = u32;

pub const GOOD: Job = 0;

/// The job whose panic this is, if it has that job's message and line.
pub fn failed_job(error: &Error) -> Option<Job> {
    let Error::Panic(panic) = error else {
        return None;
    };
    let job = panic.message.strip_prefix("job ")?.strip_suffix(" fails")?;
    job.parse().ok().filter(|_| panic.line == LINE)
}

/// What a read or a wait gave, with a job's panic as its number.
#[track_caller]
fn outcome<T>(result: rockernel::Result<T>) -> Result<T, Job> {
    match result {
        Ok(value) => Ok(value),
        Err(error) => match failed_job(&error) {
            Some(job) => Err(job),
            None => panic!("expected a job's panic with its line, not: {error}"),
        },
    }
}

/// What `job` leaves when it runs on four zeros.
const ONES: [u32; 4] = [1; 4];

/// A new buffer on which `job` has been launched, and which will hold [`ONES`].
fn output_of(job: Job, stream: &Stream) -> rockernel::Result<Buffer<u32>> {
    let mut output = stream.zeros(ONES.len())?;
    launch!(job_on<<<1, 4, stream = stream>>>(job, 1, &mut output))?;
    Ok(output)
}

/// For each element, the oldest job whose failure marks it, or [`GOOD`].
///
/// Each is read through a copy of its own, since a read of the buffer would clear its marks.
fn marks_of(buffer: &Buffer<u32>) -> rockernel::Result<Vec<Job>> {
    let mut marks = Vec::new();
    for element in buffer.chunks(1)? {
        let mut copy = gpu().zeros(1)?;
        copy.copy_from(&element)?;
        marks.push(outcome(copy.to_vec()).err().unwrap_or(GOOD));
    }
    Ok(marks)
}

/// What a wait returns when it is repeated until it succeeds.
fn all_failures(mut wait: impl FnMut() -> rockernel::Result<()>) -> Vec<Job> {
    let failures = std::iter::from_fn(|| outcome(wait()).err());
    // A wait that never stops failing must fail the test, and not hang it.
    failures.take(1000).collect()
}
