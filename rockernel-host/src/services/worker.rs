//! The thread that serves a ring.
//!
//! It never calls the driver: another thread may be inside it, holding its locks and waiting for the very kernel
//! that waits for this one. So it learns that its kernels have ended from a word that the stream writes after each.
//!
//! What it does must appear in program order. So before it serves a launch's first packet, it has the commands
//! before that launch reviewed, which passes on the lines that they have left in any ring.

use std::collections::VecDeque;
use std::mem::offset_of;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use rockernel_device::services::wire::{Context, SLOTS};

use super::print::Destination;
use super::ring::{Line, Request, Ring, Serial};
use super::spool;
use super::words::Writer;
use super::{Client, hostcall, text};
use crate::backend::Transfer;
use crate::runtime::{Gpu, LaunchNumber, Queue, SubmitGuard, Ticket};
use crate::sync::{Condvar, Mutex, Rank};
use crate::{Error, Result};

/// How long after a packet the thread polls flat out.
const SPIN: Duration = Duration::from_micros(50);
/// How long after a packet it only yields its core between polls.
const YIELD: Duration = Duration::from_micros(500);
/// The longest sleep between polls.
const MAX_SLEEP: Duration = Duration::from_millis(2);
/// How long it outlives its last kernel, asleep, so that a loop of launches starts only one thread.
const LINGER: Duration = Duration::from_millis(50);

/// A ring, and its thread while it has one. Dropping it ends the thread.
#[derive(Debug)]
pub(super) struct Worker(Arc<Server>);

#[derive(Debug)]
struct Server {
    gpu: &'static Gpu,
    /// The device address of the channel's context.
    context: u64,
    /// Held from taking a line until it is passed on, so that a wait cannot return in between.
    ring: Mutex<Ring>,
    ring_address: u64,
    /// The host's address of the ring's word that says which job has ended last.
    ended_on_host: u64,
    duty: Mutex<Duty>,
    called_up: Condvar,
}

#[derive(Debug, Default)]
struct Duty {
    /// Those that are yet to be reviewed. Their serials count up to `latest`.
    jobs: VecDeque<Job>,
    latest: Serial,
    is_running: bool,
    is_closed: bool,
}

/// A launch or a replay that may use the ring.
#[derive(Debug)]
struct Job {
    queue: Weak<Queue>,
    ticket: Ticket,
    last_launch: LaunchNumber,
    destination: Destination,
    /// Why the first of its hostcalls that was refused has failed.
    refusal: Option<String>,
}

impl Duty {
    fn job(&mut self, serial: Serial) -> Option<&mut Job> {
        let index = self
            .jobs
            .len()
            .checked_sub(self.latest.since(serial) as usize + 1)?;
        self.jobs.get_mut(index)
    }
}

/// Keeps the thread running until what the stream was given before this is dropped has ended.
pub(crate) struct ServiceGuard {
    server: Arc<Server>,
    queue: Arc<Queue>,
    ticket: Ticket,
}

impl Drop for ServiceGuard {
    fn drop(&mut self) {
        let Self { server, queue, .. } = self;
        // A kernel that was cut short may have drawn tickets of the ring, and not used them.
        if queue.gpu.capabilities.survives_faults {
            let repair = server.repair_after(Arc::downgrade(queue), self.ticket);
            // SAFETY: the stream lives as long as its queue.
            _ = unsafe { queue.gpu.backend.call(queue.raw, Box::new(repair)) };
        }
        // HIP would fill pinned memory on the host, after waiting for the stream. A copy runs in its order.
        let serial = (server.serial_address(), false);
        let transfer = Transfer::row((server.ended_on_host, true), serial, size_of::<u32>());
        // If the stream takes no more commands, the thread ends with the channel instead.
        // SAFETY: the stream is live, and a channel keeps its memory until its commands have been reviewed.
        _ = unsafe { queue.gpu.backend.copy(queue.raw, &transfer) };
    }
}

impl Worker {
    pub fn new(gpu: &'static Gpu, context: u64) -> Result<Self> {
        let ring = Ring::new(gpu)?;
        Ok(Self(Arc::new(Server {
            gpu,
            context,
            ring_address: ring.address(),
            ended_on_host: ring.ended_on_host(),
            ring: Mutex::new(Rank::Ring, ring),
            duty: Mutex::new(Rank::Duty, Duty::default()),
            called_up: Condvar::default(),
        })))
    }

