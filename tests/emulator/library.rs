//! NVIDIA's own block-wide algorithms give right results, and no report.

use ptx_runtime::LaunchConfig;

use crate::support::{compile, emulator, run};

#[test]
#[ignore = "needs the CUDA toolkit"]
fn cub_and_cooperative_groups_run() {
    let input: Vec<u32> = (0..256).map(|index| index * 40_503 % 65_521).collect();
    let mut sorted = input.clone();
    sorted.sort_unstable();
    let sums: Vec<u32> = (1..=256).map(|end| input[..end].iter().sum()).collect();
    let maxima: Vec<u32> = input
        .chunks(16)
        .flat_map(|tile| [*tile.iter().max().unwrap(); 16])
        .collect();

    let wide_sums: Vec<u32> = input
        .chunks(64)
        .flat_map(|tile| [tile.iter().sum(); 64])
        .collect();

    for options in [
        &["-arch=sm_80"][..],
        &["-arch=sm_120"],
        &["-arch=sm_80", "-G"],
    ] {
        let module = compile("library.cu", options);
        let results = |name, threads| {
            run(
                &emulator(),
                &module,
                name,
                LaunchConfig::new(1, threads),
                &input,
                0,
            )
            .unwrap()
        };
        assert_eq!(results("sort", 128), sorted);
        assert_eq!(results("scan", 256), sums);
        assert_eq!(results("sum", 256)[0], sums[255]);
        assert_eq!(results("tile_maxima", 256), maxima);
        assert_eq!(results("wide_tile_sums", 256), wide_sums);
    }
}
