//! What a module offers the host, whichever format it came in.

use crate::{ParamType, Target, Version};

/// The kernels, device functions and variables of a module.
#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    /// The format that the module was read from.
    pub format: Format,
    /// The PTX ISA version, where the module holds PTX.
    pub version: Option<Version>,
    /// The architectures that the module has code for.
    pub targets: Vec<Target>,
    /// The kernels that the module defines, in its order.
    pub kernels: Vec<Kernel>,
    /// The device functions that the module defines or needs.
    pub functions: Vec<Function>,
    /// The variables at module scope.
    pub variables: Vec<Variable>,
}

impl Interface {
    /// The kernel with exactly this symbol.
    pub fn kernel(&self, symbol: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.symbol == symbol)
    }
}

/// How a module is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// PTX text, which the driver compiles.
    Ptx,
    /// Machine code for one architecture.
    Cubin,
    /// A bundle of PTX and cubins, from which the driver picks.
    Fatbin,
}

/// An `.entry`: a function that the host can launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// The name that the driver knows it by.
    pub symbol: String,
    /// The symbol as C++ spells it, if it is mangled.
    pub demangled: Option<Demangled>,
    /// The line of its definition, in PTX.
    pub line: Option<u32>,
    /// Its parameters, in order.
    pub params: Vec<Param>,
    /// What it demands of a launch.
    pub bounds: LaunchBounds,
}

/// A mangled symbol, spelled as in C++.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Demangled {
    /// The name with its namespaces and template arguments: `ops::scale<float, 4>`.
    pub name: String,
    /// The parameter types, such as `float const*`. A variable has none.
    pub params: Vec<String>,
}

/// A parameter of a kernel or device function.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// Its name in the module; empty where the format keeps none.
    pub name: String,
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment in bytes. For a cubin, it is inferred from the size and offset.
    pub align: u32,
    /// Its place among the parameters. Past an alignment of 16 the GPU decides, and this is `None`.
    pub offset: Option<u32>,
    /// Its type as the module declares it, which no recovery can contradict.
    pub storage: Storage,
    /// Everything that is known about its type.
    pub ty: ParamType,
}

/// The class of a declared parameter type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// `.u32`, `.s64` and the like. Compilers write `.u` whatever the sign.
    Integer,
    /// `.f16`, `.f32` or `.f64`.
    Float,
    /// `.b32` and the like, which newer compilers use for floats too.
    Bits,
    /// An array of any type: how a struct is passed by value.
    Array,
    /// The module gives a size at most.
    Unknown,
}

/// The directives that constrain a kernel's launch. Missing dimensions are 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaunchBounds {
    /// `.maxntid`: a block may have at most the product of these threads, in any shape.
    pub max_block: Option<[u32; 3]>,
    /// `.reqntid`: a block must have exactly this shape.
    pub required_block: Option<[u32; 3]>,
    /// `.reqnctapercluster`: a cluster must have exactly this shape.
    pub required_cluster: Option<[u32; 3]>,
    /// `.maxclusterrank`: a cluster may have at most this many blocks.
    pub max_cluster_blocks: Option<u32>,
    /// `.explicitcluster`: the kernel must be launched in clusters.
    pub needs_cluster: bool,
    /// `.minnctapersm`: the blocks per multiprocessor that the compiler aims for.
    pub min_blocks_per_multiprocessor: Option<u32>,
    /// `.maxnreg`: the registers that a thread may use.
    pub max_registers: Option<u32>,
}

/// A `.func`: a function that only device code can call.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// Its name in the module.
    pub symbol: String,
    /// Who else can call it. [`Linkage::Extern`] means that another module must define it.
    pub linkage: Linkage,
    /// Its return values. A cubin does not record them.
    pub returns: Vec<Param>,
    /// Its parameters, in order. A cubin does not record them.
    pub params: Vec<Param>,
}

/// A variable at module scope.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The name that the driver knows it by.
    pub symbol: String,
    /// The symbol as C++ spells it, if it is mangled.
    pub demangled: Option<Demangled>,
    /// Who else can refer to it.
    pub linkage: Linkage,
    /// Where it lives.
    pub space: Space,
    /// Whether it is `__managed__`.
    pub managed: bool,
    /// The class of its declared type; [`Storage::Array`] for an array or vector of any type.
    pub storage: Storage,
    /// Its size in bytes, unless it is an external array of unknown length.
    pub size: Option<u64>,
    /// Its alignment in bytes.
    pub align: u32,
}

/// How far a name can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// In this module only.
    Internal,
    /// `.visible`: other modules may refer to it.
    Visible,
    /// `.weak`: as `Visible`, but another module's definition may replace it.
    Weak,
    /// `.common`: as `Visible`, and merged with other modules' definitions.
    Common,
    /// `.extern`: another module defines it.
    Extern,
}

/// A PTX state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// `.reg`: a thread's registers.
    Register,
    /// `.param`: the arguments of a kernel or call.
    Param,
    /// `.local`: a thread's own memory.
    Local,
    /// `.shared`: a block's memory.
    Shared,
    /// `.global`: the device's memory.
    Global,
    /// `.const`: memory that only the host writes.
    Const,
    /// `.tex`: the texture references of early PTX.
    Texture,
}
