//! Operations between lanes, in whole waves, under divergence, and in a short last wave.

use rockernel::{Bits, Buffer, launch};
use test_harness::{Outcome, Test, tests};
use waves_kernels::lanes::*;

use super::{composed, random_maps, wave_size};
use crate::support::{gpu, random, random_floats};

pub fn tests() -> Vec<Test> {
    tests![
        lanes_and_waves_are_numbered_along_the_local_index,
        every_fourth_of_128_votes_counts_32,
        votes_are_among_the_lanes_that_take_part,
        shuffles_move_words_and_odd_sized_values,
        constant_exchanges_reach_the_right_lane,
        an_absent_lane_reads_as_one_value,
        reductions_and_scans_keep_lane_order,
        sums_minima_and_maxima_are_right_for_each_type,
        minima_and_maxima_ignore_nan,
        all_lanes_get_the_same_float_sum,
        lanes_leave_a_loop_one_by_one_and_meet_after_it,
        a_sum_after_uneven_loops_has_every_lane,
        a_wave_barrier_makes_writes_visible,
        lanes_agree_on_their_group_in_any_control_flow,
    ]
}

/// Two waves of 64 or four of 32, and a short one.
const BLOCK: usize = 128 + 21;
const GRID: usize = 6;
const ITEMS: usize = BLOCK * GRID;

/// Which work-items take part. Each workgroup has another pattern.
struct Parts {
    flags: Vec<u8>,
    buffer: Buffer<u8>,
    wave_size: usize,
}

impl Parts {
    fn new() -> Outcome<Self> {
        let flags = Vec::from_iter((0..ITEMS).zip(random(1)).map(|(item, bits)| {
            let local = item % BLOCK;
            u8::from(match item / BLOCK {
                0 => true,
                1 => bits % 2 == 0,
                2 => bits % 8 == 0,
                3 => !local.is_multiple_of(64),
                4 => local % 64 >= 32,
                _ => local % 64 == 63,
            })
        }));
        Ok(Self {
            buffer: gpu().upload(&flags)?,
            flags,
            wave_size: wave_size()?,
        })
    }

    /// Each work-item that takes part, with its wave.
    fn members(&self) -> impl Iterator<Item = Member> {
        let taking_part = |item: &usize| self.flags[*item] == 1;
        (0..ITEMS).filter(taking_part).map(move |item| {
            let lane = item % BLOCK % self.wave_size;
            let start = item - lane;
            let end = (start + self.wave_size).min((item / BLOCK + 1) * BLOCK);
            Member {
                item,
                lane,
                wave: (start..end).filter(taking_part).collect(),
            }
        })
    }
}

struct Member {
    item: usize,
    lane: usize,
    /// The work-items of its wave that take part.
    wave: Vec<usize>,
}

impl Member {
    /// The lanes of those work-items in `wave` that pass the test.
    fn lanes(&self, test: impl Fn(usize) -> bool) -> u64 {
        let passing = self.wave.iter().filter(|item| test(**item));
        passing
            .map(|item| 1 << (item + self.lane - self.item))
            .sum()
    }

    /// The work-item in a lane, if it takes part.
    fn in_lane(&self, lane: usize) -> Option<usize> {
        Some(self.item - self.lane + lane).filter(|item| self.wave.contains(item))
    }

    /// The values of the work-items in `wave` that are below `end`.
    fn values_below<T: Copy>(&self, values: &[T], end: usize) -> Vec<T> {
        let below = self.wave.iter().filter(|item| **item < end);
        below.map(|item| values[*item]).collect()
    }
}

