//! A fast entry's conditions: their arithmetic against plain integers, and their place in a bundle.

use fastrand::Rng;
use rockernel_code_object::{
    Bundle, Conditions, FastEntry, Interval, Operation, Purpose, Reason, SourceLine, Step,
};
use test_harness::{Outcome, Test, tests};

pub fn tests() -> Vec<Test> {
    tests![
        an_interval_holds_every_result_of_its_members,
        a_limit_narrows_an_interval_that_crosses_zero,
        every_interval_of_up_to_four_bits_holds_every_result,
        operands_of_other_widths_cause_no_panic,
        the_wave_size_is_either_until_it_is_given,
        every_kind_of_step_survives_a_round_trip,
        a_fast_entry_survives_a_round_trip_and_tests_its_arguments,
        a_fast_entry_without_reasons_opens,
        an_unmet_requirement_comes_with_its_values,
        malformed_steps_are_refused,
    ]
}

fn signed(number: u64, bits: u8) -> i64 {
    (number << (64 - bits)).cast_signed() >> (64 - bits)
}

/// `None` where any result will do. Where either operand may be the result, this is the first.
fn exact(operation: Operation, bits: u8, a: u64, b: u64) -> Option<u64> {
    use Operation::*;
    let shift = || (b < bits.into()).then_some(b);
    let divisor = || Some(signed(b, bits)).filter(|&divisor| divisor > 0);
    let result = match operation {
        Add => a.wrapping_add(b),
        Subtract => a.wrapping_sub(b),
        Multiply => a.wrapping_mul(b),
        Divide => a.checked_div(b)?,
        Remainder => a.checked_rem(b)?,
        ShiftLeft => a << shift()?,
        ShiftRight => a >> shift()?,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Min => a.min(b),
        Max => a.max(b),
        Less => (a < b).into(),
        Equal => (a == b).into(),
        Between | Either => a,
        Below => (a < b).then_some(a)?,
        AtMost => (a <= b).then_some(a)?,
        Above => (a > b).then_some(a)?,
        AtLeast => (a >= b).then_some(a)?,
        Within => (a == b).then_some(a)?,
        Unequal => (a != b).then_some(a)?,
        SignedDivide => (signed(a, bits) / divisor()?).cast_unsigned(),
        SignedRemainder => (signed(a, bits) % divisor()?).cast_unsigned(),
    };
    Some(result & Interval::all(bits).high)
}

/// The `index`th number of an interval, which may cross zero.
fn member(interval: Interval, bits: u8, index: u64) -> u64 {
    interval.low.wrapping_add(index) & Interval::all(bits).high
}

fn holds(interval: Interval, bits: u8, number: u64) -> bool {
    match interval.crosses_zero() {
        true => {
            let signed = signed(number, bits);
            interval.low.cast_signed() <= signed && signed <= interval.high.cast_signed()
        }
        false => (interval.low..=interval.high).contains(&number),
    }
}

/// Compares an operation on two intervals with the same on the members at these indices.
fn assert_holds(operation: Operation, bits: u8, [a, b]: [Interval; 2], indices: [&[u64]; 2]) {
    let found = operation.apply(bits, a, b);
    for &left in indices[0] {
        for &right in indices[1] {
            let x = member(a, bits, left);
            let y = member(b, bits, right);
            let Some(result) = exact(operation, bits, x, y) else {
                continue;
            };
            assert!(
                holds(found, bits, result),
                "{operation:?} of {a:?} and {b:?} in {bits} bits: {result} is not in {found:?}"
            );
            if matches!(operation, Operation::Between | Operation::Either) {
                assert!(
                    holds(found, bits, y),
                    "{operation:?} of {a:?} and {b:?} lacks {y}"
                );
            } else if a.span() == 0 && b.span() == 0 {
                assert_eq!(
                    found.single(),
                    Some(result),
                    "{operation:?} of {x} and {y} in {bits} bits"
                );
            }
        }
    }
}

/// A number near zero, near a power of two or near the top, or a mask.
fn random_number(rng: &mut Rng, bits: u8) -> u64 {
    let near = [
        0,
        1 << rng.u8(..bits),
        u64::MAX << rng.u8(..bits),
        rng.u64(..),
    ];
    let off = [0, 0, 1, 5, u64::MAX][rng.usize(..5)];
    near[rng.usize(..4)].wrapping_add(off) & Interval::all(bits).high
}

