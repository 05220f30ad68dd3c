//! Handles that call the runtime as the API's do, for buffers of a few bytes.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::backend::Fake;
use super::below;
use super::device::{Effect, LEN, Work, device, driver};
use super::log::{Call, Name, error_named, log};
use super::outcomes::{Ending, Outcomes, by_this_thread};
use crate::backend::RawEvent;
use crate::runtime::{
    Access, Capture, Captured, Command, Deadline, Failure, Gpu, Inbox, Initial, LaunchNumber, Mode,
    Queue, QueueKind, Reading, Receipt, Replay, Resource, Ticket, failure, thread,
};
use crate::sync::atomic::AtomicU64;
use crate::{MemoryKind, Priority, Result};

pub(super) const WHOLE: Range<u64> = 0..LEN;

/// One opening of the fake device.
pub(super) struct Host {
    pub gpu: &'static Gpu,
    inbox: Arc<Inbox>,
}

impl Host {
    /// Runs a program on a new device, and checks what it leaves behind.
    pub fn run(program: fn(&Self)) {
        let owned = Box::into_raw(Box::new(Gpu::new("fake".into(), Box::new(Fake::new()))));
        // SAFETY: it is freed only below.
        let gpu = unsafe { &*owned };
        let inbox = Arc::default();
        program(&Self { gpu, inbox });
        gpu.synchronize(None).unwrap();
        // The pool's blocks keep their streams, which the second round then finds.
        gpu.trim().unwrap();
        gpu.trim().unwrap();
        device().assert_all_is_given_back();
        let printed = failure::take_abandoned().unwrap_or_default();
        log().check(&printed);
        // SAFETY: the program's threads have ended, and no stream or resource is left to name the device.
        drop(unsafe { Box::from_raw(owned) });
    }

    pub fn stream(&self) -> Stream {
        self.stream_of(QueueKind::Own(Priority::Normal))
    }

    fn stream_of(&self, kind: QueueKind) -> Stream {
        self.gpu.collect_some().unwrap();
        let queue = Queue::new(self.gpu, &self.inbox, kind).unwrap();
        // This lets the device tell a program's streams from the runtime's own.
        device().stream(queue.raw).faults = Some(Arc::new(drop));
        let outcomes = Arc::new(Outcomes::of(queue.id));
        queue.set_reporter(outcomes.clone());
        Stream { queue, outcomes }
    }

    /// Makes a graph of one launch, which adds one to each byte.
    pub fn capture_increment(&self, to: View<'_>, ending: Ending) -> Graph {
        let stream = self.stream_of(QueueKind::Capture);
        let capture = Capture::begin(&stream.queue).unwrap();
        stream.launch(to, None, ending);
        Graph {
            captured: capture.end().unwrap(),
            outcomes: stream.outcomes.clone(),
            next_replay: AtomicU64::new(0),
            ending,
        }
    }

    pub fn synchronize(&self) -> Option<Name> {
        let start = log().now();
        self.gpu.synchronize(any_deadline()).unwrap();
        self.gpu.collect_all().unwrap();
        handle(Call::SynchronizeDevice, start, self.inbox.take(Ticket::ALL))
    }
}

/// A wait with a deadline polls an event. This one is never reached.
fn any_deadline() -> Option<Deadline> {
    (below(3) == 0).then(|| Deadline::after(Duration::MAX))
}

/// Ends a blocking wait, which has taken this from an inbox.
fn handle(call: Call, start: usize, taken: Option<Arc<Failure>>) -> Option<Name> {
    let name = taken.map(|failure| {
        let name = failure.returned().to_string();
        let is_own = name.ends_with(&by_this_thread());
        log().dismissing.extend(is_own.then(|| name.clone()));
        failure.handled();
        log().dismissed.extend(is_own.then(|| name.clone()));
        name
    });
    log().add_outcome(call, start, name.clone());
    name
}

fn end_read(start: usize, outcome: Result<()>) -> Result<(), Name> {
    let outcome = outcome.map_err(|error| error.to_string());
    log().add_outcome(Call::Read, start, outcome.clone().err());
    outcome
}

pub(super) struct Buffer(Arc<Resource>);

pub(super) struct View<'a> {
    resource: &'a Arc<Resource>,
    range: Range<u64>,
}

