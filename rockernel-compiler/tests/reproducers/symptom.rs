//! The ways in which a fault can show.

use std::process::Command;
use std::time::Duration;

use libtest_mimic::Failed;
use regex_lite::Regex;
use rockernel_compiler::isolated::Case;
use rockernel_compiler::{Child, Error};
use rockernel_emulator::{Dispatch, Gpu};

use crate::common::settings;

/// The memory that a reproducer may use.
const MEMORY_BYTES: usize = 16 << 10;

pub enum Symptom {
    /// `None` stands for any word.
    WrongResult {
        expected: Vec<Option<u32>>,
    },
    WrongCode(Regex),
    MissingCode(Regex),
    WrongError(Regex),
}

impl Symptom {
    pub fn read(text: &str) -> Result<Self, Failed> {
        let pattern = |key| {
            settings(text, key)
                .next()
                .map(|pattern| Regex::new(&format!("(?m){pattern}")))
                .transpose()
        };
        let expected = words(text, "expect")?;
        let mut found =
            Vec::from_iter((!expected.is_empty()).then_some(Self::WrongResult { expected }));
        found.extend(pattern("wrong-code")?.map(Self::WrongCode));
        found.extend(pattern("missing-code")?.map(Self::MissingCode));
        found.extend(pattern("wrong-error")?.map(Self::WrongError));
        match <[Self; 1]>::try_from(found) {
            Ok([symptom]) => Ok(symptom),
            Err(_) => Err("a reproducer has exactly one symptom".into()),
        }
    }

    /// What shows the fault in this compiler's work, if anything does.
    pub fn look(&self, compiler: &mut Child, case: &Case) -> Result<Option<String>, Failed> {
        Ok(match self {
            Self::WrongResult { expected } => {
                let got = run(&compiler.code_of(case)?, case)?;
                let got = &got[..expected.len()];
                let differs = got
                    .iter()
                    .zip(expected)
                    .any(|(got, word)| word.is_some_and(|word| word != *got));
                differs.then(|| format!("{got:08x?}"))
            }
            Self::WrongCode(pattern) => {
                Some(compiler.assembly_of(case)?).filter(|code| pattern.is_match(code))
            }
            Self::MissingCode(pattern) => {
                Some(compiler.assembly_of(case)?).filter(|code| !pattern.is_match(code))
            }
            Self::WrongError(pattern) => match compiler.code_of(case) {
                Ok(_) => None,
                Err(error @ (Error::GaveUp { .. } | Error::Died { .. }))
                    if pattern.is_match(&error.to_string()) =>
                {
                    Some(error.to_string())
                }
                Err(error) => return Err(error.into()),
            },
        })
    }
}

/// The words of all comments with this key.
fn words(text: &str, key: &str) -> Result<Vec<Option<u32>>, Failed> {
    let words = settings(text, key).flat_map(str::split_whitespace);
    let parsed = words.map(|word| {
        (word != "_")
            .then(|| u32::from_str_radix(word, 16))
            .transpose()
    });
    Ok(parsed.collect::<Result<_, _>>()?)
}

/// The memory after the kernel has run in the emulator.
fn run(object: &[u8], case: &Case) -> Result<Vec<u32>, Failed> {
    let arch = rockernel_emulator::Arch::ALL
        .iter()
        .copied()
        .find(|arch| arch.name() == case.target.llvm_cpu());
    let gpu = Gpu::new(arch.ok_or("the emulator lacks this arch")?);
    let module = gpu.load_module(&link(object)?)?;
    let input = words(&case.ir, "input")?
        .into_iter()
        .map(Option::unwrap_or_default);
    let mut bytes = Vec::from_iter(input.flat_map(u32::to_le_bytes));
    bytes.resize(MEMORY_BYTES, 0);
    let memory = gpu.allocate(MEMORY_BYTES as u64)?;
    gpu.write(memory, &bytes)?;

    let items = settings(&case.ir, "work-items")
        .next()
        .unwrap_or("1")
        .parse()?;
    let arguments = memory.to_le_bytes();
    let mut dispatch = Dispatch::new([1; 3], [items, 1, 1], &arguments);
    // It turns a hang into a failure.
    dispatch.control.time_limit = Some(Duration::from_secs(60));
    gpu.dispatch(&module.kernel("reproducer")?, &dispatch)?;
    gpu.read(memory, &mut bytes)?;
    Ok(Vec::from_iter(
        bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes),
    ))
}

fn link(object: &[u8]) -> Result<Vec<u8>, Failed> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in.o"), object)?;
    let output = Command::new(rockernel_toolchain::Compiler::active()?.linker()?)
        .args(["-shared", "--no-undefined", "in.o", "-o", "out.hsaco"])
        .current_dir(&folder)
        .output()?;
    match output.status.success() {
        true => Ok(std::fs::read(folder.path().join("out.hsaco"))?),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}
