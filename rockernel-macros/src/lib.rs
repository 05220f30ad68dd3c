//! The macros of rockernel. Their documentation is on their re-exports in `rockernel`.
//!
//! This crate is internal to rockernel and has no stable API: depend on `rockernel`.

#![allow(
    missing_docs,
    reason = "docs here would be appended to those of the re-exports"
)]

mod bits;
mod errors;
mod global;
mod grouping;
mod intrinsic;
mod kernel;
mod launch;
mod limits;
mod module;
mod recheck;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    finish(kernel::expand(options.into(), function.into()))
}

#[proc_macro_attribute]
pub fn global(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(global::expand(options.into(), item.into()))
}

#[proc_macro_derive(Bits)]
pub fn derive_bits(item: TokenStream) -> TokenStream {
    finish(bits::expand(item.into()))
}

#[proc_macro]
pub fn choose_by_intrinsic(input: TokenStream) -> TokenStream {
    finish(intrinsic::expand(input.into()))
}

#[proc_macro]
pub fn module(input: TokenStream) -> TokenStream {
    finish(module::expand(input.into()))
}

#[proc_macro]
pub fn launch(input: TokenStream) -> TokenStream {
    // In a block, so that several errors still make one expression.
    launch::expand(input.into())
        .unwrap_or_else(|errors| {
            let errors = errors.into_compile_error();
            quote::quote!({ #errors })
        })
        .into()
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
