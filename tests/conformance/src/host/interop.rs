//! Raw pointers and stream handles, to and from other libraries.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{null_mut, with_exposed_provenance_mut, without_provenance_mut};

use host_kernels::steps::step;
use libloading::os::unix::{Library, RTLD_NOW};
use rockernel::{Buffer, DeviceKind, Stream, View, ViewMut, launch};
use test_harness::{Outcome, Test, tests};

use super::support::{Gate, after_steps, assert_error, delay, elsewhere, peer, ramp};
use crate::support::{gpu, on_emulator, on_hardware};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        declared_work_through_raw_handles_is_ordered,
        a_wait_covers_undeclared_work_on_the_raw_stream,
        declared_work_cannot_use_a_host_slice,
        bad_raw_handles_are_refused,
    ];
    if !on_hardware() {
        tests.extend(tests![nested_declared_work_cannot_use_the_outer_device]);
    }
    if !on_emulator() {
        tests.extend(tests![
            the_drivers_own_api_works_on_our_memory_and_we_on_its
        ]);
    }
    tests
}

/// The other library is rockernel itself, on another thread, knowing nothing but the raw handles.
fn declared_work_through_raw_handles_is_ordered() -> Outcome {
    let (stream, mut values) = (gpu().stream()?, gpu().upload(&ramp(9))?);
    let pointer = values.as_mut_ptr().expose_provenance();
    let library = |raw: usize| {
        // SAFETY: the stream and the nine elements outlive the work, which `external` declares.
        let (stream, mut values) = unsafe {
            (
                Stream::from_raw(&gpu(), with_exposed_provenance_mut(raw))?,
                Buffer::from_raw_parts(&gpu(), with_exposed_provenance_mut::<u32>(pointer), 9)?,
            )
        };
        delay(&stream)?;
        launch!(step<<<1, 64, stream = &stream>>>(2, &mut values)).map(|()| stream)
    };
    delay(&gpu().default_stream()?)?;
    delay(&gpu().default_stream()?)?;
    launch!(step<<<1, 64>>>(1, &mut values))?;
    let _wrapper = stream.external().writes(&mut values).run(|raw| {
        assert_error!(gpu().synchronize(), WouldDeadlock);
        let raw = raw.expose_provenance();
        elsewhere(|| library(raw))
    })??;
    launch!(step<<<1, 64>>>(3, &mut values))?;
    assert_eq!(values.to_vec()?, after_steps(&ramp(9), &[1, 2, 3]));
    Ok(())
}

fn a_wait_covers_undeclared_work_on_the_raw_stream() -> Outcome {
    let stream = gpu().stream()?;
    // SAFETY: it is dropped before the stream.
    let wrapper = unsafe { Stream::from_raw(&gpu(), stream.as_raw()) }?;
    for (busy, waiting) in [(&wrapper, &stream), (&stream, &wrapper)] {
        let gate = Gate::on(busy)?;
        gate.assert_while_shut(!waiting.is_idle()?);
        gate.assert_holds(waiting);
        waiting.synchronize()?;
        assert!(busy.is_idle()?);
    }
    Ok(())
}

fn nested_declared_work_cannot_use_the_outer_device() -> Outcome {
    let (outer, inner) = (gpu().stream()?, peer()?.stream()?);
    let nested = |_| inner.external().run(|_| outer.callback(|| ()));
    assert_error!(outer.external().run(nested)??, WouldDeadlock);
    Ok(outer.synchronize()?)
}

fn declared_work_cannot_use_a_host_slice() -> Outcome {
    let (stream, mut values) = (gpu().stream()?, [0u32; 4]);
    let never = |_| panic!("the work was submitted");
    let read = stream
        .external()
        .reads(&View::from_slice(&values)?)
        .run(never);
    assert_error!(read, WrongMemory, "pageable", "register");
    let written = stream
        .external()
        .writes(&mut ViewMut::from_slice(&mut values)?)
        .run(never);
    assert_error!(written, WrongMemory, "pageable", "register");
    Ok(())
}

