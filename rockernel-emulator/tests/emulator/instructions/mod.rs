//! Every instruction that the emulator executes, on worked examples.
//!
//! The examples are in the text files here, and follow the definitions in AMD's RDNA 3 and CDNA 3
//! manuals, except where `silicon.txt` knows better. Each line is assembly whose operands are values,
//! as `operand.rs` describes:
//!
//! ```text
//! s_addc_u32 s=8, s:3, s:4; scc:1=0
//! ```
//!
//! - `;` separates instructions, and operands that no instruction names.
//! - A line runs on each target whose assembler accepts it, unless it starts with a name such as
//!   `gfx942:` or `wave32:`. At least one must.
//! - `{a|b}` makes two lines. All braces in a line advance together, and so do all `<a|b>`.
//! - `$name = text` defines an abbreviation.

mod operand;
mod program;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rockernel_emulator::Arch;
use test_harness::{Outcome, Test, tests, tools};

use crate::decoding::{is_left_out, mnemonic};
use crate::rig::{Rig, TARGETS, link};
use program::Example;

pub fn tests() -> Vec<Test> {
    tests![every_opcode_gives_the_manual_s_results]
}

const FILES: [&str; 8] = [
    include_str!("scalar.txt"),
    include_str!("control.txt"),
    include_str!("integer.txt"),
    include_str!("float.txt"),
    include_str!("lanes.txt"),
    include_str!("matrix.txt"),
    include_str!("memory.txt"),
    include_str!("silicon.txt"),
];

/// One line for each choice in the brackets.
fn expand(line: &str, [open, close]: [char; 2]) -> Vec<String> {
    let parts: Vec<_> = line.split([open, close]).collect();
    let count = parts.get(1).map_or(1, |part| part.split('|').count());
    let choose = |choice| {
        let part = |(index, &part): (usize, &&str)| match index % 2 {
            0 => part.to_owned(),
            _ => {
                assert_eq!(part.split('|').count(), count, "{line}");
                part.split('|').skip(choice).take(1).collect()
            }
        };
        parts.iter().enumerate().map(part).collect()
    };
    (0..count).map(choose).collect()
}

fn lines() -> Vec<String> {
    let (mut abbreviations, mut all) = (Vec::<(&str, &str)>::new(), Vec::new());
    for line in FILES.into_iter().flat_map(str::lines) {
        if let Some(definition) = line.split_once(" = ") {
            abbreviations.push(definition);
            abbreviations.sort_by_key(|&(name, _)| Reverse(name.len()));
        } else if !line.is_empty() && !line.starts_with('#') {
            let spell = |line: String, &(name, text): &(&str, &str)| line.replace(name, text);
            let line = abbreviations.iter().fold(line.into(), spell);
            let lines = expand(&line, ['<', '>']);
            all.extend(lines.iter().flat_map(|line| expand(line, ['{', '}'])));
        }
    }
    all
}

fn every_opcode_gives_the_manual_s_results() -> Outcome {
    let lines = lines();
    let mut unused: BTreeSet<_> = lines.iter().map(String::as_str).collect();
    let (mut wrong, mut executed) = (Vec::new(), BTreeSet::new());
    for target @ (arch, wave_size) in TARGETS {
        let examples = lines.iter().filter_map(|line| Example::new(line, target));
        let examples = program::accepted(examples.collect(), target)?;
        let object = link(target, &program::text(&examples))?;
        let listing = tools::disassemble(&object)?;
        let names = listing.lines().filter_map(|line| line.strip_prefix('\t'));
        executed.extend(names.map(|text| (arch.name(), mnemonic(text).to_owned())));

        let mut results = program::run(&Rig::load(&object, arch)?, &examples, wave_size)?;
        for example in &examples {
            unused.remove(example.line);
            if let Some(problem) = example.check(&mut results, wave_size) {
                wrong.push(format!(
                    "{arch} wave{wave_size}: {}: {problem}",
                    example.line
                ));
            }
        }
    }
    for &arch in Arch::ALL {
        let path = format!("{}/src/decode/{arch}.txt", env!("CARGO_MANIFEST_DIR"));
        let table = std::fs::read_to_string(path)?;
        let entries = table.lines().filter(|line| !line.starts_with('#'));
        let names: BTreeSet<_> = entries.filter_map(|line| line.split(' ').nth(2)).collect();
        let untested = |name: &&str| {
            !is_left_out(name) && !executed.contains(&(arch.name(), name.to_string()))
        };
        wrong.extend(
            names
                .into_iter()
                .filter(untested)
                .map(|name| format!("{arch}: {name} has no example")),
        );
    }
    wrong.extend(
        unused
            .iter()
            .map(|line| format!("no target accepts {line}")),
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}
