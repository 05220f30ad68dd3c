//! The bodies of `matrix_f16` and `matrix_bf16`, which add a product of 16×16 tiles to a third, and of
//! NVIDIA's `load_blocks`.
//!
//! Each lane passes its share of the three tiles as arrays, which have room for the arch that needs most. An arch uses
//! their first elements, and the device library's `matrix` module spreads tiles over lanes to match.
//!
//! The pieces of a body hand values on by name:
//!
//! | Value | Is |
//! |---|---|
//! | `%left`, `%right` | The factors, as `<8 x i32>` with two elements in each word. |
//! | `%sums`, `%all` | The third tile and the result, as `<8 x float>`. |
//! | `%before`, `%after` | The same two, cut to the [sums that a lane has](sums_per_lane). |

mod amd;
mod fallback;
mod nvidia;

use amd::Instruction;
pub(super) use nvidia::block_loads;
use rockernel_code_object::Target;

use super::define;
use crate::marker::Marker;

/// The rows of a tile, and its columns.
const SIDE: u32 = 16;

/// The length of each array that a lane passes.
const ARRAY_LEN: u32 = 8;

const PARAMETERS: &str =
    "[8 x i32] %left.array, [8 x i32] %right.array, [8 x float] %sums.array, i32 %lane";

/// The type of the factors' elements.
#[derive(Clone, Copy)]
enum Format {
    F16,
    Bf16,
}

/// The products for one arch.
pub(super) fn products(target: Target) -> String {
    product(Marker::MatrixF16, Format::F16, target)
        + &product(Marker::MatrixBf16, Format::Bf16, target)
        + fallback::LOOP_METADATA
}

fn product(marker: Marker, format: Format, target: Target) -> String {
    let body = [
        array_to_vector("left", "i32"),
        array_to_vector("right", "i32"),
        array_to_vector("sums", "float"),
        multiply(format, target),
        return_as_array(),
    ];
    define("[8 x float]", marker.symbol(), PARAMETERS, &body.join("\n"))
}

/// Computes `%all` from `%left`, `%right` and `%sums`.
fn multiply(format: Format, target: Target) -> String {
    let sums = sums_per_lane(target);
    let instruction = match target {
        Target::Nvidia(80..) => return nvidia::multiply(format),
        Target::Nvidia(_) => None,
        Target::Amd(amd) => Instruction::of(amd.arch.family(), format, sums),
    };
    let work = match instruction {
        Some(instruction) => instruction.multiply(),
        None => fallback::multiply(format, target),
    };
    let cut = shuffle_mask(0..sums);
    let pad = shuffle_mask(0..ARRAY_LEN);
    format!(
        "%before = shufflevector <8 x float> %sums, <8 x float> poison, {cut}
         {work}
         %all = shufflevector <{sums} x float> %after, <{sums} x float> zeroinitializer, {pad}"
    )
}

/// How many elements of the result each lane holds.
fn sums_per_lane(target: Target) -> u32 {
    SIDE * SIDE / target.wave_size()
}

/// Turns `%NAME.array` into the vector `%NAME`.
fn array_to_vector(name: &str, element: &str) -> String {
    let mut lines = Vec::new();
    let mut vector = "poison".to_owned();
    for index in 0..ARRAY_LEN {
        lines.push(format!(
            "%{name}.at{index} = extractvalue [8 x {element}] %{name}.array, {index}
             %{name}.to{index} = insertelement <8 x {element}> {vector}, {element} %{name}.at{index}, i32 {index}"
        ));
        vector = format!("%{name}.to{index}");
    }
    lines.push(format!(
        "%{name} = bitcast <8 x {element}> {vector} to <8 x {element}>"
    ));
    lines.join("\n")
}

/// Returns the vector `%all` as an array.
fn return_as_array() -> String {
    let mut lines = Vec::new();
    let mut array = "poison".to_owned();
    for index in 0..ARRAY_LEN {
        lines.push(format!(
            "%all.at{index} = extractelement <8 x float> %all, i32 {index}
             %all.to{index} = insertvalue [8 x float] {array}, float %all.at{index}, {index}"
        ));
        array = format!("%all.to{index}");
    }
    lines.push(format!("ret [8 x float] {array}"));
    lines.join("\n")
}

/// The last operand of a `shufflevector`, with its type.
fn shuffle_mask(indices: impl IntoIterator<Item = u32>) -> String {
    let elements = Vec::from_iter(indices.into_iter().map(|index| format!("i32 {index}")));
    format!("<{} x i32> <{}>", elements.len(), elements.join(", "))
}
