//! The compiler, in this process.

use rockernel_code_object::Target;

use crate::error::{Error, Result};
use crate::llvm::{self, Context, Machine, Module, Version};
use crate::lower::stack;
use crate::optimize::checks;
use crate::pipeline::{self, Job, Stage};
use crate::workarounds::{self, Remedy, remedy, spill_lanes};
use crate::{
    Bitcode, Code, Crates, Listing, Optimized, Options, Part, Program, Vendor, check, listing,
    split,
};

/// The compiler, on an LLVM that this process has loaded.
///
/// If LLVM crashes or meets a fatal error, the process ends. A [`Child`](crate::Child) gives an error instead.
/// LLVM recurses deeply on long functions, so the calling thread needs [`Self::STACK_BYTES`] of stack.
#[derive(Debug)]
pub struct Compiler {
    pub(crate) options: Options,
    pub(crate) remedies: Vec<Remedy>,
}

impl Compiler {
    /// The stack that a thread needs to compile any kernel.
    pub const STACK_BYTES: usize = 64 << 20;

    /// Loads LLVM.
    ///
    /// # Errors
    ///
    /// If the library cannot be loaded or is of an unknown version, if a name in the options is unknown, or if this
    /// process already has a compiler with another library or other workarounds.
    pub fn load(options: Options) -> Result<Self> {
        Self::load_with(options, Vec::new())
    }

    /// The first compiler of a process sets LLVM's options for all, so only a child asks for remedies.
    pub(crate) fn load_with(options: Options, remedies: Vec<Remedy>) -> Result<Self> {
        options.check()?;
        workarounds::skip(&options.skipped_workarounds)?;
        llvm::load(&options.library, |version| {
            let mut all = workarounds::llvm_options(version);
            all.extend(remedies.iter().flat_map(|remedy| remedy.llvm_options()));
            all
        })?;
        Ok(Self { options, remedies })
    }

    /// The version of its LLVM.
    pub fn version(&self) -> Version {
        llvm::version()
    }

    /// Does the work that all of a vendor's archs share.
    ///
    /// # Errors
    ///
    /// If a kernel does what no GPU of the vendor can.
    pub fn prepare(&self, crates: &Crates, vendor: Vendor) -> Result<Program> {
        let Some(Bitcode(first)) = crates.own.modules.first() else {
            return Err(Error::internal("reading the kernel crate")(
                "it has no code",
            ));
        };
        llvm::with_context(|context| {
            let module = Module::parse(Machine::baseline(context, vendor)?, first)?;
            let mut job = Job::new(module, crates);
            job.checksums = split::source_checksums(&job.module);
            let label = format!("{}.{}", crates.own.name, vendor.triple());
            pipeline::run(&mut job, Stage::Vendor, &self.options, &label)?;
            Ok(Program {
                parts: job.parts,
                statics: job.statics,
            })
        })
    }

    /// Makes one arch's code of a part that was prepared for its vendor.
    ///
    /// # Errors
    ///
    /// If a kernel does what this arch cannot, or with [`Error::NeedsRemedy`].
    pub fn compile(&self, part: &Part, target: Target) -> Result<Code> {
        (self.generate(part, target)).map_err(|error| self.explain(error, part, target))
    }

    /// Prints [`Code::optimized`], and what the back end makes of it.
    ///
    /// # Errors
    ///
    /// If it is not code that [`Self::compile`] gave for this target.
    pub fn list(&self, optimized: &Optimized, target: Target) -> Result<Listing> {
        let mut remedies = optimized.remedies.iter();
        if let Some(missing) = remedies.find(|each| !self.remedies.contains(each)) {
            return Err(Error::NeedsRemedy(*missing));
        }
        let list = |context: Context<'_>| {
            listing::of(
                &read(context, &optimized.bitcode.0, target)?,
                &optimized.checks,
                target,
            )
        };
        if optimized.spills_to_memory {
            llvm::with_context_and_option(spill_lanes::TO_MEMORY, list)
        } else {
            llvm::with_context(list)
        }
    }

    fn generate(&self, part: &Part, target: Target) -> Result<Code> {
        let code = llvm::with_context(|context| self.emit(context, part, target))?;
        remedy::check(&code.bytes, target, &self.remedies, |option| {
            llvm::with_context_and_option(option, |context| {
                self.optimize(context, part, target)?.module.emit_assembly()
            })
        })?;
        let assembly = || {
            llvm::with_context(|context| {
                self.optimize(context, part, target)?
                    .module
                    .emit_commented_assembly()
            })
        };
        if !spill_lanes::may_be_wrong(&code.bytes, target, assembly)? {
            return Ok(code);
        }
        let mut code = llvm::with_context_and_option(spill_lanes::TO_MEMORY, |context| {
            self.emit(context, part, target)
        })?;
        code.optimized.spills_to_memory = true;
        Ok(code)
    }

    fn emit(&self, context: Context<'_>, part: &Part, target: Target) -> Result<Code> {
        let job = self.optimize(context, part, target)?;
        let bytes = workarounds::emit(&job.module, target)?;
        checks::report::verify(&job.module, &bytes)?;
        let mut kernels = Vec::from_iter(job.kernels.into_iter().map(|kernel| kernel.listing));
        stack::size::record(&job.module, &bytes, &mut kernels)?;
        Ok(Code {
            bytes,
            kernels,
            fast_entries: Vec::from_iter(job.fast_entries.into_iter().map(|entry| entry.listing)),
            optimized: Optimized {
                bitcode: job.optimized,
                checks: job.checks,
                spills_to_memory: false,
                remedies: self.remedies.clone(),
            },
        })
    }

    /// The part as the back end is to get it.
    fn optimize<'ctx>(
        &self,
        context: Context<'ctx>,
        part: &Part,
        target: Target,
    ) -> Result<Job<'static, 'ctx>> {
        let mut job = Job::for_part(read(context, &part.bitcode.0, target)?, part);
        let label = format!("{}.{target}", part.label);
        pipeline::run(&mut job, Stage::Arch(target), &self.options, &label)?;
        Ok(job)
    }

    /// Names the kernel that made the back end give up or crash, if that is what `error` says.
    ///
    /// That takes the module as it was before the back end ran, so the part is optimised once more.
    pub(crate) fn explain(&self, error: Error, part: &Part, target: Target) -> Error {
        if !check::back_end::can_explain(&error) {
            return error;
        }
        llvm::with_context(|context| {
            let Ok(job) = self.optimize(context, part, target) else {
                return error;
            };
            // The job's own module no longer tells the calls that an instruction was inlined through.
            match read(context, &job.optimized.0, target) {
                Ok(module) => check::back_end::explain(error, &module, &job.kernels, target),
                Err(_) => error,
            }
        })
    }
}

/// Reads bitcode or IR text, to compile it for one arch.
pub(crate) fn read<'ctx>(
    context: Context<'ctx>,
    bytes: &[u8],
    target: Target,
) -> Result<Module<'ctx>> {
    let features = workarounds::features(target);
    let machine = Machine::new(context, Vendor::of(target), &target.llvm_cpu(), &features)?;
    Module::parse(machine, bytes)
}
