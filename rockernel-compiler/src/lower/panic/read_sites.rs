//! Reads [sites](super::sites) back from their tables, to tell users where a check is and what it says.

use std::collections::{BTreeSet, HashSet};

use rockernel_code_object::SourceLine;
use rockernel_device::services::text::{NUL, NUMBER};

use super::sites::SITE_HEAD_WORDS;
use crate::llvm::{Opcode, Value};

/// Where a panic is, and its message with `{}` for each value.
pub(crate) struct Site {
    pub place: SourceLine,
    pub message: String,
}

/// The sites that `__rockernel_panic_site` may report with these arguments. It is empty if they cannot be told.
pub(crate) fn sites_of(arguments: &[Value<'_>]) -> Vec<Site> {
    let &[_header, _origin, table, offset, ..] = arguments else {
        return Vec::new();
    };
    let table = match table.operator() {
        Some(Opcode::AddrSpaceCast) => table.operand(0),
        _ => table,
    };
    // A table is not known by its name, which it loses when the module is cut into parts.
    if !table.is_variable() {
        return Vec::new();
    }
    let Some(words) = table.initializer() else {
        return Vec::new();
    };
    let offsets = choices(offset).unwrap_or_default().into_iter();
    Vec::from_iter(offsets.filter_map(|offset| read(words, offset)))
}

/// The constants among which a value chooses, if it does nothing else.
fn choices(value: Value<'_>) -> Option<BTreeSet<u32>> {
    let mut constants = BTreeSet::new();
    let mut seen = HashSet::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if !seen.insert(value) || value.is_undefined() {
            continue;
        }
        match value.opcode() {
            Some(Opcode::Select) => pending.extend(&value.operands()[1..]),
            Some(Opcode::Phi | Opcode::Freeze) => pending.extend(value.operands()),
            _ => _ = constants.insert(u32::try_from(value.integer()?).ok()?),
        }
    }
    Some(constants)
}

fn read(table: Value<'_>, offset: u32) -> Option<Site> {
    let word =
        |index: u32| Some(table.constant_part(offset.checked_add(index)?)?.integer()? as u32);
    let mut text = Vec::new();
    for index in SITE_HEAD_WORDS as u32..word(0)? {
        text.extend(word(index)?.to_le_bytes());
    }
    let mut parts = text.split(|&byte| byte == 0);
    let file = String::from_utf8_lossy(parts.next()?).into_owned();
    Some(Site {
        place: SourceLine {
            file,
            line: word(1)?,
        },
        message: with_holes(parts.next().unwrap_or_default()),
    })
}

fn with_holes(text: &[u8]) -> String {
    let mut plain = Vec::new();
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            NUMBER => {
                bytes.find(|&field| field == b';');
                plain.extend(b"{}");
            }
            NUL => plain.push(0),
            _ => plain.push(byte),
        }
    }
    String::from_utf8_lossy(&plain).into_owned()
}
