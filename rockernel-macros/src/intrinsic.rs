//! Chooses between two items by the vendor that an intrinsic's name belongs to, which `macro_rules!` cannot read.

use proc_macro2::{Group, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};

/// How the names of each vendor's intrinsics start, with that vendor's `target_arch`.
const VENDORS: [(&str, &str); 2] = [("llvm.amdgcn.", "amdgpu"), ("llvm.nvvm.", "nvptx64")];

/// `"NAME" { ITEM } { ITEM }`.
struct Choice {
    name: syn::LitStr,
    where_known: Group,
    elsewhere: Group,
}

impl Parse for Choice {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self {
            name: input.parse()?,
            where_known: input.parse()?,
            elsewhere: input.parse()?,
        })
    }
}

/// The first item for each target that can have the intrinsic, and the second for any other.
pub(crate) fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let choice: Choice = syn::parse2(input)?;
    let name = choice.name.value();
    let where_known = choice.where_known.stream();
    let elsewhere = choice.elsewhere.stream();
    Ok(
        match VENDORS.iter().find(|(start, _)| name.starts_with(start)) {
            Some((_, arch)) => quote! {
                #[cfg(target_arch = #arch)]
                #where_known
                #[cfg(not(target_arch = #arch))]
                #elsewhere
            },
            None => where_known,
        },
    )
}
