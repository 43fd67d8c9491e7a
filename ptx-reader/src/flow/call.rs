//! Calls and returns.

use super::Callee;
use super::facts::{Facts, Rank, uses};
use super::lower::Lowering;
use super::operand::{Operand, Shape};
use super::step::{NOTHING, Op, Value};

impl Lowering<'_, '_, '_> {
    /// `call (results), callee, (arguments)`, where each list may be left out.
    pub(super) fn call(&mut self, first: Operand) {
        let (results, callee) = match first.shape {
            Shape::Parenthesised => (Some(first), self.operand()),
            _ => (None, first),
        };
        let list = self.operand();
        let mut arguments = Vec::new();
        self.each(&list, |_, argument| arguments.push(argument));
        if list.value == NOTHING && list.is_single() && !list.has_number {
            arguments.clear();
        }

        let name = self.text_of(&callee);
        let name = self.context.aliases.get(name).copied().unwrap_or(name);
        let returned = match self.context.callees.get(name) {
            // A literal among the arguments would shift the names after it.
            Some(Callee::Summarised(summary))
                if summary.params.len() == arguments.len() && !list.has_number =>
            {
                let (params, returned) = (summary.params.clone(), summary.returned);
                self.apply(&arguments, &params, returned)
            }
            known => {
                if let Some(Callee::Unvisited(_)) = known {
                    self.needs.push(name);
                }
                self.escape(&callee);
                self.escape(&list);
                self.temporary(Op::Define(Rank::Unknown), NOTHING, NOTHING)
            }
        };
        if let Some(results) = results {
            self.each(&results, |lowering, result| {
                lowering.assign(result, Op::Move, returned, NOTHING);
            });
        }
    }

    /// Does to the arguments what the callee does to its parameters, and gives what it returns.
    fn apply(&mut self, arguments: &[Value], params: &[Facts], returned: Facts) -> Value {
        let mut result = self.temporary(Op::Define(returned.rank), NOTHING, NOTHING);
        for (&argument, param) in arguments.iter().zip(params) {
            self.mark(
                argument,
                param.uses & !(uses::RETURNED | uses::MAYBE_RETURNED),
            );
            self.mark_types(argument, param.types);
            if param.uses & uses::MAYBE_RETURNED != 0 {
                let is_base = param.uses & uses::RETURNED != 0;
                let share =
                    self.temporary(if is_base { Op::Add } else { Op::Blend }, argument, NOTHING);
                result = self.temporary(Op::Move, result, share);
            }
        }
        self.mark_types(result, returned.types);
        result
    }

    /// The function returns what its return variable holds now.
    pub(super) fn leave(&mut self) {
        if self.return_variable != NOTHING {
            let value = self.temporary(Op::Move, self.return_variable, NOTHING);
            self.mark(value, uses::RETURNED | uses::MAYBE_RETURNED);
            self.program.returned.push(value);
        }
    }
}
