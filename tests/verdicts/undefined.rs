//! Each use of an undefined value is reported, and its right twin gives its result with no report.

use std::sync::LazyLock;

use ptx_runtime::emulator::{Check, FaultKind, Settings};
use ptx_runtime::{Buffer, Device, LaunchConfig, Module, Result, Stream};

use crate::support::{check_right, compile, fault, module, orders, run, sum};

static UNDEFINED: LazyLock<Module> =
    LazyLock::new(|| module(include_bytes!("kernels/undefined.ptx")));

/// A kernel, its blocks and threads, its result, and part of its faulty twin's report.
type Twins = (&'static str, u32, u32, i32, &'static str);

const STORED: &str = "it is stored to global memory";
const COMPUTED: &str = "a result of it is stored";

const VALUES: &[Twins] = &[
    ("unset_maximum", 1, 64, 39, COMPUTED),
    ("partial_shuffle", 1, 32, sum(8), "a shuffle from lane"),
    ("unset_counter", 1, 64, sum(64), "an atomic update"),
    ("bits_cleared", 1, 32, 5, COMPUTED),
    ("last_element", 1, 64, 63, "at offset 252 of"),
    ("doubled", 1, 64, 126, "stored"),
    ("widened_byte", 1, 64, 63, STORED),
    ("flags_merged", 1, 32, 6, COMPUTED),
    ("search", 1, 64, 7, "decides a branch"),
    ("gather", 1, 32, 31, "decides an address"),
    ("selected_away", 1, 64, 5, COMPUTED),
    ("masked_off", 1, 32, 0x202, COMPUTED),
    ("times_zero", 1, 64, 1, COMPUTED),
    ("ballot", 1, 32, 10, COMPUTED),
    ("local_histogram", 1, 32, 3, "in local memory"),
    ("heap", 1, 4, 3, "at offset 12 of the `malloc` block"),
    ("only_first_block", 3, 32, 31, STORED),
    ("edge_of_a_tile", 1, 64, 5, COMPUTED),
    ("edge_in_doubles", 1, 64, 5, COMPUTED),
    ("counted_by_a_call", 1, 32, 6, "decides a branch"),
    ("tail_of_a_vector", 1, 32, 3, "at offset 408 of"),
    ("half_of_a_pair", 1, 64, 2, STORED),
    ("half_of_every_pair", 1, 64, 2, STORED),
    ("index_of_maximum", 1, 32, 3, "a shuffle from lane"),
    ("optional_index", 1, 32, 31, "decides a branch"),
    ("nearest", 1, 32, 15, "decides a branch"),
    ("forgotten_field", 1, 32, 31, STORED),
    ("last_column", 1, 64, 5, STORED),
    ("through_a_call", 1, 32, 5, "at offset 4 of"),
];

const STRUCTS: &[Twins] = &[
    ("byte_then_word", 1, 8, 7, STORED),
    ("word_then_double", 1, 8, 7, STORED),
    ("three_of_four", 1, 8, 7, STORED),
    ("mixed", 1, 8, 7, STORED),
    ("over_aligned", 1, 8, 7, STORED),
    ("bit_fields", 1, 8, 7, STORED),
    ("unset_union", 1, 8, 7, STORED),
    ("large", 1, 8, 7, "stored"),
    ("large_and_aligned", 1, 8, 7, "stored"),
    ("words", 1, 8, 7, STORED),
    ("words_of_one", 1, 8, 7, STORED),
    ("words_of_vectors", 1, 8, 7, STORED),
    ("bytes", 1, 8, 7, STORED),
    ("words_from_the_heap", 1, 8, 7, STORED),
    ("tagged_union", 1, 8, 7, STORED),
];

const TILES: &[Twins] = &[
    ("zero_filled_copy", 1, 32, 1, COMPUTED),
    ("copy_of_the_heap", 1, 32, 3, "`malloc` block"),
    ("bulk_store", 1, 32, 1, STORED),
    ("mma_rows", 1, 32, 16, COMPUTED),
    ("transposed_rows", 1, 32, 7, "::from`"),
    ("wmma_rows", 1, 32, 16, COMPUTED),
    ("wgmma_rows", 1, 128, 16, COMPUTED),
];

fn check_twins(module: &Module, twins: &[Twins]) {
    for &(name, blocks, threads, expected, text) in twins {
        let config = LaunchConfig::new(blocks, threads);
        check_right(module, &format!("{name}_right"), config, expected);
        for settings in orders() {
            let fault = fault(settings, module, &format!("{name}_faulty"), config);
            assert_eq!(fault.kind, FaultKind::UndefinedValue, "{fault}");
            assert!(fault.cause.contains(text), "{fault}");
        }
    }
}

