//! Which wait gets the panic of which replay of a graph.

use host_kernels::steps::refuse_or_release;
use rockernel::{Buffer, Download, Graph, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{assert_error, await_idle};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        each_replays_panic_goes_to_its_own_wait,
        a_replays_panic_stays_on_its_stream,
        a_panic_in_a_long_queue_of_replays_is_never_late,
    ]
}

/// What a replay that does not panic leaves.
const RELEASED: [u32; 2] = [1, 128];

/// A graph that panics unless its input is zero.
struct Picky {
    graph: Graph,
    input: Buffer<u32>,
    output: Buffer<u32>,
}

impl Picky {
    fn new() -> rockernel::Result<Self> {
        let (input, mut output) = (gpu().zeros(1)?, gpu().zeros(2)?);
        let graph = gpu().capture(|stream| {
            stream.fill(&mut output, 0)?;
            launch!(refuse_or_release<<<1, 256, stream = stream>>>(&input, &mut output))
        })?;
        Ok(Self {
            graph,
            input,
            output,
        })
    }

    fn replay(&mut self, stream: &Stream, input: u32) -> rockernel::Result<()> {
        stream.fill(&mut self.input, input)?;
        self.graph.launch_on(stream)
    }

    /// Replays it for each input, and returns once all have ended, with none waited for.
    fn run(&mut self, inputs: &[u32]) -> rockernel::Result<Vec<Download<u32>>> {
        let stream = gpu().stream()?;
        let replay = |&input| {
            self.replay(&stream, input)?;
            stream.download(&self.output)
        };
        let outputs = inputs.iter().map(replay).collect();
        await_idle(&stream).and(outputs)
    }

    fn assert_exact(&mut self, inputs: &[u32]) -> Outcome {
        for (&input, output) in inputs.iter().zip(self.run(inputs)?) {
            match input {
                0 => assert_eq!(output.wait()?, RELEASED),
                _ => assert_error!(output.wait(), Panic, &format!("refused {input}")),
            }
        }
        Ok(gpu().synchronize()?)
    }
}

fn each_replays_panic_goes_to_its_own_wait() -> Outcome {
    let mut picky = Picky::new()?;
    picky.assert_exact(&[0, 7000, 0, 0, 8, 9, 0])?;
    picky.assert_exact(&[5])?;
    picky.assert_exact(&[0])?;
    picky.assert_exact(&Vec::from_iter((0..16).map(|i| i % 3)))
}

fn a_replays_panic_stays_on_its_stream() -> Outcome {
    let (mut picky, good, bad) = (Picky::new()?, gpu().stream()?, gpu().stream()?);
    picky.replay(&good, 0)?;
    picky.replay(&bad, 3)?;
    await_idle(&bad)?;
    // This looks for the failures of dropped streams and graphs.
    drop((bad, picky));
    gpu().trim()?;
    good.synchronize()?;
    assert_error!(gpu().synchronize(), Panic, "refused 3");
    Ok(gpu().synchronize()?)
}

fn a_panic_in_a_long_queue_of_replays_is_never_late() -> Outcome {
    let (mut picky, mut inputs) = (Picky::new()?, [0; 100]);
    inputs[50] = 4;
    let outputs = picky.run(&inputs)?.into_iter().map(Download::wait);
    let failed = Vec::from_iter((0..).zip(outputs).filter(|(_, output)| output.is_err()));
    assert!(matches!(failed[..], [(15..=50, _)]), "{failed:?}");
    picky.assert_exact(&[0, 6, 0])?;
    picky.assert_exact(&[1; 16])
}
