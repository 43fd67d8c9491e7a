//! The parts of parameters and packed values, which are kept eight bytes to a register.

use super::opcode::DataType;
use super::operand::Operand;
use super::symbols::Symbol;
use super::{Decoded, Decoder};
use crate::code::{Action, Element};
use crate::lanes::Register;
use crate::memory::Space;

/// Part of a parameter that needs no memory access to reach.
pub(super) enum Field {
    /// At this byte of the registers from this one on.
    Registers(Register, usize),
    /// At this byte of the kernel's arguments.
    Arguments(usize),
}

impl<'a> Decoder<'_, 'a, '_> {
    /// The part of a parameter that `[name + offset]` is. An access that is at fault is left to
    /// memory, which reports it if it runs.
    pub(super) fn field(
        &mut self,
        space: Option<Space>,
        address: Operand<'_, 'a>,
        ty: DataType<'_>,
    ) -> Decoded<Option<Field>> {
        let named = address.inside("[]").and_then(Operand::name_and_offset);
        let (Some(Space::Param), Some((name, offset))) = (space, named) else {
            return Ok(None);
        };
        let offset = usize::try_from(offset).unwrap_or(usize::MAX);
        let end = offset.saturating_add(ty.element.bytes * ty.count);
        Ok(match self.look_up(name)? {
            // These need no alignment: nvcc passes the fields of a packed struct where they lie.
            Symbol::Param { first, bytes, .. } if end <= bytes.next_multiple_of(8) => {
                Some(Field::Registers(first, offset))
            }
            Symbol::KernelParam { bytes, .. }
                if end <= bytes.len() && offset % ty.element.bytes == 0 =>
            {
                Some(Field::Arguments(bytes.start + offset))
            }
            _ => None,
        })
    }

    /// Reads elements from the bytes that the registers from `first` on hold.
    pub(super) fn read_fields(
        &mut self,
        first: Register,
        start: usize,
        element: Element,
        values: &[Register],
    ) -> Decoded {
        for (byte, &to) in (start..).step_by(element.bytes).zip(values) {
            let (mut from, mut at) = (first.plus(byte / 8), byte % 8);
            if at + element.bytes > 8 {
                (from, at) = (self.new_registers(1)?, 0);
                self.copy_bytes((first, byte), (from, at), element.bytes)?;
            }
            self.emit(Action::Extract {
                from,
                at,
                element,
                to,
            });
        }
        Ok(())
    }

    /// Writes elements to the bytes that the registers from `first` on hold.
    pub(super) fn write_fields(
        &mut self,
        first: Register,
        start: usize,
        element: Element,
        values: &[Register],
    ) -> Decoded {
        for (byte, &from) in (start..).step_by(element.bytes).zip(values) {
            let (to, at) = (first.plus(byte / 8), byte % 8);
            if at + element.bytes > 8 {
                self.copy_bytes((from, 0), (first, byte), element.bytes)?;
            } else {
                self.emit(Action::Insert {
                    from,
                    at,
                    element,
                    to,
                });
            }
        }
        Ok(())
    }

    /// Moves an element that straddles two registers, a byte at a time.
    fn copy_bytes(
        &mut self,
        (from, from_byte): (Register, usize),
        (to, to_byte): (Register, usize),
        count: usize,
    ) -> Decoded {
        let bytes = self.new_registers(count)?.run(count);
        self.read_fields(from, from_byte, Element::BYTE, &bytes)?;
        self.write_fields(to, to_byte, Element::BYTE, &bytes)
    }
}
