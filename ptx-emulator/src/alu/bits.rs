//! Logic, shifts and bit fields.

use super::integer::{FOUR, ONE, THREE, TWO};
use super::integer_type::IntegerType;
use super::modifiers::Modifiers;
use super::operation::{OperandType, Operation};

/// What `bfind` and `fns` give when there is no such bit.
const NOT_FOUND: u32 = u32::MAX;

/// For each mode of `prmt`, the ordinary selector that each value of the two low bits stands for.
const PERMUTE_MODES: &[(&str, [u64; 4])] = &[
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

pub(super) fn predicate_logic(name: &str, modifiers: &mut Modifiers) -> Option<Operation> {
    modifiers.take("pred");
    logic(name, OperandType::Predicate, 1)
}

fn logic(name: &str, operand: OperandType, mask: u64) -> Option<Operation> {
    Some(match name {
        "and" => Operation::cheap(&[operand; 2], move |[a, b, ..]| a & b & mask),
        "or" => Operation::cheap(&[operand; 2], move |[a, b, ..]| (a | b) & mask),
        "xor" => Operation::cheap(&[operand; 2], move |[a, b, ..]| (a ^ b) & mask),
        "not" => Operation::cheap(&[operand], move |[a, ..]| !a & mask),
        _ => return None,
    })
}

/// The instructions on `.b16`, `.b32` and `.b64`.
pub(super) fn untyped(name: &str, ty: IntegerType, modifiers: &mut Modifiers) -> Option<Operation> {
    Some(match (name, ty.bits) {
        (_, 8) => return None,
        ("cnot", _) => Operation::cheap(ONE, move |[a, ..]| u64::from(a & ty.mask == 0)),
        ("shl", _) => Operation::cheap(TWO, |[a, b, ..]| a.unbounded_shl(b as u32)),
        ("shr", _) => shift_right(ty),
        ("popc", 32..) => Operation::cheap(ONE, move |[a, ..]| (a & ty.mask).count_ones().into()),
        ("clz", 32..) => Operation::cheap(ONE, move |[a, ..]| {
            ((a & ty.mask).leading_zeros() - (64 - ty.bits)).into()
        }),
        ("brev", 32..) => Operation::cheap(ONE, move |[a, ..]| a.reverse_bits() >> (64 - ty.bits)),
        ("bfi", 32..) => Operation::cheap(FOUR, |[field, base, start, length]| {
            let start = u32::from(start as u8);
            let mask = low_bits((length as u8).into()).unbounded_shl(start);
            base & !mask | field.unbounded_shl(start) & mask
        }),
        ("bmsk", 32) => {
            let limit = bit_count(modifiers)?;
            Operation::cheap(TWO, move |[start, length, ..]| {
                low_bits(limit(length)) << limit(start)
            })
        }
        ("shf", 32) => {
            let left = modifiers.take_one_of(&[("l", true), ("r", false)])?;
            let limit = bit_count(modifiers)?;
            Operation::cheap(THREE, move |[low, high, by, _]| {
                join(low, high) >> if left { 32 - limit(by) } else { limit(by) }
            })
        }
        ("prmt", 32) => match modifiers.take_one_of(PERMUTE_MODES) {
            Some(selectors) => Operation::costly(THREE, move |[low, high, c, _]| {
                permute(join(low, high), selectors[c as usize & 3])
            }),
            None => Operation::costly(THREE, |[low, high, c, _]| permute(join(low, high), c)),
        },
        ("lop3", 32) => Operation::cheap(FOUR, |[a, b, c, table]| look_up(a, b, c, table)),
        ("fns", 32) => Operation::costly(THREE, |[mask, base, offset, _]| {
            nth_set_bit(mask as u32, base as u32, offset as i32)
                .unwrap_or(NOT_FOUND)
                .into()
        }),
        _ => logic(name, OperandType::Integer, ty.mask)?,
    })
}

/// The instructions on bits for which the sign matters.
pub(super) fn typed(name: &str, ty: IntegerType, modifiers: &mut Modifiers) -> Option<Operation> {
    Some(match (name, ty.bits) {
        ("shr", 16..) => shift_right(ty),
        ("bfe", 32..) => Operation::cheap(THREE, move |[a, start, length, _]| {
            let shifted = ty.value(a) >> (start as u8).min(64);
            extend_field(ty, shifted as u64, (length as u8).into())
        }),
        ("bfind", 32..) => {
            let as_shift = modifiers.take("shiftamt");
            Operation::costly(ONE, move |[a, ..]| {
                let value = ty.value(a);
                let position = value.max(!value).checked_ilog2();
                let found = position.map(|bit| if as_shift { ty.bits - 1 - bit } else { bit });
                found.unwrap_or(NOT_FOUND).into()
            })
        }
        ("szext", 32) => {
            let limit = bit_count(modifiers)?;
            Operation::cheap(TWO, move |[a, length, ..]| {
                extend_field(ty, a, limit(length))
            })
        }
        _ => return None,
    })
}

fn shift_right(ty: IntegerType) -> Operation {
    if ty.signed() {
        Operation::cheap(TWO, move |[a, b, ..]| {
            ty.extend(a)
                .cast_signed()
                .unbounded_shr(b as u32)
                .cast_unsigned()
        })
    } else {
        Operation::cheap(TWO, move |[a, b, ..]| (a & ty.mask).unbounded_shr(b as u32))
    }
}

/// How `.clamp` or `.wrap` brings a count of bits within a word.
fn bit_count(modifiers: &mut Modifiers) -> Option<impl Fn(u64) -> u32 + use<>> {
    let clamp = modifiers.take_one_of(&[("clamp", true), ("wrap", false)])?;
    Some(move |count| {
        if clamp {
            (count as u32).min(32)
        } else {
            count as u32 % 32
        }
    })
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

fn join(low: u64, high: u64) -> u64 {
    high << 32 | low & IntegerType::U32.mask
}

fn extend_field(ty: IntegerType, lane: u64, length: u32) -> u64 {
    match length {
        0 => 0,
        _ => ty.resized(length.min(64)).extend(lane),
    }
}

/// Each nibble of `selector` picks a byte, or with its top bit, that byte's sign.
fn permute(bytes: u64, selector: u64) -> u64 {
    let picked = [0, 4, 8, 12].map(|shift| {
        let nibble = selector >> shift;
        let byte = bytes.to_le_bytes()[nibble as usize & 7];
        if nibble & 8 == 0 {
            byte
        } else {
            (byte.cast_signed() >> 7).cast_unsigned()
        }
    });
    u32::from_le_bytes(picked).into()
}

/// The Boolean function of three inputs whose truth table is `table`.
fn look_up(a: u64, b: u64, c: u64, table: u64) -> u64 {
    let choose = |by: u64, zero: u64, one: u64| zero & !by | one & by;
    let row = |index: u32| (table >> index & 1).wrapping_neg();
    let by_c = |first| choose(c, row(first), row(first + 1));
    choose(a, choose(b, by_c(0), by_c(2)), choose(b, by_c(4), by_c(6)))
}

fn nth_set_bit(mask: u32, base: u32, offset: i32) -> Option<u32> {
    let mut set = (0..32).filter(|bit| mask >> bit & 1 == 1);
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    match offset {
        0 => set.find(|&bit| bit == base),
        1.. => set.filter(|&bit| bit >= base).nth(skipped),
        _ => set.filter(|&bit| bit <= base).nth_back(skipped),
    }
}
