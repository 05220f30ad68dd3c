//! Aligns the statics and constants that ask for more than a loader gives.
//!
//! Each gets a variable with room to spare, in which the code rounds the address up:
//!
//! ```text
//! @TABLE = constant [1024 x i8] c"..", align 1024
//! %word = load i32, ptr @TABLE
//! ```
//!
//! becomes
//!
//! ```text
//! @TABLE = externally_initialized global <{ [1024 x i8], [768 x i8] }> <{ c"..", zeroinitializer }>, align 256
//! %shift = and i64 sub (i64 0, i64 ptrtoint (ptr @TABLE to i64)), 1023
//! %start = getelementptr i8, ptr @TABLE, i64 %shift
//! %word = load i32, ptr %start
//! ```
//!
//! A table of [`Placement`]s has the host move the initial value there as it loads the image, and adjust the
//! pointers to it in other statics. LDS is left alone, since no loader places it.

use std::collections::{HashMap, HashSet};

use rockernel_code_object::{LOADER_ALIGN, Placement};

use crate::analysis::reach::demangle;
use crate::error::{Error, Result};
use crate::llvm::{Builder, Module, Opcode, Value, address_space};
use crate::vendor::Vendor;

/// A static that the host will move within its variable.
#[derive(Clone, Copy)]
struct Moved<'ctx> {
    variable: Value<'ctx>,
    bytes: u64,
    align: u64,
}

/// A pointer to a moved static, in the initial value of a variable.
#[derive(Clone, Copy)]
struct Pointer<'ctx> {
    holder: Value<'ctx>,
    offset: u64,
}

/// Runs once the statics that no kernel needs are gone.
pub(crate) fn place(module: &Module<'_>) -> Result<()> {
    let mut statics = Vec::new();
    for variable in module.variables() {
        if variable.alignment() > LOADER_ALIGN && module.lds_variable(variable).is_none() {
            statics.extend(pad(module, variable));
        }
    }
    if statics.is_empty() {
        return Ok(());
    }

    // The pointers' rows come first, since a pointer may lie in a static that is itself about to move.
    let mut rows = Vec::new();
    for &moved in &statics {
        let dependents = dependents(moved.variable);
        round_up_in_code(module, moved, &dependents)?;
        for pointer in pointers(module, &dependents).ok_or_else(|| unsupported(moved))? {
            pointer.holder.let_the_host_write();
            export(module, pointer.holder, rows.len());
            rows.push(row(moved, Some(pointer)));
        }
    }
    for &moved in &statics {
        export(module, moved.variable, rows.len());
        rows.push(row(moved, None));
    }
    add_table(module, &rows);
    Ok(())
}

/// There must be at least one row.
fn add_table<'ctx>(module: &Module<'ctx>, rows: &[Value<'ctx>]) {
    let contents = rows[0].ty().array_constant(rows);
    let table = module.add_variable(Placement::TABLE, contents, address_space::GLOBAL);
    table.set_protected();
    table.set_alignment(8);
    table.let_the_host_write();
}

fn unsupported(moved: Moved<'_>) -> Error {
    Error::Kernel(format!(
        "`{}` is aligned to {} bytes, and its address is used in a way that allows at most {LOADER_ALIGN}: \
         lower its alignment, or keep it in a buffer",
        demangle(&moved.variable.name()),
        moved.align
    ))
}

/// HIP copies only to and from variables that it has been asked for by name. `row` makes the name unique.
fn export<'ctx>(module: &Module<'ctx>, variable: Value<'ctx>, row: usize) {
    if module.vendor == Vendor::Amd && !variable.is_exported() {
        variable.set_name(&format!("{}.{row}", Placement::TABLE));
        variable.set_exported(true);
        variable.set_protected();
    }
}

/// Replaces a definition with one that has room for the static at any address that a loader may choose.
/// A declaration is left alone.
fn pad<'ctx>(module: &Module<'ctx>, old: Value<'ctx>) -> Option<Moved<'ctx>> {
    let initial = old.initializer()?;
    let bytes = module.size_of(initial.ty());
    let align = old.alignment();
    let spare = Placement::variable_bytes(bytes, align) - bytes;
    let spare = module.context.integer_type(8).array(spare).zero();
    let padded = module.context.struct_constant(&[initial, spare], true);

    let variable = module.add_variable("", padded, old.ty().address_space()?);
    variable.link_like(old);
    variable.set_alignment(LOADER_ALIGN);
    variable.let_the_host_write();

    let name = old.name();
    old.replace_with(variable);
    old.erase();
    variable.set_name(&name);
    Some(Moved {
        variable,
        bytes,
        align,
    })
}

