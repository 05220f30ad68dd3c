//! Finds where the results of a kernel and its twin differ, and says with which inputs.

use std::fmt::Write;

use rockernel::{bf16, f16};

use super::lanes::Geometry;
use super::memory::{Memory, Results};
use crate::values::{Input, Output, Settle, TABLE_ROWS};

/// A value that can be compared and shown.
trait Number: Copy {
    /// Its bits, which for every NaN are the same.
    fn canonical(self) -> u64;
    fn show(self) -> String;
}

macro_rules! numbers {
    ($($integer:ty),*; $($float:ty),*) => {
        $(impl Number for $integer {
            fn canonical(self) -> u64 {
                self.into()
            }

            fn show(self) -> String {
                format!("{self:#x}")
            }
        })*
        $(impl Number for $float {
            fn canonical(self) -> u64 {
                self.settled().to_bits().into()
            }

            fn show(self) -> String {
                format!("{self:?} ({:#x})", self.to_bits())
            }
        })*
    };
}

numbers!(u8, u16, u32, u64; f16, bf16, f32, f64);

/// Describes the first result that differs. `reads` names the inputs to show with it.
pub fn difference(
    actual: &Results,
    expected: &Results,
    memory: &Memory,
    geometry: Geometry,
    reads: &str,
) -> Option<String> {
    let rows = actual.outputs.iter().zip(&expected.outputs).enumerate();
    let mut wrong = rows.filter_map(|(item, (got, wanted))| Some((item, in_row(got, wanted)?)));
    let Some((item, text)) = wrong.next() else {
        let text = in_field("floats", &actual.floats, &expected.floats)
            .or_else(|| in_field("doubles", &actual.doubles, &expected.doubles))
            .or_else(|| in_field("words", &actual.words, &expected.words))
            .or_else(|| in_field("longs", &actual.longs, &expected.longs))?;
        return Some(text + &inputs(reads, &[("given", &memory.given)]));
    };
    let workgroup = item / geometry.workgroup_size();
    let rows = [
        ("given", &memory.given),
        ("ours", &memory.inputs[workgroup % TABLE_ROWS]),
        ("mine", &memory.inputs[item]),
    ];
    Some(format!(
        "{} work-items differ.\nIn work-item {} of workgroup {workgroup}, out.{text}{}",
        1 + wrong.count(),
        item % geometry.workgroup_size(),
        inputs(reads, &rows)
    ))
}

fn in_row(actual: &Output, expected: &Output) -> Option<String> {
    in_field("u8", &actual.u8, &expected.u8)
        .or_else(|| in_field("u16", &actual.u16, &expected.u16))
        .or_else(|| in_field("u32", &actual.u32, &expected.u32))
        .or_else(|| in_field("u64", &actual.u64, &expected.u64))
        .or_else(|| in_field("f16", &actual.f16, &expected.f16))
        .or_else(|| in_field("bf16", &actual.bf16, &expected.bf16))
        .or_else(|| in_field("f32", &actual.f32, &expected.f32))
        .or_else(|| in_field("f64", &actual.f64, &expected.f64))
}

fn in_field<T: Number>(name: &str, actual: &[T], expected: &[T]) -> Option<String> {
    let mut pairs = actual.iter().zip(expected);
    let slot = pairs.position(|(got, wanted)| got.canonical() != wanted.canonical())?;
    Some(format!(
        "{name}[{slot}] is {}, and on the host {}",
        actual[slot].show(),
        expected[slot].show()
    ))
}

/// A line for each of the `reads` that is in one of these rows.
fn inputs(reads: &str, rows: &[(&str, &Input)]) -> String {
    let mut text = String::new();
    for (row, field) in reads.split(' ').filter_map(|read| read.split_once('.')) {
        let Some((_, input)) = rows.iter().find(|(name, _)| *name == row) else {
            continue;
        };
        let values = match field {
            "u8" => input.u8.map(Number::show),
            "u16" => input.u16.map(Number::show),
            "u32" => input.u32.map(Number::show),
            "u64" => input.u64.map(Number::show),
            "f16" => input.f16.map(Number::show),
            "bf16" => input.bf16.map(Number::show),
            "f32" => input.f32.map(Number::show),
            _ => input.f64.map(Number::show),
        };
        _ = write!(text, "\n{row}.{field} = [{}]", values.join(", "));
    }
    text
}
