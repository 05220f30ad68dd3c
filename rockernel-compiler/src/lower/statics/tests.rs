//! Each case is a module, and what its kernels must be found to use: `A` for a read, and `A!` for a write.

use rockernel_code_object::KernelEntry;
use rockernel_device::abi::KernelRecord;

use crate::error::Result;
use crate::kernel::Kernel;
use crate::testing::with_module;

const STATICS: &str = "
    @A = global [4 x i64] zeroinitializer
    @B = global [4 x i64] zeroinitializer
    @SLOT = global [8 x i8] zeroinitializer
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
    declare void @__rockernel_buffer(ptr, i64, i64, i64)
    declare void @unknown(ptr)";

/// `kernels` has the name, the body and the expected uses of each. A name that starts with `unsafe` makes it so.
fn check(globals: &str, kernels: &[(&str, &str, &str)]) -> Result<()> {
    let mut ir = format!("{STATICS}\n{globals}\n");
    let mut listed = Vec::new();
    for (name, body, _) in kernels {
        ir += &format!("define void @{name}(ptr %out, i64 %i, i1 %c) {{\n{body}\nret void\n}}\n");
        listed.push(Kernel {
            listing: KernelEntry {
                symbol: (*name).to_owned(),
                ..KernelEntry::default()
            },
            options: match name.starts_with("unsafe") {
                true => KernelRecord::UNSAFE,
                false => 0,
            },
            shared_bytes: 0,
        });
    }
    with_module(&ir, "sm_80", |module| {
        assert_eq!(module.faults(), None);
        super::record(module, &mut listed);
        Ok(())
    })?;
    for (kernel, (name, _, expected)) in listed.iter().zip(kernels) {
        let uses = kernel.listing.statics.iter();
        let uses = uses.map(|used| used.symbol.clone() + if used.is_written { "!" } else { "" });
        assert_eq!(Vec::from_iter(uses).join(" "), *expected, "in `{name}`");
    }
    Ok(())
}

#[test]
fn an_address_that_goes_only_into_loads_is_read() -> Result<()> {
    let choose = "%p = select i1 %c, ptr @A, ptr getelementptr (i8, ptr @B, i64 8)
                  %x = load atomic i32, ptr %p monotonic, align 4
                  store i32 %x, ptr %out";
    let walk = "start: br label %loop
                loop: %p = phi ptr [@A, %start], [%next, %loop]
                %x = load i32, ptr %p
                %next = getelementptr i32, ptr %p, i64 1
                %done = icmp eq ptr %next, getelementptr (i8, ptr @A, i64 32)
                br i1 %done, label %end, label %loop
                end:";
    let round = "%n = add i64 ptrtoint (ptr @A to i64), %i
                 %p = inttoptr i64 %n to ptr
                 %x = load i8, ptr %p";
    let copy = "call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @A, i64 32, i1 false)";
    let cases = [
        ("choose", choose, "A B"),
        ("walk", walk, "A"),
        ("round", round, "A"),
        ("copy", copy, "A"),
    ];
    check("", &cases)
}

#[test]
fn every_other_use_is_a_write() -> Result<()> {
    for body in [
        "store i8 1, ptr getelementptr (i8, ptr @A, i64 8)",
        "atomicrmw add ptr @A, i32 1 monotonic",
        "cmpxchg ptr @A, i32 0, i32 1 monotonic monotonic",
        "call void @llvm.memcpy.p0.p0.i64(ptr @A, ptr %out, i64 32, i1 false)",
        "call void @llvm.memset.p0.i64(ptr @A, i8 0, i64 32, i1 false)",
        "call void @unknown(ptr @A)",
        "call void %out(ptr @A)",
        r#"call void asm sideeffect "", "l"(ptr @A)"#,
        "store ptr @A, ptr %out",
        "store i64 ptrtoint (ptr @A to i64), ptr %out",
        "store { ptr, i64 } { ptr @A, i64 4 }, ptr %out",
    ] {
        check("", &[("kernel", body, "A!")])?;
    }
    Ok(())
}

#[test]
fn addresses_are_followed_into_and_out_of_calls() -> Result<()> {
    let functions = "
        define void @assign(ptr %to, ptr %from) {
          %x = load i32, ptr %from
          store i32 %x, ptr %to
          call void @assign(ptr %to, ptr %from)
          ret void
        }
        define ptr @cell() { ret ptr @A }";
    let cases = [
        ("to_a", "call void @assign(ptr @A, ptr @B)", "A! B"),
        ("to_b", "call void @assign(ptr @B, ptr @A)", "A B!"),
        ("get", "%p = call ptr @cell()\n%x = load i8, ptr %p", "A"),
        ("set", "%p = call ptr @cell()\nstore i8 0, ptr %p", "A!"),
    ];
    check(functions, &cases)
}

