//! Searches of whole packages. In each text, `IO` stands for the test of a feature that only the host has.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::*;

thread_local! {
    /// How many texts this thread has tokenised.
    pub(super) static PARSES: Cell<usize> = const { Cell::new(0) };
}

/// The file of `src` that the feature `io` changes, or `cfg(test)` if there is no feature.
fn search(feature: Option<&str>, files: &[(&str, &str)]) -> Option<String> {
    let process = std::process::id();
    let thread = std::thread::current().id();
    let package = std::env::temp_dir().join(format!("rockernel-sources-{process}-{thread:?}"));
    let src = package.join("src");
    for (name, text) in files {
        let path = src.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text.replace("(IO", "(feature = \"io\"")).unwrap();
    }
    let switch = Switch {
        feature,
        host_features: &BTreeSet::from_iter(feature.map(str::to_owned)),
        gpu_features: &BTreeSet::new(),
    };
    let found = find(&package, &switch, Effect::AddsItems);
    std::fs::remove_dir_all(&package).unwrap();
    Some(found?.strip_prefix(src).unwrap().display().to_string())
}

#[track_caller]
fn assert_allowed(expected: bool, texts: &[&str]) {
    for text in texts {
        let found = search(Some("io"), &[("lib.rs", text)]);
        assert_eq!(found.is_none(), expected, "{text}");
    }
}

const DIFFERS: &str = "const N: bool = cfg!(IO) || cfg!(test);";

#[test]
fn files_that_the_gpu_never_compiles_are_not_searched() {
    let starts_with_cfg = format!("//! Tests.\n#![cfg(test)] mod cases; {DIFFERS}");
    let files = [
        (
            "lib.rs",
            "#[cfg(test)] mod tests; #[cfg(IO)] mod io; mod a; mod checks; mod b { #[cfg(test)] mod c; }",
        ),
        ("tests.rs", DIFFERS),
        ("io/mod.rs", "mod file; include!(\"../table.rs\");"),
        ("io/file.rs", DIFFERS),
        ("table.rs", DIFFERS),
        (
            "a.rs",
            "#[cfg(test)] mod tests; #[cfg(test)] #[path = \"a_tests.rs\"] mod more;",
        ),
        ("a/tests.rs", DIFFERS),
        ("a_tests.rs", DIFFERS),
        ("b/c.rs", DIFFERS),
        ("checks.rs", &starts_with_cfg),
        ("checks/cases.rs", DIFFERS),
    ];
    assert_eq!(search(Some("io"), &files), None);
    assert_eq!(search(None, &files), None);
}

#[test]
fn a_file_that_the_gpu_may_compile_is_searched() {
    for root in [
        "mod a;",
        "#[cfg(any(unix, IO))] mod a;",
        "#[cfg(IO)] mod a; #[path = \"./a.rs\"] mod b;",
        "#[cfg(IO)] mod a; #[cfg_attr(unix, path = \"a.rs\")] mod b;",
        "#[cfg(IO)] mod a; include!(\"a.rs\");",
        "mod b { #[cfg(IO)] mod a; } declare!(a);",
    ] {
        let found = search(Some("io"), &[("lib.rs", root), ("a.rs", DIFFERS)]);
        assert_eq!(found.as_deref(), Some("a.rs"), "{root}");
    }
    assert_allowed(false, &["#![cfg(not(IO))] fn f() {}"]);
}

#[test]
fn test_functions_and_modules_with_an_inner_cfg_are_not_searched() {
    for text in [
        format!("#[test] fn f() {{ {DIFFERS} }}"),
        format!("#[tokio::test(start_paused = true)] async fn f() {{ {DIFFERS} }}"),
        format!("mod tests {{ #![cfg(test)] {DIFFERS} }}"),
    ] {
        assert_eq!(search(None, &[("lib.rs", &text)]), None, "{text}");
        assert_allowed(true, &[&text]);
    }
}

