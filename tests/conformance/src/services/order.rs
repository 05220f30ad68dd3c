//! Kernels' lines, and what hostcall closures and callbacks print, come out in program order.

use rockernel::{CapturedOutput, HostcallHandler, Stream, launch};
use services_kernels::order::{say, say_around_a_call, say_next, say_on_stderr, tell_host};
use test_harness::{Outcome, Test, tests};

use super::unwritable::Redirection;
use super::{alone, counted_to};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        lines_hostcalls_and_callbacks_print_in_a_streams_order,
        replays_and_plain_launches_print_in_order,
        streams_that_follow_events_print_in_order,
        streams_that_share_data_print_in_order,
        captured_lines_keep_their_order_across_streams_and_graphs,
        stdout_and_stderr_keep_their_order_in_one_file,
        a_wait_under_the_lock_ends_with_host_code_behind_the_lines,
    ]
}

/// A wrong order may be right by luck, but not this often.
const ROUNDS: u32 = 25;

/// Prints the number that a kernel passes.
fn printer() -> HostcallHandler<u32, u32> {
    gpu().hostcall_handler(|number: u32| {
        println!("{number}");
        0
    })
}

fn print_in_a_callback(stream: &Stream, number: u32) -> rockernel::Result<()> {
    stream.callback(move || println!("{number}"))
}

fn lines_hostcalls_and_callbacks_print_in_a_streams_order() -> Outcome {
    let output = alone::run("print_in_a_streams_order", || {
        let stream = gpu().stream()?;
        let printer = printer();
        for before in (0..ROUNDS).map(|round| 7 * round) {
            launch!(say<<<1, 1, stream = &stream>>>(before + 1))?;
            launch!(tell_host<<<1, 1, stream = &stream>>>(before + 2, &printer))?;
            launch!(say<<<1, 1, stream = &stream>>>(before + 3))?;
            print_in_a_callback(&stream, before + 4)?;
            launch!(say_around_a_call<<<1, 1, stream = &stream>>>(before + 5, &printer))?;
        }
        stream.synchronize()?;
        println!("{}", 7 * ROUNDS + 1);
        Ok(())
    })?;
    assert_eq!(alone::passed(&output)[0], counted_to(7 * ROUNDS + 1));
    Ok(())
}

fn replays_and_plain_launches_print_in_order() -> Outcome {
    let output = alone::run("replays_and_plain_launches_print", || {
        let stream = gpu().stream()?;
        let printer = printer();
        let graph = gpu().capture(|stream| {
            launch!(say<<<1, 1, stream = stream>>>(2))?;
            launch!(say_around_a_call<<<1, 1, stream = stream>>>(3, &printer))
        })?;
        let other = gpu().capture(|stream| launch!(say<<<1, 1, stream = stream>>>(6)))?;
        for _ in 0..ROUNDS {
            launch!(say<<<1, 1, stream = &stream>>>(1))?;
            graph.launch_on(&stream)?;
            other.launch_on(&stream)?;
            print_in_a_callback(&stream, 7)?;
        }
        Ok(stream.synchronize()?)
    })?;
    let expected = counted_to(7).repeat(ROUNDS as usize);
    assert_eq!(alone::passed(&output)[0], expected);
    Ok(())
}

fn streams_that_follow_events_print_in_order() -> Outcome {
    let output = alone::run("streams_that_follow_events", || {
        let streams = [gpu().stream()?, gpu().stream()?, gpu().stream()?];
        let printer = printer();
        for number in 1..=4 * ROUNDS {
            let stream = &streams[number as usize % 3];
            stream.wait_for(&streams[(number as usize + 2) % 3].record()?)?;
            match number % 5 {
                2 => launch!(tell_host<<<1, 1, stream = stream>>>(number, &printer))?,
                4 => print_in_a_callback(stream, number)?,
                _ => launch!(say<<<1, 1, stream = stream>>>(number))?,
            }
        }
        Ok(gpu().synchronize()?)
    })?;
    assert_eq!(alone::passed(&output)[0], counted_to(4 * ROUNDS));
    Ok(())
}

/// Each round prints ten lines, from two streams and a graph that share nothing but a counter.
fn count_on_several_streams() -> Outcome {
    let streams = [gpu().stream()?, gpu().stream()?, gpu().stream()?];
    let mut counter = gpu().zeros::<u32>(1)?;
    let graph =
        gpu().capture(|stream| launch!(say_next<<<1, 1, stream = stream>>>(2, &mut counter)))?;
    for _ in 0..ROUNDS {
        launch!(say_next<<<1, 1, stream = &streams[0]>>>(7, &mut counter))?;
        launch!(say_next<<<1, 1, stream = &streams[1]>>>(1, &mut counter))?;
        graph.launch_on(&streams[2])?;
    }
    assert_eq!(counter.to_vec()?, [10 * ROUNDS]);
    Ok(())
}

fn streams_that_share_data_print_in_order() -> Outcome {
    let output = alone::run("streams_that_share_data", || {
        count_on_several_streams()?;
        println!("{}", 10 * ROUNDS + 1);
        Ok(())
    })?;
    assert_eq!(alone::passed(&output)[0], counted_to(10 * ROUNDS + 1));
    Ok(())
}

fn captured_lines_keep_their_order_across_streams_and_graphs() -> Outcome {
    let printed = CapturedOutput::start();
    count_on_several_streams()?;
    assert_eq!(printed.take_stdout(), counted_to(10 * ROUNDS));
    Ok(())
}

fn stdout_and_stderr_keep_their_order_in_one_file() -> Outcome {
    let output = alone::run("keep_their_order_in_one_file", || {
        let stream = gpu().stream()?;
        let _merged = Redirection::new(std::io::stderr(), std::io::stdout())?;
        for before in (0..ROUNDS).map(|round| 3 * round) {
            launch!(say<<<1, 1, stream = &stream>>>(before + 1))?;
            launch!(say_on_stderr<<<1, 1, stream = &stream>>>(before + 2))?;
            stream.callback(move || eprintln!("{}", before + 3))?;
        }
        Ok(stream.synchronize()?)
    })?;
    assert_eq!(alone::passed(&output)[0], counted_to(3 * ROUNDS));
    Ok(())
}

/// Host code waits for the lines before it, which wait for the lock, whose holder waits for the host code.
fn a_wait_under_the_lock_ends_with_host_code_behind_the_lines() -> Outcome {
    let output = alone::run("a_wait_under_the_lock_ends", || {
        let _held = std::io::stdout().lock();
        let stream = gpu().stream()?;
        let silent = gpu().hostcall_handler(|number: u32| number);
        let mut counter = gpu().zeros::<u32>(1)?;
        for round in 1..=3 {
            launch!(say_next<<<1, 1, stream = &stream>>>(300, &mut counter))?;
            launch!(tell_host<<<1, 1, stream = &stream>>>(0, &silent))?;
            launch!(say_next<<<1, 1, stream = &stream>>>(300, &mut counter))?;
            stream.callback(|| ())?;
            launch!(say_next<<<1, 1, stream = &stream>>>(1, &mut counter))?;
            match round {
                1 => stream.synchronize()?,
                2 => gpu().synchronize()?,
                _ => assert_eq!(counter.to_vec()?, [3 * 601]),
            }
        }
        println!("{}", 3 * 601 + 1);
        Ok(())
    })?;
    assert_eq!(alone::passed(&output)[0], counted_to(3 * 601 + 1));
    Ok(())
}
