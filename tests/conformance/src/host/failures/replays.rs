//! A graph's launches fail one by one, at each replay.

use host_kernels::jobs::{job_from, job_named_by, job_on, job_without_output};
use host_kernels::steps::refuse_or_release;
use rockernel::{Buffer, Download, Graph, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::{GOOD, ONES, all_failures, marks_of, outcome, output_of};
use crate::host::support::{assert_error, await_idle, elsewhere};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        each_replays_panic_goes_to_its_own_wait,
        a_replays_panic_stays_on_its_stream,
        a_long_queue_of_replays_loses_no_panic_and_invents_none,
        a_graphs_launches_fail_one_by_one_at_each_replay,
        a_replays_steps_spread_and_clear_marks,
        a_replay_takes_the_marks_of_its_time,
        the_thread_that_replays_has_made_the_launch,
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

fn a_long_queue_of_replays_loses_no_panic_and_invents_none() -> Outcome {
    let mut picky = Picky::new()?;
    let mut inputs = [0; 100];
    inputs[50] = 4;
    picky.assert_exact(&inputs)?;
    picky.assert_exact(&Vec::from_iter(1..=70))
}

fn a_graphs_launches_fail_one_by_one_at_each_replay() -> Outcome {
    let stream = gpu().stream()?;
    let mut jobs = gpu().zeros::<u32>(3)?;
    let mut outputs = gpu().zeros::<u32>(3)?;
    let graph = gpu().capture(|stream| {
        stream.fill(&mut outputs, 0)?;
        for (job, mut output) in jobs.chunks(1)?.zip(outputs.chunks_mut(1)?) {
            launch!(job_named_by<<<1, 1, stream = stream>>>(&job, 1, &mut output))?;
        }
        Ok(())
    })?;
    for numbers in [[1, GOOD, 2], [GOOD, 3, GOOD], [GOOD; 3], [4, 5, 6]] {
        jobs.copy_from_slice(&numbers)?;
        graph.launch_on(&stream)?;
        assert_eq!(marks_of(&outputs)?, numbers);
    }

    let graph = gpu().capture(|stream| {
        launch!(job_without_output<<<1, 1, stream = stream>>>(1))?;
        launch!(job_without_output<<<1, 1, stream = stream>>>(2))
    })?;
    for _ in 0..30 {
        graph.launch_on(&stream)?;
    }
    drop(graph);
    assert_eq!(all_failures(|| stream.synchronize()), [1, 2].repeat(30));
    Ok(())
}

fn a_replays_steps_spread_and_clear_marks() -> Outcome {
    let mut derived = gpu().zeros::<u32>(4)?;
    let mut clean = gpu().zeros::<u32>(4)?;
    let graph = gpu().capture(|stream| {
        let mut scratch = output_of(1, stream)?;
        stream.copy(&mut derived, &scratch)?;
        stream.fill(&mut derived.view_mut(1..2)?, 0)?;
        stream.upload(&mut scratch, &ONES)?;
        stream.copy(&mut clean, &scratch)
    })?;
    assert_eq!(derived.to_vec()?, [0; 4]);
    for _ in 0..2 {
        graph.launch()?;
        assert_eq!(clean.to_vec()?, ONES);
        assert_eq!(marks_of(&derived)?, [1, 0, 1, 1]);
    }
    Ok(())
}

fn a_replay_takes_the_marks_of_its_time() -> Outcome {
    let mut input = output_of(1, &gpu().stream()?)?;
    let mut output = gpu().zeros::<u32>(4)?;
    let mut unrelated = gpu().zeros::<u32>(4)?;
    let graph = gpu().capture(|stream| {
        stream.fill(&mut output, 0)?;
        launch!(job_from<<<1, 4, stream = stream>>>(GOOD, &input, &mut output))?;
        stream.fill(&mut unrelated, 0)?;
        launch!(job_on<<<1, 4, stream = stream>>>(GOOD, 1, &mut unrelated))
    })?;
    assert_eq!(output.to_vec()?, [0; 4]);
    graph.launch()?;
    assert_eq!(unrelated.to_vec()?, ONES);
    assert_eq!(outcome(output.to_vec()), Err(1));

    input.fill(5)?;
    graph.launch()?;
    assert_eq!(output.to_vec()?, [5; 4]);

    launch!(job_on<<<1, 4>>>(2, 1, &mut input))?;
    graph.launch()?;
    assert_eq!(outcome(output.to_vec()), Err(2));
    Ok(())
}

fn the_thread_that_replays_has_made_the_launch() -> Outcome {
    let mut output = gpu().zeros::<u32>(4)?;
    let graph = elsewhere(|| {
        gpu().capture(|stream| launch!(job_on<<<1, 4, stream = stream>>>(1, 1, &mut output)))
    })?;
    graph.launch()?;
    assert_eq!(outcome(gpu().synchronize()), Err(1));
    assert_eq!(output.to_vec()?, ONES);

    elsewhere(|| graph.launch())?;
    assert_eq!(outcome(gpu().synchronize()), Err(1));
    assert_eq!(outcome(output.to_vec()), Err(1));
    Ok(())
}
