//! Makes a failing program smaller, for as long as it fails in the same way.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Failure, Kind, Module, Program, Tallies, Verdict, Worker};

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
    'smaller: loop {
        let mut candidates = candidates(&*program, &failure, &tried);
        if position >= candidates.len() {
            position = 0;
        }
        let count = candidates.len();
        candidates.rotate_left(position);
        while !candidates.is_empty() && start.elapsed() < TIME_LIMIT {
            let group: Vec<_> = candidates
                .drain(..CANDIDATES_IN_A_BUILD.min(candidates.len()))
                .collect();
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
    let modules = Vec::from_iter(modules);
    let verdicts = match like.kind {
        Kind::Wrong | Kind::Crash => {
            worker.judge(&modules, &like.devices, &mut Tallies::default())?
        }
        Kind::Build | Kind::Invalid => up_to_first_unbuilt(worker, &modules, &like.devices)?,
    };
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

/// The verdicts of the modules up to the first that does not build. None is run.
///
/// Most of them may fail, and each that is named costs several builds, so the rest get no verdict.
fn up_to_first_unbuilt(worker: &Worker, modules: &[Module], devices: &str) -> Result<Vec<Verdict>> {
    let Err(failure) = worker.build_for(modules, devices)? else {
        return Ok(vec![Ok(0); modules.len()]);
    };
    if modules.len() <= 1 {
        return Ok(vec![Err(failure)]);
    }
    let (left, right) = modules.split_at(modules.len().div_ceil(4));
    let mut verdicts = up_to_first_unbuilt(worker, left, devices)?;
    if verdicts.iter().all(Result::is_ok) {
        verdicts.extend(up_to_first_unbuilt(worker, right, devices)?);
    }
    Ok(verdicts)
}
