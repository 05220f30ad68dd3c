//! Views, fills, and memory that both sides reach.

use std::fmt::Debug;

use host_kernels::steps::{count, step, step_by, step_rows};
use rockernel::{Bits, MemoryKind, View, launch};
use test_harness::{Outcome, Test, not_run, tests};

use super::support::{KINDS, after_steps, assert_error, buffer_in, delay, ramp};
use crate::support::{gpu, on_emulator, on_hardware};

pub fn tests() -> Vec<Test> {
    tests![
        kernels_see_only_their_views,
        casts_keep_the_bytes_and_check_size_and_alignment,
        rows_of_no_elements_can_have_any_pitch,
        ranges_outside_a_buffer_are_refused,
        sizes_that_overflow_are_refused,
        a_pitch_below_the_width_is_refused,
        empty_buffers_and_elements_work_everywhere,
        elements_keep_their_alignment,
        pitched_rows_are_aligned_and_kernels_reach_them,
        fills_repeat_elements_of_any_size_in_any_memory,
        fills_of_boxes_leave_the_rest,
        the_host_waits_for_kernels_on_pinned_memory,
        the_host_waits_for_kernels_on_managed_memory,
        a_registered_vector_is_used_in_place_and_given_back,
        neighbouring_vectors_can_be_registered,
        memory_of_the_wrong_kind_is_refused,
        a_fill_reaches_past_four_gibi_elements,
    ]
}

fn kernels_see_only_their_views() -> Outcome {
    let mut buffer = gpu().upload(&[1; 10])?;
    launch!(step<<<1, 64>>>(1, &mut buffer.view_mut(1..3)?))?;
    let (left, mut right) = buffer.split_at_mut(5)?;
    launch!(step_by<<<1, 64>>>(&left.view(1..)?, &mut right.view_mut(..=2)?))?;
    assert_eq!(buffer.to_vec()?, [1, 32, 32, 1, 1, 63, 63, 32, 1, 1]);

    for (i, mut chunk) in (0..).zip(buffer.chunks_mut(4)?) {
        chunk.fill(i)?;
    }
    let chunks: Result<Vec<_>, _> = buffer.chunks(6)?.map(|chunk| chunk.to_vec()).collect();
    assert_eq!(chunks?, [vec![0, 0, 0, 0, 1, 1], vec![1, 1, 2, 2]]);
    Ok(())
}

fn casts_keep_the_bytes_and_check_size_and_alignment() -> Outcome {
    let mut words = buffer_in(MemoryKind::Pinned, &[0x0403_0201, 0])?;
    words.cast_mut::<u16>()?.view_mut(2..)?.fill(0x0605)?;
    let bytes = words.cast::<u8>()?;
    assert_eq!(bytes.to_vec()?, [1, 2, 3, 4, 5, 6, 5, 6]);
    assert_eq!(*bytes.view(4..)?.cast::<u32>()?.host()?, [0x0605_0605]);
    assert_error!(bytes.view(1..5)?.cast::<u32>(), Misaligned, "multiple of 4");
    assert_error!(bytes.view(..6)?.cast::<u32>(), InvalidValue, "6 bytes");
    assert_error!(bytes.cast::<[u8; 0]>(), InvalidValue, "whole number");
    Ok(())
}

fn rows_of_no_elements_can_have_any_pitch() -> Outcome {
    let buffer = gpu().zeros::<u8>(1)?;
    let mut row = buffer.view(..)?;
    for _ in 0..8 {
        row = row.view_pitched(0, 2, usize::MAX / 4)?.row(1)?;
    }
    assert_eq!((row.as_ptr(), row.to_vec()?.len()), (buffer.as_ptr(), 0));
    Ok(())
}

