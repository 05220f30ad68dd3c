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

use crate::llvm::{Builder, Module, Opcode, Value};

pub(crate) fn apply(module: &Module<'_>) {
    for function in module.functions() {
        let code = function.instructions();
        let indexed = Vec::from_iter(
            code.into_iter()
                .filter_map(|each| Some((each, stride(module, each)?))),
        );
        // The one stride of each base, or `None` if it has several.
        let mut strides: HashMap<Value<'_>, Option<u64>> = HashMap::new();
        for &(address, bytes) in &indexed {
            let known = strides.entry(base(address)).or_insert(Some(bytes));
            *known = known.filter(|&known| known == bytes);
        }
        for (address, bytes) in indexed {
            if bytes != 1 && strides[&base(address)].is_none() {
                scale_to_bytes(address, bytes);
            }
        }
    }
}

/// The element size of an address with one variable index.
fn stride<'ctx>(module: &Module<'ctx>, address: Value<'ctx>) -> Option<u64> {
    if address.opcode() != Some(Opcode::GetElementPtr) {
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
    let operands = address.operands();
    let bits = operands[1].integer_bits().expect("a scalar index");
    let size = builder.resize(builder.constant(8, bytes), bits, false);
    let offset = builder.binary(Opcode::Mul, operands[1], size);
    address.replace_with(builder.offset_like(address, offset));
}
