//! Work is deferred, so a missing wait shows.

use ptx_runtime::{Buffer, Device, DevicePtr, LaunchConfig, Result, Stream};

use crate::support::{BUGS, emulator, fault, kernel};

/// Queues adding one to a number, through a raw pointer, which the runtime does not order.
fn increment(stream: &Stream, mut number: DevicePtr<u32>) -> Result<()> {
    let increment = kernel(&BUGS, "global_underrun_right");
    // SAFETY: the kernel touches one element, and each test keeps its buffer alive.
    unsafe { increment.launch(stream, LaunchConfig::new(1, 1), (&mut number, 0)) }
}

fn zero(device: &Device) -> Result<(Buffer<u32>, DevicePtr<u32>)> {
    let stream = device.stream()?;
    let mut buffer = stream.upload(&[0])?;
    let pointer = stream.device_ptr_mut(&mut buffer)?;
    Ok((buffer, pointer))
}

#[test]
fn a_missing_wait_gives_the_old_value() -> Result<()> {
    let device = emulator();
    let (producer, consumer) = (device.stream()?, device.stream()?);
    let (number, pointer) = zero(&device)?;
    increment(&producer, pointer)?;
    let produced = producer.record()?;
    increment(&producer, pointer)?;
    assert_eq!(consumer.download(&number)?, [0]);

    consumer.wait(&produced)?;
    assert_eq!(
        consumer.download(&number)?,
        [1],
        "only the work before the event"
    );
    device.synchronize()?;
    assert_eq!(consumer.download(&number)?, [2]);
    Ok(())
}

#[test]
fn waiting_for_the_device_does_not_hide_a_missing_wait() -> Result<()> {
    let device = emulator();
    let (producer, consumer) = (device.stream()?, device.stream()?);
    let (number, pointer) = zero(&device)?;
    let mut copy = consumer.upload(&[9])?;
    increment(&producer, pointer)?;
    consumer.copy(&number, &mut copy)?;
    device.synchronize()?;
    assert_eq!(
        (consumer.download(&number)?, consumer.download(&copy)?),
        (vec![1], vec![0])
    );
    Ok(())
}

#[test]
fn polling_comes_to_an_end() -> Result<()> {
    let device = emulator();
    let (stream, (_number, pointer)) = (device.stream()?, zero(&device)?);
    increment(&stream, pointer)?;
    assert_eq!((stream.is_idle()?, stream.is_idle()?), (false, true));
    increment(&stream, pointer)?;
    let event = stream.record()?;
    assert_eq!((event.is_complete()?, event.is_complete()?), (false, true));
    Ok(())
}

#[test]
fn time_is_proportional_to_the_work() -> Result<()> {
    let device = emulator();
    let (stream, (_number, pointer)) = (device.stream()?, zero(&device)?);
    let time = |launches| {
        let start = stream.record()?;
        (0..launches).try_for_each(|_| increment(&stream, pointer))?;
        Result::<_>::Ok(stream.record()?.duration_since(&start)?.as_secs_f64())
    };
    assert_eq!((time(300)? / time(100)?).round(), 3.0);
    Ok(())
}

#[test]
fn the_work_of_a_dropped_stream_still_runs() -> Result<()> {
    let device = emulator();
    let (number, pointer) = zero(&device)?;
    increment(&device.stream()?, pointer)?;
    let other = device.stream()?;
    device.synchronize()?;
    assert_eq!(other.download(&number)?, [1]);
    Ok(())
}

#[test]
fn a_fault_that_nobody_waited_for_is_reported_on_closing() -> Result<()> {
    let device = emulator();
    increment(&device.stream()?, DevicePtr::null())?;
    assert_eq!(fault(device.close()).address, Some(0));
    Ok(())
}

#[test]
fn a_long_chain_of_waits_between_streams_unwinds() -> Result<()> {
    let device = emulator();
    let (streams, (number, pointer)) = ([device.stream()?, device.stream()?], zero(&device)?);
    for turn in 0..4000 {
        let (stream, other) = (&streams[turn % 2], &streams[1 - turn % 2]);
        stream.wait(&other.record()?)?;
        increment(stream, pointer)?;
    }
    assert_eq!(streams[1].download(&number)?, [4000]);
    Ok(())
}

#[test]
fn a_copy_between_two_devices_waits_for_its_source() -> Result<()> {
    let (here, there) = (emulator().stream()?, emulator().stream()?);
    let (mut source, mut target) = (there.zeros::<u32>(3)?, here.zeros::<u32>(3)?);
    there.fill(&mut source, 8)?;
    here.copy(&source, &mut target)?;
    assert_eq!(here.download(&target)?, [8; 3]);
    Ok(())
}

#[test]
fn pinned_memory_can_be_copied_to_any_device() -> Result<()> {
    let (here, there) = (emulator().stream()?, emulator().stream()?);
    let (mut source, mut target) = (there.pinned::<u32>(2)?, here.zeros::<u32>(2)?);
    source.as_mut_slice()?.copy_from_slice(&[4, 5]);
    here.copy(&source, &mut target)?;
    assert_eq!(here.download(&target)?, [4, 5]);
    Ok(())
}

#[test]
fn a_graph_runs_when_it_is_replayed() -> Result<()> {
    let device = emulator();
    let (stream, (number, pointer)) = (device.stream()?, zero(&device)?);
    let graph = device.capture(|stream| increment(stream, pointer))?;
    device.synchronize()?;
    assert_eq!(stream.download(&number)?, [0]);
    // SAFETY: the number is alive, and nothing else uses it.
    (0..3).try_for_each(|_| unsafe { graph.launch(&stream) })?;
    assert_eq!(stream.download(&number)?, [3]);
    Ok(())
}

#[test]
fn threads_share_a_device() {
    let device = emulator();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let (stream, (number, pointer)) =
                    (device.stream().unwrap(), zero(&device).unwrap());
                for _ in 0..50 {
                    increment(&stream, pointer)
                        .and_then(|()| device.synchronize())
                        .unwrap();
                }
                assert_eq!(stream.download(&number).unwrap(), [50]);
            });
        }
    });
}
