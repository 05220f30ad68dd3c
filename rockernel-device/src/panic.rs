//! The panic handler of every kernel.
//!
//! A panic writes to a mailbox and ends the wave. It never traps, since that ends the process on
//! ROCm 6. The handler itself only calls a marker. Once it is inlined, the build sees each panic's
//! message and place, and picks the cheapest of the three routines here that can report them.

use core::fmt::{self, Write};
use core::mem::{MaybeUninit, transmute};
use core::panic::{Location, PanicInfo, PanicMessage};

use crate::abi::Header;
use crate::services::wire::{Context, Mailbox, Outcome, PANIC_TEXT_BYTES, PANIC_VALUES};
use crate::services::{context_of, global, shared_with_host, text};
use crate::{Atomic, Bits, marker, wave};

marker::markers! {
    #[allow(improper_ctypes, reason = "only Rust reads the place")]
    unsafe fn panic(header: &Header, template: *const u8, arguments: *const u8, place: &Location<'_>) -> !;
}

/// The two words of a [`fmt::Arguments`], as the build reads them.
pub(crate) struct RawArguments(pub *const u8, pub *const u8);

impl From<fmt::Arguments<'_>> for RawArguments {
    #[inline(always)]
    fn from(message: fmt::Arguments<'_>) -> Self {
        // SAFETY: the type is two pointers.
        let [template, arguments] =
            unsafe { transmute::<fmt::Arguments<'_>, [*const u8; 2]>(message) };
        Self(template, arguments)
    }
}

impl RawArguments {
    /// # Safety
    ///
    /// The words must be those of a `fmt::Arguments<'a>`.
    #[inline(always)]
    pub(crate) unsafe fn get<'a>(self) -> fmt::Arguments<'a> {
        // SAFETY: this undoes `from`.
        unsafe { transmute::<[*const u8; 2], fmt::Arguments<'a>>([self.0, self.1]) }
    }
}

#[panic_handler]
fn handle(info: &PanicInfo<'_>) -> ! {
    // SAFETY: a `PanicMessage` is a reference to the arguments, and every panic has a location.
    unsafe {
        let message = transmute::<PanicMessage<'_>, &fmt::Arguments<'_>>(info.message());
        let RawArguments(template, arguments) = (*message).into();
        panic(
            Header::current(),
            template,
            arguments,
            info.location().unwrap_unchecked(),
        )
    }
}

/// What the build calls in place of a trap.
#[unsafe(no_mangle)]
#[cold]
pub(crate) extern "C" fn __rockernel_abort() -> ! {
    panic!("the kernel aborted")
}

/// NVIDIA's lanes read their position from special registers at any time, and need no origin.
const AMD: bool = cfg!(target_arch = "amdgpu");

/// Stores one word of the description. LLVM merges no atomic stores, so they all share one register.
///
/// # Safety
///
/// The word must be in an outcome or a mailbox.
#[inline(always)]
unsafe fn put(word: *mut u32, value: u32) {
    // SAFETY: the caller's word.
    unsafe { shared_with_host(word) }.store(value);
}

/// As `workitem::local_index`, for code that is given the header.
#[inline(always)]
fn local_index(header: &Header) -> u32 {
    (marker::local_z() * header.block[1] + marker::local_y()) * header.block[0] + marker::local_x()
}

/// The *origin* of an AMD wave is the local index of its lane 0. A kernel works it out here as it
/// starts, and keeps it in a scalar register. The work-item's position would take up to three vector
/// registers, for as long as a check can still fail.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn __rockernel_panic_start() -> u32 {
    if AMD {
        wave::broadcast_first(crate::workitem::local_index() as u32)
    } else {
        0
    }
}

/// The origin, where lane 0 may be inactive.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn __rockernel_panic_origin(header: &Header) -> u32 {
    if AMD {
        local_index(header).wrapping_sub(wave::lane() as u32)
    } else {
        0
    }
}

/// A value for a hole. The build leaves those undefined that no message needs, and so unstored.
type Value = MaybeUninit<u64>;

/// A value that all active lanes share. On AMD it goes to scalar registers, so that a small kernel needs no
/// more vector registers to fail than to work.
#[inline(always)]
fn uniform<T: Bits>(value: T) -> T {
    if AMD {
        wave::broadcast_first(value)
    } else {
        value
    }
}

/// Claims a free mailbox of the device, and names it in the launch's outcome.
///
/// # Safety
///
/// `outcome` must be the running launch's.
#[inline(always)]
unsafe fn claim_mailbox(context: &Context, outcome: *mut Outcome) -> Option<*mut Mailbox> {
    let mailboxes = global::<Mailbox>(uniform(context.mailboxes));
    let claims = global::<u32>(uniform(context.claims));
    let count = uniform(context.mailbox_count);
    let mut index = 0;
    while index < count {
        // SAFETY: the device has that many mailboxes and counts, which last as long as the process.
        unsafe {
            let mailbox = mailboxes.add(index as usize);
            let released = shared_with_host(&raw mut (*mailbox).released).load();
            // A claimant whose `released` is out of date leaves the count as it is.
            let claimed = Atomic::from_ptr(claims.add(index as usize)).fetch_max(released + 1);
            index += 1;
            if uniform(claimed ^ released) == 0 {
                put(&raw mut (*outcome).mailbox, index);
                return Some(mailbox);
            }
        }
    }
    None
}

