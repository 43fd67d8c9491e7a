//! cudarc's streams and slices as arguments.

use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaSlice, CudaStream};
use ptx_runtime::{Device, ErrorKind, LaunchConfig, LaunchStream, Result, Status, Stream};

use crate::harness::{Child, Log, assert_error, calls, calls_of, calls_of_dropping, field, handle};
use crate::kernels::basic;

#[path = "../../examples/cudarc/main.rs"]
#[expect(
    dead_code,
    reason = "its `main` checks results, which the strict driver does not compute"
)]
mod example;

/// `saxpy` on four elements.
macro_rules! saxpy {
    ($stream:expr, $x:expr, $y:expr) => {{
        let (stream, x, y) = ($stream, $x, $y);
        // SAFETY: every buffer in this file has four elements.
        unsafe { basic::saxpy(stream, LaunchConfig::for_elements(4), 4, 2.0, x, y) }
    }};
}

fn slices(stream: &Arc<CudaStream>) -> [CudaSlice<f32>; 2] {
    [(); 2].map(|()| stream.alloc_zeros(4).unwrap())
}

/// The waits, records and launches, with their streams, events and arguments.
fn ordering(log: &Log) -> Vec<&String> {
    let kinds = ["cuStreamWaitEvent", "cuEventRecord", "cuLaunchKernel"];
    log.0
        .iter()
        .filter(|line| kinds.iter().any(|kind| line.starts_with(kind)))
        .collect()
}

