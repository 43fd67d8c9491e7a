//! What a launch hands the driver, and what it refuses to.

use cudarc::driver::{result, sys};
use ptx_runtime::{Device, DeviceCopy, ErrorKind, LaunchConfig, Module, Null, Result, Stream};

use crate::harness::{Child, assert_error, calls, calls_of, field, hex};
use crate::kernels::{basic, bounds, clusters, register_hungry_ptx};

type Launcher = fn(&Stream, LaunchConfig) -> Result<()>;

// SAFETY (all of these): the strict driver runs no kernel.
#[expect(clippy::undocumented_unsafe_blocks)]
mod launchers {
    use super::*;

    pub(super) const UNBOUNDED: Launcher =
        |stream, config| unsafe { bounds::unbounded(stream, config) };
    pub(super) const EXACT: Launcher =
        |stream, config| unsafe { bounds::exact_block(stream, config) };
    pub(super) const AT_MOST_96: Launcher =
        |stream, config| unsafe { basic::block_size(stream, config, 0, &mut Null) };
    pub(super) const REVERSE: Launcher =
        |stream, config| unsafe { basic::reverse(stream, config, 0, &mut Null) };
    pub(super) const RANKS: Launcher =
        |stream, config| unsafe { clusters::ranks(stream, config, &mut Null) };
    pub(super) const PAIRS: Launcher =
        |stream, config| unsafe { clusters::ranks_in_pairs(stream, config, &mut Null) };
}
use launchers::{AT_MOST_96, EXACT, PAIRS, RANKS, REVERSE, UNBOUNDED};

