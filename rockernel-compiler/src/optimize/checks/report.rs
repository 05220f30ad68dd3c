//! The one function of an AMD part that reports its failed checks.
//!
//! It is jumped to and not called. A call would cost every kernel a stack pointer, and would keep its values out of the
//! registers that the callee uses. This function never returns, so it may overwrite any of them.
//!
//! The jump leaves one failed lane active, and passes that lane's arguments in fixed scalar registers. The back end does
//! not know of the jump, so each function that has one [reserves](Report::reserve_registers) the registers that the
//! report uses, and [`verify`] makes sure that it uses no others.

use rockernel_code_object::Target;
use rockernel_device::services::wire::PANIC_VALUES;

use crate::error::{Error, Result};
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::lower::stack::frames;
use crate::marker::Routine;

const SYMBOL: &str = "__rockernel_report_check";

/// The arguments' words are in the scalar registers from this one on. Those before it may hold a kernel's own inputs.
const FIRST_REGISTER: usize = 12;

// Where each argument starts among those words.
const HEADER: usize = 0;
const SITE: usize = 2;
const VALUES: usize = 4;
const ORIGIN: usize = VALUES + 2 * PANIC_VALUES;
const WORKGROUP: usize = ORIGIN + 1;
const WORDS: usize = WORKGROUP + 3;

/// How many vector registers the report may use.
const VECTOR_REGISTERS: u64 = 12;

/// How many scalar registers it may use. The next two hold a function's return address.
const SCALAR_REGISTERS: u64 = 30;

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
        let clobbers = format!("~{{v{}}},~{{s{}}},~{{vcc}}", VECTOR_REGISTERS - 1, SCALAR_REGISTERS - 1);
        Builder::before(first.expect("a block has a terminator")).reserve(&clobbers);
    }

    /// Writes the jump for the first of `lanes`, a mask that is not empty. `arguments` are those of the routine.
    pub(super) fn write_jump(
        &self,
        builder: &Builder<'ctx>,
        lanes: Value<'ctx>,
        arguments: &[Value<'ctx>],
    ) {
        let is_never_zero = builder.context.truth(true);
        let lane = builder.intrinsic("llvm.cttz", Some(lanes), &[lanes, is_never_zero]);
        let lane = builder.resize(lane, 32, false);

        let mut inputs = vec![("s".to_owned(), self.function), ("s".to_owned(), lane)];
        for (index, mut word) in words(builder, arguments) {
            if !word.is_integer() {
                word = builder.intrinsic("llvm.amdgcn.readlane", Some(word), &[word, lane]);
            }
            inputs.push((format!("{{s{}}}", FIRST_REGISTER + index), word));
        }
        let only_that_lane = match self.target.wave_size() {
            32 => "s_lshl_b32 exec_lo, 1, $1",
            _ => "s_lshl_b64 exec, 1, $1",
        };
        // A matrix instruction may still be writing its result, and no counter waits for that. It takes under 128 cycles.
        let text = format!("s_sleep 3\n{only_that_lane}\ns_setpc_b64 $0");
        builder.assembly_with(&text, &inputs);
    }
}

/// Each word that the report takes, with its place. It leaves out the values that the message has no hole for.
fn words<'ctx>(builder: &Builder<'ctx>, arguments: &[Value<'ctx>]) -> Vec<(usize, Value<'ctx>)> {
    let &[header, origin, table, offset, ref values @ ..] = arguments else {
        unreachable!("the routine has these parameters");
    };
    let offset = builder.resize(offset, 64, false);
    let site = builder.index(builder.context.integer_type(32), table, &[offset]);
    let mut pairs = vec![(HEADER, builder.address_of(header)), (SITE, builder.address_of(site))];
    for (index, &value) in values.iter().enumerate() {
        if !value.is_undefined() {
            pairs.push((VALUES + 2 * index, value));
        }
    }

    let mut words = vec![(ORIGIN, origin)];
    for (place, pair) in pairs {
        let high = builder.binary(Opcode::LShr, pair, pair.with_value(32));
        words.push((place, builder.resize(pair, 32, false)));
        words.push((place + 1, builder.resize(high, 32, false)));
    }
    for (index, axis) in AXES.iter().enumerate() {
        let position = builder.intrinsic(&format!("llvm.amdgcn.workgroup.id.{axis}"), None, &[]);
        words.push((WORKGROUP + index, position));
    }
    words
}

fn definition() -> String {
    let routine = Routine::PanicSite.symbol();
    let last = FIRST_REGISTER + WORDS - 1;
    let pairs = WORDS / 2;
    let header = HEADER / 2;
    let site = SITE / 2;
    let mut values = String::new();
    let mut arguments = String::new();
    for index in 0..PANIC_VALUES {
        let place = VALUES / 2 + index;
        values += &format!("%value{index} = extractelement <{pairs} x i64> %pairs, i32 {place}\n");
        arguments += &format!(", i64 %value{index}");
    }
    let types = ", i64".repeat(PANIC_VALUES);
    format!(
        r#"declare void @{routine}(ptr, i32, ptr, i32{types})
           define void @{SYMBOL}() cold convergent noreturn nounwind "amdgpu-agpr-alloc"="0" {{
             %words = call <{WORDS} x i32> asm sideeffect "", "={{s[{FIRST_REGISTER}:{last}]}}"()
             %pairs = bitcast <{WORDS} x i32> %words to <{pairs} x i64>
             %header.address = extractelement <{pairs} x i64> %pairs, i32 {header}
             %header.constant = inttoptr i64 %header.address to ptr addrspace(4)
             %header = addrspacecast ptr addrspace(4) %header.constant to ptr
             %site.address = extractelement <{pairs} x i64> %pairs, i32 {site}
             %site.constant = inttoptr i64 %site.address to ptr addrspace(4)
             %site = addrspacecast ptr addrspace(4) %site.constant to ptr
             %origin = extractelement <{WORDS} x i32> %words, i32 {ORIGIN}
             {values}
             call void @{routine}(ptr %header, i32 %origin, ptr %site, i32 0{arguments}) alwaysinline
             unreachable
           }}"#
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
            return Err(Error::internal("generating the report of failed checks")(problem));
        }
    }
    Ok(())
}
