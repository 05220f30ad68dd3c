//! Makes dual-issue pairs of the multiply-adds that LLVM has left single on RDNA 3.
//!
//! LLVM pairs two operations only if their registers happen to suit in the order that it has, and the
//! [workaround for stale registers](crate::workarounds::Workaround::VopdParity) splits more. A multiply-add's sources can
//! be exchanged, and in a matrix product most have a partner nearby:
//!
//! ```text
//! v_fmac_f32_e32 v0, v4, v9    →    v_dual_fmac_f32 v0, v4, v9 :: v_dual_fmac_f32 v1, v11, v6
//! v_fmac_f32_e32 v2, v5, v9         v_fmac_f32_e32 v2, v5, v9
//! v_fmac_f32_e32 v1, v6, v11
//! ```
//!
//! This edits the assembly, since it needs the registers. An operation moves up past other multiply-adds only.

/// How many vector instructions must follow anything but a multiply-add, a wait or a load from LDS before one may move.
///
/// LLVM keeps up to five between the two ends of a hazard, such as a reciprocal and its use. A pair shortens that
/// distance. No hazard starts at a multiply-add.
const SETTLED: usize = 8;

/// How far an operation may move up, in instructions. The search takes time in proportion.
const REACH: usize = 16;

/// `sum += factors[0] * factors[1]`, as numbers of vector registers.
#[derive(Clone, Copy)]
struct MultiplyAdd {
    sum: u32,
    factors: [u32; 2],
}

impl MultiplyAdd {
    fn parse(operands: &str) -> Option<Self> {
        let number = |operand: &str| operand.trim().strip_prefix('v')?.parse().ok();
        let numbers: Vec<u32> = operands.split(',').map(number).collect::<Option<_>>()?;
        let [sum, first, second] = numbers[..] else {
            return None;
        };
        let factors = [first, second];
        Some(Self { sum, factors })
    }

    fn is_independent_of(self, other: Self) -> bool {
        self.sum != other.sum
            && !self.factors.contains(&other.sum)
            && !other.factors.contains(&self.sum)
    }

    /// `other` in a form that can share an instruction with this: each operand's register has the other parity.
    fn partner(self, other: Self) -> Option<Self> {
        let [first, second] = other.factors;
        let differ = |left: u32, right: u32| left % 2 != right % 2;
        let suits = |factors: &[u32; 2]| {
            differ(self.factors[0], factors[0]) && differ(self.factors[1], factors[1])
        };
        let factors = [[first, second], [second, first]].into_iter().find(suits)?;
        differ(self.sum, other.sum).then_some(Self { factors, ..other })
    }

    fn half(self) -> String {
        let [first, second] = self.factors;
        format!("v_dual_fmac_f32 v{}, v{first}, v{second}", self.sum)
    }
}

/// The one or two multiply-adds that an instruction consists of.
fn multiply_adds(code: &str) -> Option<Vec<MultiplyAdd>> {
    if let Some(operands) = code.strip_prefix("v_fmac_f32") {
        let operands = operands.strip_prefix("_e32").unwrap_or(operands);
        return Some(vec![MultiplyAdd::parse(operands)?]);
    }
    let half = |half: &str| MultiplyAdd::parse(half.trim().strip_prefix("v_dual_fmac_f32 ")?);
    code.split("::").map(half).collect()
}

/// An instruction among consecutive multiply-adds.
struct Member {
    /// Its index in the lines that are written.
    line: usize,
    operations: Vec<MultiplyAdd>,
}

