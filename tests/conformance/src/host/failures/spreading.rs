//! Work that reads marked elements marks what it writes, and no other work does.

use host_kernels::jobs::*;
use rockernel::{Arg, Launch, MemoryKind, launch};
use test_harness::{Outcome, Test, tests};

use super::{GOOD, ONES, marks_of, outcome, output_of};
use crate::host::foreign;
use crate::host::support::{Gate, after_steps, await_idle, buffer_in, delay, peer};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        marks_pass_through_statics,
        marks_pass_through_a_private_static,
        marks_spread_through_launches_and_copies_on_any_stream,
        marks_spread_from_one_output_of_a_launch_to_its_others,
        marks_spread_within_a_buffer,
        marks_spread_to_another_device,
        marks_pass_through_temporaries_that_are_dropped_in_flight,
        the_order_of_a_stream_spreads_no_marks,
        marks_spread_through_a_librarys_work,
        marks_spread_through_a_foreign_kernel,
    ]
}

fn marks_pass_through_statics() -> Outcome {
    let gpu = gpu();
    let mut from_first = gpu.zeros::<u32>(1)?;
    let mut from_second = gpu.zeros::<u32>(1)?;
    FIRST.write(&gpu, 0)?;
    SECOND.write(&gpu, 5)?;
    let bad = output_of(1, &gpu.stream()?)?;
    launch!(job_on_first<<<1, 1, stream = &gpu.stream()?>>>(GOOD, &bad.view(..1)?))?;
    launch!(job_from_first<<<1, 1>>>(GOOD, &mut from_first))?;
    launch!(job_from_second<<<1, 1>>>(GOOD, &mut from_second))?;
    assert_eq!(from_second.to_vec()?, [5]);
    assert_eq!(outcome(from_first.to_vec()), Err(1));
    assert_eq!(outcome(FIRST.read(&gpu)), Err(1));
    assert_eq!(FIRST.read(&gpu)?, 1);
    Ok(())
}

fn marks_pass_through_a_private_static() -> Outcome {
    let stream = gpu().stream()?;
    let mut seen = gpu().zeros::<u32>(1)?;
    launch!(job_on_private<<<1, 1, stream = &stream>>>(1, 5))?;
    launch!(job_from_private<<<1, 1>>>(GOOD, &mut seen))?;
    assert_eq!(outcome(seen.to_vec()), Err(1));

    // The host cannot overwrite this static, so its mark must not outlast the handled failure.
    gpu().synchronize()?;
    seen.fill(0)?;
    launch!(job_on_private<<<1, 1, stream = &stream>>>(GOOD, 6))?;
    launch!(job_from_private<<<1, 1>>>(GOOD, &mut seen))?;
    assert_eq!(seen.to_vec()?, [6]);
    Ok(())
}

fn marks_spread_through_launches_and_copies_on_any_stream() -> Outcome {
    for has_ended in [false, true] {
        let [first, second, third] = [gpu().stream()?, gpu().stream()?, gpu().stream()?];
        let mut input = gpu().zeros::<u32>(4)?;
        let mut pinned = buffer_in(MemoryKind::Pinned, &[0; 4])?;
        let mut output = gpu().zeros::<u32>(6)?;
        delay(&first)?;
        launch!(job_on<<<1, 1, stream = &first>>>(1, 1, &mut input.view_mut(3..)?))?;
        if has_ended {
            await_idle(&first)?;
        }
        second.copy(&mut pinned, &input)?;
        let mut middle = output.view_mut(2..4)?;
        launch!(job_from<<<1, 2, stream = &third>>>(GOOD, &pinned.view(..2)?, &mut middle))?;
        assert_eq!(marks_of(&output)?, [0, 0, 1, 1, 0, 0]);
        assert_eq!(marks_of(&pinned)?, [1; 4]);
        assert_eq!(marks_of(&input)?, [0, 0, 0, 1]);
    }
    Ok(())
}

fn marks_spread_from_one_output_of_a_launch_to_its_others() -> Outcome {
    let mut first = gpu().zeros::<u32>(3)?;
    let mut second = gpu().zeros::<u32>(2)?;
    launch!(job_on<<<1, 1>>>(1, 1, &mut first.view_mut(..1)?))?;
    launch!(job_on_both<<<1, 2>>>(GOOD, &mut first.view_mut(..2)?, &mut second))?;
    assert_eq!(marks_of(&first)?, [1, 1, 0]);
    assert_eq!(marks_of(&second)?, [1, 1]);
    Ok(())
}

