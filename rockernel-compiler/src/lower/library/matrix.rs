//! The bodies of `matrix_f16` and `matrix_bf16`, which add a product of 16×16 tiles to a third, and of
//! NVIDIA's `load_blocks`.
//!
//! The operands have room for the arch that needs most; each arch uses their first elements. The device
//! library's `matrix` module spreads tiles over lanes to match. Calls say `convergent` themselves, since
//! not all of NVIDIA's intrinsics do.

use std::fmt::Write;

use rockernel_code_object::{Family, Target};

use super::define;

const PARAMETERS: &str =
    "[8 x i32] %left.array, [8 x i32] %right.array, [8 x float] %sums.array, i32 %lane";

/// The products for one arch.
pub(super) fn products(target: Target) -> String {
    let product = |name: &str, is_brain: bool| {
        let body = [
            to_vector("left", "i32"),
            to_vector("right", "i32"),
            to_vector("sums", "float"),
            body(target, is_brain),
            return_array("float"),
        ];
        define("[8 x float]", name, PARAMETERS, &body.join("\n"))
    };
    product("matrix_f16", false) + &product("matrix_bf16", true) + NO_UNROLLING
}

/// Turns `%NAME.array` into the vector `%NAME`.
fn to_vector(name: &str, element: &str) -> String {
    let (mut text, mut vector) = (String::new(), "poison".to_owned());
    for index in 0..8 {
        let _ = writeln!(
            text,
            "%{name}.at{index} = extractvalue [8 x {element}] %{name}.array, {index}
             %{name}.to{index} = insertelement <8 x {element}> {vector}, {element} %{name}.at{index}, i32 {index}"
        );
        vector = format!("%{name}.to{index}");
    }
    text + &format!("%{name} = bitcast <8 x {element}> {vector} to <8 x {element}>")
}

/// Returns the vector `%all` as an array.
fn return_array(element: &str) -> String {
    let (mut text, mut array) = (String::new(), "poison".to_owned());
    for index in 0..8 {
        let _ = writeln!(
            text,
            "%all.at{index} = extractelement <8 x {element}> %all, i32 {index}
             %all.to{index} = insertvalue [8 x {element}] {array}, {element} %all.at{index}, {index}"
        );
        array = format!("%all.to{index}");
    }
    text + &format!("ret [8 x {element}] {array}")
}

/// Computes `%all` from `%left`, `%right` and `%sums`.
fn body(target: Target, is_brain: bool) -> String {
    let sums = 256 / target.wave_size();
    let family = match target {
        Target::Nvidia(80..) => return mma(is_brain),
        Target::Nvidia(_) => None,
        Target::Amd(target) => Some(target.arch.family()),
    };
    let (element, name) = [("half", "f16"), ("i16", "bf16")][usize::from(is_brain)];
    // Multiplies a range of each lane's words.
    let step = |intrinsic: &str, words: std::ops::Range<u32>, from: &str, to: &str| {
        let (count, picked) = (words.len(), indices(words));
        let ty = format!("<{} x {element}>", 2 * count);
        let operand = |side: &str| {
            format!(
                "%{to}.{side}.words = shufflevector <8 x i32> %{side}, <8 x i32> poison, {picked}
                 %{to}.{side} = bitcast <{count} x i32> %{to}.{side}.words to {ty}\n"
            )
        };
        let modifiers = match intrinsic.starts_with("mfma") {
            true => ", i32 0, i32 0, i32 0",
            false => "",
        };
        format!(
            "{}{}%{to} = call <{sums} x float> @llvm.amdgcn.{intrinsic}({ty} %{to}.left, {ty} \
             %{to}.right, <{sums} x float> %{from}{modifiers})\n",
            operand("left"),
            operand("right")
        )
    };
    let only = |intrinsic: &str, words: u32| step(intrinsic, 0..words, "before", "after");
    let work = match family {
        Some(Family::Rdna3) => only(&format!("wmma.f32.16x16x16.{name}"), 8),
        Some(Family::Rdna4) => only(&format!("wmma.f32.16x16x16.{name}"), sums / 2),
        Some(Family::Cdna1) if is_brain => {
            let half_depth = "mfma.f32.16x16x8bf16";
            step(half_depth, 0..1, "before", "midway") + &step(half_depth, 1..2, "midway", "after")
        }
        Some(Family::Cdna1 | Family::Cdna2 | Family::Cdna3 | Family::Cdna4) => match is_brain {
            true => only("mfma.f32.16x16x16bf16.1k", 2),
            false => only("mfma.f32.16x16x16f16", 2),
        },
        Some(Family::Gcn3 | Family::Gcn5 | Family::Rdna1 | Family::Rdna2) | None => {
            plain(target, is_brain)
        }
    };
    format!(
        "%before = shufflevector <8 x float> %sums, <8 x float> poison, {}
         {work}
         %all = shufflevector <{sums} x float> %after, <{sums} x float> zeroinitializer, {}",
        indices(0..sums),
        indices(0..8)
    )
}

/// A constant vector, with its type.
fn indices(all: impl IntoIterator<Item = u32>) -> String {
    let all = Vec::from_iter(all.into_iter().map(|index| format!("i32 {index}")));
    format!("<{} x i32> <{}>", all.len(), all.join(", "))
}

