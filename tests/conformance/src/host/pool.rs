//! When the memory of a dropped buffer is used again, and when it is given back.

use host_kernels::steps::{step, step_by, step_often, stepped};
use rockernel::{Device, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{Gate, after_steps, assert_error, delay, elsewhere, ramp};
use crate::support::{gpu, on_emulator, on_hardware};

pub fn tests() -> Vec<Test> {
    tests![
        a_stream_reuses_its_own_memory_without_a_wait,
        idle_memory_is_used_again_by_any_stream,
        memory_in_use_is_not_handed_to_another_stream,
        a_crowded_pool_makes_streams_queue_up_for_memory,
        dropping_every_handle_in_flight_defers_the_free,
        usage_counts_buffers_and_the_pool,
        out_of_memory_trims_the_pool_before_it_fails,
    ]
}

fn a_stream_reuses_its_own_memory_without_a_wait() -> Outcome {
    let (stream, mut total) = (gpu().stream()?, gpu().zeros::<u32>(777)?);
    gpu().trim()?;
    let mut round = |by| {
        let mut part = stream.zeros::<u32>(777)?;
        launch!(step<<<1, 256, stream = &stream>>>(by, &mut part))?;
        launch!(step_by<<<1, 256, stream = &stream>>>(&part, &mut total))?;
        Outcome::Ok(part.as_ptr())
    };
    let first = round(1)?;
    let gate = Gate::on(&stream)?;
    for by in 2..=5 {
        assert_eq!(round(by)?, first);
    }
    gate.open();
    assert_eq!(total.to_vec()?, after_steps(&[0; 777], &[1, 2, 3, 4, 5]));
    Ok(())
}

fn idle_memory_is_used_again_by_any_stream() -> Outcome {
    let other = gpu().stream()?;
    gpu().trim()?;
    let first = gpu().upload(&ramp(1000))?;
    let place = first.as_ptr();
    gpu().synchronize()?;
    drop(first);
    assert!(gpu().memory_usage()?.pooled >= 4000);
    // A size that is nearly the same falls into the same class.
    let second = other.zeros::<u32>(999)?;
    assert_eq!(second.as_ptr(), place);
    assert_eq!(second.to_vec()?, [0; 999]);
    Ok(())
}

fn memory_in_use_is_not_handed_to_another_stream() -> Outcome {
    let (slow, quick) = (gpu().stream()?, gpu().stream()?);
    let (source, mut copy) = (gpu().upload(&ramp(555))?, gpu().zeros::<u32>(555)?);
    gpu().trim()?;
    let (gate, place) = (Gate::on(&slow)?, source.as_ptr());
    slow.copy(&mut copy, &source)?;
    drop(source);
    let other = quick.zeros::<u32>(555)?;
    quick.synchronize()?;
    gate.assert_while_shut(other.as_ptr() != place);
    drop(gate);
    assert_eq!(copy.to_vec()?, ramp(555));
    Ok(())
}

fn a_crowded_pool_makes_streams_queue_up_for_memory() -> Outcome {
    const PARTS: usize = 100;
    let (slow, quick) = (gpu().stream()?, gpu().stream()?);
    let mut copy = gpu().zeros::<u32>(3 * PARTS)?;
    let parts: Result<Vec<_>, _> = ramp(3 * PARTS)
        .chunks(3)
        .map(|part| gpu().upload(part))
        .collect();
    gpu().trim()?;
    let gate = Gate::on(&slow)?;
    for (mut to, from) in copy.chunks_mut(3)?.zip(parts?) {
        slow.copy(&mut to, &from)?;
    }
    let reused = quick.zeros::<u32>(3)?;
    gate.assert_holds(&quick);
    assert_eq!(
        (copy.to_vec()?, reused.to_vec()?),
        (ramp(3 * PARTS), vec![0; 3])
    );
    Ok(())
}

fn dropping_every_handle_in_flight_defers_the_free() -> Outcome {
    let rounds = if on_hardware() { 5_000_000 } else { 20_000 };
    let mut result = gpu().zeros::<u32>(1)?;
    let mut run = || {
        // A thread that opens the device has a handle of its own, which ends with it.
        elsewhere(|| {
            let device = Device::open(gpu().name())?;
            let (stream, mut buffer) = (device.stream()?, device.upload(&[1000u32; 1 << 18])?);
            launch!(step_often<<<1, 64, stream = &stream>>>(rounds, &mut buffer.view_mut(..1)?))?;
            stream.copy(&mut result, &buffer.view(..1)?)
        })?;
        let _reused = gpu().zeros::<u32>(1 << 18)?;
        result.to_vec()
    };
    gpu().trim()?;
    let before = gpu().memory_usage()?;
    assert_eq!(
        run()?,
        [(0..rounds).fold(1000, |value, _| stepped(value, value >> 7))]
    );
    gpu().synchronize()?;
    gpu().trim()?;
    let after = gpu().memory_usage()?;
    assert!(
        after.in_use < before.in_use + (1 << 20) && after.pooled == 0,
        "{before:?}, then {after:?}"
    );
    Ok(())
}

fn usage_counts_buffers_and_the_pool() -> Outcome {
    const BYTES: usize = 64 << 20;
    let (gpu, stream) = (gpu(), gpu().stream()?);
    gpu.synchronize()?;
    gpu.trim()?;
    let before = gpu.memory_usage()?;
    let mut buffer = stream.alloc::<u8>(BYTES)?;
    stream.fill(&mut buffer.view_mut(..1)?, 1)?;
    let held = gpu.memory_usage()?;
    drop(buffer);
    let dropped = gpu.memory_usage()?;
    gpu.trim()?;
    let trimmed = gpu.memory_usage()?;
    assert_eq!(
        [held.in_use, dropped.in_use],
        [before.in_use + BYTES, before.in_use]
    );
    assert_eq!([held.pooled, dropped.pooled, trimmed.pooled], [0, BYTES, 0]);
    // Other processes change what a GPU has free, and HIP can release memory late.
    if on_emulator() {
        assert!(held.free + BYTES <= before.free && dropped.free + BYTES <= trimmed.free);
    }
    Ok(())
}

fn out_of_memory_trims_the_pool_before_it_fails() -> Outcome {
    let gpu = match on_emulator() {
        true => Device::open(&format!("emu:{}:2:10MiB", gpu().properties().arch))?,
        false => gpu(),
    };
    gpu.trim()?;
    let (stream, tenth) = (gpu.stream()?, gpu.memory_usage()?.free / 10);
    let mut dropped = stream.alloc::<u8>(2 * tenth)?;
    delay(&stream)?;
    stream.fill(&mut dropped.view_mut(..1)?, 1)?;
    drop(dropped);
    assert!(gpu.memory_usage()?.pooled >= 2 * tenth);

    let most = gpu.alloc::<u8>(9 * tenth)?;
    assert_eq!(gpu.memory_usage()?.pooled, 0);
    assert_error!(
        gpu.alloc::<u8>(2 * tenth),
        OutOfMemory,
        gpu.name(),
        &(2 * tenth).to_string(),
        "free"
    );
    drop(most);
    drop(gpu.alloc::<u8>(2 * tenth)?);
    Ok(gpu.trim()?)
}
