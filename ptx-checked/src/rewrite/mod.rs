//! The rewriter. The architecture page of the manual argues why its result is safe.
//!
//! A checked routine is printed afresh from its typed instructions, so ptxas sees only what was
//! understood here. Each stage uses those before it:
//!
//! | Module | Job |
//! |---|---|
//! | `routine`, `names`, `objects` | A body, what its symbols are printed as, and the memory that it names |
//! | `flow`, `dominators`, `unset` | Dominance, and what may be read before it is set |
//! | `access`, `classify` | What is harmless, what can be checked, and what is refused |
//! | `origins`, `ceilings`, `sums` | Where an address comes from, and its exact form |
//! | `format`, `builtins`, `calls` | `printf` and `assert`, and what a kernel inherits from its callees |
//! | `spans`, `conditions`, `regions` | One cheap test for a run of accesses |
//! | `emit` | The text: a fast path after each test, and a cold one that searches all entries |
//! | `file` | Putting that text into the file |

mod access;
mod builtins;
mod calls;
mod ceilings;
mod classify;
mod conditions;
mod dominators;
mod emit;
mod file;
mod flow;
mod format;
mod names;
mod objects;
mod origins;
mod regions;
mod routine;
mod spans;
mod sums;
mod unset;

use std::fmt;

use ptx_reader::{Error, ParamType, Version};

use self::calls::CallGraph;
use self::emit::Output;
use self::file::File;

/// A module whose kernels are checked, but for those that are refused.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewritten {
    /// Its text.
    pub ptx: String,
    /// Its `.version`, which may have been raised.
    pub version: Version,
    /// The architecture in its `.target`, which may have been too.
    pub target: String,
    /// The kernels that are checked. Each has the table as its last parameter.
    pub kernels: Vec<Kernel>,
    /// The others, which are as they were.
    pub refusals: Vec<Refusal>,
    /// Where each access is, for [`Violation::describe`](crate::Violation::describe).
    pub sites: String,
}

/// A checked kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// Its symbol.
    pub name: String,
    /// The words of its [`Plan`](crate::Plan).
    pub plan: Vec<u64>,
    /// The offset in the text that [`limit_registers`](crate::limit_registers) needs, unless the
    /// kernel has a `.maxnreg` of its own.
    pub register_limit_at: Option<usize>,
}

/// Why a kernel cannot be checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refusal {
    /// The kernel's symbol.
    pub kernel: String,
    /// The line of the file that is the obstacle. It may be in a function that the kernel calls.
    pub line: usize,
    /// The opcode there, or the name that is declared there.
    pub instruction: String,
    /// What is wrong with it, as the rest of a sentence.
    pub reason: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kernel,
            line,
            instruction,
            reason,
        } = self;
        write!(
            f,
            "kernel `{kernel}` cannot be checked: `{instruction}` on line {line} {reason}"
        )
    }
}

/// A [`Refusal`] for any kernel that reaches it.
#[derive(Clone, Debug)]
struct Obstacle {
    line: u32,
    what: String,
    reason: &'static str,
}

impl Obstacle {
    fn new(line: u32, what: &str, reason: &'static str) -> Self {
        let what = format!("{what:.200}");
        Self { line, what, reason }
    }
}

/// Checks every kernel of `ptx` that can be checked.
///
/// # Errors
///
/// The text is not PTX, or passes a limit of the reader.
pub fn rewrite(ptx: &str) -> Result<Rewritten, Error> {
    let interface = ptx_reader::read(ptx.as_bytes())?;
    let text = ptx_reader::clean_ptx(ptx.as_bytes());
    let text = String::from_utf8_lossy(&text);
    let module = ptx_reader::syntax::parse(text.as_bytes())?;
    let file = File::new(&text, &module);

    // Type recovery only chooses which buffer an access tries first.
    let is_pointer = |param: &ptx_reader::Param| matches!(param.ty, ParamType::Pointer(_));
    let pointers = (interface.kernels.iter())
        .map(|kernel| {
            (
                &*kernel.symbol,
                kernel.params.iter().map(is_pointer).collect(),
            )
        })
        .collect();
    let graph = CallGraph::new(&file, &pointers)?;

    let mut output = Output::default();
    let (mut kernels, mut refusals, mut heads) = (Vec::new(), Vec::new(), Vec::new());
    for (head, verdict) in graph.kernels() {
        let name = head.name.to_owned();
        match verdict {
            Ok(routine) => {
                let (plan, head_end) = emit::routine(routine, &graph, &mut output);
                heads.push(head);
                kernels.push(Kernel {
                    name,
                    plan,
                    register_limit_at: head.bounds.max_registers.is_none().then_some(head_end),
                });
            }
            Err(obstacle) => refusals.push(Refusal {
                kernel: name,
                line: obstacle.line as usize,
                instruction: obstacle.what.clone(),
                reason: obstacle.reason.to_owned(),
            }),
        }
    }
    for function in graph.called_functions() {
        emit::routine(function, &graph, &mut output);
    }
    let (version, target) = match kernels.is_empty() {
        true => (module.version, module.target.name.clone()),
        false => file.raised(),
    };
    let ptx = file.with(&heads, &output);
    // The definitions end the text.
    for at in (kernels.iter_mut()).flat_map(|it| &mut it.register_limit_at) {
        *at += ptx.len() - output.definitions.len();
    }
    Ok(Rewritten {
        version,
        target,
        ptx,
        kernels,
        refusals,
        sites: output.sites,
    })
}