#[allow(clippy::reversed_empty_ranges, reason = "it is bad input")]
fn ranges_outside_a_buffer_are_refused() -> Outcome {
    let (mut line, mut cube) = (gpu().zeros::<u32>(10)?, gpu().zeros_3d::<u32>(4, 3, 2)?);
    assert_error!(line.view(5..11), OutOfRange, "5..11", "10 elements");
    assert_error!(line.view(11..), OutOfRange);
    assert_error!(line.view_mut(6..5), OutOfRange, "6..5");
    assert_error!(line.view(..=usize::MAX), OutOfRange);
    assert_error!(line.view(2..8)?.view(..7), OutOfRange, "6 elements");
    assert_error!(line.split_at_mut(11), OutOfRange);
    assert_error!(line.view_2d(4, 3), OutOfRange, "0..12");
    assert_error!(line.view_pitched(2, 3, 5), OutOfRange, "0..12");
    assert_error!(line.view_3d_mut(2, 2, 3), OutOfRange);
    assert_error!(line.copy_within(0..4, usize::MAX), OutOfRange);
    assert_error!(line.chunks(0), InvalidValue, "at least 1");
    assert_error!(cube.view(..5, .., ..), OutOfRange, "4 elements");
    assert_error!(cube.view_mut(.., ..4, ..), OutOfRange, "3 rows");
    assert_error!(cube.plane(2), OutOfRange, "2 planes");
    assert_error!(cube.plane(1)?.row(usize::MAX), OutOfRange, "3 rows");
    assert!(line.view(10..)?.is_empty());
    Ok(())
}

fn sizes_that_overflow_are_refused() -> Outcome {
    let (gpu, huge) = (gpu(), usize::MAX / 4 + 1);
    assert_error!(gpu.alloc::<u32>(huge), SizeOverflow, "4 bytes");
    assert_error!(gpu.zeros::<u8>(usize::MAX), SizeOverflow);
    assert_error!(gpu.pinned::<u32>(huge), SizeOverflow);
    assert_error!(
        gpu.zeros_2d::<u8>(1 << 32, 1 << 32),
        SizeOverflow,
        "4294967296"
    );
    assert_error!(gpu.zeros_2d::<u8>(usize::MAX, 1), SizeOverflow);
    assert_error!(gpu.zeros_2d::<u8>(1, 1 << 60), SizeOverflow);
    assert_error!(gpu.zeros_3d::<u64>(1 << 21, 1 << 21, 1 << 21), SizeOverflow);
    assert_error!(gpu.zeros::<u8>(1)?.view_2d(1 << 32, 1 << 32), SizeOverflow);
    assert_error!(gpu.zeros::<u8>(isize::MAX as usize), OutOfMemory);
    Ok(())
}

fn a_pitch_below_the_width_is_refused() -> Outcome {
    let mut buffer = gpu().zeros::<u32>(100)?;
    assert_error!(buffer.view_pitched_mut(8, 2, 7), Pitch, "7", "8");
    assert_error!(View::from_slice(&[0u8; 100])?.view_pitched(8, 2, 0), Pitch);
    Ok(())
}

fn empty_buffers_and_elements_work_everywhere() -> Outcome {
    let (gpu, stream) = (gpu(), gpu().stream()?);
    for kind in KINDS {
        let mut empty = buffer_in(kind, &[])?;
        empty.fill(1)?;
        empty.copy_from(&gpu.register(Vec::new())?)?;
        launch!(step<<<1, 64>>>(1, &mut empty))?;
        assert_eq!(stream.download(&empty)?.wait()?, [0u32; 0]);
    }
    for [width, height] in [[0, 0], [0, 5], [5, 0]] {
        let mut rows = gpu.zeros_2d::<u32>(width, height)?;
        rows.copy_from(&gpu.zeros_2d(width, height)?)?;
        launch!(step_rows<<<1, 64>>>(1, &mut rows))?;
        assert_eq!((rows.extent(), rows.to_vec()?), ([width, height], vec![]));
    }
    let mut units = gpu.upload(&[[0u32; 0]; 5])?;
    units.fill([])?;
    assert_eq!(units.to_vec()?.len(), 5);
    Ok(())
}

fn elements_keep_their_alignment() -> Outcome {
    #[derive(Bits, Clone, Copy)]
    #[repr(C, align(4096))]
    struct Page([u8; 4096]);

    for _ in 0..3 {
        let (_odd, mut pages) = (gpu().zeros::<u8>(300)?, gpu().zeros::<Page>(2)?);
        let mut pinned = gpu().pinned::<Page>(2)?;
        pages.fill(Page([3; 4096]))?;
        pinned.copy_from(&pages)?;
        assert!(pages.as_ptr().is_aligned() && pinned.host()?.as_ptr().is_aligned());
        assert_eq!(pinned.host()?[1].0, [3; 4096]);
    }
    Ok(())
}

