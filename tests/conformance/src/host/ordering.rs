//! Work that shares memory runs in program order on any streams, and other work does not wait.

use host_kernels::steps::{step, step_by};
use rockernel::{Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{Gate, after_steps, ramp};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_reader_waits_for_the_writer,
        a_writer_waits_for_both_readers,
        order_carries_through_a_chain_of_buffers,
        readers_and_separate_views_do_not_wait_for_each_other,
        many_small_views_are_all_waited_for,
        a_new_stream_for_each_job_keeps_their_order,
        a_writer_waits_for_one_slow_reader_among_many,
    ]
}

/// Streams that have launched both kernels already: the first launch of each may wait.
fn streams<const N: usize>() -> Outcome<[Stream; N]> {
    let (by, mut values) = (gpu().zeros::<u32>(1)?, gpu().zeros::<u32>(1)?);
    let mut streams = Vec::new();
    for _ in 0..N {
        let stream = gpu().stream()?;
        launch!(step<<<1, 1, stream = &stream>>>(1, &mut values))?;
        launch!(step_by<<<1, 1, stream = &stream>>>(&by, &mut values))?;
        streams.push(stream);
    }
    gpu().synchronize()?;
    Ok(std::array::from_fn(|i| streams[i].clone()))
}

fn a_reader_waits_for_the_writer() -> Outcome {
    let [writer, reader] = streams()?;
    let (mut data, mut copy) = (gpu().upload(&ramp(9))?, gpu().zeros::<u32>(9)?);
    let gate = Gate::on(&writer)?;
    launch!(step<<<1, 64, stream = &writer>>>(1, &mut data))?;
    launch!(step_by<<<1, 64, stream = &reader>>>(&data, &mut copy))?;
    gate.assert_holds(&reader);
    assert_eq!(copy.to_vec()?, after_steps(&ramp(9), &[1]));
    Ok(())
}

fn a_writer_waits_for_both_readers() -> Outcome {
    let [a, b, writer] = streams()?;
    for slow in [&a, &b] {
        let mut data = gpu().upload(&ramp(9))?;
        let (mut first, mut second) = (gpu().zeros::<u32>(9)?, gpu().zeros::<u32>(9)?);
        let gate = Gate::on(slow)?;
        launch!(step_by<<<1, 64, stream = &a>>>(&data, &mut first))?;
        b.copy(&mut second, &data)?;
        writer.fill(&mut data, 0)?;
        gate.assert_holds(&writer);
        assert_eq!(
            [first.to_vec()?, second.to_vec()?, data.to_vec()?],
            [ramp(9), ramp(9), vec![0; 9]]
        );
    }
    Ok(())
}

fn order_carries_through_a_chain_of_buffers() -> Outcome {
    let [first, second, third] = streams()?;
    let (mut a, mut b, mut c) = (
        gpu().zeros::<u32>(9)?,
        gpu().zeros::<u32>(9)?,
        gpu().zeros::<u32>(9)?,
    );
    let gate = Gate::on(&first)?;
    first.fill(&mut a, 4)?;
    second.copy(&mut b, &a)?;
    third.copy(&mut c, &b)?;
    first.fill(&mut b, 5)?;
    gate.assert_holds(&third);
    assert_eq!([b.to_vec()?, c.to_vec()?], [[5; 9], [4; 9]]);
    Ok(())
}

fn readers_and_separate_views_do_not_wait_for_each_other() -> Outcome {
    let [held, free] = streams()?;
    let (data, mut out) = (gpu().upload(&ramp(4))?, gpu().zeros::<u32>(8)?);
    let (mut left, mut right) = out.split_at_mut(4)?;
    let gate = Gate::on(&held)?;
    launch!(step_by<<<1, 64, stream = &held>>>(&data, &mut left))?;
    launch!(step_by<<<1, 64, stream = &free>>>(&data, &mut right))?;
    assert_eq!(right.to_vec()?, ramp(4));
    gate.open();
    assert_eq!(out.to_vec()?, [1, 2, 3, 4, 1, 2, 3, 4]);
    Ok(())
}

/// More ranges than are tracked one by one.
fn many_small_views_are_all_waited_for() -> Outcome {
    let [writer, reader] = streams()?;
    let (mut data, mut copy) = (gpu().zeros::<u32>(100)?, gpu().zeros::<u32>(1)?);
    let gate = Gate::on(&writer)?;
    for (value, mut element) in (1..).zip(data.chunks_mut(1)?) {
        writer.fill(&mut element, value)?;
    }
    reader.copy(&mut copy, &data.view(3..4)?)?;
    gate.assert_holds(&reader);
    assert_eq!((copy.to_vec()?, data.to_vec()?), (vec![4], ramp(100)));
    Ok(())
}

fn a_new_stream_for_each_job_keeps_their_order() -> Outcome {
    let [busy] = streams()?;
    let mut values = gpu().upload(&ramp(9))?;
    let gate = Gate::on(&busy)?;
    launch!(step<<<1, 64, stream = &busy>>>(1, &mut values))?;
    for by in 2..=100 {
        launch!(step<<<1, 64, stream = &gpu().stream()?>>>(by, &mut values))?;
    }
    gate.open();
    assert_eq!(values.to_vec()?, after_steps(&ramp(9), &ramp(100)));
    Ok(())
}

fn a_writer_waits_for_one_slow_reader_among_many() -> Outcome {
    let [slow, writer] = streams()?;
    let mut input = gpu().upload(&[7u32])?;
    let mut output = gpu().zeros::<u32>(100)?;
    let gate = Gate::on(&slow)?;
    for (job, mut part) in output.chunks_mut(1)?.enumerate() {
        let stream = if job == 3 {
            slow.clone()
        } else {
            gpu().stream()?
        };
        launch!(step_by<<<1, 1, stream = &stream>>>(&input, &mut part))?;
    }
    writer.fill(&mut input, 0)?;
    gate.assert_holds(&writer);
    assert_eq!(output.to_vec()?, [7; 100]);
    Ok(())
}
