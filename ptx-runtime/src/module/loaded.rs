//! The modules that one context has loaded, and the kernels looked up in them.

use std::any::Any;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use super::function::Function;
use super::handle::Module;
use super::jit::{self, LoadOptions, Loaded, c_name};
use crate::context::{Context, Device, ModuleTable};
use crate::driver::{CUdeviceptr, CUfunction, CUmodule, Status};
use crate::error::{Error, ErrorKind, Result, bail};
use crate::util::{TryOnce, lock};

/// The context owns what it loads, so closing a device releases even a `static` module.
#[derive(Default)]
struct LoadedModules {
    in_use: Mutex<Vec<Arc<Entry>>>,
    /// To be unloaded. That needs a wait for the context, which a capture does not allow.
    deferred: Mutex<Vec<Arc<Entry>>>,
}

struct Entry {
    /// `Module::key`.
    key: usize,
    /// The driver may read the image until the module is unloaded.
    _storage: Option<Arc<Vec<u8>>>,
    /// Filled outside the list's lock, so that one module's compilation holds up no other.
    loaded: TryOnce<Loaded>,
    /// Sorted by symbol. They are boxed because kernels cache their addresses.
    functions: Mutex<Vec<(String, Box<Function>)>>,
}

impl Module {
    /// Loads it now, so that the time and any error do not fall on its first launch. Loading it
    /// again does nothing, and a load that failed can be retried.
    pub fn load(&self, device: &Device) -> Result<()> {
        self.handle(&device.context)?;
        self.prepare_checks(&device.context)
    }

    /// Loads it with compiler options, or linked with other modules. Its kernels and variables
    /// then come from the result. It is an error if the device has loaded it already.
    pub fn load_with(&self, device: &Device, options: &LoadOptions) -> Result<()> {
        options.refuse_linking_checked(self)?;
        let context = &device.context;
        let mut loaded_here = false;
        self.entry(context).loaded.get_or_try_init(&mut || {
            loaded_here = true;
            self.compile(context, options)
        })?;
        if !loaded_here {
            bail!(
                Module,
                "{context} has already loaded {self:?}, so the options cannot apply: call \
                 `load_with` before the module's first use"
            );
        }
        self.prepare_checks(context)
    }

    /// Allocates what a checked launch needs, which it could not do inside cudarc's capture.
    fn prepare_checks(&self, _context: &Context) -> Result<()> {
        #[cfg(feature = "checked")]
        if self.image().is_checked() {
            _context.records.shared()?;
        }
        Ok(())
    }

    /// Loads it if need be, and gives its `CUmodule`, valid while it and the device are alive.
    pub fn as_raw(&self, device: &Device) -> Result<*mut c_void> {
        Ok(self.handle(&device.context)?.0 as *mut c_void)
    }

    fn entry(&self, context: &Context) -> Arc<Entry> {
        let table: &dyn Any = &**(context.modules).get_or_init(|| Box::<LoadedModules>::default());
        let table: &LoadedModules = table.downcast_ref().expect("the only kind of table");
        let (key, mut entries) = (self.key(), lock(&table.in_use));
        if let Some(entry) = entries.iter().find(|entry| entry.key == key) {
            return Arc::clone(entry);
        }
        let entry = Arc::new(Entry {
            key,
            _storage: self.storage(),
            loaded: TryOnce::new(),
            functions: Mutex::default(),
        });
        entries.push(Arc::clone(&entry));
        entry
    }

    fn handle(&self, context: &Context) -> Result<CUmodule> {
        let mut load = || self.compile(context, &LoadOptions::new());
        Ok(self
            .entry(context)
            .loaded
            .get_or_try_init(&mut load)?
            .handle)
    }

    fn compile(&self, context: &Context, options: &LoadOptions) -> Result<Loaded> {
        #[cfg(feature = "checked")]
        let text = self.with_register_limits(context, options)?;
        #[cfg(not(feature = "checked"))]
        let text = None;
        // SAFETY: the text is the image's, but for directives in places that the rewriter chose.
        unsafe { jit::load(context, self.image(), text, options) }
    }

