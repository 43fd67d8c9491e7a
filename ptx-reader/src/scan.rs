//! Steps over text eight bytes at a time.
//!
//! The macro runs the reader unoptimised, where an iterator costs several calls a byte. Code that
//! sees every byte or every operand therefore keeps to plain loops, indices and integers.

/// A byte of this value in each lane of an integer.
pub(crate) const fn splat(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

/// The eight bytes from `position` on, the first of them lowest. Past the end there are NULs.
#[inline(always)]
pub(crate) fn window(text: &[u8], position: usize) -> u64 {
    match text[position..].first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => padded(&text[position..]),
    }
}

#[cold]
fn padded(tail: &[u8]) -> u64 {
    let mut bytes = [0; 8];
    bytes[..tail.len()].copy_from_slice(tail);
    u64::from_le_bytes(bytes)
}

/// A set of bytes. Each has a weight, so that one sum tests eight and counts their line breaks.
pub(crate) struct ByteSet([u8; 256]);

const LINE_BREAK: u8 = 1;
/// More than eight line breaks weigh, and little enough that eight of these fit a byte.
const OUTSIDER: u8 = 16;

impl ByteSet {
    /// Exactly these bytes.
    pub(crate) const fn of(members: &[u8]) -> Self {
        Self([OUTSIDER; 256]).and(members)
    }

    /// ASCII's letters and digits.
    pub(crate) const fn alphanumeric() -> Self {
        Self::of(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")
    }

    /// Every byte but these, and but a line break.
    pub(crate) const fn rest_of_line_until(mut ends: &[u8]) -> Self {
        let mut weights = [0; 256];
        weights[b'\n' as usize] = OUTSIDER;
        while let [end, rest @ ..] = ends {
            weights[*end as usize] = OUTSIDER;
            ends = rest;
        }
        Self(weights)
    }

    /// This set and these bytes.
    pub(crate) const fn and(mut self, mut members: &[u8]) -> Self {
        while let [member, rest @ ..] = members {
            self.0[*member as usize] = if *member == b'\n' { LINE_BREAK } else { 0 };
            members = rest;
        }
        self
    }

    #[inline(always)]
    pub(crate) fn has(&self, byte: u8) -> bool {
        self.0[byte as usize] < OUTSIDER
    }

    /// Where the run of members that starts at `position` ends. This suits a short run.
    #[inline(always)]
    pub(crate) fn skip_few(&self, text: &[u8], mut position: usize) -> usize {
        while position < text.len() && self.0[text[position] as usize] < OUTSIDER {
            position += 1;
        }
        position
    }

    /// Where the run of members that starts at `position` ends.
    #[inline(always)]
    pub(crate) fn skip(&self, text: &[u8], position: usize) -> usize {
        self.skip_lines(text, position).0
    }

    /// As [`Self::skip`], with the number of line breaks in the run.
    #[inline]
    pub(crate) fn skip_lines(&self, text: &[u8], position: usize) -> (usize, u32) {
        let (weights, mut rest, mut lines) = (&self.0, &text[position..], 0);
        while let [a, b, c, d, e, f, g, h, ref after @ ..] = *rest {
            let weight = (weights[a as usize] + weights[b as usize])
                + (weights[c as usize] + weights[d as usize])
                + (weights[e as usize] + weights[f as usize])
                + (weights[g as usize] + weights[h as usize]);
            if weight >= OUTSIDER {
                break;
            }
            lines += weight as u32;
            rest = after;
        }
        while let [byte, ref after @ ..] = *rest
            && weights[byte as usize] < OUTSIDER
        {
            lines += weights[byte as usize] as u32;
            rest = after;
        }
        (text.len() - rest.len(), lines)
    }
}
