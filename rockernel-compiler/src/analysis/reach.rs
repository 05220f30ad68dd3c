//! What a kernel can reach, and by which calls.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use rockernel_code_object::GENERATED_FILE;
use rockernel_device::abi::symbols::PREFIX;

use crate::llvm::Value;

/// The functions and variables that a function calls or refers to, directly or not.
pub(crate) struct Reach<'ctx> {
    /// The root and what it reaches, nearest first.
    globals: Vec<Value<'ctx>>,
    /// For each constant reached, the instruction through which it first was.
    through: HashMap<Value<'ctx>, Option<Value<'ctx>>>,
}

impl<'ctx> Reach<'ctx> {
    pub(crate) fn from(root: Value<'ctx>) -> Self {
        let mut reach = Self {
            globals: vec![root],
            through: HashMap::from([(root, None)]),
        };
        let mut next = 0;
        while let Some(&global) = reach.globals.get(next) {
            next += 1;
            for instruction in global.instructions() {
                reach.follow(instruction, Some(instruction));
            }
            // A variable's operand is its initialiser.
            reach.follow(global, reach.through[&global]);
        }
        reach
    }

    /// Adds the constants among the operands of `user`, as reached through `instruction`.
    fn follow(&mut self, user: Value<'ctx>, instruction: Option<Value<'ctx>>) {
        let operands = user.operands().into_iter();
        for operand in operands.filter(|operand| operand.is_constant()) {
            if let Entry::Vacant(entry) = self.through.entry(operand) {
                entry.insert(instruction);
                if operand.is_global() {
                    self.globals.push(operand);
                } else {
                    self.follow(operand, instruction);
                }
            }
        }
    }

    /// The root and what it reaches, nearest first.
    pub(crate) fn globals(&self) -> impl Iterator<Item = Value<'ctx>> + '_ {
        self.globals.iter().copied()
    }

    pub(crate) fn contains(&self, global: Value<'ctx>) -> bool {
        self.through.contains_key(&global)
    }

    /// The calls that lead to `global`, a line each and innermost first, inlined ones included.
    pub(crate) fn chain(&self, mut global: Value<'ctx>) -> String {
        let mut lines = String::new();
        while let Some(&Some(instruction)) = self.through.get(&global) {
            let Some(function) = instruction.function() else {
                break;
            };
            let mut frames = frames(instruction);
            if frames.is_empty() {
                frames.push(demangle(&function.name()));
            }
            for frame in frames.iter().filter(|frame| !is_generated(frame)) {
                lines += &format!("\n    in {frame}");
            }
            global = function;
        }
        lines
    }
}

/// Whether a line of a chain is about one of rockernel's own symbols, or code that it wrote. A user knows neither.
fn is_generated(frame: &str) -> bool {
    frame.contains(PREFIX) || frame.contains(GENERATED_FILE)
}

/// A Rust symbol as a path, without its hash.
pub(crate) fn demangle(symbol: &str) -> String {
    // Linking numbers the copies of a function, and for NVIDIA puts no dot before the number.
    let shortest = symbol.trim_end_matches(|c: char| c.is_ascii_digit()).len();
    let mut stems = (shortest..=symbol.len()).rev().map(|len| &symbol[..len]);
    let path = stems.find_map(|stem| rustc_demangle::try_demangle(stem).ok());
    let path = path.map_or_else(|| symbol.to_owned(), |path| format!("{path:#}"));
    // The body of a kernel is inside `const _`.
    path.replace("::_::", "::")
}

/// The function and line of an instruction, then those of each call that it was inlined through.
fn frames(instruction: Value<'_>) -> Vec<String> {
    let locations = std::iter::successors(instruction.location(), |inner| inner.inlined_at());
    Vec::from_iter(locations.map(|location| {
        let scope = location.scope();
        let name = scope.function_symbol().or_else(|| scope.function_name());
        let function = demangle(&name.unwrap_or_default());
        format!(
            "`{function}` at {}:{}",
            scope.file().display(),
            location.line()
        )
    }))
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn a_numbered_copy_has_the_name_of_its_original() {
        for symbol in ["_RNvCs1_5image4rgb8", "_RNvCs1_5image4rgb8111"] {
            assert_eq!(demangle(symbol), "image::rgb8");
        }
        assert_eq!(demangle("exp2"), "exp2");
    }
}
