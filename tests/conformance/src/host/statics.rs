//! The host's reads and writes of device statics, and the order of the launches that share one.

use host_kernels::jobs::{
    FIRST, SECOND, job_from_first, job_from_private, job_on_both_statics, job_on_private,
    job_on_second,
};
use host_kernels::statics::*;
use rockernel::{Buffer, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{Gate, after_steps, delay};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        statics_start_with_their_initial_values,
        kernels_and_the_host_see_each_others_writes,
        reads_and_writes_are_ordered_against_every_stream,
        a_launch_that_reads_a_static_waits_for_its_writer,
        a_launch_that_writes_a_static_waits_for_its_readers_and_writers,
        a_replay_is_ordered_by_its_statics,
        a_private_static_orders_launches_too,
        readers_of_a_static_do_not_wait_for_each_other,
        launches_with_different_statics_do_not_wait_for_each_other,
        a_statics_address_is_where_its_value_is,
        a_function_pointer_is_registered_as_a_callback,
        a_pointer_is_patched_to_another_modules_memory,
    ]
}

fn statics_start_with_their_initial_values() -> Outcome {
    assert_eq!(PRIMES.read(&gpu())?, [2, 3, 5]);
    assert_eq!(ZEROS.read(&gpu())?, [0; 40]);
    Ok(())
}

fn kernels_and_the_host_see_each_others_writes() -> Outcome {
    let (gpu, mut out) = (gpu(), gpu().zeros::<f32>(4)?);
    launch!(draw_line<<<1, 64>>>(&mut out))?;
    assert_eq!(out.to_vec()?, [1.0, 3.5, 6.5, 7.0]);

    let line = Line {
        slope: -1.0,
        intercept: 10.0,
    };
    LINE.write(&gpu, line)?;
    VISITS.write(&gpu, VISITS.read(&gpu)? * 100)?;
    launch!(draw_line<<<1, 64>>>(&mut out))?;
    assert_eq!((LINE.read(&gpu)?, VISITS.read(&gpu)?), (line, 404));
    assert_eq!(out.to_vec()?, [20.0, 29.0, 48.0, 17.0]);
    Ok(())
}

fn reads_and_writes_are_ordered_against_every_stream() -> Outcome {
    let (gpu, stream) = (gpu(), gpu().stream()?);
    let graph = gpu.capture(|stream| launch!(step_state<<<1, 1, stream = stream>>>(3)))?;
    delay(&stream)?;
    launch!(step_state<<<1, 1, stream = &stream>>>(1))?;
    STATE.write(&gpu, 7)?;
    launch!(step_state<<<1, 1, stream = &stream>>>(2))?;
    delay(&stream)?;
    graph.launch_on(&stream)?;
    assert_eq!([STATE.read(&gpu)?], *after_steps(&[7], &[2, 3]));
    Ok(())
}

/// Two streams whose first launch, which may wait, is behind them. `FIRST` is zero.
fn two_streams() -> Outcome<[Stream; 2]> {
    let streams = [gpu().stream()?, gpu().stream()?];
    for stream in &streams {
        launch!(job_on_both_statics<<<1, 1, stream = stream>>>(0, 0))?;
        launch!(job_from_first<<<1, 1, stream = stream>>>(0, &mut gpu().zeros(1)?))?;
    }
    gpu().synchronize()?;
    Ok(streams)
}

fn a_launch_that_reads_a_static_waits_for_its_writer() -> Outcome {
    let [writer, reader] = two_streams()?;
    let mut seen = gpu().zeros::<u32>(1)?;
    let gate = Gate::on(&writer)?;
    launch!(job_on_both_statics<<<1, 1, stream = &writer>>>(0, 7))?;
    launch!(job_from_first<<<1, 1, stream = &reader>>>(0, &mut seen))?;
    gate.assert_holds(&reader);
    assert_eq!(seen.to_vec()?, [7]);
    Ok(())
}

fn a_launch_that_writes_a_static_waits_for_its_readers_and_writers() -> Outcome {
    let [early, late] = two_streams()?;
    let mut seen = gpu().zeros::<u32>(1)?;
    let by = gpu().upload(&[3])?;
    let gate = Gate::on(&early)?;
    launch!(job_from_first<<<1, 1, stream = &early>>>(0, &mut seen))?;
    launch!(job_on_both_statics<<<1, 1, stream = &late>>>(0, 7))?;
    gate.assert_holds(&late);
    assert_eq!(seen.to_vec()?, [0]);

    let gate = Gate::on(&early)?;
    launch!(job_on_both_statics<<<1, 1, stream = &early>>>(0, 8))?;
    launch!(job_on_second<<<1, 1, stream = &late>>>(0, &by))?;
    gate.assert_holds(&late);
    assert_eq!([SECOND.read(&gpu())?], *after_steps(&[8], &[3]));
    Ok(())
}

