//! Which lanes take part in a branch that leaves a loop, and after the loop.

use rockernel::launch;
use test_harness::{Outcome, Test, tests};
use waves_kernels::exits::{self, ENTRIES, Log, Plan};
use waves_kernels::turns::*;

use super::wave_size;
use crate::support::{gpu, random};

/// Two waves of 64 or four of 32, and a short one.
const ITEMS: usize = 128 + 21;

/// Makes a test of each spelling.
macro_rules! spellings {
    ($($name:ident,)*) => {
        pub fn tests() -> Vec<Test> {
            tests![
                a_histogram_counts_each_key_in_its_own_iteration,
                a_reduction_can_be_the_value_of_a_break,
                lanes_that_take_turns_see_what_the_earlier_ones_wrote,
                $($name,)*
            ]
        }

        $(fn $name() -> Outcome {
            let plans = Vec::from_iter(random(21).take(ITEMS).map(|bits| bits as u32));
            let mut log = gpu().zeros::<[u64; 3]>(ITEMS * ENTRIES)?;
            launch!(exits::kernels::$name<<<1, ITEMS>>>(&gpu().upload(&plans)?, &mut log))?;
            compare(&plans, &log.to_vec()?, exits::$name)
        })*
    };
}

spellings! {
    flag,
    plain_break,
    break_at_the_end,
    only_after_the_loop,
    break_with_a_value,
    early_return,
    return_before_the_operation,
    question_mark,
    match_arms,
    either_condition,
    let_else,
    constant_count,
    labels,
    loop_at_the_start_of_a_loop,
    loop_in_the_branch,
    continues,
    last_iteration,
    adaptors,
    inclusive_ranges,
    array_at_the_start_of_a_loop,
    flag_from_a_helper,
    operation_in_a_call,
    loop_in_a_call,
    trait_object,
    loop_from_a_macro,
    destructor,
    tail_recursion,
}

/// The entries that one lane comes to, when it runs alone on the host.
struct Visits([bool; ENTRIES]);

impl Log for Visits {
    fn write(&mut self, entry: usize) {
        assert!(!self.0[entry], "entry {entry} stands for two visits");
        self.0[entry] = true;
    }
}

/// The lanes that take part are those of the wave that come to the same place in the same iteration.
fn compare(plans: &[u32], log: &[[u64; 3]], spelling: fn(Plan, &mut Visits)) -> Outcome {
    let size = wave_size()?;
    let visits = Vec::from_iter(plans.iter().map(|&bits| {
        let mut visits = Visits([false; ENTRIES]);
        spelling(Plan::new(bits), &mut visits);
        visits.0
    }));
    for (index, &seen) in log.iter().enumerate() {
        let item = index / ENTRIES;
        let entry = index % ENTRIES;
        let wave = visits[item - item % size..].iter().take(size).enumerate();
        let lanes: u64 = wave.map(|(lane, its)| u64::from(its[entry]) << lane).sum();
        let expected = match visits[item][entry] {
            true => [lanes, lanes, lanes.trailing_zeros().into()],
            false => [0; 3],
        };
        assert!(
            seen == expected,
            "work-item {item} at place {} in iteration {}: {seen:x?}, not {expected:x?}",
            entry / 16,
            entry % 16
        );
    }
    Ok(())
}

fn a_histogram_counts_each_key_in_its_own_iteration() -> Outcome {
    let keys = Vec::from_iter(random(22).take(256).map(|bits| bits as u32 % 7));
    let count = |bin| keys.iter().filter(|&&key| key == bin).count() as u32;
    let expected = Vec::from_iter((0..7).map(count));
    let keys = gpu().upload(&keys)?;
    for kernel in [histogram_with_a_flag, histogram_with_break] {
        let mut bins = gpu().zeros::<u32>(7)?;
        launch!(kernel<<<4, 64>>>(&keys, &mut bins))?;
        assert_eq!(bins.to_vec()?, expected);
    }
    Ok(())
}

fn a_reduction_can_be_the_value_of_a_break() -> Outcome {
    let size = wave_size()?;
    let keys = Vec::from_iter(random(23).take(200).map(|bits| bits as u32 % 5));
    let values = Vec::from_iter(random(24).take(200).map(|bits| bits >> 8));
    let mut expected = Vec::new();
    for (keys, values) in keys.chunks(size).zip(values.chunks(size)) {
        let mut order = Vec::new();
        for key in keys {
            if !order.contains(key) {
                order.push(*key);
            }
            let peers = keys.iter().zip(values).filter(|(other, _)| *other == key);
            let turns = order.iter().take_while(|earlier| *earlier != key).count();
            expected.push([peers.map(|(_, value)| value).sum(), turns as u64]);
        }
    }
    let keys = gpu().upload(&keys)?;
    let values = gpu().upload(&values)?;
    // One workgroup strides over the output, and four cover it at once.
    for workgroups in [1, 4] {
        let mut out = gpu().zeros::<[u64; 2]>(200)?;
        launch!(sums_by_key<<<workgroups, 64>>>(&keys, &values, &mut out))?;
        assert_eq!(out.to_vec()?, expected);
    }
    Ok(())
}

fn lanes_that_take_turns_see_what_the_earlier_ones_wrote() -> Outcome {
    let mut out = gpu().zeros::<u32>(32)?;
    launch!(take_turns<<<1, 32>>>(&mut out))?;
    let expected = Vec::from_iter((0..32).map(|lane| 3u32.wrapping_pow(lane)));
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}
