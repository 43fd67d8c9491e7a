//! Runs a test's body in a child process, since a process loads and configures its driver once.

use std::fs;
use std::process::{self, Command};
use std::{env, fmt, thread};

use ptx_runtime::{Error, ErrorKind, Result};

const IS_CHILD: &str = "PTX_TEST_CHILD";
const LOG: &str = "STRICT_DRIVER_LOG";

/// This test binary, about to run only the current test.
pub(crate) struct Child(Command);

impl Child {
    pub(crate) fn strict() -> Self {
        Self::with_driver("STRICT_DRIVER")
    }

    /// Takes the driver from the folder that a variable of `tools/toolkit.sh` names.
    pub(crate) fn with_driver(variable: &str) -> Self {
        let test = thread::current()
            .name()
            .expect("a test's thread has its name")
            .to_owned();
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([&test, "--exact", "--ignored", "--nocapture"]);
        command.env(IS_CHILD, "1").env_remove("PTX_RUNTIME_DRIVER");
        command.env("LD_LIBRARY_PATH", toolkit_path(variable));
        Self(command)
    }

    pub(crate) fn env(mut self, variable: &str, value: &str) -> Self {
        self.0.env(variable, value);
        self
    }

    /// Makes the driver fail calls, as in `cuMemAlloc:2:700`.
    pub(crate) fn failing(self, calls: &str) -> Self {
        self.env("STRICT_DRIVER_FAIL", calls)
    }

    /// Runs `body` in the child, which must succeed and print no complaint, and gives the log.
    ///
    /// The child repeats the test up to its first `run` and exits there, so a test has one body.
    pub(crate) fn run(mut self, body: impl FnOnce() -> Result<()>) -> Log {
        if env::var_os(IS_CHILD).is_some() {
            body().unwrap();
            println!("{IS_CHILD} finished");
            process::exit(0);
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        let output = self.0.env(LOG, file.path()).output().unwrap();
        let log = Log::parse(&fs::read_to_string(file).unwrap());
        let (stdout, stderr) = (
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr),
        );
        let finished = output.status.success() && stdout.contains(&format!("{IS_CHILD} finished"));
        assert!(
            finished && stderr.is_empty(),
            "{log:?}\n{:?}\n{}\n{stderr}",
            self.0,
            output.status
        );
        log
    }

    /// As `run`, and the driver must have accepted every call and found no leak.
    pub(crate) fn run_cleanly(self, body: impl FnOnce() -> Result<()>) {
        let log = self.run(body);
        log.assert_accepted();
        assert_eq!(log.leaks(), "none", "{log:?}");
    }
}

pub(crate) fn toolkit_path(variable: &str) -> String {
    env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set: eval \"$(tools/toolkit.sh)\""))
}

/// In the child: the calls that `action` makes.
pub(crate) fn calls<T>(action: impl FnOnce() -> T) -> (T, Log) {
    let read = || fs::read_to_string(env::var_os(LOG).unwrap()).unwrap_or_default();
    let start = read().len();
    let result = action();
    (result, Log::parse(&read()[start..]))
}

/// In the child: the calls of an action that must succeed.
#[track_caller]
pub(crate) fn calls_of(action: impl FnOnce() -> Result<()>) -> Log {
    let (result, log) = calls(action);
    result.unwrap();
    log
}

/// In the child: the calls that dropping a value makes.
pub(crate) fn calls_of_dropping<T>(value: T) -> Log {
    calls(|| drop(value)).1
}

/// Asserts that the result is an error of this kind, whose message holds each of the parts.
#[track_caller]
pub(crate) fn assert_error<T>(result: Result<T>, kind: ErrorKind, parts: &[&str]) -> Error {
    let Err(error) = result else {
        panic!("expected an error with {parts:?}")
    };
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(
            error.to_string().contains(part),
            "{part:?} is not in: {error}"
        );
    }
    error
}

/// Lines such as `cuMemFreeAsync stream=0x5d0020 ptr=0x2d0000000000 -> 0`.
pub(crate) struct Log(pub(crate) Vec<String>);

impl Log {
    fn parse(text: &str) -> Self {
        Self(text.lines().map(str::to_owned).collect())
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.0
            .iter()
            .filter_map(|line| line.split(' ').next())
            .filter(|name| name.starts_with("cu"))
            .collect()
    }

    /// The names of the calls that do more than choose the context.
    pub(crate) fn work(&self) -> Vec<&str> {
        self.names()
            .into_iter()
            .filter(|name| !name.ends_with("etCurrent"))
            .collect()
    }

    pub(crate) fn all(&self, name: &str) -> Vec<&str> {
        self.0
            .iter()
            .map(String::as_str)
            .filter(|line| line.split(' ').next() == Some(name))
            .collect()
    }

    #[track_caller]
    pub(crate) fn only(&self, name: &str) -> &str {
        match self.all(name)[..] {
            [line] => line,
            _ => panic!("expected one {name} in {self:?}"),
        }
    }

    /// The value of `key` in each call of this name.
    pub(crate) fn fields(&self, name: &str, key: &str) -> Vec<&str> {
        self.all(name)
            .into_iter()
            .map(|line| field(line, key))
            .collect()
    }

    pub(crate) fn leaks(&self) -> &str {
        &self.only("leaks")["leaks ".len()..]
    }

    #[track_caller]
    pub(crate) fn assert_accepted(&self) {
        for line in self.0.iter().filter(|line| line.starts_with("cu")) {
            assert!(
                line.ends_with("-> 0") && !line.contains("dangling"),
                "{self:?}\nrefused: {line}"
            );
        }
    }
}

#[track_caller]
pub(crate) fn field<'a>(line: &'a str, key: &str) -> &'a str {
    let mut values = line
        .split(' ')
        .filter_map(|word| word.strip_prefix(key)?.strip_prefix('='));
    values
        .next()
        .unwrap_or_else(|| panic!("no {key} in {line}"))
}

/// A handle, as the log spells it.
pub(crate) fn handle(raw: *mut std::ffi::c_void) -> String {
    format!("{raw:p}")
}

/// A parameter's bytes, as the log spells them.
pub(crate) fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}
