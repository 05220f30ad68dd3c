//! `derive(Bits)`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Fields, Member, Path, Type, parse_quote};

use crate::errors::Errors;

/// What the `#[repr]` attributes say.
#[derive(Default)]
struct Repr {
    /// `C` or `transparent`.
    fixed: bool,
    /// `transparent` or plain `packed`: no padding whatever the fields are.
    dense: bool,
    aligned: bool,
}

/// Whether a path is `name`. rustc also takes `r#repr` and `r#align`, and missing one would let padding in.
fn is_named(path: &Path, name: &str) -> bool {
    path.get_ident().is_some_and(|ident| ident.unraw() == name)
}

fn repr(input: &DeriveInput) -> syn::Result<Repr> {
    let mut repr = Repr::default();
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| is_named(attribute.path(), "repr"))
    {
        attribute.parse_nested_meta(|hint| {
            let argument: Option<proc_macro2::Group> = hint
                .input
                .peek(syn::token::Paren)
                .then(|| hint.input.parse())
                .transpose()?;
            let is = |name| is_named(&hint.path, name);
            repr.fixed |= is("C") || is("transparent");
            repr.dense |= is("transparent") || (is("packed") && argument.is_none());
            repr.aligned |= is("align");
            Ok(())
        })?;
    }
    Ok(repr)
}

fn check(input: &DeriveInput) -> syn::Result<&Fields> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        let message = format!(
            "only a struct can be `Bits`: not every bit pattern is a valid `{name}`, so pass an \
             integer and convert it in the kernel"
        );
        return Err(Error::new_spanned(name, message));
    };
    let (repr, mut errors) = (repr(input)?, Errors::default());
    if !repr.fixed {
        errors.add(
            name,
            format!("add `#[repr(C)]` to `{name}`, so that host and GPU lay it out alike"),
        );
    }
    for lifetime in input.generics.lifetimes() {
        errors.add(
            lifetime,
            "a `Bits` type cannot borrow: a GPU cannot follow a host reference",
        );
    }
    // Padding can be measured only where the layout is known, so generics must rule it out by shape.
    let mut elements = data
        .fields
        .iter()
        .map(|field| element(&field.ty).to_token_stream().to_string());
    let first = elements.next();
    let uniform = !repr.aligned && elements.all(|element| Some(element) == first);
    if input.generics.lifetimes().count() < input.generics.params.len() && !repr.dense && !uniform {
        errors.add(
            &input.generics,
            format!(
                "`{name}` could have padding for some generic arguments: give all its fields one \
                 element type and no `align`, or make it `#[repr(C, packed)]`"
            ),
        );
    }
    errors.finish().map(|()| &data.fields)
}

/// The type, or for an array its innermost element type.
fn element(ty: &Type) -> &Type {
    match ty {
        Type::Array(array) => element(&array.elem),
        Type::Group(group) => element(&group.elem),
        _ => ty,
    }
}

/// A trait that stands for `Bits` in one field, so that the error can name the field.
fn field_trait(owner: &syn::Ident, index: usize, member: &Member) -> (syn::Ident, TokenStream) {
    let name = format_ident!("__RockernelField{index}");
    let message = format!(
        "field `{}` of `{owner}` is a `{{Self}}`, which is not plain bits",
        member.to_token_stream()
    );
    let definition = quote! {
        #[diagnostic::on_unimplemented(
            message = #message,
            label = "not `Bits`",
            note = "a field can be an integer of up to 64 bits, a float, an array or another `Bits` struct",
            note = "store a `bool`, `char` or enum as an integer, and put what a `Vec` or a \
                reference points at in a `Buffer` of its own"
        )]
        trait #name {
            const LAYOUT: ::rockernel::__private::abi::Fingerprint;
        }
        #[diagnostic::do_not_recommend]
        impl<__T: ::rockernel::Bits> #name for __T {
            const LAYOUT: ::rockernel::__private::abi::Fingerprint = <__T as ::rockernel::Bits>::LAYOUT;
        }
    };
    (name, definition)
}

