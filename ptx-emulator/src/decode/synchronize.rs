//! Barriers, and the instructions at which a warp's lanes meet.

use super::opcode::Opcode;
use super::operand::{Literal, Operand, exactly};
use super::{Decoded, Decoder, Refusal};
use crate::code::{Action, Barrier, Collective, Control, Exchange, Reduction, Shuffle, Tally};

impl<'a> Decoder<'_, 'a, '_> {
    pub(super) fn barrier(
        &mut self,
        opcode: &mut Opcode<'_>,
        mut operands: &[Operand<'_, 'a>],
    ) -> Decoded {
        opcode.take("cta");
        let aligned = opcode.take("aligned") || opcode.name == "bar";
        let kind = opcode
            .take_any(&["sync", "arrive", "red"])
            .ok_or(Refusal::OPCODE)?;
        let mut reduction = None;
        if let ("red", [to, rest @ .., predicate]) = (kind, operands) {
            let tally = match (
                opcode.take_any(&["popc", "and", "or"]),
                opcode.take_type()?.name,
            ) {
                (Some("popc"), "u32") => Tally::Count,
                (Some("and"), "pred") => Tally::All,
                (Some("or"), "pred") => Tally::Any,
                _ => return Err(Refusal::OPCODE),
            };
            let (to, predicate) = (
                self.destination(*to)?,
                self.source(*predicate, Literal::Predicate)?,
            );
            (reduction, operands) = (
                Some(Reduction {
                    tally,
                    predicate,
                    to,
                }),
                rest,
            );
        }
        opcode.finish()?;
        let (id, threads) = match *operands {
            [id, threads] => (id, Some(self.source(threads, Literal::Narrow)?)),
            _ => (exactly::<1>(operands)?[0], None),
        };
        let id = self.source(id, Literal::Narrow)?;
        let barrier = Barrier {
            id,
            threads,
            waits: kind != "arrive",
            aligned,
            reduction,
        };
        self.emit(Action::Control(Control::Barrier(Box::new(barrier))));
        Ok(())
    }

    pub(super) fn collective(
        &mut self,
        opcode: &mut Opcode<'_>,
        mut operands: &[Operand<'_, 'a>],
    ) -> Decoded {
        let names_members = opcode.take("sync");
        let (exchange, literals) = self.exchange(opcode)?;
        let members = match operands {
            [rest @ .., members] if names_members => {
                operands = rest;
                self.source(*members, Literal::Narrow)?
            }
            // Before Volta, the lanes that happen to run together take part.
            _ => {
                let active = self.new_registers(1)?;
                self.emit(Action::ActiveMask(active));
                active
            }
        };
        let (to, predicate_to) = match operands {
            [] if opcode.name == "bar" => (members, None),
            [destination, rest @ ..] if rest.len() == literals.len() && opcode.name != "bar" => {
                operands = rest;
                self.destinations(*destination)?
            }
            _ => return Err(Refusal::unsupported("these operands")),
        };
        let mut sources = [members; 3];
        for ((source, &operand), literal) in sources.iter_mut().zip(operands).zip(literals) {
            *source = self.source(operand, literal)?;
        }
        let collective = Collective {
            opcode: opcode.text.into(),
            exchange,
            members,
            sources,
            to,
            predicate_to,
        };
        self.emit(Action::Control(Control::Collective(Box::new(collective))));
        Ok(())
    }

    /// What a collective does, and how the literals among its sources are encoded.
    fn exchange(&mut self, opcode: &mut Opcode<'_>) -> Decoded<(Exchange, Vec<Literal>)> {
        match opcode.name {
            "bar" => return Ok((Exchange::Synchronize, Vec::new())),
            "elect" => return Ok((Exchange::Elect, Vec::new())),
            _ => {}
        }
        let ty = opcode.take_type()?;
        let mode = opcode.take_with(Some).ok_or(Refusal::OPCODE)?;
        let shuffle = |mode| Ok((Exchange::Shuffle(mode), vec![Literal::Narrow; 3]));
        let (exchange, literal) = match (opcode.name, mode, ty.name) {
            ("shfl", "up", "b32") => return shuffle(Shuffle::Up),
            ("shfl", "down", "b32") => return shuffle(Shuffle::Down),
            ("shfl", "bfly", "b32") => return shuffle(Shuffle::Butterfly),
            ("shfl", "idx", "b32") => return shuffle(Shuffle::Index),
            ("vote", "all", "pred") => (Exchange::VoteAll, Literal::Predicate),
            ("vote", "any", "pred") => (Exchange::VoteAny, Literal::Predicate),
            ("vote", "uni", "pred") => (Exchange::VoteUniform, Literal::Predicate),
            ("vote", "ballot", "b32") => (Exchange::Ballot, Literal::Predicate),
            ("match", "any", "b32" | "b64") => (Exchange::MatchAny(ty.element), ty.literal),
            ("match", "all", "b32" | "b64") => (Exchange::MatchAll(ty.element), ty.literal),
            ("redux", "add" | "min" | "max" | "and" | "or" | "xor", "b32" | "u32" | "s32") => (
                Exchange::Reduce(self.symbols.operation(&format!("{mode}.{}", ty.name), 2)?),
                ty.literal,
            ),
            _ => return Err(Refusal::OPCODE),
        };
        Ok((exchange, vec![literal]))
    }

    pub(super) fn active_mask(
        &mut self,
        opcode: &mut Opcode<'_>,
        operands: &[Operand<'_, 'a>],
    ) -> Decoded {
        opcode.take("b32");
        let [destination] = exactly(operands)?;
        let to = self.destination(destination)?;
        self.emit(Action::ActiveMask(to));
        Ok(())
    }
}
