//! Mutation fuzzing of every reader, seeded, and under a cap on memory.
//!
//! `ROCKERNEL_FUZZ_SECONDS` turns the quick run into a long one, and `ROCKERNEL_FUZZ_SEED` picks
//! other inputs. An input joins the corpus when it draws a kind of answer not seen before.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rockernel_code_object::{Bundle, CodeObject, OffloadBundle, Ptx, Result, Target};
use test_harness::{Outcome, Test, tests};

use crate::{bundle, conditions, samples};

const QUICK_INPUTS: u64 = 30_000;
const MAX_INPUT_BYTES: usize = 64 << 10;
const MAX_CORPUS: usize = 400;
/// What a reader may hold at once for an input of up to `MAX_INPUT_BYTES`.
const MAX_HEAP_BYTES: usize = 4 << 20;

pub fn tests() -> Vec<Test> {
    tests![mutated_inputs_cause_no_panic_and_take_little_memory]
}

struct Reader {
    name: &'static str,
    read: fn(&mut [u8]) -> Result<()>,
    seeds: Vec<Vec<u8>>,
    found: Vec<Vec<u8>>,
    answers: HashSet<String>,
    accepted: u64,
    peak: usize,
}

fn readers() -> Outcome<Vec<Reader>> {
    let reader = |name, read: fn(&mut [u8]) -> Result<()>, seeds| {
        let (found, answers) = Default::default();
        Reader {
            name,
            read,
            seeds,
            found,
            answers,
            accepted: 0,
            peak: 0,
        }
    };
    let objects = vec![
        samples::code_object("gfx1100", &[])?,
        samples::code_object("gfx90a:xnack+", &["-mcode-object-version=4"])?,
    ];
    let names = ["gfx942:sramecc+:xnack-", "gfx1100:wave64", "sm_80"].map(Vec::from);
    Ok(vec![
        reader("code object", code_object, objects.clone()),
        reader("metadata", code_object, objects),
        reader(
            "bundle",
            sealed_bundle,
            vec![
                bundle::stored(),
                bundle::with_statics(),
                conditions::sample().to_bytes()?,
            ],
        ),
        reader(
            "offload bundle",
            offload_bundle,
            vec![samples::offload_bundle(&[])?],
        ),
        reader("PTX", ptx, vec![samples::ptx()?]),
        reader("target", target, names.into()),
    ])
}

fn code_object(bytes: &mut [u8]) -> Result<()> {
    let object = CodeObject::parse(bytes)?;
    let size = object.image_size();
    assert!(
        object
            .symbols()
            .iter()
            .all(|symbol| symbol.address + symbol.size <= size)
    );
    for kernel in object.kernels() {
        assert!(kernel.entry_address < size && kernel.descriptor_address + 64 <= size);
        let metadata = &kernel.metadata;
        assert!(
            metadata
                .arguments
                .iter()
                .all(|a| a.offset + a.size <= metadata.kernarg_size)
        );
        let arch = object.target().arch;
        let occupancy = arch.occupancy(metadata.resources(metadata.max_workgroup_size, 0));
        assert!(occupancy.waves_per_simd <= arch.max_waves_per_simd());
    }
    if size <= 1 << 20 {
        assert_eq!(object.load(u64::MAX << 12)?.len() as u64, size);
    }
    Ok(())
}

/// Without a right checksum nothing past the header would be tried.
fn sealed_bundle(bytes: &mut [u8]) -> Result<()> {
    bundle::seal(bytes);
    let bundle = Bundle::parse(bytes)?;
    for entry in &bundle.fast_entries {
        entry.conditions.hold(bytes);
    }
    let written = bundle.to_bytes().expect("what was read can be written");
    assert_eq!(Bundle::parse(&written), Ok(bundle));
    Ok(())
}

fn offload_bundle(bytes: &mut [u8]) -> Result<()> {
    let bundle = OffloadBundle::parse(bytes)?;
    assert!(
        bundle
            .targets()
            .all(|target| bundle.entry_for(target).is_some())
    );
    Ok(())
}

fn ptx(bytes: &mut [u8]) -> Result<()> {
    for entry in Ptx::parse(bytes)?.entries {
        assert!(
            entry
                .parameters
                .windows(2)
                .all(|p| p[0].offset + p[0].size <= p[1].offset)
        );
    }
    Ok(())
}

fn target(bytes: &mut [u8]) -> Result<()> {
    let target: Target = String::from_utf8_lossy(bytes).parse()?;
    assert_eq!(target.to_string().parse(), Ok(target));
    Ok(())
}

