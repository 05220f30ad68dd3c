//! Philox, against its published vectors and `std`'s functions.

use std::collections::HashSet;
use std::f64::consts::TAU;
use std::fmt::Debug;

use algorithms_kernels::random::{blocks, far_apart, normals};
use fastrand::Rng;
use rockernel::{Device, ViewMut, launch};
use rockernel_algorithms::{Philox, Result, Uniform, fill_normal, fill_uniform};
use test_harness::{Outcome, Test, tests};

use crate::support::{Guarded, any, lengths, on_each_device, same};

pub fn tests() -> Vec<Test> {
    tests![
        the_published_vectors_come_out_on_the_host_and_in_kernels,
        a_fill_has_the_bits_that_the_host_draws,
        a_fused_kernel_draws_the_normal_numbers_of_the_host,
        one_generator_never_gives_a_number_twice,
        each_replay_of_a_graph_draws_other_numbers,
        a_clone_draws_the_same_numbers,
        floats_follow_from_the_bits_by_their_formulas,
        normal_numbers_pass_the_test_of_kolmogorov_and_smirnov,
    ]
}

/// The lines for `philox4x32 10` in Random123's `kat_vectors`: counter, key and result.
const VECTORS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    (
        [0; 4],
        [0; 2],
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
    ),
    (
        [!0; 4],
        [!0; 2],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
    ),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

fn join(words: &[u32]) -> u64 {
    u64::from(words[0]) + (u64::from(words[1]) << 32)
}

fn the_published_vectors_come_out_on_the_host_and_in_kernels() -> Outcome {
    let expected = VECTORS.map(|(.., result)| result);
    let generators = VECTORS.map(|(counter, key, _)| {
        let mut random = Philox::new(join(&key)).with_stream(join(&counter[2..]));
        random.skip(join(&counter));
        random
    });
    assert_eq!(
        generators.clone().map(|mut random| random.uniform::<u32>()),
        expected
    );
    let states = generators.each_ref().map(Philox::state);
    on_each_device(|gpu, _| {
        let mut output = gpu.zeros(3)?;
        launch!(blocks<<<1, 64>>>(&gpu.upload(&states)?, &mut output))?;
        assert_eq!(output.to_vec()?, expected);
        Ok(())
    })
}

