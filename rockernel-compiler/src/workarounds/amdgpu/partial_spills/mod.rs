//! Finds code in which the register allocator may lose a part of a spilled tuple of registers.
//!
//! LLVM 23's greedy allocator splits a tuple's live range, and copies only the words that each piece needs. But all pieces
//! share one spill slot, and a save writes the whole of it. So one piece's save overwrites the words of another, or
//! that other save is dropped as redundant:
//!
//! ```text
//! undef %2.sub2_sub3 = COPY %1.sub2_sub3
//! SI_SPILL_S256_SAVE %2, %stack.6              ; six of the eight words are rubbish
//! ..
//! %3 = SI_SPILL_S256_RESTORE %stack.6
//! %4 = V_LSHL_ADD_U64 %3.sub4_sub5, ..
//! ```
//!
//! The basic allocator splits nothing, but its code is longer. So it is kept for the rare part in which this is found.
//! The finished code does not show the fault, so a part that spills is compiled again as far as the allocator, and its
//! machine IR is searched.

mod mir;

use object::{Object, ObjectSymbol, SymbolKind};

use crate::error::{Error, Result};
use crate::llvm::{TemporaryOption, find_bytes};

const STEP: &str = "looking for spilled tuples";

/// A kind of register, which has a run of the allocator to itself.
struct Bank {
    /// The keys in a kernel's metadata for its own spills, and for the most registers that it or any callee uses.
    spills: &'static str,
    used: &'static str,
    /// A function that uses fewer has not run out of them, even under the tightest limit that a build sets.
    many: u32,
    /// With this, the back end prints its machine IR after that run, in place of assembly.
    stop: TemporaryOption,
}

const BANKS: [Bank; 2] = [
    Bank {
        spills: ".sgpr_spill_count",
        used: ".sgpr_count",
        many: 72,
        stop: TemporaryOption {
            set: c"-stop-after=greedy",
            undo: c"-stop-after=",
        },
    },
    Bank {
        spills: ".vgpr_spill_count",
        used: ".vgpr_count",
        many: 56,
        // The run between the two is for the single registers that hold scalar spills.
        stop: TemporaryOption {
            set: c"-stop-after=greedy,2",
            undo: c"-stop-after=",
        },
    },
];

/// Whether an object file has to be made again by the basic allocator.
pub(crate) fn may_be_wrong(
    object: &[u8],
    text_with: impl Fn(TemporaryOption) -> Result<String>,
) -> Result<bool> {
    for bank in BANKS {
        if bank.may_spill(object)? && mir::may_lose_words(&text_with(bank.stop)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Bank {
    fn may_spill(&self, object: &[u8]) -> Result<bool> {
        let spills = metadata_values(object, self.spills);
        if spills.iter().any(|count| *count > 0) {
            return Ok(true);
        }
        // The metadata counts the spills of kernels alone.
        let has_callees = count_functions(object)? > spills.len();
        let used = metadata_values(object, self.used);
        Ok(has_callees && used.iter().any(|count| *count >= self.many))
    }
}

/// The number that each kernel has under a key. In MessagePack it follows the key's bytes.
fn metadata_values(mut object: &[u8], key: &str) -> Vec<u32> {
    let mut values = Vec::new();
    while let Some(start) = find_bytes(object, key.as_bytes()) {
        object = &object[start + key.len()..];
        values.extend(rmp_serde::from_slice::<u32>(object));
    }
    values
}

fn count_functions(object: &[u8]) -> Result<usize> {
    let object = object::read::elf::ElfFile64::<object::LittleEndian>::parse(object);
    let object = object.map_err(Error::internal(STEP))?;
    let symbols = object.symbols();
    Ok(symbols
        .filter(|symbol| symbol.kind() == SymbolKind::Text)
        .count())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::with_module;

    /// A module whose function `@work` keeps `values` pairs of scalar or vector registers alive at once.
    fn holding(values: usize, bank: char, is_called: bool) -> String {
        let made =
            (0..values).map(|k| format!("%v{k} = call i64 asm sideeffect \"\", \"={bank}\"()\n"));
        let used =
            (0..values).map(|k| format!("call void asm sideeffect \"\", \"{bank}\"(i64 %v{k})\n"));
        let body = String::from_iter(made.chain(used));
        match is_called {
            false => format!("define amdgpu_kernel void @work() {{ {body} ret void }}"),
            true => format!(
                "define internal void @work() noinline {{ {body} ret void }}
                 define amdgpu_kernel void @kernel() {{ call void @work() ret void }}"
            ),
        }
    }

    #[test]
    fn spills_are_suspected_in_kernels_and_in_their_callees() -> Result<()> {
        for arch in ["gfx803", "gfx942", "gfx1100"] {
            for (bank, letter) in BANKS.iter().zip(['s', 'v']) {
                for is_called in [false, true] {
                    for (values, spills) in [(4, false), (140, true)] {
                        let ir = holding(values, letter, is_called);
                        let object = with_module(&ir, arch, |module| module.emit())?;
                        assert_eq!(bank.may_spill(&object)?, spills, "{arch}:\n{ir}");
                    }
                }
            }
        }
        Ok(())
    }

    /// The search would find nothing if LLVM ran its allocators in another order, or gave its spills other names.
    #[test]
    fn each_stop_shows_the_spills_of_its_bank() -> Result<()> {
        let target = "gfx1100".parse().expect("an arch");
        for (bank, letter) in BANKS.iter().zip(['s', 'v']) {
            let ir = holding(140, letter, false);
            let bitcode = with_module(&ir, "gfx1100", |module| Ok(module.bitcode()))?;
            let text = crate::llvm::with_context_and_option(bank.stop, |context| {
                crate::compiler::read(context, &bitcode, target)?.emit_assembly()
            })?;
            assert!(text.contains("\nbody:"), "{text}");
            assert!(text.contains("64_SAVE %"), "{text}");
        }
        Ok(())
    }
}
