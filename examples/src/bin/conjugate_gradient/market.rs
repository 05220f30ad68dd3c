//! Reads the Matrix Market format: `coordinate` files that are `real`, `integer` or `pattern`, and
//! `general` or `symmetric`.
//!
//! Memory grows with the entries that are read, never with what a file claims.

use std::io::{BufRead, Read};
use std::ops::RangeInclusive;

/// The bytes in a line. The format allows 1024, but some files have longer comments.
const LONGEST_LINE: usize = 1 << 16;
const MOST_ROWS: usize = u32::MAX as usize;
const MOST_ENTRIES: usize = 1 << 28;

/// A sparse matrix. Its entries count from 0, are sorted, and are in distinct places.
#[derive(Debug, PartialEq)]
pub struct Matrix {
    pub shape: [usize; 2],
    pub entries: Vec<(usize, usize, f64)>,
}

impl Matrix {
    /// Sorts the entries, and adds up those in one place.
    pub fn new(shape: [usize; 2], mut entries: Vec<(usize, usize, f64)>) -> Self {
        entries.sort_by_key(|&(row, column, _)| (row, column));
        entries.dedup_by(|later, first| {
            let same = (later.0, later.1) == (first.0, first.1);
            first.2 += if same { later.2 } else { 0.0 };
            same
        });
        Self { shape, entries }
    }
}

/// An error has the number of its line.
pub fn read(source: impl BufRead) -> Result<Matrix, String> {
    let mut lines = Lines { source, number: 0 };
    parse(&mut lines).map_err(|error| format!("line {}: {error}", lines.number))
}

struct Lines<R> {
    source: R,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    fn next(&mut self) -> Result<Option<String>, String> {
        self.number += 1;
        let (mut line, mut source) = (Vec::new(), (&mut self.source).take(LONGEST_LINE as u64 + 1));
        match source
            .read_until(b'\n', &mut line)
            .map_err(|error| error.to_string())?
        {
            0 => Ok(None),
            1..=LONGEST_LINE => Ok(Some(String::from_utf8_lossy(&line).trim().to_owned())),
            _ => Err(format!(
                "it has more than {LONGEST_LINE} bytes; is this a text file?"
            )),
        }
    }

    /// The first line that is not blank, without a byte-order mark.
    fn banner(&mut self) -> Result<String, String> {
        while let Some(line) = self.next()? {
            match line.trim_start_matches('\u{feff}') {
                "" => {}
                banner => return Ok(banner.to_lowercase()),
            }
        }
        Err("the file is empty".into())
    }

