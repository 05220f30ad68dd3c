//! Runs LLVM on as many threads as cargo allows.

use std::sync::Mutex;

use crate::error::{Error, Result};

/// LLVM recurses deeply on long functions.
const COMPILER_STACK_BYTES: usize = 64 << 20;

/// Gives the results in the order of the jobs. After an error no more jobs start, and it gives the first error.
pub(crate) fn map<J: Send, R: Send>(
    jobs: Vec<J>,
    work: impl Fn(J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let allowed = std::env::var("NUM_JOBS")
        .ok()
        .and_then(|jobs| jobs.parse().ok());
    let threads = jobs.len().min(allowed.unwrap_or(1)).max(1);
    let jobs = Mutex::new(jobs.into_iter().enumerate());
    let next = || jobs.lock().ok()?.next();
    let run = |(index, job)| {
        let result = work(job);
        while result.is_err() && next().is_some() {}
        (index, result)
    };
    let mut results = Vec::new();
    std::thread::scope(|scope| {
        let spawn = |_| {
            std::thread::Builder::new()
                .stack_size(COMPILER_STACK_BYTES)
                .spawn_scoped(scope, || Vec::from_iter(std::iter::from_fn(next).map(run)))
                .map_err(Error::llvm("starting a thread"))
        };
        for worker in (0..threads).map(spawn).collect::<Result<Vec<_>>>()? {
            let done = worker.join();
            results.extend(done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        Ok::<_, Error>(())
    })?;
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
