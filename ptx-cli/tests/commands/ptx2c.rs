use std::fs;

use tempfile::TempDir;

use crate::{assert_contains, assert_fails, fixture, folder_with_module, ptx, run_in, stdout};

fn text(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn writes_the_header_and_the_array() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.ptx"), "0123456789abcdef\r\n").unwrap();
    stdout(ptx("ptx2c", "in.ptx").arg("k").current_dir(&folder));
    let header = [
        "#ifndef __k_ptxdump_h__\n#define __k_ptxdump_h__\n",
        "extern \"C\" {\n#endif\n\nextern unsigned char k_ptxdump[19];\n",
    ];
    assert_contains(&text(&folder, "k_ptxdump.h"), &header);
    let source = "#include \"k_ptxdump.h\"

unsigned char k_ptxdump[19] = {
0x30, 0x31, 0x32, 0x33, 0x34, 0x35, 0x36, 0x37, 0x38, 0x39, 0x61, 0x62, 0x63, 0x64, 0x65, 0x66,
0x0d, 0x0a, 0x00
};
";
    assert_contains(&text(&folder, "k_ptxdump.c"), &[source]);
}

#[test]
fn out_may_have_folders_and_any_characters() {
    let folder = folder_with_module("");
    stdout(
        ptx("ptx2c", "in.ptx")
            .arg("a/b/2d-fft.é")
            .current_dir(&folder),
    );
    let source = text(&folder, "a/b/2d-fft.é_ptxdump.c");
    assert_contains(&source, &["\"2d-fft.é_ptxdump.h\"", " _2d_fft___ptxdump["]);
}

#[test]
fn a_failure_writes_nothing() {
    let folder = folder_with_module("");
    fs::write(folder.path().join("k_ptxdump.h"), "earlier").unwrap();
    fs::create_dir(folder.path().join("k_ptxdump.c")).unwrap();
    for (file, out, cause) in [
        ("in.ptx", "k", "cannot write k_ptxdump.c"),
        ("absent.ptx", "j", "absent.ptx"),
        ("in.ptx", "j/", "must end in a name"),
        ("in.ptx", "j\"\n#error", "cannot #include"),
    ] {
        assert_fails(ptx("ptx2c", file).arg(out).current_dir(&folder), &[cause]);
    }
    assert_eq!(text(&folder, "k_ptxdump.h"), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
#[ignore = "needs gcc"]
fn the_compiled_array_is_the_input_and_a_nul() {
    let folder = TempDir::new().unwrap();
    let empty = folder.path().join("empty");
    fs::write(&empty, "").unwrap();
    let program = r#"
        #include <stdio.h>
        #include "gen/3 k-1_ptxdump.h"
        #include "gen/3 k-1_ptxdump.h"
        int main() { fwrite(_3_k_1_ptxdump, sizeof _3_k_1_ptxdump, 1, fopen("copy", "wb")); }
    "#;
    fs::write(folder.path().join("main.cpp"), program).unwrap();
    for file in [
        fixture("corpus/nvcc-13.0/module.sm_80.ptx"),
        fixture("corpus/binary/small.nvcc-13.0.sm_90.cubin"),
        fixture("corpus/binary/small.nvcc-13.0.zstd.fatbin"),
        empty,
    ] {
        stdout(ptx("ptx2c", &file).arg("gen/3 k-1").current_dir(&folder));
        fs::write(
            folder.path().join("array.c"),
            "#include \"gen/3 k-1_ptxdump.c\"\n",
        )
        .unwrap();
        run_in(
            &folder,
            "gcc -std=c89 -Wall -Wextra -pedantic -Werror -c array.c",
        );
        run_in(&folder, "g++ -Wall -Werror main.cpp array.o -o dump");
        stdout(std::process::Command::new(folder.path().join("dump")).current_dir(&folder));
        let expected = [fs::read(&file).unwrap(), vec![0]].concat();
        assert!(
            fs::read(folder.path().join("copy")).unwrap() == expected,
            "{file:?}"
        );
    }
}
