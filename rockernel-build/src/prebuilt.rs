//! Kernels that a published crate ships, so that its users need neither rust-src nor a rustc whose LLVM we know.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rockernel_code_object::{Bundle, Target};
use rockernel_device::abi;
use rockernel_toolchain::{BUNDLE_FILE, ORIGIN_FILE, PREBUILT_FOLDER};
use serde::{Deserialize, Serialize};
use toml::Value;

use crate::error::{Error, Result};
use crate::features::{HostFeatures, qualified};
use crate::graph::{Closure, Compilation, Role, is_registry};
use crate::outer::{Checks, OuterBuild};
use crate::package::{Package, read_toml};
use crate::rustc::Inputs;
use crate::sources;

/// The last line of an origin's file. Without it, one that is cut short would read as one with fewer dependencies.
const END: &str = "# The end.";

/// What a bundle was built from.
#[derive(Default, Deserialize, Serialize)]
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
    /// The CRC-32 of its files, by which a patched copy is told from the original.
    source: u32,
}

/// A shipped bundle that this build can run.
pub(crate) struct Shipped {
    pub bundle: Vec<u8>,
    /// Whether this build's profile has other checks.
    lacks_checks: bool,
    /// The variables that were set for it, and are not now.
    unset_variables: Vec<String>,
}

impl Shipped {
    /// Whether a build from source would give the same.
    pub(crate) fn is_exact(&self) -> bool {
        !self.lacks_checks && self.unset_variables.is_empty()
    }

    /// The bundle, after a build from source has failed, unless it would compute something else than the host.
    pub(crate) fn in_place_of(
        self,
        error: Error,
        package: &Package,
        inputs: &mut Inputs,
    ) -> Result<Vec<u8>> {
        let complaint = error.to_string();
        // If the GPU's code does not compile without a variable and the host's does, only the GPU's reads it.
        let mut unset = self.unset_variables.iter();
        if let Some(name) =
            unset.find(|name| !complaint.contains(&format!("variable `{name}` not defined")))
        {
            return Err(Error::VariableDiffers {
                package: package.name.clone(),
                variable: name.clone(),
                error: Box::new(error),
            });
        }
        let drawback = if self.lacks_checks {
            "lack this profile's overflow checks or debug assertions".to_owned()
        } else {
            format!("were built with {} set", self.unset_variables.join(" and "))
        };
        inputs.warn(format!(
            "the prebuilt kernels of `{}` {drawback}, but are used since a build from source fails: {}",
            package.name,
            Vec::from_iter(complaint.lines().take(3)).join(" ")
        ));
        Ok(self.bundle)
    }
}

fn checksum(path: &Path) -> Option<u32> {
    Some(crc32fast::hash(&std::fs::read(path).ok()?))
}

/// The files of a dependency that are the same in a packaged copy.
fn files_of_package(dir: &Path) -> Vec<PathBuf> {
    let mut files = sources::files(dir);
    files.retain(|file| file.file_prefix().is_none_or(|name| name != "Cargo"));
    files
}

fn checksum_of_package(dir: &Path) -> u32 {
    let sums = files_of_package(dir)
        .into_iter()
        .filter_map(|file| checksum(&file));
    crc32fast::hash(&Vec::from_iter(sums.flat_map(u32::to_le_bytes)))
}

/// A file's path within the kernel crate and its checksum, if a packaged copy of the crate has the same file.
fn own_source(package: &Package, file: &Path) -> Option<(PathBuf, u32)> {
    let relative = file.strip_prefix(&package.dir).ok()?;
    // Packaging rewrites the first two, and leaves out hidden folders and any package below this one.
    let is_cargos = ["Cargo.toml", "Cargo.lock", ".cargo"]
        .iter()
        .any(|name| relative.starts_with(name));
    let mut folders = file.ancestors().take_while(|folder| *folder != package.dir);
    let is_foreign = folders.any(|folder| folder.join("Cargo.toml").exists());
    if is_cargos || is_foreign || relative.to_str().is_none() {
        return None;
    }
    Some((relative.to_owned(), checksum(file)?))
}

fn checksum_of_variable(name: &str) -> Option<u32> {
    Some(crc32fast::hash(std::env::var_os(name)?.as_encoded_bytes()))
}

