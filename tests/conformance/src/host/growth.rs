//! Loops that must not make memory grow.

use std::sync::mpsc;

use host_kernels::jobs::job_on;
use host_kernels::resources::sizes;
use host_kernels::steps::step;
use rockernel::{DefaultStreamMode, Device, DeviceKind, launch};
use services_kernels::heap::leak_and_fail;
use test_harness::{Outcome, Test, not_run, tests};

use super::foreign;
use super::support::{await_idle, elsewhere};
use crate::services::alone;
use crate::services::exit::UNRETURNED;
use crate::support::{gpu, on_emulator, on_hardware};

pub fn tests() -> Vec<Test> {
    tests![
        allocating_launching_and_dropping_keeps_memory_flat,
        rounds_with_unread_panics_keep_memory_flat,
        unread_panics_on_one_buffer_keep_memory_flat,
        dropped_streams_with_unread_panics_keep_memory_flat,
        ended_threads_with_unread_panics_keep_memory_flat,
        loading_and_dropping_modules_keeps_memory_flat,
        making_streams_events_and_graphs_keeps_memory_flat,
    ]
}

/// Words of the line that each measurement prints.
const MEASURED: &str = "the host has";

/// The bytes that `malloc` has handed out, to the driver too, and those of the device and the pool.
fn usage() -> Outcome<[i64; 3]> {
    // A wait would let rockernel forget what it has piled up, and a callback does not.
    let (sender, reached) = mpsc::channel();
    gpu()
        .default_stream()?
        .callback(move || _ = sender.send(()))?;
    reached.recv()?;
    // SAFETY: it has no preconditions.
    let (heap, device) = (unsafe { libc::mallinfo() }, gpu().memory_usage()?);
    let host = i64::from(heap.uordblks) + i64::from(heap.hblkhd);
    Ok([
        host,
        (device.total - device.free) as i64,
        (device.in_use + device.pooled) as i64,
    ])
}

/// Runs `rounds` rounds after a tenth as many to warm up. Memory must then be where it was.
fn assert_flat(rounds: u32, round: impl FnMut(u32) -> Outcome) -> Outcome {
    // The sanitizer, and HIP on the emulator, make a round many times slower.
    let full = on_emulator() || (on_hardware() && !is_sanitized()?);
    let rounds = if full { rounds } else { rounds / 10 };
    assert_flat_after(rounds / 10, rounds, 0, round)?;
    Ok(gpu().synchronize()?)
}

fn is_sanitized() -> Outcome<bool> {
    Ok(std::fs::read_to_string("/proc/self/maps")?.contains("libsanitizer"))
}

/// `drivers_bytes` is what the driver itself may keep of each round.
fn assert_flat_after(
    warm_up: u32,
    rounds: u32,
    drivers_bytes: u32,
    mut round: impl FnMut(u32) -> Outcome,
) -> Outcome {
    let sanitized = is_sanitized()?;
    let mut run = |rounds| {
        for number in 0..rounds {
            round(number)?;
            // compute-sanitizer keeps a record of each launch until a wait.
            if sanitized && number % 10 == 9 {
                gpu().synchronize()?;
            }
        }
        usage()
    };
    // Other processes also change what a GPU has free.
    let slack = if on_hardware() { 64 << 20 } else { 1 << 20 };
    let mut before = run(warm_up)?;
    // Queues grow once, when the host first runs far ahead, which may be after the warm-up. A leak goes on.
    for _ in 0..2 {
        let after = run(rounds)?;
        let [host, device, pool] = [0, 1, 2].map(|i| after[i] - before[i]);
        eprintln!(
            "after {rounds} rounds {MEASURED} {host} more bytes, the device {device} and the pool {pool}"
        );
        let own = host - i64::from(drivers_bytes * rounds);
        if own < 512 << 10 && device <= slack && pool < 1 << 20 {
            return Ok(());
        }
        before = after;
    }
    panic!("memory has grown in two runs of {rounds} rounds");
}

