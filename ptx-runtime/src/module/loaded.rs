//! The modules that one context has loaded, and the kernels looked up in them.

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

use once_cell::sync::OnceCell;

use super::{LoadOptions, Module, jit};
use crate::device::Context;
use crate::driver::{CUdeviceptr, CUfunction, CUmodule, Status};
use crate::error::bail;
use crate::kernel::Function;
use crate::{Error, ErrorKind, Result, lock};

/// The context owns what it loads, so closing a device releases even a `static` module.
#[derive(Default)]
pub(crate) struct LoadedModules {
    in_use: Mutex<Vec<Arc<Entry>>>,
    /// Loaded, and waiting to be unloaded until the context can be waited for.
    discarded: Mutex<Vec<Arc<Entry>>>,
}

struct Entry {
    /// `Module::key`.
    key: usize,
    /// The driver may read the image until the module is unloaded.
    _storage: Option<Arc<Vec<u8>>>,
    /// Filled outside the list's lock, so that one module's compilation holds up no other.
    handle: OnceCell<CUmodule>,
    /// By symbol. They are boxed because kernels cache their addresses.
    functions: Mutex<HashMap<String, Box<Function>>>,
}

impl LoadedModules {
    fn entry(&self, module: &Module) -> Arc<Entry> {
        let key = module.key();
        let mut entries = lock(&self.in_use);
        if let Some(entry) = entries.iter().find(|entry| entry.key == key) {
            return Arc::clone(entry);
        }
        let entry = Arc::new(Entry {
            key,
            _storage: module.storage(),
            handle: OnceCell::new(),
            functions: Mutex::default(),
        });
        entries.push(Arc::clone(&entry));
        entry
    }

    pub(super) fn handle(&self, context: &Context, module: &Module) -> Result<CUmodule> {
        let load = || jit::load(context, module.image(), &LoadOptions::new());
        self.entry(module).handle.get_or_try_init(load).copied()
    }

    pub(super) fn load_with(
        &self,
        context: &Context,
        module: &Module,
        options: &LoadOptions,
    ) -> Result<()> {
        let mut loaded_here = false;
        self.entry(module).handle.get_or_try_init(|| {
            loaded_here = true;
            jit::load(context, module.image(), options)
        })?;
        if !loaded_here {
            bail!(
                Module,
                "{context} has already loaded {module:?}, so the options cannot apply: call \
                 `load_with` before the module's first use"
            );
        }
        Ok(())
    }

    /// The result is valid while both the context and the module are alive.
    pub(crate) fn function(
        &self,
        context: &Context,
        module: &Module,
        symbol: &str,
    ) -> Result<*const Function> {
        let handle = self.handle(context, module)?;
        let entry = self.entry(module);
        let mut functions = lock(&entry.functions);
        if !functions.contains_key(symbol) {
            let mut function = CUfunction(0);
            // SAFETY: the module is loaded, the name ends in a NUL, and the output is a valid handle.
            unsafe {
                context
                    .bind()?
                    .cuModuleGetFunction(&mut function, handle, c_name(symbol)?.as_ptr())
            }
            .map_err(|error| explain_lookup(error, module, "kernel", symbol))?;
            functions.insert(
                symbol.to_owned(),
                Box::new(Function::new(context, function)?),
            );
        }
        Ok(&raw const *functions[symbol])
    }

    /// The address and size of a variable.
    pub(super) fn variable(
        &self,
        context: &Context,
        module: &Module,
        symbol: &str,
    ) -> Result<(CUdeviceptr, usize)> {
        let (handle, name) = (self.handle(context, module)?, c_name(symbol)?);
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is loaded, the name ends in a NUL, and the outputs are valid.
        unsafe {
            context
                .bind()?
                .cuModuleGetGlobal_v2(&mut address, &mut bytes, handle, name.as_ptr())
        }
        .map_err(|error| explain_lookup(error, module, "variable", symbol))?;
        Ok((address, bytes))
    }

    /// Unloads the module with this key, or else all of them, once their kernels have finished.
    pub(crate) fn unload(&self, context: &Context, key: Option<usize>) {
        let mut loaded: Vec<_> = lock(&self.in_use)
            .extract_if(.., |entry| key.is_none_or(|key| entry.key == key))
            .filter(|entry| entry.handle.get().is_some())
            .collect();
        if loaded.is_empty() && key.is_some() {
            return;
        }
        lock(&self.discarded).append(&mut loaded);
        self.unload_discarded(context);
    }

    /// Does nothing during a capture, which a wait for the context would spoil.
    pub(crate) fn unload_discarded(&self, context: &Context) {
        // Held throughout, so that no module joins the list after the wait.
        let mut discarded = lock(&self.discarded);
        if discarded.is_empty() || !context.settle() {
            return;
        }
        for &handle in discarded.iter().filter_map(|entry| entry.handle.get()) {
            // SAFETY: the module is ours, none of its kernels runs, and none can be launched.
            context.clean_up(&|| unsafe { context.bind()?.cuModuleUnload(handle) });
        }
        discarded.clear();
    }
}

pub(super) fn c_name(name: &str) -> Result<CString> {
    match CString::new(name) {
        Ok(name) => Ok(name),
        Err(_) => bail!(InvalidArgument, "the name {name:?} holds a NUL"),
    }
}

fn explain_lookup(error: Error, module: &Module, noun: &str, symbol: &str) -> Error {
    if error.status() == Some(Status::NOT_FOUND) {
        error.reworded(
            ErrorKind::NotFound,
            format!("the code loaded from {module:?} has no {noun} `{symbol}`"),
        )
    } else {
        error.during(format_args!(
            "cannot load the {noun} `{symbol}` of {module:?}"
        ))
    }
}
