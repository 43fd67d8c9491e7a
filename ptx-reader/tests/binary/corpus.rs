//! Compiler-made files, against `cuobjdump`'s layouts and the source's declarations.

use std::fs;

use ptx_reader::{Format, Interface, Linkage, ParamType, Space, Usage, images, read};
use serde_json::Value;

use crate::{assert_refused, binary, files, targets};

const CLAMP_TO: &str = "_Z8clamp_toIdEvb5RangePT_";

fn signature(interface: &Interface, symbol: &str) -> String {
    let params = interface.kernel(symbol).unwrap().params.iter();
    let types: Vec<_> = params.map(|param| param.rust_type()).collect();
    types.join(", ")
}

#[test]
fn layouts_and_architectures_are_cuobjdumps() {
    for file in files("corpus/binary", &["cubin", "fatbin"]) {
        let interface = read(&fs::read(&file).unwrap()).unwrap();
        let label = fs::read(format!("{}.json", file.display())).unwrap();
        let label: Value = serde_json::from_slice(&label).unwrap();

        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let describe = |image: &Value| text(&image["kind"]) + " " + &text(&image["arch"]);
        let (format, mut expected) = match label["images"].as_array() {
            Some(images) => (Format::Fatbin, images.iter().map(describe).collect()),
            None => (
                Format::Cubin,
                vec![format!("cubin {}", text(&label["arch"]))],
            ),
        };
        expected.sort();
        assert_eq!((interface.format, targets(&interface)), (format, expected));

        let entries = label["entries"].as_array().unwrap();
        assert_eq!(interface.kernels.len(), entries.len(), "{file:?}");
        for entry in entries {
            let params = &interface.kernel(&text(&entry["name"])).unwrap().params;
            let expected = entry["params"].as_array().unwrap();
            assert_eq!(params.len(), expected.len(), "{file:?}");
            let mut open = false;
            for (param, expected) in params.iter().zip(expected) {
                open |= interface.version.is_some() && param.align > 16;
                open |= expected.get("offset_by_arch").is_some();
                let offset = expected["offset"].as_u64().filter(|_| !open);
                assert_eq!(param.offset.map(u64::from), offset, "{file:?}");
                assert_eq!(param.size, expected["size"], "{file:?}");
            }
        }
    }
}

#[test]
fn every_build_of_one_source_has_its_bounds_variables_and_mangled_types() {
    let mut builds = files("corpus/binary", &["cubin", "fatbin"]);
    builds.retain(|file| {
        file.file_name()
            .unwrap()
            .as_encoded_bytes()
            .starts_with(b"small.")
    });
    for file in builds {
        let interface = read(&fs::read(&file).unwrap()).unwrap();
        let bounds = |symbol| interface.kernel(symbol).unwrap().bounds;
        assert_eq!(bounds(CLAMP_TO).max_block, Some([64, 1, 1]), "{file:?}");
        assert_eq!(bounds("idle"), Default::default(), "{file:?}");
        let types = signature(&interface, CLAMP_TO);
        assert_eq!(types, "bool, Opaque<16, 8>, *mut f64", "{file:?}");

        let variables = interface.variables.iter();
        let mut variables: Vec<_> = variables
            .map(|v| (v.symbol.as_str(), v.space, v.size, v.align))
            .collect();
        variables.sort_by_key(|variable| variable.0);
        let calls = ("calls", Space::Global, Some(4), 4);
        assert_eq!(variables, [calls, ("gain", Space::Const, Some(4), 4)]);
    }
}

#[test]
fn types_come_from_the_ptx_inside_where_there_is_any() {
    for build in ["12.1.lz4", "13.0.zstd", "13.0.multi-with-ptx"] {
        let interface = read(&binary(&format!("small.nvcc-{build}.fatbin"))).unwrap();
        assert_eq!(
            signature(&interface, "amplify"),
            "u32, *const f32, *mut f32"
        );
    }
    let interface = read(&binary("small.nvcc-13.0.sm_75.cubin")).unwrap();
    let params = &interface.kernel("amplify").unwrap().params;
    assert!(params.iter().all(|param| param.ty == ParamType::Opaque));
}

#[test]
fn a_cubin_that_marks_pointers_has_them_typed() {
    let interface = read(&binary("small.nvcc-13.3.sm_120.cubin")).unwrap();
    let params = interface.kernel("amplify").unwrap().params.iter();
    let pointers = params.map(|param| matches!(param.ty, ParamType::Pointer(_)));
    assert_eq!(pointers.collect::<Vec<_>>(), [false, true, true]);
}

#[test]
fn a_relocatable_cubin_names_what_it_exports_and_needs() {
    let interface = read(&binary("linked.nvcc-13.0.sm_80.rdc.cubin")).unwrap();
    let linkage = |symbol| {
        let mut functions = interface.functions.iter();
        functions.find(|f| f.symbol == symbol).map(|f| f.linkage)
    };
    assert_eq!(linkage("_Z8exportedf"), Some(Linkage::Visible));
    assert_eq!(linkage("_Z17defined_elsewherePfi"), Some(Linkage::Extern));
    let [counter] = &interface.variables[..] else {
        panic!("{:?}", interface.variables);
    };
    assert_eq!(counter.symbol, "counter_elsewhere");
    assert_eq!(counter.linkage, Linkage::Extern);
}

#[test]
fn compression_changes_no_image() {
    let plain = binary("small.nvcc-13.0.uncompressed.fatbin");
    let plain = images(&plain).unwrap();
    assert_eq!(plain.len(), 2);
    for method in ["lz4", "zstd"] {
        let packed = binary(&format!("small.nvcc-13.0.{method}.fatbin"));
        assert!(images(&packed).unwrap() == plain, "{method}");
    }
}

#[test]
fn a_cubin_is_its_own_image() {
    let cubin = binary("small.nvcc-12.1.sm_90.cubin");
    let [image] = &images(&cubin).unwrap()[..] else {
        panic!("not one image");
    };
    assert_eq!((&*image.target.name, &*image.bytes), ("sm_90", &*cubin));
}

#[test]
fn usage_is_what_cuobjdump_reports() {
    let usage = Usage::of_cubin(&binary("small.nvcc-13.3.sm_120.cubin")).unwrap();
    let mut registers: Vec<_> = usage.iter().map(|u| (&*u.symbol, u.registers)).collect();
    registers.sort();
    let expected = [
        (CLAMP_TO, 16),
        ("amplify", 14),
        ("describe", 8),
        ("idle", 4),
    ];
    assert_eq!(registers, expected);
}

#[test]
fn an_amd_code_object_is_refused_with_its_target() {
    assert_refused(
        &binary("opencl.gfx90a.hsaco"),
        "AMD HSA code object for gfx90a,",
    );
}

#[test]
fn anything_else_is_refused_with_the_known_formats() {
    let mut for_x86 = binary("small.nvcc-13.0.sm_75.cubin");
    for_x86[18] = 62;
    for bytes in [&for_x86[..], b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"] {
        for format in ["PTX", "cubin", "fatbin"] {
            assert_refused(bytes, format);
        }
    }
}
