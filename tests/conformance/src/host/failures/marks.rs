//! Which elements a failure marks, and what overwrites the marks.

use host_kernels::jobs::*;
use rockernel::launch;
use test_harness::{Outcome, Test, tests};

use super::{GOOD, all_failures, marks_of, outcome, output_of};
use crate::host::support::{await_idle, delay};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_failure_marks_every_output_and_no_input,
        a_failure_marks_just_its_view,
        a_failure_marks_just_the_rows_of_a_2d_view,
        a_2d_reader_takes_marks_from_its_rows_only,
        many_small_views_keep_their_own_marks,
        a_failure_marks_atomics_and_replies,
        a_failure_marks_the_statics_that_it_may_write,
        an_overwrite_clears_just_its_elements,
        an_overwrite_of_rows_leaves_the_gaps_marked,
        a_refused_overwrite_clears_nothing,
        the_next_owner_of_pooled_memory_gets_no_marks,
        a_large_upload_clears_marks_and_returns_no_failure,
    ]
}

fn a_failure_marks_every_output_and_no_input() -> Outcome {
    let input = gpu().upload(&[5, 6])?;
    let mut first = gpu().zeros::<u32>(2)?;
    let mut second = gpu().zeros::<u32>(2)?;
    launch!(job_from<<<1, 2>>>(1, &input, &mut first))?;
    assert_eq!(input.to_vec()?, [5, 6]);
    assert_eq!(outcome(first.to_vec()), Err(1));

    launch!(job_on_both<<<1, 2>>>(2, &mut first, &mut second))?;
    assert_eq!(outcome(second.to_vec()), Err(2));
    assert_eq!(outcome(first.to_vec()), Err(2));
    Ok(())
}

fn a_failure_marks_just_its_view() -> Outcome {
    let mut values = gpu().zeros::<u32>(7)?;
    launch!(job_on<<<1, 2>>>(1, 1, &mut values.view_mut(1..3)?))?;
    launch!(job_on<<<1, 2>>>(GOOD, 1, &mut values.view_mut(3..5)?))?;
    launch!(job_on<<<1, 2>>>(2, 1, &mut values.view_mut(5..6)?))?;
    assert_eq!(values.view(3..5)?.to_vec()?, [1, 1]);
    assert_eq!(values.view(2..2)?.to_vec()?, []);
    assert_eq!(marks_of(&values)?, [0, 1, 1, 0, 0, 2, 0]);

    let bytes = values.cast::<u8>()?;
    assert_eq!(bytes.view(..4)?.to_vec()?, [0; 4]);
    assert_eq!(outcome(bytes.view(11..12)?.to_vec()), Err(1));
    Ok(())
}

fn a_failure_marks_just_the_rows_of_a_2d_view() -> Outcome {
    let mut values = gpu().zeros::<u32>(12)?;
    let mut image = values.view_2d_mut(4, 3)?;
    launch!(job_on_rows<<<1, [2, 2]>>>(1, 1, &mut image.view_mut(..2, ..)?))?;
    launch!(job_on_rows<<<1, [2, 2]>>>(GOOD, 2, &mut image.view_mut(2..3, ..)?))?;
    launch!(job_on_rows<<<1, [2, 2]>>>(2, 1, &mut image.view_mut(3.., 1..)?))?;
    assert_eq!(image.view(2..3, ..)?.to_vec()?, [2; 3]);
    assert_eq!(marks_of(&values)?, [1, 1, 0, 0, 1, 1, 0, 2, 1, 1, 0, 2]);
    Ok(())
}

fn a_2d_reader_takes_marks_from_its_rows_only() -> Outcome {
    let mut image = gpu().zeros_2d::<u32>(4, 3)?;
    launch!(job_on<<<1, 1>>>(1, 1, &mut image.row_mut(1)?.view_mut(3..)?))?;
    for (columns, expected) in [(0..3, Ok(vec![0])), (2..4, Err(1))] {
        let mut output = gpu().zeros::<u32>(1)?;
        launch!(job_from_rows<<<1, 1>>>(GOOD, &image.view(columns, ..)?, &mut output))?;
        assert_eq!(outcome(output.to_vec()), expected);
    }
    Ok(())
}

/// There are more ranges than the ordering tracks one by one.
fn many_small_views_keep_their_own_marks() -> Outcome {
    let streams = [gpu().stream()?, gpu().stream()?];
    let jobs = Vec::from_iter((0..150).map(|i| if i % 3 == 1 { i } else { GOOD }));
    let mut values = gpu().zeros::<u32>(jobs.len())?;
    for (i, mut part) in values.chunks_mut(1)?.enumerate() {
        launch!(job_on<<<1, 1, stream = &streams[i % 2]>>>(jobs[i], 1, &mut part))?;
    }
    for (part, job) in values.chunks(1)?.zip(jobs) {
        let expected = if job == GOOD { Ok(vec![1]) } else { Err(job) };
        assert_eq!(outcome(part.to_vec()), expected);
    }
    Ok(())
}

