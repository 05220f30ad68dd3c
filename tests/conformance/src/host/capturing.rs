//! Work that a capture's closure submits to another stream, which runs once and not at each replay.

use host_kernels::jobs::{FIRST, job_from_first, job_on_both_statics};
use host_kernels::steps::{step, step_by};
use rockernel::{Buffer, Graph, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{after_steps, assert_error, elsewhere};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        uncaptured_work_that_conflicts_with_the_graph_is_refused,
        an_uncaptured_overwrite_of_an_input_is_allowed_only_beforehand,
        uncaptured_work_that_does_not_conflict_is_allowed,
        uncaptured_zeros_that_the_graph_changes_are_refused,
        a_closure_that_gives_its_stream_none_of_its_work_is_refused,
        an_uncaptured_conflict_over_a_static_is_refused,
        the_closure_may_make_the_graphs_inputs_and_outputs,
    ]
}

/// The graph steps the first half of `output` by `input`, and has nothing to do with `other`.
struct Buffers {
    input: Buffer<u32>,
    output: Buffer<u32>,
    other: Buffer<u32>,
}

type Uncaptured = fn(&mut Buffers) -> rockernel::Result<()>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum When {
    Before,
    After,
}

impl Buffers {
    fn new() -> rockernel::Result<Self> {
        Ok(Self {
            input: gpu().upload(&[1, 1])?,
            output: gpu().zeros(4)?,
            other: gpu().zeros(2)?,
        })
    }

    fn step(&mut self, stream: &Stream) -> rockernel::Result<()> {
        launch!(step_by<<<1, 2, stream = stream>>>(&self.input, &mut self.output.view_mut(..2)?))
    }

    fn capture_with(&mut self, uncaptured: Uncaptured, when: When) -> rockernel::Result<Graph> {
        gpu().capture(|stream| match when {
            When::Before => uncaptured(self).and_then(|()| self.step(stream)),
            When::After => self.step(stream).and_then(|()| uncaptured(self)),
        })
    }
}

fn uncaptured_work_that_conflicts_with_the_graph_is_refused() -> Outcome {
    let conflicts: [Uncaptured; 10] = [
        |all| all.output.fill(0),
        |all| all.output.view_mut(1..3)?.fill(0),
        |all| all.output.copy_from_slice(&[0; 4]),
        |all| gpu().stream()?.fill(&mut all.output, 0),
        |all| all.output.view_mut(..2)?.copy_from(&all.other),
        |all| all.other.copy_from(&all.output.view(..2)?),
        |all| all.input.copy_from(&all.other),
        |all| launch!(step<<<1, 2>>>(1, &mut all.input)),
        |all| launch!(step<<<1, 2>>>(1, &mut all.output)),
        |all| launch!(step_by<<<1, 2>>>(&all.output, &mut all.other)),
    ];
    for (case, conflict) in conflicts.into_iter().enumerate() {
        for when in [When::Before, When::After] {
            let mut buffers = Buffers::new()?;
            let graph = buffers.capture_with(conflict, when);
            assert!(graph.is_err(), "case {case}, {when:?}");
            assert_error!(graph, Unsupported, "not captured");
            // The refusal leaves nothing behind that would refuse the next capture.
            buffers.capture_with(|_| Ok(()), when)?.launch()?;
        }
    }

    let mut buffers = Buffers::new()?;
    let inner = buffers.capture_with(|_| Ok(()), When::Before)?;
    let outer = gpu().capture(|stream| inner.launch().and_then(|()| buffers.step(stream)));
    assert_error!(outer, Unsupported, "not captured");
    Ok(())
}

fn an_uncaptured_overwrite_of_an_input_is_allowed_only_beforehand() -> Outcome {
    let overwrites: [Uncaptured; 2] = [
        |all| all.input.fill(5),
        |all| all.input.copy_from_slice(&[5, 5]),
    ];
    for overwrite in overwrites {
        let mut buffers = Buffers::new()?;
        let graph = buffers.capture_with(overwrite, When::Before)?;
        graph.launch()?;
        graph.launch()?;
        let stepped = buffers.output.view(..2)?.to_vec()?;
        assert_eq!(stepped, after_steps(&[0; 2], &[5, 5]));

        let late = buffers.capture_with(overwrite, When::After);
        assert_error!(late, Unsupported, "not captured");
    }
    Ok(())
}

fn uncaptured_work_that_does_not_conflict_is_allowed() -> Outcome {
    let harmless: [Uncaptured; 7] = [
        |all| all.other.fill(9),
        |all| all.output.view_mut(2..)?.fill(9),
        |all| all.other.copy_from(&all.input),
        |all| launch!(step_by<<<1, 2>>>(&all.input, &mut all.output.view_mut(2..)?)),
        |all| all.output.to_vec().map(drop),
        |all| gpu().stream()?.download(&all.output)?.wait().map(drop),
        |all| elsewhere(|| all.output.fill(0)),
    ];
    for (case, work) in harmless.into_iter().enumerate() {
        for when in [When::Before, When::After] {
            let mut buffers = Buffers::new()?;
            let graph = buffers.capture_with(work, when);
            let graph = graph.map_err(|error| format!("case {case}, {when:?}: {error}"))?;
            graph.launch()?;
            assert_eq!(buffers.output.view(..2)?.to_vec()?, [1, 1]);
        }
    }
    Ok(())
}

/// Each replay would go on from the last one's sums.
fn uncaptured_zeros_that_the_graph_changes_are_refused() -> Outcome {
    let graph = gpu().capture(|stream| {
        let mut sums = gpu().zeros::<u32>(2)?;
        launch!(step<<<1, 2, stream = stream>>>(1, &mut sums))
    });
    assert_error!(graph, Unsupported, "not captured");
    Ok(())
}

fn a_closure_that_gives_its_stream_none_of_its_work_is_refused() -> Outcome {
    let mut values = gpu().zeros::<u32>(2)?;
    let graph = gpu().capture(|_| launch!(step<<<1, 2>>>(1, &mut values)));
    assert_error!(graph, Unsupported, "the graph is empty");
    let graph = gpu().capture(|_| values.fill(0));
    assert_error!(graph, Unsupported, "the graph is empty");
    Ok(gpu().capture(|_| Ok(()))?.launch()?)
}

fn an_uncaptured_conflict_over_a_static_is_refused() -> Outcome {
    let mut output = gpu().zeros::<u32>(1)?;
    let graph = gpu().capture(|stream| {
        launch!(job_on_both_statics<<<1, 1>>>(0, 7))?;
        launch!(job_from_first<<<1, 1, stream = stream>>>(0, &mut output))
    });
    assert_error!(graph, Unsupported, "not captured");

    let graph = gpu().capture(|stream| {
        FIRST.write(&gpu(), 0)?;
        launch!(job_on_both_statics<<<1, 1, stream = stream>>>(0, 7))
    });
    assert_error!(graph, Unsupported, "not captured");
    Ok(())
}

fn the_closure_may_make_the_graphs_inputs_and_outputs() -> Outcome {
    let mut result = gpu().zeros::<u32>(2)?;
    let graph = gpu().capture(|stream| {
        let input = gpu().upload(&[3, 4])?;
        let mut scratch = gpu().alloc::<u32>(2)?;
        let mut sums = stream.zeros::<u32>(2)?;
        stream.copy(&mut scratch, &input)?;
        launch!(step_by<<<1, 2, stream = stream>>>(&scratch, &mut sums))?;
        stream.copy(&mut result, &sums)
    })?;
    for _ in 0..3 {
        graph.launch()?;
        assert_eq!(result.to_vec()?, [3, 4]);
    }
    Ok(())
}
