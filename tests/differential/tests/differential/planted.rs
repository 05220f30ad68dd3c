//! The engine, on a generator whose programs fail on purpose.

use anyhow::Result;
use differential_tests::engine::{Campaign, Generator, Kind, Program};

const HARMLESS: &str = "core::hint::black_box(1);";
const WRONG: &str = "if true { return Err(gpus[0].failure(\"planted\")); }";
const CRASH: &str = "assert!(gpus.is_empty(), \"planted\");";
const UNBUILDABLE: &str = "unsafe extern \"C\" { safe fn getpid() -> u32; }
#[kernel] pub fn kernel(out: Scatter<u32>) { out.set(0, getpid()); }";

const PLANTED: Generator = Generator {
    name: "planted",
    batch: 4,
    optimized_every: u64::MAX,
    quick: 0..4,
    generate: |seed| {
        let (items, statements) = match seed {
            0 => ("", vec![CRASH]),
            1 => ("", vec![HARMLESS]),
            2 => ("", vec![HARMLESS, WRONG, CRASH]),
            _ => (UNBUILDABLE, vec![]),
        };
        Box::new(Planted { items, statements })
    },
};

#[derive(Clone)]
struct Planted {
    items: &'static str,
    statements: Vec<&'static str>,
}

impl Program for Planted {
    fn source(&self) -> String {
        format!(
            "{}\nfuzz_support::on_host! {{
pub fn check(gpus: &[fuzz_support::Gpu]) -> fuzz_support::Verdict {{ {} Ok(5) }}\n}}",
            self.items,
            self.statements.concat()
        )
    }

    fn smaller(&self, _: &str) -> Vec<Box<dyn Program>> {
        let mut all: Vec<Box<dyn Program>> = Vec::new();
        for index in 0..self.statements.len() {
            let mut smaller = self.clone();
            smaller.statements.remove(index);
            all.push(Box::new(smaller));
        }
        all
    }
}

#[test]
fn each_failure_is_blamed_on_its_program_and_shrunk_to_its_cause() -> Result<()> {
    let report = crate::run(&Campaign {
        keep_going: true,
        ..Campaign::new(&PLANTED, PLANTED.quick)
    })?;
    let found = report
        .findings
        .iter()
        .map(|finding| (finding.seed, finding.failure.kind));
    assert_eq!(
        Vec::from_iter(found),
        [(0, Kind::Crash), (2, Kind::Wrong), (3, Kind::Build)]
    );
    assert_eq!(report.launches, 5);

    let shrunk = &report.findings[1].source;
    assert!(
        shrunk.contains(WRONG) && !shrunk.contains(HARMLESS) && !shrunk.contains(CRASH),
        "{shrunk}"
    );
    assert!(report.findings[2].failure.text.contains("getpid"));
    Ok(())
}
