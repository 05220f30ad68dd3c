//! Reads a kernel's options and parameters.

use proc_macro2::TokenStream;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{
    AngleBracketedGenericArguments, Error, Expr, FnArg, GenericArgument, ItemFn, Token, Type,
};

use crate::errors::unknown_option;

const OPTIONS: [&str; 6] = [
    "workgroup_size",
    "stack_size",
    "waves_per_eu",
    "instances",
    "fuse",
    "fast_math",
];

pub(super) struct Kernel {
    pub options: Options,
    /// The function as written, without its `#[shared]` marks.
    pub function: ItemFn,
    pub parameters: Vec<Parameter>,
}

impl Kernel {
    pub(super) fn is_unsafe(&self) -> bool {
        matches!(self.function.sig.safety, syn::Safety::Unsafe(_))
    }
}

#[derive(Default)]
pub(super) struct Options {
    pub workgroup_size: Option<Expr>,
    pub stack_size: Option<Expr>,
    pub waves_per_eu: Option<Expr>,
    pub instances: Vec<Instance>,
    pub fuse: bool,
    pub fast_math: bool,
}

pub(super) struct Parameter {
    pub ty: Type,
    pub shared: bool,
}

/// The generic arguments of one instance: `<f32, 4>`, or a single one without brackets.
pub(super) struct Instance(pub Punctuated<GenericArgument, Token![,]>);

impl Parse for Instance {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self(if input.peek(Token![<]) {
            input.parse::<AngleBracketedGenericArguments>()?.args
        } else {
            Punctuated::from_iter([input.parse::<GenericArgument>()?])
        }))
    }
}

impl Options {
    fn read(&mut self, option: &ParseNestedMeta<'_>) -> syn::Result<()> {
        let name = option.path.require_ident()?;
        let repeated = match name.to_string().as_str() {
            "workgroup_size" => self
                .workgroup_size
                .replace(option.value()?.parse()?)
                .is_some(),
            "stack_size" => self.stack_size.replace(option.value()?.parse()?).is_some(),
            "waves_per_eu" => self
                .waves_per_eu
                .replace(option.value()?.parse()?)
                .is_some(),
            "fuse" => std::mem::replace(&mut self.fuse, true),
            "fast_math" => std::mem::replace(&mut self.fast_math, true),
            "instances" => {
                let list;
                syn::parenthesized!(list in option.input);
                self.instances
                    .extend(list.parse_terminated(Instance::parse, Token![,])?);
                false
            }
            _ => return Err(unknown_option(name, &OPTIONS)),
        };
        if repeated {
            return Err(option.error(format!("`{name}` is given twice")));
        }
        Ok(())
    }
}

fn parameter(argument: &mut FnArg) -> syn::Result<Parameter> {
    let FnArg::Typed(argument) = argument else {
        return Err(Error::new_spanned(
            argument,
            "a kernel is a free function, not a method",
        ));
    };
    if let Some(cfg) = argument
        .attrs
        .iter()
        .find(|attribute| attribute.path().is_ident("cfg"))
    {
        let message = "a kernel's parameter cannot have `#[cfg]`: put it on the whole kernel";
        return Err(Error::new_spanned(cfg, message));
    }
    let marks = argument
        .attrs
        .extract_if(.., |attribute| attribute.path().is_ident("shared"));
    let mut shared = false;
    for mark in marks {
        mark.meta.require_path_only()?;
        shared = true;
    }
    Ok(Parameter {
        ty: (*argument.ty).clone(),
        shared,
    })
}

pub(super) fn kernel(attribute: TokenStream, function: TokenStream) -> syn::Result<Kernel> {
    let mut options = Options::default();
    syn::meta::parser(|option| options.read(&option)).parse2(attribute)?;
    let mut function: ItemFn = syn::parse2(function)?;
    let parameters = function
        .sig
        .inputs
        .iter_mut()
        .map(parameter)
        .collect::<syn::Result<_>>()?;
    Ok(Kernel {
        options,
        function,
        parameters,
    })
}
