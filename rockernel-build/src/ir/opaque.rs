//! Copies of a value that AMD's back end cannot see through. They cost a move at most, and usually nothing.

use llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
use llvm_sys::core::*;

use super::{Builder, Element, NO_MEMORY, Unit, Value};

/// Outside a pixel shader this is a plain copy.
const COPY: &str = "llvm.amdgcn.softwqm";

impl<'ctx> Builder<'ctx> {
    /// The same number, pointer or vector, of which instruction selection knows nothing. It stays uniform if it is.
    pub(crate) fn opaque_copy(&self, unit: &Unit<'ctx>, value: Value<'ctx>) -> Value<'ctx> {
        self.in_registers(value, &|words| {
            self.intrinsic(unit, COPY, Some(words), &[words])
        })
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
        let name = c"".as_ptr();
        // SAFETY: a positioned builder, and casts that fit.
        Self::made(unsafe {
            let exact = LLVMIntTypeInContext(LLVMGetTypeContext(value.ty()), bits);
            let whole = self.integer_type(4 * words);
            let legal = match words {
                ..=2 => whole,
                _ => LLVMVectorType(self.integer_type(4), words),
            };
            let before = LLVMBuildBitCast(self.raw(), value.raw(), exact, name);
            let before = LLVMBuildZExtOrBitCast(self.raw(), before, whole, name);
            let before = LLVMBuildBitCast(self.raw(), before, legal, name);
            let after = copy(Self::made(before)).raw();
            let after = LLVMBuildBitCast(self.raw(), after, whole, name);
            let after = LLVMBuildTruncOrBitCast(self.raw(), after, exact, name);
            LLVMBuildBitCast(self.raw(), after, value.ty(), name)
        })
    }

    /// Assembly without side effects, from one operand to a result of the same type. It serves either vendor.
    pub(crate) fn pure_assembly(
        &self,
        text: &str,
        constraints: &str,
        value: Value<'ctx>,
    ) -> Value<'ctx> {
        // SAFETY: a positioned builder, one operand of the declared type, and the strings come with their lengths.
        let copy = Self::made(unsafe {
            let ty = LLVMFunctionType(value.ty(), &mut value.ty(), 1, 0);
            let assembly = LLVMGetInlineAsm(
                ty,
                text.as_ptr().cast(),
                text.len(),
                constraints.as_ptr().cast(),
                constraints.len(),
                0,
                0,
                LLVMInlineAsmDialectATT,
                0,
            );
            LLVMBuildCall2(self.raw(), ty, assembly, &mut value.raw(), 1, c"".as_ptr())
        });
        for attribute in [NO_MEMORY, "nounwind", "willreturn"] {
            copy.add_attribute(attribute);
        }
        copy
    }
}

impl<'ctx> Value<'ctx> {
    /// Gives this instruction, which is no phi, an opaque copy of one operand.
    pub(crate) fn hide_operand(self, unit: &Unit<'ctx>, index: usize) {
        let copy = Builder::before(unit, self).opaque_copy(unit, self.operands()[index]);
        self.set_operand(index, copy);
    }

    /// Gives `users` an opaque copy of this instruction's result, and returns the copy. It must be no phi.
    pub(crate) fn hide_from(self, unit: &Unit<'ctx>, users: &[Self]) -> Self {
        let copy = Builder::after(unit, self).opaque_copy(unit, self);
        self.redirect(users, copy);
        copy
    }
}
