//! The bodies of `fence_ORDERING` and `atomic_OPERATION_TYPE`.
//!
//! Each takes a scope as its last argument and switches on it, so that inlining leaves one arm:
//!
//! ```text
//! define i32 @__rockernel_atomic_min_u32(ptr %cell, i32 %value, i32 %scope) {
//!   switch i32 %scope, label %system [i32 0, label %workgroup  i32 1, label %device]
//! workgroup:
//!   %held = atomicrmw umin ptr %cell, i32 %value syncscope("workgroup") monotonic
//!   %frozen = freeze i32 %held
//!   ret i32 %frozen
//!   ..
//! ```
//!
//! Every atomic operation is relaxed, and what it reads is frozen, since LDS starts out undefined.

mod nvidia;
mod symbol;

use rockernel_device::atomic::Scope;
use symbol::{Atomic, Class, Number, Operation, Update};

use super::define;
use crate::marker::Marker;
use crate::vendor::Vendor;

/// What lets AMD's back end use a native atomic. Without these promises it writes a compare-and-swap loop, since
/// native atomics can fail silently across PCIe.
const IN_GPU_MEMORY: &str = ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}, \
                             !amdgpu.ignore.denormal.mode !{}";

/// The definition of the marker with this symbol, if it is a fence or an atomic operation.
pub(super) fn definition(symbol: &str, vendor: Vendor) -> Option<String> {
    if let Some(atomic) = Atomic::named(symbol) {
        return Some(atomic_operation(symbol, atomic, vendor));
    }
    let ordering = match Marker::named(symbol)? {
        Marker::FenceAcquire => "acquire",
        Marker::FenceRelease => "release",
        Marker::FenceAcqRel => "acq_rel",
        Marker::FenceSeqCst => "seq_cst",
        _ => return None,
    };
    let body = switch_on_scope(|scope| {
        format!("fence {} {ordering}\nret void", sync_scope(scope, vendor))
    });
    Some(define("void", symbol, "i32 %scope", &body))
}

fn atomic_operation(symbol: &str, atomic: Atomic, vendor: Vendor) -> String {
    let Atomic { operation, number } = atomic;
    let ty = number.ir_type();
    let result = match operation {
        Operation::Store => "void",
        _ => ty,
    };
    let parameters = match operation {
        Operation::Load => "ptr %cell, i32 %scope".to_owned(),
        Operation::CompareExchange => format!("ptr %cell, {ty} %current, {ty} %value, i32 %scope"),
        Operation::Store | Operation::Update(_) => format!("ptr %cell, {ty} %value, i32 %scope"),
    };
    let body = switch_on_scope(|scope| {
        let arm = Arm {
            number,
            scope,
            vendor,
        };
        arm.code(operation)
    });
    define(result, symbol, &parameters, &body)
}

/// A body with a block for each scope. Each `#` in an arm becomes that scope's number, so that the arms' names differ.
fn switch_on_scope(arm: impl Fn(Scope) -> String) -> String {
    let [workgroup, device, system] = [Scope::Workgroup, Scope::Device, Scope::System]
        .map(|scope| arm(scope).replace('#', &(scope as u32).to_string()));
    format!(
        "switch i32 %scope, label %system [i32 {}, label %workgroup i32 {}, label %device]
         workgroup:
         {workgroup}
         device:
         {device}
         system:
         {system}",
        Scope::Workgroup as u32,
        Scope::Device as u32,
    )
}

fn sync_scope(scope: Scope, vendor: Vendor) -> &'static str {
    match (scope, vendor) {
        (Scope::Workgroup, Vendor::Amd) => r#"syncscope("workgroup")"#,
        (Scope::Workgroup, Vendor::Nvidia) => r#"syncscope("block")"#,
        (Scope::Device, Vendor::Amd) => r#"syncscope("agent")"#,
        (Scope::Device, Vendor::Nvidia) => r#"syncscope("device")"#,
        // The system's scope is LLVM's default.
        _ => "",
    }
}

/// The part of an atomic operation that serves one scope.
///
/// The methods for each kind of operation access `%cell`, and leave what it held in `%held#`.
#[derive(Clone, Copy)]
struct Arm {
    number: Number,
    scope: Scope,
    vendor: Vendor,
}

