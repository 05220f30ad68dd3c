//! Reads what the back end has made, for the workarounds that search it for their fault.

use object::{Object, ObjectSection, SectionKind};

use crate::error::{Error, Result};

const STEP: &str = "searching the machine code";

/// Whether two neighbouring words of an object file's code pass a test. They may also be a constant.
pub(super) fn has_word_pair(object: &[u8], test: impl Fn(u32, u32) -> bool) -> Result<bool> {
    let object = object::read::elf::ElfFile64::<object::LittleEndian>::parse(object);
    let object = object.map_err(Error::internal(STEP))?;
    for section in object
        .sections()
        .filter(|each| each.kind() == SectionKind::Text)
    {
        let (words, _) = section.data().map_err(Error::internal(STEP))?.as_chunks();
        let mut pairs = words.windows(2);
        if pairs.any(|pair| test(u32::from_le_bytes(pair[0]), u32::from_le_bytes(pair[1]))) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The instructions of each function, in the machine IR that the back end prints if it is stopped early.
pub(super) fn bodies(mir: &str) -> impl Iterator<Item = &str> {
    // Each function is a YAML document, and so is the module's IR before them.
    let documents = mir.split("\n---");
    documents.filter_map(|document| Some(document.split_once("\nbody:")?.1))
}
