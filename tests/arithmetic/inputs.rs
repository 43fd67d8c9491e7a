//! Operand values: every pair of edge values, then seeded random ones that favour hard spots.

use fastrand::Rng;

use crate::exact::Format;

/// One thread's source operands.
pub(crate) type Row = [u64; 4];

/// Not a multiple of 32, so the last warp is usually partial.
const RANDOM_ROWS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    Predicate,
    Integer(u32),
    /// A 32-bit shift, position or length.
    Count,
    Float(Format),
    Pair(Format),
}

pub(crate) fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

impl Operand {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Predicate => 1,
            Self::Integer(bits) => bits,
            Self::Count => 32,
            Self::Float(format) => format.bits(),
            Self::Pair(format) => 2 * format.bits(),
        }
    }

    pub(crate) fn format(self) -> Option<Format> {
        match self {
            Self::Float(format) | Self::Pair(format) => Some(format),
            _ => None,
        }
    }

    fn edges(self) -> Vec<u64> {
        match self {
            Self::Predicate => vec![0, 1],
            Self::Count => vec![
                0,
                1,
                7,
                8,
                15,
                16,
                17,
                31,
                32,
                33,
                63,
                64,
                65,
                255,
                256,
                mask(32),
            ],
            Self::Integer(bits) => {
                let powers = [1, 7, 8, 15, 16, 24, 31, 32, 63]
                    .into_iter()
                    .filter(|&n| n < bits);
                let near = powers.flat_map(|n| [(1u64 << n) - 1, 1 << n]);
                let signed = near.flat_map(|value| [value, value.wrapping_neg() & mask(bits)]);
                signed.chain([0]).collect()
            }
            Self::Float(format) => float_edges(format),
            Self::Pair(format) => {
                let edges = float_edges(format);
                let others = edges.iter().cycle().skip(5);
                edges
                    .iter()
                    .zip(others)
                    .map(|(low, high)| high << format.bits() | low)
                    .collect()
            }
        }
    }

    fn random(self, rng: &mut Rng) -> u64 {
        let bits = match self {
            Self::Predicate => rng.u64(..),
            Self::Count => rng.u64(..70),
            Self::Integer(_) if rng.bool() => rng.u64(..),
            Self::Integer(bits) => {
                let small = patterned(rng, bits) >> rng.u32(..bits);
                if rng.bool() { small } else { !small }
            }
            Self::Float(format) => random_float(format, rng),
            Self::Pair(format) => {
                random_float(format, rng) << format.bits() | random_float(format, rng)
            }
        };
        bits & mask(self.bits())
    }
}

fn float_edges(format: Format) -> Vec<u64> {
    let (normal, one, infinity) = (
        1 << format.fraction_bits,
        format.nearest(1.0),
        format.infinity(),
    );
    let tiny = [0, 1, normal - 1, normal, normal + 1];
    let huge = [infinity - 1, infinity, infinity | 1, format.sign() - 1];
    let ordinary = [0.5, 1.5, 2.5, 65520.0, 2147483648.0].map(|value| format.nearest(value));
    let magnitudes = [&tiny[..], &huge, &ordinary, &[one - 1, one, one + 1]].concat();
    magnitudes
        .into_iter()
        .flat_map(|bits| [bits, bits | format.sign()])
        .collect()
}

/// Random bits that often end in a run of zeros or ones, which makes ties and near-ties.
fn patterned(rng: &mut Rng, bits: u32) -> u64 {
    let round = rng.u64(..) << rng.u32(..bits);
    round.wrapping_add_signed(rng.i64(-1..=1)) & mask(bits)
}

fn random_float(format: Format, rng: &mut Rng) -> u64 {
    let bias = format.bias();
    let exponent = match rng.u8(..8) {
        0 | 1 => return rng.u64(..) & mask(format.bits()),
        // The ranges in which narrower floats and integers run out.
        2 => rng.i32(-26..=17),
        3 => rng.i32(0..=65),
        4 => [rng.i32(-152..=-124), rng.i32(126..=128), -bias][rng.usize(..3)],
        _ => rng.i32(-3..=3),
    };
    let biased = (exponent + bias).clamp(0, 2 * bias) as u64;
    let sign = if rng.bool() { format.sign() } else { 0 };
    sign | biased << format.fraction_bits | patterned(rng, format.fraction_bits)
}

pub(crate) fn rows(operands: &[Operand], seed: u64) -> Vec<Row> {
    let rng = &mut Rng::with_seed(seed);
    let edges: Vec<_> = operands.iter().map(|operand| operand.edges()).collect();
    let mut draw = |edge_chance: u8| {
        let mut row = Row::default();
        for (index, operand) in operands.iter().enumerate() {
            row[index] = match rng.u8(..100) {
                roll if roll < edge_chance => edges[index][rng.usize(..edges[index].len())],
                // Close to the first operand, for equality and cancellation.
                90.. if index > 0 && *operand == operands[0] => {
                    row[0] ^ rng.u64(..4) & mask(operand.bits())
                }
                _ => operand.random(rng),
            };
        }
        row
    };
    let mut rows = Vec::new();
    for &first in &edges[0] {
        for &second in edges.get(1).map_or(&[0][..], Vec::as_slice) {
            let [_, _, third, fourth] = draw(75);
            rows.push([first, second, third, fourth]);
        }
    }
    rows.extend((0..RANDOM_ROWS).map(|_| draw(10)));
    rows
}
