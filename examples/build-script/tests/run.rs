//! Without a toolkit, this runs the committed PTX.

use std::process::Command;

#[test]
fn the_example_computes_its_polynomial() {
    let output = Command::new(env!("CARGO_BIN_EXE_build-script-example"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    // 4 (2 * 100 - 3 * 10 + 5)
    assert!(String::from_utf8_lossy(&output.stdout).contains("4 p(10) = 700,"));
}
