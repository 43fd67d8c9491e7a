//! A warp's loads in the patterns that the emulator takes at once, and in those that nearly are.

use ptx_runtime::emulator::FaultKind;
use ptx_runtime::{LaunchConfig, Result};

use crate::support::{emulator, fault, recent_snippet, run};

const TABLE_BYTES: u32 = 512;
/// The data has each lane's offset in the table, room for its result, and then the table.
const TABLE_WORD: usize = 32 + 64;

fn table() -> Vec<u8> {
    (0..TABLE_BYTES).map(|at| (at * 7 % 251) as u8).collect()
}

/// What each lane reads at its offset in the table.
fn load(bytes: u32, offsets: [u32; 32]) -> Result<Vec<u64>> {
    let body = format!(
        "mad.wide.u32 %a, %r0, 4, %data; ld.u32 %r1, [%a]; mad.wide.u32 %a, %r1, 1, %data;
        ld.u{} %b, [%a+{}]; mad.wide.u32 %a, %r0, 8, %data; st.u64 [%a+128], %b;",
        8 * bytes,
        4 * TABLE_WORD,
    );
    let mut data = offsets.to_vec();
    data.resize(TABLE_WORD, 0);
    data.extend(
        table()
            .as_chunks()
            .0
            .iter()
            .map(|&it| u32::from_le_bytes(it)),
    );
    let (module, config) = (recent_snippet("", &body), LaunchConfig::new(1, 32));
    let data = run(&emulator(), &module, "test", config, &data, 0)?;
    let (results, _) = data[32..TABLE_WORD].as_chunks();
    Ok(Vec::from_iter(results.iter().map(|&[low, high]| {
        u64::from(high) << 32 | u64::from(low)
    })))
}

/// The offsets of a warp whose halves each have a first element and a stride.
fn halves(bytes: u32, halves: [(u32, u32); 2]) -> [u32; 32] {
    std::array::from_fn(|lane| {
        let (first, stride) = halves[lane / 16];
        bytes * (first + stride * (lane as u32 % 16))
    })
}

#[test]
fn each_lane_gets_the_element_at_its_own_address() -> Result<()> {
    let table = table();
    for bytes in [1, 2, 4, 8] {
        for strides in [[0, 0], [0, 1], [1, 0], [1, 1], [1, 2]] {
            for stray in [None, Some(1), Some(7), Some(16), Some(31)] {
                let mut offsets = halves(bytes, [(35, strides[0]), (3, strides[1])]);
                stray
                    .into_iter()
                    .for_each(|lane| offsets[lane] = 60 * bytes);
                let expected = offsets.map(|at| {
                    let element = table[at as usize..][..bytes as usize].iter().rev();
                    element.fold(0, |value, &byte| value << 8 | u64::from(byte))
                });
                assert_eq!(load(bytes, offsets)?, expected, "{offsets:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn the_first_lane_that_is_wrong_is_reported() {
    let elements = TABLE_BYTES / 4;
    for (second, lane) in [((elements - 15, 1), 31), ((elements, 0), 16)] {
        let report = fault(load(4, halves(4, [(0, 1), second])));
        assert_eq!(
            (report.kind, report.thread[0]),
            (FaultKind::OutOfBounds, lane)
        );
    }
    for stride in [0, 1] {
        let mut offsets = halves(4, [(0, stride), (16, stride)]);
        offsets[16..].iter_mut().for_each(|offset| *offset += 2);
        let report = fault(load(4, offsets));
        assert_eq!((report.kind, report.thread[0]), (FaultKind::Misaligned, 16));
    }
}
