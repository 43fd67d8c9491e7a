//! The driver takes no length, so damage must be found here.

use std::fs;

use ptx_reader::{Usage, images, read};

use crate::{CUBIN, PTX, assert_refused, binary, fatbin, files};

const SM_75: &str = "small.nvcc-13.0.sm_75.cubin";

/// Where the fields of a fatbin's first image are.
const IMAGE: usize = 16;
const PACKED_SIZE: usize = IMAGE + 16;
const FLAGS: usize = IMAGE + 40;
const UNPACKED_SIZE: usize = IMAGE + 56;

fn patched(mut bytes: Vec<u8>, offset: usize, patch: &[u8]) -> Vec<u8> {
    bytes[offset..][..patch.len()].copy_from_slice(patch);
    bytes
}

fn number(bytes: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(bytes[offset..][..4].try_into().unwrap()) as usize
}

fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|at| at == part).unwrap()
}

/// Where the header of the first section of this type is.
fn section_header(cubin: &[u8], kind: usize) -> usize {
    let mut headers = (number(cubin, 40)..).step_by(64);
    headers.find(|&at| number(cubin, at + 4) == kind).unwrap()
}

#[test]
fn every_prefix_is_refused_as_truncated() {
    for file in files("corpus/binary", &["cubin", "fatbin"]) {
        let bytes = fs::read(&file).unwrap();
        for length in 4..bytes.len() {
            assert_refused(&bytes[..length], "truncated");
        }
    }
}

#[test]
fn padding_and_misalignment_change_nothing() {
    for file in files("corpus/binary", &["cubin", "fatbin"]) {
        let bytes = fs::read(&file).unwrap();
        let padded = [&[0], &bytes[..], &[0; 3]].concat();
        assert_eq!(read(&padded[1..]).unwrap(), read(&bytes).unwrap());
    }
}