/// Changes `bytes` once, at a place in `within`. Only the last three kinds change its length.
fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>, within: std::ops::Range<usize>, kinds: u8) {
    let (at, from) = (rng.usize(within.clone()), rng.usize(within));
    let longest = 1 << rng.u8(..9);
    let run = bytes[from..]
        .iter()
        .take(rng.usize(1..=longest))
        .copied()
        .collect::<Vec<u8>>();
    let width = 1 << rng.u8(..4);
    let field = at / width * width;
    let length = bytes.len() as u64;
    let mut put = |at: usize, new: &[u8]| {
        bytes[at..]
            .iter_mut()
            .zip(new)
            .for_each(|(old, new)| *old = *new)
    };
    match rng.u8(..kinds) {
        0 | 1 => put(at, &[rng.u8(..)]),
        2 | 3 => {
            let power = 1 << rng.u8(..64);
            let near = [0, 0, length, power, u64::MAX - length][rng.usize(..5)];
            put(
                field,
                &near.wrapping_add_signed(rng.i64(-2..=2)).to_le_bytes()[..width],
            );
        }
        4 => put(at, &run),
        5 => put(at, &vec![rng.u8(..); run.len()]),
        6 => bytes[at] ^= 1 << rng.u8(..8),
        7 => bytes[field] = bytes[field].wrapping_add_signed(rng.i8(-16..=16)),
        8 => drop(bytes.splice(at..at, run)),
        9 => drop(bytes.drain(at..bytes.len().min(at + run.len()))),
        _ => bytes.truncate(at + 1),
    }
    bytes.truncate(MAX_INPUT_BYTES);
}

impl Reader {
    fn next_input(&self, rng: &mut Rng) -> Vec<u8> {
        let pool = if self.found.is_empty() || rng.bool() {
            &self.seeds
        } else {
            &self.found
        };
        let mut bytes = pool[rng.usize(..pool.len())].clone();
        for _ in 0..1 << rng.u8(..4) {
            let length = bytes.len();
            match (self.name, rng.u8(..4)) {
                _ if length == 0 => break,
                // The linker puts the note right after the headers, and the tables last.
                ("metadata", _) => mutate(rng, &mut bytes, 0x240..0xe00, 8),
                (_, 0) => mutate(rng, &mut bytes, 0..length.min(0x240), 8),
                (_, 1) => mutate(rng, &mut bytes, length.saturating_sub(0x800)..length, 8),
                _ => mutate(rng, &mut bytes, 0..length, 11),
            }
        }
        bytes
    }

    fn try_input(&mut self, mut bytes: Vec<u8>) -> Outcome {
        let read = std::panic::AssertUnwindSafe(|| (self.read)(&mut bytes));
        let (result, peak) = test_harness::heap::peak(|| std::panic::catch_unwind(read));
        let (Ok(result), ..=MAX_HEAP_BYTES) = (result, peak) else {
            let (_, path) = tempfile::NamedTempFile::new()?.keep()?;
            std::fs::write(&path, bytes)?;
            let (name, path) = (self.name, path.display());
            return Err(format!("the {name} reader failed on {path}, holding {peak} bytes").into());
        };
        self.peak = self.peak.max(peak);
        self.accepted += u64::from(result.is_ok());
        // The kind of answer is the message without its numbers and quoted names.
        let message = result
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default();
        let words = message
            .split(['`', '"'])
            .step_by(2)
            .flat_map(str::split_whitespace);
        let answer = words
            .filter(|word| word.chars().all(char::is_alphabetic))
            .collect();
        if self.found.len() < MAX_CORPUS && self.answers.insert(answer) {
            self.found.push(bytes);
        }
        Ok(())
    }
}

fn mutated_inputs_cause_no_panic_and_take_little_memory() -> Outcome {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>())
            .transpose()
    };
    let rng = &mut Rng::with_seed(setting("ROCKERNEL_FUZZ_SEED")?.unwrap_or(0));
    let duration = setting("ROCKERNEL_FUZZ_SECONDS")?.map(Duration::from_secs);
    let (mut readers, start, mut rounds) = (readers()?, Instant::now(), 0);
    let quick_rounds = QUICK_INPUTS / readers.len() as u64;
    while duration.map_or(rounds < quick_rounds, |duration| start.elapsed() < duration) {
        rounds += 1;
        for reader in &mut readers {
            reader.try_input(reader.next_input(rng))?;
        }
    }
    for Reader {
        name,
        answers,
        accepted,
        peak,
        ..
    } in readers
    {
        let kinds = answers.len();
        if duration.is_some() {
            println!(
                "{name}: {rounds} inputs, {accepted} accepted, {kinds} kinds of answer, {peak} bytes of heap at most"
            );
        }
        assert!(
            accepted > 0 && kinds > 3,
            "the mutations do not exercise the {name} reader"
        );
    }
    Ok(())
}
