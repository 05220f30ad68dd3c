//! Works out the inner build that compiles for the GPU what the host compiles.
//!
//! That takes several runs of cargo, so the plan is kept until the host's build or a manifest changes.

mod manifest;
mod planner;
mod trials;

use std::collections::BTreeSet;
use std::path::PathBuf;

use planner::Planner;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Slot};
use crate::error::{Error, Result};
use crate::graph::Closure;
use crate::outer::OuterBuild;
use crate::package::Package;
use crate::rustc::{InnerCargo, Inputs, Project, Rlibs};

#[derive(Deserialize, Serialize)]
pub(crate) struct Plan {
    pub project: Project,
    /// What the GPU compiles.
    pub closure: Closure,
    /// The features of the user's dependencies that are on only because the host has them.
    admitted: Vec<String>,
    /// The project without those, if that compiled.
    bare: Option<Project>,
    warnings: Vec<String>,
    /// The files that it depends on, other than those of the host's build.
    files: BTreeSet<PathBuf>,
}

impl Plan {
    /// Compiles the kernel crate to bitcode, under the last plan if that still holds.
    pub(crate) fn build(
        package: &Package,
        outer: &OuterBuild,
        inner: &InnerCargo<'_>,
        inputs: &mut Inputs,
    ) -> Result<(Self, Rlibs)> {
        let slot = slot(package, outer, inner)?;
        if let Some(plan) = slot.get_if_current::<Self>() {
            match plan.follow(inner, inputs) {
                Err(_) if plan.may_have_a_bad_feature(inner)? => {}
                result => return Ok((plan, result?)),
            }
        }
        let plan = Planner::new(package, outer, inner)?.plan()?;
        slot.put_with_files(&plan, plan.files.iter().chain(&outer.resolution.files))?;
        let rlibs = plan
            .follow(inner, inputs)
            .map_err(|error| plan.explain(error))?;
        Ok((plan, rlibs))
    }

    fn follow(&self, inner: &InnerCargo<'_>, inputs: &mut Inputs) -> Result<Rlibs> {
        inputs.warnings.extend(self.warnings.iter().cloned());
        inputs.watch_existing(&self.files);
        inner.build(&self.project, inputs)
    }

    /// After a failure: whether an edit may have made one of the admitted features need `std`. Trying them all again
    /// would only delay the report of an ordinary error.
    fn may_have_a_bad_feature(&self, inner: &InnerCargo<'_>) -> Result<bool> {
        Ok(match &self.bare {
            _ if self.admitted.is_empty() => false,
            Some(bare) => inner.check(bare)?.error.is_none(),
            None => true,
        })
    }

    /// Names the admitted features in an error that their trials could not show, such as an undefined function.
    pub(crate) fn explain(&self, error: Error) -> Error {
        if self.admitted.is_empty() {
            return error;
        }
        Error::WithFeatures {
            error: Box::new(error),
            features: self.admitted.join(", "),
        }
    }
}

/// Commands for which the host compiles the same packages share a plan, from whichever folder they are run.
fn slot(package: &Package, outer: &OuterBuild, inner: &InnerCargo<'_>) -> Result<Slot> {
    let resolution = &outer.resolution;
    let question = (
        package.id(),
        &resolution.root,
        &resolution.profile,
        &outer.flags,
    );
    let name = format!(
        "{}-{}-{:016x}",
        package.name,
        inner.vendor().triple(),
        cache::digest((question, resolution.closure.as_ref().map(variant)))
    );
    let folder = inner.folder().join("plans");
    std::fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    let key = (
        &resolution.closure,
        &resolution.lock,
        outer.cargo.configuration(),
    );
    Ok(Slot::new(folder.join(name), key))
}

/// Stands for the features and checks of a build. It leaves out versions, so that an update replaces old results.
pub(crate) fn variant(closure: &Closure) -> u64 {
    let packages = closure.packages.iter();
    let settings = packages.map(|(role, each)| (role.id.name(), &each.features, each.checks));
    cache::digest(Vec::from_iter(settings))
}
