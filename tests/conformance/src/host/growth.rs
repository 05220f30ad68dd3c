//! Loops that must not make memory grow.

use std::sync::mpsc;

use host_kernels::resources::sizes;
use host_kernels::steps::step;
use rockernel::{DeviceKind, launch};
use test_harness::{Outcome, Test, not_run, tests};

use super::foreign;
use crate::support::{gpu, on_emulator, on_hardware};

pub fn tests() -> Vec<Test> {
    tests![
        allocating_launching_and_dropping_keeps_memory_flat,
        loading_and_dropping_modules_keeps_memory_flat,
        making_streams_events_and_graphs_keeps_memory_flat,
    ]
}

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
fn assert_flat(rounds: u32, mut round: impl FnMut(u32) -> Outcome) -> Outcome {
    // compute-sanitizer keeps a record of each launch until a wait.
    let sanitized = std::fs::read_to_string("/proc/self/maps")?.contains("libsanitizer");
    // It, and HIP on the emulator, make a round many times slower.
    let full = on_emulator() || (on_hardware() && !sanitized);
    let rounds = if full { rounds } else { rounds / 10 };
    let mut run = |rounds| {
        for number in 0..rounds {
            round(number)?;
            if sanitized && number % 10 == 9 {
                gpu().synchronize()?;
            }
        }
        usage()
    };
    let (before, after) = (run(rounds / 10)?, run(rounds)?);
    let [host, device, pool] = [0, 1, 2].map(|i| after[i] - before[i]);
    let report = format!(
        "after {rounds} rounds the host has {host} more bytes, the device {device} and the pool {pool}"
    );
    eprintln!("{report}");
    // Other processes also change what a GPU has free.
    let slack = if on_hardware() { 64 << 20 } else { 1 << 20 };
    assert!(
        host < 512 << 10 && device <= slack && pool < 1 << 20,
        "{report}"
    );
    Ok(gpu().synchronize()?)
}

fn allocating_launching_and_dropping_keeps_memory_flat() -> Outcome {
    assert_flat(100_000, |round| {
        let mut buffer = gpu().alloc(250 << (round % 4))?;
        Ok(launch!(sizes<<<1, 1>>>(&mut buffer.view_mut(..1)?))?)
    })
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