/// Two products of 16×16 by 16×8.
fn mma(is_brain: bool) -> String {
    let (word, name) = [("<2 x half>", "f32.f32"), ("i32", "bf16")][usize::from(is_brain)];
    let four = "{float, float, float, float}";
    let mut text = String::new();
    for (side, index) in ["left", "right"]
        .iter()
        .flat_map(|side| (0..4).map(move |index| (side, index)))
    {
        let _ = writeln!(
            text,
            "%{side}.bits{index} = extractelement <8 x i32> %{side}, i32 {index}
             %{side}{index} = bitcast i32 %{side}.bits{index} to {word}"
        );
    }
    let mut all = "poison".to_owned();
    for half in 0..2 {
        let mut operands = Vec::from_iter((0..4).map(|index| format!("{word} %left{index}")));
        operands.extend((0..2).map(|index| format!("{word} %right{}", 2 * half + index)));
        for index in 4 * half..4 * half + 4 {
            let _ = writeln!(
                text,
                "%sum{index} = extractelement <8 x float> %sums, i32 {index}"
            );
            operands.push(format!("float %sum{index}"));
        }
        let _ = writeln!(
            text,
            "%half{half} = call {four} @llvm.nvvm.mma.m16n8k16.row.col.{name}({}) convergent",
            operands.join(", ")
        );
        for index in 4 * half..4 * half + 4 {
            let _ = writeln!(
                text,
                "%new{index} = extractvalue {four} %half{half}, {}
                 %all{index} = insertelement <8 x float> {all}, float %new{index}, i32 {index}",
                index % 4
            );
            all = format!("%all{index}");
        }
    }
    text + &format!("%all = bitcast <8 x float> {all} to <8 x float>")
}

/// Each lane has a whole column of the right tile, and fetches the left tile's rows one by one from its
/// group of 16 lanes. The sums rotate through their registers, so that this can stay a short loop.
fn plain(target: Target, is_brain: bool) -> String {
    let (groups, sums) = (target.wave_size() / 16, 256 / target.wave_size());
    let (ty, element) = (
        format!("<{sums} x float>"),
        ["half", "bfloat"][usize::from(is_brain)],
    );
    let widen = |words: &str, name: &str| {
        format!(
            "%{name}.narrow = bitcast <8 x i32> {words} to <16 x {element}>
             %{name} = fpext <16 x {element}> %{name}.narrow to <16 x float>\n"
        )
    };
    let mut text = widen("%right", "column");
    let _ = writeln!(
        text,
        "%group = lshr i32 %lane, 4
         %first = mul i32 %group, 17
         br label %start
         start:
         br label %again
         again:
         %done = phi i32 [0, %start], [%next, %again]
         %held = phi {ty} [%before, %start], [%after, %again]
         %from = add i32 %first, %done
         %address = shl i32 %from, 2
         %sum0 = extractelement {ty} %held, i32 0"
    );
    let mut row = "poison".to_owned();
    for word in 0..8 {
        let shuffle = match target {
            Target::Amd(_) => format!("amdgcn.ds.bpermute(i32 %address, i32 %mine{word})"),
            Target::Nvidia(_) => {
                format!("nvvm.shfl.sync.idx.i32(i32 -1, i32 %mine{word}, i32 %from, i32 31)")
            }
        };
        let _ = writeln!(
            text,
            "%mine{word} = extractelement <8 x i32> %left, i32 {word}
             %theirs{word} = call i32 @llvm.{shuffle}
             %row{word} = insertelement <8 x i32> {row}, i32 %theirs{word}, i32 {word}"
        );
        row = format!("%row{word}");
    }
    text += &widen(&row, "row");
    for depth in 0..16 {
        let _ = writeln!(
            text,
            "%a{depth} = extractelement <16 x float> %row, i32 {depth}
             %b{depth} = extractelement <16 x float> %column, i32 {depth}
             %sum{} = call float @llvm.fmuladd.f32(float %a{depth}, float %b{depth}, float %sum{depth})",
            depth + 1
        );
    }
    text + &format!(
        r#"%updated = insertelement {ty} %held, float %sum16, i32 0
           %after = shufflevector {ty} %updated, {ty} poison, {}
           %next = add i32 %done, {groups}
           %more = icmp ult i32 %next, 16
           br i1 %more, label %again, label %end, !llvm.loop !0
           end:"#,
        indices((1..sums).chain([0]))
    )
}

/// What the loop in [`plain`] refers to.
const NO_UNROLLING: &str = r#"!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}"#;

/// `ldmatrix`, from sm_75. What it reads may be racing, so it is frozen.
pub(super) fn block_loads() -> String {
    let load = |name: &str, form: &str| {
        let four = "{i32, i32, i32, i32}";
        let mut body = format!(
            "%shared = addrspacecast ptr %row to ptr addrspace(3)
             %blocks = call {four} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.{form}.b16(ptr addrspace(3) %shared) convergent\n"
        );
        let mut all = "zeroinitializer".to_owned();
        for block in 0..4 {
            let _ = writeln!(
                body,
                "%word{block} = extractvalue {four} %blocks, {block}
                 %frozen{block} = freeze i32 %word{block}
                 %all{block} = insertvalue [8 x i32] {all}, i32 %frozen{block}, {block}"
            );
            all = format!("%all{block}");
        }
        define(
            "[8 x i32]",
            name,
            "ptr %row",
            &format!("{body}ret [8 x i32] {all}"),
        )
    };
    load("load_blocks", "x4") + &load("load_blocks_transposed", "x4.trans")
}
