//! Matrix tiles, and chunks of LDS.

use rockernel::{bf16, f16, launch};
use test_harness::{Outcome, Test, assert_fails, not_run, tests};
use waves_kernels::tiles::*;

use super::wave_size;
use crate::support::{gpu, random, random_floats};

pub fn tests() -> Vec<Test> {
    tests![
        tiles_in_global_memory_multiply_in_every_layout,
        tiles_in_shared_memory_multiply_in_every_layout,
        each_element_of_a_tile_is_in_one_lane,
        a_pipelined_product_is_close_to_the_exact_one,
        a_tile_out_of_bounds_or_misaligned_is_a_panic,
        a_product_without_the_whole_wave_is_a_panic,
        a_panic_before_a_product_is_reported_and_leaves_the_device_usable,
        chunks_of_any_size_and_alignment_reach_lds,
    ]
}

/// Whole numbers that `bf16` holds, so that sums of their products are exact in any order.
fn small_numbers(seed: u64, len: usize) -> Vec<f32> {
    let number = |bits| f32::from(bits as i8);
    random(seed).take(len).map(number).collect()
}

/// Sums of products of whole numbers, for a comparison with `==`.
///
/// RDNA 3 is off by a few units in the last place of the largest partial sum. Those are below 2¹⁹ here, so
/// the nearest whole number is still the right one. Every other device must be exact.
fn whole(sums: Vec<f32>) -> Vec<f32> {
    if gpu().properties().arch.starts_with("gfx11") {
        sums.into_iter().map(f32::round).collect()
    } else {
        sums
    }
}

fn place(start: usize, stride: usize, column_major: usize) -> Place {
    Place {
        start,
        stride,
        column_major,
    }
}

fn index(at: Place, row: usize, column: usize) -> usize {
    match at.column_major {
        0 => at.start + row * at.stride + column,
        _ => at.start + column * at.stride + row,
    }
}

fn add_product(at: [Place; 3], factors: &[f32], sums: &mut [f32]) {
    for (row, column) in (0..256).map(|cell| (cell / 16, cell % 16)) {
        let term = |k| factors[index(at[0], row, k)] * factors[index(at[1], k, column)];
        sums[index(at[2], row, column)] += (0..16).map(term).sum::<f32>();
    }
}

fn tiles_in_global_memory_multiply_in_every_layout() -> Outcome {
    let (factors, before) = (small_numbers(1, 1024), small_numbers(2, 400));
    macro_rules! check {
        ($($ty:ident)*) => {$(
            let input = gpu().upload(&Vec::from_iter(factors.iter().copied().map($ty::from_f32)))?;
            // Aligned rows take wide loads, and the others must not.
            for (layouts, [start, stride]) in (0..8).flat_map(|n| [(n, [8, 24]), (n, [3, 24]), (n, [0, 17])]) {
                let at = [
                    place(start, stride, layouts & 1),
                    place(512 + start, stride, layouts >> 1 & 1),
                    place(start, stride, layouts >> 2),
                ];
                let (mut sums, mut expected) = (gpu().upload(&before)?, before.clone());
                launch!(product_from_global::<$ty><<<1, 64>>>(at, &input, &mut sums))?;
                add_product(at, &factors, &mut expected);
                assert_eq!(whole(sums.to_vec()?), expected, "{} at {at:?}", stringify!($ty));
            }
        )*};
    }
    check!(f16 bf16);
    Ok(())
}

fn tiles_in_shared_memory_multiply_in_every_layout() -> Outcome {
    let (factors, waves) = (small_numbers(3, 1024), 64 / wave_size()?);
    let input = gpu().upload(&Vec::from_iter(factors.iter().copied().map(bf16::from_f32)))?;
    for layouts in 0..4 {
        // The second tile ends with the array.
        let [a, b] = [place(8, 24, layouts & 1), place(408, 40, layouts >> 1)];
        let (mut sums, mut expected) = (gpu().zeros::<f32>(256 * waves)?, [0.0; 256]);
        launch!(product_from_shared<<<1, 64>>>([a, b], &input, &mut sums))?;
        add_product([a, b, place(0, 16, 0)], &factors, &mut expected);
        assert_eq!(whole(sums.to_vec()?), expected.repeat(waves), "{a:?} {b:?}");
    }
    Ok(())
}

fn each_element_of_a_tile_is_in_one_lane() -> Outcome {
    let (size, mut cells) = (wave_size()?, gpu().zeros::<f32>(256)?);
    launch!(product_of_formulas<<<1, size>>>(size, &mut cells))?;
    let expected = (0..256).map(|cell| {
        let (row, column) = (cell / 16, cell % 16);
        let product: i32 = (0..16).map(|k| (3 * row + k) * (k - column * column)).sum();
        (2 * (product + 100 * row + column) + row) as f32
    });
    assert_eq!(whole(cells.to_vec()?), Vec::from_iter(expected));
    Ok(())
}

