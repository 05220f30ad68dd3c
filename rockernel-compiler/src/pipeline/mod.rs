//! Runs the passes that [`table`] lists.

mod table;

use std::sync::LazyLock;

use rockernel_code_object::{StaticEntry, Target};
use table::PASSES;

use crate::error::{Error, Result};
use crate::kernel::Kernel;
use crate::listing::checks::Checks;
use crate::llvm::Module;
use crate::optimize::fast_entry::{Candidate, Finished};
use crate::workarounds::Workaround;
use crate::{Bitcode, Crates, Options, Part, Vendor};

/// A module on its way through the passes, and what they have found out about it.
pub(crate) struct Job<'a, 'ctx> {
    pub module: Module<'ctx>,
    /// What the module is made of. An arch's passes need none of it.
    pub crates: &'a Crates,
    pub line_tables: bool,
    /// Whether to leave out the passes that are only for a part on which the back end has given up.
    pub is_first_attempt: bool,
    /// Those of the kernel crate's source files.
    pub checksums: Vec<String>,
    pub kernels: Vec<Kernel>,
    pub statics: Vec<StaticEntry>,
    /// The copies of kernels that may become fast entries, and those that have.
    pub candidates: Vec<Candidate>,
    pub fast_entries: Vec<Finished>,
    /// The result of a vendor's passes.
    pub parts: Vec<Part>,
    /// The result of an arch's passes, from before those that drop or change its line tables.
    pub optimized: Bitcode,
    /// The checks that remain in that.
    pub checks: Checks,
}

impl<'a, 'ctx> Job<'a, 'ctx> {
    pub(crate) fn new(module: Module<'ctx>, crates: &'a Crates) -> Self {
        Self {
            module,
            crates,
            line_tables: crates.line_tables,
            is_first_attempt: false,
            checksums: Vec::new(),
            kernels: Vec::new(),
            statics: Vec::new(),
            candidates: Vec::new(),
            fast_entries: Vec::new(),
            parts: Vec::new(),
            optimized: Bitcode::default(),
            checks: Checks::new(),
        }
    }

    /// `module` is that of the part.
    pub(crate) fn for_part(module: Module<'ctx>, part: &Part) -> Self {
        static NO_CRATES: LazyLock<Crates> = LazyLock::new(Crates::default);
        Self {
            line_tables: part.line_tables,
            is_first_attempt: !part.has_failed,
            kernels: part.kernels.clone(),
            fast_entries: part.fast_entries.clone(),
            ..Self::new(module, &NO_CRATES)
        }
    }
}

/// One row of the table.
struct Pass {
    name: &'static str,
    /// The one vendor that needs it, if only one does.
    vendor: Option<Vendor>,
    /// The fault that it is there for, if it is a workaround.
    workaround: Option<Workaround>,
    run: Run,
}

enum Run {
    /// It runs once for all of a vendor's archs.
    Vendor(fn(&mut Job<'_, '_>) -> Result<()>),
    Arch(fn(&mut Job<'_, '_>, Target) -> Result<()>),
}

/// Which of the passes run.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Vendor,
    Arch(Target),
}

/// The passes before this one may see the invalid calls of intrinsics that it explains.
const FIRST_VERIFIED: &str = "check-intrinsics";

/// The names of all passes, in their order.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|pass| pass.name)
}

/// Runs the passes of a stage. `label` starts the names of the files that the options ask for.
pub(crate) fn run(
    job: &mut Job<'_, '_>,
    stage: Stage,
    options: &Options,
    label: &str,
) -> Result<()> {
    let mut should_be_valid = false;
    for pass in PASSES {
        should_be_valid |= pass.name == FIRST_VERIFIED;
        let is_skipped = options.skipped_passes.iter().any(|name| name == pass.name);
        let is_on = !is_skipped && pass.is_on(job.module.vendor);
        match (&pass.run, stage) {
            (Run::Vendor(run), Stage::Vendor) if is_on => run(job)?,
            (Run::Arch(run), Stage::Arch(target)) if is_on => run(job, target)?,
            (Run::Vendor(_), Stage::Vendor) | (Run::Arch(_), Stage::Arch(_)) => {}
            _ => continue,
        }
        if options.print_after.iter().any(|name| name == pass.name) {
            print(&job.module, options, &format!("{label}.{}.ll", pass.name))?;
        }
        if options.verify_each && should_be_valid && is_on {
            verify(&job.module, &format!("the pass `{}`", pass.name))?;
        }
    }
    Ok(())
}

/// Runs the pass of this name whether it is on or not, and verifies the IR after it.
pub(crate) fn run_one(job: &mut Job<'_, '_>, name: &str, target: Target) -> Result<()> {
    match find(name).map(|pass| &pass.run) {
        Some(Run::Vendor(run)) => run(job)?,
        Some(Run::Arch(run)) => run(job, target)?,
        None => return Err(Error::internal("looking for a pass")(name)),
    }
    verify(&job.module, &format!("the pass `{name}`"))
}

/// Whether a build for this vendor runs the pass of this name.
pub(crate) fn is_on(name: &str, vendor: Vendor) -> bool {
    find(name).is_some_and(|pass| pass.is_on(vendor))
}

/// Whether the pass of this name runs once for all of a vendor's archs.
pub(crate) fn serves_all_archs(name: &str) -> bool {
    find(name).is_some_and(|pass| matches!(pass.run, Run::Vendor(_)))
}

fn find(name: &str) -> Option<&'static Pass> {
    PASSES.iter().find(|pass| pass.name == name)
}

impl Pass {
    fn is_on(&self, vendor: Vendor) -> bool {
        self.vendor.is_none_or(|only| only == vendor)
            && self.workaround.is_none_or(Workaround::is_on)
    }
}

/// `culprit` is what has changed the module since it was last known to be valid.
fn verify(module: &Module<'_>, culprit: &str) -> Result<()> {
    match module.faults() {
        Some(faults) => Err(Error::internal(&format!("checking the IR after {culprit}"))(faults)),
        None => Ok(()),
    }
}

fn print(module: &Module<'_>, options: &Options, name: &str) -> Result<()> {
    let path = options.print_folder.join(name);
    std::fs::create_dir_all(&options.print_folder)
        .and_then(|()| std::fs::write(&path, module.print()))
        .map_err(Error::system(&format!("write {}", path.display())))
}