/// Pairs what it can in a module's assembly.
pub(crate) fn pair(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut run: Vec<Member> = Vec::new();
    let mut settled = 0;
    for line in text.split_inclusive('\n') {
        let code = line.split(';').next().unwrap_or_default().trim();
        if let Some(operations) = multiply_adds(code) {
            if let [single] = operations[..]
                && let Some((member, partner)) = find_partner(&mut run, single)
            {
                let earlier = &mut lines[member.line];
                let comment = &earlier[earlier.find([';', '\n']).unwrap_or(earlier.len())..];
                let (x, y) = (member.operations[0].half(), partner.half());
                *earlier = format!("\t{x} :: {y}{comment}");
                member.operations.push(partner);
                continue;
            }
            if settled >= SETTLED {
                let line = lines.len();
                run.push(Member { line, operations });
            }
            settled += 1;
        } else if !is_annotation(code) {
            run.clear();
            let is_harmless = ["s_waitcnt ", "s_delay_alu ", "ds_load_"];
            if !is_harmless.iter().any(|name| code.starts_with(name)) {
                settled = 0;
            }
        }
        lines.push(line.to_owned());
    }
    lines.concat()
}

/// Whether a line is only there for a listing or a line table. The code is the same with and without those.
fn is_annotation(code: &str) -> bool {
    code.is_empty() || code.starts_with(".loc") || code.starts_with(".Ltmp")
}

/// The nearest single instruction that `operation` can move up to and join, and the form in which it does.
fn find_partner(run: &mut [Member], operation: MultiplyAdd) -> Option<(&mut Member, MultiplyAdd)> {
    let can_pass = |member: &&mut Member| {
        let mut others = member.operations.iter();
        others.all(|&other| operation.is_independent_of(other))
    };
    let mut reachable = run.iter_mut().rev().take(REACH).take_while(can_pass);
    reachable.find_map(|member| {
        let [single] = member.operations[..] else {
            return None;
        };
        Some((member, single.partner(operation)?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILLER: &str = "v_fmac_f32_e32 v20, v22, v24\n";

    /// What becomes of instructions that follow enough other multiply-adds.
    fn paired(lines: &[&str]) -> Vec<String> {
        let text = FILLER.repeat(SETTLED) + &lines.join("\n");
        let paired = pair(&text);
        let lines = paired.lines().skip(SETTLED);
        lines.map(|line| line.trim().to_owned()).collect()
    }

    #[test]
    fn an_operation_moves_up_to_a_partner_and_exchanges_its_factors() {
        assert_eq!(
            paired(&[
                "v_fmac_f32_e32 v0, v4, v9",
                "v_fmac_f32_e32 v2, v5, v9",
                ".loc 1 2 3",
                "v_fmac_f32_e32 v1, v6, v11",
            ]),
            [
                "v_dual_fmac_f32 v0, v4, v9 :: v_dual_fmac_f32 v1, v11, v6",
                "v_fmac_f32_e32 v2, v5, v9",
                ".loc 1 2 3",
            ]
        );
    }

    #[test]
    fn an_operation_passes_nothing_that_it_depends_on() {
        for between in [
            "v_fmac_f32_e32 v6, v5, v9",
            "v_fmac_f32_e32 v2, v1, v9",
            "v_dual_fmac_f32 v2, v5, v9 :: v_dual_fmac_f32 v1, v8, v10",
            "s_waitcnt lgkmcnt(0)",
            ".LBB0_1:",
        ] {
            let lines = [
                "v_fmac_f32_e32 v0, v4, v9",
                between,
                "v_fmac_f32_e32 v1, v6, v11",
            ];
            assert_eq!(paired(&lines), lines);
        }
    }

    #[test]
    fn registers_of_one_parity_stay_apart() {
        for second in [
            "v_fmac_f32_e32 v2, v6, v11",
            "v_fmac_f32_e32 v1, v6, v10",
            "v_fmac_f32_e32 v1, s6, v11",
        ] {
            let lines = ["v_fmac_f32_e32 v0, v4, v9", second];
            assert_eq!(paired(&lines), lines);
        }
    }

    #[test]
    fn nothing_moves_soon_after_another_instruction() {
        let lines = [
            "v_rcp_f32_e32 v30, v31",
            "v_fmac_f32_e32 v0, v4, v9",
            "v_fmac_f32_e32 v1, v6, v11",
        ];
        assert_eq!(paired(&lines), lines);
    }
}
