//! Branches, calls and returns.

use ptx_reader::ir::{Definition, Operand, OperandKind, SymbolId};
use ptx_reader::syntax::Constant;

use super::{Decoded, Decoder, Literal, Parts, Refusal, Storage};
use crate::code::{Action, Call, Control};
use crate::lanes::Register;
use crate::limits;
use crate::memory::function_address;

impl Decoder<'_, '_, '_> {
    pub(super) fn control(&mut self, parts: &mut Parts<'_>) -> Decoded {
        parts.modifiers.take("uni");
        let action = match (parts.opcode.name(), parts.sources) {
            ("ret", []) => self.leave(),
            ("exit", []) => Action::Control(Control::Exit),
            ("trap" | "brkpt", []) => Action::Trap,
            ("bra", [label]) => Action::Branch(self.label(self.name_in(label)?)?),
            ("brx", [index, table]) if parts.modifiers.take("idx") => {
                let labels = self.branch_tables.get(&self.label(self.name_in(table)?)?);
                let labels = *labels.ok_or_else(|| self.refuse(table))?;
                self.symbols.expand::<usize>(labels.len())?;
                Action::BranchTable {
                    index: self.source(index, Literal::Narrow)?,
                    targets: labels
                        .iter()
                        .map(|&label| self.label(label))
                        .collect::<Decoded<_>>()?,
                }
            }
            ("call", [callee, rest @ ..]) => {
                let call = self.call(parts.destination, callee, rest.first())?;
                Action::Control(Control::Call(Box::new(call)))
            }
            _ => return Err(Refusal::OPCODE),
        };
        self.emit(action);
        Ok(())
    }

    fn name_in(&self, operand: &Operand) -> Decoded<SymbolId> {
        match operand.kind {
            OperandKind::Symbol(symbol) => Ok(symbol),
            _ => Err(self.refuse(operand)),
        }
    }

    /// A branch holds the symbol that defines its label until [`Self::resolve_labels`].
    fn label(&self, symbol: SymbolId) -> Decoded<SymbolId> {
        let found = self.body.symbols[symbol];
        match found.definition {
            Definition::Label(label) => Ok(label),
            _ => Err(Refusal::Invalid(format!(
                "there is no label `{}`",
                found.name
            ))),
        }
    }

    /// Replaces each branch's labels with their positions in the code.
    pub(super) fn resolve_labels(&mut self) {
        for instruction in &mut self.function.code {
            for target in instruction.action.targets_mut() {
                *target = self.labels[target];
            }
        }
    }

    /// `call (results), callee, (arguments), prototype`, of which only the callee is required.
    fn call(
        &mut self,
        results: Option<&Operand>,
        callee: &Operand,
        arguments: Option<&Operand>,
    ) -> Decoded<Call> {
        let callee = self.name_in(callee)?;
        let callee = match self.storage_of(callee)? {
            Storage::Function(id) => {
                self.function.needs.callees.push(id);
                self.constant(function_address(id))?
            }
            _ => {
                self.function.needs.calls_indirectly = true;
                self.address_of(callee, 0)?.base
            }
        };
        let source = |decoder: &mut Self, argument: &Operand| match argument.kind {
            // How wide a decimal float is depends on the callee, which may not be known.
            OperandKind::Constant(Constant::F64(_))
                if decoder.symbols.text[argument.span.clone()].contains(&b'.') =>
            {
                Err(decoder.refuse(argument))
            }
            _ => decoder.source(argument, Literal::Wide),
        };
        Ok(Call {
            callee,
            arguments: self.passed(arguments, source)?,
            results: self.passed(results, Self::destination)?,
        })
    }

    /// The registers that hold a call's arguments or results.
    fn passed(
        &mut self,
        list: Option<&Operand>,
        scalar: impl Fn(&mut Self, &Operand) -> Decoded<Register>,
    ) -> Decoded<Vec<Register>> {
        let operands = match list.map(|list| (list, &list.kind)) {
            Some((_, OperandKind::List(operands))) => operands,
            // An indirect call with no arguments names its prototype here.
            None | Some((_, OperandKind::Symbol(_))) => return Ok(Vec::new()),
            Some((other, _)) => return Err(self.refuse(other)),
        };
        let mut registers = Vec::new();
        for operand in operands {
            if let OperandKind::Symbol(symbol) = operand.kind
                && let Storage::Param { first, bytes, .. } = self.storage[symbol]
            {
                registers.extend(first.sequence(bytes.div_ceil(8)));
            } else {
                registers.extend(self.elements(operand, &scalar)?);
            }
            if registers.len() > limits::CALL_BYTES / 8 {
                return Err(Refusal::unsupported(format!(
                    "over {} bytes to pass",
                    limits::CALL_BYTES
                )));
            }
        }
        self.symbols.expand::<Register>(registers.len())?;
        Ok(registers)
    }
}
