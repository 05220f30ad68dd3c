//! Copies and computes at once: the data goes through the GPU in chunks, which take turns on three streams.

use std::time::{Duration, Instant};

use example_kernels::overlap::{scramble, scrambled};
use example_support::is_emulated;
use rockernel::{Buffer, Device, Result, Stream, launch};

const CHUNKS: usize = 12;

/// Uploads, scrambles and downloads each chunk. Chunks share no memory, so the streams never wait for
/// each other.
fn process(
    streams: &[Stream],
    rounds: u32,
    input: &Buffer<u32>,
    output: &mut Buffer<u32>,
) -> Result<Duration> {
    let (size, start) = (input.len().div_ceil(CHUNKS), Instant::now());
    let chunks = input.chunks(size)?.zip(output.chunks_mut(size)?);
    for ((input, mut output), stream) in chunks.zip(streams.iter().cycle()) {
        // The pool hands this stream the memory of its previous chunk, without a wait.
        let mut values = stream.alloc(input.len())?;
        stream.copy(&mut values, &input)?;
        launch!(scramble<<<values.len().div_ceil(256), 256, stream = stream>>>(rounds, &mut values))?;
        stream.copy(&mut output, &values)?;
    }
    streams.iter().try_for_each(Stream::synchronize)?;
    Ok(start.elapsed())
}

fn main() -> Result<()> {
    let gpu = Device::auto()?;
    let (len, rounds) = if is_emulated(&gpu) {
        (1 << 16, 20)
    } else {
        (1 << 24, 400)
    };
    // Only copies of pinned memory run while the host goes on.
    let (mut input, mut output) = (gpu.pinned::<u32>(len)?, gpu.pinned::<u32>(len)?);
    for (value, i) in input.host_mut()?.iter_mut().zip(1..) {
        *value = i;
    }
    let streams = [gpu.stream()?, gpu.stream()?, gpu.stream()?];
    // This loads the kernel and fills the pool.
    process(&streams, 0, &input, &mut output)?;

    println!("{len} values through {gpu} in {CHUNKS} chunks");
    for (title, streams) in [
        ("one stream", &streams[..1]),
        ("three streams", &streams[..]),
    ] {
        output.fill(0)?;
        gpu.synchronize()?;
        let time = process(streams, rounds, &input, &mut output)?;
        for (value, i) in output.host()?.iter().zip(1..).step_by(997) {
            assert_eq!(*value, scrambled(i, rounds));
        }
        println!("{title}: {time:.2?}");
    }
    Ok(())
}
