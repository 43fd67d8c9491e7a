//! Device `printf`.

use ptx_runtime::emulator::{FaultKind, Settings};
use ptx_runtime::{Device, LaunchConfig};

use crate::support::{FEATURES, fault, run, snippet};

fn capturing() -> Device {
    Device::emulated_with(Settings::default().capture_printf(true)).unwrap()
}

/// The expected text is glibc's, but for the invalid `%q`, which is printed as it stands.
#[test]
fn conversions_are_those_of_c() {
    let device = capturing();
    let returned = run(
        &device,
        &FEATURES,
        "print_formats",
        LaunchConfig::new(1, 1),
        &[0],
        7,
    );
    assert_eq!(
        device.take_printed(),
        "-7|    7|ff   |-0042|+1.00|1.234500e+03|1e-05|A|abc|    xy|-2|%\n   \
         7|9223372036854775808|010|(null)|%q\n"
    );
    assert_eq!(returned.unwrap(), [5], "the number of arguments");
    assert_eq!(device.take_printed(), "");
}

#[test]
fn threads_print_in_their_order() {
    let device = capturing();
    run(
        &device,
        &FEATURES,
        "print_threads",
        LaunchConfig::new(2, 2),
        &[0],
        1,
    )
    .unwrap();
    let expected = "block 0 thread 0\nblock 0 thread 1\nblock 1 thread 0\nblock 1 thread 1\n";
    assert_eq!(device.take_printed(), expected);
}

#[test]
fn output_is_bounded_and_says_when_it_was_cut() {
    let device = capturing();
    run(
        &device,
        &FEATURES,
        "print_threads",
        LaunchConfig::new(1, 32),
        &[0],
        2000,
    )
    .unwrap();
    let printed = device.take_printed();
    assert!(printed.ends_with("[further output of printf was dropped]\n"));
    assert_eq!(printed.len() / 1024, 1024);
}

#[test]
fn a_string_without_an_end_is_reported_and_earlier_text_is_kept() {
    let declarations =
        ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
        .global .b8 ended[3] = {111, 107, 0}; .global .b8 endless[2] = {110, 111};";
    let print = |text| {
        format!(
            "{{ .param .b64 format, values; .param .b32 count; mov.u64 %data, {text};
             st.param.b64 [format], %data; st.param.b64 [values], 0;
             call (count), vprintf, (format, values); }}"
        )
    };
    let (device, module) = (
        capturing(),
        snippet(declarations, &(print("ended") + &print("endless"))),
    );
    let overrun = fault(run(
        &device,
        &module,
        "test",
        LaunchConfig::new(1, 1),
        &[0],
        0,
    ));
    assert_eq!(overrun.kind, FaultKind::OutOfBounds);
    assert_eq!(device.take_printed(), "ok");
}
