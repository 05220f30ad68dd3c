//! The histogram, the n-body simulation and the path tracer.

use std::process::Command;

use test_harness::{Outcome, assert_fails, assert_mentions, tools};

const HISTOGRAM: &str = env!("CARGO_BIN_EXE_histogram");
const NBODY: &str = env!("CARGO_BIN_EXE_nbody");
const PATH_TRACER: &str = env!("CARGO_BIN_EXE_path_tracer");

/// What a program prints, with single spaces between its words.
fn run(program: &str, arguments: &[&str], folder: &tempfile::TempDir) -> Outcome<String> {
    let printed = tools::output(Command::new(program).args(arguments).current_dir(folder))?;
    Ok(printed.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn the_histogram_counts_the_bytes_of_a_file() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("text"), "banana".repeat(20_000))?;
    std::fs::write(folder.path().join("empty"), "")?;
    assert_mentions(
        run(HISTOGRAM, &["text"], &folder)?,
        &["97 a 60000", "98 b 20000", "110 n 40000"],
    );
    assert_mentions(run(HISTOGRAM, &["empty"], &folder)?, &["counted 0 bytes"]);
    assert_fails(
        run(HISTOGRAM, &["missing"], &folder),
        &["error: cannot read missing"],
    );
    Ok(())
}

/// Conserved energy alone would also pass for bodies that never move.
#[test]
fn a_collapsing_disc_turns_potential_energy_into_kinetic() -> Outcome {
    let printed = run(NBODY, &["100", "30"], &tempfile::tempdir()?)?;
    let energies = printed
        .split_once("before")
        .ok_or("no energies")?
        .1
        .split(' ');
    let energies: Vec<f64> = energies.filter_map(|word| word.parse().ok()).collect();
    let [kinetic, _, total, later_kinetic, _, later_total] = energies[..] else {
        return Err(printed.into());
    };
    // A uniform disc that turns at 0.7 has 0.7² / 4.
    assert!((kinetic - 0.1225).abs() < 1e-4, "{printed}");
    assert!(
        later_kinetic > 1.1 * kinetic && (later_total - total).abs() < 1e-4,
        "{printed}"
    );
    Ok(())
}

#[test]
fn the_path_tracer_draws_each_thing_in_its_place() -> Outcome {
    let folder = tempfile::tempdir()?;
    run(PATH_TRACER, &["out.png", "64", "8"], &folder)?;
    let picture = image::open(folder.path().join("out.png"))?.into_rgb8();
    assert_eq!(picture.dimensions(), (64, 36));
    let colour = |x, y| picture[(x, y)].0.map(u32::from);
    let (sky, red_ball, blue_ball) = (colour(32, 0), colour(14, 15), colour(44, 26));
    assert!(sky[0] < sky[1] && sky[1] < sky[2], "{sky:?}");
    assert!(red_ball[0] > 2 * red_ball[1], "{red_ball:?}");
    assert!(blue_ball[2] > 2 * blue_ball[0], "{blue_ball:?}");
    Ok(())
}

#[test]
fn wrong_arguments_are_answered_with_the_usage() -> Outcome {
    let folder = tempfile::tempdir()?;
    let cases: [(&str, &[&str]); 7] = [
        (HISTOGRAM, &["a", "b"]),
        (NBODY, &["many"]),
        (NBODY, &["0"]),
        (NBODY, &["2", "2", "2"]),
        (PATH_TRACER, &["out.txt"]),
        (PATH_TRACER, &["out.png", "0"]),
        (PATH_TRACER, &["out.png", "8", "-1"]),
    ];
    for (program, arguments) in cases {
        assert_fails(run(program, arguments, &folder), &["error: usage: "]);
    }
    assert_fails(
        run(PATH_TRACER, &["nowhere/out.png", "8"], &folder),
        &["error: cannot write nowhere/out.png"],
    );
    Ok(())
}

#[test]
fn the_path_tracer_reports_a_full_disk() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::os::unix::fs::symlink("/dev/full", folder.path().join("out.png"))?;
    assert_fails(
        run(PATH_TRACER, &["out.png", "8"], &folder),
        &["error: cannot write out.png", "No space"],
    );
    Ok(())
}

#[test]
fn the_histogram_reports_a_closed_standard_output() -> Outcome {
    let file = tempfile::NamedTempFile::new()?;
    let (_, closed) = std::io::pipe()?;
    let output = Command::new(HISTOGRAM)
        .arg(file.path())
        .stdout(closed)
        .output()?;
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(
        String::from_utf8(output.stderr)?,
        &["error: cannot write to standard output"],
    );
    Ok(())
}
