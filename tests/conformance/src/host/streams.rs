//! Streams by themselves: waits, priorities, callbacks and the default stream.

use std::sync::mpsc;

use host_kernels::statics::{STATE, step_state};
use host_kernels::steps::{refuse, step};
use rockernel::{DefaultStreamMode, Device, Priority, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{Gate, MOMENT, after_steps, assert_error, delay, elsewhere, in_mode, ramp};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_launch_returns_before_it_runs,
        a_time_limit_holds_behind_a_full_queue,
        streams_of_every_priority_work_together,
        a_devices_wait_covers_dropped_streams,
        callbacks_run_between_their_neighbours,
        a_callback_may_drop_but_not_use_the_device,
        a_panicking_callback_is_an_error_of_the_next_wait,
        threads_share_the_default_stream_unless_told_otherwise,
        the_mode_reaches_a_thread_that_has_its_own_handle,
        results_are_the_same_in_either_default_mode,
        a_thread_with_its_own_handle_keeps_its_failures,
    ]
}

fn a_launch_returns_before_it_runs() -> Outcome {
    let (stream, mut buffer) = (gpu().stream()?, gpu().upload(&ramp(9))?);
    launch!(step<<<1, 64, stream = &stream>>>(1, &mut buffer))?;
    let gate = Gate::on(&stream)?;
    launch!(step<<<1, 64, stream = &stream>>>(2, &mut buffer))?;
    gate.assert_while_shut(!stream.is_idle()?);
    gate.assert_while_shut(gpu().synchronize_timeout(MOMENT).is_err());
    gate.assert_holds(&stream);
    stream.synchronize_timeout(std::time::Duration::MAX)?;
    assert!(stream.is_idle()?);
    assert_eq!(buffer.to_vec()?, after_steps(&ramp(9), &[1, 2]));
    Ok(())
}

/// The emulator lets the host run this far ahead, and no further.
fn a_time_limit_holds_behind_a_full_queue() -> Outcome {
    let (stream, mut buffer) = (gpu().stream()?, gpu().zeros::<u32>(1)?);
    gpu().synchronize()?;
    let gate = Gate::on(&stream)?;
    (1..=4096).try_for_each(|value| stream.fill(&mut buffer, value))?;
    gate.assert_while_shut(gpu().synchronize_timeout(MOMENT).is_err());
    gate.assert_while_shut(stream.record()?.synchronize_timeout(MOMENT).is_err());
    gate.assert_holds(&stream);
    assert_eq!(buffer.to_vec()?, [4096]);
    Ok(())
}

fn streams_of_every_priority_work_together() -> Outcome {
    let mut buffer = gpu().upload(&ramp(9))?;
    for (by, priority) in (1..).zip([Priority::Low, Priority::Normal, Priority::High]) {
        let stream = gpu().stream_with_priority(priority)?;
        assert_eq!(stream.priority(), priority);
        delay(&stream)?;
        launch!(step<<<1, 64, stream = &stream>>>(by, &mut buffer))?;
    }
    assert_eq!(buffer.to_vec()?, after_steps(&ramp(9), &[1, 2, 3]));
    Ok(())
}

fn a_devices_wait_covers_dropped_streams() -> Outcome {
    let (sender, ended) = mpsc::channel();
    for _ in 0..3 {
        let (stream, sender) = (gpu().stream()?, sender.clone());
        delay(&stream)?;
        stream.callback(move || _ = sender.send(()))?;
    }
    gpu().synchronize()?;
    assert_eq!(ended.try_iter().count(), 3);
    Ok(())
}

fn callbacks_run_between_their_neighbours() -> Outcome {
    let (stream, mut pinned) = (gpu().stream()?, gpu().pinned::<u32>(1)?);
    let (place, (sender, seen)) = (pinned.host()?.as_ptr().expose_provenance(), mpsc::channel());
    for by in 1..=3 {
        let sender = sender.clone();
        launch!(step<<<1, 1, stream = &stream>>>(by, &mut pinned))?;
        stream.callback(move || {
            std::thread::sleep(MOMENT / 4);
            // SAFETY: the buffer outlives the wait below, and no kernel runs during a callback.
            _ = sender
                .send(unsafe { std::ptr::with_exposed_provenance::<u32>(place).read_volatile() });
        })?;
    }
    stream.synchronize()?;
    assert_eq!(Vec::from_iter(seen.try_iter()), [1, 33, 1026]);
    Ok(())
}

