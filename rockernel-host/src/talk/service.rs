//! The thread that serves a ring.
//!
//! It never calls the driver: another thread may be inside it, holding its locks and waiting for the
//! very kernel that waits for this one. So it learns that its kernels have ended from a word that
//! the stream writes after each.

use std::mem::offset_of;
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use rockernel_device::services::wire::{Context, SLOTS};

use super::ring::{Line, Request, Ring};
use super::spool::Spool;
use super::{STAGING, State, fill, handler, text};
use crate::backend::Transfer;
use crate::gpu::Gpu;
use crate::order::Queue;
use crate::resource::Resource;
use crate::{DeviceKind, Error, Result, lock};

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
pub(super) struct Service(Arc<Server>);

#[derive(Debug)]
pub(super) struct Server {
    gpu: &'static Gpu,
    /// The device address of the channel's context.
    context: u64,
    channel: Weak<Mutex<State>>,
    /// Held from taking a line until it is passed on, so that a wait cannot return in between.
    ring: Mutex<Ring>,
    ring_address: u64,
    /// The host's address of the ring's count of ended launches.
    ended_on_host: u64,
    duty: Mutex<Duty>,
    called_up: Condvar,
    spool: Arc<Spool>,
    /// A handler that failed, and why. It is not called again until the failure is reported.
    refusal: Mutex<Option<(u32, String)>>,
}

#[derive(Debug, Default)]
struct Duty {
    /// How many launches it was called up for, wrapping.
    launches: u32,
    running: bool,
    closed: bool,
}

/// Keeps the thread running until what the stream was given before this is dropped has ended.
pub(super) struct Attendance {
    server: Arc<Server>,
    queue: Arc<Queue>,
    launches: u32,
}

impl Drop for Attendance {
    fn drop(&mut self) {
        let Self {
            server,
            queue,
            launches,
        } = self;
        // A fault ends a real GPU's stream. The emulator's goes on, perhaps with tickets drawn and not used.
        if queue.gpu.kind() == DeviceKind::Emulator {
            let (server, faults) = (server.clone(), queue.ledger.faults.clone());
            let repair = move || {
                if !faults.is_empty() {
                    server.start_afresh();
                }
            };
            // SAFETY: the stream lives as long as its queue.
            let _ = unsafe { queue.gpu.backend.call(queue.raw, Box::new(repair)) };
        }
        // If the stream takes no more commands, the thread ends with the channel instead.
        let _ = server.announce_end(queue, *launches);
    }
}

impl Service {
    pub fn new(context: &Resource, channel: Weak<Mutex<State>>) -> Result<Self> {
        let ring = Ring::new(context.gpu)?;
        let (duty, called_up, spool, refusal) = Default::default();
        Ok(Self(Arc::new(Server {
            gpu: context.gpu,
            context: context.block.device,
            channel,
            ring_address: ring.address(),
            ended_on_host: ring.ended_on_host(),
            ring: Mutex::new(ring),
            duty,
            called_up,
            spool,
            refusal,
        })))
    }

    pub fn ring_address(&self) -> u64 {
        self.0.ring_address
    }

    pub fn server(&self) -> Arc<Server> {
        self.0.clone()
    }

    pub fn take_refusal(&self) -> Option<String> {
        lock(&self.0.refusal).take().map(|(_, reason)| reason)
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        lock(&self.0.duty).closed = true;
        self.0.called_up.notify_one();
    }
}

impl Server {
    /// Calls the thread up for the next command of `queue`.
    pub fn attend(self: &Arc<Self>, queue: &Arc<Queue>) -> Result<Attendance> {
        let mut duty = lock(&self.duty);
        if !duty.running {
            let server = self.clone();
            let thread = std::thread::Builder::new().name("rockernel-talk".into());
            thread.spawn(move || server.run()).map_err(|error| {
                let what = format_args!(
                    "cannot start the thread that serves a kernel's printing and hostcalls: {error}"
                );
                Error::unsupported(what, "use fewer streams")
            })?;
            duty.running = true;
        }
        duty.launches = duty.launches.wrapping_add(1);
        self.called_up.notify_one();
        Ok(Attendance {
            server: self.clone(),
            queue: queue.clone(),
            launches: duty.launches,
        })
    }

