use ptx_runtime::{DeviceCopy, Stream};

#[derive(Clone, Copy, DeviceCopy)]
struct NoRepr(u8, u32);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct HostReference {
    length: usize,
    data: &'static f32,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Flagged(f32, bool);

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Vouched<T>(#[device_copy(unsafe(plain_data))] std::num::Wrapping<T>);

fn allocate(stream: &Stream) {
    let _ = stream.zeros::<NoRepr>(1);
    let _ = stream.zeros::<Flagged>(1);
    let _ = stream.zeros::<Vouched<u8>>(1);
    let _ = stream.zeros::<Vouched<bool>>(1);
}

fn main() {}