/// Asserts that each field ends where the next one, or the struct, does.
fn padding_checks(name: &syn::Ident, fields: &Fields) -> TokenStream {
    let members: Vec<Member> = fields.members().collect();
    let checks = fields.iter().zip(&members).enumerate().map(|(i, (Field { ty, .. }, member))| {
        let next = match members.get(i + 1) {
            Some(next) => quote!(::core::mem::offset_of!(#name, #next)),
            None => quote!(::core::mem::size_of::<#name>()),
        };
        let message = format!(
            "`{name}` has padding after field `{}`: put the largest fields first, or fill the gap \
             with a field such as `_pad: [u8; N]`",
            member.to_token_stream()
        );
        quote_spanned! {ty.span()=>
            const _: () = ::core::assert!(
                ::core::mem::offset_of!(#name, #member) + ::core::mem::size_of::<#ty>() == #next,
                #message
            );
        }
    });
    checks.collect()
}

/// Asserts that the fields fill the struct, in any order. A later attribute can change the `repr`.
fn size_check(name: &syn::Ident, fields: &Fields) -> TokenStream {
    let types = fields.iter().map(|field| &field.ty);
    let message = format!(
        "`{name}` has padding: put `derive(Bits)` below the attribute that changes its `repr`"
    );
    quote! {
        const _: () = ::core::assert!(
            ::core::mem::size_of::<#name>() == 0 #(+ ::core::mem::size_of::<#types>())*,
            #message
        );
    }
}

/// Has the compiler confirm what the tokens only suggest. A later attribute can add or change fields, and
/// equal tokens can name different types, as with `line!()`.
fn shape_check(fields: &Fields, must_be_uniform: bool) -> TokenStream {
    let members = fields.members();
    let names = Vec::from_iter((0..fields.len()).map(|i| format_ident!("__rockernel_field{i}")));
    let types = fields.iter().map(|field| &field.ty);
    let elements = Vec::from_iter(types.clone().filter(|_| must_be_uniform).map(element));
    let equalities = elements.array_windows().map(|[before, ty]| {
        quote_spanned! {ty.span()=>
            let _: ::core::marker::PhantomData<#before> = ::core::marker::PhantomData::<#ty>;
        }
    });
    quote! {
        let _: fn(Self) = |Self { #(#members: #names),* }| {
            #(let _: #types = #names;)*
            #(#equalities)*
        };
    }
}

pub(crate) fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let input: DeriveInput = syn::parse2(input)?;
    let (name, fields) = (&input.ident, check(&input)?);
    let (traits, definitions): (Vec<_>, Vec<_>) = fields
        .members()
        .enumerate()
        .map(|(i, member)| field_trait(name, i, &member))
        .unzip();
    let types = fields.iter().map(|field| &field.ty);
    let (may_pad, is_generic) = (!repr(&input)?.dense, !input.generics.params.is_empty());
    // The fields of a `repr(transparent)` struct may be in any order.
    let measure = if may_pad { padding_checks } else { size_check };
    let padding = (!is_generic).then(|| measure(name, fields));
    let shape = shape_check(fields, may_pad && is_generic);

    let mut generics = input.generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(::rockernel::Bits));
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            #(#definitions)*
            #padding

            // SAFETY: the layout is fixed, each field is `Bits`, and there is no padding.
            #[automatically_derived]
            #[diagnostic::do_not_recommend]
            unsafe impl #impl_generics ::rockernel::Bits for #name #type_generics #where_clause {
                const LAYOUT: ::rockernel::__private::abi::Fingerprint = {
                    #shape
                    ::rockernel::__private::abi::Fingerprint::of::<Self>("struct")
                        #(.and(<#types as #traits>::LAYOUT))*
                };
            }
        };
    })
}
