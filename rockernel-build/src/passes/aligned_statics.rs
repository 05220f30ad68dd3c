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

use inkwell::values::{BasicValueEnum, GlobalValue, PointerValue, StructValue, UnnamedAddress};
use inkwell::{AddressSpace, GlobalVisibility};
use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMOffsetOfElement};
use rockernel_code_object::{LOADER_ALIGN, Placement};

use crate::error::{Error, Result};
use crate::ir::{Builder, Unit, Value, demangle};
use crate::vendor::Vendor;

/// The address space of global memory, for both vendors.
const GLOBAL: u16 = 1;

/// A static that the host will move within its variable.
#[derive(Clone, Copy)]
struct Moved<'ctx> {
    variable: Value<'ctx>,
    bytes: u64,
    align: u64,
}

/// Runs once the statics that no kernel needs are gone.
pub(super) fn place(unit: &Unit<'_>) -> Result<()> {
    let mut globals = Vec::from_iter(unit.module.get_globals());
    globals.retain(|&global| {
        u64::from(global.get_alignment()) > LOADER_ALIGN
            && !global.is_declaration()
            && unit.lds_variable(Value::of(global)).is_none()
    });
    if globals.is_empty() {
        return Ok(());
    }
    let statics = Vec::from_iter(globals.into_iter().filter_map(|global| pad(unit, global)));
    let mut rows = Vec::new();
    for &moved in &statics {
        let dependents = dependents(moved.variable);
        round_up_in_code(unit, moved, &dependents)?;
        for holder in unit.module.get_globals() {
            let mut offsets = Vec::new();
            for initial in Value::of(holder).operands() {
                find_pointers(unit, initial, 0, &dependents, &mut offsets)
                    .ok_or_else(|| unsupported(moved))?;
            }
            for offset in offsets {
                let_the_host_write(holder);
                export(unit, holder, rows.len());
                rows.push(row(unit, moved, Some((holder, offset))));
            }
        }
    }
    for &moved in &statics {
        // SAFETY: a variable of this module.
        export(
            unit,
            unsafe { GlobalValue::new(moved.variable.raw()) },
            rows.len(),
        );
        rows.push(row(unit, moved, None));
    }

    let rows = rows[0].get_type().const_array(&rows);
    let space = Some(AddressSpace::from(GLOBAL));
    let table = unit
        .module
        .add_global(rows.get_type(), space, Placement::TABLE);
    table.set_initializer(&rows);
    table.set_visibility(GlobalVisibility::Protected);
    table.set_alignment(8);
    let_the_host_write(table);
    Ok(())
}

fn unsupported(moved: Moved<'_>) -> Error {
    Error::Kernel(format!(
        "`{}` is aligned to {} bytes, and its address is used in a way that allows at most {LOADER_ALIGN}: \
         lower its alignment, or keep it in a buffer",
        demangle(&moved.variable.name()),
        moved.align
    ))
}

/// Puts a variable in writable memory, and keeps LLVM from assuming that it holds its initial value.
fn let_the_host_write(global: GlobalValue<'_>) {
    global.set_constant(false);
    global.set_externally_initialized(true);
    global.set_unnamed_address(UnnamedAddress::None);
}

/// HIP copies only to and from variables that it has been asked for by name. `row` makes the name unique.
fn export<'ctx>(unit: &Unit<'ctx>, global: GlobalValue<'ctx>, row: usize) {
    let variable = Value::of(global);
    if unit.vendor == Vendor::Amd && !variable.is_exported() {
        variable.set_name(&format!("{}.{row}", Placement::TABLE));
        variable.set_exported(true);
        global.set_visibility(GlobalVisibility::Protected);
    }
}

/// Replaces a definition with one that has room for the static at any address that a loader may choose.
fn pad<'ctx>(unit: &Unit<'ctx>, old: GlobalValue<'ctx>) -> Option<Moved<'ctx>> {
    let initial = old.get_initializer()?;
    let bytes = size(unit, Value::of(initial));
    let align = old.get_alignment().into();
    let spare = Placement::variable_bytes(bytes, align) - bytes;
    let spare = unit.context.i8_type().array_type(spare as u32).const_zero();
    let padded = unit.context.const_struct(&[initial, spare.into()], true);

    let space = old.as_pointer_value().get_type().get_address_space();
    let new = unit.module.add_global(padded.get_type(), Some(space), "");
    new.set_initializer(&padded);
    new.set_linkage(old.get_linkage());
    new.set_visibility(old.get_visibility());
    new.set_alignment(LOADER_ALIGN as u32);
    let_the_host_write(new);

    let variable = Value::of(new);
    let old = Value::of(old);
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

fn size<'ctx>(unit: &Unit<'ctx>, constant: Value<'ctx>) -> u64 {
    // SAFETY: a constant of this module, whose type has a size.
    unsafe {
        let layout = LLVMGetModuleDataLayout(unit.module.as_mut_ptr());
        LLVMABISizeOfType(layout, LLVMTypeOf(constant.raw()))
    }
}

