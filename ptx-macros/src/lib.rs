//! The procedural macros of `ptx-runtime`, which re-exports and documents them.

#![forbid(unsafe_code)]

mod derive;
mod embed;

use std::env;
use std::path::PathBuf;

use proc_macro::TokenStream;
use syn::parse::ParseStream;
use syn::parse_macro_input;

/// The back end of `ptx_runtime::embed_ptx!`, which passes its `$crate` first.
#[doc(hidden)]
#[proc_macro]
pub fn embed(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as embed::Input);
    let file = input.path.span().unwrap().local_file();
    let caller = embed::Caller {
        file: file.filter(|file| file.is_file()),
        package: env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from),
    };
    embed::embed(&input, &caller).into()
}

#[expect(missing_docs, reason = "documented where ptx-runtime re-exports it")]
#[proc_macro_derive(DeviceCopy, attributes(device_copy))]
pub fn device_copy(input: TokenStream) -> TokenStream {
    derive::device_copy(&parse_macro_input!(input)).into()
}

#[expect(missing_docs, reason = "documented where ptx-runtime re-exports it")]
#[proc_macro_derive(KernelLaunch, attributes(launch))]
pub fn kernel_launch(input: TokenStream) -> TokenStream {
    derive::kernel_launch(&parse_macro_input!(input)).into()
}

/// Takes tokens unparsed, since syn without `full` knows only some expressions.
fn tokens_until(
    input: ParseStream<'_>,
    is_end: fn(ParseStream<'_>) -> bool,
) -> syn::Result<proc_macro2::TokenStream> {
    let mut tokens = proc_macro2::TokenStream::new();
    while !input.is_empty() && !is_end(input) {
        tokens.extend([input.parse::<proc_macro2::TokenTree>()?]);
    }
    Ok(tokens)
}
