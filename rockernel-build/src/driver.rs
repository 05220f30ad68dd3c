//! Takes a crate through rustc, the compiler and the linker, and skips each step whose result is in the cache.

use rockernel_code_object::{StaticEntry, Target};
use rockernel_compiler::{self as compiler, Code, Optimized, Part, Program, Vendor};
use rockernel_toolchain::Compiler;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Cache, Slot};
use crate::error::Result;
use crate::package::Package;
use crate::rustc::{self, Inputs, Rlibs};
use crate::workers::Workers;
use crate::{bundle, link, listing, options, progress, tool};

/// All that is built for one target.
#[derive(Deserialize, Serialize)]
pub(crate) struct Built {
    pub target: Target,
    /// A bundle with this target's image alone.
    #[serde(with = "serde_bytes")]
    bundle: Vec<u8>,
    /// For each part, the names of its kernels and its optimised IR.
    pub parts: Vec<(Vec<String>, Optimized)>,
}

struct Driver<'a> {
    package: &'a Package,
    toolchain: Compiler,
    cache: Cache,
    workers: Workers,
}

/// The crate's bundle, with an image for each of the targets.
pub(crate) fn build(package: &Package, targets: &[Target], inputs: &mut Inputs) -> Result<Vec<u8>> {
    let toolchain = Compiler::active()?;
    tool::record_script(package, &toolchain);
    let options = options::read(package, &toolchain, inputs)?;
    let driver = Driver {
        package,
        cache: Cache::open(package, &toolchain, &options)?,
        workers: Workers::start(options)?,
        toolchain,
    };
    let mut all = Vec::new();
    for vendor in [Vendor::Amd, Vendor::Nvidia] {
        let mut own = targets.to_vec();
        own.retain(|target| Vendor::of(*target) == vendor);
        if !own.is_empty() {
            all.extend(driver.for_vendor(vendor, &own, inputs)?);
        }
    }
    all.sort_by_key(|built| targets.iter().position(|target| *target == built.target));
    listing::write(package, &all, &driver.cache, &driver.workers)?;
    bundle::of_all(
        &package.crate_name,
        all.iter().map(|built| &built.bundle[..]),
    )
}

impl Driver<'_> {
    fn for_vendor(
        &self,
        vendor: Vendor,
        targets: &[Target],
        inputs: &mut Inputs,
    ) -> Result<Vec<Built>> {
        let rlibs = rustc::compile(self.package, &self.toolchain, vendor, inputs)?;
        let source = cache::digest(&rlibs);
        let mut all = Vec::new();
        let mut missing = Vec::new();
        for &target in targets {
            let slot = self.cache.slot(&target.to_string(), source);
            match slot.get() {
                Some(built) => all.push(built),
                None => missing.push((target, slot)),
            }
        }
        if missing.is_empty() {
            return Ok(all);
        }

        progress::report(
            "Compiling",
            format_args!("{} for {}", self.package.name, vendor.triple()),
        );
        let program = self.prepare(&rlibs, vendor)?;
        let code = self.compile(&program.parts, missing.iter().map(|(target, _)| *target))?;
        let jobs = missing.into_iter().zip(code.chunks(program.parts.len()));
        all.extend(
            self.workers
                .map(jobs.collect(), |((target, slot), parts)| {
                    let built = self.link(target, parts, &program.statics)?;
                    slot.put(&built)?;
                    Ok(built)
                })?,
        );
        Ok(all)
    }

    fn prepare(&self, rlibs: &Rlibs, vendor: Vendor) -> Result<Program> {
        let crates = rlibs.read(&self.package.crate_name)?;
        match self
            .workers
            .with_compiler(|compiler| compiler.prepare(&crates, vendor))?
        {
            Err(compiler::Error::LoopInDoubt { .. }) if !crates.has_all_jumps => {
                self.prepare(&rlibs.with_all_jumps()?, vendor)
            }
            result => Ok(result?),
        }
    }

    /// The code of each part for the first target, then for the second, and so on.
    fn compile(&self, parts: &[Part], targets: impl Iterator<Item = Target>) -> Result<Vec<Code>> {
        let mut cached: Vec<Option<Code>> = Vec::new();
        let mut jobs: Vec<Job<'_>> = Vec::new();
        for target in targets {
            for (index, part) in parts.iter().enumerate() {
                let slot = self.cache.slot(&format!("{target}.{index}"), part.digest);
                let code = slot.get();
                if code.is_none() {
                    let is_first = jobs.last().is_none_or(|last| last.target != target);
                    jobs.push(Job {
                        part,
                        target,
                        slot,
                        is_first,
                    });
                }
                cached.push(code);
            }
        }
        let mut compiled = self.workers.map(jobs, |job| self.run(job))?.into_iter();
        Ok(Vec::from_iter(
            cached
                .into_iter()
                .filter_map(|code| code.or_else(|| compiled.next())),
        ))
    }

    fn run(&self, job: Job<'_>) -> Result<Code> {
        if job.is_first {
            progress::report(
                "Generating",
                format_args!("{} for {}", self.package.name, job.target),
            );
        }
        let code = self
            .workers
            .with_compiler(|compiler| compiler.compile(job.part, job.target))??;
        job.slot.put(&code)?;
        Ok(code)
    }

    /// Makes one image of a target's parts.
    fn link(&self, target: Target, parts: &[Code], statics: &[StaticEntry]) -> Result<Built> {
        let objects = Vec::from_iter(parts.iter().map(|part| &part.bytes[..]));
        let image = match target.amd() {
            Some(_) => link::code_object(
                &self.toolchain.linker()?,
                &objects,
                target,
                &self.package.out_dir,
            )?,
            None => objects.concat(),
        };
        Ok(Built {
            target,
            bundle: bundle::of_target(&self.package.crate_name, target, &image, parts, statics)?,
            parts: Vec::from_iter(parts.iter().map(|part| {
                let names = part.kernels.iter().map(|kernel| kernel.name.clone());
                (names.collect(), part.optimized.clone())
            })),
        })
    }
}

/// One part to compile for one target.
struct Job<'a> {
    part: &'a Part,
    target: Target,
    slot: Slot,
    /// Whether no earlier job is for this target.
    is_first: bool,
}
