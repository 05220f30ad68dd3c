//! Reads the spills in LLVM's machine IR, as it is after a register allocator and before registers get their names.

use std::collections::HashMap;

use crate::workarounds::amdgpu::finished_code::bodies;

/// A set of a tuple's words, with one bit for each.
type Words = u32;

/// Every word, however long the tuple is.
const ALL: Words = Words::MAX;

/// A virtual register or a part of one, such as `%12.sub2_sub3`.
#[derive(Clone, Copy)]
struct Operand {
    register: u32,
    words: Words,
}

#[derive(Clone, Copy, PartialEq)]
struct Slot {
    number: u32,
    words: Words,
}

/// What one function does with its spill slots.
#[derive(Default)]
struct Spills {
    has_calls: bool,
    saves: Vec<(u32, Slot)>,
    restores: Vec<(u32, Slot)>,
    /// The words that a register has, for each time that it begins as a copy of a part of another. The pieces that
    /// the allocator splits off begin so.
    partial_copies: HashMap<u32, Vec<Words>>,
    /// The words of each register that an instruction other than a save reads.
    read: HashMap<u32, Words>,
}

/// Whether any function may read a word from a slot into which a tuple without that word is saved.
pub(super) fn may_lose_words(mir: &str) -> bool {
    bodies(mir).any(|body| Spills::of(body).may_lose_words())
}

impl Spills {
    fn of(body: &str) -> Self {
        let mut spills = Self::default();
        if body.contains("SI_SPILL_") {
            body.lines().for_each(|line| spills.add(line.trim_start()));
        }
        spills
    }

    fn add(&mut self, line: &str) {
        let (results, instruction) = line.split_once(" = ").unwrap_or(("", line));
        let result = operands(results).next();
        let source = operands(instruction).next();
        if let Some(slot) = spill_slot(instruction) {
            match (result, source) {
                (Some(restored), _) => self.restores.push((restored.register, slot)),
                (None, Some(saved)) => self.saves.push((saved.register, slot)),
                (None, None) => {}
            }
            return;
        }
        if instruction.starts_with("DBG_") {
            return;
        }
        self.has_calls |= instruction.contains("SI_CALL");
        if let Some(part) = result.filter(|result| result.words != ALL) {
            let is_copy = instruction.contains("COPY ")
                && source.is_some_and(|source| source.words == part.words);
            let copies = self.partial_copies.entry(part.register).or_default();
            // `undef` says that the other words have no value. Without it, the part is added to them.
            if results.starts_with("undef ") {
                copies.push(if is_copy { part.words } else { ALL });
            } else if let Some(words) = copies.last_mut() {
                *words |= part.words;
            }
        }
        for operand in operands(instruction) {
            *self.read.entry(operand.register).or_default() |= operand.words;
        }
    }

    fn may_lose_words(&self) -> bool {
        // What a call preserves is known only once its callee is finished, and the machine IR stops before that. So a
        // caller's real spills are others, and any tuple that it restores for only some of its words is in doubt.
        if self.has_calls {
            let mut restores = self.restores.iter();
            return restores.any(|(register, slot)| slot.words & !self.read_of(*register) != 0);
        }
        self.saves.iter().any(|(register, slot)| {
            let mut copies = self.partial_copies.get(register).into_iter().flatten();
            copies.any(|words| self.read_from(*slot) & !words != 0)
        })
    }

    fn read_of(&self, register: u32) -> Words {
        self.read.get(&register).copied().unwrap_or_default()
    }

    /// The words that are read of all that is restored from a slot.
    fn read_from(&self, slot: Slot) -> Words {
        let restores = self.restores.iter().filter(|(_, each)| *each == slot);
        slot.words & restores.fold(0, |words, (register, _)| words | self.read_of(*register))
    }
}

/// The slot of a save or a restore, such as `SI_SPILL_S128_SAVE %5, %stack.2`.
fn spill_slot(instruction: &str) -> Option<Slot> {
    let (_, rest) = instruction.split_once("SI_SPILL_")?;
    let bits = first_number(rest)?;
    let (_, slot) = rest.split_once("%stack.")?;
    Some(Slot {
        number: first_number(slot)?,
        words: ALL >> Words::BITS.saturating_sub(bits.div_ceil(32)),
    })
}

fn first_number(text: &str) -> Option<u32> {
    let mut numbers = text.split(|each: char| !each.is_ascii_digit());
    numbers.find_map(|digits| digits.parse().ok())
}

/// The virtual registers in a piece of an instruction.
fn operands(text: &str) -> impl Iterator<Item = Operand> {
    text.split('%').skip(1).filter_map(|rest| {
        let name = rest.split([' ', ',', ':', '(']).next()?;
        let (register, part) = name.split_once('.').unwrap_or((name, ""));
        Some(Operand {
            register: register.parse().ok()?,
            words: words_of(part),
        })
    })
}

/// The words in a part such as `sub2_sub3`. Half a word, as in `sub1_lo16`, counts as that word.
fn words_of(part: &str) -> Words {
    if part.is_empty() {
        return ALL;
    }
    let names = part.split('_');
    let indices = names.filter_map(|name| name.strip_prefix("sub")?.parse::<u32>().ok());
    // The halves of the first word have no number.
    let first = Words::from(!part.starts_with("sub"));
    indices.fold(first, |words, index| words | 1 << index)
}

#[cfg(test)]
mod tests {
    use super::may_lose_words;

    const SAVE_UPPER_HALF: &str = "
        undef %2.sub2_sub3:sgpr_128 = lr-split COPY %1.sub2_sub3
        SI_SPILL_S128_SAVE %2, %stack.6, implicit $exec :: (store (s128) into %stack.6, addrspace 5)";

    const SAVE_ALL: &str = "SI_SPILL_S128_SAVE %1, %stack.6, implicit $exec";

    const CALL: &str = "dead $sgpr30_sgpr31 = SI_CALL %9, @callee, csr_amdgpu";

    /// Whether words may be lost if these lines come before a restore, of which `part` is read.
    fn is_found(before: &[&str], part: &str) -> bool {
        let before = before.join("\n");
        may_lose_words(&format!(
            "--- |\n...\n---\nname: kernel\nbody: |\n{before}
             %3:sgpr_128 = SI_SPILL_S128_RESTORE %stack.6, implicit $exec
             S_NOP 0, implicit %3{part}"
        ))
    }

    #[test]
    fn a_word_that_a_save_lacks_must_not_be_read() {
        assert!(is_found(&[SAVE_UPPER_HALF], ".sub1"));
        assert!(is_found(&[SAVE_UPPER_HALF], ""));
        assert!(is_found(&[SAVE_ALL, SAVE_UPPER_HALF], ".sub0_sub1"));
        assert!(is_found(&[SAVE_UPPER_HALF], ".lo16_hi16_sub2_lo16"));
        assert!(!is_found(&[SAVE_UPPER_HALF], ".sub3"));
        assert!(!is_found(&[SAVE_ALL], ".sub1"));
    }

    #[test]
    fn a_tuple_that_is_completed_loses_nothing() {
        let lower_half = "%2.sub0_sub1:sgpr_128 = S_MOV_B64 0";
        assert!(!is_found(&[SAVE_UPPER_HALF, lower_half], ""));
    }

    #[test]
    fn a_caller_is_in_doubt_if_it_reads_a_part_of_what_it_restores() {
        assert!(is_found(&[SAVE_ALL, CALL], ".sub1"));
        assert!(!is_found(&[SAVE_ALL, CALL], ""));
    }
}
