//! Writes a kernel's handle for the host, and its entry and record for the GPU build.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{AttrStyle, Attribute, Expr, GenericParam, Ident, Signature, Visibility};

use super::parse::{Instance, Kernel};
use crate::limits;
use crate::module::{on_gpu, qualified, record};

pub(super) fn kernel(kernel: &Kernel) -> syn::Result<TokenStream> {
    let workgroup = workgroup_type(kernel)?;
    let (handle, listing) = (handle(kernel, &workgroup), listing(kernel));
    let (body, entry, records) = (body(kernel), entry(kernel), records(kernel, &workgroup));
    Ok(quote! {
        #handle
        #listing
        #[allow(deprecated)]
        const _: () = {
            #body
            #entry
            #records
        };
    })
}

fn abi() -> TokenStream {
    quote!(::rockernel::__private::abi)
}

/// Whether an attribute speaks to the kernel's users, and so belongs on the handle.
fn is_for_users(attribute: &Attribute) -> bool {
    ["doc", "deprecated"]
        .iter()
        .any(|name| attribute.path().is_ident(name))
}

/// Lints about a kernel's name, docs or use fire on its handle, so that gets each `allow` too.
fn handle_attributes(kernel: &Kernel) -> Vec<Attribute> {
    let mut attributes = kernel.function.attrs.clone();
    attributes.retain(|attribute| is_for_users(attribute) || attribute.path().is_ident("allow"));
    for attribute in &mut attributes {
        attribute.style = AttrStyle::Outer;
    }
    attributes
}

/// The kernel's generic parameters, as arguments.
fn own_arguments(signature: &Signature) -> Vec<&Ident> {
    let names = signature
        .generics
        .params
        .iter()
        .filter_map(|parameter| match parameter {
            GenericParam::Type(ty) => Some(&ty.ident),
            GenericParam::Const(constant) => Some(&constant.ident),
            GenericParam::Lifetime(_) => None,
        });
    names.collect()
}

