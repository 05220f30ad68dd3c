//! The bodies of the markers for what Rust cannot say about memory: `freeze`, non-temporal accesses, and a pointer's
//! address space.

use super::define;
use crate::marker::Marker;

pub(super) fn definitions() -> String {
    [
        frozen_copy(Marker::FrozenCopy1, "i8", 1),
        frozen_copy(Marker::FrozenCopy2, "i16", 2),
        frozen_copy(Marker::FrozenCopy4, "i32", 4),
        frozen_copy(Marker::FrozenCopy8, "i64", 8),
        frozen_copy(Marker::FrozenCopy16, "<4 x i32>", 16),
        nontemporal_copy(Marker::NontemporalCopy1, "i8", 1),
        nontemporal_copy(Marker::NontemporalCopy2, "i16", 2),
        nontemporal_copy(Marker::NontemporalCopy4, "i32", 4),
        nontemporal_copy(Marker::NontemporalCopy8, "i64", 8),
        nontemporal_copy(Marker::NontemporalCopy16, "<4 x i32>", 16),
        global_pointer(),
        freeze(),
    ]
    .concat()
}

/// Copies memory that may be undefined, and leaves some fixed value in place of each undefined bit.
fn frozen_copy(marker: Marker, ty: &str, align: u32) -> String {
    let body = format!(
        "%loaded = load {ty}, ptr %from, align {align}
         %frozen = freeze {ty} %loaded
         store {ty} %frozen, ptr %to, align {align}
         ret void"
    );
    define("void", marker.symbol(), "ptr %from, ptr %to", &body)
}

/// The same, of data that the caches need not keep. One side is a local, whose access LLVM removes.
fn nontemporal_copy(marker: Marker, ty: &str, align: u32) -> String {
    let body = format!(
        "%loaded = load {ty}, ptr %from, align {align}, !nontemporal !{{i32 1}}
         %frozen = freeze {ty} %loaded
         store {ty} %frozen, ptr %to, align {align}, !nontemporal !{{i32 1}}
         ret void"
    );
    define("void", marker.symbol(), "ptr %from, ptr %to", &body)
}

/// Makes a pointer of an address, by a cast from which LLVM learns that it points into global memory.
fn global_pointer() -> String {
    let body = "%global = inttoptr i64 %address to ptr addrspace(1)
                %generic = addrspacecast ptr addrspace(1) %global to ptr
                ret ptr %generic";
    define("ptr", Marker::GlobalPointer.symbol(), "i64 %address", body)
}

fn freeze() -> String {
    let body = "%frozen = freeze i32 %word
                ret i32 %frozen";
    define("i32", Marker::Freeze.symbol(), "i32 %word", body)
}
