//! Takes a crate through rustc, the compiler and the linker, and skips each step whose result is in the cache.

use std::path::PathBuf;

use rockernel_code_object::{StaticEntry, Target};
use rockernel_compiler::{self as compiler, Code, Crates, Optimized, Part, Program, Vendor};
use rockernel_settings::LINE_TABLES;
use rockernel_toolchain::Compiler;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Cache, Slot};
use crate::error::Result;
use crate::graph::is_same_file;
use crate::outer::OuterBuild;
use crate::package::Package;
use crate::plan::{self, Plan};
use crate::rustc::{InnerCargo, Inputs, Rlibs};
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

/// The build for one vendor.
struct Driver<'a> {
    package: &'a Package,
    host: &'a OuterBuild,
    toolchain: &'a Compiler,
    workers: &'a Workers,
    vendor: Vendor,
    line_tables: bool,
    plan: Plan,
    cache: Cache,
}

/// The crate's bundle, with an image for each of the targets.
pub(crate) fn build(
    package: &Package,
    host: &OuterBuild,
    targets: &[Target],
    inputs: &mut Inputs,
) -> Result<Vec<u8>> {
    let toolchain = active_compiler(package)?;
    tool::record_script(package, &toolchain);
    let options = options::read(package, &toolchain, inputs)?;
    let workers = Workers::start(options.clone())?;
    let mut all = Vec::new();
    for vendor in [Vendor::Amd, Vendor::Nvidia] {
        let mut own = targets.to_vec();
        own.retain(|target| Vendor::of(*target) == vendor);
        if own.is_empty() {
            continue;
        }
        let inner = InnerCargo::open(package, host, &toolchain, vendor, false)?;
        let (plan, rlibs) = Plan::build(package, host, &inner, inputs)?;
        drop(inner);

        let variant = cache::digest((plan::variant(&plan.closure), &host.flags.cfgs));
        let driver = Driver {
            package,
            host,
            toolchain: &toolchain,
            workers: &workers,
            vendor,
            line_tables: inputs.setting(LINE_TABLES).is_none_or(|value| value != "0"),
            plan,
            cache: Cache::open(package, &toolchain, &options, variant)?,
        };
        let built = driver.build(&rlibs, &own);
        let built = built.map_err(|error| driver.plan.explain(error))?;
        listing::write(package, &built, &driver.cache, &workers)?;
        all.extend(built);
        inputs.closures.push(driver.plan.closure);
    }
    all.sort_by_key(|built| targets.iter().position(|target| *target == built.target));
    bundle::of_all(
        &package.crate_name,
        all.iter().map(|built| &built.bundle[..]),
    )
}

/// Asking rustc about itself is a good part of a rebuild, so its answer is kept for as long as the program is the same.
fn active_compiler(package: &Package) -> Result<Compiler> {
    let rustc = PathBuf::from(std::env::var_os("RUSTC").unwrap_or_default());
    let slot = Slot::new(package.target_dir().join("rockernel/host/rustc"), &rustc);
    if let Some((release, commit, llvm, host, sysroot)) = slot.get_if_current() {
        return Ok(Compiler {
            release,
            commit,
            llvm,
            host,
            sysroot,
        });
    }
    let compiler = Compiler::active()?;
    let Compiler {
        release,
        commit,
        llvm,
        host,
        sysroot,
    } = &compiler;
    // Any other program, such as rustup's proxy, may stand for another compiler next time.
    if is_same_file(&rustc, &sysroot.join("bin/rustc")) {
        // Without the record, rustc is only asked again.
        _ = slot.put_with_files(&(release, commit, llvm, host, sysroot), [&rustc]);
    }
    Ok(compiler)
}

impl Driver<'_> {
    fn build(&self, rlibs: &Rlibs, targets: &[Target]) -> Result<Vec<Built>> {
        let source = cache::digest((rlibs, self.line_tables, self.package.is_optimized()));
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
            format_args!("{} for {}", self.package.name, self.vendor.triple()),
        );
        let program = self.prepare(rlibs, false)?;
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

    fn prepare(&self, rlibs: &Rlibs, has_all_jumps: bool) -> Result<Program> {
        let Self { package, host, .. } = self;
        let crates = Crates {
            sources: host.root(package).to_owned(),
            has_all_jumps,
            is_optimized: package.is_optimized(),
            line_tables: self.line_tables,
            ..rlibs.read(&package.crate_name)?
        };
        match self
            .workers
            .with_compiler(|compiler| compiler.prepare(&crates, self.vendor))?
        {
            Err(compiler::Error::LoopInDoubt { .. }) if !has_all_jumps => {
                let rlibs = InnerCargo::open(package, host, self.toolchain, self.vendor, true)?
                    .build(&self.plan.project, &mut Inputs::default())?;
                self.prepare(&rlibs, true)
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