/// The tuple of the parameters that the host passes.
fn passed(kernel: &Kernel) -> TokenStream {
    let types = kernel
        .parameters
        .iter()
        .filter(|parameter| !parameter.shared)
        .map(|parameter| &parameter.ty);
    // An error about one of them then points at the parameters, and lints still see a macro's code.
    let place = Span::call_site().located_at(kernel.function.sig.paren_token.span.join());
    quote_spanned!(place=> (#(#types,)*))
}

fn workgroup_type(kernel: &Kernel) -> syn::Result<TokenStream> {
    let Some(size) = &kernel.options.workgroup_size else {
        return Ok(quote!(::rockernel::AnySize));
    };
    let generics = own_arguments(&kernel.function.sig);
    let mut axes = [quote!(1), quote!(1), quote!(1)];
    for (axis, expr) in axes.iter_mut().zip(limits::axes(size)?) {
        *axis = match limits::bare(expr) {
            Expr::Path(path) if generics.iter().any(|name| path.path.is_ident(*name)) => {
                quote!(#path)
            }
            _ => quote!({ (#expr) as usize }),
        };
    }
    Ok(quote!(::rockernel::FixedSize<#(#axes),*>))
}

/// The name of the kernel, or of one instance, in the bundle.
fn bundle_name(kernel: &Kernel, instance: Option<&Instance>) -> TokenStream {
    let name = kernel.function.sig.ident.unraw();
    qualified(&match instance {
        None => name.to_string(),
        Some(Instance(arguments)) => {
            let text = arguments
                .iter()
                .map(|argument| argument.to_token_stream().to_string());
            let compact: Vec<String> = text.map(|text| text.split_whitespace().collect()).collect();
            format!("{name}<{}>", compact.join(", "))
        }
    })
}

/// An expression for the host's `&'static Entry`.
fn host_entry(kernel: &Kernel, instance: Option<&Instance>) -> TokenStream {
    let name = bundle_name(kernel, instance);
    quote!({
        static ENTRY: ::rockernel::__private::Entry =
            ::rockernel::__private::Entry::new(&crate::__ROCKERNEL_MODULE, #name);
        &ENTRY
    })
}

/// The type that stands for a generic kernel in bounds: `BlockSumInstance` for `block_sum`.
fn instance_type(name: &Ident) -> Ident {
    let words = name.unraw().to_string();
    let capitalised = words.split('_').flat_map(|word| {
        let mut letters = word.chars();
        letters
            .next()
            .into_iter()
            .flat_map(char::to_uppercase)
            .chain(letters)
    });
    // A digit may follow them, and cannot start a name.
    let underscores = words.chars().take_while(|&letter| letter == '_');
    let name: String = underscores.chain(capitalised).collect();
    format_ident!("{name}Instance")
}

/// The function that returns the typed handle. On the GPU it is empty, so that `use` still finds it.
fn handle(kernel: &Kernel, workgroup: &TokenStream) -> TokenStream {
    let (vis, signature) = (&kernel.function.vis, &kernel.function.sig);
    let (name, arguments) = (&signature.ident, own_arguments(signature));
    let attributes = handle_attributes(kernel);
    let ty = if kernel.is_unsafe() {
        quote!(::rockernel::UnsafeKernel)
    } else {
        quote!(::rockernel::Kernel)
    };
    let mut generics = signature.generics.clone();
    let entry = if arguments.is_empty() {
        host_entry(kernel, None)
    } else {
        let instance = instance_type(name);
        let bound = syn::parse_quote!(#instance<#(#arguments),*>: ::rockernel::Listed);
        generics.make_where_clause().predicates.push(bound);
        quote!(<#instance<#(#arguments),*> as ::rockernel::Listed>::entry())
    };
    let (parameters, _, where_clause) = generics.split_for_impl();
    let (abi, on_gpu, passed) = (abi(), on_gpu(), passed(kernel));
    quote! {
        #(#attributes)*
        #[cfg(not(#on_gpu))]
        #[allow(clippy::type_complexity, clippy::multiple_bound_locations)]
        #[inline]
        #[must_use = "a kernel runs only when it is launched"]
        #vis fn #name #parameters() -> #ty<<fn(&'static ()) -> #passed as #abi::Returns>::Output, #workgroup>
        #where_clause
        {
            let __entry = #entry;
            // SAFETY: the GPU build records a kernel of this signature under the entry's name.
            unsafe { #ty::from_entry(__entry) }
        }

        #(#attributes)*
        #[cfg(#on_gpu)]
        #[allow(dead_code)]
        #vis fn #name() {}
    }
}

/// For a generic kernel, its instance type, which is `Listed` for each instance that is built.
fn listing(kernel: &Kernel) -> Option<TokenStream> {
    let (vis, signature) = (&kernel.function.vis, &kernel.function.sig);
    kernel.options.instances.first()?;
    let ty = instance_type(&signature.ident);
    let types: Vec<_> = signature
        .generics
        .type_params()
        .map(|parameter| &parameter.ident)
        .collect();
    let parameters = signature
        .generics
        .params
        .iter()
        .map(|parameter| match parameter {
            GenericParam::Type(ty) => ty.ident.to_token_stream(),
            other => other.to_token_stream(),
        });
    let on_gpu = on_gpu();
    let listed = kernel.options.instances.iter().map(|instance| {
        let (arguments, entry) = (&instance.0, host_entry(kernel, Some(instance)));
        quote! {
            #[cfg(not(#on_gpu))]
            // SAFETY: the entry is this instance's alone.
            unsafe impl ::rockernel::Listed for #ty<#arguments> {
                fn entry() -> &'static ::rockernel::__private::Entry #entry
            }
        }
    });
    let doc = format!(
        "Implements `rockernel::Listed` for the instances of `{}` that are built.",
        signature.ident.unraw()
    );
    Some(quote! {
        #[doc = #doc]
        #[allow(dead_code, missing_debug_implementations)]
        #vis struct #ty<#(#parameters),*>(::core::marker::PhantomData<fn() -> (#(#types,)*)>);
        #(#listed)*
    })
}

/// The function as the user wrote it. rustc must not inline it, or LLVM would not learn that its
/// slices do not alias; the build inlines it later.
fn body(kernel: &Kernel) -> TokenStream {
    let mut function = kernel.function.clone();
    function.vis = Visibility::Inherited;
    function
        .attrs
        .retain(|attribute| !is_for_users(attribute) && !attribute.path().is_ident("inline"));
    quote! {
        #[inline(never)]
        #[allow(unstable_name_collisions, clippy::too_many_arguments)]
        #function
    }
}

/// The function that makes the parameters and calls the body.
fn entry(kernel: &Kernel) -> TokenStream {
    let signature = &kernel.function.sig;
    let (abi, name, arguments) = (abi(), &signature.ident, own_arguments(signature));
    let (generics, _, where_clause) = signature.generics.split_for_impl();
    let local = |name: &str| Ident::new(name, Span::mixed_site());
    let (launch, block, values) = (local("__launch"), local("__block"), local("__values"));
    let mut places = (0..).map(syn::Index::from);
    let parameters = kernel.parameters.iter().map(|parameter| {
        let ty = &parameter.ty;
        if !parameter.shared {
            let place = places.next();
            return quote!(#values.#place);
        }
        let shared = quote_spanned!(ty.span()=> <#ty as ::rockernel::__private::abi::SharedParam>);
        quote!(#shared::from_raw(&#launch, #abi::shared(const { #shared::BYTES }, const { #shared::ALIGN })))
    });
    let passed = passed(kernel);
    quote! {
        unsafe extern "C" fn __rockernel_entry #generics(#block: *const u8) #where_clause {
            // With `@` it is a local even where a constant has its name, which would be borrowed for `'static`.
            let #launch @ () = ();
            // SAFETY: the build calls this once in each work-item, on a block with this signature.
            unsafe {
                let #values = <#passed as #abi::Signature>::read(&#launch, #block);
                #name::<#(#arguments),*>(#(#parameters),*)
            }
        }
    }
}

/// A record for each instance: a static for the GPU build to find, and on the host a constant, which
/// runs the same assertions and generates no code.
fn records(kernel: &Kernel, workgroup: &TokenStream) -> TokenStream {
    let (signature, options) = (&kernel.function.sig, &kernel.options);
    let (abi, on_gpu, passed, arguments) =
        (abi(), on_gpu(), passed(kernel), own_arguments(signature));
    let (generics, _, where_clause) = signature.generics.split_for_impl();
    let stack = options
        .stack_size
        .as_ref()
        .map_or(quote!(0), |size| quote!((#size) as usize));
    let waves = options.waves_per_eu.iter();
    let flags = [
        (kernel.is_unsafe(), quote!(UNSAFE)),
        (options.fuse, quote!(FUSE)),
        (options.fast_math, quote!(FAST_MATH)),
    ];
    let flags = flags
        .into_iter()
        .filter_map(|(set, flag)| set.then_some(flag));
    let instances: Vec<Option<&Instance>> = match &options.instances[..] {
        [] => vec![None],
        instances => instances.iter().map(Some).collect(),
    };
    let records = instances.into_iter().map(|instance| {
        let (name, arguments) = (
            bundle_name(kernel, instance),
            instance.map(|instance| &instance.0),
        );
        let value = quote!(__rockernel_record::<#arguments>(#name));
        let record = record(".rockernel.kernels", &name, quote!(KernelRecord), &value);
        quote! {
            #[cfg(not(#on_gpu))]
            const _: #abi::KernelRecord = #value;
            #record
        }
    });
    quote! {
        #[track_caller]
        const fn __rockernel_record #generics(__name: &'static str) -> #abi::KernelRecord #where_clause {
            #abi::KernelRecord::new::<#passed, #workgroup>(
                __rockernel_entry::<#(#arguments),*>,
                __name,
                #stack,
                0 #(| #abi::KernelRecord::#flags)* #(| #abi::KernelRecord::waves_per_eu_option(#waves))*,
            )
        }
        #(#records)*
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_name_gives_an_instance_type() {
        let of = |name| syn::parse_str(name).map(|name| instance_type(&name).to_string());
        assert_eq!(
            ["block_sum", "r#loop", "_2d_blur"].map(|name| of(name).expect("a name")),
            ["BlockSumInstance", "LoopInstance", "_2dBlurInstance"]
        );
    }
}
