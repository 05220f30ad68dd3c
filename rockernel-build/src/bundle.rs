//! Runs the pipeline for each target, and gathers the images in a bundle.

use rockernel_code_object::{Bundle, Image, Target};
use rockernel_toolchain::Compiler;

use crate::cache::{self, Slot};
use crate::error::{Error, Result};
use crate::listing::{self, Listing};
use crate::package::Package;
use crate::passes::{self, Program};
use crate::rustc::{self, Inputs};
use crate::vendor::Vendor;
use crate::{codegen, link, progress, threads};

pub(crate) fn build(package: &Package, targets: &[Target], inputs: &mut Inputs) -> Result<Vec<u8>> {
    let compiler = Compiler::active()?;
    let mut bundles = Vec::new();
    for vendor in [Vendor::Amd, Vendor::Nvidia] {
        let mut targets = targets.to_vec();
        targets.retain(|target| Vendor::of(*target) == vendor);
        if !targets.is_empty() {
            bundles.extend(for_vendor(package, &compiler, vendor, targets, inputs)?);
        }
    }
    bundles.sort_by_key(|(target, _)| targets.iter().position(|each| each == target));
    let mut whole = empty(package);
    for (_, bundle) in &bundles {
        merge(&mut whole, Bundle::parse(bundle)?)?;
    }
    Ok(whole.to_bytes()?)
}

fn empty<'a>(package: &Package) -> Bundle<'a> {
    Bundle {
        crate_name: package.crate_name.clone(),
        abi_version: rockernel_device::abi::VERSION,
        skipped: None,
        kernels: Vec::new(),
        fast_entries: Vec::new(),
        statics: Vec::new(),
        images: Vec::new(),
    }
}

/// Gives each target a bundle of its own.
fn for_vendor(
    package: &Package,
    compiler: &Compiler,
    vendor: Vendor,
    mut targets: Vec<Target>,
    inputs: &mut Inputs,
) -> Result<Vec<(Target, Vec<u8>)>> {
    progress::report(
        "Compiling",
        format_args!("{} for {}", package.name, vendor.triple()),
    );
    let bitcode = rustc::compile(package, compiler, vendor, inputs)?;
    let key = cache::key(&bitcode);
    let slot = |target: Target| Slot::new(package, &target.to_string(), key);
    let mut bundles = Vec::from_iter(
        targets
            .iter()
            .filter_map(|&target| Some((target, slot(target).get()?))),
    );
    targets.retain(|target| bundles.iter().all(|(done, _)| done != target));
    if targets.is_empty() {
        return Ok(bundles);
    }

    let prepare = |()| passes::prepare(&bitcode, vendor, &package.crate_name);
    let program = threads::map(vec![()], prepare)?.remove(0);
    let count = program.parts.len();
    let jobs = targets
        .iter()
        .flat_map(|&target| (0..count).map(move |part| (target, part)));
    let parts = threads::map(jobs.collect(), |(target, part)| {
        compile(package, &program, target, part)
    })?;
    let jobs = targets.into_iter().zip(parts.chunks(count));
    bundles.extend(threads::map(jobs.collect(), |(target, parts)| {
        listing::write(
            target,
            parts.iter().filter_map(|(_, listing)| listing.as_ref()),
        )?;
        let parts = parts.iter().map(|(part, _)| Ok(Bundle::parse(part)?));
        let bundle = join(
            package,
            compiler,
            &program,
            target,
            &parts.collect::<Result<Vec<_>>>()?,
        )?;
        slot(target).put(&bundle)?;
        Ok((target, bundle))
    })?);
    Ok(bundles)
}

/// Gives a part's kernels and its unlinked code, as a bundle.
fn compile(
    package: &Package,
    program: &Program,
    target: Target,
    index: usize,
) -> Result<(Vec<u8>, Option<Listing>)> {
    if index == 0 {
        progress::report("Generating", format_args!("{} for {target}", package.name));
    }
    let part = &program.parts[index];
    let key = cache::key((part.digest, program.line_tables));
    let slot = Slot::new(package, &format!("{target}.{index}"), key);
    if let Some(bundle) = slot.get() {
        return Ok((bundle, None));
    }
    let code = codegen::compile(part, target, program.line_tables)?;
    let bundle = Bundle {
        kernels: code.kernels,
        images: vec![Image {
            target,
            bytes: &code.bytes,
        }],
        ..empty(package)
    };
    let bundle = bundle.to_bytes()?;
    slot.put(&bundle)?;
    Ok((bundle, code.listing))
}

/// Makes one image of a target's parts.
fn join(
    package: &Package,
    compiler: &Compiler,
    program: &Program,
    target: Target,
    parts: &[Bundle<'_>],
) -> Result<Vec<u8>> {
    let code = Vec::from_iter(
        parts
            .iter()
            .flat_map(|part| &part.images)
            .map(|image| image.bytes),
    );
    let bytes = match target.amd() {
        Some(_) => link::code_object(&compiler.linker()?, &code, target, &package.out_dir)?,
        None => code.concat(),
    };
    let mut kernels = Vec::from_iter(parts.iter().flat_map(|part| part.kernels.clone()));
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    let fast_entries = program.parts.iter().flat_map(|part| &part.fast_entries);
    let bundle = Bundle {
        kernels,
        fast_entries: fast_entries.map(|entry| entry.listing.clone()).collect(),
        statics: program.statics.clone(),
        images: vec![Image {
            target,
            bytes: &bytes,
        }],
        ..empty(package)
    };
    Ok(bundle.to_bytes()?)
}

/// A kernel may exist for one vendor only. One that both have must look the same to the host.
fn merge<'a>(whole: &mut Bundle<'a>, one: Bundle<'a>) -> Result<()> {
    let differs = |name: &str| {
        Error::Kernel(format!(
            "`{name}` has one type on AMD and another on NVIDIA: remove the `cfg` that makes them differ"
        ))
    };
    for kernel in one.kernels {
        match whole
            .kernels
            .iter_mut()
            .find(|known| known.name == kernel.name)
        {
            Some(known) if known.fingerprint != kernel.fingerprint => {
                return Err(differs(&kernel.name));
            }
            Some(known) => {
                known.uses |= kernel.uses;
                known.stack_bytes = known.stack_bytes.max(kernel.stack_bytes);
                known.stack_reserve = known.stack_reserve.max(kernel.stack_reserve);
            }
            None => whole.kernels.push(kernel),
        }
    }
    for global in one.statics {
        match whole.statics.iter().find(|known| known.name == global.name) {
            Some(known) if known.fingerprint != global.fingerprint => {
                return Err(differs(&global.name));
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
