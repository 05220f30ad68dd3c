//! The build script's part: reads the settings, builds the bundle and tells cargo what it depends on.

use std::path::{Path, PathBuf};

use rockernel_code_object::{Bundle, Target};
use rockernel_settings::{self as settings, internal};
use rockernel_toolchain::{BUNDLE_FILE, archs};

use crate::error::{Error, Result};
use crate::outer::{Caller, OuterBuild, Process};
use crate::package::Package;
use crate::rustc::Inputs;
use crate::{driver, prebuilt, recheck};

pub(crate) fn run() -> Result<()> {
    let package = Package::from_env()?;
    let cargo = Process::find(&package.out_dir);
    let id = cargo.as_ref().map(Process::id);
    let inputs = write_bundle(&package, &Caller::Cargo(cargo))?;

    // Only now: after a failure cargo would show all these lines above the error.
    recheck::offer(&package, id, &inputs)?;
    let path = package.out_dir.join(BUNDLE_FILE);
    println!("cargo::rustc-env={}={}", internal::BUNDLE, path.display());
    // A copy of the project, with its target directory, must watch its own files and not the original's.
    let root = inputs.workspace.as_deref();
    let way_up = root.and_then(|root| way_up(&package.dir, root));
    for file in &inputs.files {
        let within = root.and_then(|root| file.strip_prefix(root).ok());
        let relative = way_up.as_ref().zip(within).map(|(up, down)| up.join(down));
        let file = relative.as_ref().unwrap_or(file);
        println!("cargo::rerun-if-changed={}", file.display());
    }
    for variable in &inputs.variables {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    Ok(())
}

/// The relative path from a folder to one above it, unless a symbolic link is in the way.
fn way_up(folder: &Path, root: &Path) -> Option<PathBuf> {
    let levels = folder.strip_prefix(root).ok()?.components();
    let way = PathBuf::from_iter(levels.map(|_| ".."));
    (folder.join(&way).canonicalize().ok()? == root.canonicalize().ok()?).then_some(way)
}

/// Writes the bundle to the package's OUT_DIR, and returns what it was made from.
pub(crate) fn write_bundle(package: &Package, caller: &Caller) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    let bundle = bundle(package, caller, &mut inputs);
    for warning in &inputs.warnings {
        println!("cargo::warning={warning}");
    }
    let path = package.out_dir.join(BUNDLE_FILE);
    std::fs::write(&path, bundle?).map_err(Error::io(&path))?;
    Ok(inputs)
}

pub(crate) fn bundle(package: &Package, caller: &Caller, inputs: &mut Inputs) -> Result<Vec<u8>> {
    inputs.files.insert(package.dir.join("Cargo.toml"));
    // Cargo runs one script for `check` and for `build` and shares its output, so skipping hangs on a
    // tracked variable, and the bundle then says that it is empty.
    let skipped = [settings::SKIP_BUILD, "DOCS_RS"]
        .into_iter()
        .find(|name| inputs.setting(name).is_some_and(|value| value != "0"));
    if let Some(name) = skipped {
        return Ok(Bundle::skipped(&package.crate_name, &format!("{name} was set")).to_bytes()?);
    }

    let chosen = chosen_targets(package, inputs)?;
    let outer = OuterBuild::find(package, caller, inputs)?;
    inputs.workspace = Some(outer.root(package).to_owned());
    inputs
        .warnings
        .extend(package.ignored_settings(outer.root(package)));

    // A crate that is being worked on is always built, since its path dependencies may have changed. A
    // published one has the default archs of its day, so it need only cover this machine.
    let mut shipped = None;
    if inputs.setting(internal::LISTINGS).is_none() && package.is_packaged {
        let needed = chosen.clone().unwrap_or_else(|| local_targets(inputs));
        shipped = prebuilt::find(package, &outer, &needed, inputs);
    }
    if let Some(shipped) = shipped.take_if(|shipped| shipped.is_exact()) {
        return Ok(shipped.bundle);
    }

    let targets = match chosen {
        Some(targets) => targets,
        None if package.is_release => archs::release(),
        None => local_targets(inputs),
    };
    match (driver::build(package, &outer, &targets, inputs), shipped) {
        (Ok(bundle), _) => {
            if matches!(caller, Caller::Tool(_)) {
                prebuilt::record_origin(package, &outer, inputs)?;
            }
            Ok(bundle)
        }
        (Err(error), Some(shipped)) => shipped.in_place_of(error, package, inputs),
        (Err(error), None) => Err(error),
    }
}

fn chosen_targets(package: &Package, inputs: &mut Inputs) -> Result<Option<Vec<Target>>> {
    Ok(if let Some(list) = inputs.setting(settings::ARCHS) {
        Some(archs::parse([list.as_str()], settings::ARCHS)?)
    } else if let Some(names) = &package.settings.archs {
        let origin = format!("[package.metadata.rockernel] archs of `{}`", package.name);
        Some(archs::parse(names.iter().map(String::as_str), &origin)?)
    } else {
        None
    })
}

fn local_targets(inputs: &mut Inputs) -> Vec<Target> {
    archs::dev(&inputs.setting(settings::DEVICE).unwrap_or_default())
}
