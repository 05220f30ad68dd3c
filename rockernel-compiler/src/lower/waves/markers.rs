//! Tells LLVM what it may assume about the markers for waves and tiles, while they have no body.
//!
//! ```text
//! declare i64 @wave_active()        →   declare i64 @wave_active() memory(inaccessiblemem: readwrite) willreturn ..
//! declare float @matrix_f16(..)     →   declare float @matrix_f16(..) memory(none) willreturn ..
//! ```
//!
//! Without this, each call would count as a write to any memory. Markers of other [`Behaviour`]s are left alone.
//!
//! For NVIDIA, it also has every function inlined that leads to `wave_active`, unless that is `noinline`.

use super::PLAIN_CALL;
use crate::llvm::{Attribute, Module, Value};
use crate::marker::{Behaviour, Marker};
use crate::vendor::Vendor;

pub(crate) fn mark(module: &Module<'_>) {
    for function in module.functions() {
        let memory = match function.as_marker().map(Marker::behaviour) {
            Some(Behaviour::InPlace) => Attribute::OnlyHiddenMemory,
            Some(Behaviour::AcrossLanes) => Attribute::NoMemory,
            _ => continue,
        };
        function.add_attribute(memory);
        for attribute in PLAIN_CALL {
            function.add_attribute(attribute);
        }
    }
    if module.vendor == Vendor::Nvidia
        && let Some(marker) = module.marker(Marker::WaveActive)
    {
        inline_callers(marker);
    }
}

/// [`lanes`](super::lanes) works within one function. One that stays a call has to start from the hardware's
/// answer, which is unreliable on NVIDIA.
fn inline_callers(marker: Value<'_>) {
    let mut seen = vec![marker];
    let mut pending = vec![marker];
    while let Some(callee) = pending.pop() {
        for caller in callee.calls().into_iter().filter_map(Value::function) {
            if !caller.has_attribute(Attribute::NoInline) && !seen.contains(&caller) {
                caller.add_attribute(Attribute::AlwaysInline);
                seen.push(caller);
                pending.push(caller);
            }
        }
    }
}
