//! A download holds the marks of its place in the program, whenever it is waited for.

use host_kernels::jobs::{job_from, job_on};
use rockernel::{Download, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::{GOOD, Job, ONES, all_failures, outcome, output_of};
use crate::host::support::{after_steps, await_idle, block_on};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        downloads_of_separate_outputs_give_their_own_outcomes,
        downloads_of_one_buffer_give_each_launchs_outcome_in_order,
        downloads_of_one_buffer_give_each_failure_in_reverse,
        a_download_knows_nothing_of_later_launches,
        a_download_keeps_its_marks_through_an_overwrite_or_a_read,
        a_download_clears_nothing_until_it_is_waited_for,
        a_dropped_download_clears_nothing,
    ]
}

const JOBS: [Job; 6] = [1, GOOD, 2, 3, GOOD, 4];

fn downloads_of_separate_outputs_give_their_own_outcomes() -> Outcome {
    let stream = gpu().stream()?;
    let mut downloads = Vec::new();
    for job in JOBS {
        downloads.push(stream.download(&output_of(job, &stream)?)?);
    }
    for (job, download) in JOBS.into_iter().zip(downloads).rev() {
        let expected = if job == GOOD {
            Ok(ONES.into())
        } else {
            Err(job)
        };
        assert_eq!(outcome(block_on(download)), expected);
    }
    Ok(())
}

/// Launches each of [`JOBS`] on one buffer, with a download on `reader` behind each.
fn download_after_each_job(writer: &Stream, reader: &Stream) -> Outcome<Vec<Download<u32>>> {
    let mut values = gpu().zeros::<u32>(1)?;
    let mut downloads = Vec::new();
    for job in JOBS {
        launch!(job_on<<<1, 1, stream = writer>>>(job, 1, &mut values))?;
        downloads.push(reader.download(&values)?);
    }
    Ok(downloads)
}

fn downloads_of_one_buffer_give_each_launchs_outcome_in_order() -> Outcome {
    let writer = gpu().stream()?;
    for reader in [writer.clone(), gpu().stream()?] {
        let downloads = download_after_each_job(&writer, &reader)?;
        let outcomes = downloads.into_iter().map(|each| outcome(each.wait()));
        let second = Ok(after_steps(&[0], &[1; 2]));
        let fifth = Ok(after_steps(&[0], &[1; 5]));
        let expected = [Err(1), second, Err(2), Err(3), fifth, Err(4)];
        assert_eq!(Vec::from_iter(outcomes), expected);
    }
    Ok(())
}

fn downloads_of_one_buffer_give_each_failure_in_reverse() -> Outcome {
    let stream = gpu().stream()?;
    let downloads = download_after_each_job(&stream, &stream)?;
    for (job, download) in JOBS.into_iter().zip(downloads).rev() {
        // A good launch has worked on what the first one left, of which nobody knows yet.
        let expected = if job == GOOD { 1 } else { job };
        assert_eq!(outcome(download.wait()), Err(expected));
    }
    Ok(())
}

fn a_download_knows_nothing_of_later_launches() -> Outcome {
    let stream = gpu().stream()?;
    for (first, expected) in [(GOOD, Ok(ONES.into())), (1, Err(1))] {
        let mut values = output_of(first, &stream)?;
        let download = stream.download(&values)?;
        launch!(job_on<<<1, 4, stream = &stream>>>(2, 1, &mut values))?;
        await_idle(&stream)?;
        assert_eq!(outcome(download.wait()), expected);
        assert_eq!(outcome(values.to_vec()), Err(2));
    }
    Ok(())
}

fn a_download_keeps_its_marks_through_an_overwrite_or_a_read() -> Outcome {
    let stream = gpu().stream()?;
    let mut values = output_of(1, &stream)?;
    let download = stream.download(&values)?;
    values.fill(7)?;
    assert_eq!(values.to_vec()?, [7; 4]);
    assert_eq!(outcome(download.wait()), Err(1));

    let values = output_of(2, &stream)?;
    let download = stream.download(&values)?;
    assert_eq!(outcome(values.to_vec()), Err(2));
    assert_eq!(outcome(download.wait()), Err(2));
    Ok(())
}

fn a_download_clears_nothing_until_it_is_waited_for() -> Outcome {
    let stream = gpu().stream()?;
    let mut before = gpu().zeros::<u32>(4)?;
    let mut after = gpu().zeros::<u32>(4)?;
    let bad = output_of(1, &stream)?;
    let download = stream.download(&bad)?;
    await_idle(&stream)?;
    launch!(job_from<<<1, 4>>>(GOOD, &bad, &mut before))?;
    assert_eq!(outcome(download.wait()), Err(1));
    launch!(job_from<<<1, 4>>>(GOOD, &bad, &mut after))?;
    assert_eq!(after.to_vec()?, ONES);
    assert_eq!(outcome(before.to_vec()), Err(1));
    Ok(())
}

fn a_dropped_download_clears_nothing() -> Outcome {
    let stream = gpu().stream()?;
    let read = output_of(1, &stream)?;
    let downloaded = output_of(2, &stream)?;
    let unread = output_of(3, &stream)?;
    drop(stream.download(&read)?);
    drop(stream.download(&downloaded)?.into_future());
    let download = stream.download(&unread)?;
    await_idle(&stream)?;
    drop(download);
    assert_eq!(outcome(stream.download(&downloaded)?.wait()), Err(2));
    assert_eq!(outcome(read.to_vec()), Err(1));
    assert_eq!(all_failures(|| stream.synchronize()), [3]);
    Ok(())
}