/// One number, or those between two as unsigned or as signed numbers.
fn random_interval(rng: &mut Rng, bits: u8) -> Interval {
    let x = random_number(rng, bits);
    let y = random_number(rng, bits);
    let [x, y]: [i128; 2] = match rng.usize(..3) {
        0 => [x.into(); 2],
        1 => [x, y].map(i128::from),
        _ => [x, y].map(|end| signed(end, bits).into()),
    };
    Interval::wrapped(bits, x.min(y), x.max(y))
}

fn an_interval_holds_every_result_of_its_members() -> Outcome {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let bits = [5, 8, 16, 32, 63, 64][rng.usize(..6)];
        let operands = [(); 2].map(|()| random_interval(&mut rng, bits));
        let [left, right] = operands.map(|all| [0, all.span(), rng.u64(..=all.span())]);
        for &operation in Operation::ALL {
            assert_holds(operation, bits, operands, [&left, &right]);
        }
    }
    Ok(())
}

/// Every interval of a width, those that cross zero included.
fn all_intervals(bits: u8) -> Vec<Interval> {
    let half = 1i64 << (bits - 1);
    let mut intervals = Vec::new();
    for low in -half..2 * half {
        let highs = if low < 0 { 0..half } else { low..2 * half };
        intervals.extend(highs.map(|high| Interval {
            low: low.cast_unsigned(),
            high: high.cast_unsigned(),
        }));
    }
    intervals
}

fn every_interval_of_up_to_four_bits_holds_every_result() -> Outcome {
    let indices = Vec::from_iter(0..16);
    for bits in 1..=4 {
        let intervals = all_intervals(bits);
        for &a in &intervals {
            for &b in &intervals {
                let members = [a, b].map(|all| &indices[..=all.span() as usize]);
                for &operation in Operation::ALL {
                    assert_holds(operation, bits, [a, b], members);
                }
            }
        }
    }
    Ok(())
}

/// A damaged bundle may give a step operands of any width, and so may give the next step whatever comes of those.
fn operands_of_other_widths_cause_no_panic() -> Outcome {
    let mut rng = Rng::with_seed(2);
    for _ in 0..2_000 {
        let mut results = Vec::new();
        for _ in 0..4 {
            let bits = rng.u8(1..=64);
            results.push(random_interval(&mut rng, bits));
        }
        for _ in 0..100 {
            let operation = Operation::ALL[rng.usize(..Operation::ALL.len())];
            let bits = [1, 2, 32, 63, 64, rng.u8(1..=64)][rng.usize(..6)];
            let [a, b] = [(); 2].map(|()| results[rng.usize(..results.len())]);
            results.push(operation.apply(bits, a, b));
        }
    }
    Ok(())
}

/// The conditions that the wave size is below the first argument.
fn wave_size_below_argument() -> Conditions {
    let steps = vec![
        Step::WaveSize,
        Step::Argument {
            offset: 0,
            bytes: 1,
        },
        Step::Apply {
            operation: Operation::Less,
            bits: 1,
            operands: [0, 1],
        },
        Step::Require(2),
    ];
    Conditions::new(steps).expect("they are well formed")
}

fn the_wave_size_is_either_until_it_is_given() -> Outcome {
    let either = wave_size_below_argument();
    let passes = |conditions: &Conditions| [32, 33, 64, 65].map(|limit| conditions.hold(&[limit]));
    assert_eq!(passes(&either), [false, false, false, true]);
    assert_eq!(
        passes(&either.with_wave_size(32)),
        [false, true, true, true]
    );
    assert_eq!(
        passes(&either.with_wave_size(64)),
        [false, false, false, true]
    );
    Ok(())
}

fn every_kind_of_step_survives_a_round_trip() -> Outcome {
    let mut steps = wave_size_below_argument().steps().to_vec();
    steps.extend(Operation::ALL.iter().map(|&operation| Step::Apply {
        operation,
        bits: 64,
        operands: [1, 0],
    }));
    let mut bundle = sample();
    bundle.fast_entries[0].conditions = Conditions::new(steps).ok_or("they are malformed")?;
    assert_eq!(Bundle::parse(&bundle.to_bytes()?)?, bundle);
    Ok(())
}

