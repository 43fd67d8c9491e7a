//! A cubin and its PTX in one file, judged by NVIDIA's tools.

use std::fs;

use ptx_build::Compiler;

use crate::{FILL, assert_has, folder_with, tool};

#[test]
#[ignore = "needs the CUDA toolkit"]
fn cuobjdump_finds_every_image() {
    let compiler = Compiler::new().arch("sm_75").cubins(["sm_90a", "sm_80"]);
    let compiled = compiler.compile("k.cu", FILL).unwrap();
    assert_has(compiled.ptx(), ".target sm_75");
    let folder = folder_with(&[("k.fatbin", compiled.image())]);

    let targets = tool(&folder, &["cuobjdump", "--dump-ptx", "k.fatbin"]);
    let targets: Vec<_> = targets
        .lines()
        .filter_map(|line| line.strip_prefix(".target "))
        .collect();
    assert_eq!(targets, ["sm_75", "sm_80", "sm_90a"]);
    let machine_code = tool(&folder, &["cuobjdump", "--dump-sass", "k.fatbin"]);
    assert_eq!(machine_code.matches("Function : fill").count(), 2);

    tool(&folder, &["cuobjdump", "--extract-elf", "all", "k.fatbin"]);
    for (file, arch) in [("k.1.sm_80.cubin", "sm_80"), ("k.2.sm_90a.cubin", "sm_90a")] {
        let extracted = fs::read(folder.path().join(file)).unwrap();
        assert!(extracted.starts_with(compiled.cubin(arch).unwrap()));
    }
    assert_eq!(compiled.cubin("sm_75"), None);
}

/// Each image's header and payload. An image starts with the length of each, at bytes 4 and 8.
fn images(fatbin: &[u8]) -> Vec<(Vec<u8>, &[u8])> {
    let length = |bytes: &[u8]| u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize;
    let (file_header, mut rest) = fatbin.split_at(16);
    assert_eq!(length(&file_header[8..]), rest.len());
    let mut images = Vec::new();
    while !rest.is_empty() {
        let (header, tail) = rest.split_at(length(&rest[4..]));
        let (payload, tail) = tail.split_at(length(&header[8..]));
        images.push((
            [&file_header[..8], &header[..8], &header[16..]].concat(),
            payload,
        ));
        rest = tail;
    }
    images
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn headers_equal_those_of_fatbinary() {
    for arch in ["75", "86", "90", "90a", "100", "100f", "120a"] {
        let name = format!("sm_{arch}");
        let compiled = Compiler::new()
            .cubins([&name])
            .compile("k.cu", FILL)
            .unwrap();
        let cubin = compiled.cubin(&name).unwrap();
        let folder = folder_with(&[("k.cubin", cubin), ("k.ptx", compiled.ptx().as_bytes())]);
        let cubin = format!("--image3=kind=elf,sm={arch},file=k.cubin");
        let ptx = format!("--image3=kind=ptx,sm={arch},file=k.ptx");
        tool(
            &folder,
            &[
                "fatbinary",
                "--create=k.fatbin",
                "--compress=false",
                "-64",
                &cubin,
                &ptx,
            ],
        );

        let theirs = fs::read(folder.path().join("k.fatbin")).unwrap();
        let (ours, theirs) = (images(compiled.image()), images(&theirs));
        assert_eq!(ours.len(), 2);
        assert_eq!(ours[0], theirs[0], "{name}");
        // Only the PTX itself differs: fatbinary drops its comments and indentation.
        assert_eq!(ours[1].0, theirs[1].0, "{name}");
        assert!(ours[1].1.ends_with(&[0]) && ours[1].1.starts_with(compiled.ptx().as_bytes()));
    }
}
