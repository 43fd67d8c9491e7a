//! Seeded changes to real files.

use std::fs;

use fastrand::Rng;
use ptx_reader::{Interface, clean_ptx};

use crate::labelled::ptx_files;

/// One small file from each producer, and every accepted case.
fn samples() -> Vec<Vec<u8>> {
    let producers = [
        "clang-19/tensor.sm_80",
        "numba/raw_pointers.sm_80",
        "nvcc-12.1/linked.sm_75.rdc",
        "nvcc-13.3/small.sm_120.debug",
        "nvrtc-13.0/structs.sm_90",
        "rustc-1.95/kernels.sm_75",
        "triton-3.9/vector_add.sm_80",
    ];
    let corpus = producers.map(|name| format!("tests/corpus/{name}.ptx").into());
    let files = ptx_files("cases/accept").into_iter().chain(corpus);
    files.map(|file| fs::read(file).unwrap()).collect()
}

fn read_without_lines(file: &[u8]) -> Interface {
    let mut interface = ptx_reader::read(file).unwrap();
    for kernel in &mut interface.kernels {
        kernel.line = None;
    }
    interface
}

/// Inserts comments and spaces beside separators, on the lines that have no comment or string.
fn respace(file: &[u8], random: &mut Rng) -> Vec<u8> {
    let fillers = [
        " ",
        "\t",
        "\n",
        "\r\n",
        "/* } ; \" */",
        "// .entry é {\n",
        "/**/",
        "/*\n*/",
    ];
    let mut text = Vec::new();
    let mut in_comment = false;
    for line in file.split_inclusive(|&byte| byte == b'\n') {
        let has = |mark: &[u8]| line.windows(mark.len()).any(|window| window == mark);
        let is_code = !in_comment && !has(b"/") && !has(b"\"") && !has(b"#");
        in_comment = (in_comment || has(b"/*")) && !has(b"*/");
        for &byte in line {
            text.push(byte);
            if is_code && b" \t\n,;()[]{}".contains(&byte) && random.bool() {
                text.extend(random.choice(fillers).unwrap().bytes());
            }
        }
    }
    text
}

#[test]
fn whitespace_and_comments_change_nothing() {
    let mut random = Rng::with_seed(1);
    for file in samples() {
        for _ in 0..3 {
            let respaced = respace(&file, &mut random);
            assert_eq!(read_without_lines(&respaced), read_without_lines(&file));
        }
    }
}

#[test]
fn a_file_as_really_saved_gives_the_clean_result_and_a_clean_image() {
    for file in samples() {
        let clean = String::from_utf8(clean_ptx(&file).into_owned()).unwrap();
        let saved = format!("\u{feff}/* naïve */{}\0", clean.replace('\n', "\r\n"));
        let image = clean_ptx(saved.as_bytes());
        assert!(image.is_ascii() && !image.contains(&0));
        for variant in [saved.as_bytes(), &image] {
            assert_eq!(ptx_reader::read(variant), ptx_reader::read(&file));
        }
    }
}

fn assert_reads_or_fails_cleanly(file: &[u8]) {
    if let Err(error) = ptx_reader::read(file) {
        let lines = file.split(|&byte| byte == b'\n').count();
        assert!(error.location().unwrap().line as usize <= lines);
    }
}

#[test]
fn every_prefix_reads_or_fails_cleanly() {
    for file in samples().iter().filter(|file| file.len() < 6000) {
        (0..file.len()).for_each(|length| assert_reads_or_fails_cleanly(&file[..length]));
    }
}

#[test]
fn shuffled_pieces_read_or_fail_cleanly() {
    let mut random = Rng::with_seed(2);
    for file in samples() {
        for _ in 0..40 {
            let mut pieces: Vec<_> = file.split_inclusive(u8::is_ascii_punctuation).collect();
            for _ in 0..3 {
                let (from, to) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
                pieces[to] = pieces[from];
            }
            assert_reads_or_fails_cleanly(&pieces.concat());
        }
    }
}
