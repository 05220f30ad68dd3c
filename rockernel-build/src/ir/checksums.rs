//! The checksums that line tables give source files.

use std::collections::HashSet;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMDIScopeGetFile, LLVMGetSubprogram};

use super::Unit;
use super::value::text;

/// The checksum of each file that defines one of the unit's functions.
pub(crate) fn source_checksums(unit: &Unit<'_>) -> Vec<String> {
    let mut files = HashSet::new();
    let mut checksums = Vec::new();
    for function in unit.functions() {
        // The C interface has no getter, so this reads the file's operands: name, folder, checksum.
        // SAFETY: a function. Only metadata that exists is read, and the vector has room for every operand.
        unsafe {
            let scope = LLVMGetSubprogram(function.raw());
            let file = if scope.is_null() {
                scope
            } else {
                LLVMDIScopeGetFile(scope)
            };
            if file.is_null() || !files.insert(file) {
                continue;
            }
            let node = LLVMMetadataAsValue(unit.context.raw(), file);
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            if let Some(&checksum) = operands.get(2).filter(|operand| !operand.is_null()) {
                let mut len = 0;
                checksums.push(text(LLVMGetMDString(checksum, &raw mut len), len as usize));
            }
        }
    }
    checksums
}
