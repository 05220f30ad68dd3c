//! The atomic updates for which an `atomicrmw` is not enough on NVIDIA.

use super::Arm;
use super::symbol::{Class, Number, Update};
use crate::workarounds::Workaround;

/// An update at the system's scope as inline assembly, if PTX has an instruction for it. LLVM would drop the scope of
/// that instruction, which leaves it at the device's.
///
/// `operand` is the IR that computes `%operand#`. A cell on the stack takes the device's arm instead, since the pass
/// `ptx-atomics` must rewrite its accesses and cannot see into assembly.
pub(super) fn update_for_system(update: Update, number: Number, operand: &str) -> Option<String> {
    let operation = ptx_operation(update, number.class)?;
    let register = register_constraint(number);
    let ty = number.ir_type();
    let assembly = format!("atom.relaxed.sys.{operation}{} $0, [$1], $2;", number.bits);
    let constraints = format!("={register},l,{register},~{{memory}}");
    Some(format!(
        r#"%local = call i1 @llvm.nvvm.isspacep.local(ptr %cell)
           br i1 %local, label %device, label %visible
           visible:
           {operand}
           %held# = call {ty} asm sideeffect "{assembly}", "{constraints}"(ptr %cell, {ty} %operand#)"#
    ))
}

/// The operation of PTX's `atom` and the letter of its type, where it has one.
fn ptx_operation(update: Update, class: Class) -> Option<&'static str> {
    Some(match (update, class) {
        (Update::Swap, _) => "exch.b",
        (Update::Add, Class::Float) => "add.f",
        (Update::Sub, _) | (_, Class::Float) => return None,
        (Update::Add, _) => "add.u",
        (Update::Min, Class::Signed) => "min.s",
        (Update::Min, Class::Unsigned) => "min.u",
        (Update::Max, Class::Signed) => "max.s",
        (Update::Max, Class::Unsigned) => "max.u",
        (Update::And, _) => "and.b",
        (Update::Or, _) => "or.b",
        (Update::Xor, _) => "xor.b",
    })
}

/// The letter by which inline assembly asks for a register of this type.
fn register_constraint(number: Number) -> char {
    match (number.class, number.bits) {
        (Class::Float, 32) => 'f',
        (Class::Float, _) => 'd',
        (_, 32) => 'r',
        _ => 'l',
    }
}

/// What goes before an atomic addition of `f32`, which flushes subnormal numbers to zero. Other updates need nothing.
///
/// From 2⁻¹⁰¹ up, an operand is too large for that to matter: a subnormal is less than half of its last place, and
/// no sum with it is subnormal. It goes on to the instruction. A smaller one is added by compare-and-swap, and
/// returns here. The first guess is `-0.0`, the only value that adding a zero can change, so a zero needs no loop.
pub(super) fn keep_subnormals(arm: Arm, update: Update) -> String {
    if arm.number != Number::F32 || !Workaround::SubnormalAtomics.is_on() {
        return String::new();
    }
    let instruction = match update {
        Update::Add => "fadd",
        Update::Sub => "fsub",
        _ => return String::new(),
    };
    let relaxed = arm.relaxed_twice();
    let minus_zero = (-0.0f32).to_bits();
    // IR spells a `float` with the bits of the same number as a `double`.
    let limit = 2f64.powi(-101).to_bits();
    format!(
        "%size# = call float @llvm.fabs.f32(float %value)
         %is.small# = fcmp olt float %size#, {limit:#018x}
         br i1 %is.small#, label %small#, label %large#

         small#:
         br label %try#

         try#:
         %guess# = phi i32 [{minus_zero}, %small#], [%found#, %missed#]
         %guess.float# = bitcast i32 %guess# to float
         %sum# = {instruction} float %guess.float#, %value
         %sum.bits# = bitcast float %sum# to i32
         %outcome# = cmpxchg ptr %cell, i32 %guess#, i32 %sum.bits# {relaxed}
         %raw# = extractvalue {{i32, i1}} %outcome#, 0
         %found# = freeze i32 %raw#
         %found.float# = bitcast i32 %found# to float
         %is.zero# = fcmp oeq float %value, 0.0
         br i1 %is.zero#, label %done#, label %check#

         check#:
         %is.stored# = icmp eq i32 %found#, %guess#
         br i1 %is.stored#, label %done#, label %missed#

         ; An operand that is lost in rounding would store what the cell holds, so there is no need to try again.
         missed#:
         %next# = {instruction} float %found.float#, %value
         %is.lost# = fcmp oeq float %next#, %found.float#
         br i1 %is.lost#, label %done#, label %try#

         done#:
         ret float %found.float#

         large#:
         "
    )
}
