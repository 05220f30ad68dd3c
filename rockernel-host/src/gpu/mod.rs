//! A device's state, which every handle shares and which lasts as long as the process.

mod open;
mod pool;

use std::cell::Cell;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

pub(crate) use open::{auto, list, open};

use self::pool::Pool;
use crate::backend::{Backend, Pattern, RawStream, Transfer};
use crate::order::{Need, Queue};
use crate::resource::Held;
use crate::talk::Heaps;
use crate::{DeviceKind, Error, Priority, Properties, Result, lock};

/// In [`WAITING`], every device.
const ALL: usize = 1;

thread_local! {
    /// The address of the device that waits for this thread, or [`ALL`], or zero.
    static WAITING: Cell<usize> = const { Cell::new(0) };
}

/// What was dropped, each with the commands that must end before it is destroyed.
type Garbage = Mutex<Vec<(Held, Vec<Need>)>>;

/// An open device.
pub(crate) struct Gpu {
    /// What opens it, such as `hip:0`.
    pub name: String,
    pub backend: Box<dyn Backend>,
    pub properties: Properties,
    pub heaps: Heaps,
    /// The streams that may have work or failures.
    queues: Mutex<Vec<Arc<Queue>>>,
    pool: Mutex<Pool>,
    garbage: Garbage,
    /// The garbage whose destructors are the user's.
    closures: Garbage,
    /// A stream for the runtime's own small transfers.
    service: Mutex<Option<RawStream>>,
}

fn while_waiting<R>(who: usize, work: impl FnOnce() -> R) -> R {
    struct Restore(usize);
    impl Drop for Restore {
        fn drop(&mut self) {
            WAITING.set(self.0);
        }
    }
    // Whoever was waiting for this thread still is.
    let who = if WAITING.get() == 0 { who } else { ALL };
    let _restore = Restore(WAITING.replace(who));
    work()
}

/// Runs code on a driver's thread, where no device may be used.
pub(crate) fn in_callback<R>(work: impl FnOnce() -> R) -> R {
    while_waiting(ALL, work)
}

impl Gpu {
    fn new(name: String, backend: Box<dyn Backend>) -> Self {
        let properties = backend.properties().clone();
        let (heaps, queues, pool, garbage, closures, service) = Default::default();
        Self {
            name,
            backend,
            properties,
            heaps,
            queues,
            pool,
            garbage,
            closures,
            service,
        }
    }

    pub fn kind(&self) -> DeviceKind {
        self.properties.kind
    }

    /// Runs code that this device is waiting for, and that would hang if it waited in turn.
    pub fn while_waited_for<R>(&self, work: impl FnOnce() -> R) -> R {
        while_waiting(std::ptr::from_ref(self).addr(), work)
    }

    /// Checks that this thread may call the driver. Everything that can block starts here.
    #[inline]
    pub fn enter(&self) -> Result<()> {
        let waiting = WAITING.get();
        if waiting == ALL || waiting == std::ptr::from_ref(self).addr() {
            return Err(Error::WouldDeadlock {
                device: self.name.clone(),
            });
        }
        Ok(())
    }

    /// Checks that `other` is this device.
    #[inline]
    pub fn require_same(&self, other: &Self) -> Result<()> {
        if std::ptr::eq(self, other) {
            Ok(())
        } else {
            Err(self.mixed_with(other))
        }
    }

    #[cold]
    pub fn mixed_with(&self, other: &Self) -> Error {
        Error::MixedDevices {
            first: self.name.clone(),
            second: other.name.clone(),
        }
    }

    pub fn add_queue(&self, queue: &Arc<Queue>) {
        lock(&self.queues).push(queue.clone());
    }

    pub fn queues(&self) -> Vec<Arc<Queue>> {
        lock(&self.queues).clone()
    }

