//! Writes non-temporal loads and stores in PTX, since NVIDIA's back end ignores the mark.
//!
//! ```text
//! %x = load i32, ptr addrspace(1) %p, !nontemporal    =>    %x = call i32 asm "ld.global.cs.b32 $0, [$1];"(%p)
//! ```
//!
//! `.cs` marks the data as the first to leave the caches. The back end can neither find the address space of assembly
//! nor merge it into wide accesses, so its passes for both run here first. That is why this comes after the workarounds.
//!
//! An access stays plain if it is known not to be in global memory, or if no single instruction can do it.

use crate::analysis::ranges::launch::argument_offset;
use crate::error::Result;
use crate::llvm::{Builder, Element, MetadataKind, Module, Opcode, Type, Value, address_space};
use crate::optimize::read_only;

pub(crate) fn write(module: &Module<'_>) -> Result<()> {
    for function in module.definitions() {
        if marked_accesses(function).is_empty() {
            continue;
        }
        if function.is_kernel() {
            mark_buffers_global(function);
        }
        module.run_on(function, "infer-address-spaces,load-store-vectorizer")?;
        for access in marked_accesses(function) {
            match access.is(Opcode::Load) {
                true => write_load(module, access),
                false => write_store(module, access),
            };
        }
    }
    Ok(())
}

/// Says that each pointer in a kernel's arguments is into global memory, as the back end does first of all.
fn mark_buffers_global(kernel: Value<'_>) {
    let global_type = kernel.context().pointer_type_in(address_space::GLOBAL);
    for load in kernel.instructions() {
        if argument_offset(load).is_some() && load.ty() == kernel.context().pointer_type() {
            let users = load.users();
            let builder = Builder::after(load);
            let global = builder.cast(Opcode::AddrSpaceCast, load, global_type);
            load.redirect(&users, builder.generic(global));
        }
    }
}

fn marked_accesses(function: Value<'_>) -> Vec<Value<'_>> {
    let mut accesses = function.instructions();
    accesses.retain(|access| {
        access.is_any_of(&[Opcode::Load, Opcode::Store])
            && access.has_metadata(MetadataKind::Nontemporal)
    });
    accesses
}

/// How an instruction moves a value.
struct Form<'ctx> {
    /// The instruction's last part, such as `v4.b32`.
    suffix: &'static str,
    /// The integer, or the vector of words, that has the value's bits.
    bits: Type<'ctx>,
    /// The constraint for each register.
    constraint: &'static str,
}

impl<'ctx> Form<'ctx> {
    /// `None` if the value is not made of whole numbers and floats, or has no width and alignment that PTX has.
    fn of(module: &Module<'ctx>, ty: Type<'ctx>, alignment: u64) -> Option<Self> {
        let context = module.context;
        let item = ty.vector_len().and(ty.item()).unwrap_or(ty);
        let item_bytes = module.size_of(item);
        let is_number = match item.integer_bits() {
            Some(bits) => u64::from(bits) == 8 * item_bytes,
            None => item.element().is_float(),
        };
        let bytes = item_bytes * u64::from(ty.vector_len().unwrap_or(1));
        if !is_number || alignment < bytes {
            return None;
        }
        let (suffix, bits, constraint) = match bytes {
            1 => ("u8", context.integer_type(8), "h"),
            2 => ("b16", context.integer_type(16), "h"),
            4 => ("b32", context.integer_type(32), "r"),
            8 => ("b64", context.integer_type(64), "l"),
            16 => ("v4.b32", context.integer_type(32).vector(4), "r"),
            _ => return None,
        };
        Some(Self {
            suffix,
            bits,
            constraint,
        })
    }
}

/// The state space in an access through this pointer, which is empty for a generic address.
fn state_space(pointer: Value<'_>) -> Option<&'static str> {
    match pointer.element() {
        Element::Pointer(address_space::GLOBAL) => Some(".global"),
        Element::Pointer(address_space::GENERIC) => Some(""),
        _ => None,
    }
}

/// `None` if it changes nothing.
fn write_load<'ctx>(module: &Module<'ctx>, load: Value<'ctx>) -> Option<()> {
    let pointer = load.operand(0);
    let space = state_space(pointer)?;
    let form = Form::of(module, load.ty(), load.alignment())?;
    let path = match read_only::is_marked(load) && !space.is_empty() {
        true => ".nc",
        false => "",
    };
    let name = format!("ld{space}.cs{path}.{}", form.suffix);

    let context = module.context;
    let builder = Builder::before(load);
    let bits = match form.bits.integer_bits() {
        Some(width) => {
            // PTX has no registers of 8 bits.
            let register = context.integer_type(width.max(16));
            let text = format!("{name} $0, [$1];");
            let constraints = format!("={},l", form.constraint);
            let loaded = builder.access_assembly(&text, &constraints, register, &[pointer]);
            builder.resize(loaded, width, false)
        }
        None => {
            let registers = context.struct_type(&[context.integer_type(32); 4]);
            let text = format!("{name} {{$0, $1, $2, $3}}, [$4];");
            let loaded = builder.access_assembly(&text, "=r,=r,=r,=r,l", registers, &[pointer]);
            builder.collect(form.bits.poison(), |at| builder.part(loaded, at))
        }
    };
    load.replace_with(builder.cast(Opcode::BitCast, bits, load.ty()));
    Some(())
}

/// `None` if it changes nothing.
fn write_store<'ctx>(module: &Module<'ctx>, store: Value<'ctx>) -> Option<()> {
    let value = store.operand(0);
    let pointer = store.operand(1);
    let space = state_space(pointer)?;
    let form = Form::of(module, value.ty(), store.alignment())?;
    let name = format!("st{space}.cs.{}", form.suffix);

    let builder = Builder::before(store);
    let bits = builder.cast(Opcode::BitCast, value, form.bits);
    let mut operands = vec![pointer];
    let registers = match form.bits.integer_bits() {
        Some(width) => {
            operands.push(builder.resize(bits, width.max(16), false));
            "$1"
        }
        None => {
            operands.extend((0..4).map(|at| builder.element(bits, at)));
            "{$1, $2, $3, $4}"
        }
    };
    let text = format!("{name} [$0], {registers};");
    let constraints = format!(",{}", form.constraint).repeat(operands.len() - 1);
    let nothing = module.context.void_type();
    builder.access_assembly(&text, &format!("l{constraints}"), nothing, &operands);
    store.erase();
    Some(())
}
