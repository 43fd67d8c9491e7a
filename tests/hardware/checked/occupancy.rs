//! A checked kernel keeps the occupancy of its original. Left to ptxas 13.0, this one takes 48
//! registers for `sm_80` where the original takes 40.

use ptx_runtime::{Device, Result, embed_ptx};

use crate::needs;

embed_ptx! { mod original = "../../triton/kernels/matmul_f32.ptx"; }
embed_ptx! { #[checked] mod checked = "../../triton/kernels/matmul_f32.ptx"; }

on_both!(as_many_blocks_fit_as_of_the_original);

fn as_many_blocks_fit_as_of_the_original(device: Device) -> Result<()> {
    if !device.is_emulated() {
        needs::support_for(&device, &checked::MODULE);
    }
    let before = original::matmul::KERNEL.blocks_per_multiprocessor(&device, 128, 0)?;
    let after = checked::matmul::KERNEL.blocks_per_multiprocessor(&device, 128, 0)?;
    assert!(before > 0 && after >= before, "{before} became {after}");
    Ok(())
}
