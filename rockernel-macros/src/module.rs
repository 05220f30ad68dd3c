//! `module!()`: embeds the crate's bundle.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use crate::recheck;

/// The `cfg` predicate that holds in the GPU build.
pub(crate) fn on_gpu() -> TokenStream {
    quote!(any(target_arch = "amdgpu", target_arch = "nvptx64"))
}

/// The name by which a kernel or a static is found in the bundle.
pub(crate) fn qualified(name: &str) -> TokenStream {
    quote!(::core::concat!(::core::module_path!(), "::", #name))
}

/// The static by which the GPU build finds the kernel or static called `name`, in the link section for
/// its kind. It is exported to stay alive: for AMD, rustc 1.95 turns `#[used]` into invalid bitcode.
pub(crate) fn record(
    section: &str,
    name: &TokenStream,
    ty: TokenStream,
    value: &TokenStream,
) -> TokenStream {
    let on_gpu = on_gpu();
    quote! {
        #[cfg(#on_gpu)]
        const _: () = {
            #[unsafe(export_name = ::core::concat!(#name, " ", ::core::env!("CARGO_PKG_VERSION")))]
            #[unsafe(link_section = #section)]
            static __ROCKERNEL_RECORD: ::rockernel::__private::abi::#ty = #value;
        };
    }
}

pub(crate) fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    if !input.is_empty() {
        return Err(syn::Error::new_spanned(
            input,
            "`module!` takes no arguments",
        ));
    }
    let on_gpu = on_gpu();
    let recheck::Answer {
        bundle,
        files,
        variables,
    } = recheck::ask().map_err(|message| syn::Error::new(Span::call_site(), message))?;
    let path = match bundle {
        Some(path) => quote!(#path),
        None => quote!(::core::env!(
            "ROCKERNEL_BUNDLE",
            "this crate's kernels are not built: give it a build.rs with \
             `fn main() { rockernel_build::kernels(); }`, and `rockernel-build` under \
             [build-dependencies]"
        )),
    };
    Ok(quote! {
        // These make cargo compile the crate again when a further input of its kernels changes.
        #(const _: &[u8] = ::core::include_bytes!(#files);)*
        #(const _: ::core::option::Option<&str> = ::core::option_env!(#variables);)*

        #[cfg(not(#on_gpu))]
        #[allow(dead_code)]
        static __ROCKERNEL_MODULE: ::rockernel::__private::Module = {
            let bundle = ::core::include_bytes!(#path);
            // SAFETY: the build script made the bundle from this crate's own source.
            unsafe { ::rockernel::__private::Module::embedded(bundle) }
        };
    })
}
