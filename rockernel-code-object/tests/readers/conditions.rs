//! A fast entry's conditions: their arithmetic against plain integers, and their place in a bundle.

use fastrand::Rng;
use rockernel_code_object::{
    Bundle, Conditions, FastEntry, Interval, Operation, Purpose, Reason, SourceLine, Step,
};
use test_harness::{Outcome, Test, tests};

pub fn tests() -> Vec<Test> {
    tests![
        an_interval_holds_every_result_of_its_members,
        a_fast_entry_survives_a_round_trip_and_tests_its_arguments,
        a_fast_entry_without_reasons_opens,
        an_unmet_requirement_comes_with_its_values,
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