#[test]
fn an_import_as_underscore_renames_nothing() {
    assert_allowed(
        true,
        &["#[cfg(not(IO))] use alloc::{string::ToString as _, vec};"],
    );
    assert_allowed(
        false,
        &["#[cfg(not(IO))] use core::{fmt::Write as _, primitive::u8 as Word};"],
    );
}

#[test]
fn drop_matters_only_for_a_type_that_the_gpu_has() {
    assert_allowed(
        true,
        &[
            "#[cfg(IO)] struct File<T>(T); #[cfg(IO)] impl<T> Drop for File<T> where T: Copy {}",
            "#[cfg(IO)] mod io { pub struct File; } #[cfg(IO)] impl core::ops::Drop for io::File {}",
        ],
    );
    assert_allowed(
        false,
        &[
            "struct S; #[cfg(IO)] mod io { struct S; } #[cfg(IO)] impl Drop for crate::S {}",
            "struct S; #[cfg(IO)] type A = S; #[cfg(IO)] impl Drop for A {}",
            "declare!(S); #[cfg(IO)] impl Drop for S {}",
            "macro_rules! m { ($t:ty) => { #[cfg(IO)] impl Drop for $t {} } }",
        ],
    );
}

#[test]
fn a_search_parses_each_file_once_at_most() {
    let root = "mod a; impl S { #[cfg(IO)] fn load() {} #[cfg(IO)] fn save() {} }";
    let files = [("lib.rs", root), ("a.rs", "fn load() {} fn save() {}")];
    assert_eq!(search(Some("io"), &files), None);
    assert_eq!(PARSES.take(), files.len());
    assert_eq!(search(Some("other"), &files), None);
    assert_eq!(PARSES.take(), 0);
}

#[test]
fn a_name_that_the_gpu_takes_from_a_glob_is_replaced() {
    assert_allowed(
        false,
        &[
            "use tuning::*; #[cfg(IO)] const N: u32 = 2; fn f() { for _ in 0..N {} }",
            "use tuning::*; #[cfg(IO)] const N: u32 = 2; const M: u32 = self::N;",
            "use tuning::*; #[cfg(IO)] mod sizes {} use sizes::N;",
            "use libm::*; #[cfg(IO)] fn sqrt() {} impl S { fn f() { let sqrt = sqrt(x); } }",
            "use libm::*; #[cfg(IO)] use fast::sqrt; fn f() { x.map(sqrt) }",
            "use tuning::*; #[cfg(IO)] use std::f32::consts::PI; struct S { a: [u8; PI as usize] }",
            "use tuning::*; #[cfg(IO)] use std::f32::{consts::{self}}; const X: f32 = consts::PI;",
            "use tuning::*; fn f() -> f32 { #[cfg(IO)] use std::f32::consts::PI; PI }",
        ],
    );
}

#[test]
fn a_name_that_the_gpu_does_not_take_from_a_glob_is_added() {
    assert_allowed(
        true,
        &[
            "use a::*; #[cfg(IO)] const N: u32 = 2; #[cfg(IO)] fn f() { N } #[test] fn g() { N }",
            "use a::*; #[cfg(IO)] fn sqrt() {} impl S { fn sqrt() { x.sqrt() + libm::sqrt(x) } }",
            "use a::*; #[cfg(IO)] mod io; #[cfg(IO)] fn data() {} fn f(io: u8) { let (data, _) = io; data }",
            "use a::*; #[cfg(IO)] use std::error::Error; enum E { Error(u8) } use b::{Error as Other};",
            "use a::*; #[cfg(IO)] use std::vec::Vec; #[cfg(not(IO))] use alloc::vec::Vec; fn f(_: Vec<u8>) {}",
            "use a::*; #[cfg(IO)] use std::io::Write as _; fn f() { let _ = 1; }",
            "use a::*; #[cfg(IO)] const N: u32 = 2; mod b { use c::N; const M: u32 = N; }",
        ],
    );
}
