//! Runs single passes, or the back end alone, on IR text. The tests of passes and of workarounds are built on this.

use std::fmt::Write;

use rockernel_code_object::{KernelEntry, Target};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::kernel::Kernel;
use crate::llvm::{self, Context, Machine, Module};
use crate::options::check_names;
use crate::pipeline::{self, Job};
use crate::{Bitcode, Compiler, Crate, Crates, Vendor, compiler, pass_names, workarounds};

/// A small module, and the passes to run on it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Case {
    /// The module as text. It gets the triple and the data layout of the target.
    pub ir: String,
    /// The arch. A pass that serves all archs sees only its vendor.
    pub target: Target,
    /// The names of the passes, in the order in which they run.
    pub passes: Vec<String>,
    /// The kernels, as if their records had been read, each with the bits of `KernelRecord::options`.
    pub kernels: Vec<(KernelEntry, u32)>,
    /// The crates around the module. Their own modules may be text too.
    pub crates: Crates,
}

impl Compiler {
    /// Runs each of the case's passes, even a workaround that is off, and verifies the IR after each.
    ///
    /// The result is the IR, after comments with all else that the passes have changed.
    ///
    /// # Errors
    ///
    /// If the IR is invalid, or a pass fails.
    pub fn run_passes(&self, case: &Case) -> Result<String> {
        llvm::with_context(|context| {
            let module = case.read(context)?;
            let crates = with_bitcode(&module, &case.crates)?;
            let mut job = case.job(module, &crates)?;
            for name in &case.passes {
                pipeline::run_one(&mut job, name, case.target)?;
            }
            describe(case, &job)
        })
    }

    /// Runs those of the case's passes that are on, and gives the back end's assembly with its comments.
    ///
    /// # Errors
    ///
    /// If the IR is invalid, or a pass or the back end fails.
    pub fn assembly_of(&self, case: &Case) -> Result<String> {
        let assembly = self.generate_case(case, |module| module.emit_commented_assembly())?;
        workarounds::mend_assembly(&assembly, case.target)
    }

    /// The same, but gives an object file for AMD.
    ///
    /// # Errors
    ///
    /// If the IR is invalid, or a pass or the back end fails.
    pub fn code_of(&self, case: &Case) -> Result<Vec<u8>> {
        self.generate_case(case, |module| workarounds::emit(module, case.target))
    }

    fn generate_case<T>(
        &self,
        case: &Case,
        generate: impl Fn(&Module<'_>) -> Result<T>,
    ) -> Result<T> {
        let compile = |context: Context<'_>| {
            let mut job = case.job(case.read(context)?, &case.crates)?;
            for name in &case.passes {
                if pipeline::is_on(name, job.module.vendor) {
                    pipeline::run_one(&mut job, name, case.target)?;
                }
            }
            Ok(job.module.bitcode())
        };
        let ready = llvm::with_context(compile)?;
        let object =
            llvm::with_context(|context| compiler::read(context, &ready, case.target)?.emit())?;
        workarounds::remedy::check(&object, case.target, &self.remedies, |option| {
            llvm::with_context_and_option(option, |context| {
                compiler::read(context, &ready, case.target)?.emit_assembly()
            })
        })?;
        let assembly = || {
            llvm::with_context(|context| {
                compiler::read(context, &ready, case.target)?.emit_commented_assembly()
            })
        };
        let finish =
            |context: Context<'_>| generate(&compiler::read(context, &ready, case.target)?);
        match workarounds::spill_lanes::may_be_wrong(&object, case.target, assembly)? {
            true => llvm::with_context_and_option(workarounds::spill_lanes::TO_MEMORY, finish),
            false => llvm::with_context(finish),
        }
    }
}

impl Case {
    /// The module, for the machine that the first pass gets in a whole build.
    fn read<'ctx>(&self, context: Context<'ctx>) -> Result<Module<'ctx>> {
        let machine = Machine::baseline(context, Vendor::of(self.target))?;
        // The parser needs the data layout, to know the address space of the stack and what is aligned how.
        let empty = Module::parse(machine, b"")?;
        let text = with_target(&empty, self.ir.as_bytes());
        match self.passes.first() {
            Some(name) if pipeline::serves_all_archs(name) => empty.parse_another(&text),
            _ => compiler::read(context, &text, self.target),
        }
    }

    fn job<'a, 'ctx>(&self, module: Module<'ctx>, crates: &'a Crates) -> Result<Job<'a, 'ctx>> {
        check_names("pass", &self.passes, &Vec::from_iter(pass_names()))?;
        let mut job = Job::new(module, crates);
        job.kernels = Vec::from_iter(self.kernels.iter().map(|(listing, options)| Kernel {
            listing: listing.clone(),
            options: *options,
            shared_bytes: 0,
        }));
        Ok(job)
    }
}

/// IR text, after the triple and the data layout of a module's machine.
fn with_target(like: &Module<'_>, text: &[u8]) -> Vec<u8> {
    like.take_target_from_machine();
    let printed = like.print();
    let head = printed.lines().filter(|line| line.starts_with("target "));
    [String::from_iter(head).as_bytes(), text].concat()
}

/// The same crates as bitcode, which is the only form that can be read lazily.
fn with_bitcode(module: &Module<'_>, crates: &Crates) -> Result<Crates> {
    let mut crates = crates.clone();
    for Crate { modules, .. } in crates.dependencies.iter_mut().chain(&mut crates.standard) {
        for Bitcode(bytes) in modules {
            *bytes = module.parse_another(&with_target(module, bytes))?.bitcode();
        }
    }
    Ok(crates)
}

fn describe(case: &Case, job: &Job<'_, '_>) -> Result<String> {
    let mut text = String::new();
    for kernel in &job.kernels {
        let is_as_given = case
            .kernels
            .iter()
            .any(|(given, _)| *given == kernel.listing);
        if !is_as_given || kernel.shared_bytes != 0 {
            _ = writeln!(text, "; {kernel:?}");
        }
    }
    for global in &job.statics {
        _ = writeln!(text, "; {global:?}");
    }
    for candidate in &job.candidates {
        text += &candidate.describe();
    }
    for entry in &job.fast_entries {
        text += &entry.describe();
    }
    for (index, part) in job.parts.iter().enumerate() {
        _ = writeln!(text, "\n; Part {index}");
        text += &job.module.parse_another(&part.bitcode.0)?.print();
    }
    if job.parts.is_empty() {
        text += &job.module.print();
    }
    Ok(text)
}
