//! The private layouts of `core` through which the compiler reads messages, and a check of them.
//!
//! Any release of Rust may change these. The compiler is built by the same Rust as the kernels, so it looks at its own
//! `core` first. If that differs, it leaves every message to the `fmt` methods, which is slower but always right.

use core::fmt::Arguments;
use core::mem::transmute_copy;
use core::panic::Location;

/// The size of one of a message's arguments on a GPU. It starts with the address of the value.
pub const ARGUMENT_BYTES: u64 = 16;

/// Where the address of the `fmt` method is in an argument.
pub const ARGUMENT_METHOD: u64 = 8;

/// Where the first method is in a vtable.
pub const FIRST_METHOD: u64 = 24;

/// Where the line is in a [`Location`]. The file's `&str` comes before it, and the column after it.
pub const LOCATION_LINE: u64 = 16;

/// The template that rustc is expected to make of `"a{}{:*<+5.2}{0:>#09x?}{1:^X?}{0}"`, which has every option.
pub const SAMPLE_TEMPLATE: &[u8] = b"\x01a\
    \xC0\
    \xC7\x2A\x00\x20\x18\x05\x00\x02\x00\
    \xC3\x20\x00\x80\x2B\x09\x00\
    \xC1\x20\x00\x00\x44\
    \xC8\x00\x00\
    \x00";

/// Whether the `core` of this program has the layouts that the compiler knows.
///
/// The places of methods need no check, since the compiler gives up on a message unless it finds a `fmt` method there.
pub fn is_as_expected() -> bool {
    plain_text_is_as_expected() && template_is_as_expected() && location_is_as_expected()
}

/// What an [`Arguments`] is expected to be.
#[repr(C)]
struct RawMessage {
    template: *const u8,
    /// The arguments. For plain text it is twice the length, plus one.
    arguments: *const RawArgument,
}

#[repr(C)]
struct RawArgument {
    value: *const u8,
    method: *const u8,
}

#[repr(C)]
struct RawLocation {
    file: *const u8,
    file_len: usize,
    line: u32,
    column: u32,
}

fn raw_message(message: Arguments<'_>) -> Option<RawMessage> {
    let has_two_words = size_of::<Arguments<'_>>() == size_of::<RawMessage>();
    // SAFETY: the sizes are equal, and any bits are a raw pointer.
    has_two_words.then(|| unsafe { transmute_copy(&message) })
}

fn plain_text_is_as_expected() -> bool {
    let message = format_args!("plain");
    let Some((text, raw)) = message.as_str().zip(raw_message(message)) else {
        return false;
    };
    raw.template == text.as_ptr() && raw.arguments.addr() == 2 * text.len() + 1
}

/// This follows the two words of a message, so the test of plain text must have shown which is which.
fn template_is_as_expected() -> bool {
    let values = [1u8, 2];
    let [first, second] = &values;
    let message = format_args!("a{}{:*<+5.2}{0:>#09x?}{1:^X?}{0}", *first, *second);
    let Some(raw) = raw_message(message) else {
        return false;
    };
    // SAFETY: the comparison stops at the first byte that differs, and up to there the template is known to go on.
    let has_sample_template = (0..SAMPLE_TEMPLATE.len())
        .all(|index| unsafe { raw.template.add(index).read() } == SAMPLE_TEMPLATE[index]);
    if !has_sample_template || !raw.arguments.is_aligned() {
        return false;
    }
    // SAFETY: the template names four arguments, and each has at least one word.
    let arguments = unsafe { raw.arguments.cast::<[RawArgument; 2]>().read() };
    core::ptr::eq(arguments[0].value, first) && core::ptr::eq(arguments[1].value, second)
}

fn location_is_as_expected() -> bool {
    let location = Location::caller();
    if size_of::<Location<'_>>() != size_of::<RawLocation>() {
        return false;
    }
    // SAFETY: the sizes are equal, and the pointer is only compared.
    let raw: RawLocation = unsafe { transmute_copy(location) };
    raw.file == location.file().as_ptr()
        && raw.file_len == location.file().len()
        && raw.line == location.line()
        && raw.column == location.column()
}