/// Marks the launch as failed, lets the first work-item to do so `describe` why, and ends the wave.
///
/// Nothing waits, and the lanes of a wave meet again before its end. No fence is needed, since the
/// host reads the description only after the launch.
#[inline(always)]
fn report(
    header: &Header,
    origin: u32,
    values: [Value; PANIC_VALUES],
    describe: impl FnOnce(*mut Mailbox),
) -> ! {
    let (context, tag) = (context_of(header), header.tag);
    context.panic_flag.store(tag);
    // The tag is read back, since LLVM would lift arithmetic on the header's out of a kernel's loops.
    let outcome = global::<Outcome>(uniform(context.outcome(context.panic_flag.load())));
    // SAFETY: the outcome outlives the launch, and only one of its work-items changes `failed`.
    unsafe {
        put(&raw mut (*outcome).failed, tag);
        if context.failed.swap(tag) != tag
            && let Some(mailbox) = claim_mailbox(context, outcome)
        {
            let into = (&raw mut (*mailbox).values).cast::<Value>();
            for (i, value) in values.into_iter().enumerate() {
                into.add(i).write(value);
            }
            put(&raw mut (*mailbox).workgroup[0], marker::group_x());
            put(&raw mut (*mailbox).workgroup[1], marker::group_y());
            put(&raw mut (*mailbox).workgroup[2], marker::group_z());
            let index = if AMD {
                origin + wave::lane() as u32
            } else {
                local_index(header)
            };
            put(&raw mut (*mailbox).workitem, index);
            put(&raw mut (*mailbox).block[0], header.block[0]);
            put(&raw mut (*mailbox).block[1], header.block[1]);
            describe(mailbox);
        }
    }
    marker::end_wave()
}

/// Reports a panic whose message and place are at `offset` in the build's table.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn __rockernel_panic_site(
    header: &Header,
    origin: u32,
    table: *const u32,
    offset: u32,
    a: Value,
    b: Value,
    c: Value,
    d: Value,
) -> ! {
    // SAFETY: the entry is the start of a `Site`, and its first word is its size.
    report(header, origin, [a, b, c, d], |mailbox| unsafe {
        let (from, to) = (
            table.add(offset as usize),
            (&raw mut (*mailbox).site).cast::<u32>(),
        );
        let mut left = from.read();
        loop {
            left -= 1;
            put(to.add(left as usize), from.add(left as usize).read());
            if left == 0 {
                break;
            }
        }
    })
}

/// Reports a panic whose message the build prepared, but whose place it could not tell.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn __rockernel_panic_text(
    header: &Header,
    origin: u32,
    place: &Location<'_>,
    text: *const u8,
    len: usize,
    a: Value,
    b: Value,
    c: Value,
    d: Value,
) -> ! {
    // SAFETY: this work-item owns the mailbox, and the build passes `len` bytes.
    report(header, origin, [a, b, c, d], |mailbox| unsafe {
        Report::at(mailbox, place).push(core::slice::from_raw_parts(text, len));
    })
}

/// Reports any panic, by running its message's `fmt` methods. If one of them panics in turn, the
/// message ends there.
#[unsafe(no_mangle)]
#[cold]
pub(crate) unsafe extern "C" fn __rockernel_panic_formatted(
    header: &Header,
    template: *const u8,
    arguments: *const u8,
    place: &Location<'_>,
) -> ! {
    // SAFETY: this work-item owns the mailbox, and the words come from `handle`.
    report(
        header,
        __rockernel_panic_origin(header),
        [Value::uninit(); PANIC_VALUES],
        |mailbox| unsafe {
            let _ = fmt::write(
                &mut Report::at(mailbox, place),
                RawArguments(template, arguments).get(),
            );
        },
    )
}

/// Writes the text in the mailbox.
struct Report {
    text: *mut u8,
    len: usize,
}

impl Report {
    /// Writes the place, which the message follows.
    ///
    /// # Safety
    ///
    /// The calling work-item must own the mailbox.
    #[inline(always)]
    unsafe fn at(mailbox: *mut Mailbox, place: &Location<'_>) -> Self {
        // SAFETY: the caller vouches for it.
        let site = unsafe { &mut (*mailbox).site };
        (site.line, site.column) = (place.line(), place.column());
        let mut report = Self {
            text: site.text.as_mut_ptr(),
            len: 0,
        };
        report.push(place.file().as_bytes());
        // The zero is there already.
        report.len += 1;
        report
    }

    /// Adds as much as there is room for. The first byte too many marks the text as cut.
    #[inline(always)]
    fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if self.is_cut() {
                break;
            }
            let (place, byte) = if self.len < PANIC_TEXT_BYTES {
                (self.len, text::without_zero(byte))
            } else {
                (PANIC_TEXT_BYTES - 1, text::CUT)
            };
            // SAFETY: the place is inside the text. Volatile, so that the loop stays small.
            unsafe { self.text.add(place).write_volatile(byte) };
            self.len += 1;
        }
    }

    #[inline(always)]
    fn is_cut(&self) -> bool {
        self.len > PANIC_TEXT_BYTES
    }
}

impl Write for Report {
    fn write_str(&mut self, string: &str) -> fmt::Result {
        self.push(text::bytes_of(string));
        if self.is_cut() {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}
