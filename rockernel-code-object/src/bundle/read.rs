//! Reads a bundle.

use super::{
    ALIGNMENT, Bundle, FORMAT, FastEntry, HEADER_BYTES, Image, KernelEntry, MAX_BYTES, MAX_RECORDS,
    MAX_STRING_BYTES, StaticEntry, StaticUse, tag,
};
use crate::cursor::Cursor;
use crate::{Conditions, Error, Purpose, Reason, Result, SourceLine, Step};

impl<'a> Bundle<'a> {
    /// Reads a bundle. Its images borrow from `bytes`, and are not themselves validated.
    ///
    /// # Errors
    ///
    /// If it is truncated, corrupt or over a limit, or needs a later release.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        records(body(bytes)?).map_err(|error| match error {
            // The header vouches for the length, so it is a record that is wrong.
            Error::Truncated { what, .. } => {
                FORMAT.corrupt(format_args!("{what} overruns its record"))
            }
            error => error,
        })
    }
}

/// Checks the header, and returns what follows it.
fn body(bytes: &[u8]) -> Result<&[u8]> {
    if !Bundle::MAGIC.starts_with(&bytes[..bytes.len().min(Bundle::MAGIC.len())]) {
        return Err(FORMAT.corrupt("it does not start with `RKBUNDLE`"));
    }
    let header = FORMAT.slice(bytes, "the header", 0, HEADER_BYTES as u64)?;
    let mut header = Cursor::new(FORMAT, &header[Bundle::MAGIC.len()..]);
    let version = header.u32("the version")?;
    let checksum = header.u32("the checksum")?;
    let length = header.u64("the length")?;
    if version != Bundle::VERSION {
        return Err(later_release(format_args!(
            "its format version is {version}"
        )));
    }
    FORMAT.limit("bytes", length, MAX_BYTES)?;
    FORMAT.slice(bytes, "the whole of it", 0, length)?;
    if length != bytes.len() as u64 {
        let found = bytes.len();
        return Err(FORMAT.corrupt(format_args!(
            "it has {found} bytes and should have {length}"
        )));
    }
    let body = &bytes[HEADER_BYTES..];
    if crc32fast::hash(body) != checksum {
        return Err(FORMAT.corrupt("its checksum does not match"));
    }
    Ok(body)
}

fn records(body: &[u8]) -> Result<Bundle<'_>> {
    let (mut bundle, mut crates, mut count) = (Bundle::default(), 0, 0);
    let mut body = Cursor::new(FORMAT, body);
    while !body.is_empty() {
        count += 1;
        FORMAT.limit("records", count, MAX_RECORDS)?;
        let (tag, length) = (body.u32("a tag")?, body.u32("a length")?);
        let record = &mut Cursor::new(FORMAT, body.take("a payload", length.into())?);
        body.align(ALIGNMENT as u64)?;
        // What a record holds after the fields read here belongs to a later release.
        match tag {
            tag::CRATE => {
                crates += 1;
                bundle.crate_name = string(record)?;
                bundle.abi_version = record.u32("the ABI version")?;
            }
            tag::KERNEL => bundle.kernels.push(kernel(record)?),
            tag::STATIC => bundle.statics.push(StaticEntry {
                name: string(record)?,
                symbol: string(record)?,
                size: record.u64("a size")?,
                fingerprint: record.u64("a fingerprint")?,
            }),
            tag::FAST_ENTRY => bundle.fast_entries.extend(fast_entry(record)?),
            tag::IMAGE => bundle.images.extend(image(record)?),
            tag::SKIPPED => bundle.skipped = Some(string(record)?),
            tag::REQUIRED.. => {
                return Err(later_release(format_args!(
                    "it has a record of kind {tag:#x}"
                )));
            }
            _ => {}
        }
    }
    if crates != 1 {
        return Err(FORMAT.corrupt(format_args!("it names {crates} crates")));
    }
    Ok(bundle)
}

fn kernel(record: &mut Cursor<'_>) -> Result<KernelEntry> {
    let (name, symbol) = (string(record)?, string(record)?);
    let fingerprint = record.u64("a fingerprint")?;
    let mut word = || record.u32("a kernel's field");
    Ok(KernelEntry {
        name,
        symbol,
        fingerprint,
        argument_bytes: word()?,
        workgroup_size: Some([word()?, word()?, word()?]).filter(|&size| size != [0; 3]),
        stack_bytes: word()?,
        stack_reserve: word()?,
        uses: word()?,
        statics: static_uses(record)?,
    })
}

/// The list that ends a kernel's record, unless the record ends before it.
fn static_uses(record: &mut Cursor<'_>) -> Result<Vec<StaticUse>> {
    let mut uses = Vec::new();
    if record.is_empty() {
        return Ok(uses);
    }
    // No room is reserved for the count, so a false one takes no more memory than the record's bytes can fill.
    for _ in 0..record.u32("a number of statics")? {
        uses.push(StaticUse {
            symbol: string(record)?,
            is_written: record.u32("the access to a static")? != 0,
        });
    }
    Ok(uses)
}

/// `None` if this release cannot evaluate its conditions. The kernel's own entry then runs every launch.
fn fast_entry(record: &mut Cursor<'_>) -> Result<Option<FastEntry>> {
    let (kernel, symbol) = (string(record)?, string(record)?);
    let (vendor, count) = (record.u32("a vendor")?, record.u32("a number of steps")?);
    if vendor > 1 || count as usize > Conditions::MAX_STEPS {
        return Ok(None);
    }
    let step = |_| Ok(Step::decode(record.u32("a step")?, record.u64("a step")?));
    let steps: Option<Vec<Step>> = (0..count).map(step).collect::<Result<_>>()?;
    let reasons = reasons(record)?;
    Ok(steps.and_then(Conditions::new).map(|conditions| FastEntry {
        kernel,
        symbol,
        nvidia: vendor == 1,
        conditions,
        reasons,
    }))
}

/// The list that ends a fast entry's record, unless the record ends before it.
fn reasons(record: &mut Cursor<'_>) -> Result<Vec<Reason>> {
    let mut reasons = Vec::new();
    if record.is_empty() {
        return Ok(reasons);
    }
    for _ in 0..record.u32("a number of reasons")? {
        let purpose = Purpose::decode(record.u32("a purpose")?);
        let line = record.u32("a line")?;
        let file = string(record)?;
        let place = (line != 0).then_some(SourceLine { file, line });
        reasons.push(Reason { purpose, place });
    }
    Ok(reasons)
}

fn image<'a>(record: &mut Cursor<'a>) -> Result<Option<Image<'a>>> {
    let target = string(record)?;
    let length = record.u32("an image's length")?;
    record.align(ALIGNMENT as u64)?;
    let bytes = record.take("an image", length.into())?;
    Ok(target.parse().ok().map(|target| Image { target, bytes }))
}

fn string(record: &mut Cursor<'_>) -> Result<String> {
    let length = record.u32("a string's length")?.into();
    FORMAT.limit("bytes in one string", length, MAX_STRING_BYTES)?;
    Ok(record.text("a string", length)?.to_owned())
}

fn later_release(sign: std::fmt::Arguments<'_>) -> Error {
    FORMAT.unsupported(format_args!(
        "{sign}, which this release of rockernel does not read; update rockernel, or build the \
         kernels with this release"
    ))
}
