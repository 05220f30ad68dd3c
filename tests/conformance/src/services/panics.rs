//! What a panic reports, and what it leaves behind.

use std::panic::UnwindSafe;
use std::sync::{Arc, Mutex};

use rockernel::{Panic, launch};
use services_kernels::panics::*;
use test_harness::{Outcome, Test, assert_mentions, tests};

use super::{PATIENCE, panic_of, scaled};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_failed_assertion_names_kernel_place_and_work_item,
        an_index_out_of_range_gives_index_and_length,
        positions_are_given_on_every_axis,
        plain_panics_read_as_on_the_host,
        formatted_panics_read_as_on_the_host,
        track_caller_blames_the_caller,
        every_route_names_the_right_work_item,
        of_many_panics_one_is_reported_whole,
        an_endless_message_is_cut,
        a_panic_inside_a_message_keeps_the_first,
        waves_at_a_barrier_still_end,
        waves_that_spin_on_a_flag_still_end,
        lanes_that_wait_for_their_own_wave_still_end,
        each_panicking_launch_is_followed_by_a_good_one,
        a_queue_of_launches_reports_each_panic_in_turn,
        a_panic_stays_on_its_stream,
        a_graph_reports_a_panic_at_each_replay,
    ]
}

/// The number of the kernels' source line that holds `text`.
fn line_of(text: &str) -> u32 {
    SOURCE
        .lines()
        .position(|line| line.contains(text))
        .expect("the source holds the text") as u32
        + 1
}

/// Checks that the host, running the same code, panics with the same message at the same place.
fn assert_same_as_host(panic: &Panic, run: impl FnOnce() + UnwindSafe) {
    let seen = Arc::new(Mutex::new(None));
    let (into, usual) = (seen.clone(), std::panic::take_hook());
    std::panic::set_hook(Box::new(move |info| {
        let place = info.location().expect("every panic has a place");
        let message = info.payload_as_str().unwrap_or_default().to_owned();
        *into.lock().unwrap() = Some((message, place.line(), place.column()));
    }));
    let outcome = std::panic::catch_unwind(run);
    std::panic::set_hook(usual);
    assert!(outcome.is_err());
    let seen = seen.lock().unwrap().take();
    assert_eq!(
        Some((panic.message.clone(), panic.line, panic.column)),
        seen
    );
}

fn a_failed_assertion_names_kernel_place_and_work_item() -> Outcome {
    launch!(assert_not<<<4, 128>>>(2 * 128 + 70))?;
    let error = gpu().synchronize().unwrap_err();
    let line = line_of("this is the one");
    assert_mentions(
        &error,
        &[
            "services_kernels::panics::assert_not",
            &format!("panics.rs:{line}"),
            "workgroup 2",
            "work-item 70",
            "this is the one",
        ],
    );
    let panic = panic_of::<()>(Err(error));
    assert_eq!(
        (&*panic.kernel, &*panic.message),
        ("services_kernels::panics::assert_not", "this is the one")
    );
    assert!(panic.file.ends_with("src/panics.rs"), "{}", panic.file);
    assert_eq!(
        (panic.line, panic.column, panic.workgroup, panic.workitem),
        (line, 5, [2, 0, 0], [70, 0, 0])
    );

    launch!(assert_not<<<4, 128>>>(usize::MAX))?;
    Ok(gpu().synchronize()?)
}

fn an_index_out_of_range_gives_index_and_length() -> Outcome {
    let (x, mut y) = (gpu().zeros::<f32>(999)?, gpu().zeros::<f32>(1000)?);
    launch!(saxpy<<<4, 256>>>(2.0, &x, &mut y))?;
    let panic = panic_of(y.to_vec());
    assert_eq!(
        panic.message,
        "index out of bounds: the len is 999 but the index is 999"
    );
    assert_eq!(
        (panic.line, panic.workgroup, panic.workitem),
        (line_of("a * x[i]"), [3, 0, 0], [231, 0, 0])
    );
    Ok(())
}

