//! Has the driver compile, link and load an image.

use std::ffi::{CString, c_void};
use std::ptr;

use super::diagnosis;
use super::handle::Module;
use super::image::{Format, Image};
use crate::context::Context;
use crate::driver::{CUlinkState, CUmodule};
use crate::error::{Result, bail};
use crate::util::text_before_nul;

// Values of `CUjit_option`.
const MAX_REGISTERS: u32 = 0;
const ERROR_LOG_BUFFER: u32 = 5;
const ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
const OPTIMIZATION_LEVEL: u32 = 7;
const GENERATE_DEBUG_INFO: u32 = 11;
const GENERATE_LINE_INFO: u32 = 13;

const LOG_CAPACITY: usize = 16 * 1024;

/// How [`Module::load_with`] compiles PTX, and what it links it with.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct LoadOptions {
    settings: Vec<(u32, u32)>,
    linked: Vec<Module>,
    #[cfg(feature = "checked")]
    ignores_occupancy: bool,
}

impl LoadOptions {
    /// The driver's defaults, and no linking.
    pub fn new() -> Self {
        Self::default()
    }

    /// Limits the registers of each thread.
    pub fn max_registers(self, count: u32) -> Self {
        self.set(MAX_REGISTERS, count)
    }

    /// Sets how hard the compiler optimises, from 0 to 4. The default is 4.
    pub fn optimization_level(self, level: u32) -> Self {
        self.set(OPTIMIZATION_LEVEL, level)
    }

    /// Keeps line numbers for profilers.
    pub fn line_info(self, keep: bool) -> Self {
        self.set(GENERATE_LINE_INFO, keep.into())
    }

    /// Generates information for debuggers.
    pub fn debug_info(self, generate: bool) -> Self {
        self.set(GENERATE_DEBUG_INFO, generate.into())
    }

    /// Whether `#[checked]` kernels are held to the registers of their originals, for which the device
    /// loads those too. They are, unless another option changes the code.
    #[cfg(feature = "checked")]
    pub fn keep_occupancy(mut self, keep: bool) -> Self {
        self.ignores_occupancy = !keep;
        self
    }

    /// Links in another module, for code that was compiled with `nvcc -rdc=true`.
    ///
    /// The result has its own copy of that module's variables. A `#[checked]` module is refused.
    pub fn link(mut self, module: &Module) -> Self {
        self.linked.push(module.clone());
        self
    }

    /// Linking could replace a checked function or variable with another of the same name.
    pub(super) fn refuse_linking_checked(&self, module: &Module) -> Result<()> {
        let mut all = self.linked.iter().chain([module]);
        match all.find(|module| module.image().is_checked()) {
            Some(checked) if !self.linked.is_empty() => bail!(
                Module,
                "cannot link {checked:?}: it is `#[checked]`, and linking could replace its functions"
            ),
            _ => Ok(()),
        }
    }

    /// The original is compiled with no options, so it says nothing about code that they change.
    #[cfg(feature = "checked")]
    pub(super) fn keeps_occupancy(&self) -> bool {
        let is_default = |setting: &(u32, u32)| {
            matches!(
                setting,
                (GENERATE_LINE_INFO, _) | (GENERATE_DEBUG_INFO, 0) | (OPTIMIZATION_LEVEL, 4)
            )
        };
        !self.ignores_occupancy && self.settings.iter().all(is_default)
    }

    fn set(mut self, key: u32, value: u32) -> Self {
        self.settings.retain(|setting| setting.0 != key);
        self.settings.push((key, value));
        self
    }
}

/// The driver's two parallel arrays of options. It writes to the values and the log, and a linker
/// keeps pointing at them until it is destroyed.
struct Arguments {
    keys: Vec<u32>,
    values: Vec<*mut c_void>,
    log: Vec<u8>,
}