/// The logged line of a launch that succeeds.
#[track_caller]
fn launched(launcher: Launcher, stream: &Stream, config: LaunchConfig) -> String {
    calls_of(|| launcher(stream, config)).0.pop().unwrap()
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn the_first_program_passes_the_right_bytes() {
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        let x = stream.upload(&[1.0f32; 1024])?;
        let mut y = stream.zeros::<f32>(1024)?;
        // SAFETY: both buffers have 1024 elements.
        let log = calls_of(|| unsafe {
            basic::saxpy(
                &stream,
                LaunchConfig::for_elements(1024),
                1024,
                2.0,
                &x,
                &mut y,
            )
        });
        let line = log.only("cuLaunchKernel");
        assert!(
            line.contains("kernel=saxpy grid=4,1,1 block=256,1,1 shared=0"),
            "{line}"
        );
        assert_eq!(
            [field(line, "p0"), field(line, "p1")],
            ["00040000", "00000040"]
        );
        assert_eq!(field(line, "p2"), hex(x.as_ptr().as_raw().to_le_bytes()));
        assert_eq!(field(line, "p3"), hex(y.as_ptr().as_raw().to_le_bytes()));
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn an_over_aligned_parameter_arrives_wherever_the_gpu_places_it() {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C, align(64))]
    struct Wide([u8; 64]);

    Child::strict().run_cleanly(|| {
        let wide = Wide(std::array::from_fn(|index| index as u8));
        for ordinal in 0..2 {
            let stream = Device::open(ordinal)?.stream()?;
            // SAFETY: the strict driver runs no kernel.
            let log = calls_of(|| unsafe {
                basic::over_aligned(&stream, LaunchConfig::new(1, 1), 7u8, wide, &mut Null)
            });
            assert_eq!(log.fields("cuLaunchKernel", "p1"), [hex(wide.0)]);
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_shape_past_a_limit_is_refused_before_the_driver_is_called() {
    let (new, for_elements) = (
        |grid: u32, block: u32| LaunchConfig::new(grid, block),
        LaunchConfig::for_elements,
    );
    let cases: [(Launcher, LaunchConfig, &[&str]); 15] = [
        (
            UNBOUNDED,
            LaunchConfig::new(1, 1025),
            &["`unbounded`", "1025 threads", "allows 1024"],
        ),
        (
            UNBOUNDED,
            LaunchConfig::new(1, (32, 33)),
            &["32 x 33 x 1", "1056 threads", "allows 1024"],
        ),
        (
            UNBOUNDED,
            LaunchConfig::new(1, (1 << 16, 1 << 16)),
            &["4294967296 threads"],
        ),
        (
            UNBOUNDED,
            LaunchConfig::new(1, (1, 1, 65)),
            &["block's z dimension is 65", "allows 64"],
        ),
        (
            UNBOUNDED,
            LaunchConfig::new((1, 65536), 1),
            &["grid's y dimension is 65536", "allows 65535"],
        ),
        (
            UNBOUNDED,
            new(1 << 31, 1),
            &["grid's x dimension is 2147483648", "allows 2147483647"],
        ),
        (
            UNBOUNDED,
            for_elements(1 << 40),
            &["1099511627776 elements", "4294967296 blocks", "2147483647"],
        ),
        (
            UNBOUNDED,
            for_elements(usize::MAX),
            &["18446744073709551615 elements"],
        ),
        (UNBOUNDED, for_elements(5).block(0), &["no threads"]),
        (
            AT_MOST_96,
            new(1, 97),
            &["`block_size`", "97 threads", "launch bounds allow 96"],
        ),
        (
            EXACT,
            new(1, 128),
            &["`exact_block`", "128 x 1 x 1", "requires 64 x 2 x 1"],
        ),
        (
            RANKS,
            new(3, 1).cluster(2),
            &["`ranks`", "2 x 1 x 1 does not divide the grid of 3 x 1 x 1"],
        ),
        (RANKS, new(3, 1).cluster(0), &["does not divide"]),
        (
            PAIRS,
            new(4, 1).cluster(4),
            &["4 x 1 x 1", "requires 2 x 1 x 1"],
        ),
        (PAIRS, new(3, 1), &["does not divide"]),
    ];
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        for _cold_then_warm in 0..2 {
            for (launcher, config, parts) in cases {
                let (result, log) = calls(|| launcher(&stream, config));
                assert_error(result, ErrorKind::InvalidLaunch, parts);
                assert!(log.names().is_empty(), "{log:?}");
            }
            cases
                .iter()
                .try_for_each(|(launcher, ..)| launcher(&stream, for_elements(1)))?;
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn for_elements_picks_a_block_that_the_kernel_allows() {
    let for_elements = LaunchConfig::for_elements;
    let cases = [
        (UNBOUNDED, for_elements(1), "grid=1,1,1 block=256,1,1"),
        (UNBOUNDED, for_elements(257), "grid=2,1,1 block=256,1,1"),
        (
            UNBOUNDED,
            for_elements(u32::MAX as usize + 2),
            "grid=16777217,1,1 block=256,1,1",
        ),
        (
            UNBOUNDED,
            for_elements(100).block(32),
            "grid=4,1,1 block=32,1,1",
        ),
        (AT_MOST_96, for_elements(1000), "grid=11,1,1 block=96,1,1"),
        (EXACT, for_elements(129), "grid=2,1,1 block=64,2,1"),
        (EXACT, for_elements(1).block([64, 2, 1]), "block=64,2,1"),
        (PAIRS, for_elements(513), "grid=4,1,1 block=256,1,1"),
    ];
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        for (launcher, config, shape) in cases {
            let line = launched(launcher, &stream, config);
            assert!(line.contains(shape), "{line}");
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn registers_limit_the_block() {
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        let module = Module::from_bytes("hungry.ptx", register_hungry_ptx())?;
        let kernel = module.kernel::<unsafe extern "C" fn(*mut u32)>("hungry")?;
        let attributes = kernel.attributes(stream.device())?;
        assert!(
            attributes.registers > 200 && attributes.max_threads_per_block == 256,
            "{attributes:?}"
        );
        // SAFETY: the strict driver runs no kernel.
        let launch = |threads| unsafe {
            kernel.launch(
                &stream,
                LaunchConfig::new(1, threads),
                (&mut stream.zeros::<u32>(200)?,),
            )
        };
        assert_error(
            launch(257),
            ErrorKind::InvalidLaunch,
            &["`hungry`", "257 threads", "registers", "allow 256"],
        );
        launch(256)
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn an_empty_launch_succeeds_without_the_driver() {
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        for config in [
            LaunchConfig::for_elements(0),
            LaunchConfig::new((4, 0), 32),
            LaunchConfig::new(1, 0),
        ] {
            assert!(calls_of(|| UNBOUNDED(&stream, config)).names().is_empty());
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn shared_memory_is_opted_into_counting_the_static_part_and_never_lowered() {
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        let launch = |bytes| REVERSE(&stream, LaunchConfig::new(1, 256).shared_bytes(bytes));
        let raised = |bytes| {
            calls_of(|| launch(bytes))
                .fields("cuFuncSetAttribute", "value")
                .join(" ")
        };
        assert_eq!(
            basic::reverse::KERNEL
                .attributes(stream.device())?
                .static_shared_bytes,
            1024
        );
        assert_eq!(raised(47 * 1024), "");
        assert_eq!(raised(47 * 1024 + 1), "48129");
        assert_eq!(raised(100_000), "100000");
        assert_eq!(
            calls_of(|| launch(60_000)).names(),
            ["cuCtxSetCurrent", "cuLaunchKernel"]
        );

        let function = basic::reverse::KERNEL.as_raw(stream.device())?.cast();
        let attribute = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is alive, and its context current.
        unsafe { result::function::set_function_attribute(function, attribute, 200_000) }.unwrap();
        assert_eq!(raised(150_000), "");

        assert_eq!(raised(226 * 1024), "231424");
        for bytes in [226 * 1024 + 1, 1 << 32] {
            let parts = [
                "`reverse`",
                &format!("{bytes} bytes of dynamic and 1024 of static"),
                "232448",
            ];
            assert_error(launch(bytes), ErrorKind::InvalidLaunch, &parts);
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_cooperative_grid_must_fit_on_the_device() {
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        // The stand-in has 16 multiprocessors of 2048 threads.
        assert_eq!(
            bounds::unbounded::KERNEL.blocks_per_multiprocessor(stream.device(), 512, 0)?,
            4
        );
        assert_eq!(
            bounds::unbounded::KERNEL.best_block_size(stream.device(), 0)?,
            1024
        );
        let line = launched(UNBOUNDED, &stream, LaunchConfig::new(64, 512).cooperative());
        assert!(line.starts_with("cuLaunchCooperativeKernel"), "{line}");
        let result = UNBOUNDED(&stream, LaunchConfig::new(65, 512).cooperative());
        assert_error(
            result,
            ErrorKind::InvalidLaunch,
            &["`unbounded`", "65 blocks", "64 at once"],
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn clusters_reach_the_driver_where_the_gpu_has_them() {
    let cases = [
        (
            RANKS,
            LaunchConfig::new((4, 2), 1).cluster((2, 2)),
            "cluster=2,2,1 p0",
        ),
        (
            RANKS,
            LaunchConfig::new(16, 1).cluster(16),
            "cluster=16,1,1 p0",
        ),
        (
            RANKS,
            LaunchConfig::new(4, 1).cluster(2).cooperative(),
            "cluster=2,1,1 cooperative",
        ),
        (PAIRS, LaunchConfig::new(4, 1), "cluster=2,1,1 p0"),
        (
            PAIRS,
            LaunchConfig::new(4, 1).cluster(2).cooperative(),
            "cluster=2,1,1 cooperative",
        ),
    ];
    Child::strict().run_cleanly(|| {
        let (hopper, ampere) = (Device::open(0)?.stream()?, Device::open(1)?.stream()?);
        for (launcher, config, logged) in cases {
            let line = launched(launcher, &hopper, config);
            assert!(line.contains(logged), "{line}");
            assert_error(
                launcher(&ampere, config),
                ErrorKind::Unsupported,
                &["device 1", "sm_90"],
            );
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn occupancy_counts_only_blocks_that_can_be_launched() {
    Child::strict().run_cleanly(|| {
        let device = Device::open(0)?;
        let (exact, any) = (&bounds::exact_block::KERNEL, &bounds::unbounded::KERNEL);
        assert_eq!(exact.best_block_size(&device, 0)?, 128);
        assert_eq!(exact.blocks_per_multiprocessor(&device, 128, 0)?, 16);
        assert_eq!(exact.blocks_per_multiprocessor(&device, 64, 0)?, 0);
        let limit = device.properties().max_shared_bytes as usize;
        assert_eq!(any.blocks_per_multiprocessor(&device, 32, limit)?, 1);
        assert_eq!(any.blocks_per_multiprocessor(&device, 32, limit + 1)?, 0);
        Ok(())
    });
}
