//! Short programs, each of which aims at one race.

use std::sync::Mutex;

use super::outcomes::Ending::{Fault, Panic, Success};
use super::{below, explore, on_threads, one_of};
use crate::Error;

/// Launches that share a static do this: no borrow keeps their submissions apart.
#[test]
fn commands_that_conflict_while_they_are_submitted_run_one_after_the_other() {
    explore(30, |host| {
        let streams = [host.stream(), host.stream(), host.stream()];
        let counts = [streams[0].filled(0), streams[1].filled(0)];
        on_threads(3, |thread| {
            for round in 0..2 {
                let count = &counts[(thread + round) % 2];
                one_of(&streams).launch(count.whole(), None, Success);
            }
        });
        for count in &counts {
            assert_eq!(one_of(&streams).read(count.whole()), (vec![3; 3], Ok(())));
        }
    });
}

#[test]
fn streams_that_follow_each_other_do_not_deadlock() {
    explore(30, |host| {
        let streams = [host.stream(), host.stream()];
        let buffers = [streams[0].filled(0), streams[1].filled(0)];
        on_threads(2, |own| {
            for ending in [Panic, Success] {
                let from = buffers[1 - own].whole();
                streams[own].launch(buffers[own].whole(), Some(from), ending);
            }
            streams[own].synchronize();
        });
    });
}

#[test]
fn blank_memory_is_zeroed_before_any_thread_first_reads_it() {
    explore(30, |host| {
        let streams = [host.stream(), host.stream(), host.stream()];
        drop(streams[0].filled(7));
        let blank = streams[0].alloc();
        on_threads(3, |own| {
            let part = one_of(&[0..2, 1..3]).clone();
            let read = streams[own].read(blank.view(part));
            assert_eq!(read, (vec![0; 2], Ok(())));
        });
    });
}

#[test]
fn blank_memory_is_zeroed_for_a_graph_while_its_stream_is_dropped() {
    explore(30, |host| {
        let stream = host.stream();
        drop(stream.filled(7));
        let blank = stream.alloc();
        let stream = Mutex::new(Some(stream));
        on_threads(2, |thread| {
            if thread == 0 {
                let taken = stream.lock().unwrap().take();
                drop(taken);
                host.gpu.collect_all().unwrap();
            } else {
                let graph = host.capture_increment(blank.whole(), Success);
                graph.replay(&host.stream()).unwrap();
            }
        });
        assert_eq!(host.stream().read(blank.whole()), (vec![1; 3], Ok(())));
    });
}

#[test]
fn dropped_memory_and_streams_are_reused_only_after_their_work() {
    explore(20, |host| {
        let shared = host.stream();
        on_threads(3, |thread| {
            for _ in 0..2 {
                let own = host.stream();
                let streams = [&own, &shared];
                let buffer = one_of(&streams).filled(thread as u8);
                one_of(&streams).launch(buffer.whole(), None, Success);
                let download = one_of(&streams).download(buffer.whole());
                drop((buffer, own));
                if below(2) == 0 {
                    assert_eq!(download.wait(), (vec![thread as u8 + 1; 3], Ok(())));
                }
            }
        });
    });
}

#[test]
fn a_wait_for_the_device_finds_a_failure_that_another_thread_is_reviewing() {
    explore(150, |host| {
        let stream = host.stream();
        let buffer = stream.filled(0);
        stream.wait();
        shuttle::thread::scope(|scope| {
            scope.spawn(|| host.gpu.synchronize(None).unwrap());
            let failure = stream.launch(buffer.whole(), None, Panic);
            scope.spawn(|| stream.wait());
            assert_eq!(host.synchronize(), failure);
        });
    });
}

