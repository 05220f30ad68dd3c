//! What a read of marked elements returns, and what it clears.

use std::thread;

use host_kernels::jobs::{job_from, job_on, job_without_output};
use rockernel::{Buffer, DefaultStreamMode, ViewMut, launch};
use test_harness::{Outcome, Test, tests};

use super::{GOOD, Job, ONES, all_failures, marks_of, outcome, output_of};
use crate::host::support::{Gate, block_on, elsewhere, in_mode};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        each_output_gives_its_own_outcome_in_any_order,
        threads_that_share_a_device_get_their_own_outcomes,
        every_kind_of_read_returns_the_failure_once,
        taking_a_vector_back_returns_the_failure,
        a_read_of_other_data_leaves_a_failure_alone,
        a_read_returns_the_oldest_failure_and_clears_the_others,
        one_read_clears_any_number_of_failures,
        a_read_clears_its_failure_from_the_whole_buffer,
        a_read_clears_its_failure_from_elements_that_are_still_being_written,
        a_read_leaves_other_buffers_marked,
        a_read_on_another_thread_returns_and_clears_too,
    ]
}

fn expected_of(job: Job) -> Result<Vec<u32>, Job> {
    if job == GOOD {
        Ok(ONES.into())
    } else {
        Err(job)
    }
}

fn each_output_gives_its_own_outcome_in_any_order() -> Outcome {
    let jobs = [GOOD, 1, GOOD, 2];
    let stream = gpu().default_stream()?;
    for order in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]] {
        let outputs = jobs.iter().map(|&job| output_of(job, &stream));
        let outputs = outputs.collect::<Result<Vec<_>, _>>()?;
        for i in order {
            assert_eq!(outcome(outputs[i].to_vec()), expected_of(jobs[i]));
        }
    }
    Ok(())
}

fn threads_that_share_a_device_get_their_own_outcomes() -> Outcome {
    fn run_jobs(thread: u32) -> rockernel::Result<()> {
        for number in 100 * thread + 1..=100 * thread + 50 {
            let job = if number % 2 == 0 { GOOD } else { number };
            let output = output_of(job, &gpu().default_stream()?)?;
            assert_eq!(outcome(output.to_vec()), expected_of(job));
        }
        Ok(())
    }
    for mode in [DefaultStreamMode::Shared, DefaultStreamMode::PerThread] {
        let ends = in_mode(mode, || {
            let threads = [0, 1, 2, 3].map(|thread| thread::spawn(move || run_jobs(thread)));
            threads.map(|thread| thread.join())
        });
        for end in ends {
            end.map_err(|_| "a thread got a wrong outcome")??;
        }
    }
    Ok(())
}

fn every_kind_of_read_returns_the_failure_once() -> Outcome {
    type Read = fn(&mut Buffer<u32>) -> rockernel::Result<Vec<u32>>;
    let reads: [Read; 9] = [
        |buffer| buffer.to_vec(),
        |buffer| buffer.view_2d(2, 2)?.to_vec(),
        |buffer| {
            let mut values = vec![0; 4];
            buffer.copy_to_slice(&mut values).map(|()| values)
        },
        |buffer| {
            let mut values = vec![0; 4];
            ViewMut::from_slice(&mut values)?.copy_from(buffer)?;
            Ok(values)
        },
        |buffer| {
            let mut values = vec![0; 4];
            let stream = gpu().stream()?;
            stream.copy(&mut ViewMut::from_slice(&mut values)?, buffer)?;
            Ok(values)
        },
        |buffer| gpu().stream()?.download(buffer)?.wait(),
        |buffer| block_on(gpu().stream()?.download(buffer)?),
        |buffer| Ok(buffer.host()?.to_vec()),
        |buffer| Ok(buffer.host_mut()?.to_vec()),
    ];
    let unrelated = output_of(99, &gpu().default_stream()?)?;
    for (job, read) in (1..).zip(reads) {
        let mut buffer = gpu().pinned::<u32>(4)?;
        assert_eq!(read(&mut buffer)?, [0; 4]);
        launch!(job_on<<<1, 4>>>(job, 1, &mut buffer))?;
        assert_eq!(outcome(read(&mut buffer)), Err(job));
        assert_eq!(read(&mut buffer)?, ONES);
    }
    assert_eq!(outcome(unrelated.to_vec()), Err(99));
    Ok(())
}

fn taking_a_vector_back_returns_the_failure() -> Outcome {
    let mut bad = gpu().register(vec![0; 4])?;
    let mut good = gpu().register(vec![0; 4])?;
    launch!(job_on<<<1, 4>>>(1, 1, &mut bad))?;
    launch!(job_on<<<1, 4>>>(GOOD, 1, &mut good))?;
    assert_eq!(good.into_vec()?, ONES);
    assert_eq!(outcome(bad.into_vec()), Err(1));
    Ok(())
}

