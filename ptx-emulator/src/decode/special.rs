//! Special registers.

use super::{Decoded, Decoder, Refusal};
use crate::code::{Action, Preset, SharedVariable};
use crate::lanes::Register;
use crate::limits;
use crate::memory::slot;

/// How the names of the special registers that are not emulated start.
const NOT_EMULATED: [&str; 11] = [
    "%cluster",
    "%ncluster",
    "%is_explicit_cluster",
    "%pm",
    "%envreg",
    "%gridid",
    "%clock_hi",
    "%globaltimer_hi",
    "%reserved_smem",
    "%current_graph_exec",
    "%aggr_smem_size",
];

/// A register that holds the special register `name`, if it is one.
pub(super) fn read<'a>(
    decoder: &mut Decoder<'_, 'a, '_>,
    name: &'a str,
) -> Decoded<Option<Register>> {
    if decoder.find(name)?.is_some() {
        return Ok(None);
    }
    let lane_mask = |below, own, above| Preset::LaneMask { below, own, above };
    let (stem, axis) = name.split_once('.').unwrap_or((name, ""));
    let preset = match (
        stem,
        ["x", "y", "z"].iter().position(|known| *known == axis),
    ) {
        ("%tid", Some(axis)) => Preset::ThreadIndex(axis),
        ("%ntid", Some(axis)) => Preset::BlockSize(axis),
        ("%ctaid", Some(axis)) => Preset::BlockIndex(axis),
        ("%nctaid", Some(axis)) => Preset::GridSize(axis),
        ("%laneid", _) => Preset::Lane,
        ("%warpid", _) => Preset::Warp,
        ("%nwarpid", _) => {
            Preset::Constant((limits::MULTIPROCESSOR_THREADS / limits::WARP_SIZE).into())
        }
        ("%smid", _) => Preset::Constant(0),
        ("%nsmid", _) => Preset::Constant(limits::MULTIPROCESSORS.into()),
        ("%lanemask_eq", _) => lane_mask(false, true, false),
        ("%lanemask_le", _) => lane_mask(true, true, false),
        ("%lanemask_lt", _) => lane_mask(true, false, false),
        ("%lanemask_ge", _) => lane_mask(false, true, true),
        ("%lanemask_gt", _) => lane_mask(false, false, true),
        ("%dynamic_smem_size", _) => Preset::DynamicSharedBytes,
        // This is where the cooperative groups of the CUDA toolkit look for it.
        ("%envreg1", _) => Preset::Workspace { shift: 32 },
        ("%envreg2", _) => Preset::Workspace { shift: 0 },
        ("%reserved_smem_offset_1", _) => {
            decoder.function.needs.shared.push(SharedVariable {
                name: "reserved shared memory".into(),
                slot: slot::RESERVED_SHARED,
                bytes: limits::RESERVED_SHARED_BYTES,
                align: 1,
            });
            Preset::Constant(slot::address(slot::RESERVED_SHARED))
        }
        ("%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo", _) => {
            let to = decoder.new_registers(1)?;
            decoder.emit(Action::Clock(to));
            return Ok(Some(to));
        }
        ("%tid" | "%ntid" | "%ctaid" | "%nctaid" | "%total_smem_size", _) => {
            return Err(refuse(name));
        }
        _ if NOT_EMULATED.iter().any(|start| name.starts_with(start)) => return Err(refuse(name)),
        _ => return Ok(None),
    };
    decoder.preset(preset).map(Some)
}

fn refuse(name: &str) -> Refusal {
    Refusal::unsupported(format!("the special register `{name}`"))
}
