//! Which targets a crate's kernels are built for.

use std::path::Path;

use rockernel_code_object::{Arch, Target};

use crate::{Error, Result};

pub use rockernel_code_object::EMULATED;

/// The driver compiles PTX for any later GPU. sm_80 adds native bf16 and more matrix instructions.
const PTX: [Target; 2] = [Target::Nvidia(70), Target::Nvidia(80)];

/// Reads names such as `gfx942:xnack-`, each of which may be a list with commas, spaces or, as in
/// CMake, semicolons. `origin` says in errors where they come from.
///
/// # Errors
///
/// If a name is no target, or there is none.
pub fn parse<'a>(names: impl IntoIterator<Item = &'a str>, origin: &str) -> Result<Vec<Target>> {
    let names = names
        .into_iter()
        .flat_map(|list| list.split([',', ';']))
        .flat_map(str::split_whitespace);
    let parsed = names.map(|name| {
        name.parse().map_err(|problem| {
            let origin = origin.to_owned();
            if resembles_an_arch(name) {
                Error::BadArch { origin, problem }
            } else {
                let name = name.to_owned();
                Error::NotAnArch { origin, name }
            }
        })
    });
    let targets = distinct(parsed.collect::<Result<Vec<Target>>>()?);
    if targets.is_empty() {
        Err(Error::NoArchs(origin.to_owned()))
    } else {
        Ok(targets)
    }
}

/// The arch whose spelling is nearest to a product's name is the wrong one: `sm_100` for `a100` or `mi300`.
fn resembles_an_arch(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["gf", "fx", "gx", "sm"]
        .iter()
        .any(|part| name.contains(part))
}

/// Writes targets as `ROCKERNEL_ARCHS` takes them.
pub fn list(targets: &[Target]) -> String {
    targets
        .iter()
        .map(Target::to_string)
        .collect::<Vec<_>>()
        .join(",")
}

/// What a release build covers: the common AMD GPUs, and PTX.
pub fn release() -> Vec<Target> {
    Target::common_amd().chain(PTX).collect()
}

/// What a dev build covers: this machine's GPUs, the emulator's default, and what `device`, the value
/// of `ROCKERNEL_DEVICE`, needs.
pub fn dev(device: &str) -> Vec<Target> {
    let mut targets = installed_amd();
    targets.extend(EMULATED[0].parse::<Target>());
    // A name that is wrong is reported when the program opens the device.
    targets.extend(emulated(device).and_then(|arch| arch.parse::<Target>().ok()));
    if device.trim().starts_with("cuda") || has_nvidia() {
        targets.extend(PTX);
    }
    distinct(targets)
}

/// The target of the device that a program opens, where `device` is the value of `ROCKERNEL_DEVICE`.
pub fn opened(device: &str) -> Option<Target> {
    let (vendor, number) = device.split_once(':').unwrap_or((device, "0"));
    let amd = || installed_amd().get(number.parse::<usize>().ok()?).copied();
    let named = match vendor {
        "emu" => emulated(device).and_then(|arch| arch.parse().ok()),
        "cuda" => Some(PTX[1]),
        _ => amd().or(has_nvidia().then_some(PTX[1])),
    };
    named.or(EMULATED[0].parse().ok())
}

/// The arch in a device's name such as `emu:gfx942:1`, if that names an emulated GPU.
pub fn emulated(device: &str) -> Option<&str> {
    let mut parts = device.trim().split(':');
    (parts.next() == Some("emu")).then(|| parts.next().unwrap_or(EMULATED[0]))
}

/// Whether this machine has NVIDIA's driver, or that of WSL.
fn has_nvidia() -> bool {
    ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1"]
        .iter()
        .any(|path| Path::new(path).exists())
}

/// The targets in order, each once.
pub fn distinct(targets: impl IntoIterator<Item = Target>) -> Vec<Target> {
    let mut distinct = Vec::new();
    for target in targets {
        if !distinct.contains(&target) {
            distinct.push(target);
        }
    }
    distinct
}

/// The archs of this machine's AMD GPUs, as the kernel driver gives them.
pub fn installed_amd() -> Vec<Target> {
    amd_gpus(Path::new("/sys/class/kfd/kfd/topology/nodes"))
}

/// The archs of the GPUs in the kernel driver's topology, which gives gfx90a as version 90010.
fn amd_gpus(nodes: &Path) -> Vec<Target> {
    let mut nodes: Vec<_> = nodes
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|node| node.path())
        .collect();
    nodes.sort();
    let archs = nodes.iter().filter_map(|node| {
        let properties = std::fs::read_to_string(node.join("properties")).ok()?;
        let version = properties
            .lines()
            .find_map(|line| line.strip_prefix("gfx_target_version "))?;
        let version: u32 = version.trim().parse().ok()?;
        Arch::from_name(&format!(
            "gfx{}{:x}{:x}",
            version / 10000,
            version / 100 % 100,
            version % 100
        ))
    });
    archs.map(Target::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const ARCHS: &str = "ROCKERNEL_ARCHS";

    fn names(targets: &[Target]) -> Vec<String> {
        targets.iter().map(Target::to_string).collect()
    }

    #[test]
    fn a_list_may_have_spaces_repeats_and_a_last_comma() -> Result<()> {
        let targets = parse([" gfx942:xnack-, sm_80,", "sm_80"], ARCHS)?;
        assert_eq!(names(&targets), ["gfx942:xnack-", "sm_80"]);
        Ok(())
    }

    #[test]
    fn a_list_may_be_written_as_for_cmake_or_a_shell() -> Result<()> {
        for list in ["gfx90a;gfx942", "gfx90a gfx942\r\n"] {
            assert_eq!(names(&parse([list], ARCHS)?), ["gfx90a", "gfx942"]);
        }
        Ok(())
    }

    #[test]
    fn the_opened_target_is_that_of_the_named_device() {
        for (device, arch) in [
            ("emu", "gfx1100"),
            ("emu:gfx942:1", "gfx942"),
            ("cuda:1", "sm_80"),
        ] {
            assert_eq!(names(opened(device).as_slice()), [arch]);
        }
    }

    #[test]
    fn a_wrong_or_empty_list_names_its_origin() {
        for list in ["gfx1100,gfx94", " , "] {
            let message = parse([list], ARCHS).unwrap_err().to_string();
            assert!(message.starts_with(ARCHS), "{message}");
        }
    }

    #[test]
    fn a_product_name_gets_no_guess() {
        for name in ["mi300", "A100", "gtx1080"] {
            let message = parse([name], ARCHS).unwrap_err().to_string();
            assert!(
                message.contains("rocminfo") && !message.contains("did you mean"),
                "{message}"
            );
        }
    }

    #[test]
    fn a_dev_build_covers_the_chosen_device() {
        assert!(names(&dev(" emu:gfx942\r")).contains(&"gfx942".to_owned()));
        assert!(names(&dev("cuda:0")).contains(&"sm_70".to_owned()));
        assert!(names(&dev("")).contains(&"gfx1100".to_owned()));
    }

    #[test]
    fn gpus_are_read_from_the_topology() -> std::io::Result<()> {
        let nodes = tempfile::tempdir()?;
        for (node, version) in [("0", 0), ("1", 90010), ("2", 110501)] {
            std::fs::create_dir(nodes.path().join(node))?;
            let properties = format!("simd_count 4\ngfx_target_version {version}\n");
            std::fs::write(nodes.path().join(node).join("properties"), properties)?;
        }
        assert_eq!(names(&amd_gpus(nodes.path())), ["gfx90a", "gfx1151"]);
        Ok(())
    }
}