#[test]
fn an_undefined_value_is_reported_only_where_it_matters() {
    check_twins(&UNDEFINED, VALUES);
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn the_newer_back_end_gets_the_same_verdicts() {
    check_twins(&compile("undefined.cu", &["-arch=sm_120"]), VALUES);
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn padding_is_no_report() {
    for options in [
        &["-arch=sm_80"][..],
        &["-arch=sm_120"],
        &["-arch=sm_80", "-G"],
    ] {
        check_twins(&compile("padding.cu", options), STRUCTS);
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn copies_and_tensor_cores_keep_each_row_apart() {
    check_twins(&compile("undefined_tiles.cu", &["-arch=sm_90a"]), TILES);
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_report_gives_the_source_lines_of_the_use_and_the_origin() {
    let module = compile("undefined.cu", &["-arch=sm_80", "-lineinfo"]);
    let line_of = |text| {
        let mut lines = include_str!("kernels/undefined.cu").lines();
        let index = lines.position(|line| line.contains(text)).unwrap();
        format!("undefined.cu:{},", index + 1)
    };
    let config = LaunchConfig::new(1, 64);
    let fault = fault(Settings::default(), &module, "unset_maximum_faulty", config);
    assert!(fault.cause.contains(&line_of("fmaxf(s[T]")), "{fault}");
    let position = fault.position.to_string();
    assert!(position.contains(&line_of("b[0] = s[0]")), "{fault}");
}

#[test]
fn the_check_can_be_turned_off() {
    let everywhere = Settings::default().check(Check::UndefinedValues, false);
    let in_two = Settings::default().skip_check_in(
        Check::UndefinedValues,
        &["unset_maximum_faulty", "partial_shuffle_faulty"],
    );
    let config = LaunchConfig::new(1, 64);
    let report = fault(Settings::default(), &UNDEFINED, "heap_faulty", config).to_string();
    assert!(
        report.contains("turn off `Check::UndefinedValues`"),
        "{report}"
    );
    for settings in [everywhere, in_two] {
        let run = |name| run(settings, &UNDEFINED, name, config);
        assert_eq!(run("unset_maximum_faulty").unwrap()[0], 39);
        run("partial_shuffle_faulty").unwrap();
        assert_eq!(run("heap_faulty").is_ok(), settings == everywhere);
    }
}

/// Reverses 64 elements into new memory.
fn reverse(stream: &Stream, from: &Buffer<i32>) -> Result<Buffer<i32>> {
    let kernel =
        UNDEFINED.kernel::<unsafe extern "C" fn(*const i32, *mut i32)>("last_element_right")?;
    let mut to = stream.uninit(64)?;
    // SAFETY: the emulator checks every access.
    unsafe { kernel.launch(stream, LaunchConfig::new(1, 64), (from, &mut to)) }?;
    Ok(to)
}

#[test]
fn kernels_copies_and_fills_define_new_memory() -> Result<()> {
    let stream = Device::emulated()?.stream()?;
    let mut buffer = stream.uninit(64)?;
    stream.copy_from_host(&[1; 3], &mut buffer.slice_mut(..3)?)?;
    stream.fill(&mut buffer.slice_mut(3..40)?, 2)?;
    stream.copy(&stream.upload(&[3; 24])?, &mut buffer.slice_mut(40..)?)?;
    let twice = reverse(&stream, &reverse(&stream, &buffer)?)?;
    assert_eq!(
        stream.download(&twice)?,
        [&[1; 3][..], &[2; 37], &[3; 24]].concat()
    );
    Ok(())
}

#[test]
fn a_copy_leaves_unwritten_bytes_unwritten() -> Result<()> {
    let stream = Device::emulated()?.stream()?;
    let (mut partial, mut copy) = (stream.uninit(64)?, stream.zeros(64)?);
    stream.fill(&mut partial.slice_mut(..17)?, 1)?;
    stream.fill(&mut partial.slice_mut(18..)?, 1)?;
    stream.copy(&partial, &mut copy)?;
    assert_eq!(stream.download(&copy)?[18..], [1; 46]);
    let error = stream.download(&reverse(&stream, &copy)?).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(fault.kind, FaultKind::UndefinedValue);
    assert!(
        fault.cause.contains("at offset 68 of the allocation #2"),
        "{fault}"
    );
    Ok(())
}
