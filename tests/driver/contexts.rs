//! Every call and drop works in its own context. The strict driver refuses any that does not.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use cudarc::driver::result::ctx;
use ptx_runtime::{Device, ErrorKind, LaunchConfig, Module, Result, Stream, Version};

use crate::harness::{Child, assert_error, calls, calls_of, field, handle};
use crate::kernels::{basic, bounds, churn};

const _: () = {
    use ptx_runtime::{DevicePtr, Error, LoadOptions, Module, View, ViewMut};
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(
        Error,
        Module,
        LoadOptions,
        DevicePtr<u8>,
        View<u8>,
        ViewMut<u8>,
    )>();
};

/// One of each thing that owns a driver object, all in use.
fn one_of_each(device: Device) -> Result<Vec<Box<dyn Any + Send + Sync>>> {
    let (stream, other) = (device.stream()?, device.stream()?);
    let pinned = stream.pinned::<u32>(4)?;
    let mut buffer = stream.zeros(4)?;
    churn(&other, 1, &pinned, &mut buffer)?;
    let graph = device.capture(|stream| stream.fill(&mut buffer, 1))?;
    let event = other.record()?;
    Ok(vec![
        Box::new((device, stream, other)),
        Box::new(pinned),
        Box::new(buffer),
        Box::new(graph),
        Box::new(event),
    ])
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn another_library_may_rebind_the_context_between_any_two_calls() {
    Child::strict().run_cleanly(|| {
        let foreign = Device::open(1)?;
        // SAFETY: the context is alive.
        let rebind = || unsafe { ctx::set_current(foreign.as_raw().cast()) }.unwrap();
        macro_rules! rebound {
            ($call:expr) => {{
                rebind();
                $call
            }};
        }
        let device = rebound!(Device::open(0))?;
        let (stream, other) = (rebound!(device.stream())?, rebound!(device.stream())?);
        let from = rebound!(stream.upload(&[1u32, 2, 3]))?;
        let mut to = rebound!(stream.zeros(3))?;
        let mut pinned = rebound!(stream.pinned(3))?;
        let managed = rebound!(stream.managed::<u32>(3))?;
        for stream in [&stream, &other, &other] {
            rebound!(churn(stream, 1, &from, &mut to))?;
        }
        rebound!(stream.copy(&from, &mut pinned))?;
        assert_eq!(rebound!(pinned.as_slice())?, [1, 2, 3]);
        rebound!(stream.fill(&mut to, 7))?;
        assert_eq!(rebound!(other.download(&to))?, [7; 3]);
        let (start, end) = (rebound!(stream.record())?, rebound!(stream.record())?);
        rebound!(other.wait(&end))?;
        rebound!(end.duration_since(&start))?;
        assert!(rebound!(end.is_complete())? && rebound!(stream.is_idle())?);
        rebound!(basic::globals::factor.write(&stream, &3))?;
        rebound!(basic::churn::KERNEL.attributes(&device))?;
        rebound!(basic::reverse::KERNEL.best_block_size(&device, 60_000))?;
        let graph = rebound!(device.capture(|stream| {
            rebound!(churn(stream, 1, &from, &mut to)).inspect(|()| rebind())
        }))?;
        // SAFETY: nothing else uses the graph's buffers.
        rebound!(unsafe { graph.launch(&stream) })?;
        rebound!(device.free_memory())?;
        rebound!(stream.synchronize())?;
        rebound!(device.synchronize())?;
        let all: [Box<dyn Any>; 9] = [
            Box::new(graph),
            Box::new(start),
            Box::new(end),
            Box::new(from),
            Box::new(to),
            Box::new(pinned),
            Box::new(managed),
            Box::new(stream),
            Box::new(other),
        ];
        all.into_iter().for_each(|thing| rebound!(drop(thing)));
        rebound!(device.close())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn things_drop_in_any_order_on_threads_that_have_no_context() {
    Child::strict().run_cleanly(|| {
        // Every rotation, forwards and backwards, puts each pair in both orders and each thing last.
        for (rotation, backwards) in
            (0..5).flat_map(|rotation| [(rotation, false), (rotation, true)])
        {
            let mut things = one_of_each(Device::open(rotation % 2)?)?;
            things.rotate_left(rotation);
            if backwards {
                things.reverse();
            }
            let log = calls_of(|| {
                for thing in things {
                    thread::spawn(|| drop(thing)).join().unwrap();
                }
                Ok(())
            });
            assert_eq!(log.fields("cuDevicePrimaryCtxRelease_v2", "refs"), ["0"]);
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn threads_share_two_gpus_and_load_a_module_once_on_each() {
    Child::strict().run_cleanly(|| {
        let streams = [Device::open(0)?.stream()?, Device::open(1)?.stream()?];
        let work = |stream: &Stream| {
            let from = stream.upload(&[5u32; 8])?;
            churn(stream, 1, &from, &mut stream.zeros(8)?)?;
            stream.download(&from)
        };
        let ((), log) = calls(|| {
            thread::scope(|scope| {
                for first in 0..8 {
                    let streams = &streams;
                    scope.spawn(move || {
                        (first..first + 4)
                            .for_each(|turn| assert_eq!(work(&streams[turn % 2]).unwrap(), [5; 8]))
                    });
                }
            });
        });
        assert_eq!(log.all("cuModuleLoadDataEx").len(), 2);
        assert_eq!(log.all("cuLaunchKernel").len(), 32);
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_reopened_device_does_not_use_the_functions_of_its_past_life() {
    Child::strict().run_cleanly(|| {
        for ordinal in [0, 0, 1] {
            let stream = Device::open(ordinal)?.stream()?;
            let log = calls_of(|| churn(&stream, 1, &stream.zeros(1)?, &mut stream.zeros(1)?));
            assert_eq!(log.all("cuModuleLoadDataEx").len(), 1);
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn exit_is_quiet_with_things_alive_or_dropped_after_the_driver_has_shut_down() {
    let late = ["cuCtxSetCurrent", "cuDevicePrimaryCtxRelease"];
    let baseline = |failing: &str| {
        Child::strict().failing(failing).run(|| {
            std::mem::forget(one_of_each(Device::open(1)?)?);
            let things = one_of_each(Device::open(0)?)?;
            // SAFETY: this marks the log, and has no other effect.
            unsafe { cudarc::driver::sys::cuCtxGetCurrent(&mut std::ptr::null_mut()) }
                .result()
                .unwrap();
            drop(things);
            Ok(())
        })
    };
    let log = baseline("");
    log.assert_accepted();
    let names = log.names();
    let before = names.iter().take_while(|&&name| name != "cuCtxGetCurrent");
    let bound = before.filter(|&&name| name == late[0]).count();
    // From the mark on, the driver answers as it does in an exit handler.
    let failing: Vec<_> = (1..=15)
        .map(|nth| format!("{}:{}:4", late[0], bound + nth))
        .collect();
    let log = baseline(&format!("{},{}:0:4", failing.join(","), late[1]));
    let after: Vec<_> = log
        .0
        .iter()
        .skip_while(|line| !line.starts_with("cuCtxGetCurrent"))
        .skip(1)
        .collect();
    assert!(
        after.len() > 5
            && after
                .iter()
                .all(|line| line.contains("DEINITIALIZED") || line.starts_with("leaks")),
        "{log:?}"
    );
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn memory_of_another_device_is_refused_before_the_driver_is_called() {
    Child::strict().run_cleanly(|| {
        let (here, there) = (Device::open(0)?.stream()?, Device::open(1)?.stream()?);
        let (mut near, mut far) = (here.zeros::<u32>(4)?, there.zeros::<u32>(4)?);
        let emulated = Device::emulated()?.stream()?;
        let (unreal, unreal_event) = (emulated.zeros::<u32>(4)?, emulated.record()?);
        let graph = there.device().capture(|stream| stream.fill(&mut far, 1))?;
        let events = (here.record()?, there.record()?);
        let ((), log) = calls(|| {
            let both = [
                "device 1 (Strict stand-in 1)",
                "device 0 (Strict stand-in 0)",
            ];
            assert_error(
                churn(&here, 1, &far, &mut near),
                ErrorKind::WrongDevice,
                &["`churn`", both[0], both[1]],
            );
            assert_error(
                churn(&here, 1, &near, &mut far),
                ErrorKind::WrongDevice,
                &both,
            );
            assert_error(here.download(&far), ErrorKind::WrongDevice, &both);
            assert_error(here.fill(&mut far, 1), ErrorKind::WrongDevice, &both);
            assert_error(here.device_ptr(&far), ErrorKind::WrongDevice, &both);
            assert_error(
                events.0.duration_since(&events.1),
                ErrorKind::WrongDevice,
                &both,
            );
            // SAFETY: nothing else uses the graph's buffer.
            assert_error(
                unsafe { graph.launch(&here) },
                ErrorKind::WrongDevice,
                &both,
            );
            assert_error(
                churn(&here, 1, &unreal, &mut near),
                ErrorKind::WrongDevice,
                &[],
            );
            assert_error(
                here.copy(&unreal, &mut near),
                ErrorKind::WrongDevice,
                &["emulated"],
            );
            assert_error(
                here.wait(&unreal_event),
                ErrorKind::WrongDevice,
                &["emulated"],
            );
        });
        assert!(log.names().is_empty(), "{log:?}");
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn properties_are_the_drivers() {
    Child::strict()
        .env("STRICT_DRIVER_ARCH", "120,86")
        .env("STRICT_DRIVER_VERSION", "12080")
        .run_cleanly(|| {
            assert_eq!(Device::count()?, 2);
            let (first, second) = (Device::open(0)?, Device::open(1)?);
            assert!(first == Device::open(0)? && first != second && second.ordinal() == 1);
            assert!(first.properties().cluster_launch && !first.is_emulated());
            let properties = second.properties();
            assert_eq!(properties.compute_capability, Version::new(8, 6));
            assert_eq!(properties.driver_version, Version::new(12, 8));
            assert_eq!(
                (properties.total_memory, properties.multiprocessors),
                (4 << 30, 16)
            );
            assert_eq!(
                (properties.max_block, properties.max_grid),
                ([1024, 1024, 64], [0x7fff_ffff, 65535, 65535])
            );
            assert_eq!(
                (properties.max_shared_bytes, properties.cluster_launch),
                (99 * 1024, false)
            );
            let _buffer = second.stream()?.zeros::<u8>(1000)?;
            assert_eq!(second.free_memory()?, (4 << 30) - 1000);
            Ok(())
        });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn raw_contexts_and_streams_are_used_and_not_destroyed() {
    Child::strict().run_cleanly(|| {
        let context = cudarc::driver::CudaContext::new_non_primary(1, 0).unwrap();
        let theirs = context.new_stream().unwrap();
        let log = calls_of(|| {
            // SAFETY: both handles outlive this closure.
            let (device, again) = unsafe {
                (
                    Device::from_raw(context.cu_ctx().cast())?,
                    Device::from_raw(context.cu_ctx().cast())?,
                )
            };
            assert!(device == again && device.ordinal() == 1 && device != Device::open(1)?);
            // SAFETY: as above.
            let stream = unsafe { Stream::from_raw(&device, theirs.cu_stream().cast()) }?;
            // SAFETY: the per-thread stream always exists.
            assert_error(
                unsafe { Stream::from_raw(&device, 2 as _) },
                ErrorKind::InvalidArgument,
                &["per-thread"],
            );
            // SAFETY: the kernel touches only its variables.
            unsafe { basic::add_factor(&stream, LaunchConfig::new(1, 1)) }
        });
        assert_eq!(
            field(log.only("cuLaunchKernel"), "stream"),
            handle(theirs.cu_stream().cast())
        );
        assert_eq!(log.all("cuModuleUnload").len(), 1);
        assert!(log.all("cuStreamDestroy_v2").is_empty() && log.all("cuCtxDestroy_v2").is_empty());
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_borrowed_context_is_finished_with_when_its_device_is_dropped_whatever_other_threads_do() {
    Child::strict().run_cleanly(|| {
        let done = AtomicBool::new(false);
        // Both visit the record of every context.
        let meddle = || -> Result<()> {
            let _open = Device::open(1)?;
            while !done.load(Ordering::Relaxed) {
                Module::from_bytes("empty.ptx", ".version 7.0 .target sm_75 .address_size 64")?;
                Device::open(1)?;
            }
            Ok(())
        };
        let borrow = || {
            let context = cudarc::driver::CudaContext::new_non_primary(0, 0).unwrap();
            // SAFETY: the device is dropped before the context.
            bounds::MODULE.load(&unsafe { Device::from_raw(context.cu_ctx().cast()) }?)
        };
        thread::scope(|scope| {
            let meddler = scope.spawn(meddle);
            let result = (0..30).try_for_each(|_| borrow());
            done.store(true, Ordering::Relaxed);
            result.and(meddler.join().unwrap())
        })
    });
}
