//! A kernel's parameters as Rust, each with where its type comes from.

use ptx_reader::{Kernel, Param, RustNames};

/// One long name does not push every other comment further out than this.
const WIDEST_COLUMN: usize = 48;

/// A line of `name: type, // provenance` for each parameter, with the comments aligned.
pub(crate) fn param_lines(kernel: &Kernel, type_of: fn(&Param) -> String) -> Vec<String> {
    let names = RustNames::of_params(kernel);
    let declared: Vec<_> = (names.iter().zip(&kernel.params))
        .map(|(name, param)| format!("{name}: {},", type_of(param)))
        .collect();
    let widest = declared.iter().map(String::len).max().unwrap_or(0);
    let width = widest.min(WIDEST_COLUMN);
    (declared.iter().zip(&kernel.params))
        .map(|(declared, param)| format!("{declared:width$} // {}", param.provenance()))
        .collect()
}
