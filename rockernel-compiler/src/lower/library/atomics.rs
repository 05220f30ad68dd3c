//! The bodies of `fence_ORDERING` and `atomic_OPERATION_TYPE`.
//!
//! Each takes a scope as its last argument and switches on it; inlining leaves one arm. Every atomic
//! operation is relaxed, and what it reads is frozen, since LDS starts out undefined.

use rockernel_device::atomic::Scope;

use super::define;
use crate::vendor::Vendor;
use crate::workarounds::Workaround;

/// A type that an atomic cell holds.
#[derive(Clone, Copy)]
struct Number {
    /// `i`, `u` or `f`.
    class: char,
    bits: u32,
}

impl Number {
    fn parse(name: &str) -> Option<Self> {
        Some(Self {
            class: name.chars().next()?,
            bits: name.get(1..)?.parse().ok()?,
        })
    }

    fn llvm(self) -> String {
        match (self.class, self.bits) {
            ('f', 32) => "float".to_owned(),
            ('f', _) => "double".to_owned(),
            (_, bits) => format!("i{bits}"),
        }
    }
}

/// The definition of the marker `name`, if it is one of these.
pub(super) fn definition(name: &str, vendor: Vendor) -> Option<String> {
    if let Some(ordering) = name.strip_prefix("fence_") {
        let body =
            by_scope(|scope| format!("fence {} {ordering}\nret void", sync_scope(scope, vendor)));
        return Some(define("void", name, "i32 %scope", &body));
    }
    let (operation, number) = name.strip_prefix("atomic_")?.split_once('_')?;
    let number = Number::parse(number)?;
    let ty = number.llvm();
    let (result, operands) = match operation {
        "load" => (ty.as_str(), String::new()),
        "store" => ("void", format!("{ty} %value,")),
        "cas" => (ty.as_str(), format!("{ty} %current, {ty} %value,")),
        _ => (ty.as_str(), format!("{ty} %value,")),
    };
    let body = by_scope(|scope| {
        let mut access = access(operation, number, scope, vendor);
        if vendor == Vendor::Nvidia
            && matches!((operation, ty.as_str()), ("add" | "sub", "float"))
            && Workaround::SubnormalAtomics.is_on()
        {
            access = keep_subnormals(operation, scope) + &access;
        }
        let end = match result {
            "void" => "ret void".to_owned(),
            _ => format!("%frozen# = freeze {ty} %held#\nret {ty} %frozen#"),
        };
        // Each arm needs names of its own.
        format!("{access}\n{end}").replace('#', &(scope as u32).to_string())
    });
    Some(define(
        result,
        name,
        &format!("ptr %cell, {operands} i32 %scope"),
        &body,
    ))
}

fn by_scope(arm: impl Fn(Scope) -> String) -> String {
    format!(
        "switch i32 %scope, label %system [i32 {}, label %workgroup i32 {}, label %device]
         workgroup:\n{}\ndevice:\n{}\nsystem:\n{}",
        Scope::Workgroup as u32,
        Scope::Device as u32,
        arm(Scope::Workgroup),
        arm(Scope::Device),
        arm(Scope::System),
    )
}

fn sync_scope(scope: Scope, vendor: Vendor) -> &'static str {
    match (scope, vendor) {
        (Scope::Workgroup, Vendor::Amd) => r#"syncscope("workgroup")"#,
        (Scope::Workgroup, Vendor::Nvidia) => r#"syncscope("block")"#,
        (Scope::Device, Vendor::Amd) => r#"syncscope("agent")"#,
        (Scope::Device, Vendor::Nvidia) => r#"syncscope("device")"#,
        _ => "",
    }
}