fn a_fill_has_the_bits_that_the_host_draws() -> Outcome {
    fn check<T: Uniform + Debug>(
        (gpu, rng): (&Device, &mut Rng),
        draw: fn(&mut Philox) -> T::Block,
        fill: fn(&Device, &mut Philox, &mut ViewMut<'_, T>) -> Result<()>,
    ) -> Outcome {
        for len in lengths(gpu, rng, 1024) {
            // The position carries into its upper word, or wraps.
            let (len, mut random) = (
                len % 100_000,
                Philox::new(rng.u64(..)).with_stream(rng.u64(..)),
            );
            random.skip([0, u32::MAX.into(), u64::MAX][rng.usize(..3)]);
            let (mut host, before) = (random.clone(), any::<T>(rng, len));
            let expected = Vec::from_iter(
                std::iter::repeat_with(|| draw(&mut host))
                    .flatten()
                    .take(len),
            );
            let mut output = Guarded::new(gpu, rng, &before)?;
            fill(gpu, &mut random, &mut output.view()?)?;
            output.holds(&expected, &random)?;
            assert_eq!(random, host);
        }
        Ok(())
    }
    macro_rules! check {
        ($gpu:ident, $rng:ident, $draw:ident, $fill:ident: $($type:ty),*) => {$(
            check::<$type>(($gpu, $rng), Philox::$draw::<$type>, |gpu, random, to| $fill(gpu, random, to))?;
        )*};
    }
    on_each_device(|gpu, rng| {
        check!(gpu, rng, uniform, fill_uniform: u32, u64, f32, f64);
        check!(gpu, rng, normal, fill_normal: f32, f64);
        Ok(())
    })
}

fn a_fused_kernel_draws_the_normal_numbers_of_the_host() -> Outcome {
    on_each_device(|gpu, rng| {
        let (random, len) = (Philox::new(rng.u64(..)), 3001);
        let (mut narrow, mut wide) = (gpu.zeros(len)?, gpu.zeros(len)?);
        launch!(normals<<<3, 128>>>(&mut random.clone(), &mut narrow, &mut wide))?;
        let streams = (0..len).map(|i| random.with_stream(i as u64));
        let expected: (Vec<_>, Vec<_>) = streams
            .map(|mut random| (random.normal::<f32>(), random.normal::<f64>()))
            .unzip();
        same(&narrow.to_vec()?, &expected.0, "f32")?;
        same(&wide.to_vec()?, &expected.1, "f64")
    })
}

/// Among some thousands of random `u64`, two are equal by chance less than once in 10^11 runs.
#[track_caller]
fn assert_all_differ(numbers: &[u64]) {
    assert_eq!(HashSet::<&u64>::from_iter(numbers).len(), numbers.len());
}

fn one_generator_never_gives_a_number_twice() -> Outcome {
    fn draw(gpu: &Device, seed: u64) -> Outcome<Vec<u64>> {
        let mut random = Philox::new(seed);
        let mut drawn = gpu.zeros(70)?;
        let mut filled = gpu.zeros::<u64>(10)?;
        let mut numbers = Vec::new();
        for round in 0..6 {
            launch!(far_apart<<<2, 32>>>(&mut random, &mut drawn))?;
            numbers.extend(drawn.to_vec()?.as_flattened());
            if round >= 2 {
                fill_uniform(gpu, &mut random, &mut filled)?;
                numbers.extend(filled.to_vec()?);
                numbers.extend(random.uniform::<u64>());
            }
        }
        Ok(numbers)
    }
    on_each_device(|gpu, _| {
        let numbers = draw(gpu, 0)?;
        assert_eq!(numbers, draw(gpu, 0)?);
        assert_all_differ(&[numbers, draw(gpu, 1)?, draw(gpu, 2)?].concat());
        Ok(())
    })
}

fn each_replay_of_a_graph_draws_other_numbers() -> Outcome {
    fn draw(gpu: &Device) -> Outcome<Vec<u64>> {
        let mut random = Philox::new(8);
        let mut filled = gpu.zeros::<u64>(10)?;
        let mut first = gpu.zeros(70)?;
        let mut second = gpu.zeros(70)?;
        let graph = gpu.capture(|stream| {
            fill_uniform(stream, &mut random, &mut filled)?;
            launch!(far_apart<<<2, 32, stream = stream>>>(&mut random, &mut first))?;
            launch!(far_apart<<<2, 32, stream = stream>>>(&mut random, &mut second))
        })?;
        let other_stream = gpu.stream()?;
        let mut numbers = Vec::new();
        for round in 0..4 {
            match round {
                2 => graph.launch_on(&other_stream)?,
                _ => graph.launch()?,
            }
            numbers.extend(filled.to_vec()?);
            numbers.extend(first.to_vec()?.as_flattened());
            numbers.extend(second.to_vec()?.as_flattened());
            // This takes memory from the pool, where a counter that the graph had let go would be.
            gpu.upload(&[0u64])?;
            launch!(far_apart<<<2, 32>>>(&mut random, &mut first))?;
            numbers.extend(first.to_vec()?.as_flattened());
        }
        Ok(numbers)
    }
    on_each_device(|gpu, _| {
        let numbers = draw(gpu)?;
        assert_eq!(numbers[..2], Philox::new(8).uniform::<u64>());
        assert_eq!(numbers, draw(gpu)?);
        assert_all_differ(&numbers);
        Ok(())
    })
}

/// As a dropout's mask must be the same on the way back.
fn a_clone_draws_the_same_numbers() -> Outcome {
    on_each_device(|gpu, _| {
        let mut random = Philox::new(8);
        let mut forward = gpu.zeros(9)?;
        let mut backward = gpu.zeros(9)?;
        let graph = gpu.capture(|stream| {
            launch!(far_apart<<<1, 32, stream = stream>>>(&mut random.clone(), &mut forward))?;
            launch!(far_apart<<<1, 32, stream = stream>>>(&mut random, &mut backward))
        })?;
        for _ in 0..2 {
            let before = forward.to_vec()?;
            graph.launch()?;
            assert_ne!(forward.to_vec()?, before);
            assert_eq!(forward.to_vec()?, backward.to_vec()?);
        }
        Ok(())
    })
}

fn floats_follow_from_the_bits_by_their_formulas() -> Outcome {
    let is_box_muller = |[x, y]: [f64; 2], uniform: f64, turns: f64, epsilon: f64| {
        let (radius, (sin, cos)) = ((-2.0 * uniform.ln()).sqrt(), (TAU * turns).sin_cos());
        (x - radius * cos).hypot(y - radius * sin) <= epsilon * radius
    };
    let [two_32, two_64] = [32, 64].map(|bits| 2f64.powi(bits));
    for stream in 0..50_000 {
        let random = || Philox::new(5).with_stream(stream);
        let words = random().uniform::<u32>();
        let longs = [join(&words), join(&words[2..])];
        assert_eq!(random().uniform::<u64>(), longs);
        assert_eq!(
            random().uniform::<f32>(),
            words.map(|word| (word / 256) as f32 / 16_777_216.0)
        );
        assert_eq!(
            random().uniform::<f64>(),
            longs.map(|long| (long / 2048 * 2048) as f64 / two_64)
        );

        let narrow = random().normal::<f32>().map(f64::from);
        for i in [0, 2] {
            let (uniform, turns) = (f64::from(words[i] as f32 + 0.5), f64::from(words[i + 1]));
            let (pair, epsilon) = ([narrow[i], narrow[i + 1]], 3.0 * f64::from(f32::EPSILON));
            assert!(
                is_box_muller(pair, uniform / two_32, turns / two_32, epsilon),
                "{stream}"
            );
        }
        // Most of this bound is for the rounding of the reference's angle.
        let (uniform, turns) = (
            (longs[0] as f64 + 0.5) / two_64,
            longs[1] as i64 as f64 / two_64,
        );
        assert!(
            is_box_muller(random().normal::<f64>(), uniform, turns, 6.0 * f64::EPSILON),
            "{stream}"
        );
    }
    Ok(())
}

fn normal_numbers_pass_the_test_of_kolmogorov_and_smirnov() -> Outcome {
    const LEN: usize = 100_000;
    on_each_device(|gpu, _| {
        let mut samples = gpu.alloc::<f64>(LEN)?;
        fill_normal(gpu, &mut Philox::new(1), &mut samples)?;
        let mut samples = samples.to_vec()?;
        samples.sort_by(f64::total_cmp);
        for (rank, sample) in samples.into_iter().enumerate() {
            let below = rockernel::math::erfc(-sample / 2f64.sqrt()) / 2.0;
            // The critical value for one in a thousand.
            assert!(
                (below - rank as f64 / LEN as f64).abs() < 1.95 / (LEN as f64).sqrt(),
                "{sample}"
            );
        }
        Ok(())
    })
}
