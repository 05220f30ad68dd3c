//! The checks that remain in an entry, and what it keeps in scratch memory.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use rockernel_code_object::{Printable, SourceLine};
use serde::{Deserialize, Serialize};

use crate::resources::Row;

/// What the build says of one entry. The field names are those of `--json`.
///
/// The project's compiler may be of another release than the tool, so its words are kept as strings.
#[derive(Deserialize, Serialize)]
pub(super) struct Remarks {
    #[serde(skip_serializing)]
    symbol: String,
    checks: Vec<Check>,
    scratch: Vec<Scratch>,
}

#[derive(Deserialize, Serialize)]
struct Check {
    place: Option<SourceLine>,
    message: Option<String>,
    runs: String,
}

#[derive(Deserialize, Serialize)]
struct Scratch {
    place: Option<SourceLine>,
    cause: String,
    bytes: Option<u64>,
    callee: Option<String>,
}

impl Remarks {
    /// Those of a row, from the folder of its build. An older compiler leaves none.
    pub(super) fn read(row: &Row, built: &Path) -> Result<Option<Self>> {
        let path = built.join(format!("{}.remarks.json", row.arch));
        let context = || format!("cannot read {}", path.display());
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.with_context(context)?,
        };
        let all: Vec<Self> = serde_json::from_slice(&bytes).with_context(context)?;
        let Some(mut remarks) = all.into_iter().find(|each| each.symbol == row.symbol) else {
            return Ok(None);
        };
        // The remarks are made from the IR, and only the machine code shows that a call has needed no memory.
        if row.uses_scratch() == Some(false) {
            remarks.scratch.clear();
        }
        Ok(Some(remarks))
    }

    /// Both lists as text.
    pub(super) fn text(&self, row: &Row) -> String {
        let checks = self
            .checks
            .iter()
            .map(|check| at(&check.place, &check.text()));
        let mut scratch = Vec::from_iter(
            self.scratch
                .iter()
                .map(|each| at(&each.place, &each.text())),
        );
        // Some GPUs spill to registers of another kind, and so need no memory for it.
        if let (Some(count @ 1..), Some(true)) = (row.spilled_vgprs(), row.uses_scratch()) {
            scratch.push(format!(
                "{count} spills of vector registers: too many values are live at once"
            ));
        }
        let heading = match row.uses_scratch() {
            Some(true) if scratch.is_empty() => {
                scratch.push("what the back end has put there".into());
                "scratch memory"
            }
            Some(_) => "scratch memory",
            None => "local memory, before the driver spills any registers",
        };
        list("checks that remain", checks.collect()) + &list(heading, scratch)
    }
}

impl Check {
    fn text(&self) -> String {
        let message = self
            .message
            .as_deref()
            .unwrap_or("a panic whose message is made at run time");
        let frequency = match self.runs.as_str() {
            "in_loop" => " (in a loop)",
            "before_loop" => " (tested once, before its loop)",
            _ => "",
        };
        format!("{}{frequency}", Printable(message))
    }
}

impl Scratch {
    fn text(&self) -> String {
        let what = match (self.cause.as_str(), self.bytes, &self.callee) {
            ("too_large", ..) => "a local variable that is too large for registers".into(),
            ("indexed_by_data", ..) => "a local array that is indexed by data".into(),
            ("rolled_loop", ..) => {
                "a local array that is indexed in a loop which stayed rolled".into()
            }
            ("address_taken", ..) => {
                "a local variable whose address goes to a call or into memory".into()
            }
            ("variable", ..) => "a local variable".into(),
            ("formatting", Some(_), _) => "the values of a message".into(),
            ("formatting", None, _) => "a frame for formatting".into(),
            ("call", _, Some(callee)) => format!("a frame for a call of `{}`", Printable(callee)),
            ("call", _, None) => "a frame for a call".into(),
            (other, ..) => Printable(other).to_string(),
        };
        match self.bytes {
            Some(bytes) => format!("{bytes} bytes for {what}"),
            None => what,
        }
    }
}

fn at(place: &Option<SourceLine>, text: &str) -> String {
    match place {
        Some(place) => format!("{place}: {text}"),
        None => format!("at an unknown line: {text}"),
    }
}

fn list(heading: &str, items: Vec<String>) -> String {
    if items.is_empty() {
        return format!("  {heading}: none\n");
    }
    let lines = String::from_iter(items.iter().map(|item| format!("    {item}\n")));
    format!("  {heading}:\n{lines}")
}