/// A variable, and the constants that are made of its address.
fn dependents(variable: Value<'_>) -> HashSet<Value<'_>> {
    let mut found = HashSet::from([variable]);
    let mut pending = vec![variable];
    while let Some(constant) = pending.pop() {
        for user in constant.users() {
            if user.is_constant() && !user.is_global() && found.insert(user) {
                pending.push(user);
            }
        }
    }
    found
}

/// Each place where a variable starts out with one of the `dependents`. It fails as [`find_pointers`] does.
fn pointers<'ctx>(
    module: &Module<'ctx>,
    dependents: &HashSet<Value<'ctx>>,
) -> Option<Vec<Pointer<'ctx>>> {
    let mut pointers = Vec::new();
    for holder in module.variables() {
        let Some(initial) = holder.initializer() else {
            continue;
        };
        let mut offsets = Vec::new();
        find_pointers(module, initial, 0, dependents, &mut offsets)?;
        pointers.extend(offsets.into_iter().map(|offset| Pointer { holder, offset }));
    }
    Some(pointers)
}

/// Adds the offset of each of the `dependents` in an initial value that lies at `start`. It fails if one
/// is neither a pointer nor made of them, which no Rust constant can be.
fn find_pointers<'ctx>(
    module: &Module<'ctx>,
    constant: Value<'ctx>,
    start: u64,
    dependents: &HashSet<Value<'ctx>>,
    offsets: &mut Vec<u64>,
) -> Option<()> {
    if !dependents.contains(&constant) {
        return Some(());
    }
    let ty = constant.ty();
    if ty.address_space().is_some() {
        offsets.push(start);
        return Some(());
    }
    for (index, part) in constant.operands().into_iter().enumerate() {
        let offset = match ty.is_struct() {
            true => module.offset_of(ty, index),
            false => index as u64 * module.size_of(ty.item()?),
        };
        find_pointers(module, part, start + offset, dependents, offsets)?;
    }
    Some(())
}

/// A [`Placement`] for a pointer to the static, or else for the static itself.
fn row<'ctx>(moved: Moved<'ctx>, pointer: Option<Pointer<'ctx>>) -> Value<'ctx> {
    let context = moved.variable.context();
    let word = context.integer_type(64);
    let pointer = match pointer {
        Some(Pointer { holder, offset }) => holder.constant_generic().constant_offset(offset),
        None => context.pointer_type().zero(),
    };
    let fields = [
        moved.variable.constant_generic(),
        word.constant(moved.bytes),
        word.constant(moved.align),
        pointer,
    ];
    context.struct_constant(&fields, false)
}

/// Has each instruction that uses one of the `dependents` use the static's aligned address in its place.
fn round_up_in_code<'ctx>(
    module: &Module<'ctx>,
    moved: Moved<'ctx>,
    dependents: &HashSet<Value<'ctx>>,
) -> Result<()> {
    for function in module.functions() {
        let instructions = function.instructions();
        // What is computed at the start of a function serves every block, and the operands of a phi too.
        let Some(&first) = instructions.iter().find(|each| !each.is_stack_slot()) else {
            continue;
        };
        let mut rewriter = Rewriter {
            builder: Builder::before(first),
            moved,
            dependents,
            made: HashMap::new(),
        };
        for instruction in instructions {
            for (index, operand) in instruction.operands().into_iter().enumerate() {
                if dependents.contains(&operand) {
                    let computed = rewriter.compute(operand);
                    instruction.set_operand(index, computed.ok_or_else(|| unsupported(moved))?);
                }
            }
        }
    }
    Ok(())
}

/// Turns the constants that hold a static's address into instructions of one function.
struct Rewriter<'a, 'ctx> {
    builder: Builder<'ctx>,
    moved: Moved<'ctx>,
    dependents: &'a HashSet<Value<'ctx>>,
    /// What has been computed for each constant.
    made: HashMap<Value<'ctx>, Value<'ctx>>,
}

impl<'ctx> Rewriter<'_, 'ctx> {
    /// The value of `constant` once the static has moved, unless it is of a kind that LLVM never makes.
    fn compute(&mut self, constant: Value<'ctx>) -> Option<Value<'ctx>> {
        if !self.dependents.contains(&constant) {
            return Some(constant);
        }
        if let Some(&made) = self.made.get(&constant) {
            return Some(made);
        }
        let made = if constant == self.moved.variable {
            self.builder.round_up(constant, self.moved.align)
        } else {
            let mut operands = Vec::new();
            for operand in constant.operands() {
                operands.push(self.compute(operand)?);
            }
            self.rebuild(constant, &operands)?
        };
        self.made.insert(constant, made);
        Some(made)
    }

    /// Writes the instructions that compute a constant expression or an aggregate, from other operands.
    fn rebuild(&self, constant: Value<'ctx>, operands: &[Value<'ctx>]) -> Option<Value<'ctx>> {
        let builder = &self.builder;
        let Some(opcode) = constant.operator() else {
            let mut whole = constant.ty().poison();
            for (index, &part) in (0..).zip(operands) {
                whole = builder.with_part(whole, index, part);
            }
            return Some(whole);
        };
        match *operands {
            [start, ref indices @ ..] if opcode == Opcode::GetElementPtr => {
                Some(builder.index(constant.source_element_type(), start, indices))
            }
            [a, b] if opcode.is_binary() => Some(builder.binary(opcode, a, b)),
            [value] if opcode.is_cast() => Some(builder.cast(opcode, value, constant.ty())),
            _ => None,
        }
    }
}
