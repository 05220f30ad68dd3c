//! `cargo xtask api`: documents the published crates as docs.rs does, and compares what is public with a snapshot.
//!
//! It reads rustdoc's HTML, since the JSON leaves out what a facade re-exports from other crates.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cargo_rockernel::run;
use regex_lite::Regex;

use crate::workspace;

/// The crates whose API is kept for good.
const PUBLIC: [&str; 3] = ["rockernel", "rockernel-algorithms", "rockernel-build"];

/// Every crate that is published. Cargo takes patterns.
const PUBLISHED: [&str; 2] = ["rockernel*", "cargo-rockernel"];

#[derive(clap::Args)]
pub struct Api {
    /// Write the snapshots anew
    #[arg(long)]
    bless: bool,
}

impl Api {
    pub fn run(self) -> Result<()> {
        let target = workspace::target_dir()?;
        let mut cargo = workspace::cargo("doc");
        cargo.args(["--no-deps", "--lib"]);
        cargo.args(PUBLISHED.iter().flat_map(|name| ["--package", name]));
        cargo.args([
            "--features",
            "rockernel/glam,rockernel/half,rockernel/num-complex,rockernel-algorithms/ndarray",
        ]);
        // rustdoc never removes the page of an item that is gone.
        if target.join("doc").exists() {
            fs::remove_dir_all(target.join("doc"))?;
        }
        run(cargo.envs([
            ("DOCS_RS", "1"),
            ("RUSTDOCFLAGS", "--deny=warnings --cfg=docsrs"),
        ]))?;

        let mut changes = String::new();
        for name in PUBLIC {
            let (mut lines, library) = (BTreeSet::new(), name.replace('-', "_"));
            Reader::new()?.folder(&target.join("doc").join(&library), &library, &mut lines)?;
            ensure!(
                !lines.is_empty(),
                "rustdoc's pages for {name} have a form that is new to this command"
            );
            let snapshot = workspace::root().join(format!("xtask/public-api/{name}.txt"));
            if self.bless {
                fs::write(
                    &snapshot,
                    lines
                        .iter()
                        .map(|line| format!("{line}\n"))
                        .collect::<String>(),
                )?;
            }
            let kept = fs::read_to_string(&snapshot)
                .with_context(|| format!("cannot read {}", snapshot.display()))?;
            let kept: BTreeSet<String> = kept.lines().map(String::from).collect();
            changes.extend(kept.difference(&lines).map(|line| format!("\n- {line}")));
            changes.extend(lines.difference(&kept).map(|line| format!("\n+ {line}")));
        }
        ensure!(
            changes.is_empty(),
            "the public API has changed. What was released must stay; to accept the change, run \
             `cargo xtask api --bless`{changes}"
        );
        Ok(())
    }
}

struct Reader {
    /// An item's declaration, an `impl` line, a member of either, or a re-export.
    declaration: Regex,
    /// Tags, and the buttons among them.
    markup: Regex,
    /// The methods that `Deref` brings, which change with the toolchain.
    borrowed: Regex,
}

impl Reader {
    fn new() -> Result<Self> {
        Ok(Self {
            declaration: Regex::new(concat!(
                r#"(?s)<pre class="rust item-decl">(.*?)</pre>|<h3 class="code-header">(.*?)</h3>"#,
                r#"|<h4 class="code-header">(.*?)</h4>|<code>(pub use .*?)</code>"#,
            ))?,
            borrowed: Regex::new(
                r#"(?s)<h2 id="deref-methods.*?(<h2 id="trait-implementations")"#,
            )?,
            markup: Regex::new(
                r#"(?s)<summary.*?</summary>|<a href="." class="tooltip".*?</a>|<[^>]*>"#,
            )?,
        })
    }

    fn folder(&self, folder: &Path, module: &str, lines: &mut BTreeSet<String>) -> Result<()> {
        for entry in folder.read_dir()? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.is_dir() {
                self.folder(&path, &format!("{module}::{name}"), lines)?;
            } else if let Some(page) = name.strip_suffix(".html") {
                let item = page
                    .split_once('.')
                    .map_or(module.to_owned(), |(_kind, item)| {
                        format!("{module}::{item}")
                    });
                // rustdoc repeats the page of whatever a prelude re-exports.
                if module.contains("::prelude") {
                    lines.insert(item);
                } else {
                    self.page(&fs::read_to_string(&path)?, &item, lines);
                }
            }
        }
        Ok(())
    }

    fn page(&self, html: &str, item: &str, lines: &mut BTreeSet<String>) {
        // Blanket implementations follow from the rest, and so do the members of a trait's implementation.
        let own = html
            .split(r#"<h2 id="blanket-implementations""#)
            .next()
            .unwrap_or(html);
        let own = self.borrowed.replace_all(own, "$1");
        let mut implementation = String::new();
        for found in self.declaration.captures_iter(&own) {
            let text = |group| found.get(group).map(|html| self.text(html.as_str()));
            if let Some(line) = text(2) {
                implementation = line;
                if implementation.contains(" for ")
                    && !implementation.contains("Freeze for")
                    && !implementation.contains("UnsafeUnpin for")
                {
                    lines.insert(format!("{item}: {implementation}"));
                }
            } else if let Some(member) = text(3) {
                let is_inherent = member.starts_with("pub ") && !implementation.contains(" for ");
                if is_inherent || (member.starts_with("type ") && !implementation.is_empty()) {
                    lines.insert(format!("{item}: {implementation} {{ {member} }}"));
                }
            } else if let Some(declaration) = text(1).or_else(|| text(4)) {
                lines.insert(format!("{item}: {declaration}"));
            }
        }
    }

    fn text(&self, html: &str) -> String {
        let text = self
            .markup
            .replace_all(&html.replace("<div", " <div"), "")
            .into_owned();
        let entities = [
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&#39;", "'"),
            ("&quot;", "\""),
            ("&amp;", "&"),
        ];
        let text = entities
            .iter()
            .fold(text, |text, (entity, letter)| text.replace(entity, letter));
        text.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace("( ", "(")
            .replace(", )", ")")
    }
}
