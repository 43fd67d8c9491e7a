//! Finding the driver, and what happens where it is absent, old or has no GPU.

use ptx_runtime::{Device, ErrorKind, LaunchConfig, Status};

use crate::harness::{Child, assert_error, calls_of_dropping, toolkit_path};
use crate::kernels::{churn, clusters};

#[test]
#[ignore = "needs the CUDA toolkit"]
fn no_driver_says_what_was_tried() {
    // An empty file first on the path hides any driver that this machine has.
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libcuda.so.1"), "").unwrap();
    Child::strict()
        .env("LD_LIBRARY_PATH", folder.path().to_str().unwrap())
        .run(|| {
            let parts = [
                "Install NVIDIA's driver",
                "PTX_RUNTIME_DRIVER",
                "libcuda.so.1",
                "/usr/lib/wsl/lib",
            ];
            assert_error(Device::open(0), ErrorKind::NoDriver, &parts);
            assert_error(Device::count(), ErrorKind::NoDriver, &[]);
            assert!(Device::open_or_emulated(0)?.is_emulated());
            drop(folder);
            Ok(())
        });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn nvidias_driver_without_a_gpu_says_so() {
    Child::with_driver("REAL_DRIVER")
        .env("CUDA_VISIBLE_DEVICES", "")
        .run(|| {
            let error = assert_error(Device::open(0), ErrorKind::NoGpu, &["no GPU", "nvidia-smi"]);
            assert_eq!(error.status(), Some(Status(100)));
            assert_eq!(Device::count()?, 0);
            assert!(Device::open_or_emulated(0)?.is_emulated());
            Ok(())
        });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn the_stub_library_is_recognised() {
    Child::with_driver("STUB_DRIVER").run(|| {
        assert_error(
            Device::open(0),
            ErrorKind::StubDriver,
            &["stub", "off the library path"],
        );
        assert!(Device::open_or_emulated(0)?.is_emulated());
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn every_symbol_is_in_nvidias_driver_in_its_newest_compatible_form() {
    // SAFETY: loading the driver has no preconditions.
    let library =
        unsafe { libloading::Library::new(toolkit_path("REAL_DRIVER") + "/libcuda.so.1") }.unwrap();
    // SAFETY: the symbol is taken as a mere address.
    let has = |symbol: &str| unsafe { library.get::<*const ()>(symbol) }.is_ok();
    // Their `_v2` came after CUDA 11.0, and the older form is not a 32-bit one.
    let still_current = ["cuCtxGetDevice", "cuCtxSynchronize", "cuEventElapsedTime"];
    for &symbol in ptx_runtime::__private::SYMBOLS {
        assert!(has(symbol), "{symbol} is not exported");
        assert_eq!(
            has(&format!("{symbol}_v2")),
            still_current.contains(&symbol),
            "{symbol}_v2"
        );
    }
    std::mem::forget(library);
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_variable_names_the_library() {
    let library = toolkit_path("STRICT_DRIVER") + "/libcuda.so.1";
    Child::with_driver("STUB_DRIVER")
        .env("PTX_RUNTIME_DRIVER", &library)
        .run_cleanly(|| {
            assert_eq!(
                Device::open_or_emulated(1)?.properties().name,
                "Strict stand-in 1"
            );
            Ok(())
        });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_wrong_variable_is_an_error_and_no_reason_to_emulate() {
    for library in ["/nowhere/libcuda.so.1", "libm.so.6"] {
        Child::strict().env("PTX_RUNTIME_DRIVER", library).run(|| {
            let library = std::env::var("PTX_RUNTIME_DRIVER").unwrap();
            assert_error(
                Device::open_or_emulated(0),
                ErrorKind::InvalidArgument,
                &["PTX_RUNTIME_DRIVER", &library],
            );
            Ok(())
        });
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_broken_driver_or_a_wrong_ordinal_is_no_reason_to_emulate() {
    Child::strict().failing("cuInit:1:803").run(|| {
        assert_error(
            Device::open_or_emulated(0),
            ErrorKind::Driver,
            &["cuInit", "SYSTEM_DRIVER_MISMATCH"],
        );
        assert_error(
            Device::open_or_emulated(2),
            ErrorKind::InvalidArgument,
            &["no GPU 2", "finds 2"],
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn an_old_driver_fails_only_the_features_that_it_lacks() {
    Child::with_driver("OLD_DRIVER")
        .env("STRICT_DRIVER_VERSION", "11000")
        .run_cleanly(|| {
            let device = Device::open(0)?;
            let stream = device.stream()?;
            let from = stream.upload(&[1u32, 2])?;
            let mut to = stream.zeros(2)?;
            churn(&stream, 1, &from, &mut to)?;

            let graph = device.capture(|stream| churn(stream, 1, &from, &mut to));
            assert_error(
                graph,
                ErrorKind::Unsupported,
                &["cuGraphInstantiateWithFlags", "update the NVIDIA driver"],
            );
            // SAFETY: two blocks write two elements.
            let clustered =
                unsafe { clusters::ranks(&stream, LaunchConfig::new(2, 1).cluster(2), &mut to) };
            assert_error(clustered, ErrorKind::Unsupported, &["ranks", "CUDA 11.8"]);

            churn(&stream, 1, &from, &mut to)?;
            let log = calls_of_dropping(to);
            assert_eq!(log.work(), ["cuStreamSynchronize", "cuMemFree_v2"]);
            stream.synchronize()
        });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn an_unknown_status_keeps_its_number() {
    Child::strict().failing("cuStreamCreate:1:12345").run(|| {
        let error = assert_error(
            Device::open(0)?.stream(),
            ErrorKind::Driver,
            &["cuStreamCreate", "12345"],
        );
        assert_eq!(error.status(), Some(Status(12345)));
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn status_names_are_those_of_cuda_h() {
    let header = toolkit_path("CUDA_HOME") + "/targets/x86_64-linux/include/cuda.h";
    let header = std::fs::read_to_string(header).unwrap();
    let declared =
        header.lines().filter_map(
            |line| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [name, "=", code, ..] if name.starts_with("CUDA_ERROR_") => {
                    Some(format!("({name}, {})", code.trim_end_matches(',')))
                }
                _ => None,
            },
        );
    let declared: Vec<_> = declared.collect();
    let named: Vec<_> = (1..1000)
        .map(|code| Status(code).to_string())
        .filter(|text| text.ends_with(')'))
        .collect();
    assert!(named.len() > 40);
    for text in named {
        assert!(
            declared
                .iter()
                .any(|declaration| text.ends_with(declaration)),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_driver_that_starts_but_counts_no_gpu_has_no_gpu() {
    Child::strict().env("STRICT_DRIVER_NO_GPU", "1").run(|| {
        assert_error(Device::open(0), ErrorKind::NoGpu, &["nvidia-smi"]);
        assert!(Device::open_or_emulated(0)?.is_emulated());
        Ok(())
    });
}
