//! Keeps both back ends from merging two accesses to one buffer that only have neighbouring indices.
//!
//! The load and store vectorizer compares the indices of two addresses with one base, and takes the first one's element
//! size for both. So where a base is indexed with several sizes, each index is scaled to bytes:
//!
//! ```text
//! %p = getelementptr [3 x i8], %table, %i     →    %p = getelementptr i8, %table, (%i * 3)
//! %q = getelementptr i8, %table, %j                %q = getelementptr i8, %table, %j
//! ```

use std::collections::HashMap;

use llvm_sys::LLVMOpcode::{LLVMAddrSpaceCast, LLVMGetElementPtr, LLVMMul};
use llvm_sys::core::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout};

use crate::ir::{Builder, Unit, Value};

pub(super) fn apply(unit: &Unit<'_>) {
    for function in unit.functions() {
        let code = function.instructions();
        let indexed = Vec::from_iter(
            code.into_iter()
                .filter_map(|each| Some((each, stride(unit, each)?))),
        );
        // The one stride of each base, or `None` if it has several.
        let mut strides: HashMap<Value<'_>, Option<u64>> = HashMap::new();
        for &(address, bytes) in &indexed {
            let known = strides.entry(base(address)).or_insert(Some(bytes));
            *known = known.filter(|&known| known == bytes);
        }
        for (address, bytes) in indexed {
            if bytes != 1 && strides[&base(address)].is_none() {
                scale_to_bytes(unit, address, bytes);
            }
        }
    }
}

/// The element size of an address with one variable index.
fn stride(unit: &Unit<'_>, address: Value<'_>) -> Option<u64> {
    if address.opcode() != Some(LLVMGetElementPtr) {
        return None;
    }
    let [_, index] = address.operands()[..] else {
        return None;
    };
    // SAFETY: a `getelementptr`, whose element type has a size, and a live module.
    (!index.is_constant() && index.integer_bits().is_some()).then(|| unsafe {
        let layout = LLVMGetModuleDataLayout(unit.module.as_mut_ptr());
        LLVMABISizeOfType(layout, LLVMGetGEPSourceElementType(address.raw()))
    })
}

/// The pointer below all offsets and casts. The back end moves those about.
fn base(mut pointer: Value<'_>) -> Value<'_> {
    while pointer.is_any_of(&[LLVMGetElementPtr, LLVMAddrSpaceCast]) {
        pointer = pointer.operands()[0];
    }
    pointer.base()
}

fn scale_to_bytes<'ctx>(unit: &Unit<'ctx>, address: Value<'ctx>, bytes: u64) {
    let builder = Builder::before(unit, address);
    let operands = address.operands();
    let bits = operands[1].integer_bits().expect("a scalar index");
    let size = builder.resize(builder.constant(8, bytes), bits, false);
    let offset = builder.binary(LLVMMul, operands[1], size);
    // SAFETY: a positioned builder, a `getelementptr`, and its own pointer with one index.
    let scaled = unsafe {
        Value::from_raw(LLVMBuildGEPWithNoWrapFlags(
            builder.raw(),
            LLVMInt8TypeInContext(unit.context.raw()),
            operands[0].raw(),
            &mut offset.raw(),
            1,
            c"".as_ptr(),
            LLVMGEPGetNoWrapFlags(address.raw()),
        ))
    };
    address.replace_with(scaled.expect("LLVM makes a value"));
}
