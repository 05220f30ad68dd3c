//! Says why a launch ran a kernel's general entry. Only a profile asks.

use rockernel_code_object::{Comparison, FastEntry, Interval, Operation, Purpose};

use crate::backend::Explain;

/// For a kernel whose fast entry the settings have switched off.
pub(super) fn switched_off() -> Explain {
    Box::new(|_, _, _| format!("{} is 0", rockernel_settings::FAST_ENTRIES))
}

/// For a kernel with this fast entry. It asks what [`Function::entry`](super::Function::entry) does, in the same order.
pub(super) fn passed_over(fast: &'static FastEntry, wave_size: u32, most_items: u32) -> Explain {
    Box::new(move |arguments, block, cooperative| {
        let items: u32 = block.iter().product();
        if cooperative {
            "the launch is cooperative".into()
        } else if items > most_items {
            format!(
                "the workgroup has {items} work-items, and the fast entry's registers allow {most_items}"
            )
        } else {
            unmet_condition(fast, wave_size, arguments)
        }
    })
}

fn unmet_condition(fast: &FastEntry, wave_size: u32, arguments: &[u8]) -> String {
    let conditions = fast.conditions.with_wave_size(wave_size);
    let found = conditions.first_unmet(arguments).and_then(|unmet| {
        let reason = fast.reasons.get(unmet.index)?;
        Some((reason, unmet.comparison))
    });
    let Some((reason, comparison)) = found else {
        return without_values(Purpose::Unknown).into();
    };
    let text = comparison.and_then(|comparison| with_values(reason.purpose, comparison));
    let text = text.unwrap_or_else(|| without_values(reason.purpose).into());
    match &reason.place {
        Some(place) => format!("{place}: {text}"),
        None => text,
    }
}

/// `None` if the comparison has not the form that the words describe.
fn with_values(purpose: Purpose, comparison: Comparison) -> Option<String> {
    let Comparison {
        operation,
        must_hold,
        left,
        right,
    } = comparison;
    let general = without_values(purpose);
    let value = left.high;
    let most = right.low.saturating_sub(1);
    Some(match (purpose, operation, must_hold) {
        (Purpose::Index, Operation::Less, true) => index_beyond(left, right)?,
        // LLVM tests an index that rises from zero only for being the length, with either of them first.
        (Purpose::Index, Operation::Equal, false) if right.single().is_some() => {
            index_beyond(left, right)?
        }
        (Purpose::Index, Operation::Equal, false) => index_beyond(right, left)?,
        _ if left.crosses_zero() || right.crosses_zero() => return None,
        (Purpose::Index | Purpose::Comparison, ..) => {
            let relation = match (operation, must_hold) {
                (Operation::Less, true) => "be below",
                (Operation::Less, false) => "be at least",
                (_, true) => "equal",
                (_, false) => "differ from",
            };
            format!(
                "{general}: {} must {relation} {}",
                numbers(left),
                numbers(right)
            )
        }
        (Purpose::Cover | Purpose::CoverAxis, Operation::Less, false) => {
            format!("{general}: {} for {}", left.low, right.high)
        }
        (Purpose::WorkItems, Operation::Less, true) => {
            format!("the launch has {value} work-items, and the fast entry takes at most {most}")
        }
        (Purpose::BufferLength, Operation::Less, true) => {
            format!("a buffer has {value} elements, and the fast entry takes at most {most}")
        }
        (Purpose::BufferWidth, Operation::Less, true) => {
            format!(
                "a buffer's rows have {value} elements, and the fast entry takes at most {most}"
            )
        }
        (Purpose::Size, Operation::Less, true) => format!("{general}: {value}"),
        _ => return None,
    })
}

fn index_beyond(index: Interval, length: Interval) -> Option<String> {
    let length = length.single()?;
    Some(match index.crosses_zero() {
        true => format!("the index can fall below zero, and the length is {length}"),
        false => format!(
            "the index can reach {}, and the length is {length}",
            index.high
        ),
    })
}

fn numbers(interval: Interval) -> String {
    match interval.single() {
        Some(number) => number.to_string(),
        None => format!("a value from {} to {}", interval.low, interval.high),
    }
}

fn without_values(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Unknown => {
            "a condition of the fast entry fails, and the bundle does not say what it is for"
        }
        Purpose::WorkItems => "the launch has more than 2^31 work-items",
        Purpose::GridY => "the grid's size in y is not 1, and the kernel does not use that axis",
        Purpose::GridZ => "the grid's size in z is not 1, and the kernel does not use that axis",
        Purpose::WorkgroupY => {
            "the workgroup's size in y is not 1, and the kernel does not use that axis"
        }
        Purpose::WorkgroupZ => {
            "the workgroup's size in z is not 1, and the kernel does not use that axis"
        }
        Purpose::BufferLength | Purpose::BufferWidth => "a buffer is too large for 32-bit offsets",
        Purpose::Cover => "the grid has fewer work-items than the output has elements",
        Purpose::CoverAxis => {
            "on one axis the grid has fewer work-items than the output has elements"
        }
        Purpose::Size => "a size is 2^31 or more",
        Purpose::SignedIndex => "a part of an index may not fit in an `i32`",
        Purpose::Index => "the index can be out of bounds",
        Purpose::Comparison | Purpose::Check => "a check can fail",
    }
}