/// As `ordering`, in short: `record 1, wait 0, launch 0`, with each stream's index in `streams`.
fn outline(log: &Log, streams: &[String]) -> String {
    let step = |line: &String| {
        let verb = ["Wait", "Record", "Launch"]
            .into_iter()
            .find(|verb| line.contains(verb))
            .unwrap();
        let index = streams
            .iter()
            .position(|stream| stream == field(line, "stream"))
            .unwrap();
        format!("{} {index}", verb.to_lowercase())
    };
    ordering(log)
        .into_iter()
        .map(step)
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn the_examples_launch_waits_and_records_exactly_as_cudarcs_own() {
    let log = Child::strict().run(|| {
        let context = CudaContext::new(0).unwrap();
        let stream = context.default_stream();
        let function = example::load_by_name(&stream).unwrap();
        let [x, mut y] = [(); 2].map(|()| stream.alloc_zeros(example::LEN).unwrap());
        let mut compare = |stream: &CudaStream, steps: usize| {
            let (result, theirs) = calls(|| example::launch_untyped(stream, &function, &x, &mut y));
            result.unwrap();
            assert_eq!(ordering(&theirs).len(), steps);
            let on_slices = calls_of(|| example::launch_typed(stream, &x, &mut y));
            assert_eq!(ordering(&on_slices), ordering(&theirs));
            let on_views =
                calls_of(|| example::launch_typed(stream, &x.slice(..), &mut y.slice_mut(..)));
            assert_eq!(ordering(&on_views), ordering(&theirs));
        };
        // With one stream cudarc orders nothing. With two, it adds three waits and two records.
        compare(&stream, 1);
        compare(&context.new_stream().unwrap(), 6);
        Ok(())
    });
    log.assert_accepted();
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn memory_on_the_other_librarys_stream_is_spliced_into_its_own() {
    let log = Child::strict().run(|| {
        let context = CudaContext::new(0).unwrap();
        let (default, ours) = (context.default_stream(), Device::open(0)?.stream()?);
        let ([x, mut y], mut buffer) = (slices(&default), ours.zeros::<f32>(4)?);
        let streams = [handle(ours.as_raw()), "default".to_owned()];
        // Nothing tracks the slices yet, so only the splice orders them.
        let log = calls_of(|| saxpy!(&ours, &x, &mut buffer));
        assert_eq!(
            outline(&log, &streams),
            "record 1, wait 0, launch 0, record 0, wait 1"
        );
        let log = calls_of(|| saxpy!(&default, &buffer, &mut y));
        assert_eq!(
            outline(&log, &streams),
            "record 0, wait 1, launch 1, record 1, wait 0"
        );

        // Now the slice's stream first waits for its two events, and last records one.
        let second = context.new_stream().unwrap();
        let log = calls_of(|| saxpy!(&ours, &buffer, &mut y));
        assert_eq!(
            outline(&log, &streams),
            "wait 1, wait 1, record 1, wait 0, launch 0, record 0, wait 1, record 1"
        );

        let adopted = Stream::from_cudarc(&second)?;
        let own = adopted.zeros::<f32>(4)?;
        let log = calls_of(|| saxpy!(&adopted, &own, &mut y));
        assert_eq!(
            outline(&log, &[handle(adopted.as_raw())]),
            "wait 0, wait 0, launch 0, record 0"
        );
        Ok(())
    });
    log.assert_accepted();
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn modules_are_kept_per_context_and_do_not_keep_one_alive() {
    fn loads(stream: &impl LaunchStream) -> usize {
        // SAFETY: the kernel touches only its variables.
        calls_of(|| unsafe { basic::add_factor(stream, LaunchConfig::new(1, 1)) })
            .all("cuModuleLoadDataEx")
            .len()
    }
    let log = Child::strict().run(|| {
        assert_eq!(loads(&CudaContext::new(0).unwrap().default_stream()), 1);
        assert_eq!(loads(&Device::open(0)?.stream()?), 0);
        assert_eq!(loads(&CudaContext::new(0).unwrap().per_thread_stream()), 0);
        for _ in 0..2 {
            let context = CudaContext::new_non_primary(0, 0).unwrap();
            assert_eq!(
                [
                    loads(&context.default_stream()),
                    loads(&context.new_stream().unwrap())
                ],
                [1, 0]
            );
            let buffer = Device::from_cudarc(&context)?.stream()?.zeros::<u8>(1)?;
            assert!(calls_of_dropping(context).names().is_empty());
            assert_eq!(
                calls_of_dropping(buffer).work().last(),
                Some(&"cuCtxDestroy_v2")
            );
        }
        Ok(())
    });
    log.assert_accepted();
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_context_that_was_also_borrowed_raw_is_left_alone_once_it_is_destroyed() {
    let log = Child::strict().run(|| {
        for _ in 0..2 {
            let context = CudaContext::new_non_primary(0, 0).unwrap();
            // SAFETY: the device is dropped before the context.
            let _raw = unsafe { Device::from_raw(context.cu_ctx().cast()) }?;
            basic::MODULE.load(&Device::from_cudarc(&context)?)?;
        }
        Ok(())
    });
    log.assert_accepted();
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn memory_of_another_context_and_slices_in_a_graph_are_refused() {
    let log = Child::strict().run(|| {
        let (primary, other) = (
            CudaContext::new(0).unwrap(),
            CudaContext::new_non_primary(0, 0).unwrap(),
        );
        let ours = Device::open(0)?.stream()?;
        let ([x, mut y], mut buffer) = (slices(&primary.default_stream()), ours.zeros::<f32>(4)?);
        let wrong = ErrorKind::WrongDevice;
        assert_error(
            saxpy!(&other.default_stream(), &x, &mut y),
            wrong,
            &["`saxpy`", "cudarc slice", "context"],
        );
        assert_error(
            saxpy!(&other.default_stream(), &ours.zeros::<f32>(4)?, &mut buffer),
            wrong,
            &["context"],
        );
        assert_error(
            saxpy!(&Device::open(1)?.stream()?, &x, &mut y),
            wrong,
            &["device 0", "device 1"],
        );
        assert_error(
            saxpy!(&Device::emulated()?.stream()?, &x, &mut y),
            wrong,
            &[],
        );
        let graph = ours
            .device()
            .capture(|stream| saxpy!(stream, &x, &mut buffer));
        assert_error(graph, ErrorKind::Capture, &["cudarc slice"]);
        assert_error(
            Stream::from_cudarc(&primary.per_thread_stream()),
            ErrorKind::InvalidArgument,
            &["per-thread"],
        );
        primary.bind_to_thread().unwrap();
        Ok(())
    });
    assert!(log.all("cuLaunchKernel").is_empty());
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_failed_wait_or_record_is_the_launchs_error() {
    let run = |failing: &str| {
        Child::strict().failing(failing).run(|| {
            let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
            let [x, mut y] = [(); 2].map(|()| {
                // SAFETY: the strict driver runs no kernel that could read them.
                unsafe { stream.alloc::<f32>(4) }.unwrap()
            });
            let result: Result<()> = saxpy!(&stream, &x, &mut y);
            assert_eq!(
                assert_error(result, ErrorKind::Driver, &["`saxpy`"]).status(),
                Some(Status::UNKNOWN)
            );
            Ok(())
        })
    };
    for nth in 1..=3 {
        assert!(
            run(&format!("cuStreamWaitEvent:{nth}:999"))
                .all("cuLaunchKernel")
                .is_empty()
        );
    }
    for nth in 1..=2 {
        assert_eq!(
            run(&format!("cuEventRecord:{nth}:999"))
                .all("cuLaunchKernel")
                .len(),
            1
        );
    }
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_stream_that_is_adopted_for_each_launch_neither_waits_for_itself_nor_piles_up() {
    // The stream is never idle.
    Child::strict().failing("cuStreamQuery:0:600").run(|| {
        let theirs = CudaContext::new(0).unwrap().new_stream().unwrap();
        let home = Stream::from_cudarc(&theirs)?;
        let (x, mut y) = (home.zeros::<f32>(4)?, home.zeros::<f32>(4)?);
        saxpy!(&home, &x, &mut y)?;
        let log = calls_of(|| {
            (0..20).try_for_each(|_| saxpy!(&Stream::from_cudarc(&theirs)?, &x, &mut y))
        });
        assert_eq!(log.work(), ["cuLaunchKernel"; 20]);
        // Ours, `home`, and the last one that was adopted.
        assert_eq!(Arc::strong_count(&theirs), 3);
        Ok(())
    });
}

#[test]
#[ignore = "needs the CUDA toolkit"]
fn a_stream_waits_once_for_a_launch_on_several_of_its_buffers() {
    Child::strict().run(|| {
        let theirs = CudaContext::new(0).unwrap().default_stream();
        let ours = Device::open(0)?.stream()?;
        let (x, mut y) = (ours.zeros::<f32>(4)?, ours.zeros::<f32>(4)?);
        let log = calls_of(|| saxpy!(&theirs, &x, &mut y));
        let outline = outline(&log, &[handle(ours.as_raw()), "default".to_owned()]);
        assert!(outline.ends_with("launch 1, record 1, wait 0"), "{outline}");
        Ok(())
    });
}