fn pitched_rows_are_aligned_and_kernels_reach_them() -> Outcome {
    let odd = gpu().zeros_2d::<[u8; 3]>(5, 2)?;
    assert_eq!(odd.row(1)?.as_ptr().addr() % 256, 0);

    let mut cube = gpu().zeros_3d::<u32>(3, 2, 2)?;
    assert_eq!(
        [cube.width(), cube.height(), cube.depth(), cube.len()],
        [3, 2, 2, 12]
    );
    assert_eq!([cube.pitch(), cube.plane_pitch()], [64, 128]);
    launch!(step_rows<<<1, [8, 8]>>>(7, &mut cube.plane_mut(1)?.view_mut(1.., ..)?))?;
    let mut plane = cube.plane_mut(0)?;
    let (mut top, mut bottom) = plane.split_rows_mut(1)?;
    launch!(step_rows<<<1, [8, 8]>>>(1, &mut top))?;
    launch!(step<<<1, 64>>>(2, &mut bottom.row_mut(0)?))?;
    assert_eq!(cube.to_vec()?, [1, 1, 1, 2, 2, 2, 0, 7, 7, 0, 7, 7]);
    Ok(())
}

fn fills_repeat_elements_of_any_size_in_any_memory() -> Outcome {
    fn check<T: Bits + Debug + Default + PartialEq>(value: T) -> Outcome {
        let mut expected = vec![T::default(); 40];
        expected[1..38].fill(value);
        for mut buffer in [gpu().zeros(40)?, gpu().pinned(40)?] {
            buffer.view_mut(1..38)?.fill(value)?;
            assert_eq!(buffer.to_vec()?, expected, "{buffer:?}");
        }
        Ok(())
    }
    check(0xabu8)?;
    check(0x1234u16)?;
    check([1u8, 2, 3])?;
    check(-1.5f32)?;
    check([1u8, 2, 3, 4])?;
    check(0x1234_5678_1234_5678u64)?;
    check(std::f64::consts::PI)?;
    check([1u32, 2, 3, 4, 5])
}

