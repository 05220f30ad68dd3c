//! `inspect`: a kernel's resources, checks and scratch memory, and its assembly or LLVM IR beside its Rust lines.

mod assembly;
mod ir;
mod remarks;
mod search;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cargo_metadata::{Metadata, Package};
use rockernel_code_object::Bundle;
use rockernel_settings as settings;
use rockernel_toolchain::{BUNDLE_FILE, archs};
use serde::Serialize;

use self::remarks::Remarks;
use crate::kernel_crate::{self, Selection};
use crate::resources::{self, Row};

/// The options of `inspect`.
#[derive(Debug, clap::Args)]
pub struct Inspect {
    /// The kernel's name or the end of its path, with or without generic arguments
    kernel: String,

    /// Show the optimised LLVM IR, not the assembly
    #[arg(long)]
    ir: bool,

    #[command(flatten)]
    selection: Selection,

    /// Print it all as JSON
    #[arg(long)]
    json: bool,
}

/// A file as the compiler names it, and a line in it.
type Place<'a> = (&'a str, usize);

/// A line of a listing.
#[derive(Debug, PartialEq)]
struct Line<'a> {
    code: &'a str,
    /// Where it comes from, and then each call through which that was inlined.
    places: Vec<Place<'a>>,
}

/// One entry of one kernel on one target. The field names are those of `--json`.
#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    row: Row,
    #[serde(flatten)]
    remarks: Option<Remarks>,
    passages: Vec<Passage>,
}

/// Consecutive code that comes from one Rust line.
#[derive(Serialize)]
struct Passage {
    #[serde(flatten)]
    origin: Option<Origin>,
    code: Vec<String>,
}

/// A line of the kernel crate.
#[derive(PartialEq, Serialize)]
struct Origin {
    file: String,
    line: usize,
    source: String,
}

impl Inspect {
    pub(crate) fn run(self) -> Result<()> {
        let compiler = kernel_crate::set_up_project()?;
        let metadata = kernel_crate::metadata()?;
        let usual = archs::opened(&settings::value(settings::DEVICE).unwrap_or_default());
        let mut reports = Vec::new();
        let mut known = BTreeSet::new();
        // The other crates are built only if a macro has made up the kernel's name, or there is no such kernel.
        let packages = self.selection.packages(&metadata)?.into_iter();
        let (likely, others): (Vec<_>, Vec<_>) =
            packages.partition(|package| search::may_have(package, &self.kernel));
        for (index, package) in likely.iter().chain(&others).enumerate() {
            if index >= likely.len() && !reports.is_empty() {
                break;
            }
            let mut build =
                self.selection
                    .build(&compiler, &metadata, package, usual.as_slice())?;
            build.listings = Some(last_name(&self.kernel));
            let built = build.run()?;
            let bytes = crate::read(&built.folder.join(BUNDLE_FILE))?;
            let mut sources = Sources::new(&metadata, package);
            for row in resources::rows(&Bundle::parse(&bytes)?)? {
                known.insert(last_name(&row.kernel).to_owned());
                if names(&self.kernel, &row.kernel) {
                    reports.push(self.report(row, &built.folder, &mut sources)?);
                }
            }
        }
        if reports.is_empty() {
            ensure!(!known.is_empty(), "there is no `#[kernel]` here");
            let known: Vec<&str> = known.iter().map(String::as_str).collect();
            return Err(crate::unknown(&self.kernel, "a kernel", &known));
        }
        if self.json {
            crate::print_json(&reports)
        } else {
            crate::print(resources::table(reports.iter().map(|report| &report.row)))?;
            reports.iter().try_for_each(Report::print)
        }
    }

    fn report(&self, row: Row, built: &Path, sources: &mut Sources) -> Result<Report> {
        let extension = if self.ir { "ll" } else { "s" };
        let listing = crate::read(&built.join(format!("{}.{extension}", row.arch)))?;
        let listing = String::from_utf8_lossy(&listing);
        let read = if self.ir {
            ir::function
        } else {
            assembly::function
        };
        // Form feeds separate the parts of the crate that were compiled by themselves.
        let mut found = listing.split('\x0c').map(|part| read(part, &row.symbol));
        let lines = found.find(|lines| !lines.is_empty()).unwrap_or_default();
        let passages = sources.passages(lines);
        let remarks = Remarks::read(&row, built)?;
        Ok(Report {
            row,
            remarks,
            passages,
        })
    }
}

fn without_generics(path: &str) -> &str {
    path.split('<').next().unwrap_or(path).trim_end_matches(':')
}

fn last_name(path: &str) -> &str {
    without_generics(path)
        .rsplit("::")
        .next()
        .unwrap_or(path)
        .trim()
}

/// Whether what the user `typed` names the kernel with this `path`.
fn names(typed: &str, path: &str) -> bool {
    let plain = |path: &str| format!("::{}", path.replace(' ', "").replace("::<", "<"));
    let (typed, path) = (plain(typed), plain(path));
    path.ends_with(&typed) || without_generics(&path).ends_with(&typed)
}

impl Report {
    fn print(&self) -> Result<()> {
        let row = &self.row;
        let mut text = format!(
            "\n{} on {}, {} entry ({})\n",
            row.kernel, row.arch, row.entry, row.symbol
        );
        text.extend(self.remarks.iter().map(|remarks| remarks.text(row)));
        for passage in &self.passages {
            if let Some(Origin { file, line, source }) = &passage.origin {
                text += &format!("{file}:{line}: {source}\n");
            }
            text.extend(passage.code.iter().map(|line| format!("        {line}\n")));
        }
        crate::print(text)
    }
}

/// The kernel crate's own files.
struct Sources {
    /// What the compiler's relative paths start from.
    workspace: PathBuf,
    package: PathBuf,
    read: HashMap<String, Option<String>>,
}

impl Sources {
    fn new(metadata: &Metadata, package: &Package) -> Self {
        Self {
            workspace: metadata.workspace_root.clone().into(),
            package: package.manifest_path.with_file_name("").into(),
            read: HashMap::new(),
        }
    }

    /// The line at a place, if it is one of the crate's.
    fn origin(&mut self, (file, line): Place<'_>) -> Option<Origin> {
        let path = self.workspace.join(file);
        let read = || {
            path.starts_with(&self.package)
                .then(|| std::fs::read_to_string(&path).ok())?
        };
        let text = self
            .read
            .entry(file.to_owned())
            .or_insert_with(read)
            .as_ref()?;
        Some(Origin {
            file: file.to_owned(),
            line,
            source: text.lines().nth(line.checked_sub(1)?)?.trim().to_owned(),
        })
    }

    /// Code that comes from no line of the crate stays with the code before it.
    fn passages(&mut self, lines: Vec<Line<'_>>) -> Vec<Passage> {
        let mut passages: Vec<Passage> = Vec::new();
        for Line { code, places } in lines {
            let origin = places.into_iter().find_map(|place| self.origin(place));
            let code = code.replace('\t', " ");
            match passages.last_mut() {
                Some(last) if origin.is_none() || origin == last.origin => last.code.push(code),
                _ => passages.push(Passage {
                    origin,
                    code: vec![code],
                }),
            }
        }
        passages
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_named_by_any_end_of_its_path() {
        let path = "kernels::maths::scale<f32, 4>";
        for typed in [
            "scale",
            "maths::scale",
            "kernels::maths::scale",
            "scale::<f32,4>",
        ] {
            assert!(names(typed, path), "{typed}");
        }
        for typed in ["cale", "maths", "scale<f64, 4>", ""] {
            assert!(!names(typed, path), "{typed}");
        }
    }
}
