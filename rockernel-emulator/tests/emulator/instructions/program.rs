//! Turns examples into one kernel, which sets each one's operands and writes out what became of them.
//!
//! Examples may name these registers: v0 is the lane's number, v1 four times that and v252 zero.
//! The address of their global memory is in `v[250:251]` and `s[84:85]`, and `s[84:87]` describes
//! its first 64 bytes as a buffer.

use std::collections::BTreeSet;

use rockernel_emulator::Arch;
use test_harness::Outcome;

use super::operand::{Free, Operand, Place};
use crate::arguments;
use crate::rig::{Rig, Target, assembler};

const PROLOGUE: &str = "
    s_load_dwordx2 s[80:81], s[0:1], 0
    s_load_dwordx2 s[84:85], s[0:1], 8
    s_mov_b32 s86, 64
    s_mov_b32 s87, 0x30027000
    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v250, s84
    v_mov_b32 v251, s85
    v_mov_b32 v252, 0
";

/// Keeps what writing the results would change.
const SAVE: &str = "
    s_cselect_b32 s88, 1, 0
    s_mov_b64 s[90:91], exec
    s_mov_b64 exec, -1
";

pub struct Example<'a> {
    pub line: &'a str,
    operands: Vec<Operand<'a>>,
    instructions: Vec<String>,
}

impl<'a> Example<'a> {
    /// `None` if the line is for other targets.
    pub fn new(line: &'a str, (arch, wave_size): Target) -> Option<Self> {
        let (only, text) = line
            .split_once(": ")
            .filter(|(only, _)| !only.contains(' '))
            .unwrap_or(("", line));
        if !["", arch.name(), &format!("wave{wave_size}")].contains(&only) {
            return None;
        }
        let (mut operands, mut instructions, mut free) = (Vec::new(), Vec::new(), Free::ALL);
        for statement in text.split("; ") {
            let mut instruction = String::new();
            for piece in statement.split_inclusive([' ', ',', '(', ')']) {
                let token = piece.trim_end_matches([' ', ',', '(', ')']);
                match Operand::parse(token, wave_size, &mut free) {
                    Some(operand) if token == statement => operands.push(operand),
                    Some(operand) => {
                        instruction += &piece.replace(token, &operand.name(wave_size == 32));
                        operands.push(operand);
                    }
                    None if token == "glc" && arch == Arch::Gfx942 => instruction += "sc0 ",
                    None => instruction += piece,
                }
            }
            instructions.push(instruction);
        }
        Some(Self {
            line,
            operands,
            instructions,
        })
    }

    /// Takes its rows from `results`, and describes the first wrong word.
    pub fn check(
        &self,
        results: &mut impl Iterator<Item = [u32; 64]>,
        wave_size: u32,
    ) -> Option<String> {
        let exec = self
            .operands
            .iter()
            .find(|operand| operand.place == Place::Named("exec"));
        let is_active = |lane: u32| match exec.and_then(|exec| Some((exec, exec.before?))) {
            Some((exec, mask)) => exec.word(mask, lane / 32) >> (lane % 32) & 1 != 0,
            None => true,
        };
        let mut problem = None;
        for operand in &self.operands {
            let Some(after) = operand.after else { continue };
            for (index, row) in (0..operand.words()).zip(&mut *results) {
                let is_per_lane = matches!(
                    operand.place,
                    Place::Vector(_) | Place::Memory("scratch", _)
                );
                let lanes = (0..wave_size)
                    .filter(|&lane| !is_per_lane || after.contains('#') || is_active(lane));
                let same = operand.expected(0, index).filter(|_| !after.contains('#'));
                for lane in lanes {
                    let actual =
                        row[lane as usize] & u32::MAX >> 32u32.saturating_sub(operand.bits);
                    if let Some(expected) = same
                        .or_else(|| operand.expected(lane, index))
                        .filter(|&word| word != actual)
                    {
                        let name = operand.name(false);
                        problem.get_or_insert_with(|| {
                            format!(
                                "word {index} of {name} in lane {lane} is {actual:#x}, not \
                                 {expected:#x}"
                            )
                        });
                    }
                }
            }
        }
        problem
    }
}

