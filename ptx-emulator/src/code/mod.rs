//! A module as it is executed: every name resolved, every operand a register.

mod asynchronous;
mod flow;
pub(crate) mod matrix;
pub(crate) mod tensor;
pub(crate) mod texture;
pub(crate) mod usage;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use ptx_reader::ir::{Ordering, Scope};

pub(crate) use self::asynchronous::*;
pub(crate) use self::flow::Flow;
use crate::Unsupported;
use crate::alu::Operation;
use crate::lanes::Register;
use crate::memory::{GlobalMemory, Owner, Segment, Space};
use crate::sources::Sources;

/// A decoded module.
#[derive(Debug)]
pub(crate) struct Program {
    pub(crate) functions: Vec<Function>,
    pub(crate) variables: Vec<Variable>,
    /// The functions that an indirect call can reach.
    pub(crate) address_taken: BTreeSet<FunctionId>,
    pub(crate) sources: Sources,
}

/// A `.global` or `.const` variable.
#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) address: u64,
    pub(crate) bytes: usize,
    pub(crate) owner: Owner,
}

impl Variable {
    pub(crate) fn free(&self, memory: &mut GlobalMemory) {
        memory.free(self.address, &self.owner);
    }
}

/// An index into [`Program::functions`].
pub(crate) type FunctionId = usize;

/// A kernel or device function.
#[derive(Debug, Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    /// Ends with an instruction that does not fall through.
    pub(crate) code: Vec<Instruction>,
    pub(crate) entry: usize,
    pub(crate) registers: usize,
    /// Those that [differ by cluster](Preset::differs_by_cluster) come first.
    pub(crate) presets: Vec<(Register, Preset)>,
    /// The other registers that a thread may read before it has written them.
    pub(crate) maybe_unwritten: Vec<Register>,
    /// A kernel's parameters, each at a multiple of eight bytes in the launch's arguments.
    pub(crate) kernel_params: Vec<Segment>,
    /// The same, each at a multiple of its alignment, as the driver packs them.
    pub(crate) packed_params: Vec<Range<usize>>,
    /// Whether the grid of a launch counts clusters.
    pub(crate) blocks_are_clusters: bool,
    /// A device function's parameters, eight bytes to a register.
    pub(crate) params: Vec<Register>,
    /// A device function's return values, eight bytes to a register.
    pub(crate) returns: Vec<Register>,
    /// Holds the local address of the function's `.local` variables, if it has any.
    pub(crate) frame_pointer: Option<Register>,
    pub(crate) local_bytes: usize,
    pub(crate) builtin: Option<Builtin>,
    pub(crate) needs: Needs,
}

/// What a function's own code needs. A kernel needs that of every function that it can call.
#[derive(Debug, Default)]
pub(crate) struct Needs {
    pub(crate) callees: Vec<FunctionId>,
    pub(crate) calls_indirectly: bool,
    /// Whether it has a bulk copy or an asynchronous product.
    pub(crate) uses_async_proxy: bool,
    pub(crate) shared: Vec<SharedVariable>,
    pub(crate) unsupported: Vec<Unsupported>,
}

/// A `.shared` variable of fixed size.
#[derive(Clone, Debug)]
pub(crate) struct SharedVariable {
    pub(crate) name: Arc<str>,
    pub(crate) slot: usize,
    pub(crate) bytes: usize,
    pub(crate) align: usize,
}

/// An external function that the driver defines.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Builtin {
    Printf,
    AssertFail,
    Malloc,
    Free,
}

/// The value of a read-only register: a constant, an argument or a special register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Preset {
    Constant(u64),
    /// Part of the kernel's arguments.
    Argument {
        offset: usize,
        element: Element,
    },
    ThreadIndex(usize),
    BlockSize(usize),
    BlockIndex(usize),
    GridSize(usize),
    ClusterIndex(usize),
    /// The grid's size in clusters.
    ClusterCount(usize),
    ClusterSize(usize),
    IndexInCluster(usize),
    /// The block's linear index in its cluster.
    Rank,
    ClusterBlocks,
    IsExplicitCluster,
    /// An address in the block's shared memory, `offset` bytes after the variable in `slot`.
    SharedAddress {
        slot: usize,
        offset: u64,
    },
    Lane,
    Warp,
    /// `%lanemask_lt` and the like: whether it has the lanes below, at and above the thread's own.
    LaneMask([bool; 3]),
    DynamicSharedBytes,
    /// The block's static and dynamic shared memory, and this many bytes more.
    SharedBytes(u32),
    /// Half of the address where a cooperative grid keeps its barrier.
    Workspace {
        shift: u32,
    },
}

impl Preset {
    pub(crate) fn differs_by_cluster(self) -> bool {
        matches!(self, Self::BlockIndex(_) | Self::ClusterIndex(_))
    }
}

#[derive(Debug)]
pub(crate) struct Instruction {
    pub(crate) line: u32,
    pub(crate) guard: Option<Guard>,
    pub(crate) action: Action,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Guard {
    pub(crate) predicate: Register,
    pub(crate) negated: bool,
}

/// It has a tag of its own, which the interpreter matches faster than one hidden in a field.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Action {
    Compute {
        operation: Arc<Operation>,
        flow: Flow,
        sources: [Register; 4],
        to: Register,
        /// Receives the operation's second result.
        second: Option<Register>,
    },
    Move {
        from: Register,
        to: Register,
    },
    ActiveMask(Register),
    Clock(Register),
    Load(Box<Access>),
    Store(Box<Access>),
    Atomic(Box<Atomic>),
    Stack(StackAction),
    Asynchronous(Box<Asynchronous>),
    Matrix(Box<matrix::Instruction>),
    Tensor(Box<tensor::Instruction>),
    Texture(Box<texture::Instruction>),
    /// Memory is sequentially consistent here, so a fence matters only to the race detector.
    Fence(Semantics),
    /// `fence.proxy.async`, if it covers shared memory.
    ProxyFence,
    /// `nanosleep`, which only hints that the thread may be spinning.
    Sleep,
    /// Lets the other warps run first.
    Yield,
    Trap,
    Branch(usize),
    BranchTable {
        index: Register,
        targets: Box<[usize]>,
    },
    Control(Control),
}