/// Instructions that access `%cell` and leave what it held in `%held#`.
fn access(operation: &str, number: Number, scope: Scope, vendor: Vendor) -> String {
    let (ty, bits) = (number.llvm(), format!("i{}", number.bits));
    let (relaxed, align) = (
        format!("{} monotonic", sync_scope(scope, vendor)),
        format!("align {}", number.bits / 8),
    );
    match operation {
        "load" => return format!("%held# = load atomic {ty}, ptr %cell {relaxed}, {align}"),
        "store" => return format!("store atomic {ty} %value, ptr %cell {relaxed}, {align}"),
        "cas" => {
            return format!(
                "%current.bits# = bitcast {ty} %current to {bits}
                 %value.bits# = bitcast {ty} %value to {bits}
                 %pair# = cmpxchg ptr %cell, {bits} %current.bits#, {bits} %value.bits# {relaxed} monotonic, {align}
                 %held.bits# = extractvalue {{{bits}, i1}} %pair#, 0
                 %held# = bitcast {bits} %held.bits# to {ty}"
            );
        }
        _ => {}
    }
    // No GPU subtracts floats atomically, and NVIDIA's not even integers.
    let (operation, operand) = match (operation, number.class) {
        ("sub", 'f') => ("add", format!("%operand# = fneg {ty} %value")),
        ("sub", _) if vendor == Vendor::Nvidia => {
            ("add", format!("%operand# = sub {ty} 0, %value"))
        }
        _ => (
            operation,
            format!("%operand# = bitcast {ty} %value to {ty}"),
        ),
    };
    if let (Vendor::Nvidia, Scope::System, Some(instruction)) =
        (vendor, scope, ptx(operation, number))
    {
        // LLVM drops the scope of these, which leaves them at device scope. A cell on the stack takes
        // that arm all the same, since `passes/ptx_atomics.rs` cannot see into assembly.
        let register = match (number.class, number.bits) {
            ('f', 32) => 'f',
            ('f', _) => 'd',
            (_, 32) => 'r',
            _ => 'l',
        };
        return format!(
            r#"%local = call i1 @llvm.nvvm.isspacep.local(ptr %cell)
               br i1 %local, label %device, label %visible
               visible:
               {operand}
               %held# = call {ty} asm sideeffect "atom.relaxed.sys.{instruction} $0, [$1], $2;", "={register},l,{register},~{{memory}}"(ptr %cell, {ty} %operand#)"#
        );
    }
    let instruction = match (operation, number.class) {
        ("swap", _) => "xchg".to_owned(),
        ("add" | "min" | "max", 'f') => format!("f{operation}"),
        ("min" | "max", 'u') => format!("u{operation}"),
        _ => operation.to_owned(),
    };
    // Below system scope the cell is in the GPU's own memory, as the host checks. Without these promises
    // LLVM uses a compare-and-swap loop, since native atomics can fail silently across PCIe.
    let promises = match (vendor, scope) {
        (Vendor::Amd, Scope::Workgroup | Scope::Device) => {
            ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}, !amdgpu.ignore.denormal.mode !{}"
        }
        _ => "",
    };
    format!(
        "{operand}\n%held# = atomicrmw {instruction} ptr %cell, {ty} %operand# {relaxed}, {align}{promises}"
    )
}

/// What goes before NVIDIA's atomic addition of `f32`, which flushes subnormal numbers to zero.
///
/// From 2⁻¹⁰¹ up, an operand is too large for that to matter: a subnormal is less than half of its last place, and
/// no sum with it is subnormal. It goes on to the instruction. A smaller one is added by compare-and-swap, and
/// returns here. The first guess is `-0.0`, the only value that adding a zero can change, so a zero needs no loop.
fn keep_subnormals(operation: &str, scope: Scope) -> String {
    let relaxed = format!(
        "{} monotonic monotonic, align 4",
        sync_scope(scope, Vendor::Nvidia)
    );
    let minus_zero = i32::MIN;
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
         %sum# = f{operation} float %guess.float#, %value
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
         missed#:
         %next# = f{operation} float %found.float#, %value
         %is.lost# = fcmp oeq float %next#, %found.float#
         br i1 %is.lost#, label %done#, label %try#
         done#:
         ret float %found.float#
         large#:
         "
    )
}

/// The operation and type of PTX's `atom`, where it has one.
fn ptx(operation: &str, Number { class, bits }: Number) -> Option<String> {
    Some(match (operation, class) {
        ("swap", _) => format!("exch.b{bits}"),
        ("add", 'f') => format!("add.f{bits}"),
        (_, 'f') => return None,
        ("min" | "max", 'i') => format!("{operation}.s{bits}"),
        ("add" | "min" | "max", _) => format!("{operation}.u{bits}"),
        _ => format!("{operation}.b{bits}"),
    })
}
