//! A right kernel stays right as a checked kernel, with the emulator's checks on.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use ptx_runtime::emulator::{Check, Settings};
use ptx_runtime::{Device, LaunchConfig, Module};

use crate::launching::{Checked, lend};
use crate::support::ELEMENTS;

/// All tests share these, since a large module is slow to rewrite and to load.
static MODULES: LazyLock<Mutex<HashMap<Vec<u8>, Arc<Checked>>>> = LazyLock::new(Mutex::default);
static DEVICE: LazyLock<Device> = LazyLock::new(|| {
    // The emulator excuses a racy or undefined value that it sees is dropped. In these, the
    // added checks keep it from seeing that.
    let settings = Settings::default()
        .skip_check_in(
            Check::Races,
            &["dropped_after_barrier_right", "scan_of_rows"],
        )
        .skip_check_in(
            Check::UndefinedValues,
            &["edge_of_a_tile_right", "edge_in_doubles_right"],
        );
    Device::emulated_with(settings).unwrap()
});

fn checked(module: &Module) -> Arc<Checked> {
    let mut modules = MODULES.lock().unwrap();
    let entry = modules.entry(module.image().as_bytes().to_vec());
    (entry.or_insert_with(|| Arc::new(Checked::new(module)))).clone()
}

/// Checks that a kernel gives the same bytes checked and unchecked, unless the rewriter refuses it.
pub(crate) fn assert_same(module: &Module, name: &str, config: LaunchConfig, unchecked: &[i32]) {
    let checked = checked(module);
    if checked.plan(name).is_none() {
        return println!("`{name}` is refused");
    }
    let stream = DEVICE.stream().unwrap();
    let a = stream.upload(&Vec::from_iter(0..ELEMENTS)).unwrap();
    let b = stream.zeros::<i32>(a.len()).unwrap();
    let report = checked.launch(&stream, name, config, &[lend(&a, false), lend(&b, true)]);
    assert_eq!(report.unwrap_or_else(|error| panic!("{error}")), None);
    // Padding from local memory is undefined, and a checked kernel zeroes it. The first word has none.
    let has_padding = module.image().name() == "padding.cu";
    let words = if has_padding { 1 } else { unchecked.len() };
    let is_same = stream.download(&b).unwrap()[..words] == unchecked[..words];
    assert!(is_same, "the checks change the result of {name}");
}
