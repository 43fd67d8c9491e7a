//! Both derives: structs as arguments and elements, and a struct as a launch.

use ptx_runtime::{Buffer, Device, DeviceCopy, KernelLaunch, LaunchConfig, embed_ptx};

embed_ptx!(mod kernels = "project.ptx");

/// Passed by value. With a field more or less, the launch does not compile.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Camera {
    origin: [f32; 2],
    zoom: f64,
    mirrored: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

/// The kernel has `__launch_bounds__(128)`, so `block = 256` would not compile.
#[derive(KernelLaunch)]
#[launch(kernel = kernels::project, block = 128)]
struct Project<'a> {
    camera: Camera,
    world: &'a Buffer<Point>,
    screen: &'a mut Buffer<Point>,
    count: u32,
}

fn main() -> ptx_runtime::Result<()> {
    let device = Device::open_or_emulated(0)?;
    if device.is_emulated() {
        println!("No GPU here: emulating one on the CPU.");
    }
    let stream = device.stream()?;

    let points: Vec<_> = (0..500u16)
        .map(f32::from)
        .map(|x| Point { x, y: 2.0 * x })
        .collect();
    let world = stream.upload(&points)?;
    let mut screen = stream.zeros(points.len())?;
    let project = Project {
        camera: Camera {
            origin: [10.0, 20.0],
            zoom: 0.5,
            mirrored: true,
        },
        world: &world,
        screen: &mut screen,
        count: 500,
    };
    // SAFETY: both buffers have `count` points.
    unsafe { project.launch(&stream, LaunchConfig::for_elements(points.len()))? };

    let on_host = |point: &Point| Point {
        x: (10.0 - point.x) / 2.0,
        y: (point.y - 20.0) / 2.0,
    };
    let expected: Vec<_> = points.iter().map(on_host).collect();
    assert_eq!(stream.download(&screen)?, expected);
    println!("derive: all {} points match the host's.", expected.len());
    Ok(())
}
