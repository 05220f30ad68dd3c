//! Tells LLVM that any function may hold a barrier or a wave operation.
//!
//! rustc does not, so LLVM would copy such a call into both arms of a divergent branch, and the work-items
//! would meet at different barriers. LLVM takes the attribute off again wherever it proves it needless.

use crate::ir::{NO_MEMORY, Unit};
use crate::library;

pub(super) fn mark(unit: &Unit<'_>) {
    for function in unit.functions() {
        if library::is_constant_marker(&function.name()) {
            function.remove_attribute("convergent");
            for attribute in [
                NO_MEMORY,
                "nounwind",
                "willreturn",
                "nosync",
                "nofree",
                "nocallback",
                "speculatable",
            ] {
                function.add_attribute(attribute);
            }
            function
                .calls()
                .into_iter()
                .for_each(|call| call.remove_attribute("convergent"));
        } else if !function.is_intrinsic() {
            function.add_attribute("convergent");
        }
        for call in function.instructions() {
            if call.callee().is_some_and(|callee| !callee.is_function()) {
                call.add_attribute("convergent");
            }
        }
    }
}
