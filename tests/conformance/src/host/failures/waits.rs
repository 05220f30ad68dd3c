//! Which failure a wait for a stream, an event or a device returns, and when it also clears marks.

use std::time::Duration;

use host_kernels::jobs::{job_from, job_on, job_without_output};
use rockernel::{Device, Error, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::{GOOD, Job, ONES, all_failures, outcome, output_of};
use crate::host::support::{Gate, MOMENT, await_idle, block_on, delay, elsewhere};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        every_kind_of_wait_returns_each_failure_once_in_order,
        a_wait_skips_what_a_read_has_returned,
        a_stream_returns_no_failure_of_unrelated_work,
        an_event_returns_no_failure_of_later_work,
        a_stream_returns_the_failures_of_what_it_followed,
        a_stream_returns_what_its_leader_had_followed,
        a_threads_own_failures_come_first,
        a_blocking_wait_on_the_launching_thread_clears_the_marks_everywhere,
        an_awaited_failure_leaves_its_marks,
        another_threads_wait_leaves_the_marks,
        a_wait_clears_no_failure_but_the_one_that_it_returns,
        a_devices_wait_leaves_alone_a_thread_that_opened_it,
        a_wait_that_times_out_loses_no_failure,
    ]
}

const LONG: Duration = Duration::from_secs(60);

type Wait = fn(&Stream) -> rockernel::Result<()>;

const BLOCKING: [Wait; 6] = [
    |stream| stream.synchronize(),
    |stream| stream.synchronize_timeout(LONG),
    |stream| stream.record()?.synchronize(),
    |stream| stream.record()?.synchronize_timeout(LONG),
    |stream| stream.device().synchronize(),
    |stream| stream.device().synchronize_timeout(LONG),
];

const AWAITED: [Wait; 2] = [
    |stream| block_on(stream),
    |stream| block_on(&stream.record()?),
];

fn fail(job: Job, stream: &Stream) -> rockernel::Result<()> {
    launch!(job_without_output<<<1, 1, stream = stream>>>(job))
}

fn every_kind_of_wait_returns_each_failure_once_in_order() -> Outcome {
    let stream = gpu().stream()?;
    for wait in BLOCKING.into_iter().chain(AWAITED) {
        for job in [3, GOOD, 1, 2, GOOD] {
            fail(job, &stream)?;
        }
        assert_eq!(all_failures(|| wait(&stream)), [3, 1, 2]);
        gpu().synchronize()?;
    }
    Ok(())
}

fn a_wait_skips_what_a_read_has_returned() -> Outcome {
    let stream = gpu().stream()?;
    let _first = output_of(1, &stream)?;
    let second = output_of(2, &stream)?;
    let _third = output_of(3, &stream)?;
    assert_eq!(outcome(second.to_vec()), Err(2));
    assert_eq!(all_failures(|| stream.synchronize()), [1, 3]);
    Ok(())
}

fn a_stream_returns_no_failure_of_unrelated_work() -> Outcome {
    let [failing, unrelated] = [gpu().stream()?, gpu().stream()?];
    let input = gpu().upload(&[1, 2])?;
    let mut output = gpu().zeros::<u32>(4)?;
    let (mut left, mut right) = output.split_at_mut(2)?;
    launch!(job_from<<<1, 2, stream = &failing>>>(1, &input, &mut left))?;
    await_idle(&failing)?;
    launch!(job_from<<<1, 2, stream = &unrelated>>>(GOOD, &input, &mut right))?;
    unrelated.synchronize()?;
    block_on(&unrelated.record()?)?;
    assert_eq!(all_failures(|| failing.synchronize()), [1]);
    Ok(())
}

fn an_event_returns_no_failure_of_later_work() -> Outcome {
    let [stream, follower] = [gpu().stream()?, gpu().stream()?];
    let start = stream.record()?;
    fail(1, &stream)?;
    fail(2, &stream)?;
    let middle = stream.record()?;
    fail(3, &stream)?;
    await_idle(&stream)?;
    follower.wait_for(&start)?;
    follower.synchronize()?;
    start.synchronize()?;
    assert_eq!(all_failures(|| middle.synchronize()), [1, 2]);
    assert_eq!(all_failures(|| stream.synchronize()), [3]);
    Ok(())
}

fn a_stream_returns_the_failures_of_what_it_followed() -> Outcome {
    for has_ended in [false, true] {
        for way in 0..4 {
            let [leader, follower] = [gpu().stream()?, gpu().stream()?];
            let mut input = gpu().zeros::<u32>(4)?;
            let mut output = gpu().zeros::<u32>(4)?;
            let mut copy = gpu().zeros::<u32>(4)?;
            delay(&leader)?;
            launch!(job_from<<<1, 4, stream = &leader>>>(1, &input, &mut output))?;
            let event = leader.record()?;
            if has_ended {
                await_idle(&leader)?;
            }
            drop(leader);
            match way {
                0 => follower.copy(&mut copy, &output)?,
                1 => follower.fill(&mut output, 0)?,
                2 => follower.fill(&mut input, 0)?,
                _ => follower.wait_for(&event)?,
            }
            let failures = all_failures(|| follower.synchronize());
            assert_eq!(failures, [1], "way {way}, ended: {has_ended}");
        }
    }
    Ok(())
}

