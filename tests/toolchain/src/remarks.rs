//! What `inspect` says about checks and scratch memory. It is a part of a test in `tool.rs`, whose builds it shares.

use serde_json::Value;
use test_harness::{Outcome, assert_mentions};

/// Kernels for the end of the example's. The comments mark the lines that the remarks must name.
pub const KERNELS: &str = r#"
#[kernel]
pub fn costly_checks(indices: &[u32], table: &[u32], out: Disjoint<u32>) {
    for (i, out) in out {
        let [a, b] = [indices[2 * i] as usize, indices[2 * i + 1] as usize]; // moved
        let first = table[a]; // first
        let mut sum = first ^ table[b]; // second
        for k in a..b {
            sum += indices[k]; // counted
        }
        while sum > 9 {
            sum = table[sum as usize]; // chased
        }
        assert!(sum != 7, "no \x1b[1mseven\n"); // text
        *out = sum;
    }
}

#[inline(never)]
fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) ^ (fibonacci(n - 2) * 3 + n) / 5 }
}

#[kernel]
pub fn costly_memory(x: &[u32], n: usize, out: Disjoint<u32>) {
    for (i, out) in out {
        let mut large = [0; 512];
        large[i % 512] = *out; *out = large[x[i] as usize % 512]; // large
        let mut counts = [0; 200];
        counts[x[i] as usize % 200] += i as u32; *out += counts[i % 200]; // data
        let mut sums = [1u32; 192];
        for k in 1..n.min(192) { sums[k] += sums[k / 2] * *out; } // rolled
        *out = fibonacci(sums[191] + sums[100]); // call
        println!("{out}"); // print
    }
}
"#;

/// `source` is the kernel crate's, and `inspect` runs that command in its project.
pub fn check(source: &str, inspect: impl Fn(&[&str]) -> Outcome<String>) -> Outcome {
    for arch in ["--arch=gfx942", "--arch=sm_80"] {
        let reports: Value = serde_json::from_str(&inspect(&["costly_checks", "--json", arch])?)?;
        let [fast, general] = ["fast", "general"].map(|name| &entry(&reports, name)["checks"]);
        assert_eq!(
            at(source, "moved", general, "runs"),
            ["in_loop"],
            "{arch}: {general}"
        );
        let expected: [(&str, &[&str]); 5] = [
            ("moved", &[]),
            ("first", &["once"]),
            ("second", &["once"]),
            ("counted", &["before_loop"]),
            ("chased", &["in_loop"]),
        ];
        for (mark, runs) in expected {
            assert_eq!(
                at(source, mark, fast, "runs"),
                runs,
                "{mark}, {arch}: {fast}"
            );
        }
        assert_mentions(
            inspect(&["costly_checks", arch])?,
            &[
                "index out of bounds: the len is {} but the index is {} (in a loop)",
                r"no \u{1b}[1mseven\n",
            ],
        );

        let reports: Value = serde_json::from_str(&inspect(&["costly_memory", "--json", arch])?)?;
        let scratch = &entry(&reports, "fast")["scratch"];
        let expected = [
            ("large", "too_large"),
            ("data", "indexed_by_data"),
            ("rolled", "rolled_loop"),
            ("call", "call"),
            ("print", "formatting"),
        ];
        for (mark, cause) in expected {
            let causes = at(source, mark, scratch, "cause");
            assert!(causes.contains(&cause), "{mark}, {arch}: {scratch}");
        }
    }
    Ok(())
}

/// The report on the entry with this name.
fn entry<'a>(reports: &'a Value, name: &str) -> &'a Value {
    let mut all = reports.as_array().into_iter().flatten();
    let found = all.find(|report| report["entry"] == name);
    found.unwrap_or_else(|| panic!("no {name} entry in {reports}"))
}

/// The values under `key` of the remarks for the line with a mark.
fn at<'a>(source: &str, mark: &str, remarks: &'a Value, key: &str) -> Vec<&'a str> {
    let comment = format!("// {mark}");
    let index = source.lines().position(|line| line.ends_with(&comment));
    let line = index.expect("a line has the mark") + 1;
    let remarks = remarks.as_array().into_iter().flatten();
    let own = remarks.filter(|remark| remark["place"]["line"] == line);
    own.filter_map(|remark| remark[key].as_str()).collect()
}