fn a_replay_is_ordered_by_its_statics() -> Outcome {
    let [early, late] = two_streams()?;
    let mut seen = gpu().zeros::<u32>(1)?;
    let writes =
        gpu().capture(|stream| launch!(job_on_both_statics<<<1, 1, stream = stream>>>(0, 7)))?;
    let reads =
        gpu().capture(|stream| launch!(job_from_first<<<1, 1, stream = stream>>>(0, &mut seen)))?;
    let gate = Gate::on(&early)?;
    writes.launch_on(&early)?;
    reads.launch_on(&late)?;
    launch!(job_on_both_statics<<<1, 1>>>(0, 8))?;
    reads.launch_on(&late)?;
    gate.assert_holds(&late);
    assert_eq!(seen.to_vec()?, after_steps(&[0], &[7, 8]));
    Ok(())
}

fn a_private_static_orders_launches_too() -> Outcome {
    let [writer, reader] = two_streams()?;
    let mut seen = gpu().zeros::<u32>(1)?;
    let gate = Gate::on(&writer)?;
    launch!(job_on_private<<<1, 1, stream = &writer>>>(0, 7))?;
    launch!(job_from_private<<<1, 1, stream = &reader>>>(0, &mut seen))?;
    gate.assert_holds(&reader);
    assert_eq!(seen.to_vec()?, [7]);
    Ok(())
}

fn readers_of_a_static_do_not_wait_for_each_other() -> Outcome {
    let [held, free] = two_streams()?;
    let mut late = gpu().zeros::<u32>(1)?;
    let mut early = gpu().zeros::<u32>(1)?;
    FIRST.write(&gpu(), 7)?;
    gpu().synchronize()?;
    let gate = Gate::on(&held)?;
    launch!(job_from_first<<<1, 1, stream = &held>>>(0, &mut late))?;
    launch!(job_from_first<<<1, 1, stream = &free>>>(0, &mut early))?;
    assert_eq!(early.to_vec()?, [7]);
    gate.open();
    assert_eq!(late.to_vec()?, [7]);
    Ok(())
}

fn launches_with_different_statics_do_not_wait_for_each_other() -> Outcome {
    let (held, free, mut out) = (gpu().stream()?, gpu().stream()?, gpu().zeros::<u32>(4)?);
    for stream in [&held, &free] {
        launch!(look_up<<<1, 64, stream = stream>>>(&mut out))?;
    }
    gpu().synchronize()?;
    let gate = Gate::on(&held)?;
    launch!(step_state<<<1, 1, stream = &held>>>(1))?;
    launch!(look_up<<<1, 64, stream = &free>>>(&mut out))?;
    launch!(job_on_both_statics<<<1, 1, stream = &free>>>(0, 1))?;
    free.synchronize()?;
    gate.open();
    Ok(held.synchronize()?)
}

fn a_statics_address_is_where_its_value_is() -> Outcome {
    let gpu = gpu();
    // SAFETY: the static is three `u16`s of this device's, which nothing writes.
    let primes = unsafe { Buffer::from_raw_parts(&gpu, PRIMES.address(&gpu)?.cast::<u16>(), 3) }?;
    assert_eq!(primes.to_vec()?, [2, 3, 5]);
    Ok(())
}

fn a_function_pointer_is_registered_as_a_callback() -> Outcome {
    let (gpu, mut out) = (gpu(), gpu().zeros::<u32>(4)?);
    let cases = [
        (SQUARE.read(&gpu)?, [0, 1, 4, 9]),
        (INVERT.read(&gpu)?, [!0, !1, !2, !3]),
        (0, [0, 1, 2, 3]),
    ];
    for (address, expected) in cases {
        // SAFETY: it is `None`, or a function of this type in the same module.
        unsafe { ON_LOAD.write_pointer(&gpu, address) }?;
        launch!(load_indices<<<1, 64>>>(&mut out))?;
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}

fn a_pointer_is_patched_to_another_modules_memory() -> Outcome {
    let (gpu, module, mut out) = (gpu(), super::foreign::load()?, gpu().zeros::<u32>(4)?);
    let original = TABLE.read(&gpu)?;
    for (address, expected) in [
        (module.address("table")?.addr() as u64, [10, 20, 30, 40]),
        (original, [1, 2, 3, 4]),
    ] {
        // SAFETY: each is four `u32`s that nothing writes, and the module outlives its turn.
        unsafe { TABLE.write_pointer(&gpu, address) }?;
        launch!(look_up<<<1, 64>>>(&mut out))?;
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}
