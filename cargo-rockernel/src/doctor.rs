//! `doctor`: what this machine has and lacks for building and running kernels.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Error, Result, ensure};
use rockernel_host::Device;
use rockernel_settings::{self as settings, forms};
use rockernel_toolchain::{Compiler, RustSrc, archs};
use serde::Serialize;

/// The options of `doctor`.
#[derive(Debug, clap::Args)]
pub struct Doctor {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// Something that this machine does without, such as another vendor's driver.
    Absent,
    Problem,
}

#[derive(Debug, Serialize)]
struct Finding {
    check: &'static str,
    status: Status,
    /// What was found, with the remedy if there is one.
    detail: String,
}

impl Finding {
    fn new(check: &'static str, status: Status, detail: impl ToString) -> Self {
        let detail = detail.to_string();
        Self {
            check,
            status,
            detail,
        }
    }

    fn of(check: &'static str, outcome: Result<String, impl ToString>) -> Self {
        match outcome {
            Ok(detail) => Self::new(check, Status::Ok, detail),
            Err(problem) => Self::new(check, Status::Problem, problem),
        }
    }
}

impl Doctor {
    pub(crate) fn run(self) -> Result<()> {
        let mut findings = toolchain();
        findings.push(c_compiler());
        let kfd = kfd(Path::new("/dev/kfd"));
        let has_amd = kfd.status != Status::Absent || !archs::installed_amd().is_empty();
        findings.push(kfd);
        findings.extend(gpus("hip", has_amd));
        findings.extend(gpus("cuda", Path::new("/dev/nvidiactl").exists()));
        findings.extend(check_settings());

        if self.json {
            crate::print_json(&findings)?;
        } else {
            for Finding {
                check,
                status,
                detail,
            } in &findings
            {
                let status = format!("{status:?}").to_lowercase();
                crate::print(format_args!("{status:<8} {check:<9} {detail}\n"))?;
            }
        }
        let problems = findings
            .iter()
            .filter(|finding| finding.status == Status::Problem)
            .count();
        ensure!(problems == 0, "{problems} of the checks found a problem");
        Ok(())
    }
}

fn toolchain() -> Vec<Finding> {
    let compiler = match Compiler::active() {
        Ok(compiler) => compiler,
        Err(problem) => return vec![Finding::new("rustc", Status::Problem, problem)],
    };
    let source = RustSrc::find(&compiler).map(|source| match source {
        RustSrc::Sysroot => "in the toolchain".to_owned(),
        RustSrc::Cached(folder) => folder.display().to_string(),
    });
    vec![
        Finding::new(
            "rustc",
            Status::Ok,
            format!("{}, on LLVM {}", compiler.release, compiler.llvm),
        ),
        Finding::of(
            "llvm",
            compiler
                .llvm_library()
                .map(|path| path.display().to_string()),
        ),
        Finding::of(
            "lld",
            compiler.linker().map(|path| path.display().to_string()),
        ),
        Finding::of("rust-src", source),
    ]
}

/// The first line that a program prints, if it runs.
fn answer(program: &str, argument: &str) -> Option<String> {
    let output = Command::new(program).arg(argument).output().ok()?;
    Some(
        String::from_utf8(output.stdout)
            .ok()?
            .lines()
            .next()?
            .to_owned(),
    )
}

fn c_compiler() -> Finding {
    let remedy =
        "there is no `cc` on the PATH, with which Rust links programs; install gcc or clang";
    Finding::of("cc", answer("cc", "--version").ok_or(remedy))
}

/// Whether this user may talk to AMD's kernel driver.
fn kfd(path: &Path) -> Finding {
    let opened = OpenOptions::new().read(true).write(true).open(path);
    kfd_finding(opened.map(drop))
}