fn fills_of_boxes_leave_the_rest() -> Outcome {
    for value in [u64::MAX, 0x0102_0304_0506_0708] {
        let mut cube = gpu().zeros_3d::<u64>(5, 4, 4)?;
        cube.view_mut(1..4, 1..4, 1..)?.fill(value)?;
        let inside = |i: usize| (1..4).contains(&(i % 5)) && i / 5 % 4 >= 1 && i / 20 >= 1;
        let expected = (0..80).map(|i| if inside(i) { value } else { 0 });
        assert_eq!(cube.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}

/// As many elements as 2^24 + 1 workgroups of 256 have work-items, which no launch may have.
fn a_fill_reaches_past_four_gibi_elements() -> Outcome {
    if !on_hardware() && !on_emulator() {
        return not_run(
            "HIP fills with a kernel, which takes minutes for 4 GiB on an emulated GPU",
        );
    }
    const LEN: usize = (1 << 32) + 256;
    let mut free = gpu().memory_usage()?.free;
    if on_emulator() {
        let host = std::fs::read_to_string("/proc/meminfo")?;
        let mut words = host
            .split_whitespace()
            .skip_while(|word| *word != "MemAvailable:");
        free = free.min(words.nth(1).ok_or("no MemAvailable")?.parse::<usize>()? << 10);
    }
    if free < LEN + (1 << 30) {
        return not_run("the device has less than 5 GiB free");
    }
    let mut buffer = gpu().alloc::<u8>(LEN + 1)?;
    buffer.view_mut(LEN - 1..)?.fill(9)?;
    buffer.view_mut(..LEN)?.fill(7)?;
    for at in [0, 1 << 30, 1 << 31, (1 << 32) - 1] {
        assert_eq!(buffer.view(at..at + 2)?.to_vec()?, [7, 7]);
    }
    assert_eq!(buffer.view(LEN - 1..)?.to_vec()?, [7, 9]);
    drop(buffer);
    Ok(gpu().trim()?)
}

fn the_host_waits_for_kernels(kind: MemoryKind) -> Outcome {
    let (stream, mut shared) = (gpu().stream()?, buffer_in(kind, &ramp(300))?);
    assert_eq!(shared.memory_kind(), kind);
    delay(&stream)?;
    launch!(step<<<2, 64, stream = &stream>>>(5, &mut shared))?;
    let written = after_steps(&ramp(300), &[5]);
    assert_eq!(*shared.host()?, written);

    let mut copy = gpu().zeros::<u32>(300)?;
    delay(&stream)?;
    launch!(step_by<<<2, 64, stream = &stream>>>(&shared, &mut copy))?;
    shared.host_mut()?.fill(0);
    assert_eq!(copy.to_vec()?, written);
    Ok(())
}

fn the_host_waits_for_kernels_on_pinned_memory() -> Outcome {
    the_host_waits_for_kernels(MemoryKind::Pinned)
}

fn the_host_waits_for_kernels_on_managed_memory() -> Outcome {
    if !gpu().properties().managed_memory {
        return not_run("the device has no managed memory");
    }
    the_host_waits_for_kernels(MemoryKind::Managed)
}

fn a_registered_vector_is_used_in_place_and_given_back() -> Outcome {
    let (stream, vector) = (gpu().stream()?, ramp(3000));
    let place = vector.as_ptr();
    let mut registered = gpu().register(vector)?;
    assert_eq!(
        (registered.memory_kind(), registered.host()?.as_ptr()),
        (MemoryKind::Pinned, place)
    );
    delay(&stream)?;
    launch!(step<<<4, 256, stream = &stream>>>(5, &mut registered))?;
    let vector = registered.into_vec()?;
    assert_eq!(vector.as_ptr(), place);
    assert_eq!(vector, after_steps(&ramp(3000), &[5]));

    // The same memory again, and this time dropped while it is in use.
    let (registered, mut copy) = (gpu().register(vector)?, gpu().zeros::<u32>(3000)?);
    delay(&stream)?;
    stream.copy(&mut copy, &registered)?;
    drop(registered);
    let _likely_in_its_place = std::hint::black_box(vec![9u32; 3000]);
    assert_eq!(copy.to_vec()?, after_steps(&ramp(3000), &[5]));
    Ok(())
}

/// Small vectors share pages, with each other and with memory that stays pageable.
fn neighbouring_vectors_can_be_registered() -> Outcome {
    let pairs: Vec<_> = (0..8).map(|i| (vec![i; 5], vec![i + 100; 5])).collect();
    let (mut buffers, mut plain) = (Vec::new(), Vec::new());
    for (registered, pageable) in pairs {
        buffers.push(gpu().register(registered)?);
        plain.push(pageable);
    }
    for (i, (mut buffer, mut pageable)) in (0..).zip(buffers.into_iter().zip(plain)) {
        let by = gpu().upload(&pageable)?;
        launch!(step_by<<<1, 64>>>(&by, &mut buffer))?;
        buffer.copy_to_slice(&mut pageable)?;
        assert_eq!(pageable, after_steps(&[i; 5], &[i + 100]));
        assert_eq!(buffer.into_vec()?, pageable);
    }
    Ok(())
}

fn memory_of_the_wrong_kind_is_refused() -> Outcome {
    let (mut own, mut pinned) = (gpu().zeros::<u32>(4)?, gpu().pinned::<u32>(4)?);
    assert_error!(View::from_slice(&[1])?.to_vec(), WrongMemory, "no device");
    assert_error!(own.host(), WrongMemory, "device memory", "to_vec");
    assert_error!(
        launch!(step_by<<<1, 64>>>(&View::from_slice(&[1; 4])?, &mut own)),
        WrongMemory,
        "argument 1",
        "upload"
    );
    assert_error!(
        launch!(count<<<1, 64>>>(&mut pinned)),
        WrongMemory,
        "pinned",
        "atomics"
    );
    Ok(())
}
