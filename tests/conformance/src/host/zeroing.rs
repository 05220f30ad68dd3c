//! Safe code never sees what an earlier buffer left in memory.

use std::thread;

use host_kernels::steps::{step, step_by};
use rockernel::emulator::{Checks, ignoring};
use rockernel::{Buffer, Stream, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{after_steps, await_idle, delay, elsewhere, peer};
use crate::support::gpu;

pub fn tests() -> Vec<Test> {
    tests![
        a_new_buffer_reads_as_zeros_whatever_uses_it_first,
        a_new_buffer_reads_as_zeros_on_another_thread,
        a_new_buffer_reads_as_zeros_on_another_device,
        a_partial_overwrite_leaves_zeros_around_it,
        threads_may_race_to_use_a_new_buffer_first,
        a_graph_finds_zeros_and_does_not_restore_them,
        a_buffer_that_only_a_graph_writes_is_zeros_until_a_replay,
        what_is_written_through_a_pointer_is_kept,
        new_host_memory_reads_as_zeros,
        memory_that_is_asked_for_unzeroed_is_left_as_it_was,
    ]
}

const LEN: usize = 24;
const SECRET: u32 = 0x5ec2_e700;

/// Leaves the pool with one piece of memory for `LEN` elements, which `stream` is about to fill with secrets.
fn leave_secrets(stream: &Stream) -> rockernel::Result<*const u32> {
    gpu().synchronize()?;
    gpu().trim()?;
    let mut old = stream.zeros::<u32>(LEN)?;
    delay(stream)?;
    launch!(step<<<1, 64, stream = stream>>>(SECRET, &mut old))?;
    Ok(old.as_ptr())
}

type FirstUse = fn(&mut Buffer<u32>) -> rockernel::Result<Vec<u32>>;

/// What `first_use` gives for a buffer from `alloc` that has the memory of an earlier one.
fn on_reused_memory(first_use: FirstUse) -> rockernel::Result<Vec<u32>> {
    let stream = gpu().stream()?;
    let place = leave_secrets(&stream)?;
    // The checker would report these reads, since no program means to make them.
    ignoring(Checks::UNINITIALISED, || {
        let mut new = stream.alloc::<u32>(LEN)?;
        let seen = first_use(&mut new);
        assert_eq!(new.as_ptr(), place, "the memory was not used again");
        seen
    })
}

fn a_new_buffer_reads_as_zeros_whatever_uses_it_first() -> Outcome {
    let uses: [FirstUse; 9] = [
        |new| new.to_vec(),
        |new| Ok([new.view(9..)?.to_vec()?, new.view(..9)?.to_vec()?].concat()),
        |new| new.view_3d(2, 3, 4)?.to_vec(),
        |new| gpu().stream()?.download(new)?.wait(),
        |new| {
            let mut copy = gpu().upload(&[1; LEN])?;
            gpu().stream()?.copy(&mut copy, new)?;
            copy.to_vec()
        },
        |new| {
            let mut output = gpu().zeros(LEN)?;
            launch!(step_by<<<1, 64, stream = &gpu().stream()?>>>(&*new, &mut output))?;
            output.to_vec()
        },
        |new| launch!(step<<<1, 64>>>(0, &mut *new)).and_then(|()| new.to_vec()),
        |new| new.copy_within(..12, 12).and_then(|()| new.to_vec()),
        |new| {
            // A library may write as little as it likes of what it declares.
            gpu().stream()?.external().writes(new).run(|_| ())?;
            new.to_vec()
        },
    ];
    for (case, first_use) in uses.into_iter().enumerate() {
        assert_eq!(on_reused_memory(first_use)?, [0; LEN], "case {case}");
    }
    Ok(())
}

fn a_new_buffer_reads_as_zeros_on_another_thread() -> Outcome {
    let stream = gpu().default_stream()?;
    for has_ended in [false, true] {
        leave_secrets(&stream)?;
        if has_ended {
            await_idle(&stream)?;
        }
        assert_eq!(elsewhere(|| gpu().alloc::<u32>(LEN)?.to_vec())?, [0; LEN]);
    }
    Ok(())
}

fn a_new_buffer_reads_as_zeros_on_another_device() -> Outcome {
    let mut there = peer()?.upload(&[1; LEN])?;
    let stream = gpu().stream()?;
    leave_secrets(&stream)?;
    there.copy_from(&stream.alloc::<u32>(LEN)?)?;
    assert_eq!(there.to_vec()?, [0; LEN]);
    Ok(())
}

fn a_partial_overwrite_leaves_zeros_around_it() -> Outcome {
    let uses: [(FirstUse, &[usize]); 7] = [
        (
            |new| new.view_mut(..2)?.fill(7).and_then(|()| new.to_vec()),
            &[0, 1],
        ),
        (
            |new| {
                new.view_mut(23..)?
                    .copy_from_slice(&[7])
                    .and_then(|()| new.to_vec())
            },
            &[23],
        ),
        (
            |new| new.view_mut(5..5)?.fill(7).and_then(|()| new.to_vec()),
            &[],
        ),
        (
            |new| {
                new.copy_from_slice(&[7; LEN + 1])
                    .map_or_else(|_| new.to_vec(), |()| Ok(vec![]))
            },
            &[],
        ),
        (
            // It reaches from the first element to the last.
            |new| {
                new.view_pitched_mut(1, 2, LEN - 1)?
                    .fill(7)
                    .and_then(|()| new.to_vec())
            },
            &[0, 23],
        ),
        (
            |new| {
                gpu().stream()?.fill(&mut new.view_mut(3..4)?, 7)?;
                gpu().stream()?.fill(&mut new.view_mut(9..10)?, 7)?;
                new.to_vec()
            },
            &[3, 9],
        ),
        (
            |new| launch!(step<<<1, 64>>>(7, &mut new.view_mut(4..6)?)).and_then(|()| new.to_vec()),
            &[4, 5],
        ),
    ];
    for (case, (first_use, written)) in uses.into_iter().enumerate() {
        let expected = Vec::from_iter((0..LEN).map(|i| if written.contains(&i) { 7 } else { 0 }));
        assert_eq!(on_reused_memory(first_use)?, expected, "case {case}");
    }
    Ok(())
}

/// No thread may get ahead of the zeroing, and the zeroing must not come after any thread's write.
fn threads_may_race_to_use_a_new_buffer_first() -> Outcome {
    for _ in 0..10 {
        let seen = on_reused_memory(|new| {
            let parts = new.chunks_mut(LEN / 4)?;
            thread::scope(|scope| {
                for mut part in parts {
                    scope.spawn(move || {
                        let stream = gpu().stream().unwrap();
                        stream.fill(&mut part.view_mut(..1).unwrap(), 7).unwrap();
                        let seen = stream.download(&part).unwrap().wait().unwrap();
                        assert_eq!(seen, [7, 0, 0, 0, 0, 0]);
                    });
                }
            });
            new.to_vec()
        })?;
        assert_eq!(seen, [7, 0, 0, 0, 0, 0].repeat(4));
    }
    Ok(())
}

fn a_graph_finds_zeros_and_does_not_restore_them() -> Outcome {
    let seen = on_reused_memory(|new| {
        let graph =
            gpu().capture(|stream| launch!(step<<<1, 64, stream = stream>>>(1, &mut *new)))?;
        graph.launch_on(&gpu().stream()?)?;
        graph.launch()?;
        new.to_vec()
    })?;
    assert_eq!(seen, after_steps(&[0; LEN], &[1, 1]));
    Ok(())
}

fn a_buffer_that_only_a_graph_writes_is_zeros_until_a_replay() -> Outcome {
    let seen = on_reused_memory(|new| {
        let _graph = gpu().capture(|stream| stream.fill(new, 7))?;
        new.to_vec()
    })?;
    assert_eq!(seen, [0; LEN]);

    for make in [Stream::zeros::<u32>, Stream::alloc::<u32>] {
        leave_secrets(&gpu().default_stream()?)?;
        gpu().synchronize()?;
        let mut made = Vec::new();
        let graph = gpu().capture(|stream| {
            made.push(make(stream, LEN)?);
            stream.fill(&mut made[0], 7)
        })?;
        assert_eq!(made[0].to_vec()?, [0; LEN]);
        graph.launch()?;
        assert_eq!(made[0].to_vec()?, [7; LEN]);
    }
    Ok(())
}

fn what_is_written_through_a_pointer_is_kept() -> Outcome {
    let seen = on_reused_memory(|new| {
        let pointer = new.as_mut_ptr();
        gpu().synchronize()?;
        // SAFETY: these are the buffer's first elements, and the waits keep other work away from them.
        let mut alias = unsafe { Buffer::from_raw_parts(&gpu(), pointer, LEN / 2) }?;
        alias.fill(7)?;
        gpu().synchronize()?;
        new.to_vec()
    })?;
    assert_eq!(seen, [[7; LEN / 2], [0; LEN / 2]].concat());
    Ok(())
}

fn new_host_memory_reads_as_zeros() -> Outcome {
    let stream = gpu().default_stream()?;
    let mut makers = vec![rockernel::Device::pinned::<u32> as fn(&_, _) -> _];
    if gpu().properties().managed_memory {
        makers.push(rockernel::Device::managed::<u32>);
    }
    for make in makers {
        let mut old = make(&gpu(), LEN)?;
        delay(&stream)?;
        launch!(step<<<1, 64>>>(SECRET, &mut old))?;
        drop(old);
        assert_eq!(*make(&gpu(), LEN)?.host()?, [0; LEN]);
    }
    Ok(())
}

fn memory_that_is_asked_for_unzeroed_is_left_as_it_was() -> Outcome {
    let stream = gpu().default_stream()?;
    for on_stream in [false, true] {
        leave_secrets(&stream)?;
        // SAFETY: the earlier buffer wrote every element, and any bits are a `u32`.
        let mut new = unsafe {
            match on_stream {
                true => stream.alloc_uninit::<u32>(LEN),
                false => gpu().alloc_uninit::<u32>(LEN),
            }
        }?;
        assert_eq!(new.to_vec()?, [SECRET; LEN]);
        new.fill(7)?;
        assert_eq!(new.to_vec()?, [7; LEN]);
    }
    Ok(())
}
