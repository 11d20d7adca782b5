//! Checks and times every engine on one network and size of batch.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ort::environment::Environment;

use crate::engines::{Engine, Forerun, OnnxRuntime, Tract};
use crate::network::Network;

const ROUNDS: usize = 101;
/// How long each engine runs in each round. It is short, so that the scheduler seldom interrupts it.
const TURN_SECONDS: f64 = 3e-4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EngineKind {
    /// On the instruction set that a game would get.
    Forerun,
    /// On a slower one.
    OtherPath,
    OnnxRuntime,
    OnnxRuntimeInt8,
    Tract,
}

impl EngineKind {
    pub const PEERS: [Self; 3] = [Self::OnnxRuntime, Self::OnnxRuntimeInt8, Self::Tract];

    pub fn name(self) -> &'static str {
        match self {
            Self::Forerun | Self::OtherPath => "forerun",
            Self::OnnxRuntime => "ONNX Runtime",
            Self::OnnxRuntimeInt8 => "ONNX Runtime, int8",
            Self::Tract => "tract",
        }
    }

    /// A larger error means that the engine is not computing the same network.
    fn largest_error(self) -> f64 {
        match self {
            Self::Forerun | Self::OtherPath => 1e-3,
            Self::OnnxRuntime | Self::Tract => 1e-5,
            Self::OnnxRuntimeInt8 => 0.15,
        }
    }
}

pub struct Measurement {
    pub kind: EngineKind,
    pub form: String,
    /// The root mean square error, as a share of the exact outputs' root mean square.
    pub error: f64,
    /// For one batch, in each round.
    pub seconds: Vec<f64>,
}

/// The lower quartile, the median and the upper quartile.
pub fn quartiles(values: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| values[(values.len() - 1) * quarter / 4])
}

impl Measurement {
    pub fn median(&self) -> f64 {
        quartiles(self.seconds.iter().copied())[1]
    }

    /// The quartiles of how many times as fast as `other` this was in the same round.
    pub fn speedup_over(&self, other: &Self) -> [f64; 3] {
        quartiles(self.seconds.iter().zip(&other.seconds).map(|(ours, theirs)| theirs / ours))
    }
}

/// The engines take turns, so that a change in the machine's speed affects them all equally.
pub fn measure(network: &Network, rows: usize, folder: &Path, environment: &Environment) -> Result<Vec<Measurement>> {
    let mut entries = Vec::new();
    for (kind, form, mut engine) in engines(network, rows, folder, environment)? {
        let name = format!("{} ({form}) on the {}", kind.name(), network.title);
        let error = error(engine.as_mut(), network, rows).with_context(|| name.clone())?;
        ensure!(error <= kind.largest_error(), "{name} is off by {error:.1e} of the outputs");
        let repeats =
            (TURN_SECONDS / engine.run(&network.inputs[..rows * network.input_width()], 1)?.0).ceil() as usize;
        entries.push((Measurement { kind, form, error, seconds: Vec::new() }, engine, repeats));
    }
    for inputs in network.inputs.chunks_exact(rows * network.input_width()).cycle().take(ROUNDS) {
        for (measurement, engine, repeats) in &mut entries {
            measurement.seconds.push(engine.run(inputs, *repeats)?.0);
        }
    }
    Ok(entries.into_iter().map(|entry| entry.0).collect())
}

type Entry = (EngineKind, String, Box<dyn Engine>);

fn engines(network: &Network, rows: usize, folder: &Path, environment: &Environment) -> Result<Vec<Entry>> {
    let mut engines: Vec<Entry> = Vec::new();
    for (index, path) in forerun_infer::Path::available().enumerate() {
        // Beside SIMD, plain Rust would take most of the benchmark's time.
        if index == 0 || path != forerun_infer::Path::PORTABLE {
            let kind = if index == 0 { EngineKind::Forerun } else { EngineKind::OtherPath };
            engines.push((kind, path.name().into(), Box::new(Forerun::new(network, rows, path)?)));
        }
    }
    for form in network.forms.iter().filter(|form| form.rows == rows) {
        let (file, kind) = (
            folder.join("networks").join(&form.file),
            if form.int8 { EngineKind::OnnxRuntimeInt8 } else { EngineKind::OnnxRuntime },
        );
        engines.push((kind, form.name.clone(), Box::new(OnnxRuntime::new(network, rows, &file, environment)?)));
        if !form.int8 {
            engines.push((
                EngineKind::Tract,
                form.name.clone(),
                Box::new(Tract::new(network, rows, &file, &folder.join("tract"))?),
            ));
        }
    }
    Ok(engines)
}

fn error(engine: &mut dyn Engine, network: &Network, rows: usize) -> Result<f64> {
    let mut outputs = Vec::new();
    for inputs in network.inputs.chunks_exact(rows * network.input_width()) {
        outputs.extend(engine.run(inputs, 1)?.1);
    }
    ensure!(outputs.len() == network.outputs.len(), "it gave {} of {} outputs", outputs.len(), network.outputs.len());
    let misses: f64 = outputs.iter().zip(&network.outputs).map(|(&got, exact)| (f64::from(got) - exact).powi(2)).sum();
    Ok((misses / network.outputs.iter().map(|exact| exact * exact).sum::<f64>()).sqrt())
}