/// Notes, beside the bundle that was just built, what it was built from.
pub(crate) fn record_origin(package: &Package, outer: &OuterBuild, inputs: &Inputs) -> Result<()> {
    let mut origin = Origin {
        features: package.features.iter().cloned().collect(),
        cfgs: outer.flags.cfgs.iter().cloned().collect(),
        sources: inputs
            .files
            .iter()
            .filter_map(|file| own_source(package, file))
            .collect(),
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
    text.and_then(|text| std::fs::write(&path, format!("{text}\n{END}\n")))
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
            inputs.warn(format!(
                "the prebuilt kernels of `{name}` {reason}, so they are built from source"
            ));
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
    let archs = Vec::from_iter(bundle.images.iter().map(|image| image.target));
    if let Some(target) = needed.iter().find(|target| !archs.contains(target)) {
        return Err(format!("have no code for {target}"));
    }

    let origin = std::fs::read_to_string(folder.join(ORIGIN_FILE)).map_err(unreadable)?;
    if !origin.trim_end().ends_with(END) {
        return Err(format!("have an {ORIGIN_FILE} that is cut short"));
    }
    let origin: Origin = toml::from_str(&origin).map_err(unreadable)?;
    origin.check_sources(package, inputs)?;
    origin.check_versions(outer)?;
    origin.check_cfgs(package, outer)?;
    let host = outer.resolution.closure.as_ref();
    if let Some(host) = host {
        origin.check_dependencies(host, &HostFeatures::new(package, outer), inputs)?;
    }
    Ok(Shipped {
        unset_variables: origin.check_variables(inputs)?,
        lacks_checks: host.is_some_and(|host| !origin.has_checks_of(host)),
        bundle: bytes,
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

    /// The lock file also lists the dependencies that only the GPU has. Their files may not be on this machine, so they
    /// are known to be the same only if they come from a registry.
    fn check_versions(&self, outer: &OuterBuild) -> std::result::Result<(), Unfit> {
        let Some(Ok(lock)) = outer.resolution.lock.as_deref().map(read_toml) else {
            return Ok(());
        };
        for Dependency { name, version, .. } in &self.dependencies {
            let locked = lock.get("package").and_then(Value::as_array);
            let mut entries = Vec::from_iter(locked.into_iter().flatten());
            entries
                .retain(|entry| field(entry, "name") == name && field(entry, "version") == version);
            if entries.is_empty() {
                return Err(format!(
                    "were built with {name} {version}, which this build lacks"
                ));
            }
            let is_only_on_gpu = outer.resolution.closure.as_ref().is_some_and(|host| {
                host.packages
                    .keys()
                    .all(|role| role.id.name() != name || role.id.version() != version)
            });
            if is_only_on_gpu
                && !entries
                    .iter()
                    .all(|entry| is_registry(field(entry, "source")))
            {
                return Err(format!("may have been built with other source of `{name}`"));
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
            let variable = format!("CARGO_CFG_{}", name.to_uppercase());
            let mut files = folders.iter().flat_map(|dir| sources::rust_files(dir));
            if files
                .any(|file| sources::has_word(&file, name) || sources::has_word(&file, &variable))
            {
                return Err(format!("differ from this build in `--cfg {cfg}`"));
            }
        }
        Ok(())
    }

    /// Gives those that were set and are not now. The crate may not compile without them.
    fn check_variables(&self, inputs: &mut Inputs) -> std::result::Result<Vec<String>, Unfit> {
        let mut unset = Vec::new();
        for name in self.variables.keys().chain(&self.unset_variables) {
            inputs.variables.insert(name.clone());
            match (checksum_of_variable(name), self.variables.get(name)) {
                (None, Some(_)) => unset.push(name.clone()),
                (now, then) if now.as_ref() != then => {
                    return Err(format!("were built with another value of {name}"));
                }
                _ => {}
            }
        }
        Ok(unset)
    }

    fn check_dependencies(
        &self,
        host: &Closure,
        features: &HostFeatures,
        inputs: &mut Inputs,
    ) -> std::result::Result<(), Unfit> {
        for (role, compilation) in host.dependencies() {
            let name = role.id.name();
            let mut same = Vec::from_iter(self.named(role));
            // A package that the bundle lacks is one that only the host needs.
            let Some(other) = same.first().map(|shipped| &shipped.version) else {
                continue;
            };
            same.retain(|shipped| shipped.version == role.id.version());
            let Some(shipped) = same.first() else {
                if host
                    .packages
                    .keys()
                    .any(|each| each.id.name() == name && each.id.version() == other)
                {
                    continue;
                }
                return Err(format!(
                    "were built with {name} {other}, not {}",
                    role.id.version()
                ));
            };
            let had = BTreeSet::from_iter(same.iter().flat_map(|each| each.features.clone()));
            if let Some(feature) = lacking_feature(role, compilation, &had, features) {
                return Err(format!("were built without the feature `{feature}`"));
            }
            if role.id.path().is_some() {
                inputs.files.extend(files_of_package(&compilation.dir));
            }
            if !role.id.is_from_registry()
                && checksum_of_package(&compilation.dir) != shipped.source
            {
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

/// A feature that the host has beyond those that a bundle `had`, and that a build from source would pass on or refuse.
fn lacking_feature(
    role: &Role,
    host: &Compilation,
    had: &BTreeSet<String>,
    features: &HostFeatures,
) -> Option<String> {
    if role.id.is_ours() {
        return None;
    }
    host.features.difference(had).find_map(|name| {
        let feature = qualified(&role.id, name);
        // What `default` turns on is judged on its own.
        let stays_off = name == "default" || features.needs_std(&feature);
        let is_harmless = features.is_host_only(&feature)
            || (stays_off
                && features
                    .file_that_differs(&role.id, name, host, had)
                    .is_none());
        (!is_harmless).then_some(feature)
    })
}

/// A string in a lock file's entry, or nothing.
fn field<'a>(entry: &'a Value, key: &str) -> &'a str {
    entry.get(key).and_then(Value::as_str).unwrap_or_default()
}
