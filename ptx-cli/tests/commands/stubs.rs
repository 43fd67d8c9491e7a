use std::fs;
use std::path::Path;

use ptx_reader::{Interface, Linkage, Param};
use serde_json::Value;
use tempfile::TempDir;

use crate::{assert_contains, fixture, folder_with_module, modules, ptx, run_in, stdout};

const LIBRARY: &str = "
.visible .global .align 16 .b8 table[40];
.visible .global .attribute(.managed) .align 4 .u32 progress;
.weak .const .align 8 .f64 tau;
.global .u32 hidden;
.extern .global .u32 elsewhere;
.visible .func (.param .f32 r) halve(.param .f32 x) { ret; }
.visible .func (.param .align 8 .b8 r[24]) make(.param .b32 n, .param .align 2 .b8 s[6]) { ret; }
.visible .func reset() { ret; }
.func helper() { ret; }
.visible .entry fill___export(.param .u32 n, .param .f64 x, .param .u8 c) { ret; }
.visible .entry odd(.param .u8 c, .param .align 8 .b8 s[12], .param .u32 n) { ret; }
";

fn stubs_of(declarations: &str) -> String {
    let folder = folder_with_module(declarations);
    stdout(ptx("stubs", "in.ptx").current_dir(&folder))
}

/// Compiles the stubs of `file`, and reads the result.
fn compiled_stubs(folder: &TempDir, file: &Path, options: &str) -> Interface {
    fs::write(
        folder.path().join("stubs.cu"),
        stdout(&mut ptx("stubs", file)),
    )
    .unwrap();
    run_in(folder, &format!("nvcc -rdc=true {options} stubs.cu -o out"));
    ptx_reader::read(&fs::read(folder.path().join("out")).unwrap()).unwrap()
}

#[test]
fn visible_functions_and_variables_have_stubs() {
    let stubs = stubs_of(LIBRARY);
    assert_contains(
        &stubs,
        &[
            r#"extern "C" { __device__ __align__(16) unsigned char table[40]; }"#,
            "__device__ __managed__ __align__(4) unsigned char progress[4];",
            "__constant__ __align__(8) unsigned char tau[8];",
            r#"extern "C" __device__ float halve(float p0) { return {}; }"#,
            "ptx_bytes_24_align_8 make(unsigned int p0, ptx_bytes_6_align_2 p1)",
            r#"extern "C" __device__ void reset() {}"#,
        ],
    );
    for symbol in ["hidden", "elsewhere", "helper"] {
        assert!(!stubs.contains(symbol), "{stubs}");
    }
}

#[test]
fn an_exported_kernel_gets_a_host_function() {
    let expected = [
        r#"extern "C" __global__ void fill___export(unsigned int p0, double p1, unsigned char p2) {}"#,
        r#"extern "C" __host__ void fill(unsigned int p0, double p1, unsigned char p2) {
    cudaFuncSetCacheConfig(fill___export, cudaFuncCachePreferEqual);
    fill___export<<<1, 32>>>(p0, p1, p2);
    cudaDeviceSynchronize();
}"#,
    ];
    assert_contains(&stubs_of(LIBRARY), &expected);
}

#[test]
fn what_cpp_cannot_express_is_reported_and_spoils_nothing_else() {
    let folder = folder_with_module(
        ".entry %begin() {} .entry class() {} .entry sample(.param .texref t) {}
         .entry k() {} .entry k___export() {}",
    );
    let output = ptx("stubs", "in.ptx")
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success());
    let [stubs, warnings] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    for symbol in ["%begin", "class", "sample", "k"] {
        assert_contains(&stubs, &[&format!("// No stub for {symbol}: ")]);
        assert_contains(&warnings, &[&format!("warning: no stub for {symbol}: ")]);
    }
    assert_contains(&stubs, &["void k() {}", "void k___export() {}"]);
}

#[test]
fn a_cubins_functions_are_not_guessed() {
    let cubin = fixture("corpus/binary/linked.nvcc-13.0.sm_80.rdc.cubin");
    let stubs = stdout(&mut ptx("stubs", cubin));
    assert_contains(&stubs, &["// No stub for _Z8exportedf", "void parent("]);
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn compiled_stubs_have_the_originals_layouts() {
    let folder = TempDir::new().unwrap();
    for file in ["corpus/nvcc-13.0", "corpus/binary"]
        .into_iter()
        .flat_map(modules)
    {
        let label = fs::read(format!("{}.json", file.display())).unwrap();
        let label: Value = serde_json::from_slice(&label).unwrap();
        let options = format!("-cubin -arch={}", label["arch"].as_str().unwrap());
        let compiled = compiled_stubs(&folder, &file, &options);

        let entries = label["entries"].as_array().unwrap();
        assert_eq!(compiled.kernels.len(), entries.len(), "{file:?}");
        for entry in entries {
            let kernel = compiled.kernel(entry["name"].as_str().unwrap()).unwrap();
            let found = kernel.params.iter();
            let found = found.map(|p| (p.offset.map(u64::from), Some(p.size.into())));
            let expected = entry["params"].as_array().unwrap().iter();
            let expected = expected.map(|p| (p["offset"].as_u64(), p["size"].as_u64()));
            assert!(found.eq(expected), "{file:?}: {}", kernel.symbol);
        }
    }
}

/// What another module must know to link against this one.
fn exports(interface: &Interface) -> Vec<String> {
    let shapes =
        |params: &[Param]| -> Vec<_> { params.iter().map(|p| (p.size, p.align)).collect() };
    let exported = |linkage| !matches!(linkage, Linkage::Internal | Linkage::Extern);
    let mut exports = Vec::new();
    for kernel in &interface.kernels {
        exports.push(format!("{} {:?}", kernel.symbol, shapes(&kernel.params)));
    }
    for f in interface.functions.iter().filter(|f| exported(f.linkage)) {
        exports.push(format!(
            "{} {:?}",
            f.symbol,
            [shapes(&f.params), shapes(&f.returns)]
        ));
    }
    for v in interface.variables.iter().filter(|v| exported(v.linkage)) {
        exports.push(format!(
            "{} {:?}",
            v.symbol,
            (v.space, v.managed, v.size, v.align)
        ));
    }
    exports.sort();
    exports
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn compiled_stubs_export_what_the_original_does() {
    let folder = folder_with_module(LIBRARY);
    for file in [
        fixture("corpus/nvcc-13.0/linked.sm_90.rdc.ptx"),
        fixture("corpus/nvcc-13.0/mangled.sm_80.rdc.ptx"),
        folder.path().join("in.ptx"),
    ] {
        let original = ptx_reader::read(&fs::read(&file).unwrap()).unwrap();
        let compiled = compiled_stubs(&folder, &file, "-ptx");
        assert_eq!(exports(&compiled), exports(&original));
        run_in(&folder, "nvcc -rdc=true -c stubs.cu");
    }
    assert_contains(&run_in(&folder, "nm stubs.o"), &[" T fill\n"]);
}
