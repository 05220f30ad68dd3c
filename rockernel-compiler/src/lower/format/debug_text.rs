//! Reads what `Debug` shows for `()` and for `core`'s small errors, from their own `fmt` methods.
//!
//! Kernels often unwrap a `TryFromIntError` or a `TryFromSliceError`, and should not pay for `core::fmt` when they do.
//! The texts differ between releases of Rust, so they come from running each method at build time:
//!
//! ```text
//! define i1 @"<core::E as Debug>::fmt"(%self, %f) {
//!   call @debug_tuple_field1_finish(%f, "E", %self, @vtable_of_kind)    →    @"debug_text.core::E" = "E(Low)\nE(High)"
//! ```
//!
//! That must happen before LLVM inlines anything, while the messages can be read only afterwards. So the texts wait in
//! the module, as variables. One line is the only text. Of several, the value's first byte, its *tag*, chooses one.
//!
//! A method that does anything but write constant names gets no variable, and then runs on the GPU like any other.

use std::collections::HashMap;

use rockernel_device::services::core_layout::FIRST_METHOD;
use rockernel_device::services::text::Style;

use super::paths::{self, FmtMethod};
use crate::analysis::reach::demangle;
use crate::analysis::store_forwarding::Place;
use crate::llvm::{Block, Module, Opcode, Value, address_space};

/// How the name of each variable starts. The type's path follows.
const PREFIX: &str = "debug_text.";

/// The most instructions that one run of a method may take, with those of its callees.
const MAX_STEPS: u32 = 300;

/// Saves the texts of a type, if `function` is the `Debug` method of `()` or of an error of `core`.
pub(super) fn save<'ctx>(module: &Module<'ctx>, function: Value<'ctx>, path: &str) {
    let Some(FmtMethod { ty, style }) = FmtMethod::parse(path) else {
        return;
    };
    let name = format!("{PREFIX}{ty}");
    if style == Style::Debug
        && is_wanted(&ty)
        && module.variable(&name).is_none()
        && let Some(texts) = texts_of(module, function)
    {
        let lines = module.context.bytes_constant(&texts.join(&b'\n'));
        let variable = module.add_variable(&name, lines, address_space::GLOBAL);
        variable.make_anonymous_constant();
    }
}

fn is_wanted(ty: &str) -> bool {
    // Only in `core` is a path sure to mean one type: there may be two versions of any other crate.
    let is_error = ty.starts_with("core::") && ty.ends_with("Error");
    // A kernel that has a `fmt::Error` runs the formatting code anyway.
    ty == "()" || (is_error && !ty.starts_with("core::fmt::"))
}

/// The texts that were saved for a type, in the order of their tags.
pub(super) fn saved(module: &Module<'_>, ty: &str) -> Option<Vec<Vec<u8>>> {
    let variable = module.variable(&format!("{PREFIX}{ty}"))?;
    let bytes = Place::start_of(variable).constant_tail()?;
    let lines = bytes.strip_suffix(&[0])?.split(|&byte| byte == b'\n');
    Some(lines.map(<[u8]>::to_vec).collect())
}

/// Whether this is the name of a variable that holds saved texts.
pub(crate) fn is_saved(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Erases the saved texts, once the messages have been read.
pub(crate) fn erase_saved(module: &Module<'_>) {
    for variable in module.variables() {
        if is_saved(&variable.name()) {
            variable.erase();
        }
    }
}

/// Runs a method once for each tag that it tells apart.
fn texts_of<'ctx>(module: &Module<'ctx>, method: Value<'ctx>) -> Option<Vec<Vec<u8>>> {
    let mut texts = Vec::new();
    loop {
        let mut run = Run {
            module,
            tag: texts.len(),
            tag_count: None,
            stack: HashMap::new(),
            text: Vec::new(),
            steps: 0,
        };
        let result = run.function(method, &[Symbol::Receiver, Symbol::Formatter])?;
        if result != Symbol::Written || run.text.contains(&b'\n') {
            return None;
        }
        texts.push(run.text);
        if texts.len() >= run.tag_count.unwrap_or(1) {
            return Some(texts);
        }
    }
}

