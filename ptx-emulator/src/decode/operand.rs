//! Operands: registers, literals, vectors and addresses.

use ptx_reader::syntax::{Constant, Token, TokenKind, evaluate};

use super::symbols::Symbol;
use super::{Decoded, Decoder, Refusal, special};
use crate::alu::OperandType;
use crate::code::{Action, Preset};
use crate::lanes::Register;
use crate::memory::{Space, slot};

/// The tokens of one operand.
#[derive(Clone, Copy)]
pub(super) struct Operand<'t, 'a>(pub(super) &'t [Token<'a>]);

impl<'t, 'a> Operand<'t, 'a> {
    /// Splits tokens at the commas that no bracket encloses.
    pub(super) fn split(tokens: &'t [Token<'a>]) -> Vec<Self> {
        let mut depth = 0;
        let parts = tokens.split(|token| {
            match token.kind {
                TokenKind::Punctuation(b'{' | b'(' | b'[') => depth += 1,
                TokenKind::Punctuation(b'}' | b')' | b']') => depth -= 1,
                _ => {}
            }
            depth == 0 && token.kind == TokenKind::Punctuation(b',')
        });
        parts.filter(|part| !part.is_empty()).map(Self).collect()
    }

    /// What lies between a pair of brackets, such as `"{}"`.
    pub(super) fn inside(self, brackets: &str) -> Option<Self> {
        match self.0 {
            [open, inner @ .., close] if (open.text, close.text) == brackets.split_at(1) => {
                Some(Self(inner))
            }
            _ => None,
        }
    }

    /// The operands between a pair of brackets.
    pub(super) fn list(self, brackets: &str) -> Option<Vec<Self>> {
        Some(Self::split(self.inside(brackets)?.0))
    }

    pub(super) fn name(self) -> Option<&'a str> {
        match self.0 {
            [token] if token.kind == TokenKind::Word => Some(token.text),
            _ => None,
        }
    }

    /// `name`, `name + 8` or `name - 8`.
    pub(super) fn name_and_offset(self) -> Option<(&'a str, u64)> {
        let (name, rest) = self
            .0
            .split_first()
            .filter(|(name, _)| name.kind == TokenKind::Word)?;
        Some((name.text, Operand(rest).offset()?))
    }

    /// Nothing, `+ 8` or `- 8`.
    pub(super) fn offset(self) -> Option<u64> {
        match self.0.first() {
            None => Some(0),
            Some(sign) if matches!(sign.text, "+" | "-") => self.integer(),
            Some(_) => None,
        }
    }

    pub(super) fn integer(self) -> Option<u64> {
        evaluate(self.0)?.integer()
    }

    pub(super) fn refuse(self) -> Refusal {
        let text: String = self.0.iter().take(20).map(|token| token.text).collect();
        Refusal::unsupported(format!("the operand `{text}`"))
    }
}

/// The operands of an instruction that takes exactly `N`.
pub(super) fn exactly<'t, 'a, const N: usize>(
    operands: &[Operand<'t, 'a>],
) -> Decoded<[Operand<'t, 'a>; N]> {
    operands
        .try_into()
        .map_err(|_| Refusal::unsupported(format!("{} operands", operands.len())))
}

/// How a literal is encoded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Literal {
    Predicate,
    /// An integer or bits, at most 32 of them.
    Narrow,
    /// An integer or bits, 64 of them.
    Wide,
    F32,
    F64,
    /// PTX has no literals of this type.
    None,
}

impl Literal {
    pub(super) fn for_operation(ty: OperandType, opcode: &str) -> Self {
        match ty {
            OperandType::Predicate | OperandType::Carry => Self::Predicate,
            OperandType::Integer if opcode.contains("64") => Self::Wide,
            OperandType::Integer => Self::Narrow,
            OperandType::F32 => Self::F32,
            OperandType::F64 => Self::F64,
            OperandType::Half => Self::None,
        }
    }

    pub(super) fn encode(self, constant: Constant) -> Option<u64> {
        Some(match (self, constant) {
            (Self::None, _) => return None,
            (Self::Predicate, _) => (constant.integer()? != 0).into(),
            (Self::F32 | Self::Narrow | Self::Wide, Constant::F32(exact)) => exact.to_bits().into(),
            (Self::F32, _) | (Self::Narrow, Constant::F64(_)) => {
                (constant.to_f64() as f32).to_bits().into()
            }
            (Self::F64, _) | (Self::Wide, Constant::F64(_)) => constant.to_f64().to_bits(),
            (Self::Narrow | Self::Wide, _) => constant.integer()?,
        })
    }
}

/// A register plus a constant, and the space that this points into if a variable was named.
pub(super) struct Address {
    pub(super) base: Register,
    pub(super) offset: u64,
    pub(super) space: Option<Space>,
}

impl<'a> Decoder<'_, 'a, '_> {
    pub(super) fn constant(&mut self, value: u64) -> Decoded<Register> {
        self.preset(Preset::Constant(value))
    }

    pub(super) fn preset(&mut self, preset: Preset) -> Decoded<Register> {
        if let Some(&register) = self.presets.get(&preset) {
            return Ok(register);
        }
        let register = self.new_registers(1)?;
        self.presets.insert(preset, register);
        self.function.presets.push((register, preset));
        Ok(register)
    }

