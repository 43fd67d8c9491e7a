//! Cubins and fatbins.

mod corpus;
mod damage;
mod merging;
mod toolkit;

use std::fs;
use std::path::{Path, PathBuf};

use ptx_reader::{Interface, read};

const PTX: u16 = 1;
const CUBIN: u16 = 2;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests")
}

/// The files in a folder of fixtures that have one of these extensions.
fn files(folder: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = fs::read_dir(fixtures().join(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| extensions.iter().any(|&e| file.extension().unwrap() == e));
    files.sort();
    assert!(!files.is_empty(), "{folder} has no {extensions:?}");
    files
}

fn binary(name: &str) -> Vec<u8> {
    fs::read(fixtures().join("corpus/binary").join(name)).unwrap()
}

#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    let error = read(bytes).map(drop).unwrap_err().to_string();
    assert!(error.contains(cause), "{error:?} does not say {cause:?}");
}

/// Such as "cubin sm_80", sorted.
fn targets(interface: &Interface) -> Vec<String> {
    let kind = |machine_code| if machine_code { "cubin" } else { "ptx" };
    let targets = interface.targets.iter();
    let mut targets: Vec<_> = targets
        .map(|target| format!("{} {target}", kind(target.machine_code)))
        .collect();
    targets.sort();
    targets
}

/// An uncompressed fatbin of images, each given by kind, architecture and contents.
fn fatbin(images: &[(u16, u32, &[u8])]) -> Vec<u8> {
    let mut contents = Vec::new();
    for &(kind, architecture, image) in images {
        let padded = (image.len() + 1).next_multiple_of(8);
        let mut entry = vec![0; 64 + padded];
        entry[..2].copy_from_slice(&kind.to_le_bytes());
        entry[4] = 64;
        entry[8..16].copy_from_slice(&(padded as u64).to_le_bytes());
        entry[28..32].copy_from_slice(&architecture.to_le_bytes());
        entry[64..][..image.len()].copy_from_slice(image);
        contents.extend(entry);
    }
    let size = (contents.len() as u64).to_le_bytes();
    [b"\x50\xed\x55\xba\x01\0\x10\0", &size, &contents[..]].concat()
}