/// What is known about a value while a method runs.
#[derive(Clone, Copy, PartialEq)]
enum Symbol<'ctx> {
    /// The address of the value that is being formatted.
    Receiver,
    /// The first byte of that value.
    Tag,
    Formatter,
    /// The `fmt::Result` of writing to the formatter.
    Written,
    Integer(u64),
    /// An address in a constant or a stack slot.
    Pointer(Place<'ctx>),
}

/// The parameters of one call, and the results of its instructions so far.
type Frame<'ctx> = HashMap<Value<'ctx>, Symbol<'ctx>>;

/// One run of a method, for one tag. Each step gives `None` for what it does not understand.
struct Run<'a, 'ctx> {
    module: &'a Module<'ctx>,
    tag: usize,
    /// How many tags there are, once a `switch` has shown that.
    tag_count: Option<usize>,
    /// The contents of the stack slots. Only whole values are stored and loaded.
    stack: HashMap<Place<'ctx>, Symbol<'ctx>>,
    text: Vec<u8>,
    steps: u32,
}

impl<'ctx> Run<'_, 'ctx> {
    fn function(
        &mut self,
        function: Value<'ctx>,
        arguments: &[Symbol<'ctx>],
    ) -> Option<Symbol<'ctx>> {
        let parameters = function.parameters().into_iter();
        let mut frame = Frame::from_iter(parameters.zip(arguments.iter().copied()));
        let mut instruction = function.blocks().first()?.first();
        while self.steps < MAX_STEPS {
            self.steps += 1;
            instruction = match instruction.opcode()? {
                Opcode::Ret => return self.symbol(&frame, *instruction.operands().first()?),
                Opcode::Br => instruction.jump_target()?.first(),
                Opcode::Switch => self.switch(&frame, instruction)?.first(),
                _ => {
                    self.execute(&mut frame, instruction)?;
                    instruction.next()?
                }
            };
        }
        None
    }

    fn symbol(&self, frame: &Frame<'ctx>, value: Value<'ctx>) -> Option<Symbol<'ctx>> {
        if let Some(integer) = value.integer() {
            return Some(Symbol::Integer(integer));
        }
        let place = Place::of(self.module, value);
        if place.base.is_global() || place.base.is_stack_slot() {
            return Some(Symbol::Pointer(place));
        }
        frame
            .get(&place.base)
            .copied()
            .filter(|_| place.offset == 0)
    }

    /// Runs an instruction that is no terminator.
    fn execute(&mut self, frame: &mut Frame<'ctx>, instruction: Value<'ctx>) -> Option<()> {
        let result = match instruction.opcode()? {
            // Addresses are worked out where they are used.
            Opcode::Alloca | Opcode::AddrSpaceCast | Opcode::GetElementPtr => return Some(()),
            Opcode::Call if instruction.calls_intrinsic(&["llvm.lifetime."]) => return Some(()),
            Opcode::Store => {
                let value = self.symbol(frame, instruction.operand(0))?;
                let Symbol::Pointer(to) = self.symbol(frame, instruction.operand(1))? else {
                    return None;
                };
                self.stack.insert(to, value);
                return to.base.is_stack_slot().then_some(());
            }
            Opcode::Load => match self.symbol(frame, instruction.operand(0))? {
                Symbol::Receiver if instruction.integer_bits() == Some(8) => Symbol::Tag,
                Symbol::Pointer(from) => *self.stack.get(&from)?,
                _ => return None,
            },
            Opcode::ZExt => self.symbol(frame, instruction.operand(0))?,
            Opcode::Call => self.call(frame, instruction)?,
            _ => return None,
        };
        frame.insert(instruction, result);
        Some(())
    }

    /// Follows the one `switch` on the tag, whose cases must count up from zero and leave nothing for the default.
    fn switch(&mut self, frame: &Frame<'ctx>, switch: Value<'ctx>) -> Option<Block<'ctx>> {
        let successors = switch.successors();
        let (default, cases) = successors.split_first()?;
        let is_dense =
            (0..cases.len()).all(|tag| switch.case(tag + 1).integer() == Some(tag as u64));
        let is_understood = self.symbol(frame, switch.operand(0))? == Symbol::Tag
            && self.tag_count.is_none()
            && is_dense
            && default.first().is(Opcode::Unreachable);
        self.tag_count = Some(cases.len());
        cases.get(self.tag).copied().filter(|_| is_understood)
    }

    /// Runs a call. The methods of `Formatter` do what they do for a placeholder without options.
    fn call(&mut self, frame: &Frame<'ctx>, call: Value<'ctx>) -> Option<Symbol<'ctx>> {
        use Symbol::{Formatter, Integer, Pointer, Written};

        let callee = call.callee().filter(|callee| callee.is_function())?;
        let mut arguments = Vec::new();
        for argument in call.arguments() {
            arguments.push(self.symbol(frame, argument)?);
        }
        let path = demangle(&callee.name());
        let Some(method) = path.strip_prefix("<core::fmt::Formatter>::") else {
            return self.function(callee, &arguments);
        };

        let &[Formatter, Pointer(name), Integer(len), ref rest @ ..] = &arguments[..] else {
            return None;
        };
        self.text.extend(name.constant_bytes(len)?);
        match (paths::without_suffix(method), rest) {
            ("write_str" | "pad", []) => Some(Written),
            // A tuple without a name has a comma after its only field.
            ("debug_tuple_field1_finish", &[field, Pointer(vtable)]) if len > 0 => {
                let field_method = vtable.plus(FIRST_METHOD).constant_pointer()?.base();
                self.text.push(b'(');
                let result = self.function(field_method, &[field, Formatter]);
                self.text.push(b')');
                result
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::alloc::Layout;
    use std::fmt::Debug;
    use std::process::Command;

    use super::*;
    use crate::lower::format::size;
    use crate::testing::with_module;

    /// A crate that needs the `Debug` methods of the errors that kernels commonly unwrap.
    const SOURCE: &str = "
        #![no_std]
        use core::{alloc::LayoutError, array::TryFromSliceError, fmt::Debug, num::TryFromIntError};
        #[unsafe(no_mangle)]
        pub fn show(errors: &(TryFromIntError, TryFromSliceError, LayoutError)) -> [&dyn Debug; 4] {
            [&errors.0, &errors.1, &errors.2, &()]
        }";

    /// The IR that the active rustc makes of [`SOURCE`], before LLVM has touched it.
    fn unoptimised_ir() -> String {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("errors.rs"), SOURCE).unwrap();
        let output = Command::new("rustc")
            .arg(folder.path().join("errors.rs"))
            .args([
                "--edition=2024",
                "--crate-type=lib",
                "--emit=llvm-ir=-",
                "-O",
            ])
            .args([
                "-Cpanic=abort",
                "-Cno-prepopulate-passes",
                "-Csymbol-mangling-version=v0",
            ])
            .arg("--out-dir")
            .arg(folder.path())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Checks that what the host shows for an error is among the saved texts of its type.
    fn assert_saved<E: Debug>(module: &Module<'_>, error: E) {
        let ty = std::any::type_name::<E>();
        let texts = saved(module, ty).unwrap_or_else(|| panic!("`{ty}` has no saved text"));
        assert!(
            texts.contains(&format!("{error:?}").into_bytes()),
            "{error:?}"
        );
    }

    #[test]
    fn the_common_errors_of_this_rust_read_as_on_the_host() {
        with_module(&unoptimised_ir(), "sm_80", |module| {
            size::shrink(module);
            assert_saved(module, ());
            assert_saved(module, u8::try_from(256).unwrap_err());
            assert_saved(module, u8::try_from(-1).unwrap_err());
            assert_saved(module, <[u8; 2]>::try_from(&[0u8][..]).unwrap_err());
            assert_saved(module, Layout::from_size_align(1, 3).unwrap_err());
            Ok(())
        })
        .unwrap();
    }
}
