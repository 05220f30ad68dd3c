//! Random C++ expressions, built for each GPU and for the host, must give the same bits.
//!
//! `ROCKERNEL_FUZZ_SEEDS=100..200` runs other and more programs.

use std::fmt::Write;
use std::process::Command;

use rockernel_emulator::Arch;
use test_harness::{Outcome, Test, tests, tools};

use crate::arguments;
use crate::rig::{Random, Rig};

pub fn tests() -> Vec<Test> {
    tests![random_expressions_agree_with_the_host]
}

const KERNELS: usize = 24;
const PER_KERNEL: usize = 5;
/// Work-items, and the bytes that they have in each row of input or output.
const ITEMS: usize = 128;
const ROW: usize = 32 * ITEMS;
const ROWS_PER_TYPE: usize = 3;

const TYPES: [(&str, usize); 11] = [
    ("u8", 1),
    ("i8", 1),
    ("u16", 2),
    ("i16", 2),
    ("u32", 4),
    ("i32", 4),
    ("u64", 8),
    ("i64", 8),
    ("f16", 2),
    ("f32", 4),
    ("f64", 8),
];
/// The functions of `expressions.h`, each with its number of operands.
const COMMON: &str =
    "add2 add2 add2 sub2 sub2 mul2 mul2 mul2 quotient2 negate1 magnitude1 least2 most2 clamp1";
const CONTROL: &str = "call2 loop2 small_table3 large_table3";
const INTEGER: &str = "rem2 shl2 shl2 shr2 shr2 funnel3 field3 both2 either2 differ2 invert1 blend3 add_sat2 \
                       sub_sat2 ones1 reverse1 leading1 trailing1 low241 swap_bytes1 mul_high2";
const FLOAT: &str = "fused3 fused3 root1 down1 up1 chop1 even1 nearest1 with_sign2 maximum2 scale2 split1 classify1";

/// An index into [`TYPES`], and a number of elements.
#[derive(Clone, Copy)]
struct Type(usize, usize);

impl Type {
    fn name(self) -> String {
        format!("Vec<{},{}>", TYPES[self.0].0, self.1)
    }

    fn is_float(self) -> bool {
        TYPES[self.0].0.starts_with('f')
    }

    fn bytes(self) -> usize {
        TYPES[self.0].1 * self.1
    }
}

fn choose<T: Copy>(random: &mut Random, options: &[T]) -> T {
    options[random.below(options.len())]
}

fn any_type(random: &mut Random) -> Type {
    Type(
        random.below(TYPES.len()),
        choose(random, &[1, 1, 1, 2, 2, 4]),
    )
}

/// If `uniform`, all work-items read the same inputs, which brings in the scalar unit.
fn expression(random: &mut Random, ty: Type, depth: usize, uniform: bool) -> String {
    let name = ty.name();
    if depth == 0 {
        let row = ROW * (ty.0 * ROWS_PER_TYPE + random.below(ROWS_PER_TYPE));
        return match random.below(10) {
            0 if ty.is_float() => format!(
                "all<{name}>({})",
                choose(random, &[0.5, 1.0, -2.0, 4.0, 0.0, 3.25, 1e3])
            ),
            0 | 1 if !ty.is_float() => format!(
                "all<{name}>({})",
                choose(random, &[1, 7, 8, 16, -1, -16, 64, 255, 0xffff, -1000])
            ),
            1 | 2 => format!("load<{name}>(in + {row}, {})", random.below(ITEMS)),
            _ if uniform => format!("load<{name}>(in + {row}, {})", random.below(ITEMS)),
            _ => format!("load<{name}>(in + {row}, i)"),
        };
    }
    let operand = |random: &mut Random, ty| {
        let depth = choose(random, &[depth - 1, depth - 1, 0]);
        expression(random, ty, depth, uniform)
    };
    let other = any_type(random);
    match random.below(16) {
        0..3 => format!("cast<{name}>({})", operand(random, Type(other.0, ty.1))),
        3 => format!(
            "shuffle<{name}>({}, {})",
            operand(random, Type(ty.0, other.1)),
            random.below(4)
        ),
        4 | 5 if other.bytes() == ty.bytes() && !ty.is_float() => {
            format!("bits<{name}>({})", operand(random, other))
        }
        6 => {
            let [a, b] = [(); 2].map(|()| operand(random, Type(other.0, ty.1)));
            let test = choose(random, &["<", "<=", "==", "!=", ">", ">="]);
            format!(
                "pick({a} {test} {b}, {}, {})",
                operand(random, ty),
                operand(random, ty)
            )
        }
        kind => {
            let own = if ty.is_float() { FLOAT } else { INTEGER };
            let list = if kind == 7 && random.below(2) == 0 {
                CONTROL
            } else {
                choose(random, &[COMMON, own])
            };
            let function = choose(random, &list.split_whitespace().collect::<Vec<_>>());
            let (function, count) = function.split_at(function.len() - 1);
            let operands: Vec<_> = (0..count.parse().unwrap_or(0))
                .map(|_| operand(random, ty))
                .collect();
            format!("{function}({})", operands.join(", "))
        }
    }
}

