//! Makes the last element of an inclusive range an iteration like the others.
//!
//! `(0..=n).for_each(f)` and its kin call `f` in a loop, and once more after it for `n` itself. All lanes would
//! make that call together, whatever their `n`. So if `f` holds a wave operation, the two calls become one:
//!
//! ```text
//! while i < n { f(i); i += 1; }    →    loop { let is_last = i == n; f(i); if is_last { break; } i += 1; }
//! f(n);
//! ```
//!
//! Only `core`'s own code is changed. A `for` loop needs none of this, since it calls `next`, and so does every
//! adaptor of `core::range::RangeInclusive`. The conformance tests `inclusive_ranges` and `adaptors` fail if `core`
//! comes to fold in a way that is not recognised here.

use super::funnel::{self, Edge};
use super::operations::Operations;
use crate::analysis::reach::demangle;
use crate::llvm::{Builder, Value};

/// The type of `a..=b`, up to its element type.
const RANGE: &str = "core::ops::range::RangeInclusive<";

/// The module of `Iterator`, and of the private traits that it forwards to.
const ITERATOR_TRAITS: &str = "core::iter::";

/// Changes `function` if it iterates over an inclusive range, and calls one function with an operation twice.
pub(super) fn merge_last_call<'ctx>(function: Value<'ctx>, operations: &Operations<'ctx>) {
    if is_iterator_method(&demangle(&function.name()))
        && let [first, second] = operations.calls_in(function)[..]
        && first.callee() == second.callee()
    {
        merge(function, [first, second]);
    }
}

/// Whether a path is `<RangeInclusive<T> as TRAIT>::METHOD` for one of `core`'s iterator traits. Any method counts,
/// because the one with the loop is private, and rustc may have inlined it into another.
fn is_iterator_method(path: &str) -> bool {
    let qualified = path.strip_prefix('<');
    let Some((self_type, method)) = qualified.and_then(|path| path.split_once(" as ")) else {
        return false;
    };
    self_type.starts_with(RANGE) && method.starts_with(ITERATOR_TRAITS)
}

/// Sends both calls through a funnel that makes the call for them. The arguments get there in stack slots.
fn merge<'ctx>(function: Value<'ctx>, calls: [Value<'ctx>; 2]) {
    let types = Vec::from_iter(calls[0].arguments().into_iter().map(Value::ty));
    let slots = Vec::from_iter(types.iter().map(|&ty| funnel::stack_slot(function, ty)));
    let mut edges = Vec::new();
    for call in calls {
        for (&slot, argument) in slots.iter().zip(call.arguments()) {
            Builder::before(call).store(slot, argument);
        }
        edges.push(Edge::split_before(call));
    }

    let builder = Builder::before(funnel::join(&edges));
    let mut arguments = Vec::new();
    for (&ty, &slot) in types.iter().zip(&slots) {
        arguments.push(builder.load(ty, slot));
    }
    let merged = builder.copy(calls[0]);
    for (index, argument) in arguments.into_iter().enumerate() {
        merged.set_operand(index, argument);
    }
    for call in calls {
        call.replace_with(merged);
    }
}

#[cfg(test)]
mod tests {
    use std::any::{type_name, type_name_of_val};
    use std::ops::{Range, RangeInclusive};

    use super::is_iterator_method;

    #[test]
    fn the_paths_are_those_of_this_toolchain() {
        type Inclusive = RangeInclusive<u32>;
        assert!(is_iterator_method(type_name_of_val(&Inclusive::next)));
        assert!(is_iterator_method(type_name_of_val(&Inclusive::next_back)));
        assert!(!is_iterator_method(type_name_of_val(&Range::<u32>::next)));
    }

    #[test]
    fn a_users_trait_is_left_alone() {
        let range = type_name::<RangeInclusive<u32>>();
        let path = format!("<{range} as kernels::Folds>::fold::<u32>");
        assert!(!is_iterator_method(&path));
    }
}
