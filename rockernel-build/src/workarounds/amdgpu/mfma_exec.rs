//! Keeps AMD's matrix instructions from running while a lane has yet to report its panic.
//!
//! They write their registers in every lane, whether it runs or not. The build knows where the whole wave is
//! there, but for lanes that have panicked. A wave may put those off, and keep what they will report in the very
//! registers that the others use for a product. So where that can happen, the hardware is asked first.

use llvm_sys::LLVMIntPredicate::LLVMIntEQ;
use llvm_sys::LLVMOpcode::LLVMUnreachable;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;

use crate::ir::{Builder, Unit, Value};

const PRODUCTS: [&str; 2] = ["llvm.amdgcn.mfma.", "llvm.amdgcn.wmma."];

/// The operand that a product is added to.
const SUMS: usize = 2;

/// Runs after optimisation. By then a check that ends the wave at once has no `unreachable`.
pub(super) fn apply(unit: &Unit<'_>, wave_size: u32) {
    for function in unit.functions() {
        let code = function.instructions();
        if !code.iter().any(|end| end.opcode() == Some(LLVMUnreachable)) {
            continue;
        }
        let mut products = Vec::from_iter(
            code.into_iter()
                .filter(|call| call.calls_intrinsic(&PRODUCTS)),
        );
        if function.is_amd_kernel() {
            products.dedup_by_key(|product| block(*product));
        }
        for product in products {
            match function.is_amd_kernel() {
                true => leave_before(unit, product, wave_size),
                false => skip(unit, product, wave_size),
            }
        }
    }
}

fn block(instruction: Value<'_>) -> LLVMBasicBlockRef {
    assert!(instruction.is_instruction());
    // SAFETY: asserted above to be an instruction.
    unsafe { LLVMGetInstructionParent(instruction.raw()) }
}

/// The other lanes return from the kernel, which brings the wave to the panic.
fn leave_before<'ctx>(unit: &Unit<'ctx>, product: Value<'ctx>, wave_size: u32) {
    let exit = Builder::before(unit, product);
    exit.move_to_new_block(product.function().expect("an instruction"));
    exit.ret_void();
    // SAFETY: a positioned builder.
    let exit = unsafe { LLVMGetInsertBlock(exit.raw()) };
    if_whole(unit, product.split_block(unit), wave_size, exit);
}

/// A function must keep its promises, so its other lanes go on without the product.
fn skip<'ctx>(unit: &Unit<'ctx>, product: Value<'ctx>, wave_size: u32) {
    let next = product.next().expect("a block has a terminator");
    next.split_block(unit);
    let test = if_whole(unit, product.split_block(unit), wave_size, block(next));
    let sums = product.operands()[SUMS];
    let result = Builder::before(unit, next).phi(&[(product, product), (sums, test)]);
    // SAFETY: two live values of one type.
    unsafe { LLVMReplaceAllUsesWith(product.raw(), result.raw()) };
    result.set_operand(0, product);
}

/// Replaces a plain branch with one that goes to `otherwise` unless every lane runs, and returns that.
fn if_whole<'ctx>(
    unit: &Unit<'ctx>,
    branch: Value<'ctx>,
    wave_size: u32,
    otherwise: LLVMBasicBlockRef,
) -> Value<'ctx> {
    let builder = Builder::before(unit, branch);
    let all = builder.constant(wave_size / 8, u64::MAX >> (64 - wave_size));
    let yes = Value::of(unit.context.bool_type().const_all_ones());
    let running = builder.intrinsic(unit, "llvm.amdgcn.ballot", Some(all), &[yes]);
    // SAFETY: a positioned builder, two integers of one width, and a branch with one successor.
    let test = unsafe {
        let whole = LLVMBuildICmp(
            builder.raw(),
            LLVMIntEQ,
            running.raw(),
            all.raw(),
            c"".as_ptr(),
        );
        let next = LLVMGetSuccessor(branch.raw(), 0);
        Value::from_raw(LLVMBuildCondBr(builder.raw(), whole, next, otherwise))
    };
    branch.erase();
    test.expect("LLVM makes a value")
}