/// A value that is often at an edge of its type. It is never a signalling NaN.
fn value(random: &mut Random, (name, bytes): (&str, usize)) -> u64 {
    let (width, noise) = (8 * bytes as u32, random.bits());
    let top = 1 << (width - 1);
    if !name.starts_with('f') {
        let short = noise >> (64 - 1 - random.below(width as usize));
        return choose(
            random,
            &[
                0,
                1,
                !0,
                top,
                top - 1,
                noise,
                noise,
                noise,
                short,
                short,
                short.wrapping_neg(),
            ],
        );
    }
    let fraction_bits = [10, 23, 52][bytes / 4];
    let (all_ones, quiet) = ((top >> fraction_bits) - 1, 1u64 << (fraction_bits - 1));
    let (any, near) = (
        random.bits() % all_ones,
        all_ones / 2 + random.below(14) as u64 - 4,
    );
    let exponent = choose(
        random,
        &[
            0,
            1,
            all_ones - 1,
            all_ones,
            any,
            any,
            any,
            near,
            near,
            near,
            near,
            near,
        ],
    );
    let fraction =
        choose(random, &[0, quiet, 2 * quiet - 1, noise, noise, noise]) & (2 * quiet - 1);
    let fraction = if exponent == all_ones && fraction != 0 {
        quiet
    } else {
        fraction
    };
    noise & top | exponent << fraction_bits | fraction
}

fn run_on_host(functions: &str, input: &[u8]) -> Outcome<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    let (size, calls) = (
        KERNELS * PER_KERNEL * ROW,
        (0..KERNELS).map(|k| format!("body{k}(in, out, i);")),
    );
    let main = format!(
        "#include <stdio.h>\nalignas(32) char in[{}], out[{size}];\n\
         int main() {{ if (!fread(in, sizeof in, 1, stdin)) return 1;\n\
         for (u32 i = 0; i < {ITEMS}; i++) {{ {} }}\n return !fwrite(out, sizeof out, 1, stdout); }}",
        input.len(),
        calls.collect::<String>()
    );
    std::fs::write(path("main.cpp"), format!("{functions}{main}"))?;
    std::fs::write(path("input"), input)?;
    let flags = [
        "-O0",
        "-w",
        "-std=c++17",
        "-ffp-contract=off",
        "-fexcess-precision=16",
        "-lm",
        "-o",
    ];
    tools::output(
        tools::llvm("clang")?
            .arg(path("main.cpp"))
            .args(flags)
            .arg(path("main")),
    )?;
    Ok(Command::new(path("main"))
        .stdin(std::fs::File::open(path("input"))?)
        .output()?
        .stdout)
}