impl Buffer {
    pub fn view(&self, part: Range<u64>) -> View<'_> {
        let start = self.0.block.device;
        View {
            resource: &self.0,
            range: start + part.start..start + part.end,
        }
    }

    pub fn whole(&self) -> View<'_> {
        self.view(WHOLE)
    }
}

impl View<'_> {
    fn access(&self, mode: Mode) -> Access<'_> {
        Access::new(self.resource, self.range.clone(), mode)
    }

    /// Reads it as `host` does, which only memory that is not blank allows.
    pub fn read_in_place(&self) -> (Vec<u8>, Result<(), Name>) {
        let start = log().now();
        let access = self.access(Mode::Read);
        for last in access.borrow() {
            last.queue.wait(last.ticket).unwrap();
        }
        let outcome = Reading::in_place(&access).outcome();
        let bytes = driver().read_in_place(self.range.clone());
        access.give_back();
        (bytes, end_read(start, outcome))
    }
}

pub(super) struct Stream {
    queue: Arc<Queue>,
    outcomes: Arc<Outcomes>,
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.queue.close();
    }
}

impl Stream {
    /// A buffer that is blank, and so must read as zeros.
    pub fn alloc(&self) -> Buffer {
        let queue = &self.queue;
        let memory = (queue.gpu).allocate(MemoryKind::Device, LEN as usize, Some(queue));
        let buffer = Buffer(memory.unwrap());
        let initial = Initial {
            is_zero: true,
            is_watched: false,
        };
        buffer.0.make_blank(buffer.whole().range, initial, queue);
        buffer
    }

    pub fn filled(&self, value: u8) -> Buffer {
        let buffer = self.alloc();
        self.fill(buffer.whole(), value);
        buffer
    }

