//! Refuses what a kernel cannot be.
//!
//! These checks go by spelling, for the sake of good messages. None of them carries soundness: a type
//! alias gets past them, and then meets the trait bounds and assertions of the expansion.

use syn::visit::Visit;
use syn::{Lifetime, PathSegment, ReturnType, Signature, Type, TypeImplTrait};

use super::parse::{Kernel, Parameter};
use crate::errors::Errors;
use crate::limits;

/// As `rockernel_device::abi::MAX_PARAMS`.
const MAX_PARAMS: usize = 16;

pub(super) fn kernel(kernel: &Kernel) -> syn::Result<()> {
    let mut errors = Errors::default();
    let signature = &kernel.function.sig;
    qualifiers(signature, &mut errors);
    instances(kernel, &mut errors);
    for parameter @ Parameter { ty, .. } in &kernel.parameters {
        ParameterType(&mut errors).visit_type(ty);
        if let Some(message) = common_mistake(kernel, parameter) {
            errors.add(ty, message);
        }
    }
    if let Some(extra) = kernel
        .parameters
        .iter()
        .filter(|parameter| !parameter.shared)
        .nth(MAX_PARAMS)
    {
        let message = format!(
            "the host can pass a kernel at most {MAX_PARAMS} arguments: group values in a struct with `#[derive(Bits)]`"
        );
        errors.add(&extra.ty, message);
    }
    errors.finish()?;
    kernel
        .options
        .workgroup_size
        .iter()
        .try_for_each(|size| limits::literal_workgroup(size).map(drop))
}

/// What to say about a parameter type that people try first.
fn common_mistake(kernel: &Kernel, parameter: &Parameter) -> Option<&'static str> {
    let is_lds = |last: &PathSegment| {
        (last.ident == "Shared" || last.ident == "SharedSlice") && !last.arguments.is_none()
    };
    match &parameter.ty {
        _ if parameter.shared => None,
        Type::Ptr(_) if !kernel.is_unsafe() => Some(
            "only an `unsafe fn` kernel can take a raw pointer: take `&[T]`, `Disjoint<T>` or \
             `Scatter<T>`, or add `unsafe`",
        ),
        Type::Reference(reference) if reference.mutability.is_some() => Some(
            "every work-item would get this same `&mut`: take `Disjoint<T>` to give each its own \
             elements, `Scatter<T>` to write at any index, or `&[Atomic<T>]`",
        ),
        Type::Path(ty) if ty.path.segments.last().is_some_and(is_lds) => {
            Some("the host passes nothing for shared memory: put `#[shared]` before this parameter")
        }
        _ => None,
    }
}

fn qualifiers(signature: &Signature, errors: &mut Errors) {
    if let Some(token) = &signature.constness {
        errors.add(token, "a kernel cannot be `const`");
    }
    if let Some(token) = &signature.asyncness {
        errors.add(token, "a kernel cannot be `async`: its launch already is");
    }
    if let Some(abi) = &signature.abi {
        errors.add(
            abi,
            "drop `extern`: `#[kernel]` chooses the calling convention",
        );
    }
    if let ReturnType::Type(_, ty) = &signature.output {
        errors.add(
            ty,
            "a kernel returns nothing: write results to a `Disjoint<T>` or `Scatter<T>` parameter",
        );
    }
    for lifetime in signature.generics.lifetimes() {
        errors.add(
            lifetime,
            "a kernel has no lifetime parameters: leave its lifetimes out",
        );
    }
}

fn instances(kernel: &Kernel, errors: &mut Errors) {
    let (generics, instances) = (&kernel.function.sig.generics, &kernel.options.instances);
    let wanted = generics.params.len() - generics.lifetimes().count();
    if wanted > 0 && instances.is_empty() {
        errors.add(
            generics,
            "a generic kernel lists the instances to build: \
            `#[kernel(instances(f32, f64))]`, or `instances(<f32, 4>, <f64, 2>)` for several \
            parameters",
        );
    }
    for instance in instances
        .iter()
        .filter(|instance| instance.0.len() != wanted)
    {
        let given = instance.0.len();
        errors.add(
            &instance.0,
            format!("the kernel has {wanted} generic parameters, and this instance gives {given}"),
        );
    }
}

struct ParameterType<'a>(&'a mut Errors);

impl Visit<'_> for ParameterType<'_> {
    fn visit_lifetime(&mut self, lifetime: &Lifetime) {
        if lifetime.ident == "static" {
            self.0.add(
                lifetime,
                "a parameter lives only as long as the launch: drop `'static`",
            );
        }
    }

    fn visit_type_impl_trait(&mut self, ty: &TypeImplTrait) {
        self.0.add(
            ty,
            "a kernel cannot take `impl Trait`: name a generic parameter and list its `instances`",
        );
    }
}
