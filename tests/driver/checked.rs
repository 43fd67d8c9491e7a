//! What a checked launch costs, and what it hands the driver.

use cudarc::driver::CudaContext;
use ptx_runtime::{Device, ErrorKind, LaunchConfig, LoadOptions, Result, embed_ptx};

use crate::allocations;
use crate::harness::{Child, assert_error, calls, calls_of};

embed_ptx! { #[checked] mod k = "../../examples/saxpy/saxpy.ptx"; }
embed_ptx! { #[checked] #[triton] mod triton = "../triton/small/stores.ptx"; }
embed_ptx! { mod product = "../triton/kernels/matmul_f32.ptx"; }
embed_ptx! { #[checked] mod checked_product = "../triton/kernels/matmul_f32.ptx"; }
embed_ptx! { #[checked] mod lone = "../hardware/kernels/shared_pointer_parameter.ptx"; }

const FOUR: LaunchConfig = LaunchConfig::for_elements(4);

#[track_caller]
fn assert_warm_launch_is_free(mut launch: impl FnMut() -> Result<()>) {
    launch().unwrap();
    let (count, log) = calls(|| allocations::during(|| launch().unwrap()));
    assert_eq!(count, 0);
    assert_eq!(log.names(), ["cuCtxSetCurrent", "cuLaunchKernel"]);
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_warm_launch_allocates_nothing_and_makes_no_further_call() {
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        let (x, mut y) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
        assert_warm_launch_is_free(|| k::saxpy(&stream, FOUR, 4, 2.0, &x, &mut y));

        let [r, a, b, c, d, e, f] = &mut [(); 7].map(|()| stream.zeros::<i32>(4).unwrap());
        assert_warm_launch_is_free(|| triton::stores(&stream, 1, &*r, a, b, c, d, e, f, 1));

        let wait = calls_of(|| stream.synchronize());
        assert_eq!(wait.work(), ["cuStreamSynchronize"]);
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn nor_does_one_with_cudarcs_stream_and_slices() {
    let log = Child::strict().run(|| {
        let stream = CudaContext::new(0).unwrap().default_stream();
        let [x, mut y] = [(); 2].map(|()| stream.alloc_zeros::<f32>(4).unwrap());
        assert_warm_launch_is_free(|| k::saxpy(&stream, FOUR, 4, 2.0, &x, &mut y));
        Ok(())
    });
    log.assert_accepted();
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn after_a_load_a_launch_allocates_nothing_that_cudarcs_capture_would_refuse() {
    let log = Child::strict().run(|| {
        let context = CudaContext::new(0).unwrap();
        let stream = context.default_stream();
        let [x, mut y] = [(); 2].map(|()| stream.alloc_zeros::<f32>(4).unwrap());
        k::MODULE.load(&Device::from_cudarc(&context)?)?;
        let log = calls_of(|| k::saxpy(&stream, FOUR, 4, 2.0, &x, &mut y));
        assert!(log.all("cuMemHostAlloc").is_empty(), "{log:?}");
        Ok(())
    });
    log.assert_accepted();
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn streams_that_follow_each_other_share_one_record() {
    let log = Child::strict().run(|| {
        let device = Device::open(0)?;
        for _ in 0..3 {
            let stream = device.stream()?;
            let (x, mut y) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
            k::saxpy(&stream, FOUR, 4, 2.0, &x, &mut y)?;
        }
        Ok(())
    });
    log.assert_accepted();
    assert_eq!((log.all("cuMemHostAlloc").len(), log.leaks()), (1, "none"));
    // A kernel may write to the record until the context is idle.
    let waited = ["cuCtxSynchronize", "cuMemFreeHost"];
    assert!(log.work().windows(2).any(|two| two == waited), "{log:?}");
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn without_a_record_nothing_is_launched_and_the_launch_can_be_repeated() {
    let log = Child::strict().failing("cuMemHostAlloc:1:2").run(|| {
        let stream = Device::open(0)?.stream()?;
        let (x, mut y) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
        let launch = k::saxpy(&stream, FOUR, 4, 2.0, &x, &mut y);
        assert_error(launch, ErrorKind::OutOfMemory, &["cannot launch `saxpy`"]);
        k::saxpy(&stream, FOUR, 4, 2.0, &x, &mut y)
    });
    assert_eq!((log.all("cuLaunchKernel").len(), log.leaks()), (1, "none"));
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn it_never_starts_before_the_streams_earlier_work_ends() {
    Child::strict().run_cleanly(|| {
        let stream = Device::open(0)?.stream()?;
        let (x, mut y) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
        let log = calls_of(|| k::saxpy(&stream, FOUR.dependent_launch(), 4, 2.0, &x, &mut y));
        assert_eq!(log.work().last(), Some(&"cuLaunchKernel"));
        Ok(())
    });
}

/// The strict driver has ptxas count the registers.
#[test]
#[ignore = "needs the CUDA toolkit"]
fn it_takes_the_registers_of_its_original_unless_told_not_to() {
    Child::strict().run_cleanly(|| {
        let (device, other) = (Device::open(0)?, Device::open(1)?);
        let unlimited = LoadOptions::new().keep_occupancy(false);
        checked_product::MODULE.load_with(&other, &unlimited)?;
        for (device, is_limited) in [(&device, true), (&other, false)] {
            let before = product::matmul::KERNEL.attributes(device)?.registers;
            let after = checked_product::matmul::KERNEL
                .attributes(device)?
                .registers;
            let fits = after <= before.next_multiple_of(8);
            assert_eq!(fits, is_limited, "{before} became {after}");
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_load_that_fails_after_the_originals_can_be_repeated() {
    let log = Child::strict().failing("cuModuleLoadDataEx:2:2").run(|| {
        let device = Device::open(0)?;
        assert_error(
            k::MODULE.load(&device),
            ErrorKind::OutOfMemory,
            &["saxpy.ptx"],
        );
        k::MODULE.load(&device)
    });
    let loads = log.all("cuModuleLoadDataEx").len();
    assert_eq!((loads, log.leaks()), (3, "none"));
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn it_loads_even_if_the_driver_refuses_its_original() {
    let log = Child::strict().run(|| lone::MODULE.load(&Device::open(0)?));
    let loads = log.all("cuModuleLoadDataEx").len();
    assert_eq!((loads, log.all("cuModuleUnload").len()), (2, 1));
}
