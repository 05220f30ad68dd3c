//! A read clears its failure from all that came into the buffer before it, and from nothing that came later.
//!
//! The runtime learns what a command has spoilt only when something waits for its stream. So these tests
//! choose the order in which it learns.

use host_kernels::jobs::job_on;
use rockernel::{Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::{GOOD, ONES, all_failures, marks_of, outcome, output_of};
use crate::host::support::block_on;
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_later_download_does_not_undo_a_read,
        any_number_of_later_reads_do_not_undo_a_read,
        an_earlier_download_does_not_hold_a_failure_against_a_read,
        a_download_leaves_what_came_after_it,
        a_read_clears_a_downloads_failure_only_from_its_own_elements,
    ]
}

/// Lets the runtime learn what the stream's commands have done. An awaited stream clears no marks.
fn catch_up(stream: &Stream) {
    all_failures(|| block_on(stream));
}

fn a_later_download_does_not_undo_a_read() -> Outcome {
    let [watched, unwatched] = [gpu().stream()?, gpu().stream()?];
    let mut values = gpu().zeros::<u32>(8)?;
    let bad = output_of(1, &watched)?;
    watched.copy(&mut values.view_mut(..4)?, &bad)?;
    unwatched.copy(&mut values.view_mut(4..)?, &bad)?;
    assert_eq!(outcome(values.view(..4)?.to_vec()), Err(1));

    watched.copy(&mut values.view_mut(..4)?, &bad)?;
    let download = watched.download(&values.view(..4)?)?;
    catch_up(&watched);
    assert_eq!(outcome(values.view(4..)?.to_vec()), Ok(ONES.into()));
    assert_eq!(outcome(download.wait()), Err(1));
    Ok(())
}

fn any_number_of_later_reads_do_not_undo_a_read() -> Outcome {
    let [watched, unwatched] = [gpu().stream()?, gpu().stream()?];
    let mut values = gpu().zeros::<u32>(8)?;
    let bad = output_of(1, &watched)?;
    watched.copy(&mut values.view_mut(..4)?, &bad)?;
    unwatched.copy(&mut values.view_mut(4..)?, &bad)?;
    let mut first = values.view_mut(..4)?;
    assert_eq!(outcome(first.to_vec()), Err(1));

    for job in 2..200 {
        launch!(job_on<<<1, 4, stream = &watched>>>(job, 1, &mut first))?;
        assert_eq!(outcome(first.to_vec()), Err(job));
    }
    assert_eq!(outcome(values.view(4..)?.to_vec()), Ok(ONES.into()));
    Ok(())
}

fn an_earlier_download_does_not_hold_a_failure_against_a_read() -> Outcome {
    let stream = gpu().stream()?;
    let mut values = gpu().zeros::<u32>(8)?;
    let bad = output_of(1, &stream)?;
    stream.copy(&mut values.view_mut(..4)?, &bad)?;
    let download = stream.download(&values)?;
    stream.copy(&mut values.view_mut(4..)?, &bad)?;
    assert_eq!(outcome(values.view(4..)?.to_vec()), Err(1));
    assert_eq!(marks_of(&values)?, [GOOD; 8]);
    assert_eq!(outcome(download.wait()), Err(1));
    Ok(())
}

fn a_download_leaves_what_came_after_it() -> Outcome {
    let [earlier, later] = [gpu().stream()?, gpu().stream()?];
    for (job, known_first) in [(1, &earlier), (2, &later)] {
        let mut values = gpu().zeros::<u32>(8)?;
        let bad = output_of(job, &later)?;
        earlier.copy(&mut values.view_mut(..4)?, &bad)?;
        let download = earlier.download(&values.view(..4)?)?;
        later.copy(&mut values.view_mut(4..)?, &bad)?;
        catch_up(known_first);
        assert_eq!(outcome(download.wait()), Err(job));
        assert_eq!(marks_of(&values)?, [[GOOD; 4], [job; 4]].concat());
    }
    Ok(())
}

fn a_read_clears_a_downloads_failure_only_from_its_own_elements() -> Outcome {
    let stream = gpu().stream()?;
    let mut values = output_of(1, &stream)?;
    launch!(job_on<<<1, 1, stream = &stream>>>(2, 1, &mut values.view_mut(1..2)?))?;
    let download = stream.download(&values.view(..1)?)?;
    catch_up(&stream);
    // It leaves the older failure to the download.
    assert_eq!(outcome(values.view(..2)?.to_vec()), Err(2));
    assert_eq!(marks_of(&values)?, [GOOD, GOOD, 1, 1]);
    assert_eq!(outcome(download.wait()), Err(1));
    Ok(())
}
