//! The host's side of the ring: takes packets in ticket order, and joins them into messages.

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use rockernel_device::services::wire::{
    self, DATA_WORDS, ENVELOPE_WORDS, Envelope, Purpose, SLOT_WORDS, SLOTS, Writer,
};

use super::spool::StandardStream;
use super::words::PinnedWords;
use crate::Result;
use crate::runtime::Gpu;

/// The number of a job: a launch or a replay that may use the ring. They count from one, and wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Serial(pub u32);

impl Serial {
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    pub fn before(self, jobs: u32) -> Self {
        Self(self.0.wrapping_sub(jobs))
    }

    /// How many jobs it comes after `earlier`.
    pub fn since(self, earlier: Self) -> u32 {
        self.0.wrapping_sub(earlier.0)
    }
}

/// The next packet in the ring.
pub(super) struct Packet {
    envelope: Envelope,
    bytes: Vec<u8>,
    /// Who has sent it, if it ends a line or makes a call.
    pub job: Option<Serial>,
}

impl Packet {
    pub fn is_call(&self) -> bool {
        self.envelope.purpose == Purpose::Call
    }
}

/// What a work-item asks of the host.
#[derive(Debug)]
pub(super) enum Request {
    /// Nothing more: the packet was a part, and is dealt with.
    Nothing,
    Print(Line),
    /// The work-item waits for [`Ring::answer_call`].
    Call {
        handler: u32,
        argument: Vec<u8>,
    },
}

/// What one `print!` sent.
#[derive(Debug)]
pub(super) struct Line {
    pub stream: StandardStream,
    pub job: Serial,
    pub message: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct Ring {
    /// The slots, then the word at [`Ring::ENDED`].
    memory: PinnedWords,
    next: u64,
    /// The ticket of the call that is being worked on.
    call: Option<u64>,
    /// The start of a message or the rest of a result, by the ticket of its latest packet.
    unfinished: HashMap<u32, Vec<u8>>,
}

impl Ring {
    /// The offset of the word to which the stream copies the serial of each job that has ended.
    const ENDED: usize = SLOTS * SLOT_WORDS * size_of::<u64>();

    pub fn new(gpu: &'static Gpu) -> Result<Self> {
        let memory = PinnedWords::zeros(gpu, Self::ENDED + size_of::<u32>())?;
        Ok(Self {
            memory,
            next: 0,
            call: None,
            unfinished: HashMap::new(),
        })
    }

    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    pub fn ended_on_host(&self) -> u64 {
        (self.memory.host_address() + Self::ENDED) as u64
    }

    /// The last job that has ended.
    pub fn ended(&self) -> Serial {
        Serial(self.memory.word(Self::ENDED).load(Acquire))
    }

    /// Makes it as good as new. No kernel may be using it.
    pub fn clear(&mut self) {
        (0..SLOTS as u64)
            .flat_map(|ticket| self.slot(ticket))
            .for_each(|word| word.store(0, Release));
        (self.next, self.call) = (0, None);
        self.forget_unfinished();
    }

    fn slot(&self, ticket: u64) -> &[AtomicU64; SLOT_WORDS] {
        let ring: *const [AtomicU64; SLOT_WORDS] =
            std::ptr::with_exposed_provenance(self.memory.host_address());
        // SAFETY: the memory holds `SLOTS` slots, and both sides access it only atomically.
        unsafe { &*ring.add(ticket as usize % SLOTS) }
    }

    /// The next packet, if all of it has arrived.
    pub fn peek(&self) -> Option<Packet> {
        let slot = self.slot(self.next);
        let stamp = wire::stamp(self.next, Writer::Gpu);
        let word = |i: usize| wire::unseal(stamp, slot[i].load(Acquire));
        let envelope = Envelope::unpack([word(0)?, word(1)?, word(2)?])?;
        let bytes = envelope.bytes as usize;
        let mut data = Vec::with_capacity(bytes.next_multiple_of(4));
        for i in 0..bytes.div_ceil(4) {
            data.extend(word(ENVELOPE_WORDS + i)?.to_le_bytes());
        }
        data.truncate(bytes);
        let job = match envelope.purpose {
            Purpose::Stdout | Purpose::Stderr => Some(Serial(envelope.detail)),
            // The caller is still running.
            Purpose::Call => Some(self.ended().next()),
            Purpose::Part | Purpose::Fetch => None,
        };
        Some(Packet {
            envelope,
            bytes: data,
            job,
        })
    }

    /// Takes the packet that [`Ring::peek`] has just given.
    pub fn take(&mut self, packet: Packet) -> Request {
        let mut bytes = packet.bytes;
        let Envelope {
            purpose,
            follows,
            detail,
            ..
        } = packet.envelope;
        let job = packet.job.unwrap_or_default();
        let ticket = self.next;
        self.next += 1;
        if let Some(mut earlier) = follows.and_then(|ticket| self.unfinished.remove(&ticket)) {
            earlier.append(&mut bytes);
            bytes = earlier;
        }
        match purpose {
            Purpose::Call => {
                self.call = Some(ticket);
                Request::Call {
                    handler: detail,
                    argument: bytes,
                }
            }
            Purpose::Fetch => {
                self.answer(ticket, Some(bytes));
                Request::Nothing
            }
            Purpose::Part => {
                self.answer(ticket, Some(Vec::new()));
                self.unfinished.insert(ticket as u32, bytes);
                Request::Nothing
            }
            Purpose::Stdout | Purpose::Stderr => {
                self.answer(ticket, Some(Vec::new()));
                let stream = match purpose {
                    Purpose::Stderr => StandardStream::Error,
                    _ => StandardStream::Output,
                };
                Request::Print(Line {
                    stream,
                    job,
                    message: bytes,
                })
            }
        }
    }

    /// Passes over a packet that will never arrive, or whose sender is gone.
    pub fn skip(&mut self) {
        self.next += 1;
    }

    /// Answers the call that was taken last, unless the ring has been cleared since. `None` refuses it.
    pub fn answer_call(&mut self, result: Option<Vec<u8>>) {
        if let Some(ticket) = self.call.take() {
            self.answer(ticket, result);
        }
    }

    /// Writes the start of a result and keeps the rest, or refuses.
    fn answer(&mut self, ticket: u64, result: Option<Vec<u8>>) {
        let Some(mut result) = result else {
            let refusal = wire::seal(wire::stamp(ticket, Writer::Refusal), 0);
            return self.slot(ticket)[0].store(refusal, Release);
        };
        if result.len() > DATA_WORDS * 4 {
            self.unfinished
                .insert(ticket as u32, result.split_off(DATA_WORDS * 4));
        }
        result.resize(result.len().next_multiple_of(4).max(4), 0);
        let stamp = wire::stamp(ticket, Writer::Host);
        for (word, &bytes) in self.slot(ticket).iter().zip(result.as_chunks().0) {
            word.store(wire::seal(stamp, u32::from_le_bytes(bytes)), Release);
        }
    }

    /// Forgets the messages that work-items which are gone had begun.
    pub fn forget_unfinished(&mut self) {
        self.unfinished.clear();
    }
}
