//! A user's crate in a temporary folder, and what it costs to build.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use tempfile::TempDir;
use wait4::Wait4;

/// The resources of a command and all its children.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu_seconds: f64,
    /// The peak of the largest process.
    pub megabytes: f64,
}

impl Cost {
    pub const MOST: Self = Self {
        cpu_seconds: f64::INFINITY,
        megabytes: f64::INFINITY,
    };

    pub fn min(self, other: Self) -> Self {
        Self {
            cpu_seconds: self.cpu_seconds.min(other.cpu_seconds),
            megabytes: self.megabytes.min(other.megabytes),
        }
    }
}

pub struct Project(TempDir);

impl Project {
    /// A crate with this one dependency, and with no source yet.
    pub fn new(dependency: &str) -> Result<Self> {
        let project = Self(TempDir::new()?);
        fs::create_dir(project.path("src"))?;
        let package = "[package]\nname = 'user'\nedition = '2024'";
        project.write(
            "Cargo.toml",
            &format!("{package}\n[dependencies]\n{dependency}"),
        )?;
        Ok(project)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.path(file), text)?)
    }

    pub fn cargo(&self, arguments: &str) -> Command {
        let mut cargo = Command::new("cargo");
        cargo
            .arg("--quiet")
            .args(arguments.split(' '))
            .current_dir(&self.0);
        cargo.env_remove("CARGO_TARGET_DIR");
        cargo
    }

    pub fn run(&self, arguments: &str) -> Result<Cost> {
        let outcome = self
            .cargo(arguments)
            .stdout(Stdio::null())
            .spawn()?
            .wait4()?;
        ensure!(outcome.status.success(), "`cargo {arguments}` failed");
        let usage = outcome.rusage;
        Ok(Cost {
            cpu_seconds: (usage.utime + usage.stime).as_secs_f64(),
            megabytes: usage.maxrss as f64 / 1e6,
        })
    }
}
