//! Whole programs, each of which leaves something behind as it ends.

use std::sync::{Barrier, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use rockernel::{Arg, Buffer, Device, Launch};
use test_harness::{Outcome, Test, tests};

use crate::raw::{self, check, get};

/// What each program exits with. No crash or panic gives this.
pub const STATUS: u8 = 7;
/// What the exit handler that runs after rockernel's and HIP's prints.
pub const LAST_WORDS: &str = "the last exit handler ran";
pub const CALLBACK_ENDED: &str = "the callback ended";

/// How often a program waits. Each wait leaves one of HIP's handlers to be run later.
const ROUNDS: u32 = 32;

pub fn all() -> Vec<Test> {
    tests![
        raw_callback_outlasts_main,
        raw_waits,
        raw_waits_and_then_another_gpu,
        downloads,
        waits_and_then_another_gpu,
        dropped_streams,
        raw_destroyed_stream,
        exit_from_another_thread,
        busy_threads,
        download_in_an_exit_handler,
        endless_kernel,
        endless_callback,
        exit_from_a_callback,
    ]
}

/// Turns a hang into a signal, and registers an exit handler before any library has.
pub fn prepare() {
    extern "C" fn last_words() {
        println!("{LAST_WORDS}");
    }
    // SAFETY: neither call takes a pointer to data, and the handler lives as long as the process.
    unsafe {
        libc::alarm(120);
        libc::atexit(last_words);
    }
}

/// Takes the holes in malloc's heap, so that under `FENCED` a new stream gets pages of its own.
fn use_up_free_memory() {
    for _ in 0..4096 {
        std::hint::black_box(Vec::<u8>::with_capacity(512).leak());
    }
}

/// A non-blocking stream, as all of rockernel's are.
fn raw_stream() -> Outcome<usize> {
    get("hipStreamCreateWithFlags", &[1]).map_err(|status| format!("no stream: {status}").into())
}

fn raw_callback_outlasts_main() -> Outcome {
    static STARTED: Barrier = Barrier::new(2);
    extern "C" fn callback(_stream: usize, _status: i32, _data: usize) {
        STARTED.wait();
        thread::sleep(Duration::from_millis(500));
        println!("{CALLBACK_ENDED}");
    }
    let function = (callback as *const ()).expose_provenance();
    check("hipStreamAddCallback", &[raw_stream()?, function, 0, 0]);
    STARTED.wait();
    Ok(())
}

fn raw_waits() -> Outcome {
    raw_waits_on_a_stream().map(drop)
}

fn raw_waits_on_a_stream() -> Outcome<usize> {
    let stream = raw_stream()?;
    let buffer = get("hipMalloc", &[4]).expect("hipMalloc");
    for _ in 0..ROUNDS {
        check("hipMemsetD32Async", &[buffer, 1, 1, stream]);
        check("hipStreamSynchronize", &[stream]);
    }
    Ok(stream)
}

fn raw_destroyed_stream() -> Outcome {
    check("hipInit", &[0]);
    use_up_free_memory();
    check("hipStreamDestroy", &[raw_waits_on_a_stream()?]);
    Ok(())
}

/// The second GPU's queue comes last in ROCR's list, which keeps the destruction of the first
/// GPU's from making all of the handlers run.
fn raw_waits_and_then_another_gpu() -> Outcome {
    raw_waits()?;
    check("hipSetDevice", &[1]);
    raw_stream().map(drop)
}

fn fill_and_download(gpu: &Device) -> Outcome {
    let mut buffer = gpu.zeros::<u32>(4)?;
    for value in 0..ROUNDS {
        buffer.fill(value)?;
        assert_eq!(buffer.to_vec()?, [value; 4]);
    }
    Ok(())
}

fn downloads() -> Outcome {
    fill_and_download(&Device::open("hip:0")?)
}

fn waits_and_then_another_gpu() -> Outcome {
    let first = Device::open("hip:0")?;
    let second = Device::open("hip:1")?;
    // A GPU's first stream is slow to make, and the handlers would catch up meanwhile.
    let early = second.stream()?;
    let mut buffer = first.zeros::<u32>(4)?;
    for value in 0..ROUNDS {
        buffer.fill(value)?;
        first.synchronize()?;
    }
    // Destroying a stream could wait for the handlers too.
    std::mem::forget((early, second.stream()?));
    Ok(())
}

fn dropped_streams() -> Outcome {
    let gpu = Device::open("hip:0")?;
    // A stream may be kept until a later one is dropped, so there are several.
    for _ in 0..3 {
        use_up_free_memory();
        let stream = gpu.stream()?;
        for _ in 0..ROUNDS {
            stream.record()?;
            stream.synchronize()?;
        }
        drop(stream);
        // This gives the stream back, and the handlers catch up before its memory is used again.
        gpu.trim()?;
        thread::sleep(Duration::from_millis(400));
    }
    Ok(())
}

fn exit_from_another_thread() -> Outcome {
    let gpu = Device::open("hip:0")?;
    fill_and_download(&gpu)?;
    let mut buffer = gpu.zeros::<u32>(1 << 12)?;
    (0..ROUNDS).try_for_each(|value| buffer.fill(value))?;
    let exiting = thread::spawn(|| std::process::exit(STATUS.into()));
    exiting.join().map_err(|_| "the thread panicked".into())
}

fn busy_threads() -> Outcome {
    let (sender, started) = mpsc::channel();
    for _ in 0..3 {
        let sender = sender.clone();
        thread::spawn(move || {
            let gpu = Device::open("hip:0").expect("the GPU opens");
            loop {
                fill_and_download(&gpu).expect("the GPU works until the process ends");
                _ = sender.send(());
            }
        });
    }
    drop(sender);
    assert_eq!(started.iter().take(3).count(), 3);
    Ok(())
}

fn download_in_an_exit_handler() -> Outcome {
    static BUFFER: OnceLock<Buffer<u32>> = OnceLock::new();
    extern "C" fn download() {
        if let Err(error) = BUFFER.wait().to_vec() {
            println!("{error}");
        }
    }
    // SAFETY: the handler lives as long as the process. It runs after HIP's, which is not loaded yet.
    unsafe { libc::atexit(download) };
    _ = BUFFER.set(Device::open("hip:0")?.upload(&[1, 2, 3])?);
    Ok(())
}

fn endless_kernel() -> Outcome {
    const SOURCE: &str =
        r#"extern "C" __global__ void spin(volatile int *flag) { while (*flag == 0) {} }"#;
    let gpu = Device::open("hip:0")?;
    fill_and_download(&gpu)?;
    let mut flag = gpu.zeros::<i32>(1)?;
    // SAFETY: the source has no initialisers, and its kernel reads one element.
    unsafe {
        let spin = gpu.load_module(raw::build(SOURCE, &[])?)?.kernel("spin")?;
        spin.launch(Launch::new(1, 1), &[Arg::writes(&mut flag)])?;
    }
    Ok(())
}

fn park_for_ever() -> ! {
    loop {
        thread::park();
    }
}

fn endless_callback() -> Outcome {
    let stream = Device::open("hip:0")?.stream()?;
    let (sender, started) = mpsc::channel();
    stream.callback(move || {
        _ = sender.send(());
        park_for_ever();
    })?;
    started.recv()?;
    // SAFETY: it is a C string. On a pipe it stays in C's buffer until the process ends.
    unsafe { libc::puts(c"written by C".as_ptr()) };
    // Destroying a HIP stream waits for its callbacks, which is not what this is about.
    std::mem::forget(stream);
    Ok(())
}

fn exit_from_a_callback() -> Outcome {
    let stream = Device::open("hip:0")?.stream()?;
    stream.callback(|| std::process::exit(STATUS.into()))?;
    park_for_ever()
}
