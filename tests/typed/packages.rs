//! What only whole packages show: crate boundaries, a renamed dependency, rebuilds, features and
//! the size of a binary. They share a target folder, so that the dependencies build once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const KERNELS: &str = include_str!("kernels/kernels.ptx");

/// The dependency on `ptx-runtime`, under the name `gpu`.
fn runtime(features: &str) -> String {
    format!(
        "gpu = {{ package = 'ptx-runtime', path = '{REPOSITORY}/ptx-runtime', features = [{features}] }}"
    )
}

struct Package(PathBuf);

impl Package {
    fn new(name: &str, dependency: &str) -> Self {
        let package = Self(
            Path::new(env!("CARGO_TARGET_TMPDIR"))
                .join("typed")
                .join(name),
        );
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2021'\n[dependencies]\n{dependency}\n[workspace]"
        );
        package.write("Cargo.toml", manifest);
        package.write(
            "Cargo.lock",
            fs::read(Path::new(REPOSITORY).join("Cargo.lock")).unwrap(),
        );
        package
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// What the program prints, or else what cargo does.
    fn run(&self) -> Result<String, String> {
        let output = Command::new(env!("CARGO"))
            .args(["run", "--offline", "--quiet", "--color=never"])
            .current_dir(&self.0)
            .env("CARGO_TARGET_DIR", self.0.with_file_name("target"))
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() {
            Ok(text(output.stdout))
        } else {
            Err(text(output.stderr))
        }
    }
}

#[test]
fn one_crate_exports_kernels_and_another_launches_them() {
    let library = Package::new("exporter", &runtime("'emulator'"));
    library.write("kernels.ptx", format!("{KERNELS}// the used image"));
    library.write("unused.ptx", format!("{KERNELS}// the unused image"));
    library.write("src/lib.rs", include_str!("packages/exporter.rs"));
    let program = Package::new("importer", "exporter.path = '../exporter'");
    program.write("src/own.ptx", include_str!("kernels/bits.ptx"));
    program.write("src/main.rs", include_str!("packages/importer.rs"));

    let binary = fs::read(program.run().unwrap()).unwrap();
    let binary = String::from_utf8_lossy(&binary);
    let copies =
        ["// the used image", "// the unused image"].map(|mark| binary.matches(mark).count());
    assert_eq!(copies, [1, 0]);
}

#[test]
fn editing_the_ptx_alone_rebuilds_also_after_an_error() {
    let package = Package::new("edited", &runtime(""));
    let main =
        r#"gpu::embed_ptx!("k.ptx"); fn main() { print!("{:?}", k::k::KERNEL.param_sizes()) }"#;
    package.write("src/main.rs", main);
    let run_with = |comment: &str, param: &str| {
        let header = ".version 8.0\n.target sm_75\n.address_size 64";
        package.write(
            "src/k.ptx",
            format!("{header} // {comment}\n.entry k({param}) {{}}\n"),
        );
        package.run()
    };
    assert_eq!(run_with("", ".param .u32 a").as_deref(), Ok("[4]"));
    assert_eq!(run_with("é", ".param .u64 a").as_deref(), Ok("[8]"));
    assert_eq!(run_with("é", ".param .u16 a").as_deref(), Ok("[2]"));
    let errors = run_with("", ".param .u16").unwrap_err();
    assert!(errors.contains("k.ptx:4:"), "{errors}");
    assert_eq!(run_with("", ".param .u8 a").as_deref(), Ok("[1]"));
}

#[test]
fn what_needs_a_feature_names_it() {
    let package = Package::new("featureless", &runtime(""));
    package.write("kernels.ptx", KERNELS);
    package.write(
        "small.cubin",
        include_bytes!("../corpus/binary/small.nvcc-13.0.sm_90.cubin"),
    );
    for (main, feature) in [
        (
            r#"gpu::embed_ptx!("small.cubin"); fn main() {}"#,
            "needs the `binary` feature",
        ),
        (
            include_str!("packages/lookup.rs"),
            "needs the `reader` feature",
        ),
        (include_str!("packages/halves.rs"), "F16NeedsTheHalfFeature"),
    ] {
        package.write("src/main.rs", main);
        let errors = package.run().unwrap_err();
        assert!(
            errors.contains(feature) && errors.contains("1 previous error"),
            "{errors}"
        );
    }
}
