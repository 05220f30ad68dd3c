//! Panics, printing and hostcalls on every kind of stream, launched directly and through a graph.

use std::sync::mpsc;
use std::time::Duration;

use rockernel::{CapturedOutput, DefaultStreamMode, Priority, Stream, launch};
use services_kernels::{heap::reserve, hostcalls::ask, panics::assert_not, printing::numbered};
use test_harness::{Outcome, Test, tests};

use super::support::{assert_error, await_idle, elsewhere, in_mode};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_panic_is_reported_on_every_stream,
        lines_are_printed_on_every_stream,
        hostcalls_are_served_on_every_stream,
        a_handler_may_drop_memory_that_its_own_stream_uses,
        a_handlers_destructor_may_use_its_own_stream,
        a_stream_gets_its_ring_and_heap_while_a_dropped_one_follows_it,
    ]
}

/// Submits work, and gives what its wait gave.
type Run<'a> =
    &'a dyn Fn(&mut dyn FnMut(&Stream) -> rockernel::Result<()>) -> rockernel::Result<()>;

/// Calls `test` for each kind of stream, with work run directly and then as a graph.
fn on_every_stream(test: impl Fn(Run<'_>) -> Outcome) -> Outcome {
    let (gpu, owner) = (gpu(), gpu().stream()?);
    let streams = [
        gpu.default_stream()?,
        in_mode(DefaultStreamMode::PerThread, || {
            elsewhere(|| gpu.default_stream())
        })?,
        gpu.stream_with_priority(Priority::Low)?,
        gpu.stream_with_priority(Priority::High)?,
        // SAFETY: it is dropped before its owner.
        unsafe { Stream::from_raw(&gpu, owner.as_raw()) }?,
    ];
    for stream in &streams {
        test(&|work| work(stream).and_then(|()| stream.synchronize()))?;
        test(&|work| {
            gpu.capture(work)?
                .launch_on(stream)
                .and_then(|()| stream.synchronize())
        })?;
    }
    Ok(())
}

fn a_panic_is_reported_on_every_stream() -> Outcome {
    on_every_stream(|run| {
        assert_error!(
            run(&mut |stream| launch!(assert_not<<<2, 64, stream = stream>>>(70))),
            Panic,
            "assert_not",
            "panics.rs"
        );
        Ok(run(
            &mut |stream| launch!(assert_not<<<1, 64, stream = stream>>>(70)),
        )?)
    })
}

fn lines_are_printed_on_every_stream() -> Outcome {
    on_every_stream(|run| {
        let printed = CapturedOutput::start();
        run(&mut |stream| launch!(numbered<<<1, 1, stream = stream>>>()))?;
        assert_eq!(printed.take_stdout(), "line 0 has the square 0\n");
        Ok(())
    })
}

fn hostcalls_are_served_on_every_stream() -> Outcome {
    let handler = gpu().hostcall_handler(|i: u32| u64::from(i) + 10);
    on_every_stream(|run| {
        let mut out = gpu().zeros::<u64>(3)?;
        run(&mut |stream| launch!(ask<<<1, 3, stream = stream>>>(&handler, &mut out)))?;
        assert_eq!(out.to_vec()?, [10, 11, 12]);
        Ok(())
    })
}

/// A driver's free waits for the kernel, which waits for the handler. Meanwhile this thread frees too.
fn a_handler_may_drop_memory_that_its_own_stream_uses() -> Outcome {
    let (gpu, stream, mut out) = (gpu(), gpu().stream()?, gpu().zeros::<u64>(3)?);
    let (sender, buffers) = mpsc::channel();
    let handler = gpu.hostcall_handler(move |i: u32| {
        drop(buffers.recv_timeout(Duration::from_secs(60)));
        u64::from(i)
    });
    let mut doomed = [
        gpu.pinned::<u64>(3)?,
        gpu.register(vec![0; 3])?,
        gpu.zeros(3)?,
    ];
    launch!(ask<<<1, 3, stream = &stream>>>(&handler, &mut out))?;
    doomed
        .iter_mut()
        .try_for_each(|buffer| stream.copy(buffer, &out))?;
    doomed
        .into_iter()
        .try_for_each(|buffer| sender.send(buffer))?;
    while !stream.is_idle()? {
        gpu.trim()?;
    }
    assert_eq!(out.to_vec()?, [0, 1, 2]);
    Ok(())
}

/// The closure outlives its handle, and then a launch allocates while it has the stream to itself.
fn a_handlers_destructor_may_use_its_own_stream() -> Outcome {
    struct Farewell(Stream, mpsc::Sender<rockernel::Result<Vec<u32>>>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            _ = self
                .1
                .send(self.0.zeros(2).and_then(|zeros| zeros.to_vec()));
        }
    }
    let (sender, farewells) = mpsc::channel();
    let work = std::thread::spawn(move || {
        let (stream, mut out) = (gpu().stream()?, gpu().zeros::<u64>(1)?);
        let farewell = Farewell(stream.clone(), sender);
        let handler = gpu().hostcall_handler(move |i: u32| {
            let _owned = &farewell;
            u64::from(i)
        });
        gpu().trim()?;
        launch!(ask<<<1, 1, stream = &stream>>>(&handler, &mut out))?;
        drop(handler);
        await_idle(&stream)?;
        launch!(reserve<<<1, 1, stream = &stream>>>(16, 1))?;
        gpu().synchronize()
    });
    assert_eq!(farewells.recv_timeout(Duration::from_secs(60))??, [0; 2]);
    Ok(work.join().expect("it does not panic")?)
}

/// Allocating them looks for the failures of dropped streams, and of the streams that those followed.
fn a_stream_gets_its_ring_and_heap_while_a_dropped_one_follows_it() -> Outcome {
    let (gpu, printed) = (gpu(), CapturedOutput::start());
    let (stream, mut buffer) = (gpu.stream()?, gpu.zeros::<u32>(1)?);
    launch!(assert_not<<<1, 1, stream = &stream>>>(1))?;
    gpu.trim()?;
    let mut follow = || -> Outcome {
        let follower = gpu.stream()?;
        stream.fill(&mut buffer, 1)?;
        follower.fill(&mut buffer, 2)?;
        Ok(await_idle(&follower)?)
    };
    follow()?;
    launch!(numbered<<<1, 1, stream = &stream>>>())?;
    follow()?;
    launch!(reserve<<<1, 1, stream = &stream>>>(16, 1))?;
    stream.synchronize()?;
    assert_eq!(printed.take_stdout(), "line 0 has the square 0\n");
    assert_eq!(buffer.to_vec()?, [2]);
    Ok(())
}
