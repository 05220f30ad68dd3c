//! The product of two tiles on an arch without matrix cores.
//!
//! Each lane has a whole column of the right tile. In each iteration of a loop it fetches one row of the left tile from
//! a lane in its group of 16, and adds the dot product to its first sum. The sums then rotate through their registers,
//! so that the loop needs no variable index and can stay rolled.

use rockernel_code_object::Target;

use super::{ARRAY_LEN, Format, SIDE, shuffle_mask, sums_per_lane};

/// The node `!0`, which keeps the loop from being unrolled.
pub(super) const LOOP_METADATA: &str = r#"!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}"#;

/// Computes `%after` from `%left`, `%right` and `%before`.
pub(super) fn multiply(format: Format, target: Target) -> String {
    let groups = target.wave_size() / SIDE;
    let sums = sums_per_lane(target);
    let ty = format!("<{sums} x float>");
    let column = widen(format, "%right", "column");
    let row = fetch_row(format, target);
    let dot_product = dot_product();
    let rotate = shuffle_mask((1..sums).chain([0]));
    // The groups take turns at the rows, so group G starts with row G, which its lane 16 × G + G holds.
    format!(
        "{column}
         %group = lshr i32 %lane, 4
         %first = mul i32 %group, 17
         br label %start

         start:
         br label %again

         again:
         %done = phi i32 [0, %start], [%next, %again]
         %held = phi {ty} [%before, %start], [%after, %again]
         %from = add i32 %first, %done
         %address = shl i32 %from, 2
         %sum0 = extractelement {ty} %held, i32 0
         {row}
         {dot_product}
         %updated = insertelement {ty} %held, float %sum{SIDE}, i32 0
         %after = shufflevector {ty} %updated, {ty} poison, {rotate}
         %next = add i32 %done, {groups}
         %more = icmp ult i32 %next, {SIDE}
         br i1 %more, label %again, label %end, !llvm.loop !0

         end:"
    )
}

/// Computes `%row` from the `%left` of lane `%from`. AMD names that lane by `%address`, in bytes.
fn fetch_row(format: Format, target: Target) -> String {
    let mut lines = Vec::new();
    let mut row = "poison".to_owned();
    for word in 0..ARRAY_LEN {
        let shuffle = match target {
            Target::Amd(_) => format!("@llvm.amdgcn.ds.bpermute(i32 %address, i32 %mine{word})"),
            Target::Nvidia(_) => {
                format!("@llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %mine{word}, i32 %from, i32 31)")
            }
        };
        lines.push(format!(
            "%mine{word} = extractelement <8 x i32> %left, i32 {word}
             %theirs{word} = call i32 {shuffle}
             %row{word} = insertelement <8 x i32> {row}, i32 %theirs{word}, i32 {word}"
        ));
        row = format!("%row{word}");
    }
    lines.push(widen(format, &row, "row"));
    lines.join("\n")
}

/// Computes `%sum16` from `%sum0`, `%row` and `%column`.
fn dot_product() -> String {
    let mut lines = Vec::new();
    for index in 0..SIDE {
        let next = index + 1;
        lines.push(format!(
            "%a{index} = extractelement <16 x float> %row, i32 {index}
             %b{index} = extractelement <16 x float> %column, i32 {index}
             %sum{next} = call float @llvm.fmuladd.f32(float %a{index}, float %b{index}, float %sum{index})"
        ));
    }
    lines.join("\n")
}

/// Turns the value `words` into 16 floats, named `name`.
fn widen(format: Format, words: &str, name: &str) -> String {
    let element = match format {
        Format::F16 => "half",
        Format::Bf16 => "bfloat",
    };
    format!(
        "%{name}.narrow = bitcast <8 x i32> {words} to <16 x {element}>
         %{name} = fpext <16 x {element}> %{name}.narrow to <16 x float>"
    )
}
