//! Holds every function, constant and layout that the HIP back end declares against published
//! bindings, generated from AMD's headers, for HIP 5.4, 6.2, 6.4, 7.0 and 7.14.

mod source;

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::LazyLock;

use source::{Shape, Source, first_number, until};
use test_harness::{Outcome, not_run, tests, tools};

/// Each of the back end's constants, and the ones of HIP that it is the union of.
const CONSTANTS: &[(&str, &[&str])] = &[
    ("SUCCESS", &["hipSuccess"]),
    ("OUT_OF_MEMORY", &["hipErrorOutOfMemory"]),
    ("NO_DEVICE", &["hipErrorNoDevice"]),
    ("INVALID_DEVICE", &["hipErrorInvalidDevice"]),
    ("NOT_READY", &["hipErrorNotReady"]),
    ("STREAM_NON_BLOCKING", &["hipStreamNonBlocking"]),
    ("EVENT_DISABLE_TIMING", &["hipEventDisableTiming"]),
    ("ATTACH_GLOBAL", &["hipMemAttachGlobal"]),
    (
        "HOST_PORTABLE_MAPPED",
        &["hipHostMallocPortable", "hipHostMallocMapped"],
    ),
    (
        "HOST_PORTABLE_MAPPED",
        &["hipHostRegisterPortable", "hipHostRegisterMapped"],
    ),
    ("HOST_COHERENT", &["hipHostMallocCoherent"]),
    ("CAPTURE_RELAXED", &["hipStreamCaptureModeRelaxed"]),
    ("LIMIT_STACK_SIZE", &["hipLimitStackSize"]),
    (
        "FUNCTION_MAX_THREADS",
        &["HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK"],
    ),
    (
        "FUNCTION_SHARED_BYTES",
        &["HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES"],
    ),
    (
        "FUNCTION_LOCAL_BYTES",
        &["HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES"],
    ),
    ("FUNCTION_REGISTERS", &["HIP_FUNC_ATTRIBUTE_NUM_REGS"]),
    ("COPY_HOST_TO_HOST", &["hipMemcpyHostToHost"]),
    ("COPY_HOST_TO_DEVICE", &["hipMemcpyHostToDevice"]),
    ("COPY_DEVICE_TO_HOST", &["hipMemcpyDeviceToHost"]),
    ("COPY_DEVICE_TO_DEVICE", &["hipMemcpyDeviceToDevice"]),
    (
        "COOPERATIVE_LAUNCH",
        &["hipDeviceAttributeCooperativeLaunch"],
    ),
    ("MAX_BLOCK_X", &["hipDeviceAttributeMaxBlockDimX"]),
    ("MAX_GRID_X", &["hipDeviceAttributeMaxGridDimX"]),
    (
        "MAX_THREADS_PER_BLOCK",
        &["hipDeviceAttributeMaxThreadsPerBlock"],
    ),
    (
        "MULTIPROCESSORS",
        &["hipDeviceAttributeMultiprocessorCount"],
    ),
    (
        "MAX_SHARED_PER_BLOCK",
        &["hipDeviceAttributeMaxSharedMemoryPerBlock"],
    ),
    ("WARP_SIZE", &["hipDeviceAttributeWarpSize"]),
];

/// Constants that are no name of HIP's.
const OTHERS: [&str; 5] = [
    "LIBRARY",
    "REMEDY",
    "MAX_STACK_BYTES",
    "ARCH_NAME_SINCE_6",
    "ARCH_NAME_IN_5",
];

/// The functions that some releases lack, and the major versions that do.
const ABSENT: [(&str, &[u64]); 3] = [
    ("hipGetDevicePropertiesR0600", &[5]),
    ("hipGetDeviceProperties", &[6, 7]),
    ("hipModuleLaunchCooperativeKernel", &[5]),
];

struct Release {
    major: u64,
    name: String,
    bindings: Source,
}

fn main() -> ExitCode {
    test_harness::run(tests![
        functions_match,
        constants_match,
        device_properties_match
    ])
}

fn ours() -> Outcome<Source> {
    let folder = tools::repository().join("rockernel-host/src/backend");
    Source::read(&[folder.join("hip/api.rs"), folder.join("driver/api.rs")])
}

fn releases() -> Outcome<&'static [Release]> {
    static RELEASES: LazyLock<Outcome<Vec<Release>>> = LazyLock::new(read_releases);
    if let Err(error) = &*METADATA {
        return not_run(format!("no bindings to compare with: {error}"));
    }
    Ok(RELEASES.as_deref().map_err(ToString::to_string)?)
}

/// Getting it downloads the bindings.
static METADATA: LazyLock<Outcome<String>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["metadata", "--format-version=1"])
        .current_dir(tools::repository());
    tools::output(&mut cargo)
});

