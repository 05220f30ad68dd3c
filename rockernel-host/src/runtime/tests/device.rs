//! A device that runs commands late, in any order that their streams allow, and knows which of them are ordered.
//!
//! Each command has a vector clock: all that its stream has had or has followed, and all that the host had seen
//! end when it was submitted. So two accesses that nothing orders are found even if they happen to run in order.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{below, one_of};
use crate::backend::{ALLOCATION_ALIGN, Callback, FaultSink, RawStream};
use crate::sync::per_process;

/// The bytes of a buffer.
pub(super) const LEN: u64 = 3;
/// What new memory holds.
const RUBBISH: u8 = 0xee;

per_process! {
    static DEVICE: Mutex<Device> = Mutex::default();
}

/// `shuttle` does not know this lock, so its holder must use nothing of the runtime's.
pub(super) fn device() -> MutexGuard<'static, Device> {
    DEVICE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For each stream, a number of its commands.
#[derive(Clone, Default)]
pub(super) struct Clock(BTreeMap<usize, usize>);

impl Clock {
    fn join(&mut self, other: &Self) {
        for (&stream, &count) in &other.0 {
            let own = self.0.entry(stream).or_default();
            *own = count.max(*own);
        }
    }

    fn covers(&self, other: &Self) -> bool {
        let mut counts = other.0.iter();
        counts.all(|(stream, count)| self.0.get(stream) >= Some(count))
    }

    fn tick(&mut self, stream: usize) {
        *self.0.entry(stream).or_default() += 1;
    }
}

/// A kernel, a copy or a fill.
#[derive(Clone)]
pub(super) struct Work {
    pub reads: Range<u64>,
    pub writes: Range<u64>,
    pub effect: Effect,
}

/// Takes the bytes that are read, and changes those that are written.
pub(super) type Effect = Arc<dyn Fn(&[u8], &mut [u8]) + Send + Sync>;

enum Command {
    Work(Work),
    Follow(Clock),
    Call(Callback, Clock),
}

#[derive(Default)]
pub(super) struct Stream {
    pending: VecDeque<Command>,
    /// What comes before its next command.
    pub clock: Clock,
    is_in_callback: bool,
    pub captured: Option<Vec<Work>>,
    pub faults: Option<FaultSink>,
}

#[derive(Default)]
struct Byte {
    value: u8,
    written: Clock,
    /// Its writes and its reads.
    used: Clock,
}

/// Handles and addresses are never used again, so whatever has been given back is missing from its table.
#[derive(Default)]
pub(super) struct Device {
    handles: usize,
    memory: BTreeMap<u64, Byte>,
    pub streams: BTreeMap<usize, Stream>,
    pub events: BTreeMap<usize, Clock>,
    /// Each graph's work, and its last replay.
    pub graphs: BTreeMap<usize, (Vec<Work>, Clock)>,
    ended: Clock,
    /// What the host has seen end.
    seen: Clock,
    /// How often a stream has been made to follow another.
    pub follows: usize,
}

impl Device {
    pub fn new_handle(&mut self) -> usize {
        self.handles += 1;
        self.handles
    }

    pub fn allocate(&mut self) -> u64 {
        let start = (self.new_handle() * ALLOCATION_ALIGN) as u64;
        for address in start..start + LEN {
            self.memory.entry(address).or_default().value = RUBBISH;
        }
        start
    }

    pub fn free(&mut self, start: u64) {
        for address in start..start + LEN {
            let byte = self.memory.remove(&address).expect("a double free");
            assert!(self.has_seen(&byte.used), "memory is freed while in use");
        }
    }

    pub fn has_seen(&self, clock: &Clock) -> bool {
        self.seen.covers(clock)
    }

    pub fn stream(&mut self, stream: RawStream) -> &mut Stream {
        let found = self.streams.get_mut(&stream.0);
        found.expect("a stream is used after it was destroyed")
    }

    fn byte(&mut self, address: u64) -> &mut Byte {
        let found = self.memory.get_mut(&address);
        found.expect("memory is used after it was freed")
    }

    /// Counts a stream's next command, and gives its clock.
    fn next_clock(&mut self, raw: RawStream) -> Clock {
        let seen = self.seen.clone();
        let clock = &mut self.stream(raw).clock;
        clock.join(&seen);
        clock.tick(raw.0);
        clock.clone()
    }

