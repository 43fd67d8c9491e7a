//! Reading a lane as an integer of some width and sign.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct IntegerType {
    pub(super) bits: u32,
    pub(super) mask: u64,
    /// The sign bit, or zero if the type is unsigned.
    sign: u64,
}

impl IntegerType {
    pub(super) const S32: Self = Self::new(32, true);
    pub(super) const U32: Self = Self::new(32, false);

    /// `bits` is 1 to 64.
    pub(super) const fn new(bits: u32, signed: bool) -> Self {
        Self {
            bits,
            mask: u64::MAX >> (64 - bits),
            sign: (signed as u64) << (bits - 1),
        }
    }

    pub(super) fn signed(self) -> bool {
        self.sign != 0
    }

    /// A type of another width with this one's sign.
    pub(super) fn resized(self, bits: u32) -> Self {
        Self::new(bits, self.signed())
    }

    /// A key whose unsigned order is the order of the values.
    pub(super) fn rank(self, lane: u64) -> u64 {
        (lane & self.mask) ^ self.sign
    }

    /// The value, sign- or zero-extended to 64 bits without a branch.
    pub(super) fn extend(self, lane: u64) -> u64 {
        self.rank(lane).wrapping_sub(self.sign)
    }

    pub(super) fn value(self, lane: u64) -> i128 {
        i128::from(self.rank(lane)) - i128::from(self.sign)
    }

    /// The value of the `index`th element of this type that is packed in a lane.
    pub(super) fn element(self, lane: u64, index: u32) -> i128 {
        self.value(lane >> (index * self.bits))
    }

    /// The nearest value of this type, extended to 64 bits.
    pub(super) fn saturate(self, value: i128) -> u64 {
        let least = -i128::from(self.sign);
        value.clamp(least, least + i128::from(self.mask)) as u64
    }

    /// Whether it has every value of another type.
    pub(super) fn covers(self, other: Self) -> bool {
        [i128::MIN, i128::MAX].into_iter().all(|extreme| {
            let value = other.value(other.saturate(extreme));
            self.value(self.saturate(value)) == value
        })
    }

    /// The upper half of the double-width product.
    pub(super) fn high_product(self, a: u64, b: u64) -> u64 {
        (self.value(a).wrapping_mul(self.value(b)) >> self.bits) as u64
    }
}
