//! Copies of a value that AMD's back end cannot see through. They cost a move at most, and usually nothing.
//!
//! To *hide* a value is to give its users such a copy, which the workarounds' headers write as `copy(%x)`:
//!
//! ```text
//! %y = add i32 %x, 1    →    %c = call i32 @llvm.amdgcn.softwqm(i32 %x)
//!                            %y = add i32 %c, 1
//! ```
//!
//! Other types go through the copy as whole words.

use crate::llvm::{Builder, Element, Opcode, Value};

/// Outside a pixel shader this is a plain copy.
const COPY: &str = "llvm.amdgcn.softwqm";

impl<'ctx> Builder<'ctx> {
    /// The same number, pointer or vector, of which instruction selection knows nothing. It stays uniform if it is.
    pub(crate) fn opaque_copy(&self, value: Value<'ctx>) -> Value<'ctx> {
        self.in_registers(value, &|words| self.intrinsic(COPY, Some(words), &[words]))
    }

    /// The same, which the back end also believes to differ between lanes.
    pub(crate) fn divergent_copy(&self, value: Value<'ctx>) -> Value<'ctx> {
        self.in_registers(value, &|words| self.pure_assembly("", "=v,0", words))
    }

    /// Passes a value through `copy`, in a type that fills whole registers.
    fn in_registers(
        &self,
        value: Value<'ctx>,
        copy: &dyn Fn(Value<'ctx>) -> Value<'ctx>,
    ) -> Value<'ctx> {
        let bits = match (value.element(), value.vector_len()) {
            (Element::Pointer(_), None) => return copy(value),
            // A pair shares a register. As an integer it would be poison if either half were.
            (element, Some(2)) if element.bits() == Some(16) => return copy(value),
            (_, Some(_)) => {
                return self.collect(value, |index| {
                    self.in_registers(self.element(value, index), copy)
                });
            }
            (element, None) => element.bits().expect("a number"),
        };
        let words = bits.div_ceil(32).next_power_of_two();
        let exact = self.context.integer_type(bits);
        let legal = match words {
            ..=2 => self.context.integer_type(32 * words),
            _ => self.context.integer_type(32).vector(words),
        };
        let whole = self.resize(self.cast(Opcode::BitCast, value, exact), 32 * words, false);
        let copied = copy(self.cast(Opcode::BitCast, whole, legal));
        let copied = self.resize(self.with_bits(whole, copied), bits, false);
        self.with_bits(value, copied)
    }
}

impl<'ctx> Value<'ctx> {
    /// Whether it is an opaque copy of its first operand.
    pub(crate) fn is_opaque_copy(self) -> bool {
        self.calls_intrinsic(&[COPY])
    }

    /// Gives this instruction, which is no phi, an opaque copy of one operand.
    pub(crate) fn hide_operand(self, index: usize) {
        let copy = Builder::before(self).opaque_copy(self.operand(index));
        self.set_operand(index, copy);
    }

    /// Gives `users` an opaque copy of this instruction's result, and returns the copy.
    pub(crate) fn hide_from(self, users: &[Self]) -> Self {
        let copy = Builder::after(self).opaque_copy(self);
        self.redirect(users, copy);
        copy
    }
}