    fn submit(&self, command: Command, accesses: [Option<Access<'_>>; 2], effect: Effect) {
        let guard = self.queue.begin(&present(&accesses)).unwrap();
        driver().submit(self.queue.raw, work(&accesses, effect));
        guard.commit(command, &present(&accesses));
    }

    pub fn fill(&self, to: View<'_>, value: u8) {
        let accesses = [Some(to.access(Mode::Overwrite)), None];
        let effect: Effect = Arc::new(move |_, to| to.fill(value));
        self.submit(Command::Plain, accesses, effect);
    }

    pub fn copy(&self, to: View<'_>, from: View<'_>) {
        let accesses = [to.access(Mode::Overwrite), from.access(Mode::Read)];
        let effect: Effect = Arc::new(|from, to| to.copy_from_slice(from));
        self.submit(Command::Plain, accesses.map(Some), effect);
    }

    /// Runs [`kernel`], and gives the name of its failure if it is to have one.
    pub fn launch(&self, to: View<'_>, from: Option<View<'_>>, ending: Ending) -> Option<Name> {
        let queue = &self.queue;
        let source = from.as_ref().map(|from| from.access(Mode::Read));
        let accesses = [Some(to.access(Mode::Update)), source];
        let guard = queue.begin(&present(&accesses)).unwrap();
        let outcomes = self.outcomes.clone();
        let effect: Effect = Arc::new(move |from, to| {
            kernel(from, to);
            outcomes.end_launch();
        });
        driver().submit(queue.raw, work(&accesses, effect));
        let command = |number| Command::Launch { kernel: "", number };
        if queue.is_capturing() {
            guard.commit(command(LaunchNumber(0)), &present(&accesses));
            return None;
        }
        let (number, name) = self.outcomes.add(ending);
        if ending == Ending::Fault {
            let error = error_named(name.clone());
            let mut device = driver();
            let report = device.stream(queue.raw).faults.clone().unwrap();
            device.call(queue.raw, Box::new(move || report(error)));
        }
        guard.commit(command(number), &present(&accesses));
        self.expect(name, ending)
    }

    /// Notes a launch that has been submitted.
    fn expect(&self, name: Name, ending: Ending) -> Option<Name> {
        (ending != Ending::Success).then(|| {
            log().add_launch(name.clone(), self.queue.id);
            name
        })
    }

    pub fn callback(&self, callback: impl FnOnce() + Send + 'static) {
        let queue = self.queue.clone();
        let guard = self.queue.begin(&[]).unwrap();
        let ticket = guard.ticket;
        let run = move || {
            queue.review_before(ticket);
            callback();
        };
        driver().call(self.queue.raw, Box::new(|| thread::in_callback(run)));
    }

    pub fn download(&self, from: View<'_>) -> Download {
        let receipt = Arc::<Receipt>::default();
        let bytes = Arc::new(OnceLock::new());
        let target = bytes.clone();
        self.submit(
            Command::Read(receipt.clone()),
            [None, Some(from.access(Mode::Read))],
            Arc::new(move |from, _| target.set(from.to_vec()).unwrap()),
        );
        Download {
            event: self.record(),
            receipt,
            bytes,
        }
    }

    pub fn read(&self, from: View<'_>) -> (Vec<u8>, Result<(), Name>) {
        self.download(from).wait()
    }

    fn record(&self) -> Event {
        let queue = self.queue.clone();
        let ticket = queue.submitted();
        // SAFETY: the fake back end checks its handles.
        let raw = unsafe { queue.gpu.backend.record_event(queue.raw, false) }.unwrap();
        Event { queue, ticket, raw }
    }

    pub fn synchronize(&self) -> Option<Name> {
        let start = log().now();
        let ticket = self.queue.submitted();
        self.queue.synchronize(ticket, any_deadline()).unwrap();
        let taken = self.queue.inbox.take(ticket);
        handle(Call::Synchronize(self.queue.id), start, taken)
    }

    /// Reviews its work, and takes no failure.
    pub fn wait(&self) {
        self.queue.wait(self.queue.submitted()).unwrap();
    }
}

/// Adds one, and the sum of `from`, to each byte.
pub(super) fn kernel(from: &[u8], to: &mut [u8]) {
    let amount = from.iter().copied().fold(1, u8::wrapping_add);
    for byte in to {
        *byte = byte.wrapping_add(amount);
    }
}

fn work([target, source]: &[Option<Access<'_>>; 2], effect: Effect) -> Work {
    Work {
        reads: source.as_ref().map_or(0..0, |read| read.range.clone()),
        writes: target.as_ref().map_or(0..0, |write| write.range.clone()),
        effect,
    }
}

struct Event {
    queue: Arc<Queue>,
    ticket: Ticket,
    raw: RawEvent,
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the fake back end checks its handles.
        unsafe { self.queue.gpu.backend.destroy_event(self.raw) }.unwrap();
    }
}

pub(super) struct Download {
    event: Event,
    receipt: Arc<Receipt>,
    bytes: Arc<OnceLock<Vec<u8>>>,
}

impl Download {
    /// Gives the bytes even where the API would give only the failure.
    pub fn wait(self) -> (Vec<u8>, Result<(), Name>) {
        let start = log().now();
        let Event { queue, ticket, raw } = &self.event;
        // SAFETY: the fake back end checks its handles.
        unsafe { queue.gpu.backend.wait_event(*raw) }.unwrap();
        queue.review(*ticket);
        let reading = self.receipt.get().expect("the copy has been reviewed");
        let bytes = self.bytes.get().expect("the copy has run").clone();
        (bytes, end_read(start, reading.outcome()))
    }
}

pub(super) struct Graph {
    captured: Captured,
    outcomes: Arc<Outcomes>,
    next_replay: AtomicU64,
    ending: Ending,
}

impl Graph {
    /// Gives the name of its failure if it is to have one.
    pub fn replay(&self, stream: &Stream) -> Result<Option<Name>> {
        let guard = stream.queue.begin_replay(&self.captured.accesses())?;
        let expected = self.next_replay.load(Relaxed);
        let (first_launch, name) = self.outcomes.add(self.ending);
        assert_eq!(first_launch.0, expected, "two replays are prepared at once");
        let backend = &stream.queue.gpu.backend;
        // SAFETY: the fake back end checks its handles.
        unsafe { backend.launch_graph(stream.queue.raw, self.captured.raw) }?;
        self.next_replay.store(expected + 1, Relaxed);
        let replay = Replay {
            recording: self.captured.recording.clone(),
            first_launch,
        };
        guard.commit(Command::Replay(replay), &[]);
        Ok(stream.expect(name, self.ending))
    }
}

fn present<'a>(accesses: &[Option<Access<'a>>]) -> Vec<Access<'a>> {
    accesses.iter().flatten().cloned().collect()
}
