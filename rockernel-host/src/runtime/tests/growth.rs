//! The orders between streams grow no faster than the jobs, each of which has a new stream.

use super::device::device;
use super::explore;
use super::host::{Buffer, Host, Stream};
use super::outcomes::Ending::Success;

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