impl Action {
    /// The instructions that it may branch to.
    pub(crate) fn targets_mut(&mut self) -> &mut [usize] {
        match self {
            Self::Branch(target) => std::slice::from_mut(target),
            Self::BranchTable { targets, .. } => targets,
            _ => &mut [],
        }
    }
}

/// An instruction that leaves its function or waits for other threads.
#[derive(Debug)]
pub(crate) enum Control {
    Call(Box<Call>),
    Return,
    Exit,
    /// Waits for all of the warp's lanes. It precedes an instruction that is `.aligned`.
    Converge,
    Barrier(Box<Barrier>),
    Collective(Box<Collective>),
}

/// The size and signedness of a value that is loaded or stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Element {
    pub(crate) bytes: usize,
    pub(crate) signed: bool,
}

impl Element {
    /// The bytes of the widest access: `.v4.b64`.
    pub(crate) const WIDEST_VECTOR: usize = 32;
    pub(crate) const BYTE: Self = Self {
        bytes: 1,
        signed: false,
    };
    /// A whole register.
    pub(crate) const WORD: Self = Self {
        bytes: 8,
        signed: false,
    };
}

#[derive(Debug)]
pub(crate) struct Access {
    /// `None` for a generic address.
    pub(crate) space: Option<Space>,
    pub(crate) base: Register,
    pub(crate) offset: u64,
    pub(crate) element: Element,
    /// One register for each element of the vector.
    pub(crate) values: Vec<Register>,
    pub(crate) semantics: Semantics,
    /// Present if some of the values that it reads may be dropped.
    pub(crate) usage: Option<usage::Usage>,
    /// Whether it is a weak load that a compare-and-swap may follow, and so check.
    pub(crate) may_be_guess: bool,
}

/// How an access or fence takes part in the memory consistency model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Semantics {
    pub(crate) ordering: Ordering,
    /// The threads that it can synchronise with. A weak access has none, unless it is `.cg`.
    pub(crate) scope: Option<Scope>,
    /// Whether it is `volatile` but no flag, so that it needs ordering against other warps.
    pub(crate) is_data: bool,
}

impl Semantics {
    pub(crate) const WEAK: Self = Self {
        ordering: Ordering::Weak,
        scope: None,
        is_data: false,
    };

    /// The ISA calls volatile, relaxed, acquire and release operations strong.
    pub(crate) fn is_strong(self) -> bool {
        self.ordering != Ordering::Weak
    }
}

#[derive(Debug)]
pub(crate) struct Atomic {
    /// Its `values` receive what memory held before.
    pub(crate) access: Access,
    /// One register for each element of the vector.
    pub(crate) operands: Vec<Register>,
    /// What a compare-and-swap expects memory to hold.
    pub(crate) expected: Option<Register>,
    /// Whether it is an exchange or a compare-and-swap, which store their operand as it is.
    pub(crate) replaces: bool,
    /// Computes the new value from the old one, the operand and `expected`.
    pub(crate) update: Arc<Operation>,
    /// The same for shared memory, where `add.f32` does not flush subnormal numbers.
    pub(crate) shared_update: Arc<Operation>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StackAction {
    Allocate {
        bytes: Register,
        align: usize,
        to: Register,
    },
    Save(Register),
    Restore(Register),
}

#[derive(Debug)]
pub(crate) struct Call {
    /// Holds the address of the function to call.
    pub(crate) callee: Register,
    pub(crate) arguments: Vec<Register>,
    pub(crate) results: Vec<Register>,
}

#[derive(Debug)]
pub(crate) struct Barrier {
    pub(crate) id: Register,
    /// `None` for the whole block.
    pub(crate) threads: Option<Register>,
    /// False for `bar.arrive`.
    pub(crate) waits: bool,
    /// Whether all of a warp's threads must arrive by this one instruction.
    pub(crate) aligned: bool,
    pub(crate) reduction: Option<Reduction>,
}

/// The vote of a `bar.red`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reduction {
    pub(crate) op: ReductionOp,
    pub(crate) predicate: Register,
    pub(crate) to: Register,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ReductionOp {
    Count,
    All,
    Any,
}

/// An instruction that waits for some of the warp's lanes and exchanges values between them.
#[derive(Debug)]
pub(crate) struct Collective {
    /// Lanes synchronise only at instructions with the same opcode.
    pub(crate) opcode: Box<str>,
    pub(crate) exchange: Exchange,
    /// The `membermask` operand.
    pub(crate) members: Register,
    pub(crate) sources: [Register; 3],
    pub(crate) to: Register,
    pub(crate) predicate_to: Option<Register>,
}

#[derive(Debug)]
pub(crate) enum Exchange {
    Synchronize,
    Shuffle(Shuffle),
    VoteAll,
    VoteAny,
    VoteUniform,
    Ballot,
    MatchAny(Element),
    MatchAll(Element),
    Reduce(Arc<Operation>),
    Elect,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}
