//! The pool hides no fault from the emulator, and a finding marks data as a panic does.

use checker_tests::correct::copy;
use checker_tests::{addresses, races, uninitialised};
use rockernel::emulator::{Checks, checking, ignoring};
use rockernel::{Buffer, Device, Launch, launch};
use test_harness::{Outcome, Test, assert_fails, tests};

use crate::{Checked, gpus};

pub fn tests() -> Vec<Test> {
    tests![
        unwritten_elements_are_reported_in_pooled_memory,
        unwritten_elements_are_reported_after_the_host_has_read_them,
        an_overrun_is_reported_inside_a_pooled_block,
        the_use_of_a_dropped_buffer_is_reported,
        a_finding_or_a_fault_marks_the_launchs_outputs_only,
    ]
}

/// Leaves the pool with one block, which a buffer of `len` written elements had, and gives its address.
fn pool_a_written_block(gpu: &Device, len: usize, is_idle: bool) -> Outcome<*const u32> {
    gpu.synchronize()?;
    gpu.trim()?;
    let mut old = gpu.upload(&vec![1; len])?;
    if is_idle {
        gpu.synchronize()?;
    } else {
        let pause = || std::thread::sleep(std::time::Duration::from_millis(20));
        gpu.default_stream()?.callback(pause)?;
        old.fill(2)?;
    }
    Ok(old.as_ptr())
}

/// Has a kernel read the first `len` elements.
fn read(buffer: &Buffer<u32>, len: usize) -> rockernel::Result<Vec<u32>> {
    let mut output = buffer.device().zeros(len)?;
    launch!(copy<<<1, 64>>>(buffer, &mut output))?;
    output.to_vec()
}

fn unwritten_elements_are_reported_in_pooled_memory() -> Outcome {
    for gpu in gpus()? {
        for is_idle in [false, true] {
            checking(Checks::ALL, || -> Outcome {
                let place = pool_a_written_block(&gpu, 1000, is_idle)?;
                let mut new = gpu.alloc::<u32>(1000)?;
                new.view_mut(..3)?.fill(7)?;
                assert_eq!(read(&new, 3)?, [7; 3]);
                assert_fails(read(&new, 4), &["uninitialised", "byte 12 of a 4000-byte"]);
                assert_eq!(new.as_ptr(), place);

                drop(new);
                assert_eq!(read(&gpu.zeros(1000)?, 4)?, [0; 4]);
                Ok(())
            })?;
        }
    }
    Ok(())
}

/// The zeros that the host sees are not the program's own.
fn unwritten_elements_are_reported_after_the_host_has_read_them() -> Outcome {
    for gpu in gpus()? {
        checking(Checks::ALL, || -> Outcome {
            let new = gpu.alloc::<u32>(100)?;
            assert_eq!(new.to_vec()?, [0; 100]);
            assert_fails(read(&new, 1), &["uninitialised", "byte 0 of a 400-byte"]);
            Ok(())
        })?;
    }
    Ok(())
}

/// The kernel writes up to element 4,155. The block had room for it under its last owner.
/// While the previous owner's work may be running, the block keeps that owner's size, as the manual says.
fn an_overrun_is_reported_inside_a_pooled_block() -> Outcome {
    for gpu in gpus()? {
        let mut cells = gpu.zeros::<u32>(1)?;
        let place = pool_a_written_block(&gpu, 4156, true)?;
        let mut data = gpu.zeros::<u32>(4155)?;
        assert_eq!(data.as_ptr(), place);
        launch!(addresses::past_a_buffer<<<1, 256>>>(&mut data, &mut cells))?;
        assert_fails(gpu.synchronize(), &["out-of-bounds", "[255, 0, 0]"]);
        gpu.synchronize()?;

        drop(data);
        let mut data = gpu.zeros::<u32>(4156)?;
        launch!(addresses::past_a_buffer<<<1, 256>>>(&mut data, &mut cells))?;
        assert_eq!(data.view(4155..)?.to_vec()?, [1]);
    }
    Ok(())
}

fn the_use_of_a_dropped_buffer_is_reported() -> Outcome {
    for gpu in gpus()? {
        let mut output = gpu.zeros::<u32>(1)?;
        let mut old = gpu.upload(&[1u32; 1000])?;
        // SAFETY: none once `old` is dropped; the emulator stops the kernel.
        let alias = unsafe { Buffer::from_raw_parts(&gpu, old.as_mut_ptr(), 1000) }?;
        gpu.synchronize()?;
        drop(old);
        launch!(copy<<<1, 64>>>(&alias, &mut output))?;
        assert_fails(
            output.to_vec(),
            &["checker_tests::correct::copy", "work-item ["],
        );
    }
    Ok(())
}

fn a_finding_or_a_fault_marks_the_launchs_outputs_only() -> Outcome {
    let cases: [(Checked, &str); 3] = [
        (races::counter(), "data race"),
        (uninitialised::half_a_tile(), "uninitialised"),
        (addresses::misaligned(), "misaligned"),
    ];
    for gpu in gpus()? {
        let mut outputs = Vec::new();
        for (kernel, words) in cases {
            let mut data = gpu.zeros::<u32>(4096)?;
            let mut cells = gpu.zeros::<u32>(4096)?;
            let mut derived = gpu.zeros::<u32>(4)?;
            let mut unrelated = gpu.zeros::<u32>(4)?;
            checking(Checks::ALL, || {
                kernel.launch(Launch::new(1, 256), &mut data, &mut cells)
            })?;
            ignoring(
                Checks::ALL,
                || launch!(copy<<<1, 64>>>(&data, &mut derived)),
            )?;
            launch!(copy<<<1, 64>>>(&gpu.upload(&[5; 4])?, &mut unrelated))?;
            outputs.push((unrelated, [derived, cells, data], words));
        }
        for (unrelated, marked, words) in outputs.into_iter().rev() {
            assert_eq!(unrelated.to_vec()?, [5; 4]);
            for buffer in marked {
                assert_fails(buffer.to_vec(), &[words]);
                buffer.to_vec()?;
            }
        }
        gpu.synchronize()?;
    }
    Ok(())
}
