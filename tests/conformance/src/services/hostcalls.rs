//! Calls to the host, and replies to it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rockernel::{Error, HostcallHandler, Stream, launch};
use services_kernels::hostcalls::*;
use test_harness::{Outcome, Test, assert_mentions, not_run, tests};

use super::{PATIENCE, panic_of, scaled};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        every_work_item_gets_its_own_answer,
        divergent_lanes_call_different_handlers,
        large_arguments_and_results_arrive,
        a_call_can_carry_nothing,
        kernels_on_several_streams_call_at_once,
        a_graph_keeps_its_handler,
        a_panicking_handler_is_an_error,
        a_handler_that_panicked_serves_the_next_launch,
        a_handler_that_waits_on_its_device_is_an_error,
        a_handler_may_drop_a_pinned_buffer,
        waves_in_a_hostcall_end_after_another_panics,
        a_wait_can_time_out_and_be_repeated,
        the_thread_and_the_closure_end_with_their_use,
        a_reply_is_one_whole_value_or_none,
    ]
}

fn hash(i: u32) -> u64 {
    (u64::from(i) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

fn hashes(count: usize) -> Vec<u64> {
    (0..count as u32).map(hash).collect()
}

/// Checks that the device still makes hostcalls, through every slot of its ring.
fn assert_still_serves() -> Outcome {
    let mut out = gpu().zeros::<u64>(600)?;
    launch!(ask<<<3, 200>>>(&gpu().hostcall_handler(hash), &mut out))?;
    assert_eq!(out.to_vec()?, hashes(600));
    Ok(())
}

fn counting<In: rockernel::Bits, Out: rockernel::Bits>(
    answer: fn(In) -> Out,
) -> (HostcallHandler<In, Out>, Arc<AtomicUsize>) {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let handler = gpu().hostcall_handler(move |argument| {
        counter.fetch_add(1, Ordering::Relaxed);
        answer(argument)
    });
    (handler, calls)
}

fn every_work_item_gets_its_own_answer() -> Outcome {
    let count = scaled(64 * 64, 1 << 20);
    let ((handler, calls), mut out) = (counting(hash), gpu().zeros::<u64>(count)?);
    launch!(ask<<<count / 1024, 1024>>>(&handler, &mut out))?;
    assert!(out.to_vec()? == hashes(count));
    assert_eq!(calls.load(Ordering::Relaxed), count);
    Ok(())
}

fn divergent_lanes_call_different_handlers() -> Outcome {
    let count = scaled(700, 100_000);
    let double = gpu().hostcall_handler(|n: u64| n * 2);
    let sum = gpu().hostcall_handler(|bytes: [u8; 3]| bytes.into_iter().map(u16::from).sum());
    let mut out = gpu().zeros::<u64>(count)?;
    launch!(ask_divergently<<<count.div_ceil(100), 100>>>(&double, &sum, &mut out))?;
    let expected = (0..count as u64).map(|i| {
        if i % 3 == 0 {
            i % 256 + 300
        } else {
            i << (i % 4)
        }
    });
    assert!(out.to_vec()?.into_iter().eq(expected));
    Ok(())
}

fn large_arguments_and_results_arrive() -> Outcome {
    fn spread(words: [u32; 130]) -> [u16; 301] {
        std::array::from_fn(|j| (words[j % 130] + j as u32) as u16)
    }
    let count = scaled(128, 8192);
    let mut out = gpu().zeros::<[u16; 301]>(count)?;
    launch!(ask_much<<<count / 64, 64>>>(&gpu().hostcall_handler(spread), &mut out))?;
    let expected = (0..count).map(|i| spread(std::array::from_fn(|j| (i * 1000 + j) as u32)));
    assert!(out.to_vec()?.into_iter().eq(expected));
    Ok(())
}

fn a_call_can_carry_nothing() -> Outcome {
    let (handler, calls) = counting(|[]: [u8; 0]| []);
    launch!(notify<<<2, 50>>>(&handler))?;
    gpu().synchronize()?;
    assert_eq!(calls.load(Ordering::Relaxed), 100);
    Ok(())
}

fn kernels_on_several_streams_call_at_once() -> Outcome {
    // The first call of all is not answered until another kernel's has arrived. No two streams are sure
    // to overlap, since HIP shares four hardware queues among them, so there are more.
    let (arrived, met) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let launch = |_| {
        let (mut first, met) = (Some(arrived.clone()), met.clone());
        let handler = gpu().hostcall_handler(move |i| {
            if let Some(arrived) = first.take()
                && arrived.fetch_add(1, Ordering::SeqCst) == 0
            {
                let start = Instant::now();
                while arrived.load(Ordering::SeqCst) < 2 && start.elapsed() < PATIENCE / 2 {
                    std::thread::sleep(Duration::from_millis(1));
                }
                met.store(arrived.load(Ordering::SeqCst), Ordering::SeqCst);
            }
            hash(i)
        });
        Ok((gpu().stream()?, handler, gpu().zeros::<u64>(1000)?))
    };
    let mut launches = (0..5).map(launch).collect::<Result<Vec<_>, Error>>()?;
    // A stream's first talking kernel allocates, which a driver may hold up until the device is idle.
    for (stream, ..) in &launches {
        launch!(notify<<<1, 1, stream = stream>>>(&gpu().hostcall_handler(|[]: [u8; 0]| [])))?;
    }
    gpu().synchronize()?;
    for (stream, handler, out) in &mut launches {
        launch!(ask<<<4, 64, stream = stream>>>(handler, out))?;
    }
    for (stream, _, out) in &launches {
        stream.synchronize_timeout(PATIENCE)?;
        assert_eq!(out.to_vec()?, hashes(1000));
    }
    assert!(
        met.load(Ordering::SeqCst) >= 2,
        "no two kernels called at once"
    );
    Ok(())
}

fn a_graph_keeps_its_handler() -> Outcome {
    let ((handler, calls), mut out) = (counting(hash), gpu().zeros::<u64>(100)?);
    let graph =
        gpu().capture(|stream| launch!(ask<<<1, 100, stream = stream>>>(&handler, &mut out)))?;
    drop(handler);
    (0..7).try_for_each(|_| graph.launch())?;
    assert_eq!(out.to_vec()?, hashes(100));
    assert_eq!(calls.load(Ordering::Relaxed), 700);
    Ok(())
}

fn a_panicking_handler_is_an_error() -> Outcome {
    // Unlike `panic!`, this does not print.
    let handler = gpu().hostcall_handler(|i: u32| {
        if i == 700 {
            std::panic::resume_unwind(Box::new("no 700"))
        } else {
            0
        }
    });
    let mut out = gpu().zeros::<u64>(2048)?;
    launch!(ask<<<8, 256>>>(&handler, &mut out))?;
    let panic = panic_of(gpu().synchronize_timeout(PATIENCE));
    assert_eq!(
        panic.message,
        "the hostcall failed: its handler panicked: no 700"
    );
    assert!(panic.file.ends_with("src/hostcalls.rs"), "{}", panic.file);
    assert_still_serves()
}

fn a_handler_that_panicked_serves_the_next_launch() -> Outcome {
    for as_graph in [false, true] {
        let calls = Arc::new(AtomicUsize::new(0));
        let counter = calls.clone();
        let handler = gpu().hostcall_handler(move |i| {
            if counter.fetch_add(1, Ordering::Relaxed) == 0 {
                std::panic::resume_unwind(Box::new("not yet"));
            }
            hash(i)
        });
        let mut refused = gpu().zeros::<u64>(256)?;
        let mut served = gpu().zeros::<u64>(100)?;
        let stream = gpu().stream()?;
        for out in [&mut refused, &mut served] {
            let mut work =
                |stream: &Stream| launch!(ask<<<4, 64, stream = stream>>>(&handler, &mut *out));
            if as_graph {
                gpu().capture(work)?.launch_on(&stream)?;
            } else {
                work(&stream)?;
            }
        }
        assert_eq!(served.to_vec()?, hashes(100));
        assert_mentions(panic_of(refused.to_vec()), &["not yet"]);
        assert_eq!(calls.load(Ordering::Relaxed), 1 + 100);
    }
    Ok(())
}

fn a_handler_that_waits_on_its_device_is_an_error() -> Outcome {
    let handler = gpu().hostcall_handler(|[]: [u8; 0]| match gpu().synchronize() {
        Ok(()) => [],
        Err(error) => std::panic::resume_unwind(Box::new(error.to_string())),
    });
    launch!(notify<<<1, 1>>>(&handler))?;
    assert_mentions(
        panic_of(gpu().synchronize_timeout(PATIENCE)),
        &["cannot use", "waiting for it"],
    );
    assert_still_serves()
}

fn a_handler_may_drop_a_pinned_buffer() -> Outcome {
    let mut pinned = Some(gpu().pinned::<u8>(1 << 20)?);
    let handler = gpu().hostcall_handler(move |i| {
        drop(pinned.take());
        hash(i)
    });
    let mut out = gpu().zeros::<u64>(10)?;
    launch!(ask<<<1, 10>>>(&handler, &mut out))?;
    gpu().synchronize_timeout(PATIENCE)?;
    assert_eq!(out.to_vec()?, hashes(10));
    Ok(())
}

fn waves_in_a_hostcall_end_after_another_panics() -> Outcome {
    launch!(ask_or_fail<<<scaled(4, 400), 256>>>(300, &gpu().hostcall_handler(hash)))?;
    assert_eq!(
        panic_of(gpu().synchronize_timeout(PATIENCE)).message,
        "between two calls"
    );
    assert_still_serves()
}

fn a_wait_can_time_out_and_be_repeated() -> Outcome {
    let (release, released) = mpsc::channel();
    let (handler, mut out) = (
        gpu().hostcall_handler(move |_| released.recv().unwrap_or(0)),
        gpu().zeros::<u64>(1)?,
    );
    launch!(ask<<<1, 1>>>(&handler, &mut out))?;
    let outcome = gpu().synchronize_timeout(Duration::from_millis(20));
    assert!(matches!(outcome, Err(Error::Timeout { .. })), "{outcome:?}");
    release.send(9)?;
    assert_eq!(out.to_vec()?, [9]);
    Ok(())
}

fn the_thread_and_the_closure_end_with_their_use() -> Outcome {
    let Ok(_) = std::fs::read_dir("/proc/self/task") else {
        return not_run("there is no list of threads");
    };
    let serving = || {
        let threads = std::fs::read_dir("/proc/self/task")
            .into_iter()
            .flatten()
            .flatten();
        threads
            .flat_map(|thread| std::fs::read_to_string(thread.path().join("comm")))
            .any(|name| name.trim() == "rockernel-serve")
    };
    let (report, reports) = mpsc::channel();
    let handler =
        gpu().hostcall_handler(move |[]: [u8; 0]| report.send(serving()).map_or([], |()| []));
    launch!(notify<<<1, 1>>>(&handler))?;
    assert!(reports.recv_timeout(PATIENCE)?);

    // Nobody has waited for the launch.
    let start = Instant::now();
    while serving() {
        assert!(start.elapsed() < PATIENCE, "the thread is still there");
        std::thread::sleep(Duration::from_millis(10));
    }
    gpu().synchronize()?;
    drop(handler);
    assert_eq!(reports.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    assert_still_serves()
}

fn a_reply_is_one_whole_value_or_none() -> Outcome {
    let haystack = gpu().upload(&Vec::from_iter((0..10_000u32).map(|i| i % 7)))?;
    let mut place = gpu().reply_slot()?;
    for needle in [3, 9, 5] {
        launch!(find<<<8, 256>>>(&haystack, needle, &mut place))?;
        let found = place.take()?;
        assert_eq!(found.is_some(), needle < 7);
        assert!(
            found.is_none_or(|all| all == [all[0]; 5] && all[0] % 7 == needle as usize),
            "{found:?}"
        );
    }
    Ok(())
}