fn a_failure_marks_atomics_and_replies() -> Outcome {
    let value = gpu().upload(&[9])?;
    let mut counter = gpu().zeros::<u32>(1)?;
    let mut bad = gpu().reply_slot()?;
    let mut good = gpu().reply_slot()?;
    let mut derived = gpu().reply_slot()?;
    launch!(job_counting<<<1, 3>>>(1, &mut counter))?;
    launch!(job_replying<<<1, 1>>>(2, &value, &mut bad))?;
    launch!(job_replying<<<1, 1>>>(GOOD, &value, &mut good))?;
    launch!(job_replying<<<1, 1>>>(GOOD, &counter, &mut derived))?;
    assert_eq!(good.take()?, Some(9));
    assert_eq!(outcome(bad.take()), Err(2));
    assert_eq!(outcome(derived.take()), Err(1));
    assert_eq!(outcome(counter.to_vec()), Err(1));

    launch!(job_replying<<<1, 1>>>(GOOD, &counter, &mut bad))?;
    assert_eq!(bad.take()?, Some(3));
    Ok(())
}

fn a_failure_marks_the_statics_that_it_may_write() -> Outcome {
    let gpu = gpu();
    let by = gpu.upload(&[1])?;
    launch!(job_on_both_statics<<<1, 1>>>(1, 5))?;
    for cell in [&FIRST, &SECOND] {
        assert_eq!(outcome(cell.read(&gpu)), Err(1));
        assert_eq!(cell.read(&gpu)?, 5);
    }

    launch!(job_from_second<<<1, 1>>>(2, &mut gpu.zeros(1)?))?;
    launch!(job_on_first<<<1, 1>>>(3, &by))?;
    assert_eq!(SECOND.read(&gpu)?, 5);
    FIRST.write(&gpu, 6)?;
    assert_eq!(FIRST.read(&gpu)?, 6);
    assert_eq!(all_failures(|| gpu.synchronize()), [2, 3]);
    Ok(())
}

fn an_overwrite_clears_just_its_elements() -> Outcome {
    let stream = gpu().stream()?;
    let clean = gpu().upload(&[7])?;
    let mut values = gpu().zeros::<u32>(9)?;
    launch!(job_on<<<1, 9>>>(1, 1, &mut values))?;
    stream.fill(&mut values.view_mut(1..2)?, 7)?;
    stream.upload(&mut values.view_mut(3..4)?, &[7])?;
    stream.copy(&mut values.view_mut(5..6)?, &clean)?;
    values.view_mut(7..8)?.copy_from_slice(&[7])?;
    values.view_mut(8..8)?.fill(7)?;
    // Three of its four bytes are still the failed launch's.
    values.cast_mut::<u8>()?.view_mut(..1)?.fill(7)?;
    assert_eq!(marks_of(&values)?, [1, 0, 1, 0, 1, 0, 1, 0, 1]);

    values.view_mut(..4)?.copy_from(&output_of(2, &stream)?)?;
    assert_eq!(marks_of(&values)?, [2, 2, 2, 2, 1, 0, 1, 0, 1]);
    Ok(())
}

fn an_overwrite_of_rows_leaves_the_gaps_marked() -> Outcome {
    let mut values = gpu().zeros::<u32>(12)?;
    launch!(job_on<<<1, 12>>>(1, 1, &mut values))?;
    let mut cube = values.view_3d_mut(3, 2, 2)?;
    cube.view_mut(..1, .., ..)?.fill(7)?;
    cube.view_mut(2.., 1.., ..)?.copy_from_slice(&[7, 7])?;
    assert_eq!(marks_of(&values)?, [0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0]);
    Ok(())
}

fn a_refused_overwrite_clears_nothing() -> Outcome {
    let mut values = output_of(1, &gpu().stream()?)?;
    assert!(values.copy_from_slice(&[0; 5]).is_err());
    let _never_replayed = gpu().capture(|stream| stream.fill(&mut values, 0))?;
    assert_eq!(outcome(values.to_vec()), Err(1));
    Ok(())
}

fn the_next_owner_of_pooled_memory_gets_no_marks() -> Outcome {
    let stream = gpu().stream()?;
    for (job, has_ended) in [(1, false), (2, true)] {
        gpu().trim()?;
        delay(&stream)?;
        let bad = output_of(job, &stream)?;
        let place = bad.as_ptr();
        if has_ended {
            await_idle(&stream)?;
        }
        drop(bad);
        let next = stream.alloc::<u32>(4)?;
        assert_eq!(next.to_vec()?, [0; 4]);
        assert_eq!(next.as_ptr(), place);
    }
    assert_eq!(all_failures(|| stream.synchronize()), [1, 2]);
    Ok(())
}

/// An upload of this size waits for earlier work, but it is no read.
fn a_large_upload_clears_marks_and_returns_no_failure() -> Outcome {
    let values = vec![7; 5 << 20];
    let mut buffer = gpu().zeros::<u32>(values.len())?;
    launch!(job_on<<<1, 4>>>(1, 1, &mut buffer.view_mut(..4)?))?;
    buffer.copy_from_slice(&values)?;
    assert_eq!(buffer.view(..4)?.to_vec()?, [7; 4]);
    assert_eq!(all_failures(|| gpu().synchronize()), [1]);
    Ok(())
}
