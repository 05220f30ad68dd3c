//! The one function of an AMD part that reports its failed checks.
//!
//! It is jumped to and not called. A call would cost every kernel a stack pointer, and would keep its values out of the
//! registers that the callee uses. This function never returns, so it may overwrite any of them.
//!
//! The jump is assembly that takes its inputs wherever they are, so it displaces nothing. It leaves one failed lane
//! active, and that lane's arguments in the lanes of `v0`. The back end does not know of the jump, so each function
//! that has one [reserves](Report::reserve_registers) the registers that the report uses, and [`verify`] makes sure
//! that it uses no others.

use rockernel_code_object::Target;
use rockernel_device::services::wire::PANIC_VALUES;

use crate::analysis::expr::Expr;
use crate::error::{Error, Result};
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::lower::generated_lines::{FIRST_NODE, location, prelude, subprogram};
use crate::lower::stack::frames;
use crate::marker::Routine;

const SYMBOL: &str = "__rockernel_report_check";

// The lane of `v0` at which each argument's words start.
const HEADER: usize = 0;
const TABLE: usize = 2;
const VALUES: usize = 4;
const OFFSET: usize = VALUES + 2 * PANIC_VALUES;
const ORIGIN: usize = OFFSET + 1;
const WORKGROUP: usize = ORIGIN + 1;
const WORDS: usize = WORKGROUP + 3;

/// How many vector registers the report may use.
const VECTOR_REGISTERS: u64 = 12;

/// How many scalar registers it may use. A function need not save the last of them for its caller.
const SCALAR_REGISTERS: u64 = 48;

/// What the report may use of each resource that the back end counts.
const LIMITS: [(&str, u64); 4] = [
    ("num_vgpr", VECTOR_REGISTERS),
    ("num_agpr", 0),
    ("numbered_sgpr", SCALAR_REGISTERS),
    ("private_seg_size", 0),
];

const AXES: [&str; 3] = ["x", "y", "z"];

pub(super) struct Report<'ctx> {
    function: Value<'ctx>,
    target: Target,
}

impl<'ctx> Report<'ctx> {
    /// Writes the function, which is the routine for panics with a site, with its arguments taken from the registers.
    pub(super) fn add_to(module: &Module<'ctx>, target: Target) -> Result<Self> {
        module.link(definition().as_bytes())?;
        module.run("always-inline")?;
        let function = module.expect_function(SYMBOL)?;
        function.set_exported(false);

        // No calling convention has passed the workgroup's position.
        let instructions = function.instructions();
        let words = instructions[0];
        for instruction in instructions {
            for (index, axis) in AXES.iter().enumerate() {
                if instruction.calls_intrinsic(&[&format!("llvm.amdgcn.workgroup.id.{axis}")]) {
                    let word = Builder::before(instruction).part(words, (WORKGROUP + index) as u32);
                    instruction.replace_with(word);
                    break;
                }
            }
        }
        Ok(Self { function, target })
    }

    /// Makes the report's registers count among a function's own. At its start that displaces next to nothing.
    pub(super) fn reserve_registers(function: Value<'ctx>) {
        let mut instructions = function.entry_block().instructions().into_iter();
        let first = instructions.find(|instruction| !instruction.is_stack_slot());
        let clobbers = format!(
            "~{{v{}}},~{{s{}}},~{{vcc}}",
            VECTOR_REGISTERS - 1,
            SCALAR_REGISTERS - 1
        );
        Builder::before(first.expect("a block has a terminator")).reserve(&clobbers);
    }