fn check(seed: u64) -> Outcome<Vec<String>> {
    let random = &mut Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1);
    let mut input = Vec::new();
    for ty in TYPES {
        for _ in 0..ROWS_PER_TYPE * ROW / ty.1 {
            input.extend(&value(random, ty).to_le_bytes()[..ty.1]);
        }
    }
    let (mut functions, mut kernels) = (include_str!("expressions.h").to_owned(), String::new());
    let mut expressions = Vec::new();
    for k in 0..KERNELS {
        let parameters = "const char *__restrict in, char *__restrict out";
        writeln!(
            functions,
            "DEVICE inline void body{k}({parameters}, u32 i) {{"
        )?;
        for _ in 0..PER_KERNEL {
            let (ty, depth, uniform) =
                (any_type(random), 1 + random.below(3), random.below(4) == 0);
            let text = expression(random, ty, depth, uniform);
            writeln!(
                functions,
                "store(out + {}, i, {text});",
                ROW * expressions.len()
            )?;
            expressions.push((ty, text));
        }
        writeln!(functions, "}}")?;
        let body = format!("body{k}(in, out, __builtin_amdgcn_workitem_id_x());");
        writeln!(
            kernels,
            "extern \"C\" __attribute__((global)) void k{k}({parameters}) {{ {body} }}"
        )?;
    }
    let expected = run_on_host(&functions, &input)?;
    assert_eq!(
        expected.len(),
        ROW * expressions.len(),
        "the host program failed"
    );

    let mut differences = Vec::new();
    let feature = ["-Xclang", "-target-feature", "-Xclang"];
    let builds = [
        (Arch::Gfx1100, [&feature[..], &["+real-true16"]].concat()),
        (
            Arch::Gfx1100,
            [&feature[..], &["-real-true16", "-mwavefrontsize64"]].concat(),
        ),
        (Arch::Gfx942, vec![]),
    ];
    for (arch, flags) in builds {
        let flags = [&flags[..], &["-w", "-ffp-contract=off"]].concat();
        let rig = Rig::build(&format!("{functions}{kernels}"), arch, &flags)?;
        let (input, output) = (rig.upload(&input)?, rig.zeros::<u8>(expected.len())?);
        for k in 0..KERNELS {
            if let Err(error) = rig.run(
                &format!("k{k}"),
                [1, 1],
                [ITEMS as u32, 1],
                &arguments![input, output],
            ) {
                differences.push(format!("seed {seed}, {arch} {flags:?}: {error}"));
            }
        }
        let actual = rig.download::<u8>(output)?;
        for (((ty, text), actual), expected) in expressions
            .iter()
            .zip(actual.chunks(ROW))
            .zip(expected.chunks(ROW))
        {
            let mut items = actual
                .chunks(ty.bytes())
                .zip(expected.chunks(ty.bytes()))
                .enumerate();
            if let Some((item, (actual, expected))) =
                items.find(|(_, (actual, expected))| actual != expected)
            {
                differences.push(format!(
                    "seed {seed}, {arch} {flags:?}: {text}: item {item} is \
                    {actual:02x?}, not {expected:02x?}"
                ));
            }
        }
    }
    Ok(differences)
}

fn random_expressions_agree_with_the_host() -> Outcome {
    let seeds = std::env::var("ROCKERNEL_FUZZ_SEEDS").unwrap_or("0..1".into());
    let (first, end) = seeds
        .split_once("..")
        .ok_or("seeds are written as FIRST..END")?;
    let mut failures = 0;
    for seed in first.parse()?..end.parse()? {
        let differences = check(seed).or_else(|error| {
            if seeds == "0..1" {
                Err(error)
            } else {
                Ok(vec![format!("seed {seed}: {error}")])
            }
        })?;
        differences
            .iter()
            .for_each(|difference| eprintln!("{difference}"));
        failures += differences.len();
    }
    assert_eq!(failures, 0);
    Ok(())
}
