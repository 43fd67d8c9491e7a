//! Embedded cubins and fatbins launch like PTX. The strict driver's devices are sm_90 and sm_80.

use ptx_runtime::{Device, LaunchConfig, embed_ptx};

use crate::harness::{Child, calls_of, field, hex};

embed_ptx!(mod cubin = "../corpus/binary/small.nvcc-13.0.sm_90.cubin");
embed_ptx!(mod old_cubin = "../corpus/binary/small.nvcc-12.1.sm_90.cubin");
embed_ptx!(mod lz4 = "../corpus/binary/small.nvcc-12.1.lz4.fatbin");
embed_ptx!(mod zstd = "../corpus/binary/small.nvcc-13.0.zstd.fatbin");
embed_ptx!(mod no_ptx = "../corpus/binary/small.nvcc-13.0.multi-no-ptx.fatbin");

macro_rules! launches {
    ($($module:ident on $ordinal:literal),*) => {$(
        #[test]
        #[ignore = "needs the CUDA toolkit"]
        fn $module() {
            Child::strict().run_cleanly(|| {
                let stream = Device::open($ordinal)?.stream()?;
                let (x, mut y) = (stream.zeros::<f32>(7)?, stream.zeros::<f32>(7)?);
                let config = LaunchConfig::for_elements(7);
                // SAFETY: both buffers have 7 elements.
                let log = calls_of(|| unsafe { $module::amplify(&stream, config, 7, &x, &mut y) });
                let [x, y] = [&x, &y].map(|buffer| hex(buffer.as_ptr().as_raw().to_le_bytes()));
                let line = log.only("cuLaunchKernel");
                assert_eq!(field(line, "kernel"), "amplify");
                assert_eq!(["p0", "p1", "p2"].map(|key| field(line, key)), ["07000000", &x, &y]);

                // The driver finds the source's initial value in the image.
                assert_eq!($module::globals::gain.read::<f32>(&stream)?, 1.5);
                Ok(())
            });
        }
    )*};
}

launches!(cubin on 0, old_cubin on 0, lz4 on 0, zstd on 1, no_ptx on 0);
