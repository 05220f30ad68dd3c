//! Requires that each buffer in use is small enough for 32-bit indices and offsets.
//!
//! With [`Marker::Buffer`] the device library says that all accesses through `start` are within `len` elements of
//! `size` bytes, in rows of `width`.
//!
//! ```text
//! call @buffer(%start, %len, %width, 4)     =>     ; requires len < 2³¹ and width < 2³¹, or less on AMD
//! ```
//!
//! The start must be an argument, and the length must follow from the arguments. Any other call is only erased.

use rockernel_code_object::{FastKind, Purpose};
use serde::{Deserialize, Serialize};

use super::Candidate;
use super::addresses::MOST_UNITS;
use crate::analysis::cfg::Cfg;
use crate::analysis::ranges::Ranges;
use crate::analysis::ranges::facts::FactSet;
use crate::analysis::ranges::launch::{Leaf, argument_offset};
use crate::analysis::source::reason;
use crate::error::Result;
use crate::llvm::{Module, Opcode, Value};
use crate::marker::Marker;
use crate::vendor::Vendor;

/// With no more elements than this, an index and a stride add up in 32 bits.
const MOST_ELEMENTS: u64 = i32::MAX as u64;

/// A buffer whose size a fast entry's conditions limit.
#[derive(Clone, Copy, Debug, Hash, Deserialize, Serialize)]
pub(super) struct Buffer {
    /// The place of its address in the argument block.
    pub offset: u64,
    /// The most that the conditions let it take.
    pub bytes: u64,
    pub slice: Option<Slice>,
}

/// The exact size of a buffer whose length is one argument.
#[derive(Clone, Copy, Debug, Hash, Deserialize, Serialize)]
pub(super) struct Slice {
    /// The place of its length in the argument block.
    pub len_offset: u64,
    pub element_bytes: u64,
}

impl Buffer {
    /// The buffer that a pointer is the start of, as the kernel loads it from the argument block.
    pub(super) fn starting_at(pointer: Value<'_>, buffers: &[Self]) -> Option<Self> {
        let offset = argument_offset(pointer)?;
        buffers
            .iter()
            .copied()
            .find(|buffer| buffer.offset == offset)
    }
}

/// Limits each candidate's buffers, and records them in it.
pub(crate) fn limit_buffers(module: &Module<'_>, candidates: &mut [Candidate]) -> Result<()> {
    for candidate in candidates {
        let function = candidate.function(module)?;
        let calls = module.marker_calls_in(function, Marker::Buffer);
        let cfg = Cfg::of(function);
        // AMD's offsets count bytes, and NVIDIA's count elements.
        let limits_bytes = module.vendor == Vendor::Amd && candidate.kind != FastKind::Wide;
        let mut ranges = candidate.ranges(&cfg);
        let buffers = calls
            .iter()
            .filter_map(|&call| limit(&mut ranges, call, limits_bytes));
        candidate.buffers = buffers.collect();
        calls.into_iter().for_each(Value::erase);
    }
    Ok(())
}

/// Limits the buffer that one call of the marker describes, if the host can.
fn limit<'ctx>(
    ranges: &mut Ranges<'_, 'ctx>,
    call: Value<'ctx>,
    limits_bytes: bool,
) -> Option<Buffer> {
    let &[start, len, width, element_bytes] = &call.arguments()[..] else {
        return None;
    };
    if !start.is(Opcode::Load) {
        return None;
    }
    let element_bytes = element_bytes.integer()?;
    let len_range = ranges.ask(len, FactSet::EMPTY);
    let offset = argument_offset(start)?;

    // Elements without a size are limited as if they were bytes.
    let stride = element_bytes.max(1);
    let most = match limits_bytes {
        true => MOST_ELEMENTS.min(MOST_UNITS / stride),
        false => MOST_ELEMENTS,
    };
    if !len_range.shape.is_launch_constant()
        || !ranges
            .terms
            .require_at_most(len_range.term, most, reason(Purpose::BufferLength))
    {
        return None;
    }
    // An empty matrix may have any width. Without this limit the buffer is still right, but less is narrowed.
    let width_range = ranges.ask(width, FactSet::EMPTY);
    ranges
        .terms
        .require_at_most(width_range.term, most, reason(Purpose::BufferWidth));

    let slice = match Leaf::of(len) {
        Some(Leaf::Argument { offset, bytes: 8 }) => Some(Slice {
            len_offset: offset.into(),
            element_bytes,
        }),
        _ => None,
    };
    Some(Buffer {
        offset,
        bytes: most.saturating_mul(stride),
        slice,
    })
}
