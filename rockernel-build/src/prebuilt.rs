//! Kernels that a published crate ships, so that its users need neither rust-src nor a rustc whose LLVM we know.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rockernel_code_object::{Bundle, Target};
use rockernel_device::abi;
use rockernel_toolchain::{BUNDLE_FILE, ORIGIN_FILE, PREBUILT_FOLDER};
use serde::{Deserialize, Serialize};
use toml::Value;

use crate::error::{Error, Result};
use crate::graph::{Closure, Compilation, Role};
use crate::outer::{Checks, OuterBuild};
use crate::package::{Package, read_toml};
use crate::rustc::Inputs;
use crate::{plan, sources};

/// What a bundle was built from. Published crates hold this, so every later release must read it.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Origin {
    features: BTreeSet<String>,
    /// The values of `--cfg`.
    cfgs: BTreeSet<String>,
    checks: Checks,
    /// The CRC-32 of each of the crate's own source files.
    sources: BTreeMap<PathBuf, u32>,
    /// The variables that the code reads while it is compiled, and that were unset.
    unset_variables: BTreeSet<String>,
    /// The CRC-32 of the values of those that were set.
    variables: BTreeMap<String, u32>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize, Serialize)]
struct Dependency {
    name: String,
    version: String,
    features: BTreeSet<String>,
    checks: Checks,
    /// The CRC-32 of its Rust files, by which a patched copy is told from the original.
    source: u32,
}

/// A shipped bundle that this build can run.
pub(crate) struct Shipped {
    pub bundle: Vec<u8>,
    /// Why a build from source would be better, if it would.
    pub drawback: Option<String>,
}

fn checksum(path: &Path) -> Option<u32> {
    Some(crc32fast::hash(&std::fs::read(path).ok()?))
}

fn checksum_of_package(dir: &Path) -> u32 {
    let sums = sources::files(dir)
        .into_iter()
        .filter_map(|file| checksum(&file));
    crc32fast::hash(&Vec::from_iter(sums.flat_map(u32::to_le_bytes)))
}

fn checksum_of_variable(name: &str) -> Option<u32> {
    Some(crc32fast::hash(std::env::var_os(name)?.as_encoded_bytes()))
}

/// Notes, beside the bundle that was just built, what it was built from.
pub(crate) fn record_origin(package: &Package, outer: &OuterBuild, inputs: &Inputs) -> Result<()> {
    let source = |file: &PathBuf| {
        let relative = file.strip_prefix(&package.dir).ok()?;
        // Packaging rewrites the first two, and leaves out hidden folders and any package below this one.
        let is_cargos = ["Cargo.toml", "Cargo.lock", ".cargo"]
            .iter()
            .any(|name| relative.starts_with(name));
        let mut folders = file.ancestors().take_while(|folder| *folder != package.dir);
        let is_foreign = folders.any(|folder| folder.join("Cargo.toml").exists());
        let is_own = !is_cargos && !is_foreign && relative.to_str().is_some();
        Some((relative.to_owned(), checksum(file).filter(|_| is_own)?))
    };
    let mut origin = Origin {
        features: package.features.iter().cloned().collect(),
        cfgs: outer.flags.cfgs.iter().cloned().collect(),
        sources: inputs.files.iter().filter_map(source).collect(),
        ..Origin::default()
    };
    for name in &inputs.read_by_code {
        match checksum_of_variable(name) {
            Some(sum) => drop(origin.variables.insert(name.clone(), sum)),
            None => drop(origin.unset_variables.insert(name.clone())),
        }
    }
    let mut compiled = BTreeMap::<&Role, &Compilation>::new();
    for closure in &inputs.closures {
        origin.checks = closure.root().checks;
        compiled.extend(closure.dependencies());
    }
    for (role, compiled) in compiled {
        origin.dependencies.push(Dependency {
            name: role.id.name().to_owned(),
            version: role.id.version().to_owned(),
            features: compiled.features.clone(),
            checks: compiled.checks,
            source: checksum_of_package(&compiled.dir),
        });
    }
    let path = package.out_dir.join(ORIGIN_FILE);
    let text = toml::to_string(&origin).map_err(std::io::Error::other);
    text.and_then(|text| std::fs::write(&path, text))
        .map_err(Error::io(&path))
}

