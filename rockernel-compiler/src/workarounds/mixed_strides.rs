//! Keeps both back ends from merging two accesses to one buffer that only have neighbouring indices.
//!
//! The load and store vectorizer compares the indices of two addresses with one base, and takes the first one's element
//! size for both. So where a base is indexed with several sizes, each index is scaled to bytes:
//!
//! ```text
//! %p = getelementptr [3 x i8], %table, %i     →    %p = getelementptr i8, %table, (%i * 3)
//! %q = getelementptr i8, %table, %j                %q = getelementptr i8, %table, %j
//! ```
//!
//! A base that is indexed with one size is left alone, and so is an address with several indices.

use std::collections::HashMap;

use crate::llvm::{Builder, Module, Opcode, Value};

/// An address with one variable index.
struct Indexed<'ctx> {
    address: Value<'ctx>,
    base: Value<'ctx>,
    /// The size of an element in bytes.
    stride: u64,
}

pub(crate) fn apply(module: &Module<'_>) {
    for function in module.definitions() {
        let mut addresses = Vec::new();
        // The one stride of each base, or `None` if it has several.
        let mut strides: HashMap<Value<'_>, Option<u64>> = HashMap::new();
        for address in function.instructions() {
            let Some(stride) = stride(module, address) else {
                continue;
            };
            let base = base(address);
            let known = strides.entry(base).or_insert(Some(stride));
            *known = known.filter(|&known| known == stride);
            addresses.push(Indexed {
                address,
                base,
                stride,
            });
        }
        for indexed in addresses {
            if indexed.stride != 1 && strides[&indexed.base].is_none() {
                scale_to_bytes(indexed.address, indexed.stride);
            }
        }
    }
}

/// The element size of an address with one variable index.
fn stride<'ctx>(module: &Module<'ctx>, address: Value<'ctx>) -> Option<u64> {
    if !address.is(Opcode::GetElementPtr) {
        return None;
    }
    let [_, index] = address.operands()[..] else {
        return None;
    };
    (!index.is_constant() && index.integer_bits().is_some())
        .then(|| module.size_of(address.source_element_type()))
}

/// The pointer below all offsets and casts. The back end moves those about.
fn base(mut pointer: Value<'_>) -> Value<'_> {
    while pointer.is_any_of(&[Opcode::GetElementPtr, Opcode::AddrSpaceCast]) {
        pointer = pointer.operand(0);
    }
    pointer.base()
}

fn scale_to_bytes<'ctx>(address: Value<'ctx>, bytes: u64) {
    let builder = Builder::before(address);
    let index = address.operand(1);
    let bits = index.integer_bits().expect("a scalar index");
    let size = builder.resize(builder.constant(8, bytes), bits, false);
    let offset = builder.binary(Opcode::Mul, index, size);
    address.replace_with(builder.offset_like(address, offset));
}