fn positions_are_given_on_every_axis() -> Outcome {
    let (workgroup, workitem) = ((4 * 3 + 2) * 2 + 1, (3 * 5 + 4) * 7 + 6);
    launch!(assert_not<<<[2, 3, 5], [7, 5, 4]>>>(workgroup * 140 + workitem))?;
    let panic = panic_of(gpu().synchronize());
    assert_eq!((panic.workgroup, panic.workitem), ([1, 2, 4], [6, 4, 3]));
    assert_mentions(panic, &["workgroup [1, 2, 4], work-item [6, 4, 3]"]);
    Ok(())
}

fn plain_panics_read_as_on_the_host() -> Outcome {
    let values = [1, 300, 5, 6];
    let (x, mut out) = (gpu().upload(&values)?, gpu().zeros::<u32>(1)?);
    for case in 0..PLAIN_CASES {
        launch!(plain<<<1, 3>>>(case, &x, 2.5, &mut out))?;
        assert_same_as_host(&panic_of(out.to_vec()), || {
            _ = fail_plainly(case, &values, 2.5)
        });
    }
    Ok(())
}

fn formatted_panics_read_as_on_the_host() -> Outcome {
    for case in 0..RICH_CASES {
        launch!(rich<<<2, 40>>>(case, 3, 0.25))?;
        assert_same_as_host(&panic_of(gpu().synchronize()), || {
            fail_richly(case, 3, 0.25)
        });
    }
    Ok(())
}

fn track_caller_blames_the_caller() -> Outcome {
    for (a, b, call) in [(12, 0, "require_small(a)"), (0, 12, "require_small(b)")] {
        launch!(blame_the_caller<<<1, 1>>>(a, b))?;
        let panic = panic_of(gpu().synchronize());
        assert_eq!(
            (&*panic.message, panic.line),
            ("12 is too large", line_of(call))
        );
        assert!(panic.file.ends_with("src/panics.rs"), "{}", panic.file);
    }
    Ok(())
}

fn every_route_names_the_right_work_item() -> Outcome {
    for (route, culprit) in
        (0..3).flat_map(|route| [0, 33, 64, 104].map(|culprit| (route, culprit)))
    {
        launch!(by_route<<<1, [5, 7, 3]>>>(route, culprit))?;
        let panic = panic_of(gpu().synchronize());
        let [x, y, z] = panic.workitem;
        assert_eq!(
            (x < 5, y < 7, (z * 7 + y) * 5 + x),
            (true, true, culprit),
            "route {route}"
        );
    }
    Ok(())
}

fn of_many_panics_one_is_reported_whole() -> Outcome {
    launch!(all_fail<<<scaled(64, 1 << 16), 256>>>())?;
    let panic = panic_of(gpu().synchronize());
    let index = panic.workgroup[0] * 256 + panic.workitem[0];
    assert_eq!(panic.message, format!("work-item {index} gives up"));
    Ok(gpu().synchronize()?)
}

fn an_endless_message_is_cut() -> Outcome {
    launch!(endless_message<<<1, 1>>>())?;
    let message = panic_of(gpu().synchronize()).message;
    let kept = message.strip_suffix('…').expect("the cut is marked");
    let whole: String = (0..5000).map(|i| format!("{i} ")).collect();
    assert!(kept.len() > 1000 && whole.starts_with(kept), "{kept}");
    Ok(())
}

fn a_panic_inside_a_message_keeps_the_first() -> Outcome {
    let x = gpu().zeros::<u32>(2)?;
    launch!(panic_while_formatting<<<1, 1>>>(&x))?;
    let panic = panic_of(gpu().synchronize());
    assert_eq!(
        (&*panic.message, panic.line),
        ("so far ", line_of("pub fn panic_while_formatting") + 1)
    );
    Ok(())
}

fn waves_at_a_barrier_still_end() -> Outcome {
    let mut out = gpu().zeros::<u32>(256)?;
    launch!(fail_before_barrier<<<3, 256>>>(200, &mut out))?;
    assert_eq!(
        panic_of(gpu().synchronize_timeout(PATIENCE)).message,
        "not coming"
    );
    launch!(fail_before_barrier<<<3, 256>>>(256, &mut out))?;
    assert_eq!(out.to_vec()?, [1; 256]);
    Ok(())
}