/// The shipped bundle, if there is one and it has the code that a build would give for `needed`.
pub(crate) fn find(
    package: &Package,
    outer: &OuterBuild,
    needed: &[Target],
    inputs: &mut Inputs,
) -> Option<Shipped> {
    let folder = package.dir.join(PREBUILT_FOLDER);
    if !folder.exists() {
        return None;
    }
    let found = read(package, outer, needed, inputs);
    inputs.files.insert(folder);
    let name = &package.name;
    found
        .inspect_err(|reason| {
            println!(
                "cargo::warning=the prebuilt kernels of `{name}` {reason}, so they are built \
                 from source"
            )
        })
        .ok()
}

/// Why a bundle does not fit, as the rest of a sentence about its kernels.
type Unfit = String;

fn read(
    package: &Package,
    outer: &OuterBuild,
    needed: &[Target],
    inputs: &mut Inputs,
) -> std::result::Result<Shipped, Unfit> {
    let folder = package.dir.join(PREBUILT_FOLDER);
    let bytes = std::fs::read(folder.join(BUNDLE_FILE)).map_err(unreadable)?;
    let bundle = Bundle::parse(&bytes).map_err(unreadable)?;
    if bundle.abi_version != abi::VERSION {
        return Err(format!(
            "are for ABI version {}, and this rockernel has version {}",
            bundle.abi_version,
            abi::VERSION
        ));
    }
    let lacks = |target: &&Target| bundle.images.iter().all(|image| image.target != **target);
    if let Some(target) = needed.iter().find(lacks) {
        return Err(format!("have no code for {target}"));
    }

    let origin = std::fs::read_to_string(folder.join(ORIGIN_FILE)).map_err(unreadable)?;
    let origin: Origin = toml::from_str(&origin).map_err(unreadable)?;
    origin.check_sources(package, inputs)?;
    origin.check_versions(outer)?;
    origin.check_cfgs(package, outer)?;
    let mut drawback = origin.check_variables(inputs)?;
    if let Some(closure) = &outer.resolution.closure {
        origin.check_dependencies(package, closure, inputs)?;
        if !origin.has_checks_of(closure) {
            drawback = Some("lack this profile's overflow checks or debug assertions".to_owned());
        }
    }
    Ok(Shipped {
        bundle: bytes,
        drawback,
    })
}

fn unreadable(error: impl std::error::Error) -> Unfit {
    format!("cannot be read ({})", error.to_string().replace('\n', " "))
}

impl Origin {
    fn check_sources(
        &self,
        package: &Package,
        inputs: &mut Inputs,
    ) -> std::result::Result<(), Unfit> {
        // Every kernel crate has a source file and depends on rockernel.
        if self.sources.is_empty() || self.dependencies.is_empty() {
            return Err(format!("have an {ORIGIN_FILE} that is cut short"));
        }
        if !self.features.iter().eq(&package.features) {
            return Err(format!(
                "have the features {:?}",
                Vec::from_iter(&self.features)
            ));
        }
        for (file, sum) in &self.sources {
            let path = package.dir.join(file);
            if checksum(&path) != Some(*sum) {
                return Err(format!(
                    "are older than {} (`cargo rockernel build-kernels --ship` renews them)",
                    file.display()
                ));
            }
            inputs.files.insert(path);
        }
        Ok(())
    }

    /// The lock file also lists the dependencies that only the GPU has.
    fn check_versions(&self, outer: &OuterBuild) -> std::result::Result<(), Unfit> {
        let Some(lock) = outer
            .resolution
            .lock
            .as_ref()
            .and_then(|lock| read_toml(lock).ok())
        else {
            return Ok(());
        };
        let locked = lock.get("package").and_then(Value::as_array);
        for Dependency { name, version, .. } in &self.dependencies {
            let is_same = |package: &Value| {
                let field = |key| package.get(key).and_then(Value::as_str);
                field("name") == Some(name) && field("version") == Some(version)
            };
            if !locked.into_iter().flatten().any(is_same) {
                return Err(format!(
                    "were built with {name} {version}, which this build lacks"
                ));
            }
        }
        Ok(())
    }