    /// A declared register that holds one value.
    pub(super) fn register(&mut self, name: &'a str) -> Decoded<Register> {
        match self.look_up(name)? {
            Symbol::Register { first, count: 1 } => Ok(first),
            _ => Err(Refusal::unsupported(format!(
                "`{name}` in place of a register"
            ))),
        }
    }

    pub(super) fn destination(&mut self, operand: Operand<'_, 'a>) -> Decoded<Register> {
        match operand.name().ok_or_else(|| operand.refuse())? {
            "_" => self.new_registers(1),
            name => self.register(name),
        }
    }

    /// `d` or `d|p`.
    pub(super) fn destinations(
        &mut self,
        operand: Operand<'_, 'a>,
    ) -> Decoded<(Register, Option<Register>)> {
        match operand.0 {
            [_, bar, _] if bar.text == "|" => {
                let first = self.destination(Operand(&operand.0[..1]))?;
                Ok((first, Some(self.destination(Operand(&operand.0[2..]))?)))
            }
            _ => Ok((self.destination(operand)?, None)),
        }
    }

    /// A register that holds an operand's value, which may take an instruction to fill.
    pub(super) fn source(
        &mut self,
        operand: Operand<'_, 'a>,
        literal: Literal,
    ) -> Decoded<Register> {
        if let Some(constant) = evaluate(operand.0) {
            return self.constant(literal.encode(constant).ok_or_else(|| operand.refuse())?);
        }
        if let [not, name] = operand.0
            && not.text == "!"
        {
            let (from, to) = (self.register(name.text)?, self.new_registers(1)?);
            let operation = self.symbols.operation("not.pred", 1)?;
            self.emit(Action::Compute {
                operation,
                sources: [from; 4],
                to,
                second: None,
            });
            return Ok(to);
        }
        let (name, offset) = operand.name_and_offset().ok_or_else(|| operand.refuse())?;
        if offset == 0
            && let Some(register) = special::read(self, name)?
        {
            return Ok(register);
        }
        let Address {
            base,
            offset,
            space,
        } = self.address_of(name, offset)?;
        if literal != Literal::Wide && matches!(space, Some(Space::Global | Space::Const)) {
            return Err(Refusal::unsupported(format!(
                "a 32-bit address of `{name}`"
            )));
        }
        if offset == 0 {
            return Ok(base);
        }
        let to = self.new_registers(1)?;
        self.emit(Action::Rebase {
            from: base,
            keep: u64::MAX,
            offset,
            to,
        });
        Ok(to)
    }

    /// The registers of a scalar, a vector in braces, or a vector register.
    pub(super) fn elements(
        &mut self,
        operand: Operand<'_, 'a>,
        mut scalar: impl FnMut(&mut Self, Operand<'_, 'a>) -> Decoded<Register>,
    ) -> Decoded<Vec<Register>> {
        if let Some(items) = operand.list("{}").filter(|items| !items.is_empty()) {
            return items.into_iter().map(|item| scalar(self, item)).collect();
        }
        match operand
            .name()
            .map(|name| self.find(name))
            .transpose()?
            .flatten()
        {
            Some(Symbol::Register { first, count }) => Ok(first.run(count)),
            _ => Ok(vec![scalar(self, operand)?]),
        }
    }

    /// `[base + offset]`
    pub(super) fn address(&mut self, operand: Operand<'_, 'a>) -> Decoded<Address> {
        let inner = operand.inside("[]").ok_or_else(|| operand.refuse())?;
        if let Some(address) = inner.integer() {
            return Ok(Address {
                base: self.constant(address)?,
                offset: 0,
                space: None,
            });
        }
        let (name, offset) = inner.name_and_offset().ok_or_else(|| operand.refuse())?;
        self.address_of(name, offset)
    }

    /// What a name stands for as an address: a register's value, or a variable's place.
    pub(super) fn address_of(&mut self, name: &'a str, offset: u64) -> Decoded<Address> {
        let (space, address) = match self.look_up(name)? {
            Symbol::Register { .. } => {
                return Ok(Address {
                    base: self.register(name)?,
                    offset,
                    space: None,
                });
            }
            Symbol::Local { start } => return self.in_frame(start, offset),
            Symbol::Param { first, bytes, copy } => {
                let start = copy.map_or_else(|| self.copy_to_frame(name, first, bytes), Ok)?;
                return self.in_frame(start, offset);
            }
            Symbol::KernelParam { slot, .. } if slot < slot::COUNT => {
                (Space::Param, slot::address(slot))
            }
            Symbol::KernelParam { .. } => return Err(Refusal::unsupported("so many parameters")),
            Symbol::Shared(variable) => {
                let address = slot::address(variable.slot);
                self.function.needs.shared.push(variable);
                (Space::Shared, address)
            }
            Symbol::DynamicShared => (Space::Shared, slot::address(slot::DYNAMIC_SHARED)),
            other => (Space::Global, self.symbols.address_of(name, &other)?),
        };
        Ok(Address {
            base: self.constant(address.wrapping_add(offset))?,
            offset: 0,
            space: Some(space),
        })
    }

    fn in_frame(&mut self, start: usize, offset: u64) -> Decoded<Address> {
        let offset = offset.wrapping_add(start as u64);
        Ok(Address {
            base: self.frame_pointer()?,
            offset,
            space: Some(Space::Local),
        })
    }
}