fn read_releases() -> Outcome<Vec<Release>> {
    let metadata = METADATA.as_deref().map_err(ToString::to_string)?;
    let metadata: serde_json::Value = serde_json::from_str(metadata)?;
    let packages = metadata["packages"].as_array().ok_or("no packages")?;
    let release = |(package, file): (&str, &str)| {
        let package = packages
            .iter()
            .find(|found| found["name"] == package)
            .ok_or(package)?;
        let manifest = PathBuf::from(package["manifest_path"].as_str().ok_or("no manifest")?);
        let bindings = Source::read(&[manifest.with_file_name(file)])?;
        let part = |name| bindings.constant(name).ok_or(name);
        let (major, minor) = (part("HIP_VERSION_MAJOR")?, part("HIP_VERSION_MINOR")?);
        Ok(Release {
            major,
            name: format!("HIP {major}.{minor}"),
            bindings,
        })
    };
    let files = [
        ("hip-runtime-sys", "src/bindings.rs"),
        ("cubecl-hip-sys", "src/bindings/bindings_41134.rs"),
        ("cubecl-hip-sys", "src/bindings/bindings_43484.rs"),
        ("cubecl-hip-sys", "src/bindings/bindings_51831.rs"),
        ("cubecl-hip-sys", "src/bindings/bindings_60850.rs"),
    ];
    files.into_iter().map(release).collect()
}

/// Every function that the back end names, with the parameters that it declares for it.
fn functions(ours: &Source) -> Vec<(&str, Vec<Shape>)> {
    let declared = |name: &str| {
        let list = ours.after(&format!(" {name}(")).next();
        ours.parameters(list.unwrap_or_else(|| panic!("no table declares `{name}`")))
    };
    let words: Vec<&str> = ours.text.split([' ', '(', ',']).collect();
    let is_hip = |word: &str| {
        word.strip_prefix("hip")
            .is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let functions = words
        .windows(3)
        .filter(|words| is_hip(words[2]))
        .map(|words| match *words {
            [field, "=", name] => (name, declared(field)),
            _ => (words[2], declared(words[2])),
        });
    functions.collect()
}

fn functions_match() -> Outcome {
    let ours = ours()?;
    let functions = functions(&ours);
    assert!(
        functions.len() >= 50,
        "only {} functions were found",
        functions.len()
    );
    let callback = ours
        .after("type StreamCallback = unsafe extern \"C\" fn(")
        .next();
    let callback = ours.parameters(callback.ok_or("no callback type")?);
    for Release {
        major,
        name: release,
        bindings,
    } in releases()?
    {
        let check = |name: &str, ours: &[Shape], list: &str| {
            let theirs = bindings.parameters(list);
            let fits =
                ours.len() == theirs.len() && ours.iter().zip(&theirs).all(|(a, b)| a.fits(b));
            assert!(fits, "{name} takes {theirs:?} in {release}, not {ours:?}");
        };
        for (name, parameters) in &functions {
            let absent = ABSENT
                .iter()
                .any(|(absent, majors)| absent == name && majors.contains(major));
            let list = bindings.after(&format!("pub fn {name}(")).next();
            assert_eq!(list.is_none(), absent, "whether {release} lacks {name}");
            if let Some(list) = list {
                check(name, parameters, list);
                assert!(
                    until(list, ";").ends_with("-> hipError_t"),
                    "{name} in {release}"
                );
            }
        }
        let theirs = bindings
            .after("type hipStreamCallback_t")
            .next()
            .ok_or("no callback type")?;
        check(
            "a callback",
            &callback,
            theirs.split_once("fn(").ok_or("not a function")?.1,
        );
        let error_name = "fn hipGetErrorName(hip_error: hipError_t) -> *const ::";
        assert!(
            bindings.text.contains(error_name),
            "hipGetErrorName in {release}"
        );
    }
    Ok(())
}

fn constants_match() -> Outcome {
    let ours = ours()?;
    let declared = ours
        .after(" const ")
        .filter_map(|rest| until(rest, ";").split_once(": "));
    for (name, definition) in declared.filter(|(name, _)| !OTHERS.contains(name)) {
        let value = definition
            .split('|')
            .map(first_number)
            .try_fold(0, |all, bits| Some(all | bits?));
        let rows: Vec<_> = CONSTANTS.iter().filter(|(ours, _)| *ours == name).collect();
        assert!(!rows.is_empty(), "add {name} to this test's table");
        for Release {
            name: release,
            bindings,
            ..
        } in releases()?
        {
            for (_, names) in &rows {
                let theirs = names
                    .iter()
                    .try_fold(0, |all, name| Some(all | bindings.constant(name)?));
                assert_eq!(value, Some(theirs.ok_or(names[0])?), "{name} in {release}");
            }
        }
    }
    // The back end counts on from x to reach y and z.
    for Release {
        name: release,
        bindings,
        ..
    } in releases()?
    {
        for limit in ["Block", "Grid"] {
            let axis = |axis| bindings.constant(&format!("hipDeviceAttributeMax{limit}Dim{axis}"));
            let x = axis('X').ok_or(limit)?;
            assert_eq!(
                [axis('Y'), axis('Z')],
                [Some(x + 1), Some(x + 2)],
                "{release}"
            );
        }
    }
    Ok(())
}

fn device_properties_match() -> Outcome {
    let ours = ours()?;
    let room = ours
        .after("struct DeviceProp(")
        .next()
        .and_then(first_number);
    for Release {
        major,
        name: release,
        bindings,
    } in releases()?
    {
        let (offset, structure) = match major {
            5 => ("ARCH_NAME_IN_5", "hipDeviceProp_t"),
            _ => ("ARCH_NAME_SINCE_6", "hipDeviceProp_tR0600"),
        };
        let (size, offsets) = bindings.layout(structure)?;
        assert!(
            room >= Some(size),
            "{structure} has {size} bytes in {release}"
        );
        let theirs = *offsets.get("gcnArchName").ok_or("no gcnArchName")?;
        assert_eq!(ours.constant(offset), Some(theirs), "{release}");
    }
    Ok(())
}
