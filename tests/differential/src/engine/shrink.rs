//! Makes a failing program smaller, for as long as it fails in the same way.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Failure, Kind, Module, Program, Tallies, Worker};

/// A build costs seconds before its first kernel, so each tries many candidates.
const CANDIDATES_IN_A_BUILD: usize = 24;

/// After this, the smallest program so far is good enough.
const TIME_LIMIT: Duration = Duration::from_secs(600);

struct Candidate {
    program: Box<dyn Program>,
    source: String,
}

/// Gives the source of the smallest program that it reaches, and how that one fails.
pub(super) fn shrink(
    worker: &Worker,
    mut program: Box<dyn Program>,
    mut failure: Failure,
) -> Result<(String, Failure)> {
    let start = Instant::now();
    let mut tried = HashSet::new();
    // The candidates before the last one that worked would mostly fail again, so they wait for their turn.
    let mut position = 0;
    // One candidate that does not build hides the verdicts of all the others.
    let at_once = match failure.kind {
        Kind::Wrong | Kind::Crash => CANDIDATES_IN_A_BUILD,
        Kind::Build | Kind::Invalid => 1,
    };
    'smaller: loop {
        let mut candidates = candidates(&*program, &failure, &tried);
        if position >= candidates.len() {
            position = 0;
        }
        let count = candidates.len();
        candidates.rotate_left(position);
        while !candidates.is_empty() && start.elapsed() < TIME_LIMIT {
            let group: Vec<_> = candidates.drain(..at_once.min(candidates.len())).collect();
            let size = group.len();
            if let Some(best) = shortest_that_fails(worker, group, &failure, &mut tried)? {
                (program, failure) = best;
                continue 'smaller;
            }
            position = (position + size) % count;
        }
        return Ok((program.source(), failure));
    }
}

/// The programs that are shorter than this one, each once, without those that are known to pass.
fn candidates(program: &dyn Program, failure: &Failure, tried: &HashSet<String>) -> Vec<Candidate> {
    let length = program.source().len();
    let mut seen = HashSet::new();
    let mut candidates = Vec::new();
    for program in program.smaller(&failure.text) {
        let source = program.source();
        if source.len() < length && !tried.contains(&source) && seen.insert(source.clone()) {
            candidates.push(Candidate { program, source });
        }
    }
    candidates
}

fn shortest_that_fails(
    worker: &Worker,
    mut group: Vec<Candidate>,
    like: &Failure,
    tried: &mut HashSet<String>,
) -> Result<Option<(Box<dyn Program>, Failure)>> {
    group.sort_by_key(|candidate| candidate.source.len());
    let modules = group.iter().enumerate().map(|(index, candidate)| Module {
        name: format!("candidate_{index}"),
        source: candidate.source.clone(),
    });
    let verdicts = worker.judge(
        &modules.collect::<Vec<_>>(),
        &like.devices,
        &mut Tallies::default(),
    )?;
    let mut best = None;
    for (candidate, verdict) in group.into_iter().zip(verdicts) {
        match verdict {
            Err(failure) if failure.kind == like.kind => {
                best.get_or_insert((candidate.program, failure));
            }
            _ => drop(tried.insert(candidate.source)),
        }
    }
    Ok(best)
}
