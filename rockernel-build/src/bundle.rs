//! Makes a bundle of each target's code, and one of all those.

use rockernel_code_object::{Bundle, Image, StaticEntry, Target};
use rockernel_compiler::Code;

use crate::error::{Error, Result};

fn empty<'a>(crate_name: &str) -> Bundle<'a> {
    Bundle {
        crate_name: crate_name.to_owned(),
        abi_version: rockernel_device::abi::VERSION,
        skipped: None,
        kernels: Vec::new(),
        fast_entries: Vec::new(),
        statics: Vec::new(),
        images: Vec::new(),
    }
}

/// The bundle of one target, whose image `bytes` is made of these parts.
pub(crate) fn of_target(
    crate_name: &str,
    target: Target,
    bytes: &[u8],
    parts: &[Code],
    statics: &[StaticEntry],
) -> Result<Vec<u8>> {
    let mut kernels = Vec::from_iter(parts.iter().flat_map(|part| part.kernels.clone()));
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    let bundle = Bundle {
        kernels,
        fast_entries: Vec::from_iter(parts.iter().flat_map(|part| part.fast_entries.clone())),
        statics: statics.to_vec(),
        images: vec![Image { target, bytes }],
        ..empty(crate_name)
    };
    Ok(bundle.to_bytes()?)
}

/// One bundle with the images of all these.
pub(crate) fn of_all<'a>(
    crate_name: &str,
    bundles: impl Iterator<Item = &'a [u8]>,
) -> Result<Vec<u8>> {
    let mut whole = empty(crate_name);
    for bundle in bundles {
        merge(&mut whole, Bundle::parse(bundle)?)?;
    }
    Ok(whole.to_bytes()?)
}

/// A kernel may exist for one vendor only. One that both have must look the same to the host.
fn merge<'a>(whole: &mut Bundle<'a>, one: Bundle<'a>) -> Result<()> {
    for kernel in one.kernels {
        match whole
            .kernels
            .iter_mut()
            .find(|known| known.name == kernel.name)
        {
            Some(known) if known.fingerprint != kernel.fingerprint => {
                return Err(Error::VendorsDiffer(kernel.name));
            }
            Some(known) => {
                known.uses |= kernel.uses;
                known.add_statics(kernel.statics);
                known.stack_bytes = known.stack_bytes.max(kernel.stack_bytes);
                known.stack_reserve = known.stack_reserve.max(kernel.stack_reserve);
            }
            None => whole.kernels.push(kernel),
        }
    }
    for global in one.statics {
        match whole.statics.iter().find(|known| known.name == global.name) {
            Some(known) if known.fingerprint != global.fingerprint => {
                return Err(Error::VendorsDiffer(global.name));
            }
            Some(_) => {}
            None => whole.statics.push(global),
        }
    }
    // Each of a vendor's targets lists the same.
    let has = |nvidia| {
        whole
            .fast_entries
            .iter()
            .any(|known| known.nvidia == nvidia)
    };
    if !one
        .fast_entries
        .iter()
        .take(1)
        .any(|entry| has(entry.nvidia))
    {
        whole.fast_entries.extend(one.fast_entries);
    }
    whole.images.extend(one.images);
    Ok(())
}