    pub fn ring_address(&self) -> u64 {
        self.0.ring_address
    }

    /// Calls the thread up for the command that is being submitted, whose launches end with `last_launch`.
    pub fn attend(
        &self,
        guard: &SubmitGuard<'_>,
        last_launch: LaunchNumber,
        client: &Client,
    ) -> Result<ServiceGuard> {
        let server = &self.0;
        let serial = server.duty.lock().latest.next();
        // SAFETY: the stream is live, and a channel keeps its memory until its commands have been reviewed.
        unsafe { Writer::on(guard.queue).fill(server.serial_address(), serial.0, 1) }?;
        let job = Job {
            queue: Arc::downgrade(guard.queue),
            ticket: guard.ticket,
            last_launch,
            destination: Destination::current(client),
            refusal: None,
        };
        let mut duty = server.duty.lock();
        if !duty.is_running {
            server.clone().start()?;
            duty.is_running = true;
        }
        duty.latest = serial;
        duty.jobs.push_back(job);
        server.called_up.notify_all();
        Ok(ServiceGuard {
            server: server.clone(),
            queue: guard.queue.clone(),
            ticket: guard.ticket,
        })
    }

    /// Passes on the lines of the jobs that end with this launch, which has ended. Gives the reason why a
    /// hostcall of its job was refused.
    pub fn conclude(&self, launch: LaunchNumber) -> Option<String> {
        let server = &self.0;
        let mut refusal = None;
        loop {
            let duty = server.duty.lock();
            let Some(job) = duty.jobs.front() else {
                return refusal;
            };
            refusal = refusal.or_else(|| job.refusal.clone());
            if job.last_launch > launch {
                return refusal;
            }
            let serial = duty.latest.before(duty.jobs.len() as u32 - 1);
            drop(duty);
            server.pass_on_lines(Some(serial));
            let ended = server.duty.lock().jobs.pop_front();
            drop(ended);
        }
    }

    /// Passes on the lines that have arrived.
    pub fn salvage(&self) {
        self.0.pass_on_lines(None);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.duty.lock().is_closed = true;
        self.0.called_up.notify_all();
    }
}

impl Server {
    fn serial_address(&self) -> u64 {
        self.context + offset_of!(Context, serial) as u64
    }

    fn start(self: Arc<Self>) -> Result<()> {
        let thread = std::thread::Builder::new().name("rockernel-serve".into());
        thread.spawn(move || self.run()).map(drop).map_err(|error| {
            let what = format_args!(
                "cannot start the thread that serves a kernel's printing and hostcalls: {error}"
            );
            Error::unsupported(what, "use fewer streams")
        })
    }

    /// What a stream calls after the command `ticket`, to put the ring in order if that had a fault.
    fn repair_after(self: &Arc<Self>, queue: Weak<Queue>, ticket: Ticket) -> impl FnOnce() + use<> {
        let server = self.clone();
        move || {
            if queue.upgrade().is_some_and(|queue| queue.has_fault(ticket)) {
                server.start_afresh();
            }
        }
    }

    /// Saves the whole lines that are left, and puts both sides of the ring back to ticket zero. No kernel
    /// may be using it.
    fn start_afresh(&self) {
        let mut ring = self.ring.lock();
        for _ in 0..SLOTS {
            match ring.peek() {
                Some(packet) if !packet.is_call() => {
                    if let Request::Print(line) = ring.take(packet) {
                        self.print(&line);
                    }
                }
                _ => ring.skip(),
            }
        }
        ring.clear();
        let start = offset_of!(Context, tickets);
        // A back end that survives faults refuses only an address that it does not know.
        _ = self
            .gpu
            .zero_now(self.context + start as u64, size_of::<Context>() - start);
    }

    /// Passes on the lines in the ring, as far as they are the job `only`'s. A job that has ended has them all
    /// there, before any call.
    fn pass_on_lines(&self, only: Option<Serial>) {
        let mut ring = self.ring.lock();
        for _ in 0..SLOTS {
            let Some(packet) = ring.peek() else { return };
            if packet.is_call()
                || only.is_some_and(|only| packet.job.is_some_and(|job| job != only))
            {
                return;
            }
            if let Request::Print(line) = ring.take(packet) {
                self.print(&line);
            }
        }
    }

