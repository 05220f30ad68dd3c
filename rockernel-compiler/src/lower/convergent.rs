//! Tells LLVM that any function may hold a barrier or a wave operation.
//!
//! rustc does not, so LLVM would copy such a call into both arms of a divergent branch, and the work-items
//! would meet at different barriers. LLVM takes the attribute off again wherever it proves it needless.
//!
//! ```text
//! define void @f(ptr %callback) {         define void @f(ptr %callback) convergent {
//!   call void %callback()             →     call void %callback() convergent
//! declare i32 @__rockernel_local_x()      declare i32 @__rockernel_local_x() memory(none) speculatable ..
//! ```
//!
//! A marker whose result never changes gets the opposite, so that LLVM may move and merge its calls. Intrinsics have
//! the right attributes already.

use crate::llvm::{Attribute, Module, Value};
use crate::marker::Marker;

/// What makes a call as free to move as an addition.
const PURE: [Attribute<'_>; 7] = [
    Attribute::NoMemory,
    Attribute::NoUnwind,
    Attribute::WillReturn,
    Attribute::NoSync,
    Attribute::NoFree,
    Attribute::NoCallback,
    Attribute::Speculatable,
];

pub(crate) fn mark(module: &Module<'_>) {
    for function in module.functions() {
        if function.as_marker().is_some_and(Marker::is_constant) {
            make_pure(function);
        } else if !function.is_intrinsic() {
            function.add_attribute(Attribute::Convergent);
        }
        // A call of a pointer or of assembly has no function to take the attribute from.
        for call in function.instructions() {
            if call.callee().is_some_and(|callee| !callee.is_function()) {
                call.add_attribute(Attribute::Convergent);
            }
        }
    }
}

fn make_pure(marker: Value<'_>) {
    marker.remove_attribute(Attribute::Convergent);
    for attribute in PURE {
        marker.add_attribute(attribute);
    }
    for call in marker.calls() {
        call.remove_attribute(Attribute::Convergent);
    }
}
