//! `Vec`, `Box` and `String` in kernels.

use rockernel::{Device, Error, Stream, launch};
use services_kernels::heap::*;
use test_harness::{Outcome, Test, assert_mentions, tests};

use super::{panic_of, scaled};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        churning_blocks_keep_their_contents,
        a_crowded_heap_serves_everyone,
        freed_memory_is_used_again,
        every_hole_is_found,
        exhaustion_is_a_panic_that_leaks_nothing,
        a_panics_leak_cannot_fail_the_launch_behind_it,
        the_size_can_be_raised,
        the_size_reaches_a_thread_that_has_its_own_handle,
        a_string_is_formatted_on_the_gpu,
        a_block_in_a_static_outlives_its_launch_and_a_panic,
    ]
}

/// Runs a test with a heap of this size.
fn with_heap(bytes: usize, test: impl FnOnce() -> Outcome) -> Outcome {
    let usual = gpu().heap_size();
    gpu().set_heap_size(bytes)?;
    let outcome = test();
    gpu().set_heap_size(usual)?;
    outcome
}

fn assert_churns(work_items: usize, rounds: u32) -> Outcome {
    let mut digests = gpu().zeros::<u32>(work_items)?;
    launch!(stress<<<work_items / 128, 128>>>(rounds, &mut digests))?;
    assert!(
        digests
            .to_vec()?
            .into_iter()
            .eq((0..work_items as u32).map(|seed| churn(seed, rounds)))
    );
    Ok(())
}

fn churning_blocks_keep_their_contents() -> Outcome {
    with_heap(256 << 20, || {
        assert_churns(scaled(512, 1 << 16), scaled(20, 100) as u32)
    })
}

fn a_crowded_heap_serves_everyone() -> Outcome {
    // The cursor goes round many times, so that guesses miss and claims collide.
    let work_items = scaled(256, 4096);
    with_heap(work_items * 1536, || {
        assert_churns(work_items, scaled(40, 400) as u32)
    })
}

fn freed_memory_is_used_again() -> Outcome {
    with_heap(64 << 10, || {
        launch!(reserve<<<1, 8>>>(3000, 200))?;
        launch!(reserve<<<1, 1>>>(64 << 10, 20))?;
        Ok(gpu().synchronize()?)
    })
}

fn every_hole_is_found() -> Outcome {
    with_heap(100 << 10, || {
        let mut counts = gpu().reply_slot()?;
        launch!(fill_holes<<<1, 1>>>(1600, &mut counts))?;
        assert_eq!(counts.take()?, Some([64, 32]));
        Ok(())
    })
}

fn exhaustion_is_a_panic_that_leaks_nothing() -> Outcome {
    with_heap(128 << 10, || {
        launch!(leak_until_full<<<2, 64>>>())?;
        assert_mentions(
            panic_of(gpu().synchronize()),
            &[
                "leak_until_full",
                "allocation of 3000 bytes failed",
                "set_heap_size",
            ],
        );
        launch!(reserve<<<1, 1>>>(128 << 10, 1))?;
        Ok(gpu().synchronize()?)
    })
}

fn a_panics_leak_cannot_fail_the_launch_behind_it() -> Outcome {
    fn leak_and_then_take_all(stream: &Stream) -> rockernel::Result<()> {
        launch!(leak_and_fail<<<1, 1, stream = stream>>>(3000))?;
        launch!(reserve<<<1, 1, stream = stream>>>(4096, 1))
    }
    with_heap(4096, || {
        let stream = gpu().stream()?;
        let graph = gpu().capture(leak_and_then_take_all)?;
        for _ in 0..3 {
            leak_and_then_take_all(&stream)?;
            graph.launch_on(&stream)?;
        }
        for _ in 0..6 {
            assert_eq!(panic_of(stream.synchronize()).message, "it holds a block");
        }
        Ok(stream.synchronize()?)
    })
}

fn the_size_can_be_raised() -> Outcome {
    with_heap(1000, || {
        assert_eq!(gpu().heap_size(), 1024);
        launch!(reserve<<<1, 1>>>(1025, 1))?;
        assert_mentions(
            panic_of(gpu().synchronize()),
            &["allocation of 1025 bytes failed"],
        );
        gpu().set_heap_size(2000)?;
        launch!(reserve<<<1, 1>>>(1025, 1))?;
        gpu().synchronize()?;
        assert!(matches!(
            gpu().set_heap_size(usize::MAX),
            Err(Error::OutOfMemory { .. })
        ));
        Ok(())
    })
}

fn the_size_reaches_a_thread_that_has_its_own_handle() -> Outcome {
    let usual = gpu().heap_size();
    let outcomes = std::thread::spawn(|| -> rockernel::Result<_> {
        let _own = Device::open(gpu().name())?;
        gpu().set_heap_size(1024)?;
        Ok([gpu().default_stream()?, gpu().stream()?].map(|stream| {
            launch!(reserve<<<1, 1, stream = &stream>>>(1025, 1))?;
            stream.synchronize()
        }))
    })
    .join();
    gpu().set_heap_size(usual)?;
    for outcome in outcomes.expect("it does not panic")? {
        assert_mentions(panic_of(outcome), &["allocation of 1025 bytes failed"]);
    }
    Ok(())
}

fn a_string_is_formatted_on_the_gpu() -> Outcome {
    let mut text = gpu().zeros::<u8>(9)?;
    launch!(spell<<<1, 1>>>(-37, &mut text))?;
    assert_eq!(text.to_vec()?, b"n = -0037");
    Ok(())
}

fn a_block_in_a_static_outlives_its_launch_and_a_panic() -> Outcome {
    with_heap(1024, || {
        let mut value = gpu().reply_slot()?;
        launch!(keep<<<1, 1>>>(0xfeed_f00d_cafe))?;
        launch!(reserve<<<1, 1>>>(2048, 1))?;
        panic_of(gpu().synchronize());
        // It writes over the whole of the stream's heap.
        gpu().set_heap_size(4096)?;
        let mut digest = gpu().zeros::<u32>(1)?;
        launch!(stress<<<1, 1>>>(200, &mut digest))?;
        gpu().synchronize()?;
        launch!(take_kept<<<1, 1, stream = &gpu().stream()?>>>(&mut value))?;
        assert_eq!(value.take()?, Some(0xfeed_f00d_cafe));
        Ok(())
    })
}
