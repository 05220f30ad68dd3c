//! Writes a bundle.

use super::{
    ALIGNMENT, Bundle, FORMAT, HEADER_BYTES, MAX_BYTES, MAX_RECORDS, MAX_STRING_BYTES, StaticUse,
    tag,
};
use crate::{Reason, Result};

impl Bundle<'_> {
    /// Writes the bundle. Equal bundles give equal bytes.
    ///
    /// # Errors
    ///
    /// If it is over a limit, so that it could not be read back.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut out = Writer {
            bytes: vec![0; HEADER_BYTES],
            records: 0,
        };
        out.record(tag::CRATE, |out| {
            out.string(&self.crate_name)?.words([self.abi_version])
        })?;
        if let Some(reason) = &self.skipped {
            out.record(tag::SKIPPED, |out| out.string(reason))?;
        }
        for kernel in &self.kernels {
            out.record(tag::KERNEL, |out| {
                out.string(&kernel.name)?
                    .string(&kernel.symbol)?
                    .raw(&kernel.fingerprint.to_le_bytes())?
                    .words([kernel.argument_bytes])?
                    .words(kernel.workgroup_size.unwrap_or_default())?
                    .words([kernel.stack_bytes, kernel.stack_reserve, kernel.uses])?
                    .static_uses(&kernel.statics)
            })?;
        }
        for entry in &self.fast_entries {
            let steps = entry.conditions.steps();
            out.record(tag::FAST_ENTRY, |out| {
                out.string(&entry.kernel)?
                    .string(&entry.symbol)?
                    .words([entry.nvidia.into(), steps.len() as u32])?;
                for (head, rest) in steps.iter().map(|step| step.encode()) {
                    out.words([head])?.raw(&rest.to_le_bytes())?;
                }
                out.reasons(&entry.reasons)
            })?;
        }
        for entry in &self.statics {
            out.record(tag::STATIC, |out| {
                out.string(&entry.name)?
                    .string(&entry.symbol)?
                    .raw(&entry.size.to_le_bytes())?
                    .raw(&entry.fingerprint.to_le_bytes())
            })?;
        }
        for image in &self.images {
            let target = image.target.to_string();
            // A reader would drop the image without a word.
            target.parse::<crate::Target>()?;
            out.record(tag::IMAGE, |out| {
                out.string(&target)?
                    .words([image.bytes.len() as u32])?
                    .align()?
                    .raw(image.bytes)
            })?;
        }
        let mut bytes = out.bytes;
        let header = [
            &Self::MAGIC[..],
            &Self::VERSION.to_le_bytes(),
            &crc32fast::hash(&bytes[HEADER_BYTES..]).to_le_bytes(),
            &(bytes.len() as u64).to_le_bytes(),
        ];
        bytes[..HEADER_BYTES].copy_from_slice(&header.concat());
        Ok(bytes)
    }
}

struct Writer {
    bytes: Vec<u8>,
    records: u64,
}

impl Writer {
    fn record(
        &mut self,
        tag: u32,
        payload: impl FnOnce(&mut Self) -> Result<&mut Self>,
    ) -> Result<()> {
        self.records += 1;
        FORMAT.limit("records", self.records, MAX_RECORDS)?;
        let start = self.words([tag, 0])?.bytes.len();
        let length = (payload(self)?.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
        self.align().map(drop)
    }

    fn raw(&mut self, bytes: &[u8]) -> Result<&mut Self> {
        FORMAT.limit("bytes", (self.bytes.len() + bytes.len()) as u64, MAX_BYTES)?;
        self.bytes.extend_from_slice(bytes);
        Ok(self)
    }

    fn words<const N: usize>(&mut self, words: [u32; N]) -> Result<&mut Self> {
        self.raw(words.map(u32::to_le_bytes).as_flattened())
    }

    fn string(&mut self, text: &str) -> Result<&mut Self> {
        FORMAT.limit("bytes in one string", text.len() as u64, MAX_STRING_BYTES)?;
        self.words([text.len() as u32])?.raw(text.as_bytes())
    }

    /// An empty list is left out.
    fn static_uses(&mut self, uses: &[StaticUse]) -> Result<&mut Self> {
        if !uses.is_empty() {
            self.words([uses.len() as u32])?;
        }
        for used in uses {
            self.string(&used.symbol)?.words([used.is_written.into()])?;
        }
        Ok(self)
    }

    /// An empty list is left out.
    fn reasons(&mut self, reasons: &[Reason]) -> Result<&mut Self> {
        if !reasons.is_empty() {
            self.words([reasons.len() as u32])?;
        }
        for Reason { purpose, place } in reasons {
            let line = place.as_ref().map_or(0, |place| place.line);
            let file = place.as_ref().map_or("", |place| &place.file);
            self.words([*purpose as u32, line])?.string(file)?;
        }
        Ok(self)
    }

    fn align(&mut self) -> Result<&mut Self> {
        let padding = self.bytes.len().next_multiple_of(ALIGNMENT) - self.bytes.len();
        self.raw(&[0; ALIGNMENT][..padding])
    }
}