/// Runs rounds that each leave a panic unread, in a process of their own, whose exit must report them.
fn assert_flat_with_panics(
    test: &str,
    rounds: u32,
    drivers_bytes: u32,
    round: impl FnMut(u32) -> Outcome,
) -> Outcome {
    // By then, all that is kept of failures has reached its limit.
    const WARM_UP: u32 = 300;
    if is_sanitized()? {
        return not_run("compute-sanitizer needs waits, which would return the panics");
    }
    let output = alone::run(test, || {
        assert_flat_after(WARM_UP, rounds, drivers_bytes, round)
    })?;
    let [_, stderr] = alone::passed(&output);
    let reports = stderr.matches(UNRETURNED).count();
    let runs = stderr.matches(MEASURED).count() as u32;
    assert_eq!(reports, (WARM_UP + runs * rounds).min(1000) as usize);
    Ok(())
}

/// The bytes that a driver may keep for good of a stream and its thread. HIP 6.0 keeps up to 1,400, and 6.3 none.
fn kept_of_a_stream() -> u32 {
    if gpu().properties().kind == DeviceKind::Hip {
        1400
    } else {
        0
    }
}

/// As many rounds as take about a second.
fn quick_rounds() -> u32 {
    if on_emulator() || on_hardware() {
        20_000
    } else {
        2000
    }
}

fn allocating_launching_and_dropping_keeps_memory_flat() -> Outcome {
    assert_flat(100_000, |round| {
        let mut buffer = gpu().alloc(250 << (round % 4))?;
        Ok(launch!(sizes<<<1, 1>>>(&mut buffer.view_mut(..1)?))?)
    })
}

fn rounds_with_unread_panics_keep_memory_flat() -> Outcome {
    assert_flat_with_panics("rounds_with_unread_panics", quick_rounds(), 0, |round| {
        let mut buffer = gpu().zeros(250 << (round % 4))?;
        Ok(launch!(job_on<<<1, 1>>>(round + 1, 1, &mut buffer.view_mut(..1)?))?)
    })
}

/// Each failure also marks all that the later rounds write.
fn unread_panics_on_one_buffer_keep_memory_flat() -> Outcome {
    let mut state = gpu().zeros::<u32>(1)?;
    assert_flat_with_panics("unread_panics_on_one_buffer", quick_rounds(), 0, |round| {
        launch!(job_on<<<1, 1>>>(round + 1, 1, &mut state))?;
        Ok(gpu().zeros::<u32>(1)?.copy_from(&state)?)
    })
}

/// Each stream has a heap of 32 MiB, so a few that stayed would show.
fn dropped_streams_with_unread_panics_keep_memory_flat() -> Outcome {
    assert_flat_with_panics(
        "dropped_streams_with_unread",
        400,
        kept_of_a_stream(),
        |_| {
            let stream = gpu().stream()?;
            launch!(leak_and_fail<<<1, 1, stream = &stream>>>(100))?;
            Ok(await_idle(&stream)?)
        },
    )
}

fn ended_threads_with_unread_panics_keep_memory_flat() -> Outcome {
    assert_flat_with_panics(
        "ended_threads_with_unread",
        400,
        kept_of_a_stream(),
        |round| {
            gpu().set_default_stream_mode(DefaultStreamMode::PerThread);
            elsewhere(|| {
                let device = match round % 2 {
                    0 => Device::open(gpu().name())?,
                    _ => gpu(),
                };
                launch!(leak_and_fail<<<1, 1>>>(100))?;
                Ok(await_idle(&device.default_stream()?)?)
            })
        },
    )
}

fn loading_and_dropping_modules_keeps_memory_flat() -> Outcome {
    assert_flat(10_000, |round| {
        let module = foreign::load()?;
        if round % 10 == 0 {
            foreign::tally(&module)?;
        }
        Ok(())
    })
}

fn making_streams_events_and_graphs_keeps_memory_flat() -> Outcome {
    if gpu().properties().kind == DeviceKind::Hip {
        return not_run("HIP 6.0 and 6.3 themselves keep about 2,000 and 700 bytes of each graph");
    }
    let mut buffer = gpu().zeros::<u32>(1)?;
    assert_flat(1500, |round| {
        let graph =
            gpu().capture(|stream| launch!(step<<<1, 1, stream = stream>>>(round, &mut buffer)))?;
        let stream = gpu().stream()?;
        graph.launch_on(&stream)?;
        Ok(stream.record()?.synchronize()?)
    })
}