fn waves_that_spin_on_a_flag_still_end() -> Outcome {
    let mut flag = gpu().zeros::<u32>(2)?;
    launch!(fail_before_flag<<<1, 256>>>(true, &mut flag))?;
    assert_eq!(
        panic_of(gpu().synchronize_timeout(PATIENCE)).message,
        "no flag today"
    );
    launch!(fail_before_flag<<<1, 256>>>(false, &mut flag))?;
    assert_eq!(flag.to_vec()?, [1, 128]);
    Ok(())
}

fn lanes_that_wait_for_their_own_wave_still_end() -> Outcome {
    let (rounds, mut flag) = (gpu().upload(&[4])?, gpu().zeros::<u32>(1)?);
    launch!(fail_before_own_flag<<<1, 128>>>(3, &rounds, &mut flag))?;
    let panic = panic_of(gpu().synchronize_timeout(PATIENCE));
    assert_eq!((&*panic.message, panic.workitem[0]), ("not in round 3", 5));
    flag.fill(0)?;
    launch!(fail_before_own_flag<<<1, 128>>>(9, &rounds, &mut flag))?;
    assert_eq!(flag.to_vec()?, [4]);
    Ok(())
}

fn each_panicking_launch_is_followed_by_a_good_one() -> Outcome {
    let (x, mut y) = (gpu().upload(&[1.0f32; 100])?, gpu().zeros::<f32>(100)?);
    for round in 0..scaled(100, 1000) {
        launch!(assert_not<<<4, 256>>>(round))?;
        let panic = panic_of(gpu().synchronize());
        assert_eq!(panic.workgroup[0] * 256 + panic.workitem[0], round as u32);
        launch!(saxpy<<<1, 128>>>(1.0, &x, &mut y))?;
        assert_eq!(y.to_vec()?, [round as f32 + 1.0; 100]);
    }
    Ok(())
}

fn a_queue_of_launches_reports_each_panic_in_turn() -> Outcome {
    let (x, mut y) = (gpu().zeros::<f32>(1)?, gpu().zeros::<f32>(1)?);
    launch!(saxpy<<<1, 1>>>(1.0, &x, &mut y))?;
    launch!(assert_not<<<1, 8>>>(5))?;
    launch!(all_fail<<<1, 8>>>())?;
    launch!(saxpy<<<1, 1>>>(1.0, &x, &mut y))?;
    let panic = panic_of(gpu().synchronize());
    assert_eq!(
        (&*panic.kernel, panic.workitem[0]),
        ("services_kernels::panics::assert_not", 5)
    );
    let panic = panic_of(gpu().synchronize());
    assert_eq!(
        (&*panic.kernel, panic.line),
        ("services_kernels::panics::all_fail", line_of("gives up"))
    );
    Ok(gpu().synchronize()?)
}

fn a_panic_stays_on_its_stream() -> Outcome {
    let (bad, good) = (gpu().stream()?, gpu().stream()?);
    launch!(assert_not<<<1, 8, stream = &bad>>>(3))?;
    launch!(assert_not<<<1, 8, stream = &good>>>(8))?;
    good.synchronize()?;
    assert_eq!(panic_of(bad.synchronize()).workitem, [3, 0, 0]);
    Ok(())
}

fn a_graph_reports_a_panic_at_each_replay() -> Outcome {
    let graph = gpu().capture(|stream| {
        launch!(blame_the_caller<<<1, 1, stream = stream>>>(0, 0))?;
        launch!(assert_not<<<1, 8, stream = stream>>>(6))
    })?;
    for _ in 0..3 {
        graph.launch()?;
        let panic = panic_of(gpu().synchronize());
        assert_eq!(
            (&*panic.kernel, panic.workitem[0]),
            ("services_kernels::panics::assert_not", 6)
        );
    }
    Ok(())
}
