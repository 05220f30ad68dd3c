//! Keeps AMD's matrix instructions from running while a lane has yet to report its panic.
//!
//! They write their registers in every lane, whether it runs or not. The build knows where the whole wave is
//! there, but for lanes that have panicked. A wave may put those off, and keep what they will report in the very
//! registers that the others use for a product. So where that can happen, the hardware is asked first.

use crate::llvm::{Block, Builder, Module, Opcode, Predicate, Value};

const PRODUCTS: [&str; 2] = ["llvm.amdgcn.mfma.", "llvm.amdgcn.wmma."];

/// The operand that a product is added to.
const SUMS: usize = 2;

/// Runs after optimisation. By then a check that ends the wave at once has no `unreachable`.
pub(crate) fn apply(module: &Module<'_>, wave_size: u32) {
    for function in module.functions() {
        let code = function.instructions();
        if !code.iter().any(|end| end.is(Opcode::Unreachable)) {
            continue;
        }
        let mut products = Vec::from_iter(
            code.into_iter()
                .filter(|call| call.calls_intrinsic(&PRODUCTS)),
        );
        if function.is_amd_kernel() {
            products.dedup_by_key(|product| product.block());
        }
        for product in products {
            match function.is_amd_kernel() {
                true => leave_before(product, wave_size),
                false => skip(product, wave_size),
            }
        }
    }
}

/// The other lanes return from the kernel, which brings the wave to the panic.
fn leave_before<'ctx>(product: Value<'ctx>, wave_size: u32) {
    let exit = Builder::before(product);
    exit.move_to_new_block();
    exit.ret_void();
    let exit = exit.block();
    if_whole(product.split_block(), wave_size, exit);
}

/// A function must keep its promises, so its other lanes go on without the product.
fn skip<'ctx>(product: Value<'ctx>, wave_size: u32) {
    let next = product.next().expect("a block has a terminator");
    next.split_block();
    let test = if_whole(product.split_block(), wave_size, next.block());
    let sums = product.operands()[SUMS];
    let result = Builder::before(next).phi(&[(product, product.block()), (sums, test.block())]);
    product.replace_uses_with(result);
    result.set_operand(0, product);
}

/// Replaces a plain branch with one that goes to `otherwise` unless every lane runs, and returns that.
fn if_whole<'ctx>(branch: Value<'ctx>, wave_size: u32, otherwise: Block<'ctx>) -> Value<'ctx> {
    let builder = Builder::before(branch);
    let all = builder.constant(wave_size / 8, u64::MAX >> (64 - wave_size));
    let yes = builder.context.truth(true);
    let running = builder.intrinsic("llvm.amdgcn.ballot", Some(all), &[yes]);
    let whole = builder.compare(Predicate::Eq, running, all);
    let test = builder.branch(whole, branch.successors()[0], otherwise);
    branch.erase();
    test.instruction()
}