/// A bundle whose one fast entry requires that every number up to the first argument is below the second.
pub fn sample() -> Bundle<'static> {
    let apply = |operation, operands| Step::Apply {
        operation,
        bits: 16,
        operands,
    };
    let steps = vec![
        Step::Constant(0),
        Step::Argument {
            offset: 0,
            bytes: 1,
        },
        Step::Argument {
            offset: 1,
            bytes: 2,
        },
        apply(Operation::Between, [0, 1]),
        apply(Operation::Less, [3, 2]),
        Step::Require(4),
    ];
    Bundle {
        crate_name: "demo".into(),
        fast_entries: vec![FastEntry {
            kernel: "demo::sum".into(),
            symbol: "sum$fast".into(),
            nvidia: true,
            conditions: Conditions::new(steps).expect("they are well formed"),
            reasons: vec![Reason {
                purpose: Purpose::Index,
                place: Some(SourceLine {
                    file: "src/lib.rs".into(),
                    line: 12,
                }),
            }],
        }],
        ..Bundle::default()
    }
}

/// An unknown signed counter has such an interval, and only its loop's test limits it.
fn a_limit_narrows_an_interval_that_crosses_zero() -> Outcome {
    let any = Interval::wrapped(8, -128, 127);
    assert_eq!(
        Operation::AtMost.apply(8, any, Interval::point(140)),
        Interval { low: 0, high: 140 }
    );
    assert_eq!(
        Operation::AtLeast.apply(8, any, Interval::point(100)),
        Interval {
            low: 100,
            high: 255
        }
    );
    Ok(())
}

fn a_fast_entry_survives_a_round_trip_and_tests_its_arguments() -> Outcome {
    let bytes = sample().to_bytes()?;
    let bundle = Bundle::parse(&bytes)?;
    assert_eq!(bundle, sample());
    assert_eq!(bundle.fast_entry("demo::sum", "gfx1100".parse()?), None);
    let entry = bundle
        .fast_entry("demo::sum", "sm_80".parse()?)
        .ok_or("no entry")?;
    let blocks: [&[u8]; 4] = [&[9, 10, 0], &[255, 0, 1], &[10, 10, 0], &[0, 1]];
    assert_eq!(
        blocks.map(|block| entry.conditions.hold(block)),
        [true, true, false, false]
    );
    Ok(())
}

/// Its record then ends after the steps, as those of release 0.1.0 do.
fn a_fast_entry_without_reasons_opens() -> Outcome {
    let mut bundle = sample();
    bundle.fast_entries[0].reasons.clear();
    assert_eq!(Bundle::parse(&bundle.to_bytes()?)?, bundle);
    Ok(())
}

fn an_unmet_requirement_comes_with_its_values() -> Outcome {
    let conditions = sample().fast_entries.remove(0).conditions;
    assert_eq!(conditions.first_unmet(&[9, 10, 0]), None);
    assert_eq!(conditions.first_unmet(&[9]), None);
    let unmet = conditions.first_unmet(&[12, 10, 0]).ok_or("they hold")?;
    let comparison = unmet.comparison.ok_or("no comparison")?;
    assert_eq!(unmet.index, 0);
    assert_eq!(comparison.left, Interval { low: 0, high: 12 });
    assert_eq!(comparison.right, Interval::point(10));
    Ok(())
}

fn malformed_steps_are_refused() -> Outcome {
    let add = |bits, operands| Step::Apply {
        operation: Operation::Add,
        bits,
        operands,
    };
    let wide = Step::Argument {
        offset: 0,
        bytes: 9,
    };
    for step in [
        Step::Require(1),
        add(8, [0, 1]),
        add(0, [0, 0]),
        add(65, [0, 0]),
        wide,
    ] {
        assert_eq!(
            Conditions::new(vec![Step::Constant(1), step]),
            None,
            "{step:?}"
        );
    }
    assert_eq!(
        Conditions::new(vec![Step::Constant(1); Conditions::MAX_STEPS + 1]),
        None
    );
    Ok(())
}
