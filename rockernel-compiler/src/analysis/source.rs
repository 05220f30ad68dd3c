//! The line that a report names for an instruction.

use rockernel_code_object::{Author, Purpose, Reason, SourceLine};

use crate::llvm::Value;

/// The innermost line of the user's own code that an instruction was inlined from, or else of a dependency's.
pub(crate) fn line_of(value: Value<'_>) -> Option<SourceLine> {
    let innermost = value.is_instruction().then(|| value.location())?;
    let mut lines = Vec::new();
    for location in std::iter::successors(innermost, |inner| inner.inlined_at()) {
        lines.push(SourceLine {
            file: location.scope().file().to_string_lossy().into_owned(),
            line: location.line(),
        });
    }
    let best = lines.into_iter().min_by_key(|line| Author::of(&line.file));
    best.filter(is_worth_naming)
}

/// Whether it is a real line, and not one of `core` or of the device library.
pub(crate) fn is_worth_naming(place: &SourceLine) -> bool {
    place.line != 0 && Author::of(&place.file) != Author::Toolchain
}

/// The reason for a requirement that one instruction has.
pub(crate) fn reason_at(purpose: Purpose, instruction: Value<'_>) -> Reason {
    let place = line_of(instruction);
    Reason { purpose, place }
}

/// The reason for a requirement on the launch as a whole.
pub(crate) fn reason(purpose: Purpose) -> Reason {
    let place = None;
    Reason { purpose, place }
}