    /// The next line that has more than a comment, without that.
    fn next_data(&mut self) -> Result<Option<String>, String> {
        while let Some(mut line) = self.next()? {
            line.truncate(line.find('%').unwrap_or(line.len()));
            if !line.is_empty() {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// The start of a text, fit for a message.
fn shown(text: &str) -> String {
    text.chars().take(80).flat_map(char::escape_debug).collect()
}

fn unexpected(line: &str, expected: &str) -> String {
    format!(
        "expected {expected}, with spaces between them, and found `{}`",
        shown(line)
    )
}

/// Fortran writes an exponent with a `D`.
fn real(word: &str) -> Option<f64> {
    let value = word
        .parse()
        .or_else(|_| word.replace(['d', 'D'], "e").parse());
    value.ok().filter(|value: &f64| value.is_finite())
}

/// NumPy's `savetxt` and MATLAB's `save` write whole numbers as floats too.
fn whole(word: &str, what: &str, range: RangeInclusive<usize>) -> Result<usize, String> {
    let (first, last) = (*range.start(), *range.end());
    match real(word) {
        Some(number) if number.fract() == 0.0 && (first as f64..=last as f64).contains(&number) => {
            Ok(number as usize)
        }
        _ => Err(format!(
            "{what} is `{}`; it must be a whole number from {first} to {last}",
            shown(word)
        )),
    }
}

/// Whether a file with this first line is a pattern, and whether it is symmetric.
fn kind(banner: &str) -> Result<(bool, bool), String> {
    // `printf` makes one `%` of the two.
    match words(banner.trim_start_matches('%'))[..] {
        [
            "matrixmarket",
            "matrix",
            "coordinate",
            field @ ("real" | "integer" | "pattern"),
            symmetry @ ("general" | "symmetric"),
        ] => Ok((field == "pattern", symmetry == "symmetric")),
        ["matrixmarket", ..] if banner.contains('\r') => Err("lines end in CR alone; save the file with LF or CRLF".into()),
        ["matrixmarket", ..] => Err(format!(
            "`{}` is not supported; give a `matrix coordinate` file that is `real`, `integer` or \
             `pattern`, and `general` or `symmetric`", shown(banner)
        )),
        _ => Err("expected a first line such as `%%MatrixMarket matrix coordinate real general`; if the \
                  file is compressed, unpack it, and if it is UTF-16, save it as UTF-8".into()),
    }
}

fn parse(lines: &mut Lines<impl BufRead>) -> Result<Matrix, String> {
    let (is_pattern, is_symmetric) = kind(&lines.banner()?)?;
    let sizes = lines.next_data()?.unwrap_or_default();
    let [rows, columns, count] = words(&sizes)[..] else {
        return Err(unexpected(
            &sizes,
            "the numbers of rows, columns and entries",
        ));
    };
    let rows = whole(rows, "the number of rows", 1..=MOST_ROWS)?;
    let columns = whole(columns, "the number of columns", 1..=MOST_ROWS)?;
    let count = whole(count, "the number of entries", 0..=MOST_ENTRIES)?;
    if is_symmetric && rows != columns {
        return Err(format!(
            "a symmetric matrix must be square, not {rows} by {columns}"
        ));
    }

    let (mut entries, mut is_lower) = (Vec::new(), None);
    for done in 0..count {
        let cut_short =
            || format!("the file ends after {done} of {count} entries; is it complete?");
        let line = lines.next_data()?.ok_or_else(cut_short)?;
        let (row, column, value) = match (&words(&line)[..], is_pattern) {
            (&[row, column], true) => (row, column, "1"),
            (&[row, column, value], false) => (row, column, value),
            (_, true) => return Err(unexpected(&line, "a row and a column")),
            (_, false) => return Err(unexpected(&line, "a row, a column and a value")),
        };
        let row = whole(row, "the row", 1..=rows)? - 1;
        let column = whole(column, "the column", 1..=columns)? - 1;
        let value = real(value).ok_or_else(|| {
            format!(
                "the value is `{}`; it must be a finite number, written like `-1234.5`",
                shown(value)
            )
        })?;
        entries.push((row, column, value));
        if is_symmetric && row != column {
            // Mirroring both triangles would double every entry off the diagonal.
            if *is_lower.get_or_insert(row > column) != (row > column) {
                return Err(
                    "there are entries on both sides of the diagonal; list one triangle, or \
                            write `general` in place of `symmetric`"
                        .into(),
                );
            }
            entries.push((column, row, value));
        }
    }
    if lines.next_data()?.is_some() {
        return Err(format!(
            "there are more entries than the {count} that the file declares"
        ));
    }
    Ok(Matrix::new([rows, columns], entries))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fastrand::Rng;
    use test_harness::assert_fails;

    use super::{Matrix, read};

    /// A file in any supported form, and its matrix.
    fn file(rng: &mut Rng) -> (String, Matrix) {
        let (field, is_symmetric) = (["real", "Integer", "pattern"][rng.usize(..3)], rng.bool());
        let (rows, count, end) = (
            rng.usize(1..9),
            rng.usize(..20),
            ["\n", " \r\n", "\n\n% é\n"][rng.usize(..3)],
        );
        let (columns, symmetry) = if is_symmetric {
            (rows, "symmetric")
        } else {
            (rng.usize(1..9), "GENERAL")
        };
        let mut text = format!(
            "%%MatrixMarket matrix coordinate {field} {symmetry}{end}{rows} {columns}\t{count}"
        );
        let (mut sums, is_lower) = (BTreeMap::new(), rng.bool());
        for _ in 0..count {
            let (mut row, mut column, whole) = (
                rng.usize(..rows),
                rng.usize(..columns),
                f64::from(rng.i8(..)),
            );
            if is_symmetric && (row > column) != is_lower {
                (row, column) = (column, row);
            }
            let (value, written) = match field {
                "real" => (whole / 64.0, format!("{:+e}", whole / 64.0)),
                "pattern" => (1.0, String::new()),
                _ => (whole, whole.to_string()),
            };
            text += &format!("{end} {} {} {written}", row + 1, column + 1);
            *sums.entry((row, column)).or_default() += value;
            if is_symmetric && row != column {
                *sums.entry((column, row)).or_default() += value;
            }
        }
        let entries = sums
            .into_iter()
            .map(|((row, column), sum)| (row, column, sum))
            .collect();
        (
            text,
            Matrix {
                shape: [rows, columns],
                entries,
            },
        )
    }

    #[test]
    fn a_written_matrix_is_read_back() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..2000 {
            let (text, matrix) = file(&mut rng);
            assert_eq!(read(text.as_bytes()), Ok(matrix), "{text}");
        }
    }

    #[test]
    fn what_editors_and_other_programs_write_is_read() {
        let plain = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 25\n2 1 -0.5\n";
        let entries = [(0, 0, 25.0), (0, 1, -0.5), (1, 0, -0.5)];
        for (usual, other) in [
            ("%%", "\u{feff}%%"),
            ("%%", "\n  \n%%"),
            ("%%", "%"),
            ("25", "2.5D+01"),
            ("25", "25 % the spring"),
            ("2 1 ", "2.000e+00 1.000e+00 "),
            ("2 1 ", "1 2 "),
        ] {
            let text = plain.replace(usual, other);
            let found = read(text.as_bytes()).map(|matrix| matrix.entries);
            assert_eq!(found, Ok(entries.into()), "{text}");
        }
    }

    #[test]
    fn a_damaged_file_gives_an_error_or_entries_inside_its_shape() {
        let (mut rng, mut accepted) = (Rng::with_seed(2), 0);
        let scraps: [&[u8]; 8] = [
            b"",
            b"0",
            b"9",
            b"-",
            b"\n",
            b"%",
            b"\xff",
            b"99999999999999999999",
        ];
        for _ in 0..10_000 {
            let mut bytes = file(&mut rng).0.into_bytes();
            for _ in 0..rng.usize(1..4) {
                let start = rng.usize(..bytes.len());
                let end = bytes.len().min(start + rng.usize(..4));
                bytes.splice(start..end, scraps[rng.usize(..8)].iter().copied());
            }
            match read(&bytes[..]) {
                Ok(Matrix { shape, entries }) => {
                    assert!(
                        entries
                            .iter()
                            .all(|entry| entry.0 < shape[0] && entry.1 < shape[1])
                    );
                    accepted += 1;
                }
                Err(error) => assert!(error.starts_with("line "), "{error}"),
            }
        }
        assert!((100..9000).contains(&accepted), "{accepted}");
    }

    #[test]
    fn each_fault_is_named_with_its_line() {
        for (body, line, fault) in [
            ("", 2, "numbers of rows"),
            ("2 3 0", 2, "square"),
            ("4294967296 1 0", 2, "from 1 to 4294967295"),
            ("2 2 268435457", 2, "from 0 to 268435456"),
            ("2 2 268435456\n1 1 1", 4, "after 1 of 268435456"),
            ("2 2 1\n0 1 1", 3, "the row is `0`"),
            ("2 2 1\n1 3 1", 3, "the column is `3`"),
            ("2 2 1\n1 1 nan", 3, "finite"),
            ("2 2 1\n1.5 1 1", 3, "a whole number"),
            ("2 2 1\n1 1 2,5", 3, "like `-1234.5`"),
            ("2 2 1\n1,1,2", 3, "spaces between them, and found `1,1,2`"),
            ("2 2 2\n2 1 -1\n1 2 -1", 4, "both sides of the diagonal"),
            ("2 2 1\n1 1", 3, "and a value"),
            ("2 2 1\n1 1 1\n2 2 1", 4, "more entries"),
        ] {
            let text = format!("%%MatrixMarket matrix coordinate real symmetric\n{body}");
            assert_fails(read(text.as_bytes()), &[&format!("line {line}: "), fault]);
        }
        assert_fails(read(&b""[..]), &["empty"]);
        assert_fails(read(&b"\xff\xfe%\0%\0"[..]), &["UTF-16"]);
        assert_fails(
            read(&b"%%MatrixMarket matrix coordinate real general\r1 1 0"[..]),
            &["CR alone"],
        );
        assert_fails(read(&b"\x1f\x8b"[..]), &["line 1: ", "unpack"]);
        assert_fails(
            read(&b"%%MatrixMarket matrix array real general"[..]),
            &["not supported"],
        );
        assert_fails(
            read(std::io::BufReader::new(std::io::repeat(0))),
            &["65536 bytes"],
        );
    }
}
