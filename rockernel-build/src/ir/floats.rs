//! Looks at float constants, and moves between floats and their bits.

use llvm_sys::core::*;

use super::{Builder, Value};

impl Value<'_> {
    /// Whether it is a float constant that passes `test`, or a constant vector with such an element.
    pub(crate) fn holds_float(self, test: impl Fn(f64) -> bool) -> bool {
        self.constant_elements()
            .into_iter()
            .filter_map(Self::float)
            .any(test)
    }
}

impl<'ctx> Builder<'ctx> {
    /// The bits of a float as an integer, or those of a vector of floats as a vector of integers.
    pub(crate) fn bits_of(&self, value: Value<'ctx>) -> Value<'ctx> {
        let scalar = self.integer_type(value.element().bits().expect("a float") / 8);
        // SAFETY: a positioned builder, and types of one size.
        Self::made(unsafe {
            let ty = value
                .vector_len()
                .map_or(scalar, |len| LLVMVectorType(scalar, len));
            LLVMBuildBitCast(self.raw(), value.raw(), ty, c"".as_ptr())
        })
    }

    /// The value with these bits and the type of `like`, which has the same size.
    pub(crate) fn with_bits(&self, like: Value<'ctx>, bits: Value<'ctx>) -> Value<'ctx> {
        // SAFETY: a positioned builder. The verifier checks the sizes.
        Self::made(unsafe { LLVMBuildBitCast(self.raw(), bits.raw(), like.ty(), c"".as_ptr()) })
    }
}