/// A variable, and the constants that are made of its address.
fn dependents(variable: Value<'_>) -> HashSet<Value<'_>> {
    let mut found = HashSet::from([variable]);
    let mut pending = vec![variable];
    while let Some(constant) = pending.pop() {
        let users = constant.users().into_iter();
        pending.extend(
            users.filter(|&user| user.is_constant() && !user.is_global() && found.insert(user)),
        );
    }
    found
}

/// Adds the offset of each of the `dependents` in an initial value that lies at `start`. It fails if one
/// is neither a pointer nor made of them, which no Rust constant can be.
fn find_pointers<'ctx>(
    unit: &Unit<'ctx>,
    constant: Value<'ctx>,
    start: u64,
    dependents: &HashSet<Value<'ctx>>,
    offsets: &mut Vec<u64>,
) -> Option<()> {
    if !dependents.contains(&constant) {
        return Some(());
    }
    // SAFETY: any value has a type.
    let ty = unsafe { LLVMTypeOf(constant.raw()) };
    // SAFETY: a live type.
    let kind = unsafe { LLVMGetTypeKind(ty) };
    if kind == LLVMPointerTypeKind {
        offsets.push(start);
        return Some(());
    }
    for (index, part) in (0..).zip(constant.operands()) {
        let offset = match kind {
            // SAFETY: a struct of this module, and the index of one of its fields.
            LLVMStructTypeKind => unsafe {
                LLVMOffsetOfElement(LLVMGetModuleDataLayout(unit.module.as_mut_ptr()), ty, index)
            },
            LLVMArrayTypeKind | LLVMVectorTypeKind => u64::from(index) * size(unit, part),
            _ => return None,
        };
        find_pointers(unit, part, start + offset, dependents, offsets)?;
    }
    Some(())
}

/// A [`Placement`] for the pointer at an offset in a variable, or else for the static itself.
fn row<'ctx>(
    unit: &Unit<'ctx>,
    moved: Moved<'ctx>,
    pointer: Option<(GlobalValue<'ctx>, u64)>,
) -> StructValue<'ctx> {
    let word = unit.context.i64_type();
    let generic = unit.context.ptr_type(AddressSpace::default());
    let pointer = pointer.map_or(generic.const_null(), |(holder, offset)| {
        let start = as_generic(unit, holder.as_pointer_value());
        // SAFETY: the offset is inside the variable.
        unsafe { start.const_gep(unit.context.i8_type(), &[word.const_int(offset, false)]) }
    });
    // SAFETY: a variable is a pointer.
    let variable = unsafe { PointerValue::new(moved.variable.raw()) };
    let fields: [BasicValueEnum<'ctx>; 4] = [
        as_generic(unit, variable).into(),
        word.const_int(moved.bytes, false).into(),
        word.const_int(moved.align, false).into(),
        pointer.into(),
    ];
    unit.context.const_struct(&fields, false)
}

fn as_generic<'ctx>(unit: &Unit<'ctx>, pointer: PointerValue<'ctx>) -> PointerValue<'ctx> {
    pointer.const_cast(unit.context.ptr_type(AddressSpace::default()))
}

/// Has each instruction that uses one of the `dependents` use the static's aligned address in its place.
fn round_up_in_code<'ctx>(
    unit: &Unit<'ctx>,
    moved: Moved<'ctx>,
    dependents: &HashSet<Value<'ctx>>,
) -> Result<()> {
    for function in unit.functions() {
        let instructions = function.instructions();
        // What is computed at the start of a function serves every block, and the operands of a phi too.
        let Some(&first) = instructions.iter().find(|each| !each.is_stack_slot()) else {
            continue;
        };
        let mut rewriter = Rewriter {
            builder: Builder::before(unit, first),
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
    made: HashMap<Value<'ctx>, Value<'ctx>>,
}

impl<'ctx> Rewriter<'_, 'ctx> {
    /// The value of `constant` once the static has moved, unless it is of a kind that LLVM 22 lacks.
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
            let parts = constant.operands().into_iter();
            let parts: Option<Vec<_>> = parts.map(|part| self.compute(part)).collect();
            self.rebuild(constant, &parts?)?
        };
        self.made.insert(constant, made);
        Some(made)
    }

    /// Does as an expression or an aggregate does, with other operands.
    fn rebuild(&self, constant: Value<'ctx>, operands: &[Value<'ctx>]) -> Option<Value<'ctx>> {
        let builder = self.builder.raw();
        let mut parts = Vec::from_iter(operands.iter().map(|operand| operand.raw()));
        let name = c"".as_ptr();
        // SAFETY: a positioned builder, and the operands have the types of the constant's own.
        unsafe {
            let ty = LLVMTypeOf(constant.raw());
            if !constant.is_constant_expression() {
                let mut whole = LLVMGetPoison(ty);
                for (index, part) in (0..).zip(parts) {
                    whole = if LLVMGetTypeKind(ty) == LLVMVectorTypeKind {
                        let index = self.builder.constant(4, index.into()).raw();
                        LLVMBuildInsertElement(builder, whole, part, index, name)
                    } else {
                        LLVMBuildInsertValue(builder, whole, part, index, name)
                    };
                }
                return Value::from_raw(whole);
            }
            Value::from_raw(match LLVMGetConstOpcode(constant.raw()) {
                LLVMGetElementPtr => {
                    let element = LLVMGetGEPSourceElementType(constant.raw());
                    let (start, indices) = parts.split_first_mut()?;
                    let count = indices.len() as u32;
                    LLVMBuildGEP2(builder, element, *start, indices.as_mut_ptr(), count, name)
                }
                opcode @ (LLVMAdd | LLVMSub | LLVMXor) => {
                    LLVMBuildBinOp(builder, opcode, parts[0], parts[1], name)
                }
                opcode @ (LLVMAddrSpaceCast | LLVMBitCast | LLVMIntToPtr | LLVMPtrToInt
                | LLVMTrunc) => LLVMBuildCast(builder, opcode, parts[0], ty, name),
                _ => return None,
            })
        }
    }
}
