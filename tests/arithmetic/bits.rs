//! Logic, shifts and bit fields, computed on the host one bit at a time.

use crate::case::Case;
use crate::inputs::Operand::{self, Count, Integer, Predicate};
use crate::integers::{S32, types};

const WORD: Operand = Integer(32);
const NOT_FOUND: u64 = u64::MAX;

fn bit(value: u64, index: u64) -> bool {
    index < 64 && value >> index & 1 == 1
}

/// The number whose bits are given by `rule`.
fn from_bits(rule: impl Fn(u64) -> bool) -> u64 {
    (0..64)
        .filter(|&index| rule(index))
        .map(|index| 1 << index)
        .sum()
}

pub(crate) fn cases() -> Vec<Case> {
    [logic(), shifts(), fields(), counts(), permutations()]
        .into_iter()
        .flatten()
        .collect()
}

fn logic() -> Vec<Case> {
    let mut cases = Vec::new();
    for (ty, operand) in [
        ("pred", Predicate),
        ("b16", Integer(16)),
        ("b32", WORD),
        ("b64", Integer(64)),
    ] {
        cases.extend([
            Case::new(format!("and.{ty}"), operand, &[operand; 2], |[a, b, ..]| {
                a & b
            }),
            Case::new(format!("or.{ty}"), operand, &[operand; 2], |[a, b, ..]| {
                a | b
            }),
            Case::new(format!("xor.{ty}"), operand, &[operand; 2], |[a, b, ..]| {
                a ^ b
            }),
            Case::new(format!("not.{ty}"), operand, &[operand], |[a, ..]| !a),
        ]);
        if operand != Predicate {
            cases.push(Case::new(
                format!("cnot.{ty}"),
                operand,
                &[operand],
                |[a, ..]| (a == 0).into(),
            ));
        }
    }
    for table in [
        0x00, 0x01, 0x1a, 0x40, 0x6a, 0x80, 0x96, 0xca, 0xe8, 0xfe, 0xff,
    ] {
        let code = format!("lop3.b32 %d, %a, %b, %c, {table};");
        cases.push(Case::sequence(
            code,
            WORD,
            &[WORD; 3],
            move |[a, b, c, _]| {
                from_bits(|i| bit(table, 4 * (a >> i & 1) + 2 * (b >> i & 1) + (c >> i & 1)))
            },
        ));
    }
    cases
}

type Limit = fn(u64) -> u64;

/// The two ways to bring a count of bits within a word.
const LIMITS: [(&str, Limit); 2] = [("clamp", |n| n.min(32)), ("wrap", |n| n & 31)];

fn shifts() -> Vec<Case> {
    let mut cases = Vec::new();
    for ty in types(&[16, 32, 64]) {
        let (operand, top) = (Integer(ty.bits), u64::from(ty.bits - 1));
        let case = |opcode: String, host: fn(u64, u64, u64) -> u64| {
            Case::new(opcode, operand, &[operand, Count], move |[a, n, ..]| {
                host(a, n, top)
            })
        };
        let logical = |a, n, _| from_bits(|i| bit(a, i + n));
        if ty.signed {
            cases.push(case(format!("shr.{ty}"), |a, n, top| {
                from_bits(|i| bit(a, top.min(i + n)))
            }));
        } else {
            cases.extend([
                case(format!("shr.{ty}"), logical),
                case(format!("shr.b{}", ty.bits), logical),
                case(format!("shl.b{}", ty.bits), |a, n, _| {
                    from_bits(|i| i >= n && bit(a, i - n))
                }),
            ]);
        }
    }
    for (mode, limit) in LIMITS {
        let sources = [WORD, WORD, Count];
        cases.extend([
            Case::new(
                format!("shf.l.{mode}.b32"),
                WORD,
                &sources,
                move |[a, b, n, _]| b << limit(n) | a >> (32 - limit(n)),
            ),
            Case::new(
                format!("shf.r.{mode}.b32"),
                WORD,
                &sources,
                move |[a, b, n, _]| b << (32 - limit(n)) | a >> limit(n),
            ),
        ]);
    }
    cases
}

