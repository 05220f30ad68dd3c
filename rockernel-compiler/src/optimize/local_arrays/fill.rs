//! Cuts long fills and copies into pieces that NVIDIA's back end does in whole words.
//!
//! Of one of 128 bytes or more it makes a loop that moves single bytes.
//!
//! ```text
//! call @llvm.memset(%counts, 0, 256)    =>    for at in (0..256).step_by(64) {
//!                                                 call @llvm.memset(%counts + at, 0, 64)
//!                                             }
//! ```
//!
//! The length must be constant. A `memmove` is left alone. No optimisation may follow, since each piece claims of its
//! pointers what the whole did.

use crate::llvm::{Builder, Module, Predicate, Value};

/// The least length of which the back end makes a loop.
const LOOP_BYTES: u64 = 128;

/// A multiple of every alignment that an access can use. A piece may claim more, as the whole did, but no instruction
/// relies on that.
const PIECE_BYTES: u64 = 64;

pub(crate) fn cut(module: &Module<'_>) {
    for call in module.instructions() {
        if call.calls_intrinsic(&["llvm.memset.p", "llvm.memcpy.p"])
            && let Some(len @ LOOP_BYTES..) = call.operand(2).integer()
        {
            cut_one(call, len);
        }
    }
}

fn cut_one(call: Value<'_>, len: u64) {
    let rest = len % PIECE_BYTES;
    let entry = call.split_block();
    let body = call.block().function().new_block();
    entry.set_successor(0, body);

    let builder = Builder::before(call);
    let whole = builder.constant(8, len - rest);
    if rest != 0 {
        write_piece(&builder, call, whole, rest);
    }
    builder.move_to_end(body);
    let offset = builder.empty_phi(whole.ty());
    write_piece(&builder, call, offset.value(), PIECE_BYTES);
    let next = builder.add(offset.value(), whole.with_value(PIECE_BYTES));
    builder.branch(
        builder.compare(Predicate::Ult, next, whole),
        body,
        call.block(),
    );
    offset.add_incoming(whole.with_value(0), entry.block());
    offset.add_incoming(next, body);
    call.erase();
}

fn write_piece<'ctx>(builder: &Builder<'ctx>, call: Value<'ctx>, offset: Value<'ctx>, bytes: u64) {
    let byte = builder.context.integer_type(8);
    let mut operands = call.arguments();
    for operand in &mut operands {
        if operand.ty().address_space().is_some() {
            *operand = builder.index(byte, *operand, &[offset]);
        }
    }
    operands[2] = operands[2].with_value(bytes);
    let piece = builder.copy(call);
    for (index, operand) in operands.into_iter().enumerate() {
        piece.set_operand(index, operand);
    }
}
