//! `IMAGE`: the bytes that the driver is given.

use ptx_runtime::{Format, Image, Version, embed_ptx};

use crate::kernels;

#[test]
fn ptx_is_the_file_and_a_nul() {
    const IMAGE: Image<'_> = kernels::IMAGE;
    let file = include_bytes!("kernels/kernels.ptx");
    assert_eq!(IMAGE.as_bytes(), [file, &b"\0"[..]].concat());
    assert_eq!((IMAGE.format(), IMAGE.target()), (Format::Ptx, "sm_75"));
    assert_eq!(IMAGE.version(), Some(Version::new(9, 0)));
    assert!(std::ptr::eq(
        IMAGE.as_bytes(),
        kernels::MODULE.image().as_bytes()
    ));
}

macro_rules! as_saved {
    ($($case:ident)*) => {$(
        #[test]
        fn $case() {
            embed_ptx!(mod saved = concat!("../cases/accept/", stringify!($case), ".ptx"));
            let file = include_bytes!(concat!("../cases/accept/", stringify!($case), ".ptx"));
            assert_is_clean(saved::IMAGE.as_bytes(), file);
        }
    )*};
}
as_saved!(bom crlf trailing_nul utf8_comment latin1_comment utf8_file_string no_entries);

/// Pure ASCII with one NUL at the end, and each ASCII line of the file where it was.
fn assert_is_clean(image: &[u8], file: &[u8]) {
    let text = image.strip_suffix(b"\0").expect("a NUL");
    assert!(text.is_ascii() && !text.contains(&0));
    let lines = |bytes: &[u8]| -> Vec<Vec<u8>> {
        bytes.split(|&byte| byte == b'\n').map(Vec::from).collect()
    };
    let (cleaned, saved) = (lines(text), lines(file));
    assert_eq!(cleaned.len(), saved.len());
    for (cleaned, saved) in cleaned.iter().zip(&saved) {
        assert!(cleaned == saved || !saved.is_ascii() || saved.contains(&0));
    }
}

#[test]
fn binaries_are_exact_and_aligned() {
    embed_ptx!(mod cubin = "../corpus/binary/small.nvcc-13.0.sm_90.cubin");
    embed_ptx!(mod fatbin = "../corpus/binary/small.nvcc-13.0.zstd.fatbin");
    let cubin_file = include_bytes!("../corpus/binary/small.nvcc-13.0.sm_90.cubin");
    let fatbin_file = include_bytes!("../corpus/binary/small.nvcc-13.0.zstd.fatbin");
    for (image, format, file) in [
        (cubin::IMAGE, Format::Cubin, &cubin_file[..]),
        (fatbin::IMAGE, Format::Fatbin, &fatbin_file[..]),
    ] {
        assert_eq!((image.format(), image.as_bytes()), (format, file));
        assert_eq!(image.as_bytes().as_ptr().addr() % 16, 0);
    }
    assert_eq!(cubin::clamp_to_f64::KERNEL.bounds().max_threads, Some(64));
    assert_eq!(fatbin::globals::gain.size(), 4);
}