fn fields() -> Vec<Case> {
    let mut cases = Vec::new();
    for ty in types(&[32, 64]) {
        let (operand, top) = (Integer(ty.bits), u64::from(ty.bits - 1));
        let extract = Case::new(
            format!("bfe.{ty}"),
            operand,
            &[operand, Count, Count],
            move |row| {
                let (a, start, length) = (row[0], row[1] & 0xff, row[2] & 0xff);
                let sign = ty.signed && length > 0 && bit(a, top.min(start + length - 1));
                from_bits(|i| {
                    if i < length && start + i <= top {
                        bit(a, start + i)
                    } else {
                        sign
                    }
                })
            },
        );
        cases.push(extract.specified_where(|[_, start, length, _]| start.max(length) < 256));
    }
    for bits in [32, 64] {
        let sources = [Integer(bits), Integer(bits), Count, Count];
        let insert = Case::new(
            format!("bfi.b{bits}"),
            Integer(bits),
            &sources,
            |[a, b, start, length]| {
                let field = start & 0xff..(start & 0xff) + (length & 0xff);
                from_bits(|i| {
                    if field.contains(&i) {
                        bit(a, i - field.start)
                    } else {
                        bit(b, i)
                    }
                })
            },
        );
        cases.push(insert.specified_where(|[.., start, length]| start.max(length) < 256));
    }
    for (mode, limit) in LIMITS {
        cases.push(Case::new(
            format!("bmsk.{mode}.b32"),
            WORD,
            &[Count; 2],
            move |[start, length, ..]| {
                from_bits(|i| (limit(start)..limit(start) + limit(length)).contains(&i))
            },
        ));
        cases.extend(types(&[32]).map(|ty| {
            Case::new(
                format!("szext.{mode}.{ty}"),
                WORD,
                &[WORD, Count],
                move |[a, length, ..]| {
                    let length = limit(length);
                    let sign = ty.signed && length > 0 && bit(a, length - 1);
                    from_bits(|i| if i < length { bit(a, i) } else { sign })
                },
            )
        }));
    }
    cases
}

fn counts() -> Vec<Case> {
    let mut cases = Vec::new();
    for ty in types(&[32, 64]) {
        let (operand, top) = (Integer(ty.bits), u64::from(ty.bits - 1));
        let find = move |a| (0..=top).rfind(|&i| bit(a, i) != (ty.signed && bit(a, top)));
        cases.extend([
            Case::new(format!("bfind.{ty}"), WORD, &[operand], move |[a, ..]| {
                find(a).unwrap_or(NOT_FOUND)
            }),
            Case::new(
                format!("bfind.shiftamt.{ty}"),
                WORD,
                &[operand],
                move |[a, ..]| find(a).map_or(NOT_FOUND, |position| top - position),
            ),
        ]);
    }
    for bits in [32, 64] {
        let (operand, top) = (Integer(bits), u64::from(bits - 1));
        cases.extend([
            Case::new(format!("popc.b{bits}"), WORD, &[operand], move |[a, ..]| {
                (0..=top).filter(|&i| bit(a, i)).count() as u64
            }),
            Case::new(format!("clz.b{bits}"), WORD, &[operand], move |[a, ..]| {
                (0..=top).rev().take_while(|&i| !bit(a, i)).count() as u64
            }),
            Case::new(
                format!("brev.b{bits}"),
                operand,
                &[operand],
                move |[a, ..]| from_bits(|i| i <= top && bit(a, top - i)),
            ),
        ]);
    }
    let code = "and.b32 %b, %b, 31; sub.s32 %c, %c, 16; fns.b32 %d, %a, %b, %c;";
    cases.push(Case::sequence(
        code.into(),
        WORD,
        &[WORD, Count, Count],
        |[a, base, offset, _]| {
            let offset = S32.value(offset.wrapping_sub(16));
            let (mut position, mut remaining) = (base & 31, offset.abs().max(1));
            while position < 32 {
                remaining -= i128::from(bit(a, position));
                match (remaining, offset) {
                    (0, _) => return position,
                    (_, 0) => break,
                    _ => position = position.wrapping_add_signed(offset.signum() as i64),
                }
            }
            NOT_FOUND
        },
    ));
    cases
}

fn permutations() -> Vec<Case> {
    /// The source of byte `i`, given the selector's two low bits.
    type Source = fn(u64, u64) -> u64;
    let modes: [(&str, Source); 6] = [
        ("f4e", |c, i| c + i),
        ("b4e", |c, i| (8 + c - i) % 8),
        ("rc8", |c, _| c),
        ("ecl", u64::max),
        ("ecr", u64::min),
        ("rc16", |c, i| c % 2 * 2 + i % 2),
    ];
    let with_mode = modes.map(|(mode, source)| {
        Case::new(
            format!("prmt.b32.{mode}"),
            WORD,
            &[WORD; 3],
            move |[a, b, c, _]| from_bits(|i| bit(b << 32 | a, 8 * source(c & 3, i / 8) + i % 8)),
        )
    });
    let general = Case::new("prmt.b32", WORD, &[WORD; 3], |[a, b, c, _]| {
        from_bits(|i| {
            let nibble = c >> (i / 8 * 4) & 15;
            bit(
                b << 32 | a,
                8 * (nibble & 7) + if nibble < 8 { i % 8 } else { 7 },
            )
        })
    });
    with_mode.into_iter().chain([general]).collect()
}