impl Arguments {
    fn new(options: &LoadOptions) -> Self {
        let mut log = vec![0; LOG_CAPACITY];
        // A number is passed as the value of the pointer itself.
        let mut keys = vec![ERROR_LOG_BUFFER, ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = vec![
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(LOG_CAPACITY),
        ];
        for &(key, value) in &options.settings {
            keys.push(key);
            values.push(ptr::without_provenance_mut(value as usize));
        }
        Self { keys, values, log }
    }

    fn as_raw(&mut self) -> (u32, *mut u32, *mut *mut c_void) {
        (
            self.keys.len() as u32,
            self.keys.as_mut_ptr(),
            self.values.as_mut_ptr(),
        )
    }
}

/// A module of the driver's.
pub(super) struct Loaded {
    pub(super) handle: CUmodule,
    /// What the driver was given, if not the image. It may read that until the module is unloaded.
    _text: Option<Vec<u8>>,
}

/// # Safety
///
/// `text` takes the place of the image's bytes, and must be as valid.
pub(super) unsafe fn load(
    context: &Context,
    image: Image<'_>,
    text: Option<Vec<u8>>,
    options: &LoadOptions,
) -> Result<Loaded> {
    let mut arguments = Arguments::new(options);
    let mut blamed = image;
    let loaded = if options.linked.is_empty() {
        let start = text.as_deref().unwrap_or(image.as_bytes()).as_ptr().cast();
        // SAFETY: an `Image` is valid, and so is `text`. Both are kept until the module is unloaded.
        unsafe { load_data(context, start, arguments.as_raw()) }
    } else {
        link(context, &mut blamed, &options.linked, &mut arguments)
    };
    let log = text_before_nul(&arguments.log);
    Ok(Loaded {
        handle: loaded.map_err(|error| diagnosis::explain(error, context, blamed, &log))?,
        _text: text,
    })
}

/// # Safety
///
/// `image` must be a whole, valid image, and the options must come from live `Arguments`.
unsafe fn load_data(
    context: &Context,
    image: *const c_void,
    (count, keys, values): (u32, *mut u32, *mut *mut c_void),
) -> Result<CUmodule> {
    let (driver, mut module) = (context.bind()?, CUmodule(0));
    // SAFETY: the caller guarantees the inputs, and the output is a valid handle.
    unsafe { driver.cuModuleLoadDataEx(&mut module, image, count, keys, values) }?;
    Ok(module)
}

/// Links `image` with `others`. If one of those is refused, `image` is left pointing at it.
fn link<'a>(
    context: &Context,
    image: &mut Image<'a>,
    others: &'a [Module],
    arguments: &mut Arguments,
) -> Result<CUmodule> {
    let linker = Linker::new(context, arguments)?;
    linker.add(*image)?;
    for other in others {
        linker
            .add(other.image())
            .inspect_err(|_| *image = other.image())?;
    }
    let (driver, mut cubin, mut bytes) = (context.driver, ptr::null_mut(), 0);
    // SAFETY: the outputs are valid, and the cubin lives until the linker is dropped.
    unsafe {
        driver.cuLinkComplete(linker.state, &mut cubin, &mut bytes)?;
        load_data(context, cubin, (0, ptr::null_mut(), ptr::null_mut()))
    }
}

struct Linker<'a> {
    context: &'a Context,
    state: CUlinkState,
}

impl<'a> Linker<'a> {
    fn new(context: &'a Context, arguments: &'a mut Arguments) -> Result<Self> {
        let (count, keys, values) = arguments.as_raw();
        let (driver, mut state) = (context.bind()?, CUlinkState(0));
        // SAFETY: the arguments stay borrowed for the linker's life, and the output is a valid handle.
        unsafe { driver.cuLinkCreate_v2(count, keys, values, &mut state) }?;
        Ok(Self { context, state })
    }

    fn add(&self, image: Image<'_>) -> Result<()> {
        // Values of `CUjitInputType`.
        let input_type = match image.format() {
            Format::Cubin => 0,
            Format::Ptx => 1,
            Format::Fatbin => 2,
        };
        let (bytes, name) = (image.as_bytes(), c_name(image.name())?);
        // SAFETY: an `Image` is valid, and the driver only reads it and the name, during the call.
        unsafe {
            self.context.driver.cuLinkAddData_v2(
                self.state,
                input_type,
                bytes.as_ptr().cast_mut().cast(),
                bytes.len(),
                name.as_ptr(),
                0,
                ptr::null_mut(),
                ptr::null_mut(),
            )
        }
    }
}

impl Drop for Linker<'_> {
    fn drop(&mut self) {
        // SAFETY: the state is ours, and its cubin is no longer needed.
        self.context
            .clean_up(&|| unsafe { self.context.bind()?.cuLinkDestroy(self.state) });
    }
}

pub(super) fn c_name(name: &str) -> Result<CString> {
    match CString::new(name) {
        Ok(name) => Ok(name),
        Err(_) => bail!(InvalidArgument, "the name {name:?} holds a NUL"),
    }
}
