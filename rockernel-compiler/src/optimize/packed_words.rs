//! Makes a word of its bytes by shifts, where LLVM has made it of a vector.
//!
//! An array such as `word.to_le_bytes().map(..)` becomes a vector, which LLVM then fills byte by byte. Of shifts it
//! sees that they only put together again what was taken apart.
//!
//! ```text
//! %bytes = insertelement <4 x i8> .. (trunc %a), 0 .. (trunc %d), 3          %word = zext (trunc %a) | ..
//! %word = bitcast %bytes to i32                                        =>          | zext (trunc %d) << 24
//! ```
//!
//! Every element must be cut from a wider integer.

use crate::llvm::{Builder, Module, Opcode, Value};

pub(crate) fn pack(module: &Module<'_>) {
    for cast in module.instructions() {
        if cast.is(Opcode::BitCast)
            && let Some(bits @ ..=64) = cast.integer_bits()
            && let Some(elements) = cut_elements(cast.operand(0))
        {
            let builder = Builder::before(cast);
            let width = u64::from(bits) / elements.len() as u64;
            let mut word = cast.with_value(0);
            for (index, element) in (0..).zip(elements) {
                let wide = builder.resize(element, bits, false);
                let part = builder.binary(Opcode::Shl, wide, cast.with_value(index * width));
                word = builder.binary(Opcode::Or, word, part);
            }
            cast.replace_with(word);
        }
    }
}

/// The elements of a vector, if each was inserted, and is the result of a `trunc`.
fn cut_elements(mut vector: Value<'_>) -> Option<Vec<Value<'_>>> {
    let mut elements = vec![None; vector.vector_len()? as usize];
    while vector.is(Opcode::InsertElement) {
        let index = usize::try_from(vector.operand(2).integer()?).ok()?;
        elements.get_mut(index)?.get_or_insert(vector.operand(1));
        vector = vector.operand(0);
    }
    let cut = elements
        .into_iter()
        .map(|element| element.filter(|element| element.is(Opcode::Trunc)));
    cut.collect()
}
