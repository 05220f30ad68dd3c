//! AQL queues: a ring of packets, a doorbell, and a thread that plays the command processor.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rockernel_emulator::{Arch, Control};

use crate::abi::{Out, Result, Status, fatal, lock, require, spawn};
use crate::handler::Handshake;
use crate::machine::{Agent, Device, MACHINE};
use crate::packet::{INVALID, Packet};
use crate::signal::{Handle, Signal, hsa_signal_destroy};

pub const MAX_PACKETS: u32 = 1 << 17;
const MIN_PACKETS: u32 = 64;
const COOPERATIVE: u32 = 2;

static QUEUES: Mutex<BTreeMap<usize, Arc<Queue>>> = Mutex::new(BTreeMap::new());

type ErrorCallback = extern "C" fn(Status, &Descriptor, usize);

/// `amd_queue_t`, which starts with `hsa_queue_t`. HIP and kernels both read it.
#[repr(C, align(64))]
struct Descriptor {
    kind: u32,
    features: u32,
    ring: usize,
    doorbell: Handle,
    packets: u64,
    id: u64,
    capabilities: [u32; 4],
    write_index: AtomicU64,
    shared_aperture_high: u32,
    private_aperture_high: u32,
    unused: [u64; 7],
    read_index: AtomicU64,
    scratch: [u64; 15],
}

const _: () = assert!(std::mem::offset_of!(Descriptor, read_index) == 128);

#[repr(C, align(64))]
struct Slot([AtomicU64; 8]);

struct Queue {
    descriptor: Descriptor,
    ring: Box<[Slot]>,
    device: &'static Device,
    doorbell: Arc<Signal>,
    on_error: Option<(ErrorCallback, usize)>,
    /// ROCR has two handlers for each queue, one for its events and one for its exceptions.
    handshakes: [Handshake; 2],
    /// Held while a kernel runs.
    running: Mutex<()>,
    destroyed: AtomicBool,
}

impl Queue {
    fn serve(&self) {
        let start = (&raw const self.descriptor) as u64;
        // SAFETY: this thread keeps the queue alive, and kernels only read its descriptor.
        let _mapping = unsafe {
            self.device.space.map(
                start..start + size_of::<Descriptor>() as u64,
                MACHINE.pcie_atomics,
            )
        };
        let mut control = Control::default();
        control.cooperative = self.descriptor.kind == COOPERATIVE;
        control.cancel = Some(&self.destroyed);
        while let Some(packet) = self.next_packet() {
            let running = packet.is_kernel().then(|| lock(&self.running));
            if self.destroyed.load(SeqCst) {
                return;
            }
            let outcome = packet.execute(self.device, control);
            drop(running);
            if let Err(status) = outcome {
                match self.on_error {
                    _ if self.destroyed.load(SeqCst) => {}
                    Some((callback, data)) => callback(status, &self.descriptor, data),
                    None => fatal(format_args!("a queue failed with {status:x?}")),
                }
                return;
            }
        }
    }

    /// Waits for a packet that is both written and announced, and frees its slot.
    fn next_packet(&self) -> Option<Packet> {
        let index = self.descriptor.read_index.load(SeqCst);
        let Slot(slot) = &self.ring[index as usize % self.ring.len()];
        let destroyed = || self.destroyed.load(SeqCst);
        self.doorbell
            .wait(Duration::MAX, |rung| destroyed() || rung >= index as i64);
        // With several producers a later packet may be announced before this one is written.
        while slot[0].load(SeqCst) as u8 == INVALID && !destroyed() {
            std::thread::yield_now();
        }
        let packet = Packet(slot.each_ref().map(|word| word.load(SeqCst)));
        slot[0].store(INVALID.into(), SeqCst);
        self.descriptor.read_index.store(index + 1, SeqCst);
        (!destroyed()).then_some(packet)
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_create(
    agent: Agent,
    packets: u32,
    kind: u32,
    on_error: Option<ErrorCallback>,
    data: usize,
    _private_bytes: u32,
    _lds_bytes: u32,
    out: Out,
) -> Result {
    static IDS: AtomicU64 = AtomicU64::new(0);
    let valid = packets.is_power_of_two() && packets >= MIN_PACKETS && kind <= COOPERATIVE;
    require(valid, Status::INVALID_ARGUMENT)?;
    require(packets <= MAX_PACKETS, Status::OUT_OF_RESOURCES)?;
    let device = agent.gpu()?;
    let empty = |_| Slot([INVALID.into(); 8].map(AtomicU64::new));
    let ring: Box<[Slot]> = (0..packets).map(empty).collect();
    let doorbell = Handle::create_doorbell();
    let descriptor = Descriptor {
        kind,
        features: 1,
        ring: ring.as_ptr().expose_provenance(),
        doorbell,
        packets: packets.into(),
        id: IDS.fetch_add(1, SeqCst),
        capabilities: [0; 4],
        write_index: 0.into(),
        shared_aperture_high: (Arch::SHARED_APERTURE >> 32) as u32,
        private_aperture_high: (Arch::PRIVATE_APERTURE >> 32) as u32,
        unused: [0; 7],
        read_index: 0.into(),
        scratch: [0; 15],
    };
    let on_error = on_error.map(|callback| (callback, data));
    let queue = Arc::new(Queue {
        descriptor,
        ring,
        device,
        doorbell: doorbell.get(),
        on_error,
        handshakes: [Handshake::register(), Handshake::register()],
        running: Mutex::default(),
        destroyed: false.into(),
    });
    let address = (&raw const queue.descriptor).expose_provenance();
    out.put(address)?;
    lock(&QUEUES).insert(address, Arc::clone(&queue));
    spawn("hsa-queue", move || queue.serve());
    Ok(())
}

/// As in ROCR, this waits for the handlers' thread, and then stops the kernel that is running.
#[unsafe(no_mangle)]
extern "C" fn hsa_queue_destroy(address: usize) -> Result {
    let queue = lock(&QUEUES)
        .remove(&address)
        .ok_or(Status::INVALID_QUEUE)?;
    queue.handshakes.iter().for_each(Handshake::complete);
    queue
        .doorbell
        .update(|_| queue.destroyed.store(true, SeqCst));
    drop(lock(&queue.running));
    hsa_signal_destroy(queue.descriptor.doorbell)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_add_write_index_screlease(queue: &Descriptor, count: u64) -> u64 {
    queue.write_index.fetch_add(count, SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_write_index_relaxed(queue: &Descriptor) -> u64 {
    queue.write_index.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_relaxed(queue: &Descriptor) -> u64 {
    queue.read_index.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_scacquire(queue: &Descriptor) -> u64 {
    hsa_queue_load_read_index_relaxed(queue)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_queue_set_priority(address: usize, priority: u32) -> Result {
    require(lock(&QUEUES).contains_key(&address), Status::INVALID_QUEUE)?;
    require(priority <= 2, Status::INVALID_ARGUMENT)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_set_profiler_enabled(address: usize, _on: i32) -> Result {
    require(lock(&QUEUES).contains_key(&address), Status::INVALID_QUEUE)
}
