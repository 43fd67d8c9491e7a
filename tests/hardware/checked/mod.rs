//! Checked launches. On a GPU, most of these mistakes would lose the device if a check let them by.

mod occupancy;
mod time;
mod with_cudarc;

use ptx_runtime::{Buffer, Device, ErrorKind, LaunchConfig, Result, Stream, embed_ptx};

use crate::needs;

embed_ptx! { #[checked] mod checked = "../kernels/checked.ptx"; }

on_both!(
    a_kernel_gives_its_result,
    a_bad_write_is_reported_and_does_not_happen,
    a_bad_index_is_reported_whatever_its_size,
    a_misaligned_vector_is_reported,
    every_state_space_is_checked,
    a_bad_access_hangs_no_barrier_or_shuffle,
);

fn stream_for(device: &Device) -> Result<Stream> {
    if !device.is_emulated() {
        needs::support_for(device, &checked::MODULE);
    }
    device.stream()
}

fn count_up(stream: &Stream, count: u16) -> Result<Buffer<f32>> {
    stream.upload(&Vec::from_iter((0..count).map(f32::from)))
}

/// The next wait must report a bad access in these words, and the one after it nothing.
#[track_caller]
fn assert_reported(stream: &Stream, words: &str) -> Result<()> {
    let error = stream.synchronize().expect_err(words);
    assert_eq!(error.kind(), ErrorKind::BadAccess, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    stream.synchronize()
}

fn a_kernel_gives_its_result(device: Device) -> Result<()> {
    let stream = stream_for(&device)?;
    let (x, mut y) = (count_up(&stream, 1000)?, count_up(&stream, 1000)?);
    checked::saxpy(
        &stream,
        LaunchConfig::for_elements(1000),
        1000,
        2.0,
        &x,
        &mut y,
    )?;
    let expected = Vec::from_iter((0..1000u16).map(|i| 3.0 * f32::from(i)));
    assert_eq!(stream.download(&y)?, expected);
    Ok(())
}

fn a_bad_write_is_reported_and_does_not_happen(device: Device) -> Result<()> {
    let stream = stream_for(&device)?;
    let (index, from) = (stream.upload(&[7u32; 65])?, count_up(&stream, 8)?);
    let (config, mut to) = (LaunchConfig::new(1, 65), stream.zeros::<f32>(65)?);
    checked::gather(&stream, config, &index, &from, &mut to.slice_mut(..64)?)?;
    assert_reported(&stream, "kernel `gather` wrote 4 bytes at offset 256 of ")?;
    assert_eq!(stream.download(&to)?[64], 0.0);

    checked::gather(&stream, config, &index, &from, &mut to)?;
    assert_eq!(stream.download(&to)?, [7.0; 65]);
    Ok(())
}

fn a_bad_index_is_reported_whatever_its_size(device: Device) -> Result<()> {
    let stream = stream_for(&device)?;
    let (from, mut to) = (count_up(&stream, 8)?, stream.zeros::<f32>(1)?);
    for bad in [8, 1 << 30, 1 << 31, u32::MAX] {
        let index = stream.upload(&[bad])?;
        checked::gather(&stream, LaunchConfig::new(1, 1), &index, &from, &mut to)?;
        assert_reported(&stream, "which has 32 (checked.cu:12)")?;
    }
    a_kernel_gives_its_result(device)
}

fn a_misaligned_vector_is_reported(device: Device) -> Result<()> {
    let stream = stream_for(&device)?;
    let (from, mut to) = (count_up(&stream, 12)?, stream.zeros::<f32>(8)?);
    let config = LaunchConfig::new(1, 2);
    checked::copy_vectors(&stream, config, &from.slice(1..)?, &mut to)?;
    assert_reported(&stream, "read 16 bytes")?;

    checked::copy_vectors(&stream, config, &from.slice(4..)?, &mut to)?;
    assert_eq!(stream.download(&to)?, stream.download(&from)?[4..]);
    Ok(())
}

fn every_state_space_is_checked(device: Device) -> Result<()> {
    let stream = stream_for(&device)?;
    let (table, mut to) = (stream.upload(&[0, 1, 2, 3])?, stream.zeros::<i32>(1)?);
    let config = LaunchConfig::new(1, 1);
    for space in 0..5 {
        for bad in [-100_003, 100_003] {
            checked::look_up(&stream, config, space, bad, &table, &mut to)?;
            assert_reported(&stream, "read 4 bytes")?;
        }
        checked::look_up(&stream, config, space, 3, &table, &mut to)?;
        assert_eq!(stream.download(&to)?, [10 * space + 3]);
    }
    Ok(())
}

fn a_bad_access_hangs_no_barrier_or_shuffle(device: Device) -> Result<()> {
    let stream = stream_for(&device)?;
    let (rows, mut sums) = (stream.upload(&[1f32; 2 * 300])?, stream.zeros::<f32>(2)?);
    let config = LaunchConfig::new(2, 256);
    // In the second block, that leaves one warp in bounds, splits one, and puts the rest outside.
    checked::row_sums(&stream, config, 300, &rows.slice(..340)?, &mut sums)?;
    assert_reported(&stream, "which has 1360")?;

    checked::row_sums(&stream, config, 300, &rows, &mut sums)?;
    assert_eq!(stream.download(&sums)?, [300.0; 2]);
    Ok(())
}