#[test]
fn no_mutation_panics() {
    let mut random = fastrand::Rng::with_seed(0xba55_ed50);
    let (mut accepted, mut refused) = (0, 0);
    for file in files("corpus/binary", &["cubin", "fatbin", "hsaco"]) {
        let original = fs::read(&file).unwrap();
        for _ in 0..500 {
            let mut bytes = original.clone();
            for _ in 0..random.usize(1..8) {
                // The headers and tables are at both ends.
                let from_end = random.usize(..bytes.len()) >> random.u32(..8);
                let offset = [from_end, bytes.len() - 1 - from_end][random.usize(..2)];
                let values = [0, 0xff, random.u8(..)];
                let run = bytes[offset..].iter_mut().take(1 << random.u32(..4));
                run.for_each({
                    let value = values[random.usize(..3)];
                    move |byte| *byte = value
                });
            }
            _ = Usage::of_cubin(&bytes);
            if read(&bytes).is_ok() {
                assert!(images(&bytes).is_ok(), "{file:?}");
                accepted += 1;
            } else {
                refused += 1;
            }
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted}, {refused}");
}

#[test]
fn a_cubins_references_must_stay_inside_it() {
    const PROGBITS: usize = 1;
    const SYMTAB: usize = 2;
    const REL: usize = 9;
    let cubin = binary(SM_75);
    let data = section_header(&cubin, PROGBITS);
    let symbol = number(&cubin, section_header(&cubin, SYMTAB) + 24) + 24;
    let relocation = number(&cubin, section_header(&cubin, REL) + 24);
    let segment = number(&cubin, 32);
    for (offset, cause) in [
        (data, "section name"),
        (data + 24, "reaches past the end of the file"),
        (data + 32, "reaches past the end of the file"),
        (data + 40, "links to a section that does not exist"),
        (symbol, "symbol name"),
        (symbol + 6, "section index"),
        (relocation, "patches past the end of its section"),
        (relocation + 12, "refers to a symbol that does not exist"),
        (segment + 32, "its segment needs"),
    ] {
        assert_refused(&patched(cubin.clone(), offset, &[0xff, 0x7f]), cause);
    }
    let without_segments = patched(cubin, 56, &[0, 0]);
    assert_refused(&patched(without_segments, 34, &[1]), "segment table");
}

/// NPP 12.0 has such cubins.
#[test]
fn a_stale_link_in_the_call_graph_is_no_damage() {
    const CALL_GRAPH: usize = 0x7000_0001;
    let cubin = binary(SM_75);
    let link = section_header(&cubin, CALL_GRAPH) + 40;
    let stale = patched(cubin.clone(), link, &[200]);
    assert_eq!(read(&stale).unwrap(), read(&cubin).unwrap());
}

#[test]
fn a_kernels_records_must_add_up() {
    let cubin = binary(SM_75);
    // `amplify`'s third parameter: 8 bytes at offset 16.
    let record = find(&cubin, b"\x04\x17\x0c\0\0\0\0\0\x02\0\x10\0\0\xf0\x21\0");
    for (field, value, cause) in [
        (1, 0x70, "takes 24 bytes, but its parameters fill 16"),
        (3, 0xff, "reaches past the end of its section"),
        (8, 1, "parameter 2 of `amplify` does not have exactly one"),
        (10, 12, "parameter 2 of `amplify` overlaps"),
        (14, 0x41, "takes 24 bytes, but its parameters fill 32"),
    ] {
        assert_refused(&patched(cubin.clone(), record + field, &[value]), cause);
    }
}

#[test]
fn a_kernels_name_cannot_carry_code() {
    let mut cubin = binary(SM_75);
    while let Some(name) = cubin.windows(4).position(|at| at == b"idle") {
        cubin = patched(cubin, name, b"\"\n*/");
    }
    assert_refused(&cubin, r#"kernel `\"\n*/` has an impossible name"#);
}

#[test]
fn sections_that_share_their_bytes_cost_linear_time() {
    let cubin = binary(SM_75);
    let (table, count) = (number(&cubin, 40), usize::from(cubin[60]));
    let mut bytes = [&cubin[..], &[0; 1 << 16], &cubin[table..][..64 * count]].concat();
    let mut relocations = cubin[section_header(&cubin, 9)..][..64].to_vec();
    relocations[24..28].copy_from_slice(&(cubin.len() as u32).to_le_bytes());
    relocations[32..36].copy_from_slice(&(1u32 << 16).to_le_bytes());
    bytes.extend(relocations.repeat(200));
    bytes[40..44].copy_from_slice(&(cubin.len() as u32 + (1 << 16)).to_le_bytes());
    bytes[60] += 200;
    assert_refused(&bytes, "overlap");
}

#[test]
fn unknown_format_versions_are_named() {
    assert_refused(&patched(binary(SM_75), 8, &[9]), "ELF ABI version 9");
    let packed = binary("small.nvcc-13.0.zstd.fatbin");
    assert_refused(&patched(packed.clone(), 4, &[2]), "format version 2");
    assert_refused(&patched(packed, FLAGS + 1, &[0x10]), "not LZ4 or zstd");
}

#[test]
fn compressed_images_must_have_their_stated_sizes() {
    for method in ["lz4", "zstd"] {
        let packed = binary(&format!("small.nvcc-13.0.{method}.fatbin"));
        let with = |offset, value: u32| patched(packed.clone(), offset, &value.to_le_bytes());
        assert_refused(&with(UNPACKED_SIZE, 3000), "2245 bytes instead of 3000");
        assert_refused(&with(UNPACKED_SIZE, 2000), "data is damaged");
        assert_refused(&with(PACKED_SIZE, 100), "PTX for sm_80");
        assert_refused(&with(PACKED_SIZE, 1 << 20), "cut off");
        // Each image is within the limit, but not the two together.
        assert_refused(&with(UNPACKED_SIZE, 1 << 30), "limit of 1 GiB");
    }
}

#[test]
fn an_image_must_be_what_its_header_says() {
    let cubin = binary(SM_75);
    let ptx = b".version 8.0\n.target sm_80\n.address_size 64\n";
    assert_refused(&fatbin(&[(CUBIN, 80, &cubin)]), "its code is for sm_75");
    assert_refused(&fatbin(&[(PTX, 75, ptx)]), "its code is for sm_80");
    assert_refused(&fatbin(&[(CUBIN, 80, ptx)]), "another format");
    assert_refused(&fatbin(&[(CUBIN, 75, &cubin[..5000])]), "truncated");
    let nested = fatbin(&[(CUBIN, 75, &cubin)]);
    assert_refused(&fatbin(&[(CUBIN, 75, &nested)]), "another format");

    let sound = fatbin(&[(PTX, 80, ptx)]);
    assert!(read(&sound).is_ok());
    let with = |offset, patch: &[u8]| patched(sound.clone(), offset, patch);
    assert_refused(&with(IMAGE + 64 + ptx.len(), b"    "), "NUL");
    assert_refused(&with(IMAGE + 4, &[0]), "header is too short");
    assert_refused(&with(IMAGE + 20, &[60]), "header is too short");
    assert_refused(&with(IMAGE + 36, &[65]), "header is too short");
    assert_refused(&with(IMAGE + 8, &[0xff; 8]), "reaches past its end");
}

#[test]
fn an_error_in_a_fatbins_ptx_has_its_line() {
    let ptx = b".version 8.0\n.target sm_80\n.entry 7";
    assert_refused(&fatbin(&[(PTX, 80, ptx)]), "PTX for sm_80: line 3: ");
}

#[test]
fn a_second_fatbin_is_not_silently_lost() {
    let twice = binary("small.nvcc-13.0.ptx-only.fatbin").repeat(2);
    assert_refused(&twice, "ends after 864 of the file's 1728 bytes");
}

#[test]
fn other_kinds_of_image_are_passed_over() {
    let link_time_ir = (8, 75, &b"IR"[..]);
    assert_refused(&fatbin(&[link_time_ir]), "no PTX and no cubin");
    let mixed = fatbin(&[link_time_ir, (CUBIN, 75, &binary(SM_75))]);
    assert_eq!(read(&mixed).unwrap().kernels.len(), 4);
}