fn bad_raw_handles_are_refused() -> Outcome {
    let (gpu, mut buffer) = (gpu(), gpu().zeros::<u32>(2)?);
    let start = buffer.as_mut_ptr();
    // SAFETY: each is refused before it is used.
    unsafe {
        assert_error!(
            Buffer::<u32>::from_raw_parts(&gpu, null_mut(), 1),
            InvalidValue,
            "null"
        );
        assert_error!(
            Buffer::from_raw_parts(&gpu, start.wrapping_byte_add(2), 1),
            Misaligned,
            "4"
        );
        assert_error!(
            Buffer::from_raw_parts(&gpu, start, usize::MAX / 2),
            SizeOverflow
        );
        assert_error!(
            Stream::from_raw(&gpu, without_provenance_mut(2)),
            Unsupported,
            "PerThread"
        );
    }
    Ok(())
}

/// What rocBLAS or cuBLAS would call.
struct Driver {
    allocate: unsafe extern "C" fn(*mut *mut u32, usize) -> c_int,
    free: unsafe extern "C" fn(*mut u32) -> c_int,
    create_stream: unsafe extern "C" fn(*mut *mut c_void, c_uint) -> c_int,
    destroy_stream: unsafe extern "C" fn(*mut c_void) -> c_int,
    fill: unsafe extern "C" fn(*mut u32, u32, usize, *mut c_void) -> c_int,
}

impl Driver {
    fn loaded() -> Outcome<Self> {
        let (files, names): (&[_], _) = match gpu().properties().kind {
            DeviceKind::Cuda => (
                &["libcuda.so.1"],
                [
                    "cuMemAlloc_v2",
                    "cuMemFree_v2",
                    "cuStreamCreate",
                    "cuStreamDestroy_v2",
                    "cuMemsetD32Async",
                ],
            ),
            _ => (
                &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"],
                [
                    "hipMalloc",
                    "hipFree",
                    "hipStreamCreateWithFlags",
                    "hipStreamDestroy",
                    "hipMemsetD32Async",
                ],
            ),
        };
        // SAFETY: rockernel has loaded the library for good, and the types are its header's.
        unsafe {
            let open = |file: &&str| Library::open(Some(*file), RTLD_NOW | libc::RTLD_NOLOAD).ok();
            let library = files
                .iter()
                .find_map(open)
                .ok_or("the driver is not loaded")?;
            Ok(Self {
                allocate: *library.get(names[0])?,
                free: *library.get(names[1])?,
                create_stream: *library.get(names[2])?,
                destroy_stream: *library.get(names[3])?,
                fill: *library.get(names[4])?,
            })
        }
    }
}

fn the_drivers_own_api_works_on_our_memory_and_we_on_its() -> Outcome {
    let (gpu, driver, stream) = (gpu(), Driver::loaded()?, gpu().stream()?);
    let (mut ours, mut memory, mut raw) = (gpu.zeros::<u32>(9)?, null_mut(), null_mut());
    let pointer = ours.as_mut_ptr();
    delay(&stream)?;
    // SAFETY: each array has nine elements, and the handles are destroyed after their wrappers.
    unsafe {
        let statuses = stream.external().writes(&mut ours).run(|stream| {
            [
                (driver.fill)(pointer, 5, 9, stream),
                (driver.allocate)(&mut memory, 36),
                (driver.create_stream)(&mut raw, 1),
            ]
        })?;
        assert_eq!(statuses, [0; 3]);

        let mut theirs = Buffer::from_raw_parts(&gpu, memory, 9)?;
        for raw in [raw, null_mut()] {
            let stream = Stream::from_raw(&gpu, raw)?;
            stream.copy(&mut theirs, &ours)?;
            launch!(step<<<1, 64, stream = &stream>>>(1, &mut theirs))?;
            assert_eq!(theirs.to_vec()?, after_steps(&[5; 9], &[1]));
        }
        drop(theirs);
        assert_eq!(
            stream
                .external()
                .run(|_| [(driver.destroy_stream)(raw), (driver.free)(memory)])?,
            [0; 2]
        );
    }
    Ok(gpu.synchronize()?)
}
