//! The three ways to run a network, each on one thread and with everything prepared that can be.

use std::hint::black_box;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use cpu_time::ThreadTime;
use forerun_infer::{Mlp, Recurrent, Scratch};
use ort::environment::Environment;
use ort::memory::Allocator;
use ort::session::builder::GraphOptimizationLevel;
use ort::session::{IoBinding, Session};
use ort::value::Tensor;

use crate::network::Network;

/// A network that is ready for batches of one size.
pub trait Engine {
    /// Runs a batch `repeats` times, and gives the seconds for one run and the outputs.
    fn run(&mut self, inputs: &[f32], repeats: usize) -> Result<(f64, Vec<f32>)>;
}

/// The mean seconds for one run. It is CPU time, so other programs do not count. A few untimed runs first bring the
/// weights back into the cache.
fn time(repeats: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..repeats.min(3)).try_for_each(|_| run())?;
    let start = ThreadTime::now();
    (0..repeats).try_for_each(|_| run())?;
    Ok(start.elapsed().as_secs_f64() / repeats as f64)
}

enum Model {
    Mlp(Mlp),
    Recurrent(Recurrent),
}

pub struct Forerun {
    model: Model,
    scratch: Scratch,
    outputs: Vec<f32>,
}

impl Forerun {
    pub fn new(network: &Network, rows: usize, path: forerun_infer::Path) -> Result<Self> {
        let model = match network.recurrent() {
            Some(weights) => Model::Recurrent(Recurrent::quantise(&weights)?),
            None => Model::Mlp(Mlp::quantise(&network.head())?),
        };
        let outputs = vec![0.0; rows * network.output_width()];
        Ok(Self { model, scratch: Scratch::with_path(path), outputs })
    }
}

impl Engine for Forerun {
    fn run(&mut self, inputs: &[f32], repeats: usize) -> Result<(f64, Vec<f32>)> {
        let seconds = time(repeats, || {
            let (inputs, outputs) = (black_box(inputs), black_box(&mut self.outputs));
            match &self.model {
                Model::Mlp(mlp) => mlp.run(inputs, outputs, &mut self.scratch),
                Model::Recurrent(lstm) => lstm.run(inputs, outputs, &mut self.scratch),
            }
            Ok(())
        })?;
        Ok((seconds, self.outputs.clone()))
    }
}

/// The shared library from ONNX Runtime's wheel, through its C API, with both buffers bound.
pub struct OnnxRuntime {
    session: Session,
    binding: IoBinding,
    shape: [usize; 2],
    output: Tensor<f32>,
}

impl OnnxRuntime {
    pub fn new(network: &Network, rows: usize, file: &Path, environment: &Environment) -> ort::Result<Self> {
        let session = Session::builder(environment)?
            .with_optimization_level(GraphOptimizationLevel::All)?
            .with_intra_threads(1)?
            .with_inter_threads(1)?
            .with_parallel_execution(false)?
            .with_memory_pattern(true)?
            .commit_from_file(file)?;
        let mut binding = session.create_binding()?;
        let mut output = Tensor::new(&Allocator::default(), [rows, network.output_width()])?;
        binding.bind_output("output", &mut output)?;
        Ok(Self { session, binding, shape: [rows, network.input_width()], output })
    }
}

impl Engine for OnnxRuntime {
    fn run(&mut self, inputs: &[f32], repeats: usize) -> Result<(f64, Vec<f32>)> {
        self.binding.bind_input("input", &Tensor::from_array((self.shape, inputs.to_vec()))?)?;
        let seconds = time(repeats, || Ok(self.session.run_binding(&self.binding).map(drop)?))?;
        Ok((seconds, self.output.try_extract_tensor::<f32>()?.1.to_vec()))
    }
}

/// `tract.c`, which keeps its own time.
pub struct Tract {
    process: Child,
    outputs: usize,
}

impl Tract {
    pub fn new(network: &Network, rows: usize, file: &Path, program: &Path) -> Result<Self> {
        let sizes = [rows, network.input_width(), network.output_width()].map(|size| size.to_string());
        let process = Command::new(program).arg(file).args(sizes).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let process = process.with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Self { process, outputs: rows * network.output_width() })
    }
}

impl Engine for Tract {
    fn run(&mut self, inputs: &[f32], repeats: usize) -> Result<(f64, Vec<f32>)> {
        let mut request = (repeats as u64).to_ne_bytes().to_vec();
        request.extend(inputs.iter().flat_map(|input| input.to_ne_bytes()));
        self.process.stdin.as_mut().context("no pipe")?.write_all(&request)?;
        let (mut seconds, mut outputs) = ([0; 8], vec![[0; 4]; self.outputs]);
        let answer = self.process.stdout.as_mut().context("no pipe")?;
        answer.read_exact(&mut seconds)?;
        answer.read_exact(outputs.as_flattened_mut())?;
        Ok((f64::from_ne_bytes(seconds), outputs.into_iter().map(f32::from_ne_bytes).collect()))
    }
}

impl Drop for Tract {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}