    /// Takes over something that was dropped. It never waits.
    pub fn release(&self, held: Held, pending: Vec<Need>) {
        match held {
            Held::Nothing => {}
            Held::Memory(kind, block, bytes) => self.recycle(kind, block, bytes, pending),
            // Dropping a closure needs no driver, and what it holds should not linger.
            Held::Closure(_)
                if pending
                    .iter()
                    .all(|need| need.queue.has_retired(need.ticket)) => {}
            Held::Closure(_) => lock(&self.closures).push((held, pending)),
            held => lock(&self.garbage).push((held, pending)),
        }
    }

    /// Gives the driver back whatever was dropped and is no longer in use, pooled memory aside.
    pub fn collect(&self) -> Result<()> {
        self.enter()?;
        for finished in self.queues().iter().filter(|queue| queue.is_finished()) {
            lock(&self.queues).retain(|queue| !Arc::ptr_eq(queue, finished));
        }
        self.destroy_ended(&self.garbage).and(self.shrink_pool())
    }

    /// Drops the closures that no kernel can call any more.
    ///
    /// Their destructors may use the device, so the caller must hold no turn and no lock.
    pub fn drop_closures(&self) -> Result<()> {
        self.enter()?;
        self.destroy_ended(&self.closures)
    }

    fn destroy_ended(&self, garbage: &Garbage) -> Result<()> {
        let has_ended = |need: &Need| need.queue.poll(need.ticket).unwrap_or(false);
        let all = std::mem::take(&mut *lock(garbage)).into_iter();
        let (ended, busy): (Vec<_>, _) = all.partition(|(_, needs)| needs.iter().all(has_ended));
        lock(garbage).extend(busy);
        // SAFETY: each was this device's, and its commands have ended.
        let outcomes = ended
            .into_iter()
            .map(|(held, _)| unsafe { held.destroy(self) });
        outcomes.fold(Ok(()), Result::and)
    }

    /// Runs a command on a stream that follows no other, and waits for it.
    fn now(&self, command: impl FnOnce(RawStream) -> Result<()>) -> Result<()> {
        self.enter()?;
        let mut service = lock(&self.service);
        let stream = match *service {
            Some(stream) => stream,
            None => *service.insert(
                self.backend
                    .create_stream(Priority::High, &Arc::default())?,
            ),
        };
        command(stream)?;
        // SAFETY: the stream is never destroyed.
        unsafe { self.backend.wait_stream(stream) }
    }

    /// Writes device memory that no command is using.
    pub fn write_now(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let from = bytes.as_ptr().expose_provenance() as u64;
        let transfer = Transfer::row((address, false), (from, true), bytes.len());
        // SAFETY: `now` waits for the copy while `bytes` is borrowed.
        self.now(|stream| unsafe { self.backend.copy(stream, &transfer) })
    }

    /// Reads device memory that no command is writing.
    pub fn read_now(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let to = bytes.as_mut_ptr().expose_provenance() as u64;
        let transfer = Transfer::row((to, true), (address, false), bytes.len());
        // SAFETY: `now` waits for the copy while `bytes` is borrowed.
        self.now(|stream| unsafe { self.backend.copy(stream, &transfer) })
    }

    /// Zeroes device memory that no command is using.
    pub fn zero_now(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the stream is live, and the memory is the caller's.
        self.now(|stream| unsafe { self.backend.fill(stream, address, Pattern::Byte(0), bytes) })
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A value for each device, made on first use and found again without a lock.
pub(crate) struct PerGpu<T>(OnceLock<Box<(&'static Gpu, T, Self)>>);

impl<T> PerGpu<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn get(&self, gpu: &Gpu) -> Option<&T> {
        let mut node = self.0.get()?;
        while !std::ptr::eq(node.0, gpu) {
            node = node.2.0.get()?;
        }
        Some(&node.1)
    }

    /// Stores `value`, unless the device has one already.
    pub fn insert(&self, gpu: &'static Gpu, value: T) -> &T {
        let (mut list, mut new) = (self, Some(Box::new((gpu, value, Self::new()))));
        loop {
            let node = list
                .0
                .get_or_init(|| new.take().expect("the loop ends once it is stored"));
            if std::ptr::eq(node.0, gpu) {
                return &node.1;
            }
            list = &node.2;
        }
    }
}