fn a_read_of_other_data_leaves_a_failure_alone() -> Outcome {
    let stream = gpu().default_stream()?;
    launch!(job_without_output<<<1, 1>>>(1))?;
    let _bad = output_of(2, &stream)?;
    let good = output_of(GOOD, &stream)?;
    assert_eq!(good.to_vec()?, ONES);
    assert_eq!(stream.download(&good)?.wait()?, ONES);
    assert_eq!(gpu().reply_slot::<u32>()?.take()?, None);
    assert_eq!(host_kernels::statics::PRIMES.read(&gpu())?, [2, 3, 5]);
    gpu().trim()?;
    assert_eq!(all_failures(|| stream.synchronize()), [1, 2]);
    Ok(())
}

fn a_read_returns_the_oldest_failure_and_clears_the_others() -> Outcome {
    let mut values = gpu().zeros::<u32>(3)?;
    for (job, at) in [(1, 1), (2, 2), (3, 0), (4, 1)] {
        let mut element = values.view_mut(at..=at)?;
        launch!(job_on<<<1, 1, stream = &gpu().stream()?>>>(job, 1, &mut element))?;
    }
    assert_eq!(outcome(values.to_vec()), Err(1));
    assert_eq!(values.to_vec()?, [1, 32, 1]);
    assert_eq!(all_failures(|| gpu().synchronize()), [2, 3, 4]);
    Ok(())
}

fn one_read_clears_any_number_of_failures() -> Outcome {
    let stream = gpu().stream()?;
    let mut values = gpu().zeros::<u32>(200)?;
    for (job, mut part) in (1..).zip(values.chunks_mut(2)?) {
        launch!(job_on<<<1, 2, stream = &stream>>>(job, 1, &mut part))?;
    }
    // It has seen half of one failure's marks.
    drop(stream.download(&values.view(..3)?)?);
    assert!(values.to_vec().is_err());
    assert_eq!(values.to_vec()?, [1; 200]);
    assert_eq!(all_failures(|| stream.synchronize()).len(), 99);
    Ok(())
}

fn a_read_clears_its_failure_from_the_whole_buffer() -> Outcome {
    let mut values = gpu().zeros::<u32>(7)?;
    launch!(job_on<<<1, 3>>>(1, 1, &mut values.view_mut(..3)?))?;
    launch!(job_on<<<1, 3>>>(2, 1, &mut values.view_mut(3..6)?))?;
    assert_eq!(outcome(values.view(2..4)?.to_vec()), Err(1));
    assert_eq!(marks_of(&values)?, [0, 0, 0, 0, 2, 2, 0]);
    Ok(())
}

fn a_read_clears_its_failure_from_elements_that_are_still_being_written() -> Outcome {
    let [quick, slow] = [gpu().stream()?, gpu().stream()?];
    let mut values = gpu().zeros::<u32>(8)?;
    let bad = output_of(1, &quick)?;
    quick.copy(&mut values.view_mut(..4)?, &bad)?;
    let gate = Gate::on(&slow)?;
    slow.copy(&mut values.view_mut(4..)?, &bad)?;
    assert_eq!(outcome(values.view(..4)?.to_vec()), Err(1));
    gate.open();
    assert_eq!(values.to_vec()?, [1; 8]);
    Ok(())
}

fn a_read_leaves_other_buffers_marked() -> Outcome {
    let bad = output_of(1, &gpu().stream()?)?;
    let mut before = gpu().zeros::<u32>(4)?;
    let mut after = gpu().zeros::<u32>(4)?;
    launch!(job_from<<<1, 4>>>(GOOD, &bad, &mut before))?;
    assert_eq!(outcome(bad.to_vec()), Err(1));
    launch!(job_from<<<1, 4>>>(GOOD, &bad, &mut after))?;
    assert_eq!(after.to_vec()?, ONES);

    // The failure has been returned, so this neither returns nor clears it.
    gpu().synchronize()?;
    assert_eq!(outcome(before.to_vec()), Err(1));
    assert_eq!(before.to_vec()?, ONES);
    Ok(())
}

fn a_read_on_another_thread_returns_and_clears_too() -> Outcome {
    let bad = output_of(1, &gpu().default_stream()?)?;
    let read = elsewhere(|| {
        let _own = rockernel::Device::open(gpu().name())?;
        bad.to_vec()
    });
    assert_eq!(outcome(read), Err(1));
    assert_eq!(bad.to_vec()?, ONES);
    Ok(())
}
