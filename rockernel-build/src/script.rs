//! The build script's part: reads the settings, builds the bundle and tells cargo what it depends on.

use rockernel_code_object::{Bundle, Target};
use rockernel_settings::{self as settings, internal};
use rockernel_toolchain::{BUNDLE_FILE, archs};

use crate::error::{Error, Result};
use crate::package::Package;
use crate::rustc::Inputs;
use crate::{driver, prebuilt};

pub(crate) fn run() -> Result<()> {
    let package = Package::from_env()?;
    let inputs = write_bundle(&package)?;

    // Only now: after a failure cargo would show all these lines above the error.
    let path = package.out_dir.join(BUNDLE_FILE);
    println!("cargo::rustc-env={}={}", internal::BUNDLE, path.display());
    for file in &inputs.files {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    for variable in &inputs.variables {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    Ok(())
}

/// Writes the bundle to the package's OUT_DIR, and returns what it was made from.
pub(crate) fn write_bundle(package: &Package) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    inputs.files.insert(package.dir.join("Cargo.toml"));
    let path = package.out_dir.join(BUNDLE_FILE);
    std::fs::write(&path, bundle(package, &mut inputs)?).map_err(Error::io(&path))?;
    Ok(inputs)
}

fn bundle(package: &Package, inputs: &mut Inputs) -> Result<Vec<u8>> {
    // Cargo runs one script for `check` and for `build` and shares its output, so skipping hangs on a
    // tracked variable, and the bundle then says that it is empty.
    let skipped = [settings::SKIP_BUILD, "DOCS_RS"]
        .into_iter()
        .find(|name| inputs.setting(name).is_some_and(|value| value != "0"));
    if let Some(name) = skipped {
        return Ok(Bundle::skipped(&package.crate_name, &format!("{name} was set")).to_bytes()?);
    }

    let chosen = chosen_targets(package, inputs)?;
    // A crate that is being worked on is always built, since its path dependencies may have changed. A
    // published one has the default archs of its day, so it need only cover this machine.
    if inputs.setting(internal::LISTINGS).is_none() && package.is_packaged {
        let needed = chosen.clone().unwrap_or_else(|| local_targets(inputs));
        if let Some(bundle) = prebuilt::find(package, &needed, inputs) {
            return Ok(bundle);
        }
    }

    let targets = match chosen {
        Some(targets) => targets,
        None if package.is_release => archs::release(),
        None => local_targets(inputs),
    };
    let bundle = driver::build(package, &targets, inputs)?;
    prebuilt::record_origin(package, inputs)?;
    Ok(bundle)
}

fn chosen_targets(package: &Package, inputs: &mut Inputs) -> Result<Option<Vec<Target>>> {
    Ok(if let Some(list) = inputs.setting(settings::ARCHS) {
        Some(archs::parse([list.as_str()], settings::ARCHS)?)
    } else if let Some(names) = &package.archs {
        let origin = format!("[package.metadata.rockernel] archs of `{}`", package.name);
        Some(archs::parse(names.iter().map(String::as_str), &origin)?)
    } else {
        None
    })
}

fn local_targets(inputs: &mut Inputs) -> Vec<Target> {
    archs::dev(&inputs.setting(settings::DEVICE).unwrap_or_default())
}
