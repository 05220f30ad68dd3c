//! The check that the build puts in each function that could overflow the stack.

use crate::abi::Header;

crate::marker::markers! {
    /// The bytes of stack that the work-item uses, up to some point in the calling function's frame.
    safe fn stack_depth() -> u32;
}

/// Panics if the work-item has used more than its stack. The build inlines it, panic and all.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn __rockernel_check_stack() {
    if stack_depth() > Header::current().stack_bytes {
        panic!("stack overflow: calls nest too deeply; give the kernel a larger `stack_size`");
    }
}
