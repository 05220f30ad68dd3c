//! Tells LLVM that any function may hold a barrier or a wave operation.
//!
//! rustc does not, so LLVM would copy such a call into both arms of a divergent branch, and the work-items
//! would meet at different barriers. LLVM takes the attribute off again wherever it proves it needless.

use crate::llvm::{Attribute, Module};
use crate::marker::Marker;

pub(crate) fn mark(module: &Module<'_>) {
    for function in module.functions() {
        if function.as_marker().is_some_and(Marker::is_constant) {
            function.remove_attribute(Attribute::Convergent);
            for attribute in [
                Attribute::NoMemory,
                Attribute::NoUnwind,
                Attribute::WillReturn,
                Attribute::NoSync,
                Attribute::NoFree,
                Attribute::NoCallback,
                Attribute::Speculatable,
            ] {
                function.add_attribute(attribute);
            }
            function
                .calls()
                .into_iter()
                .for_each(|call| call.remove_attribute(Attribute::Convergent));
        } else if !function.is_intrinsic() {
            function.add_attribute(Attribute::Convergent);
        }
        for call in function.instructions() {
            if call.callee().is_some_and(|callee| !callee.is_function()) {
                call.add_attribute(Attribute::Convergent);
            }
        }
    }
}