/// Sets a word of an operand.
fn set(operand: &Operand<'_>, value: &str, index: u32) -> String {
    if let (Place::Vector(first), "lane") = (operand.place, value) {
        return format!("v_add_u32 v{}, 100, v0\n", first + index);
    }
    let word = operand.word(value, index);
    match operand.place {
        Place::Vector(first) => format!("v_mov_b32 v{}, {word}\n", first + index),
        Place::Scalar(first) => format!("s_mov_b32 s{}, {word}\n", first + index),
        Place::Accumulator(first) => format!(
            "v_mov_b32 v253, {word}\nv_accvgpr_write_b32 a{}, v253\n",
            first + index
        ),
        Place::Named("scc") => format!("s_cmp_eq_u32 1, {word}\n"),
        Place::Named("m0") => format!("s_mov_b32 m0, {word}\n"),
        Place::Named(name) => format!(
            "s_mov_b32 {name}_{}, {word}\n",
            ["lo", "hi"][index as usize]
        ),
        Place::Memory(space, offset) => {
            let store = match space {
                "global" => "global_store_dword v[250:251], v253, off",
                "scratch" => "scratch_store_dword v252, v253, off",
                _ => "ds_write_b32 v252, v253",
            };
            format!(
                "v_mov_b32 v253, {word}\n{store} offset:{}\n",
                offset + 4 * index
            )
        }
    }
}

/// Puts a word of an operand in v253.
fn get(operand: &Operand<'_>, index: u32) -> String {
    match operand.place {
        Place::Vector(first) => format!("v_mov_b32 v253, v{}", first + index),
        Place::Scalar(first) => format!("v_mov_b32 v253, s{}", first + index),
        Place::Accumulator(first) => format!("v_accvgpr_read_b32 v253, a{}", first + index),
        Place::Named("scc") => "v_mov_b32 v253, s88".into(),
        Place::Named("m0") => "v_mov_b32 v253, m0".into(),
        Place::Named("exec") => format!("v_mov_b32 v253, s{}", 90 + index),
        Place::Named(name) => format!("v_mov_b32 v253, {name}_{}", ["lo", "hi"][index as usize]),
        Place::Memory(space, offset) => {
            let load = match space {
                "global" => "global_load_dword v253, v[250:251], off",
                "scratch" => "scratch_load_dword v253, v252, off",
                _ => "ds_read_b32 v253, v252",
            };
            format!("{load} offset:{}", offset + 4 * index)
        }
    }
}

pub fn text(examples: &[Example<'_>]) -> String {
    let mut text = PROLOGUE.to_owned();
    for example in examples {
        let mut operands: Vec<_> = example.operands.iter().collect();
        operands.sort_by_key(|operand| operand.place == Place::Named("exec"));
        for operand in operands {
            // A result starts with a value that is never the right one.
            let fresh = (!matches!(operand.place, Place::Named(_))).then_some("0x5a5a5a5a");
            if let Some(value) = operand.before.or(fresh) {
                text.extend((0..operand.words()).map(|index| set(operand, value, index)));
            }
        }
        text += &(example.instructions.join("\n") + SAVE);
        for operand in example
            .operands
            .iter()
            .filter(|operand| operand.after.is_some())
        {
            for index in 0..operand.words() {
                text += &get(operand, index);
                text += "\nglobal_store_dword v1, v253, s[80:81]\ns_add_u32 s80, s80, 256\ns_addc_u32 s81, s81, 0\n";
            }
        }
    }
    text
}

/// Leaves out the examples that the target's assembler refuses.
pub fn accepted(mut examples: Vec<Example<'_>>, target: Target) -> Outcome<Vec<Example<'_>>> {
    let (mut owners, mut text) = (Vec::new(), String::new());
    for example in &examples {
        for instruction in &example.instructions {
            owners.push(example.line);
            text += &format!("{instruction}\n");
        }
    }
    let source = tempfile::NamedTempFile::new()?;
    std::fs::write(&source, text)?;
    let errors = assembler(target)?
        .arg("-filetype=null")
        .arg(source.path())
        .output()?
        .stderr;
    let owner = |error: &str| {
        let (place, _) = error.split_once(": error: ")?;
        Some(owners[place.rsplit(':').nth(1)?.parse::<usize>().ok()? - 1])
    };
    let refused: BTreeSet<_> = String::from_utf8(errors)?
        .lines()
        .filter_map(owner)
        .collect();
    examples.retain(|example| !refused.contains(example.line));
    Ok(examples)
}

/// Returns a row for each word of each operand that is checked.
pub fn run(
    rig: &Rig,
    examples: &[Example<'_>],
    wave_size: u32,
) -> Outcome<impl Iterator<Item = [u32; 64]> + use<>> {
    let operands = examples.iter().flat_map(|example| &example.operands);
    let rows: u32 = operands
        .filter(|operand| operand.after.is_some())
        .map(Operand::words)
        .sum();
    let (out, memory) = (
        rig.zeros::<[u32; 64]>(rows as usize)?,
        rig.zeros::<u8>(1024)?,
    );
    rig.run("test", [1, 1], [wave_size, 1], &arguments![out, memory])?;
    Ok(rig.download(out)?.into_iter())
}
