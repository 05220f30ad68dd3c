//! Gives the intrinsics of `arch::intrinsics!` their names and vector types back, for NVIDIA.
//!
//! For that target rustc refuses every foreign call that passes a vector, even in a branch for another arch.
//! So there a `Vector` is an array in two structs, and since rustc checks an intrinsic's signature, each has
//! a prefix to its name:
//!
//! ```text
//! %y = call { { [2 x half] } } @__rockernel_intrinsic.llvm.fabs.v2f16({ { [2 x half] } } %x)
//! ```
//!
//! This pass moves the elements into vectors and back, around the call that was meant:
//!
//! ```text
//! %w = call <2 x half> @llvm.fabs.v2f16(<2 x half> %v)
//! ```
//!
//! Calls of any other function keep their arrays.

use rockernel_device::abi::symbols::INTRINSIC_PREFIX;

use crate::error::Result;
use crate::llvm::{Builder, Module, Type, Value};

/// Runs before any pass that looks for an intrinsic.
pub(crate) fn restore(module: &mut Module<'_>) -> Result<()> {
    let mut has_changed = false;
    for stand_in in module.functions() {
        if let Some(name) = stand_in.name().strip_prefix(INTRINSIC_PREFIX) {
            for call in stand_in.calls() {
                redirect(module, call, name);
            }
            has_changed = true;
        }
    }
    if has_changed {
        // Only while it reads a module does LLVM bring an intrinsic's former name or signature up to date.
        *module = module.parse_another(&module.bitcode())?;
    }
    Ok(())
}

/// Replaces a call of a stand-in with one of the intrinsic `name`.
fn redirect<'ctx>(module: &Module<'ctx>, call: Value<'ctx>, name: &str) {
    let builder = Builder::before(call);
    let mut arguments = Vec::new();
    for argument in call.arguments() {
        arguments.push(convert(&builder, argument, with_vectors(argument.ty())));
    }
    let parameters = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
    let signature = with_vectors(call.ty()).function(&parameters);
    let intrinsic = module.function_or_declare(name, signature);
    let result = builder.call_as(signature, intrinsic, &arguments);
    call.replace_with(convert(&builder, result, call.ty()));
}

/// The array inside the type of a `Vector`, or `None` for any other type.
fn wrapped_array(ty: Type<'_>) -> Option<Type<'_>> {
    let [packed] = ty.fields()[..] else {
        return None;
    };
    let [array] = packed.fields()[..] else {
        return None;
    };
    array.array_len().map(|_| array)
}

/// The type with each `Vector` as LLVM's, also in a struct of several results.
fn with_vectors(ty: Type<'_>) -> Type<'_> {
    if let Some(array) = wrapped_array(ty)
        && let Some((item, len)) = array.item().zip(array.array_len())
    {
        return item.vector(len as u32);
    }
    let fields = Vec::from_iter(ty.fields().into_iter().map(with_vectors));
    match fields.is_empty() {
        true => ty,
        false => ty.context().struct_type(&fields),
    }
}

/// Copies a value, element by element, into one of the type `to`. One of the two types is [`with_vectors`] of the other.
fn convert<'ctx>(builder: &Builder<'ctx>, value: Value<'ctx>, to: Type<'ctx>) -> Value<'ctx> {
    if value.ty() == to {
        value
    } else if let Some(len) = to.vector_len() {
        // A `Vector` becomes a vector.
        let packed = builder.part(value, 0);
        copy_elements(builder, builder.part(packed, 0), to, len)
    } else if let Some((array, len)) = wrapped_array(to).zip(value.vector_len()) {
        // A vector becomes a `Vector`.
        let array = copy_elements(builder, value, array, len);
        let packed = builder.with_part(to.fields()[0].poison(), 0, array);
        builder.with_part(to.poison(), 0, packed)
    } else {
        // Both are structs of several results.
        let mut result = to.poison();
        for (index, ty) in (0..).zip(to.fields()) {
            let field = convert(builder, builder.part(value, index), ty);
            result = builder.with_part(result, index, field);
        }
        result
    }
}

/// Makes a vector of an array, or an array of a vector.
fn copy_elements<'ctx>(
    builder: &Builder<'ctx>,
    from: Value<'ctx>,
    to: Type<'ctx>,
    len: u32,
) -> Value<'ctx> {
    let mut whole = to.poison();
    for index in 0..len {
        whole = builder.with_part(whole, index, builder.part(from, index));
    }
    whole
}
