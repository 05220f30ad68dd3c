//! What kernels print, and when it arrives.

use std::fmt::Write;

use rockernel::{CapturedOutput, launch};
use services_kernels::printing::*;
use test_harness::{Outcome, Test, assert_mentions, tests};

use super::{alone, panic_of, scaled};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        every_format_reads_as_on_the_host,
        each_macro_has_its_stream,
        a_flood_of_lines_arrives_whole,
        long_lines_never_interleave,
        lines_before_a_panic_arrive_in_order,
        each_launch_prints_to_the_capture_of_its_time,
        streams_and_graphs_print,
        lines_reach_the_real_streams_even_under_their_lock,
    ]
}

/// Checks that the lines are the expected ones, in any order.
#[track_caller]
fn assert_lines(printed: &str, expected: impl Iterator<Item = String>) {
    let (mut printed, mut expected) = (Vec::from_iter(printed.lines()), Vec::from_iter(expected));
    printed.sort_unstable();
    expected.sort_unstable();
    assert_eq!(printed.len(), expected.len());
    printed
        .iter()
        .zip(&expected)
        .for_each(|(printed, expected)| assert_eq!(printed, expected));
}

fn numbered_lines(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|i| format!("line {i} has the square {}", i * i))
}

fn every_format_reads_as_on_the_host() -> Outcome {
    let particle = Particle {
        position: [1.5, -0.0, 1e-20],
        id: 7,
    };
    for (n, f, text) in [(-42, 1234.5678, "a\"ñ\n"), (i32::MAX, -1e-7, "z")] {
        let mut expected = String::new();
        macro_rules! collect {
            ($($line:tt)*) => { writeln!(expected, $($line)*)? };
        }
        services_kernels::lines!(collect, n, f, particle, text.as_bytes());

        let (printed, bytes) = (CapturedOutput::start(), gpu().upload(text.as_bytes())?);
        launch!(formats<<<1, 1>>>(n, f, particle, &bytes))?;
        gpu().synchronize()?;
        assert_eq!(printed.take_stdout(), expected);
    }
    Ok(())
}

fn each_macro_has_its_stream() -> Outcome {
    let (printed, mut out) = (CapturedOutput::start(), gpu().zeros::<u32>(1)?);
    launch!(streams<<<1, 1>>>(20, &mut out))?;
    assert_eq!(out.to_vec()?, [42]);
    assert_eq!(printed.take_stdout(), "a\n");
    assert_mentions(
        printed.take_stderr(),
        &["bc20\n[", "src/printing.rs:", "] n + 1 = 21\n"],
    );
    Ok(())
}

fn a_flood_of_lines_arrives_whole() -> Outcome {
    let (printed, lines) = (CapturedOutput::start(), scaled(3000, 100_000));
    launch!(numbered<<<lines / 250, 250>>>())?;
    gpu().synchronize()?;
    assert_lines(&printed.take_stdout(), numbered_lines(lines));
    Ok(())
}

fn long_lines_never_interleave() -> Outcome {
    let values = Vec::from_iter((0..61).map(|i| i * 70_000_001));
    let (printed, x, lines) = (
        CapturedOutput::start(),
        gpu().upload(&values)?,
        scaled(256, 20_480),
    );
    launch!(long_lines<<<lines / 128, 128>>>(&x))?;
    gpu().synchronize()?;
    assert_lines(
        &printed.take_stdout(),
        (0..lines).map(|i| format!("{i}: {:?}", &values[..i % 61])),
    );
    Ok(())
}

fn lines_before_a_panic_arrive_in_order() -> Outcome {
    let printed = CapturedOutput::start();
    launch!(print_then_fail<<<1, 1>>>(1200))?;
    assert_eq!(panic_of(gpu().synchronize()).message, "after the last line");
    assert_eq!(
        printed.take_stdout(),
        String::from_iter((0..1200).map(|line| format!("{line}\n")))
    );
    Ok(())
}

fn each_launch_prints_to_the_capture_of_its_time() -> Outcome {
    let outer = CapturedOutput::start();
    launch!(numbered<<<1, 3>>>())?;
    let inner = CapturedOutput::start();
    launch!(numbered<<<1, 5>>>())?;
    gpu().synchronize()?;
    assert_lines(&outer.take_stdout(), numbered_lines(3));
    assert_lines(&inner.take_stdout(), numbered_lines(5));
    Ok(())
}

fn streams_and_graphs_print() -> Outcome {
    let graph = gpu().capture(|stream| launch!(numbered<<<3, 200, stream = stream>>>()))?;
    let (printed, stream) = (CapturedOutput::start(), gpu().stream()?);
    launch!(numbered<<<1, 10, stream = &stream>>>())?;
    graph.launch_on(&stream)?;
    graph.launch()?;
    gpu().synchronize()?;
    assert_lines(
        &printed.take_stdout(),
        [10, 600, 600].into_iter().flat_map(numbered_lines),
    );
    Ok(())
}

fn lines_reach_the_real_streams_even_under_their_lock() -> Outcome {
    let output = alone::run("lines_reach_the_real_streams", || {
        let _held = std::io::stdout().lock();
        println!("<");
        // More lines than the ring has slots.
        launch!(numbered<<<6, 250>>>())?;
        launch!(streams<<<1, 1>>>(20, &mut gpu().zeros(1)?))?;
        gpu().synchronize()?;
        println!(">");
        Ok(())
    })?;
    let [stdout, stderr] = alone::passed(&output);
    let lines = stdout
        .split_once("<\n")
        .and_then(|(_, rest)| rest.strip_suffix("a\n>\n"));
    assert_lines(
        lines.ok_or("the kernels' lines are not between the host's")?,
        numbered_lines(1500),
    );
    assert_mentions(stderr, &["bc20\n[", "n + 1 = 21\n"]);
    Ok(())
}