    /// A checked module's text with each kernel held to its original's registers, which only the driver
    /// can count. The original stays loaded, since unloading could wait for the device or spoil a capture.
    #[cfg(feature = "checked")]
    fn with_register_limits(
        &self,
        context: &Context,
        options: &LoadOptions,
    ) -> Result<Option<Vec<u8>>> {
        use crate::driver::attribute::device::MAX_THREADS_PER_MULTIPROCESSOR;
        let (image, driver) = (self.image(), context.driver);
        let is_wanted = options.keeps_occupancy() && !driver.is_emulated;
        let Some(original) = image.original.filter(|_| is_wanted) else {
            return Ok(None);
        };
        let module = Self::new(original.image);
        let registers = |&(symbol, at)| {
            // SAFETY: the module is static, so its functions live as long as the context.
            let function = unsafe { &*module.function(context, symbol)? };
            Ok((at, function.attributes(context)?.registers))
        };
        let kernels: Result<Vec<_>> = original.kernels.iter().map(registers).collect();
        let kernels = match kernels {
            // The rewriter drops some things that a driver refuses, such as `.ptr.shared`.
            Err(error) if error.kind() == ErrorKind::Module => return Ok(None),
            kernels => kernels?,
        };
        let threads = driver.device_attribute(context.device, MAX_THREADS_PER_MULTIPROCESSOR)?;
        Ok(Some(ptx_checked::limit_registers(
            image.as_bytes(),
            &kernels,
            threads,
        )))
    }

    /// The result is valid while both the context and the module are alive.
    pub(super) fn function(&self, context: &Context, symbol: &str) -> Result<*const Function> {
        let handle = self.handle(context)?;
        let entry = self.entry(context);
        let mut functions = lock(&entry.functions);
        let index = functions.partition_point(|(other, _)| other.as_str() < symbol);
        if functions
            .get(index)
            .is_none_or(|(found, _)| found != symbol)
        {
            let (driver, name, mut function) = (context.bind()?, c_name(symbol)?, CUfunction(0));
            // SAFETY: the module is loaded, the name ends in a NUL, and the output is a valid handle.
            unsafe { driver.cuModuleGetFunction(&mut function, handle, name.as_ptr()) }
                .map_err(|error| explain_lookup(error, self, "kernel", symbol))?;
            let function = Function::new(context, function)?;
            functions.insert(index, (symbol.to_owned(), Box::new(function)));
        }
        Ok(&raw const *functions[index].1)
    }

    /// The address of a variable, which must have at least `bytes` bytes. The driver's size is what
    /// counts, since linking may have chosen another definition than the file's.
    pub(crate) fn variable(
        &self,
        context: &Context,
        symbol: &str,
        bytes: usize,
    ) -> Result<CUdeviceptr> {
        // These hold the formats of `printf`, with which it could be made to read anything.
        if self.image().is_checked() && symbol.starts_with("__ptx_checked") {
            bail!(
                InvalidArgument,
                "`{symbol}` is private to the checks of {self:?}"
            );
        }
        let (handle, name) = (self.handle(context)?, c_name(symbol)?);
        let (driver, mut address, mut size) = (context.bind()?, 0, 0);
        // SAFETY: the module is loaded, the name ends in a NUL, and the outputs are valid.
        unsafe { driver.cuModuleGetGlobal_v2(&mut address, &mut size, handle, name.as_ptr()) }
            .map_err(|error| explain_lookup(error, self, "variable", symbol))?;
        if bytes > size {
            bail!(
                InvalidArgument,
                "`{symbol}` has {size} bytes, so {bytes} cannot be copied"
            );
        }
        Ok(address)
    }
}

impl ModuleTable for LoadedModules {
    fn unload(&self, context: &Context, key: Option<usize>) {
        let mut loaded: Vec<_> = lock(&self.in_use)
            .extract_if(.., |entry| key.is_none_or(|key| entry.key == key))
            .filter(|entry| entry.loaded.get().is_some())
            .collect();
        if loaded.is_empty() && key.is_some() {
            return;
        }
        lock(&self.deferred).append(&mut loaded);
        self.unload_deferred(context);
    }

    fn unload_deferred(&self, context: &Context) {
        // Held throughout, so that no module joins the list after the wait.
        let mut deferred = lock(&self.deferred);
        if deferred.is_empty() || !context.synchronize_in_drop() {
            return;
        }
        for &Loaded { handle, .. } in deferred.iter().filter_map(|entry| entry.loaded.get()) {
            // SAFETY: the module is ours, none of its kernels runs, and none can be launched.
            context.clean_up(&|| unsafe { context.bind()?.cuModuleUnload(handle) });
        }
        deferred.clear();
    }
}

fn explain_lookup(error: Error, module: &Module, noun: &str, symbol: &str) -> Error {
    let failure = format!("cannot load the {noun} `{symbol}` of {module:?}: {error}");
    let (kind, message) = match error.status() {
        Some(Status::NOT_FOUND) => (
            ErrorKind::NotFound,
            format!("the code loaded from {module:?} has no {noun} `{symbol}`"),
        ),
        // With lazy loading, a symbol reaches the GPU only now, and not with its module.
        Some(Status::STREAM_CAPTURE_UNSUPPORTED) => (
            ErrorKind::Capture,
            format!(
                "{failure}\nhelp: to load it, call a variable's `as_ptr(&device)` or \
                 `KERNEL.attributes(&device)` before the capture"
            ),
        ),
        _ => (error.kind(), failure),
    };
    error.reworded(kind, message)
}
