//! Checks and times every engine on one network and size of batch.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ort::environment::Environment;

use crate::engines::{Engine, Forerun, OnnxRuntime, Tract};
use crate::network::Network;

const ROUNDS: usize = 101;
/// Short, so that most turns pass without the scheduler taking the core away.
const TURN_SECONDS: f64 = 3e-4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Team {
    /// On the instruction set that a game would get.
    Forerun,
    /// On a slower one.
    OtherPath,
    OnnxRuntime,
    OnnxRuntimeInt8,
    Tract,
}

impl Team {
    pub const PEERS: [Self; 3] = [Self::OnnxRuntime, Self::OnnxRuntimeInt8, Self::Tract];

    pub fn name(self) -> &'static str {
        match self {
            Self::Forerun | Self::OtherPath => "forerun",
            Self::OnnxRuntime => "ONNX Runtime",
            Self::OnnxRuntimeInt8 => "ONNX Runtime, int8",
            Self::Tract => "tract",
        }
    }

    /// An error past this means that it is running some other network.
    fn largest_error(self) -> f64 {
        match self {
            Self::Forerun | Self::OtherPath => 1e-3,
            Self::OnnxRuntime | Self::Tract => 1e-5,
            Self::OnnxRuntimeInt8 => 0.15,
        }
    }
}

pub struct Runner {
    pub team: Team,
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

impl Runner {
    pub fn median(&self) -> f64 {
        quartiles(self.seconds.iter().copied())[1]
    }

    /// The quartiles of how many times as fast as `other` this was in the same round.
    pub fn lead_over(&self, other: &Self) -> [f64; 3] {
        quartiles(self.seconds.iter().zip(&other.seconds).map(|(ours, theirs)| theirs / ours))
    }
}

/// The engines take turns, so that a change in the machine's speed falls on all alike.
pub fn race(network: &Network, rows: usize, folder: &Path, environment: &Environment) -> Result<Vec<Runner>> {
    let mut entries = Vec::new();
    for (team, form, mut engine) in engines(network, rows, folder, environment)? {
        let name = format!("{} ({form}) on the {}", team.name(), network.title);
        let error = error(engine.as_mut(), network, rows).with_context(|| name.clone())?;
        ensure!(error <= team.largest_error(), "{name} is off by {error:.1e} of the outputs");
        let repeats =
            (TURN_SECONDS / engine.run(&network.inputs[..rows * network.input_width()], 1)?.0).ceil() as usize;
        entries.push((Runner { team, form, error, seconds: Vec::new() }, engine, repeats));
    }
    for inputs in network.inputs.chunks_exact(rows * network.input_width()).cycle().take(ROUNDS) {
        for (runner, engine, repeats) in &mut entries {
            runner.seconds.push(engine.run(inputs, *repeats)?.0);
        }
    }
    Ok(entries.into_iter().map(|entry| entry.0).collect())
}

type Entry = (Team, String, Box<dyn Engine>);

fn engines(network: &Network, rows: usize, folder: &Path, environment: &Environment) -> Result<Vec<Entry>> {
    let mut engines: Vec<Entry> = Vec::new();
    for (index, path) in forerun_infer::Path::available().enumerate() {
        // Beside SIMD, plain Rust would take most of the benchmark's time.
        if index == 0 || path != forerun_infer::Path::PORTABLE {
            let team = if index == 0 { Team::Forerun } else { Team::OtherPath };
            engines.push((team, path.name().into(), Box::new(Forerun::new(network, rows, path)?)));
        }
    }
    for form in network.forms.iter().filter(|form| form.rows == rows) {
        let (file, team) = (
            folder.join("networks").join(&form.file),
            if form.int8 { Team::OnnxRuntimeInt8 } else { Team::OnnxRuntime },
        );
        engines.push((team, form.name.clone(), Box::new(OnnxRuntime::new(network, rows, &file, environment)?)));
        if !form.int8 {
            engines.push((
                Team::Tract,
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