#[test]
fn initialisers_lead_to_statics() -> Result<()> {
    let globals = "
        @inner = constant [2 x ptr] [ptr @A, ptr null]
        @outer = constant ptr @inner
        @POINTER = global ptr @B";
    let find = "%t = load ptr, ptr @outer\n%p = load ptr, ptr %t";
    let get = format!("{find}\n%x = load i32, ptr %p");
    let set = format!("{find}\nstore i32 0, ptr %p");
    let through = "%p = load ptr, ptr @POINTER\nstore i32 0, ptr %p";
    let cases = [
        ("get", &*get, "A"),
        ("set", &*set, "A!"),
        ("through", through, "B! POINTER"),
    ];
    check(globals, &cases)?;
    let copy = "call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @outer, i64 8, i1 false)";
    check(globals, &[("copy", copy, "A! B!")])
}

#[test]
fn a_function_from_a_static_may_be_any_whose_address_is_taken() -> Result<()> {
    let globals = "
        @CALLBACK = global ptr @sets_a
        @methods = constant ptr @reads_b
        define void @sets_a() { store i8 1, ptr @A  ret void }
        define void @reads_b() { %x = load i8, ptr @B  ret void }";
    let patched = "%f = load ptr, ptr @SLOT\ncall void %f()";
    let passed_on = "%f = load ptr, ptr @SLOT\nstore ptr %f, ptr %out\ncall void %out()";
    let own = "%x = load float, ptr @SLOT
               store float %x, ptr %out
               %f = load ptr, ptr @methods
               call void %f()";
    let cases = [
        ("patched", patched, "A! B SLOT"),
        ("passed_on", passed_on, "A! B SLOT"),
        ("own", own, "B SLOT"),
        (
            "unsafe_call",
            "%f = load ptr, ptr %out\ncall void %f()",
            "A! B",
        ),
    ];
    check(globals, &cases)
}

#[test]
fn a_static_that_escapes_is_reached_by_the_kernels_that_load_pointers() -> Result<()> {
    let get = "%p = load ptr, ptr @SLOT\n%x = load i32, ptr %p\nstore i32 %x, ptr %out";
    let by_heap = "%box = load ptr, ptr @SLOT\n%p = load ptr, ptr %box\nstore i8 0, ptr %p";
    let by_number = "%n = load atomic i64, ptr @SLOT monotonic, align 8
                     %p = inttoptr i64 %n to ptr
                     store i8 0, ptr %p";
    let by_memory = "%half = load i32, ptr @SLOT
                     store i32 %half, ptr %out
                     %n = load i64, ptr %out
                     %p = inttoptr i64 %n to ptr
                     store i8 0, ptr %p";
    let by_copy = "%n = load i64, ptr @SLOT\nstore i64 %n, ptr %out";
    let plain = "%loaded = load i64, ptr @B
                 %n = freeze i64 %loaded
                 %p = getelementptr i64, ptr %out, i64 %n
                 store i64 %n, ptr %p";
    let argument = "%p = load ptr, ptr %out\nstore i8 0, ptr %p";
    let buffer = format!("{argument}\ncall void @__rockernel_buffer(ptr %p, i64 1, i64 1, i64 1)");
    let cases = [
        ("publish", "store ptr @A, ptr @SLOT", "A! SLOT!"),
        ("get", get, "A SLOT"),
        ("by_heap", by_heap, "A! SLOT"),
        ("by_number", by_number, "A! SLOT"),
        ("by_memory", by_memory, "A! SLOT"),
        ("by_copy", by_copy, "A! SLOT"),
        ("plain", plain, "B"),
        ("idle", "", ""),
        ("safe_argument", argument, ""),
        ("unsafe_argument", argument, "A!"),
        ("unsafe_buffer", &*buffer, ""),
    ];
    check("", &cases)
}

#[test]
fn statics_with_one_path_get_different_names() -> Result<()> {
    let globals = "
        @_RNvCs1_5image5COUNT = internal global i32 0
        @_RNvCs2_5image5COUNT = internal global i32 0
        @0 = private global i32 0";
    let cases = [
        (
            "a",
            "store i8 0, ptr @_RNvCs1_5image5COUNT",
            "image::COUNT!",
        ),
        (
            "b",
            "store i8 0, ptr @_RNvCs2_5image5COUNT",
            "image::COUNT#4!",
        ),
        ("c", "store i8 0, ptr @0", "#5!"),
    ];
    check(globals, &cases)
}
