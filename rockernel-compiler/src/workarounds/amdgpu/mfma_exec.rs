//! Keeps AMD's matrix instructions from running while a lane has yet to report its panic.
//!
//! They write their registers in every lane, whatever EXEC holds. Products are made only where the whole wave runs,
//! but for lanes that have panicked. A wave may put those off, and keep what they will report in the very registers
//! that the others use for a product. So each product first tests that no lane is missing:
//!
//! ```text
//!                                       %running = ballot(true)
//! %sums = mfma(%a, %b, %before)    →    br (%running == -1), %multiply, %return
//!                                     multiply:
//!                                       %sums = mfma(%a, %b, %before)
//! ```
//!
//! It must run after optimisation. By then a check that ends the wave at once has no `unreachable`, so a function
//! without one is left alone.

use crate::llvm::{Block, Builder, Module, Opcode, Predicate, Value};

const PRODUCTS: [&str; 2] = ["llvm.amdgcn.mfma.", "llvm.amdgcn.wmma."];

/// The operand that a product is added to.
const SUMS: usize = 2;

pub(crate) fn apply(module: &Module<'_>, wave_size: u32) {
    for function in module.definitions() {
        let code = function.instructions();
        if !code.iter().any(|end| end.is(Opcode::Unreachable)) {
            continue;
        }
        let mut products = code;
        products.retain(|call| call.calls_intrinsic(&PRODUCTS));
        if function.is_amd_kernel() {
            // A return before a block's first product also skips the others.
            products.dedup_by_key(|product| product.block());
            for product in products {
                return_unless_whole(product, wave_size);
            }
        } else {
            for product in products {
                skip_unless_whole(product, wave_size);
            }
        }
    }
}

/// The other lanes return from the kernel, which brings the wave to the panic.
fn return_unless_whole<'ctx>(product: Value<'ctx>, wave_size: u32) {
    let exit = Builder::before(product);
    exit.move_to_new_block();
    exit.ret_void();
    let exit = exit.block();
    if_whole(product.split_block(), wave_size, exit);
}

/// A called function must still return a valid result, so its other lanes go on without the product.
fn skip_unless_whole<'ctx>(product: Value<'ctx>, wave_size: u32) {
    let next = product.next().expect("a block has a terminator");
    next.split_block();
    let test = if_whole(product.split_block(), wave_size, next.block());
    let sums = product.operand(SUMS);
    let result = Builder::before(next).phi(&[(product, product.block()), (sums, test.block())]);
    product.replace_uses_with(result);
    // That has also replaced the phi's own use.
    result.set_operand(0, product);
}

/// Replaces a jump with a branch that goes to `otherwise` unless every lane runs, and returns the branch.
fn if_whole<'ctx>(jump: Value<'ctx>, wave_size: u32, otherwise: Block<'ctx>) -> Value<'ctx> {
    let builder = Builder::before(jump);
    let all = builder.constant(wave_size / 8, u64::MAX >> (64 - wave_size));
    let yes = builder.context.truth(true);
    let running = builder.intrinsic("llvm.amdgcn.ballot", Some(all), &[yes]);
    let whole = builder.compare(Predicate::Eq, running, all);
    let test = builder.branch(whole, jump.successors()[0], otherwise);
    jump.erase();
    test.instruction()
}
