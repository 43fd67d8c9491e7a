//! A copy of `examples/build-script`, edited as its user would edit it.

use std::fs;
use std::path::Path;

use crate::project::{Project, REPOSITORY};

const HEADER: &str = "kernels/coefficients.cuh";
const COMMITTED: [&str; 2] = ["ptx/polynomial.ptx", "ptx/scale.ptx"];

fn copy_of_example() -> Project {
    let runtime = Path::new(REPOSITORY).join("ptx-runtime");
    let project = Project::empty(
        "example",
        &format!(
            "[dependencies]\nptx-runtime = {{ path = {runtime:?}, features = ['binary', 'emulator'] }}"
        ),
    );
    let files = [
        "build.rs",
        "src/main.rs",
        "kernels/polynomial.cu",
        "kernels/scale.cu",
        HEADER,
    ];
    for file in files.into_iter().chain(COMMITTED) {
        let original = Path::new(REPOSITORY)
            .join("examples/build-script")
            .join(file);
        project.write(file, fs::read(original).unwrap());
    }
    project
}

#[track_caller]
fn assert_computes(project: &Project, value: u32) {
    let stdout = project.run().stdout;
    assert!(stdout.contains(&format!("4 p(10) = {value},")), "{stdout}");
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn editing_a_header_changes_the_result_but_not_the_committed_ptx() {
    let mut project = copy_of_example();
    let committed = COMMITTED.map(|file| project.read(file));
    project.set_fallback_mode("update");
    assert_computes(&project, 4 * (200 - 30 + 5));
    assert_eq!(
        COMMITTED.map(|file| project.read(file)),
        committed,
        "build the example with PTX_BUILD_FALLBACK=update"
    );

    project.set_fallback_mode("");
    project.run();
    assert!(!project.run().ran_script());
    project.write(
        HEADER,
        project.read(HEADER).replace("{2, -3, 5}", "{1, 2, 3}"),
    );
    assert_computes(&project, 4 * 123);

    project.set_fallback_mode("use");
    assert_computes(&project, 4 * (200 - 30 + 5));
}
