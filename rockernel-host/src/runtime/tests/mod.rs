//! Runs the runtime over a fake back end, in many orders of its threads, which `shuttle` chooses.
//!
//! Beside what each test asserts, every run fails on:
//!
//! - a deadlock, or a lock that is taken out of order;
//! - two conflicting accesses that nothing orders, or a use of what has been freed, which the [device] finds;
//! - a failure that is lost, or that is returned or printed too often, which the [log] shows;
//! - memory, a stream, an event or a graph that is never given back.
//!
//! `ROCKERNEL_FUZZ_SEED` gives the first seed, and with `ROCKERNEL_FUZZ_SECONDS` each test goes on to further ones.

mod backend;
mod device;
mod growth;
mod host;
mod log;
mod outcomes;
mod programs;
mod scenarios;

use std::time::{Duration, Instant};

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use self::host::Host;

/// A run that takes more steps has threads that poll for each other.
const MAX_STEPS: usize = 200_000;

/// Runs `program` in so many orders under each of three schedulers, for each seed.
fn explore(orders: usize, program: fn(&Host)) {
    let first = setting("ROCKERNEL_FUZZ_SEED");
    let duration = Duration::from_secs(setting("ROCKERNEL_FUZZ_SECONDS"));
    let mut config = Config::new();
    config.max_steps = MaxSteps::FailAfter(MAX_STEPS);
    config.failure_persistence = FailurePersistence::None;
    config.silence_warnings = true;
    let run = move || Host::run(program);
    let start = Instant::now();
    for seed in first.. {
        println!("ROCKERNEL_FUZZ_SEED={seed}");
        // This one may switch threads at every step.
        Runner::new(RandomScheduler::new_from_seed(seed, orders), config.clone()).run(run);
        // These switch a few times, and so hold a thread up for long.
        for depth in [4, 16] {
            let scheduler = PctScheduler::new_from_seed(seed, depth, orders);
            Runner::new(scheduler, config.clone()).run(run);
        }
        if start.elapsed() >= duration {
            break;
        }
    }
}

fn setting(name: &str) -> u64 {
    let Ok(text) = std::env::var(name) else {
        return 0;
    };
    text.parse()
        .unwrap_or_else(|_| panic!("{name} is `{text}`, and must be a whole number"))
}

/// A number below `end`, which the seed decides.
fn below(end: usize) -> usize {
    thread_rng().gen_range(0..end)
}

fn one_of<T>(choices: &[T]) -> &T {
    &choices[below(choices.len())]
}

/// Runs `work` on so many threads, each with its index, and waits for them.
fn on_threads(count: usize, work: impl Fn(usize) + Sync) {
    let work = &work;
    shuttle::thread::scope(|scope| {
        for index in 0..count {
            scope.spawn(move || work(index));
        }
    });
}
