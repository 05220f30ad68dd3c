//! Gives the intrinsics of `arch::intrinsics!` their names and vector types back, for NVIDIA.
//!
//! For that target rustc refuses every foreign call that passes a vector, even in a branch for another arch.
//! So there a `Vector` is an array in two structs, and since rustc checks an intrinsic's signature, each has
//! a prefix to its name:
//!
//! ```text
//! %y = call { { [2 x half] } } @__rockernel_intrinsic.llvm.nvvm.neg.f16x2({ { [2 x half] } } %x)
//! ```
//!
//! This pass moves the elements into vectors and back, around the call that was meant:
//!
//! ```text
//! %w = call <2 x half> @llvm.nvvm.neg.f16x2(<2 x half> %v)
//! ```

use std::ffi::CString;

use llvm_sys::LLVMTypeKind::{LLVMArrayTypeKind, LLVMStructTypeKind, LLVMVectorTypeKind};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBuilderRef, LLVMTypeRef, LLVMValueRef};

use crate::error::{Error, Result};
use crate::ir::{Builder, Unit, Value};

const PREFIX: &str = "__rockernel_intrinsic.";

/// Runs before any pass that looks for an intrinsic.
pub(super) fn restore(unit: Unit<'_>) -> Result<Unit<'_>> {
    let mut has_changed = false;
    for stand_in in unit.functions() {
        let Some(name) = stand_in.name().strip_prefix(PREFIX).map(CString::new) else {
            continue;
        };
        let name = name.map_err(Error::llvm("reading an intrinsic's name"))?;
        for call in stand_in.calls() {
            redirect(&unit, call, &name);
        }
        has_changed = true;
    }
    if !has_changed {
        return Ok(unit);
    }
    // Only while it reads a module does LLVM bring an intrinsic's former name or signature up to date.
    let vendor = unit.vendor;
    Unit::load(unit.context, &unit.bitcode(), vendor, vendor.baseline(), "")
}

/// Replaces a call of a stand-in with one of the intrinsic `name`.
fn redirect<'ctx>(unit: &Unit<'ctx>, call: Value<'ctx>, name: &CString) {
    let builder = Builder::before(unit, call);
    let mut operands = call.operands();
    // The last operand is the callee.
    operands.pop();
    // SAFETY: a call of this module with a builder before it, and each list comes with its length.
    unsafe {
        let mut arguments = Vec::new();
        for operand in operands.into_iter().map(Value::raw) {
            let ty = with_vectors(LLVMTypeOf(operand));
            arguments.push(convert(builder.raw(), operand, ty));
        }
        let mut parameters = Vec::from_iter(arguments.iter().map(|&each| LLVMTypeOf(each)));
        let count = parameters.len() as u32;
        let returned = LLVMTypeOf(call.raw());
        let ty = LLVMFunctionType(with_vectors(returned), parameters.as_mut_ptr(), count, 0);

        let module = unit.module.as_mut_ptr();
        let mut intrinsic = LLVMGetNamedFunction(module, name.as_ptr());
        if intrinsic.is_null() {
            intrinsic = LLVMAddFunction(module, name.as_ptr(), ty);
        }
        let arguments = arguments.as_mut_ptr();
        let result = LLVMBuildCall2(builder.raw(), ty, intrinsic, arguments, count, c"".as_ptr());
        LLVMReplaceAllUsesWith(call.raw(), convert(builder.raw(), result, returned));
    }
    call.erase();
}

/// The fields of a struct type, and none for any other.
///
/// # Safety
///
/// `ty` must be live.
unsafe fn fields(ty: LLVMTypeRef) -> Vec<LLVMTypeRef> {
    // SAFETY: the caller's word, and only a struct is asked for its fields.
    unsafe {
        let count = match LLVMGetTypeKind(ty) {
            LLVMStructTypeKind => LLVMCountStructElementTypes(ty),
            _ => 0,
        };
        Vec::from_iter((0..count).map(|index| LLVMStructGetTypeAtIndex(ty, index)))
    }
}

/// The array inside the type of a `Vector`, or `None` for any other type.
///
/// # Safety
///
/// `ty` must be live.
unsafe fn wrapped_array(ty: LLVMTypeRef) -> Option<LLVMTypeRef> {
    // SAFETY: the caller's word, and the fields of a live type are live.
    unsafe {
        let [packed] = fields(ty)[..] else {
            return None;
        };
        let [array] = fields(packed)[..] else {
            return None;
        };
        (LLVMGetTypeKind(array) == LLVMArrayTypeKind).then_some(array)
    }
}

/// The type with each `Vector` as LLVM's, also in a struct of several results.
///
/// # Safety
///
/// `ty` must be live.
unsafe fn with_vectors(ty: LLVMTypeRef) -> LLVMTypeRef {
    // SAFETY: the caller's word, and each call gets the kind of type that it takes.
    unsafe {
        if let Some(array) = wrapped_array(ty) {
            return LLVMVectorType(LLVMGetElementType(array), LLVMGetArrayLength2(array) as u32);
        }
        let mut fields = Vec::from_iter(fields(ty).into_iter().map(|field| with_vectors(field)));
        match fields.len() as u32 {
            0 => ty,
            count => LLVMStructTypeInContext(LLVMGetTypeContext(ty), fields.as_mut_ptr(), count, 0),
        }
    }
}

/// Copies a value, element by element, into one of the type `to`.
///
/// # Safety
///
/// The builder must be positioned, and one of the two types be [`with_vectors`] of the other.
unsafe fn convert(builder: LLVMBuilderRef, value: LLVMValueRef, to: LLVMTypeRef) -> LLVMValueRef {
    let name = c"".as_ptr();
    // SAFETY: the caller's word means that both types have the same fields and elements.
    unsafe {
        let from = LLVMTypeOf(value);
        if from == to {
            return value;
        }
        let index_type = LLVMInt32TypeInContext(LLVMGetTypeContext(to));
        let mut result = LLVMGetPoison(to);
        if LLVMGetTypeKind(to) == LLVMVectorTypeKind {
            let packed = LLVMBuildExtractValue(builder, value, 0, name);
            let array = LLVMBuildExtractValue(builder, packed, 0, name);
            for index in 0..LLVMGetVectorSize(to) {
                let element = LLVMBuildExtractValue(builder, array, index, name);
                let index = LLVMConstInt(index_type, index.into(), 0);
                result = LLVMBuildInsertElement(builder, result, element, index, name);
            }
        } else if let Some(array_type) = wrapped_array(to) {
            let mut array = LLVMGetPoison(array_type);
            for index in 0..LLVMGetVectorSize(from) {
                let place = LLVMConstInt(index_type, index.into(), 0);
                let element = LLVMBuildExtractElement(builder, value, place, name);
                array = LLVMBuildInsertValue(builder, array, element, index, name);
            }
            let packed = LLVMGetPoison(LLVMStructGetTypeAtIndex(to, 0));
            let packed = LLVMBuildInsertValue(builder, packed, array, 0, name);
            result = LLVMBuildInsertValue(builder, result, packed, 0, name);
        } else {
            for (index, field_type) in (0..).zip(fields(to)) {
                let field = LLVMBuildExtractValue(builder, value, index, name);
                let field = convert(builder, field, field_type);
                result = LLVMBuildInsertValue(builder, result, field, index, name);
            }
        }
        result
    }
}
