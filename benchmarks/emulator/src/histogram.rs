//! A histogram with shared atomics, with the checks on and off.

use std::hint::black_box;

use ptx_emulator::Check;

use crate::Result;
use crate::job::{Argument, Job, on_threads};
use crate::measure::{least_times, print_row, timed, to_bytes};

const VALUES: usize = 1 << 20;

pub(crate) fn compare() -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    let data: Vec<_> = (0..VALUES).map(|_| random.u8(..)).collect();
    let job = Job {
        ptx: include_str!("histogram.ptx"),
        kernel: "histogram",
        grid: [64, 1, 1],
        block: [256, 1, 1],
        shared_bytes: 0,
        arguments: vec![
            Argument::Input(data.clone()),
            Argument::Output(4 * 256),
            Argument::Value((VALUES as u64).to_le_bytes().into()),
        ],
    };
    let on_host = || {
        let (time, counts) = timed(|| {
            let mut counts = [0; 256];
            black_box(&data)
                .iter()
                .for_each(|&value| counts[usize::from(value)] += 1);
            counts
        });
        Ok((time, to_bytes(&counts, u32::to_le_bytes)))
    };
    let checks = [
        Check::Races,
        Check::DivergentBarriers,
        Check::UndefinedValues,
        Check::Views,
    ];
    let unchecked = checks
        .into_iter()
        .fold(on_threads(1), |settings, it| settings.check(it, false));
    let times = least_times([&on_host, &|| job.run(unchecked), &|| job.run(on_threads(1))])?;
    println!("histogram of {VALUES} bytes, CPU time");
    for (name, time) in ["native loop", "no checks", "all checks"]
        .into_iter()
        .zip(times)
    {
        print_row(
            name,
            time,
            time.div_duration_f64(times[1]),
            "times as long as with no checks",
        );
    }
    Ok(())
}
