//! Which values are *divergent*, so that they may differ between the lanes of a wave, and which blocks are
//! *partial*, so that only some of the lanes that started the function may run them.
//!
//! In doubt, a value counts as divergent. Paths that never return are left out, and nothing is known of them.

use std::collections::HashSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::control_dependence::{Cause, ControlDependence};
use crate::llvm::{Opcode, Value};
use crate::marker::{Behaviour, Marker};

/// The families of intrinsics that compute on their operands alone. One that is missing here costs only speed.
const ARITHMETIC: [&str; 14] = [
    "llvm.umin.",
    "llvm.umax.",
    "llvm.smin.",
    "llvm.smax.",
    "llvm.uadd.",
    "llvm.usub.",
    "llvm.umul.",
    "llvm.sadd.",
    "llvm.ssub.",
    "llvm.smul.",
    "llvm.ctpop.",
    "llvm.ctlz.",
    "llvm.cttz.",
    "llvm.expect.",
];

pub(crate) struct Uniformity<'ctx> {
    /// A kernel's argument block.
    arguments: Option<Value<'ctx>>,
    divergent: HashSet<Value<'ctx>>,
    /// For each block, whether it is partial.
    partial: Vec<bool>,
}

impl<'ctx> Uniformity<'ctx> {
    /// Starts with everything uniform, and spreads divergence until nothing changes.
    pub(crate) fn of(
        cfg: &Cfg<'ctx>,
        control: &ControlDependence,
        instructions: &[Value<'ctx>],
        arguments: Option<Value<'ctx>>,
    ) -> Self {
        let mut found = Self {
            arguments,
            divergent: HashSet::new(),
            partial: vec![false; cfg.blocks.len()],
        };
        let mut uniform = Vec::from_iter(instructions.iter().filter_map(|&instruction| {
            let block = cfg.block_of(instruction)?;
            control.returns[block].then_some((instruction, block))
        }));
        loop {
            let has_new_values = found.spread_to_values(cfg, &mut uniform);
            let has_new_blocks = found.spread_to_blocks(cfg, control);
            if !has_new_values && !has_new_blocks {
                return found;
            }
        }
    }

    /// Whether a value may differ between lanes. Of a terminator, whether they may take different edges.
    pub(crate) fn is_divergent(&self, value: Value<'ctx>) -> bool {
        if value.is_instruction() {
            self.divergent.contains(&value)
        } else {
            value.is_parameter() && Some(value) != self.arguments
        }
    }

    pub(crate) fn is_partial(&self, block: usize) -> bool {
        self.partial[block]
    }

    /// Takes the instructions that turn out divergent from `uniform`, where each is listed with its block, and says
    /// whether there were any.
    fn spread_to_values(
        &mut self,
        cfg: &Cfg<'ctx>,
        uniform: &mut Vec<(Value<'ctx>, usize)>,
    ) -> bool {
        let count = uniform.len();
        uniform.retain(|&(instruction, block)| {
            let is_divergent = self.is_source_of_divergence(cfg, instruction, block)
                || self.has_divergent_operand(instruction);
            if is_divergent {
                self.divergent.insert(instruction);
            }
            !is_divergent
        });
        uniform.len() < count
    }

    /// Marks the blocks that depend on an edge which only some lanes take, and says whether any is new.
    fn spread_to_blocks(&mut self, cfg: &Cfg<'ctx>, control: &ControlDependence) -> bool {
        let mut changed = false;
        for (block, causes) in control.causes.iter().enumerate() {
            if !self.partial[block] && causes.iter().any(|&cause| self.is_for_some(cfg, cause)) {
                self.partial[block] = true;
                changed = true;
            }
        }
        changed
    }

    /// Whether a cause may hold for only some of the lanes that started the function.
    fn is_for_some(&self, cfg: &Cfg<'ctx>, cause: Cause) -> bool {
        match cause {
            Cause::Entry => false,
            Cause::Edge { from, .. } => {
                self.partial[from] || self.is_divergent(cfg.blocks[from].terminator)
            }
        }
    }

    fn has_divergent_operand(&self, instruction: Value<'ctx>) -> bool {
        let operands = instruction.operands();
        operands.iter().any(|&operand| self.is_divergent(operand))
    }

    /// Whether an instruction may give lanes different results from the same operands.
    fn is_source_of_divergence(
        &self,
        cfg: &Cfg<'ctx>,
        instruction: Value<'ctx>,
        block: usize,
    ) -> bool {
        match instruction.opcode() {
            // Lanes may come from different blocks, or from different iterations of a loop.
            Some(Opcode::Phi) => {
                let predecessors = &cfg.blocks[block].predecessors;
                predecessors.iter().any(|&from| self.partial[from])
            }
            // Any other memory may be written between one lane's load and another's.
            Some(Opcode::Load) => !self.is_in_arguments(instruction.operand(0)),
            Some(Opcode::Call) => match instruction.called_marker() {
                Some(Marker::WaveActive) => self.partial[block],
                Some(marker) => marker.behaviour() != Behaviour::Uniform,
                None => !instruction.calls_intrinsic(&ARITHMETIC),
            },
            Some(Opcode::Alloca | Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::VAArg) => {
                true
            }
            _ => false,
        }
    }

    /// Whether a pointer is into the argument block or the launch's header, which nothing writes.
    fn is_in_arguments(&self, pointer: Value<'ctx>) -> bool {
        match pointer.opcode() {
            Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => {
                self.is_in_arguments(pointer.operand(0))
            }
            Some(Opcode::Call) => pointer.called_marker() == Some(Marker::Header),
            _ => Some(pointer) == self.arguments,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Uniformity;
    use crate::analysis::cfg::Cfg;
    use crate::analysis::control_dependence::ControlDependence;
    use crate::testing::with_module;

    /// The names of the divergent values in a kernel with this body.
    fn divergent_in(body: &str) -> Vec<String> {
        let ir = format!(
            "declare i32 @__rockernel_local_x()
             declare i32 @__rockernel_group_x()
             declare i64 @__rockernel_wave_active()
             declare i32 @unknown()
             define void @kernel(ptr %arguments) {{ {body} }}"
        );
        let names = with_module(&ir, "gfx1100", |module| {
            let kernel = module.expect_function("kernel")?;
            let cfg = Cfg::of(kernel);
            let control = ControlDependence::of(&cfg);
            let code = kernel.instructions();
            let uniformity = Uniformity::of(&cfg, &control, &code, kernel.first_parameter());
            let divergent = code.iter().filter(|&&value| uniformity.is_divergent(value));
            let names = divergent.map(|value| value.name());
            Ok(names.filter(|name| !name.is_empty()).collect())
        });
        names.expect("the IR is valid")
    }

    #[test]
    fn divergence_comes_from_lanes_memory_and_unknown_calls() {
        let body = "
            %item = call i32 @__rockernel_local_x()
            %group = call i32 @__rockernel_group_x()
            %field = getelementptr i8, ptr %arguments, i64 8
            %buffer = load ptr, ptr %field
            %element = load i32, ptr %buffer
            %result = call i32 @unknown()
            %bounded = call i32 @llvm.umin.i32(i32 %group, i32 7)
            %sum = add i32 %bounded, %item
            ret void";
        assert_eq!(divergent_in(body), ["item", "element", "result", "sum"]);
    }

    /// A branch on a value from `source`, with a phi of constants behind it.
    fn branch_on(source: &str) -> String {
        format!(
            "entry:
               %index = call i32 @{source}()
               %is_first = icmp eq i32 %index, 0
               br i1 %is_first, label %first, label %merge
             first:
               %inside = call i64 @__rockernel_wave_active()
               br label %merge
             merge:
               %chosen = phi i32 [ 1, %first ], [ 2, %entry ]
               %after = call i64 @__rockernel_wave_active()
               ret void"
        )
    }

    #[test]
    fn only_a_divergent_branch_makes_its_phis_divergent() {
        let divergent = divergent_in(&branch_on("__rockernel_local_x"));
        assert_eq!(divergent, ["index", "is_first", "inside", "chosen"]);
        assert!(divergent_in(&branch_on("__rockernel_group_x")).is_empty());
    }

    #[test]
    fn a_counter_is_divergent_if_lanes_leave_its_loop_at_different_times() {
        let body = "
            entry:
              %item = call i32 @__rockernel_local_x()
              br label %header
            header:
              %count = phi i32 [ 0, %entry ], [ %next, %header ]
              %next = add i32 %count, 1
              %again = icmp ult i32 %next, %item
              br i1 %again, label %header, label %end
            end:
              ret void";
        assert_eq!(divergent_in(body), ["item", "count", "next", "again"]);
    }
}