fn lanes_and_waves_are_numbered_along_the_local_index() -> Outcome {
    let size = wave_size()?;
    assert!([32, 64].contains(&size));
    let mut out = gpu().zeros::<[usize; 4]>(2 * 105)?;
    launch!(places<<<2, [7, 5, 3]>>>(&mut out))?;
    let place = |item: usize| [size, item % size, item / size, 105usize.div_ceil(size)];
    let expected = Vec::from_iter((0..105).chain(0..105).map(place));
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn every_fourth_of_128_votes_counts_32() -> Outcome {
    let mut total = gpu().zeros::<u32>(1)?;
    launch!(count_every_fourth<<<1, 128>>>(&mut total))?;
    assert_eq!(total.to_vec()?, [32]);
    Ok(())
}

fn votes_are_among_the_lanes_that_take_part() -> Outcome {
    let parts = Parts::new()?;
    // Of 16 votes, none, half, nearly all and all are true.
    for share in [0, 8, 15, 16] {
        let value = |bits: u64| [u8::from(bits % 16 < share), 7, 7, 7, (bits >> 8) as u8 % 3];
        let values = Vec::from_iter(random(2).take(ITEMS).map(value));
        let mut out = gpu().zeros::<[u64; 7]>(ITEMS)?;
        launch!(votes<<<GRID, BLOCK>>>(&parts.buffer, &gpu().upload(&values)?, &mut out))?;
        let out = out.to_vec()?;
        for me in parts.members() {
            let (active, ballot) = (me.lanes(|_| true), me.lanes(|item| values[item][0] == 1));
            let expected = [
                active,
                ballot,
                u64::from(ballot == active),
                u64::from(ballot != 0),
                u64::from(me.wave[0] == me.item),
                u64::from((ballot & ((1 << me.lane) - 1)).count_ones()),
                me.lanes(|item| values[item] == values[me.item]),
            ];
            assert_eq!(out[me.item], expected, "work-item {}", me.item);
        }
    }
    Ok(())
}

/// Checks that what `me` got from each lane is that lane's value, wherever the lane takes part.
fn check_sources<T>(me: &Member, values: &[T], seen: &[T], lanes: &[usize])
where
    T: Bits + PartialEq + std::fmt::Debug,
{
    for (which, (seen, lane)) in seen.iter().zip(lanes).enumerate() {
        if let Some(source) = me.in_lane(*lane) {
            assert_eq!(*seen, values[source], "move {which} to {}", me.item);
        }
    }
}

fn shuffles_move_words_and_odd_sized_values() -> Outcome {
    let parts = Parts::new()?;
    let size = parts.wave_size;
    macro_rules! check {
        ($ty:ty, $value:expr) => {
            let values: Vec<$ty> = random(3).take(ITEMS).map($value).collect();
            let input = gpu().upload(&values)?;
            for by in [0, 1, 17, 31, 32, 63, 69, usize::MAX] {
                let mut out = gpu().zeros::<[$ty; 6]>(ITEMS)?;
                launch!(shuffles::<$ty><<<GRID, BLOCK>>>(&parts.buffer, &input, by, &mut out))?;
                let out = out.to_vec()?;
                for me in parts.members() {
                    let inside = |lane: Option<usize>| lane.filter(|lane| *lane < size);
                    let lanes = [
                        by.wrapping_add(5 * me.item) % size,
                        inside(me.lane.checked_sub(by)).unwrap_or(me.lane),
                        inside(me.lane.checked_add(by)).unwrap_or(me.lane),
                        (me.lane ^ by) % size,
                        by % size,
                        me.wave[0] + me.lane - me.item,
                    ];
                    check_sources(&me, &values, &out[me.item], &lanes);
                }
            }
        };
    }
    check!(u32, |bits| bits as u32);
    check!([u8; 7], |bits| std::array::from_fn(
        |i| (bits >> (8 * i)) as u8
    ));
    Ok(())
}

fn constant_exchanges_reach_the_right_lane() -> Outcome {
    let parts = Parts::new()?;
    let values = Vec::from_iter(1..=ITEMS as u32);
    let (input, mut out) = (gpu().upload(&values)?, gpu().zeros::<[u32; 6]>(ITEMS)?);
    launch!(constant_exchanges<<<GRID, BLOCK>>>(&parts.buffer, &input, &mut out))?;
    let out = out.to_vec()?;
    for me in parts.members() {
        let lanes = [1, 2, 4, 8, 16, 32].map(|mask| (me.lane ^ mask) % parts.wave_size);
        check_sources(&me, &values, &out[me.item], &lanes);
    }
    Ok(())
}

fn an_absent_lane_reads_as_one_value() -> Outcome {
    let mut out = gpu().zeros::<[u32; 4]>(32)?;
    launch!(from_an_absent_lane<<<1, 32>>>(&mut out))?;
    for [a, after_a, b, after_b] in &out.to_vec()?[1..] {
        assert_eq!([a.wrapping_add(1), b.wrapping_add(1)], [*after_a, *after_b]);
    }
    Ok(())
}

fn reductions_and_scans_keep_lane_order() -> Outcome {
    let (parts, maps) = (Parts::new()?, random_maps(4, ITEMS));
    let mut out = gpu().zeros::<[[u32; 2]; 3]>(ITEMS)?;
    launch!(folds<<<GRID, BLOCK>>>(&parts.buffer, &gpu().upload(&maps)?, &mut out))?;
    let out = out.to_vec()?;
    for me in parts.members() {
        let expected = [ITEMS, me.item + 1, me.item].map(|end| me.values_below(&maps, end));
        assert_eq!(out[me.item], expected.map(composed), "{}", me.item);
    }
    Ok(())
}

fn sums_minima_and_maxima_are_right_for_each_type() -> Outcome {
    let parts = Parts::new()?;
    macro_rules! check {
        ($($ty:ident from $value:expr, $add:expr;)*) => {$(
            let values: Vec<$ty> = random(5).take(ITEMS).map($value).collect();
            let (input, mut out) = (gpu().upload(&values)?, gpu().zeros::<[$ty; 5]>(ITEMS)?);
            launch!(numbers::<$ty><<<GRID, BLOCK>>>(&parts.buffer, &input, &mut out))?;
            let out = out.to_vec()?;
            for me in parts.members() {
                let below = |end| me.values_below(&values, end).into_iter();
                let sum = |end| below(end).fold(0 as $ty, $add);
                let least = below(ITEMS).fold(values[me.item], $ty::min);
                let most = below(ITEMS).fold(values[me.item], $ty::max);
                let expected = [sum(ITEMS), least, most, sum(me.item + 1), sum(me.item)];
                assert_eq!(out[me.item], expected, "{} at {}", stringify!($ty), me.item);
            }
        )*};
    }
    // The floats are whole numbers, whose sums are exact in any order.
    check! {
        u32 from |bits| bits as u32, u32::wrapping_add;
        i32 from |bits| bits as i32, i32::wrapping_add;
        i8 from |bits| bits as i8, i8::wrapping_add;
        u64 from |bits| bits, u64::wrapping_add;
        f32 from |bits| f32::from(bits as i16), |a, b| a + b;
        f64 from |bits| (bits as i64 >> 20) as f64, |a, b| a + b;
    }
    Ok(())
}

fn minima_and_maxima_ignore_nan() -> Outcome {
    let mut values = [f32::NAN; 64];
    (values[3], values[20]) = (-2.0, 5.0);
    let (parts, values) = (gpu().upload(&[1u8; 64])?, gpu().upload(&values)?);
    for block in [21, 64] {
        let mut out = gpu().zeros::<[f32; 5]>(64)?;
        launch!(numbers::<f32><<<1, block>>>(&parts, &values, &mut out))?;
        assert_eq!(out.to_vec()?[0][1..3], [-2.0, 5.0]);
    }
    Ok(())
}

fn all_lanes_get_the_same_float_sum() -> Outcome {
    fn pairwise(values: &[f32]) -> f32 {
        match values.split_at(values.len() / 2) {
            ([], [one]) => *one,
            (low, high) => pairwise(low) + pairwise(high),
        }
    }
    let (size, values) = (wave_size()?, random_floats(6, 256));
    let mut out = gpu().zeros::<f32>(256)?;
    launch!(sum_of_floats<<<2, 128>>>(&gpu().upload(&values)?, &mut out))?;
    let expected = values
        .chunks(size)
        .flat_map(|wave| vec![pairwise(wave); size]);
    assert_eq!(out.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

fn lanes_leave_a_loop_one_by_one_and_meet_after_it() -> Outcome {
    let mut everyone = Parts::new()?;
    everyone.flags.fill(1);
    let counts = Vec::from_iter(random(7).take(ITEMS).map(|bits| bits as u8 % 9));
    let (mut log, mut after) = (gpu().zeros(8 * ITEMS)?, gpu().zeros(ITEMS)?);
    launch!(rounds<<<GRID, BLOCK>>>(&gpu().upload(&counts)?, &mut log, &mut after))?;
    let (log, after) = (log.to_vec()?, after.to_vec()?);
    for me in everyone.members() {
        for round in 0..usize::from(counts[me.item]) {
            let stays = |item: usize| usize::from(counts[item]) > round;
            let first_arm = |item: usize| (item + round).is_multiple_of(3);
            let arm = me.lanes(|item| stays(item) && first_arm(item) == first_arm(me.item));
            let expected = [me.lanes(stays), if first_arm(me.item) { arm } else { !arm }];
            assert_eq!(log[8 * me.item + round], expected, "{} in {round}", me.item);
        }
        assert_eq!(after[me.item], me.lanes(|_| true));
    }
    Ok(())
}

fn a_sum_after_uneven_loops_has_every_lane() -> Outcome {
    let (size, waves) = (wave_size()?, 7);
    let lengths = Vec::from_iter(
        random(8)
            .take(512)
            .map(|bits| bits as u32 % (1 << (bits >> 61))),
    );
    let table = Vec::from_iter((0..64).map(|at| (at * 5 + 3) % 64));
    let mut out = gpu().zeros::<u32>(512)?;
    let inputs = (gpu().upload(&lengths)?, gpu().upload(&table)?);
    launch!(sum_after_uneven_loops<<<2, 256>>>(waves, &inputs.0, &inputs.1, &mut out))?;
    let end = |me: usize| (0..lengths[me]).fold(me as u32 % 64, |at, _| table[at as usize]);
    let sum = |wave: usize| (wave * size..(wave + 1) * size).map(end).sum::<u32>();
    let mut expected = Vec::from_iter((0..waves).flat_map(|wave| vec![sum(wave); size]));
    expected.resize(512, 0);
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

fn a_wave_barrier_makes_writes_visible() -> Outcome {
    let (size, mut out) = (wave_size()? as u32, gpu().zeros::<u32>(128)?);
    launch!(rotate_through_lds<<<1, 128>>>(&mut out))?;
    let next = |me| me / size * size + (me + 1) % size;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..128).map(next)));
    Ok(())
}

/// The group is all the lanes that come to one place in one round, however the paths to it merge.
fn lanes_agree_on_their_group_in_any_control_flow() -> Outcome {
    let (size, bits) = (wave_size()?, Vec::from_iter(random(12).take(1024)));
    let mut log = gpu().zeros::<[u64; 2]>(24 * bits.len())?;
    launch!(tangle<<<8, 128>>>(&gpu().upload(&bits)?, &mut log))?;
    let log = log.to_vec()?;
    let mut visited = vec![false; log.len()];
    for (me, &bits) in bits.iter().enumerate() {
        walk(bits, |round, place| {
            visited[24 * me + 6 * round + place] = true
        });
    }
    for (entry, &[said, summed]) in log.iter().enumerate() {
        let (me, place) = (entry / 24, entry % 6);
        assert_eq!(said, summed, "work-item {me} at {place}");
        let first = entry - 24 * (me % size);
        let lanes = (0..size).map(|lane| u64::from(visited[first + 24 * lane]) << lane);
        let expected = if visited[entry] { lanes.sum() } else { 0 };
        assert_eq!(said, expected, "work-item {me} at {place}");
    }
    Ok(())
}