fn a_pipelined_product_is_close_to_the_exact_one() -> Outcome {
    let (steps, waves) = (7, 64 / wave_size()?);
    let depth = 16 * steps;
    macro_rules! check {
        ($($ty:ident)*) => {$(
            let [a, b] = [4, 5].map(|seed| Vec::from_iter(random_floats(seed, 32 * depth).into_iter().map($ty::from_f32)));
            let mut c = gpu().zeros::<f32>(1024 * waves)?;
            launch!(pipelined::<$ty><<<1, 64>>>(steps, &gpu().upload(&a)?, &gpu().upload(&b)?, &mut c))?;
            for (cell, seen) in c.to_vec()?.into_iter().enumerate() {
                let (row, column) = (cell / 32 % 32, cell % 32);
                let terms = (0..depth).map(|k| a[row * depth + k].to_f64() * b[column * depth + k].to_f64());
                let (exact, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
                // Each addition may be cut off and not rounded.
                let bound = depth as f64 * f64::from(f32::EPSILON) * size;
                assert!((f64::from(seen) - exact).abs() <= bound, "{seen} for {exact} in {cell}");
            }
        )*};
    }
    check!(f16 bf16);
    Ok(())
}

fn a_tile_out_of_bounds_or_misaligned_is_a_panic() -> Outcome {
    let (factors, mut sums) = (gpu().zeros::<bf16>(1024)?, gpu().zeros::<f32>(512)?);
    let good = place(0, 16, 0);
    let beyond = [
        place(769, 16, 0),
        place(usize::MAX, 16, 1),
        place(0, 1 << 63, 0),
    ];
    for bad in beyond {
        for at in [[bad, good, good], [good, bad, good], [good, good, bad]] {
            launch!(product_from_global::<bf16><<<1, 64>>>(at, &factors, &mut sums))?;
            assert_fails(sums.to_vec(), &["tile's last element", "tiles.rs"]);
        }
    }
    for (bad, problem) in [
        (place(776, 16, 0), "index 1031, but the length is 1024"),
        (place(4, 16, 0), "multiples of 8"),
        (place(0, 20, 1), "multiples of 8"),
    ] {
        launch!(product_from_shared<<<1, 64>>>([good, bad], &factors, &mut sums))?;
        assert_fails(sums.to_vec(), &[problem]);
    }
    Ok(())
}

fn a_product_without_the_whole_wave_is_a_panic() -> Outcome {
    let mut cells = gpu().zeros::<f32>(256)?;
    for (block, lanes) in [(64, 20), (20, 64)] {
        launch!(product_of_formulas<<<1, block>>>(lanes, &mut cells))?;
        assert_fails(cells.to_vec(), &["every lane of the wave", "tiles.rs"]);
    }
    Ok(())
}

fn a_panic_before_a_product_is_reported_and_leaves_the_device_usable() -> Outcome {
    if std::fs::read_to_string("/proc/self/maps")?.contains("libsanitizer") {
        return not_run(
            "compute-sanitizer ends a kernel that runs `ldmatrix` after a lane has left",
        );
    }
    // Only some lanes of a wave read past the end.
    let (short, mut c) = (gpu().zeros::<f16>(8 * 100)?, gpu().zeros::<f32>(2048)?);
    launch!(pipelined::<f16><<<1, 64>>>(2, &short, &short, &mut c))?;
    assert_fails(c.to_vec(), &["index out of bounds", "the len is 100 "]);

    let (ones, mut out) = (gpu().upload(&[1.0; 64])?, gpu().zeros::<f32>(256)?);
    launch!(product_in_a_function<<<1, 64>>>(&gpu().upload(&[1.0; 31])?, &mut out))?;
    assert_fails(out.to_vec(), &["index out of bounds", "the len is 31 "]);
    launch!(product_in_a_function<<<1, 64>>>(&ones, &mut out))?;
    assert_eq!(out.to_vec()?, [32.0; 256]);
    each_element_of_a_tile_is_in_one_lane()
}

fn chunks_of_any_size_and_alignment_reach_lds() -> Outcome {
    let bytes = Vec::from_iter(random(6).take(1600).map(|bits| bits as u8));
    let input = gpu().upload(&bytes)?;
    macro_rules! check {
        ($($size:literal)*) => {$(
            let mut out = gpu().zeros::<[u8; $size]>(96)?;
            for offset in [0, 1, 4, 16] {
                launch!(chunks::<$size><<<1, 32, shared = 96 * $size>>>(offset, &input, &mut out))?;
                let mut expected = bytes[offset..].as_chunks::<$size>().0[..32].to_vec();
                expected.extend((0..32).chain((224..=255).rev()).map(|byte| [byte; $size]));
                expected.reverse();
                assert_eq!(out.to_vec()?, expected, "{} from {offset}", $size);
            }
            launch!(chunks::<$size><<<1, 32, shared = 96 * $size - 1>>>(0, &input, &mut out))?;
            assert_fails(out.to_vec(), &["the len is 95 but the index is 95"]);
        )*};
    }
    check!(3 4 8 48);
    Ok(())
}
