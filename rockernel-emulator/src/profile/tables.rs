//! A profile as text.

use std::fmt;

use super::{Line, Profile};

/// How many source lines are shown.
const HOTTEST: usize = 10;

fn percent(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share))
}

/// Writes a blank line and rows in columns, the first flush left.
fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    head: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = [head.map(String::from)].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    writeln!(f)?;
    for row in &rows {
        write!(f, "  {:<1$}", row[0], widths[0])?;
        for (cell, width) in row.iter().zip(widths).skip(1) {
            write!(f, "  {cell:>width$}")?;
        }
        writeln!(f)?;
    }
    Ok(())
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (total, all) = (&self.total, self.total.instructions.total());
        let share = |count: u64| percent(Some(count as f64 / all as f64));
        writeln!(
            f,
            "{} on {}: grid {:?}, block {:?}, {} waves of {}, lane utilisation {}",
            self.kernel,
            self.arch,
            self.grid,
            self.block,
            self.waves,
            self.wave_size,
            percent(total.lane_utilisation()),
        )?;
        match &self.reason {
            Some(reason) => writeln!(f, "  {} entry: {reason}", self.entry)?,
            None => writeln!(f, "  {} entry", self.entry)?,
        }

        let classes = total.instructions.classes().into_iter();
        let classes = classes.chain([("all", all)]).filter(|&(_, n)| n != 0);
        let rows = classes.map(|(name, count)| {
            let each = format!("{:.1}", count as f64 / self.waves as f64);
            [name.into(), count.to_string(), each, share(count)]
        });
        table(f, ["instructions", "executed", "per wave", "share"], rows)?;

        let kinds = [
            ("global loads", total.loads),
            ("global stores", total.stores),
            ("global atomics", total.atomics),
            ("scalar loads", total.scalar_loads),
            ("scratch", total.scratch),
        ];
        let used = kinds.into_iter().filter(|(_, kind)| kind.requests != 0);
        let rows = used.map(|(name, kind)| {
            let [requests, bytes, lines] =
                [kind.requests, kind.bytes, kind.cache_lines].map(|count| count.to_string());
            [
                name.into(),
                requests,
                bytes,
                lines,
                percent(kind.coalescing()),
            ]
        });
        let head = ["memory", "requests", "bytes", "cache lines", "coalescing"];
        table(f, head, rows)?;

        let rows = [total.lds].into_iter().filter(|lds| lds.requests != 0);
        let rows = rows.map(|lds| {
            let [requests, bytes, passes, conflicts] =
                [lds.requests, lds.bytes, lds.passes, lds.bank_conflicts].map(|n| n.to_string());
            ["accesses".into(), requests, bytes, passes, conflicts]
        });
        table(
            f,
            ["LDS", "requests", "bytes", "passes", "bank conflicts"],
            rows,
        )?;

        let rows = self.lines.iter().take(HOTTEST);
        let rows = rows.map(|Line { file, line, counts }| {
            [
                format!("{file}:{line}"),
                counts.instructions.total().to_string(),
                share(counts.instructions.total()),
                percent(counts.lane_utilisation()),
                counts.global().bytes.to_string(),
                percent(counts.global().coalescing()),
                counts.lds.bank_conflicts.to_string(),
            ]
        });
        let head = [
            "hottest lines",
            "executed",
            "share",
            "lanes",
            "global bytes",
            "coalescing",
            "bank conflicts",
        ];
        table(f, head, rows)
    }
}
