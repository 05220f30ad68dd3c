//! A fast entry's conditions: their arithmetic against plain integers, and their place in a bundle.

use fastrand::Rng;
use rockernel_code_object::{Bundle, Conditions, FastEntry, Interval, Operation, Step};
use test_harness::{Outcome, Test, tests};

pub fn tests() -> Vec<Test> {
    tests![
        an_interval_holds_every_result_of_its_members,
        a_limit_narrows_an_interval_that_crosses_zero,
        a_fast_entry_survives_a_round_trip_and_tests_its_arguments,
        malformed_steps_are_refused,
    ]
}

/// `None` where any result will do.
fn exact(operation: Operation, bits: u8, a: u64, b: u64) -> Option<u64> {
    use Operation::*;
    let shift = || (b < bits.into()).then_some(b);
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
        Between => [a, b][(a ^ b) as usize % 2],
        Below => (a < b).then_some(a)?,
        AtMost => (a <= b).then_some(a)?,
        Above => (a > b).then_some(a)?,
        AtLeast => (a >= b).then_some(a)?,
    };
    Some(result & Interval::all(bits).high)
}

fn an_interval_holds_every_result_of_its_members() -> Outcome {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let bits = [1, 3, 8, 32, 64][rng.usize(..5)];
        // Numbers near zero, near a power of two and near the top, and masks.
        let mut number = || {
            let near = [
                0,
                1 << rng.u8(..bits),
                u64::MAX << rng.u8(..bits),
                rng.u64(..),
            ];
            let off = [0, 0, 1, 5, u64::MAX][rng.usize(..5)];
            near[rng.usize(..4)].wrapping_add(off) & Interval::all(bits).high
        };
        let ends = [[number(), number()], [number(), number()]];
        let [a, b] = ends.map(|[x, y]| match rng.usize(..3) {
            0 => Interval::point(x),
            _ => Interval {
                low: x.min(y),
                high: x.max(y),
            },
        });
        let [xs, ys] = [a, b].map(|all| [all.low, all.high, rng.u64(all.low..=all.high)]);
        for &operation in Operation::ALL {
            let found = operation.apply(bits, a, b);
            let pairs = xs.iter().flat_map(|&x| ys.map(|y| (x, y)));
            for result in pairs.filter_map(|(x, y)| exact(operation, bits, x, y)) {
                let holds = (found.low..=found.high).contains(&result);
                assert!(
                    holds,
                    "{operation:?} of {a:?} and {b:?} in {bits} bits: {result} is not in {found:?}"
                );
            }
        }
    }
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
