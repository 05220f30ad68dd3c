//! `bench chart`: draws the ratios in the tables of `docs/performance.md`, so that each figure is kept once.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::suite::CASES;

/// Each panel's heading in the page, which its table follows, and its title.
const PANELS: [(&str, &str); 3] = [
    ("## Time on NVIDIA", "H200: time over nvcc's"),
    ("### gfx1100", "gfx1100: instructions over clang's"),
    ("### gfx942", "gfx942: instructions over clang's"),
];

/// The ratios at a panel's edges.
const AXIS: [f64; 2] = [0.4, 1.3];

const LABELS: f64 = 110.0;
const PANEL: f64 = 220.0;
const GAP: f64 = 30.0;
const TOP: f64 = 56.0;
const ROW: f64 = 22.0;

pub fn run() -> Result<()> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let page = std::fs::read_to_string(docs.join("performance.md"))
        .context("this needs the repository")?;
    Ok(std::fs::write(docs.join("performance.svg"), draw(&page)?)?)
}

/// The ratio column of the first table after a heading.
fn ratios(page: &str, heading: &str) -> Result<Vec<f64>> {
    let lines = page.lines().skip_while(|line| *line != heading);
    let lines = lines
        .skip_while(|line| !line.starts_with('|'))
        .take_while(|line| line.starts_with('|'));
    let rows: Vec<Vec<&str>> = lines
        .map(|line| line.split('|').map(str::trim).collect())
        .collect();
    let column = rows
        .first()
        .and_then(|names| names.iter().position(|name| *name == "ratio"));
    let ratio = |(name, _): (&str, _)| {
        let row = rows.iter().find(|row| row[1] == name);
        let ratio = row
            .zip(column)
            .and_then(|(row, column)| row.get(column)?.parse().ok());
        let ratio = ratio
            .with_context(|| format!("the table under `{heading}` has no ratio for {name}"))?;
        ensure!(
            (AXIS[0]..=AXIS[1]).contains(&ratio),
            "{ratio} is off the chart: widen its axis"
        );
        Ok(ratio)
    };
    CASES.into_iter().map(ratio).collect()
}

fn draw(page: &str) -> Result<String> {
    let (width, bottom) = (LABELS + 3.0 * (PANEL + GAP), TOP + ROW * CASES.len() as f64);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="{width}" height="{height}" fill="#fff"/>
<text x="8" y="20" font-size="14" font-weight="bold">Safe Rust over C++. Left of the line is better.</text>
"##,
        height = bottom + 24.0
    );
    let middle = |row: usize| TOP + ROW * (row as f64 + 0.5);
    for (row, (name, _)) in CASES.iter().enumerate() {
        writeln!(
            svg,
            r#"<text x="8" y="{}">{name}</text>"#,
            middle(row) + 4.0
        )?;
    }
    for (panel, (heading, title)) in PANELS.into_iter().enumerate() {
        let left = LABELS + panel as f64 * (PANEL + GAP);
        let x = |ratio: f64| left + PANEL * (ratio - AXIS[0]) / (AXIS[1] - AXIS[0]);
        writeln!(svg, r#"<text x="{left}" y="{}">{title}</text>"#, TOP - 10.0)?;
        for (tick, colour) in [(0.5, "#ddd"), (0.75, "#ddd"), (1.0, "#222"), (1.25, "#ddd")] {
            let (x, below) = (x(tick), bottom + 16.0);
            writeln!(
                svg,
                r#"<path d="M{x:.1} {TOP}V{bottom}" stroke="{colour}"/>"#
            )?;
            writeln!(
                svg,
                r#"<text x="{x:.1}" y="{below}" text-anchor="middle" font-size="10">{tick:.2}</text>"#
            )?;
        }
        for (row, ratio) in ratios(page, heading)?.into_iter().enumerate() {
            let (colour, y) = (
                if ratio <= 1.0 { "#2a7ab0" } else { "#d9730d" },
                middle(row),
            );
            let (one, end, label) = (x(1.0), x(ratio), x(ratio.max(1.0)) + 4.0);
            writeln!(
                svg,
                r#"<path d="M{one:.1} {y}H{end:.1}" stroke="{colour}" stroke-width="14"/>"#
            )?;
            writeln!(
                svg,
                r#"<text x="{label:.1}" y="{}" font-size="11">{ratio:.2}</text>"#,
                y + 4.0
            )?;
        }
    }
    Ok(svg + "</svg>\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = include_str!("../../docs/performance.md");

    #[test]
    fn the_chart_shows_the_page_s_tables() {
        let is_current = draw(PAGE).unwrap() == include_str!("../../docs/performance.svg");
        assert!(is_current, "run `cargo xtask bench chart`");
    }

    #[test]
    fn a_missing_row_is_named() {
        let error = draw(&PAGE.replace("| spmv ", "| other ")).unwrap_err();
        assert!(error.to_string().ends_with("no ratio for spmv"), "{error}");
    }
}
