//! Takes out of printed IR what says nothing about a pass, and differs between LLVM's versions.

use std::collections::HashMap;

use regex_lite::{Captures, Regex};

/// The lines that LLVM writes by itself.
const NOISE: [&str; 5] = [
    "; ModuleID",
    "; Function Attrs:",
    "source_filename",
    "target ",
    "attributes #",
];

/// Also writes each group of attributes out where it is used, so that no number changes with another.
pub fn tidy(ir: &str) -> String {
    let group = Regex::new(r"(?m)^attributes (#\d+) = \{ (.*) \}$").expect("a valid pattern");
    let reference = Regex::new(r" (#\d+)\b").expect("a valid pattern");
    let mut tidied = String::new();
    // Each part of a split module numbers its own groups.
    for module in ir.split_inclusive("\n; Part ") {
        let groups: HashMap<_, _> = group
            .captures_iter(module)
            .map(|found| found.extract().1.into())
            .collect();
        for line in module.split_inclusive('\n').filter(|line| !is_noise(line)) {
            let line = match line.split_once("; preds = ") {
                Some((label, _)) => &format!("{}\n", label.trim_end()),
                None => line,
            };
            let spelt_out = |found: &Captures<'_>| {
                format!(" {}", groups.get(&found[1]).copied().unwrap_or(&found[1]))
            };
            if line != "\n" || !tidied.ends_with("\n\n") {
                tidied += &reference.replace_all(line, spelt_out);
            }
        }
    }
    tidied.trim().to_owned()
}

fn is_noise(line: &str) -> bool {
    let declares_intrinsic = line.starts_with("declare ") && line.contains(" @llvm.");
    declares_intrinsic || NOISE.iter().any(|start| line.starts_with(start))
}