    fn run(&self) {
        let mut quiet_since = None;
        let mut current = None;
        loop {
            if self.serve(&mut current) {
                quiet_since = None;
                continue;
            }
            let quiet = quiet_since.get_or_insert_with(Instant::now).elapsed();
            if quiet < SPIN {
                std::hint::spin_loop();
            } else if quiet < YIELD {
                std::thread::yield_now();
            } else {
                match self.rest((quiet / 8).min(MAX_SLEEP)) {
                    Rested::Slept => {}
                    Rested::CalledUp => quiet_since = None,
                    Rested::Dismissed => return,
                }
            }
        }
    }

    /// Sleeps for a while if a kernel is pending, else until the next is launched or it is time to end.
    fn rest(&self, pause: Duration) -> Rested {
        let mut ring = self.ring.lock();
        let duty = self.duty.lock();
        let latest = duty.latest;
        let is_idle = ring.ended() == latest && ring.peek().is_none();
        if is_idle {
            ring.forget_unfinished();
        }
        drop(ring);
        let is_unchanged = |duty: &mut Duty| duty.latest == latest && !duty.is_closed;
        let limit = if is_idle { LINGER } else { pause };
        let mut duty = self.called_up.wait_timeout_while(duty, limit, is_unchanged);
        if duty.is_closed || (is_idle && duty.latest == latest) {
            duty.is_running = false;
            Rested::Dismissed
        } else if duty.latest == latest {
            Rested::Slept
        } else {
            Rested::CalledUp
        }
    }

    /// Deals with the next packet, and returns whether there was one.
    fn serve(&self, current: &mut Option<Current>) -> bool {
        let mut ring = self.ring.lock();
        let Some(packet) = ring.peek() else {
            return false;
        };
        if let Some(job) = packet.job
            && current.as_ref().is_none_or(|current| current.serial != job)
        {
            drop(ring);
            *current = Some(self.catch_up_with(job));
            return true;
        }
        match (ring.take(packet), current) {
            (
                Request::Print(line),
                Some(Current {
                    destination: Some(destination),
                    ..
                }),
            ) => {
                let is_crowded = destination.write(line.stream, &text::render_line(&line.message));
                drop(ring);
                // Holding this thread up holds up the kernel.
                if is_crowded {
                    destination.make_room();
                }
            }
            (Request::Call { handler, argument }, Some(current)) => {
                drop(ring);
                let result = self.call(current, handler, &argument);
                self.ring.lock().answer_call(result);
            }
            _ => {}
        }
        true
    }

    /// Sees to it that all that was printed before a job, which has started, comes out first.
    fn catch_up_with(&self, serial: Serial) -> Current {
        let mut current = Current {
            serial,
            destination: None,
            refused: Vec::new(),
        };
        let mut duty = self.duty.lock();
        let Some(job) = duty.job(serial) else {
            return current;
        };
        let queue = job.queue.upgrade();
        let ticket = job.ticket;
        let destination = current.destination.insert(job.destination.clone());
        drop(duty);
        if let Some(queue) = queue {
            queue.review_before(ticket);
        }
        destination.await_others();
        current
    }

    /// Passes a line on. Only a wild write of unsafe code can name an unknown job.
    fn print(&self, line: &Line) {
        let destination = self
            .duty
            .lock()
            .job(line.job)
            .map(|job| job.destination.clone());
        if let Some(destination) = destination {
            destination.write(line.stream, &text::render_line(&line.message));
        }
    }

    fn call(&self, current: &mut Current, handler: u32, argument: &[u8]) -> Option<Vec<u8>> {
        if current.refused.contains(&handler) {
            return None;
        }
        // The closure may print too.
        spool::await_all();
        let refuse = |reason| {
            current.refused.push(handler);
            if let Some(job) = self.duty.lock().job(current.serial) {
                job.refusal.get_or_insert(reason);
            }
        };
        hostcall::call(self.gpu, handler, argument)
            .map_err(refuse)
            .ok()
    }
}

/// What the thread knows of the job whose turn it is, so that a packet takes no further lock.
struct Current {
    serial: Serial,
    destination: Option<Destination>,
    /// The handlers that have failed. This job does not call them again.
    refused: Vec<u32>,
}

enum Rested {
    Slept,
    CalledUp,
    Dismissed,
}
