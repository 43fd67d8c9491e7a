//! What `#[checked]` changes in a module and its launchers.

use proc_macro2::{Ident, Literal, TokenStream};
use ptx_reader::{Kernel, ParamType, Recovered};
use quote::{format_ident, quote};
use syn::Attribute;
use syn::ext::IdentExt;

use super::passing::{Passing, Takes};
use super::{Expander, conditions, docs};
use crate::embed::source::Refusal;

const CHECKED: &str = "\n\nThe kernel is checked: it reads only the memory that it is lent and the \
    module's own, and writes only the module's and what is lent by `&mut`. The next call that waits \
    reports any other access.";

/// Whether a launcher is safe, and if not, why.
#[derive(Clone, Copy)]
pub(super) enum Safety<'a> {
    /// The module is not `#[checked]`.
    Unchecked,
    Checked,
    /// The symbol of a kernel that cannot be checked.
    Refused(&'a str, &'a Refusal),
}

impl Safety<'_> {
    pub(super) fn is_checked(self) -> bool {
        matches!(self, Self::Checked)
    }

    pub(super) fn qualifier(self) -> Option<TokenStream> {
        (!self.is_checked()).then(|| quote!(unsafe))
    }

    /// The end of a launcher's docs.
    pub(super) fn docs(self) -> String {
        match self {
            Self::Unchecked => docs::SAFETY.to_owned(),
            Self::Checked => CHECKED.to_owned(),
            Self::Refused(symbol, refusal) => format!(
                "{}\n\n{} cannot be checked: {} on line {} of the PTX {}.",
                docs::SAFETY,
                docs::code(symbol),
                docs::code(&refusal.instruction),
                refusal.line,
                refusal.reason,
            ),
        }
    }

    /// A launch function. `rest` is all that follows its name.
    pub(super) fn function(
        self,
        attrs: &[Attribute],
        docs: &str,
        vis: &TokenStream,
        name: &Ident,
        rest: &TokenStream,
    ) -> TokenStream {
        let (docs, qualifier) = (docs.to_owned() + &self.docs(), self.qualifier());
        let head = quote!(#(#attrs)* #[doc = #docs]);
        let Self::Refused(_, refusal) = self else {
            return quote!(#head #vis #qualifier fn #name #rest);
        };
        // The error for a call without `unsafe` shows only the function's own name, so that name
        // gives the reason.
        let (launcher, line) = (name.unraw().to_string(), refusal.line);
        let opcode = (refusal.instruction).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let telling = format_ident!("{launcher}__cannot_check__{opcode}__at_line_{line}");
        let conditions = conditions(attrs);
        quote! {
            #head
            #[doc(hidden)]
            #vis unsafe fn #telling #rest

            #conditions
            #[doc(inline)]
            #vis use self::#telling as #name;
        }
    }
}

/// What a report calls each parameter.
pub(super) fn report_names(passings: &[Passing]) -> Vec<String> {
    let names = passings.iter().map(|passing| passing.name.unraw());
    names.map(|name| name.to_string()).collect()
}

impl<'a> Expander<'a> {
    /// That of a launcher of these kernels.
    pub(super) fn safety<'k>(&self, kernels: impl IntoIterator<Item = &'k Kernel>) -> Safety<'a> {
        let Some(checked) = &self.source.checked else {
            return Safety::Unchecked;
        };
        for kernel in kernels {
            match checked.kernels.get_key_value(&kernel.symbol) {
                Some((_, Ok(_))) => {}
                Some((symbol, Err(refusal))) => return Safety::Refused(symbol, refusal),
                None => return Safety::Unchecked,
            }
        }
        Safety::Checked
    }

    /// Changes how a safe launcher takes memory. `recovered` is absent if the type is declared.
    pub(super) fn lending(
        &self,
        mut passing: Passing,
        recovered: Option<Recovered<'_>>,
        safety: Safety<'_>,
    ) -> Passing {
        if !safety.is_checked() {
            return passing;
        }
        let (runtime, name) = (self.runtime, &passing.name);
        let (takes, argument) = match (&passing.takes, recovered.map(|known| &known.param.ty)) {
            (Takes::Mutable(bound), _) => (
                Takes::Mutable(quote!(#bound + #runtime::args::Overwritable)),
                quote!(#runtime::__private::Argument::Overwrite(#name)),
            ),
            // Recovery may have missed a store, and `&impl` would turn a `&mut` into a `&`.
            (Takes::Shared(bound), Some(_)) => (
                Takes::Value(quote!(#runtime::args::Lends<Memory: #bound>)),
                quote!(#name.lent()),
            ),
            (Takes::Value(bounds), Some(ParamType::Undecided)) => (
                Takes::Value(quote!(#bounds + #runtime::args::Lends)),
                quote!(#name.lent()),
            ),
            _ => return passing,
        };
        (passing.takes, passing.argument) = (takes, argument);
        passing
    }

    /// Adds its checks, if it has any, to the expression for a `Kernel`.
    pub(super) fn with_checks(
        &self,
        handle: TokenStream,
        kernel: Option<&Kernel>,
        params: &[String],
    ) -> TokenStream {
        let (Some(checked), Some(kernel)) = (&self.source.checked, kernel) else {
            return handle;
        };
        let Some(Ok(plan)) = checked.kernels.get(&kernel.symbol) else {
            return handle;
        };
        let runtime = self.runtime;
        let name = (kernel.demangled.as_ref()).map_or(&kernel.symbol, |demangled| &demangled.name);
        let plan = plan.iter().map(|&word| Literal::u64_unsuffixed(word));
        quote!(unsafe {
            #handle.with_checks(#runtime::__private::Description {
                name: #name,
                params: &[#(#params),*],
                plan: &[#(#plan),*],
                sites: super::__SITES,
            })
        })
    }

    /// The item that a checked module's kernels share.
    pub(super) fn sites(&self) -> Option<TokenStream> {
        let sites = &self.source.checked.as_ref()?.sites;
        Some(quote!(static __SITES: &::core::primitive::str = #sites;))
    }
}
