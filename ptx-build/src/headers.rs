//! The standard headers, which NVRTC lacks.

use std::{env, fs};

use tempfile::TempDir;

use crate::{Error, Result};

/// Included before every source, because nvcc makes all of this visible without an `#include`.
pub(crate) const PRELUDE: &str = "ptx_build_prelude.h";

/// The folder that diagnostics and line information place these headers in.
pub(crate) const SUPPLIED_FOLDER: &str = "<ptx-build>/";

macro_rules! supplied {
    ($name:literal) => {
        concat!(
            "#line 1 \"<ptx-build>/",
            $name,
            "\"\n",
            include_str!(concat!("../include/", $name))
        )
    };
}

macro_rules! from_toolkit {
    ($name:literal) => {
        concat!(
            "#include <cuda/std/",
            $name,
            ">\nnamespace std { using namespace ::cuda::std; }\n"
        )
    };
}

const IN_PRELUDE: &str = "";

/// Each header's names and its text.
const STANDARD: &[(&[&str], &str)] = &[
    (
        &[PRELUDE],
        concat!(
            supplied!("math.h"),
            supplied!("limits.h"),
            supplied!("runtime.h")
        ),
    ),
    (&["math.h", "cmath", "limits.h", "climits"], IN_PRELUDE),
    (&["stddef.h", "cstddef", "stdio.h", "cstdio"], IN_PRELUDE),
    (&["stdlib.h", "cstdlib", "string.h", "cstring"], IN_PRELUDE),
    (&["assert.h", "cassert", "stdbool.h"], IN_PRELUDE),
    (&["stdint.h", "cstdint"], supplied!("stdint.h")),
    (&["float.h", "cfloat"], supplied!("float.h")),
    (&["limits"], from_toolkit!("limits")),
    (&["type_traits"], from_toolkit!("type_traits")),
];

/// Writes the headers to a temporary folder.
///
/// NVRTC can take headers from memory, but those would hide every file of the same name: the
/// user's own `"math.h"`, and the `"cstddef"` in the toolkit's C++ library.
pub(crate) fn write() -> Result<TempDir> {
    let folder = TempDir::with_prefix("ptx-build-").map_err(Error::io(&env::temp_dir()))?;
    for (names, text) in STANDARD {
        for name in *names {
            let path = folder.path().join(name);
            fs::write(&path, text).map_err(Error::io(&path))?;
        }
    }
    Ok(folder)
}
