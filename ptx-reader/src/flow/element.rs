//! What one load or store shows about a pointer's element.

use super::facts::{Facts, rank, types, uses};
use super::step::Access;

/// The use that an access to `value` makes of its pointer, in a body that has `computed` types.
///
/// How the value is computed with counts for more than the opcode's type: compilers copy floats as
/// integers, and programs copy pairs of halves as floats.
pub(super) fn element(access: Access, value: Facts, computed: u8) -> u16 {
    let types = match value.rank() {
        rank::CONSTANT => 0,
        _ if value.types() == 0 => value.half_types(),
        _ => value.types(),
    };
    let (floats, stated) = (types & types::FLOATS, access.ty & types::FLOATS);
    match types::only_float(floats) {
        _ if floats & stated != 0 => stated as u16,
        // Only copied. A float access is believed unless other floats could be what it carries.
        None if types == 0 && computed & types::FLOATS & !stated == 0 => stated as u16,
        None if types == 0 || stated != 0 => 0,
        None => uses::OTHER_ELEMENT,
        // Also used as an integer, or widened on the way.
        Some(float) if types != floats || float.size() > access.size as u32 => 0,
        // An integer access proves nothing, except for halves, which have no other.
        Some(float) if access.ty == types::INTEGER && float.size() > 2 => 0,
        Some(_) => floats as u16,
    }
}

/// The use that an instruction makes of a pointer by computing with its elements as `ty`.
pub(super) fn computed_in_place(ty: u8) -> u16 {
    match ty & types::FLOATS {
        0 => uses::OTHER_ELEMENT,
        float => float as u16,
    }
}
