//! Every case about names, embedded: each Rust name means the symbol that it should.

use ptx_reader::RustNames;
use ptx_runtime::{Result, embed_ptx};

use crate::{stream, threads};

macro_rules! cases {
    ($($case:ident { $($name:ident = $symbol:literal),* $(,)? })*) => {$(
        embed_ptx!(concat!("../cases/accept/", stringify!($case), ".ptx"));

        #[test]
        fn $case() {
            $(assert_eq!($case::$name::KERNEL.symbol(), $symbol);)*
        }
    )*};
}

cases! {
    names_collide_by_case {
        addOne = "addOne", add_one = "add_one", AddOne = "AddOne", ADD_ONE = "ADD_ONE",
        add__one = "add__one",
    }
    names_collide_when_sanitised {
        k_dollar_1 = "k$1", k_1 = "k_1", dollar_k = "$k", percent_k = "%k", _k = "_k",
    }
    names_dollar_percent {
        dollar_start = "$start", percent_begin = "%begin", a_dollar_b = "a$b", dollar = "_$",
        __ = "__",
    }
    names_like_generated_items {
        new = "new", load = "load", launch = "launch", drop = "drop", clone = "clone",
        Module = "Module", PTX = "PTX", Result = "Result", u32 = "u32", core = "core",
    }
    names_like_ptx_words {
        add = "add", ret = "ret", entry = "entry", generic = "generic", sm_75 = "sm_75",
        param = "param",
    }
    names_mangled_overloads {
        scale_f32_ptr_i32 = "_Z5scalePfi", scale_f64_ptr_i32 = "_Z5scalePdi",
        img_fill_u8 = "_ZN3img4fillIhEEvPT_S1_",
    }
    names_rust_keywords {
        r#match = "match", r#type = "type", self_ = "self", Self_ = "Self", crate_ = "crate",
        super_ = "super", r#gen = "gen", r#async = "async", r#fn = "fn",
    }
    param_names_awkward { k = "k" }
}

embed_ptx!("kernels/hard-names.sm_75.ptx");

#[test]
fn the_modules_own_names_stay_its_own() {
    use hard_names_sm_75 as module;
    assert_eq!(module::IMAGE.name(), "hard-names.sm_75.ptx");
    assert_eq!(module::IMAGE_::KERNEL.symbol(), "IMAGE");
    assert_eq!(module::MODULE_::KERNEL.symbol(), "MODULE");
    assert_eq!(module::globals_::KERNEL.symbol(), "globals");
    assert_eq!(module::KERNEL::KERNEL.symbol(), "KERNEL");
    assert_eq!(module::Signature::KERNEL.symbol(), "Signature");
    assert_eq!(module::stream::KERNEL.symbol(), "stream");
    assert_eq!(module::globals::r#loop.symbol(), "loop");
}

#[test]
fn a_kernel_that_cannot_be_passed_does_not_stop_the_others() {
    let textured = "no launcher hides this";
    {
        use hard_names_sm_75::*;
        assert_eq!(
            (textured, after::KERNEL.symbol()),
            ("no launcher hides this", "after")
        );
    }
}

#[test]
fn awkward_parameters_are_launched() -> Result<()> {
    let stream = stream()?;
    unsafe { param_names_awkward::k(&stream, threads(1), 1, 2, 3, 4, 5, 6.0, 7, 8)? };
    unsafe { names_rust_keywords::r#match(&stream, threads(1), 1) }
}

#[test]
fn templates_and_namespaces_are_spelled_out() {
    embed_ptx!(mod cpp = "../corpus/nvcc-13.0/mangled.sm_89.ptx");
    assert_eq!(cpp::axpy_f32::KERNEL.symbol(), "_Z4axpyIfEvT_PKS0_PS0_m");
    assert_eq!(
        cpp::convert_f16_f32::KERNEL.symbol(),
        "_Z7convertI6__halffEvPKT_PT0_"
    );
    assert_eq!(
        cpp::offset_by_i32_16_true::KERNEL.symbol(),
        "_Z9offset_byIiLi16ELb1EEvPT_"
    );
    assert_eq!(
        cpp::offset_by_i64_neg_3_false::KERNEL.symbol(),
        "_Z9offset_byIlLin3ELb0EEvPT_"
    );
    assert_eq!(
        cpp::tagged_1_4096::KERNEL.symbol(),
        "_Z6taggedILN5image4EdgeE1ELm4096EEvPt"
    );
    assert_eq!(cpp::audio_shift::KERNEL.symbol(), "_ZN5audio5shiftEPsi");
    assert_eq!(cpp::file_local::KERNEL.param_sizes(), [8]);
}

/// Over every subset of symbols that compete, a name only ever means one of them.
#[test]
fn adding_a_kernel_never_changes_what_a_name_means() {
    let symbols = [
        "scale",
        "_Z5scalev",
        "_Z5scaleIfEvv",
        "scale_f32",
        "_ZN5scale3f32Ev",
        "self",
        "self_",
    ];
    let name_all = |subset: usize| -> Vec<(String, &str)> {
        let chosen: Vec<_> = (0..symbols.len())
            .filter(|bit| subset >> bit & 1 == 1)
            .map(|bit| symbols[bit])
            .collect();
        let entries: Vec<_> = chosen
            .iter()
            .map(|symbol| format!(".entry {symbol}() {{}}"))
            .collect();
        let text = format!(
            ".version 8.0 .target sm_75 .address_size 64 {}",
            entries.join(" ")
        );
        let names = RustNames::of_kernels(&ptx_reader::read(text.as_bytes()).unwrap());
        (0..)
            .zip(chosen)
            .map(|(index, symbol)| (names.get(index).unwrap(), symbol))
            .collect()
    };
    for subset in 0..1 << symbols.len() {
        for added in 0..symbols.len() {
            let after = name_all(subset | 1 << added);
            for (name, symbol) in name_all(subset) {
                let mut meanings = after.iter().filter(|(other, _)| *other == name);
                assert!(
                    meanings.all(|&(_, meant)| meant == symbol),
                    "{name}: {after:?}"
                );
            }
        }
    }
}