fn a_callback_may_drop_but_not_use_the_device() -> Outcome {
    let (gpu, stream) = (gpu(), gpu().stream()?);
    let (mut own, pinned, registered) = (
        gpu.zeros::<u32>(4)?,
        gpu.pinned::<u32>(4)?,
        gpu.register(ramp(4))?,
    );
    let graph = gpu.capture(|stream| stream.fill(&mut own, 1))?;
    let (same, other, event) = (stream.clone(), gpu.stream()?, stream.record()?);
    let ((sender, results), vector) = (mpsc::channel(), gpu.register(ramp(4))?);
    stream.callback(move || {
        _ = sender.send([
            vector.into_vec().map(drop),
            gpu.synchronize(),
            gpu.trim(),
            gpu.stream().map(drop),
            gpu.zeros::<u8>(1).map(drop),
            same.synchronize(),
            other.callback(|| ()),
            event.synchronize(),
            graph.launch(),
            own.to_vec().map(drop),
            launch!(step<<<1, 64>>>(1, &mut own)),
        ]);
        drop((own, pinned, registered, graph, same, other, event));
    })?;
    stream.synchronize()?;
    for result in results.try_recv()? {
        assert_error!(result, WouldDeadlock, "another thread");
    }
    Ok(stream.device().synchronize()?)
}

fn a_panicking_callback_is_an_error_of_the_next_wait() -> Outcome {
    let (stream, mut buffer) = (gpu().stream()?, gpu().zeros::<u32>(2)?);
    // Unlike `panic!`, this prints nothing.
    stream.callback(|| std::panic::resume_unwind(Box::new("on purpose")))?;
    stream.fill(&mut buffer, 3)?;
    assert_error!(stream.synchronize(), Callback, "on purpose");
    assert_eq!(buffer.to_vec()?, [3; 2]);
    Ok(())
}

fn threads_share_the_default_stream_unless_told_otherwise() -> Outcome {
    let gpu = gpu();
    assert_eq!(gpu.default_stream()?, elsewhere(|| gpu.default_stream())?);
    in_mode(DefaultStreamMode::PerThread, || {
        let ours = gpu.default_stream()?;
        assert_eq!(ours, gpu.default_stream()?);
        assert_ne!(ours, elsewhere(|| gpu.default_stream())?);

        let gate = Gate::on(&ours)?;
        assert_eq!(elsewhere(|| gpu.upload(&ramp(3))?.to_vec())?, ramp(3));
        gate.open();
        Ok(())
    })
}

fn the_mode_reaches_a_thread_that_has_its_own_handle() -> Outcome {
    elsewhere(|| {
        let shared = Device::open(gpu().name())?.default_stream()?;
        let per_thread = in_mode(DefaultStreamMode::PerThread, || gpu().default_stream())?;
        assert_ne!(per_thread, shared);
        assert_eq!(gpu().default_stream()?, shared);
        Ok(())
    })
}

fn results_are_the_same_in_either_default_mode() -> Outcome {
    for mode in [DefaultStreamMode::Shared, DefaultStreamMode::PerThread] {
        in_mode(mode, || -> Outcome {
            let mut buffer = gpu().upload(&ramp(9))?;
            for by in 1..=3 {
                elsewhere(|| {
                    (by..3).try_for_each(|_| delay(&gpu().default_stream()?))?;
                    launch!(step<<<1, 64>>>(by, &mut buffer))
                })?;
            }
            STATE.write(&gpu(), 5)?;
            let graph =
                gpu().capture(|stream| launch!(step_state<<<1, 1, stream = stream>>>(2)))?;
            for by in 1..=3 {
                elsewhere(|| {
                    (by..3).try_for_each(|_| delay(&gpu().default_stream()?))?;
                    if by == 2 {
                        graph.launch()
                    } else {
                        launch!(step_state<<<1, 1>>>(by))
                    }
                })?;
            }
            assert_eq!(
                [STATE.read(&gpu())?],
                *after_steps(&[5], &[1, 2, 3]),
                "{mode:?}"
            );
            assert_eq!(
                buffer.to_vec()?,
                after_steps(&ramp(9), &[1, 2, 3]),
                "{mode:?}"
            );

            elsewhere(|| launch!(refuse<<<1, 1>>>(1)))?;
            assert!(gpu().synchronize().is_err(), "{mode:?}");
            Ok(gpu().synchronize()?)
        })?;
    }
    Ok(())
}

fn a_thread_with_its_own_handle_keeps_its_failures() -> Outcome {
    let theirs = elsewhere(|| {
        let own = Device::open(gpu().name())?;
        launch!(refuse<<<1, 1>>>(1)).map(|()| own)
    })?;
    gpu().synchronize()?;
    assert!(theirs.synchronize().is_err());
    Ok(())
}
