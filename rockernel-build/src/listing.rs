//! Leaves a kernel's LLVM IR, assembly and remarks beside the bundle, for `cargo rockernel inspect`.

use rockernel_compiler::Listing;
use rockernel_settings::internal::LISTINGS;

use crate::cache::Cache;
use crate::driver::Built;
use crate::error::{Error, Result};
use crate::package::Package;
use crate::workers::Workers;

/// Writes `TARGET.ll`, `TARGET.s` and `TARGET.remarks.json` if they are wanted, with the parts that hold the wanted kernels.
///
/// A form feed stands between the parts, each of which numbers its own metadata.
pub(crate) fn write(
    package: &Package,
    all: &[Built],
    cache: &Cache,
    workers: &Workers,
) -> Result<()> {
    let Some(wanted) = rockernel_settings::value(LISTINGS) else {
        return Ok(());
    };
    for Built { target, parts, .. } in all {
        let mut jobs = Vec::from_iter(parts.iter().enumerate());
        jobs.retain(|(_, (kernels, _))| kernels.iter().any(|name| name.contains(&wanted)));
        let listings = workers.map(jobs, |(index, (_, optimized))| {
            let slot = cache.slot(&format!("{target}.{index}.listing"), optimized);
            if let Some(listing) = slot.get() {
                return Ok(listing);
            }
            let listing = workers.with_compiler(|compiler| compiler.list(optimized, *target))??;
            slot.put(&listing)?;
            Ok(listing)
        })?;
        let remarks = Vec::from_iter(listings.iter().flat_map(|listing| &listing.remarks));
        let remarks = serde_json::to_vec(&remarks).expect("they are strings, numbers and lists");
        let path = package.out_dir.join(format!("{target}.remarks.json"));
        std::fs::write(&path, remarks).map_err(Error::io(&path))?;

        let texts = listings
            .into_iter()
            .map(|Listing { ir, assembly, .. }| (ir, assembly));
        let (ir, assembly): (Vec<_>, Vec<_>) = texts.unzip();
        for (extension, parts) in [("ll", ir), ("s", assembly)] {
            let path = package.out_dir.join(format!("{target}.{extension}"));
            std::fs::write(&path, parts.join("\x0c")).map_err(Error::io(&path))?;
        }
    }
    Ok(())
}