    /// A cfg that none of the code names, such as one for another part of the application, makes no difference.
    fn check_cfgs(&self, package: &Package, outer: &OuterBuild) -> std::result::Result<(), Unfit> {
        let closure = outer.resolution.closure.iter();
        let packages = closure.flat_map(Closure::dependencies);
        let theirs = packages.filter(|(role, _)| self.named(role).next().is_some());
        let mut folders = Vec::from_iter(theirs.map(|(_, compiled)| &compiled.dir));
        folders.push(&package.dir);
        let own = BTreeSet::from_iter(outer.flags.cfgs.iter().cloned());
        for cfg in own.symmetric_difference(&self.cfgs) {
            let name = cfg.split('=').next().unwrap_or_default().trim();
            let is_named = |code: &str| {
                ["(", ","]
                    .iter()
                    .any(|sign| code.contains(&format!("{sign}{name}")))
            };
            if folders
                .iter()
                .any(|dir| sources::find(dir, is_named).is_some())
            {
                return Err(format!("differ from this build in `--cfg {cfg}`"));
            }
        }
        Ok(())
    }

    /// The crate may not compile without a variable that its author had set. So that is only a drawback.
    fn check_variables(&self, inputs: &mut Inputs) -> std::result::Result<Option<String>, Unfit> {
        let mut drawback = None;
        for name in self.variables.keys().chain(&self.unset_variables) {
            inputs.variables.insert(name.clone());
            match (checksum_of_variable(name), self.variables.get(name)) {
                (None, Some(_)) => drawback = Some(format!("were built with {name} set")),
                (now, then) if now.as_ref() != then => {
                    return Err(format!("were built with another value of {name}"));
                }
                _ => {}
            }
        }
        Ok(drawback)
    }

    fn check_dependencies(
        &self,
        package: &Package,
        host: &Closure,
        inputs: &mut Inputs,
    ) -> std::result::Result<(), Unfit> {
        for (role, compiled) in host.dependencies() {
            let name = role.id.name();
            let mut same = Vec::from_iter(self.named(role));
            // A package that the bundle lacks is one that only the host needs.
            let Some(other) = same.first().map(|shipped| &shipped.version) else {
                continue;
            };
            same.retain(|shipped| shipped.version == role.id.version());
            let is_other_too = |each: &Role| each.id.name() == name && each.id.version() == other;
            let Some(shipped) = same.first() else {
                if host.packages.keys().any(is_other_too) {
                    continue;
                }
                return Err(format!(
                    "were built with {name} {other}, not {}",
                    role.id.version()
                ));
            };
            if role.id.is_ours() {
                continue;
            }
            let is_new = |feature: &&String| {
                same.iter()
                    .all(|shipped| !shipped.features.contains(*feature))
                    && !plan::suggests_std(feature)
                    && !package
                        .settings
                        .host_only
                        .contains(&format!("{name}/{feature}"))
            };
            if let Some(feature) = compiled.features.iter().find(is_new) {
                return Err(format!("were built without the feature `{name}/{feature}`"));
            }
            if role.id.path().is_some() {
                inputs.files.extend(sources::files(&compiled.dir));
            }
            let can_differ = role.id.path().is_some() || role.id.source().starts_with("git+");
            if can_differ && checksum_of_package(&compiled.dir) != shipped.source {
                return Err(format!("were built with other source of `{name}`"));
            }
        }
        Ok(())
    }

    fn has_checks_of(&self, host: &Closure) -> bool {
        let mut on_gpu = host.dependencies().filter(|(role, _)| !role.is_build_time);
        self.checks == host.root().checks
            && on_gpu.all(|(role, compiled)| {
                self.named(role)
                    .all(|shipped| shipped.checks == compiled.checks)
            })
    }

    /// The bundle's dependencies that have this one's name.
    fn named(&self, role: &Role) -> impl Iterator<Item = &Dependency> {
        let all = self.dependencies.iter();
        all.filter(|shipped| shipped.name == role.id.name())
    }
}