    /// Has the stream tell the thread that so many launches have ended. The word goes by way of device memory,
    /// since HIP fills pinned memory on the host, after waiting for the stream.
    fn announce_end(&self, queue: &Queue, launches: u32) -> Result<()> {
        let (staging, width) = (self.context + STAGING as u64, size_of::<u32>());
        fill(queue, staging, launches, width)?;
        let transfer = Transfer::row((self.ended_on_host, true), (staging, false), width);
        // SAFETY: the stream is live, and a channel keeps its memory until the stream's commands end.
        unsafe { self.gpu.backend.copy(queue.raw, &transfer) }
    }

    /// Saves the whole lines that are left, and puts both sides of the ring back to ticket zero. No kernel
    /// may be using it.
    fn start_afresh(&self) {
        let mut ring = lock(&self.ring);
        for _ in 0..SLOTS {
            match ring.take(false) {
                Some(Request::Print(line)) => self.print(&line),
                Some(_) => {}
                None => ring.skip(),
            }
        }
        ring.clear();
        let start = offset_of!(Context, tickets);
        // The emulator refuses only an address that it does not know.
        let _ = self
            .gpu
            .zero_now(self.context + start as u64, size_of::<Context>() - start);
    }

    /// Writes out the lines of the launches that have ended. They are all in the ring, before any call.
    pub fn flush(&self) {
        let _ = (0..SLOTS).all(|_| self.serve(false));
        self.spool.flush();
    }

    fn run(&self) {
        let mut quiet_since = None;
        loop {
            if self.serve(true) {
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
        let mut ring = lock(&self.ring);
        let duty = lock(&self.duty);
        let launches = duty.launches;
        let idle = ring.ended() == launches && ring.is_drained();
        if idle {
            ring.forget_unfinished();
        }
        drop(ring);
        let unchanged = |duty: &mut Duty| duty.launches == launches && !duty.closed;
        let woken =
            self.called_up
                .wait_timeout_while(duty, if idle { LINGER } else { pause }, unchanged);
        let mut duty = woken.unwrap_or_else(PoisonError::into_inner).0;
        if duty.closed || (idle && duty.launches == launches) {
            duty.running = false;
            Rested::Dismissed
        } else if duty.launches == launches {
            Rested::Slept
        } else {
            Rested::CalledUp
        }
    }

    /// Deals with the next packet, and returns whether there was one.
    fn serve(&self, calls: bool) -> bool {
        let mut ring = lock(&self.ring);
        match ring.take(calls) {
            None => return false,
            Some(Request::Nothing) => {}
            Some(Request::Print(line)) => self.print(&line),
            Some(Request::Call { handler, argument }) => {
                drop(ring);
                let result = self.call(handler, &argument);
                lock(&self.ring).answer_call(result);
            }
        }
        true
    }

    fn print(&self, line: &Line) {
        let channel = self.channel.upgrade();
        let destination = channel.map(|state| lock(&state).launches.destination(line.tag));
        let text = text::render_line(&line.message);
        destination
            .unwrap_or_default()
            .write(line.stderr, &text, &self.spool);
    }

    fn call(&self, handler: u32, argument: &[u8]) -> Option<Vec<u8>> {
        if lock(&self.refusal)
            .as_ref()
            .is_some_and(|&(failed, _)| failed == handler)
        {
            return None;
        }
        let refuse = |reason| _ = lock(&self.refusal).get_or_insert((handler, reason));
        handler::call(self.gpu, handler, argument)
            .map_err(refuse)
            .ok()
    }
}

enum Rested {
    Slept,
    CalledUp,
    Dismissed,
}
