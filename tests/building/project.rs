//! A package on disk, built by cargo. All share one target folder, so dependencies build once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub(crate) struct Project {
    root: PathBuf,
    target: PathBuf,
    fallback_mode: &'static str,
}

/// What one cargo command printed.
pub(crate) struct Outcome {
    succeeded: bool,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    /// A package with these further tables in its manifest, and no code yet.
    pub(crate) fn empty(name: &str, tables: &str) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("building")
            .join(name);
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        let project = Self {
            target: root.with_file_name("target"),
            root,
            fallback_mode: "",
        };
        let ptx_build = Path::new(REPOSITORY).join("ptx-build");
        project.write(
            "Cargo.toml",
            format!(
                "[package]\nname = {name:?}\nedition = '2024'\n[workspace]\n\
                 [build-dependencies]\nptx-build.path = {ptx_build:?}\n{tables}"
            ),
        );
        project.write(
            "Cargo.lock",
            fs::read(Path::new(REPOSITORY).join("Cargo.lock")).unwrap(),
        );
        project
    }

    /// A package whose build script runs `build`, and whose program prints its `OUT_DIR`.
    pub(crate) fn new(name: &str, build: &str, files: &[(&str, &str)]) -> Self {
        let project = Self::empty(name, "");
        project.write(
            "src/main.rs",
            r#"fn main() { print!("{}", env!("OUT_DIR")); }"#,
        );
        project.set_build(build);
        files
            .iter()
            .for_each(|(path, content)| project.write(path, content));
        project
    }

    /// Builds into `target` in the package, as most packages do. It links to the shared one.
    #[cfg(unix)]
    pub(crate) fn with_target_folder_inside(self) -> Self {
        let target = self.path("target");
        fs::create_dir_all(&self.target).unwrap();
        std::os::unix::fs::symlink(&self.target, &target).unwrap();
        Self { target, ..self }
    }

    /// Downloads dependencies that the workspace does not have.
    pub(crate) fn fetch(&self) {
        let mut cargo = Command::new(env!("CARGO"));
        let output = cargo.arg("fetch").current_dir(&self.root).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{errors}");
    }

    pub(crate) fn set_build(&self, build: &str) {
        self.write(
            "build.rs",
            format!("use ptx_build::*;\nfn main() {{ {build}.run(); }}"),
        );
    }

    pub(crate) fn set_fallback_mode(&mut self, mode: &'static str) {
        self.fallback_mode = mode;
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub(crate) fn run(&self) -> Outcome {
        let outcome = self.cargo_run();
        assert!(outcome.succeeded, "{}", outcome.stderr);
        outcome
    }

    #[track_caller]
    pub(crate) fn fail(&self) -> Outcome {
        let outcome = self.cargo_run();
        assert!(
            !outcome.succeeded && !outcome.stderr.contains("panicked"),
            "{}",
            outcome.stderr
        );
        outcome
    }

    fn cargo_run(&self) -> Outcome {
        let output = Command::new(env!("CARGO"))
            .args(["run", "--offline", "--verbose", "--color=never"])
            .current_dir(&self.root)
            .env("CARGO_TARGET_DIR", &self.target)
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("PTX_BUILD_FALLBACK", self.fallback_mode)
            .output()
            .unwrap();
        Outcome {
            succeeded: output.status.success(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Outcome {
    /// A file in `OUT_DIR`.
    pub(crate) fn output(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(Path::new(&self.stdout).join(name)).ok()
    }

    pub(crate) fn ptx(&self, name: &str) -> String {
        String::from_utf8(self.output(name).expect(name)).unwrap()
    }

    /// Whether the package's own build script ran. Those of its dependencies run only once.
    pub(crate) fn ran_script(&self) -> bool {
        self.stderr
            .lines()
            .any(|line| line.contains("Running") && line.ends_with("build-script-build`"))
    }

    #[track_caller]
    pub(crate) fn assert_says(&self, parts: &[&str]) {
        for part in parts {
            assert!(
                self.stderr.contains(part),
                "no {part:?} in:\n{}",
                self.stderr
            );
        }
    }
}
