//! Events, their times, and `.await`.

use std::pin::pin;
use std::task::{Context, Waker};
use std::time::{Duration, Instant};

use host_kernels::jobs::job_on;
use host_kernels::steps::{refuse, step};
use rockernel::launch;
use test_harness::{Outcome, Test, assert_fails, tests};

use super::support::{Gate, MOMENT, after_steps, block_on, delay, ramp};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        an_event_covers_earlier_work_only,
        a_stream_waits_for_an_event_that_is_dropped,
        events_measure_the_time_between_them,
        an_events_wait_returns_a_failure_before_it,
        streams_events_and_downloads_can_be_awaited,
        a_future_is_pending_without_blocking_and_can_change_tasks,
        many_tasks_await_at_once,
        awaiting_returns_a_failure,
    ]
}

fn an_event_covers_earlier_work_only() -> Outcome {
    let stream = gpu().stream()?;
    let before = stream.record()?;
    let gate = Gate::on(&stream)?;
    let after = stream.record()?;
    before.synchronize()?;
    assert!(before.is_done()?);
    gate.assert_while_shut(!after.is_done()? && after.synchronize_timeout(MOMENT).is_err());
    drop((gate, stream));
    after.synchronize()?;
    assert!(after.is_done()?);
    Ok(())
}

fn a_stream_waits_for_an_event_that_is_dropped() -> Outcome {
    let (first, second) = (gpu().stream()?, gpu().stream()?);
    let gate = Gate::on(&first)?;
    second.wait_for(&first.record()?)?;
    gate.assert_holds(&second);
    Ok(second.synchronize()?)
}

/// Both bounds hold however slow the machine is.
fn events_measure_the_time_between_them() -> Outcome {
    let (stream, clock) = (gpu().stream()?, Instant::now());
    let start = stream.record()?;
    start.synchronize()?;
    delay(&stream)?;
    let end = stream.record()?;
    let (time, most) = (end.elapsed_since(&start)?, clock.elapsed());
    assert!(
        (MOMENT * 9 / 10..most * 11 / 10).contains(&time),
        "{time:?} of {most:?}"
    );
    assert_eq!(start.elapsed_since(&end)?, Duration::ZERO);
    Ok(())
}

fn an_events_wait_returns_a_failure_before_it() -> Outcome {
    let stream = gpu().stream()?;
    launch!(refuse<<<1, 1, stream = &stream>>>(1))?;
    let event = stream.record()?;
    assert_fails(event.synchronize(), &["panicked"]);
    event.synchronize()?;
    Ok(stream.synchronize()?)
}

fn streams_events_and_downloads_can_be_awaited() -> Outcome {
    fn sendable<F: Future + Send>(future: F) -> F {
        future
    }
    block_on(sendable(async {
        let (stream, mut buffer) = (gpu().stream()?, gpu().upload(&ramp(9))?);
        delay(&stream)?;
        (&stream).await?;
        assert!(stream.is_idle()?);

        delay(&stream)?;
        let event = stream.record()?;
        (&event).await?;
        assert!(event.is_done()?);

        delay(&stream)?;
        launch!(step<<<1, 64, stream = &stream>>>(1, &mut buffer))?;
        let download = stream.download(&buffer)?;
        buffer.fill(0)?;
        assert_eq!(download.await?, after_steps(&ramp(9), &[1]));
        Ok(())
    }))
}

fn a_future_is_pending_without_blocking_and_can_change_tasks() -> Outcome {
    let stream = gpu().stream()?;
    let gate = Gate::on(&stream)?;
    let (mut kept, mut dropped) = (
        pin!((&stream).into_future()),
        Box::pin((&stream).into_future()),
    );
    let context = &mut Context::from_waker(Waker::noop());
    let polls = [kept.as_mut().poll(context), dropped.as_mut().poll(context)];
    gate.assert_while_shut(polls.iter().all(|poll| poll.is_pending()));
    drop(dropped);
    std::thread::spawn(move || {
        std::thread::sleep(MOMENT);
        drop(gate);
    });
    Ok(block_on(kept)?)
}

fn many_tasks_await_at_once() -> Outcome {
    let task = |by| {
        let (stream, mut buffer) = (gpu().stream()?, gpu().upload(&ramp(9))?);
        for round in 1..=10 {
            launch!(step<<<1, 64, stream = &stream>>>(by, &mut buffer))?;
            assert_eq!(
                block_on(stream.download(&buffer)?)?,
                after_steps(&ramp(9), &vec![by; round])
            );
        }
        Outcome::Ok(())
    };
    let tasks: Vec<_> = (0..6)
        .map(|by| std::thread::spawn(move || task(by)))
        .collect();
    tasks
        .into_iter()
        .try_for_each(|task| task.join().expect("the task does not panic"))
}

fn awaiting_returns_a_failure() -> Outcome {
    let stream = gpu().stream()?;
    let mut buffer = gpu().zeros::<u32>(1)?;
    launch!(refuse<<<1, 1, stream = &stream>>>(1))?;
    assert_fails(block_on(&stream), &["panicked"]);
    launch!(job_on<<<1, 1, stream = &stream>>>(1, 1, &mut buffer))?;
    assert_fails(block_on(stream.download(&buffer)?), &["panicked"]);
    Ok(block_on(stream)?)
}
