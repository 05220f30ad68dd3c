//! The machine code of the workspace's kernel crates, from `build-kernels`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use rockernel_code_object::{CodeObject, Metadata};
use test_harness::{Outcome, tools};

/// A target of each kind that code generation tells apart.
pub const FAMILIES: [&str; 11] = [
    "gfx803",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1030",
    "gfx1100",
    "gfx1151:wave64",
    "gfx1201",
    "sm_70",
    "sm_80",
];

/// Those of [`FAMILIES`] that are AMD's.
pub fn amd() -> impl Iterator<Item = &'static str> {
    FAMILIES
        .into_iter()
        .filter(|target| target.starts_with("gfx"))
}

/// The workspace's target directory.
pub fn target_dir() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
        .parent()
        .expect("it is in the target directory")
}

/// Cargo, as [`isolated`] runs it.
pub fn cargo() -> Command {
    isolated(env!("CARGO"))
}

/// A program that runs cargo in the workspace's target directory, without the user's choice of kernels.
pub fn isolated(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = tools::isolated(program);
    command.env("CARGO_TARGET_DIR", target_dir());
    command
}

/// `cargo xtask build-kernels`, writing under `out_dir`.
pub fn build_kernels(out_dir: &Path) -> Command {
    let mut cargo = cargo();
    cargo
        .current_dir(tools::repository())
        .args(["xtask", "build-kernels", "--out-dir"])
        .arg(out_dir);
    cargo
}

/// What a kernel crate is built for. The algorithms take a quarter of a minute for each target.
pub fn targets(package: &str) -> &'static [&'static str] {
    if package.contains("algorithms") || package == "overflow-kernels" {
        &["gfx1100", "gfx942", "sm_80"]
    } else {
        &FAMILIES
    }
}

/// The folder with a kernel crate's images for its [`targets`], which is built on first use.
pub fn folder(package: &str) -> Outcome<PathBuf> {
    static BUILT: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let out_dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("families");
    let mut built = BUILT
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    if !built.contains(package) {
        tools::output(build_kernels(&out_dir).args([
            "--package",
            package,
            "--arch",
            &targets(package).join(","),
        ]))?;
        built.insert(package.to_owned());
    }
    Ok(out_dir.join(package))
}

/// A kernel crate's code object or PTX for one of [`FAMILIES`].
pub fn image(package: &str, target: &str) -> Outcome<Vec<u8>> {
    let extension = if target.starts_with("sm_") {
        "ptx"
    } else {
        "hsaco"
    };
    Ok(std::fs::read(
        folder(package)?.join(format!("{target}.{extension}")),
    )?)
}

/// Whether `symbol` is that of `kernel`, a path such as `barriers::mirror` or the start of one that
/// ends in `_`, as for the instance `scale_f32_`.
fn is_symbol_of(symbol: &str, kernel: &str) -> bool {
    let tail = format!("__{}", kernel.replace("::", "__"));
    symbol.ends_with(&tail) || (tail.ends_with('_') && symbol.contains(&tail))
}

/// The metadata of a kernel in an AMD image.
pub fn metadata(package: &str, target: &str, kernel: &str) -> Outcome<Metadata> {
    let image = image(package, target)?;
    let object = CodeObject::parse(&image)?;
    let found = object
        .kernels()
        .iter()
        .find(|found| is_symbol_of(&found.metadata.name, kernel));
    Ok(found
        .ok_or_else(|| format!("{package} has no `{kernel}`"))?
        .metadata
        .clone())
}

/// An image as text, which is made once.
fn listing(package: &str, target: &str) -> Outcome<Arc<str>> {
    static MADE: Mutex<BTreeMap<[String; 2], Arc<str>>> = Mutex::new(BTreeMap::new());
    let mut made = MADE.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let key = [package, target].map(String::from);
    if let Some(text) = made.get(&key) {
        return Ok(text.clone());
    }
    let image = image(package, target)?;
    let text = match target.starts_with("sm_") {
        true => String::from_utf8(image)?,
        false => tools::disassemble(&image)?,
    };
    Ok(made.entry(key).or_insert(text.into()).clone())
}

/// A kernel's instructions, one to an item: from `llvm-objdump` for AMD, and from the PTX for NVIDIA.
pub fn instructions(package: &str, target: &str, kernel: &str) -> Outcome<Vec<String>> {
    let (opening, closing) = match target.starts_with("sm_") {
        true => (".entry ", '('),
        false => (" <", '>'),
    };
    let text = listing(package, target)?;
    let starts = |line: &&str| {
        let symbol = line
            .split_once(opening)
            .and_then(|(_, rest)| rest.split_once(closing));
        !line.starts_with('\t') && symbol.is_some_and(|(symbol, _)| is_symbol_of(symbol, kernel))
    };
    let ends = |line: &&str| *line == "}" || line.ends_with(">:");
    let body = text
        .lines()
        .skip_while(|line| !starts(line))
        .skip(1)
        .take_while(|line| !ends(line));
    let code = body
        .filter(|line| line.starts_with('\t'))
        .filter_map(|line| line.split("//").next());
    let instructions: Vec<String> = code
        .map(|line| line.trim().replace('\t', " "))
        .filter(|line| !line.is_empty())
        .collect();
    if instructions.is_empty() {
        return Err(format!("{package} has no `{kernel}` for {target}").into());
    }
    Ok(instructions)
}

/// How many of the instructions hold `text`.
pub fn count(instructions: &[String], text: &str) -> usize {
    instructions
        .iter()
        .filter(|instruction| instruction.contains(text))
        .count()
}
