//! Reads a list such as `kernels.txt`, and launches its kernels.

use std::path::Path;
use std::process::Command;

use ptx_emulator::{Emulator, Error, Fault, Launch, Loan, Placement, Settings};

use crate::Result;

#[derive(Clone)]
pub struct Kernel {
    pub file: &'static str,
    pub name: String,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    arguments: Vec<Argument>,
}

#[derive(Clone)]
enum Argument {
    Buffer { bytes: Vec<u8>, writable: bool },
    Integer(u64),
    Float(f64),
}

pub fn listed(list: &'static str) -> Result<Vec<Kernel>> {
    let (mut kernels, mut file) = (Vec::new(), "");
    for line in list.lines().filter(|it| !it.starts_with('#')) {
        let expanded = line.replace(" twin", " count[8192] zeros[8192]");
        match expanded.split_whitespace().collect::<Vec<_>>()[..] {
            [name, grid, block, ref arguments @ ..] => {
                let shared = arguments.first().and_then(|it| it.strip_prefix("shared="));
                let arguments = arguments.iter().enumerate().skip(shared.iter().len());
                kernels.push(Kernel {
                    file,
                    name: name.into(),
                    grid: shape(grid)?,
                    block: shape(block)?,
                    shared_bytes: shared.map_or(Ok(0), str::parse)?,
                    arguments: arguments
                        .map(|(index, it)| argument(it, index))
                        .collect::<Result<_>>()?,
                });
            }
            _ => file = line,
        }
    }
    Ok(kernels)
}

fn shape(text: &str) -> Result<[u32; 3]> {
    let (x, y) = text.split_once('x').unwrap_or((text, "1"));
    Ok([x.parse()?, y.parse()?, 1])
}

/// Inputs are small whole numbers, or halves from 0.25 to 1, so that sums are exact in any order.
fn argument(text: &str, salt: usize) -> Result<Argument> {
    let Some((ty, count)) = text
        .trim_start_matches('&')
        .trim_end_matches(']')
        .split_once('[')
    else {
        return Ok(text
            .parse()
            .map(Argument::Integer)
            .or(text.parse().map(Argument::Float))?);
    };
    let mut bytes = Vec::new();
    if ty == "u64" {
        for number in count.split(',') {
            bytes.extend(number.parse::<u64>()?.to_le_bytes());
        }
        let writable = false;
        return Ok(Argument::Buffer { bytes, writable });
    }
    for index in 0..count.parse()? {
        let random = ((index + 7 * salt as u32) * 40_503 % 65_521 % 251) as u8;
        match ty {
            "zeros" => bytes.extend([0; 4]),
            "count" => bytes.extend(u32::to_le_bytes(index)),
            "u8" => bytes.push(random),
            "i32" => bytes.extend(i32::from(random).to_le_bytes()),
            "f16" => bytes.extend((0x3400 + 8 * u16::from(random)).to_le_bytes()),
            "f32" => bytes.extend(f32::from(random % 16).to_le_bytes()),
            "f64" => bytes.extend(f64::from(random).to_le_bytes()),
            _ => return Err(format!("`{ty}` is no type of buffer").into()),
        }
    }
    let writable = text.starts_with('&') || ty == "zeros";
    Ok(Argument::Buffer { bytes, writable })
}

/// The PTX of a file that a list names.
pub fn module(path: &Path) -> Result<String> {
    match path.extension().is_some_and(|it| it == "cu") {
        true => compile(path),
        false => Ok(std::fs::read_to_string(path)?),
    }
}

fn compile(source: &Path) -> Result<String> {
    let toolkit = std::env::var("CUDA_HOME").or(Err("set CUDA_HOME, as tools/toolkit.sh does"))?;
    let mut nvcc = Command::new(format!("{toolkit}/bin/nvcc"));
    let output = nvcc
        .args(["-ptx", "-arch=sm_80", "-o", "-"])
        .arg(source)
        .output()?;
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout)?),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

impl Kernel {
    /// Cuts each buffer to the least length with which the kernel `works`. A test has no room to spare
    /// either, whereas `twin` would hide an overrun.
    pub fn fit_buffers(&mut self, works: impl Fn(&Self) -> bool) {
        for index in 0..self.arguments.len() {
            let Argument::Buffer { bytes, .. } = &self.arguments[index] else {
                continue;
            };
            let lengths = Vec::from_iter(0..bytes.len());
            let least = lengths.partition_point(|&length| !works(&self.cut(index, length)));
            *self = self.cut(index, least);
        }
    }

    fn cut(&self, argument: usize, length: usize) -> Self {
        let mut kernel = self.clone();
        if let Argument::Buffer { bytes, .. } = &mut kernel.arguments[argument] {
            bytes.truncate(length);
        }
        kernel
    }

    /// Runs this kernel of some text, and returns the words of its writable buffers or its fault.
    pub fn run(
        &self,
        text: &str,
        settings: Settings,
    ) -> Result<std::result::Result<Vec<u32>, Fault>> {
        let emulator = Emulator::new(settings);
        let kernel = emulator
            .load(text.as_bytes())?
            .kernel(&self.name)
            .ok_or("no such kernel")?;
        let (mut arguments, mut loans) = (Vec::new(), Vec::new());
        for (index, size) in kernel.param_sizes().enumerate() {
            let bits = match *self.arguments.get(index).unwrap_or(&Argument::Integer(0)) {
                Argument::Integer(value) => value,
                Argument::Float(value) if size == 4 => (value as f32).to_bits().into(),
                Argument::Float(value) => value.to_bits(),
                Argument::Buffer {
                    ref bytes,
                    writable,
                } => {
                    let address = emulator.allocate(bytes.len(), Placement::Device)?;
                    emulator.write(address, bytes)?;
                    loans.push(Loan {
                        address,
                        bytes: bytes.len(),
                        writable,
                    });
                    address
                }
            };
            arguments.push(bits.to_le_bytes()[..size].to_vec());
        }
        let arguments: Vec<_> = arguments.iter().map(Vec::as_slice).collect();
        let launch = Launch::new(&kernel, self.grid, self.block, &arguments)?;
        let stream = emulator.stream();
        stream.launch(launch.shared_bytes(self.shared_bytes).loans(loans.clone()))?;
        match stream.synchronize() {
            Err(Error::Fault(fault)) => return Ok(Err(Fault::clone(&fault))),
            other => other?,
        }
        let mut words = Vec::new();
        for loan in loans.iter().filter(|it| it.writable) {
            let bytes = emulator.read(loan.address, loan.bytes)?;
            words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        }
        Ok(Ok(words))
    }
}