fn a_stream_returns_what_its_leader_had_followed() -> Outcome {
    let [first, second, third] = [gpu().stream()?, gpu().stream()?, gpu().stream()?];
    let mut data = gpu().zeros::<u32>(4)?;
    let mut copy = gpu().zeros::<u32>(4)?;
    delay(&first)?;
    fail(1, &first)?;
    first.fill(&mut data, 1)?;
    second.copy(&mut copy, &data)?;
    fail(2, &second)?;
    third.wait_for(&second.record()?)?;
    fail(3, &first)?;
    assert_eq!(copy.to_vec()?, [1; 4]);
    assert_eq!(all_failures(|| third.synchronize()), [1, 2]);
    assert_eq!(all_failures(|| first.synchronize()), [3]);
    Ok(())
}

fn a_threads_own_failures_come_first() -> Outcome {
    let stream = gpu().default_stream()?;
    for wait in BLOCKING {
        elsewhere(|| fail(1, &stream))?;
        fail(2, &stream)?;
        elsewhere(|| fail(3, &stream))?;
        fail(4, &stream)?;
        assert_eq!(all_failures(|| wait(&stream)), [2, 4, 1, 3]);
    }
    Ok(())
}

fn a_blocking_wait_on_the_launching_thread_clears_the_marks_everywhere() -> Outcome {
    let stream = gpu().stream()?;
    for wait in BLOCKING {
        let mut copy = gpu().zeros::<u32>(4)?;
        let bad = output_of(1, &stream)?;
        copy.copy_from(&bad)?;
        assert_eq!(outcome(wait(&stream)), Err(1));
        assert_eq!(copy.to_vec()?, ONES);
        assert_eq!(elsewhere(|| bad.to_vec())?, ONES);
    }
    Ok(())
}

/// Tasks share a thread, so the one that awaits need not be the one that reads.
fn an_awaited_failure_leaves_its_marks() -> Outcome {
    let stream = gpu().stream()?;
    for wait in AWAITED {
        let bad = output_of(1, &stream)?;
        assert_eq!(outcome(wait(&stream)), Err(1));
        stream.synchronize()?;
        assert_eq!(outcome(bad.to_vec()), Err(1));
        assert_eq!(bad.to_vec()?, ONES);
    }
    Ok(())
}

fn another_threads_wait_leaves_the_marks() -> Outcome {
    let stream = gpu().default_stream()?;
    for wait in BLOCKING {
        let bad = output_of(1, &stream)?;
        assert_eq!(outcome(elsewhere(|| wait(&stream))), Err(1));
        wait(&stream)?;
        assert_eq!(outcome(bad.to_vec()), Err(1));
    }
    Ok(())
}

fn a_wait_clears_no_failure_but_the_one_that_it_returns() -> Outcome {
    let stream = gpu().stream()?;
    let first = output_of(1, &stream)?;
    let second = output_of(2, &stream)?;
    let mut both = gpu().zeros::<u32>(4)?;
    stream.copy(&mut both, &first)?;
    launch!(job_on<<<1, 4, stream = &stream>>>(3, 1, &mut both))?;
    assert_eq!(outcome(stream.synchronize()), Err(1));
    assert_eq!(first.to_vec()?, ONES);
    assert_eq!(outcome(second.to_vec()), Err(2));
    assert_eq!(outcome(both.to_vec()), Err(3));
    Ok(())
}

fn a_devices_wait_leaves_alone_a_thread_that_opened_it() -> Outcome {
    fail(1, &gpu().stream()?)?;
    let theirs = elsewhere(|| {
        let own = Device::open(gpu().name())?;
        fail(2, &own.stream()?)?;
        fail(3, &own.default_stream()?)?;
        assert_eq!(all_failures(|| own.synchronize()), [2, 3]);
        output_of(4, &own.stream()?)
    })?;
    assert_eq!(all_failures(|| gpu().synchronize()), [1]);
    assert_eq!(outcome(theirs.to_vec()), Err(4));
    Ok(())
}

fn a_wait_that_times_out_loses_no_failure() -> Outcome {
    let stream = gpu().stream()?;
    fail(1, &stream)?;
    let gate = Gate::on(&stream)?;
    fail(2, &stream)?;
    let mut failures = Vec::new();
    match stream.synchronize_timeout(MOMENT) {
        Err(Error::Timeout { .. }) => {}
        ended => failures.extend(outcome(ended).err()),
    }
    drop(gate);
    failures.extend(all_failures(|| stream.synchronize()));
    assert_eq!(failures, [1, 2]);
    Ok(())
}
