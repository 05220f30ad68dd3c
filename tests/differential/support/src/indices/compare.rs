//! Launches a kernel on both sides of each of its checks, and compares it with its twin.
//!
//! A fast entry is wrong if it leaves out a check that would fail. The launch most likely to show that fails one
//! check by the least amount and has plenty of all other room, so that every other condition of the entry holds.

use std::fmt::LowerHex;

use fastrand::Rng;
use rockernel::Panic;
use rockernel::emulator::{self, Checks};

use super::buffers::{Buffers, CANARY, Contents, MARGIN, Outcome, Views};
use super::inputs::{Inputs, Room};
use super::model::Item;
use super::twin::{Expected, Frame, Memory, Report, Twin};
use crate::{Gpu, Verdict};

/// How many inputs are drawn for one part, at most.
const DRAWS: usize = 48;
/// How many of those are launched that pass all checks, and how many that fail one with all their room.
const PASSING: usize = 7;
const PANICKING: usize = 4;

/// A generated kernel.
#[derive(Debug)]
pub struct Subject {
    /// The seed of its inputs.
    pub seed: u64,
    /// The values of [`Scalars::parts`](super::Scalars::parts) to run it with.
    pub parts: &'static [u32],
    /// How it calls its body.
    pub frame: Frame,
    /// The size that it declares.
    pub workgroup_size: Option<[usize; 3]>,
    /// Whether it may ask for `y` or `z`. If not, only flat launches take its fast entry.
    pub names_axes: bool,
    /// Calls its body with `i` and `j`.
    pub twin: fn(usize, usize, Memory<'_>) -> u64,
    /// Launches it.
    pub launch: fn(Views<'_>) -> rockernel::Result<()>,
}

/// Compares a kernel with its twin on each device, and says on stderr how often its fast entry ran.
///
/// # Errors
///
/// At the first launch that differs or fails.
pub fn compare(gpus: &[Gpu], subject: &Subject) -> Verdict {
    let contents = Contents::new();
    let twin = Twin::new(subject, &contents);
    let cases = subject.parts.iter();
    let cases = Vec::from_iter(cases.flat_map(|&parts| cases_of(&twin, subject, parts)));
    let mut ended = 0;
    let mut fast = 0;
    let mut ordinary = 0;
    let mut ordinary_fast = 0;
    for gpu in gpus {
        let buffers = Buffers::new(&gpu.device, &contents);
        let mut buffers = buffers.map_err(|error| gpu.failure(error.to_string()))?;
        for (inputs, expected) in &cases {
            let failure = |text| gpu.failure(format!("{text}\n{inputs}"));
            // Work-items write the same value to the same element on purpose.
            let outcome = emulator::ignoring(Checks::RACE, || buffers.launch(subject, inputs));
            let outcome = outcome.map_err(|error| failure(error.to_string()))?;
            judge(inputs, expected, &outcome).map_err(failure)?;
            if outcome.panic.is_none() {
                ended += 1;
                let is_fast = outcome.out[MARGIN] & 1;
                fast += is_fast;
                if inputs.is_ordinary(subject) {
                    ordinary += 1;
                    ordinary_fast += is_fast;
                }
            }
        }
    }
    eprintln!("fast entry: {fast} of {ended} launches that did not panic");
    eprintln!("fast entry: {ordinary_fast} of {ordinary} ordinary launches");
    Ok((cases.len() * gpus.len()) as u64)
}

/// The launches for some parts of a kernel. They do not depend on its other parts, which shrinking removes.
fn cases_of(twin: &Twin<'_>, subject: &Subject, parts: u32) -> Vec<(Inputs, Expected)> {
    let mut random = Rng::with_seed(subject.seed.rotate_left(32) ^ u64::from(parts));
    let mut cases = Vec::new();
    let mut passing = 0;
    let mut panicking = 0;
    for draw in 0..DRAWS {
        let inputs = Inputs::random(&mut random, subject, parts);
        match twin.expect(&inputs) {
            Some(expected @ Expected::Ends { .. }) => {
                let tight = tighten(twin, &inputs);
                // With inputs that reach no check, only the values can be wrong.
                if !tight.is_empty() || draw % 4 == 0 {
                    passing += 1;
                    cases.push((inputs, expected));
                }
                let expect = |inputs| Some((inputs, twin.expect(&inputs)?));
                cases.extend(tight.into_iter().filter_map(expect));
            }
            Some(expected) if panicking < PANICKING => {
                panicking += 1;
                cases.push((inputs, expected));
            }
            _ => {}
        }
        if passing == PASSING {
            break;
        }
    }
    cases
}

/// For each room that these inputs need, a launch with one too little. Then one with just enough of all, and one with half.
fn tighten(twin: &Twin<'_>, inputs: &Inputs) -> Vec<Inputs> {
    let mut launches = Vec::new();
    let mut exact = *inputs;
    for room in Room::ALL {
        let least = twin.least_room(inputs, room);
        if let Some(too_little) = least.checked_sub(1) {
            launches.push(inputs.with_room(room, too_little));
            exact = exact.with_room(room, least);
        }
    }
    if !launches.is_empty() {
        launches.push(exact);
        launches.extend(cramped(&exact));
    }
    launches
}

/// A launch that fails several checks, of which each work-item must report its first.
fn cramped(exact: &Inputs) -> Option<Inputs> {
    let buffers = &Room::ALL[..=Room::Lds as usize];
    let shrink = |inputs: Inputs, &room| inputs.with_room(room, inputs.room(room) / 2);
    let is_needed = buffers.iter().any(|&room| exact.room(room) < room.most());
    is_needed.then(|| buffers.iter().fold(*exact, shrink))
}

fn judge(inputs: &Inputs, expected: &Expected, outcome: &Outcome) -> Result<(), String> {
    let out = inside("out", &outcome.out, inputs.outputs.iter().product())?;
    let w = inside("w", &outcome.w, inputs.len(Room::W))?;
    match (expected, &outcome.panic) {
        (
            Expected::Ends {
                out: hashes,
                w: stamps,
            },
            None,
        ) => {
            let without_entry = Vec::from_iter(out.iter().map(|value| value & !1));
            same("out", &without_entry, hashes)?;
            same("w", w, stamps)
        }
        (Expected::Ends { .. }, Some(panic)) => {
            Err(format!("{panic}\nand the host does not panic"))
        }
        (Expected::Panics(panics), Some(panic)) => is_among(panic, panics),
        (Expected::Panics(panics), None) => {
            let (item, report) = &panics[0];
            Err(format!(
                "the launch did not panic, and on the host work-item {:?} of workgroup {:?} does: {report}",
                item.local, item.group
            ))
        }
    }
}

/// The `len` elements of a buffer that the kernel was given, if it wrote no others.
fn inside<'a, T>(name: &str, buffer: &'a [T], len: usize) -> Result<&'a [T], String>
where
    T: From<u32> + PartialEq,
{
    let view = MARGIN..MARGIN + len;
    let mut outside = (0..view.start).chain(view.end..buffer.len());
    match outside.find(|&index| buffer[index] != CANARY.into()) {
        Some(index) => Err(format!(
            "the kernel wrote element {} of `{name}`, which has {len}",
            index as isize - MARGIN as isize
        )),
        None => Ok(&buffer[view]),
    }
}

fn same<T: LowerHex + PartialEq>(name: &str, actual: &[T], expected: &[T]) -> Result<(), String> {
    match (0..actual.len()).find(|&index| actual[index] != expected[index]) {
        Some(index) => Err(format!(
            "`{name}[{index}]` is {:#x}, and on the host {:#x}",
            actual[index], expected[index]
        )),
        None => Ok(()),
    }
}

/// Any of the work-items that panic may be the one to report, but it must report its own panic.
fn is_among(panic: &Panic, panics: &[(Item, Report)]) -> Result<(), String> {
    let position = [panic.workgroup, panic.workitem].map(|axes| axes.map(|at| at as usize));
    let own = panics
        .iter()
        .find(|(item, _)| [item.group, item.local] == position);
    let Some((_, report)) = own else {
        return Err(format!(
            "{panic}\nand on the host only other work-items panic"
        ));
    };
    let place = (panic.line, panic.column);
    match report.message == panic.message && report.place.is_none_or(|own| own == place) {
        true => Ok(()),
        false => Err(format!("{panic}\nand on the host: {report}")),
    }
}
