//! HIP called directly, with none of rockernel's back end in between.

use std::ffi::CStr;
use std::sync::LazyLock;

use libloading::Library;
use test_harness::{Outcome, tools};

pub const TO_DEVICE: usize = 1;
pub const TO_HOST: usize = 2;
pub const ON_DEVICE: usize = 3;
pub const DEFAULT: usize = 4;

static HIP: LazyLock<Library> = LazyLock::new(|| {
    let root = std::env::var("ROCM_PATH").expect("run this with `cargo xtask test-hip`");
    // SAFETY: HIP's initialisers have no preconditions.
    unsafe { Library::new(format!("{root}/lib/libamdhip64.so.6")) }.expect("HIP loads")
});

/// Calls a function whose arguments are all integers and pointers, and returns its status.
pub fn call(name: &str, arguments: &[usize]) -> i32 {
    type Word = usize;
    type Function = unsafe extern "C" fn(
        Word,
        Word,
        Word,
        Word,
        Word,
        Word,
        Word,
        Word,
        Word,
        Word,
        Word,
    ) -> i32;
    // SAFETY: on x86-64 each such argument takes one word, and further ones are ignored.
    let function = unsafe { HIP.get::<Function>(name) }.expect(name);
    let [a, b, c, d, e, f, g, h, i, j, k] =
        std::array::from_fn(|i| *arguments.get(i).unwrap_or(&0));
    // SAFETY: each test passes what HIP's header asks for, or errs on purpose in a process of its own.
    unsafe { function(a, b, c, d, e, f, g, h, i, j, k) }
}

#[track_caller]
pub fn check(name: &str, arguments: &[usize]) {
    assert_eq!(call(name, arguments), 0, "{name}");
}

/// Calls a function that answers through its first argument.
pub fn get(name: &str, arguments: &[usize]) -> Result<usize, i32> {
    let mut answer = 0_usize;
    match call(
        name,
        &[&[(&raw mut answer).expose_provenance()], arguments].concat(),
    ) {
        0 => Ok(answer),
        status => Err(status),
    }
}

pub fn address<T: ?Sized>(value: &T) -> usize {
    std::ptr::from_ref(value).expose_provenance()
}

pub fn upload<T>(values: &[T]) -> usize {
    let buffer = get("hipMalloc", &[size_of_val(values)]).expect("hipMalloc");
    check(
        "hipMemcpy",
        &[buffer, address(values), size_of_val(values), TO_DEVICE],
    );
    buffer
}

pub fn download<T: Copy + Default>(buffer: usize, count: usize) -> Vec<T> {
    let mut values = vec![T::default(); count];
    let host = values.as_mut_ptr().expose_provenance();
    check(
        "hipMemcpy",
        &[host, buffer, count * size_of::<T>(), DEFAULT],
    );
    values
}

/// The release's major and minor numbers.
pub fn version() -> (usize, usize) {
    let version = get("hipRuntimeGetVersion", &[]).expect("hipRuntimeGetVersion");
    (version / 10_000_000, version / 100_000 % 100)
}

/// Builds HIP C++ for the first GPU. The bytes live on, as HIP may need them to.
pub fn build(source: &str, flags: &[&str]) -> Outcome<&'static [u8]> {
    let gpus = std::env::var("ROCKERNEL_HSA_GPUS")?;
    let arch = gpus.split(',').next().unwrap_or_default();
    Ok(tools::build_hip(&format!("#include \"prelude.h\"\n{source}"), arch, flags)?.leak())
}

pub fn kernel(image: &'static [u8], name: &CStr) -> Result<usize, i32> {
    get(
        "hipModuleGetFunction",
        &[get("hipModuleLoadData", &[address(image)])?, address(name)],
    )
}

/// Launches workgroups of 256, with a word for each argument, and waits.
pub fn launch(kernel: usize, workgroups: usize, arguments: &[usize]) -> i32 {
    let pointers: Vec<usize> = arguments.iter().map(address).collect();
    let launch = [
        kernel,
        workgroups,
        1,
        1,
        256,
        1,
        1,
        0,
        0,
        address(&pointers[..]),
        0,
    ];
    match call("hipModuleLaunchKernel", &launch) {
        0 => call("hipDeviceSynchronize", &[]),
        status => status,
    }
}