    /// Writes the jump for the first of `lanes`, a mask that is not empty. `arguments` are those of the routine.
    pub(super) fn write_jump(
        &self,
        builder: &Builder<'ctx>,
        lanes: Value<'ctx>,
        arguments: &[Value<'ctx>],
    ) {
        let zero_is_poison = builder.context.truth(false);
        let lane = builder.intrinsic("llvm.cttz", Some(lanes), &[lanes, zero_is_poison]);
        let lane = builder.resize(lane, 32, false);
        // The back end may keep a uniform value in a vector register, even for an input that asks for a scalar one. So
        // each input is read from a lane.
        let lane = builder.intrinsic("llvm.amdgcn.readfirstlane", Some(lane), &[lane]);

        let (exec, bits) = match self.target.wave_size() {
            32 => ("exec_lo", 32),
            _ => ("exec", 64),
        };
        // A load or a matrix instruction may still be writing `v0`. No counter waits for the second, which takes under
        // 128 cycles.
        let mut text = format!(
            "s_waitcnt 0
             s_sleep 3
             s_mov_b{bits} {exec}, -1
             v_mov_b32 v0, 0
             s_lshl_b{bits} {exec}, 1, $1\n"
        );
        let mut inputs = vec![("i".to_owned(), self.function), ("s".to_owned(), lane)];
        // This part follows the last use of an input, and so may overwrite them.
        let mut constants = String::new();
        for (index, word) in words(builder, arguments) {
            match word.integer() {
                Some(0) => {}
                Some(number) => {
                    constants +=
                        &format!("s_mov_b32 s0, {number}\nv_writelane_b32 v0, s0, {index}\n")
                }
                None => {
                    text += &format!("v_writelane_b32 v0, ${}, {index}\n", inputs.len());
                    let word = builder.intrinsic("llvm.amdgcn.readlane", Some(word), &[word, lane]);
                    inputs.push(("s".to_owned(), word));
                }
            }
        }
        if let Some(table) = symbol_of(arguments[2]) {
            constants += &address_into(0, inputs.len());
            constants += &format!(
                "v_writelane_b32 v0, s0, {TABLE}\nv_writelane_b32 v0, s1, {}\n",
                TABLE + 1
            );
            inputs.push(("i".to_owned(), table));
        }
        text += &constants;
        text += &address_into(2, 0);
        builder.assembly_with(&(text + "s_setpc_b64 s[2:3]"), &inputs);
    }
}

/// The variable that a pointer is the start of. The back end would compute its address long before the jump.
fn symbol_of(pointer: Value<'_>) -> Option<Value<'_>> {
    let inner = match pointer.operator() {
        Some(Opcode::AddrSpaceCast) => pointer.operand(0),
        _ => pointer,
    };
    inner.is_variable().then_some(inner)
}

/// The assembly that puts the address of an input's symbol in a pair of scalar registers.
fn address_into(low: usize, input: usize) -> String {
    let high = low + 1;
    format!(
        "s_getpc_b64 s[{low}:{high}]
         s_add_u32 s{low}, s{low}, ${{{input}:c}}@rel32@lo+4
         s_addc_u32 s{high}, s{high}, ${{{input}:c}}@rel32@hi+12\n"
    )
}

/// Each word that the report takes, with its lane. It leaves out a table that is a symbol, and the values that the
/// message has no hole for.
fn words<'ctx>(builder: &Builder<'ctx>, arguments: &[Value<'ctx>]) -> Vec<(usize, Value<'ctx>)> {
    let &[header, origin, table, offset, ref values @ ..] = arguments else {
        unreachable!("the routine has these parameters");
    };
    let mut pairs = vec![(HEADER, builder.address_of(header))];
    if symbol_of(table).is_none() {
        pairs.push((TABLE, builder.address_of(table)));
    }
    for (index, &value) in values.iter().enumerate() {
        if !value.is_undefined() {
            pairs.push((VALUES + 2 * index, value));
        }
    }

    let mut words = vec![(OFFSET, offset), (ORIGIN, origin)];
    for (place, pair) in pairs {
        words.push((place, builder.resize(pair, 32, false)));
        if !matches!(pair.expr(), Expr::Extend(inner) if inner.bits() <= Some(32)) {
            let high = builder.binary(Opcode::LShr, pair, pair.with_value(32));
            words.push((place + 1, builder.resize(high, 32, false)));
        }
    }
    for (index, axis) in AXES.iter().enumerate() {
        let position = builder.intrinsic(&format!("llvm.amdgcn.workgroup.id.{axis}"), None, &[]);
        words.push((WORKGROUP + index, position));
    }
    words
}

fn definition() -> String {
    let routine = Routine::PanicSite.symbol();
    let all = format!("{{{}}}", ["i32"; WORDS].join(", "));
    let reads =
        String::from_iter((0..WORDS).map(|lane| format!("v_readlane_b32 ${lane}, v0, {lane}\n")));
    let outputs = "=s,".repeat(WORDS);
    // The back end does not see which instruction has written a register, so the wait that some need is here.
    let mut body =
        format!("%words = call {all} asm sideeffect \"{reads}s_nop 4\", \"{outputs}~{{v0}}\"()\n");
    for lane in 0..OFFSET + 2 {
        body += &format!("%word{lane} = extractvalue {all} %words, {lane}\n");
    }
    for low in (0..OFFSET).step_by(2) {
        let high = low + 1;
        body += &format!(
            "%low{low} = insertelement <2 x i32> poison, i32 %word{low}, i32 0
             %both{low} = insertelement <2 x i32> %low{low}, i32 %word{high}, i32 1
             %pair{low} = bitcast <2 x i32> %both{low} to i64\n"
        );
    }
    for place in [HEADER, TABLE] {
        body += &format!(
            "%constant{place} = inttoptr i64 %pair{place} to ptr addrspace(4)
             %pointer{place} = addrspacecast ptr addrspace(4) %constant{place} to ptr\n"
        );
    }
    let values = String::from_iter(
        (VALUES..OFFSET)
            .step_by(2)
            .map(|place| format!(", i64 %pair{place}")),
    );
    let types = ", i64".repeat(PANIC_VALUES);
    // The checker tells a panic by the lines of the routine.
    let (prelude, subprogram) = (prelude(), subprogram(SYMBOL, FIRST_NODE));
    let location = location(FIRST_NODE);
    format!(
        r#"{prelude}
           declare void @{routine}(ptr, i32, ptr, i32{types})
           define void @{SYMBOL}() cold convergent noreturn nounwind "amdgpu-agpr-alloc"="0" !dbg !{FIRST_NODE} {{
             {body}
             call void @{routine}(ptr %pointer{HEADER}, i32 %word{ORIGIN}, ptr %pointer{TABLE}, i32 %word{OFFSET}{values}) alwaysinline, {location}
             unreachable
           }}
           {subprogram}"#
    )
}

/// Has the object file tell what [`verify`] needs.
pub(crate) fn ask(module: &Module<'_>) {
    if let Some(function) = module.function(SYMBOL) {
        // The stack is asked for of every function.
        for (resource, _) in &LIMITS[..3] {
            frames::ask_for(module, function, resource);
        }
    }
}

/// Makes sure that the report in `code` uses only what was reserved for it.
pub(crate) fn verify(module: &Module<'_>, code: &[u8]) -> Result<()> {
    let Some(function) = module.function(SYMBOL) else {
        return Ok(());
    };
    let resources = frames::Resources::read(code)?;
    for (resource, limit) in LIMITS {
        let used = resources.get(function, resource)?;
        if used > limit {
            let problem = format!("its `{resource}` is {used}, and may be {limit}");
            return Err(Error::internal("generating the report of failed checks")(
                problem,
            ));
        }
    }
    Ok(())
}