    pub fn submit(&mut self, stream: RawStream, work: Work) {
        if let Some(captured) = &mut self.stream(stream).captured {
            return captured.push(work);
        }
        let clock = self.next_clock(stream);
        for address in work.reads.clone() {
            let byte = self.byte(address);
            assert!(clock.covers(&byte.written), "a read races with a write");
            byte.used.join(&clock);
        }
        for address in work.writes.clone() {
            let byte = self.byte(address);
            assert!(clock.covers(&byte.used), "a write races with another use");
            byte.written.clone_from(&clock);
            byte.used.clone_from(&clock);
        }
        self.stream(stream).pending.push_back(Command::Work(work));
    }

    pub fn follow(&mut self, stream: RawStream, leader: Clock) {
        self.follows += 1;
        self.next_clock(stream);
        let stream = self.stream(stream);
        stream.clock.join(&leader);
        stream.pending.push_back(Command::Follow(leader));
    }

    pub fn call(&mut self, stream: RawStream, callback: Callback) {
        let before = self.stream(stream).clock.clone();
        self.next_clock(stream);
        let command = Command::Call(callback, before);
        self.stream(stream).pending.push_back(command);
    }

    /// Reads memory as the host does through a reference.
    pub fn read_in_place(&mut self, range: Range<u64>) -> Vec<u8> {
        for address in range.clone() {
            let written = self.byte(address).written.clone();
            assert!(self.has_seen(&written), "the host races with a write");
        }
        self.values(range)
    }

    fn values(&mut self, range: Range<u64>) -> Vec<u8> {
        range.map(|address| self.byte(address).value).collect()
    }

    fn run(&mut self, work: &Work) {
        let read = self.values(work.reads.clone());
        let mut written = self.values(work.writes.clone());
        (work.effect)(&read, &mut written);
        for (address, value) in work.writes.clone().zip(written) {
            self.byte(address).value = value;
        }
    }

    /// The streams whose next command can start.
    fn ready(&self) -> Vec<RawStream> {
        let is_ready = |stream: &Stream| match stream.pending.front() {
            Some(Command::Follow(leader)) => self.ended.covers(leader),
            next => next.is_some(),
        };
        (self.streams.iter())
            .filter(|(_, stream)| !stream.is_in_callback && is_ready(stream))
            .map(|(&handle, _)| RawStream(handle))
            .collect()
    }

    pub fn assert_all_is_given_back(&self) {
        assert!(self.memory.is_empty(), "memory has leaked");
        assert!(self.events.is_empty(), "an event has leaked");
        assert!(self.graphs.is_empty(), "a graph has leaked");
        // The runtime keeps the stream for its own transfers, which is given no fault sink.
        let mut streams = self.streams.values();
        assert!(
            streams.all(|stream| stream.faults.is_none()),
            "a stream has leaked"
        );
    }
}

/// Runs the next command of any stream, and returns whether there was one that could start.
fn step() -> bool {
    let mut state = device();
    let ready = state.ready();
    if ready.is_empty() {
        return false;
    }
    let stream = *one_of(&ready);
    match state.stream(stream).pending.pop_front() {
        Some(Command::Call(callback, before)) => {
            state.stream(stream).is_in_callback = true;
            state.seen.join(&before);
            drop(state);
            shuttle::thread::spawn(move || {
                callback();
                let mut state = device();
                state.stream(stream).is_in_callback = false;
                state.ended.tick(stream.0);
            });
            return true;
        }
        Some(Command::Work(work)) => state.run(&work),
        Some(Command::Follow(_)) | None => {}
    }
    state.ended.tick(stream.0);
    true
}

/// Starts a call of the driver. Other threads may come first, and the device may have got on.
pub(super) fn driver() -> MutexGuard<'static, Device> {
    shuttle::thread::sleep(Duration::ZERO);
    if below(4) == 0 {
        while step() && below(4) != 0 {}
    }
    device()
}

/// Whether all of these commands have ended, which the host then knows.
pub(super) fn poll(clock: &Clock) -> bool {
    let mut state = device();
    let has_ended = state.ended.covers(clock);
    if has_ended {
        state.seen.join(clock);
    }
    has_ended
}

pub(super) fn wait(clock: &Clock) {
    while !poll(clock) {
        if !step() {
            shuttle::thread::yield_now();
        }
    }
}
