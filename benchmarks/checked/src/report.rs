//! The figures of each kernel, and their medians.

use std::fmt;

use ptx_reader::Usage;

use crate::cold::Split;
use crate::occupancy::{self, DEFAULT_THREADS};

/// What one version of a kernel takes.
pub struct Cost {
    hot_instructions: usize,
    all_instructions: usize,
    registers: u32,
    stack_bytes: u32,
    resident_blocks: u32,
}

impl Cost {
    pub fn new(split: &Split<'_>, usage: &Usage, threads: u32) -> Self {
        Self {
            hot_instructions: split.hot_instructions(),
            all_instructions: split.all_instructions(),
            registers: usage.registers,
            stack_bytes: usage.stack_bytes,
            resident_blocks: occupancy::resident_blocks(usage, threads),
        }
    }
}

pub struct Measured {
    pub name: String,
    pub unchecked: Cost,
    pub checked: Cost,
    /// Whether its cold paths could not be told apart, and so count as hot.
    pub is_unclear: bool,
}

impl Measured {
    fn hot_growth(&self) -> f64 {
        percent(
            self.checked.hot_instructions,
            self.unchecked.all_instructions,
        ) - 100.0
    }

    fn total_growth(&self) -> f64 {
        percent(
            self.checked.all_instructions,
            self.unchecked.all_instructions,
        ) - 100.0
    }

    fn loses_occupancy(&self) -> bool {
        self.checked.resident_blocks < self.unchecked.resident_blocks
    }

    fn grows_stack(&self) -> bool {
        self.checked.stack_bytes > self.unchecked.stack_bytes
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = (&self.unchecked, &self.checked);
        write!(
            f,
            "{:<36} {:>5} instructions {:>+6.1}% hot {:>+7.1}% in all, registers {:>3} to {:>3}, stack {:>3} to {:>3}",
            self.name,
            before.all_instructions,
            self.hot_growth(),
            self.total_growth(),
            before.registers,
            after.registers,
            before.stack_bytes,
            after.stack_bytes,
        )?;
        let notes = [
            (self.loses_occupancy(), "loses occupancy"),
            (self.is_unclear, "has unclear cold paths"),
        ];
        let mut notes = notes.iter().filter(|(applies, _)| *applies);
        notes.try_for_each(|(_, note)| write!(f, ", {note}"))
    }
}

#[derive(Default)]
pub struct Report {
    pub checked: usize,
    pub refused: usize,
    /// Those of the checked kernels that were assembled.
    pub kernels: Vec<Measured>,
}

impl Report {
    pub fn add(&mut self, other: Self) {
        self.checked += other.checked;
        self.refused += other.refused;
        self.kernels.extend(other.kernels);
    }

    /// The main figures on one line.
    pub fn summary(&self) -> String {
        let (checked, all) = (self.checked, self.checked + self.refused);
        if self.kernels.is_empty() {
            return format!("{checked:>3} of {all:>3} checked");
        }
        format!(
            "{checked:>3} of {all:>3} checked, {:>+6.1}% hot, {:>+7.1}% in all, {} lose occupancy",
            self.quantile(0.5, Measured::hot_growth),
            self.quantile(0.5, Measured::total_growth),
            self.share(Measured::loses_occupancy),
        )
    }

    fn quantile(&self, fraction: f64, figure: fn(&Measured) -> f64) -> f64 {
        let mut values: Vec<_> = self.kernels.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        let rank = fraction * (values.len() - 1) as f64;
        let [below, above] = [rank.floor(), rank.ceil()].map(|rank| values[rank as usize]);
        below + (above - below) * rank.fract()
    }

    fn spread(&self, figure: fn(&Measured) -> f64) -> String {
        let [low, median, high, worst] = [0.25, 0.5, 0.75, 1.0].map(|it| self.quantile(it, figure));
        format!("median {median:+.1}%, quartiles {low:+.1}% and {high:+.1}%, at most {worst:+.0}%")
    }

    fn share(&self, test: fn(&Measured) -> bool) -> String {
        let count = self.kernels.iter().filter(|it| test(it)).count();
        share(count, self.kernels.len())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let checked = share(self.checked, self.checked + self.refused);
        write!(f, "Checked: {checked}")?;
        if self.kernels.is_empty() {
            return Ok(());
        }
        write!(
            f,
            "
Instructions outside cold paths: {}
Instructions with cold paths: {}
Lose occupancy, in their own block or else {DEFAULT_THREADS} threads: {}
Have a larger stack: {}
Have unclear cold paths, which count as hot: {}",
            self.spread(Measured::hot_growth),
            self.spread(Measured::total_growth),
            self.share(Measured::loses_occupancy),
            self.share(Measured::grows_stack),
            self.share(|kernel| kernel.is_unclear),
        )
    }
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.1}%)", percent(part, whole))
}
