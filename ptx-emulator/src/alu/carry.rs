//! Extended-precision integer arithmetic: `.cc` writes the carry flag, and a final `c` reads it.
//!
//! A subtraction adds the complement, so its flag is set when it does *not* borrow. The manual
//! speaks of a borrow, which differs only where a chain mixes additions and subtractions. This is
//! what ptxas generates there.

use super::modifiers::{Modifiers, Type};
use super::operation::{Inputs, OperandType, Operation, Second};

pub(super) fn decode(name: &str, modifiers: &mut Modifiers) -> Option<Operation> {
    let ty = match modifiers.take_type()? {
        Type::Integer(ty) if ty.bits >= 32 => ty,
        _ => return None,
    };
    let (name, carry_in) = name
        .strip_suffix('c')
        .map_or((name, false), |name| (name, true));
    let (subtract, high_product, operands) = match name {
        "add" => (false, None, 2),
        "sub" => (true, None, 2),
        "mad" => (false, Some(modifiers.take_high()?), 3),
        _ => return None,
    };
    let mut sources = vec![OperandType::Integer; operands];
    sources.extend(carry_in.then_some(OperandType::Carry));

    // The bit above the type's width is the carry.
    let total = move |inputs: Inputs| {
        let [a, b, c, _] = inputs;
        let (left, right) = match high_product {
            None if subtract => (a, !b),
            None => (a, b),
            Some(true) => (ty.high_product(a, b), c),
            Some(false) => (a.wrapping_mul(b), c),
        };
        let carry = if carry_in {
            inputs[operands] & 1
        } else {
            subtract.into()
        };
        u128::from(left & ty.mask) + u128::from(right & ty.mask) + u128::from(carry)
    };
    let result = Operation::costly(&sources, move |inputs| total(inputs) as u64);
    if !modifiers.take("cc") {
        return Some(result);
    }
    let carry = Operation::costly(&sources, move |inputs| {
        (total(inputs) >> ty.bits) as u64 & 1
    });
    Some(result.with_second(Second::Carry, carry))
}
