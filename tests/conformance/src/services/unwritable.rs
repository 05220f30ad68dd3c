//! What a wait says when a kernel's lines cannot be written.

use std::fs::File;
use std::io::{self, stderr, stdout};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::process::Output;

use rockernel::{Error, launch};
use services_kernels::order::{say, say_next, say_on_stderr};
use test_harness::{Outcome, Test, assert_mentions, tests};

use super::{PATIENCE, alone};
use crate::host::support::block_on;
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_full_stdout_is_an_error_of_each_kind_of_wait,
        a_full_stderr_is_an_error_too,
        a_closed_pipe_ends_a_printing_loop,
        an_exit_with_nowhere_to_write_keeps_its_code,
    ]
}

/// Sends a standard stream to another file until it is dropped, so that a failed test can still say why.
pub struct Redirection {
    stream: RawFd,
    original: OwnedFd,
}

impl Redirection {
    pub fn new(stream: impl AsFd, to: impl AsFd) -> io::Result<Self> {
        let original = stream.as_fd().try_clone_to_owned()?;
        let stream = stream.as_fd().as_raw_fd();
        // SAFETY: both are open, and a standard stream stays open when its file is replaced.
        if unsafe { libc::dup2(to.as_fd().as_raw_fd(), stream) } < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { stream, original })
    }
}

impl Drop for Redirection {
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { libc::dup2(self.original.as_raw_fd(), self.stream) };
    }
}

fn full_disk() -> io::Result<File> {
    File::options().write(true).open("/dev/full")
}

#[track_caller]
fn assert_unwritable<T>(outcome: rockernel::Result<T>, os_error: i32) {
    let os_error = io::Error::from_raw_os_error(os_error).to_string();
    match outcome {
        Err(error @ Error::Output { .. }) => assert_mentions(error, &[&os_error]),
        Err(other) => panic!("expected an error of output, not: {other}"),
        Ok(_) => panic!("the wait succeeded, though the lines were lost"),
    }
}

#[track_caller]
fn assert_passed_quietly(output: &Output) {
    let [_, stderr] = alone::passed(output);
    assert!(!stderr.contains("panicked"), "{stderr}");
}

fn a_full_stdout_is_an_error_of_each_kind_of_wait() -> Outcome {
    let output = alone::run("a_full_stdout", || {
        let stream = gpu().stream()?;
        let mut counter = gpu().zeros::<u32>(1)?;
        let full = Redirection::new(stdout(), full_disk()?)?;
        for way in 0..7 {
            // The last has more lines than the ring has slots.
            let lines = if way == 6 { 1000 } else { 1 };
            launch!(say_next<<<1, 1, stream = &stream>>>(lines, &mut counter))?;
            let outcome = match way {
                0 => gpu().synchronize(),
                1 => counter.to_vec().map(drop),
                2 => stream.download(&counter)?.wait().map(drop),
                3 => stream.record()?.synchronize(),
                4 => block_on(&stream),
                5 => stream.synchronize_timeout(PATIENCE),
                _ => stream.synchronize(),
            };
            assert_unwritable(outcome, libc::ENOSPC);
            gpu().synchronize()?;
        }
        assert_eq!(counter.to_vec()?, [1006]);

        drop(full);
        launch!(say<<<1, 1>>>(424_242))?;
        Ok(gpu().synchronize()?)
    })?;
    assert_passed_quietly(&output);
    assert!(output.stdout.ends_with(b"424242\n"));
    Ok(())
}

fn a_full_stderr_is_an_error_too() -> Outcome {
    let output = alone::run("a_full_stderr", || {
        let full = Redirection::new(stderr(), full_disk()?)?;
        let lost = launch!(say_on_stderr<<<1, 1>>>(1)).and_then(|()| gpu().synchronize());
        let written = launch!(say<<<1, 1>>>(2)).and_then(|()| gpu().synchronize());
        drop(full);
        assert_unwritable(lost, libc::ENOSPC);
        Ok(written?)
    })?;
    assert_passed_quietly(&output);
    assert_eq!(output.stdout, b"2\n");
    Ok(())
}

fn a_closed_pipe_ends_a_printing_loop() -> Outcome {
    let output = alone::run("a_closed_pipe", || {
        let graph = gpu().capture(|stream| launch!(say<<<1, 1, stream = stream>>>(1)))?;
        let (reader, writer) = io::pipe()?;
        let _piped = Redirection::new(stdout(), writer)?;
        graph.launch()?;
        gpu().synchronize()?;
        drop(reader);
        for _ in 0..3 {
            graph.launch()?;
            assert_unwritable(gpu().synchronize(), libc::EPIPE);
        }
        Ok(())
    })?;
    assert_passed_quietly(&output);
    Ok(())
}

fn an_exit_with_nowhere_to_write_keeps_its_code() -> Outcome {
    let output = alone::run("an_exit_with_nowhere_to_write", || {
        let _stdout = Redirection::new(stdout(), full_disk()?)?;
        let _stderr = Redirection::new(stderr(), full_disk()?)?;
        launch!(services_kernels::printing::print_then_fail<<<1, 1>>>(3))?;
        std::process::exit(5)
    })?;
    alone::ended_with(&output, 5);
    Ok(())
}
