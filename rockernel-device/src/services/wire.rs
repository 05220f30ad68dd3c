//! The memory through which kernels and the host talk.
//!
//! Launches that run one after another share a [`Context`] in device memory, where work-items claim
//! things with atomics. It points at [`Outcome`]s, [`Mailbox`]es and a ring in coherent host memory,
//! which the GPU only loads and stores, so that nothing needs PCIe atomics.
//!
//! # Panics
//!
//! Each launch has an outcome of its own, so no failure hides another. Only a launch that fails needs
//! room for a message: its first work-item to panic claims one of the device's mailboxes.
//!
//! # The ring
//!
//! A work-item draws a ticket, which names a slot and a lap. When the slot's previous user is done
//! it writes a packet there. The host serves tickets in order, and writes its answer over the packet.
//!
//! Every 64-bit word of a slot carries 32 bits of data and a [`stamp`], which says who wrote it on
//! which lap. A reader polls until each word that it needs has the right stamp. So neither side
//! needs a fence, and a round trip crosses the bus once each way.

use crate::Atomic;

/// The slots in a ring: a power of two, and more than a wave has lanes.
pub const SLOTS: usize = 512;
/// The words in a slot.
pub const SLOT_WORDS: usize = 64;
/// The words at the start of a packet that hold its [`Envelope`].
pub const ENVELOPE_WORDS: usize = 3;
/// The most words of data in a packet or an answer. A multiple of [`POLLED_WORDS`].
pub const DATA_WORDS: usize = 60;
/// The words of an answer that the GPU reads at once.
pub const POLLED_WORDS: usize = 4;

/// The most values that a panic can report without formatting on the GPU.
pub const PANIC_VALUES: usize = 4;
/// The room for a panic's file name and message. The rest is cut off.
pub const PANIC_TEXT_BYTES: usize = 8192;

/// The mailboxes of a device: how many panics can wait for the host with their messages.
pub const MAILBOXES: usize = 256;

/// The message of a kernel whose hostcall was refused. The host adds the reason.
pub const REFUSED: &str = "the hostcall failed";

/// Set in a launch's tag if its allocations may outlive it, and so come from the device's heap.
pub const TAG_LASTING_HEAP: u32 = 2;
/// What a [`Heap`] hands out a multiple of, in bytes.
pub const GRANULE: usize = 16;

/// The tag of the launch whose [`Outcome`] has this index: that outcome's offset, with flags in the low bits.
///
/// Tags are odd and addresses even. So one fill can point a context at other outcomes, and leave the
/// two words before that address unlike any tag.
#[inline(always)]
pub const fn tag(outcome: u32) -> u32 {
    (outcome * size_of::<Outcome>() as u32) | 1
}

/// What `Header::context` points at. All zeros at first, but for the addresses.
#[derive(Debug)]
#[repr(C)]
pub struct Context {
    /// The tag of the last launch that panicked. The work-item that changes it describes the panic.
    pub failed: Atomic<u32>,
    /// The same, but set as soon as a work-item is bound to panic. Those that wait for another watch it.
    pub panic_flag: Atomic<u32>,
    /// The address of the [`Outcome`]s among which a launch's [`tag`] chooses.
    pub outcomes: u64,
    /// The address of the device's [`Mailbox`]es.
    pub mailboxes: u64,
    /// The address of a `u32` for each of them in device memory, which counts how often it was claimed.
    pub claims: u64,
    /// Always [`MAILBOXES`]. LLVM would unroll a search up to a constant, in every kernel that can panic.
    pub mailbox_count: u32,
    /// The address of the ring, if a kernel uses it.
    pub ring: u64,
    /// The addresses of the context's own [`Heap`] and of the device's, if a kernel uses them.
    pub heaps: [u64; 2],
    /// The running launch's number among those that use the ring.
    pub serial: u32,
    /// The next ticket.
    pub tickets: Atomic<u64>,
    /// For each slot, twice the lap whose turn it is, plus one if the host may still be reading.
    pub turns: [Atomic<u32>; SLOTS],
}

impl Context {
    /// The address of the [`Outcome`] of the launch that has this tag.
    #[inline(always)]
    pub fn outcome(&self, tag: u32) -> u64 {
        (self.outcomes + u64::from(tag)) & !(size_of::<Outcome>() as u64 - 1)
    }
}

/// How a launch has ended. All zeros unless it has panicked.
#[derive(Debug)]
#[repr(C, align(8))]
pub struct Outcome {
    /// Not zero if a work-item has panicked.
    pub failed: u32,
    /// One more than the index of the [`Mailbox`] that describes the panic, or zero if none was free.
    pub mailbox: u32,
}

