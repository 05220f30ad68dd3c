//! The work of a job does not grow with the jobs before it. These tests count, and measure no time.

use super::device::device;
use super::explore;
use super::host::{Buffer, Host, Stream};
use super::outcomes::Ending::{Panic, Success};

const JOBS: usize = 60;

/// Nothing waits for a job, so the runtime cannot forget any of them.
fn assert_few_follows(host: &Host, job: impl Fn(usize, &Stream, &Buffer)) {
    let streams: Vec<_> = (0..JOBS).map(|_| host.stream()).collect();
    let shared = streams[0].filled(0);
    for (index, stream) in streams.iter().enumerate() {
        job(index, stream, &shared);
    }
    let follows = device().follows;
    assert!(follows <= 5 * JOBS, "{JOBS} jobs take {follows} follows");
}

#[test]
fn jobs_that_read_all_of_a_buffer_and_write_a_part_follow_few_others() {
    explore(1, |host| {
        assert_few_follows(host, |_, stream, shared| {
            drop(stream.download(shared.whole()));
            stream.launch(shared.view(0..1), None, Success);
        });
    });
}

#[test]
fn writers_of_a_part_after_many_readers_follow_few_others() {
    explore(1, |host| {
        assert_few_follows(host, |index, stream, shared| {
            if index < JOBS / 2 {
                drop(stream.download(shared.whole()));
            } else {
                let start = index as u64 % 3;
                stream.fill(shared.view(start..start + 1), 1);
            }
        });
    });
}

/// Each job inherits the failures of all before it, so the square of their number is the least that this can take.
#[test]
fn passing_a_failure_on_does_not_go_through_all_others() {
    explore(1, |host| {
        let streams = [host.stream(), host.stream()];
        let shared = streams[0].filled(0);
        for stream in streams.iter().cycle().take(JOBS) {
            stream.launch(shared.whole(), None, Panic);
        }
        host.synchronize();
        let steps = shuttle::current::context_switches();
        assert!(steps <= 20 * JOBS * JOBS, "{JOBS} jobs take {steps} steps");
    });
}