fn marks_spread_within_a_buffer() -> Outcome {
    let mut values = gpu().zeros::<u32>(6)?;
    launch!(job_on<<<1, 2>>>(1, 1, &mut values.view_mut(..2)?))?;
    values.copy_within(..2, 4)?;
    values.copy_within(2..3, 0)?;
    assert_eq!(marks_of(&values)?, [0, 1, 0, 0, 1, 1]);
    Ok(())
}

fn marks_spread_to_another_device() -> Outcome {
    let peer = peer()?;
    let stream = gpu().stream()?;
    let mut bad = peer.zeros::<u32>(4)?;
    let mut good = peer.zeros::<u32>(4)?;
    let mut derived = peer.zeros::<u32>(4)?;
    delay(&stream)?;
    bad.copy_from(&output_of(1, &stream)?)?;
    good.copy_from(&output_of(GOOD, &stream)?)?;
    launch!(job_from<<<1, 4>>>(GOOD, &bad, &mut derived))?;
    assert_eq!(good.to_vec()?, ONES);
    assert_eq!(outcome(derived.to_vec()), Err(1));
    assert_eq!(outcome(bad.to_vec()), Err(1));
    assert_eq!(bad.to_vec()?, ONES);
    Ok(peer.synchronize()?)
}

fn marks_pass_through_temporaries_that_are_dropped_in_flight() -> Outcome {
    let stream = gpu().stream()?;
    output_of(GOOD, &stream)?.to_vec()?;
    let gate = Gate::on(&stream)?;
    let mut results = Vec::new();
    for job in [GOOD, 1, GOOD, 2] {
        let mut last = output_of(job, &stream)?;
        for _ in 0..20 {
            let mut next = stream.zeros::<u32>(4)?;
            launch!(job_from<<<1, 4, stream = &stream>>>(GOOD, &last, &mut next))?;
            last = next;
        }
        results.push(last);
    }
    drop(gate);
    let outcomes = Vec::from_iter(results.iter().map(|result| outcome(result.to_vec())));
    assert_eq!(outcomes, [Ok(ONES.into()), Err(1), Ok(ONES.into()), Err(2)]);
    Ok(())
}

fn the_order_of_a_stream_spreads_no_marks() -> Outcome {
    let failing = gpu().stream()?;
    let follower = gpu().stream()?;
    let mut input = gpu().zeros::<u32>(4)?;
    let mut bad = gpu().zeros::<u32>(4)?;
    let mut copy = gpu().zeros::<u32>(4)?;
    delay(&failing)?;
    launch!(job_from<<<1, 4, stream = &failing>>>(1, &input, &mut bad))?;
    // This waits for the failed launch, which read what it writes.
    launch!(job_on<<<1, 4, stream = &follower>>>(GOOD, 2, &mut input))?;
    follower.wait_for(&failing.record()?)?;
    launch!(job_on<<<1, 4, stream = &failing>>>(GOOD, 3, &mut input))?;
    follower.copy(&mut copy, &input)?;
    assert_eq!(copy.to_vec()?, after_steps(&[0; 4], &[2, 3]));
    assert_eq!(outcome(bad.to_vec()), Err(1));
    Ok(())
}

fn marks_spread_through_a_librarys_work() -> Outcome {
    let stream = gpu().stream()?;
    let bad = output_of(1, &stream)?;
    let mut derived = gpu().zeros::<u32>(4)?;
    stream
        .external()
        .reads(&bad)
        .writes(&mut derived)
        .run(|_| ())?;
    assert_eq!(outcome(derived.to_vec()), Err(1));

    // Nothing says that it overwrites all that it may write.
    let mut written = output_of(2, &stream)?;
    stream.external().writes(&mut written).run(|_| ())?;
    assert_eq!(outcome(written.to_vec()), Err(2));
    Ok(())
}

fn marks_spread_through_a_foreign_kernel() -> Outcome {
    let kernel = foreign::load()?.kernel("reverse")?;
    let mut from = gpu().zeros::<u32>(64)?;
    let mut to = gpu().zeros::<u32>(64)?;
    launch!(job_on<<<1, 64>>>(1, 1, &mut from))?;
    let arguments = [Arg::reads(&from), Arg::writes(&mut to)];
    // SAFETY: each array has the 64 elements that the kernel uses.
    unsafe { kernel.launch(Launch::new(1, 64).shared(256), &arguments) }?;
    drop(arguments);
    assert_eq!(outcome(to.to_vec()), Err(1));
    Ok(())
}