#[test]
fn each_thread_on_one_stream_reads_its_own_failure() {
    explore(30, |host| {
        let stream = host.stream();
        on_threads(3, |thread| {
            let buffer = stream.alloc();
            let failure = stream.launch(buffer.whole(), None, [Success, Panic, Fault][thread]);
            assert_eq!(stream.read(buffer.whole()).1.err(), failure);
            assert_eq!(stream.read(buffer.whole()), (vec![1; 3], Ok(())));
        });
    });
}

#[test]
fn a_read_clears_marks_in_program_order_whenever_the_reviews_come() {
    explore(30, |host| {
        let streams = [host.stream(), host.stream(), host.stream()];
        let [bad, before, after] = [0, 1, 2].map(|own| streams[own].filled(0));
        on_threads(2, |thread| {
            if thread == 0 {
                return streams.iter().for_each(|stream| stream.wait());
            }
            let failure = streams[0].launch(bad.whole(), None, Panic);
            let download = one_of(&streams).download(bad.view(0..1));
            one_of(&streams).copy(before.whole(), bad.whole());
            assert_eq!(download.wait().1.err(), failure);
            one_of(&streams).copy(after.whole(), bad.whole());
            assert_eq!(after.whole().read_in_place(), (vec![1; 3], Ok(())));
            assert_eq!(before.whole().read_in_place().1.err(), failure);
        });
    });
}

#[test]
fn each_replay_from_several_threads_has_its_own_outcome() {
    explore(30, |host| {
        let streams = [host.stream(), host.stream()];
        let count = streams[0].filled(0);
        let graph = host.capture_increment(count.whole(), Panic);
        on_threads(2, |_| {
            for _ in 0..2 {
                graph.replay(one_of(&streams)).unwrap();
            }
            one_of(&streams).wait();
        });
        drop(graph);
        assert_eq!(std::iter::from_fn(|| host.synchronize()).count(), 4);
        assert_eq!(streams[1].read(count.whole()).0, [4; 3]);
    });
}

#[test]
fn a_replay_is_waited_for_or_refused_while_the_host_reads_in_place() {
    explore(30, |host| {
        let stream = host.stream();
        let count = stream.filled(0);
        let graph = host.capture_increment(count.whole(), Panic);
        shuttle::thread::scope(|scope| {
            let replay = scope.spawn(|| graph.replay(&stream));
            let (bytes, outcome) = count.whole().read_in_place();
            assert_eq!(bytes, [u8::from(outcome.is_err()); 3]);
            match replay.join().unwrap() {
                Ok(failure) => assert!(outcome.is_ok() || outcome.err() == failure),
                Err(error) => assert!(matches!(error, Error::Borrowed) && outcome.is_ok()),
            }
        });
    });
}

#[test]
fn of_two_waits_for_one_failure_one_returns_it() {
    explore(60, |host| {
        let stream = host.stream();
        let failure = stream.launch(stream.alloc().whole(), None, Panic);
        stream.wait();
        shuttle::thread::scope(|scope| {
            let other = scope.spawn(|| stream.synchronize());
            assert_eq!(host.synchronize().xor(other.join().unwrap()), failure);
        });
    });
}

#[test]
fn a_wait_returns_the_failure_of_work_that_its_stream_has_followed() {
    explore(30, |host| {
        let [leader, follower] = [host.stream(), host.stream()];
        let [input, output] = [leader.filled(0), leader.filled(0)];
        on_threads(2, |thread| {
            if thread == 0 {
                return leader.wait();
            }
            let failure = leader.launch(output.whole(), Some(input.whole()), Panic);
            follower.fill(input.whole(), 1);
            assert_eq!(follower.synchronize(), failure);
        });
    });
}

#[test]
fn a_failure_does_not_reach_the_stream_that_reuses_its_memory() {
    explore(30, |host| {
        on_threads(3, |thread| {
            let stream = host.stream();
            for _ in 0..2 {
                let ending = if thread == 0 { Success } else { Panic };
                let failure = stream.launch(stream.alloc().whole(), None, ending);
                assert_eq!(stream.synchronize(), failure);
            }
        });
    });
}
