//! Runs jobs side by side, as far as cargo's jobserver allows, and lends them compilers.
//!
//! A build script holds one of cargo's tokens, and works with that at once. Each further thread first waits for a token
//! of its own. So all the build scripts and rustc processes of one build keep to its `--jobs` together.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use jobserver::Client;
use rockernel_compiler::{Child, Options};

use crate::error::Result;

pub(crate) struct Workers {
    /// `None` if the system has no pipe to spare. All jobs then run on one thread.
    tokens: Option<Client>,
    options: Options,
    /// The compilers that no job is using.
    idle: Mutex<Vec<Child>>,
}

impl Workers {
    /// Starts one compiler, which loads LLVM while rustc runs.
    pub(crate) fn start(options: Options) -> Result<Self> {
        Ok(Self {
            tokens: tokens(),
            idle: Mutex::new(vec![Child::start(options.clone())?]),
            options,
        })
    }

    /// Gives `work` a compiler that no other job is using.
    pub(crate) fn with_compiler<T>(&self, work: impl FnOnce(&mut Child) -> T) -> Result<T> {
        let idle = lock(&self.idle).pop();
        let mut compiler = match idle {
            Some(compiler) => compiler,
            None => Child::start(self.options.clone())?,
        };
        let result = work(&mut compiler);
        lock(&self.idle).push(compiler);
        Ok(result)
    }

    /// Gives the results in the order of the jobs. After an error no more jobs start, and it gives the first error.
    pub(crate) fn map<J: Send, R: Send>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        map(self.tokens.as_ref(), jobs, work)
    }
}

/// Cargo's jobserver. Without cargo, a new one that has a token for each other job: `NUM_JOBS`, or one for each core.
fn tokens() -> Option<Client> {
    // SAFETY: cargo opens the descriptors that it names for this process, and nothing in it closes them.
    let inherited = unsafe { Client::from_env() };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = std::env::var("NUM_JOBS")
        .ok()
        .and_then(|jobs| jobs.parse().ok());
    inherited.or_else(|| Client::new(jobs.unwrap_or(cores).saturating_sub(1)).ok())
}

/// A panic in one job ends the build anyway, and leaves these lists whole.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn map<J: Send, R: Send>(
    tokens: Option<&Client>,
    jobs: Vec<J>,
    work: impl Fn(J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let helpers = jobs.len().saturating_sub(1);
    let waiting = Mutex::new(jobs.into_iter().enumerate());
    let done = Mutex::new(Vec::new());
    let work_until_done = || {
        while let Some((index, job)) = next(&waiting) {
            let result = work(job);
            if result.is_err() {
                lock(&waiting).by_ref().for_each(drop);
            }
            lock(&done).push((index, result));
        }
    };
    std::thread::scope(|scope| {
        let (sender, granted) = mpsc::channel();
        let requests = tokens.filter(|_| helpers > 0).and_then(|tokens| {
            let sender = sender.clone();
            let on_token = move |token: io::Result<_>| drop(sender.send(token.ok()));
            tokens.clone().into_helper_thread(on_token).ok()
        });
        if let Some(requests) = &requests {
            (0..helpers).for_each(|_| requests.request_token());
            scope.spawn(|| {
                for token in granted.into_iter().map_while(|token| token) {
                    scope.spawn(|| {
                        work_until_done();
                        drop(token);
                    });
                }
            });
        }
        work_until_done();
        // This ends the thread that waits for tokens, and withdraws the requests that are still open.
        drop(sender.send(None));
        drop(requests);
    });
    let mut results = done.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Takes a job, and holds the lock no longer than that.
fn next<I: Iterator>(waiting: &Mutex<I>) -> Option<I::Item> {
    lock(waiting).next()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::error::Error;

    #[test]
    fn without_a_free_token_one_thread_does_all() -> Result<()> {
        let tokens = Client::new(0).expect("a pipe");
        let threads = map(Some(&tokens), Vec::from_iter(0..50), |_| {
            Ok(std::thread::current().id())
        })?;
        assert_eq!(
            HashSet::from_iter(threads),
            HashSet::from([std::thread::current().id()])
        );
        Ok(())
    }

    #[test]
    fn each_free_token_adds_one_thread_and_is_given_back() -> Result<()> {
        let tokens = Client::new(2).expect("a pipe");
        let all_three = Barrier::new(3);
        let running = AtomicUsize::new(0);
        let results = map(Some(&tokens), Vec::from_iter(0..30), |job| {
            let others = running.fetch_add(1, Ordering::SeqCst);
            all_three.wait();
            running.fetch_sub(1, Ordering::SeqCst);
            Ok((job, others))
        })?;
        assert!(results.iter().map(|(job, _)| *job).eq(0..30));
        assert_eq!(results.iter().map(|(_, others)| *others).max(), Some(2));
        assert_eq!(tokens.available().ok(), Some(2));
        Ok(())
    }

    #[test]
    fn no_job_starts_after_an_error() {
        let started = AtomicUsize::new(0);
        let result = map(None, Vec::from_iter(0..10), |job| {
            started.fetch_add(1, Ordering::SeqCst);
            match job {
                3 => Err(Error::NotABuildScript("three")),
                _ => Ok(()),
            }
        });
        assert!(matches!(result, Err(Error::NotABuildScript("three"))));
        assert_eq!(started.into_inner(), 4);
    }
}