fn kfd_finding(opened: std::io::Result<()>) -> Finding {
    let (status, detail) = match opened {
        Ok(()) => (Status::Ok, "/dev/kfd is readable and writable".to_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => (
            Status::Absent,
            "there is no /dev/kfd; for an AMD GPU load the amdgpu driver, and give a container \
             `--device /dev/kfd --device /dev/dri`".to_owned(),
        ),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => (
            Status::Problem,
            "this user may not open /dev/kfd; run `sudo usermod -aG render,video $USER`, and log in again".to_owned(),
        ),
        Err(error) => (Status::Problem, format!("/dev/kfd: {error}; see what `dmesg | grep -i amdgpu` says")),
    };
    Finding::new("kfd", status, detail)
}

/// A finding for each of a vendor's GPUs, or for why there is none. That is a problem if one is `expected`.
fn gpus(check: &'static str, expected: bool) -> Vec<Finding> {
    let describe = |device: Device| {
        let gibibytes = device.properties().memory_bytes as f64 / f64::from(1 << 30);
        format!("{device}, {gibibytes:.0} GiB")
    };
    if let Err(reason) = Device::open(&format!("{check}:0")) {
        return vec![Finding::new(
            check,
            if expected {
                Status::Problem
            } else {
                Status::Absent
            },
            reason,
        )];
    }
    match Device::list() {
        Ok(names) => {
            let own = names.iter().filter(|name| name.starts_with(check));
            own.map(|name| Finding::of(check, Device::open(name).map(describe)))
                .collect()
        }
        Err(problem) => vec![Finding::new(check, Status::Problem, problem)],
    }
}

fn check_settings() -> Vec<Finding> {
    let mistyped = settings::mistyped();
    let is_warned_of = |name| {
        mistyped
            .iter()
            .any(|warning| warning.starts_with(&format!("{name} ")))
    };
    let set = settings::ALL.iter().filter_map(|name| {
        let value = settings::value(name).filter(|_| !is_warned_of(name))?;
        let outcome = check_setting(name, &value).map(|()| format!("{name}={value}"));
        Some(Finding::of(
            "setting",
            outcome.map_err(|error| format!("{error:#}")),
        ))
    });
    let strangers = settings::strangers().into_iter().map(|name| {
        let all = settings::ALL.join(", ");
        format!("{name} is not a setting; unset it, or choose from {all}")
    });
    let warnings = mistyped.iter().cloned().chain(strangers);
    let problem = |warning| Finding::new("setting", Status::Problem, warning);
    set.chain(warnings.map(problem)).collect()
}

fn check_setting(name: &str, value: &str) -> Result<()> {
    let outcome = match name {
        settings::ARCHS => return Ok(archs::parse([value], name).map(drop)?),
        settings::DEVICE => check_device(value),
        settings::CHECK => value.split(',').try_for_each(|word| {
            let unknown = || crate::unknown(word.trim(), "a check", &forms::CHECKS);
            forms::check(word).map(drop).ok_or_else(unknown)
        }),
        settings::SEED => forms::seed(value).map(drop).map_err(Error::msg),
        settings::TIME_LIMIT => forms::time_limit(value).map(drop).map_err(Error::msg),
        settings::PROFILE => check_profile(Path::new(value)),
        _ => Ok(()),
    };
    outcome.with_context(|| name.to_owned())
}

/// The emulator is not part of this program, so its devices are judged by their names.
fn check_device(name: &str) -> Result<()> {
    match name.strip_prefix("emu:") {
        Some(rest) => crate::check_emulated(forms::emulated(rest).map_err(Error::msg)?.arch),
        None if name == "emu" => Ok(()),
        None => Ok(Device::open(name).map(drop)?),
    }
}

fn check_profile(path: &Path) -> Result<()> {
    forms::profile_is_json(path).map_err(Error::msg)?;
    let has_folder = std::path::absolute(path)?
        .parent()
        .is_some_and(Path::is_dir);
    ensure!(
        has_folder && !path.is_dir(),
        "name a file in a folder that exists"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forbidden_kfd_names_the_groups_and_a_missing_one_is_no_problem() {
        let forbidden = kfd_finding(Err(ErrorKind::PermissionDenied.into()));
        assert_eq!(forbidden.status, Status::Problem);
        assert!(forbidden.detail.contains("render,video"), "{forbidden:?}");
        assert_eq!(
            kfd_finding(Err(ErrorKind::NotFound.into())).status,
            Status::Absent
        );
    }
}
