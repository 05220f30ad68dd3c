//! The names and forms of rockernel's environment variables, and a check for mistyped ones.
//!
//! This crate is internal to rockernel and has no stable API. The variables in [`ALL`] are stable.

#![forbid(unsafe_code)]

pub mod forms;

use std::env::VarError;
use std::path::PathBuf;

/// The archs to build.
pub const ARCHS: &str = "ROCKERNEL_ARCHS";

/// The device that `Device::auto` opens.
pub const DEVICE: &str = "ROCKERNEL_DEVICE";

/// The emulator's optional checks.
pub const CHECK: &str = "ROCKERNEL_CHECK";

/// The seed of the random order in which the emulator runs waves.
pub const SEED: &str = "ROCKERNEL_SEED";

/// The seconds after which the emulator stops a kernel.
pub const TIME_LIMIT: &str = "ROCKERNEL_TIME_LIMIT";

/// A file to which the emulator adds each launch's profile.
pub const PROFILE: &str = "ROCKERNEL_PROFILE";

/// If it is `0`, kernels are built without line tables.
pub const LINE_TABLES: &str = "ROCKERNEL_LINE_TABLES";

/// Makes build scripts skip the GPU build, for editors and linters.
pub const SKIP_BUILD: &str = "ROCKERNEL_SKIP_BUILD";

/// If it is `0`, every launch runs its kernel's general entry.
pub const FAST_ENTRIES: &str = "ROCKERNEL_FAST_ENTRIES";

/// Every setting that is meant for users.
pub const ALL: &[&str] = &[
    ARCHS,
    DEVICE,
    CHECK,
    SEED,
    TIME_LIMIT,
    PROFILE,
    LINE_TABLES,
    FAST_ENTRIES,
    SKIP_BUILD,
];

/// The settings that are off at `0`, and on at any other value.
const SWITCHES: [&str; 3] = [LINE_TABLES, FAST_ENTRIES, SKIP_BUILD];

/// Whether [`FAST_ENTRIES`] lets launches take fast entries.
pub fn are_fast_entries_on() -> bool {
    std::env::var_os(FAST_ENTRIES).is_none_or(|value| value != "0")
}

/// The variables through which rockernel's own programs talk.
pub mod internal {
    /// The path of the bundle, from a build script to `module!`.
    pub const BUNDLE: &str = "ROCKERNEL_BUNDLE";

    /// A file to which build scripts add a line for each long step.
    pub const PROGRESS: &str = "ROCKERNEL_PROGRESS_FILE";

    /// Makes a build leave beside its bundle the assembly and LLVM IR of each kernel whose path holds this text.
    pub const LISTINGS: &str = "ROCKERNEL_KEEP_LISTINGS";

    /// The cargo profile whose checks the kernels get, in place of the one that the host is built with.
    pub const KERNEL_PROFILE: &str = "ROCKERNEL_KERNEL_PROFILE";

    /// The workarounds for LLVM's faults that a build leaves out, to show that a test finds each fault.
    pub const SKIP_WORKAROUNDS: &str = "ROCKERNEL_SKIP_WORKAROUNDS";

    /// The compiler's passes that a build leaves out.
    pub const SKIP_PASSES: &str = "ROCKERNEL_SKIP_PASSES";

    /// The compiler's passes after which a build writes the IR to files.
    pub const PRINT_AFTER: &str = "ROCKERNEL_PRINT_AFTER";

    /// Makes the compiler verify the IR after every pass.
    pub const VERIFY_PASSES: &str = "ROCKERNEL_VERIFY_PASSES";

    /// The path of a libLLVM to use in place of rustc's own, to test the compiler on a version that no rustc here has.
    pub const LLVM_LIBRARY: &str = "ROCKERNEL_LLVM_LIBRARY";

    /// A file that gets a line for each of rockernel's own tests that did not run.
    pub const NOT_RUN_LOG: &str = "ROCKERNEL_NOT_RUN_LOG";
}

/// A setting without the spaces around it. An empty one counts as unset.
pub fn value(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// The same for a setting that names a file, and so need not be UTF-8.
pub fn path(name: &str) -> Option<PathBuf> {
    match std::env::var(name) {
        Err(VarError::NotUnicode(path)) => Some(path.into()),
        _ => value(name).map(PathBuf::from),
    }
}

/// A warning for each variable of this process whose name is almost that of a setting, and for each
/// switch that is neither `0` nor `1`. It starts with the variable's name.
pub fn mistyped() -> Vec<String> {
    std::env::vars_os()
        .filter_map(|(name, value)| warning(name.to_str()?, &value.to_string_lossy()))
        .collect()
}

/// The variables of this process that start like a setting, but are not even near one.
pub fn strangers() -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let is_known = |name: &str| ALL.contains(&name) || meant(name).is_some();
    let ours = names.filter(|name| name.starts_with("ROCKERNEL_") && value(name).is_some());
    Vec::from_iter(ours.filter(|name| !is_known(name)))
}

fn warning(name: &str, value: &str) -> Option<String> {
    if SWITCHES.contains(&name) && !matches!(value, "" | "0" | "1") {
        return Some(format!(
            "{name} is {value:?}, which counts as 1; write 0 or 1"
        ));
    }
    let meant = meant(name)?;
    Some(format!(
        "{name} is not a setting, and has no effect; did you mean {meant}?"
    ))
}

fn meant(name: &str) -> Option<&'static str> {
    if name.len() > 64 || ALL.contains(&name) {
        return None;
    }
    let upper = name.to_ascii_uppercase();
    let shortens = |known: &&str| upper.len() > "ROCKERNEL_".len() + 2 && known.starts_with(&upper);
    // This runs on every variable whenever a device opens, so the cheap tests come first.
    let is_near = |known: &&str| {
        known.len().abs_diff(upper.len()) <= 2
            && upper
                .chars()
                .filter(|&letter| !known.contains(letter))
                .count()
                <= 2
            && strsim::damerau_levenshtein(&upper, known) <= 2
    };
    let mut known = ALL.iter().copied();
    known.clone().find(shortens).or_else(|| known.find(is_near))
}

/// The name in `known` that is nearest to `typed`, if any is near.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(typed, name), name));
    let (distance, name) = scored.min()?;
    (distance <= name.len().div_ceil(3)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_names_the_setting_that_was_meant() {
        let slips = [
            ("ROCKERNEL_ARCH", ARCHS),
            ("ROCKERNAL_DEVICES", DEVICE),
            ("rockernel_check", CHECK),
            ("ROCKERNEL_SKIP", SKIP_BUILD),
        ];
        for (typed, right) in slips {
            assert_eq!(meant(typed), Some(right), "{typed}");
        }
    }

    #[test]
    fn other_variables_are_left_alone() {
        let others = ["PATH", "R", "ROCM_PATH", "ROCKERNEL_", internal::BUNDLE];
        for name in ALL.iter().chain(&others) {
            assert_eq!(meant(name), None, "{name}");
        }
    }

    #[test]
    fn a_switch_warns_of_a_word_that_would_be_misread() {
        for name in SWITCHES {
            for value in ["false", "off", "0\r"] {
                assert!(warning(name, value).is_some_and(|text| text.contains("counts as 1")));
            }
            assert_eq!(
                ["", "0", "1"].map(|value| warning(name, value)),
                [None, None, None]
            );
        }
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(nearest("saxyp", ["blur", "saxpy"]), Some("saxpy"));
        assert_eq!(nearest("histogram", ["blur", "saxpy"]), None);
    }
}
