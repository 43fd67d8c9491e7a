//! Branches, calls and returns.

use super::opcode::Opcode;
use super::operand::{Literal, Operand};
use super::symbols::Symbol;
use super::{Decoded, Decoder, Refusal};
use crate::code::{Action, Call, Control};
use crate::lanes::Register;
use crate::limits;
use crate::memory::function_address;

impl<'a> Decoder<'_, 'a, '_> {
    pub(super) fn control(
        &mut self,
        opcode: &mut Opcode<'_>,
        operands: &[Operand<'_, 'a>],
    ) -> Decoded {
        opcode.take("uni");
        match (opcode.name, operands) {
            ("ret", []) => self.emit(self.leave()),
            ("exit", []) => self.emit(Action::Control(Control::Exit)),
            ("trap", []) => self.emit(Action::Trap),
            ("bra", &[label]) => self.emit_jump(
                Action::Branch(0),
                &[label.name().ok_or_else(|| label.refuse())?],
            ),
            ("brx", &[index, table]) if opcode.take("idx") => {
                let labels = table.name().and_then(|name| self.branch_table(name));
                let labels = labels
                    .filter(|labels| !labels.contains(&"<"))
                    .ok_or_else(|| table.refuse())?;
                self.symbols.expand::<(&str, usize)>(labels.len())?;
                let index = self.source(index, Literal::Narrow)?;
                self.emit_jump(
                    Action::BranchTable {
                        index,
                        targets: vec![0; labels.len()].into(),
                    },
                    &labels,
                );
            }
            ("call", _) => self.call(operands)?,
            _ => return Err(Refusal::OPCODE),
        }
        Ok(())
    }

    /// `call (results), callee, (arguments), prototype`, of which only the callee is required.
    fn call(&mut self, operands: &[Operand<'_, 'a>]) -> Decoded {
        let results = operands.first().and_then(|first| first.list("()"));
        let (callee, rest) = operands[usize::from(results.is_some())..]
            .split_first()
            .ok_or(Refusal::OPCODE)?;
        let arguments = rest.first().and_then(|next| next.list("()"));
        let name = callee.name().ok_or_else(|| callee.refuse())?;
        let callee = match self.look_up(name)? {
            Symbol::Function(id) => {
                self.function.needs.callees.push(id);
                self.constant(function_address(id))?
            }
            _ => {
                self.function.needs.calls_indirectly = true;
                self.address_of(name, 0)?.base
            }
        };
        let source = |decoder: &mut Self, argument: Operand<'_, 'a>| match argument.0.last() {
            // How wide a decimal float is depends on the callee, which may not be known.
            Some(token) if token.text.contains('.') && argument.name().is_none() => {
                Err(argument.refuse())
            }
            _ => decoder.source(argument, Literal::Wide),
        };
        let arguments = self.passed(arguments.unwrap_or_default(), source)?;
        let results = self.passed(results.unwrap_or_default(), Self::destination)?;
        self.emit(Action::Control(Control::Call(Box::new(Call {
            callee,
            arguments,
            results,
        }))));
        Ok(())
    }

    /// The registers that hold a call's arguments or results.
    fn passed(
        &mut self,
        operands: Vec<Operand<'_, 'a>>,
        scalar: impl Fn(&mut Self, Operand<'_, 'a>) -> Decoded<Register>,
    ) -> Decoded<Vec<Register>> {
        let mut registers = Vec::new();
        for operand in operands {
            registers.extend(
                match operand
                    .name()
                    .map(|name| self.find(name))
                    .transpose()?
                    .flatten()
                {
                    Some(Symbol::Param { first, bytes, .. }) => first.run(bytes.div_ceil(8)),
                    _ => self.elements(operand, &scalar)?,
                },
            );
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
