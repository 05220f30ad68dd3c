//! Calls functions, intrinsics and inline assembly.

use super::{Builder, UNNAMED};
use crate::llvm::sys::*;
use crate::llvm::{Attribute, Location, Type, Value};

/// `LLVMInlineAsmDialectATT`.
const DIALECT: u32 = 0;

impl<'ctx> Builder<'ctx> {
    pub(crate) fn call(&self, function: Value<'ctx>, arguments: &[Value<'ctx>]) -> Value<'ctx> {
        assert!(function.is_function());
        let call = self.call_as(function.value_type(), function, arguments);
        // Inlining a call that has no location at all costs the whole caller its lines.
        if let (None, Some(scope)) = (call.location(), self.block().function().subprogram()) {
            call.set_location(Some(Location::new(0, 0, scope, None)));
        }
        call
    }

    /// Calls `callee` as if it had this signature, whatever it was declared with.
    pub(crate) fn call_as(
        &self,
        signature: Type<'ctx>,
        callee: Value<'ctx>,
        arguments: &[Value<'ctx>],
    ) -> Value<'ctx> {
        assert!(signature.is_function());
        let count = arguments.len() as u32;
        // SAFETY: a positioned builder, a function's type, and the arguments with their number. A `Value` is a pointer.
        unsafe {
            Value::made(LLVMBuildCall2(
                self.raw,
                signature.raw,
                callee.raw,
                arguments.as_ptr().cast(),
                count,
                UNNAMED,
            ))
        }
    }

    /// Calls one of LLVM's intrinsics. One whose name takes a type needs `like`, a value of that type.
    pub(crate) fn intrinsic(
        &self,
        name: &str,
        like: Option<Value<'ctx>>,
        arguments: &[Value<'ctx>],
    ) -> Value<'ctx> {
        let types = Vec::from_iter(like.map(|like| like.ty().raw));
        // SAFETY: the name and the types come with their lengths. The assertions refuse an unknown name, and a type
        // too many or too few.
        let function = unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0, "this LLVM has no `{name}`");
            assert!(
                (LLVMIntrinsicIsOverloaded(id) != 0) == like.is_some(),
                "`{name}` takes other types"
            );
            let module = LLVMGetGlobalParent(self.block().function().raw);
            Value::made(LLVMGetIntrinsicDeclaration(
                module,
                id,
                types.as_ptr(),
                types.len(),
            ))
        };
        self.call(function, arguments)
    }

    /// Assembly without operands, which is never removed and counts as a store to any memory.
    pub(crate) fn assembly(&self, text: &str) -> Value<'ctx> {
        self.assembly_with(text, &[])
    }

    /// The same, with inputs, each after its constraint.
    pub(crate) fn assembly_with(
        &self,
        text: &str,
        inputs: &[(String, Value<'ctx>)],
    ) -> Value<'ctx> {
        let mut constraints = String::from_iter(inputs.iter().map(|(each, _)| format!("{each},")));
        constraints += "~{memory}";
        let values = Vec::from_iter(inputs.iter().map(|&(_, value)| value));
        let types = Vec::from_iter(values.iter().map(|value| value.ty()));
        let signature = self.context.void_type().function(&types);
        self.call_as(
            signature,
            inline_assembly(signature, text, &constraints, true),
            &values,
        )
    }

    /// Assembly that accesses memory, and so stays in its place. `constraints` are those of the result and the operands.
    pub(crate) fn access_assembly(
        &self,
        text: &str,
        constraints: &str,
        result: Type<'ctx>,
        operands: &[Value<'ctx>],
    ) -> Value<'ctx> {
        let types = Vec::from_iter(operands.iter().map(|operand| operand.ty()));
        let signature = result.function(&types);
        let constraints = format!("{constraints},~{{memory}}");
        let assembly = inline_assembly(signature, text, &constraints, true);
        self.call_as(signature, assembly, operands)
    }

    /// Assembly without an instruction, which makes the registers in `clobbers` count as used.
    pub(crate) fn reserve(&self, clobbers: &str) {
        let signature = self.context.void_type().function(&[]);
        let call = self.call_as(
            signature,
            inline_assembly(signature, "", clobbers, true),
            &[],
        );
        for attribute in [
            Attribute::OnlyHiddenMemory,
            Attribute::NoUnwind,
            Attribute::WillReturn,
        ] {
            call.add_attribute(attribute);
        }
    }

    /// Assembly without side effects, from one operand to a result of the same type.
    pub(crate) fn pure_assembly(
        &self,
        text: &str,
        constraints: &str,
        value: Value<'ctx>,
    ) -> Value<'ctx> {
        let signature = value.ty().function(&[value.ty()]);
        let assembly = inline_assembly(signature, text, constraints, false);
        let result = self.call_as(signature, assembly, &[value]);
        for attribute in [
            Attribute::NoMemory,
            Attribute::NoUnwind,
            Attribute::WillReturn,
        ] {
            result.add_attribute(attribute);
        }
        result
    }
}

fn inline_assembly<'ctx>(
    signature: Type<'ctx>,
    text: &str,
    constraints: &str,
    has_effects: bool,
) -> Value<'ctx> {
    // SAFETY: a function's type, and the strings come with their lengths.
    unsafe {
        Value::made(LLVMGetInlineAsm(
            signature.raw,
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            has_effects.into(),
            0,
            DIALECT,
            0,
        ))
    }
}