impl Arm {
    /// All its instructions, up to the `ret`.
    fn code(self, operation: Operation) -> String {
        let ty = self.number.ir_type();
        let access = match operation {
            Operation::Store => return self.store() + "\nret void",
            Operation::Load => self.load(),
            Operation::CompareExchange => self.compare_exchange(),
            Operation::Update(update) => match self.vendor {
                Vendor::Amd => self.update(update),
                Vendor::Nvidia => nvidia::keep_subnormals(self, update) + &self.update(update),
            },
        };
        format!(
            "{access}
             %frozen# = freeze {ty} %held#
             ret {ty} %frozen#"
        )
    }

    /// How a load, a store or an `atomicrmw` ends.
    fn relaxed(self) -> String {
        let scope = sync_scope(self.scope, self.vendor);
        format!("{scope} monotonic, align {}", self.number.bits / 8)
    }

    /// How a `cmpxchg` ends, which has a second ordering for when it fails.
    fn relaxed_twice(self) -> String {
        let scope = sync_scope(self.scope, self.vendor);
        format!(
            "{scope} monotonic monotonic, align {}",
            self.number.bits / 8
        )
    }

    fn load(self) -> String {
        let ty = self.number.ir_type();
        format!("%held# = load atomic {ty}, ptr %cell {}", self.relaxed())
    }

    fn store(self) -> String {
        let ty = self.number.ir_type();
        format!("store atomic {ty} %value, ptr %cell {}", self.relaxed())
    }

    /// `cmpxchg` takes no floats, so it compares bits.
    fn compare_exchange(self) -> String {
        let ty = self.number.ir_type();
        let bits = self.number.bits;
        let relaxed = self.relaxed_twice();
        format!(
            "%current.bits# = bitcast {ty} %current to i{bits}
             %value.bits# = bitcast {ty} %value to i{bits}
             %pair# = cmpxchg ptr %cell, i{bits} %current.bits#, i{bits} %value.bits# {relaxed}
             %held.bits# = extractvalue {{i{bits}, i1}} %pair#, 0
             %held# = bitcast i{bits} %held.bits# to {ty}"
        )
    }

    fn update(self, update: Update) -> String {
        let ty = self.number.ir_type();
        let is_float = self.number.class == Class::Float;
        // No GPU subtracts floats atomically, and NVIDIA's do not even subtract integers.
        let adds_negation = update == Update::Sub && (is_float || self.vendor == Vendor::Nvidia);
        let update = if adds_negation { Update::Add } else { update };
        let operand = match (adds_negation, is_float) {
            (true, true) => format!("%operand# = fneg {ty} %value"),
            (true, false) => format!("%operand# = sub {ty} 0, %value"),
            (false, _) => format!("%operand# = bitcast {ty} %value to {ty}"),
        };
        if self.vendor == Vendor::Nvidia
            && self.scope == Scope::System
            && let Some(assembly) = nvidia::update_for_system(update, self.number, &operand)
        {
            return assembly;
        }
        // Below the system's scope the cell is in the GPU's own memory, as the host checks.
        let promises = match (self.vendor, self.scope) {
            (Vendor::Amd, Scope::Workgroup | Scope::Device) => IN_GPU_MEMORY,
            _ => "",
        };
        let operation = rmw_operation(update, self.number.class);
        let relaxed = self.relaxed();
        format!(
            "{operand}
             %held# = atomicrmw {operation} ptr %cell, {ty} %operand# {relaxed}{promises}"
        )
    }
}

/// What `atomicrmw` calls an update.
fn rmw_operation(update: Update, class: Class) -> &'static str {
    match (update, class) {
        (Update::Swap, _) => "xchg",
        (Update::Add, Class::Float) => "fadd",
        (Update::Add, _) => "add",
        (Update::Sub, Class::Float) => "fsub",
        (Update::Sub, _) => "sub",
        (Update::Min, Class::Float) => "fmin",
        (Update::Min, Class::Signed) => "min",
        (Update::Min, Class::Unsigned) => "umin",
        (Update::Max, Class::Float) => "fmax",
        (Update::Max, Class::Signed) => "max",
        (Update::Max, Class::Unsigned) => "umax",
        (Update::And, _) => "and",
        (Update::Or, _) => "or",
        (Update::Xor, _) => "xor",
    }
}