/// Where a panic is described. But for `released`, all zeros at first, and again once the host has read it.
#[derive(Debug)]
#[repr(C)]
pub struct Mailbox {
    /// How often the host has emptied it. It is free if it was claimed as often.
    pub released: u32,
    /// The workgroup's position.
    pub workgroup: [u32; 3],
    /// The work-item's local index.
    pub workitem: u32,
    /// The workgroup's size on the first two axes.
    pub block: [u32; 2],
    /// The bits of the numbers that the message has holes for.
    pub values: [u64; PANIC_VALUES],
    /// The place and the message.
    pub site: Site,
}

/// A panic's place and message. The build's table holds these, each cut to its `words`.
#[derive(Debug)]
#[repr(C)]
pub struct Site {
    /// In the table, the size of this entry in 32-bit words.
    pub words: u32,
    /// The line, counted from one.
    pub line: u32,
    /// The column, counted from one.
    pub column: u32,
    /// The file name, a zero, the message as [`text`](super::text), and zeros.
    pub text: [u8; PANIC_TEXT_BYTES],
}

/// The start of a heap. A bit for each granule follows in 64-bit words, set while it is allocated.
#[derive(Debug)]
#[repr(C)]
pub struct Heap {
    /// The address of the first granule.
    pub memory: u64,
    /// The number of granules: a multiple of 64, and not zero.
    pub granules: u64,
    /// Counts the granules that were asked for. The next allocation looks there first.
    pub cursor: Atomic<u64>,
}

/// The device memory behind a [`Reply`](super::Reply).
#[derive(Debug)]
#[repr(C)]
pub struct ReplyCell<T> {
    /// Zero until a work-item sends.
    pub sent: u32,
    /// What the first one sent.
    pub value: T,
}

/// Who wrote a word of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// The GPU: it is part of a packet.
    Gpu = 1,
    /// The host: it is part of an answer, or just says that the packet was read.
    Host = 2,
    /// The host, which has no answer. Only a slot's first word says this.
    Refusal = 3,
}

/// The upper half of each word that `writer` writes for a ticket.
#[inline(always)]
pub const fn stamp(ticket: u64, writer: Writer) -> u32 {
    ((ticket / SLOTS as u64) as u32) << 2 | writer as u32
}

/// A word of a slot.
#[inline(always)]
pub const fn seal(stamp: u32, data: u32) -> u64 {
    (stamp as u64) << 32 | data as u64
}

/// The data in a word of a slot, if it has this stamp.
#[inline(always)]
pub const fn unseal(stamp: u32, word: u64) -> Option<u32> {
    if (word >> 32) as u32 == stamp {
        Some(word as u32)
    } else {
        None
    }
}

/// What a packet is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Begins or goes on with a message that a later packet ends.
    Part = 0,
    /// Ends a message for standard output from the launch whose serial is `detail`. The message is a
    /// 64-bit count, as many 64-bit values, and [`text`](super::text).
    Stdout = 1,
    /// The same, for standard error.
    Stderr = 2,
    /// Ends the argument for the handler that `detail` names, and asks for the start of its result.
    Call = 3,
    /// Asks for more of a result.
    Fetch = 4,
}

/// What a packet says about its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Envelope {
    /// What the packet is for.
    pub purpose: Purpose,
    /// The size of its data.
    pub bytes: u32,
    /// The ticket of the same work-item's packet that this one follows on from, if any.
    pub follows: Option<u32>,
    /// Depends on the purpose.
    pub detail: u32,
}

impl Envelope {
    /// The words that stand for it.
    #[inline(always)]
    pub fn pack(self) -> [u32; ENVELOPE_WORDS] {
        let head = self.bytes << 8 | u32::from(self.follows.is_some()) << 7 | self.purpose as u32;
        [head, self.follows.unwrap_or(0), self.detail]
    }

    /// Undoes [`pack`](Self::pack). `None` if the words are not an envelope.
    pub fn unpack([head, follows, detail]: [u32; ENVELOPE_WORDS]) -> Option<Self> {
        use Purpose::{Call, Fetch, Part, Stderr, Stdout};
        let envelope = Self {
            purpose: *[Part, Stdout, Stderr, Call, Fetch].get(head as usize & 0x7f)?,
            bytes: head >> 8,
            follows: (head & 1 << 7 != 0).then_some(follows),
            detail,
        };
        (envelope.bytes as usize <= DATA_WORDS * 4).then_some(envelope)
    }
}
